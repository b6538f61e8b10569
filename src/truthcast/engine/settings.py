"""A contest's settings, checked, and the state that they start."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from truthcast.engine import defaults
from truthcast.engine.records import Records
from truthcast.engine.state import DriftlessState, EngineState
from truthcast.errors import InputError, choose
from truthcast.learners import LEARNERS
from truthcast.learners.base import Horizon, Learner, Setup
from truthcast.pools import POOLS
from truthcast.pools.base import Pool
from truthcast.pools.follow import Follow
from truthcast.pools.numbers import NoNumbers
from truthcast.scoring.rules import LossFunction, Rule, as_rule


@dataclass(frozen=True)
class Settings:
    """The choices that `run` and `Tournament` share."""

    learner: str | type[Learner] = defaults.LEARNER
    rate: str | float | None = None
    rule: str | Rule | LossFunction = defaults.RULE
    pool: str = defaults.POOL
    drift: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.drift, Real) and 0 <= self.drift < 1):
            raise InputError(
                f"The drift is {self.drift!r}. Give a number from 0 up to but not including 1: at 1 the outcome "
                "says nothing about the forecasts, so nothing can be corrected."
            )
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"The seed is {self.seed!r}. Give a whole number, 0 or more.")
        if self.drift and self.learner_type.scores_itself:
            raise InputError(f"{self.learner_type.name} cannot correct for drift. Leave the drift out, or use wsu.")
        self.start(Horizon(10**9, 2))  # refuse a bad choice before any data is read

    @property
    def learner_type(self) -> type[Learner]:
        if isinstance(self.learner, type) and issubclass(self.learner, Learner):
            return self.learner
        return choose("learner", self.learner, LEARNERS)

    @property
    def named_rate(self) -> str | float | None:
        """The rate for stored settings, which must not change when the default does."""
        return self.learner_type.default_rate if self.rate is None else _parsed(self.rate)

    @property
    def pool_type(self) -> type[Pool]:
        """A bandit hears one forecaster, so it can only follow them."""
        chosen = choose("pool", self.pool, POOLS)
        return Follow if self.learner_type.bandit else chosen

    def start(self, horizon: Horizon | None) -> EngineState:
        """A fresh state, with no room for forecasters until it is `grown`."""
        learner = self.learner_type.start(Setup(self.named_rate, horizon, self.seed))
        rule, state = as_rule(self.rule), EngineState if self.drift else DriftlessState
        return state(learner, self.pool_type.start(), NoNumbers(), rule, float(self.drift), Records.start())

    def check_over_time(self) -> None:
        if not self.learner_type.over_time:
            raise InputError(f"{self.learner_type.name} cannot score over time. Use the timing final, or wsu.")

    def caveats(self) -> tuple[str, ...]:
        """What a reader of the results must know about these choices."""
        kind, caveats = self.learner_type, []
        if self.learner in LEARNERS and not kind.guarantee.truthful:
            caveats.append(f"{kind.name} is not truthful: see `truthcast check --learner {kind.name}`.")
        if kind.bandit:
            caveats.append(f"{kind.name} hears one forecaster on each question, so the consensus is their forecast.")
        return tuple(caveats)

    def draws(self, skip: int = 0) -> "np.random.Generator":
        """The uniform numbers that decide whom to follow, one for each question in order of closing."""
        return np.random.Generator(np.random.PCG64(self.seed).advance(skip))


def _parsed(rate: str | float | None) -> str | float | None:
    try:
        return None if rate is None else float(rate)
    except (TypeError, ValueError):
        return str(rate)
