"""Metaculus: `forecast_data.csv` and `question_data.csv`, in a zip or a folder."""

import ast
from collections.abc import Sequence
from typing import Any

import polars as pl

from truthcast._runtime.wording import quoted
from truthcast.errors import InputError
from truthcast.io.cells import trimmed
from truthcast.io.layout import Layout
from truthcast.io.platforms import Export
from truthcast.io.platforms.files import FILE, PLACE, as_sheet, companions, left_out, load, with_orderly_dates
from truthcast.io.sheet import ROW, Sheet


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    described = companions(sheets, {"Question ID", "Question Type", "Resolution"}, forecasts[0], "question_data.csv")
    every = _questions(described, layout)
    continuous = ~pl.col("kind").is_in(["binary", "multiple_choice"])
    questions = with_orderly_dates(every.filter(~continuous))
    options = {
        question["question"]: _options(described, question)
        for question in questions.filter(kind="multiple_choice").iter_rows(named=True)
    }
    rows = load(
        forecasts,
        layout,
        question="Question ID",
        forecaster="Forecaster Username|Forecaster (Anonymized)|Forecaster ID",
        account="Forecaster ID|Forecaster (Anonymized)|Forecaster Username",
        crowd="Forecaster Count",
        time="Start Time",
        end_time="End Time",
        yes="Probability Yes",
        categories="Probability Yes Per Category",
    )
    people = rows.filter(pl.col("account").is_not_null(), pl.col("crowd").is_null())
    kept = people.join(every.filter(continuous), on="question", how="anti")
    notes = [
        *left_out(len(rows) - len(people), "row", "of Metaculus's own aggregates"),
        *left_out(len(every) - len(questions), "continuous question", f"with {len(people) - len(kept):,} forecasts"),
    ]
    long = pl.concat([_probabilities(kept, options), _withdrawals(kept, questions)], how="diagonal")
    return Export(as_sheet(forecasts, long), as_sheet(described, questions.drop("kind", "options")), notes, options)


def _questions(sheets: Sequence[Sheet], layout: Layout) -> pl.DataFrame:
    questions = load(
        sheets,
        layout,
        question="Question ID",
        title="Question Title",
        kind="Question Type",
        options="MC Options (All)|MC Options",
        opened_at="Open Time",
        scheduled_close_at="Scheduled Close Time",
        closed_at="Actual Close Time",
        outcome="Resolution",
        resolved_at="Resolution Known Time",
        weight="Question Weight",
    )
    return questions.with_columns(pl.col("kind").fill_null(""), resolved_at=pl.coalesce("resolved_at", "closed_at"))


def _options(sheets: Sequence[Sheet], question: dict[str, Any]) -> list[str]:
    try:
        options = ast.literal_eval(question["options"])
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        options = None
    if not isinstance(options, list):
        sheet = sheets[question[FILE]]
        raise InputError(
            f"{sheet.name}, {sheet.places([question[ROW]])[0]}: the options {quoted(question['options'])} "
            "are not a list such as ['Red', 'Blue']. Export the data again."
        )
    return trimmed(pl.Series(list(map(str, options)), dtype=pl.String)).to_list()


def _probabilities(rows: pl.DataFrame, options: dict[str, list[str]]) -> pl.DataFrame:
    """One row per option. An option that was not yet offered reads None, and is left at 0."""
    keys = (*PLACE, "question", "forecaster", "time")
    menus = pl.DataFrame(
        [(question, place, name) for question, names in options.items() for place, name in enumerate(names)],
        {"question": pl.String, "place": pl.Int64, "option": pl.String},
        orient="row",
    )
    listed = pl.col("categories").str.strip_chars("[]").str.split(",")
    choices = (
        rows.filter(pl.col("categories").is_not_null())
        .select(*keys, probability=listed, place=pl.int_ranges(listed.list.len()))
        .explode("probability", "place")
        .filter(pl.col("probability").str.strip_chars() != "None")
        .join(menus, on=["question", "place"], how="left")
    )
    binary = rows.filter(pl.col("categories").is_null()).select(*keys, probability="yes")
    return pl.concat([binary, choices.drop("place")], how="diagonal")


def _withdrawals(rows: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    """`End Time` is a withdrawal or an expiry unless the next forecast takes over, or the question ends, by then.

    On an open question, one later than anything else in the export is an expiry that is still to come.
    """
    latest = pl.lit(pl.concat([rows["time"], questions["resolved_at"]])).max()
    ends = questions.select("question", limit_at=pl.coalesce("closed_at", latest + pl.duration(microseconds=1)))
    ordered = rows.sort("time").join(ends.unique("question"), on="question", how="left", maintain_order="left")
    following = pl.col("time").shift(-1).over("question", "forecaster")
    end = pl.max_horizontal("end_time", pl.col("time") + pl.duration(microseconds=1))
    lapsed = ordered.filter(
        pl.col("end_time").is_not_null(), (end < pl.min_horizontal(following, "limit_at")).fill_null(True)
    )
    return lapsed.select(*PLACE, "question", "forecaster", time=end, probability=pl.lit("withdrawn"))
