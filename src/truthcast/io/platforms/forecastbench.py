"""ForecastBench: forecast sets, their resolution sets and, for titles, their question sets."""

from collections.abc import Sequence

import polars as pl

from truthcast._runtime.wording import counted
from truthcast.io.formats.sheet import Sheet
from truthcast.io.layout import Layout
from truthcast.io.platforms.exports import Export, having, left_out
from truthcast.io.platforms.files import FILE, PLACE, as_sheet, filled, load, one_spelling, parsed, respelled

KEYS = {"due": "forecast_due_date", "source": "source", "id": "id", "direction": "direction"}
MARKETS = ("infer", "manifold", "metaculus", "polymarket")
"""The sources whose questions resolve once, on no set date. The others are data series, asked for several dates."""


def read(forecasts: Sequence[Sheet], described: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    resolutions = load(
        described, layout, **KEYS, date="resolution_date", resolved_to="resolved_to", resolved="resolved"
    )
    resolutions = parsed(described, resolutions, layout, amounts=["resolved_to"], flags=["resolved"])
    resolutions = _tidied(described, resolutions, resolutions.clear(), layout)
    who = {"forecaster": "user_id", "organisation": "organization", "model": "model"}
    rows = load(forecasts, layout, **KEYS, **who, date="resolution_date", probability="forecast")
    notes = left_out(len(rows.filter(blank := filled("probability").is_null())), "row", "with no forecast")
    rows = rows.filter(~blank).with_columns(
        date=pl.when(~pl.col("source").str.to_lowercase().is_in(MARKETS)).then("date")
    )
    rows = _tidied(forecasts, rows, resolutions, layout).rename({"date": "horizon"})
    team = pl.concat_str("organisation", "model", separator=": ", ignore_nulls=True)
    has_users = pl.col("forecaster").is_not_null().any().over(FILE, team)
    parts = ["due"] * (rows["due"].n_unique() > 1) + ["source", "id", "direction", "horizon"]
    rows = one_spelling(forecasts, rows, layout, "forecaster").with_columns(
        question=pl.concat_str(parts, separator=":", ignore_nulls=True),
        forecaster=pl.when(has_users).then("forecaster").otherwise(team),
    )
    asked = rows.select("question", *KEYS, "horizon").unique("question").sort("question")
    questions = _titled(_resolved(asked, resolutions), having(sheets, {"id", "source", "question"}), layout)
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


def _tidied(sheets: Sequence[Sheet], rows: pl.DataFrame, model: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Keys as `model` spells them. ForecastBench too puts sources in lower case, and cuts dates to the day."""
    rows = rows.with_columns(
        pl.col("source").str.to_lowercase(),
        pl.col("due", "date").str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}).+", "$1"),
        # A combination has lists here, which JSON, Python and Parquet each write in their own way.
        *(
            filled(name).str.replace_all(r"""[\[\]"']""", "").str.replace_all(r", |\|", ",")
            for name in ("id", "direction")
        ),
    )
    return parsed(sheets, rows, layout, dates=["due", "date"]).with_columns(
        *(respelled(rows[name], model[name].drop_nulls().unique().to_list()) for name in ("source", "id")),
        pl.col("due", "date").dt.to_string("%Y-%m-%d"),
    )


def _resolved(asked: pl.DataFrame, resolutions: pl.DataFrame) -> pl.DataFrame:
    """A market is asked with no date. Until it resolves, its rows hold a price, which is not an outcome.

    Rows that disagree are all kept, so that they are refused.
    """
    keys = [key for key in KEYS if key != "due" or not (resolutions[key].has_nulls() or asked[key].has_nulls())]
    outcome = pl.col("resolved_to").replace_strict({0: "0", 1: "1"}, default="annulled")
    settled = (
        asked.join(resolutions.filter("resolved"), on=keys, nulls_equal=True, maintain_order="left_right")
        .filter(pl.col("horizon").is_null() | (pl.col("date") == pl.col("horizon")))
        .select(*PLACE, "question", pl.col("date").min().over("question"), outcome=outcome)
        .unique(["question", "outcome"], keep="first")
    )
    return asked.join(settled, on="question", how="left").sort("date", "question", *PLACE, nulls_last=True)


def _titled(questions: pl.DataFrame, sets: Sequence[Sheet], layout: Layout) -> pl.DataFrame:
    if not sets:
        return questions.with_columns(title=pl.lit(None, pl.String))
    titles = load(sets, layout, source="source", id="id", title="question")
    titles = titles.select(pl.col("source").str.to_lowercase(), "id", "title").unique(["source", "id"], keep="first")
    titled = questions.join(titles, on=["source", "id"], how="left", maintain_order="left")
    texts = [
        title
        and title.split("\n")[0].replace("{resolution_date}", horizon or "").replace("{forecast_due_date}", due or "")
        for title, horizon, due in titled.select("title", "horizon", "due").rows()
    ]
    return titled.with_columns(title=pl.Series(texts, dtype=pl.String))
