"""The multiplicative weights update: weight ← weight · (1 − ηℓ), normalised, for η ≤ ½.

Each factor is divided by the weighted mean factor of those who answered, so a skip is worth an average answer.
When everyone answers, regret is at most ln K / η + ηT.

Not truthful: the unnormalised weight is linear in one's loss, but the share is not.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.hedge import Hedge
from truthcast.questions.question import Question
from truthcast.scoring.wager import weighted_mean


class Mwu(Hedge):
    """Hedge on the losses −ln(1 − ηℓ) / η."""

    name = "mwu"
    description = "Each weight is multiplied by one less the rate times the loss, and then all are rescaled."
    over_time = False
    highest_rate = 0.5

    @kernel
    def anytime_rate(self, question_number: float, forecasters: int) -> float:
        return min(0.5, math.sqrt(math.log(forecasters) / question_number))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        eta = self.totals["rate"]
        mean_factor = math.log1p(-eta * weighted_mean(question.stakes, losses))
        for seat in range(len(losses)):
            self.advantages[question.who.at(seat)] += (math.log1p(-eta * losses[seat]) - mean_factor) / eta
