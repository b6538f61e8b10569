"""`squared`: Metaculus's rule, with shares in proportion to max(peer score, 0)². It is here for comparison."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from truthcast.prizes.base import PrizeMethod
from truthcast.prizes.scores import PEER
from truthcast.prizes.top import TopPrize, top_tickets


class SquaredPrize(PrizeMethod):
    name = "squared"
    description = "The purse is split by the squares of the positive scores, as on Metaculus; it rewards exaggerating."
    guarantee = TopPrize.guarantee
    any_score = takes_floor = True
    rule = PEER

    @cached_property
    def tickets(self) -> list[int]:
        return squared_tickets(self.scores.totals)


def squared_tickets(totals: Sequence[int]) -> list[int]:
    """When nobody is above 0, all are level."""
    return [max(total, 0) ** 2 for total in totals] if max(totals) > 0 else top_tickets(totals)


def above_floor(tickets: Sequence[int], purse: int, floor: int) -> list[int]:
    """Drop those who would be paid less than `floor`, from the bottom and equals together. The best always stay.

    >>> above_floor([64, 16, 9], purse=260, floor=50), above_floor([64, 16, 16], purse=260, floor=50)
    ([64, 16, 0], [64, 0, 0])
    """
    total = sum(tickets)
    for least, equals in groupby(sorted(tickets)):
        if purse * least >= floor * total:
            break
        total -= sum(equals)
    return [held if held >= least else 0 for held in tickets]
