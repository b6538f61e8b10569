"""A table's shape: what its columns of numbers are named for."""

import re
from itertools import pairwise

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import listed
from truthcast.io.assembly.reshaping import level_of
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import FRACTION, Column, Survey, named, repeats
from truthcast.io.values.times import MONTH
from truthcast.questions.chances import SUM_TOLERANCE

PERIOD = re.compile(
    rf"(?i)^([0-9]{{1,2}}[ _-]?)?{MONTH}[ _,0-9-]*$|^(week|round|day)[ _]?[0-9]|^[0-9]+/[0-9]+$"
    r"|^x?(19|20)[0-9]{2}([ _-]?q?[0-9]+)?$|^x?[0-9]{1,4}([-/._][0-9]{1,4}){2}"
)


def infer_shape(table: Survey, facts: Survey) -> str:
    """What the table's columns of numbers are named for, or "long" if one column holds all the forecasts."""
    if table.having("probability", "value"):
        return "long"
    asked = {name for c in facts.columns if facts is not table and c.roles in ([], ["question"]) for name in c.values}
    questions = table.candidates("question", 2) or [c for c in table.candidates("question") if repeats([c])]
    questions = questions or [column for column in table.free if column.is_words and column.mostly(asked.__contains__)]
    people = table.candidates("forecaster")
    has_people = table.candidates("forecaster", 0) or [c for c in table.candidates("forecaster", 2) if c.is_words]
    numeric = [column for column in table.free if column.is_numbers and column not in questions + people]
    headers = {column.header for column in numeric}
    are_options = any(column.values & headers for column in facts.candidates("outcome"))
    if questions and has_people and are_options and sum_to_one(numeric):
        return "options"
    if table.candidates("probability") + table.candidates("value"):
        # With one row to a question and several columns of chances, a header such as P or Author settles nothing.
        is_wide = questions and not repeats(questions[:1]) and sum(c.mostly(FRACTION.fullmatch) for c in numeric) > 1
        is_long = has_people or table.candidates("quantile", 1) or any(c.name.startswith(PATH) for c in table.free)
        if is_long or (not is_wide and (people or table.candidates("probability", 1))):
            return "long"
    if not questions:
        has_names = has_people or (people and people[0].is_words and not table.candidates("outcome", 1))
        return "questions" if has_names or headers & asked else "forecasters"
    if not has_people and not (people and table.varies(people[0], questions[:1])):
        return "forecasters"
    # Options too may be called 0.25 and 0.5, but then each row sums to 1.
    levels = [column for column in table.free if level_of(column.header)]
    return "quantiles" if len(levels) > 1 and not sum_to_one(levels) else "options"


def sum_to_one(columns: list[Column]) -> bool:
    return len(columns) > 1 and _mostly_one(_totals(columns), SUM_TOLERANCE + 1e-9)


def _totals(columns: list[Column]) -> Floats:
    return np.atleast_1d(np.nansum([column.numbers for column in columns], axis=0))


def _mostly_one(totals: Floats, within: float = 1e-9) -> bool:
    misses = np.minimum(abs(totals - 1), abs(totals / 100 - 1))[totals > 0]
    return bool(2 * (misses <= within).sum() >= len(misses) > 0)


def refuse_other_shapes(table: Survey, columns: list[Column], shape: str, kind: str | None) -> None:
    """A shape that the headers suggested stands only if the values agree."""
    if not columns:
        raise table.error(
            f"no column holds forecasts; the header reads {listed(table.sheet.headers, 12)}. Give it the columns "
            "question, forecaster and probability, or a question column and one column per forecaster."
        )
    guessed = [column for column in columns if not column.is_given and not table.layout.shape]
    headers = {column.header for column in columns}
    dated = [column for column in guessed if PERIOD.match(column.name)]
    totals = _totals(columns if shape == "options" else [])
    for column in guessed if totals.any() and len(columns) > 2 and not _mostly_one(totals) else ():
        if column.numbers.min() > 0 and _mostly_one(totals - column.numbers):
            raise table.error(f"the options sum to 1 without {column.name!r}. Pass it to --ignore, or to --keep.")
    if shape == "options" and guessed and not sum_to_one(columns):
        problem = "Columns for options must sum to 1 on each row, and those for quantiles need headers such as p10."
        raise table.error(f"the header reads {named(table.columns)}.{table.lacking('probability')}\n{problem}")
    if shape == "forecasters" and 2 * len(dated) > len(columns):
        raise table.error(
            f"the columns {named(dated)} look like dates or rounds, not forecasters. Give each forecast a row with its "
            "forecaster and time. Or pass --shape questions, or --shape forecasters, if that is what they name."
        )
    for names, column in pairwise(table.columns) if shape == "forecasters" else ():
        is_standing = names.is_words and len(names.values) > 1 and names.values <= headers and not repeats([names])
        if is_standing and column in guessed and list(map(bool, names.cells)) == list(map(bool, column.cells)):
            raise table.error(f"{named([names, column])} look like a table of standings. Pass each to --ignore.")
    large = [column for column in guessed if kind == "probability" and column.is_numbers and not column.within(100)]
    if shape == "questions" and large:
        raise table.error(f"{named(large)} cannot hold probabilities. Pass each to --ignore.{as_long(table, shape)}")


def as_long(table: Survey, shape: str) -> str:
    """For a refusal that may come of a misjudged shape."""
    if shape == "long" or table.layout.shape:
        return ""
    lines = table.lacking("question", "forecaster", "probability")
    return f"\nIt was read as one column per {shape[:-1]}. If it has one row per forecast instead:{lines}"
