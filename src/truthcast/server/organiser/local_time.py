"""Times as the organiser's own clock shows them. The ledger holds them in UTC."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from truthcast._runtime.wording import counted
from truthcast.errors import InputError

EPOCH = datetime(1970, 1, 1)
_REGIONS = ("Africa", "America", "Antarctica", "Arctic", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
_SECONDS_IN = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3600, "minute": 60}


@cache
def zone_names() -> list[str]:
    return ["UTC", *sorted(name for name in available_timezones() if name.partition("/")[0] in _REGIONS)]


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError("This server does not know your time zone. Choose a city with the same time.") from None


def instant_of(clock: datetime, zone: ZoneInfo) -> int:
    """The one instant, in microseconds since 1970, at which the zone's clocks show this.

    >>> instant_of(datetime(2031, 3, 30, 1, 30), ZoneInfo("Europe/London"))
    Traceback (most recent call last):
    truthcast.errors.InputError: There is no 01:30 on 30 March 2031 in Europe/London: the clocks go forward over it. \
Choose another time.
    """
    before, after = (clock.replace(tzinfo=zone, fold=fold).utcoffset() or timedelta() for fold in (0, 1))
    if before < after:
        raise InputError(
            f"There is no {spelled(clock)} in {zone.key}: the clocks go forward over it. Choose another time."
        )
    if before > after:
        raise InputError(f"{spelled(clock)} comes twice in {zone.key}, as the clocks go back. Choose another time.")
    return (clock - EPOCH - before) // timedelta(microseconds=1)


def clock_at(instant: int, zone: ZoneInfo) -> datetime:
    """What the zone's clocks show at that instant."""
    return (EPOCH + timedelta(microseconds=instant)).replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)


def spelled(clock: datetime) -> str:
    return f"{clock:%H:%M} on {clock.day} {clock:%B} {clock.year}"


def from_now(instant: int, now: int) -> str:
    """Beside a date, this is what gives a mistyped year away.

    >>> from_now(400 * 86_400 * 10**6, 0), from_now(0, 3 * 3600 * 10**6)
    ('in 13 months', '3 hours ago')
    """
    seconds = abs(instant - now) / 1e6
    unit = next((unit for unit, length in _SECONDS_IN.items() if seconds >= 2 * length), "minute")
    span = counted(max(round(seconds / _SECONDS_IN[unit]), 1), unit)
    return f"in {span}" if instant > now else f"{span} ago"
