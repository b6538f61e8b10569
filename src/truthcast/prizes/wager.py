"""`wager`: one weighted-score wager on the whole contest, with equal stakes."""

from collections.abc import Sequence
from functools import cached_property

from truthcast._runtime.arrays import Floats
from truthcast.prizes.base import Payout, PrizeMethod
from truthcast.prizes.draws import Draw
from truthcast.scoring.guarantees import Guarantee


class WagerPrize(PrizeMethod):
    """A share of (1 + S / W) / K, for score S, total question weight W and K forecasters."""

    name = "wager"
    description = "Everyone gets an equal part of the purse, plus or minus a small amount for their average score."
    guarantee = Guarantee(
        promise="Honest forecasts maximise expected pay, even when questions are related.",
        conditions=("Who takes part must not depend on any outcome.",),
        truthful=True,
    )

    @classmethod
    def bound(cls, rate: float | None) -> float:
        return 0.0

    @cached_property
    def tickets(self) -> list[int]:
        worth = int(self.scores.worth.sum())
        return [max(worth + total, 0) for total in self.scores.totals]

    def added_shares(self) -> Floats:
        """What each forecast adds to an equal share."""
        return self.scores.points / float(len(self.scores.names) * int(self.scores.worth.sum()))

    def breakdown_columns(self, purse: float) -> dict[str, Floats]:
        return {"amount": self.added_shares() * purse}

    def explanation(self, payout: Payout, purse: float, draws: Sequence[Draw]) -> str:
        equal = purse / len(self.scores.names)
        added = payout.share * purse - equal
        return f"An equal part is {equal:,.4f}. The questions add {added:+,.4f}. In whole cents: {payout.paid}."
