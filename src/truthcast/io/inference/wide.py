"""Which columns of a wide table hold forecasts."""

import re

import numpy as np

from truthcast.io.assembly.reshaping import level_of
from truthcast.io.formats.headers import NUMBER
from truthcast.io.inference.keys import ROW_NUMBERS
from truthcast.io.inference.shapes import refuse_other_shapes
from truthcast.io.inference.survey import Column, Survey, named, repeats
from truthcast.io.layout import flag

ERROR = re.compile(r"#[A-Z/0]+[!?]$")


def claim_wide(table: Survey, facts: Survey, shape: str, kind: str | None) -> None:
    """Every column of numbers that has no other role holds forecasts."""
    noun, asked = shape[:-1], {name for column in facts.having("question") for name in column.values}
    for column in table.free:
        # A word among numbers is for the strict reader to refuse. An empty column may be filled further down.
        is_numeric = not column.is_words or any(NUMBER.fullmatch(cell) or ERROR.match(cell) for cell in column.values)
        is_filled = column.values or (column.header and not table.sheet.is_all_in_top)
        is_forecast = kind == "date" if column.is_dates else is_filled and is_numeric
        is_forecast = is_forecast and not _numbers_rows(column, asked)
        column.roles = ["forecasts"] * bool(is_forecast and (noun != "quantile" or level_of(column.header)))
    columns = table.having("forecasts")
    known = [column for column in columns if column.header in asked and shape == "questions"]
    sure = [column for column in known or columns if column.is_numbers and not column.is_yes_no]
    top = 1 if 2 * sum(column.within(1) for column in sure) >= len(sure) > 0 else 100
    for column in columns if known and kind == "probability" else ():  # an open question, or an age or a comment
        if not (column.header in asked or column.is_given or (column.is_numbers and column.within(top))):
            column.roles = []
    refuse_other_shapes(table, table.having("forecasts"), shape, kind)
    for column in table.having("forecasts"):
        if column.name != column.header:
            problem = f"repeats the header {column.header!r}" if column.header else "has numbers but no header"
            raise table.error(
                f"{column.name} {problem}. Name each {noun} once, in one header row, or pass --ignore {column.name!r}."
            )
    for column in table.columns if shape in ("forecasters", "options") else ():
        if _could_be_forecasts(table, column, top if kind != "number" else np.inf):
            raise table.error(
                f"the column {column.name!r} could be a {noun}, like {named(table.having('forecasts'))}, or each "
                f"row's {column.roles[0]}. Pass --keep {column.name!r} or {flag(column.roles[0], column.name)}."
            )


def _could_be_forecasts(table: Survey, column: Column, top: float) -> bool:
    """Beside forecasters' names, a header such as weight may be one more of them."""
    if column.is_given or column.is_yes_no or not column.is_numbers or (column.numbers > top).any():
        return False
    if column.roles == ["weight"]:
        return column.key != "questionweight" and 2 * (column.numbers == 1).sum() < len(column.cells)
    if column.roles == ["option"]:
        return not repeats(table.having("question"))
    return bool({*column.roles} - {"question", "forecaster", "forecasts", "outcome", "chance", "low", "high"})


def _numbers_rows(column: Column, asked: set[str]) -> bool:
    numbers = [int(cell) for cell in column.cells if cell.isdecimal()]
    counts = numbers == sorted(set(numbers)) or (not column.index and len(set(numbers)) == len(numbers))
    return column.key in ROW_NUMBERS and column.mostly(str.isdecimal) and counts and column.name not in asked
