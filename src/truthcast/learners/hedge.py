"""Hedge, the usual exponential weights: weight ∝ exp(η · total advantage).

The advantage is the weighted mean loss of those who answered, less one's own, and 0 for a skip. When everyone
answers the mean cancels, which leaves weight ∝ exp(−η · total loss) and a regret of at most ln K / η + ηT / 8.

Not truthful: the normalised weight is not linear in one's loss, so it pays to gamble or to play safe.
"""

import math
from typing import ClassVar

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.base import Horizon, Learner, Setup, checked_rate
from truthcast.learners.wsu import paper_rate
from truthcast.questions.question import Everyone, Question, Some
from truthcast.scoring.wager import weighted_mean

ADVANTAGE = 0
ETA, ADAPTS, RESOLVED = range(3)


class Hedge(Learner):
    """Keeps totals, not weights, so nothing underflows and a new rate applies to the whole past."""

    name = "hedge"
    rows = 1
    over_time = True
    highest_rate: ClassVar[float] = 1e6

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate is None or setup.rate == "auto":
            return cls.with_totals(0.5, True, 0)
        if setup.rate == "paper":
            return cls.with_totals(cls.tuned_rate(setup.known_horizon(cls.name)), False, 0)
        return cls.with_totals(checked_rate(cls.name, setup.rate, cls.highest_rate, "auto, paper"), False, 0)

    @staticmethod
    def tuned_rate(horizon: Horizon) -> float:
        return paper_rate(horizon)

    @kernel
    def anytime_rate(self, question_number: float, forecasters: int) -> float:
        return math.sqrt(8 * math.log(forecasters) / question_number)

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        accounts, eta, best = self.accounts, self.totals[ETA], -math.inf
        for seat in range(len(weights)):
            best = max(best, accounts[ADVANTAGE, who.at(seat)])
        for seat in range(len(weights)):
            weights[seat] = math.exp(eta * (accounts[ADVANTAGE, who.at(seat)] - best))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        to_beat = weighted_mean(question.stakes, losses)
        for seat in range(len(losses)):
            self.accounts[ADVANTAGE, question.who.at(seat)] += to_beat - losses[seat]
        self.totals[RESOLVED] += 1

    @kernel
    def rest(self, seen: int) -> None:
        if self.totals[ADAPTS]:
            self.totals[ETA] = self.anytime_rate(self.totals[RESOLVED] + 1, max(seen, 2))
