"""What one paper contributes to `truthcast reproduce`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Claim(NamedTuple):
    """A statement from a paper, and what recomputing it showed."""

    statement: str
    holds: bool
    evidence: str
    """The measured figures behind the verdict, with any conditions."""


@dataclass(frozen=True)
class Part:
    """Figures and tables are keyed by file name, without the extension."""

    title: str
    figures: Mapping[str, "Figure"]
    tables: Mapping[str, Sequence[Mapping[str, Any]]]
    """The numbers behind the figures, as rows."""
    claims: Sequence[Claim]
