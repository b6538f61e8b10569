"""Columns and rows that would change who wins if they were taken at face value."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from truthcast._runtime.wording import quoted
from truthcast.errors import InputError
from truthcast.io.headers import FORECASTS, OUTCOMES, ROW_NUMBERS, flag, names_of, plain
from truthcast.io.layout import Layout
from truthcast.io.numbers import is_missing
from truthcast.io.outcomes import DATES, UNKNOWN, meanings
from truthcast.io.probabilities import read_probabilities
from truthcast.io.sheet import Sheet
from truthcast.io.summaries import SUMMARIES
from truthcast.io.table import Table
from truthcast.io.times import DATE

# A helper's name is made of nothing but these words, so that ensemble-mean and Truth Teller are forecasters.
STATISTIC = "mean|average|avg|median|std|stdev|stddev|sd|deviation|variance|consensus|crowd|brier"
QUALIFIER = "the|of|all|group|team|class|overall|row|weighted|standard|dev|forecasts?|prediction|prob|probability|score"
SUMMARY = re.compile(rf"(({QUALIFIER}) )*({STATISTIC})( ({STATISTIC}|{QUALIFIER}))*")
SCORE = re.compile(r"\b(brier|(log ?)?(loss|score)|error|points|pts)\b")
VERDICTS = names_of("outcome", OUTCOMES) | {"resolved", "closed", "correct", "answers", "answerkey", "results"}
COUNTERS = {*ROW_NUMBERS, "#", "week", "round", "day", "month", "year", "season", "points", "pts", "rank", "age"} - {""}

PICKS = {"answer", "pick", "prediction", "forecast", "guess", "call", "vote", "side", "response"}
NO_DEADLINE = re.compile("(date|last)?(ask|open|start|creat|publish|post|add|updat|modif)")
QUESTION_DATES = frozenset().union(*(names_of(role, OUTCOMES) for role in DATES))
CLOSES = names_of("closed_at", OUTCOMES) | names_of("scheduled_close_at", OUTCOMES)
REMARK = re.compile("(comment|note|remark|reason|reasoning|rationale|explanation)s?")
DEADLINES = ("closed_at", "resolved_at", "scheduled_close_at")


def refuse_helpers(table: Table, noun: str) -> None:
    """A wide sheet's averages, scores, outcomes and counters must not be ranked as forecasters."""
    names = table.labels("forecaster").names.unique(maintain_order=True)
    words = names.str.to_lowercase().str.replace_all(r"[^\pL\pN#]+", " ").str.strip_chars()
    telling = words.str.contains(f"{STATISTIC}|{SCORE.pattern}") | names.is_in(list(table.sheet.hidden))
    telling |= words.str.replace_all(" ", "").str.contains(f"^({'|'.join(SUMMARIES | VERDICTS | COUNTERS)})")
    telling |= words.is_in(list(SUMMARIES))
    people, chosen = set(words), {*table.layout.keep, *table.layout.ignore}
    suspects = zip(names.filter(telling), words.filter(telling), strict=True)
    doubts = {name: why for name, said in suspects if name not in chosen and (why := _doubt(table, name, said, people))}
    if doubts:
        lines = [
            f"{table.sheet.name}: the {noun} {quoted(name)} could be a forecaster or {doubt}."
            for name, doubt in list(doubts.items())[:20]
        ]
        first = quoted(next(iter(doubts)))
        raise InputError(
            "\n".join([*lines, f"Pass --ignore {first} to leave it out, or --keep {first} to count it."])
            + " Do so for each." * (len(doubts) > 1)
        )


def _doubt(table: Table, name: str, words: str, people: set[str]) -> str:
    key = plain(name) or words
    if _copies_others(table, name) if key in ("min", "max") else words in SUMMARIES or SUMMARY.fullmatch(words):
        return "a summary of the others"
    if SCORE.search(words) and " ".join(SCORE.sub("", words).split()) in people - {""}:
        return "another forecaster's score"
    if key in VERDICTS and (meanings(_written(table, name)) != UNKNOWN).all():
        return "the outcome, which belongs in a column headed outcome"
    if key in COUNTERS and _written(table, name).str.contains("^[0-9]+$").all():
        return "a number that describes the question"
    return "a hidden calculation" if name in table.sheet.hidden else ""


def _cells(table: Table) -> pl.DataFrame:
    texts = {role: table.sheet.text(column).str.strip_chars() for role, column in table.columns.items()}
    return table.sheet.collect(lambda rows: rows.select(**texts))


def _written(table: Table, name: str) -> pl.Series:
    cells = _cells(table).filter(forecaster=name)["probability"]
    return cells.filter(~is_missing(cells, table.layout.missing))


def _copies_others(table: Table, name: str) -> bool:
    """Max is a person, unless every one of their forecasts is someone else's too."""
    cells = _cells(table)
    return cells.select("question", "probability").is_duplicated().filter(cells["forecaster"] == name).all()


def refuse_confidence_in_picks(sheet: Sheet, found: Mapping[str, int], layout: Layout) -> None:
    """Beside a pick of no, 0.9 may mean sure of no. A rounded forecast or an answer key beside it is harmless."""
    if layout.probability_column:
        return
    free = {plain(header): at for at, header in enumerate(sheet.headers) if header not in layout.ignore}
    chance = free.get("confidence") if plain(sheet.headers[found["probability"]]) in PICKS else found["probability"]
    for pick in sorted(free[key] for key in free.keys() & PICKS):
        if chance is not None and _may_be_picks(sheet, found["question"], pick, chance, layout):
            header = sheet.headers[chance]
            raise InputError(
                f"{sheet.name}: {header!r} could be the chance of yes or the chance that the {sheet.headers[pick]!r} "
                f"is right. If it is the chance of yes, pass --probability-column {header!r}. Otherwise, on each "
                f"row that says no, take it from 1, and remove {sheet.headers[pick]!r}."
            )


def _may_be_picks(sheet: Sheet, question: int, pick: int, chance: int, layout: Layout) -> bool:
    if (meanings(sheet.sample(pick), layout.missing) == UNKNOWN).any():
        return False
    table = Table(sheet, {"question": question, "pick": pick, "probability": chance}, layout)
    chances, words = read_probabilities(table, "probability"), table.labels("pick")
    picks, asked = words.spread(meanings(words.names, layout.missing)), table.labels("question").codes
    against = chances[picks == 0]
    if not (against > 0.5).any():
        return False
    return bool(not (against < 0.5).any() or np.isin(asked[picks == 0], asked[picks == 1]).any())


def refuse_unused_dates(forecasts: Table, outcomes: Table, source: Sheet) -> None:
    """Late forecasts would be paid if the times, or the deadlines, went unrecognised. `source` holds the forecasts."""
    timed, has_deadline = "time" in forecasts, any(role in outcomes for role in DEADLINES)
    if timed and outcomes.sheet is not source:
        _refuse_stray_deadline(forecasts, outcomes, source)
    if timed == has_deadline:
        return
    sheet, role = (outcomes.sheet, "closed_at") if timed else (source, "time")
    layout = forecasts.layout
    given = {layout.column(role) for role in (*FORECASTS, *OUTCOMES)} | {*layout.ignore, *layout.keep}
    taken = {at for table in (forecasts, outcomes) if table.sheet is sheet for at in table.columns.values()}
    asked = forecasts.columns["question"] if forecasts.sheet is sheet else None
    for column, header in enumerate(sheet.headers):
        if column in taken or header in given or plain(header) in QUESTION_DATES or not sheet.holds(column, DATE):
            continue
        if timed and sheet is not source and not NO_DEADLINE.match(plain(header)):
            meaning = "the deadline"
        elif not timed and _differs_by_forecaster(sheet, column, asked):
            meaning = "when each forecast was made"
        else:
            continue
        raise InputError(
            f"{sheet.name}: the column {header!r} holds dates. If it is {meaning}, late forecasts would count "
            f"without it. Pass {flag(role)} {header!r} to use it, or --ignore {header!r}."
        )


def _refuse_stray_deadline(forecasts: Table, outcomes: Table, source: Sheet) -> None:
    if "closed_at" in outcomes or "scheduled_close_at" in outcomes:
        return
    taken = forecasts.columns.values() if forecasts.sheet is source else ()
    for column, header in enumerate(source.headers):
        named = plain(header) in CLOSES and header not in forecasts.layout.ignore
        if named and column not in taken and source.holds(column, DATE):
            raise InputError(
                f"{source.name}: the column {header!r} looks like a deadline, but deadlines are read from the "
                f"outcomes. Move it there, or late forecasts would count; or pass --ignore {header!r}."
            )


def refuse_spilt_decimals(sheet: Sheet, found: Mapping[str, int], layout: Layout) -> None:
    """Unquoted, 0,9 fills the probability with 0 and the remark beside it with 9."""
    chance, beside = found["probability"], found["probability"] + 1
    header = sheet.headers[beside] if beside < len(sheet.headers) else ""
    if not REMARK.fullmatch(plain(header)) or header in layout.ignore or sheet.types[chance] != pl.String:
        return
    split = sheet.text(chance).str.contains(r"^\s*[01]$") & sheet.text(beside).str.contains(r"^[0-9]+\s*$")
    spilt = sheet.collect(lambda rows: rows.with_row_index("row").filter(split).head(1))
    if len(spilt):
        row, *cells = spilt.row(0)
        raise InputError(
            f"{sheet.name}, {sheet.places([row])[0]}: {cells[chance]},{cells[beside]} could be one probability "
            f"with a decimal comma, or two cells. Write it with a point, or pass --ignore {header!r}."
        )


def _differs_by_forecaster(sheet: Sheet, column: int, question: int | None) -> bool:
    """A date that is the same throughout each question describes the question."""
    if question is None:
        return True
    dates = sheet.collect(
        lambda rows: rows.group_by(sheet.text(question)).agg(sheet.text(column).drop_nulls().n_unique().alias("dates"))
    )
    return bool((dates["dates"] > 1).any())
