"""Turn a sheet with a column per forecaster, question or option into one row per probability."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.doubts import refuse_helpers
from truthcast.io.headers import FORECASTS, ROW_NUMBERS, plain
from truthcast.io.layout import Layout
from truthcast.io.outcomes import MEANINGS
from truthcast.io.sheet import PADDING, ROW, Sheet
from truthcast.io.summaries import SUMMARIES
from truthcast.io.table import Table
from truthcast.io.times import DATE

NUMBER = r"^[^a-zA-Z]*[0-9][^a-zA-Z]*$|^ *[0-9.,]+[eE][+-]?[0-9]+ *$"


def melt(sheet: Sheet, layout: Layout, found: Mapping[str, int], across: str, *, lacks_outcomes: bool) -> Table:
    """One row per filled cell of the columns that have no role, whose headers each name an `across`."""
    cells = _load(sheet)
    columns, remarks = _sort_columns(sheet, cells, found, layout)
    _refuse_long(sheet, cells, found, columns, remarks, across)
    _refuse_doubtful(sheet, columns, layout, across)
    if lacks_outcomes and across == "forecaster":
        _refuse_hidden_outcomes(sheet, cells, columns, layout)
    values = pl.concat(cells.select(map(str, columns)).get_columns()).alias("probability")
    filled = values.str.strip_chars(PADDING).fill_null("").ne("").arg_true().to_numpy()
    which, rows = np.divmod(filled, len(cells))
    shared = {role: str(index) for role, index in found.items() if role in FORECASTS}
    names = pl.Series(across, [sheet.headers[index] for index in columns])
    long = cells.select(ROW, **shared)[rows].with_columns(values.gather(filled), names.gather(which))
    melted = sheet.rearranged(long)
    table = Table(melted, {role: index for index, role in enumerate(melted.headers)}, layout)
    refuse_helpers(table, "column" if across == "forecaster" else "row")
    if remarks:
        table.notes.append(f"Not read as {across}s, having no numbers: {listed(remarks)} in {sheet.public_name}.")
    return table


def _load(sheet: Sheet) -> pl.DataFrame:
    width = len(sheet.headers)
    cells = sheet.collect(lambda frame: frame.select(map(sheet.text, range(width))).head(limits.ROWS.most // width + 1))
    limits.ROWS._replace(unit="cells").check(len(cells) * width, sheet.name)
    header_again = (pl.col(str(index)).fill_null("") == header for index, header in enumerate(sheet.headers[:3]))
    return cells.with_row_index(ROW).filter(~pl.all_horizontal(header_again))


def _sort_columns(
    sheet: Sheet, cells: pl.DataFrame, found: Mapping[str, int], layout: Layout
) -> tuple[list[int], list[str]]:
    """The columns that hold forecasts, and the headers of those that hold remarks."""
    columns, remarks, taken = [], [], set(found.values())
    for index, header in enumerate(sheet.headers):
        numbers_rows = index == 0 and plain(header) in ROW_NUMBERS and header not in layout.keep
        if index in taken or header in layout.ignore or numbers_rows:
            continue
        texts = cells[str(index)].drop_nulls()
        if header in layout.keep or _has_number(texts):
            columns.append(index)
        elif (texts.str.strip_chars(PADDING) != "").any():
            remarks.append(header)
    return columns, remarks


def _has_number(texts: pl.Series) -> bool:
    if not len(texts) or (DATE.match(texts[0]) and texts.str.contains(f"{DATE.pattern}|^ *$").all()):
        return False
    return bool(re.search(NUMBER, texts[0])) or texts.str.contains(NUMBER).any()


def _refuse_long(
    sheet: Sheet, cells: pl.DataFrame, found: Mapping[str, int], columns: list[int], remarks: list[str], across: str
) -> None:
    """A long table with unfamiliar headers must not pass for a wide one."""
    header = f"its header reads {listed(sheet.headers, 12)}"
    if not columns:
        raise InputError(
            f"{sheet.name} holds no forecasts; {header}. Give it the columns question, forecaster and "
            "probability, or a question column and one column per forecaster."
        )
    if across == "forecaster":
        keys = cells.select(str(found[role]) for role in ("question", "option") if role in found).drop_nulls()
        repeats = 2 * keys.n_unique() <= len(keys) > 0
        is_long = repeats and (bool(remarks) or len(columns) == 1 or "time" not in found)
    else:
        is_long = across == "option" and len(columns) == 1
    if is_long:
        raise InputError(
            f"{sheet.name} seems to have a row per forecast, but {header}. Name the columns with "
            "--forecaster-column and --probability-column. If it has a column per forecaster instead, "
            "give each question one row, or add a time column and --ignore any remarks."
        )


def _refuse_doubtful(sheet: Sheet, columns: list[int], layout: Layout, across: str) -> None:
    seen = set()
    for index in columns:
        header = sheet.headers[index]
        if not header or header in seen:
            problem = f"repeats the header {header!r}" if header else "has numbers but no header"
            raise InputError(f"{sheet.name}: column {index + 1} {problem}. Give each {across} one named column.")
        summary = header.lower() in SUMMARIES | {"consensus", "crowd"}
        if summary and across != "forecaster" and header not in layout.keep:
            raise InputError(
                f"{sheet.name}: the column {header!r} could be one {across} or a summary of the others. "
                f"Pass --ignore {header!r} to leave it out, or --keep {header!r} to count it."
            )
        seen.add(header)


def _refuse_hidden_outcomes(sheet: Sheet, cells: pl.DataFrame, columns: list[int], layout: Layout) -> None:
    for index in dict.fromkeys([columns[-1], columns[0]]):
        header, texts = sheet.headers[index], cells[str(index)].drop_nulls().unique()
        if header not in layout.keep and {MEANINGS.get(text.strip()) for text in texts} == {0, 1}:
            raise InputError(
                f"{sheet.name}: the column {header!r} holds only 0 and 1, so it could be the outcome or a "
                f"forecaster. Pass --outcome-column {header!r} or --keep {header!r}."
            )
