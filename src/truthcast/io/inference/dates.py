"""Which dates say when a forecast was made. A wrong or a missed one would let late forecasts be paid."""

import re
from collections.abc import Sequence

import polars as pl

from truthcast.io.inference.survey import CLOCK, Column, Survey
from truthcast.io.inference.wide import refuse_if_forecaster
from truthcast.io.layout import CLOSES, DATES, flag
from truthcast.io.times import parse_times

NO_DEADLINE = "(date|last)?(ask|open|start|began|creat|publish|post|add|updat|modif|expect|resol)"


def claim_time(table: Survey, outcomes: Survey, shape: str) -> None:
    _join_clocks(table, ["time"])
    _join_clocks(outcomes, DATES)
    if table.having("time"):
        return
    named, keys = table.candidates("time"), table.having("question")
    for column in named if shape == "forecasters" else ():
        refuse_if_forecaster(table, column, "time")
    are_forecasts = table.layout.kind == "date" and shape != "long"
    others = [column for column in table.free if column.is_dates and column not in named and not are_forecasts]
    # A lone column of dates cannot be both the time and the deadline.
    may_close = [column for column in _possible_deadlines(outcomes) if column not in named]
    has_close = bool(outcomes.having(*CLOSES, "resolved_at") or (may_close and {*named, *others} - {*may_close}))
    # A date that is the same throughout each question describes the question, if another date does not.
    is_only = has_close and len(named) == 1 and not others
    moving = [column for column in named + others if not keys or is_only or table.varies(column, keys)]
    likely = [column for column in named if column in moving] or [c for c in named if has_close or c.key == "time"]
    likely = [column for column in likely if column.key == "time"] or likely
    rivals = [c for c in moving if has_close and c not in named and not (likely and re.match("start|began", c.key))]
    if rivals and not likely:
        raise table.error(
            f"the column {rivals[-1].name!r} holds dates. If it is when each forecast was made, late forecasts would "
            f"count without it. Pass {flag('time', rivals[-1].name)} to use it, or --ignore {rivals[-1].name!r}."
        )
    if len(likely + rivals) > 1:
        raise table.rivalry("time", likely + rivals)
    table.claim("time", likely)


def _join_clocks(table: Survey, roles: Sequence[str]) -> None:
    """A date and a time of day in two columns, such as Submission date and Submission time, make one time."""
    days = {column.key.replace("date", "time"): column for column in table.columns if "date" in column.key}
    for clock in table.columns:
        if (day := days.get(clock.key)) and clock.mostly(CLOCK.match):
            for role in roles:
                if {day, clock} & {*table.candidates(role)} and {*day.roles, *clock.roles} <= {role}:
                    day.roles, clock.roles = [role], [role]


def refuse_unused_deadlines(table: Survey, apart: Survey | None) -> None:
    outcomes = apart or table
    if not table.having("time") or outcomes.having(*CLOSES):
        return
    for column in table.having(*CLOSES):
        raise table.error(
            f"the column {column.name!r} looks like a deadline, but deadlines are read from the outcomes. "
            f"Move it there, or late forecasts would count; or pass --ignore {column.name!r}."
        )
    for column in _possible_deadlines(outcomes):
        raise outcomes.error(
            f"the column {column.name!r} holds dates. If it is the deadline, late forecasts would count without "
            f"it. Pass {flag('closed_at', column.name)} to use it, or --ignore {column.name!r}."
        )


def _possible_deadlines(outcomes: Survey) -> list[Column]:
    keys = outcomes.having("question")
    dates = [column for column in outcomes.free if keys and column.is_dates and not re.match(NO_DEADLINE, column.key)]
    return [column for column in dates if not outcomes.varies(column, keys)]


def date_order(table: Survey) -> str | None:
    """In a table that holds the outcomes too, the forecasts' times and the questions' dates settle it together."""
    settled: dict[str, str] = {}
    cells = (cell for column in table.having("time", *DATES) for cell in column.values)
    days = {day[0] for cell in cells if (day := re.match(r"([0-9]{1,2}[-/.]){2}[0-9]+", cell))}
    if days and table.having("time") and table.having(*DATES):
        parse_times(pl.Series(sorted(days)), None, settled=settled)
    return table.layout.date_order or settled.get("date_order")
