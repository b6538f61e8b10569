"""Which of a forecaster's revisions count: the last by the close, or all of them over time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.sorting import Keys, changes, gather, in_blocks, sort_rows
from truthcast._runtime.wording import counted
from truthcast.questions.panel import History, offsets
from truthcast.questions.times import is_on_time


class Revisions(NamedTuple):
    """Whole forecasts, in order of question, forecaster and time."""

    question: Codes
    who: Codes
    time: Ints | None
    forecasts: Floats
    """A withdrawal's are NaN."""
    cells: Ints | None
    """Forecast i is `forecasts[cells[i]:cells[i + 1]]`. None when every forecast is one number."""

    @classmethod
    def of(cls, events: Iterable[tuple[int, int, int, Sequence[float] | None]], widths: Ints) -> "Revisions":
        """From (question, forecaster, time, forecast) in any order, with None for a withdrawal.

        Of two with one time, the one listed later stands.
        """
        ordered = sorted(events, key=lambda event: event[:3])
        question, who, time = (np.array([event[part] for event in ordered], np.int64) for part in range(3))
        sizes = widths[question]
        values = [
            value
            for event, size in zip(ordered, sizes.tolist(), strict=True)
            for value in ([np.nan] * size if event[3] is None else event[3])
        ]
        return cls(question.astype(np.uint32), who.astype(np.uint32), time, np.array(values, float), offsets(sizes))

    def withdrawn(self) -> Bools:
        return np.isnan(self.forecasts if self.cells is None else gather(self.forecasts, self.cells[:-1]))

    def where(self, kept: Bools) -> "Revisions":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, index: Keys) -> "Revisions":
        time = None if self.time is None else gather(self.time, index)
        return Revisions(gather(self.question, index), gather(self.who, index), time, *self.forecasts_of(index))

    def forecasts_of(self, index: Keys) -> tuple[Floats, Ints | None]:
        if self.cells is None:
            return gather(self.forecasts, index), None
        widths = gather(np.diff(self.cells), index)
        cells = offsets(widths)
        sources = np.repeat(gather(self.cells, index) - cells[:-1], widths)
        sources += np.arange(len(sources), dtype=np.uint32)
        return gather(self.forecasts, sources), cells

    def starts(self, count: int) -> Ints:
        """Where each question's forecasts start, and where the last one's end."""
        return np.searchsorted(self.question, np.arange(count + 1, dtype=np.uint32))


def final_forecasts(revisions: Revisions, closed: Ints, notes: list[str]) -> Revisions:
    """Each forecaster's last word by the close, unless it was to withdraw."""
    if revisions.time is None:
        return revisions
    withdrawn = revisions.withdrawn()
    last = _on_time(revisions, withdrawn, closed, notes)
    last[:-1] &= ~last[1:] | changes(revisions.question, revisions.who)[1:]
    if gone := int(np.count_nonzero(last & withdrawn)):
        notes.append(f"Left out: {counted(gone, 'forecast')} withdrawn before the question closed.")
    return revisions.where(last & ~withdrawn)


def counting_revisions(revisions: Revisions, closed: Ints, notes: list[str]) -> Revisions:
    """All that came by the close, except withdrawals of nothing."""
    withdrawn = revisions.withdrawn()
    nothing_stands = changes(revisions.question, revisions.who)
    nothing_stands[1:] |= withdrawn[:-1]
    return revisions.where(_on_time(revisions, withdrawn, closed, notes) & ~(withdrawn & nothing_stands))


def _on_time(revisions: Revisions, withdrawn: Bools, closed: Ints, notes: list[str]) -> Bools:
    time, question, on_time = revisions.time, revisions.question, np.empty(len(withdrawn), np.bool_)
    assert time is not None
    in_blocks(lambda rows: np.copyto(on_time[rows], is_on_time(time[rows], closed[question[rows]])), len(time))
    if late := int(np.count_nonzero(~on_time & ~withdrawn)):
        notes.append(f"Left out: {counted(late, 'late forecast')}, made after the question closed.")
    return on_time


def forecasts_over_time(
    revisions: Revisions, widths: Ints, opened: Ints, scheduled: Ints, ended: Ints
) -> tuple[Revisions, History]:
    """Each forecaster's last real forecast, with those still standing first, and the history behind them."""
    assert revisions.time is not None
    last, seats, standing = _seat(revisions, len(widths))
    keys, forecasts = (revisions.question, revisions.time), revisions.forecasts
    if revisions.cells is None:  # sorted along with the rest, they need no copy
        _, (_, times, seats, forecasts) = sort_rows(keys, seats, forecasts)
    else:
        order, (_, times, seats) = sort_rows(keys, seats)
        forecasts = forecasts if order is None else revisions.forecasts_of(order)[0]
    starts = revisions.starts(len(widths))
    in_blocks(lambda rows: np.maximum(times[rows], opened[revisions.question[rows]], out=times[rows]), len(times))
    cells = offsets(np.diff(starts) * widths)
    return last, History(starts, cells, seats, times, forecasts, opened, scheduled, ended, standing)


def _seat(revisions: Revisions, count: int) -> tuple[Revisions, Codes, Ints]:
    """The panel's rows, each revision's seat in its row, and how many of each row are standing."""
    ends = np.flatnonzero(np.roll(changes(revisions.question, revisions.who), -1))
    lengths = np.diff(ends, prepend=-1)
    gone, question = gather(revisions.withdrawn(), ends), gather(revisions.question, ends)
    ends -= gone  # someone who ended by withdrawing is shown with the forecast that they withdrew
    order, (_, _, ends) = sort_rows([question, gone.astype(np.uint32)], ends)
    last = revisions.take(ends)
    starts = last.starts(count)
    seats = np.arange(len(ends), dtype=np.uint32) - gather(starts.astype(np.uint32), question)
    if order is not None:
        seats[order] = seats.copy()
    standing = np.diff(starts) - np.bincount(question[gone], minlength=count)
    return last, np.repeat(seats, lengths), standing
