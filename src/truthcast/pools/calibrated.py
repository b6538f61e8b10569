"""The default pool: the weighted mean, corrected for the ways in which this crowd has been wrong so far.

Each option's weighted mean is multiplied by exp(θ·x), and the results are rescaled to sum to 1. The five
features x describe the forecasts under the published weights; θ is learned from resolved questions (`newton`),
and `guard` bounds what a wrong correction can cost. Nothing is remembered about any forecaster.
"""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.pools import guard, newton
from truthcast.pools.base import Pool
from truthcast.pools.linear import Linear, mean_forecast
from truthcast.pools.newton import SIZE
from truthcast.questions.question import LABELS, Question

MIDDLE, TAILS, SKEW, LEAN, RECENT = range(SIZE)
PRIOR = {
    MIDDLE: (1.0, 1.0),  # averaging people who know different things is too timid near even odds
    TAILS: (0.0, 0.25),  # near 0 and 1 crowds err both ways
    SKEW: (0.0, 1.0),  # a few far from the rest may be noise, or may know something
    LEAN: (0.0, 1.0),  # a crowd may say YES too readily, the more so the less it agrees
    RECENT: (0.0, 1.0),  # errors may come in runs
}
"""Each coefficient's mean and standard deviation before any question has resolved."""
SMALL_CHANCE = 0.001
SMALL_VARIANCE = 0.01
"""These keep the features finite and steady when forecasts are exactly 0 or 1, or nearly unanimous."""
MEMORY = 20
"""About how many questions count as recent."""
LARGEST_TILT = 30.0

# The state: the model, the guard, a count of instants, and three numbers for each option's label.
GUARD = newton.MODEL_SIZE
INSTANT = GUARD + guard.GUARD_SIZE
ERRORS = INSTANT + 1
ERROR, COUNT, COUNTED_AT = range(3)


class Calibrated(Pool):
    """A question's `features` hold the weighted means, room for the model's chances, and each option's x."""

    name = "calibrated"
    features = 2 + SIZE

    @classmethod
    def start(cls, prior: Mapping[int, tuple[float, float]] = PRIOR) -> Self:
        model = newton.start_model(*np.array([prior[feature] for feature in range(SIZE)]).T)
        return cls(np.concatenate([model, np.zeros(ERRORS - GUARD + 3 * LABELS)]))

    def for_numbers(self) -> Pool:
        return Linear.start()

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        state, width = self.state, question.width
        mean = question.features[:width]
        mean_forecast(question.forecasts, weights, mean)
        for option in range(width):
            _describe(question, option, weights, state[_errors_of(question, option) + ERROR])
        _tilt(state, question.features, question.consensus)
        guard.rein_in(state[GUARD:INSTANT], question.consensus, mean, together)

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        if not math.isnan(question.consensus[0]):
            mean = question.features[: question.width]
            guard.reserve(self.state[GUARD:INSTANT], question.consensus, mean, sign)

    @kernel
    def learn(self, question: Question, outcome: int) -> None:
        state, features, width = self.state, question.features, question.width
        guard.record_gain(state[GUARD:INSTANT], question.consensus, features[:width], outcome)
        # Learn from what the model would say now: it may have mended its error while this question waited.
        chances = features[width : 2 * width]
        _tilt(state, features, chances)
        if width > 1:
            _centre(features, chances)
        for option in range(width):
            chance, happened = chances[option], float(outcome if width == 1 else option == outcome)
            error = happened - chance
            # The mean of the expected and the observed information. The second keeps a surprise from
            # throwing the coefficients far.
            curvature = 0.5 * (chance * (1 - chance) + error * error if width == 1 else chance + happened)
            weight = question.importance
            newton.observe(state, features, _start(width, option), weight * error, weight * curvature)
            _remember(state, _errors_of(question, option), error, weight)

    @kernel
    def end_instant(self) -> None:
        state = self.state
        if state[GUARD + guard.JUST_RESOLVED]:
            newton.step(state)
            guard.end_instant(state[GUARD:INSTANT])
            state[INSTANT] += 1


@kernel
def _start(width: int, option: int) -> int:
    """Where an option's x starts among the question's features."""
    return 2 * width + option * SIZE


@kernel
def _errors_of(question: Question, option: int) -> int:
    return ERRORS + 3 * (question.labels[option] if question.width > 1 else 0)


@kernel
def _describe(question: Question, option: int, weights: Floats, recent_error: float) -> None:
    """Fill in an option's x. For a yes/no question it is the x of YES less the x of NO."""
    features, width = question.features, question.width
    mean, start = features[option], _start(width, option)
    if width == 1:  # without a stride, the sums compile to vector instructions
        diversity, variance, third = _moments(question.forecasts, weights, mean)
        sides, rest, lean = 2.0, 1 - mean + SMALL_CHANCE, math.sqrt(variance + SMALL_VARIANCE)
    else:
        diversity, variance, third = _moments(question.forecasts[option::width], weights, mean)
        sides, rest, lean = 1.0, 1.0, 0.0
    features[start + MIDDLE] = sides * (mean - 0.5) * diversity
    features[start + TAILS] = math.log((mean + SMALL_CHANCE) / rest)
    features[start + SKEW] = sides * third / (variance + SMALL_VARIANCE)
    features[start + LEAN] = lean
    features[start + RECENT] = sides * recent_error


@kernel
def _moments(chances: Floats, weights: Floats, mean: float) -> tuple[float, float, float]:
    """The chance that two draws by weight are different forecasters, and the second and third moments."""
    total = 0.0
    for seat in range(len(weights)):
        total += weights[seat]
    same = second = third = 0.0
    for seat in range(len(weights)):
        share, gap = weights[seat] / total, chances[seat] - mean
        spread = share * gap * gap
        same += share * share
        second += spread
        third += spread * gap
    return 1 - same, second, third


@kernel
def _tilt(model: Floats, features: Floats, chances: Floats) -> None:
    """Fill in the model's chances, in proportion to mean·exp(θ·x)."""
    width = len(chances)
    total = 1 - features[0] if width == 1 else 0.0
    for option in range(width):
        tilt = newton.dot(model, 0, features, _start(width, option))
        chances[option] = features[option] * math.exp(min(max(tilt, -LARGEST_TILT), LARGEST_TILT))
        total += chances[option]
    for option in range(width):
        chances[option] = min(chances[option] / total, 1.0)


@kernel
def _centre(features: Floats, chances: Floats) -> None:
    """Measure each option's x from its expectation: only differences between options carry information."""
    width = len(chances)
    for feature in range(SIZE):
        expected = 0.0
        for option in range(width):
            expected += chances[option] * features[_start(width, option) + feature]
        for option in range(width):
            features[_start(width, option) + feature] -= expected


@kernel
def _remember(state: Floats, errors: int, error: float, weight: float) -> None:
    """Average this instant's errors on a label with the earlier average, which counts as MEMORY of them."""
    count = weight + (state[errors + COUNT] if state[errors + COUNTED_AT] == state[INSTANT] else 0.0)
    state[errors + ERROR] += weight * (error - state[errors + ERROR]) / (MEMORY + count)
    state[errors + COUNT], state[errors + COUNTED_AT] = count, state[INSTANT]
