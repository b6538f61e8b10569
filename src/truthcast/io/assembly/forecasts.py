"""The rows of a table of forecasts, checked one by one and then sorted."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.sorting import Keys, changes, gather, sort_rows
from truthcast._runtime.wording import counted, listed
from truthcast.io.assembly.matching import match_questions, refuse_twins
from truthcast.io.assembly.outcomes import Merger
from truthcast.io.values.amounts import PLAIN, read_levels, read_values
from truthcast.io.values.cells import INFO, Labels
from truthcast.io.values.names import is_in, ranked
from truthcast.io.values.probabilities import read_probabilities
from truthcast.io.values.table import Table
from truthcast.questions.panel import NEVER

WITHDRAWN = ("withdrawn", "withdraw")


class Names(NamedTuple):
    """What the codes in `Rows` stand for, and what else the table says about them."""

    questions: list[str]
    forecasters: pl.Series
    options: list[str]
    levels: list[float]
    """A row's part is its position among the options, or among the options and then the levels."""
    units: Ints
    """How each question's values were written: PLAIN, PERCENT or DATED."""
    of_questions: Mapping[str, list[str | None]]
    of_forecasters: Mapping[str, list[str | None]]


class Rows(NamedTuple):
    """One entry for each row that is not a skip."""

    question: Codes
    who: Codes
    time: Ints | None
    part: Codes | None
    """Which option or level of the forecast the row gives. None if every question is yes/no."""
    number: Floats
    """A probability or a value, or NaN for a withdrawal."""
    origin: Codes | None = None
    """Each one's position in the table, if it has moved."""

    def moments(self) -> list[Keys]:
        """The columns that tell one forecast from another."""
        return [key for key in (self.question, self.who, self.time) if key is not None]

    def keys(self) -> list[Keys]:
        return self.moments() + ([] if self.part is None else [self.part])

    def in_table(self, index: Ints) -> Ints:
        return index if self.origin is None else self.origin[index].astype(np.int64)


def read_forecasts(table: Table, known: pl.Series, with_outcomes: bool) -> tuple[Rows, Names]:
    """Rows in order of question, forecaster, time and part, without repeats. `known` questions come first.

    If the table came `with_outcomes` in it, a misspelt question is among the known ones too.
    """
    rows, names = _read_rows(table, known, with_outcomes)
    origin, (question, who, *rest, number) = sort_rows(rows.keys(), rows.number)
    time, part = None if rows.time is None else rest[0], None if rows.part is None else rest[-1]
    return _without_repeats(table, Rows(question, who, time, part, number, origin)), names


def _read_rows(table: Table, known: pl.Series, with_outcomes: bool) -> tuple[Rows, Names]:
    _drop_ignored(table)
    number, unit = _read_numbers(table)
    table.require("question")
    table.require("forecaster")
    time = _read_times(table)
    # Rows sorted in the order that their options will have need not be moved again.
    leading = 0 if table.layout.option_order == "name" else 1000
    option = None if table.labels("option").blank().all() else ranked(table.spelled("option"), leading)
    part, options = (option.codes, option.names.to_list()) if option else (None, [""])
    levels: list[float] = []
    if unit is not None:
        level, levels = read_levels(table, unit >= PLAIN)
        level += len(options)
        part = level if (unit >= PLAIN).all() else np.where(unit >= PLAIN, level, 0 if part is None else part)
    table.raise_if_errors()
    question, who = match_questions(table, known), ranked(table.spelled("forecaster"))
    # Where forecasts can be revised, a second spelling may be a revision, so meeting shows nothing.
    if met := refuse_twins(table, "forecaster", who, [question.codes] if time is None else None):
        table.notes.append(
            f"Kept apart: forecasters whose names differ from {listed(met)} only in case or spacing, "
            "since they answered the same question. --spelling loose would merge them."
        )
    if with_outcomes:
        refuse_twins(
            table,
            "question",
            question,
            None if time is not None else [who.codes] if part is None else [who.codes, part],
        )
    info = [role for role in table.columns if role.endswith(INFO)]
    facts = (Merger(table, codes, len(names)).texts(info if len(codes) else []) for codes, names in (question, who))
    names = Names(question.names.to_list(), who.names, options, levels, _units(table, question, unit), *facts)
    table.release()
    return Rows(question.codes, who.codes, time, part, number), names


def _drop_ignored(table: Table) -> None:
    forecaster = table.labels("forecaster")
    if table.layout.ignore and (ignored := is_in(forecaster.names, table.layout.ignore)).any():
        rows, people = len(forecaster.rows(ignored)), forecaster.names.filter(ignored).n_unique()
        # Notes get published, so this one names nobody.
        table.notes.append(f"Left out as asked: {counted(rows, 'row')} from {counted(people, 'forecaster')}.")
        table.keep(forecaster.rows(~ignored))


def _read_numbers(table: Table) -> tuple[Floats, Ints | None]:
    """Each row's probability or value and, if the table has values, its unit. Skips are dropped from the table."""
    number, unit = read_values(table, WITHDRAWN) if "value" in table else (None, None)
    if number is None or "probability" in table:
        chances = read_probabilities(table, "probability", words=WITHDRAWN)
        if number is not None:
            both = np.flatnonzero(~np.isnan(number) & ~np.isnan(chances))
            table.fault(both, "{forecaster} gives both a probability and a value.", "Keep one, or --ignore a column.")
        number = chances if number is None else np.fmin(number, chances)
    if not (skipped := np.isnan(number)).any():
        return number, unit
    skipped[_withdrawals(table)] = False
    forecaster = table.labels("forecaster")
    if count := int(np.count_nonzero(skipped & forecaster.spread(~forecaster.blank()))):  # not remarks
        noun = "probability" if unit is None else "value"
        table.notes.append(f"Skipped: {counted(count, 'entry', 'entries')} with no {noun}.")
    table.keep(kept := np.flatnonzero(~skipped))
    return gather(number, kept), None if unit is None else unit[kept]


def _withdrawals(table: Table) -> Ints:
    columns = [table.labels(role) for role in ("probability", "value") if role in table]
    return np.concatenate([cells.rows(is_in(cells.names.str.to_lowercase(), WITHDRAWN)) for cells in columns])


def _units(table: Table, question: Labels, unit: Ints | None) -> Ints:
    """Between 3% and 3 there may be a factor of 100, so the values of one question must be written alike."""
    units = np.full(len(question.names), PLAIN)
    if unit is not None and unit.max(initial=PLAIN) > PLAIN:
        np.maximum.at(units, question.codes, unit)
        table.fault(
            np.flatnonzero((unit >= PLAIN) & (unit != units[question.codes])),
            "the value {value} is not a date or a percentage, like others for {question}.",
            "Write all the values of a question in one way.",
        )
        table.raise_if_errors()
    return units


def _read_times(table: Table) -> Ints | None:
    if "time" in table:
        (time,) = table.times("time")
        table.raise_if_errors()
        blank = np.flatnonzero(time == NEVER)
        if len(blank) < len(table) or not len(table):
            table.fault(blank, "the forecast on {question} has no time, but others have.", "Fill it in.")
            return time
    table.fault(
        _withdrawals(table),
        "{forecaster} withdraws from {question}, but nothing says when.",
        "Add a time column, or delete the withdrawn forecast.",
    )
    return None


def _without_repeats(table: Table, rows: Rows) -> Rows:
    new = changes(*rows.keys())
    if new.all():
        return rows
    repeats = np.flatnonzero(~new)
    this, previous = rows.number[repeats], rows.number[repeats - 1]
    clashes = repeats[(this != previous) & ~(np.isnan(this) & np.isnan(previous))]
    table.fault(
        rows.in_table(clashes),
        "{forecaster} gives one forecast on {question} here and another at {other}"
        + ("." if rows.time is None else ", with the same time."),
        ("Keep one, or add a time column to order them." if rows.time is None else "Keep one, or give finer times.")
        + " If several columns together name a question, pass each to --question-column; see also --option-column.",
        other=table.places(rows.in_table(clashes - 1)),
    )
    table.raise_if_errors()
    table.notes.append(f"Counted once: {counted(len(repeats), 'repeated row')}.")
    kept = np.flatnonzero(new)
    time, part = None if rows.time is None else rows.time[kept], None if rows.part is None else rows.part[kept]
    origin = rows.in_table(kept).astype(np.uint32)
    return Rows(rows.question[kept], rows.who[kept], time, part, rows.number[kept], origin)
