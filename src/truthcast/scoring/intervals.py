"""95% intervals for a mean."""

import math
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints

BLOCKS = 20
_Z = 1.959963984540054
_T_FOR_FEW = np.array([np.nan, 12.7062, 4.3027, 3.1824, 2.7764])


def t_quantile(degrees: Any) -> Any:
    """Student's 97.5% point, to 1e-3: a table, then the Cornish–Fisher series. NaN with no degrees of freedom."""
    inverse = 1 / np.maximum(degrees, 1)
    series = _Z + inverse * (2.372271 + inverse * (2.822499 + inverse * (2.555850 + inverse * 1.589534)))
    return np.where(np.less(degrees, 5), _T_FOR_FEW[np.clip(degrees, 0, 4).astype(int)], series)


def mean_and_margin(count: Any, total: Any, squares: Any) -> tuple[Floats, Floats]:
    """The mean and its interval's half-width, from running sums. NaN where there are too few values."""
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.divide(total, count)
        variance = np.maximum(squares - total * mean, 0) / np.subtract(count, 1)
        return mean, t_quantile(np.subtract(count, 1)) * np.sqrt(variance / count)


class Interval(NamedTuple):
    """A mean and the ends of its 95% interval, which are None when there are too few values."""

    mean: float
    low: float | None
    high: float | None


def paired_interval(ours: Floats, theirs: Floats, resolved: Ints | None = None) -> Interval:
    """The mean of `ours - theirs`, two methods' losses by question, where neither is NaN.

    Neighbouring questions are often alike, as in a run of storms or one week's forecasts for fifty states. So the
    differences are put in order of the times in `resolved` and summed in BLOCKS consecutive blocks, and only the
    blocks are taken to be independent (the method of batch means).

    >>> paired_interval(np.array([3.0, np.nan]), np.array([2.0, 1.0]))
    Interval(mean=1.0, low=None, high=None)
    """
    differences = ours - theirs
    if resolved is not None:
        differences = differences[np.argsort(resolved, kind="stable")]
    differences = differences[~np.isnan(differences)]
    count, blocks = len(differences), min(BLOCKS, len(differences))
    mean = float(differences.mean()) if count else math.nan
    if blocks < 2:
        return Interval(mean, None, None)
    sums = np.add.reduceat(differences - mean, count * np.arange(blocks) // blocks)
    margin = float(t_quantile(blocks - 1) * np.sqrt(sums @ sums * blocks / (blocks - 1)) / count)
    return Interval(mean, mean - margin, mean + margin)
