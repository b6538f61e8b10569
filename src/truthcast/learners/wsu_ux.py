"""WSU with uniform exploration (Freeman et al., ICML 2020), for when only one forecaster can be asked.

Draw I from q = (1 − γ)π + γ/K, and run WSU at the rate η on the estimates 1[i = I] · ℓᵢ / qᵢ, with γ = √(ηK) ≤ ½.
The published weight is q. In money: everyone stakes γ of their balance, I forfeits the part γℓ / Kq of their
stake, and that is shared in proportion to the stakes. This form needs no K, so it carries over to skips.

Truthful for the next weight, in expectation over the draw. At the tuned rate expected regret is
O((K ln K)^⅓ T^⅔) when everyone answers.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.errors import InputError
from truthcast.learners.bandit_balances import BanditBalances
from truthcast.learners.base import Learner, Setup, checked_rate
from truthcast.questions.question import Question, Who

HIGHEST_GAMMA = 0.5


class WsuUx(BanditBalances):
    """`totals["rate"]` is γ."""

    name = "wsu-ux"
    description = "One forecaster is drawn, mostly by weight and sometimes at random, and only they are heard."

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate == "auto":
            return cls.anytime()
        if setup.horizon is None:
            raise InputError(
                f"A fixed rate for {cls.name} depends on the size of the contest. "
                "Give horizon=(questions, forecasters), or the rate auto."
            )
        questions, forecasters = setup.known_horizon(cls.name)
        if setup.rate != "paper":
            return cls.fixed(_gamma(checked_rate(cls.name, setup.rate, math.inf, "auto, paper"), forecasters))
        gamma = cls.anytime().tuned_share(questions, forecasters)
        if gamma > HIGHEST_GAMMA:
            raise InputError(
                f"With {forecasters:,} forecasters the rate paper for {cls.name} needs at least "
                f"{math.ceil(questions * (gamma / HIGHEST_GAMMA) ** 3):,} questions, and there are {questions:,}. "
                "Use the rate auto."
            )
        return cls.fixed(gamma)

    @kernel
    def tuned_share(self, questions: float, forecasters: int) -> float:
        """√(ηK) for the paper's η = (ln K / (4√K·T))^⅔."""
        return math.pow(forecasters * math.log(forecasters) / (4 * questions), 1 / 3)

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        gamma = self.totals["rate"]
        self.balances_of(who, weights)
        for seat in range(len(weights)):
            weights[seat] = (1 - gamma) * weights[seat] + gamma

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        # γ can have risen since the draw, and nobody may forfeit more than their stake.
        per_loss = min(self.totals["rate"] / question.drawn["weight"], 1.0)
        self.forfeit(question, per_loss * losses[int(question.drawn["seat"])], 1)


def _gamma(eta: float, forecasters: int) -> float:
    highest = HIGHEST_GAMMA**2 / forecasters
    if eta > highest:
        here = f", here {highest:g}" if forecasters > 2 else ""  # 2 also stands in before any data is read
        raise InputError(
            f"{WsuUx.name} cannot use the rate {eta!r}. "
            f"Give auto, paper or a number that is at most 1 / (4 × the forecasters){here}."
        )
    return math.sqrt(eta * forecasters)
