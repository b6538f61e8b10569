"""Metaculus's questions and forecasts, from either layout, as the two standard tables."""

import ast
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from truthcast._runtime.wording import counted, quoted
from truthcast.errors import InputError
from truthcast.io.formats.sheet import Sheet
from truthcast.io.platforms.exports import Export, left_out
from truthcast.io.platforms.files import PLACE, as_sheet, places_of, refuse
from truthcast.io.platforms.metaculus.grid import read_grid
from truthcast.io.values.cells import trimmed
from truthcast.questions.kinds import Choice, Kind, Ordered, YesNo
from truthcast.questions.panel import NEVER, Panel
from truthcast.scoring.metaculus import SiteQuestion, SiteQuestions

CONTINUOUS = ("numeric", "discrete", "date")
ROUNDING = 1e-9
"""How far a CDF may stray downward, or above 1."""
KEYS = (*PLACE, "question", "forecaster", "time")


def to_export(
    forecasts: Sequence[Sheet],
    rows: pl.DataFrame,
    described: Sequence[Sheet],
    questions: pl.DataFrame,
    notes: list[str],
) -> Export:
    """`rows` were loaded from `forecasts`, and `questions` from `described`."""
    unknown = rows.join(questions, on="question", how="anti")
    refuse(forecasts, unknown, "its question {question} is not listed.", f"Add it to {described[0].name}.")
    continuous = questions.filter(pl.col("type").is_in(CONTINUOUS))
    unanswered = continuous.join(rows, on="question", how="anti")
    unbounded = continuous.filter(pl.all_horizontal(pl.col("low", "high", "grid").is_null()))
    notes = [
        *notes,
        *left_out(len(unanswered), "continuous question", "with no forecasts"),
        *left_out(
            len(unbounded.join(rows, on="question", how="semi")), "continuous question", "with no bounds on file"
        ),
    ]
    questions = questions.join(pl.concat([unanswered, unbounded]), on="question", how="anti", maintain_order="left")
    rows = rows.select(*KEYS, "end_time", "yes", "categories", "cdf", "hit")
    rows = _with_chances(forecasts, rows.join(questions["question", "type"], on="question", maintain_order="left"))
    on_grids = rows.filter(pl.col("type").is_in(CONTINUOUS))
    own_rows = on_grids.select("question", "chances", "hit").partition_by("question", as_dict=True)
    kinds, outcomes = {}, []
    for at, question in enumerate(questions.iter_rows(named=True)):
        try:
            kinds[question["question"]], outcome = _read_question(question, own_rows.get((question["question"],)))
        except InputError as error:
            raise InputError(f"{places_of(described, questions[at])[0]}: {error}") from error
        outcomes.append(outcome)
    long = pl.concat([_probabilities(forecasts, rows, kinds), _withdrawals(rows, questions)], how="diagonal")
    results = questions.select(
        *PLACE, "question", "title", "opened_at", "scheduled_close_at", "closed_at", "resolved_at", "weight", "type",
        "project", outcome=pl.Series(outcomes, dtype=pl.String),
    )  # fmt: skip
    changed = rows.filter(pl.col("chances").list.contains(None))["question"].unique()
    if len(changed):
        notes.append(
            f"Options changed on {counted(len(changed), 'question')}. Where the outcome was not on offer, a forecast "
            "is scored on the last option, which then stood for it."
        )
    finish = partial(_finish, _site_questions(questions, {*changed}))
    return Export(as_sheet(forecasts, long), as_sheet(described, results), notes, kinds, finish=finish)


def _with_chances(sheets: Sequence[Sheet], rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `chances`, with one for each option or bin. An option that was not on offer has null."""
    on_grid = pl.col("type").is_in(CONTINUOUS)
    text = pl.when(on_grid).then("cdf").when(type="multiple_choice").then("categories")
    cell = pl.element().str.strip_chars()
    number = pl.when(~cell.is_in(["None", "null", "NULL"])).then(cell.cast(pl.Float64, strict=False).fill_null(np.nan))
    rows = rows.with_columns(chances=text.str.strip_chars("[]{}").str.split(",").list.eval(number)).drop(
        "cdf", "categories"
    )
    chances = pl.col("chances")
    unreadable = chances.list.eval(pl.element().is_finite().fill_null(True)).list.all().fill_null(False).not_()
    faulty = (
        pl.when(type="binary")
        .then(pl.col("yes").is_null())
        .otherwise(unreadable | on_grid & chances.list.contains(None))
    )
    refuse(sheets, rows.filter(faulty), "the forecast is blank, or is not a list of numbers.", "Export the data again.")
    steps = pl.concat_list(pl.lit(0.0), chances, pl.lit(1.0)).list.diff(null_behavior="drop")
    rows = rows.with_columns(chances=pl.when(on_grid).then(steps).otherwise(chances))
    falling = rows.filter(on_grid, chances.list.min() < -ROUNDING)
    refuse(sheets, falling, "the CDF falls, or is not from 0 to 1.", "Export the data again.")
    return rows


def _read_question(question: Mapping[str, Any], rows: pl.DataFrame | None) -> tuple[Kind, str | None]:
    """Its kind, and its outcome as the standard table writes it. `rows` are those of a continuous question."""
    outcome = question["outcome"]
    if rows is None:
        return YesNo() if question["type"] == "binary" else Choice(_options(question["options"])), outcome
    try:
        grid = read_grid(question, points=len(rows["chances"][0]) - 1)
    except (ValueError, OverflowError) as error:
        raise InputError("the question's bounds make no range. Export the data again.") from error
    kind = Ordered(grid.options())
    if question["resolution"] is None:
        return kind, outcome
    place = grid.bin_of(question["resolution"])
    return kind, kind.options[_as_the_site_scored(place, rows) if grid.is_date else place]


def _as_the_site_scored(place: int, rows: pl.DataFrame) -> int:
    """The export cuts a grid's dates to days, which can shift a bin. Its `Probability of Resolution` settles which."""
    stated = rows.drop_nulls("hit")
    if not len(stated) or stated["chances"].list.len().n_unique() > 1:
        return place
    gaps = np.abs(np.array(stated["chances"].to_list()) - stated["hit"].to_numpy()[:, None])
    return int(min(np.flatnonzero((gaps < ROUNDING).all(axis=0)), key=lambda other: abs(other - place), default=place))


def _options(text: str | None) -> tuple[str, ...]:
    """The analysts write a list as JSON, and the export as Python does."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(options := parse(text or ""), list):
                names = trimmed(pl.Series(list(map(str, options)), dtype=pl.String))
                if names.n_unique() == len(names) > 1:
                    return tuple(names)
    raise InputError(f"the options {quoted(text)} are not a list such as ['Red', 'Blue']. Export the data again.")


def _probabilities(sheets: Sequence[Sheet], rows: pl.DataFrame, kinds: Mapping[str, Kind]) -> pl.DataFrame:
    """One row for each option."""
    menus = {"question": list(kinds), "option": [kind.options for kind in kinds.values()]}
    listed = rows.filter(pl.col("type") != "binary").join(
        pl.DataFrame(menus, {"question": pl.String, "option": pl.List(pl.String)}), on="question", maintain_order="left"
    )
    misfits = listed.filter(pl.col("chances").list.len() != pl.col("option").list.len())
    refuse(sheets, misfits, "the forecast has too many or too few numbers for its question.", "Export the data again.")
    chance = pl.col("chances").fill_null(0.0)
    options = listed.select(*KEYS, "type", "option", "chances").explode("option", "chances")
    options = options.select(
        *KEYS,
        "option",
        probability=pl.when(pl.col("type").is_in(CONTINUOUS)).then(chance.clip(0, 1)).otherwise(chance).cast(pl.String),
    )
    return pl.concat([rows.filter(type="binary").select(*KEYS, probability="yes"), options], how="diagonal")


def _withdrawals(rows: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    """`End Time` is a withdrawal or an expiry unless the next forecast takes over, or the question ends, by then.

    On an open question, one later than anything else in the export is an expiry that is still to come.
    """
    latest = pl.lit(pl.concat([rows["time"], questions["resolved_at"]])).max()
    ends = questions.select("question", limit_at=pl.coalesce("closed_at", latest + pl.duration(microseconds=1)))
    ordered = rows.select(*KEYS, "end_time").sort("time").join(ends, on="question", how="left", maintain_order="left")
    following = pl.col("time").shift(-1).over("question", "forecaster")
    end = pl.max_horizontal("end_time", pl.col("time") + pl.duration(microseconds=1))
    lapsed = ordered.filter(
        pl.col("end_time").is_not_null(), (end < pl.min_horizontal(following, "limit_at")).fill_null(True)
    )
    return lapsed.select(*PLACE, "question", "forecaster", time=end, probability=pl.lit("withdrawn"))


def _site_questions(questions: pl.DataFrame, changed: set[str]) -> SiteQuestions:
    """The spot time is the one stated, or else when the community's forecast was revealed, or else the close."""
    revealed = pl.when(pl.col("revealed_at") > pl.col("opened_at")).then("revealed_at")
    facts = questions.select(
        "question",
        spot=pl.coalesce("spot_time", revealed).dt.epoch("us").fill_null(NEVER),
        bounds=pl.when(pl.col("type").is_in(CONTINUOUS)).then(
            pl.sum_horizontal("open_lower_bound", "open_upper_bound")
        ),
    )
    return SiteQuestions({name: SiteQuestion(spot, bounds, name in changed) for name, spot, bounds in facts.rows()})


def _finish(site: SiteQuestions, panel: Panel) -> Panel:
    """Where the outcome was not on offer, it takes the chance that the forecast gave the last option, "Other".

    Over time only the history is changed, so that the consensus is made without knowing the outcome.
    """
    scored = panel.history or panel
    forecasts = scored.forecasts.copy()
    for number, name in enumerate(panel.questions):
        if site.by_name[name].options_changed and (outcome := panel.outcomes[number]) >= 0:
            chances = forecasts[scored.cells[number] : scored.cells[number + 1]].reshape(-1, panel.widths[number])
            absent = chances[:, outcome] == 0
            chances[absent, outcome], chances[absent, -1] = chances[absent, -1], 0.0
    if panel.history:
        return replace(panel, history=panel.history._replace(forecasts=forecasts), source=site)
    return replace(panel, forecasts=forecasts, source=site)
