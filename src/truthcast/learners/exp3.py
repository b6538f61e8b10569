"""Exp3, the usual bandit baseline, in its form for losses: Hedge on the estimates 1[i = I] · ℓᵢ / πᵢ.

One forecaster I is drawn by weight, and only their loss is seen. When everyone answers, expected regret is at
most ln K / η + ηKT / 2, which is √(2KT ln K) at the tuned rate. Not truthful.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.base import FLOOR, Horizon
from truthcast.learners.hedge import Hedge
from truthcast.questions.question import Question


class Exp3(Hedge):
    name = "exp3"
    description = "One forecaster is drawn by exponential weights, and only they are heard."
    bandit = True
    over_time = False

    @staticmethod
    def tuned_rate(horizon: Horizon) -> float:
        return math.sqrt(2 * math.log(horizon.forecasters) / (horizon.forecasters * horizon.questions))

    @kernel
    def anytime_rate(self, question_number: float, forecasters: int) -> float:
        return math.sqrt(math.log(forecasters) / (forecasters * question_number))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        asked = int(question.drawn["seat"])
        loss = losses[asked]
        # The weighted mean of the estimates is the loss that was seen.
        for seat in range(len(losses)):
            self.advantages[question.who.at(seat)] += loss
        self.advantages[question.who.at(asked)] -= loss / max(question.drawn["chance"], FLOOR)
