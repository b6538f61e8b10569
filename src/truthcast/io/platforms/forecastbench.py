"""ForecastBench: forecast sets, their resolution sets and, for titles, their question sets."""

from collections.abc import Sequence

import polars as pl

from truthcast._runtime.wording import counted
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, having
from truthcast.io.platforms.files import PLACE, as_sheet, companions, load
from truthcast.io.sheet import Sheet

KEYS = {"due": "forecast_due_date", "source": "source", "id": "id", "direction": "direction"}
MARKETS = ("infer", "manifold", "metaculus", "polymarket")
"""The sources whose questions resolve once, on no set date. The others are data series, asked for several dates."""

# ForecastBench tidies what is sent to it in these ways before it scores anything.
SOURCE = pl.col("source").str.to_lowercase()
HORIZON = pl.when(~SOURCE.is_in(MARKETS)).then(pl.col("horizon").str.head(len("2026-03-04")))


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    needed = {"id", "source", "resolution_date", "resolved_to", "resolved"}
    described = companions(sheets, needed, forecasts[0], "its resolution set")
    rows = load(
        forecasts,
        layout,
        **KEYS,
        horizon="resolution_date",
        probability="forecast",
        user="user_id",
        organisation="organization",
        model="model",
    ).with_columns(SOURCE, horizon=HORIZON)
    team = pl.concat_str("organisation", "model", separator=": ", ignore_nulls=True)
    rows = rows.with_columns(question=_name(rows["due"].n_unique() > 1), forecaster=pl.coalesce("user", team))
    resolutions = load(described, layout, **KEYS, date="resolution_date", value="resolved_to", resolved="resolved")
    asked = rows.select("question", *KEYS, "horizon").unique("question").sort("question")
    questions = _resolved(asked, resolutions.with_columns(SOURCE))
    questions = _titled(questions, having(sheets, {"id", "source", "question"}), layout)
    notes = []
    if partial := len(questions.filter(outcome="annulled")):
        notes.append(f"Annulled: {counted(partial, 'market')} that resolved to neither 0 nor 1.")
    known = (pl.col("date") < pl.col("due")).fill_null(False)
    if early := len(questions.filter(known)):
        notes.append(f"Annulled: {counted(early, 'question')} that had resolved before the forecasts were due.")
    questions = questions.with_columns(outcome=pl.when(known).then(pl.lit("annulled")).otherwise("outcome"))
    outcomes = questions.select(
        pl.col(PLACE).fill_null(0), "question", "outcome", "title", "source", resolved_at="date"
    )
    long = rows.select(*PLACE, "question", "forecaster", "probability")
    return Export(as_sheet(forecasts, long), as_sheet(described, outcomes), notes, reading="ForecastBench's sets")


def _name(several_rounds: bool) -> pl.Expr:
    """`source:id`, then the directions of a combination and the date of a data series."""
    parts = [pl.col(name).str.replace_all(r'[\[\]"]', "").str.replace_all(", ", ",") for name in ("id", "direction")]
    parts = [pl.col("due")] * several_rounds + [pl.col("source"), *parts, pl.col("horizon")]
    return pl.concat_str(parts, separator=":", ignore_nulls=True)


def _resolved(asked: pl.DataFrame, resolutions: pl.DataFrame) -> pl.DataFrame:
    """A market is asked with no date. Until it resolves, its rows hold a price, which is not an outcome."""
    keys = [key for key in KEYS if key != "due" or not (resolutions[key].has_nulls() or asked[key].has_nulls())]
    value = pl.col("value").cast(pl.Float64, strict=False)
    settled = (
        asked.join(resolutions.filter(pl.col("resolved").str.to_lowercase() == "true"), on=keys, nulls_equal=True)
        .filter(pl.col("horizon").is_null() | pl.col("date").str.starts_with(pl.col("horizon")))
        .sort("date")
        .unique("question", keep="first")
        .select(
            *PLACE,
            "question",
            "date",
            outcome=pl.when(value.is_in([0.0, 1.0])).then(value.cast(pl.String)).otherwise(pl.lit("annulled")),
        )
    )
    return asked.join(settled, on="question", how="left").sort("date", "question", nulls_last=True)


def _titled(questions: pl.DataFrame, sets: Sequence[Sheet], layout: Layout) -> pl.DataFrame:
    if not sets:
        return questions.with_columns(title=pl.lit(None, pl.String))
    titles = load(sets, layout, source="source", id="id", title="question").drop(PLACE).with_columns(SOURCE)
    titled = questions.join(
        titles.unique(["source", "id"], keep="first"), on=["source", "id"], how="left", maintain_order="left"
    )
    filled = [
        title
        and title.split("\n")[0].replace("{resolution_date}", horizon or "").replace("{forecast_due_date}", due or "")
        for title, horizon, due in titled.select("title", "horizon", "due").rows()
    ]
    return titled.with_columns(title=pl.Series(filled, dtype=pl.String))
