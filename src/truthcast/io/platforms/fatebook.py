"""Fatebook: one CSV with a row per forecast, and no identifiers."""

from collections.abc import Sequence

import polars as pl

from truthcast._runtime.wording import counted
from truthcast.io.layout import Layout
from truthcast.io.platforms import Export
from truthcast.io.platforms.files import PLACE, as_sheet, load, with_orderly_dates
from truthcast.io.sheet import Sheet


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    rows = load(
        forecasts,
        layout,
        title="Question title",
        choice="Multiple choice option",
        forecaster="Forecast created by",
        probability="Forecast (scale = 0-1)",
        time="Forecast created at",
        author="Question created by",
        opened_at="Question created at",
        scheduled_close_at="Question resolve by",
        outcome="Resolution|Question resolution",
        resolved_at="Resolved at|Question resolved at",
    ).with_columns(question=_name(), closed_at=pl.lit(None, pl.Datetime("us")))
    facts = ("question", "opened_at", "scheduled_close_at", "closed_at", "outcome", "resolved_at")
    questions = rows.select(*PLACE, *facts).unique(facts, maintain_order=True).sort("opened_at", "question")
    notes = []
    if options := rows.filter(pl.col("choice").is_not_null())["question"].n_unique():
        notes.append(
            f"Scored as yes/no questions of their own: {counted(options, 'multiple-choice option')}, "
            "since Fatebook takes a separate forecast on each."
        )
    long = rows.select(*PLACE, "question", "forecaster", "probability", "time")
    return Export(as_sheet(forecasts, long), as_sheet(forecasts, with_orderly_dates(questions)), notes)


def _name() -> pl.Expr:
    """The title, with its author and date where titles repeat, and then the option."""
    created = pl.col("opened_at").dt.to_string("%Y-%m-%d %H:%M:%S")
    origin = pl.format("({})", pl.concat_str("author", created, separator=", ", ignore_nulls=True))
    repeated = origin.n_unique().over("title") > 1
    parts = pl.col("title"), pl.when(repeated).then(origin), pl.format("[{}]", "choice")
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)
