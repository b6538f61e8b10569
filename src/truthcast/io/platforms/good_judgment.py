"""The Good Judgment Project: `ifps.csv` and any number of `survey_fcasts` files."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export
from truthcast.io.platforms.files import PLACE, as_sheet, companions, left_out, load, with_orderly_dates
from truthcast.io.sheet import Sheet

WITHDRAWAL = "4"


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    described = companions(sheets, {"ifp_id", "q_status", "date_closed", "outcome"}, forecasts[0], "ifps.csv")
    layout = replace(layout, date_order=layout.date_order or "mdy")
    every = _questions(described, layout)
    rows = load(
        forecasts,
        layout,
        question="ifp_id",
        forecaster="user_id",
        serial="forecast_id",
        kind="fcast_type",
        option="answer_option",
        probability="value",
        time="timestamp",
    )
    moment = ("question", "forecaster", "time")
    serial = pl.col("serial").cast(pl.Int64, strict=False)
    withdraws = pl.col("kind") == WITHDRAWAL
    # Times are to the second, and the serial number orders forecasts within one.
    latest = rows.filter(serial.eq_missing(serial.max().over(moment)))
    sized = latest.join(every.select("question", "size").unique("question"), on="question", how="left")
    short = (pl.len().over(moment) < pl.col("size").cast(pl.Int64, strict=False)).fill_null(False) & ~withdraws
    questions = every.join(rows, on="question", how="semi", maintain_order="left").drop("size")
    notes = [
        *left_out(sized.filter(short).n_unique(moment), "forecast", "cut off before the last option"),
        *left_out(len(every) - len(questions), "listed question", "with no forecasts in these files"),
    ]
    long = sized.filter(~short).select(
        *PLACE, *moment, "option", probability=pl.when(withdraws).then(pl.lit("withdrawn")).otherwise("probability")
    )
    return Export(
        as_sheet(forecasts, long), as_sheet(described, questions), notes, reading="Good Judgment Project files"
    )


def _questions(sheets: Sequence[Sheet], layout: Layout) -> pl.DataFrame:
    questions = load(
        sheets,
        layout,
        question="ifp_id",
        title="short_title|q_text",
        status="q_status",
        outcome="outcome",
        opened_at="date_start",
        closed_at="date_suspend",
        scheduled_close_at="date_to_close",
        resolved_at="date_closed",
        size="n_opts",
    )
    voided = pl.col("status").str.to_lowercase() == "voided"
    questions = questions.with_columns(
        outcome=pl.when(voided).then(pl.lit("annulled")).otherwise("outcome"),
        closed_at=pl.coalesce("closed_at", pl.when(voided).then("scheduled_close_at")),
    )
    return with_orderly_dates(questions).drop("status").sort("resolved_at", "question", nulls_last=True)
