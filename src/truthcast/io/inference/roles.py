"""Infer one layout. A guess stands only where the header and the values agree, and nothing else fits."""

import re
from dataclasses import replace

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.headers import rank
from truthcast.io.inference.dates import claim_time, refuse_unused_deadlines
from truthcast.io.inference.forecasts import claim_long, settle_kind
from truthcast.io.inference.keys import claim_keys
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.inference.wide import ROW_NUMBERS, claim_wide, refuse_if_forecaster
from truthcast.io.layout import DATES, OF_FORECASTS, OF_QUESTIONS, Layout, flag
from truthcast.io.reshaping import level_of
from truthcast.io.sheet import Sheet


def infer_layout(sheet: Sheet, results: Sheet | None, given: Layout) -> tuple[Layout, list[str]]:
    """The layout, with a role for every column, and notes on the columns that it leaves out."""
    table = Survey(sheet, given, OF_FORECASTS if results else (*OF_FORECASTS, *OF_QUESTIONS))
    apart = results and Survey(results, given, ("question", "option", *OF_QUESTIONS), is_outcomes=True)
    surveys = [table, apart] if apart else [table]
    _check_named(surveys, given)
    if apart:
        apart.claim("outcome")
        apart.require("outcome")
    shape = given.shape or _shape(table, apart)
    if shape == "long":
        claim_long(table, alone=not apart)
    if shape in ("long", "forecasters"):
        table.claim("option")
    if apart and table.having("option"):
        apart.claim("option")
    claim_keys(table, apart, shape)
    for survey in surveys if shape != "questions" else surveys[1:]:
        _claim_facts(survey, shape if survey is table else "outcomes")
    claim_time(table, apart or table, shape)
    refuse_unused_deadlines(table, apart)
    for column in table.having(*OF_QUESTIONS) if apart else ():
        column.roles = [role for role in column.roles if role not in OF_QUESTIONS] or ["unused"]
    layout, notes = replace(given, shape=shape), []  # type: ignore[arg-type]
    if shape != "long":
        layout, notes = claim_wide(table, apart or table, layout)
    layout = settle_kind(table, apart or table, layout)
    for survey in surveys:
        _sort_the_rest(survey)
    roles = [[f"{column.name}={'+'.join(column.roles)}" for column in survey.columns] for survey in surveys]
    options = {name: None for name in vars(given) if name.endswith("_column")}
    return replace(layout, role=roles[0], outcomes_role=roles[1] if apart else (), **options), notes  # type: ignore[arg-type]


def _check_named(surveys: list[Survey], layout: Layout) -> None:
    for role in (*OF_FORECASTS, *OF_QUESTIONS):
        where = surveys if role == "question" else surveys[:1] if role in OF_FORECASTS else surveys[-1:]
        for name in layout.columns(role):
            if not any(survey.called(name) for survey in where):
                headers = listed([name for survey in where for name in survey.sheet.names], 30)
                raise InputError(f"{flag(role, name)}: {where[0].sheet.name} has no column {name!r}, only {headers}.")


def _shape(table: Survey, apart: Survey | None) -> str:
    """What the table's columns of numbers are named for, or "long" if one column holds all the forecasts."""
    questions, people = table.candidates("question", 2), table.candidates("forecaster")
    numbers = table.candidates("probability") + table.candidates("value")
    if table.having("probability", "value") or table.candidates("probability", 1) or (people and numbers):
        return "long"
    if numbers and (table.candidates("quantile", 1) or any(column.name.startswith(PATH) for column in table.free)):
        return "long"
    asked = set().union(*(column.values for column in apart.free + apart.having("question"))) if apart else set()
    numeric = [column for column in table.columns if column.is_numbers]
    named_in_rows = any(column.mostly(asked.__contains__) and not column.is_numbers for column in table.columns)
    if not questions and not named_in_rows and any(column.header in asked for column in numeric):
        return "questions"
    if table.having("forecaster") or (
        people and not people[0].is_numbers and rank("forecaster", people[0].key) in (0, 1, 2)
    ):
        has_question = questions or named_in_rows or (table.candidates("question") and table.repeats(people[:1]))
        return _options_or_quantiles(table) if has_question else "questions"
    if people and questions and table.varies(people[0], questions[:1]) and not table.candidates("time"):
        return _options_or_quantiles(table)
    if people and rank("forecaster", people[0].key) == 0:
        return _options_or_quantiles(table) if questions else "questions"
    is_form = people and not (questions or named_in_rows or table.candidates("outcome", 1) or people[0].is_numbers)
    return "questions" if is_form else "forecasters"


def _options_or_quantiles(table: Survey) -> str:
    """Options too may be called 0.25 and 0.5, but then each row sums to 1."""
    levels = [column for column in table.free if level_of(column.header)]
    total = sum(float(cell) for column in levels if re.fullmatch(r"[0-9]*\.?[0-9]+", cell := "".join(column.cells[:1])))
    return "quantiles" if len(levels) > 1 and min(abs(total - 1), abs(total / 100 - 1)) > 0.03 else "options"


def _claim_facts(table: Survey, shape: str) -> None:
    """The outcome, dates and other columns that describe a question."""
    keys = table.having("question")
    for role in sorted(OF_QUESTIONS, key=lambda role: role == "deadline"):
        closes = len(table.having("closed_at", "scheduled_close_at"))
        # Beside forecasts an answer could be the forecaster's own, and Y could be a forecaster or an option.
        weakest = {"outcome": {"long": 2, "outcomes": 3}.get(shape, 1), "deadline": 2 - closes}.get(role, 9)
        found = table.candidates(role, weakest)
        if table.having(role) or not found or (role == "chance" and not table.having("decision")):
            continue
        if role in ("low", "high") and not (table.candidates("low") and table.candidates("high")):
            continue
        if shape not in ("outcomes", "forecasters"):
            own = [] if role != "outcome" else table.having("option")
            exact = role in ("outcome", *DATES)
            found = [c for c in found if (exact and not rank(role, c.key)) or not table.varies(c, keys + own)]
        if shape == "forecasters":
            found = [column for column in found if _is_no_forecaster(table, column, role)]
        table.claim(role, found)
    for role, key in {"deadline": "forecastdate", "resolved_at": "targetenddate"}.items():
        for column in keys if len(keys) > 1 and not table.having(role) else ():
            column.roles += [role] * (column.key == key and column.is_dates)
    if len(keys) > 1 and any("deadline" in column.roles for column in keys) and not table.having("series"):
        for column in keys:
            column.roles += ["series"] * (not column.is_dates)


def _is_no_forecaster(table: Survey, column: Column, role: str) -> bool:
    """Beside forecasters' names, a header such as weight may be one more of them."""
    is_number = table.layout.kind in ("number", "date")
    if role == "outcome":
        return not rank(role, column.key) or is_number or not column.is_numbers or column.is_yes_no
    if role in ("low", "high"):
        return is_number or bool(table.candidates("kind"))
    mostly_one = role == "weight" and 2 * sum(cell in ("1", "1.0") for cell in column.cells) >= len(column.cells)
    if role != "chance" and column.key != "questionweight" and not mostly_one:
        refuse_if_forecaster(table, column, role)
    return True


def _sort_the_rest(table: Survey) -> None:
    """A column that is the same throughout each question, or for each forecaster, is kept to split scores by."""
    keys = table.having("question")
    owners = [columns for columns in (keys, table.having("forecaster")) if columns]
    for column in table.free:
        describes = column.values and column.key not in ROW_NUMBERS and len(table.columns) < 200
        steady = describes and any(not table.varies(column, owner, quickly=True) for owner in owners)
        column.roles = ["info" if steady else "unused"]
