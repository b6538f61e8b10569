"""`softmax`: shares in proportion to exp(rate × score)."""

import math
from decimal import ROUND_HALF_EVEN, Context, Decimal
from functools import cached_property

from truthcast.prizes.base import PrizeMethod
from truthcast.scoring.exact import POINTS
from truthcast.scoring.guarantees import Guarantee

DIGITS = 30


class SoftmaxPrize(PrizeMethod):
    name = "softmax"
    description = "The purse is split so that each extra point of score multiplies one's share by a fixed factor."
    guarantee = Guarantee(
        promise="The best forecast is near the belief, and nearer at a lower rate.",
        conditions=("This is for last forecasts on independent yes/no questions under the Brier rule.",),
        needs_independence=True,
    )
    most_rate, default_rate = 1000.0, 0.25

    @classmethod
    def bound(cls, rate: float | None) -> float:
        assert rate is not None
        return math.tanh(rate / 2)

    @classmethod
    def promise(cls, rate: float | None) -> str:
        return f"The best forecast is within {cls.bound(rate):.3f} of the belief."

    @cached_property
    def tickets(self) -> list[int]:
        """`decimal` rounds an exponential correctly, and so alike on every machine."""
        context, best = Context(DIGITS, ROUND_HALF_EVEN, -999, 999, traps=[]), max(self.scores.totals)
        per_point = context.divide(Decimal(repr(self.rate)), POINTS)
        powers = (context.exp(context.multiply(per_point, total - best)) for total in self.scores.totals)
        return [int(context.scaleb(power, DIGITS)) for power in powers]
