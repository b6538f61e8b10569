"""The questions and their consensus as flat tables, whatever their kinds."""

from functools import cache

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast.contest.columns import name_column
from truthcast.contest.question_results import STATUSES, QuestionResults
from truthcast.questions.kinds import Date, Kind, Kinds, Number, YesNo
from truthcast.report.opponents import Opponent


def of_each_question(kinds: Kinds, facts: list[bool]) -> Bools:
    """From a fact about each of `kinds.distinct`."""
    return np.array(facts, bool)[kinds.codes]


def consensus_table(asked: QuestionResults) -> pl.DataFrame:
    """A row for each option or yes/no question, with its `probability`, and for each level of a number."""
    kinds = asked.kinds
    numbers = np.repeat(np.arange(len(kinds)), kinds.widths)
    places, outcomes = np.arange(len(numbers)) - asked.columns[numbers], asked.outcomes[numbers]
    numeric = kinds.numeric[numbers]
    firsts = np.cumsum([0, *(kind.width for kind in kinds.distinct)])
    among_distinct = firsts[kinds.codes[numbers]] + places
    labels = pl.Series([label for kind in kinds.distinct for label in _options_of(kind)], dtype=pl.String)
    happened = np.where(kinds.widths[numbers] == 1, outcomes, outcomes == places)
    columns = {
        "question": name_column(asked.names).gather(numbers),
        "option": labels.gather(among_distinct),
        "probability": _where(~numeric, asked.consensus),
        "happened": _where((outcomes >= 0) & ~numeric, happened).cast(pl.Int8),
    }
    if kinds.has_numbers:
        levels = [kind.levels if isinstance(kind, Number) else [np.nan] * kind.width for kind in kinds.distinct]
        is_date = of_each_question(kinds, [isinstance(kind, Date) for kind in kinds.distinct])[numbers]
        columns["quantile"] = _where(numeric, np.concatenate(levels)[among_distinct])
        columns["value"] = _where(numeric & ~is_date, asked.consensus)
        if is_date.any():
            days = _where(is_date, asked.consensus)
            columns["date"] = pl.Series(
                [None if day is None else Date().plain_value(day) for day in days], dtype=pl.String
            )
    return pl.DataFrame(columns)


def questions_table(consensus: Opponent, plain: list[Opponent], options: pl.DataFrame) -> pl.DataFrame:
    """A row for each question. `consensus` is the chance of `option` ("yes", or the likeliest), or a number's median.

    `plain` holds the plain mean and the median, or nothing for a stream.
    """
    result, asked = consensus.result, consensus.result.asked
    kinds, count = asked.kinds, len(asked.kinds)
    figures = options["probability"].to_numpy()
    if kinds.has_numbers:
        medians = options.select(pl.when(pl.col("quantile") == 0.5).then("value")).to_series().to_numpy()
        figures = np.where(np.isnan(figures), medians, figures)
    shown = np.lexsort((-figures, np.repeat(np.arange(count), kinds.widths)))[asked.columns[:-1]]
    columns = {
        "question": name_column(asked.names),
        "title": pl.Series(asked.titles or [None] * count, dtype=pl.String),
        "status": pl.Series(STATUSES).gather(np.maximum(-asked.outcomes, 0)),
        "forecasters": pl.Series(result.panel.sizes if result.panel else [None] * count, dtype=pl.Int64),
        "option": options["option"].gather(shown).scatter(np.flatnonzero(np.isnan(figures[shown])), None),
        "consensus": figures[shown],
        "outcome": outcome_column(asked),
        "loss": asked.losses,
    }
    named = dict(zip(("plain_mean", "plain_median"), plain, strict=False))
    columns |= {f"{name}_loss": opponent.losses for name, opponent in named.items()}
    if not all(isinstance(kind, YesNo) for kind in kinds.distinct):
        columns["kind"] = pl.Series(kinds.names(), dtype=pl.String)
        columns["consensus_text"] = in_words(kinds, np.arange(count), asked.consensus, asked.columns[:-1])
    if kinds.has_numbers:
        columns |= {"wis": consensus.figures.wis, "absolute_error": consensus.figures.absolute_error}
        columns |= {f"{name}_wis": opponent.figures.wis for name, opponent in named.items()}
    return pl.DataFrame(columns, nan_to_null=True)


def outcome_column(asked: QuestionResults) -> pl.Series:
    """Numbers where every question asks for one, so that a spreadsheet can use them, and otherwise text."""
    kinds = asked.kinds
    if len(kinds) and all(type(kind) is Number for kind in kinds.distinct):
        return pl.Series(asked.happened, nan_to_null=True)

    @cache
    def text(code: int, outcome: float) -> str:
        kind = kinds.distinct[code]
        return str(kind.plain_outcome(outcome)) if isinstance(kind, Number) else kind.show_outcome(outcome)

    pairs = zip(kinds.codes.tolist(), asked.happened.tolist(), strict=True)
    return pl.Series([text(code, outcome) if outcome == outcome else None for code, outcome in pairs], dtype=pl.String)


def in_words(kinds: Kinds, questions: Ints, values: Floats, firsts: Ints) -> pl.Series:
    """Forecasts as their kinds show them. Row i is on `questions[i]`, and its values start at `firsts[i]`."""
    texts = []
    for code, first in zip(kinds.codes[questions].tolist(), firsts.tolist(), strict=True):
        kind = kinds.distinct[code]
        forecast = values[first : first + kind.width].tolist()
        texts.append(kind.show_forecast(forecast) if forecast[0] == forecast[0] else None)
    return pl.Series(texts, dtype=pl.String)


def _options_of(kind: Kind) -> tuple[str | None, ...]:
    return (None,) * kind.width if isinstance(kind, Number) else kind.options or (kind.show_outcome(1),)


def _where(known: Bools, values: Floats) -> pl.Series:
    return pl.Series(np.where(known, values, np.nan), nan_to_null=True)
