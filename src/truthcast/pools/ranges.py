"""The range on which a number is scored. It sets how much a miss counts, and so how fast the weights learn.

A declared range is used as it is. Any other is centred on the median of the forecasters' medians. With quantiles
its width comes from the crowd's spread. Points carry no width of their own, and a width taken from how far they
disagree pays a little for exaggeration. So theirs comes from how far the series' earlier outcomes were missed, once
there are any.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import Scalars, scalars
from truthcast.pools.crowd import SHORTEST, select, survey
from truthcast.pools.recent import AVERAGE, remember, with_room
from truthcast.questions.losses import on_scale
from truthcast.questions.question import Question

DECLARED = 0.0
FROM_CROWD = 1.0
FROM_SERIES = 2.0
SOURCES = {FROM_CROWD: "the crowd's forecasts", FROM_SERIES: "the misses on the series' earlier outcomes"}
"""Where a range that was not declared comes from, in words, for each value of its `source`."""

SPREADS = 4.0
USUAL_MISSES = 2.0
"""How far a range reaches on each side. Either covers nearly every serious forecast, and little more."""
MEMORY = 10.0
"""About how many of a series' questions make its usual miss."""


class Ranges(NamedTuple):
    log_misses: np.ndarray
    """For each series of points, the recent AVERAGE of ln(miss). With logarithms, one wild miss is soon forgotten."""
    clock: Scalars

    @classmethod
    def start(cls) -> Self:
        return cls(np.zeros(0, AVERAGE), scalars(instant=0, taught=0))

    def grown(self, series: int) -> Self:
        return self._replace(log_misses=with_room(self.log_misses, series))

    @kernel
    def fix(self, question: Question, scratch: Floats) -> None:
        """Fill in `question.range` from the standing forecasts, which all count alike. Changes no state.

        The first `question.standing` places of `scratch` are left holding the distances of `crowd.survey`.
        """
        shape, found, seats, log = question.shape, question.range, question.standing, question.shape.log
        distances, centre, spread = scratch[:seats], 0.0, 0.0
        if seats:
            centre, spread = survey(question.forecasts, shape.levels, distances, -1.0, distances, scratch[seats:])
        found["centre"], found["spread"], found["usual_miss"] = centre, spread, 0.0
        if seats and question.width == 1 and question.series >= 0 and self.log_misses[question.series]["weight"] > 0:
            usual_miss = math.exp(self.log_misses[question.series]["mean"])
            found["usual_miss"] = _moved(abs(centre), usual_miss, log) - abs(centre) if log else usual_miss
            reach, source = USUAL_MISSES * usual_miss, FROM_SERIES
        else:
            spread = _beyond_ties(spread, distances, question.width == 1, scratch[seats:])
            reach, source = SPREADS * _length_on_axis(centre, spread, log), FROM_CROWD
        if math.isnan(shape.low):
            found["low"], found["high"] = _moved(centre, -reach, log), _moved(centre, reach, log)
            found["source"] = source
        else:
            found["low"], found["high"], found["source"] = shape.low, shape.high, DECLARED

    @kernel
    def learn(self, question: Question, outcome: float) -> None:
        """Note about how far a typical forecaster missed: as far as the centre did, and the spread besides."""
        if question.width == 1 and question.series >= 0:
            centre, log = question.range["centre"], question.shape.log
            miss = abs(on_scale(outcome, log) - on_scale(centre, log))
            miss += _length_on_axis(centre, question.range["spread"], log)
            if miss > SHORTEST:
                average = self.log_misses[question.series]
                remember(average, math.log(miss), question.importance, MEMORY, self.clock["instant"])
                self.clock["taught"] = 1.0

    @kernel
    def end_instant(self) -> None:
        self.clock["instant"] += self.clock["taught"]
        self.clock["taught"] = 0.0


@kernel
def _beyond_ties(spread: float, distances: Floats, points: bool, room: Floats) -> float:
    """A spread that does not vanish when most forecasters agree.

    Among the points 100, 100.01 and 120 the median distance is 0.01. So narrow a range would make the question all or
    nothing, and pay for sitting just beside a rival. Points therefore get half the distance within which three
    quarters of them lie, which in a large crowd is about the same. Where a spread is 0, the mean distance serves.
    """
    seats, total = len(distances), 0.0
    for seat in range(seats):
        room[seat] = distances[seat]
        total += distances[seat]
    if total == 0:
        return 0.0
    if points:
        spread = select(room[:seats], (3 * seats - 1) // 4) / 2
    return spread if spread > 0 else total / seats


@kernel
def _length_on_axis(centre: float, length: float, log: bool) -> float:
    """How long a step away from 0, starting at the centre, is on the question's axis."""
    return math.log1p(length / (1 + abs(centre))) if log else length


@kernel
def _moved(value: float, step: float, log: bool) -> float:
    """The value that lies `step` further along the question's axis."""
    if not log:
        return value + step
    place = on_scale(value, log) + step
    return math.copysign(math.expm1(min(abs(place), 300.0)), place)  # 300 is beyond any value that is accepted
