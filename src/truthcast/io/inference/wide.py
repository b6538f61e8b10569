"""Which columns of a wide sheet hold forecasts."""

import re

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import listed, quoted
from truthcast.io.headers import NUMBER
from truthcast.io.inference.helpers import MOST_ROWS, SUMMARY, find_helpers
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.layout import flag
from truthcast.io.numbers import parse_numbers
from truthcast.io.outcomes import meanings
from truthcast.io.reshaping import joined, level_of
from truthcast.io.times import DATE, MONTH

ROW_NUMBERS = ("", "unnamed0", "index", "id", "no", "nr", "number", "row")
PERIOD = (
    rf"(?i)([0-9]{{1,2}}[ _-]?)?{MONTH}[ _0-9-]*$|(week|round|day)[ _]?[0-9]"
    r"|(19|20)[0-9]{2}([ _-]?q?[0-9]+)?$|[0-9]+/[0-9]+$"
)


def refuse_if_forecaster(table: Survey, column: Column, role: str) -> None:
    """A header does not settle a role where the values are on the scale of the forecasters' beside them."""
    others = [other for other in table.free if other is not column and other.is_numbers]
    sizes = [number for other in others for number in other.numbers]
    most = 100 if 2 * sum(size > 1 for size in sizes) > len(sizes) else 1
    is_chance = all(0 <= number <= most for number in column.numbers) and not column.is_yes_no
    if column.is_numbers and not column.is_given and (is_chance or table.layout.kind == "number"):
        raise table.error(
            f"the column {column.name!r} could be a forecaster, like {listed([other.name for other in others], 3)}, "
            f"or each row's {role}. Pass --keep {column.name!r} or {flag(role, column.name)}."
        )


def claim_wide(table: Survey, outcomes: Survey, shape: str) -> list[str]:
    """Every column of numbers that has no other role holds forecasts, unless it is a helper. Returns notes."""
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
    vouched = asked | {column.name for column in columns if column.is_given}
    _refuse_other_shapes(table, columns, noun)
    for column in columns:
        if column.name != column.header:
            problem = f"repeats the header {column.header!r}" if column.header else "has numbers but no header"
            raise table.error(
                f"{column.name} {problem}. Give each {noun} one named column, or pass --ignore {column.name!r}."
            )
        if shape in ("questions", "options") and re.fullmatch(SUMMARY, column.name) and column.name not in vouched:
            _refuse_helpers(table, {column.name: "a summary of the others"}, "column", noun)
    if shape == "questions":
        _refuse_helper_rows(table, outcomes, columns)
    return _leave_out_helper_columns(table, outcomes, columns) if shape == "forecasters" else []


def _numbers_rows(column: Column, asked: set[str]) -> bool:
    numbers = [int(cell) for cell in column.cells if cell.isdecimal()]
    counts = numbers == sorted(set(numbers)) or (not column.index and len(set(numbers)) == len(numbers))
    return column.key in ROW_NUMBERS and column.is_whole and counts and column.name not in asked


def _refuse_other_shapes(table: Survey, columns: list[Column], noun: str) -> None:
    header, keys = f"the header reads {listed(table.sheet.headers, 12)}", table.having("question", "option")
    if not columns:
        raise table.error(
            f"no column holds forecasts; {header}. Give it the columns question, forecaster and probability, "
            "or a question column and one column per forecaster."
        )
    if table.layout.shape or all(column.is_given for column in columns):
        return
    repeated = noun == "forecaster" and 2 * table.repeats(keys) >= len(table.sheet.top) > 0
    words = [column for column in table.free if column.values and repeated and table.varies(column, keys)]
    are_revisions = table.having("time") and not words and len(columns) > 1
    if (repeated and not are_revisions) or (noun == "option" and len(columns) == 1):
        raise table.error(
            f"each row seems to be one forecast, but {header}. Name the columns with --forecaster-column and "
            "--probability-column. If it has a column per forecaster instead, name each column that tells "
            "its questions apart with --question-column, or pass --shape forecasters."
        )
    dated = [column.name for column in columns if DATE.match(column.name) or re.match(PERIOD, column.name)]
    if noun == "forecaster" and 2 * len(dated) > len(columns):
        raise table.error(
            f"the columns {listed(dated, 3)} look like dates or rounds, not forecasters. Give each forecast a row with "
            "its forecaster and time. Or pass --shape questions, or --shape forecasters, if that is what they name."
        )


def _leave_out_helper_columns(table: Survey, outcomes: Survey, columns: list[Column]) -> list[str]:
    sheet, names = table.sheet, [column.name for column in columns]
    vouched = {column.name for column in columns if column.is_given}
    grid = _numbers(sheet.top[:, [column.index for column in columns]])
    if outcomes is table:
        words = [sheet.top[:, column.index] for column in table.having("outcome")]
        happened = _happened(words[0], table) if words else np.full(len(grid), np.nan)
    else:
        happened = _look_up(sheet.top.select(joined(sheet, _keys(table), typed=False)).to_series(), outcomes)
    is_chance = table.layout.kind not in ("number", "date")
    sure, doubtful = find_helpers(names, grid, happened, vouched, is_chance=is_chance)
    doubtful |= dict.fromkeys(sheet.hidden & set(names) - vouched - sure.keys(), "a hidden calculation")
    binary = [c.name for c in columns if c.is_yes_no and len(c.numbers) > 1 and c.name not in vouched]
    if binary and not outcomes.having("outcome"):
        raise table.error(
            f"no column is headed outcome, and {listed(binary)} could be it or a forecaster, holding only 0 and 1. "
            f"Pass {flag('outcome', binary[-1])} or --keep {binary[-1]!r}."
        )
    _refuse_helpers(table, doubtful, "column", "forecaster")
    for column in columns:
        column.roles = ["unused"] if column.name in sure else column.roles
    found = "; ".join(f"{quoted(name)} is {why}" for name, why in sure.items())
    return [f"Not ranked, being calculated from other cells: {found}. --keep would count one."] if sure else []


def _refuse_helper_rows(table: Survey, outcomes: Survey, columns: list[Column]) -> None:
    """In a form's responses, it is rows that could be an answer key or an average."""
    sheet, columns, who = table.sheet, columns[:MOST_ROWS], table.having("forecaster")[0].index
    cells = sheet.collect(lambda rows: rows.select(sheet.text(at) for at in (who, *(c.index for c in columns))))
    cells = cells.filter(~pl.first().str.strip_chars().is_in([*table.layout.ignore, ""]))
    asked = pl.Series([column.header for column in columns])
    happened = np.full(len(asked), np.nan) if outcomes is table else _look_up(asked, outcomes)
    names, is_chance = cells[:, 0].str.strip_chars().to_list(), table.layout.kind not in ("number", "date")
    sure, doubtful = find_helpers(names, _numbers(cells[:, 1:]).T, happened, {*table.layout.keep}, is_chance=is_chance)
    _refuse_helpers(table, sure | doubtful, "row", "forecaster")


def _refuse_helpers(table: Survey, doubts: dict[str, str], part: str, noun: str) -> None:
    if first := next(map(quoted, doubts), None):
        lines = [f"the {part} {quoted(name)} could be a {noun} or {why}." for name, why in doubts.items()]
        remedy = f"Pass --ignore {first} to leave it out, or --keep {first} to count it."
        raise table.error("\nAlso, ".join(lines[:20]) + f"\n{remedy}" + " Do so for each." * (len(lines) > 1))


def _keys(table: Survey) -> list[int]:
    return [column.index for column in table.having("question")]


def _numbers(cells: pl.DataFrame) -> Floats:
    texts = pl.concat(cells.get_columns()).fill_null("").str.strip_chars()
    values = parse_numbers(texts, may_be_large=False)[0]
    return np.where(np.isfinite(values), values, np.nan).reshape(cells.width, -1).T


def _happened(words: pl.Series, outcomes: Survey) -> Floats:
    words = words.fill_null("").str.strip_chars()
    if outcomes.layout.kind in ("number", "date"):
        return parse_numbers(words, may_be_large=True)[0]
    return np.where((senses := meanings(words)) >= 0, senses, np.nan)


def _look_up(questions: pl.Series, outcomes: Survey) -> Floats:
    sheet, outcome = outcomes.sheet, outcomes.having("outcome")[0].index
    key = joined(sheet, _keys(outcomes)).str.strip_chars()
    known = sheet.collect(lambda rows: rows.select(key=key, word=sheet.text(outcome)).drop_nulls().unique("key"))
    words = questions.replace_strict(known["key"], known["word"], default=None, return_dtype=pl.String)
    return _happened(words, outcomes)
