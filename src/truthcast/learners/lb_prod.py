"""LB-Prod (Zimmert and Marinov, 2024), for when only one forecaster can be asked.

Draw I from π, then πᵢ ← πᵢ(1 − η(1[i = I]·ℓ − πᵢπ_I·ℓ / Σπⱼ²)), where ℓ is I's loss and η < 1. In money: everyone
stakes η of their balance, I forfeits the part ℓ of their stake, and that is shared in proportion to the squared stakes.

Truthful for the next weight, in expectation over the draw. At the tuned rate expected regret is O(√(KT ln T))
when everyone answers.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.errors import InputError
from truthcast.learners.bandit_balances import BanditBalances
from truthcast.learners.base import Learner, Setup, checked_rate
from truthcast.questions.question import Question

HIGHEST_RATE = 0.999


class LbProd(BanditBalances):
    name = "lb-prod"
    description = "One forecaster is drawn by weight, and only they are heard."

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate == "auto":
            return cls.anytime()
        if setup.rate != "paper":
            return cls.fixed(checked_rate(cls.name, setup.rate, HIGHEST_RATE, "auto, paper"))
        questions, forecasters = setup.known_horizon(cls.name)
        eta = cls.anytime().tuned_share(questions, forecasters)
        if eta > HIGHEST_RATE:
            raise InputError(
                f"With {forecasters:,} forecasters and only {questions:,} questions the rate paper for {cls.name} "
                f"is {eta:.3g}, which could make a weight negative. Use the rate auto, or a number below 1."
            )
        return cls.fixed(eta)

    @kernel
    def tuned_share(self, questions: float, forecasters: int) -> float:
        return math.sqrt(forecasters * math.log(max(questions, 2)) / (2 * questions))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        self.forfeit(question, losses[int(question.drawn["seat"])], 2)
