"""The exact chance of winning most lotteries, by following every way in which the points can be split."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Floats, Ints

MOST_LOTTERIES = 50
MOST_CELLS = 25_000


class _Splits(NamedTuple):
    points: NDArray[np.uint8]
    """One row for each way to split the points."""
    arrivals: Ints
    """The row reached from each split of one point fewer, for each winner of that point."""
    prizes: Floats
    """Each player's chance of coming first in each split, with ties broken at random."""


def is_small(lotteries: int, players: int) -> bool:
    return lotteries <= MOST_LOTTERIES and math.comb(lotteries + players - 1, lotteries) * players <= MOST_CELLS


def chances_of_most_points(lotteries: Floats) -> Floats:
    """`lotteries` has a row for each point, holding each player's chance of winning it.

    >>> chances_of_most_points(np.array([[0.6, 0.4]] * 3))
    array([0.648, 0.352])
    """
    players = lotteries.shape[1]
    of_split: NDArray[Any] = np.ones(1)
    for done, lottery in enumerate(lotteries, 1):
        of_split = np.bincount(_splits(done, players).arrivals, np.outer(of_split, lottery).ravel())
    chances: Floats = of_split @ _splits(len(lotteries), players).prizes
    return chances


@lru_cache(maxsize=4 * MOST_LOTTERIES)
def _splits(total: int, players: int) -> _Splits:
    if total:
        reached = _splits(total - 1, players).points[:, None] + np.eye(players, dtype=np.uint8)
        rows, arrivals = np.unique(reached.view(f"V{players}").ravel(), return_inverse=True)
        points = rows.view(np.uint8).reshape(-1, players)
    else:
        points, arrivals = np.zeros((1, players), np.uint8), np.zeros(0, np.int64)
    leading = points == points.max(axis=1, keepdims=True)
    return _Splits(points, arrivals, leading / leading.sum(axis=1, keepdims=True))
