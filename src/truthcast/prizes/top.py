"""`top`: the whole purse to the best score. It is here for comparison."""

from collections.abc import Sequence
from functools import cached_property

from truthcast.prizes.base import PrizeMethod
from truthcast.scoring.guarantees import Guarantee


class TopPrize(PrizeMethod):
    name = "top"
    description = "The best score takes the whole purse, which rewards exaggerating."
    guarantee = Guarantee("Not truthful: it pays to exaggerate.")
    any_score = True

    @cached_property
    def tickets(self) -> list[int]:
        return top_tickets(self.scores.totals)


def top_tickets(totals: Sequence[int]) -> list[int]:
    best = max(totals)
    return [int(total == best) for total in totals]
