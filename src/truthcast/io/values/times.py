"""Times as people write them, as microseconds since 1970 in UTC. Nothing here consults the machine's locale."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Ints
from truthcast.questions.panel import NEVER

SECOND = 10**6
DAY = 86_400 * SECOND
EPOCH = date(1970, 1, 1).toordinal()
SPREADSHEET_EPOCH = (date(1899, 12, 30).toordinal() - EPOCH) * DAY
YEAR_1000 = (date(1000, 1, 1).toordinal() - EPOCH) * DAY
COUNTED_BEFORE = SPREADSHEET_EPOCH + 10_000 * DAY
"""A number under 10,000 is a round or a day of the contest, and cannot be compared with a date."""

ORDERS = ("dmy", "mdy", "ymd")
OTHER_ZONE = re.compile(
    r"\b(?!DT)[A-Z]{1,3}T\b|[A-Z][a-z]{3,}/[A-Z][a-z]{3,}|(?i:eastern|central|mountain|pacific)|(?!Local)[A-Z]\w+ time"
)
BARE_ZONE = re.compile(r"(?<=[a-z][ _])(?:[A-Z]{1,2}[SD]T|[ECMP]T|CET|GMT|UTC)\b(?:[+−-][0-9:]+)?")
MONTHS = "january february march april may june july august september october november december"
FILLER = "monday tuesday wednesday thursday friday saturday sunday st nd rd th of at"
ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cdt": -5}
ZONES |= {"mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
CLOCK = (
    r"^(?<before>.*?)(?:[t ,_](?<hour>[0-9]{1,2}):(?<minute>[0-9]{1,2})(?::(?<second>[0-9]{1,2}(?:[.,][0-9]+)?))?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<zone>[a-z]{1,5})?"
    r" ?(?:(?<sign>[+-])(?<east>[0-9]{1,2}):?(?<eastminute>[0-9]{2})?(?: utc| \(.*\)|\[.*\])?)?(?<year> [0-9]{4})?)?$"
)
MONTH = f"({'|'.join(f'{month}|{month[:3]}' for month in MONTHS.split())}|sept)"
DATE = re.compile(
    r"(?i)^([a-z]{3,9},? )?([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}"
    rf"|[0-9]{{1,2}}(st|nd|rd|th)?( of)?[ -]{MONTH}\b|{MONTH}\.? [0-9]{{1,2}}(st|nd|rd|th)?\b"
    r"|[0-9]{1,2}\.? (de )?[^\W0-9]{3,10}\.? (de )?20[0-9]{2}\b|20[0-9]{2}[年년])"
)
"""How a date starts, to tell a column of them without reading it."""


class Parsed(NamedTuple):
    times: Ints
    """NEVER where the text is not a time."""
    ambiguous: Bools
    """Dates that read differently in different orders, with nothing to settle which."""


def iso_times(cells: pl.Expr, example: str | None) -> pl.Expr | None:
    """The quick way to read times spelled like the example, if that is ISO 8601. Others become null."""
    match = re.fullmatch(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?", example or "")
    if not match:
        return None
    gap, seconds, fraction, zone = match.groups()
    pattern = "%Y-%m-%d" + (f"{gap}%H:%M" if gap else "") + (":%S" if seconds else "")
    pattern += ("%.f" if fraction else "") + ("Z" if zone == "Z" else "%#z" if zone else "")
    times = cells.str.to_datetime(pattern, time_unit="us", strict=False, cache=False).dt.epoch("us")
    return pl.when(times >= YEAR_1000).then(times)


def counted_times(numbers: pl.Expr) -> pl.Expr:
    """Plain numbers: days as spreadsheets count them, dates such as 20260304, or Unix time in any unit."""
    size = numbers.abs()
    digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    # Since 1973, Unix time has had 9 to 11 digits in seconds, and three more for each finer unit.
    unit = pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1).otherwise(1e-3)
    times = pl.coalesce(
        pl.when(numbers.is_between(19e6, 3e7)).then(digits.str.to_date("%Y%m%d", strict=False).dt.epoch("us")),
        pl.when(size < 1e6).then(numbers * DAY + SPREADSHEET_EPOCH),
        pl.when(size.is_between(1e8, 4e18)).then(numbers * unit),
    )
    # A spreadsheet's day holds a time to about a microsecond, so a tie with a close must not hang on it.
    rounded = pl.when(size < 1e6).then((times / 1e3).round() * 1e3).otherwise(times.round())
    return rounded.cast(pl.Int64, strict=False)


def zone_in_header(header: str) -> float | str | None:
    """The hours ahead of UTC that a header gives, or the name of a zone that has no one offset.

    >>> [zone_in_header(header) for header in ("Time (GMT+5:30)", "Due CET", "Time (ET)", "Time (UTC)")]
    [5.5, 1, 'ET', None]
    """
    remark = " ".join(re.findall(r"[(\[](.*?)[)\]]", header) + BARE_ZONE.findall(header))
    if match := re.search(r"(?:utc|gmt|^) ?([+−-]) ?([0-9]{1,2}):?([0-9]{2})?\b", remark.lower()):
        return (int(match[2]) + int(match[3] or 0) / 60) * (1 if match[1] == "+" else -1)
    if known := [word for word in re.findall("[a-z]+", remark.lower()) if word in ZONES]:
        return ZONES[known[0]] or None
    return match[0] if (match := OTHER_ZONE.search(remark)) else None


def unknown_zones(texts: pl.Series) -> pl.Series:
    """Each time's zone, if it names one that is not among `ZONES`."""
    zones = texts.str.to_lowercase().str.extract_groups(CLOCK).struct.field("zone")
    return zones.set(zones.is_in(list(ZONES)).fill_null(False), None)


def parse_times(
    texts: pl.Series,
    order: str | None,
    zones: Sequence[float | None] | None = None,
    days_ahead: int = 0,
    settled: dict[str, str] | None = None,
) -> Parsed:
    """Read the times of one table. They share one order of day and month, which any of them may settle.

    `zones` gives each text's hours ahead of UTC, in case it has no known zone of its own. `days_ahead` is added
    to a spreadsheet's day numbers. An order that the dates settle is put in `settled`.

    >>> parse_times(pl.Series(["2/1/1970", "13/1/1970", "Jan 1st 1970 1:00 am +01"]), None).times // DAY
    array([ 1, 12,  0])
    """
    text = pl.col("text").str.to_lowercase().str.replace_all("[ \u202f]+", " ")
    spelled = text.str.replace(
        r"^([0-9]{4})([0-9]{2})([0-9]{2})t?([0-9]{2})([0-9]{2})([0-9]{2})(z?)$", "$1-$2-$3 $4:$5:$6"
    )
    parts = _with_slashes(texts).to_frame("text").select(spelled.str.extract_groups(CLOCK).struct.unnest())
    number = pl.col("before").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    is_day = number.is_between(1e4, 1e6)
    parts = parts.with_columns(usual=pl.lit(None, pl.Float64) if zones is None else pl.Series(zones, dtype=pl.Float64))
    parts = parts.select(
        day=pl.when(number.is_null()).then(pl.col("before") + pl.col("year").fill_null("")),
        clock=pl.when(number.is_null() | is_day | pl.col("hour").is_not_null()).then(_clock()).otherwise(0),
        counted=counted_times(number + is_day * days_ahead),
    )
    days = parts["day"].drop_nulls().unique()
    midnights, ambiguous = _settle_days(days.to_list(), order, {} if settled is None else settled)
    midnight = pl.col("day").replace_strict(days, pl.Series(midnights, dtype=pl.Int64), default=None)
    parts = parts.select(
        time=(pl.coalesce("counted", midnight.cast(pl.Int64)) + pl.col("clock")).fill_null(NEVER),
        ambiguous=pl.col("day").is_in(pl.Series(ambiguous, dtype=pl.String).implode()).fill_null(False),
    )
    return Parsed(parts["time"].to_numpy().astype(np.int64), parts["ambiguous"].to_numpy())


def _with_slashes(texts: pl.Series) -> pl.Series:
    """150326 is 15/03/26 if most of the others are dates too, perhaps without their first 0. Otherwise it counts.

    202603 is a month and no count either, so it too is spelled out, and then refused.
    """
    filled = texts != ""
    if not texts.filter(filled).str.contains("^[0-9]{5,6}$").all() or not (texts.str.len_bytes() == 6).any():
        return texts
    dates = texts.str.zfill(6).str.replace("(..)(..)(..)", "$1/$2/$3").zip_with(filled, texts)
    days = [
        bool(_readings(day, None) or re.fullmatch("20/../(0[1-9]|1[0-2])", day)) for day in dates.filter(filled)[:999]
    ]
    return dates if 2 * sum(days) >= len(days) else texts


def _clock() -> pl.Expr:
    """Microseconds from the date's midnight in UTC; null for an impossible time of day or an unknown zone."""
    hour, minute, second, east, east_minute = (
        pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "east", "eastminute")
    )
    half, zone = pl.col("half"), pl.col("zone")
    possible = (minute < 60) & (second < 61) & (east < 24) & (half.is_null() | (hour <= 12))
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = hour * 3600 + minute * 60 + second
    offset = (east * 3600 + east_minute * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    known = zone.replace_strict(ZONES, default=None, return_dtype=pl.Float64)
    named = pl.coalesce(known, "usual", pl.when(zone.is_null()).then(0)) * 3600
    offset = pl.when(pl.col("sign").is_null()).then(named).otherwise(offset)
    return pl.when(possible & (seconds <= 86_400)).then((seconds - offset) * SECOND).round().cast(pl.Int64)


def _settle_days(days: list[str], order: str | None, settled: dict[str, str]) -> tuple[list[int | None], list[str]]:
    """Each day's midnight under the order that fits most of them, and the days on which such orders differ."""
    readings = [_readings(day, order) for day in days]
    doubtful = [reading for reading in readings if len(set(reading.values())) > 1 or len(reading) < len(ORDERS)]
    fits = {name: [reading[name] for reading in doubtful if name in reading] for name in ORDERS}
    best = [name for name, times in fits.items() if len(times) == max(map(len, fits.values()))]
    # Nearly every date with a short year could have that year first. It is doubted unless that scatters the dates.
    if best[0] != "ymd" and fits["ymd"] and np.ptp(fits["ymd"]) > min(np.ptp(fits[name]) for name in best):
        best = [name for name in best if name != "ymd"]
    if len(best) == 1:
        settled["date_order"] = best[0]
    ambiguous = [
        day for day, reading in zip(days, readings, strict=True) if len({reading.get(name) for name in best}) > 1
    ]
    return [reading.get(best[0]) for reading in readings], ambiguous


def _readings(day: str, order: str | None) -> dict[str, int]:
    """The day's midnight under each order in which it is a date."""
    words = re.findall(r"[0-9]+|[^\W\d_]+", day)
    months = [
        index
        for word in words
        for index, month in enumerate(MONTHS.split(), 1)
        if len(word) >= 3 and month.startswith(word)
    ]
    numbers = [word for word in words if word.isascii() and word.isdigit() and len(word) <= 4]
    fillers = [word for word in words if len(word) >= 2 and f" {word}" in f" {FILLER}"]
    if len(months) + len(numbers) != 3 or len(months) > 1 or len(fillers) + 3 != len(words):
        return {}
    if months:
        year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) != 4)
        numbers = numbers if year_first else numbers[::-1]
        numbers.insert(1, str(months[0]))
    if months or len(numbers[0]) == 4:
        return dict.fromkeys(ORDERS, *midnight) if (midnight := _midnight(*numbers)) else {}
    orders = [order] if order else ("dmy", "ymd") if "." in day else ORDERS  # nobody writes month.day.year
    return {name: time for name in orders for time in _midnight(*(numbers[name.index(part)] for part in "ymd"))}


def _midnight(year: str, month: str, day: str) -> list[int]:
    """Empty if there is no such date."""
    with suppress(ValueError):
        if len(year) in (2, 4):
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            return [(date(century + int(year), int(month), int(day)).toordinal() - EPOCH) * DAY]
    return []
