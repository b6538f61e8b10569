"""Infer one layout. A guess stands only where the header and the values agree, and nothing else fits."""

from dataclasses import replace
from typing import Any

from truthcast._runtime.wording import listed
from truthcast.io.headers import rank
from truthcast.io.inference.dates import claim_time, date_order, refuse_unused_deadlines
from truthcast.io.inference.forecasts import PICKS, claim_long, settle_kind
from truthcast.io.inference.keys import claim_keys
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import FRACTION, Column, Survey
from truthcast.io.inference.wide import ROW_NUMBERS, claim_wide, refuse_if_forecaster, sum_to_one
from truthcast.io.layout import DATES, OF_FORECASTS, OF_QUESTIONS, Layout, flag
from truthcast.io.reshaping import level_of
from truthcast.io.sheet import Sheet


def infer_layout(sheet: Sheet, results: Sheet | None, given: Layout) -> Layout:
    """The layout, with a role for every column that has cells."""
    table = Survey(sheet, given, OF_FORECASTS if results else (*OF_FORECASTS, *OF_QUESTIONS))
    apart = Survey(results, given, OF_QUESTIONS, is_outcomes=True) if results else None
    if apart:
        apart.claim("outcome")
        apart.require("outcome")
    shape = given.shape or _shape(table, apart)
    if shape == "long":
        claim_long(table, alone=not apart)
    if shape in ("long", "forecasters") and table.claim("option"):
        if shape == "forecasters" and not table.varies(table.having("option")[0], table.columns[:1]):
            refuse_if_forecaster(table, table.having("option")[0], "option")
        if apart:
            apart.claim("option")
    claim_keys(table, apart, shape)
    if apart:
        _claim_facts(apart, "outcomes")
    if shape != "questions":
        _claim_facts(table, shape)
    claim_time(table, apart or table, shape)
    refuse_unused_deadlines(table, apart)
    for column in table.having(*OF_QUESTIONS) if apart else ():  # the outcomes alone describe the questions
        column.roles = [role for role in column.roles if role not in OF_QUESTIONS] or ["unused"]
    if shape != "long":
        claim_wide(table, apart or table, shape)
    if shape != "questions" and not (apart or table.having("outcome")):
        _claim_outcome_by_values(table, shape)
    found: dict[str, Any] = {name: None for name in vars(given) if name.endswith("_column")}
    found |= {"shape": shape, "date_order": date_order(table), **settle_kind(table, apart or table, shape)}
    if found["kind"] == "number" and shape != "long" and not given.kind:  # which changes what the columns could be
        return infer_layout(sheet, results, replace(given, kind="number"))
    return replace(given, role=_roles(table), outcomes_role=_roles(apart) if apart else (), **found)


def _shape(table: Survey, apart: Survey | None) -> str:
    """What the table's columns of numbers are named for, or "long" if one column holds all the forecasts."""
    asked = set().union(*(column.values for column in apart.free + apart.having("question"))) if apart else set()
    questions = table.candidates("question", 2) or [c for c in table.candidates("question") if table.repeats([c])]
    questions = questions or [c for c in table.columns if c.mostly(asked.__contains__) and not c.is_numbers]
    people = table.candidates("forecaster")
    has_people = table.candidates("forecaster", 0) + [c for c in table.candidates("forecaster", 2) if not c.is_numbers]
    happened = {word for column in (apart or table).candidates("outcome", 1) for word in column.values}
    numeric = [column for column in table.free if column.is_numbers and column not in questions + people]
    has_options = questions and has_people and happened & {column.header for column in numeric} and sum_to_one(numeric)
    if table.having("probability", "value") or (not has_options and _is_long(table, questions, bool(has_people))):
        return "long"
    if not questions:
        has_names = people and not (people[0].is_numbers or table.candidates("outcome", 1))
        heads_questions = any(column.header in asked and column.is_numbers for column in table.columns)
        return "questions" if has_people or has_names or heads_questions else "forecasters"
    if not has_people and not (people and table.varies(people[0], questions[:1]) and not table.candidates("time")):
        return "forecasters"
    # Options too may be called 0.25 and 0.5, but then each row sums to 1.
    levels = [column for column in table.free if level_of(column.header)]
    return "quantiles" if len(levels) > 1 and not sum_to_one(levels) else "options"


def _is_long(table: Survey, questions: list[Column], has_people: bool) -> bool:
    if not table.candidates("probability") + table.candidates("value"):
        return False
    if has_people or table.candidates("quantile", 1) or any(column.name.startswith(PATH) for column in table.free):
        return True
    # With one row to a question and several columns of chances, a header such as P or Author settles nothing.
    chances = [column for column in table.free if column.mostly(FRACTION.fullmatch)]
    is_wide = questions and not table.repeats(questions[:1]) and len(chances) > 1
    return not is_wide and bool(table.candidates("forecaster") + table.candidates("probability", 1))


def _claim_facts(table: Survey, shape: str) -> None:
    """The outcome, dates and other columns that describe a question."""
    keys = table.having("question")
    for role in sorted(OF_QUESTIONS, key=lambda role: role == "deadline"):
        # Beside forecasts an answer could be the forecaster's own, and Y could be a forecaster or an option.
        # An end date is no deadline where another column is the close.
        closes = len(table.having("closed_at", "scheduled_close_at"))
        weakest = {"outcome": {"long": 2, "outcomes": 3}.get(shape, 1), "deadline": 2 - closes}.get(role, 9)
        partner = {"chance": "decision", "low": "high", "high": "low"}.get(role, role)
        found = table.candidates(role, weakest) if table.candidates(partner) and not table.having(role) else []
        if shape != "outcomes" and role not in ("outcome", *DATES):
            found = [column for column in found if not table.varies(column, keys)]
        if shape in ("forecasters", "options"):
            found = [column for column in found if _holds_no_forecasts(table, column, role)]
        table.claim(role, found)
    # Among several columns that name a question, these two say when it was asked and when it was known.
    if len(keys) > 1 and {"forecastdate", "targetenddate"} <= {column.key for column in keys if not column.roles[1:]}:
        for column in keys:
            role = {"forecastdate": "deadline", "targetenddate": "resolved_at"}.get(column.key, "series")
            column.roles += [role] * all(other in keys for other in table.having(role))


def _claim_outcome_by_values(table: Survey, shape: str) -> None:
    """With no other outcome, a column that says yes to some questions and no to others must not pass unseen."""
    found = [column for column in table.suiting("outcome") if len(column.values) > 1]
    found = [c for c in found if not c.is_given and not table.varies(c, table.having("question", "option"))]
    # Beside one person's forecast, an answer could be their own.
    if len(found) == 1 and rank("outcome", found[0].key) == 3 and not (shape == "long" and PICKS.match(found[0].key)):
        found[0].roles = ["outcome"]
    elif found:
        name, other = "HEADER" if found[1:] else found[0].name, "--keep" if found[0].roles else "--ignore"
        raise table.error(
            f"no column is headed outcome, but {listed([column.name for column in found])} could be it, holding only "
            f"yes and no, or 1 and 0. Pass {flag('outcome', name)}, or {other} {name!r} if it is not."
        )


def _holds_no_forecasts(table: Survey, column: Column, role: str) -> bool:
    """Beside forecasters' names, a header such as weight may be one more of them."""
    is_number = table.layout.kind in ("number", "date")
    if role == "outcome":
        is_chance = column.is_numbers and not column.is_yes_no and max(column.numbers, default=0) <= 100
        return not rank(role, column.key) or is_number or not is_chance
    if role in ("low", "high"):
        return is_number or bool(table.candidates("kind"))
    mostly_one = role == "weight" and 2 * sum(cell in ("1", "1.0") for cell in column.cells) >= len(column.cells)
    if role != "chance" and column.key != "questionweight" and not mostly_one:
        refuse_if_forecaster(table, column, role)
    return True


def _roles(table: Survey) -> list[str]:
    """A column that is the same throughout each question, or for each forecaster, is kept to split scores by.

    An empty one gets no role, so that a saved layout does not hide what is later put in it.
    """
    owners = [columns for columns in (table.having("question"), table.having("forecaster")) if columns]
    for column in filter(lambda column: column.values, table.free):
        is_steady = any(not table.varies(column, owner, quickly=True) for owner in owners)
        column.roles = ["info" if is_steady and column.key not in ROW_NUMBERS else "unused"]
    return [f"{column.name}={'+'.join(column.roles)}" for column in table.columns if column.roles]
