"""What the truthful bandits share: the one who was asked forfeits part of their stake to all who could have been.

The papers tune the stakes to a known number of questions. The rate `auto` starts by staking ½, and is tuned again
whenever the number of resolved questions has doubled. No forecast affects the rate, so honesty stays best.
"""

from typing import Self

from truthcast._runtime.compiled import kernel
from truthcast.learners.balances import TAKING_TURNS, Balances
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee

HIGHEST_AUTO_SHARE = 0.5


class BanditBalances(Balances):
    guarantee = Guarantee(
        "On average over who is drawn to be heard, reporting your belief gives you the highest weight just after "
        "the question resolves.",
        (TAKING_TURNS,),
        truthful=True,
    )
    default_rate = "auto"
    bandit = True

    @classmethod
    def fixed(cls, share: float) -> Self:
        return cls.opening(share, resolved=0, next_tuning=0)

    @classmethod
    def anytime(cls) -> Self:
        return cls.opening(HIGHEST_AUTO_SHARE, resolved=0, next_tuning=1)

    def tuned_share(self, questions: float, forecasters: int) -> float:
        """The share of a balance that the paper stakes in a contest of this size."""
        raise NotImplementedError

    @kernel
    def forfeit(self, question: Question, part: float, power: int) -> None:
        """Take this part of the asked forecaster's stake, and share it in proportion to balance ** power."""
        stakes, asked, total = question.stakes, int(question.drawn["seat"]), 0.0
        forfeited = part * self.totals["rate"] * stakes[asked]
        for seat in range(len(stakes)):
            total += stakes[seat] ** power
        for seat in range(len(stakes)):
            stakes[seat] = forfeited * (stakes[seat] ** power / total - (seat == asked))
        self.credit(question.who, stakes)

    @kernel
    def after_settlement(self, forecasters: int) -> None:
        totals = self.totals
        totals["resolved"] += 1
        if 0 < totals["next_tuning"] <= totals["resolved"]:
            share = min(HIGHEST_AUTO_SHARE, self.tuned_share(totals["resolved"], max(forecasters, 2)))
            self.lower_rate(share)
            totals["rate"], totals["next_tuning"] = share, 2 * totals["resolved"]  # newcomers can raise the share
