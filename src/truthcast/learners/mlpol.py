"""ML-Poly (Gaillard, Stoltz and van Erven, 2014), as R's opera runs it by default.

With c the weighted mean forecast, forecaster i's regret on a question is the Brier loss linearised at c:
gᵢ = 2(c − y)(c − pᵢ), and 0 for a skip. Weight ∝ max(Σ gᵢ, 0) / (Σ gᵢ² + the largest g² of anyone so far),
and equal if nobody who answered is ahead. Ordered options and numbers have their own losses linearised likewise.

Not truthful: g is linear in the forecast, so it pays to exaggerate.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars
from truthcast.learners.base import FLOOR, Learner, Setup, refuse_rate
from truthcast.learners.hedge import Hedge
from truthcast.questions.losses import NUMBERS, ORDERED_CHANCES
from truthcast.questions.question import Question, Who


class _MlpolFields(NamedTuple):
    regrets: Floats
    squares: Floats
    totals: Scalars


class Mlpol(_MlpolFields, Learner):
    name = "mlpol"
    description = "Weight goes to those who have pulled the weighted mean in the right direction."
    guarantee = Hedge.guarantee
    per_forecaster: ClassVar[dict[str, float]] = {"regrets": 0.0, "squares": 0.0}
    scores_itself = True

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        refuse_rate(cls.name, setup.rate)
        return cls(np.zeros(0), np.zeros(0), scalars(largest_square=FLOOR))  # the first weights are divided by it

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        largest, total = self.totals["largest_square"], 0.0
        for seat in range(len(weights)):
            forecaster = who.at(seat)
            weights[seat] = max(self.regrets[forecaster], 0.0) / (self.squares[forecaster] + largest)
            total += weights[seat]
        for seat in range(len(weights)):
            weights[seat] = weights[seat] / total if total > 0 else 1 / len(weights)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        largest, regrets = self.totals["largest_square"], losses
        _linearised_regrets(question, outcome, regrets)
        for seat in range(len(regrets)):
            forecaster, regret = question.who.at(seat), regrets[seat] * question.importance
            self.regrets[forecaster] += regret
            self.squares[forecaster] += regret * regret
            largest = max(largest, regret * regret)
        self.totals["largest_square"] = largest


@kernel
def _linearised_regrets(question: Question, outcome: int, regrets: Floats) -> None:
    """Σ slopeₖ (cₖ − pₖ), where c is the weighted mean whatever the pool, so that no pool feeds back."""
    forecasts, width, form = question.forecasts, question.width, question.shape.form
    cumulative = slopes_below = 0.0
    for seat in range(len(regrets)):
        regrets[seat] = 0.0
    for option in range(width):
        # Measured from the first seat, so that forecasters who all agree get exactly 0, not rounding noise.
        first, lean = forecasts[option], 0.0
        for seat in range(len(regrets)):
            lean += question.stakes[seat] * (forecasts[seat * width + option] - first)
        if form == ORDERED_CHANCES:
            # An option's chance is part of every cumulative chance from there up. Forecasts sum to 1, so a constant
            # can be taken from every slope: that leaves minus the slopes of the cumulative chances below it.
            slope = -slopes_below
            cumulative += first + lean
            slopes_below += 2 * (cumulative - (outcome <= option)) / (width - 1)
        elif form == NUMBERS:
            span = question.range["high"] - question.range["low"]
            slope = ((question.happened <= first + lean) - question.shape.levels[option]) / span if span > 0 else 0.0
        else:
            slope = 2 * (first + lean - outcome) if width == 1 else first + lean - (option == outcome)
        for seat in range(len(regrets)):
            regrets[seat] += slope * (lean - (forecasts[seat * width + option] - first))
