"""One synthetic contest: what is true, what each forecaster believes, and the luck that decides the outcomes."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.studies.plan.crowd import Crowd, chance_of
from truthcast.studies.simulate.crowds import checked_chances, name_of

WorldFunction: TypeAlias = Callable[[np.random.Generator, int, int], tuple[Floats, Floats]]
"""From (random, questions, forecasters) to a season's `chances` and `beliefs`."""

_SIGNALS = np.linspace(-8, 8, 2049)


class Season(NamedTuple):
    chances: Floats
    """Each question's true chance of YES, before any response to the consensus."""
    beliefs: Floats
    """Questions × forecasters. Forecasters come in random order, so the first few are no better than the rest."""
    luck: Floats
    """Uniform on [0, 1): a question is YES if this is below its chance."""
    seed: int
    """For the mechanism's own draws."""


def signals(random: np.random.Generator, questions: int, forecasters: int) -> tuple[Floats, Floats]:
    """The crowd that `plan` models: noisy private views of the true log-odds, and exact posterior beliefs."""
    crowd = Crowd(forecasters, 1)
    log_odds = random.normal(0, crowd.spread, questions)
    beliefs = np.empty((forecasters, questions))
    for row, noise in zip(beliefs, random.permutation(crowd.noises()).tolist(), strict=True):
        row[:] = _belief(random.normal(log_odds, noise) / math.hypot(crowd.spread, noise), noise)
    return chance_of(log_odds), np.ascontiguousarray(beliefs.T)


def _belief(signals: Floats, noise: float) -> Floats:
    """Interpolates in an even table, which needs no search and so is several times faster than `np.interp`."""
    table = _posteriors(noise)
    places = np.clip((signals - _SIGNALS[0]) / (_SIGNALS[1] - _SIGNALS[0]), 0, len(table) - 2)
    below = places.astype(np.int64)
    beliefs: Floats = table[below] + (places - below) * (table[below + 1] - table[below])
    return beliefs


@lru_cache(maxsize=256)
def _posteriors(noise: float) -> Floats:
    return Crowd(2, 1).beliefs(_SIGNALS, noise)


def switch(random: np.random.Generator, questions: int, forecasters: int) -> tuple[Floats, Floats]:
    """The set-up of Freeman et al. (ICML 2020): the chance of YES is 0.4, and from half-way 0.6.

    A third of the forecasters each draw their beliefs from U[0, 0.7], U[0.3, 1] and U[0, 1].
    """
    low, high = np.array([(0.0, 0.7), (0.3, 1.0), (0.0, 1.0)])[random.permutation(forecasters) % 3].T
    chances = np.where(np.arange(questions) < questions / 2, 0.4, 0.6)
    return chances, low + (high - low) * random.random((questions, forecasters))


WORLDS: dict[str, WorldFunction] = {"signals": signals, "switch": switch}


def draw_season(world: str | WorldFunction, questions: int, forecasters: int, seed: int, repeat: int) -> Season:
    """The same for every learner and every strategy, so that differences between them are not luck."""
    random = np.random.default_rng([seed, repeat])
    if isinstance(world, str):
        chances, beliefs = WORLDS[world](random, questions, forecasters)
    else:
        chances, beliefs = _checked(world(random, questions, forecasters), name_of(world), questions, forecasters)
    return Season(chances, beliefs, random.random(questions), int(random.integers(2**62)))


def _checked(made: object, world: str, questions: int, forecasters: int) -> tuple[Floats, Floats]:
    if not (isinstance(made, tuple) and len(made) == 2):
        raise InputError(f"The world {world} must return a pair: each question's true chance, and the beliefs.")
    chances = checked_chances(made[0], (questions,), f"The true chances of the world {world}")
    beliefs = checked_chances(made[1], (questions, forecasters), f"The beliefs of the world {world}")
    return np.ascontiguousarray(chances), np.ascontiguousarray(beliefs)
