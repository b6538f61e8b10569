"""A question in a stream: open, then closed, then settled."""

import math
import re
import struct
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from truthcast.errors import InputError
from truthcast.questions.chances import all_chances, as_floats, rescaled
from truthcast.questions.kinds import Choice, Kind, YesNo
from truthcast.questions.panel import NO_CODE, UNRESOLVED, Label
from truthcast.questions.times import NEVER, Moment, microseconds


class Scored(NamedTuple):
    """What the engine has worked out for a question."""

    consensus: list[float]
    loss: float = math.nan
    range: tuple[float, ...] = ()
    """For a number, its RANGE record."""
    drawn: tuple[float, ...] = ()
    features: list[float] | None = None
    """These two are kept only from its close until it is settled."""


class SettledQuestion(NamedTuple):
    """All that is kept of a question once it has resolved or been annulled."""

    kind: Kind
    title: str | None
    outcome: int
    observed: float
    scored: Scored


@dataclass(slots=True, eq=False)
class UnsettledQuestion:
    """Times, outcomes and codes mean what they do in a `Panel`."""

    name: Label
    kind: Kind
    title: str | None = None
    weight: float = 1.0
    opened: int = NEVER
    scheduled: int = NEVER
    series: int = NO_CODE
    group: str | None = None
    decision: str | None = None
    standing: dict[Label, Any] = field(default_factory=dict)
    """Each forecaster's latest forecast: one number, or a list of the kind's width."""
    times: dict[Label, int] = field(default_factory=dict)
    """When each was made, in a stream that has been given times."""
    revisions: list[tuple[Label, int, Any]] = field(default_factory=list)
    """Over time, every forecast with its forecaster and time, and None for a withdrawal."""
    is_open: bool = True
    closed: int = NEVER
    at_close: Scored | None = None
    """Set once the instant of its close is over."""
    importance: float = 1.0
    outcome: int = UNRESOLVED
    observed: float = math.nan
    published: float = math.nan
    """These four are set when it is resolved or annulled, and used when that instant is over."""

    @property
    def is_answered(self) -> bool:
        return bool(self.standing or self.revisions)

    def checked(self, forecasts: Mapping[Label, Any]) -> Mapping[Label, Any]:
        """The forecasts as plain numbers. Refuses all of them if one is bad."""
        if type(self.kind) is YesNo and forecasts and _are_plain_chances(forecasts.values()):
            return forecasts
        if isinstance(self.kind, Choice) and (rows := _plain_choices(self.kind, forecasts.values())):
            return dict(zip(forecasts, rows, strict=True))
        return {forecaster: self.checked_one(forecaster, forecast) for forecaster, forecast in forecasts.items()}

    def checked_one(self, forecaster: Label, forecast: Any) -> Any:
        values = self.kind.read_forecast(forecast, f"{forecaster}'s forecast on {self.name!r}")
        return values if len(values) > 1 else values[0]

    def checked_published(self, published: float | Mapping[Label, float] | None) -> float:
        chance = published.get(self.name) if published is not None and isinstance(published, Mapping) else published
        if chance is None:
            return math.nan
        if type(self.kind) is not YesNo:
            raise InputError(f"{self.name!r} is not yes/no, so no chance of YES was published. Leave published= out.")
        return float(self.checked_one("The publisher", chance))


def _are_plain_chances(values: Collection[Any]) -> bool:
    """A quick yes for floats in [0, 1]."""
    try:
        return isinstance(sum(values), float) and all_chances(np.frombuffer(struct.pack(f"{len(values)}d", *values)))
    except (TypeError, ValueError, OverflowError, struct.error):
        return False


def _plain_choices(kind: Choice, forecasts: Collection[Any]) -> list[list[float]] | None:
    """A quick way to read {option: chance} for a whole crowd. None leaves it to be read, or refused, one by one."""
    if any(type(forecast) is not dict or len(forecast) != kind.width for forecast in forecasts):
        return None
    try:
        chances = as_floats(list(map(itemgetter(*kind.options), forecasts)), "")
        return rescaled(chances, "").tolist() if chances.ndim == 2 and all_chances(chances) else None
    except (KeyError, InputError):
        return None


def checked_name(name: object, of: str) -> Label:
    if isinstance(name, str) and name:
        return name
    if isinstance(name, Integral) and not isinstance(name, bool):
        return int(name)
    raise InputError(f"{name!r} cannot be the {of}'s name. Give text or a whole number.")


def checked_newcomers(names: Collection[object], known: Collection[Label]) -> list[Label]:
    """In the order of their seats. The names 1 and "1" would be shown alike, so a stream may have only one."""
    newcomers = in_seat_order([checked_name(name, "forecaster") for name in names])
    for name in newcomers:
        twin = str(name) if isinstance(name, int) else int(name) if re.fullmatch("0|-?[1-9][0-9]{0,99}", name) else None
        if twin in known or twin in names:
            raise InputError(f"There are forecasters called {twin!r} and {name!r}. Always give the name in one way.")
    return newcomers


def checked_window(
    question: Label, over_time: bool, opened: Moment | None, scheduled: Moment | None, expected: Moment | None
) -> tuple[int, int]:
    """The opening and the scheduled close."""
    start, close, _ = (NEVER if moment is None else microseconds(moment) for moment in (opened, scheduled, expected))
    if over_time and not start < close < NEVER:
        raise InputError(f"To score {question!r} over time, ask it with opened_at and a later scheduled_close_at.")
    return start, close


def in_seat_order(forecasters: Any) -> list[Label]:
    """By name, as in a file, so that no draw depends on who came first."""
    try:
        return sorted(forecasters)
    except TypeError:
        return sorted(forecasters, key=str)
