"""The files of an export as frames whose rows remember their lines."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from truthcast._runtime.wording import SHOWN, counted, quoted
from truthcast.errors import InputError
from truthcast.io.assembly.matching import SPELLING
from truthcast.io.assembly.outcomes import read_yes_no
from truthcast.io.formats.sheet import ROW, Sheet, from_frame
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import header_key
from truthcast.io.values.amounts import PLAIN, parse_amounts
from truthcast.io.values.cells import is_time
from truthcast.io.values.names import folded
from truthcast.io.values.numbers import MISSING, is_missing, parse_numbers
from truthcast.io.values.table import Table
from truthcast.io.values.times import COUNTED_BEFORE, SPREADSHEET_EPOCH
from truthcast.questions.panel import NEVER

FILE = "_file"
PLACE = (FILE, ROW)


def load(sheets: Sequence[Sheet], layout: Layout, **headers: str) -> pl.DataFrame:
    """Columns under new names, as times if named so and otherwise as text, followed by PLACE.

    A header may list its spellings, separated by `|`. If a file has none, what the file says about
    itself under that name is used, or else null.
    """
    return pl.concat(_load(sheet, layout, headers).with_columns(_file=at) for at, sheet in enumerate(sheets))


def _load(sheet: Sheet, layout: Layout, headers: dict[str, str]) -> pl.DataFrame:
    keys, about = list(map(header_key, sheet.headers)), {header_key(key): text for key, text in sheet.about.items()}
    found = {}
    for role, spellings in headers.items():
        if key := next((key for key in map(header_key, spellings.split("|")) if key in keys), None):
            if keys.count(key) > 1:
                raise InputError(f"{sheet.name} has two columns headed {sheet.headers[keys.index(key)]!r}. Remove one.")
            found[role if is_time(role) else f"{role} text"] = keys.index(key)
    table = Table(sheet, found, layout)
    columns = _times(table, [role for role in headers if is_time(role)])
    for role in (role for role in headers if not is_time(role)):
        codes, names = table.labels(f"{role} text")
        blank = None if f"{role} text" in table else about.get(header_key(headers[role]))
        columns[role] = names.replace("", blank).gather(codes)
    return pl.DataFrame({**columns, ROW: table.in_sheet(np.arange(len(table)))})


def parsed(
    sheets: Sequence[Sheet],
    rows: pl.DataFrame,
    layout: Layout,
    *,
    dates: Sequence[str] = (),
    amounts: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> pl.DataFrame:
    """Rows of `load(sheets)` with those columns of text read. Each file settles its own way of writing them."""

    def table(sheet: Sheet, own: pl.DataFrame, **roles: str) -> Table:
        cells = sheet.rearranged(own.select(*PLACE, **roles))  # FILE is never blank, so no row is passed over
        return Table(cells, {role: at for at, role in enumerate(cells.headers)}, layout)

    parts = []
    for at, sheet in enumerate(sheets):
        own = rows.filter(pl.col(FILE) == at)
        read = _times(table(sheet, own, **{name: name for name in dates}), dates) if dates else {}
        read |= {name: _amounts(table(sheet, own, value=name), name) for name in amounts}
        read |= {name: pl.Series(read_yes_no(table(sheet, own, **{name: name}), name) == 1) for name in flags}
        parts.append(own.with_columns(**read))
    return pl.concat(parts)


def _times(table: Table, roles: Sequence[str]) -> dict[str, pl.Series]:
    found = dict(zip(roles, table.times(*roles), strict=True))
    for role, times in found.items():
        counted_days = np.flatnonzero((times >= SPREADSHEET_EPOCH) & (times < COUNTED_BEFORE))
        table.fault(counted_days, f"the {role} {{{role}}} is not a date.", "Write it as in 2026-03-04.")
    table.raise_if_errors()
    return {role: pl.Series(times).replace(NEVER, None).cast(pl.Datetime("us")) for role, times in found.items()}


def _amounts(table: Table, name: str) -> pl.Series:
    values = table.clean_numbers("value")
    bad = np.isinf(values)
    if cells := table.spellings("value"):
        missing = is_missing(cells.names, table.layout.missing)
        spelled, units = parse_amounts(cells.names.set(pl.Series(missing), ""), table)
        values, bad = np.fmin(values, cells.spread(spelled)), bad | cells.spread(~missing & (units != PLAIN))
    remedy = "Write it as in 1250.5, with no unit. For 1,250 or 1.250, pass --decimal-mark point or comma."
    table.fault(np.flatnonzero(bad), f"the {name} {{value}} is not a finite number.", remedy)
    table.raise_if_errors()
    return pl.Series(values, nan_to_null=True)


def filled(column: str) -> pl.Expr:
    """Null where R or a database wrote NA or NULL. Not for names, as someone may be called that."""
    return pl.when(~pl.col(column).str.to_lowercase().is_in(MISSING)).then(column)


def respelled(cells: pl.Series, known: Sequence[str] = ()) -> pl.Series:
    """Cells that differ only in case or spacing, or are one number, in a `known` spelling or else their commonest.

    >>> respelled(pl.Series(["6", "1.0", "0,5", "Cases", "cases", "cases"]), ["06"]).to_list()
    ['06', '1', '0.5', 'cases', 'cases', 'cases']
    """
    seen = cells.drop_nulls().rename("name").value_counts().sort("count", "name", descending=[True, False])["name"]
    names = pl.concat([pl.Series(known, dtype=pl.String), seen]).unique(maintain_order=True)
    numbers, percent = parse_numbers(names, may_be_large=True)
    number = pl.Series(np.where(percent | np.isinf(numbers), np.nan, numbers), nan_to_null=True).cast(pl.String)
    frame = pl.DataFrame({"name": names, "number": number.str.strip_suffix(".0"), "letters": folded(names)})
    name, is_known = pl.col("name"), pl.col("name").is_in(known)
    plain = pl.when(name.str.contains(r",|\.0$") & ~is_known).then("number").fill_null(name)
    usual = pl.when(is_known).then(name).otherwise(plain.first().over(pl.coalesce("number", "letters")))
    return cells.replace(names, frame.select(usual).to_series())


def one_spelling(sheets: Sequence[Sheet], rows: pl.DataFrame, layout: Layout, column: str) -> pl.DataFrame:
    """Where no ID says whether Bob and bob are one person, the user must."""
    if layout.spelling == "exact":
        return rows
    rows = rows.with_columns(_usual=respelled(rows[column]))
    if layout.spelling is None:
        twins = rows.filter(pl.col(column).n_unique().over("_usual") > 1, pl.col(column) != pl.col("_usual"))
        refuse(sheets, twins, f"the {column} {{{column}}} is spelled almost like {{_usual}}.", SPELLING)
    return rows.with_columns(pl.col("_usual").alias(column)).drop("_usual")


def places_of(sheets: Sequence[Sheet], rows: pl.DataFrame) -> list[str]:
    return [f"{sheets[file].name}, {sheets[file].places([row])[0]}" for file, row in rows.select(PLACE).rows()]


def as_sheet(sheets: Sequence[Sheet], frame: pl.DataFrame) -> Sheet:
    """A frame that was made from `load(sheets)`, whose faults will be traced to those sheets."""
    if len(sheets) == 1:
        return sheets[0].rearranged(frame.drop(FILE))
    origins = frame.select(PLACE)
    return from_frame("the export", frame.drop(PLACE), lambda rows: places_of(sheets, origins[rows]))


def refuse(sheets: Sequence[Sheet], rows: pl.DataFrame, problem: str, remedy: str) -> None:
    """Refuse these rows of `load(sheets)`, if there are any. In `problem`, {column} stands for the row's cell."""
    rows = rows.unique(PLACE, keep="first").sort(PLACE)
    cells = ({name: quoted(str(cell or "")) for name, cell in row.items()} for row in rows.head(SHOWN).to_dicts())
    problems = (problem.format_map(row) for row in cells)
    refuse_places(zip(places_of(sheets, rows.head(SHOWN)), problems, strict=True), len(rows), remedy)


def refuse_places(first_faults: Iterable[tuple[str, str]], count: int, remedy: str) -> None:
    if count:
        more = f"The same goes for {counted(count - SHOWN, 'more row')}. " if count > SHOWN else ""
        raise InputError("".join(f"{place}: {problem}\n" for place, problem in first_faults) + more + remedy)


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
