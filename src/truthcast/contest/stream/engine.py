"""Play one instant of a stream. Its questions are set out on a stage, and go through the same loop as a file's."""

import math
from collections.abc import Callable, Collection, Sequence
from operator import gt
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Codes
from truthcast._runtime.compiled import viewed
from truthcast.contest.stream.questions import Scored, UnsettledQuestion, in_seat_order
from truthcast.contest.stream.stage import Seating, Stage, StageRoom
from truthcast.engine import steps
from truthcast.engine.instants import PLAY
from truthcast.engine.replay import steps_for
from truthcast.engine.schedule import by_name
from truthcast.engine.settings import Settings
from truthcast.engine.state import EngineState
from truthcast.engine.table import question_at
from truthcast.questions.losses import NUMBERS
from truthcast.questions.panel import Label

FEWEST_PLACES = 8
NO_PREVIEWS, PREVIEW_THE_FIRST = np.zeros(0, np.uint32), np.zeros(1, np.uint32)

Gathered = dict[UnsettledQuestion, None]
"""An ordered set."""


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
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Set up what is kept only to save time."""
        self._stage: Stage | None = None
        self._compiled: Callable[..., None] | None = None
        """The machine code for this stage and this layout of the state."""
        self._views: tuple[Any, Any] = None, None
        """A state, and the form of it that the interpreter reads fastest."""
        self._seating = Seating([], {})
        self._last_listed = self._seating
        """The last seating that was made, and the last that was added to `listed`."""

    def __getstate__(self) -> dict[str, Any]:
        """A stage and machine code cannot be pickled."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, state=saved["state"].copy().side_by_side())
        self._start_afresh()

    def copy(self) -> "StreamEngine":
        """For a look at what an unfinished instant would do."""
        twin = object.__new__(StreamEngine)
        vars(twin).update(vars(self))  # the stage too, which is scratch
        twin.state, twin.listed = self.state.copy().side_by_side(), set(self.listed)
        return twin

    def admit(self, newcomers: Sequence[Label]) -> None:
        for name in newcomers:
            self.codes[name] = len(self.codes)
        if len(self.codes) > len(self.state.records.answered):
            self.state = self.state.grown(max(len(self.codes) * 3 // 2, FEWEST_PLACES)).side_by_side()
            self._compiled = None

    def make_room_for(self, question: UnsettledQuestion) -> None:
        if question.kind.form == NUMBERS:
            room = 1 << (question.series + 1).bit_length()
            if room > self.series_room:
                self.state, self.series_room, self._stage = self.state.with_series(room), room, None

    def codes_of(self, forecasters: Sequence[Label]) -> Codes:
        return np.fromiter(map(self.codes.__getitem__, forecasters), np.uint32, len(forecasters))

    def play(self, closing: Gathered, settling: Gathered) -> dict[UnsettledQuestion, Scored]:
        """Close and settle these at one instant. The questions themselves are left as they are."""
        cast, scored = [], {}
        for question in closing | settling:
            if question.is_answered:
                cast.append(question)
            else:
                scored[question] = _no_consensus(question)
        if not cast:
            return scored
        if len(cast) > 1:
            cast = [cast[place] for place in by_name([question.name for question in cast])]
        stage = self._stage_for(cast)
        for number, question in enumerate(cast):
            seating = self._put(stage, number, question, self.closes)
            stage.schedule(number, question in closing, question in settling)
            if stage.room.history:
                stage.put_history(number, question if question in settling else None, seating)
            if seating is not self._last_listed:
                self.listed.update(seating.names)
                self._last_listed = seating
            self.closes += question in closing
        self._run(stage, len(cast), NO_PREVIEWS, 1, 1)
        for number, question in enumerate(cast):
            scored[question] = stage.read(number, question.kind, question in settling)
        return scored

    def preview(self, question: UnsettledQuestion, closing: Collection[UnsettledQuestion] = ()) -> Scored:
        """What it would get if it closed next: alone, or as one of the answered questions that are `closing`."""
        if not (question.is_answered if closing else question.standing):
            return _no_consensus(question)
        stage, name = self._stage_for([question]), str(question.name)
        ahead = sum(str(other.name) < name for other in closing) if self.state.pool.draws else 0
        self._put(stage, 0, question, self.closes + ahead)
        self._run(stage, 1, PREVIEW_THE_FIRST, max(len(closing), 1), 0)
        return stage.read(0, question.kind, is_settled=False)

    def forfeit(self, question: UnsettledQuestion) -> None:
        """Settle a closed question as if every forecast on it had the worst loss."""
        stage, learner = self._stage_for([question]), self.state.learner
        self._put(stage, 0, question, self.closes)
        view = question_at(stage.table, 0)
        learner.stakes_of(view.who, view.stakes)
        steps.settle(self.state, view, np.ones(view.seats))
        learner.after_settlement(len(self.listed))

    def _put(self, stage: Stage, number: int, question: UnsettledQuestion, earlier_closes: int) -> Seating:
        seating, forecasts = self._seated(question)
        stage.put(number, question, seating, forecasts)
        if self.state.pool.draws and question.at_close is None:
            stage.table.drawn["uniform"][number] = self.settings.draws(earlier_closes).random()
        return seating

    def _stage_for(self, cast: Sequence[UnsettledQuestion]) -> Stage:
        forecasts = values = columns = 0
        times = history = False
        for question in cast:
            count, width = len(question.revisions or question.standing), question.kind.width
            forecasts, values, columns = forecasts + count, values + count * width, columns + width
            times, history = times or bool(question.times), history or bool(question.revisions)
        other_kinds = columns > len(cast) or self.series_room > 0
        needs = len(cast), forecasts, values, columns, other_kinds, times, history
        room = self._stage.room if self._stage else StageRoom()
        if self._stage is None or any(map(gt, needs, room)):
            self._stage, self._compiled = Stage(self.state, room.grown_for(StageRoom(*needs))), None
        return self._stage

    def _seated(self, question: UnsettledQuestion) -> tuple[Seating, Sequence[Any]]:
        """Its forecasters and their last forecasts. Over time, those who have withdrawn come after the rest."""
        last, gone = question.standing, []
        if question.revisions:
            last = {name: forecast for name, _, forecast in question.revisions if forecast is not None}
            gone = in_seat_order(last.keys() - question.standing.keys())
        elif len(last) == len(self._seating.names):
            try:
                return self._seating, self._seating.in_order(last)
            except KeyError:
                pass
        self._seating = Seating(in_seat_order(question.standing) + gone, self.codes)
        return self._seating, self._seating.in_order(last)

    def _run(self, stage: Stage, questions: int, previews: Codes, together: int, instants: int) -> None:
        state, what = self.state, (previews, together, 0, instants)
        if self._compiled is None:
            table, room = stage.table, stage.room
            totals = int(table.starts[questions]), int(table.cells[questions]), int(table.columns[questions])
            work = steps_for(questions, *totals, over_time=room.history, numbers=self.series_room > 0)
            play: Callable[..., None] = state.runner(PLAY, work, (table.layout, not room.history))
            if play is PLAY.interpreted and state.compiles:
                if self._views[0] is not state:
                    self._views = state, viewed(state)
                return play(self._views[1], *stage.views, *map(viewed, what))
            self._compiled = PLAY.specialised(play, state, *stage.arguments, *what)
            if self._compiled is None:
                return play(state, *stage.arguments, *what)
        return self._compiled(state, *stage.arguments, *what)


def _no_consensus(question: UnsettledQuestion) -> Scored:
    return Scored([math.nan] * question.kind.width)
