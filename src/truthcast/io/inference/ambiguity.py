"""A guess stands only if nothing else fits. These checks look at the columns that the guesses left over."""

import re
from itertools import compress
from operator import methodcaller

import polars as pl

from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import MEANINGS
from truthcast.io.formats.headers import rank
from truthcast.io.inference.dates import STARTS, earliest, possible_deadlines
from truthcast.io.inference.forecasts import PICKS
from truthcast.io.inference.keys import ROW_NUMBERS
from truthcast.io.inference.shapes import as_long
from truthcast.io.inference.sheets import PATH
from truthcast.io.inference.survey import Column, Survey, named, repeats
from truthcast.io.layout import CLOSES, flag

COMMENTS = re.compile("comment|note|remark|reason|rationale|explanation")
LATE = "late forecasts would count"


def refuse_ambiguity(table: Survey, facts: Survey, shape: str) -> None:
    _other_times(table, facts)
    _other_deadlines(table, facts)
    spare = [c for c in table.free if c.values and not (c.is_dates or c.key in ROW_NUMBERS or COMMENTS.match(c.key))]
    _other_keys(table, facts, shape, spare)
    for column in table.having("forecaster"):
        _other_forecasters(table, column, spare)
    for column in table.having("probability"):
        _spilt_decimals(table, column)
        _other_halves(table, column)
        _other_meanings(table, column, spare)
    for column in facts.having("outcome"):
        _other_statuses(facts, column)


def _other_times(table: Survey, facts: Survey) -> None:
    """Where questions close, a date that differs within one could be when each forecast was made."""
    time, keys = table.having("time"), table.having("question")
    closes = facts.having(*CLOSES, "resolved_at")
    if any(column.is_given for column in time) or not (closes or possible_deadlines(facts)):
        return
    dates = [c for c in table.free if c.may_be_dates and not (time and STARTS.match(c.key))]
    people = tuple(column.key for column in table.having("forecasts") if column.key)
    rivals = [c for c in dates if not keys or table.varies(c, keys) or (not time and c.key.startswith(people))]
    if rivals:
        raise table.rivalry("time", time[:1] + rivals) if time else table.doubt("time", rivals, LATE)


def _other_deadlines(table: Survey, facts: Survey) -> None:
    """Where forecasts have times, a date for each question could be its deadline, unless that is plainly headed."""
    closes = facts.having(*CLOSES)
    if not table.having("time") or any(c.is_given or (rank("deadline", c.key) or 0) < 2 for c in closes):
        return
    for column in (table.having(*CLOSES) or possible_deadlines(table)) if table is not facts and not closes else ():
        raise table.error(
            f"the column {column.name!r} looks like a deadline, but deadlines are read from the outcomes. "
            f"Move it there, or {LATE}; or pass --ignore {column.name!r}."
        )
    if not any(column.may_be_dates for column in facts.free):
        return
    first = earliest(table, table.having("time")[0])
    found = possible_deadlines(facts, first)
    if found and not closes:
        raise facts.doubt("deadline", found, LATE)
    if sooner := [column for column in found if first < earliest(facts, column) < earliest(facts, closes[0])]:
        raise facts.rivalry("deadline", closes + sooner)


def _other_keys(table: Survey, facts: Survey, shape: str, spare: list[Column]) -> None:
    """Where many rows repeat their keys, a key may have been missed, or the shape misjudged.

    With times they may be revisions. Then it takes a column of recurring words that could name the question.
    """
    keys = table.having("question", "forecaster", "option", "quantile")
    if 3 * repeats(keys) < max(len(table.sheet.top), 1):
        return
    found = [column for column in spare if column.fits("question") and repeats([*keys, column]) < repeats(keys)]
    if table.having("time") and (shape != "forecasters" or table.layout.shape):
        found = [c for c in found if c.is_words and 2 * len(c.values) <= len(c.cells) and not repeats([*keys, c])]
        found = [column for column in found if column.key in {other.key for other in facts.free}]
    elif shape != "long" and not (found or table.layout.shape):
        columns = [column for column in table.having("forecasts") if not column.is_given]
        found = [c for c in columns if c.fits("question") and (not table.having("time") or len(columns) == 1)]
    if found:
        raise table.error(
            f"many rows have the same {named(keys)}, and differ in {named(found)}. If that is part of the question's "
            "name, pass each part to --question-column. If it names the forecaster or the option, pass it to "
            "--forecaster-column or --option-column. Otherwise pass it to --ignore." + as_long(table, shape)
        )


def _other_forecasters(table: Survey, chosen: Column, spare: list[Column]) -> None:
    """Another column of names is a rival if it splits what passed for one forecaster, and would serve as well."""
    tier, parts = rank("forecaster", chosen.key), table.having("question", "option", "quantile")
    if chosen.is_given or tier in (0, 1):
        return
    repeated, filled = repeats([*parts, chosen]), [cell != "" for cell in chosen.cells]

    def is_rival(column: Column) -> bool:
        if rank("forecaster", column.key) is not None and repeats([column]):
            return True
        if not column.fits("forecaster") or column.is_yes_no or not all(compress(column.cells, filled)):
            return False
        if tier == 2 and chosen.key != "model" and not column.name.startswith(PATH):  # User says enough
            return False
        is_one_off = parts and len(parts[0].values) > 1 and 3 * repeats([column]) < sum(filled)
        if is_one_off:  # names recur from one question to the next
            return False
        serves = bool(parts) and column.is_words and repeats([*parts, column]) <= repeated < repeats(parts)
        return serves or repeats([*parts, chosen, column]) < repeated

    if rivals := [column for column in spare if is_rival(column) and table.varies(column, [chosen])]:
        raise table.rivalry("forecaster", [chosen, *rivals])


def _other_meanings(table: Survey, chance: Column, spare: list[Column]) -> None:
    """A number may be confidence in something else on its row. Beside a pick of no, 0.9 may mean sure of no.

    A rounded forecast or an answer key beside it is harmless.
    """
    half, keys = 0.5 if chance.within(1) else 50, table.having("question")
    is_confidence = chance.key == "confidence" and not table.having("option")
    for other in spare if not chance.is_given else ():
        is_pick = PICKS.fullmatch(other.key)
        is_few = other.is_words and len(other.values) <= max(3, len(other.cells) / 2)
        if other.mostly(lambda word: word.lower() in MEANINGS):
            against = chance.numbers[[MEANINGS.get(word.lower()) == 0 for word in other.cells]]
            is_doubted = (against > half).any() and (is_pick or is_confidence)
            is_doubted = is_doubted and (not (against < half).any() or table.varies(other, keys))
        elif is_few and (is_pick or is_confidence):
            is_doubted = not (chance.numbers < half).any() and table.varies(other, keys)
            is_doubted = is_doubted and table.varies(other, table.having("forecaster"))
        elif is_confidence and other.within(100) and table.varies(other, keys):
            raise table.rivalry("probability", [chance, other])
        else:
            continue
        if is_doubted:
            raise table.error(
                f"{chance.name!r} could be the chance of yes or the chance that the {other.name!r} is right. If it "
                f"is the chance of yes, pass {flag('probability', chance.name)}. Otherwise, on each row that says "
                f"no, take it from 1, and remove {other.name!r}."
            )


def _other_halves(table: Survey, chance: Column) -> None:
    """Where files or records head the probability in two ways, some people would seem to have skipped everything."""
    for other in table.free:
        if rank("probability", other.key) is None or any(map(all, zip(chance.cells, other.cells, strict=True))):
            continue
        first, second = (table.sheet.trimmed(column.index).fill_null("") != "" for column in (chance, other))
        if table.sheet.collect(methodcaller("select", first.filter(second).mean())).item() == 0:
            problem = f"some rows fill {chance.name!r} and others {other.name!r}."
            raise table.error(f"{problem} Head them alike, or pass --ignore {other.name!r}.")


def _spilt_decimals(table: Survey, chance: Column) -> None:
    """Unquoted, 0,9 fills the probability with 0 and the comment beside it with 9."""
    sheet, beside = table.sheet, table.columns[min(chance.index + 1, len(table.columns) - 1)]
    if beside.roles or not COMMENTS.match(beside.key) or sheet.types[chance.index] != pl.String:
        return
    text = pl.concat_str(sheet.text(chance.index), sheet.text(beside.index), separator=",").alias("text")
    is_split = pl.col("text").str.contains(r"^\s*[01],[0-9]+\s*$")
    for row, cells in sheet.collect(lambda rows: rows.select(text).with_row_index().filter(is_split).head(1)).rows():
        raise InputError(
            f"{sheet.name}, {sheet.places([row])[0]}: {cells} could be one probability with a decimal comma, or two "
            f"cells. Write it with a point, or pass --ignore {beside.name!r}."
        )


def _other_statuses(facts: Survey, outcome: Column) -> None:
    """An outcome of 0 may only hold the place of one that has not come."""
    for status in (column for column in facts.free if column.key.endswith(("status", "state", "resolved"))):
        least = 1 if status.key.endswith("resolved") else 0  # only there does no mean open
        for word, result in zip(status.cells, outcome.cells, strict=True):
            is_decided = result in outcome.values and MEANINGS.get(result.lower(), 0) >= 0
            if is_decided and word in status.values and MEANINGS.get(word.lower(), 1) < least:
                raise facts.error(
                    f"a question has the outcome {result!r}, though its {status.name!r} says {word!r}. Leave that "
                    f"outcome blank, or write annulled. If the outcomes are right, pass --ignore {status.name!r}."
                )
