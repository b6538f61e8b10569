"""Fatebook: one CSV with a row per forecast, and no identifiers."""

from collections.abc import Sequence

import polars as pl

from truthcast._runtime.wording import counted, listed
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, left_out
from truthcast.io.platforms.files import PLACE, as_sheet, filled, load, one_spelling, refuse, with_orderly_dates
from truthcast.io.values.names import folded


def read(forecasts: Sequence[Sheet], described: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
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
    ).with_columns(filled("outcome"), filled("probability"))
    created = pl.col("opened_at").is_not_null()
    refuse(forecasts, rows.filter(~created, created.any()), "{title} has no Question created at.", "Remove the row.")
    rows = _keyed(one_spelling(forecasts, rows, layout, "forecaster"), layout)
    given = rows.drop_nulls("probability")
    named = given.drop_nulls("forecaster")
    latest = named.unique(["question", "forecaster", "time"], keep="last", maintain_order=True)
    questions = _questions(rows)
    notes = [
        *left_out(len(rows) - len(given), "row", "with no forecast"),
        *left_out(len(given) - len(named), "forecast", "by users with no name, who cannot be told apart"),
        *left_out(
            len(named) - len(latest),
            "forecast",
            "followed by another in the same second. The export has no finer times, so the later row counts",
        ),
        *_describe(rows, questions),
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


def _describe(rows: pl.DataFrame, questions: pl.DataFrame) -> list[str]:
    notes = []
    at_once = rows.drop_nulls("opened_at").filter(pl.col("title").n_unique().over("author", "opened_at") > 1)
    if twins := at_once["title"].drop_nulls().unique(maintain_order=True).to_list():
        notes.append(f"Read as different questions, though one person created them at one time: {listed(twins)}.")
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


def _keyed(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Adds `question` and `group`. Among rows created at one time, a respelling is not another question."""
    keys = ["opened_at", "author", "title", "choice"]
    for at in range(1, len(keys)) if layout.spelling != "exact" else ():
        rows = rows.with_columns(pl.col(keys[at]).mode().min().over(*keys[:at], folded(rows[keys[at]])))
    created = pl.col("opened_at").dt.to_string("%Y-%m-%d %H:%M:%S")
    origin = pl.format("({})", pl.concat_str("author", created, separator=", ", ignore_nulls=True))
    repeated = origin.n_unique().over("title") > 1
    title = pl.concat_str("title", pl.when(repeated).then(origin), separator=" ", ignore_nulls=True)
    return rows.with_columns(
        question=pl.concat_str(title, pl.format("[{}]", "choice"), separator=" ", ignore_nulls=True),
        group=pl.when(pl.col("choice").is_not_null()).then(title),
    )
