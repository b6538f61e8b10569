"""The Good Judgment Project: `ifps.csv` and any number of `survey_fcasts` files."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from truthcast.errors import InputError
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, left_out
from truthcast.io.platforms.files import PLACE, as_sheet, filled, load, one_spelling, parsed, refuse, with_orderly_dates

NEW, UPDATE, AFFIRM, WITHDRAW = 0.0, 1.0, 2.0, 4.0


def read(forecasts: Sequence[Sheet], described: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    try:
        every, notes = _questions(described, layout), []
    except InputError:  # a few questions may not settle the order of dates, and any other fault is raised again
        every = _questions(described, replace(layout, date_order=layout.date_order or "mdy"))
        notes = ["The questions' dates are read month first, as the project writes them. See --date-order."]
    rows = load(
        forecasts,
        layout,
        question="ifp_id",
        forecaster="user_id",
        forecast_id="forecast_id",
        fcast_type="fcast_type",
        option="answer_option",
        probability="value",
        time="timestamp",
    ).with_columns(pl.col("option").str.to_lowercase())
    rows = parsed(forecasts, rows, layout, amounts=["forecast_id", "fcast_type"])
    rows = one_spelling(forecasts, rows, layout, "forecaster")
    odd = rows.filter(~pl.col("fcast_type").is_in([NEW, UPDATE, AFFIRM, WITHDRAW]).fill_null(False))
    refuse(forecasts, odd, "the fcast_type is not 0, 1, 2 or 4.", "Correct it, or remove the row.")
    moment, serial = ("question", "forecaster", "time"), pl.col("forecast_id")
    withdraws = pl.col("fcast_type") == WITHDRAW
    # Times are to the second, and the serial number orders forecasts within one.
    latest = rows.filter(serial.eq_missing(serial.max().over(moment)))
    sized = latest.join(every["question", "n_opts"].unique("question"), "question", "left", maintain_order="left")
    short = (pl.len().over(moment) < pl.col("n_opts")).fill_null(False) & ~withdraws
    questions = every.join(rows, on="question", how="semi", maintain_order="left").drop("n_opts")
    notes += [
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
        n_opts="n_opts",
    )
    voided = pl.col("status").str.to_lowercase() == "voided"
    questions = parsed(sheets, questions, layout, amounts=["n_opts"]).with_columns(
        outcome=pl.when(voided).then(pl.lit("annulled")).otherwise(filled("outcome").str.to_lowercase()),
        closed_at=pl.coalesce("closed_at", pl.when(voided).then("scheduled_close_at")),
    )
    return with_orderly_dates(questions).drop("status").sort("resolved_at", "question", nulls_last=True)
