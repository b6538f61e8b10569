"""The kinds of question whose forecasts are values: numbers and dates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from truthcast.errors import InputError
from truthcast.questions.kinds.base import Kind, labelled
from truthcast.questions.losses import NUMBERS, Shape
from truthcast.questions.times import microseconds

POINT = (0.5,)
"""The levels of a question that asks for one best guess, which is scored as a median."""
LARGEST = 1e100
"""Beyond this a value is refused, so that no sum or square of values can overflow."""
_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400_000_000
_FIRST_DAY, _LAST_DAY = (datetime.min - _EPOCH).days, (datetime.max - _EPOCH).days


@lru_cache(maxsize=1024)
def level_key(level: float) -> str:
    """A level as it is written in a forecast's keys, such as "0.1"."""
    return np.format_float_positional(level, 12, trim="-")


@lru_cache(maxsize=256)
def _intervals(levels: tuple[float, ...]) -> Mapping[float, tuple[int, int]]:
    place = {round(level, 9): position for position, level in enumerate(levels)}
    return {
        round(1 - 2 * level, 9): (position, place[round(1 - level, 9)])
        for level, position in place.items()
        if level < 0.5 and round(1 - level, 9) in place
    }


@dataclass(frozen=True)
class Number(Kind):
    """A forecast is a value at each level: at level 0.9, one that the outcome stays below nine times in ten."""

    name = "number"
    form = NUMBERS
    options: None = field(default=None, init=False, repr=False)
    levels: tuple[float, ...] = POINT
    low: float | None = None
    high: float | None = None
    """The range in which the outcome is expected. It sets how much a miss of a given size counts."""
    log: bool = False
    """Whether misses are measured on ln(1 + value), as suits counts."""

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def is_point(self) -> bool:
        return self.levels == POINT

    @classmethod
    def read_value(cls, given: Any, label: str) -> float:
        try:
            value = math.nan if isinstance(given, (bool, np.bool_)) else float(given)
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        if not abs(value) <= LARGEST:
            raise InputError(f"{label} is {given!r}. Give a finite number, no larger than {LARGEST:g}.")
        return value

    def plain_value(self, value: float) -> Any:
        return float(value)

    def show_value(self, value: float) -> str:
        """To four significant figures, or to the unit if it is larger.

        >>> [Number().show_value(value) for value in (72.0, 0.0123456, 1234567.8, 1e18)]
        ['72', '0.01235', '1,234,568', '1e+18']
        """
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"

    def read_forecast(self, given: Any, label: str = "The forecast") -> list[float]:
        keys, in_order = [level_key(level) for level in self.levels], labelled(given)
        if isinstance(in_order, dict):
            named = {level_key(Number.read_value(level, f"A level in {label}")): in_order[level] for level in in_order}
            in_order = [named[key] for key in keys] if len(in_order) == len(keys) and named.keys() == set(keys) else []
        elif isinstance(given, str) or not np.iterable(given):
            in_order = [given]
        else:
            in_order = list(in_order)
        if len(in_order) != self.width:
            raise InputError(f"{label} is {given!r}. Give a value at each of the levels {', '.join(keys)}.")
        values = [self.read_value(value, label) for value in in_order]
        for lower, higher in pairwise(values):
            if lower > higher:
                raise InputError(
                    f"{label} falls from {self.show_value(lower)} to {self.show_value(higher)}. "
                    "Each value must be at least as high as the one at the level below."
                )
        return values

    def read_outcome(self, given: Any, label: str = "The outcome") -> float:
        return self.read_value(given, label)

    def plain_forecast(self, values: Sequence[float]) -> Any:
        if self.is_point:
            return self.plain_value(values[0])
        return {level_key(level): self.plain_value(value) for level, value in zip(self.levels, values, strict=True)}

    def plain_outcome(self, number: float) -> Any:
        return self.plain_value(number)

    def show_forecast(self, values: Sequence[float]) -> str:
        """The median, and the interval that is nearest to 80%.

        >>> Number((0.1, 0.5, 0.9)).show_forecast([60, 72, 80])
        '72 (80%: 60 to 80)'
        """
        if self.is_point:
            return self.show_value(values[0])
        if not (intervals := self.intervals()):
            pairs = zip(self.levels, values, strict=True)
            return ", ".join(f"{self.show_value(value)} at {level:.4g}" for level, value in pairs)
        claimed = min(intervals, key=lambda coverage: abs(coverage - 0.8))
        low, high = (self.show_value(values[place]) for place in intervals[claimed])
        interval = f"{100 * claimed:.4g}%: {low} to {high}"
        return f"{self.show_value(values[self.levels.index(0.5)])} ({interval})" if 0.5 in self.levels else interval

    def show_outcome(self, number: float) -> str:
        return self.show_value(number)

    def intervals(self) -> Mapping[float, tuple[int, int]]:
        """The central intervals that the levels make: for each claimed coverage, the positions of its ends."""
        return _intervals(self.levels)

    def to_dict(self) -> dict[str, Any]:
        low, high = (None if end is None else self.plain_value(end) for end in (self.low, self.high))
        return {"levels": list(self.levels), "low": low, "high": high, **({"log": True} if self.log else {})}

    def shape(self) -> Shape:
        low, high = (math.nan if end is None else float(end) for end in (self.low, self.high))
        return Shape(self.form, self.width, np.array(self.levels, np.float64), low, high, self.log)


@dataclass(frozen=True)
class Date(Number):
    """A number whose values are days since 1970, given and shown as dates."""

    name = "date"

    @classmethod
    def read_value(cls, given: Any, label: str) -> float:
        if isinstance(given, date | str | np.datetime64):
            try:
                return microseconds(given if isinstance(given, date) else str(given).strip()) / _DAY
            except InputError:
                pass
        raise InputError(f"{label} is {given!r}. Give a date, such as 2026-03-01.")

    def plain_value(self, value: float) -> str:
        """With the time of day, if it is not midnight."""
        return self._moment(value).isoformat().removesuffix("T00:00:00")

    def show_value(self, value: float) -> str:
        return self._moment(value).date().isoformat()

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "date": True}

    @staticmethod
    def _moment(days: float) -> datetime:
        return _EPOCH + timedelta(seconds=round(min(max(days, _FIRST_DAY), _LAST_DAY) * 86_400))
