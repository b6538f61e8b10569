"""ML-Poly (Gaillard, Stoltz and van Erven, 2014), as R's opera runs it by default.

With c the weighted mean forecast, forecaster i's regret on a question is the Brier loss linearised at c:
gᵢ = 2(c − y)(c − pᵢ), and 0 for a skip. Weight ∝ max(Σ gᵢ, 0) / (Σ gᵢ² + the largest g² of anyone so far),
and equal if nobody who answered is ahead.

Not truthful: g is linear in the forecast, so it pays to exaggerate.
"""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.base import Learner, Setup, refuse_rate
from truthcast.questions.question import Everyone, Question, Some

REGRET, SQUARES = range(2)
LARGEST_SQUARE = 0


class Mlpol(Learner):
    name = "mlpol"
    rows = 2
    scores_itself = True

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        refuse_rate(cls.name, setup.rate)
        return cls.with_totals(1e-100)  # not 0, which the first weights would be divided by

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        accounts, largest, total = self.accounts, self.totals[LARGEST_SQUARE], 0.0
        for seat in range(len(weights)):
            forecaster = who.at(seat)
            weights[seat] = max(accounts[REGRET, forecaster], 0.0) / (accounts[SQUARES, forecaster] + largest)
            total += weights[seat]
        for seat in range(len(weights)):
            weights[seat] = weights[seat] / total if total > 0 else 1 / len(weights)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        accounts, largest, regrets = self.accounts, self.totals[LARGEST_SQUARE], losses
        _linearised_regrets(question, outcome, regrets)
        for seat in range(len(regrets)):
            forecaster, regret = question.who.at(seat), regrets[seat] * question.importance
            accounts[REGRET, forecaster] += regret
            accounts[SQUARES, forecaster] += regret * regret
            largest = max(largest, regret * regret)
        self.totals[LARGEST_SQUARE] = largest


@kernel
def _linearised_regrets(question: Question, outcome: int, regrets: Floats) -> None:
    """Σ (cₖ − yₖ)(cₖ − pₖ) over the options. It uses the weighted mean whatever the pool, so no pool feeds back."""
    forecasts, width = question.forecasts, question.width
    for seat in range(len(regrets)):
        regrets[seat] = 0.0
    for option in range(width):
        # Measured from the first seat, so that forecasters who all agree get exactly 0, not rounding noise.
        first, lean = forecasts[option], 0.0
        for seat in range(len(regrets)):
            lean += question.stakes[seat] * (forecasts[seat * width + option] - first)
        slope = 2 * (first + lean - outcome) if width == 1 else first + lean - (option == outcome)
        for seat in range(len(regrets)):
            regrets[seat] += slope * (lean - (forecasts[seat * width + option] - first))
