"""The order in which a panel's questions are entered, closed and resolved."""

from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast.questions.panel import NEVER, UNRESOLVED, Calendar, History, Panel


class Events(NamedTuple):
    """Instant t has the events `subjects[starts[t]:starts[t + 1]]`."""

    starts: Ints
    subjects: Ints


class Schedule(NamedTuple):
    entering: Events
    """Places in the panel, at a forecaster's first forecast on a question. Only over time."""
    entered: Ints
    """The question of each of those."""
    closing: Events
    resolving: Events
    overlap: Ints
    """For each question, the most that await resolution together while it does."""
    waits: Bools
    """For each question, whether its stakes are held across instants."""
    by_resolution: bool = False
    """Whether, over time, the overlap had to be counted up to the actual resolutions."""

    @property
    def instants(self) -> int:
        return len(self.closing.starts) - 1


def schedule_of(panel: Panel) -> Schedule:
    count, answered = len(panel.questions), panel.sizes > 0
    overlap, nothing = np.ones(count, np.int64), np.zeros(0, np.int64)
    calendar, history = panel.calendar, panel.history
    if calendar is None and history is None:
        turns = np.flatnonzero(answered & (panel.outcomes != UNRESOLVED))
        in_turn = Events(np.arange(len(turns) + 1), turns)
        return Schedule(Events(nothing, nothing), nothing, in_turn, in_turn, overlap, np.zeros(count, bool))

    by_resolution = False
    if calendar is None:
        turn = np.where(panel.outcomes == UNRESOLVED, NEVER, np.arange(count))
        calendar = Calendar(turn, turn)
    elif history is not None:
        overlap, by_resolution = _overlap_over_time(panel, history, calendar)
    else:
        closes = answered & (calendar.closed < NEVER)
        ends = np.maximum(_expected(panel, calendar.resolved), calendar.closed)
        overlap[closes] = peak_overlap(calendar.closed[closes], ends[closes])
    closed, resolved = (np.where(answered, times, NEVER) for times in calendar)
    entries, question_of = nothing, nothing
    if history is not None:
        question_of = np.repeat(np.arange(count), panel.sizes)
        entries = _first_times(panel, history) if panel.calendar else closed[question_of]

    # Entries come first within an instant, so each can wait for the next close or resolution.
    instants = np.unique(np.concatenate([closed, resolved, [NEVER - 1]]))
    instants = instants[instants < NEVER]
    entering = _events(entries, instants)
    waits = np.ones(count, bool) if history else closed < resolved
    closing, resolving = _events(closed, instants), _events(resolved, instants)
    return Schedule(entering, question_of[entering.subjects], closing, resolving, overlap, waits, by_resolution)


def _expected(panel: Panel, otherwise: Ints) -> Ints:
    return otherwise


def _overlap_over_time(panel: Panel, history: History, calendar: Calendar) -> tuple[Ints, bool]:
    """From the schedule alone, unless so many waited beyond it that later questions would stake next to nothing."""
    scheduled = peak_overlap(history.opened, np.maximum(_expected(panel, history.scheduled), history.scheduled))
    present = calendar.resolved[calendar.resolved < NEVER].max(initial=-NEVER)
    waited = _expected(panel, np.where(panel.sizes > 0, np.minimum(calendar.resolved, present), -NEVER))
    actual = peak_overlap(history.opened, np.maximum(waited, history.scheduled))
    squeezed = is_squeezed(actual, scheduled).any()
    return (actual, True) if squeezed else (scheduled, False)


def is_squeezed(waiting: Any, foreseen: Any) -> Any:
    """Whether stakes sized for `foreseen` questions leave too little for the last of `waiting`."""
    return waiting > 2 * foreseen + 1


def peak_overlap(begins: Ints, ends: Ints) -> Ints:
    """For each closed interval, the most intervals that share any one of its instants."""
    sorted_begins = np.sort(begins)
    first, last = np.searchsorted(sorted_begins, begins), np.searchsorted(sorted_begins, ends, "right")
    # The count can only peak where an interval begins. Each round doubles the span that `peaks` covers.
    peaks = np.searchsorted(sorted_begins, sorted_begins, "right") - np.searchsorted(np.sort(ends), sorted_begins)
    overlap, lengths, span = np.ones(len(begins), np.int64), last - first, 1
    while span <= lengths.max(initial=0):
        fits = (span <= lengths) & (lengths < 2 * span)
        overlap[fits] = np.maximum(peaks[first[fits]], peaks[last[fits] - span])
        peaks = np.maximum(peaks[:-span], peaks[span:])
        span *= 2
    return overlap


def _first_times(panel: Panel, history: History) -> Ints:
    times = np.full(panel.starts[-1], NEVER)
    places = np.repeat(panel.starts[:-1], np.diff(history.starts)) + history.seats
    np.minimum.at(times, places, history.times)
    return times


def _events(times: Ints, instants: Ints) -> Events:
    order = np.argsort(times, kind="stable")
    starts = np.concatenate([[0], np.searchsorted(times[order], instants, "right")])
    return Events(starts, order[: starts[-1]])
