"""The chance of winning most of many identical lotteries, with ties broken at random.

Wins are multinomial, which is independent Poisson counts given their sum. Multiplying the counts' generating
functions on the unit circle picks out that sum, and a tie among n is shared by ∫₀¹ uⁿ⁻¹ du = 1 / n.
"""

import math

import numpy as np

from truthcast._runtime.arrays import Floats, Ints

DEVIATIONS = 7
NEGLIGIBLE = 1e-9


def chance_of_most_wins(chances: Floats, sizes: Ints, lotteries: int) -> Floats:
    """`sizes[c]` entrants each win any one lottery with `chances[c]`. The result is for one entrant of each class.

    >>> chance_of_most_wins(np.array([0.6, 0.4]), np.array([1, 1]), lotteries=3).round(6)
    array([0.648, 0.352])
    """
    means, entrants = lotteries * chances, int(sizes.sum())
    points = 2 * math.ceil(DEVIATIONS * math.sqrt(lotteries) / 2 + 5) + 1
    angles = 2j * np.pi * np.arange(points // 2 + 1) / points
    to_sum = np.exp(-angles * lotteries) * np.where(angles, 2, 1) / (points * _poisson(lotteries, lotteries))
    nodes, masses = np.polynomial.legendre.leggauss(32 if lotteries < entrants else 10)
    fewer, result = np.zeros((len(means), 1, len(angles)), complex), np.zeros(len(means))
    for wins in range(max(int(means.min() - DEVIATIONS * math.sqrt(means.min())), 0), lotteries + 1):
        level = _poisson(wins, means)[:, None, None] * np.exp(angles * wins)
        if wins * entrants >= lotteries:
            beaten = fewer + level * (nodes[:, None] + 1) / 2 + 1e-200
            everyone = (beaten ** sizes[:, None, None]).prod(axis=0)
            result += np.einsum("cuf,u,f->c", level * everyone / beaten, masses / 2, to_sum).real
        if result @ sizes > 1 - NEGLIGIBLE or wins > means.max() + DEVIATIONS * (math.sqrt(means.max()) + 2):
            break
        fewer += level
    return np.maximum(result, 0)


def _poisson(count: int, means: Floats | float) -> Floats:
    return np.exp(count * np.log(means) - means - math.lgamma(count + 1))  # type: ignore[no-any-return]
