"""Play one instant of a stream. Its questions become a small panel, and go through the same loop as a file's."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Ints
from truthcast._runtime.compiled import viewed
from truthcast.contest.stream.questions import Scored, UnsettledQuestion, in_seat_order
from truthcast.engine import steps
from truthcast.engine.instants import PLAY
from truthcast.engine.records import Journal
from truthcast.engine.replay import steps_in, workspace_for
from truthcast.engine.schedule import Instants, Schedule, by_name
from truthcast.engine.settings import Settings
from truthcast.engine.state import EngineState
from truthcast.engine.table import QuestionTable, question_at, table_of
from truthcast.questions.building import Answers, Questions, build_panel
from truthcast.questions.kinds import Kinds
from truthcast.questions.losses import NUMBERS
from truthcast.questions.panel import Label, Panel, offsets
from truthcast.questions.question import ForecasterSubset
from truthcast.questions.revisions import Revisions

FEWEST_PLACES = 8
USES_BEFORE_BINDING = 50
"""Binding a stage to the compiled loop costs about what it saves in this many calls."""
NO_JOURNAL = Journal.blank(0)


class Role(NamedTuple):
    """What happens to a question at this instant. With neither, its consensus is only previewed."""

    closes: bool
    settles: bool


Cast = list[tuple[UnsettledQuestion, Role]]
PREVIEW = Role(False, False)


@dataclass
class _Stage:
    """The arrays for an instant. They are used again while the same crowd answers one question after another."""

    key: object
    panel: Panel
    table: QuestionTable
    arguments: tuple[Any, ...]
    """For `PLAY`, after the state."""
    seatings: list[Ints]
    """For each question, the position in order of arrival of the forecaster in each seat."""
    steps: int
    uses: int = 0
    state: EngineState | None = None
    play: Callable[[], None] | None = None
    """The compiled loop with `state` and `arguments` bound to it."""


class StreamEngine:
    def __init__(self, settings: Settings, state: EngineState) -> None:
        self.settings = settings
        self.state = state
        self.codes: dict[Label, int] = {}
        self.listed: set[Label] = set()
        """Those with a forecast that counted on a question that has closed."""
        self.series_room = 0
        self.closes = 0
        """How many answered questions have closed, which says which random draw comes next."""
        self._stages: dict[Role, _Stage] = {}

    def copy(self) -> "StreamEngine":
        """For a look at what an unfinished instant would do."""
        twin = copy.copy(self)
        twin.state, twin.listed, twin._stages = self.state.copy().side_by_side(), set(self.listed), {}
        return twin

    def admit(self, newcomers: Sequence[Label]) -> None:
        for name in newcomers:
            self.codes[name] = len(self.codes)
        if len(self.codes) > len(self.state.records.answered):
            self.state = self.state.grown(max(len(self.codes) * 3 // 2, FEWEST_PLACES)).side_by_side()

    def make_room_for(self, question: UnsettledQuestion) -> None:
        if question.kind.form == NUMBERS:
            room = 1 << (question.series + 1).bit_length()
            if room > self.series_room:
                self.state, self.series_room = self.state.with_series(room), room
                self._stages.clear()

    def codes_of(self, forecasters: Sequence[Label]) -> Codes:
        return np.fromiter(map(self.codes.__getitem__, forecasters), np.uint32, len(forecasters))

    def play(
        self, closing: Collection[UnsettledQuestion], settling: Collection[UnsettledQuestion]
    ) -> dict[UnsettledQuestion, Scored]:
        """Close and settle these at one instant. The questions themselves are left as they are."""
        questions = list({**dict.fromkeys(closing), **dict.fromkeys(settling)})
        if len(questions) > 1:
            questions = [questions[place] for place in by_name([question.name for question in questions])]
        return self._play([(question, Role(question in closing, question in settling)) for question in questions])

    def preview(self, questions: Sequence[UnsettledQuestion]) -> dict[UnsettledQuestion, Scored]:
        """What each of these open questions would get if it closed next."""
        return self._play([(question, PREVIEW) for question in questions])

    def forfeit(self, question: UnsettledQuestion) -> None:
        """Settle a closed question as if every forecast on it had the worst loss."""
        cast = [(question, Role(False, True))]
        stage = self._stage(cast)
        self._fill(stage, cast)
        view, learner = question_at(stage.table, 0), self.state.learner
        learner.stakes_of(view.who, view.stakes)
        steps.settle(self.state, view, np.ones(view.seats))
        learner.after_settlement(len(self.listed))

    def _play(self, everyone: Cast) -> dict[UnsettledQuestion, Scored]:
        cast = [part for part in everyone if part[0].standing or (part[0].revisions and part[1] != PREVIEW)]
        scored = {}
        if cast:
            stage = self._stage(cast)
            self._fill(stage, cast)
            self._run(stage)
            scored = {
                question: self._read(stage.table, number, *cast[number]) for number, (question, _) in enumerate(cast)
            }
        for question, _ in everyone if len(cast) < len(everyone) else ():
            scored.setdefault(question, Scored([math.nan] * question.kind.width))
        return scored

    def _stage(self, cast: Cast) -> _Stage:
        question, role = cast[0]
        if len(cast) > 1 or (question.revisions and role != PREVIEW):
            return self._new_stage(cast, None)
        key, stage = (question.kind, list(question.standing), bool(question.times)), self._stages.get(role)
        if stage is None or stage.key != key:
            stage = self._stages[role] = self._new_stage(cast, key)
        return stage

    def _new_stage(self, cast: Cast, key: object) -> _Stage:
        questions, count = [question for question, _ in cast], len(cast)
        roles = np.array([role for _, role in cast])
        closes, settles, previews = map(np.flatnonzero, (roles[:, 0], roles[:, 1], ~roles.any(axis=1)))
        over_time = bool(questions[0].revisions) and not len(previews)
        panel, seatings = _over_time(questions) if over_time else _last_forecasts(questions)
        if not len(previews):
            self.listed.update(panel.forecasters)
        table = table_of(panel, self.state, takes_turns=False)
        timed = not over_time and any(question.times for question in questions)
        table = table._replace(
            who=ForecasterSubset(self.codes_of(panel.forecasters)[panel.codes()]),
            times=np.zeros(panel.starts[-1], np.int64) if timed else table.times,
            happened=np.zeros(count), importance=np.zeros(count), published=np.zeros(count),
            series=np.zeros(count, np.int64),
        )  # fmt: skip
        instant = (Instants(np.array([0, len(numbers)]), numbers) for numbers in (closes, settles))
        schedule = Schedule(*instant, waits=roles[:, 0] != roles[:, 1])  # type: ignore[misc]
        arguments = table, panel.history, schedule, NO_JOURNAL, workspace_for(panel), previews, 0, int(roles.any())
        return _Stage(key, panel, table, arguments, seatings, steps_in(panel))

    def _fill(self, stage: _Stage, cast: Cast) -> None:
        table, draws = stage.table, self.state.pool.draws
        for number, (question, role) in enumerate(cast):
            if stage.seatings:
                _seat(table, number, question, stage.seatings[number])
            table.outcomes[number] = question.outcome
            table.happened[number] = question.observed if question.kind.form == NUMBERS else question.outcome
            table.importance[number], table.published[number] = question.importance, question.published
            table.series[number], table.losses[number] = question.series, math.nan
            if question.at_close is not None:
                _recall(table, number, question.at_close)
            elif draws:
                table.drawn["uniform"][number] = self.settings.draws(self.closes).random()
            self.closes += role.closes

    def _run(self, stage: _Stage) -> None:
        state = self.state
        if stage.play is None or stage.state is not state:
            play = state.runner(PLAY, stage.steps, (stage.table.layout, stage.panel.history is None))
            if play is PLAY.interpreted:
                return (
                    play(*map(viewed, (state, *stage.arguments))) if state.compiles else play(state, *stage.arguments)
                )
            stage.uses += 1
            if stage.uses < USES_BEFORE_BINDING or play is not PLAY.compiled():
                return play(state, *stage.arguments)
            stage.state, stage.play = state, PLAY.bound(state, *stage.arguments)
        return stage.play()

    def _read(self, table: QuestionTable, number: int, question: UnsettledQuestion, role: Role) -> Scored:
        first, last = table.columns[number], table.columns[number + 1]
        consensus = table.consensus[first:last].tolist()
        its_range = table.ranges[number].item() if question.kind.form == NUMBERS else ()
        if role.settles:
            return Scored(consensus, float(table.losses[number]), its_range)
        drawn = table.drawn[number].item() if self.state.pool.draws else ()
        features = table.features[first * table.features_per_column : last * table.features_per_column].tolist()
        return Scored(consensus, math.nan, its_range, drawn, features)


def _seat(table: QuestionTable, number: int, question: UnsettledQuestion, seating: Ints) -> None:
    given = question.standing.values()
    forecasts = np.fromiter(given, np.float64, len(seating)) if question.kind.width == 1 else np.array(list(given))
    table.forecasts[table.cells[number] : table.cells[number + 1]] = forecasts[seating].ravel()
    if question.times:
        earliest = min(question.times.values())  # for any forecast made before the stream was given times
        times = np.array([question.times.get(forecaster, earliest) for forecaster in question.standing])
        table.times[table.starts[number] : table.starts[number + 1]] = times[seating]


def _recall(table: QuestionTable, number: int, at_close: Scored) -> None:
    first, features = table.columns[number], at_close.features or []
    table.consensus[first : first + len(at_close.consensus)] = at_close.consensus
    table.features[first * table.features_per_column :][: len(features)] = features
    if at_close.range:
        table.ranges[number] = tuple(at_close.range)
    if at_close.drawn:
        table.drawn[number] = tuple(at_close.drawn)


def _columns(questions: Sequence[UnsettledQuestion], **times: Any) -> Questions:
    """The outcomes are filled in when the table is."""
    kinds, count = Kinds.of(question.kind for question in questions), len(questions)
    return Questions(range(count), kinds, np.zeros(count, np.int64), in_turn=True, **times)


def _last_forecasts(questions: Sequence[UnsettledQuestion]) -> tuple[Panel, list[Ints]]:
    """A panel with room for the standing forecasts, which `_seat` fills in, and each question's seating."""
    names = in_seat_order(set().union(*(question.standing for question in questions)))
    code_of = {name: code for code, name in enumerate(names)}
    arrivals = [np.array([code_of[name] for name in question.standing], np.uint32) for question in questions]
    seatings = [np.argsort(codes) for codes in arrivals]
    columns, sizes = _columns(questions), np.array(list(map(len, arrivals)))
    who = np.concatenate([codes[seating] for codes, seating in zip(arrivals, seatings, strict=True)])
    return build_panel(columns, names, Answers(offsets(sizes), who, np.empty(sizes @ columns.kinds.widths))), seatings


def _over_time(questions: Sequence[UnsettledQuestion]) -> tuple[Panel, list[Ints]]:
    names = in_seat_order({name for question in questions for name, _, _ in question.revisions})
    code_of = {name: code for code, name in enumerate(names)}
    times = np.array([(question.opened, question.scheduled, question.closed) for question in questions]).T.copy()
    columns = _columns(questions, opened=times[0], scheduled=times[1], closed=times[2])
    events = (
        (number, code_of[name], time, forecast if forecast is None or type(forecast) is list else [forecast])
        for number, question in enumerate(questions)
        for name, time, forecast in question.revisions
    )
    return build_panel(columns, names, Revisions.of(events, columns.kinds.widths), over_time=True), []
