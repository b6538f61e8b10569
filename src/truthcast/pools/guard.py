"""The guard that keeps a pool of chances from falling far behind the linear pool, whatever the outcomes.

A consensus may leave the weighted mean only as far as the pool can afford to be wrong. It can afford its
allowance, plus what it has gained on the linear pool so far, less the worst case on questions still waiting.
So its total loss never exceeds the linear pool's by more than `allowance`, with any overlap. The loss is Brier's,
or on ordered options the ranked probability score.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars

OPENING_ALLOWANCE = 2.0


def start_guard() -> Scalars:
    """`gained` and `at_risk` are amounts of loss. The others count questions."""
    return scalars(gained=0, at_risk=0, waiting=0, resolved=0, just_resolved=0, most_waiting=0)


@kernel
def allowance(resolved: float, overlap: float) -> float:
    """The most that the pool can be behind in total, when up to `overlap` questions have waited together.

    The logarithm lets a pool that has spent everything earn its way back. The last term is for questions that
    must all be answered before any of them can teach anything.

    >>> round(allowance(1000, 1), 1)
    8.9
    """
    return OPENING_ALLOWANCE + math.log(1 + resolved) + overlap / 40


@kernel
def affordable_share(guard: Scalars, risk: float, together: int) -> float:
    """How much of its move from the mean a consensus may keep, if at worst it would lose `risk` by it.

    The loss is convex, so the risk falls at least in proportion. Questions that close `together` share the allowance.
    """
    in_hand = guard["gained"] - guard["at_risk"]
    if risk * together <= max(in_hand + OPENING_ALLOWANCE, 0.0):  # the usual case, which needs no logarithm
        return 1.0
    overlap = max(guard["most_waiting"], guard["waiting"] + together)
    affordable: float = max(in_hand + allowance(guard["resolved"], overlap), 0.0)
    return min(affordable / (risk * together), 1.0)


@kernel
def reserve(guard: Scalars, risk: float, sign: float) -> None:
    """Set aside (`sign` 1) or release (−1) the worst case on a question that must wait."""
    guard["waiting"] += sign
    guard["at_risk"] = guard["at_risk"] + sign * risk if guard["waiting"] else 0.0


@kernel
def record_outcome(guard: Scalars, excess_loss: float) -> None:
    guard["gained"] -= excess_loss
    guard["just_resolved"] += 1


@kernel
def count_resolved(guard: Scalars) -> None:
    """End an instant."""
    guard["most_waiting"] = max(guard["most_waiting"], guard["waiting"] + guard["just_resolved"])
    guard["resolved"] += guard["just_resolved"]
    guard["just_resolved"] = 0.0


@kernel
def yes_no_excess(consensus: float, mean: float, outcome: int) -> float:
    """The consensus's loss less the mean's, as a difference of squares so that nothing cancels."""
    return (consensus - mean) * (consensus + mean - 2 * outcome)


@kernel
def excess(consensus: Floats, mean: Floats, ordered: bool, outcome: int) -> float:
    """The same for several options."""
    # Both losses add up squared errors: of each option's chance, or of the chances so far if they are ordered.
    total = moved = errors = 0.0
    for option in range(len(mean)):
        if not ordered:
            moved = errors = 0.0
        moved += consensus[option] - mean[option]
        errors += consensus[option] + mean[option] - 2 * (option == outcome)
        total += moved * errors
    return total / (len(mean) - 1 if ordered else 2)


@kernel
def worst_excess(consensus: Floats, mean: Floats, ordered: bool) -> float:
    """The largest `excess` that any outcome can bring."""
    worst, moved_below, harm, most_harm = 0, 0.0, 0.0, 0.0
    for option in range(1, len(mean)):
        # `harm` is in proportion to this outcome's excess less that of the first.
        moved_below += consensus[option - 1] - mean[option - 1]
        harm = harm + moved_below if ordered else (consensus[0] - mean[0]) - (consensus[option] - mean[option])
        if harm > most_harm:
            worst, most_harm = option, harm
    return max(excess(consensus, mean, ordered, worst), 0.0)
