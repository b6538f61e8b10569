"""Logarithmic rules whose every bit is the same on all machines, for paying money on."""

from typing import Any

import numpy as np

from truthcast._runtime.compiled import kernel
from truthcast._runtime.portable import ln
from truthcast.scoring.rules import LOG_FLOOR, BoundedLog, Rule

LOWEST_CHANCE, HIGHEST_CHANCE = 0.001, 0.999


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
