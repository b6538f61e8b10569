"""The best place on a line of reports from 0 to 1, for any exact expected value."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel

TOLERANCE = 1e-12
"""The smallest gain that counts. Values are shares, so rounding stays a thousand times below this."""
GRID = (0.0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0)
NUDGE = 1e-4
"""The step either side of the belief and of each mark. It exposes any slope above TOLERANCE / NUDGE."""
PRECISION = 1e-7
_GOLDEN = (3 - math.sqrt(5)) / 2


class Best(NamedTuple):
    report: float
    gain: float
    """Over reporting the belief. Exactly 0 when nothing beats that by more than the tolerance."""


class Objective(Protocol):
    def worth(self, report: float) -> float: ...


class _Function(NamedTuple):
    worth: Callable[[float], float]


def best_report(
    value: Callable[[float], float],
    belief: float,
    marks: Iterable[float] = (),
    *,
    precision: float = PRECISION,
    tolerance: float = TOLERANCE,
) -> Best:
    """Try a grid and both sides of the belief, and if anything beats honesty close in on the peak.

    `marks` are reports at which `value` may jump, such as the rivals'. Each is tried from both sides.

    >>> round(best_report(lambda report: -((report - 0.6) ** 2), 0.7).report, 6)
    0.6
    >>> best_report(lambda report: -((report - 0.7) ** 2), 0.7)
    Best(report=0.7, gain=0.0)
    """
    report, gain = climb(_Function(value), belief, np.array(list(marks), float), precision, tolerance, 0.0)
    return Best(float(report), float(gain))


@kernel
def climb(
    objective: Objective, belief: float, marks: Floats, precision: float, tolerance: float, relative_tolerance: float
) -> tuple[float, float]:
    """`best_report`, for compiled code. A gain must exceed `tolerance`, and that part of the honest value."""
    trials = len(GRID) + 3 * (1 + len(marks))
    best, low, high, honest, highest, step = belief, 0.0, 1.0, 0.0, 0.0, 0
    # One loop, with one call of the objective, because each call is compiled anew.
    while step < trials or (best != belief and high - low > precision):
        far = high if high - best > best - low else low
        report = _trial(step, belief, marks) if step < trials else best + _GOLDEN * (far - best)
        value = objective.worth(report)
        if step == 0:
            honest, highest = value, value + max(tolerance, relative_tolerance * value)
        elif value > highest:
            low, high = min(best, far), max(best, far)
            best, highest = report, value
        else:
            low, high = _narrowed(low, best, high, report)
        step += 1
        if step == trials:
            low, high = 0.0, 1.0
            for tried in range(trials):
                low, high = _narrowed(low, best, high, _trial(tried, belief, marks))
    return best, 0.0 if best == belief else highest - honest


@kernel
def _trial(number: int, belief: float, marks: Floats) -> float:
    """The belief and its sides, then each mark and its sides, then the grid."""
    mark, side = divmod(number, 3)
    if mark > len(marks):
        return GRID[number - 3 * (1 + len(marks))]
    centre = marks[mark - 1] if mark else belief
    step = 0.0 if side == 0 else NUDGE if side == 1 else -NUDGE
    return min(max(centre + step, 0.0), 1.0)


@kernel
def _narrowed(low: float, best: float, high: float, worse: float) -> tuple[float, float]:
    """The bracket round the best report so far. Keeping that report makes golden sections safe where values jump."""
    return worse if low < worse < best else low, worse if best < worse < high else high
