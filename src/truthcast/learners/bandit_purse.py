"""What the truthful bandits share: the one who was asked forfeits part of their stake to all who answered.

The papers tune the stakes to a known number of questions. The rate `auto` starts by staking ½, and is tuned again
whenever the number of resolved questions has doubled.
As in WSU, a fall by the factor ρ pulls each free balance to ρ·free + (1 − ρ)·mean, so that whoever lost heavily
at the higher rate can recover at the lower. No report affects the rate, so the pull keeps the learner truthful.
"""

from typing import Self

from truthcast._runtime.compiled import kernel
from truthcast.learners.purse import FREE, SHARE, STAKED, Purse
from truthcast.questions.question import ASKED, Question

RESOLVED, NEXT_TUNING = SHARE + 1, SHARE + 2
HIGHEST_AUTO_SHARE = 0.5


class BanditPurse(Purse):
    truthful = True
    bandit = True

    @classmethod
    def fixed(cls, share: float) -> Self:
        return cls.with_totals(share, 0, 0)

    @classmethod
    def anytime(cls) -> Self:
        return cls.with_totals(HIGHEST_AUTO_SHARE, 0, 1)

    def tuned_share(self, questions: float, forecasters: int) -> float:
        """The share of a balance that the paper stakes in a contest of this size."""
        raise NotImplementedError

    @kernel
    def forfeit(self, question: Question, part: float, power: int) -> None:
        """Take this part of the asked forecaster's stake, and share it in proportion to stake ** power."""
        stakes, asked, total = question.stakes, int(question.notes[ASKED]), 0.0
        for seat in range(len(stakes)):
            total += stakes[seat] ** power
        if total > 0:
            forfeited = part * stakes[asked]
            for seat in range(len(stakes)):
                self.credit(question.who.at(seat), forfeited * (stakes[seat] ** power / total - (seat == asked)))
        self.totals[RESOLVED] += 1

    @kernel
    def rest(self, seen: int) -> None:
        totals = self.totals
        if 0 < totals[NEXT_TUNING] <= totals[RESOLVED]:
            share = min(HIGHEST_AUTO_SHARE, self.tuned_share(totals[RESOLVED], max(seen, 2)))
            if share < totals[SHARE]:
                self.pull_to_mean(share / totals[SHARE], seen)
            totals[SHARE], totals[NEXT_TUNING] = share, 2 * totals[RESOLVED]

    @kernel
    def pull_to_mean(self, kept: float, seen: int) -> None:
        # Whoever has not been seen has nothing staked, and starts again at 1 when they are admitted.
        accounts, staked = self.accounts, 0.0
        for forecaster in range(accounts.shape[1]):
            staked += accounts[STAKED, forecaster]
        mean_free = 1 - staked / seen
        for forecaster in range(accounts.shape[1]):
            self.credit(forecaster, (1 - kept) * (mean_free - accounts[FREE, forecaster]))
