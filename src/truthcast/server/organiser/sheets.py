"""A spreadsheet that was pasted or uploaded, as rows of text under the names of the columns that a page wants."""

import asyncio
import csv
import io
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast.errors import InputError
from truthcast.io.reading import read_table
from truthcast.io.values.table import Table
from truthcast.io.values.times import CLOCK, DATE, parse_times
from truthcast.questions.panel import NEVER
from truthcast.server import limits
from truthcast.server.organiser.boxes import RefusedBoxes
from truthcast.server.organiser.local_time import EPOCH
from truthcast.server.rendering import Visit

_NAMES_AN_OPTION = re.compile(r"(?<=\.) [^.\n]* --\w.*")
"""The end of a refusal, from a sentence that offers a command-line option. A page has none."""
_EITHER_MARK = r"^[-−\p{Sc} ]*[1-9][0-9]{0,2}[.,][0-9]{3}[\p{Sc}% ]*$"
"""A box reads 1.250 and 1,250 as English does, which is wrong for a sheet with decimal commas."""

Columns = Mapping[str, Sequence[str]]
"""For each column that is wanted, the other headings that it may have."""


class PastedSheet(NamedTuple):
    rows: list[dict[str, str]]
    places: list[str]
    """Where each row is, such as "line 7"."""
    headings: dict[str, str]
    """Each wanted column's heading, as it was written."""
    unused: list[str]
    """The headings of the other columns."""

    def as_text(self) -> str:
        """In a form that can be edited in the box and read again."""
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerows([self.headings.values(), *(row.values() for row in self.rows)])
        return text.getvalue()


class WrittenTime(NamedTuple):
    iso: str
    """A date alone, a date and time, or those and +00:00 where the cell named a zone. Unreadable text is kept."""
    ambiguous: bool
    """Whether the day or the month could be first."""


async def uploaded(visit: Visit) -> bytes:
    if "file" not in visit.files:
        return b""
    with visit.files["file"].file as file:
        return file.read()


async def read_sheet(content: bytes, columns: Columns, box: str) -> PastedSheet:
    """`box` is where a refusal is shown."""
    try:
        return await asyncio.to_thread(_read, content, columns)
    except InputError as error:
        message = _NAMES_AN_OPTION.sub(" Change that, or paste only the cells that you want.", str(error))
        raise RefusedBoxes({box: message[:1].upper() + message[1:]}) from error


def _read(content: bytes, columns: Columns) -> PastedSheet:
    if not content.strip():
        raise InputError("Paste some rows, or choose a file.")
    table = read_table(io.BytesIO(content), [], list(columns), aliases=columns)
    if len(table) > limits.BULK:
        raise InputError(f"There are {len(table):,} rows. Give at most {limits.BULK:,} at a time.")
    headers, found = table.sheet.headers, dict(sorted(table.columns.items(), key=lambda pair: pair[1]))
    texts = Table(table.sheet, {f"{role} text": column for role, column in found.items()}, table.layout)
    cells = {role: texts.labels(f"{role} text") for role in found}
    for role, labels in cells.items() if table.sheet.points_may_group else ():
        texts.fault(
            labels.rows(labels.names.str.contains(_EITHER_MARK).to_numpy()),
            f"the mark in {{{role} text}} could be for thousands or for decimals.",
            "Write it as in 1250 or 1,25.",
        )
    texts.raise_if_errors()
    rows = pl.DataFrame({role: names.gather(codes) for role, (codes, names) in cells.items()}).to_dicts()
    return PastedSheet(
        rows,
        table.sheet.places(texts.in_sheet(np.arange(len(rows))).tolist()) if rows else [],
        {role: headers[column] for role, column in found.items()},
        [header for column, header in enumerate(headers) if header and column not in found.values()],
    )


def read_times(cells: Sequence[str], order: str | None) -> dict[str, WrittenTime]:
    """Times however a spreadsheet spells them. They are read together, since one may settle the order of the rest.

    >>> [time.iso for time in read_times(["13/1/2031", "2/1/2031 6:00 pm", "2031-07-01T18:00+02:00"], None).values()]
    ['2031-01-13', '2031-01-02T18:00:00', '2031-07-01T16:00:00+00:00']
    """
    distinct = list(dict.fromkeys(cell for cell in cells if cell))
    if not distinct:
        return {}
    parsed = parse_times(pl.Series(distinct), order)
    parts = pl.Series(distinct).str.to_lowercase().str.replace_all(r"\s+", " ").str.extract_groups(CLOCK)
    times = {}
    for cell, time, ambiguous, part in zip(distinct, parsed.times.tolist(), parsed.ambiguous, parts, strict=True):
        # A bare number could be a year, a count of days or a typing slip.
        if time == NEVER or not DATE.match(cell):
            times[cell] = WrittenTime(cell, bool(ambiguous))
            continue
        clock = EPOCH + timedelta(microseconds=time)
        iso = clock.date().isoformat() if part["hour"] is None else clock.isoformat()
        times[cell] = WrittenTime(iso + ("+00:00" if part["zone"] or part["sign"] else ""), bool(ambiguous))
    return times
