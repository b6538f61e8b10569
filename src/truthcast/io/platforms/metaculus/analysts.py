"""The table that Metaculus's analysts use: a row for each forecast, with its question's facts repeated."""

from collections.abc import Sequence

import polars as pl

from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export
from truthcast.io.platforms.files import PLACE, load
from truthcast.io.platforms.metaculus.tables import to_export
from truthcast.io.sheet import Sheet

# `created_at` is when the question was written, and says nothing of the forecast or of the window.
QUESTION_COLUMNS = {
    "question": "question_id",
    "title": "question_title",
    "project": "project_title",
    "type": "type",
    "options": "options",
    "low": "range_min",
    "high": "range_max",
    "open_low": "open_lower_bound",
    "open_high": "open_upper_bound",
    "zero_point": "zero_point",
    "grid": "continuous_range",
    "opened_at": "open_time|published_at",
    "revealed_at": "cp_reveal_time",
    "spot_time": "spot_scoring_time",
    "scheduled_close_at": "scheduled_close_time",
    "closed_at": "actual_close_time",
    "outcome": "resolution",
    "resolved_at": "actual_resolve_time",
    "weight": "question_weight",
}


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    rows = load(
        forecasts,
        layout,
        **QUESTION_COLUMNS,
        forecaster="forecaster|username|author_id",
        time="forecast_timestamp",
        end_time="forecast_endtime|end_time",
        yes="probability_yes",
        categories="probability_yes_per_category",
        cdf="continuous_cdf",
    ).with_columns(hit=pl.lit(None, pl.String))
    questions = rows.select(*PLACE, *QUESTION_COLUMNS).unique(list(QUESTION_COLUMNS), keep="first", maintain_order=True)
    export = to_export(forecasts, rows, forecasts, questions.sort("opened_at", "question"), [])
    return export._replace(reading="a table of Metaculus's analysts")
