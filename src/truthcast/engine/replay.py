"""Play a whole panel through a mechanism."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import Loop, kernel, viewed
from truthcast.engine import steps
from truthcast.engine.mechanism import Mechanism, Settings
from truthcast.engine.rehearsal import play_rehearsed
from truthcast.engine.schedule import Schedule, schedule_of
from truthcast.learners.base import Horizon
from truthcast.questions.panel import ANNULLED, History, Panel, offsets
from truthcast.questions.question import NOTES, Everyone, Question, Some, option_labels
from truthcast.scoring.over_time import timeline_of

STEPS_PER_QUESTION = 10


class Table(NamedTuple):
    """A panel's arrays, with room for what the engine writes. An empty optional column means its default."""

    who: Some | Everyone
    starts: Ints
    cells: Ints
    forecasts: Floats
    columns: Ints
    """Where each question's consensus starts."""
    outcomes: Ints
    importance: Floats
    published: Floats
    draws: Floats
    consensus: Floats
    losses: Floats
    stakes: Floats
    notes: Floats
    features: Floats
    labels: Ints
    per_option: int
    """The pool's features for each option."""
    spread: int
    """0 when questions take turns and share one place for stakes, notes and features; otherwise 1."""


class Replay:
    """One pass over a panel: `for done in replay.play(stops)`, then read `weights()` and the table."""

    def __init__(self, panel: Panel, settings: Settings, mechanism: Mechanism | None = None) -> None:
        """Pass `mechanism` to continue from a state that has already learned something."""
        self.panel = panel
        self.schedule = schedule_of(panel)
        closing, forecasters = self.schedule.closing.subjects, len(panel.forecasters)
        if mechanism is None:
            mechanism = settings.start(Horizon(len(closing), forecasters)).grown(forecasters)
            mechanism = mechanism if panel.who is None and panel.history is None else mechanism.by_forecaster()
        self.mechanism = mechanism
        self._open = np.ones(len(panel.questions), bool)
        self._open[closing] = False
        longest = panel.sizes if panel.history is None else np.diff(panel.history.starts)
        self._work = steps.workspace(max(longest.max(initial=0), panel.widths.max(initial=0)))
        self.table = _table(panel, self.mechanism.pool.features)
        if self.mechanism.pool.draws:
            uniforms = settings.draws().random(len(closing) + 1)
            draws = np.full(len(panel.questions), uniforms[-1])  # each open question, as if it closed next
            draws[closing] = uniforms[:-1]
            self.table = self.table._replace(draws=draws)

    def play(self, stops: int = 1) -> Iterator[int]:
        """Play everything, pausing at most `stops` times to yield how many instants are done."""
        panel, instants = self.panel, self.schedule.instants
        forecasts = panel.forecasts if panel.history is None else panel.history.forecasts
        work = len(forecasts) + STEPS_PER_QUESTION * len(panel.questions)
        stops = max(min(stops, instants), 1)
        still_open = np.flatnonzero(self._open)
        for stop in range(1, stops + 1):
            first, last = instants * (stop - 1) // stops, instants * stop // stops
            previews = still_open if stop == stops else still_open[:0]
            play = partial(self._play, first, last, previews, work if stop == 1 else 0)
            play_rehearsed(play, self.mechanism, panel, work)
            yield last

    def _play(self, first: int, last: int, previews: Ints, work: int, mechanism: Mechanism) -> None:
        advance = mechanism.runner(_ADVANCE, work, (type(self.table.who), self.panel.history is None))
        contest = mechanism, self.table, self.panel.history, self.schedule
        if advance is _ADVANCE.interpreted and mechanism.compiles:
            contest = tuple(map(viewed, contest))
        advance(*contest, first, last, previews, self._work)

    def finish(self) -> "Replay":
        list(self.play())
        return self

    def weights(self) -> Floats:
        return shares(self.mechanism, len(self.panel.forecasters))


def shares(mechanism: Mechanism, forecasters: int | Codes) -> Floats:
    """The weights now of the first so many forecasters, or of those with these codes, summing to 1."""
    if isinstance(forecasters, np.ndarray):
        who, weights = Some(forecasters), np.empty(len(forecasters))
    else:
        who, weights = Everyone(), np.empty(forecasters)  # type: ignore[assignment]
    if len(weights):
        mechanism.runner(_WEIGHTS, len(weights), type(who))(mechanism, who, weights)
    shares: Floats = weights / weights.sum()
    return shares


def _table(panel: Panel, per_option: int) -> Table:
    count, columns, nothing = len(panel.questions), offsets(panel.widths), np.zeros(0)
    spread = panel.calendar is not None or panel.history is not None
    return Table(
        who=Everyone() if panel.who is None and panel.history is None else Some(panel.codes()),
        starts=panel.starts,
        cells=panel.cells,
        forecasts=panel.forecasts,
        columns=columns,
        outcomes=panel.outcomes,
        importance=nothing if panel.importance is None else panel.importance,
        published=nothing if panel.published is None else panel.published,
        draws=nothing,
        consensus=np.full(columns[-1], np.nan),
        losses=np.full(count, np.nan),
        stakes=np.zeros(panel.starts[-1] if spread else panel.sizes.max(initial=0)),
        notes=np.zeros(NOTES * (count if spread else 1)),
        features=np.zeros(per_option * (columns[-1] if spread else panel.widths.max(initial=0))),
        labels=_labels(panel) if per_option and panel.options else np.zeros(0, np.int64),
        per_option=per_option,
        spread=int(spread),
    )


def _labels(panel: Panel) -> Ints:
    yes_no = ("yes",)
    return np.concatenate([option_labels(panel.options.get(number, yes_no)) for number in range(len(panel.widths))])


@kernel
def _seats(table: Table, number: int, first: int, last: int) -> Question:
    """A question with only the forecasts at places `first:last` of the panel."""
    column, spread = table.columns[number], table.spread
    width = table.columns[number + 1] - column
    cell = table.cells[number] + (first - table.starts[number]) * width
    feature = spread * column * table.per_option
    return Question(
        table.who.part(first, last),
        table.forecasts[cell : cell + (last - first) * width],
        width,
        table.importance[number] if len(table.importance) else 1.0,
        table.draws[number] if len(table.draws) else 0.0,
        table.stakes[spread * first : spread * first + last - first],
        table.consensus[column : column + width],
        table.notes[spread * number * NOTES : (spread * number + 1) * NOTES],
        table.features[feature : feature + width * table.per_option],
        table.labels[column : column + width],
    )


@kernel
def _question(table: Table, number: int) -> Question:
    return _seats(table, number, table.starts[number], table.starts[number + 1])


@kernel
def _close_all(
    mechanism: Mechanism,
    table: Table,
    history: History | None,
    schedule: Schedule,
    instant: int,
    work: Floats,
) -> None:
    closing = schedule.closing.subjects[schedule.closing.starts[instant] : schedule.closing.starts[instant + 1]]
    over_time = history is not None
    for number in closing:
        steps.admit(mechanism, _question(table, number))
    for number in closing:
        question = _question(table, number)
        standing = len(question.stakes) if history is None else history.standing[number]
        steps.close(mechanism, question, standing, schedule.overlap[number], len(closing), over_time, work)
    for number in closing:
        if schedule.waits[number]:
            steps.hold(mechanism, _question(table, number), over_time)


@kernel
def _resolve_all(
    mechanism: Mechanism,
    table: Table,
    history: History | None,
    schedule: Schedule,
    instant: int,
    work: Floats,
) -> None:
    first, last = schedule.resolving.starts[instant], schedule.resolving.starts[instant + 1]
    for number in schedule.resolving.subjects[first:last]:
        question, outcome = _question(table, number), table.outcomes[number]
        published = table.published[number] if len(table.published) else math.nan
        if schedule.waits[number]:
            steps.release(mechanism, question)
        if outcome == ANNULLED:
            continue
        if history is None:
            table.losses[number] = steps.resolve(mechanism, question, outcome, published, work)
        else:
            timeline = timeline_of(history, number)
            table.losses[number] = steps.resolve_over_time(mechanism, question, timeline, outcome, published, work)
    if first < last:
        steps.rest(mechanism)


def _advance(
    mechanism: Mechanism,
    table: Table,
    history: History | None,
    schedule: Schedule,
    first: int,
    last: int,
    previews: Ints,
    work: Floats,
) -> None:
    for instant in range(first, last):
        if history is not None:
            for event in range(schedule.entering.starts[instant], schedule.entering.starts[instant + 1]):
                number, place = schedule.entered[event], schedule.entering.subjects[event]
                steps.enter(mechanism, _seats(table, number, place, place + 1), schedule.overlap[number], work)
        _close_all(mechanism, table, history, schedule, instant, work)
        _resolve_all(mechanism, table, history, schedule, instant, work)
    for number in previews:
        question = _question(table, number)
        steps.preview(mechanism, question, len(question.stakes) if history is None else history.standing[number], work)


_ADVANCE = Loop(_advance)
_WEIGHTS = Loop(steps.current_weights)
