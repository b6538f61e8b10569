"""Which dates say when a forecast was made. A wrong or a missed one would let late forecasts be paid."""

import re

import polars as pl

from truthcast.io.inference.survey import CLOCK, Survey
from truthcast.io.layout import CLOSES, DATES
from truthcast.io.times import parse_times

NO_DEADLINE = "(date|last)?(ask|open|start|began|creat|publish|post|add|updat|modif|expect|resol)"
LATE = "late forecasts would count"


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
    """The time is the date that differs within a question. Where none does, it is the one with a time's header."""
    keys, named = facts.having("question"), table.candidates("time")
    deadlines = [c for c in facts.free if keys and c.is_dates and c not in named and not re.match(NO_DEADLINE, c.key)]
    deadlines = [column for column in deadlines if not facts.varies(column, keys)]
    if not table.having("time"):
        closes, keys = facts.having(*CLOSES, "resolved_at") or deadlines, table.having("question")
        others = [c for c in table.free if closes and c.is_dates and c not in named and table.layout.kind != "date"]
        is_only = closes and len(named + others) == 1 and named  # which spares a look at the whole table
        moving = [column for column in named + others if is_only or not keys or table.varies(column, keys)]
        likely = [c for c in named if c in moving] or [c for c in named if closes or c.key == "time"]
        likely = [column for column in likely if column.key == "time"] or likely
        rivals = [c for c in others if c in moving and not (likely and re.match("start|began", c.key))]
        if rivals and not likely:
            raise table.doubt("time", rivals[-1], LATE)
        if len(likely + rivals) > 1:
            raise table.rivalry("time", likely + rivals)
        table.claim("time", likely)
    if table.having("time") and not facts.having(*CLOSES):
        for column in table.having(*CLOSES):
            raise table.error(
                f"the column {column.name!r} looks like a deadline, but deadlines are read from the outcomes. "
                f"Move it there, or {LATE}; or pass --ignore {column.name!r}."
            )
        for column in deadlines:
            raise facts.doubt("closed_at", column, LATE)


def date_order(table: Survey) -> str | None:
    """In a table that holds the outcomes too, the forecasts' times and the questions' dates settle it together."""
    settled: dict[str, str] = {}
    cells = (cell for column in table.having("time", *DATES) for cell in column.values)
    days = {day[0] for cell in cells if (day := re.match(r"([0-9]{1,2}[-/.]){2}[0-9]+", cell))}
    if days and table.having("time") and table.having(*DATES):
        parse_times(pl.Series(sorted(days)), None, settled=settled)
    return table.layout.date_order or settled.get("date_order")
