"""95% intervals for a mean."""

from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats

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
