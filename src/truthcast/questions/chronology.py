"""When each question closed and resolved, from whichever of those times are known."""

import math

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast.questions.panel import UNRESOLVED, Calendar
from truthcast.questions.times import NEVER

SORTED_BY_CHANCE = 0.01
"""Outcomes are taken to have been sorted if a true chronology would put them in blocks less often than this."""
SORTED_NOTE = (
    "The questions are sorted by outcome and have no dates, so their order is not taken as a chronology: "
    "no consensus learns from another question. Add resolved_at to let it learn."
)
UNDATED_NOTE = "With no resolved_at, each outcome is taken to be known when its question closed."


def closing_times(scheduled: Ints, closed: Ints, resolved: Ints, over_time: bool) -> Ints:
    """When forecasts stopped counting. Over time, none counts beyond the scheduled close."""
    planned = scheduled if over_time else np.where(closed == NEVER, scheduled, NEVER)
    return np.minimum(np.minimum(closed, resolved), planned)


def last_event(*times: Ints | None) -> int:
    """The latest of these that has happened, which is as near as a file comes to saying what time it is."""
    return max(int(some.max(initial=-NEVER, where=some < NEVER)) for some in times if some is not None)


def calendar_of(outcomes: Ints, is_chance: Bools, closed: Ints, resolved: Ints, notes: list[str]) -> Calendar | None:
    """None where the questions take turns in the order of their rows, because nothing contradicts that."""
    settled = outcomes != UNRESOLVED
    if (closed[settled] == NEVER).all():
        if not _is_sorted_by_outcome(outcomes[(outcomes >= 0) & is_chance]):
            return None
        notes.append(SORTED_NOTE)
        together = np.where(settled, 0, NEVER)
        return Calendar(together, together)
    if (resolved[outcomes >= 0] == NEVER).any():
        notes.append(UNDATED_NOTE)
        closed = np.where(settled, _following_the_row_above(closed), closed)
    return Calendar(closed, np.where(settled & (resolved == NEVER), closed, resolved))


def _following_the_row_above(times: Ints) -> Ints:
    """Each missing time becomes a microsecond after the row above it."""
    rows = np.arange(len(times))
    first = int(np.argmax(times != NEVER))
    dated = np.maximum.accumulate(np.where(times != NEVER, rows, first))
    return times[dated] + rows - dated  # type: ignore[no-any-return]


def _is_sorted_by_outcome(outcomes: Ints) -> bool:
    """Whether equal outcomes stand together in blocks, and too many of them for that to be luck."""
    blocks = int(np.count_nonzero(np.diff(outcomes))) + 1
    if blocks < 2 or blocks > outcomes.max() + 1:
        return False
    counts = np.unique(outcomes, return_counts=True)[1].tolist()
    orders_in_blocks = math.lgamma(blocks + 1) + sum(math.lgamma(count + 1) for count in counts)
    return blocks == len(counts) and orders_in_blocks - math.lgamma(len(outcomes) + 1) < math.log(SORTED_BY_CHANCE)
