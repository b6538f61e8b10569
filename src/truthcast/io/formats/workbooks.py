"""Excel and OpenDocument workbooks."""

from dataclasses import replace

import fastexcel
import polars as pl

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.archives import open_zip
from truthcast.io.formats.content import Content, load
from truthcast.io.formats.formatting import Formatting, read_formatting
from truthcast.io.formats.headers import HEADER_ROWS, find_header
from truthcast.io.formats.sheet import Sheet, from_frame, numbered
from truthcast.io.layout import Layout


def read_workbook(name: str, content: Content, layout: Layout) -> list[Sheet]:
    """Every sheet that has cells. Hidden ones are read only if asked for."""
    asked = {label.casefold() for label in (layout.sheet, layout.outcomes_sheet) if label}
    data, formats, sheets = load(name, content, limits.DOCUMENT_BYTES), {}, []
    try:
        if data.startswith(b"PK"):
            with open_zip(name, data) as archive:
                limits.LOADED_BYTES.check(sum(member.file_size for member in archive.infolist()), name)
                formats = read_formatting(archive)
            limits.SHEET_CELLS.check(max((formatting.extent for formatting in formats.values()), default=0), name)
        book = fastexcel.read_excel(data)
        for label in book.sheet_names:
            texts = book.load_sheet(label, header_row=None, skip_rows=0, dtypes="string")
            if texts.height and texts.width and (texts.visible == "visible" or label.casefold() in asked):
                numbers = book.load_sheet(label, header_row=None, skip_rows=0, dtypes="float")
                title = name if len(book.sheet_names) == 1 else f"{name} [{label}]"
                sheets.append(_sheet(title, texts, pl.DataFrame(numbers), formats.get(label), layout))
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError, SyntaxError) as error:
        raise InputError(
            f"{name} cannot be read as a workbook: {str(error).splitlines()[0]}. "
            "Remove any password, or save it as CSV."
        ) from error
    return sheets


def _sheet(
    name: str, texts: fastexcel.ExcelSheet, numbers: pl.DataFrame, known: Formatting | None, layout: Layout
) -> Sheet:
    formatting, places = known or Formatting({}, [], 0, 0), [column.absolute_index for column in texts.selected_columns]
    columns = zip(pl.DataFrame(texts), numbers, places, strict=True)
    grid = pl.DataFrame([_as_shown(text, number, formatting.shown.get(place, {})) for text, number, place in columns])
    top = grid.head(HEADER_ROWS).fill_null("").rows()
    index, _ = find_header(top, layout)
    sheet = from_frame(name, grid.slice(index + 1), numbered("row", index + 2), top[index], texts.name)
    hidden = (
        header for header, at in zip(sheet.names, places, strict=True) if any(at in span for span in formatting.hidden)
    )
    return replace(sheet, hidden=frozenset(hidden), loses_percent_signs=not known, days_ahead=formatting.days_ahead)


def _as_shown(texts: pl.Series, numbers: pl.Series, shown: dict[int, str]) -> pl.Series:
    """As text a number keeps only nine decimals, a date gains a midnight, and a time of day gains a date."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    plain = texts.str.replace("^(1899-12-3[01]|1904-01-01) | 00:00:00$", "")
    cells = numbers.cast(pl.String).zip_with(rounded, plain).alias(texts.name)
    return cells.scatter(list(shown), list(shown.values())) if shown else cells
