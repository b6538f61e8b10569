"""CSV and its relatives. polars streams a well-formed UTF-8 file; Python's csv module reads any other."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from truthcast._runtime.wording import SHOWN, quoted
from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.content import Content, decode, load, open_bytes
from truthcast.io.formats.headers import HEADER_ROWS, NUMBER, find_header, plain, rank
from truthcast.io.formats.sheet import PADDING, Query, Sheet
from truthcast.io.layout import Layout

SEPARATORS = ",;\t| "
NO_SEPARATOR = "\x1f"
BATCH = 50_000


def read_delimited(name: str, content: Content, layout: Layout) -> Sheet:
    file = DelimitedFile(name, content, layout)
    with open_bytes(content) as stream:
        escaped = stream.read(4) == codecs.BOM_UTF8 + b'"'
    sheet = Sheet(name, file.headers, file.first, file.collect, file.places, Path(name.removesuffix(".gz")).stem)
    return replace(sheet, escaped=escaped, semicolons=file.separator == ";")


class DelimitedFile:
    def __init__(self, name: str, content: Content, layout: Layout) -> None:
        self.name, self.content = name, content
        top = self._top()
        self.separator, rows, index = _find_dialect(name, top, layout)
        self.header_line, header = rows[index]
        self.headers = [cell.strip(PADDING) for cell in header]
        limits.COLUMNS.check(len(header), name)
        self.schema = {str(column): pl.String for column in range(len(header))}
        self.first = self._frame([row for _, row in rows[index + 1 : index + 2]])
        # polars would keep the quotes of `a, "b"` as part of the name, and would not end a line at a lone CR.
        self.streamable = not (self.separator == " " or f'{self.separator} "' in top or re.search("\r(?!\n)", top))

    def _top(self) -> str:
        with open_bytes(self.content) as stream:
            top = b"".join(stream.readline(limits.LINE_BYTES.most + 1) for _ in range(2))
            limits.LINE_BYTES.check(max(map(len, top.splitlines()), default=0), self.name)
            top += b"".join(islice(iter(lambda: stream.readline(2**20), b""), HEADER_ROWS))
        try:
            if b"\0" not in top:
                return codecs.getincrementaldecoder("utf-8-sig")().decode(top)  # it may end mid-letter
        except UnicodeDecodeError:
            pass
        self.content = self._text.encode()
        return self._top()

    @cached_property
    def _text(self) -> str:
        return decode(self.name, load(self.name, self.content, limits.LOADED_BYTES))

    def collect(self, query: Query) -> pl.DataFrame:
        if self.streamable:
            try:
                return self._stream(query)
            except pl.exceptions.PolarsError:
                self.streamable = False
        return query(self._parsed.lazy()).collect(engine="streaming")

    def _stream(self, query: Query) -> pl.DataFrame:
        cells = pl.scan_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.header_line - 1,
            schema=self.schema,
            glob=False,
        )
        # polars notices a row with too many cells, or a stray quote, only when every column is read.
        every_column = pl.QueryOptFlags(projection_pushdown=False)
        return query(cells.slice(1)).collect(engine="streaming", optimizations=every_column)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        records = _records(self.name, self._text, self.separator, checked=True)
        return (record for record in records if record[0] > self.header_line)

    @cached_property
    def _parsed(self) -> pl.DataFrame:
        records, width = self._records(), len(self.headers)
        frames, overlong = [self._frame([])], []
        while batch := list(islice(records, BATCH)):
            overlong += [(line, row) for line, row in batch if len(row) > width and "".join(row[width:]).strip()]
            if overlong:
                lines = (
                    f"{self.name}, line {line}: {quoted(self.separator.join(row))} has {len(row)} cells, "
                    f"but the header has {width}.\n"
                    for line, row in overlong[:SHOWN]
                )
                raise InputError("".join(lines) + f"Put quotes around values that hold {self.separator!r}.")
            frames.append(self._frame([row for _, row in batch]))
        return pl.concat(frames)

    def _frame(self, rows: Sequence[list[str]]) -> pl.DataFrame:
        width = len(self.headers)
        even = [row if len(row) == width else (row + [""] * width)[:width] for row in rows]
        return pl.DataFrame(even, self.schema, orient="row")

    def places(self, rows: Sequence[int]) -> list[str]:
        """Line numbers, allowing for line breaks inside quotes."""
        if not self.streamable:
            lines = [line for line, _ in islice(self._records(), max(rows) + 1)]
            return [f"line {lines[row]}" for row in rows]
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        inner = self.collect(lambda cells: cells.select(breaks)).to_series()
        start = self.header_line + 1 + "".join(self.headers).count("\n")
        return [f"line {start + row + int(inner.head(row).sum())}" for row in rows]


def _records(name: str, text: str, separator: str, *, checked: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. `checked` refuses a quote that swallows the lines after it."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            taken.append(line)
            yield line

    number = 1
    try:
        for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if checked and len(taken) > 1:
                next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, row
            number += len(taken)
            taken.clear()
    except csv.Error:
        if checked:
            raise InputError(
                f"{name}, line {number}: {quoted(taken[0].strip())} opens a quote that is not closed, or "
                f"holds a cell of over {csv.field_size_limit():,} characters. Close the quote or remove it."
            ) from None


def _find_dialect(name: str, top: str, layout: Layout) -> tuple[str, list[tuple[int, list[str]]], int]:
    """The separator under which the top of the file looks most like a table, its rows, and its header."""
    if not top.strip(PADDING):
        raise InputError(f"{name} is empty.")
    readings = []
    for separator in [mark for mark in SEPARATORS if mark in top] or ",":
        if rows := list(islice(_records(name, top, separator), HEADER_ROWS)):
            index, score = find_header([row for _, row in rows], layout)
            readings.append((score, separator, rows, index))
    # Spaces separate the words of any title, so they are the last resort.
    readings = [reading for reading in readings if reading[1] != " " and reading[0].columns > 1] or readings
    if not readings:
        raise InputError(f"{name} does not start like a table. Check for an unclosed quote.")
    score, separator, rows, index = max(readings, key=lambda reading: reading[0])
    # A list of names under one heading may hold commas and spaces.
    heading = top.strip(PADDING).splitlines()[0]
    if score.known_names < 2 and any(rank(role, plain(heading)) is not None for role in ("question", "forecaster")):
        cells = (cell for _, row in rows for cell in row if separator != " ")
        if not re.search("[,;\t|]", heading) and not any(map(NUMBER.fullmatch, cells)):
            return NO_SEPARATOR, [record for record in _records(name, top, NO_SEPARATOR) if record[1]], 0
    return separator, rows, index
