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

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars
from truthcast.pools import guard
from truthcast.pools.base import Pool
from truthcast.pools.features import PRIORS, SIZE, ChanceFeatures, describe
from truthcast.pools.quantiles import CalibratedQuantiles
from truthcast.pools.recent import AVERAGE, remember
from truthcast.pools.regression import Prior, Regression
from truthcast.questions.losses import ORDERED_CHANCES
from truthcast.questions.question import LABELS, Question
from truthcast.scoring.guarantees import Guarantee

MEMORY = 20.0
"""About how many questions count as recent."""
LARGEST_TILT = 30.0
YES = 0
"""The label of a yes/no question."""


class RememberedChances(NamedTuple):
    """Where each part of a question's `features` starts. They begin with each option's `ChanceFeatures` in turn."""

    mean: int
    chances: int
    """The model's, before they were kept within bounds. Like `mean`, one for each option."""
    risk: int
    """The most that the consensus can lose against the mean."""
    instant: int
    """How many instants had taught the model when it gave those chances."""


@kernel
def places_for(width: int) -> RememberedChances:
    return RememberedChances(SIZE * width, (SIZE + 1) * width, (SIZE + 2) * width, (SIZE + 2) * width + 1)


class _CalibratedFields(NamedTuple):
    model: Regression
    guard: Scalars
    errors: np.ndarray
    """For each option's label, the recent AVERAGE of the outcome less the model's chance. Yes/no has label 0."""


class Calibrated(_CalibratedFields, Pool):
    name = "calibrated"
    description = "The weighted mean, corrected for the ways in which this crowd has been wrong so far."
    features = 4 + SIZE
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
        # Yes/no has its own path, in single numbers, because slicing arrays would double its time.
        if question.shape.width > 1:
            _predict_options(self, question, weights, together, scratch)
            return
        kept, at = question.features, places_for(1)
        mean, lowest, highest, features = describe(
            question.forecasts, weights, question.times, float(self.errors[YES]["mean"]), True
        )
        for place in range(SIZE):
            kept[place] = features[place]
        chance = _chance_of_yes(mean, self.model.weighted_sum(features, 0, SIZE))
        consensus = min(max(chance, lowest), highest)
        risk = guard.yes_no_excess(consensus, mean, int(consensus < mean))
        share = guard.affordable_share(self.guard, risk, together)
        question.consensus[0] = consensus if share == 1 else mean + share * (consensus - mean)
        kept[at.mean], kept[at.chances], kept[at.risk] = mean, chance, share * risk
        kept[at.instant] = self.model.instants["total"]

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        guard.reserve(self.guard, question.features[places_for(question.width).risk], sign)

    @kernel
    def learn(self, question: Question, outcome: int) -> None:
        """Learn from what the model would say now: it may have mended its error while this question waited."""
        if question.shape.width > 1:
            _learn_from_options(self, question, outcome)
            return
        kept, at, weight, now = question.features, places_for(1), question.importance, self.model.instants["total"]
        mean, chance = kept[at.mean], kept[at.chances]
        guard.record_outcome(self.guard, guard.yes_no_excess(question.consensus[0], mean, outcome))
        if kept[at.instant] != now:
            chance = _chance_of_yes(mean, self.model.weighted_sum(kept, 0, SIZE))
        error = outcome - chance
        # The curvature is the mean of the expected and the observed information. The second keeps a surprise from
        # throwing the coefficients far.
        curvature = 0.5 * (chance * (1 - chance) + error * error)
        self.model.observe_features(kept, 0, SIZE, weight * error, weight * curvature)
        remember(self.errors[YES], error, weight, MEMORY, now)

    @kernel
    def end_instant(self) -> None:
        if self.guard["just_resolved"]:
            guard.count_resolved(self.guard)
            self.model.take_step()


@kernel
def _tilted(mean: float, tilt: float) -> float:
    return mean * math.exp(min(max(tilt, -LARGEST_TILT), LARGEST_TILT))


@kernel
def _chance_of_yes(mean: float, tilt: float) -> float:
    yes = _tilted(mean, tilt)
    return yes / (yes + (1 - mean))


@kernel
def _predict_options(pool: Calibrated, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
    width, kept, consensus, at = question.width, question.features, question.consensus, places_for(question.width)
    mean, lowest, highest, column = kept[at.mean : at.chances], scratch, scratch[width:], scratch[2 * width :]
    for option in range(width):
        for seat in range(len(weights)):
            column[seat] = question.forecasts[seat * width + option]
        recent_error = float(pool.errors[question.labels[option]]["mean"])
        mean[option], lowest[option], highest[option], features = describe(
            column, weights, question.times, recent_error, False
        )
        for place in range(SIZE):
            kept[option * SIZE + place] = features[place]
    _fill_chances(pool.model, kept, width)
    # Clip each chance to its forecasts' range. To sum to 1 again, the rises from the mean must match the falls, so
    # the larger side is scaled down. That moves chances only towards the mean, which is within the range.
    rises = falls = 0.0
    for option in range(width):
        consensus[option] = min(max(kept[at.chances + option], lowest[option]), highest[option])
        rises += max(consensus[option] - mean[option], 0.0)
        falls += max(mean[option] - consensus[option], 0.0)
    for option in range(width):
        moved = consensus[option] - mean[option]
        if moved * (rises - falls) > 0:
            consensus[option] = mean[option] + moved * (min(rises, falls) / max(rises, falls))
    risk = guard.worst_excess(consensus, mean, question.shape.form == ORDERED_CHANCES)
    share = guard.affordable_share(pool.guard, risk, together)
    kept[at.risk] = share * risk
    if share < 1:
        for option in range(width):
            consensus[option] = mean[option] + share * (consensus[option] - mean[option])


@kernel
def _learn_from_options(pool: Calibrated, question: Question, outcome: int) -> None:
    width, kept, weight, at = question.width, question.features, question.importance, places_for(question.width)
    mean, ordered = kept[at.mean : at.chances], question.shape.form == ORDERED_CHANCES
    guard.record_outcome(pool.guard, guard.excess(question.consensus, mean, ordered, outcome))
    _fill_chances(pool.model, kept, width)
    # Only differences between options carry information, so measure each feature from its expectation.
    for place in range(SIZE):
        expected = 0.0
        for option in range(width):
            expected += kept[at.chances + option] * kept[option * SIZE + place]
        for option in range(width):
            kept[option * SIZE + place] -= expected
    for option in range(width):
        chance, happened = kept[at.chances + option], 1.0 if option == outcome else 0.0
        error, curvature = happened - chance, 0.5 * (chance + happened)
        pool.model.observe_features(kept, option * SIZE, SIZE, weight * error, weight * curvature)
        remember(pool.errors[question.labels[option]], error, weight, MEMORY, pool.model.instants["total"])


@kernel
def _fill_chances(model: Regression, kept: Floats, width: int) -> None:
    """The model's chances for several options, in proportion to mean·exp(θ·x)."""
    at, total = places_for(width), 0.0
    for option in range(width):
        kept[at.chances + option] = _tilted(kept[at.mean + option], model.weighted_sum(kept, option * SIZE, SIZE))
        total += kept[at.chances + option]
    for option in range(width):
        kept[at.chances + option] /= total
