"""Draw one entry by weight."""

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel


@kernel
def pick(weights: Floats, draw: float) -> int:
    """The entry whose share of the total covers `draw`, a number in [0, 1). Never one with no weight."""
    total = 0.0
    for entry in range(len(weights)):
        total += weights[entry]
    remaining, picked = draw * total, 0
    for entry in range(len(weights)):
        if weights[entry] > 0:
            picked = entry
            remaining -= weights[entry]
            if remaining < 0:
                break
    return picked
