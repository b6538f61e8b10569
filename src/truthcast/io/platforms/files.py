"""The files of an export as frames whose rows remember their lines."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.wording import SHOWN, counted
from truthcast.errors import InputError
from truthcast.io.cells import is_time
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import having
from truthcast.io.sheet import ROW, Sheet, from_frame
from truthcast.io.table import Table
from truthcast.questions.panel import NEVER

FILE = "_file"
PLACE = (FILE, ROW)


def companions(sheets: Sequence[Sheet], headers: set[str], forecasts: Sheet, usual_name: str) -> list[Sheet]:
    """The files that describe an export's questions."""
    if found := having(sheets, headers):
        return found
    raise InputError(
        f"{forecasts.name} is part of an export, and needs {usual_name} with the columns "
        f"{', '.join(sorted(headers))}. Give that as the outcomes, or give the folder that holds both."
    )


def load(sheets: Sequence[Sheet], layout: Layout, **headers: str) -> pl.DataFrame:
    """Columns under new names, as times if named so and otherwise as text, followed by PLACE.

    A header may list its spellings, separated by `|`. If a file has none, what the file says about
    itself under that name is used, or else null.
    """
    frames = [
        _load(sheet, layout, headers).with_columns(pl.lit(index).alias(FILE)) for index, sheet in enumerate(sheets)
    ]
    return pl.concat(frames)


def _load(sheet: Sheet, layout: Layout, headers: dict[str, str]) -> pl.DataFrame:
    found = {
        role if is_time(role) else f"{role} text": sheet.headers.index(header)
        for role, spellings in headers.items()
        for header in reversed(spellings.split("|"))
        if header in sheet.headers
    }
    table = Table(sheet, found, layout)
    dated = [role for role in headers if is_time(role)]
    times = dict(zip(dated, table.times(*dated) if dated else [], strict=True))
    table.raise_if_errors()
    columns = {}
    for role, header in headers.items():
        if role in times:
            columns[role] = pl.Series(times[role]).replace(NEVER, None).cast(pl.Datetime("us"))
        else:
            codes, names = table.labels(f"{role} text")
            blank = None if f"{role} text" in table else sheet.about.get(header)
            columns[role] = names.replace("", blank).gather(codes)
    return pl.DataFrame({**columns, ROW: table.in_sheet(np.arange(len(table)))})


def as_sheet(sheets: Sequence[Sheet], frame: pl.DataFrame) -> Sheet:
    """A frame that was made from `load(sheets)`, whose faults will be traced to those sheets."""
    if len(sheets) == 1:
        return sheets[0].rearranged(frame.drop(FILE))
    origins = frame.select(PLACE)

    def places(rows: Sequence[int]) -> list[str]:
        return [f"{sheets[file].name}, {sheets[file].places([row])[0]}" for file, row in origins[rows].rows()]

    return from_frame("the export", frame.drop(PLACE), places)


def refuse(sheets: Sequence[Sheet], rows: pl.DataFrame, problem: str, remedy: str) -> None:
    """Refuse these rows of `load(sheets)`, if there are any."""
    places = rows.select(PLACE).unique().sort(PLACE)
    shown = [f"{sheets[file].name}, {sheets[file].places([row])[0]}" for file, row in places.head(SHOWN).rows()]
    refuse_places(shown, len(places), problem, remedy)


def refuse_places(first_places: Sequence[str], count: int, problem: str, remedy: str) -> None:
    if count:
        more = f"The same goes for {counted(count - SHOWN, 'more row')}. " if count > SHOWN else ""
        raise InputError("".join(f"{place}: {problem}\n" for place in first_places) + more + remedy)


def left_out(count: int, noun: str, reason: str) -> list[str]:
    return [f"Left out: {counted(count, noun)} {reason}."] if count else []


def with_orderly_dates(questions: pl.DataFrame) -> pl.DataFrame:
    """Platforms accept dates in an impossible order. Such a question is taken to end as soon as it opens."""
    opened = pl.col("opened_at")

    def not_before(role: str, start: pl.Expr) -> pl.Expr:
        return pl.when(pl.col(role) < start).then(start).otherwise(role).alias(role)

    questions = questions.with_columns(
        not_before("resolved_at", opened),
        not_before("closed_at", opened),
        not_before("scheduled_close_at", opened + pl.duration(microseconds=1)),
    )
    resolved = pl.when(pl.col("outcome").is_not_null()).then("resolved_at")
    return questions.with_columns(closed_at=pl.min_horizontal("closed_at", resolved))
