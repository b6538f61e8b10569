"""Which column holds the forecasts, and whether they are chances of yes, chances of no, or amounts."""

import re

import numpy as np

from truthcast._runtime.wording import listed
from truthcast.io.assembly.outcomes import MEANINGS
from truthcast.io.formats.headers import NEGATION, NUMBER, REMARK, plain
from truthcast.io.inference.survey import Column, Survey
from truthcast.io.layout import Layout, roles_of_forecasts
from truthcast.questions.panel import UNRESOLVED, Panel

NEUTRAL = ("forecast", "prediction", "predicted", "pred", "estimate", "value")
"""Headers that suit a probability and an amount alike."""
CHANCE_OF_NO = re.compile(r"(p|prob|probability|chance|forecast|likelihood|percent)[\W_]*(of[\W_]*)?(no|false)\W*")
HARMLESS = re.compile(
    "yes|no|true|it|will|that|the|event|happens?|occurs?|of|to|in|as|a|from|between|and|or|e|g|required|optional"
    "|scale|percent(age)?|pct|decimal|fraction|prob(ability)?|chance"
)
PICKS = re.compile("(my|your)?(answer|pick|prediction|forecast|guess|call|vote|side|response|choice)")


def claim_long(table: Survey) -> None:
    """The column of forecasts in a table with one row for each."""
    found = table.candidates("probability")
    # Beside a confidence, a prediction of 1 or 0 is a pick. Beside a decision, a chance is its action's.
    found = [column for column in found if not (column.key in NEUTRAL and column.is_yes_no)] or found
    found = [column for column in found if not (column.key == "chance" and table.candidates("decision"))] or found
    # A file that mixes kinds has both of these columns, and each row fills one.
    for role, columns in (("probability", found), ("value", table.candidates("value"))):
        taken = np.isfinite([column.numbers for column in table.having("probability", "value")]).any(axis=0)
        table.claim(role, [column for column in columns if not (taken & np.isfinite(column.numbers)).any()])
    if table.having("value") or any(column.key in NEUTRAL for column in found):
        table.claim("quantile")
    else:
        table.require("probability")


def infer_kind(table: Survey, facts: Survey, shape: str) -> str | None:
    """What the forecasts are. None leaves it to the roles of their columns, or to each question's own kind."""
    columns = table.having("probability", "value")
    kind: str | None = table.layout.kind
    is_open = shape != "long" or (len(columns) == 1 and columns[0].key in NEUTRAL and not columns[0].is_given)
    if not kind and is_open and not facts.candidates("kind"):
        kind = _kind(table, facts, shape, columns)
    if len(columns) == 1 and (is_open or kind):
        columns[0].roles = roles_of_forecasts(kind)
    if kind or is_open or not table.having("probability") or table.having("value"):
        return kind
    return "cdf" if re.match("cdf|cumulative", columns[0].key) else "probability"


def _kind(table: Survey, facts: Survey, shape: str, columns: list[Column]) -> str:
    """A kind is declared or plain from the input. 72 may be a percentage, so its size settles nothing."""
    if table.having("quantile") or shape == "quantiles":
        return "number"
    columns = columns or [c for c in table.columns if c.roles in ([], ["forecasts"]) and c.is_numbers]
    if table.having("option") or shape == "options" or table.layout.scale or not any(c.is_numbers for c in columns):
        return "probability"
    words = {word.lower() for column in facts.having("outcome") for word in column.values}
    words = {word for word in words if MEANINGS.get(word, 0) >= 0}  # neither open nor annulled
    is_yes_no = 2 * len(words & MEANINGS.keys()) >= len(words) > 0
    if is_yes_no and not all(map(NUMBER.fullmatch, words)):
        return "probability"
    if (shape == "long" or facts is not table) and facts.candidates("low") and facts.candidates("high"):
        return "number"
    are_fractions, are_small = (2 * sum(column.within(top) for column in columns) >= len(columns) for top in (1, 100))
    is_binary = MEANINGS.keys() >= words > set()
    if shape == "long" and {"value", "observed", "truevalue"} & {c.key for c in columns + table.having("outcome")}:
        if not (is_binary and are_small):  # outcomes of 1 and 0 may be amounts too
            return "number"
        if are_fractions:
            return "probability"
    elif words and not is_binary and not are_small:
        return "number"
    elif (
        is_yes_no
        or are_fractions
        or (not words and any("%" in text for c in columns for text in (c.header, *c.values)))
    ):
        return "probability"
    raise table.error(
        f"forecasts such as {min(columns[0].values)!r} are not fractions, and no outcome says yes or no. "
        "Pass --kind number for amounts, or --kind probability for chances in percent."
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
        if (NEGATION.search(header) and "yes" not in header) or not (is_plain or column.is_given):
            raise table.error(
                f"the header {column.header!r} could change what its numbers mean. If they are chances, say of what, "
                "with --chance-of yes or --chance-of no."
            )
    return table.layout.chance_of
