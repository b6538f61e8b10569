from array import array
from bisect import bisect_left, bisect_right

import numpy as np

from truthcast.questions.times import NEVER
from truthcast.questions.times import Moment as Moment
from truthcast.questions.times import microseconds as microseconds


class Overlaps:
    """How many closed intervals cover each instant, as a step function that grows one interval at a time."""

    def __init__(self) -> None:
        self.steps = array("q", [-NEVER])
        self.counts = array("q", [0])

    def add(self, begin: int, end: int) -> None:
        first, last = self._split(begin), self._split(end + 1)
        np.frombuffer(self.counts, np.int64)[first:last] += 1

    def peak(self, begin: int, end: int) -> int:
        first, last = bisect_right(self.steps, begin) - 1, bisect_right(self.steps, end)
        return int(np.frombuffer(self.counts, np.int64)[first:last].max())

    def _split(self, time: int) -> int:
        place = bisect_left(self.steps, time)
        if place == len(self.steps) or self.steps[place] != time:
            self.steps.insert(place, time)
            self.counts.insert(place, self.counts[place - 1])
        return place
