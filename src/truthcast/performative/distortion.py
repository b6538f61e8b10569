"""How far from the truth the best report can be, over all beliefs, and the paper's Definition 1."""

import math
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import numbers
from truthcast.performative.expert import Expert, Setting, make_expert
from truthcast.performative.peaks import TIE, zoom
from truthcast.performative.solver import shaped, solve

BELIEFS, ZOOMS = 201, 9
SMOOTH_TOLERANCE, ROUGH_TOLERANCE = 1e-10, 1e-6
"""How near the belief a best report must be to count as it, with the paper's parts and with a user's own."""


@dataclass(frozen=True)
class Distortion:
    """How far a best report strays from the belief at worst, and where."""

    distance: Any
    """The largest distance between a belief and a best report for it. Of tied reports, the farthest counts."""
    belief: Any
    """A belief at which it is reached."""


@dataclass(frozen=True)
class Compatibility:
    """True if the truth was the only best report at every belief searched. The rest describes the worst belief."""

    compatible: Any
    belief: Any
    best_report: Any
    gain: Any
    tied: Any

    def __bool__(self) -> bool:
        return bool(np.all(self.compatible))


def worst_distortion(
    *, cost: ArrayLike = 0.0, beliefs: ArrayLike | None = None, **setting: Unpack[Setting]
) -> Distortion:
    """The most that a best report strays from the truth.

    Args:
        cost: The fine for failing an audit.
        beliefs: One belief, or the lowest and highest to consider. By default, every report allowed.
        setting: See `Setting`. Arrays broadcast with `cost`.

    >>> round(worst_distortion(alpha=0.5, cost=1).distance, 6)
    0.166667
    """
    expert = make_expert(0.5, cost, **setting)
    distance, belief = farthest(expert.flattened(expert.shape), belief_range(beliefs, expert))
    return Distortion(shaped(distance, expert.shape), shaped(belief, expert.shape))


def is_incentive_compatible(
    *, cost: ArrayLike = 0.0, beliefs: ArrayLike | None = None, **setting: Unpack[Setting]
) -> Compatibility:
    """The paper's Definition 1: does the truth earn strictly more than every other report?

    A failure comes with its counterexample. A pass is a search of `beliefs`, and not a proof.
    The arguments are those of `worst_distortion`.

    >>> bool(is_incentive_compatible(rule="brier", alpha=0.3, cost=100))
    False
    >>> bool(is_incentive_compatible(rule="constant", alpha=0.3, cost=0.01))
    True
    """
    expert = make_expert(0.5, cost, **setting)
    flat, span = expert.flattened(expert.shape), belief_range(beliefs, expert)
    distance, belief = farthest(flat, span)
    best = solve(replace(flat, belief=belief))
    if flat.is_smooth:
        compatible = (distance <= SMOOTH_TOLERANCE) & _stationary(flat, span)
    else:  # a very flat maximum is placed less exactly, but then nothing is gained
        compatible = (distance <= ROUGH_TOLERANCE) | (~best.tied & (best.gain <= TIE * (1 + np.abs(best.reward))))
    columns = (compatible, belief, best.report, best.gain, best.tied)
    return Compatibility(*(shaped(column, expert.shape) for column in columns))


def _stationary(expert: Expert, span: tuple[float, float]) -> Any:
    """Whether the reward is level at the truth. No audit changes that, however small it makes the lie."""
    beliefs = np.linspace(*span, BELIEFS)
    beliefs = beliefs[(beliefs > expert.low) & (beliefs < expert.high), None]
    return (np.abs(replace(expert, belief=beliefs).pull(beliefs)) <= SMOOTH_TOLERANCE).all(axis=0)


def belief_range(beliefs: ArrayLike | None, expert: Expert) -> tuple[float, float]:
    if beliefs is None:
        return expert.low, expert.high
    values = numbers("belief", beliefs).ravel()
    if len(values) not in (1, 2) or values[0] > values[-1]:
        raise InputError(f"The beliefs are {beliefs!r:.60}. Give one belief, or the lowest and then the highest.")
    return float(values[0]), float(values[-1])


def farthest(expert: Expert, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """For each of a flat row of settings, the worst distortion and its belief: a grid, then a zoom on its worst."""

    def distance(beliefs: Floats) -> Any:
        return solve(replace(expert, belief=beliefs)).largest_distortion

    if math.isclose(*span):
        beliefs = np.full(len(expert), span[0])
        return distance(beliefs), beliefs
    # From the top, so that of two mirror images the belief above ½ is the one named.
    grid = np.linspace(*span, BELIEFS)[::-1]
    distances = distance(np.repeat(grid[:, None], len(expert), axis=1))
    start = grid[(distances >= distances.max(axis=0) * (1 - 1e-6)).argmax(axis=0)]
    beliefs, worst = zoom(distance, start, grid[0] - grid[1], span, ZOOMS)
    return worst, beliefs
