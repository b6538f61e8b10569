"""What a search for lies found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

from truthcast.studies.check.search import TOLERANCE

Report: TypeAlias = float | list[float]
"""The chance of YES, or of each option."""


@dataclass(frozen=True)
class Verdict:
    """The most profitable lie found. Without one, `best_report` is `belief` and `gain` is 0.

    A lie is a counterexample. Finding none is evidence about what was searched, and not a proof.
    """

    truthful: bool
    belief: Report
    best_report: Report | None
    """None when the best move is to skip the question."""
    gain: float
    """The expected share (of all weight, or of the purse) from the lie, less that from honesty."""
    searched: str
    """A sentence on what was tried."""
    story: tuple[str, ...] = ()
    """The situation, in sentences."""
    scenario: Mapping[str, Any] = field(default_factory=dict)
    """The same situation as JSON values, in enough detail to work the gain out again."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[str]:
        if self.truthful:
            return [
                "No profitable lie found.",
                *self.story,
                self.searched,
                f"Gains of up to {TOLERANCE:g} are taken for rounding. A search that finds no lie is not a proof.",
            ]
        digits = next((n for n in range(4, 9) if self._move(n) != f"report {spoken(self.belief, n)}"), 9)
        headline = f"Not truthful: believing {spoken(self.belief, digits)}, it pays to {self._move(digits)}"
        return [f"{headline}, for a gain of {self.gain:.3g}.", *self.story, self.searched]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _move(self, digits: int) -> str:
        return "skip the question" if self.best_report is None else f"report {spoken(self.best_report, digits)}"


def spoken(report: Report, digits: int = 4) -> str:
    """A report as it is printed.

    >>> spoken(0.67831), spoken([0.5, 0.25, 0.25])
    ('0.6783', '(0.5, 0.25, 0.25)')
    """
    if isinstance(report, list):
        return f"({', '.join(spoken(chance, digits) for chance in report)})"
    return f"{round(report, digits):.{digits}g}"
