"""What the learners that treat weight as money share: 1 each to start, and a share of it staked on each question."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.base import Learner
from truthcast.learners.wsu import FLOOR
from truthcast.questions.question import Crowding, Everyone, Question, Some

FREE, STAKED = range(2)
SHARE = 0


class Purse(Learner):
    """Stakes `totals[SHARE]` of each balance. Overlapping questions share a balance equally if it would run out."""

    rows = 2

    @kernel
    def balance(self, forecaster: int) -> float:
        return self.accounts[FREE, forecaster] + self.accounts[STAKED, forecaster]  # type: ignore[no-any-return]

    @kernel
    def credit(self, forecaster: int, amount: float) -> None:
        self.accounts[FREE, forecaster] = max(self.accounts[FREE, forecaster] + amount, FLOOR)

    @kernel
    def admit(self, forecaster: int) -> None:
        self.accounts[FREE, forecaster] = 1.0

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        for seat in range(len(weights)):
            weights[seat] = self.balance(who.at(seat))

    @kernel
    def stake(self, question: Question, weights: Floats, crowding: Crowding) -> None:
        of_balance, of_free = min(self.totals[SHARE], 1 / crowding.overlap), 1 / crowding.together
        for seat in range(len(weights)):
            forecaster = question.who.at(seat)
            question.stakes[seat] = min(
                of_balance * self.balance(forecaster), of_free * self.accounts[FREE, forecaster]
            )

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        for seat in range(len(question.stakes)):
            forecaster, amount = question.who.at(seat), sign * question.stakes[seat]
            self.credit(forecaster, -amount)
            self.accounts[STAKED, forecaster] = max(self.accounts[STAKED, forecaster] + amount, 0.0)
