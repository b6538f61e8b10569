"""What an .xlsx workbook shows but its cells' values leave out: errors, percent signs and hidden columns."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

BUILT_IN_PERCENT = {"9", "10"}


class Formatting(NamedTuple):
    """Rows and columns count from 0."""

    shown: dict[int, dict[int, str]]
    """By column and row. Errors would pass for blanks, and 100% for a 1 typed among percentages."""
    hidden: list[range]
    extent: int
    """How many cells the sheet has as a full rectangle, which is how it is loaded."""
    days_ahead: int


def read_formatting(book: ZipFile) -> dict[str, Formatting]:
    """By the name of the sheet. Empty unless the workbook is .xlsx."""
    members = {PurePosixPath(member).name: member for member in book.namelist()}

    def elements(file: str, path: str) -> list[Element]:
        return parse(book.open(members[file])).findall(path) if file in members else []

    formats = BUILT_IN_PERCENT | {
        style.get("numFmtId")
        for style in elements("styles.xml", "{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", style.get("formatCode", ""))  # a quoted % is only decoration
    }
    styles = elements("styles.xml", "{*}cellXfs/{*}xf")
    percent = {str(number) for number, style in enumerate(styles) if style.get("numFmtId") in formats}
    from_1904 = any(item.get("date1904") in ("1", "true") for item in elements("workbook.xml", "{*}workbookPr"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in elements("workbook.xml.rels", "*")}
    found = {}
    for sheet in elements("workbook.xml", "{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if member := members.get(files.get(link, "")):
            parts = (element for _, element in iterparse(book.open(member)))
            found[sheet.get("name", "")] = _read_sheet(parts, percent, 1462 * from_1904)
    return found


def _read_sheet(parts: Iterator[Element], percent: set[str], days_ahead: int) -> Formatting:
    shown: dict[int, dict[int, str]] = {}
    hidden, row, width, height = [], -1, 0, 0
    for part in parts:
        if part.tag.endswith("}col") and part.get("hidden") in ("1", "true"):
            hidden.append(range(int(part.get("min", 1)) - 1, int(part.get("max", 0))))
        elif part.tag.endswith("}row"):
            row, column = int(part.get("r", row + 2)) - 1, -1
            for cell in part:
                column = _column_number(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
                if len(cell):
                    width, height, kind = max(width, column + 1), max(height, row + 1), cell.get("t", "n")
                    if (kind == "e" or (kind == "n" and cell.get("s") in percent)) and (text := cell.findtext("{*}v")):
                        text = text if kind == "e" else f"{Decimal(repr(float(text))).scaleb(2).normalize():f}%"
                        shown.setdefault(column, {})[row] = text
            part.clear()
    return Formatting(shown, hidden, width * height, days_ahead)


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
