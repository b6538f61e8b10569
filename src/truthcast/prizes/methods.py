"""The six ways to pay a purse. Each turns scores into shares, held as whole numbers of tickets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from itertools import groupby
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError, choose
from truthcast.prizes import event_lotteries
from truthcast.prizes.scores import Scores, check_payable
from truthcast.questions.panel import Panel
from truthcast.scoring.exact import POINTS, earnings
from truthcast.scoring.metaculus import peer_earnings
from truthcast.scoring.over_time import CLOSING_SHARE
from truthcast.scoring.rules import LossFunction, Rule, as_rule

DEFAULT_RATE = 0.25
MOST_RATE = 1000.0
PEER = "peer"
"""The rule that stands for Metaculus's peer score."""
SOFTMAX_DIGITS = 30


def linear_tickets(totals: Sequence[int], worth: int) -> list[int]:
    """1 + the mean advantage, where `worth` is the questions' total weight in points."""
    return [max(worth + total, 0) for total in totals]


def softmax_tickets(totals: Sequence[int], rate: float) -> list[int]:
    """exp(rate × total). `decimal` rounds it correctly, and so alike on every machine."""
    context, best = Context(SOFTMAX_DIGITS, ROUND_HALF_EVEN, -999, 999, traps=[]), max(totals)
    per_point = context.divide(Decimal(repr(rate)), POINTS)
    powers = (context.exp(context.multiply(per_point, total - best)) for total in totals)
    return [int(context.scaleb(power, SOFTMAX_DIGITS)) for power in powers]


def top_tickets(totals: Sequence[int]) -> list[int]:
    best = max(totals)
    return [int(total == best) for total in totals]


def squared_tickets(totals: Sequence[int]) -> list[int]:
    """max(total, 0)². When nobody is above 0, all are level."""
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


class Method(NamedTuple):
    name: str
    tickets: Callable[[Scores, float], list[int]] | None
    """From the scores and the rate. None where there is a lottery for each question."""
    guarantee: str
    lottery: bool = False
    """Whether one winner is drawn. A lottery's advantage is over the others, without oneself in the mean."""
    needs_independence: bool = False
    """Whether the guarantee is lost when beliefs about the questions are correlated."""
    any_score: bool = False
    """Whether a loss may exceed 1, because the method promises nothing."""
    rule: str = "brier"


def _linear(scores: Scores, rate: float) -> list[int]:
    return linear_tickets(scores.totals, int(scores.worth.sum()))


_EXACTLY = "Honest forecasts maximise expected pay, even when questions are correlated."
METHODS = {
    method.name: method
    for method in (
        Method("wager", _linear, _EXACTLY),
        Method("elf", _linear, _EXACTLY, lottery=True),
        Method(
            "i-elf",
            None,
            "Honest forecasts maximise the chance of winning if beliefs about the questions are independent.",
            lottery=True,
            needs_independence=True,
        ),
        Method(
            "softmax",
            lambda scores, rate: softmax_tickets(scores.totals, rate),
            "The best forecast is within {bound:.3f} of the belief, for last forecasts on independent yes/no "
            "questions under the Brier rule.",
            needs_independence=True,
        ),
        Method(
            "top",
            lambda scores, rate: top_tickets(scores.totals),
            "Not truthful: it pays to exaggerate.",
            any_score=True,
        ),
        Method(
            "squared",
            lambda scores, rate: squared_tickets(scores.totals),
            "Not truthful: it pays to exaggerate.",
            any_score=True,
            rule=PEER,
        ),
    )
}


def softmax_bound(rate: float) -> float:
    """How far from the belief the best report can be."""
    return math.tanh(rate / 2)


@dataclass(frozen=True)
class Terms:
    """A method with its settings, checked. Build one with `terms_of`."""

    method: Method
    rule: Rule | None
    """None for the peer score."""
    rate: float

    @property
    def guarantee(self) -> str:
        return self.method.guarantee.format(bound=softmax_bound(self.rate))

    def scores(self, panel: Panel) -> Scores:
        check_payable(panel)
        if self.rule is None:
            return Scores(panel, peer_earnings(panel))
        return Scores(panel, earnings(panel, self.rule, of_others=self.method.lottery, closing_share=CLOSING_SHARE))

    def expected_shares(self, panel: Panel) -> Floats:
        """Each forecaster's share of the purse, or chance of it, in the panel's order."""
        scores, shares = self.scores(panel), np.empty(len(panel.forecasters))
        if self.method.tickets is None:
            shares[scores.order] = event_lotteries.chances(scores)[0]
        else:
            shares[scores.order] = shares_of(self.method.tickets(scores, self.rate))
        return shares


def shares_of(tickets: Sequence[int]) -> list[float]:
    total = sum(tickets)
    return [held / total for held in tickets]


def terms_of(name: str, rule: str | Rule | LossFunction | None = None, rate: float | None = None) -> Terms:
    method = choose("prize method", name, METHODS)
    if rate is not None and name != "softmax":
        raise InputError(f"Only softmax has a rate. Leave the rate out for {name}.")
    rate = DEFAULT_RATE if rate is None else rate
    if not isinstance(rate, int | float) or not 0 < rate <= MOST_RATE:
        raise InputError(f"The rate is {rate!r}. Give a number above 0 and at most {MOST_RATE:g}.")
    rule = method.rule if rule is None else rule
    if rule == PEER and not method.any_score:
        raise InputError(f"The peer score is for top and squared: {name} needs a loss in [0, 1]. Use the log rule.")
    return Terms(method, None if rule == PEER else as_rule(rule), float(rate))
