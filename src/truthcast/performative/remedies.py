"""The paper's remedy and the correction side by side, when the drift is only roughly known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import number, numbers
from truthcast.performative.distortion import worst_distortion
from truthcast.performative.peaks import zoom
from truthcast.performative.scores import RuleLike

MOST_ASSUMED = 0.999


@dataclass(frozen=True)
class Remedies:
    """The worst distortion under each remedy, for each true drift in `alpha`."""

    alpha: Floats
    assumed_alpha: float
    plain: Floats
    audited: Floats
    constant: Floats
    """The paper's remedy: a constant rule with audits."""
    corrected: Floats
    """The rule on the outcome corrected for `assumed_alpha`, with no audit."""
    corrected_and_audited: Floats


def compare_remedies(
    alpha: ArrayLike,
    *,
    assumed_alpha: float | None = None,
    rule: RuleLike = "brier",
    cost: float = 1.0,
    beliefs: ArrayLike | None = None,
) -> Remedies:
    """What distortion each remedy leaves, for each drift that might be the true one.

    Args:
        alpha: The possible drifts.
        assumed_alpha: The drift that the correction uses. By default, `safest_alpha`.
        rule: As in `Setting`.
        cost: The fine for failing an audit, in the remedies that have one.
        beliefs: One belief, or the lowest and highest to consider. By default, all.

    >>> compare_remedies([0.3, 0.4, 0.5], assumed_alpha=0.4, beliefs=0.7).corrected.round(3)
    array([0.025, 0.   , 0.05 ])
    """
    alphas, cost = _possible(alpha), number("audit cost", cost, 0, np.inf)
    if assumed_alpha is None:
        assumed_alpha = safest_alpha(alphas, rule=rule, beliefs=beliefs)
    assumed = number("assumed α", assumed_alpha)

    def left(rule: RuleLike = rule, **remedy: Any) -> Any:
        return worst_distortion(alpha=alphas, beliefs=beliefs, rule=rule, **remedy).distance

    correction: dict[str, Any] = {"corrected": True, "assumed_alpha": assumed}
    uncorrected = left(), left(cost=cost), left(rule="constant", cost=cost)
    return Remedies(alphas, assumed, *uncorrected, left(**correction), left(cost=cost, **correction))


def safest_alpha(alpha: ArrayLike, *, rule: RuleLike = "brier", beliefs: ArrayLike | None = None) -> float:
    """The drift to assume that leaves the least distortion, at worst, at the lowest and highest of `alpha`.

    >>> round(safest_alpha([0.3, 0.5]), 4)
    0.4245
    """
    alphas = _possible(alpha)
    ends = np.array([alphas.min(), alphas.max()])
    low, high = np.minimum(ends, MOST_ASSUMED).tolist()

    def safety(assumed: Floats) -> Any:
        left = worst_distortion(rule=rule, alpha=ends, corrected=True, assumed_alpha=assumed, beliefs=beliefs)
        return -left.distance.max(axis=1, keepdims=True).round(9)

    best, _ = zoom(safety, np.array([(low + high) / 2]), (high - low) / 2, (low, high), rounds=4)
    return float(best[0])


def _possible(alpha: ArrayLike) -> Floats:
    alphas = numbers("drift α", alpha).ravel()
    if not len(alphas):
        raise InputError("There are no drifts to compare. Give at least one α.")
    if alphas.min() == 1:
        raise InputError("With α = 1 the outcome cannot be corrected. Give a range that starts below 1.")
    return alphas
