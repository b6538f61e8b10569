"""Which columns of a wide sheet hold forecasts."""

import re

from truthcast._runtime.wording import listed
from truthcast.io.headers import NUMBER
from truthcast.io.inference.helpers import SUMMARY
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.layout import flag
from truthcast.io.reshaping import level_of
from truthcast.io.times import DATE, MONTH

ROW_NUMBERS = ("", "unnamed0", "index", "id", "no", "nr", "number", "row")
PERIOD = (
    rf"(?i)([0-9]{{1,2}}[ _-]?)?{MONTH}[ _0-9-]*$|(week|round|day)[ _]?[0-9]"
    r"|(19|20)[0-9]{2}([ _-]?q?[0-9]+)?$|[0-9]+/[0-9]+$"
)


def could_be_forecasts(table: Survey, column: Column) -> bool:
    """Whether its values are on the scale of the numbers beside them."""
    sizes = sorted(n for other in _beside(table, column) for n in other.numbers) or [0]
    usual = sizes[len(sizes) // 2]
    most = 1 if usual <= 1 else 100
    is_amount = table.layout.kind == "number" or usual > 100
    return column.is_numbers and (is_amount or all(0 <= number <= most for number in column.numbers))


def _beside(table: Survey, column: Column) -> list[Column]:
    return [other for other in table.free if other is not column and other.is_numbers and not other.is_yes_no]


def refuse_if_forecaster(table: Survey, column: Column, role: str) -> None:
    """A header does not settle a role where the values could be a forecaster's."""
    if could_be_forecasts(table, column) and not (column.is_given or column.is_yes_no):
        others = listed([other.name for other in _beside(table, column)], 3)
        raise table.error(
            f"the column {column.name!r} could be a forecaster, like {others}, or each row's {role}. "
            f"Pass --keep {column.name!r} or {flag(role, column.name)}."
        )


def claim_wide(table: Survey, outcomes: Survey, shape: str) -> None:
    """Every column of numbers that has no other role holds forecasts."""
    noun, asked = shape[:-1], {name for column in outcomes.having("question") for name in column.values}
    known = [number for column in table.free if column.header in asked for number in column.numbers]
    top = 1 if max(known, default=0) <= 1 else 100
    for column in table.free:
        if shape == "questions" and known and column.header not in asked and table.layout.kind in (None, "probability"):
            # It is an open question, unless it is something like an age or a comment.
            holds_forecasts = column.is_numbers and min(column.numbers, default=0) <= top
            holds_forecasts = holds_forecasts and not _numbers_rows(column, asked)
        elif column.is_dates:
            holds_forecasts = table.layout.kind == "date"
        elif column.values:
            holds_forecasts = any(map(NUMBER.fullmatch, column.values)) and not _numbers_rows(column, asked)
        else:
            holds_forecasts = bool(column.header) and not table.sheet.is_all_in_top
        column.roles = ["forecasts"] * bool(holds_forecasts and (noun != "quantile" or level_of(column.header)))
    columns = table.having("forecasts")
    _refuse_other_shapes(table, columns, shape)
    for column in columns:
        if column.name != column.header:
            problem = f"repeats the header {column.header!r}" if column.header else "has numbers but no header"
            raise table.error(
                f"{column.name} {problem}. Give each {noun} one named column, or pass --ignore {column.name!r}."
            )
        is_vouched = column.is_given or column.name in asked
        if shape in ("questions", "options") and re.fullmatch(SUMMARY, column.name) and not is_vouched:
            raise table.error(
                f"the column {column.name!r} could be a {noun} or a summary of the others. "
                f"Pass --ignore {column.name!r} to leave it out, or --keep {column.name!r} to count it."
            )


def _numbers_rows(column: Column, asked: set[str]) -> bool:
    numbers = [int(cell) for cell in column.cells if cell.isdecimal()]
    counts = numbers == sorted(set(numbers)) or (not column.index and len(set(numbers)) == len(numbers))
    return column.key in ROW_NUMBERS and column.is_whole and counts and column.name not in asked


def _refuse_other_shapes(table: Survey, columns: list[Column], shape: str) -> None:
    """A shape that the headers suggested stands only if the values agree."""
    if not columns:
        raise table.error(
            f"no column holds forecasts; the header reads {listed(table.sheet.headers, 12)}. Give it the columns "
            "question, forecaster and probability, or a question column and one column per forecaster."
        )
    if table.layout.shape or all(column.is_given for column in columns):
        return
    keys = table.having("forecaster") if shape == "questions" else table.having("question", "option")
    words = [column for column in table.free if column.values and table.varies(column, keys)]
    is_timed, has_many = bool(table.having("time")), not words and len(columns) > 1
    are_revisions = (is_timed or has_many) if shape == "questions" else (is_timed and has_many)
    if shape == "options":
        is_doubted = len(columns) == 1 or not sum_to_one(columns)
        remedy = "Columns for options must sum to 1 on each row, and columns for quantiles need headers such as p10."
    else:
        is_doubted = shape != "quantiles" and 2 * table.repeats(keys) >= len(table.sheet.top) > 0 and not are_revisions
        remedy = f"If it has a column for each {shape[:-1]} instead, pass --shape {shape}" + (
            ", or each column that tells its questions apart to --question-column." if shape == "forecasters" else "."
        )
    if is_doubted:
        table.require("question", "forecaster", "probability", otherwise=remedy)
    dated = [column.name for column in columns if DATE.match(column.name) or re.match(PERIOD, column.name)]
    if shape == "forecasters" and 2 * len(dated) > len(columns):
        raise table.error(
            f"the columns {listed(dated, 3)} look like dates or rounds, not forecasters. Give each forecast a row with "
            "its forecaster and time. Or pass --shape questions, or --shape forecasters, if that is what they name."
        )


def sum_to_one(columns: list[Column]) -> bool:
    """On some row, as the chances of a question's options do."""
    totals = (sum(Column.numbers_in(row)) for row in zip(*(column.cells for column in columns), strict=True))
    return any(min(abs(total - 1), abs(total / 100 - 1)) <= 0.03 for total in totals)
