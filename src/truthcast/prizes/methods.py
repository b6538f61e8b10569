"""The prize methods by name, and the terms of one prize."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError, choose
from truthcast.prizes.base import PrizeMethod
from truthcast.prizes.compound import CompoundPrize
from truthcast.prizes.elf import ElfPrize
from truthcast.prizes.i_elf import IElfPrize
from truthcast.prizes.payable import check_kind, check_payable
from truthcast.prizes.scores import PEER, Scores
from truthcast.prizes.softmax import SoftmaxPrize
from truthcast.prizes.squared import SquaredPrize
from truthcast.prizes.top import TopPrize
from truthcast.prizes.wager import WagerPrize
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Panel
from truthcast.scoring.drift import check_drift
from truthcast.scoring.rules import LossFunction, Rule, as_rule

METHODS: dict[str, type[PrizeMethod]] = {
    method.name: method
    for method in (CompoundPrize, WagerPrize, ElfPrize, IElfPrize, SoftmaxPrize, TopPrize, SquaredPrize)
}


@dataclass(frozen=True)
class Terms:
    """A method with its settings, checked. Build one with `terms_of`."""

    method: type[PrizeMethod]
    rule: Rule | None
    """None for the peer score."""
    rate: float | None
    """None if the method has none, or takes it from the size of the contest."""
    drift: float = 0.0

    @property
    def guarantee(self) -> str:
        """The promise and its conditions, in plain sentences."""
        return " ".join([self.method.promise(self.rate), *self.method.guarantee.conditions])

    @property
    def bound(self) -> float | None:
        """How far from the belief a best report can be, where that is proved."""
        return self.method.bound(self.rate)

    def check_kind(self, kind: Kind, question: str) -> None:
        """Refuse a question that could not be paid on these terms."""
        check_kind(kind, question, peer=self.rule is None, drift=self.drift)

    def divide(self, panel: Panel) -> PrizeMethod:
        """The method, applied to every question of the panel that has an outcome."""
        scores = Scores(panel, self.rule, self.drift, of_others=self.method.lottery)
        check_payable(scores)
        return self.method(scores, self.rate)

    def expected_shares(self, panel: Panel) -> Floats:
        """Each forecaster's share of the purse, or chance of it, in the panel's order."""
        division, shares = self.divide(panel), np.empty(len(panel.forecasters))
        shares[division.scores.order] = division.shares
        return shares


def terms_of(
    name: str, rule: str | Rule | LossFunction | None = None, rate: float | None = None, drift: float = 0.0
) -> Terms:
    method = choose("prize method", name, METHODS)
    rule = method.rule if rule is None else rule
    if rule == PEER and not method.any_score:
        raise InputError(
            f"The peer score is for {methods_with('any_score')}: {name} needs a loss in [0, 1]. Use the log rule."
        )
    check_drift(drift)
    if rule == PEER and drift:
        raise InputError("The peer score cannot be corrected for drift. Leave the drift out, or use the brier rule.")
    return Terms(method, None if rule == PEER else as_rule(rule), _checked_rate(method, rate), float(drift))


def methods_with(trait: str) -> str:
    """The methods that declare a trait, for a refusal to name."""
    return " and ".join(name for name, method in METHODS.items() if getattr(method, trait))


def _checked_rate(method: type[PrizeMethod], rate: float | None) -> float | None:
    if rate is None:
        return method.default_rate
    if method.most_rate is None:
        raise InputError(f"Only {methods_with('most_rate')} have a rate. Leave the rate out for {method.name}.")
    if not (isinstance(rate, Real) and 0 < rate <= method.most_rate):
        raise InputError(f"The rate is {rate!r}. Give a number above 0 and at most {method.most_rate:,g}.")
    return float(rate)
