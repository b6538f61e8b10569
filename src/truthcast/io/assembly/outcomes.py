"""The rows of a table of outcomes, merged into one entry per question."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.sorting import used_codes
from truthcast.io.layout import DATES, TEXTS
from truthcast.io.values.cells import INFO, Labels
from truthcast.io.values.names import positions
from truthcast.io.values.numbers import is_missing
from truthcast.io.values.probabilities import read_probabilities
from truthcast.io.values.table import Table
from truthcast.questions.kinds import YES_NO_WORDS
from truthcast.questions.panel import ANNULLED, NEVER, UNRESOLVED

UNKNOWN = -3
MEANINGS = {
    **YES_NO_WORDS,
    **dict.fromkeys(
        ["annulled", "annul", "void", "voided", "cancelled", "canceled", "cancel", "ambiguous", "invalid"], ANNULLED
    ),
    **dict.fromkeys(["open", "pending", "unresolved", "tbd", "tba", "?"], UNRESOLVED),
}
YES_OR_NO = "Write yes or no (1 or 0), annulled, or nothing while the question is open."


class Outcomes(NamedTuple):
    """One entry per question, in order of first appearance."""

    table: Table
    rows: Ints
    """The row of the table that gives each question's outcome."""
    names: pl.Series
    words: Labels
    """The outcome as written."""
    dates: dict[str, Ints]
    """By role, NEVER where there is none."""
    numbers: Mapping[str, Floats]
    texts: Mapping[str, list[str | None]]
    """These two hold the other columns that the table has, by role."""

    def text(self, role: str, question: int) -> str | None:
        return self.texts[role][question] if role in self.texts and question < len(self.rows) else None

    def fault(self, questions: Sequence[int] | Bools, problem: str, remedy: str, **details: Sequence[str]) -> None:
        self.table.fault(self.rows[questions], problem, remedy, **details)


def meanings(words: pl.Series, marks: Sequence[str] = ()) -> Ints:
    """Each word as the outcome of a yes/no question: 1, 0, ANNULLED, UNRESOLVED or UNKNOWN."""
    known = words.str.to_lowercase().replace_strict(MEANINGS, default=UNKNOWN, return_dtype=pl.Int64)
    return np.where(is_missing(words, marks), UNRESOLVED, known.to_numpy())


def read_yes_no(table: Table, role: str = "outcome") -> Ints:
    """Each row's outcome: 1, 0, ANNULLED or UNRESOLVED."""
    words = table.labels(role)
    outcomes = words.spread(meanings(words.names, table.layout.missing))
    table.fault(np.flatnonzero(outcomes == UNKNOWN), f"the {role} {{{role}}} is not yes or no.", YES_OR_NO)
    table.raise_if_errors()
    return outcomes


def read_outcomes(table: Table) -> Outcomes:
    _drop_unnamed(table)
    dates = dict(zip(DATES, table.times(*DATES), strict=True))
    numbers = {"published": read_probabilities(table, "published")} if "published" in table else {}
    if "weight" in table:
        numbers["weight"] = weights = table.numbers("weight")
        table.fault(
            np.flatnonzero((weights < 0) | np.isinf(weights)),
            "the weight {weight} of {question} is negative or infinite.",
            "Give each question a weight of 0 or more.",
        )
    table.raise_if_errors()

    question = table.spelled("question")
    names = question.names.gather(question.codes).unique(maintain_order=True)
    merger = Merger(table, question.spread(positions(question.names, names)), len(names))
    words = _outcome_words(table, merger)
    meaning = meanings(words.names, table.layout.missing)
    identity = np.where(meaning >= ANNULLED, meaning, 2 + positions(words.names, words.names.unique()))
    rows = merger.rows("outcome", words.spread(identity), words.spread(~words.blank()))
    outcomes = Outcomes(
        table,
        rows,
        names,
        Labels(words.codes[rows], words.names),
        {role: times[merger.rows(role, times, times != NEVER)] for role, times in dates.items()},
        {role: values[merger.rows(role, values, ~np.isnan(values))] for role, values in numbers.items()},
        merger.texts([role for role in table.columns if role in TEXTS or role.endswith(INFO)]),
    )
    table.raise_if_errors()
    table.release()
    return outcomes


def _outcome_words(table: Table, merger: "Merger") -> Labels:
    """Where each option's row says whether it happened, the outcome is the option that did."""
    words, option = table.labels("outcome"), table.labels("option")
    meaning = meanings(words.names, table.layout.missing)
    if "option" not in table or not (meaning == 1).any():
        return words
    flags = np.where(option.spread(option.blank()), UNKNOWN, words.spread(meaning))
    sense = option.spread(meanings(option.names))
    # Without a 0 beside it, a 1 may be the name of an option, or mean the one called Yes.
    marked = merger.any(flags == 1) & (merger.any(flags == 0) | ~merger.any(sense == 1))
    flagged = marked[merger.owners] & (flags >= 0)
    names = pl.concat([words.names, option.names, pl.Series([""])])
    chosen = option.spread(positions(option.names, option.names.unique()))
    winner = chosen[merger.first(flagged & (flags == 1))][merger.owners]
    table.fault(
        np.flatnonzero(flagged & ((flags == 1) != (chosen == winner))),
        "the outcome {outcome} beside the option {option} of {question} disagrees with another row.",
        "Put 1 beside the one option that happened, and 0 beside the others.",
    )
    table.raise_if_errors()
    codes = np.where(flags == 1, len(words.names) + option.codes, len(names) - 1)
    return Labels(np.where(flagged, codes, words.codes).astype(np.uint32), names)


def _drop_unnamed(table: Table) -> None:
    """A row with neither a question nor an outcome is spacing or a remark."""
    question, words = table.labels("question"), table.labels("outcome")
    if question.blank().any():
        empty = question.spread(question.blank()) & words.spread(is_missing(words.names, table.layout.missing))
        table.keep(np.flatnonzero(~empty))
        table.require("question")


class Merger(NamedTuple):
    """A question, or a forecaster, may have several rows, if those that fill a column agree on it."""

    table: Table
    owners: Codes
    """Whose each row is."""
    total: int

    def any(self, chosen: Bools) -> Bools:
        """Whether each owner has one of these rows."""
        return used_codes(self.owners[chosen], self.total)

    def first(self, filled: Bools) -> Ints:
        """Each owner's first filled row, or else any of its rows."""
        rows = np.zeros(self.total, np.int64)
        rows[self.owners] = np.arange(len(filled))
        backwards = np.flatnonzero(filled)[::-1]
        rows[self.owners[backwards]] = backwards
        return rows

    def rows(self, role: str, values: NDArray[Any], filled: Bools) -> Ints:
        """The row that gives each question its value. Rows that disagree with it are faults."""
        if role not in self.table:
            return np.arange(self.total)
        rows = self.first(filled)
        clashing = np.flatnonzero(filled & (values != values[rows][self.owners]))
        self.table.fault(
            clashing,
            f"{{question}} has the {role} {{{role}}} here and another at {{other}}.",
            f"Give each question one {role}, or leave the column out with --ignore. "
            "If several columns together name a question, pass each to --question-column.",
            other=self.table.places(rows[self.owners[clashing]]),
        )
        return rows

    def texts(self, roles: Sequence[str]) -> dict[str, list[str | None]]:
        """Each owner's cell, by role. A column of mere information is left out if it differs within one owner."""
        found = {}
        for role in roles:
            cells = self.table.labels(role)
            values, filled = cells.spread(positions(cells.names, cells.names.unique())), cells.spread(~cells.blank())
            rows = self.first(filled) if role == "title" or role.endswith(INFO) else self.rows(role, values, filled)
            if not (role.endswith(INFO) and (filled & (values != values[rows][self.owners])).any()):
                names = cells.names
                missing = cells.blank() if role.endswith(INFO) else is_missing(names, self.table.layout.missing)
                found[role] = names.set(pl.Series(missing), None).gather(cells.codes[rows]).to_list()
        return found
