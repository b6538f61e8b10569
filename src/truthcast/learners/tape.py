"""Learners whose weights depend on past losses alone, and so can be worked out for many questions at once.

The engine rehearses with a `Tape`, which notes each request for weights and each settlement. The learner follows
the whole tape in one go, on all cores if it likes, and writes the weights in. The engine then plays it back.
"""

from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast.learners.base import Learner
from truthcast.learners.wsu import FLOOR
from truthcast.questions.panel import offsets
from truthcast.questions.question import Crowding, Everyone, Question, Some

WHO, VALUE = range(2)
EVENTS, CELLS, SIZES = range(3)


class Events(NamedTuple):
    """Requests for weights and settlements, in order. Event e has the cells `starts[e]:starts[e + 1]`."""

    starts: Ints
    settles: Bools
    who: Ints
    values: Floats
    """Losses in a settlement. In a request, room for the weights."""

    @classmethod
    def single(cls, settles: bool, who: Some | Everyone, values: Floats) -> Self:
        codes = who.codes[: len(values)].astype(np.int64) if isinstance(who, Some) else np.arange(len(values))
        return cls(np.array([0, len(values)]), np.array([settles]), codes, values)

    def between(self, first: int, last: int) -> "Events":
        cells = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return Events(starts, self.settles[first:last], self.who[cells], self.values[cells])


class _EqualStakes(Learner):
    @kernel
    def stake(self, question: Question, weights: Floats, crowding: Crowding) -> None:
        for seat in range(len(weights)):
            question.stakes[seat] = 1.0


class Rehearsed(_EqualStakes):
    """A subclass defines `follow`. It is plain Python, and is handed one event at a time when there is no tape."""

    plain_python = True

    def follow(self, events: Events) -> None:
        """Learn from each settlement, and fill in each request with the weights at that point."""
        raise NotImplementedError

    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        self.follow(Events.single(False, who, weights))
        np.maximum(weights, FLOOR, out=weights)

    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        self.follow(Events.single(True, question.who, losses))


class Tape(_EqualStakes):
    """`accounts` holds the cells. `totals` holds two counts, then each event's size, negated for a settlement."""

    @classmethod
    def blank(cls, events: int, cells: int) -> Self:
        return cls(np.zeros((2, cells)), np.zeros(SIZES + events))

    def rewind(self) -> Events:
        """What was noted. Weights written into it are played back on the next pass."""
        events, cells = int(self.totals[EVENTS]), int(self.totals[CELLS])
        self.totals[:SIZES] = 0
        sizes = self.totals[SIZES : SIZES + events].astype(np.int64)
        who, values = self.accounts[:, :cells]
        return Events(offsets(np.abs(sizes)), sizes < 0, who.astype(np.int64), values)

    @kernel
    def note_event(self, who: Some | Everyone, seats: int, sign: int) -> int:
        """Returns the event's first cell."""
        totals, first = self.totals, int(self.totals[CELLS])
        totals[SIZES + int(totals[EVENTS])] = sign * seats
        totals[EVENTS] += 1
        totals[CELLS] += seats
        for seat in range(seats):
            self.accounts[WHO, first + seat] = who.at(seat)
        return first

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        first = self.note_event(who, len(weights), 1)
        for seat in range(len(weights)):
            weights[seat] = max(self.accounts[VALUE, first + seat], FLOOR)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        first = self.note_event(question.who, len(losses), -1)
        for seat in range(len(losses)):
            self.accounts[VALUE, first + seat] = losses[seat]
