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
def rein_in(guard: Scalars, consensus: Floats, mean: Floats, ordered: bool, together: int) -> float:
    """Move the consensus towards the mean until it risks no more than its share of what can be afforded.

    Returns the most that it can now lose against the mean.
    """
    risk = worst_excess(consensus, mean, ordered)
    in_hand = guard["gained"] - guard["at_risk"]
    if risk * together <= in_hand + OPENING_ALLOWANCE:  # the usual case, which needs no logarithm
        return risk
    overlap = max(guard["most_waiting"], guard["waiting"] + together)
    limit: float = max(in_hand + allowance(guard["resolved"], overlap), 0.0) / together
    if risk <= limit:
        return risk
    for option in range(len(mean)):  # the loss is convex, so the risk falls at least in proportion
        consensus[option] = mean[option] + limit / risk * (consensus[option] - mean[option])
    return limit


@kernel
def reserve(guard: Scalars, risk: float, sign: float) -> None:
    """Set aside (`sign` 1) or release (−1) the worst case on a question that must wait."""
    guard["waiting"] += sign
    guard["at_risk"] = guard["at_risk"] + sign * risk if guard["waiting"] else 0.0


@kernel
def record_outcome(guard: Scalars, consensus: Floats, mean: Floats, ordered: bool, outcome: int) -> None:
    guard["gained"] -= _excess(consensus, mean, ordered, outcome)
    guard["just_resolved"] += 1


@kernel
def count_resolved(guard: Scalars) -> None:
    """End an instant."""
    guard["most_waiting"] = max(guard["most_waiting"], guard["waiting"] + guard["just_resolved"])
    guard["resolved"] += guard["just_resolved"]
    guard["just_resolved"] = 0.0


@kernel
def worst_excess(consensus: Floats, mean: Floats, ordered: bool) -> float:
    """The most by which the consensus's loss can exceed the mean's."""
    worst = int(consensus[0] < mean[0]) if len(mean) == 1 else 0
    # From one outcome to the next the excess changes by `step`, but for a constant factor.
    moved_below = level = highest = 0.0
    for option in range(1, len(mean)):
        moved = consensus[option - 1] - mean[option - 1]
        moved_below += moved
        step = moved_below if ordered else moved - (consensus[option] - mean[option])
        level += step
        if level > highest:
            worst, highest = option, level
    return max(_excess(consensus, mean, ordered, worst), 0.0)


@kernel
def _excess(consensus: Floats, mean: Floats, ordered: bool, outcome: int) -> float:
    """The consensus's loss less the mean's, as a difference of squares so that nothing cancels."""
    if len(mean) == 1:
        return (consensus[0] - mean[0]) * (consensus[0] + mean[0] - 2 * outcome)  # type: ignore[no-any-return]
    # Both losses add up squared errors: of each option's chance, or of the chances so far if they are ordered.
    excess = moved = errors = 0.0
    for option in range(len(mean)):
        if not ordered:
            moved = errors = 0.0
        moved += consensus[option] - mean[option]
        errors += consensus[option] + mean[option] - 2 * (option == outcome)
        excess += moved * errors
    return excess / (len(mean) - 1 if ordered else 2)
