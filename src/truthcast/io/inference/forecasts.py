"""Which column holds the forecasts, and whether they are chances of yes, chances of no, or amounts."""

import re

import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.headers import NEGATION, NUMBER, REMARK, plain, rank
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.layout import Layout, flag, roles_of_forecasts
from truthcast.io.numbers import LIST
from truthcast.io.outcomes import MEANINGS
from truthcast.questions.panel import UNRESOLVED, Panel

NEUTRAL = ("forecast", "prediction", "predicted", "pred", "estimate", "value")
"""Headers that suit a probability and an amount alike."""
CHANCE_OF_NO = re.compile(r"(p|prob|probability|chance|forecast|likelihood|percent)[\W_]*(of[\W_]*)?(no|false)\W*")
HARMLESS = re.compile("yes|no|true|it|will|that|happens?|of|to|in|as|a|from|between|and|or|scale|percent|pct|decimal")
PICKS = re.compile("(my|your)?(answer|pick|prediction|forecast|guess|call|vote|side|response|choice)")
COMMENTS = re.compile("(comment|note|remark|reason|reasoning|rationale|explanation)s?")


def claim_long(table: Survey, *, alone: bool) -> None:
    """The columns of a table with one row per forecast. It is `alone` if it must hold the outcomes too."""
    found, values = table.candidates("probability"), table.candidates("value")
    if alone and table.candidates("decision") and len(found + values) > 1:
        found = [column for column in found if column.key != "chance"]
    # Beside a confidence, a prediction of 1 or 0 is a pick.
    found = [column for column in found if not (column.key in NEUTRAL and column.is_yes_no)] or found
    # In a file that mixes kinds, each row fills one of the two columns.
    table.claim("probability", [column for column in found if not any(map(column.overlaps, table.having("value")))])
    table.claim("value", [column for column in values if not any(map(column.overlaps, table.having("probability")))])
    if table.having("value") or any(column.key in NEUTRAL for column in found):
        table.claim("quantile")
    if not table.having("value"):
        table.require("probability")


def settle_kind(table: Survey, outcomes: Survey, shape: str) -> dict[str, str | None]:
    """The layout's `kind` and `chance_of`."""
    columns, kind = table.having("probability", "value", "forecasts"), table.layout.kind
    is_open = shape != "long" or (len(columns) == 1 and columns[0].key in NEUTRAL and not columns[0].is_given)
    found = kind or (_kind(table, outcomes, shape, columns) if is_open and not outcomes.having("kind") else None)
    if shape == "long" and len(columns) == 1 and (is_open or kind):
        columns[0].roles = roles_of_forecasts(found)
    if not found and shape == "long" and re.match("cdf|cumulative", columns[0].key):
        found = "cdf"
    if found not in ("number", "date") and not table.having("value") and not outcomes.having("kind"):
        for column in outcomes.having("low", "high"):
            column.roles = ["info"]
    for chances in table.having("probability"):
        _refuse_spilt_decimals(table, chances)
        if not chances.is_given:
            _refuse_confidence_in_picks(table, chances)
    return {"kind": found, "chance_of": chance_of(table)}


def _kind(table: Survey, outcomes: Survey, shape: str, columns: list[Column]) -> str:
    """A kind is declared or plain from the input. Large numbers may be percentages, so their size settles nothing."""
    if table.having("quantile") or shape == "quantiles":
        return "number"
    if table.having("option") or shape == "options" or table.layout.scale or columns[0].mostly(LIST.match):
        return "probability"
    words = {word.lower() for column in outcomes.having("outcome") for word in column.values}
    words = {word for word in words if MEANINGS.get(word, 0) >= 0}  # neither open nor annulled
    is_yes_no = 2 * len(words & MEANINGS.keys()) >= len(words) > 0
    within_one = [0 <= number <= 1 for column in columns for number in column.numbers]
    in_words = is_yes_no and all(word[0].isalpha() for word in words)
    if outcomes.having("low") and not in_words:
        return "number"
    is_binary = MEANINGS.keys() >= words > set()
    too_large = [not 0 <= number <= 100 for column in columns for number in column.numbers]
    cells = [cell for column in columns for cell in column.cells if cell in column.values]
    if shape == "long" and (columns[0].key == "value" or {"observed", "true_value"} & set(table.sheet.headers)):
        if in_words or (is_binary and all(within_one)):
            return "probability"
        if not is_binary or any(too_large):
            return "number"
    elif words and not is_yes_no and all(map(NUMBER.fullmatch, words)) and 2 * sum(too_large) > len(too_large):
        return "number"
    else:
        is_signed = not words and any("%" in text for text in (*cells, *(column.header for column in columns)))
        if is_yes_no or is_signed or not cells or 2 * sum(within_one) >= len(within_one) > 0:
            return "probability"
    raise table.error(
        f"forecasts such as {cells[0]!r} could be chances in percent or amounts, and no outcome settles it. "
        "Pass --kind number (or date) for amounts, or --kind probability for chances."
    )


def doubt_open_questions(panel: Panel, layout: Layout, given: Layout) -> list[str]:
    """Under a header such as forecast, only an outcome shows that 72 is a chance. An open question has none."""
    headers = [name for name, roles in layout.roles().items() if "probability" in roles]
    is_guess = layout.scale == "percent" and not (given.scale or given.kind) and layout.kind == "probability"
    if not is_guess or not any(plain(name) in NEUTRAL and "%" not in name for name in headers):
        return []
    names = [str(panel.questions[at]) for at in (panel.outcomes == UNRESOLVED).nonzero()[0] if panel.widths[at] == 1]
    note = f"Read as chances in percent, like the resolved questions: {listed(names, 3)}."
    return [f"{note} If any is an amount, add a column headed kind, with number or yes/no."] * bool(names)


def chance_of(table: Survey) -> str | None:
    """A header that says more than "probability" may turn its meaning round."""
    for column in table.having("probability") if not table.layout.chance_of and not table.having("option") else ():
        if CHANCE_OF_NO.fullmatch(header := column.header.lower()):
            return "no"
        is_plain = all(map(HARMLESS.fullmatch, re.findall("[a-z]+", " ".join(REMARK.findall(header)))))
        is_negated = NEGATION.search(header) and "yes" not in header
        if is_negated or (not is_plain and rank("probability", column.key) is not None):
            remedy = "Pass --chance-of yes or --chance-of no."
            raise table.error(f"the header {column.header!r} could mean the chance of yes or of no. {remedy}")
    return table.layout.chance_of


def _refuse_confidence_in_picks(table: Survey, chance: Column) -> None:
    """Beside a pick of no, 0.9 may mean sure of no. A rounded forecast or an answer key beside it is harmless."""
    half, keys = 50 if max(chance.numbers, default=0) > 1 else 0.5, table.having("question")
    for pick in (column for column in table.free if PICKS.fullmatch(column.key) and column.is_yes_no):
        rows = zip(chance.cells, pick.cells, strict=True)
        against = chance.numbers_in(cell for cell, word in rows if MEANINGS.get(word.lower()) == 0)
        if max(against, default=0) > half and (min(against) >= half or table.varies(pick, keys)):
            raise table.error(
                f"{chance.name!r} could be the chance of yes or the chance that the {pick.name!r} is right. If it "
                f"is the chance of yes, pass {flag('probability', chance.name)}. Otherwise, on each row that says "
                f"no, take it from 1, and remove {pick.name!r}."
            )


def _refuse_spilt_decimals(table: Survey, chance: Column) -> None:
    """Unquoted, 0,9 fills the probability with 0 and the comment beside it with 9."""
    sheet, beside = table.sheet, table.columns[min(chance.index + 1, len(table.columns) - 1)]
    if beside.roles or not COMMENTS.fullmatch(beside.key) or sheet.types[chance.index] != pl.String:
        return
    text = pl.concat_str(sheet.text(chance.index), sheet.text(beside.index), separator=",").alias("text")
    is_split = pl.col("text").str.contains(r"^\s*[01],[0-9]+\s*$")
    for row, cells in sheet.collect(lambda rows: rows.select(text).with_row_index().filter(is_split).head(1)).rows():
        raise InputError(
            f"{sheet.name}, {sheet.places([row])[0]}: {cells} could be one probability with a decimal comma, or two "
            f"cells. Write it with a point, or pass --ignore {beside.name!r}."
        )
