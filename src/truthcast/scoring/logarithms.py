"""Logarithmic rules that use only +, −, × and ÷, which IEEE 754 rounds one way everywhere.

A library's logarithm may differ in its last bit between processors and versions, and a last bit can move a cent.
"""

import math
from typing import Any

import numpy as np

from truthcast._runtime.compiled import kernel
from truthcast.scoring.rules import LOG_FLOOR, BoundedLog, Rule

LN_2 = 0.6931471805599453
LOWEST_CHANCE, HIGHEST_CHANCE = 0.001, 0.999


@kernel
def ln(value: float) -> float:
    """The natural logarithm of a positive number, to a few units in the last place.

    >>> round(ln(0.8), 15)
    -0.22314355131421
    """
    mantissa, exponent = math.frexp(value)
    if mantissa * mantissa < 0.5:
        mantissa, exponent = 2 * mantissa, exponent - 1
    ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
    for power in range(21, 0, -2):
        series = series * (ratio * ratio) + 2 / power
    return exponent * LN_2 + ratio * series


class PortableLog(BoundedLog):
    """`BoundedLog`, one forecast at a time."""

    @kernel
    def term(self, chance: Any) -> Any:
        return ln(1 + chance / LOG_FLOOR)

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        shortfall = (1 + LOG_FLOOR) * ln((1 + LOG_FLOOR) / (hit + LOG_FLOOR)) - LOG_FLOOR * rest
        return np.maximum(shortfall, 0.0) / self.term(1.0)


class ClippedLog(Rule):
    """Metaculus's loss: −ln of the chance on what happened, held to [0.001, 0.999]. It exceeds 1."""

    name = "peer"

    @kernel
    def term(self, chance: Any) -> Any:
        return 0.0

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        return -ln(np.minimum(np.maximum(hit, LOWEST_CHANCE), HIGHEST_CHANCE))
