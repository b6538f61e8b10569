"""Fatebook: one CSV with a row per forecast, and no identifiers."""

from collections.abc import Sequence

import polars as pl

from truthcast._runtime.wording import counted, listed
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export
from truthcast.io.platforms.files import PLACE, as_sheet, left_out, load, with_orderly_dates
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
    ).with_columns(question=_name(), group=pl.when(pl.col("choice").is_not_null()).then(_title()))
    named = rows.filter(pl.col("forecaster").is_not_null())
    latest = named.unique(["question", "forecaster", "time"], keep="last", maintain_order=True)
    questions = _questions(rows)
    notes = [
        *left_out(len(rows) - len(named), "forecast", "by users with no name, who cannot be told apart"),
        *left_out(
            len(named) - len(latest),
            "forecast",
            "followed by another in the same second. The export has no finer times, so the later row counts",
        ),
        *_describe(questions),
    ]
    long = latest.select(*PLACE, "question", "forecaster", "probability", "time")
    outcomes = with_orderly_dates(questions.drop("overdue"))
    return Export(as_sheet(forecasts, long), as_sheet(forecasts, outcomes), notes, reading="a Fatebook export")


def _questions(rows: pl.DataFrame) -> pl.DataFrame:
    """Fatebook takes forecasts until a question resolves. One that had some after its date stays open for them."""
    time, resolved = pl.col("time"), pl.when(pl.col("outcome").is_not_null()).then("resolved_at")
    accepted = time.filter((time <= resolved).fill_null(True)).max().over("question")
    overdue = (accepted > pl.col("scheduled_close_at")).fill_null(False)
    deadline = pl.when(overdue).then(pl.coalesce(resolved, accepted)).otherwise("scheduled_close_at")
    facts = ("question", "group", "opened_at", "scheduled_close_at", "outcome", "resolved_at", "overdue")
    return (
        rows.with_columns(overdue=overdue, scheduled_close_at=deadline)
        .select(*PLACE, *facts, closed_at=pl.lit(None, pl.Datetime("us")))
        .unique(facts, maintain_order=True)
        .sort("opened_at", "question")
    )


def _describe(questions: pl.DataFrame) -> list[str]:
    notes = []
    if overdue := len(questions.filter("overdue")):
        notes.append(
            f"Open until resolved, as on Fatebook: {counted(overdue, 'question')} with forecasts made after the "
            '"resolve by" date.'
        )
    options = questions.filter(pl.col("group").is_not_null())
    if len(options):
        notes.append(
            f"Scored as yes/no questions: {counted(len(options), 'multiple-choice option')}, since Fatebook takes a "
            "separate forecast on each. One question's options together count as one question."
        )
    all_no = options.filter(pl.col("outcome").str.to_uppercase().eq_missing("NO").all().over("group"))
    if titles := all_no["group"].unique(maintain_order=True).to_list():
        notes.append(
            f"Every option is NO in {listed(titles)}. Fatebook writes that both for Other and for an ambiguous "
            "question, and the file cannot tell them apart. They are scored as NO. To annul a question, change its "
            "resolutions to AMBIGUOUS."
        )
    return notes


def _title() -> pl.Expr:
    """With the author and date where titles repeat."""
    created = pl.col("opened_at").dt.to_string("%Y-%m-%d %H:%M:%S")
    origin = pl.format("({})", pl.concat_str("author", created, separator=", ", ignore_nulls=True))
    repeated = origin.n_unique().over("title") > 1
    return pl.concat_str("title", pl.when(repeated).then(origin), separator=" ", ignore_nulls=True)


def _name() -> pl.Expr:
    return pl.concat_str(_title(), pl.format("[{}]", "choice"), separator=" ", ignore_nulls=True)
