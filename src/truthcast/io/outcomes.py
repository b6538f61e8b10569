"""The rows of a table of outcomes, merged into one entry per question."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.sorting import used_codes
from truthcast.io.cells import Labels
from truthcast.io.names import positions
from truthcast.io.numbers import is_missing
from truthcast.io.probabilities import read_probabilities
from truthcast.io.table import Table
from truthcast.questions.panel import ANNULLED, NEVER, UNRESOLVED

T = TypeVar("T", bound=np.generic)
UNKNOWN = -3
MEANINGS = {
    word: meaning
    for meaning, words in {
        1: "1 1.0 1.00 1,0 1,00 100% yes y true t happened ja oui si sí sim wahr vrai verdadero ✓ ✔",
        0: "0 0.0 0.00 0,0 0,00 0% no n false f nein non nee não falsch faux falso ✗ ✘",
        ANNULLED: "annulled annul void voided cancelled canceled cancel ambiguous invalid",
        UNRESOLVED: "open pending unresolved tbd tba ?",
    }.items()
    for word in words.split()
}
DATES = ("opened_at", "scheduled_close_at", "closed_at", "resolved_at", "expected_at")


class Outcomes(NamedTuple):
    """One entry per question, in order of first appearance or, without resolved_at, of closing."""

    table: Table
    rows: Ints
    """The row of the table that gives each question's outcome."""
    names: pl.Series
    words: Labels
    """The outcome as written."""
    dates: Mapping[str, Ints]
    """By role, NEVER where there is none."""
    weights: Floats | None
    published: Floats | None
    titles: list[str | None] | None


def meanings(words: pl.Series, marks: tuple[str, ...] = ()) -> Ints:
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


YES_OR_NO = "Write yes or no (1 or 0), annulled, or nothing while the question is open."


def read_outcomes(table: Table) -> Outcomes:
    _drop_unnamed(table)
    dates = dict(zip(DATES, table.times(*DATES), strict=True))
    weights = _read_weights(table)
    published = read_probabilities(table, "published") if "published" in table else None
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
        {role: merger.merge(role, times, times != NEVER) for role, times in dates.items()},
        None if weights is None else merger.merge("weight", weights, ~np.isnan(weights)),
        None if published is None else merger.merge("published", published, ~np.isnan(published)),
        _titles(table, merger),
    )
    table.raise_if_errors()
    table.release()
    return _in_order_of_closing(outcomes)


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
    flagged = marked[merger.questions] & (flags >= 0)
    names = pl.concat([words.names, option.names, pl.Series([""])])
    chosen = option.spread(positions(option.names, option.names.unique()))
    winner = chosen[merger.first(flagged & (flags == 1))][merger.questions]
    table.fault(
        np.flatnonzero(flagged & ((flags == 1) != (chosen == winner))),
        "the outcome {outcome} beside the option {option} of {question} disagrees with another row.",
        "Put 1 beside the one option that happened, and 0 beside the others.",
    )
    table.raise_if_errors()
    codes = np.where(flags == 1, len(words.names) + option.codes, len(names) - 1)
    return Labels(np.where(flagged, codes, words.codes).astype(np.uint32), names)


def _in_order_of_closing(outcomes: Outcomes) -> Outcomes:
    """Without resolved_at questions take turns, and a later one's outcome must not inform an earlier consensus."""
    table, rows, names, words, dates, weights, published, titles = outcomes
    closed = np.minimum(dates["closed_at"], dates["scheduled_close_at"])
    if (closed == NEVER).all() or (dates["resolved_at"] != NEVER).any():
        return outcomes
    decided = ~np.isin(words.spread(meanings(words.names, table.layout.missing)), (ANNULLED, UNRESOLVED))
    if (np.diff(closed[decided & (closed != NEVER)]) >= 0).all():
        return outcomes
    table.fault(
        rows[decided & (closed == NEVER)],
        "{question} has an outcome but no close, and the others are not in order of closing.",
        "Fill it in, or give each question a resolved_at.",
    )
    table.raise_if_errors()
    table.notes.append("With no resolved_at, questions are taken in order of closing, which is not that of the rows.")
    order = np.argsort(closed, kind="stable")
    return Outcomes(
        table,
        rows[order],
        names.gather(order),
        Labels(words.codes[order], words.names),
        {role: times[order] for role, times in dates.items()},
        None if weights is None else weights[order],
        None if published is None else published[order],
        None if titles is None else [titles[question] for question in order],
    )


def _drop_unnamed(table: Table) -> None:
    """A row with neither a question nor an outcome is spacing or a remark."""
    question, words = table.labels("question"), table.labels("outcome")
    if question.blank().any():
        table.keep(
            np.flatnonzero(
                ~(question.spread(question.blank()) & words.spread(is_missing(words.names, table.layout.missing)))
            )
        )
        table.require("question")


def _read_weights(table: Table) -> Floats | None:
    if "weight" not in table:
        return None
    weights = table.numbers("weight")
    table.fault(
        np.flatnonzero((weights < 0) | np.isinf(weights)),
        "the weight {weight} of {question} is negative or infinite.",
        "Give each question a weight of 0 or more.",
    )
    return weights


def _titles(table: Table, merger: "Merger") -> list[str | None] | None:
    if "title" not in table:
        return None
    codes, names = titles = table.labels("title")
    rows = merger.first(titles.spread(~titles.blank()))
    return [title or None for title in names.gather(codes[rows]).to_list()]


class Merger(NamedTuple):
    """A question may have several rows, if those that fill a column agree on it."""

    table: Table
    questions: Codes
    total: int

    def any(self, chosen: Bools) -> Bools:
        """Whether each question has one of these rows."""
        return used_codes(self.questions[chosen], self.total)

    def first(self, filled: Bools) -> Ints:
        """Each question's first filled row, or else any of its rows."""
        if self.total == len(filled):
            return np.arange(self.total)
        rows = np.empty(self.total, np.int64)
        rows[self.questions] = np.arange(len(filled))
        backwards = np.flatnonzero(filled)[::-1]
        rows[self.questions[backwards]] = backwards
        return rows

    def rows(self, role: str, values: NDArray[T], filled: Bools) -> Ints:
        rows = self.first(filled)
        if role in self.table and self.total < len(filled):
            clashing = np.flatnonzero(filled & (values != values[rows][self.questions]))
            self.table.fault(
                clashing,
                f"{{question}} has the {role} {{{role}}} here and another at {{other}}.",
                f"Give each question one {role}, or leave the column out with --ignore.",
                other=self.table.places(rows[self.questions[clashing]]),
            )
        return rows

    def merge(self, role: str, values: NDArray[T], filled: Bools) -> NDArray[T]:
        return values[self.rows(role, values, filled)] if role in self.table else values[: self.total]
