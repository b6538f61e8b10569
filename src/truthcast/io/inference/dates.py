"""Which dates say when a forecast was made. A wrong or a missed one would let late forecasts be paid."""

import re

import polars as pl

from truthcast.io.inference.survey import CLOCK, Column, Survey
from truthcast.io.layout import CLOSES, DATES
from truthcast.io.times import parse_times

NO_DEADLINE = "(date|last)?(ask|open|start|began|creat|publish|post|add|updat|modif|expect|resol)"


def join_clocks(table: Survey, facts: Survey) -> None:
    """A date and a time of day in two columns, such as Submission date and Submission time, make one time."""
    for survey, role in [(table, "time"), *((facts, role) for role in DATES)]:
        days = {column.key.replace("date", "time"): column for column in survey.columns if "date" in column.key}
        for clock in (column for column in survey.columns if column.key in days and column.mostly(CLOCK.match)):
            pair = {clock, days[clock.key]}
            if pair & {*survey.candidates(role)} and all(column.roles in ([], [role]) for column in pair):
                for column in pair:
                    column.roles = [role]


def claim_time(table: Survey, facts: Survey) -> None:
    """The time is the date that differs within a question. Where none does, it matters only if questions close."""
    named, keys = [] if table.having("time") else table.candidates("time"), table.having("question")
    closes = named and (facts.having(*CLOSES, "resolved_at") or {*possible_deadlines(facts)} - {*named})
    moving = [column for column in named if (closes and len(named) == 1) or not keys or table.varies(column, keys)]
    likely = moving or [column for column in named if closes or column.key == "time"]
    if len(likely := [column for column in likely if column.key == "time"] or likely) > 1:
        raise table.rivalry("time", likely)
    table.claim("time", likely)


def possible_deadlines(table: Survey, time: Column | None = None) -> list[Column]:
    """Spare dates, one for each question. A start is one if forecasts came before it, as before a kick-off."""
    keys, found = table.having("question"), []
    for column in (column for column in table.free if keys and column.may_be_dates):
        if time and re.match("start|began", column.key):
            made, starts = (parse_times(pl.Series(c.cells), table.layout.date_order).times for c in (time, column))
            found += [column] * bool(made.min() < starts.min())
        elif not re.match(NO_DEADLINE, column.key):
            found.append(column)
    return [column for column in found if not table.varies(column, keys)]


def date_order(table: Survey) -> str | None:
    """In a table that holds the outcomes too, the forecasts' times and the questions' dates settle it together."""
    settled: dict[str, str] = {}
    cells = (cell for column in table.having("time", *DATES) for cell in column.values)
    days = {day[0] for cell in cells if (day := re.match(r"([0-9]{1,2}[-/.]){2}[0-9]+", cell))}
    if days and table.having("time") and table.having(*DATES):
        parse_times(pl.Series(sorted(days)), None, settled=settled)
    return table.layout.date_order or settled.get("date_order")
