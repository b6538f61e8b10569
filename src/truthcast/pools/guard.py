"""The guard that keeps a pool from falling far behind the linear pool, whatever the outcomes.

A consensus may leave the weighted mean only as far as the pool can afford to be wrong. It can afford its
allowance, plus what it has gained on the linear pool so far, less the worst case on questions still waiting.
So its total Brier loss never exceeds the linear pool's by more than `allowance`, with any overlap.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel

GAINED, AT_RISK, WAITING, RESOLVED, JUST_RESOLVED, MOST_WAITING = range(6)
GUARD_SIZE = 6


@kernel
def allowance(resolved: float, overlap: float) -> float:
    """The most that the pool can be behind in total, when up to `overlap` questions have waited together.

    The logarithm lets a pool that has spent everything earn its way back. The last term is for questions that
    must all be answered before any of them can teach anything.

    >>> round(allowance(1000, 1), 1)
    8.9
    """
    return 2 + math.log(1 + resolved) + overlap / 40


@kernel
def rein_in(guard: Floats, consensus: Floats, mean: Floats, together: int) -> None:
    """Move the consensus towards the mean until it risks no more than its share of what can be afforded."""
    overlap = max(guard[MOST_WAITING], guard[WAITING] + together)
    affordable = allowance(guard[RESOLVED], overlap) + guard[GAINED] - guard[AT_RISK]
    limit, risk = max(affordable, 0.0) / together, _risk(consensus, mean)
    if risk > limit:
        kept = limit / risk  # the loss is convex, so the risk falls at least in proportion
        for option in range(len(mean)):
            consensus[option] = kept * consensus[option] + (1 - kept) * mean[option]


@kernel
def reserve(guard: Floats, consensus: Floats, mean: Floats, sign: float) -> None:
    """Set aside (`sign` 1) or release (−1) the worst case on a question that must wait."""
    guard[WAITING] += sign
    guard[AT_RISK] = guard[AT_RISK] + sign * _risk(consensus, mean) if guard[WAITING] else 0.0


@kernel
def record_gain(guard: Floats, consensus: Floats, mean: Floats, outcome: int) -> None:
    guard[GAINED] -= _excess(consensus, mean, outcome)
    guard[JUST_RESOLVED] += 1


@kernel
def end_instant(guard: Floats) -> None:
    guard[MOST_WAITING] = max(guard[MOST_WAITING], guard[WAITING] + guard[JUST_RESOLVED])
    guard[RESOLVED] += guard[JUST_RESOLVED]
    guard[JUST_RESOLVED] = 0.0


@kernel
def _excess(consensus: Floats, mean: Floats, outcome: int) -> float:
    """The consensus's Brier loss less the mean's, as a difference of squares so that nothing cancels."""
    if len(mean) == 1:
        return (consensus[0] - mean[0]) * (consensus[0] + mean[0] - 2 * outcome)  # type: ignore[no-any-return]
    excess = 0.0
    for option in range(len(mean)):
        moved = consensus[option] - mean[option]
        excess += moved * (0.5 * (consensus[option] + mean[option]) - (option == outcome))
    return excess


@kernel
def _risk(consensus: Floats, mean: Floats) -> float:
    """The largest `_excess`: the worst outcome is the one that the consensus marked down most."""
    worst = int(consensus[0] < mean[0]) if len(mean) == 1 else 0
    for option in range(1, len(mean)):
        if consensus[option] - mean[option] < consensus[worst] - mean[worst]:
            worst = option
    return max(_excess(consensus, mean, worst), 0.0)
