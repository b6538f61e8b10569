"""What the two searches for the reward's maxima share."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints

TIE = 1e-14
"""Rewards this close, relative to their size, are equal but for rounding."""
_AROUND = np.array([0, *(side * step / 8 for step in range(1, 9) for side in (-1, 1))])
"""The centre comes first, so that it wins a tie."""


class Peaks(NamedTuple):
    """Local maxima, each the interval from `low` to `high`: a single point unless the reward is flat there."""

    rows: Ints
    low: Floats
    high: Floats

    def only(self, chosen: Bools | Ints) -> "Peaks":
        return Peaks(self.rows[chosen], self.low[chosen], self.high[chosen])


def points(rows: Ints, reports: Any) -> Peaks:
    reports = np.broadcast_to(reports, rows.shape)
    return Peaks(rows, reports, reports)


def joined(parts: Iterable[Peaks]) -> Peaks:
    return Peaks(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def cells(marked: Bools) -> tuple[Ints, Ints]:
    """`np.nonzero` for a matrix, several times faster."""
    flat = np.flatnonzero(marked)
    first = flat // marked.shape[1]
    return first, flat - first * marked.shape[1]


def boundary(holds: Callable[[Floats], Bools], inside: Floats, outside: Floats, halvings: int = 52) -> Floats:
    """Bisect for the last point, going from `inside` to `outside`, at which `holds` is true."""
    for _ in range(halvings if inside.size else 0):
        middle = (inside + outside) / 2
        held = holds(middle)
        inside, outside = np.where(held, middle, inside), np.where(held, outside, middle)
    return inside


def zoom(
    height: Callable[[Floats], Floats], centres: Floats, reach: float, bounds: tuple[float, float], rounds: int
) -> tuple[Floats, Floats]:
    """Climb from each centre by ever finer grids, never going down. Returns the points and their heights."""
    columns = np.arange(len(centres))
    for level in range(rounds):
        trials = np.clip(centres + reach / 8**level * _AROUND[:, None], *bounds)
        heights = height(trials)
        best = heights.argmax(axis=0)
        centres = trials[best, columns]
    return centres, heights[best, columns]
