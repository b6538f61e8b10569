"""Proper scoring rules, each written once for single numbers, NumPy arrays and compiled code."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Stateless, disjoint_kernel, kernel
from truthcast.errors import InputError, choose
from truthcast.questions.losses import NUMBERS, Shape, losses_along_axis

LOG_FLOOR = 0.001
_LOG_OF_CERTAINTY = math.log(1 + LOG_FLOOR)
_LOG_RANGE = math.log((1 + LOG_FLOOR) / LOG_FLOOR)


class Rule(Stateless):
    """A loss of the form `combine(chance given to what happened, sum of term(chance) over the rest)`."""

    name: ClassVar[str]
    description: ClassVar[str] = "The organiser's own loss, from 0 (best) to 1."
    proper: ClassVar[bool] = False
    """Whether it is known that reporting one's belief gives the lowest expected loss."""
    convex: ClassVar[bool] = False
    """Whether it is known that a mean of forecasts never does worse than the mean of their losses."""

    def term(self, chance: Any) -> Any:
        raise NotImplementedError

    def combine(self, hit: Any, rest: Any) -> Any:
        raise NotImplementedError

    @kernel
    def binary(self, yes: Any, outcome: Any) -> Any:
        """The loss for giving YES this chance, when the outcome is 1 or 0. Takes arrays too."""
        hit = np.abs(1.0 - outcome - yes)
        return self.combine(hit, self.term(1.0 - hit))

    @kernel
    def choice(self, chances: Floats, outcome: int) -> Any:
        rest = 0.0
        for option in range(len(chances)):
            if option != outcome:
                rest += self.term(chances[option])
        return self.combine(chances[outcome], rest)

    def choices(self, chances: Floats, outcomes: Any) -> Any:
        """`choice` for each row."""
        rows = np.arange(len(chances))
        terms = self.term(chances)
        terms[rows, outcomes] = 0.0
        return self.combine(chances[rows, outcomes], np.einsum("ij->i", terms))

    @disjoint_kernel
    def score(self, forecasts: Floats, width: int, outcome: int, losses: Floats) -> None:
        """Fill `losses` from the forecasts on one question."""
        if width == 1:
            happened = float(outcome)
            for seat in range(len(losses)):
                losses[seat] = self.binary(forecasts[seat], happened)
        else:
            for seat in range(len(losses)):
                losses[seat] = self.choice(forecasts[seat * width : (seat + 1) * width], outcome)

    @kernel
    def score_along_axis(self, shape: Shape, forecasts: Floats, outcome: float, losses: Floats) -> None:
        """`score` for ordered options and numbers, where every rule that ships uses the kind's own loss."""
        losses_along_axis(shape, forecasts, outcome, losses)


class Brier(Rule):
    name = "brier"
    description = "The squared error: 0 is perfect and 1 the worst. Saying 50% on a yes/no question loses 0.25."
    proper = convex = True

    @kernel
    def term(self, chance: Any) -> Any:
        return chance * chance

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        return 0.5 * (self.term(1.0 - hit) + rest)

    @kernel
    def binary(self, yes: Any, outcome: Any) -> Any:
        return self.term(yes - outcome)


class Spherical(Rule):
    name = "spherical"
    description = "One less the spherical score: 0 is perfect and 1 the worst."
    proper = True

    @kernel
    def term(self, chance: Any) -> Any:
        return chance * chance

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        return 1.0 - hit / np.sqrt(self.term(hit) + rest)


class BoundedLog(Rule):
    """The Bregman score of Σ (p + ε) ln(p + ε): strictly proper and convex, for any number of options."""

    name = "log"
    description = "The log loss, bounded and rescaled: 0 is perfect and 1 the worst."
    proper = convex = True

    @kernel
    def term(self, chance: Any) -> Any:
        return np.log1p(chance / LOG_FLOOR)

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        shortfall = _LOG_OF_CERTAINTY - np.log(hit + LOG_FLOOR)
        return np.maximum((1 + LOG_FLOOR) * shortfall - LOG_FLOOR * rest, 0.0) / _LOG_RANGE


class UnboundedLog(Rule):
    """For scoring only: a learner needs a loss in [0, 1]."""

    name = "unbounded log"
    plain_python = True

    def term(self, chance: Any) -> Any:
        return np.zeros_like(chance)

    def combine(self, hit: Any, rest: Any) -> Any:
        with np.errstate(divide="ignore"):
            return 0.0 - np.log(hit)

    def binary(self, yes: Any, outcome: Any) -> Any:
        return self.combine(np.abs(1.0 - outcome - yes), None)


LossFunction: TypeAlias = Callable[[Any, Any], float]


class OwnRule(Rule):
    """A user's `loss(forecast, outcome)`, called on one forecast at a time and held to [0, 1]."""

    name = "own"
    plain_python = True
    function: LossFunction

    def binary(self, yes: Any, outcome: Any) -> Any:
        if np.ndim(yes) or np.ndim(outcome):
            return np.vectorize(self.binary, otypes=[float])(yes, outcome)
        return self._checked(float(yes), int(outcome))

    def choice(self, chances: Floats, outcome: int) -> Any:
        return self._checked(chances.copy(), int(outcome))

    def choices(self, chances: Floats, outcomes: Any) -> Any:
        return np.array(list(map(self.choice, chances, outcomes)))

    def score_along_axis(self, shape: Shape, forecasts: Floats, outcome: float, losses: Floats) -> None:
        happened = float(outcome) if shape.form == NUMBERS else int(outcome)
        for seat, forecast in enumerate(np.reshape(forecasts, (-1, shape.width))[: len(losses)]):
            losses[seat] = self._checked(forecast.copy() if shape.width > 1 else float(forecast[0]), happened)

    def _checked(self, forecast: Any, outcome: float) -> float:
        if np.isnan(forecast).any():  # a withdrawal
            return math.nan
        loss = float(self.function(forecast, outcome))
        if not -1e-12 <= loss <= 1 + 1e-12:
            raise InputError(
                f"Your rule gave the loss {loss} for forecast {forecast} and outcome {outcome}. "
                "Rescale it to lie in [0, 1], or a forecaster could lose more than their stake."
            )
        return min(max(loss, 0.0), 1.0)


RULES: dict[str, Rule] = {rule.name: rule for rule in (Brier(), BoundedLog(), Spherical())}


def as_rule(rule: str | Rule | LossFunction) -> Rule:
    if isinstance(rule, Rule):
        return rule
    if not callable(rule):
        return choose("rule", rule, RULES)
    own = OwnRule()
    own.function = rule
    return own
