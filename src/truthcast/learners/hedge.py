"""Hedge, the usual exponential weights: weight ∝ exp(η · total advantage).

The advantage is the weighted mean loss of those who answered, less one's own, and 0 for a skip. When everyone
answers the mean cancels, which leaves weight ∝ exp(−η · total loss) and a regret of at most ln K / η + ηT / 8.

Not truthful: the normalised weight is not linear in one's loss, so it pays to gamble or to play safe.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars
from truthcast.learners.base import Horizon, Learner, Setup, checked_rate
from truthcast.learners.wsu import paper_rate
from truthcast.questions.question import Question, Who
from truthcast.scoring.guarantees import Guarantee
from truthcast.scoring.wager import weighted_mean


class _HedgeFields(NamedTuple):
    advantages: Floats
    """Each forecaster's total."""
    totals: Scalars


class Hedge(_HedgeFields, Learner):
    """Keeps totals, not weights, so nothing underflows and a new rate applies to the whole past."""

    name = "hedge"
    description = "Each weight grows exponentially with the forecaster's total advantage over the weighted mean."
    guarantee = Guarantee("A forecaster can sometimes gain weight by reporting what they do not believe.")
    default_rate = "auto"
    per_forecaster: ClassVar[dict[str, float]] = {"advantages": 0.0}
    over_time = True
    highest_rate: ClassVar[float] = 1e6

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate == "auto":
            rate = 0.5
        elif setup.rate == "paper":
            rate = cls.tuned_rate(setup.known_horizon(cls.name))
        else:
            rate = checked_rate(cls.name, setup.rate, cls.highest_rate, "auto, paper")
        return cls(np.zeros(0), scalars(rate=rate, adapts=setup.rate == "auto", resolved=0))

    @staticmethod
    def tuned_rate(horizon: Horizon) -> float:
        return paper_rate(horizon)

    @kernel
    def anytime_rate(self, question_number: float, forecasters: int) -> float:
        return math.sqrt(8 * math.log(forecasters) / question_number)

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        advantages, eta, best = self.advantages, self.totals["rate"], -math.inf
        for seat in range(len(weights)):
            best = max(best, advantages[who.at(seat)])
        for seat in range(len(weights)):
            weights[seat] = math.exp(eta * (advantages[who.at(seat)] - best))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        to_beat = weighted_mean(question.stakes, losses)
        for seat in range(len(losses)):
            self.advantages[question.who.at(seat)] += to_beat - losses[seat]

    @kernel
    def after_settlement(self, forecasters: int) -> None:
        self.totals["resolved"] += 1
        if self.totals["adapts"]:
            self.totals["rate"] = self.anytime_rate(self.totals["resolved"] + 1, max(forecasters, 2))
