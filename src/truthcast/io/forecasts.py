"""The rows of a table of forecasts, checked one by one and then sorted."""

from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.sorting import Keys, changes, gather, sort_rows
from truthcast._runtime.wording import counted
from truthcast.io.matching import match_questions, refuse_forecaster_twins
from truthcast.io.names import is_in, ranked
from truthcast.io.probabilities import read_probabilities
from truthcast.io.table import Table
from truthcast.questions.panel import NEVER

WITHDRAWN = ("withdrawn", "withdraw")


class Names(NamedTuple):
    """What the codes in `Rows` stand for."""

    questions: list[str]
    forecasters: pl.Series
    options: list[str]


class Rows(NamedTuple):
    """One entry for each row that is not a skip."""

    question: Codes
    who: Codes
    time: Ints | None
    option: Codes | None
    probability: Floats
    """NaN for a withdrawal."""
    origin: Codes | None = None
    """Each one's position in the table, if it has moved."""

    def moments(self) -> list[Keys]:
        """The columns that tell one forecast from another."""
        return [key for key in (self.question, self.who, self.time) if key is not None]

    def keys(self) -> list[Keys]:
        return self.moments() + ([] if self.option is None else [self.option])

    def in_table(self, index: Ints) -> Ints:
        return index if self.origin is None else self.origin[index].astype(np.int64)


def read_forecasts(table: Table, known: pl.Series) -> tuple[Rows, Names]:
    """Rows in order of question, forecaster, time and option, without repeats. `known` questions come first."""
    rows, names = _read_rows(table, known)
    origin, (question, who, *rest, probability) = sort_rows(rows.keys(), rows.probability)
    time, option = None if rows.time is None else rest[0], None if rows.option is None else rest[-1]
    return _without_repeats(table, Rows(question, who, time, option, probability, origin)), names


def _read_rows(table: Table, known: pl.Series) -> tuple[Rows, Names]:
    _drop_ignored(table)
    probability = _drop_skips(table, read_probabilities(table, "probability", words=WITHDRAWN))
    table.require("question")
    table.require("forecaster")
    time = _read_times(table, probability)
    table.raise_if_errors()
    question, who = match_questions(table, known), ranked(table.spelled("forecaster"))
    refuse_forecaster_twins(table, who, question.codes, revisable=time is not None)
    option = None if table.labels("option").blank().all() else ranked(table.spelled("option"))
    table.release()
    names = Names(question.names.to_list(), who.names, option.names.to_list() if option else [""])
    return Rows(question.codes, who.codes, time, option.codes if option else None, probability), names


def _drop_ignored(table: Table) -> None:
    forecaster = table.labels("forecaster")
    if table.layout.ignore and (ignored := is_in(forecaster.names, pl.Series(table.layout.ignore))).any():
        rows, people = len(forecaster.rows(ignored)), forecaster.names.filter(ignored).n_unique()
        # Notes get published, so this one names nobody.
        table.notes.append(f"Left out as asked: {counted(rows, 'row')} from {counted(people, 'forecaster')}.")
        table.keep(forecaster.rows(~ignored))


def _drop_skips(table: Table, probability: Floats) -> Floats:
    skipped = np.isnan(probability)
    if skipped.any():
        spelled = table.labels("probability")
        skipped[spelled.rows(is_in(spelled.names.str.to_lowercase(), pl.Series(WITHDRAWN)))] = False
    if not skipped.any():
        return probability
    forecaster = table.labels("forecaster")
    if count := int(np.count_nonzero(skipped & forecaster.spread(~forecaster.blank()))):  # not remarks
        table.notes.append(f"Skipped: {counted(count, 'entry', 'entries')} with no probability.")
    kept = np.flatnonzero(~skipped)
    table.keep(kept)
    return gather(probability, kept)


def _read_times(table: Table, probability: Floats) -> Ints | None:
    if "time" in table:
        (time,) = table.times("time")
        table.raise_if_errors()
        blank = np.flatnonzero(time == NEVER)
        if len(blank) < len(table) or not len(table):
            table.fault(blank, "the forecast on {question} has no time, but others have.", "Fill it in.")
            return time
    table.fault(
        np.flatnonzero(np.isnan(probability)),
        "{forecaster} withdraws from {question}, but nothing says when.",
        "Add a time column, or delete the withdrawn forecast.",
    )
    return None


def _without_repeats(table: Table, rows: Rows) -> Rows:
    new = changes(*rows.keys())
    if new.all():
        return rows
    repeats = np.flatnonzero(~new)
    this, previous = rows.probability[repeats], rows.probability[repeats - 1]
    clashes = repeats[(this != previous) & ~(np.isnan(this) & np.isnan(previous))]
    timed = rows.time is not None
    table.fault(
        rows.in_table(clashes),
        "{forecaster} gives {probability} on {question} here and something else at {other}"
        + (", with the same time." if timed else "."),
        "Keep one, or give finer times." if timed else "Keep one, or add a time column to order them.",
        other=table.places(rows.in_table(clashes - 1)),
    )
    table.raise_if_errors()
    table.notes.append(f"Counted once: {counted(len(repeats), 'repeated row')}.")
    kept = np.flatnonzero(new)
    time = None if rows.time is None else rows.time[kept]
    option = None if rows.option is None else rows.option[kept]
    origin = rows.in_table(kept).astype(np.uint32)
    return Rows(rows.question[kept], rows.who[kept], time, option, rows.probability[kept], origin)
