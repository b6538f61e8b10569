"""What the learners that treat weight as money share. Everyone starts with 1, which stays the mean.

When the rate falls by a factor ρ, every balance is pulled to ρ·balance + 1 − ρ. Without that pull, someone who lost
heavily at the higher rate could never recover at the lower one. Pulls are gathered in one number, `scale`, and
applied to a balance only when it is read, so a question costs time only for those who answered it.
"""

from typing import ClassVar, NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import disjoint_kernel, kernel
from truthcast._runtime.state import Scalars, scalars
from truthcast.learners.base import FLOOR, Learner
from truthcast.questions.question import Question, Who
from truthcast.scoring.wager import weighted_mean, winnings

CREDITS_BETWEEN_FOLDS = 16
"""For each forecaster. Applying the pulls to everyone this seldom costs next to nothing."""


class _BalanceFields(NamedTuple):
    unpulled: Floats
    """A forecaster's balance is `scale * unpulled + 1 - scale`."""
    squares: Floats
    """The sum of each forecaster's squared advantages, for a rate that falls with them."""
    totals: Scalars


class Balances(_BalanceFields, Learner):
    """Settles a weighted-score wager in which everyone stakes the share `totals["rate"]` of their balance."""

    per_forecaster: ClassVar[dict[str, float]] = {"unpulled": 1.0, "squares": 0.0}

    @classmethod
    def opening(cls, rate: float, **more_totals: float) -> Self:
        return cls(np.zeros(0), np.zeros(0), scalars(rate=rate, scale=1, credits=0, **more_totals))

    @disjoint_kernel
    def balances_of(self, who: Who, balances: Floats) -> None:
        unpulled, scale = self.unpulled, float(self.totals["scale"])
        for seat in range(len(balances)):
            balances[seat] = max(scale * unpulled[who.at(seat)] + (1 - scale), FLOOR)

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        self.balances_of(who, weights)

    @kernel
    def stakes_of(self, who: Who, stakes: Floats) -> None:
        self.balances_of(who, stakes)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        self.pay_wager(question, losses)

    @kernel
    def pay_wager(self, question: Question, losses: Floats) -> float:
        """Multiply each balance by 1 + rate × advantage, and return the loss that there was to beat."""
        stakes, rate = question.stakes, float(self.totals["rate"])
        to_beat = weighted_mean(stakes, losses)
        for seat in range(len(losses)):
            stakes[seat] = winnings(rate * stakes[seat], losses[seat], to_beat)
        self.credit(question.who, stakes)
        return to_beat

    @disjoint_kernel
    def credit(self, who: Who, amounts: Floats) -> None:
        unpulled, scale = self.unpulled, float(self.totals["scale"])
        per_unit = 1 / scale
        lowest = (FLOOR - (1 - scale)) * per_unit
        for seat in range(len(amounts)):
            forecaster = who.at(seat)
            unpulled[forecaster] = max(unpulled[forecaster] + amounts[seat] * per_unit, lowest)
        self.totals["credits"] += len(amounts)

    @kernel
    def lower_rate(self, rate: float) -> None:
        """Take this rate if it is lower, with the pull towards the mean that goes with the fall."""
        totals, unpulled = self.totals, self.unpulled
        if rate < totals["rate"]:
            totals["scale"] *= rate / totals["rate"]
            totals["rate"] = rate
        # Beside a pull that has not been applied, a very small balance would be lost in rounding.
        scale = totals["scale"]
        if scale < 1 and totals["credits"] > CREDITS_BETWEEN_FOLDS * len(unpulled):
            for forecaster in range(len(unpulled)):
                unpulled[forecaster] = scale * unpulled[forecaster] + (1 - scale)
            totals["scale"], totals["credits"] = 1.0, 0.0


WAGER_PROMISE = (
    "Each question is a wager among those who answered it. Whatever the others say, reporting your belief gives "
    "you the highest expected weight just after it resolves."
)
TAKING_TURNS = (
    "This is exact when each question resolves before the next one closes. Where related questions overlap it "
    "holds only nearly, because a stake can then depend on another outcome. Weights set neither rank nor pay."
)
