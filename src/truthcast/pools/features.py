"""What the calibrated pool notices about a crowd's chances for one option. It needs sums alone, and no sorting."""

import math
from typing import NamedTuple

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast.pools.regression import Prior

SMALL_CHANCE = 0.001
SMALL_VARIANCE = 0.01
SMALL_INEQUALITY = 0.001
"""These keep the features finite and steady when forecasts are 0 or 1, or forecasts or weights are nearly equal."""


class ChanceFeatures(NamedTuple):
    """On a yes/no question, each is its value for YES less its value for NO."""

    middle: float
    tails: float
    skew: float
    lean: float
    recent: float
    trusted: float
    later: float


PRIORS = {
    "middle": Prior(1.5, 1.0),  # averaging people who know different things is too timid near even odds
    "tails": Prior(0.0, 0.25),  # near 0 and 1 crowds err both ways
    "skew": Prior(0.0, 1.0),  # a few far from the rest may be noise, or may know something
    "lean": Prior(0.0, 1.0),  # a crowd may say YES too readily, the more so the less it agrees
    "recent": Prior(0.0, 1.0),  # errors may come in runs
    "trusted": Prior(1.0, 1.0),  # truthful weights move slowly, so they understate who is better
    "later": Prior(0.0, 2.0),  # later forecasts may know more
}
SIZE = len(PRIORS)


@kernel
def describe(
    chances: Floats, weights: Floats, times: Ints, recent_error: float, yes_no: bool
) -> tuple[float, float, float, ChanceFeatures]:
    """The weighted mean, the lowest and the highest of the first `len(weights)` chances, and their features."""
    total, lowest, highest = 0.0, 1.0, 0.0
    for seat in range(len(weights)):
        total += weights[seat]
    for seat in range(len(weights)):  # apart from the sums, which would otherwise not compile to vector instructions
        lowest, highest = min(lowest, chances[seat]), max(highest, chances[seat])
    per_weight = 1 / total
    mean = squares = cubes = same = same_thrice = favoured = 0.0
    for seat in range(len(weights)):
        share, chance = weights[seat] * per_weight, chances[seat]
        part = share * chance
        mean += part
        squares += part * chance
        cubes += part * chance * chance
        same += share * share  # the chance that two draws by weight pick the same forecaster
        same_thrice += share * share * share
        favoured += share * part
    mean = min(max(mean, lowest), highest)  # rounding can leave it just outside
    variance = squares - mean * mean + SMALL_VARIANCE
    variance_of_shares = same_thrice - same * same + SMALL_INEQUALITY / (len(weights) * len(weights))
    later = 0.0
    if len(times):
        first, mean_time = float(times[0]), 0.0  # counting from one of the times keeps the sums precise
        for seat in range(len(weights)):
            mean_time += weights[seat] * per_weight * (times[seat] - first)
        variance_of_times, covariance = 1.0, 0.0  # from one microsecond, for forecasts that were all made at once
        for seat in range(len(weights)):
            share, lateness = weights[seat] * per_weight, (times[seat] - first) - mean_time
            variance_of_times += share * lateness * lateness
            covariance += share * lateness * (chances[seat] - mean)
        later = covariance / math.sqrt(variance_of_times)
    sides = 2.0 if yes_no else 1.0
    features = ChanceFeatures(
        middle=sides * (mean - 0.5) * (1 - same),
        tails=math.log((mean + SMALL_CHANCE) / (1 - mean + SMALL_CHANCE if yes_no else 1.0)),
        skew=sides * (cubes - mean * (3 * squares - 2 * mean * mean)) / variance,
        lean=math.sqrt(variance) if yes_no else 0.0,
        recent=sides * recent_error,
        trusted=sides * (favoured - same * mean) / math.sqrt(variance_of_shares),
        later=sides * later,
    )
    return mean, lowest, highest, features
