"""One question as learners and pools see it."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import Stateless, kernel

ASKED, RATE = range(2)
NOTES = 2
LABELS = 128


class Some(NamedTuple):
    """The forecasters who answered. A seat is a position among them."""

    codes: Codes

    @kernel
    def at(self, seat: int) -> int:
        return self.codes[seat]  # type: ignore[no-any-return]

    @kernel
    def part(self, first: int, last: int) -> "Some":
        return Some(self.codes[first:last])


class Everyone(Stateless):
    """All forecasters in order. Needs no array of codes, so compiled loops over it are vectorised."""

    @kernel
    def at(self, seat: int) -> int:
        return seat

    @kernel
    def part(self, first: int, last: int) -> "Everyone":
        return self


class Question(NamedTuple):
    """Its forecasts, and what must be remembered from its close until it resolves."""

    who: Some | Everyone
    forecasts: Floats
    """`width` numbers for each seat: the chance of YES, or of each option."""
    width: int
    importance: float
    draw: float
    """Uniform on [0, 1), for following one forecaster."""
    stakes: Floats
    consensus: Floats
    notes: Floats
    """ASKED is the seat that was followed. RATE is the learner's own."""
    features: Floats
    """The pool's own: `pool.features * width` numbers."""
    labels: Ints
    """From `option_labels`. Not read on a yes/no question."""


@lru_cache(maxsize=1024)
def option_labels(options: tuple[str, ...]) -> Ints:
    """A number in 1..LABELS − 1 for each option, the same whenever these options are offered, in any order."""
    ranks = {option: rank for rank, option in enumerate(sorted(options))}
    first = zlib.crc32(ascii(list(ranks)).encode())
    return np.array([1 + (first + ranks[option]) % (LABELS - 1) for option in options], np.int64)


class Crowding(NamedTuple):
    """What else is going on when a stake is fixed."""

    overlap: int
    """The most questions that await resolution together while this one does, itself included."""
    together: int
    """The questions closing at this instant."""
    seen: int
    """The forecasters seen so far."""
