"""A spreadsheet of questions, turned into the boxes that the form for one question would have held."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from truthcast.io.formats.headers import plain
from truthcast.io.values.names import unified
from truthcast.io.values.times import zone_in_header
from truthcast.questions.kinds import YES_NO_WORDS
from truthcast.server import bodies
from truthcast.server.organiser.boxes import Boxes, RefusedBoxes
from truthcast.server.organiser.drafting import read_question
from truthcast.server.organiser.sheets import Columns, PastedSheet, WrittenTime, read_times

COLUMNS: Columns = {
    "title": ("question text", "question title"),
    "closes": (
        *("close", "closes at", "closes on", "close date", "closing", "closing date"),
        *("deadline", "due", "due date", "scheduled close", "scheduled close at", "closed at"),
    ),
    "close time": ("closing time", "due time"),
    "kind": ("type", "question type"),
    "options": ("choices", "answers", "possible answers"),
    "low": ("lowest", "min", "minimum", "earliest", "range min"),
    "high": ("highest", "max", "maximum", "latest", "range max"),
    "order": (),
    "ordered": (),
    "details": ("description",),
    "background": (),
    "criteria": ("resolution criteria", "how it will be resolved"),
    "group": (),
    "series": (),
    "weight": (),
    "expected": ("expected at", "outcome expected", "expected resolution"),
}
_KINDS = {
    **dict.fromkeys(("yesno", "yesorno", "binary", "yn", "truefalse"), "yes-no"),
    **dict.fromkeys(("choice", "multiplechoice", "options", "categorical"), "choice"),
    **dict.fromkeys(("ordered", "ordinal"), "ordered"),
    **dict.fromkeys(("number", "numeric", "quantile", "quantiles", "point"), "number"),
    "date": "date",
}
_TIME_COLUMNS = ("closes", "expected", "low", "high")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class DraftedRow(NamedTuple):
    place: str
    title: str
    question: bodies.NewQuestion | None
    problems: list[str]


class DraftedSheet(NamedTuple):
    rows: list[DraftedRow]
    needs_date_order: bool
    ends_of_days: bool
    """Whether some close gave no time of day."""


def draft_questions(sheet: PastedSheet, form: Mapping[str, str], now: int) -> DraftedSheet:
    """`form` gives the time zone, the order of day and month, and the close of rows that have none."""
    if "title" not in sheet.headings or not sheet.rows:
        raise RefusedBoxes({"sheet": "Start with a row of headings, among them “Question”, and then the questions."})
    for heading in sheet.headings.values():
        if zone_in_header(heading) is not None:
            problem = f"Take the time zone out of the heading “{heading}”, and choose it under Time zone."
            raise RefusedBoxes({"sheet": problem})
    whole = [row | {"closes": _with_its_time(row)} for row in sheet.rows]
    for column in sheet.headings.keys() & {"group", "series"}:  # Weather and weather would otherwise count as two
        names = pl.Series([row[column] for row in whole])
        whole = [row | {column: name} for row, name in zip(whole, unified(names, preferred=names), strict=True)]
    order = form.get("date_order") if form.get("date_order") in ("dmy", "mdy") else None
    times = read_times([row.get(column, "") for row in whole for column in _TIME_COLUMNS], order)
    rows = []
    for place, cells in zip(sheet.places, whole, strict=True):
        boxes = Boxes(_as_boxes(cells, sheet.headings, times, form))
        _refuse_strays(boxes, cells, times)
        try:
            rows.append(DraftedRow(place, cells["title"], read_question(boxes, now), []))
        except RefusedBoxes as error:
            rows.append(DraftedRow(place, cells["title"], None, list(error.problems.values())))
    closes = [times[row["closes"]].iso for row in whole if row["closes"]]
    ambiguous = any(time.ambiguous for time in times.values())
    return DraftedSheet(rows, ambiguous or order is not None, any(map(_DAY.fullmatch, closes)))


def _with_its_time(row: Mapping[str, str]) -> str:
    """The close may be in one column or two. A workbook puts a date in 1899 before a lone time of day."""
    return f"{row.get('closes', '')} {re.sub(r'^1899-12-3[01] ?', '', row.get('close time', ''))}".strip()


def _as_boxes(
    cells: Mapping[str, str], headings: Mapping[str, str], times: Mapping[str, WrittenTime], form: Mapping[str, str]
) -> dict[str, str]:
    iso = {column: times[cells[column]].iso if cells.get(column) else "" for column in _TIME_COLUMNS}
    options = _options(cells.get("options") or cells.get("order", ""))
    close = _moment(iso["closes"], f"{headings.get('closes', '')} {headings.get('close time', '')}")
    return {
        **cells,
        "kind": _kind(cells, options, iso["low"]),
        "guesses": "one" if plain(cells.get("kind", "")) == "point" else "",
        "options": "\n".join(options),
        "details": "\n\n".join(filter(None, map(cells.get, ("details", "background", "criteria")))),
        "earliest": iso["low"],
        "latest": iso["high"],
        "closes": close or form.get("closes", ""),
        "expected": _moment(iso["expected"], headings.get("expected", "")),
        "zone": form.get("zone", ""),
    }


def _moment(iso: str, heading: str) -> str:
    """A day with no time lasts to its end, as a deadline does."""
    moment = f"{iso}T23:59:00" if _DAY.fullmatch(iso) else iso
    in_utc = re.search(r"\b(UTC|GMT)\b", heading) and re.fullmatch(r"[\d-]+T[\d:.]+", moment)
    return f"{moment}+00:00" if in_utc else moment


def _options(cell: str) -> list[str]:
    """
    >>> [_options(cell) for cell in ("Red | Green, or blue", "Under 1,000,More", '["A", "B"]', "Yes/No")]
    [['Red', 'Green, or blue'], ['Under 1,000', 'More'], ['A', 'B'], []]
    """
    if re.fullmatch(r"(?i)yes\W+(or )?no", cell):
        return []
    if cell.startswith('["'):  # as the API takes them
        with suppress(ValueError, RecursionError):
            return list(map(str, json.loads(cell)))
    separator = next((re.escape(mark) for mark in "\n|;" if mark in cell), r",(?!\d{3}\b)")
    return [option.strip() for option in re.split(separator, cell) if option.strip()]


def _kind(cells: Mapping[str, str], options: list[str], low: str) -> str:
    ranged = "date" if _DAY.fullmatch(low) else "number"
    if cells.get("order") or YES_NO_WORDS.get(cells.get("ordered", "").casefold()):
        return "ordered"
    if declared := cells.get("kind"):
        return ranged if plain(declared) == "point" else _KINDS.get(plain(declared), declared)
    return "choice" if options else ranged if cells.get("low") or cells.get("high") else "yes-no"


def _refuse_strays(boxes: Boxes, cells: Mapping[str, str], times: Mapping[str, WrittenTime]) -> None:
    """A cell that the row's kind has no use for is a mistake somewhere, so it is not passed over."""
    kind = boxes.text("kind")
    if boxes.text("options") and kind in ("yes-no", "number", "date"):
        boxes.refuse("options", "It has options, but its kind takes none. Change one or the other.")
    if (cells.get("low") or cells.get("high")) and kind in ("yes-no", "choice", "ordered"):
        boxes.refuse("low", "It has a range, which only a number or a date takes. Change one or the other.")
    for column in _TIME_COLUMNS:
        if cells.get(column) and times[cells[column]].ambiguous:
            boxes.refuse(column, f"“{cells[column]}” could have the day or the month first. Say which below.")
