"""Times, which are held everywhere as microseconds since 1970, UTC."""

from datetime import UTC, date, datetime, timedelta
from numbers import Integral
from typing import Any, TypeAlias

from truthcast.errors import InputError

NEVER = 2**62
"""The time of what has not happened."""

Moment: TypeAlias = datetime | date | str | int
"""A datetime, a date, ISO 8601 text, or microseconds since 1970. Without a zone it is UTC."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def microseconds(moment: Moment) -> int:
    if isinstance(moment, (int, Integral)) and abs(int(moment)) < NEVER // 2:
        return int(moment)
    try:
        # pandas' missing time, NaT, passes for a datetime but is not equal to itself.
        parsed = moment if isinstance(moment, datetime) and moment == moment else datetime.fromisoformat(str(moment))
    except ValueError as error:
        raise InputError(f"{moment!r} is not a time. Give a datetime, or text such as 2026-03-01T12:00Z.") from error
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def is_on_time(made: Any, closed: Any) -> Any:
    """Whether a forecast counts: one made at the very instant of the close still does. Takes arrays too."""
    return made <= closed
