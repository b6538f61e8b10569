"""Learners whose weights depend on past losses alone, and so can be worked out for many questions at once.

On a first pass an `EventRecorder` stands in for the learner, and notes each request for weights and each
settlement. The learner then follows all those events in one go, on all cores if it likes, and writes the weights in.
On the second pass the recorder plays them back.
"""

from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars
from truthcast.learners.base import FLOOR, Learner
from truthcast.questions.panel import offsets
from truthcast.questions.question import ForecasterSubset, Question, Who


class LearnerEvents(NamedTuple):
    """Requests for weights and settlements, in order. Event e has the cells `starts[e]:starts[e + 1]`."""

    starts: Ints
    settles: Bools
    who: Ints
    values: Floats
    """Losses in a settlement. In a request, room for the weights."""

    @classmethod
    def single(cls, settles: bool, who: Who, values: Floats) -> Self:
        seats = len(values)
        codes = who.codes[:seats].astype(np.int64) if isinstance(who, ForecasterSubset) else np.arange(seats)
        return cls(np.array([0, seats]), np.array([settles]), codes, values)

    def between(self, first: int, last: int) -> "LearnerEvents":
        cells = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return LearnerEvents(starts, self.settles[first:last], self.who[cells], self.values[cells])


class _EqualStakes(Learner):
    @kernel
    def stakes_of(self, who: Who, stakes: Floats) -> None:
        for seat in range(len(stakes)):
            stakes[seat] = 1.0


class TwoPassLearner(_EqualStakes):
    """A subclass defines `follow`. It is plain Python, and in a short contest is handed one event at a time."""

    plain_python = True

    def follow(self, events: LearnerEvents) -> None:
        """Learn from each settlement, and fill in each request with the weights at that point."""
        raise NotImplementedError

    def weigh(self, who: Who, weights: Floats) -> None:
        self.follow(LearnerEvents.single(False, who, weights))
        np.maximum(weights, FLOOR, out=weights)

    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        self.follow(LearnerEvents.single(True, question.who, losses))


class _RecorderFields(NamedTuple):
    sizes: Ints
    settles: Bools
    who: Ints
    values: Floats
    used: Scalars
    """How many "events" and "cells" this pass has reached."""


class EventRecorder(_RecorderFields, _EqualStakes):
    @classmethod
    def blank(cls, events: int, cells: int) -> Self:
        by_event = np.zeros(events, np.int64), np.zeros(events, bool)
        return cls(*by_event, np.zeros(cells, np.int64), np.zeros(cells), scalars(events=0, cells=0))

    def rewind(self) -> LearnerEvents:
        """What was noted. Weights written into it are played back on the next pass."""
        events, cells = int(self.used["events"]), int(self.used["cells"])
        self.used["events"] = self.used["cells"] = 0
        return LearnerEvents(offsets(self.sizes[:events]), self.settles[:events], self.who[:cells], self.values[:cells])

    @kernel
    def note_event(self, who: Who, seats: int, settles: bool) -> int:
        """Returns the event's first cell."""
        event, first = int(self.used["events"]), int(self.used["cells"])
        self.sizes[event], self.settles[event] = seats, settles
        self.used["events"] += 1
        self.used["cells"] += seats
        for seat in range(seats):
            self.who[first + seat] = who.at(seat)
        return first

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        first = self.note_event(who, len(weights), False)
        for seat in range(len(weights)):
            weights[seat] = max(self.values[first + seat], FLOOR)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        first = self.note_event(question.who, len(losses), True)
        for seat in range(len(losses)):
            self.values[first + seat] = losses[seat]
