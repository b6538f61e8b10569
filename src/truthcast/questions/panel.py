"""A whole contest as compressed rows, one per question: what readers produce and mechanisms consume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints

UNRESOLVED = -1
ANNULLED = -2
NEVER = 2**62
"""The time of what has not happened. Times are microseconds since 1970, UTC."""


class Calendar(NamedTuple):
    """When each question closed and resolved (or was annulled), with `closed <= resolved`."""

    closed: Ints
    resolved: Ints


class History(NamedTuple):
    """Every forecast up to the close, for scoring over time.

    Question q owns revisions `starts[q]:starts[q + 1]`, in time order, and their probabilities
    `forecasts[cells[q]:cells[q + 1]]`, `widths[q]` to a revision. A withdrawal's are NaN.
    """

    starts: Ints
    cells: Ints
    seats: Codes
    """For each revision, its forecaster's position within the question's row of the panel."""
    times: Ints
    """For each revision. One made before the opening is moved to the opening."""
    forecasts: Floats
    opened: Ints
    scheduled: Ints
    """The scheduled close, later than `opened`."""
    ended: Ints
    """When forecasts stopped counting: the earliest of close, resolution and scheduled close."""
    standing: Ints
    """How many of each row had not withdrawn by then. They come first in the row."""


@dataclass(frozen=True, eq=False)
class Panel:
    """Checked forecasts and outcomes.

    Question q was answered by `who[starts[q]:starts[q + 1]]`, each at most once, and their last forecasts
    are `forecasts[cells[q]:cells[q + 1]]`, `widths[q]` numbers to a forecaster. A yes/no question has
    width 1, the chance of YES, and outcome 1 or 0. A multiple-choice question has one number per option,
    summing to 1, and its outcome is the option's position.
    """

    questions: Sequence[str] | range
    forecasters: Sequence[str] | Sequence[int]
    """Array input is named by number."""
    starts: Ints
    who: Codes | None
    """None when everyone answers every question, in order."""
    forecasts: Floats
    widths: Ints
    outcomes: Ints
    """Also UNRESOLVED or ANNULLED."""
    options: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The options of each multiple-choice question."""
    calendar: Calendar | None = None
    """None when questions close and resolve one at a time, in order; unresolved ones are then open."""
    history: History | None = None
    """Present exactly when forecasts are scored over time."""
    scheduled: Ints | None = None
    """When each question was scheduled to close, or NEVER where that is not given, under either timing."""
    expected: Ints | None = None
    """When each question was expected to resolve, or NEVER where that is not given."""
    importance: Floats | None = None
    """Question weights in [0, 1]; None when all count alike."""
    published: Floats | None = None
    """For each yes/no question, the probability that was made public, or NaN."""
    titles: Sequence[str | None] | None = None
    notes: tuple[str, ...] = ()
    """For the user: what was left out and why, with counts."""

    @cached_property
    def sizes(self) -> Ints:
        """How many forecasters answered each question."""
        return np.diff(self.starts)

    @cached_property
    def cells(self) -> Ints:
        return offsets(self.sizes * self.widths) if self.options else self.starts

    def codes(self) -> Codes:
        """`who`, spelled out even when everyone answers everything."""
        if self.who is None:
            return np.tile(np.arange(len(self.forecasters), dtype=np.uint32), len(self.questions))
        return self.who


def offsets(sizes: Ints) -> Ints:
    """Where each row starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts
