"""Which dates say when a forecast was made. A wrong or a missed one would let late forecasts be paid."""

import re

import numpy as np
import polars as pl

from truthcast.io.inference.survey import CLOCK, Column, Survey
from truthcast.io.layout import CLOSES, DATES
from truthcast.io.values.times import parse_times
from truthcast.questions.panel import NEVER

STARTS = re.compile("(date)?(start|began)")
NO_DEADLINE = re.compile("(date|last)?(ask|open|start|began|creat|publish|post|add|updat|modif|expect|resol)")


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


def possible_deadlines(table: Survey, first_forecast: float = np.inf) -> list[Column]:
    """Spare dates, one for each question. A start is among them if a forecast came before it, as before a kick-off."""
    keys = table.having("question")
    dates = [column for column in table.free if keys and column.may_be_dates]
    starts = [column for column in dates if STARTS.match(column.key) and first_forecast < earliest(table, column)]
    return [c for c in dates if (c in starts or not NO_DEADLINE.match(c.key)) and not table.varies(c, keys)]


def earliest(table: Survey, column: Column) -> float:
    return float(
        parse_times(pl.Series(sorted(column.values), dtype=pl.String), table.layout.date_order).times.min(initial=NEVER)
    )


def date_order(table: Survey) -> str | None:
    """In a table that holds the outcomes too, the forecasts' times and the questions' dates settle it together."""
    settled: dict[str, str] = {}
    cells = (cell for column in table.having("time", *DATES) for cell in column.values)
    days = {day[0] for cell in cells if (day := re.match(r"([0-9]{1,2}[-/.]){2}[0-9]+", cell))}
    if days and table.having("time") and table.having(*DATES):
        parse_times(pl.Series(sorted(days)), None, settled=settled)
    return table.layout.date_order or settled.get("date_order")
