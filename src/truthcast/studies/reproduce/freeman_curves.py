"""The simulations behind the figures for Freeman et al."""

import math
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import compiling
from truthcast.engine.settings import Settings
from truthcast.learners import LEARNERS
from truthcast.learners.base import Horizon
from truthcast.learners.wsu import paper_rate
from truthcast.scoring.intervals import mean_and_margin
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.simulate.playing import play, strategic_regret, work
from truthcast.studies.simulate.seasons import WORLDS, Season, draw_season

POINTS = 100
HORIZONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
"""The lengths of contest, as multiples of the main one, over which regret per question is followed."""
RUIN_FORECASTERS, RUIN_QUESTIONS = 7, 400


class StudySize(NamedTuple):
    forecasters: int
    questions: int
    repeats: int
    seed: int


class Contender(NamedTuple):
    learner: str
    rate: str | None
    pool: str

    @property
    def tested(self) -> MechanismUnderTest:
        return MechanismUnderTest(Settings(self.learner, self.rate, pool=self.pool))

    @property
    def label(self) -> str:
        return "wsu, default rate" if (self.learner, self.rate) == ("wsu", None) else self.learner


class RegretCurve(NamedTuple):
    """A mean over repeats after so many questions, the half-width of its 95% interval, and the worst repeat."""

    contender: Contender
    world: str
    questions: Ints
    mean: Floats
    margin: Floats
    worst: Floats


class CurveTask(NamedTuple):
    contender: Contender
    size: StudySize
    by_horizon: bool
    """Regret per question at the end of ever longer contests, instead of regret as one contest goes on."""

    @property
    def steps(self) -> int:
        forecasters, questions, repeats, _ = self.size
        return len(WORLDS) * repeats * work(self.contender.tested, questions, forecasters)

    def curves(self) -> list[RegretCurve]:
        return [self._curve(world) for world in WORLDS]

    def _curve(self, world: str) -> RegretCurve:
        questions, repeats = self.size.questions, range(self.size.repeats)
        if self.by_horizon:
            counts = np.unique(np.ceil(questions * np.array(HORIZONS)).astype(np.int64))
            runs = np.array([[self._regret(world, n, repeat)[-1] / n for n in counts.tolist()] for repeat in repeats])
        else:
            counts = np.unique(np.linspace(1, questions, POINTS + 1).astype(np.int64))
            runs = np.array([self._regret(world, questions, repeat)[counts - 1] for repeat in repeats])
        mean, margin = mean_and_margin(len(runs), runs.sum(axis=0), (runs**2).sum(axis=0))
        return RegretCurve(self.contender, world, counts, mean, margin, runs.max(axis=0))

    def _regret(self, world: str, questions: int, repeat: int) -> Floats:
        season, tested = (
            draw_season(world, questions, self.size.forecasters, self.size.seed, repeat),
            self.contender.tested,
        )
        return strategic_regret(tested, season, play(tested, season, season.beliefs))


def tasks(size: StudySize) -> list[CurveTask]:
    """Every learner at its paper's rate under both ways to predict, and then ELF and two yardsticks by horizon."""
    rates = [(name, None if name == "wager" else "paper") for name in LEARNERS] + [("wsu", None)]
    contenders = [Contender(*rate, pool) for pool in ("follow", "linear") for rate in rates]
    in_time = [each for each in contenders if each.pool == "follow" or not LEARNERS[each.learner].bandit]
    by_horizon = [Contender(name, "paper", "follow") for name in ("elf", "wsu", "equal")]
    return [CurveTask(each, size, False) for each in in_time] + [CurveTask(each, size, True) for each in by_horizon]


class Ruin(NamedTuple):
    """The best forecaster starts with some confident misses."""

    learner: str
    misses: int
    weight: float
    """Their share of the weight just after those."""
    regret: Floats


def ruin(learner: str, misses: int) -> Ruin:
    """Every outcome is YES. The good forecaster says 0 where rivals say 1, and afterwards 0.8 where they say 0.5."""
    beliefs = np.full((RUIN_QUESTIONS, RUIN_FORECASTERS), 0.5)
    beliefs[:, 0], beliefs[:misses], beliefs[:misses, 0] = 0.8, 1.0, 0.0
    rate = paper_rate(Horizon(*beliefs.shape)) if learner == "wsu" else None
    tested = MechanismUnderTest(Settings(learner, rate, pool="linear"))
    whole, start = (Season(np.ones(n), beliefs[:n], np.zeros(n), 0) for n in (RUIN_QUESTIONS, misses))
    with compiling(False):
        regret = strategic_regret(tested, whole, play(tested, whole, whole.beliefs))
        return Ruin(learner, misses, float(play(tested, start, start.beliefs).weights[0]), regret)


def regret_bound(questions: int, forecasters: int) -> float:
    """ln K / η + ηT at WSU's tuned rate, which is 2√(T ln K) unless that rate would exceed ½."""
    eta = paper_rate(Horizon(questions, forecasters))
    return math.log(forecasters) / eta + eta * questions
