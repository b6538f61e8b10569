"""A question in a stream: open, then closed, then settled."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Ints
from truthcast.contest.stream.calendar import Moment, microseconds
from truthcast.errors import InputError
from truthcast.questions.chances import as_floats, check_chances, rescaled
from truthcast.questions.question import Question, option_labels
from truthcast.scoring.over_time import Timeline

Forecast = float | Mapping[str, float] | Sequence[float]
"""The chance of YES; or of each option, by name or in order."""

_YES_NO = {"yes": 1, "true": 1, "1": 1, "no": 0, "false": 0, "0": 0}


class Window(NamedTuple):
    """A question's place in the calendar."""

    staked: int
    """From when it can hold stakes: its opening over time, otherwise its scheduled close."""
    scheduled: int
    expected: int


class Settled(NamedTuple):
    """All that is kept of a question once it has resolved or been annulled."""

    options: tuple[str, ...] | None
    title: str | None
    consensus: list[float]
    outcome: int
    loss: float


@dataclass(slots=True, eq=False)
class Live:
    """A question that has not been settled."""

    name: str
    options: tuple[str, ...] | None = None
    title: str | None = None
    importance: float = 1.0
    window: Window | None = None
    standing: dict[str, Any] = field(default_factory=dict)
    """Each forecaster's latest forecast: a number, or a list with one for each option."""
    withdrawn: dict[str, Any] = field(default_factory=dict)
    """Over time, the last forecast of those who have withdrawn. Their stakes stay."""
    stakes: dict[str, float] = field(default_factory=dict)
    revisions: list[tuple[str, int, Any]] = field(default_factory=list)
    noted_rate: float = 0.0
    """Over time, what the learner noted at the first forecast."""
    allotment: float = 0.0
    """Over time, the share of a weight that the calendar allowed it at the first forecast."""
    ended: int = 0
    closed: Question | None = None
    held: bool = False

    @property
    def width(self) -> int:
        return len(self.options) if self.options else 1

    @property
    def labels(self) -> Ints:
        return option_labels(self.options or ("yes",))

    def checked(self, forecasts: Mapping[str, Forecast]) -> Mapping[str, Any]:
        """The forecasts as plain numbers, with options rescaled. Refuses all of them if one is bad."""
        if self.options is None and forecasts and _plain_chances(list(forecasts.values())):
            return forecasts
        return {forecaster: self.checked_one(forecaster, forecast) for forecaster, forecast in forecasts.items()}

    def checked_one(self, forecaster: str, forecast: Any) -> Any:
        if self.options is None and type(forecast) is float and 0 <= forecast <= 1:
            return forecast
        label = f"{forecaster}'s forecast on {self.name!r}"
        if self.options and isinstance(forecast, Mapping) and set(forecast) == set(self.options):
            forecast = [forecast[option] for option in self.options]
        if isinstance(forecast, Mapping) or np.shape(forecast) != ((self.width,) if self.options else ()):
            wanted = f"a probability for each of {', '.join(self.options)}" if self.options else "the chance of YES"
            raise InputError(f"{label} is {forecast!r}. Give {wanted}.")
        chances = as_floats(forecast, label)
        check_chances(chances, label)
        return (rescaled(chances, label) if self.options else chances).tolist()

    def outcome_number(self, outcome: object) -> int:
        if self.options is None:
            number = _YES_NO.get(outcome.strip().casefold()) if isinstance(outcome, str) else outcome
            if isinstance(number, (int, Real, np.bool_)) and number in (0, 1):
                return int(number == 1)
        elif outcome in self.options:
            return self.options.index(outcome)
        elif isinstance(outcome, Integral) and str(outcome) in self.options:
            return self.options.index(str(outcome))
        wanted = ", ".join(self.options or ("yes", "no"))
        raise InputError(f"The outcome {outcome!r} is not possible for {self.name!r}. Give one of: {wanted}.")

    def seated(self) -> list[str]:
        return in_seat_order(self.standing, self.withdrawn)

    def timeline(self) -> Timeline:
        assert self.window is not None
        seat_of = {forecaster: seat for seat, forecaster in enumerate(self.seated())}
        absent = [np.nan] * self.width if self.options else np.nan
        forecasters, times, forecasts = zip(*self.revisions, strict=True)
        return Timeline(
            np.array([seat_of[forecaster] for forecaster in forecasters], np.uint32),
            np.array(times, np.int64),
            np.array([absent if forecast is None else forecast for forecast in forecasts], np.float64).reshape(-1),
            self.window.staked,
            self.window.scheduled,
            self.ended,
        )


def in_seat_order(standing: Iterable[str], withdrawn: Iterable[str]) -> list[str]:
    """By name, so that no draw depends on who came first."""
    return sorted(standing) + sorted(withdrawn)


def _plain_chances(values: list[Any]) -> bool:
    """A quick yes for Python floats in [0, 1]."""
    try:
        total = sum(values)
    except (TypeError, ValueError):
        return False
    return type(total) is float and total == total and min(values) >= 0 and max(values) <= 1


def checked_name(name: object, kind: str) -> str:
    if not isinstance(name, str) or not name:
        raise InputError(f"{name!r} cannot be the {kind}'s name. Give text.")
    return name


def checked_options(question: str, options: Sequence[str] | None) -> tuple[str, ...] | None:
    if options is None:
        return None
    if isinstance(options, str) or not 2 <= len(options) == len(set(options)):
        raise InputError(f"The options of {question!r} are {options!r}. Give two or more different names.")
    return tuple(checked_name(option, "option") for option in options)


def checked_window(
    question: str, over_time: bool, opened: Moment | None, scheduled: Moment | None, expected: Moment | None
) -> Window | None:
    if over_time and (opened is None or scheduled is None or microseconds(opened) >= microseconds(scheduled)):
        raise InputError(f"To score {question!r} over time, ask it with opened_at and a later scheduled_close_at.")
    if expected is not None and (scheduled is None or microseconds(expected) < microseconds(scheduled)):
        raise InputError(f"{question!r} has an expected_at, so give a scheduled_close_at that is no later.")
    if scheduled is None:
        return None
    moments = (opened if over_time else None, scheduled, expected)
    return Window(*(microseconds(scheduled if moment is None else moment) for moment in moments))


def checked_published(live: Live, published: float | Mapping[str, float] | None) -> float:
    chance = published.get(live.name) if published is not None and isinstance(published, Mapping) else published
    if chance is None:
        return math.nan
    if live.options:
        raise InputError(f"{live.name!r} has options, so its consensus counts as published. Leave published= out.")
    return float(live.checked_one("The publisher", chance))
