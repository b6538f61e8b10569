"""The paper's expert, who maximises r(x) = φ·f(x) + (1 − φ)·f(1 − x) − c·D(x, p)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import common_shape, numbers
from truthcast.performative.audits import SQUARED, Audit, Squared
from truthcast.performative.responses import Drift, Response, ResponseFunction, Reversion, as_response
from truthcast.performative.scores import RuleLike, Score, SmoothScore, as_score

MOST_COST = 1e18


class WorldSetting(TypedDict, total=False):
    """The keywords that describe what the expert faces. `alpha` and `assumed_alpha` may be arrays.

    Attributes:
        response: "drift" (the default), "reversion", or your own `function(published, belief)`.
        alpha: How far the outcome drifts towards the forecast.
        audit: The chance of failing an audit. By default, (report − belief)².
        corrected: Pay on the corrected outcome.
        assumed_alpha: The drift that the correction assumes, where that is not the true response.
        bounds: The lowest and highest report allowed. By default 0 and 1, or 0.001 and 0.999 for corrected reversion.
    """

    response: str | Response | ResponseFunction
    alpha: ArrayLike | None
    audit: Audit
    corrected: bool
    assumed_alpha: ArrayLike | None
    bounds: tuple[float, float] | None


class Setting(WorldSetting, total=False):
    """A `WorldSetting`, and how the expert is paid in it.

    Attributes:
        rule: "brier" (the default), "spherical", "log" (unbounded), "constant", "bounded-log" (the `log` of
            `run`), or your own `loss(forecast, outcome)` on any scale.
    """

    rule: RuleLike


@dataclass(frozen=True)
class Expert:
    """One expert for each element of the arrays. Reports broadcast against them."""

    belief: Floats
    cost: Floats
    score: Score
    response: Response
    assumed: Response | None
    """The response that the correction undoes, if there is a correction."""
    audit: Audit
    low: float
    high: float

    @property
    def shape(self) -> tuple[int, ...]:
        return common_shape(
            belief=self.belief,
            cost=self.cost,
            alpha=getattr(self.response, "alpha", 0),
            assumed_alpha=getattr(self.assumed, "alpha", 0),
        )

    @property
    def is_smooth(self) -> bool:
        """Whether `pull` can be used: every part is one whose derivative is known."""
        responses = {type(self.response), type(self.assumed or self.response)}
        return responses <= {Drift, Reversion} and isinstance(self.score, SmoothScore) and type(self.audit) is Squared

    @property
    def honest_report(self) -> Floats:
        return np.clip(self.belief, self.low, self.high)

    def flattened(self, shape: tuple[int, ...]) -> Self:
        return self._mapped(lambda values: np.broadcast_to(values, shape).ravel())

    def __getitem__(self, rows: Any) -> Self:
        return self._mapped(lambda values: values[rows])

    def __len__(self) -> int:
        return len(self.belief)

    def _mapped(self, change: Callable[[Any], Any]) -> Self:
        def changed(response: Any) -> Any:
            varies = type(response) is Drift and np.ndim(response.alpha)
            return Drift(change(response.alpha)) if varies else response

        response, assumed = changed(self.response), changed(self.assumed)
        return replace(self, belief=change(self.belief), cost=change(self.cost), response=response, assumed=assumed)

    def settled_chance(self, report: Any) -> Any:
        """The mean of the outcome that the expert is paid on. Pay is linear in it, so nothing else matters."""
        chance = self.response.chance(report, self.belief)
        return chance if self.assumed is None else self.assumed.corrected(chance, report)

    def reward(self, report: Any) -> Any:
        pay = self.score.expected(report, self.settled_chance(report))
        return pay - self.cost * self.audit.divergence(report, self.belief)

    def pull(self, report: Any) -> Any:
        """A smooth function with the sign of the reward's derivative."""
        assert isinstance(self.score, SmoothScore) and isinstance(self.audit, Squared)
        chance, rise = self.settled_chance(report), self.response.slope(report, self.belief)
        if self.assumed is not None:  # the quotient rule on (φ − a) / b
            reach = self.assumed.chance(report, 1.0) - self.assumed.chance(report, 0.0)
            rise = (rise - self.assumed.slope(report, chance)) / reach
        return self.score.pull(report, chance, rise, self.audit.q * self.cost * (report - self.belief))


def make_expert(
    belief: ArrayLike,
    cost: ArrayLike,
    *,
    rule: RuleLike = "brier",
    response: str | Response | ResponseFunction = "drift",
    alpha: ArrayLike | None = None,
    audit: Audit = SQUARED,
    corrected: bool = False,
    assumed_alpha: ArrayLike | None = None,
    bounds: tuple[float, float] | None = None,
) -> Expert:
    """Check a `Setting`."""
    beliefs, costs = numbers("belief", belief), numbers("audit cost", cost, 0, MOST_COST)
    true = as_response(response, alpha)
    if assumed_alpha is not None and not corrected:
        raise InputError("An assumed alpha is used only by the correction. Ask for the correction, or leave it out.")
    if not isinstance(audit, Audit):
        raise InputError(f"The audit is {audit!r:.60}. Give Squared(q) or Bregman(potential, derivative).")
    assumed = None if not corrected else true if assumed_alpha is None else Drift(assumed_alpha)
    low, high = _checked_bounds(bounds, assumed)
    if assumed is not None:
        for end in (low, high):
            assumed.corrected(1.0, end)  # refuses where nothing can be corrected
    return Expert(beliefs, costs, as_score(rule), true, assumed, audit, low, high)


def _checked_bounds(bounds: tuple[float, float] | None, assumed: Response | None) -> tuple[float, float]:
    if bounds is None:
        return (0.0, 1.0) if assumed is None else assumed.correctable
    values = numbers("bound on reports", bounds)
    if values.shape != (2,) or values[0] >= values[1]:
        raise InputError(f"The bounds are {bounds!r:.60}. Give the lowest report allowed and then a higher one.")
    return float(values[0]), float(values[1])
