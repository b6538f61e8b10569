"""The smallest audit cost that keeps every report near the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Bools, Floats
from truthcast.errors import InputError
from truthcast.performative.arguments import common_shape, numbers
from truthcast.performative.distortion import belief_range, farthest
from truthcast.performative.expert import Setting, WorldSetting, make_expert
from truthcast.performative.peaks import boundary
from truthcast.performative.scores import PAPER_RULES, RuleLike, Score
from truthcast.performative.solver import shaped

LEAST_DISTANCE = 1e-6
LEAST_COST, MOST_COST, HALVINGS = 1e-9, 1e15, 32


@dataclass(frozen=True)
class AuditCost:
    """The smallest fine that keeps every best report near enough to the belief."""

    cost: Any
    """Rounded up, so that it suffices. `LEAST_COST` if any audit does but none does not; infinite if no cost does."""
    relative_cost: Any
    """`cost` over what a certain, correct forecast earns beyond one of ½. Rescaling the rule leaves it alone."""
    belief: Any
    """The belief whose best report strays farthest at that cost."""


@dataclass(frozen=True)
class RuleCosts:
    """The fine that each rule needs, and which rule needs least."""

    costs: dict[str, AuditCost]
    cheapest: Any
    """The name of the rule with the least `cost`, on each rule's own scale. Of equals, the first."""
    relatively_cheapest: Any
    """The same for `relative_cost`."""


def audit_cost(within: ArrayLike, *, beliefs: ArrayLike | None = None, **setting: Unpack[Setting]) -> AuditCost:
    """The smallest cost at which every best report is at most `within` from the belief.

    Found by bisection: with the squared audit, a higher cost never moves a report away from the truth.

    Args:
        within: The distance allowed.
        beliefs: One belief, or the lowest and highest to consider. By default, every report allowed.
        setting: See `Setting`. Arrays broadcast with `within`.

    >>> round(audit_cost(0.05, alpha=0.5).cost, 4)
    4.5
    """
    allowed, expert = numbers("distance from the truth", within, LEAST_DISTANCE), make_expert(0.5, 0.0, **setting)
    shape = common_shape(within=allowed, settings=np.empty(expert.shape, bool))
    flat, span, allowed = (
        expert.flattened(shape),
        belief_range(beliefs, expert),
        np.broadcast_to(allowed, shape).ravel(),
    )

    def suffices(cost: Floats, rows: Any = slice(None)) -> Bools:
        distance, _ = farthest(replace(flat[rows], cost=cost), span)
        return np.asarray(distance <= allowed[rows])

    costs = np.full(len(flat), np.inf)
    for trial in (MOST_COST, LEAST_COST, 0.0):
        costs[suffices(np.full(len(flat), trial))] = trial
    rows = np.flatnonzero(costs == MOST_COST)
    ends = np.log(costs[rows]), np.full(len(rows), np.log(LEAST_COST))
    costs[rows] = np.exp(boundary(lambda logs: suffices(np.exp(logs), rows), *ends, HALVINGS))
    _, hardest = farthest(replace(flat, cost=np.minimum(costs, MOST_COST)), span)
    return AuditCost(*(shaped(column, shape) for column in (costs, costs / _scale(expert.score), hardest)))


def compare_rules(
    within: ArrayLike,
    *,
    rules: Sequence[str] | Mapping[str, RuleLike] = PAPER_RULES,
    beliefs: ArrayLike | None = None,
    **world: Unpack[WorldSetting],
) -> RuleCosts:
    """`audit_cost` for each of `rules` (by default the paper's three), and which needs least.

    >>> compare_rules(0.05, alpha=0.5).cheapest
    'brier'
    """
    if isinstance(rules, str) or not rules:
        raise InputError(f"The rules are {rules!r}. Give a list of names, or a mapping from names to rules.")
    named = rules if isinstance(rules, Mapping) else {name: name for name in rules}
    costs = {name: audit_cost(within, beliefs=beliefs, rule=rule, **world) for name, rule in named.items()}

    def least(values: list[Any]) -> Any:
        names = np.array(list(costs))[np.nan_to_num(values, nan=np.inf, posinf=np.inf).argmin(axis=0)]
        return shaped(names, np.shape(names))

    found = costs.values()
    return RuleCosts(costs, least([each.cost for each in found]), least([each.relative_cost for each in found]))


def _scale(score: Score) -> float:
    """NaN for a rule that pays nothing for being right."""
    worth = float(score.pay(np.array(1.0), 1) - score.pay(np.array(0.5), 1))
    return worth if worth > 0 else np.nan
