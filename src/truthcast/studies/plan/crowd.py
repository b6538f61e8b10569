"""The one model of a crowd: `plan` fits and solves it, and `simulate` draws its world "signals" from it.

A question's true log-odds are N(0, spread²). Each forecaster sees them through normal noise of their own, and
believes the exact posterior chance of YES, so an honest forecast is the best that they can make.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError, check_range

FACTORS = np.array([0.8, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 5.0])
"""What a forecaster may multiply their log-odds by."""
HONEST = 1
"""The place of 1 among them."""
MOST = 100_000
MOST_FORECASTS = 20_000_000
RANGES = {"spread": (0.05, 5.0), "noise": (0.01, 5.0), "skill_spread": (0.0, 1.5), "answered": (1e-5, 1.0)}

NODES = np.linspace(-6, 6, 49)
MASSES = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
"""With `NODES`, the trapezoid rule for a mean over a standard normal."""


@dataclass(frozen=True)
class Crowd:
    forecasters: int
    questions: int
    answered: float = 1.0
    """The share of the questions that a forecaster answers. The model has everyone answer the same ones."""
    spread: float = 1.2
    """The standard deviation of the true log-odds."""
    noise: float = 0.5
    """The standard deviation of the noise through which the middle forecaster sees them."""
    skill_spread: float = 0.5
    """The standard deviation, across forecasters, of the logarithm of their noise."""

    def __post_init__(self) -> None:
        check_range("number of forecasters", self.forecasters, 2, MOST, whole=True)
        check_range("number of questions", self.questions, 1, MOST, whole=True)
        for name, (low, high) in RANGES.items():
            check_range(f"value of {name.replace('_', '-')}", getattr(self, name), low, high)
        if self.forecasters * self.scored > MOST_FORECASTS:
            raise InputError(f"One contest would hold over {MOST_FORECASTS:,} forecasts. Plan for a smaller one.")

    @property
    def scored(self) -> int:
        """How many questions each forecaster answers."""
        return max(round(self.questions * self.answered), 1)

    @property
    def leaders(self) -> int:
        """How many forecasters make up the best quarter."""
        return math.ceil(self.forecasters / 4)

    def noises(self) -> Floats:
        """Each forecaster's, best first: the quantiles of a log-normal, in steps that let neighbours share tables."""
        return self.noise * np.exp(self.skill_spread * np.round(20 * normal_quantiles(self.forecasters)) / 20)

    def beliefs(self, signals: Any, noise: float) -> Floats:
        """The posterior chance of YES, for signals given in standard deviations of their own."""
        width = math.hypot(self.spread, noise)
        mean, deviation = np.multiply(signals, self.spread**2 / width), self.spread * noise / width
        return (chance_of(mean[..., None] + deviation * NODES) * MASSES).sum(axis=-1)  # type: ignore[no-any-return]

    def expected_loss(self, noise: float, factor: float = 1.0) -> float:
        """The mean Brier loss on a question. Beliefs are calibrated, so it is b(1 − b) + (report − b)²."""
        beliefs = self.beliefs(NODES, noise)
        return float(MASSES @ (beliefs * (1 - beliefs) + (stretched(beliefs, factor) - beliefs) ** 2))

    def distortion(self, factor: float) -> float:
        """How far the factor moves the middle forecaster's reports from their beliefs, on average."""
        beliefs = self.beliefs(NODES, self.noise)
        return float(MASSES @ np.abs(stretched(beliefs, factor) - beliefs))


def normal_quantiles(count: int) -> Floats:
    """The middles of `count` equally likely slices of the standard normal."""
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


def chance_of(log_odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def stretched(beliefs: Floats, factor: Any) -> Any:
    """The reports whose log-odds are `factor` times the beliefs'.

    >>> stretched(np.array([0.5, 0.75]), 2).round(3)
    array([0.5, 0.9])
    """
    yes, no = beliefs**factor, (1 - beliefs) ** factor
    return yes / (yes + no)
