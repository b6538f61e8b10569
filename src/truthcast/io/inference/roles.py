"""Infer one layout. A guess stands only where the header and the values agree, and nothing else fits."""

from dataclasses import replace
from typing import Any

from truthcast.io.formats.headers import rank
from truthcast.io.formats.sheet import Sheet
from truthcast.io.inference.ambiguity import refuse_ambiguity
from truthcast.io.inference.dates import claim_time, date_order, join_clocks
from truthcast.io.inference.forecasts import PICKS, chance_of, claim_long, infer_kind
from truthcast.io.inference.keys import ROW_NUMBERS, claim_keys
from truthcast.io.inference.shapes import infer_shape
from truthcast.io.inference.survey import FRACTION, Survey, named
from truthcast.io.inference.wide import claim_wide
from truthcast.io.layout import DATES, OF_FORECASTS, OF_QUESTIONS, Layout


def infer_layout(sheet: Sheet, results: Sheet | None, given: Layout) -> Layout:
    """The layout, with a role for every column that has cells. `facts` is whichever table has the outcomes."""
    table = Survey(sheet, given, OF_FORECASTS if results else (*OF_FORECASTS, *OF_QUESTIONS))
    facts = Survey(results, given, OF_QUESTIONS, is_outcomes=True) if results else table
    if results:
        facts.claim("outcome")
        facts.require("outcome")
    _refuse_missing_header(table, facts)
    shape = given.shape or infer_shape(table, facts)
    if shape == "long":
        claim_long(table)
    if shape in ("long", "forecasters"):
        table.claim("option")
        facts.claim("option", None if table.having("option") else [])
    claim_keys(table, facts, shape)
    if shape != "questions":
        _claim_outcome(table, shape, is_needed=not results)
    kind = infer_kind(table, facts, shape)
    join_clocks(table, facts)
    for survey in [facts] * bool(results) + [table] * (shape != "questions"):
        _claim_facts(survey, kind)
    claim_time(table, facts)
    if shape != "long":
        claim_wide(table, facts, shape, kind)
    refuse_ambiguity(table, facts, shape)
    for column in table.having(*OF_QUESTIONS) if results else ():  # the outcomes alone describe the questions
        column.roles = [role for role in column.roles if role not in OF_QUESTIONS] or ["unused"]
    found: dict[str, Any] = {name: None for name in vars(given) if name.endswith("_column")}
    found |= {"shape": shape, "kind": kind, "chance_of": chance_of(table), "date_order": date_order(table)}
    return replace(given, role=_roles(table), outcomes_role=_roles(facts) if results else (), **found)


def _refuse_missing_header(table: Survey, facts: Survey) -> None:
    """Under no header that is known, a fraction or the name of a question shows that the first row is data."""
    asked = {name for column in facts.candidates("question") if facts is not table for name in column.values}
    is_question = table.columns[0].header in asked and table.columns[0].is_words
    is_data = is_question or any(FRACTION.fullmatch(column.header) for column in table.free)
    if is_data and not any(map(table.candidates, ("question", "forecaster", "outcome"))) and not table.layout.shape:
        raise table.error(f"its first row, {named(table.columns)}, looks like data. Add a header above it.")


def _claim_outcome(table: Survey, shape: str, *, is_needed: bool) -> None:
    """A header that only hints at the outcome needs values to match. Such values never pass unseen."""
    # Where the outcomes stand apart, Truth in a wide sheet is more likely a forecaster.
    weakest = 9 if is_needed and table.layout.kind == "number" else 2 if shape == "long" else int(is_needed)
    table.claim("outcome", table.candidates("outcome", weakest))
    if table.having("outcome"):
        return
    keys, options = table.having("question", "option"), {column.header for column in table.free if column.is_numbers}
    options |= {name for column in table.having("option") for name in column.values}
    spare = [column for column in table.free if column.is_yes_no or (column.is_words and column.values <= options)]
    spare = [c for c in spare if (is_needed or rank("outcome", c.key)) and not table.varies(c, keys)]
    # Beside a forecast, an answer could be the forecaster's own.
    hinted = [column for column in spare if shape != "long" or not PICKS.match(column.key)]
    table.claim("outcome", [column for column in table.candidates("outcome") if column in hinted])
    if is_needed and not table.having("outcome") and (found := [c for c in spare if len(c.values) > 1]):
        found[0].roles = ["forecasts"] * (shape == "forecasters" and found[0].is_numbers)
        raise table.doubt("outcome", found, "every question is open")


def _claim_facts(table: Survey, kind: str | None) -> None:
    """The dates and other columns that describe a question."""
    keys = table.having("question")
    for role in sorted(OF_QUESTIONS[1:], key=lambda role: role == "deadline"):
        # An end date is no deadline where another column is the close.
        found = table.candidates(role, 2 - len(table.having("closed_at", "scheduled_close_at")) * (role == "deadline"))
        if not table.is_outcomes and role not in DATES:
            found = [column for column in found if not table.varies(column, keys)]
        partner = {"chance": "decision", "low": "high", "high": "low"}.get(role, role)
        if table.candidates(partner) and (role not in ("low", "high") or kind in (None, "number", "date")):
            table.claim(role, found)


def _roles(table: Survey) -> list[str]:
    """A column that is the same throughout each question, or for each forecaster, is kept to split scores by.

    An empty one gets no role, so that a saved layout does not hide what is later put in it.
    """
    owners = [columns for columns in (table.having("question"), table.having("forecaster")) if columns]
    for column in filter(lambda column: column.values, table.free):
        is_steady = any(not table.varies(column, owner, quickly=True) for owner in owners)
        column.roles = ["info" if is_steady and column.key not in ROW_NUMBERS else "unused"]
    return [f"{column.name}={'+'.join(column.roles)}" for column in table.columns if column.roles]
