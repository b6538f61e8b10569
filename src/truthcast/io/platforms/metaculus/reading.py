"""Metaculus's export, and its analysts' table, which has a row for each forecast with its question's facts repeated."""

import math
from collections.abc import Sequence

import polars as pl

from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, left_out
from truthcast.io.platforms.files import (
    PLACE,
    filled,
    load,
    one_spelling,
    parsed,
    refuse,
    respelled,
    with_orderly_dates,
)
from truthcast.io.platforms.metaculus.tables import CONTINUOUS, to_export
from truthcast.io.values.names import folded

TYPES = ("binary", "multiple_choice", *CONTINUOUS)
# The analysts' `created_at` is when the question was written, and says nothing of the forecast or of the window.
QUESTION_COLUMNS = {
    "question": "Question ID",
    "title": "Question Title",
    "label": "Label",
    "project": "Default Project|project_title",
    "type": "Question Type|type",
    "options": "MC Options (All)|MC Options|options",
    "current_options": "MC Options (Current)",
    "low": "Lower Bound|range_min",
    "high": "Upper Bound|range_max",
    "open_lower_bound": "Open Lower Bound",
    "open_upper_bound": "Open Upper Bound",
    "zero_point": "Zero Point",
    "grid": "Continuous Range",
    "opened_at": "Open Time|published_at",
    "revealed_at": "CP Reveal Time",
    "spot_time": "Spot Scoring Time",
    "scheduled_close_at": "Scheduled Close Time",
    "closed_at": "Actual Close Time",
    "outcome": "Resolution",
    "resolved_at": "Resolution Known Time|actual_resolve_time",
    "weight": "Question Weight",
}
FORECAST_COLUMNS = {
    "question": "Question ID",
    "forecaster": "Forecaster Username|Forecaster (Anonymized)|forecaster|username|Forecaster ID|author_id",
    "account": "Forecaster ID|Forecaster (Anonymized)",
    "crowd": "Forecaster Count",
    "time": "forecast_timestamp|Start Time",
    "end_time": "forecast_endtime|End Time",
    "yes": "Probability Yes",
    "categories": "Probability Yes Per Category",
    "cdf": "Continuous CDF",
    "hit": "Probability of Resolution",
}
ANNULLING = ("annulled", "ambiguous")
BEYOND = {"below_lower_bound": -math.inf, "above_upper_bound": math.inf}


def read(forecasts: Sequence[Sheet], described: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    questions = _questions(described, layout)
    rows = load(forecasts, layout, **FORECAST_COLUMNS).with_columns(map(filled, ("account", "crowd", "yes")))
    account = pl.col("account")
    people = rows.filter(pl.col("crowd").is_null(), account.is_not_null() | account.is_null().all())
    people = parsed(forecasts, people, layout, amounts=["hit"]).with_columns(
        respelled(people["question"], questions["question"].to_list())
    )
    if people["account"].has_nulls():
        people = one_spelling(forecasts, people, layout, "forecaster")
    else:
        usual = pl.col("forecaster").drop_nulls().mode().min()
        own = respelled(people["account"])
        people = people.with_columns(
            forecaster=pl.coalesce(usual.over(own, folded(people["forecaster"])), usual.over(own))
        )
    notes = left_out(len(rows) - len(people), "row", "of Metaculus's own aggregates")
    if is_one_table := described is forecasts:
        questions = questions.sort("opened_at", "question")
    export = to_export(forecasts, people, described, questions, notes)
    return export._replace(reading="a table of Metaculus's analysts" if is_one_table else "a Metaculus export")


def _questions(sheets: Sequence[Sheet], layout: Layout) -> pl.DataFrame:
    """A row for each. On a continuous question, `resolution` is the outcome as a number, and so are the bounds."""
    rows = load(sheets, layout, **QUESTION_COLUMNS).unique(list(QUESTION_COLUMNS), keep="first", maintain_order=True)
    rows = parsed(sheets, rows, layout, flags=["open_lower_bound", "open_upper_bound"]).with_columns(
        respelled(rows["question"]),
        respelled(rows["type"].str.replace(" ", "_"), TYPES),
        options=pl.coalesce(filled("options"), "current_options"),
        title=pl.coalesce(pl.format("{} ({})", "title", filled("label")), "title"),
        resolved_at=pl.coalesce("resolved_at", "closed_at"),
    )
    odd = rows.filter(~pl.col("type").is_in(TYPES).fill_null(False))
    refuse(sheets, odd, f"the type {{type}} of question {{question}} is not one of {', '.join(TYPES)}.", "Correct it.")
    word = pl.col("outcome").str.to_lowercase()
    on_grid = pl.col("type").is_in(CONTINUOUS)
    rows = rows.with_columns(
        outcome=pl.when(word.is_in(ANNULLING)).then(pl.lit("annulled")).otherwise("outcome"),
        resolution=pl.when(~word.is_in([*ANNULLING, *BEYOND])).then("outcome"),
    )
    points, is_date = ["low", "high", "zero_point", "resolution"], pl.col("type") == "date"
    rows = rows.with_columns(pl.when(on_grid).then(pl.col(points)))
    dates = parsed(sheets, rows.filter(is_date), layout, dates=points).with_columns(pl.col(points).dt.epoch("us") / 1e6)
    rows = pl.concat([dates, parsed(sheets, rows.filter(~is_date), layout, amounts=points)]).sort(PLACE)
    rows = rows.with_columns(resolution=word.replace_strict(BEYOND, default=pl.col("resolution")))
    rows = rows.unique(pl.exclude(*PLACE, "title"), keep="first", maintain_order=True)
    again = rows.filter(~pl.col("question").is_first_distinct())
    refuse(sheets, again, "an earlier row says something else of question {question}.", "Give the files of one export.")
    return with_orderly_dates(rows)
