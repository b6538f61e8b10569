"""What one paper contributes to `truthcast reproduce`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PaperClaim(NamedTuple):
    """A statement from a paper, and what recomputing it showed."""

    statement: str
    holds: bool | None
    """None when the simulations were too few or too short to tell."""
    evidence: str
    """The measured figures behind the verdict, with any conditions."""

    @property
    def verdict(self) -> str:
        return {True: "yes", False: "no", None: "inconclusive"}[self.holds]


def below(value: float, limit: float, margin: float) -> bool | None:
    """Whether an estimate lies below a limit, or None if its margin of error reaches across.

    >>> below(1, 5, margin=2), below(4, 5, margin=2), below(8, 5, margin=2)
    (True, None, False)
    """
    return True if value + margin <= limit else False if value - margin > limit else None


def all_hold(findings: Iterable[bool | None]) -> bool | None:
    """One clear failure refutes a claim. Short of that, one doubt leaves it open."""
    found = set(findings)
    return False if False in found else None if None in found else True


@dataclass(frozen=True)
class Part:
    """Figures and tables are keyed by file name, without the extension."""

    title: str
    figures: Mapping[str, "Figure"]
    tables: Mapping[str, Sequence[Mapping[str, Any]]]
    """The numbers behind the figures, as rows."""
    claims: Sequence[PaperClaim]
