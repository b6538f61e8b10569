"""Times in a stream, and how many scheduled questions overlap."""

from array import array
from bisect import bisect_left, bisect_right
from datetime import UTC, date, datetime, timedelta
from numbers import Integral
from typing import TypeAlias

import numpy as np

from truthcast.errors import InputError
from truthcast.questions.panel import NEVER

Moment: TypeAlias = datetime | date | str | int
"""A datetime, a date, ISO 8601 text, or microseconds since 1970. Without a zone it is UTC."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def microseconds(moment: Moment) -> int:
    if isinstance(moment, Integral) and abs(int(moment)) < NEVER // 2:
        return int(moment)
    try:
        parsed = moment if isinstance(moment, datetime) else datetime.fromisoformat(str(moment))
    except ValueError as error:
        raise InputError(f"{moment!r} is not a time. Give a datetime, or text such as 2026-03-01T12:00Z.") from error
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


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
