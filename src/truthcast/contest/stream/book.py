"""The engine's steps, applied to named forecasters and live questions. Its caller has checked the input."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import Loop
from truthcast.contest.stream.questions import Live, in_seat_order
from truthcast.engine import steps
from truthcast.engine.mechanism import Mechanism, Settings
from truthcast.questions.panel import ANNULLED, UNRESOLVED
from truthcast.questions.question import ASKED, NOTES, RATE, Question, Some

P = ParamSpec("P")
R = TypeVar("R")

STEPS_PER_CALL = 20


class _Seating(NamedTuple):
    """How a crowd, listed in the order that it came, is seated."""

    arrivals: list[str]
    standing: int
    order: Ints
    who: Some


class Book:
    def __init__(self, settings: Settings, mechanism: Mechanism) -> None:
        self.settings = settings
        self.mechanism = mechanism
        self.codes: dict[str, int] = {}
        self.closes = 0
        """How many answered questions have closed; it says which draw comes next."""
        self._work = steps.workspace(0)
        self._seating = _Seating([], 0, np.zeros(0, np.int64), Some(np.zeros(0, np.uint32)))
        self._compiled: dict[object, Any] = {}

    def enter(self, live: Live, forecaster: str, overlap: int) -> None:
        """Over time: fix the forecaster's stake at their first forecast."""
        question = self._question(live, {forecaster: live.standing[forecaster]}, {})
        self._step(_ENTER, 1)(self.mechanism, question, overlap, self._work)
        live.stakes[forecaster], live.noted_rate = float(question.stakes[0]), float(question.notes[RATE])

    def close(self, closing: Sequence[tuple[Live, int]], resolving: Sequence[Live]) -> None:
        """Close these questions at one instant, each with its overlap. Those `resolving` now need no escrow."""
        answered = []
        for live, overlap in closing:
            live.closed = question = self._question(live, live.standing, live.withdrawn)
            if live.stakes:
                question.stakes[:] = [live.stakes[forecaster] for forecaster in live.seated()]
            if seats := len(question.stakes):
                self.closes += 1
                answered.append((live, question, seats, overlap))
        mechanism, at_once = self.mechanism, set(resolving)
        if mechanism.records.seen[0] < len(self.codes):
            for _, question, seats, _ in answered:
                self._step(_ADMIT, seats // 8)(mechanism, question)
        for live, question, seats, overlap in answered:
            close = self._step(_CLOSE, seats)
            close(mechanism, question, len(live.standing), overlap, len(answered), bool(live.stakes), self._work)
        for live, question, seats, _ in answered:
            live.held = bool(live.stakes) or live not in at_once
            if live.held:
                self._step(_HOLD, seats)(mechanism, question, bool(live.stakes))

    def settle(self, live: Live, outcome: int, published: float) -> float:
        """Release a closed question's stakes and, unless it is annulled, pay out. Returns the consensus's loss."""
        mechanism, question = self.mechanism, live.closed
        if question is None or not (seats := len(question.stakes)):
            return math.nan
        self._make_room(max(seats, len(live.revisions), question.width))
        if live.held:
            self._step(_RELEASE, seats)(mechanism, question)
        if outcome == ANNULLED:
            return math.nan
        if live.stakes:
            over_time = self._step(_RESOLVE_OVER_TIME, 4 * len(live.revisions))
            return float(over_time(mechanism, question, live.timeline(), outcome, published, self._work))
        return float(self._step(_RESOLVE, seats)(mechanism, question, outcome, published, self._work))

    def forfeit(self, live: Live) -> None:
        """Settle a closed question as if every forecast on it had the worst loss, leaving nothing to refund."""
        assert live.closed is not None and live.held
        steps.release(self.mechanism, live.closed)
        live.held = False
        self.mechanism.learner.settle(live.closed, np.ones(len(live.closed.stakes)), UNRESOLVED)

    def rest(self) -> None:
        if self.mechanism.records.seen[0]:
            self._step(_REST, len(self._seating.order))(self.mechanism)

    def consensus(self, live: Live) -> Floats:
        """As fixed at the close, or from the latest weights while the question is open."""
        return (live.closed or self._preview(live)).consensus

    def followed(self, live: Live) -> str:
        """Who is drawn if this open question closes next, under a pool that follows one forecaster."""
        return live.seated()[int(self._preview(live).notes[ASKED])]

    def codes_of(self, forecasters: list[str]) -> Codes:
        """Their numbers in the mechanism, which grows to hold newcomers."""
        codes = self.codes
        numbers = np.array([codes.setdefault(name, len(codes)) for name in forecasters], np.uint32)
        if len(codes) > self.mechanism.records.totals.shape[1]:
            self.mechanism = self.mechanism.grown(len(codes) + len(codes) // 2)
        return numbers

    def _preview(self, live: Live) -> Question:
        question = self._question(live, live.standing, {})
        self._step(_PREVIEW, len(live.standing))(self.mechanism, question, len(live.standing), self._work)
        return question

    def _question(self, live: Live, standing: Mapping[str, Any], withdrawn: Mapping[str, Any]) -> Question:
        forecasts = {**standing, **withdrawn} if withdrawn else standing
        arrivals, seating = list(forecasts), self._seating
        # The same crowd usually answers one question after another.
        if arrivals != seating.arrivals or len(standing) != seating.standing:
            place = {forecaster: number for number, forecaster in enumerate(arrivals)}
            seated = in_seat_order(standing, withdrawn)
            order = np.array([place[forecaster] for forecaster in seated], np.int64)
            seating = self._seating = _Seating(arrivals, len(standing), order, Some(self.codes_of(seated)))
        width, pool, seats = live.width, self.mechanism.pool, len(arrivals)
        self._make_room(max(seats, width))
        if live.options:
            reports = np.array(list(forecasts.values()), np.float64)[seating.order].reshape(-1)
        else:
            reports = np.fromiter(forecasts.values(), np.float64, seats)[seating.order]
        draw = self.settings.draws(self.closes).random() if pool.draws else 0.0
        stakes, consensus = np.zeros(seats), np.array([math.nan] * width)
        notes, features = np.zeros(NOTES), np.zeros(pool.features * width)
        notes[RATE] = live.noted_rate
        return Question(
            seating.who, reports, width, live.importance, draw, stakes, consensus, notes, features, live.labels
        )

    def _make_room(self, longest: int) -> None:
        if longest >= self._work.shape[1]:
            self._work = steps.workspace(2 * longest)

    def _step(self, loop: Loop[P, R], seats: int) -> Callable[P, R]:
        step: Callable[P, R] | None = self._compiled.get(loop)
        if step is None:
            step = self.mechanism.runner(loop, seats + STEPS_PER_CALL)
            if step is not loop.interpreted:
                self._compiled[loop] = step
        return step


_ENTER, _ADMIT, _CLOSE, _PREVIEW = Loop(steps.enter), Loop(steps.admit), Loop(steps.close), Loop(steps.preview)
_HOLD, _RELEASE, _REST = Loop(steps.hold), Loop(steps.release), Loop(steps.rest)
_RESOLVE, _RESOLVE_OVER_TIME = Loop(steps.resolve), Loop(steps.resolve_over_time)
