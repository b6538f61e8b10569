"""Rows of totals and averages that a spreadsheet adds under the data."""

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools
from truthcast._runtime.sorting import used_codes
from truthcast._runtime.wording import listed
from truthcast.io.cells import Labels
from truthcast.io.names import is_in
from truthcast.io.table import Table

SUMMARIES = {"total", "totals", "grand total", "sum", "count", "mean", "average", "avg", "median", "min", "max"}
FENCE = "```"
"""What ends a table copied from a chat."""


def drop_summary_rows(forecasts: Table, outcomes: Table | None, *, wide: bool) -> None:
    """A question called Total is taken at its word if a long table has someone's forecast on it."""
    question = forecasts.labels("question")
    if (named := _is_summary(forecasts, question)).any():
        forecaster = forecasts.labels("forecaster")
        _drop(forecasts, question.spread(named) & (wide | forecaster.spread(forecaster.blank())))
    if outcomes is not None and (named := _is_summary(outcomes, outcomes.labels("question"))).any():
        codes, names = forecasts.labels("question")
        question = outcomes.labels("question")
        asked = is_in(question.names, names.filter(used_codes(codes, len(names))))
        _drop(outcomes, question.spread(named & ~asked), quietly=wide)


def _is_summary(table: Table, question: Labels) -> Bools:
    words = question.names.str.to_lowercase().str.strip_suffix(":")
    named = is_in(words, pl.Series([*SUMMARIES, FENCE]))
    return named & ~is_in(question.names, pl.Series(table.layout.keep)) if table.layout.keep else named


def _drop(table: Table, dropped: Bools, *, quietly: bool = False) -> None:
    codes, names = table.labels("question")
    if (labels := sorted(set(names.gather(codes[dropped])) - {FENCE})) and not quietly:
        table.notes.append(
            f"Left out as sums of other rows: {listed(labels)} in {table.sheet.public_name}. See --keep."
        )
    table.keep(np.flatnonzero(~dropped))
