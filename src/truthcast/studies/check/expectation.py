"""A forecaster's exact expected share of the weight: every outcome and every draw, played through the engine."""

import copy
import math
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.engine.mechanism import Mechanism
from truthcast.engine.replay import Replay
from truthcast.errors import InputError
from truthcast.learners.base import Horizon
from truthcast.studies.check.mechanism import CHANCE, PATH, MechanismUnderTest
from truthcast.studies.check.situations import Situation
from truthcast.studies.check.worlds import BLANK, LIAR, Played, World, all_at_once, panel_of


class Expectation:
    """Call it with the liar's report, as an array with one number or one for each option."""

    def __init__(
        self, tested: MechanismUnderTest, situation: Situation, horizon: int, over_time: bool, reseed: int = 0
    ) -> None:
        forecasters, settings = situation.forecasters, tested.settings
        start = tested.start(Horizon(horizon, forecasters), reseed)
        if situation.past:
            past = [Played(all_at_once(said), outcome, n, n) for n, (said, outcome) in enumerate(situation.past)]
            Replay(panel_of(past, forecasters), settings, start).finish()
        start = tested.for_trials(start)
        blank = np.full(np.shape(situation.belief), BLANK).tolist()
        self._worlds = [_Trial(tested, start, world, forecasters, over_time) for world in situation.worlds(blank)]

    def __call__(self, report: Floats) -> float:
        share = math.fsum(world.worth(report) for world in self._worlds)
        if not math.isfinite(share):
            raise InputError(f"After the report {report} the weights are not numbers. A learner must keep them finite.")
        return share


def plays(tested: MechanismUnderTest, situation: Situation) -> int:
    """How many questions one expectation plays, counting one with a dozen more forecasters as two."""
    worlds, forecasters = situation.worlds(situation.belief), situation.forecasters
    draws = forecasters if tested.enumerates_draws else 1
    questions: int = sum(len(world.questions) * draws ** len(world.questions) for world in worlds)
    return questions * (1 + forecasters // 12)


class _Trial:
    """One world, ready to be played again and again from the same start."""

    def __init__(
        self, tested: MechanismUnderTest, start: Mechanism, world: World, forecasters: int, over_time: bool
    ) -> None:
        panel = panel_of(world.questions, forecasters, over_time)
        self._tested, self._start, self._world = tested, start, world
        self._replay = Replay(panel, tested.settings, start)
        holders = [panel.forecasts] if panel.history is None else [panel.forecasts, panel.history.forecasts]
        self._blanks = [(reports, np.flatnonzero(reports == BLANK)) for reports in holders]
        self._paths = int(panel.sizes.prod()) if tested.enumerates_draws else 0

    def worth(self, report: Floats) -> float:
        """The liar's share in this world, times the world's chance."""
        for reports, places in self._blanks:
            reports.put(places, report)
        return math.fsum(self._play(path) for path in range(self._paths or 1))

    def _play(self, path: int) -> float:
        replay = self._replay
        replay.mechanism = branched(self._start)
        state = replay.mechanism.pool.state
        if self._paths:
            state[PATH] = path
        replay.finish()
        chance = self._chance() * (state[CHANCE] if self._paths else 1.0)
        return float(chance * replay.weights()[LIAR]) if chance else 0.0

    def _chance(self) -> float:
        response, (questions, chances) = self._tested.response, self._world
        if response is None:
            return math.prod(chances)
        moved = 1.0
        for question, chance, published in zip(questions, chances, self._replay.table.consensus, strict=True):
            if question.outcome >= 0:
                yes = float(response.chance(published, chance if question.outcome else 1 - chance))
                moved *= yes if question.outcome else 1 - yes
        return moved


def branched(mechanism: Mechanism) -> Mechanism:
    """An independent copy: `copy.deepcopy`, several times faster for what is only arrays."""
    learner, pool, rule, drift, records = mechanism
    learner = copy.deepcopy(learner) if vars(learner) else _copied(learner)
    return Mechanism(learner, _copied(pool), rule, drift, _copied(records))


def _copied(arrays: Any) -> Any:
    return arrays._make(array.copy() for array in arrays)
