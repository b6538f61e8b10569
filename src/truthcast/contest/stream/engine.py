"""Play one instant of a stream. Its questions are set out on a stage, and go through the same loop as a file's."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from operator import gt
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Codes
from truthcast._runtime.compiled import viewed
from truthcast.contest.stream.questions import Scored, UnsettledQuestion, in_seat_order
from truthcast.contest.stream.stage import Needs, Seating, Stage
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
NO_PREVIEWS = np.zeros(0, np.uint32)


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
        self._stage: Stage | None = None
        self._compiled: Callable[..., None] | None = None
        """The machine code for this stage and this layout of the state."""
        self._views: tuple[Any, Any] = None, None
        """A state, and the form of it that the interpreter reads fastest."""
        self._seating = Seating([], {})
        self._last_listed = self._seating

    def copy(self) -> "StreamEngine":
        """For a look at what an unfinished instant would do."""
        twin = copy.copy(self)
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

    def play(
        self, closing: Collection[UnsettledQuestion], settling: Collection[UnsettledQuestion]
    ) -> dict[UnsettledQuestion, Scored]:
        """Close and settle these at one instant. The questions themselves are left as they are."""
        return self._play([*closing, *[one for one in settling if one not in closing]], closing, settling, True)

    def preview_closes(self, closing: Collection[UnsettledQuestion]) -> dict[UnsettledQuestion, Scored]:
        """The consensus that `play` would give each of these. No outcome of the same instant can change it."""
        return self._play(list(closing), closing, (), False)

    def preview(self, questions: Sequence[UnsettledQuestion]) -> dict[UnsettledQuestion, Scored]:
        """What each of these open questions would get if it closed next."""
        return self._play(questions, (), (), False)

    def forfeit(self, question: UnsettledQuestion) -> None:
        """Settle a closed question as if every forecast on it had the worst loss."""
        stage, learner = self._stage_for([question]), self.state.learner
        stage.put(0, question, *self._seated(question))
        view = question_at(stage.table, 0)
        learner.stakes_of(view.who, view.stakes)
        steps.settle(self.state, view, np.ones(view.seats))
        learner.after_settlement(len(self.listed))

    def _play(
        self,
        questions: Sequence[UnsettledQuestion],
        closing: Collection[UnsettledQuestion],
        settling: Collection[UnsettledQuestion],
        for_real: bool,
    ) -> dict[UnsettledQuestion, Scored]:
        """With nothing `closing` or `settling`, each question is previewed on its own."""
        scored, cast, is_instant = {}, [], bool(closing or settling)
        for question in questions:
            if question.standing or (question.revisions and is_instant):
                cast.append(question)
            else:
                scored[question] = Scored([math.nan] * question.kind.width)
        if not cast:
            return scored
        if len(cast) > 1:
            cast = [cast[place] for place in by_name([question.name for question in cast])]
        stage, closes = self._stage_for(cast), self.closes
        stage.clear()
        for number, question in enumerate(cast):
            seating, forecasts = self._seated(question)
            is_closing, is_settling = question in closing, question in settling
            stage.put(number, question, seating, forecasts)
            stage.schedule(number, is_closing, is_settling, waits=for_real and is_closing != is_settling)
            if stage.room.history:
                stage.put_history(number, question if is_settling else None, seating)
            if self.state.pool.draws and question.at_close is None:
                stage.table.drawn["uniform"][number] = self.settings.draws(closes).random()
            closes += is_closing
            if for_real and seating is not self._last_listed:
                self.listed.update(seating.names)
                self._last_listed = seating
        if for_real:
            self.closes = closes
        self._run(stage, len(cast), NO_PREVIEWS if is_instant else stage.numbers[: len(cast)], int(is_instant))
        for number, question in enumerate(cast):
            scored[question] = stage.read(number, question.kind, question in settling)
        return scored

    def _stage_for(self, cast: Sequence[UnsettledQuestion]) -> Stage:
        forecasts = values = columns = 0
        times = history = False
        for question in cast:
            count, width = len(question.revisions or question.standing), question.kind.width
            forecasts, values, columns = forecasts + count, values + count * width, columns + width
            times, history = times or bool(question.times), history or bool(question.revisions)
        needs = len(cast), forecasts, values, columns, columns > len(cast) or self.series_room > 0, times, history
        room = self._stage.room if self._stage else Needs()
        if self._stage is None or any(map(gt, needs, room)):
            self._stage, self._compiled = Stage(self.state, room.grown_for(Needs(*needs))), None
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

    def _run(self, stage: Stage, count: int, previews: Any, instants: int) -> None:
        state = self.state
        if self._compiled is None:
            table, room = stage.table, stage.room
            totals = table.starts[count], table.cells[count], table.columns[count]
            work = steps_for(count, *map(int, totals), over_time=room.history, numbers=self.series_room > 0)
            play = state.runner(PLAY, work, (stage.table.layout, not stage.room.history))
            if not state.compiles:
                return play(state, *stage.arguments, previews, 0, instants)
            if play is PLAY.interpreted:
                if self._views[0] is not state:
                    self._views = state, viewed(state)
                return play(self._views[1], *stage.views, previews.tolist(), 0, instants)
            self._compiled = PLAY.specialised(play, state, *stage.arguments, previews, 0, instants)
            if self._compiled is None:
                return play(state, *stage.arguments, previews, 0, instants)
        return self._compiled(state, *stage.arguments, previews, 0, instants)
