"""Metaculus's export: `forecast_data.csv` and `question_data.csv`, in a zip or a folder."""

from collections.abc import Sequence

import polars as pl

from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export
from truthcast.io.platforms.files import companions, left_out, load
from truthcast.io.platforms.metaculus.tables import to_export
from truthcast.io.sheet import Sheet


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    described = companions(sheets, {"Question ID", "Question Type", "Resolution"}, forecasts[0], "question_data.csv")
    questions = load(
        described,
        layout,
        question="Question ID",
        title="Question Title",
        label="Label",
        project="Default Project",
        type="Question Type",
        options="MC Options (All)|MC Options",
        current_options="MC Options (Current)",
        low="Lower Bound",
        high="Upper Bound",
        open_low="Open Lower Bound",
        open_high="Open Upper Bound",
        zero_point="Zero Point|zero_point",
        grid="Continuous Range",
        opened_at="Open Time",
        revealed_at="CP Reveal Time",
        spot_time="Spot Scoring Time",
        scheduled_close_at="Scheduled Close Time",
        closed_at="Actual Close Time",
        outcome="Resolution",
        resolved_at="Resolution Known Time",
        weight="Question Weight",
    ).with_columns(
        options=pl.coalesce("options", "current_options"),
        title=pl.coalesce(pl.format("{} ({})", "title", "label"), "title"),
    )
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
        cdf="Continuous CDF",
        hit="Probability of Resolution",
    )
    people = rows.filter(pl.col("account").is_not_null(), pl.col("crowd").is_null())
    notes = left_out(len(rows) - len(people), "row", "of Metaculus's own aggregates")
    return to_export(forecasts, people, described, questions, notes)._replace(reading="a Metaculus export")
