"""The expert's pay: the scoring rules on the paper's scale, where f(chance given to what happened) is a reward."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from truthcast.errors import InputError, choose
from truthcast.performative.arguments import elementwise
from truthcast.scoring.rules import BoundedLog, Brier, LossFunction, Rule, Spherical, UnboundedLog


class Score:
    """What the expert is paid for a report, given the outcome. Higher is better."""

    def pay(self, report: Any, outcome: int) -> Any:
        raise NotImplementedError

    def expected(self, report: Any, chance: Any) -> Any:
        """The mean pay when YES has this chance. An outcome that cannot happen adds 0, even if its pay is −∞."""
        yes, no = self.pay(report, 1), self.pay(report, 0)
        if np.isfinite(yes + no).all():
            return no + chance * (yes - no)
        return chance * np.where(chance == 0, 0.0, yes) + (1 - chance) * np.where(chance == 1, 0.0, no)


class SmoothScore(Score):
    """A score whose derivative is known."""

    def pull(self, report: Any, chance: Any, rise: Any, audit_slope: Any) -> Any:
        """The reward's derivative times something positive, given φ, φ′ and the derivative of the audit's cost."""
        raise NotImplementedError


@dataclass(frozen=True)
class Proper(SmoothScore):
    rule: Rule
    softness: Callable[[Any], Any]
    """(1 − x) / f′(x). Scaling the derivative by it removes the log score's poles."""
    perfect: float = 0.0
    """The pay for a loss of 0."""

    def pay(self, report: Any, outcome: int) -> Any:
        return self.perfect - self.rule.binary(report, outcome)

    def pull(self, report: Any, chance: Any, rise: Any, audit_slope: Any) -> Any:
        """The paper's Lemma 2, for any response and divergence."""
        edge = self.rule.binary(report, 0) - self.rule.binary(report, 1)
        pull = rise * edge - audit_slope
        pull *= self.softness(report)
        pull += chance
        pull -= report
        return pull


class Constant(SmoothScore):
    """A salary of 1: the paper's remedy, which leaves the expert only the audit to care about."""

    def pay(self, report: Any, outcome: int) -> Any:
        return np.ones_like(report)

    def pull(self, report: Any, chance: Any, rise: Any, audit_slope: Any) -> Any:
        return -audit_slope


@dataclass(frozen=True)
class OwnScore(Score):
    """A user's `loss(forecast, outcome)`, on any scale. It need be neither proper nor smooth."""

    loss: Callable[[Any, int], Any]

    def pay(self, report: Any, outcome: int) -> Any:
        losses = elementwise("rule", lambda forecast: self.loss(forecast, outcome), report)
        wrong = ~(losses > -np.inf)
        if wrong.any():
            raise InputError(
                f"Your rule gave the loss {losses[wrong][0]} for forecast {np.asarray(report)[wrong][0]:g} and "
                f"outcome {outcome}. Make it return a number there, or narrow the reports with `bounds`."
            )
        return -losses


def _spherical_softness(report: Any) -> Any:
    squared_length = 1 - 2 * report * (1 - report)
    return squared_length * np.sqrt(squared_length)


SCORES: dict[str, Score] = {
    "brier": Proper(Brier(), lambda report: 0.5),
    "spherical": Proper(Spherical(), _spherical_softness, perfect=1.0),
    "log": Proper(UnboundedLog(), lambda report: report * (1 - report)),
    "constant": Constant(),
    "bounded-log": OwnScore(BoundedLog().binary),
}
PAPER_RULES = ("brier", "spherical", "log")
RuleLike: TypeAlias = str | Score | Rule | LossFunction


def as_score(rule: RuleLike) -> Score:
    if isinstance(rule, Score):
        return rule
    if isinstance(rule, Rule):
        return OwnScore(rule.binary)
    if callable(rule):
        return OwnScore(rule)
    return choose("rule", "brier" if rule == "quadratic" else rule, SCORES)
