"""Draws that anyone can repeat with SHA-256 and whole numbers. docs/reference/draws.md specifies them."""

import hashlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import index
from typing import NamedTuple

from truthcast._runtime.arrays import Ints
from truthcast.errors import InputError

VERSION = "truthcast-draw-1"
PRIZE = "prize"
"""The label of the draw that awards the purse."""


class Draw(NamedTuple):
    """One draw, with everything that is needed to check it."""

    label: str
    digest: str
    tickets: int
    """How many there were in all."""
    ticket: int
    """The one drawn, counting from 0."""
    winner: str


@dataclass(frozen=True)
class Urn:
    """The published values that decide every draw of one prize."""

    seed: str
    public_value: str | None = None

    def __post_init__(self) -> None:
        _check_line(self.seed, "seed")
        if self.public_value is not None:
            _check_line(self.public_value, "public value")

    def draw(self, label: str, names: Sequence[str], ends: Sequence[int] | Ints) -> Draw:
        """`names` are in order, and `ends` is the running total of their tickets."""
        message = "".join(f"{line}\n" for line in (VERSION, self.seed, self.public_value or "", label))
        digest = hashlib.sha256(message.encode()).hexdigest()
        ticket = int(digest, 16) * int(ends[-1]) >> 256
        return Draw(label, digest, int(ends[-1]), ticket, names[bisect_right(ends, ticket)])


def draw(tickets: Mapping[str, int], seed: str, *, public_value: str | None = None, label: str = PRIZE) -> Draw:
    """Draw one name, with chances in proportion to whole numbers of tickets.

    >>> draw({"bo": 1, "al": 3}, "spring 2027").winner
    'bo'
    """
    names = sorted(tickets)
    try:
        held = [index(tickets[name]) for name in names]
    except TypeError as error:
        raise InputError(f"Tickets must be whole numbers: {error}.") from error
    if not any(held) or min(held) < 0:
        raise InputError("Give everyone 0 or more tickets, and someone at least 1.")
    return Urn(seed, public_value).draw(label, names, list(accumulate(held)))


def _check_line(text: str, what: str) -> None:
    """What cannot be seen on the page cannot be typed again by whoever checks the draw."""
    if not isinstance(text, str) or not text or text != text.strip() or not text.isprintable():
        raise InputError(f"The {what} is {text!r}. Give one line of visible text, with no space at either end.")
