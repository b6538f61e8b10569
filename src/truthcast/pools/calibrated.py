"""The default pool for chances: the weighted mean, corrected for the ways in which this crowd has been wrong so far.

Each option's weighted mean is multiplied by exp(θ·x), and the results are rescaled to sum to 1. The features x
describe the forecasts under the published weights, and θ is learned from resolved questions. The result is then
kept within the range of the forecasts, and `guard` bounds what a wrong correction can cost. Nothing is remembered
about any forecaster.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars
from truthcast.pools import guard
from truthcast.pools.base import Pool
from truthcast.pools.quantiles import CalibratedQuantiles
from truthcast.pools.recent import AVERAGE, remember
from truthcast.pools.regression import Prior, Regression
from truthcast.questions.losses import ORDERED_CHANCES
from truthcast.questions.question import LABELS, Question
from truthcast.scoring.guarantees import Guarantee


class ChanceFeatures(NamedTuple):
    """One option's x. On a yes/no question it is the x of YES less the x of NO."""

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
SMALL_CHANCE = 0.001
SMALL_VARIANCE = 0.01
SMALL_INEQUALITY = 0.001
"""These keep the features finite and steady when forecasts are 0 or 1, or forecasts or weights are nearly equal."""
MEMORY = 20.0
"""About how many questions count as recent."""
LARGEST_TILT = 30.0


class RememberedChances(NamedTuple):
    """The parts of a question's `features`."""

    risk: Floats
    """One number: the most that the consensus can lose against the mean."""
    mean: Floats
    chances: Floats
    """Room for the model's chances when the question resolves."""
    rows: Floats
    """Each option's `ChanceFeatures` in turn."""


@kernel
def remembered_chances(features: Floats, width: int) -> RememberedChances:
    return RememberedChances(features[:1], features[1 : 1 + width], features[1 + width :], features[1 + 2 * width :])


class _CalibratedFields(NamedTuple):
    model: Regression
    guard: Scalars
    errors: np.ndarray
    """For each option's label, the recent AVERAGE of the outcome less the model's chance. Yes/no has label 0."""


class Calibrated(_CalibratedFields, Pool):
    name = "calibrated"
    features = 3 + SIZE
    guarantee = Guarantee(
        "The consensus never leaves the range of the forecasts, for any option or level, so a unanimous crowd gets "
        "its own numbers back. On chances, whatever the outcomes, its total loss after T questions exceeds the "
        "weighted mean's by at most 2 + ln(1 + T) + n / 40, where n is the most questions that have waited together.",
        (
            "That loss is Brier's, or on ordered options the ranked probability score, whatever the contest's rule.",
            "On numbers and dates there is no such bound.",
        ),
        truthful=True,
    )

    @classmethod
    def start(cls, priors: Mapping[str, Prior] = PRIORS) -> Self:
        errors = np.zeros(LABELS, AVERAGE)
        errors["weight"] = MEMORY
        return cls(Regression.start(priors[name] for name in ChanceFeatures._fields), guard.start_guard(), errors)

    def for_numbers(self) -> Pool:
        return CalibratedQuantiles.start()

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        width, consensus = question.width, question.consensus
        kept, lowest, highest = remembered_chances(question.features, width), scratch, scratch[width:]
        for option in range(width):
            recent_error = self.errors[question.labels[option] if width > 1 else 0]["mean"]
            kept.mean[option], lowest[option], highest[option], features = _describe(
                question.forecasts[option:], width, weights, question.times, recent_error
            )
            for place in range(SIZE):
                kept.rows[option * SIZE + place] = features[place]
        _tilt(self.model, kept.mean, kept.rows, consensus)
        _keep_within(consensus, kept.mean, lowest, highest)
        kept.risk[0] = guard.rein_in(self.guard, consensus, kept.mean, question.shape.form == ORDERED_CHANCES, together)

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        guard.reserve(self.guard, remembered_chances(question.features, question.width).risk[0], sign)

    @kernel
    def learn(self, question: Question, outcome: int) -> None:
        width, weight = question.width, question.importance
        _, mean, chances, rows = remembered_chances(question.features, width)
        guard.record_outcome(self.guard, question.consensus, mean, question.shape.form == ORDERED_CHANCES, outcome)
        # Learn from what the model would say now: it may have mended its error while this question waited.
        _tilt(self.model, mean, rows, chances)
        if width > 1:
            # Only differences between options carry information, so measure each feature from its expectation.
            for place in range(SIZE):
                expected = 0.0
                for option in range(width):
                    expected += chances[option] * rows[option * SIZE + place]
                for option in range(width):
                    rows[option * SIZE + place] -= expected
        for option in range(width):
            chance, happened = chances[option], float(outcome if width == 1 else option == outcome)
            error = happened - chance
            # The mean of the expected and the observed information. The second keeps a surprise from
            # throwing the coefficients far.
            curvature = 0.5 * (chance * (1 - chance) + error * error if width == 1 else chance + happened)
            self.model.observe_features(rows[option * SIZE :], SIZE, weight * error, weight * curvature)
            label = question.labels[option] if width > 1 else 0
            remember(self.errors[label], error, weight, MEMORY, self.model.instants["total"])

    @kernel
    def end_instant(self) -> None:
        if self.guard["just_resolved"]:
            guard.count_resolved(self.guard)
            self.model.take_step()


@kernel
def _describe(
    chances: Floats, width: int, weights: Floats, times: Ints, recent_error: float
) -> tuple[float, float, float, ChanceFeatures]:
    """The weighted mean, lowest and highest of one option's chances, which are `width` apart, and its features."""
    total = 0.0
    for seat in range(len(weights)):
        total += weights[seat]
    per_unit, lowest, highest = 1 / total, 1.0, 0.0
    mean = squares = cubes = same = same_thrice = favoured = 0.0
    for seat in range(len(weights)):
        share, chance = weights[seat] * per_unit, chances[seat * width]
        part = share * chance
        mean += part
        squares += part * chance
        cubes += part * chance * chance
        same += share * share  # the chance that two draws by weight pick the same forecaster
        same_thrice += share * share * share
        favoured += share * part
        if share > 0:
            lowest, highest = min(lowest, chance), max(highest, chance)
    mean = min(max(mean, lowest), highest)  # against rounding
    variance = squares - mean * mean + SMALL_VARIANCE
    inequality = same_thrice - same * same + SMALL_INEQUALITY / len(weights) ** 2
    later = 0.0
    if len(times):
        age = squared_age = aged_gap = 0.0
        for seat in range(len(weights)):
            share, since = weights[seat] * per_unit, float(times[seat] - times[0])
            age += share * since
            squared_age += share * since * since
            aged_gap += share * since * (chances[seat * width] - mean)
        later = aged_gap / math.sqrt(max(squared_age - age * age, 1e-6 * squared_age) + 1)
    sides = 2.0 if width == 1 else 1.0
    features = ChanceFeatures(
        middle=sides * (mean - 0.5) * (1 - same),
        tails=math.log((mean + SMALL_CHANCE) / (1 - mean + SMALL_CHANCE if width == 1 else 1.0)),
        skew=sides * (cubes - 3 * mean * squares + 2 * mean**3) / variance,
        lean=math.sqrt(variance) if width == 1 else 0.0,
        recent=sides * recent_error,
        trusted=sides * (favoured - same * mean) / math.sqrt(inequality),
        later=sides * later,
    )
    return mean, lowest, highest, features


@kernel
def _tilt(model: Regression, mean: Floats, rows: Floats, chances: Floats) -> None:
    """Fill in the model's chances, in proportion to mean·exp(θ·x)."""
    total = 1 - mean[0] if len(mean) == 1 else 0.0
    for option in range(len(mean)):
        tilt = model.weighted_sum(rows[option * SIZE :], SIZE)
        chances[option] = mean[option] * math.exp(min(max(tilt, -LARGEST_TILT), LARGEST_TILT))
        total += chances[option]
    for option in range(len(mean)):
        chances[option] /= total


@kernel
def _keep_within(chances: Floats, mean: Floats, lowest: Floats, highest: Floats) -> None:
    """Clip each chance to its forecasts' range, and then make several options sum to 1 again.

    They do when their rises from the mean match their falls, so the larger side is scaled down. That moves chances
    only towards the mean, which is within the range.
    """
    rises = falls = 0.0
    for option in range(len(mean)):
        chances[option] = min(max(chances[option], lowest[option]), highest[option])
        rises += max(chances[option] - mean[option], 0.0)
        falls += max(mean[option] - chances[option], 0.0)
    if len(mean) > 1:
        for option in range(len(mean)):
            moved = chances[option] - mean[option]
            if moved * (rises - falls) > 0:
                chances[option] = mean[option] + moved * (min(rises, falls) / max(rises, falls))
