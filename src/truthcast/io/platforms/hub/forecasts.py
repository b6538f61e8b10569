"""A hub's six output types as forecasts of truthcast's kinds."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Codes
from truthcast._runtime.sorting import distinct_pairs, gather
from truthcast._runtime.wording import counted
from truthcast.io.formats.sheet import ROW
from truthcast.io.platforms.bins import bin_names
from truthcast.io.platforms.exports import left_out
from truthcast.io.platforms.hub.config import FORMS, NUMBER_TYPES, UNORDERED_TARGETS, HubConfig, ModelTask
from truthcast.io.platforms.hub.outputs import ModelOutput
from truthcast.questions.kinds import Choice, Kind, Ordered, YesNo

USUAL_LEVELS = (0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99)
"""Where samples are summarised if their task has no quantiles."""
ROUNDING = 1e-6
"""How far a cumulative chance may stray downward, or above 1."""


class HubForecasts(NamedTuple):
    rows: pl.DataFrame
    """The standard long table, with ROW."""
    kinds: dict[int, Kind]
    """By question number, except for numbers, whose levels are plain from their rows."""
    ids: dict[int, tuple[str, ...]]
    """The categories of each pmf and the thresholds of each cdf."""


def to_forecasts(
    output: ModelOutput, question: Codes, questions: pl.DataFrame, config: HubConfig, notes: list[str]
) -> HubForecasts:
    given = output.values.is_not_null().to_numpy()
    if not given.all():  # a blank line has no output type either
        notes += left_out(int(np.count_nonzero(~given & _of_type(output, *FORMS))), "row", "with no value")
    output.refuse(given & ~np.isfinite(output.values.to_numpy()), "the value is not a finite number.", "Correct it.")
    rows = pl.DataFrame({"question": question, "model": output.models.codes, "id": output.ids.codes})
    rows = rows.with_columns(value=output.values).with_row_index(ROW)
    tasks = [None if number is None else config.tasks[number] for number in questions["_task"]]
    found = HubForecasts(rows, {}, {})
    parts = [
        *_numbers(output, rows, given, _yes_no(questions, tasks, found), tasks, notes),
        _categories(output, rows.filter(given & _of_type(output, "pmf")), questions, tasks, found),
        _bins(output, rows.filter(given & _of_type(output, "cdf")), config, found, notes),
    ]
    options = pl.Categorical(pl.Categories.random())
    parts = [part.cast({"option": options}) if "option" in part else part for part in parts if len(part)]
    return found._replace(rows=pl.concat(parts or [rows.drop("id").clear()], how="diagonal"))


def _of_type(output: ModelOutput, *names: str) -> Bools:
    chosen = output.types.names.is_in(names).fill_null(False).to_numpy()
    return output.types.spread(chosen) if chosen.any() else np.zeros(len(output.values), np.bool_)


def _target_type(task: ModelTask | None, ids: dict[str, str]) -> str | None:
    return task.target(ids).get("target_type") if task else None


def _yes_no(questions: pl.DataFrame, tasks: list[ModelTask | None], found: HubForecasts) -> Bools:
    """Which questions are numbers on a binary target. The mean of such a target is the chance of YES."""
    binary = np.zeros(len(questions), np.bool_)
    for number, task in enumerate(tasks):
        if task and "mean" in task.outputs and any(target.get("target_type") == "binary" for target in task.targets):
            ids = questions.row(number, named=True)
            if ids["_form"] == "number" and _target_type(task, ids) == "binary":
                binary[number], found.kinds[number] = True, YesNo()
    return binary


def _numbers(
    output: ModelOutput,
    rows: pl.DataFrame,
    given: Bools,
    binary: Bools,
    tasks: list[ModelTask | None],
    notes: list[str],
) -> list[pl.DataFrame]:
    """A model may describe one number in several ways. The most telling of them is its forecast."""
    chosen = {name: given & _of_type(output, name) for name in NUMBER_TYPES}
    question, parts = rows["question"].to_numpy(), []
    if binary.any():
        on_binary = gather(binary, question)
        parts.append(rows.filter(chosen["mean"] & on_binary).select(ROW, "question", "model", probability="value"))
        chosen = {name: own & ~on_binary for name, own in chosen.items()}
    if len(present := [name for name, own in chosen.items() if own.any()]) > 1:
        majors, _, forecast = distinct_pairs(question, output.models.codes, len(tasks), len(output.models.names))
        described = np.zeros(len(majors), np.bool_)
        for name in present:
            chosen[name] = chosen[name] & ~gather(described, forecast)
            described[forecast[chosen[name]]] = True
    quantiles = rows.filter(chosen["quantile"])
    level = gather(output.ids.names.cast(pl.Float64, strict=False).to_numpy(), quantiles["id"].to_numpy())
    if len(bad := np.flatnonzero(~((level > 0) & (level < 1)))):
        output.refuse(
            quantiles[ROW].to_numpy()[bad], "the quantile's level is not between 0 and 1.", "Give one such as 0.25."
        )
    if means := int(np.count_nonzero(chosen["mean"])):
        notes.append(f"Scored as medians: {counted(means, 'mean')} from models that gave nothing else on the question.")
    return [
        *parts,
        quantiles.drop("id").with_columns(quantile=level),
        _summarised(rows.filter(chosen["sample"]), tasks, notes),
        rows.filter(chosen["median"] | chosen["mean"]).drop("id").with_columns(quantile=0.5),
    ]


def _summarised(samples: pl.DataFrame, tasks: list[ModelTask | None], notes: list[str]) -> pl.DataFrame:
    """The quantiles of each forecast's samples, interpolated as R and NumPy do by default."""
    if not len(samples):
        return samples
    forecasts = samples.group_by("question", "model", maintain_order=True).agg(
        pl.col(ROW).first(), pl.col("value").sort()
    )
    notes.append(f"Scored by their quantiles: {counted(len(forecasts), 'forecast')} given only as samples.")
    levels = pl.Series([_levels(task) for task in tasks], dtype=pl.List(pl.Float64))
    values = forecasts["value"].explode().to_numpy()
    count = pl.col("value").list.len().cast(pl.Int64)
    wanted = forecasts.select(
        ROW,
        "question",
        "model",
        first=count.cum_sum() - count,
        count=count,
        quantile=levels.gather(forecasts["question"]),
    ).explode("quantile")
    position = wanted.select((pl.col("count") - 1) * pl.col("quantile")).to_series().to_numpy()
    low, high = (values[wanted["first"].to_numpy() + end(position).astype(np.int64)] for end in (np.floor, np.ceil))
    return wanted.select(ROW, "question", "model", "quantile", value=low + (high - low) * (position % 1))


def _levels(task: ModelTask | None) -> list[float]:
    quantile = task.outputs.get("quantile") if task else None
    levels = [float(level) for level in quantile.required_ids or quantile.ids] if quantile else []
    return [level for level in levels if 0 < level < 1] or list(USUAL_LEVELS)


def _categories(
    output: ModelOutput, rows: pl.DataFrame, questions: pl.DataFrame, tasks: list[ModelTask | None], found: HubForecasts
) -> pl.DataFrame:
    """Categories are ordered as tasks.json lists them, unless it says that they have no order."""
    rows = rows.with_columns(option=output.ids.names.gather(rows["id"]))
    output.refuse(rows.filter(pl.col("option").is_null())[ROW].to_numpy(), "the category is blank.", "Fill it in.")
    kind_of = cache(lambda names, ordered: YesNo() if len(names) == 1 else (Ordered if ordered else Choice)(names))
    asked, lone = rows["question"].unique(), []
    unlisted = [number for number in asked if not _listed_categories(tasks[number])]
    seen = dict(
        rows.filter(pl.col("question").is_in(unlisted))
        .group_by("question")
        .agg(pl.col("option").unique().sort())
        .rows()
    )
    for number, ids in zip(asked, questions[asked].iter_rows(named=True), strict=True):
        found.ids[number] = names = _listed_categories(tasks[number]) or tuple(seen[number])
        ordered = number not in seen and _target_type(tasks[number], ids) not in UNORDERED_TARGETS
        found.kinds[number] = kind_of(names, ordered)
        lone += [number] * (len(names) == 1)
    option = pl.when(~pl.col("question").is_in(lone)).then("option") if lone else pl.col("option")
    return rows.select(ROW, "question", "model", option=option, probability="value")


def _listed_categories(task: ModelTask | None) -> tuple[str, ...]:
    return task.outputs["pmf"].ids if task and "pmf" in task.outputs else ()


def _bins(
    output: ModelOutput, rows: pl.DataFrame, config: HubConfig, found: HubForecasts, notes: list[str]
) -> pl.DataFrame:
    """A cdf as the chance of each gap between the thresholds that all of the question's models gave."""
    if not len(rows):
        return rows
    forecast = ("question", "model")
    twice = rows.filter(~pl.struct(*forecast, "id").is_first_distinct())
    output.refuse(twice[ROW].to_numpy(), "this threshold was given before.", "Remove one of the rows.")
    order = _threshold_order(output.ids.names, config.values("output_type_id"))
    by_all = pl.len().over("question", "id") == pl.col("model").n_unique().over("question")
    shared = rows.with_columns(order=order.gather(rows["id"])).filter(by_all)
    lost = rows.join(shared, on="question", how="anti").unique("question", keep="first", maintain_order=True)
    output.refuse(lost[ROW].to_numpy(), "the models on this question share no threshold.", "Use those in tasks.json.")
    output.refuse(shared.filter(pl.col("order").is_null())[ROW].to_numpy(), "the threshold is blank.", "Fill it in.")
    notes += left_out(len(rows) - len(shared), "row", "of cdf output, at thresholds that some models did not give")
    shared = shared.sort(*forecast, "order").with_columns(bin=pl.int_range(pl.len()).over(forecast))
    top = shared.unique(forecast, keep="last").with_columns(pl.col("bin") + 1, value=1.0)
    steps = pl.concat([shared, top]).sort(*forecast, "bin")
    steps = steps.with_columns(probability=(pl.col("value") - pl.col("value").shift(fill_value=0)).over(forecast))
    falling = steps.filter(pl.col("probability") < -ROUNDING)[ROW].unique(maintain_order=True)
    output.refuse(
        falling.to_numpy(), "the cdf falls, or is not from 0 to 1.", "Give the chance of at most the threshold."
    )
    grids = shared.group_by("question").agg(pl.col("id").unique(maintain_order=True))
    names, kind_of = output.ids.names.to_list(), cache(lambda thresholds: Ordered(bin_names(thresholds)))
    for number, codes in grids.rows():
        found.ids[number] = tuple(names[code] for code in codes)
        found.kinds[number] = kind_of(found.ids[number])
    options = grids.select("question", option=pl.Series([found.kinds[number].options for number in grids["question"]]))
    options = options.explode("option").with_columns(bin=pl.int_range(pl.len()).over("question"))
    steps = steps.join(options, on=["question", "bin"], maintain_order="left")
    return steps.select(ROW, "question", "model", "option", pl.col("probability").clip(0, 1))


def _threshold_order(names: pl.Series, listed: list[str]) -> pl.Series:
    """A number for each output_type_id: itself, or else its place in tasks.json, or else its place in the alphabet."""
    place = names.replace_strict({name: at for at, name in enumerate(listed)}, default=None, return_dtype=pl.Float64)
    return names.cast(pl.Float64, strict=False).fill_null(place).fill_null(names.rank("dense") + len(listed))
