"""The default pool for numbers and dates.

1. Forecasts that lie far from the crowd's centre are pulled in towards it.
2. The pool takes their weighted mean at each level.
3. It adds θ·x, where the features x describe the forecasts and θ is learned from resolved questions. At first this
   mostly widens the intervals by how far the forecasters disagree, as mixing their distributions would.
4. It keeps each level within the range of the forecasts, and the levels in order.

Lengths are measured from the centre, in a unit taken from the question, so the units in which it was asked do not
matter. Nothing is remembered about any forecaster.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, record_type, scalars
from truthcast.pools.base import Pool
from truthcast.pools.crowd import middle_of, read_middle, survey
from truthcast.pools.recent import AVERAGE, remember, with_room
from truthcast.pools.regression import Prior, Regression
from truthcast.questions.question import Question


class QuantileFeatures(NamedTuple):
    """One level's x."""

    median: float
    flatter: float
    recent: float
    disagreement: float
    width: float


PRIORS = {
    "median": Prior(0.1, 0.3),  # the centre less the mean: those far out may be noise, or may know something
    "flatter": Prior(0.0, 1.0),  # the mean under flatter weights less the mean: leaders may have too much say
    "recent": Prior(0.3, 0.3),  # the series' recent error, for points: a shared error tends to last
    "disagreement": Prior(1.0, 1.0),  # what mixing the forecasters' distributions would add to the width
    "width": Prior(0.0, 0.1),  # the level's distance from the middle: a crowd may be too sure, or not sure enough
}
SIZE = len(PRIORS)
WIDTH = QuantileFeatures._fields.index("width")
SERIES_WIDTH = 0.1
"""The prior deviation of what each series adds to the coefficient of `width`."""
SERIES_MEMORY = 200
"""About how many of its questions count towards that."""
REACH = 1.5
"""A forecast whose values are further than this from the centre, in units and on average, is pulled in to it."""
POINT_SPREADS = 3.0
"""The unit for points without a history, in spreads. Points lie closer to each other than to the outcome."""
SLIGHT_WEIGHT = 0.01
"""Someone with less than this share of the average weight has no say in where the centre is."""
RECENT_MEMORY = 2.0
"""How many questions a series' earlier errors count for, beside its latest."""
LARGEST_ERROR = 2.0
"""In units. One freak outcome counts as no more than this in a series' recent error."""
NEAR = 0.1
"""In units. An outcome this near a quantile counts as partly below it, so that rounding never decides a lesson."""
LOGISTIC_SCALE = 1.7
"""A level's log-odds over this is close to its quantile in the standard normal distribution."""

SERIES = record_type(*AVERAGE.names or (), "widening", "evidence")
"""The AVERAGE of its recent errors, what it adds to the coefficient of `width`, and the precision gained on that."""


class RememberedQuantiles(NamedTuple):
    """The parts of a question's `features`."""

    centre: Floats
    unit: Floats
    """One number each. The rest are measured from the centre, in this unit."""
    slopes: Floats
    """Room for how the loss falls with each coefficient, when the question resolves."""
    values: Floats
    """At each level, before the learned correction."""
    rows: Floats
    """Each level's `QuantileFeatures` in turn."""


@kernel
def _remembered_quantiles(features: Floats, width: int) -> RememberedQuantiles:
    values = features[2 + SIZE :]
    return RememberedQuantiles(features[:1], features[1:2], features[2 : 2 + SIZE], values[:width], values[width:])


class _QuantileFields(NamedTuple):
    model: Regression
    series: np.ndarray
    """A SERIES record for the questions that have no series, and then one for each series."""
    lessons: Scalars


class CalibratedQuantiles(_QuantileFields, Pool):
    features = 3 + 2 * SIZE

    @classmethod
    def start(cls, priors: Mapping[str, Prior] = PRIORS) -> Self:
        model = Regression.start(priors[name] for name in QuantileFeatures._fields)
        return cls(model, np.zeros(1, SERIES), scalars(this_instant=0))

    def grown(self, series: int) -> Self:
        return self._replace(series=with_room(self.series, series + 1))

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        """Builds on the centre and distances that `Ranges.fix` has just left in `question.range` and `scratch`."""
        width, seats, consensus = question.width, len(weights), question.consensus
        kept, series = _remembered_quantiles(question.features, width), self.series[question.series + 1]
        lowest, highest, distances = scratch[3 * seats :], scratch[3 * seats + width :], scratch[:seats]
        total, lightest = 0.0, math.inf
        for seat in range(seats):
            total, lightest = total + weights[seat], min(lightest, weights[seat])
        centre, spread = float(question.range["centre"]), float(question.range["spread"])
        slight = SLIGHT_WEIGHT * total / seats
        if lightest <= slight:
            levels = question.shape.levels
            centre, spread = survey(question.forecasts, levels, weights, slight, distances, scratch[seats:])
        unit = spread
        if width == 1:
            usual_miss = float(question.range["usual_miss"])
            unit = spread + usual_miss if usual_miss > 0 else POINT_SPREADS * spread
        kept.centre[0], kept.unit[0] = centre, unit
        recent_error = float(series["mean"]) if width == 1 and question.shape.levels[0] == 0.5 else 0.0
        _describe(question.forecasts, question.shape.levels, weights, total, recent_error, kept, scratch)
        for level in range(width):
            value = centre + unit * _corrected(self.model, series, kept, level)
            value = min(max(value, lowest[level]), highest[level])
            # An insertion sort. Both bounds rise with the level, so sorting keeps each value within its own.
            place = level
            while place and consensus[place - 1] > value:
                consensus[place] = consensus[place - 1]
                place -= 1
            consensus[place] = value

    @kernel
    def learn(self, question: Question, outcome: float) -> None:
        """An online Newton step on the quantile loss of what the pool would say now."""
        width, levels, weight = question.width, question.shape.levels, question.importance
        kept, series = _remembered_quantiles(question.features, width), self.series[question.series + 1]
        if kept.unit[0] == 0:
            return
        outcome, slopes, usual_loss = (outcome - kept.centre[0]) / kept.unit[0], kept.slopes, 0.0
        for place in range(SIZE):
            slopes[place] = 0.0
        for level in range(width):
            below = min(max(0.5 + (_corrected(self.model, series, kept, level) - outcome) / NEAR, 0.0), 1.0)
            usual_loss += 2 * levels[level] * (1 - levels[level])
            for place in range(SIZE):
                slopes[place] += (levels[level] - below) * kept.rows[level * SIZE + place]
        # Measured against the usual loss, the square of a slope is about the loss's curvature.
        self.model.observe_features(slopes, 0, SIZE, weight / usual_loss, weight / usual_loss**2)
        self.lessons["this_instant"] += 1
        if width == 1 and levels[0] == 0.5:
            error = min(max(outcome - kept.values[0], -LARGEST_ERROR), LARGEST_ERROR)
            remember(series, error, weight, RECENT_MEMORY, self.model.instants["total"])
        else:
            slope = slopes[WIDTH] / usual_loss
            series["evidence"] += weight * (slope * slope - series["evidence"] / SERIES_MEMORY)
            series["widening"] += weight * slope / (series["evidence"] + SERIES_WIDTH**-2)

    @kernel
    def end_instant(self) -> None:
        if self.lessons["this_instant"]:
            self.lessons["this_instant"] = 0.0
            self.model.take_step()


@kernel
def _corrected(model: Regression, series: Scalars, kept: RememberedQuantiles, level: int) -> float:
    own: float = series["widening"] * kept.rows[level * SIZE + WIDTH]
    return own + model.weighted_sum(kept.rows, level * SIZE, SIZE) + float(kept.values[level])


@kernel
def _describe(
    forecasts: Floats,
    levels: Floats,
    weights: Floats,
    total: float,
    recent_error: float,
    kept: RememberedQuantiles,
    scratch: Floats,
) -> None:
    """Fill in `kept.values` and `kept.rows`.

    `scratch` holds three numbers for each seat, starting with the distances from the centre. After them, each
    level's lowest and then each level's highest forecast are left for the caller.
    """
    width, seats, middle, centre, unit = len(levels), len(weights), middle_of(levels), kept.centre[0], kept.unit[0]
    distances, shares, flatter_shares = scratch, scratch[seats:], scratch[2 * seats :]
    lowest, highest = scratch[3 * seats :], scratch[3 * seats + width :]
    flatter_total = mean = squares = 0.0
    for seat in range(seats):
        # One factor both pulls this forecast in and puts it in units. It is folded into the seat's shares.
        factor = REACH / max(distances[seat], REACH * unit) if unit > 0 else 0.0
        share = weights[seat] / total
        root, own_middle = math.sqrt(share), factor * (read_middle(forecasts, seat * width, middle) - centre)
        shares[seat], flatter_shares[seat] = share * factor, root * factor
        flatter_total += root
        mean += share * own_middle
        squares += share * own_middle * own_middle
    disagreement = max(squares - mean * mean, 0.0)
    # Where the levels all lie on one side of 0.5, the nearest one stands in for the middle.
    middle_deviate = 0.0 if levels[0] <= 0.5 <= levels[width - 1] else _deviate(levels[middle[1]])
    for level in range(width):
        value = flatter_value = 0.0
        low, high, values = math.inf, -math.inf, forecasts[level:]
        for seat in range(seats):
            given = values[seat * width]
            value += shares[seat] * (given - centre)
            flatter_value += flatter_shares[seat] * (given - centre)
            low, high = min(low, given), max(high, given)
        lowest[level], highest[level] = low, high
        # Variances add: the forecasters' own uncertainty, and their disagreement.
        deviate, own = _deviate(levels[level]) - middle_deviate, value - mean
        kept.values[level] = value
        features = QuantileFeatures(
            median=-mean,
            flatter=flatter_value / flatter_total - value,
            recent=recent_error,
            disagreement=math.copysign(math.sqrt(own * own + deviate * deviate * disagreement), deviate) - own,
            width=own,
        )
        for place in range(SIZE):
            kept.rows[level * SIZE + place] = features[place]


@kernel
def _deviate(level: float) -> float:
    """About how many standard deviations this level lies above the median."""
    return math.log(level / (1 - level)) / LOGISTIC_SCALE
