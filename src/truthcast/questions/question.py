"""One question as learners and pools see it. A seat is a position among the forecasters who answered it."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints, stretch
from truthcast._runtime.compiled import Stateless, kernel
from truthcast._runtime.state import Scalars, record_type
from truthcast.questions.losses import Shape

LABELS = 128
DRAWN = record_type("uniform", "seat", "weight", "chance")
"""Where one forecaster is followed: the random number in [0, 1), whom it picked, and their weight and chance then."""
RANGE = record_type("low", "high", "centre", "spread", "usual_miss", "source")
"""For a number: the range on which it is scored, whether declared or not, and what `pools.ranges` based it on."""


class ForecasterSubset(NamedTuple):
    """The forecasters who answered."""

    codes: Codes

    @kernel
    def at(self, seat: int) -> int:
        return self.codes[seat]  # type: ignore[no-any-return]

    @kernel
    def part(self, first: int, last: int) -> "ForecasterSubset":
        return ForecasterSubset(stretch(self.codes, first, last))


class Everyone(Stateless):
    """All forecasters in order. It needs no array of codes, so compiled loops over it are vectorised."""

    @kernel
    def at(self, seat: int) -> int:
        return seat

    @kernel
    def part(self, first: int, last: int) -> "Everyone":
        return self


Who = ForecasterSubset | Everyone


class Question(NamedTuple):
    """Its forecasts, and room for what must be remembered from its close until it resolves."""

    who: Who
    seats: int
    """How many answered."""
    standing: int
    """How many of them had not withdrawn by the close. They have the first seats, and make the consensus."""
    forecasts: Floats
    """`width` numbers for each seat."""
    times: Ints
    """When each seat's forecast was made. Empty if that is not known."""
    width: int
    shape: Shape
    """Its kind, with the range as it was declared."""
    importance: float
    series: int
    """A code from 0, or NO_CODE."""
    happened: float
    """The outcome, to be read only once the question has resolved."""
    published: float
    """The chance of YES that was made public, or NaN if that was the consensus."""
    stakes: Floats
    """Scratch, which holds each seat's stake while the question is settled."""
    consensus: Floats
    features: Floats
    """The pool's own: `pool.features * width` numbers."""
    labels: Ints
    """From `option_labels`. Read only on a question with options."""
    drawn: Scalars
    """A DRAWN record."""
    range: Scalars
    """A RANGE record."""


@lru_cache(maxsize=1024)
def option_labels(options: tuple[str, ...]) -> Ints:
    """A number in 1..LABELS − 1 for each option, the same whenever these options are offered, in any order."""
    ranks = {option: rank for rank, option in enumerate(sorted(options))}
    first = zlib.crc32(ascii(list(ranks)).encode())
    return np.array([1 + (first + ranks[option]) % (LABELS - 1) for option in options], np.int64)
