"""Which column holds the forecasts, and whether they are chances of yes, chances of no, or amounts."""

import re
from dataclasses import replace

import polars as pl

from truthcast.io.headers import REMARK, rank
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.layout import Layout, flag
from truthcast.io.outcomes import MEANINGS

NEUTRAL = ("forecast", "prediction", "predicted", "pred", "estimate", "value")
"""Headers that suit a probability and an amount alike."""
CHANCE_OF_NO = re.compile(r"(p|prob|probability|chance|forecast|likelihood|percent)[\W_]*(of[\W_]*)?(no|false)\W*")
NEGATION = re.compile(r"\b(no|not|non|false|against|never|fail\w*|wrong)\b|n['’]t\b")
HARMLESS = set(
    [
        "yes",
        "no",
        "true",
        "it",
        "will",
        "that",
        "happens",
        "happen",
        "of",
        "to",
        "in",
        "as",
        "a",
        "from",
        "between",
        "and",
        "or",
        "scale",
        "percent",
        "pct",
    ]
)
PICKS = re.compile("(my|your)?(answer|pick|prediction|forecast|guess|call|vote|side|response|choice)")
COMMENTS = re.compile("(comment|note|remark|reason|reasoning|rationale|explanation)s?")


def claim_long(table: Survey, *, alone: bool) -> None:
    """The columns of a table with one row per forecast. It is `alone` if it must hold the outcomes too."""
    if not table.having("probability", "value"):
        found = table.candidates("probability")
        if alone and table.candidates("decision") and len(found + table.candidates("value")) > 1:
            found = [column for column in found if column.key != "chance"]
        # Beside a confidence, a prediction of 1 or 0 is a pick.
        found = [column for column in found if not (column.key in NEUTRAL and column.is_yes_no)] or found
        table.claim("probability", found)
    chances = table.having("probability")
    values = table.candidates("value")
    # In a file that mixes kinds, each row fills one of the two.
    table.claim("value", [c for c in values if not any(any(map(_both, c.cells, other.cells)) for other in chances)])
    if not table.having("value"):
        table.require("probability")
    if table.having("value") or chances[0].key in NEUTRAL:
        table.claim("quantile")


def _both(one: str, other: str) -> bool:
    return any(map(str.isdigit, one)) and any(map(str.isdigit, other))


def settle_kind(table: Survey, outcomes: Survey, layout: Layout) -> Layout:
    """A kind is declared or plain from the input. It is never guessed from the size of the numbers."""
    columns = table.having("probability", "value", "forecasts")
    named = {*layout.columns("probability"), *layout.columns("value"), *table.layout.roles()}
    is_open = layout.shape != "long" or (len(columns) == 1 and columns[0].key in NEUTRAL and not named)
    kind = layout.kind
    if is_open and not kind and not outcomes.having("kind"):
        kind = _kind(table, outcomes, layout, columns)  # type: ignore[assignment]
    if layout.shape == "long" and len(columns) == 1 and (is_open or layout.kind):
        columns[0].roles = {None: ["probability", "value"], "number": ["value"], "date": ["value"]}.get(
            kind, ["probability"]
        )
        if kind in ("number", "date"):
            table.claim("quantile")
    if not kind and re.match("cdf|cumulative", columns[0].key) and layout.shape == "long":
        kind = "cdf"
    if kind not in ("number", "date") and not table.having("value") and not outcomes.having("kind"):
        for column in outcomes.having("low", "high"):
            column.roles = ["info"]
    layout = replace(layout, kind=kind)
    if layout.shape != "long" or not (chances := table.having("probability")):
        return layout
    _refuse_spilt_decimals(table, chances[0])
    if not named:
        _refuse_confidence_in_picks(table, chances[0])
    return layout if table.having("option") else with_direction(table, chances[0], layout)


def _kind(table: Survey, outcomes: Survey, layout: Layout, columns: list[Column]) -> str:
    if table.having("quantile") or layout.shape == "quantiles":
        return "number"
    if table.having("option") or layout.shape == "options" or layout.scale:
        return "probability"
    words = {word.lower() for column in outcomes.having("outcome") for word in column.values}
    words = {word for word in words if MEANINGS.get(word, 0) >= 0}  # neither open nor annulled
    yes_or_no = bool(words) and 2 * len(words & MEANINGS.keys()) >= len(words)
    sizes = [number for column in columns for number in column.numbers]
    within_one = all(0 <= number <= 1 for number in sizes)
    signed = any("%" in cell for column in columns for cell in (column.header, *column.values))
    if layout.shape == "long" and (columns[0].key == "value" or (not within_one and "observed" in table.sheet.headers)):
        said_in_words = yes_or_no and all(word[0].isalpha() for word in words)
        is_chance = said_in_words or (words <= MEANINGS.keys() and yes_or_no and within_one)
        return "probability" if is_chance and not outcomes.having("low") else "number"
    if outcomes.having("low") and not yes_or_no:
        return "number"
    if yes_or_no or (not words and signed) or 2 * sum(0 <= number <= 1 for number in sizes) >= len(sizes) > 0:
        return "probability"
    if not any(column.values for column in columns):
        return "probability"
    example = next(cell for column in columns for cell in column.cells if cell in column.values)
    table.refuse(
        f"forecasts such as {example!r} could be chances in percent or amounts, and no yes/no outcome settles it. "
        "Pass --kind number (or date) for amounts, or --kind probability for chances."
    )


def with_direction(table: Survey, column: Column, layout: Layout) -> Layout:
    """A header that says more than "probability" may turn its meaning round."""
    header = column.header.lower()
    if layout.chance_of:
        return layout
    if CHANCE_OF_NO.fullmatch(header):
        return replace(layout, chance_of="no")
    remark = set(re.findall("[a-z]+", " ".join(REMARK.findall(header))))
    negated = NEGATION.search(header.replace("_", " ")) and "yes" not in header
    if negated or (remark - HARMLESS and rank("probability", column.key) is not None):
        table.refuse(
            f"the header {column.header!r} could mean the chance of yes or of no. Pass --chance-of yes or --chance-of no."
        )
    return layout


def _refuse_confidence_in_picks(table: Survey, chance: Column) -> None:
    """Beside a pick of no, 0.9 may mean sure of no. A rounded forecast or an answer key beside it is harmless."""
    half = 50 if max(chance.numbers, default=0) > 1 else 0.5
    for pick in table.free:
        if PICKS.fullmatch(pick.key) and pick.is_yes_no:
            cells = [
                cell for cell, word in zip(chance.cells, pick.cells, strict=True) if MEANINGS.get(word.lower()) == 0
            ]
            against = Column(0, "", "", cells, {""}).numbers
            if max(against, default=0) > half and (
                min(against) >= half or table.varies(pick, table.having("question"))
            ):
                table.refuse(
                    f"{chance.name!r} could be the chance of yes or the chance that the {pick.name!r} is right. If it "
                    f"is the chance of yes, pass {flag('probability', chance.name)}. Otherwise, on each row that says "
                    f"no, take it from 1, and remove {pick.name!r}."
                )


def _refuse_spilt_decimals(table: Survey, chance: Column) -> None:
    """Unquoted, 0,9 fills the probability with 0 and the comment beside it with 9."""
    sheet = table.sheet
    for beside in table.free:
        if (
            beside.index == chance.index + 1
            and COMMENTS.fullmatch(beside.key)
            and sheet.types[chance.index] == pl.String
        ):
            text = pl.concat_str(sheet.text(chance.index), sheet.text(beside.index), separator=",").alias("text")
            split = pl.col("text").str.contains(r"^\s*[01],[0-9]+\s*$")
            for row, cells in sheet.collect(
                lambda rows: rows.select(text).with_row_index().filter(split).head(1)
            ).rows():  # noqa: B023
                table.refuse(
                    f"on {sheet.places([row])[0]}, {cells} could be one probability with a decimal comma, or two cells. "
                    f"Write it with a point, or pass --ignore {beside.name!r}."
                )
