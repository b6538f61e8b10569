"""How much a question counts when it belongs to a group or a decision.

A group of related questions counts as one question at most. A decision has one question, or branch, for each
action, and only the branch of the action taken resolves.
"""

import math
from collections.abc import Hashable, Iterable, Sequence

from truthcast.errors import InputError

CHANCES_TOLERANCE = 0.011
"""How far from 1 a decision's chances may sum: enough for three of 0.33."""


def group_divisor(weights: Iterable[float]) -> float:
    """What each member's weight is divided by. A decision's branches share one weight between them here."""
    return max(math.fsum(weights), 1.0)


def branch_multiplier(decision: str, chances: Sequence[float] | None, taken: int | None) -> float:
    """What the losses on the branch that was taken are multiplied by: the smallest chance over its own.

    Every branch then counts alike in expectation, so nothing is gained by steering the choice. `chances` holds
    each action's chance of being taken, or is None where the forecasts could not affect that. If some action had
    no chance, the forecasts chose outright, and the branch does not count.

    >>> branch_multiplier("plan", [0.8, 0.2], 0), branch_multiplier("plan", [1, 0], 0)
    (0.25, 0.0)
    """
    if chances is None:
        return 1.0
    if len(chances) < 2:
        raise InputError(f"The decision {decision!r} has one branch. Give it a question for each action.")
    if not all(0 <= chance <= 1 for chance in chances):
        raise InputError(f"Give every branch of the decision {decision!r} a chance from 0 to 1.")
    if abs((total := math.fsum(chances)) - 1) > CHANCES_TOLERANCE:
        raise InputError(f"The chances of the decision {decision!r} add up to {total:.6g}. Make them add up to 1.")
    if taken is None:
        return float(min(chances) > 0)
    if not chances[taken]:
        raise InputError(f"The action taken in the decision {decision!r} had a chance of 0. Correct the chances.")
    return min(chances) / chances[taken]


def check_one_group(decision: str, groups: Iterable[Hashable | None]) -> None:
    """A decision is one question, so it cannot be split between groups."""
    if len(set(groups)) > 1:
        raise InputError(f"The branches of the decision {decision!r} must all have the same group, or none.")


def taken_branch(decision: str, has_outcome: Sequence[bool]) -> int | None:
    """The position of the one branch that has resolved, if one has."""
    if sum(has_outcome) > 1:
        raise InputError(
            f"The decision {decision!r} has {sum(has_outcome)} resolved branches, but only one action can be taken. "
            "Annul the others."
        )
    return list(has_outcome).index(True) if any(has_outcome) else None
