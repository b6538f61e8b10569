"""What a forecaster can expect from a report, exactly: every outcome and every draw is played out."""

import itertools
import math

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.engine.replay import Replay
from truthcast.engine.state import EngineState
from truthcast.errors import InputError
from truthcast.learners.base import Horizon
from truthcast.studies.check.mechanism import ScriptedFollow
from truthcast.studies.check.payoffs import Payoff
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.worlds import Played, Said, World, before_day_0, panel_of

BLANK = -1e99
"""Stands in a panel wherever the report will go, so that a panel is built once for all the reports tried."""


class Expectation:
    """Call it with the liar's report as an array, or with None for a skip."""

    def __init__(self, payoff: Payoff, situation: Situation, horizon: int, over_time: bool, reseed: int = 0) -> None:
        tested, forecasters, past = payoff.tested, situation.forecasters, before_day_0(situation.past)
        start = tested.start(Horizon(horizon, forecasters), reseed)
        if past and payoff.from_engine:
            start, past = Replay(panel_of(past, forecasters), tested.settings, start).finish().state, []
        if tested.enumerates_draws:
            start = start._replace(pool=ScriptedFollow.start())
        self._payoff, self._situation, self._start, self._past, self._over_time = (
            payoff, situation, start, past, over_time,
        )  # fmt: skip
        self._trials = self._trials_for(np.full(np.shape(situation.honest_report), BLANK).tolist())

    def __call__(self, report: Floats | None) -> float:
        trials = self._trials_for(None) if report is None else self._trials
        expected = math.fsum(trial.worth(report) for trial in trials)
        if not math.isfinite(expected):
            raise InputError(f"After the report {report} the weights are not numbers. A learner must keep them finite.")
        return expected

    def _trials_for(self, report: Said | None) -> list["_Trial"]:
        return [
            _Trial(self._payoff, self._start, self._past, world, self._situation.forecasters, self._over_time)
            for world in _possible_worlds(self._payoff, self._situation, report)
        ]


def plays(payoff: Payoff, situation: Situation) -> int:
    """How many questions one expectation plays, counting one with a dozen more forecasters as two."""
    forecasters, past = situation.forecasters, 0 if payoff.from_engine else len(situation.past)
    draws = forecasters if payoff.tested.enumerates_draws else 1
    lengths = (past + len(world.questions) for world in _possible_worlds(payoff, situation, situation.honest_report))
    questions: int = sum(length * draws**length for length in lengths)
    return questions * (1 + forecasters // 12)


def _possible_worlds(payoff: Payoff, situation: Situation, report: Said | None) -> list[World]:
    """Under a response, publishing a forecast can bring about what the liar thought impossible."""
    return [world for world in situation.worlds(report) if payoff.tested.response or all(world.chances)]


class _Trial:
    """One world, ready to be played again and again from the same start."""

    def __init__(
        self, payoff: Payoff, start: EngineState, past: list[Played], world: World, forecasters: int, over_time: bool
    ) -> None:
        self._payoff, self._start, self._world, self._known = payoff, start, world, len(past)
        self._panel = panel = panel_of([*past, *world.questions], forecasters, over_time)
        holders = [panel.forecasts] if panel.history is None else [panel.forecasts, panel.history.forecasts]
        self._blanks = [(forecasts, np.flatnonzero(forecasts == BLANK)) for forecasts in holders]
        self._replay = None
        if payoff.from_engine or payoff.tested.response or world.chance_of_action:
            self._replay = Replay(panel, payoff.tested.settings, start)
            self._start = self._replay.state
        standing = panel.sizes if panel.history is None else panel.history.standing
        self._draws = [range(max(seats, 1)) for seats in standing.tolist()] if payoff.tested.enumerates_draws else []

    def worth(self, report: Floats | None) -> float:
        """What the liar ends with in this world, times the world's chance."""
        for forecasts, places in self._blanks if report is not None else ():
            forecasts.put(places, report)  # type: ignore[arg-type]
        return math.fsum(map(self._play, itertools.product(*self._draws)))

    def _play(self, followed: tuple[int, ...]) -> float:
        """`followed` holds the seat that is drawn on each question, if draws matter."""
        replay, chance = self._replay, math.prod(self._world.chances)
        if replay is not None:
            replay.state = self._start.copy()
            if followed:
                replay.table.drawn["seat"], replay.table.drawn["chance"] = followed, 1.0
            replay.finish()
            chance = self._chance_given(replay.table.consensus[self._known :])
            chance *= replay.table.drawn["chance"].prod() if followed else 1.0
        return chance * self._payoff.value(self._panel, replay) if chance else 0.0

    def _chance_given(self, consensus: Floats) -> float:
        response, (questions, chances, chance_of_action) = self._payoff.tested.response, self._world
        if response is None:
            return math.prod(chances) * (chance_of_action(consensus) if chance_of_action else 1.0)
        moved = 1.0
        for question, chance, published in zip(questions, chances, consensus, strict=True):
            yes = float(response.chance(published, chance if question.outcome else 1 - chance))
            moved *= yes if question.outcome else 1 - yes
        return moved
