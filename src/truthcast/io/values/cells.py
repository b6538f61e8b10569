"""The one pass over a sheet.

It converts the numbers and times that are clean, and keeps each different spelling of everything else once.
Only those spellings meet the tolerant parsers, so tolerance costs a clean file nothing.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Ints
from truthcast._runtime.sorting import gather, used_codes
from truthcast.io import limits
from truthcast.io.formats.sheet import PADDING, Sheet
from truthcast.io.values.times import counted_times, iso_times
from truthcast.questions.panel import NEVER

T = TypeVar("T", bound=np.generic)
NUMBERS = ("probability", "value", "weight", "published")
INFO = " (info)"
"""Ends the role of a column that only describes a question or a forecaster. The role starts with its header."""
ESCAPED = r"(^|[;\t\r\n])'(['\"\p{Zs}]*[\x00=+\-@＝＋－＠])"


class Labels(NamedTuple):
    """Row i reads `names[codes[i]]`. Names may repeat or go unused; a blank cell reads ""."""

    codes: Codes
    names: pl.Series

    def spread(self, values: NDArray[T]) -> NDArray[T]:
        """One value per name becomes one per row."""
        return gather(values, self.codes)

    def recode(self, codes: Codes, names: pl.Series) -> "Labels":
        """Give each name its code among other names. This column is overwritten, to spare memory."""
        return Labels(gather(codes, self.codes, out=self.codes), names)

    def copy(self) -> "Labels":
        return Labels(self.codes.copy(), self.names)

    def rows(self, chosen: Bools) -> Ints:
        """The rows whose names are chosen."""
        return np.flatnonzero(self.spread(chosen)) if chosen.any() else np.empty(0, np.int64)

    def used(self) -> pl.Series:
        """The names that some row has."""
        return self.names.filter(used_codes(self.codes, len(self.names)))

    def blank(self) -> Bools:
        """Which names are blank."""
        return (self.names == "").to_numpy()


class Cells(NamedTuple):
    size: int
    clean: Mapping[str, NDArray[Any]]
    """Numbers, with NaN elsewhere, and times, with NEVER elsewhere."""
    labels: Mapping[str, Labels]
    """Whatever else each role's column holds, if anything."""

    def take(self, rows: Ints) -> "Cells":
        clean = {role: gather(values, rows) for role, values in self.clean.items()}
        labels = {role: Labels(gather(codes, rows), names) for role, (codes, names) in self.labels.items()}
        return Cells(len(rows), clean, labels)


def is_time(role: str) -> bool:
    return role.endswith(("time", "_at", "deadline"))


def trimmed(names: pl.Series) -> pl.Series:
    """Without the differences that nobody can see."""
    if (names.str.len_bytes() != names.str.len_chars()).any():
        names = names.str.replace_all("\u00a0", " ", literal=True).str.normalize("NFC")
    return names.str.strip_chars(PADDING)


def read_cells(sheet: Sheet, columns: Mapping[str, int], *, as_text: set[str]) -> tuple[Cells, Ints | None]:
    """The cells by role. If rows were blank or repeated the header, also the positions of the others."""
    quick = {role: at for role, at in columns.items() if role not in as_text}
    values = {role: value for role, at in quick.items() if (value := _clean(sheet, role, at)) is not None}
    texts = {role: sheet.text(at) for role, at in columns.items() if role in as_text or not _is_typed(sheet, role, at)}
    for role in texts.keys() & values.keys():
        texts[role] = pl.when(pl.col(f"{role} value").is_null()).then(texts[role])

    # Where the source has coded a column already, or holds few different numbers, only those are spelled out.
    coded = {role: text.cast(pl.Categorical(pl.Categories.random())) for role, text in texts.items()}
    for role in texts.keys() - values.keys():
        if (kind := sheet.types[columns[role]]) == pl.Enum or (role == "quantile" and kind.is_float()):
            coded[role] = pl.col(str(columns[role]))

    def query(frame: pl.LazyFrame) -> pl.LazyFrame:
        return frame.with_columns(value.alias(f"{role} value") for role, value in values.items()).select(
            *(cells.alias(str(place)) for place, cells in enumerate(coded.values())),
            *(pl.col(f"{role} value").fill_null(NEVER if is_time(role) else np.nan) for role in values),
        )

    frame = sheet.collect(query)
    limits.ROWS.check(len(frame), sheet.name)
    cells = Cells(
        len(frame),
        {role: frame[f"{role} value"].to_numpy(writable=True) for role in values},
        {
            role: _labels(column, sheet.escaped)
            for role, column in zip(coded, frame.iter_columns(), strict=False)
            if column.null_count() < len(frame)
        },
    )
    void = _all_read(cells, dict.fromkeys(columns, ""))
    if len(columns) > 1:
        void = np.concatenate([void, _all_read(cells, {role: sheet.headers[at] for role, at in columns.items()})])
    if not len(void):
        return cells, None
    kept = np.delete(np.arange(cells.size), void)
    return cells.take(kept), kept


def _all_read(cells: Cells, texts: Mapping[str, str]) -> Ints:
    """The rows in which each role's cell is the given text."""
    matches = {role: (labels.names == texts[role]).to_numpy() for role, labels in cells.labels.items() if role in texts}
    if not all(matches[role].any() if role in matches else not text for role, text in texts.items()):
        return np.empty(0, np.int64)
    rows = np.ones(cells.size, np.bool_)
    for role in texts:
        if role in matches:
            rows &= cells.labels[role].spread(matches[role])
        if role in cells.clean:
            rows &= cells.clean[role] == NEVER if is_time(role) else np.isnan(cells.clean[role])
    return np.flatnonzero(rows)


def _is_typed(sheet: Sheet, role: str, column: int) -> bool:
    kind = sheet.types[column]
    return (role in NUMBERS and kind.is_numeric()) or (is_time(role) and kind in (pl.Datetime, pl.Date))


def _clean(sheet: Sheet, role: str, column: int) -> pl.Expr | None:
    cells, first = pl.col(str(column)), sheet.first[str(column)]
    if _is_typed(sheet, role, column):
        return cells.cast(pl.Float64) if role in NUMBERS else cells.dt.epoch("us")
    if role in NUMBERS:
        return sheet.text(column).cast(pl.Float64, strict=False)
    if not is_time(role) or not len(first):
        return None
    if first.dtype.is_numeric() or (first.dtype == pl.String and (first[0] or "").replace(".", "").isdigit()):
        numbers = cells.cast(pl.Float64, strict=False)
        return pl.when(~numbers.is_between(1e4, 1e6)).then(counted_times(numbers))  # 150326 may be a date
    return iso_times(cells, first[0]) if first.dtype == pl.String else None


def _labels(column: pl.Series, escaped: bool) -> Labels:
    if isinstance(column.dtype, pl.Categorical):
        names, codes = column.dtype.categories.to_series().cast(pl.String).fill_null(""), column.to_physical()
    elif isinstance(column.dtype, pl.Enum):
        names, codes = column.dtype.categories.clone(), column.to_physical().cast(pl.UInt32)
    else:
        numbers = column.drop_nulls().unique().sort()
        names, codes = numbers.cast(pl.String), column.replace_strict(numbers, numbers.arg_sort(), default=None)
    if column.has_nulls():
        names, codes = names.extend_constant("", 1), codes.fill_null(len(names))
    if escaped:
        names = names.str.replace_all(ESCAPED, "${1}${2}")
    return Labels(codes.to_numpy(writable=True), trimmed(names))
