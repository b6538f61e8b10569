"""What a search for lies found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from truthcast.studies.check.worlds import Said

MOST_SPELLED_OUT = 10
NEARLY = 0.02
"""The largest gain, as a part of what honesty earns, that is described as nearly truthful."""


@dataclass(frozen=True)
class Verdict:
    """The most profitable lie found. Without one, `best_report` is `belief` and `gain` is 0.

    A lie is a counterexample. Finding none is evidence about what was searched, and not a proof.
    """

    truthful: bool
    belief: Said
    best_report: Said | None
    """None when the best move is to skip the question."""
    gain: float
    """What the lie is expected to earn, less what honesty is: in score, or as a share of the weight or the purse."""
    searched: str
    """A sentence on what was tried."""
    story: tuple[str, ...] = ()
    """The situation, in sentences."""
    scenario: Mapping[str, Any] = field(default_factory=dict)
    """The same situation as JSON values, in enough detail to work the gain out again."""
    checked: str = field(default="", kw_only=True)
    """What the forecaster was taken to want, such as "the weight under wsu"."""
    honest: float | None = field(default=None, kw_only=True)
    """What honesty is expected to earn in that situation."""
    relative_gain: float | None = field(default=None, kw_only=True)
    """`gain` over `honest`. None for the score, which can be 0 or below."""
    nearly_truthful: bool = field(default=False, kw_only=True)
    """Whether no lie pays on one wager by itself, and this one gains little."""
    limits: Mapping[str, "Verdict"] = field(default_factory=dict, kw_only=True)
    """By name, the cases that the promise does not cover. They are measured when nothing narrows the search."""
    others: tuple["Verdict", ...] = field(default=(), kw_only=True)
    """What else was checked: the score beside the weight, or the other prize methods that were named."""

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast check --json` prints."""
        return asdict(self)

    def lines(self) -> list[str]:
        return [self.headline(), *self.story, self.searched]

    def headline(self) -> str:
        if self.truthful:
            return "No profitable lie found."
        size = "" if self.relative_gain is None else f", or {percent(self.relative_gain)} of what honesty earns"
        degree = "Nearly" if self.nearly_truthful else "Not"
        return f"{degree} truthful: {self._lie()}, for a gain of {self.gain:.3g}{size}."

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _lie(self) -> str:
        belief, report, where = self.belief, self.best_report, ""
        if report is None:
            return f"believing {spoken(belief)}, it pays to skip the question"
        if isinstance(belief, list) and isinstance(report, list) and len(belief) > MOST_SPELLED_OUT:
            most = max(range(len(belief)), key=[abs(a - b) for a, b in zip(belief, report, strict=True)].__getitem__)
            where = f" for number {most + 1} of a forecast's {len(belief)}"
            belief, report = belief[most], report[most]
        digits = next((n for n in range(4, 9) if spoken(report, n) != spoken(belief, n)), 9)
        return f"believing {spoken(belief, digits)}{where}, it pays to report {spoken(report, digits)}"


def spoken(report: Said, digits: int = 4) -> str:
    """A report as it is printed.

    >>> spoken(0.67831), spoken([0.5, 0.25, 0.25])
    ('0.6783', '(0.5, 0.25, 0.25)')
    >>> spoken(123456.7)
    '123457'
    """
    if isinstance(report, list):
        return f"({', '.join(spoken(value, digits) for value in report)})"
    return f"{round(report, digits):.{max(digits, len(str(int(abs(report)))))}g}"


def percent(share: float) -> str:
    """To two figures, however small.

    >>> percent(0.0000123), percent(0.045), percent(1.12)
    ('0.0012%', '4.5%', '112%')
    """
    if 0 < share < 1e-6:
        return "<0.0001%"
    return f"{100 * share:,.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"
