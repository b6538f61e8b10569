"""Cells under a header, as any source holds them, with the place that each row came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Ints
from truthcast.errors import InputError
from truthcast.io import limits

Query = Callable[[pl.LazyFrame], pl.LazyFrame]
Places = Callable[[Sequence[int]], list[str]]
ROW = "_row"
SAMPLE_ROWS = 1000
PADDING = " \0\t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"


@dataclass(frozen=True, eq=False)
class Sheet:
    """Nothing is loaded until it is asked for, so a large file is never held as text."""

    name: str
    """For messages."""
    headers: Sequence[str]
    first: pl.DataFrame
    """The first rows, for their types and spellings. Columns are named by position: "0", "1" and so on."""
    collect: Callable[[Query], pl.DataFrame]
    places: Places
    """Where rows are in the source, such as "line 7"."""
    label: str = ""
    """Its name within a workbook, folder, archive or JSON document."""
    about: Mapping[str, str] = field(default_factory=dict)
    """What a JSON document says beside the table."""
    hidden: frozenset[str] = frozenset()
    """The headers of a workbook's hidden columns."""
    loses_percent_signs: bool = False
    """Whether a cell that shows 100% reads 1."""
    integer_headers: frozenset[str] = frozenset()
    """The headers that were integers in a pandas frame."""
    days_ahead: int = 0
    """What to add to a day number to count it from 1900. Some workbooks count from 1904."""
    source_rows: Callable[[Ints], Ints] = np.asarray
    """Which row of the source each row came from. One row of a wide sheet makes many."""
    semicolons: bool = False
    """Whether they separate the cells, as where the comma is the decimal mark."""
    escaped: bool = False
    """Whether `spreadsheet.to_csv` wrote it, with an apostrophe before whatever would start a formula."""

    @property
    def public_name(self) -> str:
        """For notes, which get published: the name without its folders."""
        return PurePath(self.name).name

    @property
    def file(self) -> PurePath:
        """The file that it came from, which may hold other sheets too."""
        return PurePath(self.name.removesuffix(f" [{self.label}]"))

    @cached_property
    def names(self) -> list[str]:
        """What a layout calls each column: its header or, if that is blank or repeated, "column 3"."""
        first = {header: index for index, header in reversed(list(enumerate(self.headers)))}
        return [name if name and first[name] == at else f"column {at + 1}" for at, name in enumerate(self.headers)]

    @cached_property
    def types(self) -> list[pl.DataType]:
        return self.first.dtypes

    def text(self, column: int) -> pl.Expr:
        """A column as text, whatever type the source gave it."""
        cells, kind = pl.col(str(column)), self.types[column]
        if not _is_plain(kind):
            raise InputError(
                f"{self.name}: the column {self.headers[column]!r} holds {kind} values. Give one plain value to a cell."
            )
        if kind.is_nested():
            return cells.cast(pl.List(pl.String)).list.join("|")
        if kind.is_float():  # a column of whole numbers with a gap in it
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if kind == pl.Datetime:
            return cells.cast(pl.String).str.replace(r"( 00:00:00)?\.0+$", "")
        if kind == pl.Duration:
            return cells.dt.to_string()
        return cells.cast(pl.String)

    def trimmed(self, column: int) -> pl.Expr:
        return self.text(column).str.strip_chars(PADDING)

    @cached_property
    def top(self) -> pl.DataFrame:
        """The first rows as trimmed text, with "" for a blank and for what cannot be text."""
        cells = {
            str(at): self.trimmed(at).fill_null("") if _is_plain(kind) else pl.repeat("", pl.len())
            for at, kind in enumerate(self.types)
        }
        return self.collect(lambda rows: rows.head(self._top_rows)).select(**cells)

    @property
    def _top_rows(self) -> int:
        return max(20, min(SAMPLE_ROWS, 200 * SAMPLE_ROWS // max(len(self.headers), 1)))

    @property
    def is_all_in_top(self) -> bool:
        return len(self.top) < self._top_rows

    @cached_property
    def points_may_group(self) -> bool:
        """Whether 1.250 could be over a thousand: the file has decimal commas, or semicolons and no clear points."""
        cells = pl.concat([pl.Series([""]), *self.top.get_columns()])
        commas, points = (
            cells.str.contains(rf"^-?(0{mark}[0-9]+|[0-9.]*[0-9]{mark}[0-9]{{1,2}})$").any() for mark in (",", r"\.")
        )
        return commas or (self.semicolons and not points)

    def sample(self, column: int) -> pl.Series:
        """A column's first filled cells, as text."""
        return self.top[:, column].filter(self.top[:, column] != "")

    def rearranged(self, frame: pl.DataFrame, headers: Sequence[str] | None = None) -> "Sheet":
        """A sheet made from this one, whose column ROW says which row each of its own came from."""
        origins = frame[ROW]
        new = from_frame(self.name, frame.drop(ROW), lambda rows: self.places(origins[list(rows)].to_list()), headers)
        changes = {name: getattr(new, name) for name in ("headers", "first", "collect", "places")}
        return replace(self, source_rows=lambda rows: origins.gather(rows).to_numpy(), **changes)

    def with_column(self, header: str, cells: pl.Expr) -> "Sheet":
        cells = cells.alias(str(len(self.headers)))
        return replace(
            self,
            headers=[*self.headers, header],
            first=self.first.with_columns(cells),
            collect=lambda query: self.collect(lambda rows: query(rows.with_columns(cells))),
        )


def _is_plain(kind: pl.DataType) -> bool:
    """Whether a column can be read as text. So can a list of plain values."""
    inner = kind.inner if isinstance(kind, pl.List | pl.Array) else kind
    return not inner.is_nested() and inner not in (pl.Object, pl.Binary)


def numbered(noun: str, start: int) -> Places:
    return lambda rows: [f"{noun} {row + start}" for row in rows]


def from_frame(
    name: str,
    frame: pl.DataFrame | pl.LazyFrame,
    places: Places,
    headers: Sequence[str] | None = None,
    label: str = "",
) -> Sheet:
    names = frame.collect_schema().names()
    limits.COLUMNS.check(len(names), name)
    cells = frame.lazy().rename({old: str(index) for index, old in enumerate(names)})

    def collect(query: Query) -> pl.DataFrame:
        try:
            return query(cells).collect(engine="streaming")
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{name} cannot be read: {str(error).splitlines()[0]}") from error

    trimmed = [header.strip(PADDING) for header in (names if headers is None else headers)]
    return Sheet(name, trimmed, collect(lambda rows: rows.head(1)), collect, places, label)
