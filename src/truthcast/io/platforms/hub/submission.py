"""A consensus as a submission to the hub that its forecasts came from: one file for each round."""

import io
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import counted, listed
from truthcast.io.platforms.hub.config import DATE_IDS, FORMS, ROUND_IDS, HubConfig, ModelTask, OutputType
from truthcast.io.platforms.hub.reading import Hub
from truthcast.io.platforms.hub.tasks import as_date
from truthcast.questions.kinds import Kind, Number
from truthcast.questions.panel import Panel, offsets

MODEL_ID = "truthcast-consensus"
COLUMN_TYPES = {int: pl.Int32, float: pl.Float64, str: pl.String}


class Submission(NamedTuple):
    files: dict[PurePosixPath, bytes]
    """By their paths within a hub."""
    notes: list[str]
    """What the hub asks for and the files lack."""


def hub_submission(panel: Panel, consensus: Floats, model_id: str = MODEL_ID) -> Submission:
    """No files unless the panel was read from a hub with a tasks.json.

    `consensus` holds each question's numbers in turn, as many as its kind is wide, with NaN where there is none.
    """
    hub = panel.source
    if not isinstance(hub, Hub) or not hub.config.tasks or hub.round_id is None:
        return Submission({}, [])
    outputs = _outputs(hub, panel, consensus)
    lacking = outputs.filter(pl.col("value").is_null())["output_type"].value_counts().sort("output_type")
    notes = [
        f"The submission lacks {output_type} output on {counted(count, 'question')}, where the models did not give "
        "all that the hub requires."
        for output_type, count in lacking.rows()
    ]
    rows = hub.questions.join(outputs.drop_nulls("value"), on="_question", maintain_order="left_right")
    return Submission(_files(rows, hub, model_id), notes + _incomplete_rounds(rows, hub))


def submission_files(folder: Path) -> list[Path]:
    """Those that an earlier run may have written in this folder."""
    return sorted((folder / "model-output" / MODEL_ID).glob(f"*-{MODEL_ID}.*"))


def _outputs(hub: Hub, panel: Panel, consensus: Floats) -> pl.DataFrame:
    """A row for each question and output type, with lists of its ids and values, or null if it cannot be given."""
    cells, numbers = offsets(panel.widths), {name: number for number, name in enumerate(panel.questions)}
    rows = []
    for name, form, task in hub.questions.filter("_listed").select("_question", "_form", "_task").rows():
        number = numbers.get(name)
        if number is None or np.isnan(values := consensus[cells[number] : cells[number + 1]]).any():
            continue
        kind, accepted = panel.kinds[number], hub.config.tasks[task].outputs
        own = {output_type: output for output_type, output in accepted.items() if FORMS.get(output_type) == form}
        for output_type in _worth_writing(own, kind):
            given = _output(output_type, own[output_type], kind, hub.ids.get(name, ()), values)
            rows.append((name, output_type, *(given or (None, None))))
    lists = {"output_type_id": pl.List(pl.String), "value": pl.List(pl.Float64)}
    return pl.DataFrame(rows, {"_question": pl.String, "output_type": pl.String, **lists}, orient="row")


def _worth_writing(outputs: Mapping[str, OutputType], kind: Kind) -> list[str]:
    """Samples and means have to be made up from quantiles, so they are written only where the hub leaves no choice."""
    if not isinstance(kind, Number):
        return [name for name in outputs if name in ("pmf", "cdf", "mean")]
    direct = [name for name in ("quantile", "median") if name in outputs and (name == "median" or kind.width > 1)]
    return [name for name, output in outputs.items() if output.required or name in direct] or list(outputs)[:1]


def _output(
    output_type: str, output: OutputType, kind: Kind, ids: tuple[str, ...], consensus: Floats
) -> tuple[list[str | None], list[float]] | None:
    """The ids and values of one output type, or None if the consensus lacks an id that is required."""
    given: Mapping[str | None, float]
    if not isinstance(kind, Number):
        chances = np.cumsum(consensus)[:-1].clip(0, 1) if output_type == "cdf" else consensus
        given = dict(zip(ids or [None], chances, strict=True))
    elif output_type == "quantile":
        by_level = dict(zip(np.round(kind.levels, 9), consensus, strict=True))
        given = {name: by_level[level] for name in output.ids if (level := round(float(name), 9)) in by_level}
    elif output_type == "sample":
        # Evenly spaced quantiles. A sample is the same quantile on every task, so it makes one smooth path.
        levels = (np.arange(output.samples or 1) + 0.5) / (output.samples or 1)
        given = {str(number): value for number, value in enumerate(np.interp(levels, kind.levels, consensus), 1)}
    elif output_type == "mean":
        given = {None: np.trapezoid([consensus[0], *consensus, consensus[-1]], [0, *kind.levels, 1])}
    else:
        given = {None: np.interp(0.5, kind.levels, consensus)}
    if not given or not {*output.required_ids} <= given.keys():
        return None
    values = np.clip(list(given.values()), output.minimum, output.maximum if output.maximum is not None else np.inf)
    return list(given), (np.rint(values) if output.whole else values).tolist()


def _incomplete_rounds(rows: pl.DataFrame, hub: Hub) -> list[str]:
    """A hub refuses a file that lacks a required value of a task id."""
    short = set()
    for (round_id, number), own in rows.group_by(str(hub.round_id), "_task"):
        task: ModelTask = hub.config.tasks[number]
        required = {name: values for name, values in task.required.items() if name != hub.round_id}
        if any(not {*values} <= {*own[name]} for name, values in required.items()):
            short.add(round_id)
    advice = "since no model forecast them. The hub may refuse those files."
    return [f"The submission lacks tasks that the hub requires in {listed(sorted(short))}, {advice}"] if short else []


def _files(rows: pl.DataFrame, hub: Hub, model_id: str) -> dict[PurePosixPath, bytes]:
    config, files = hub.config, {}
    suffix = next((name for name in ("csv", "parquet", "arrow") if name in config.formats), "csv")
    for (round_id,), own in rows.explode("output_type_id", "value").group_by(str(hub.round_id), maintain_order=True):
        tasks = [config.tasks[number] for number in own["_task"].unique()]
        ids = dict.fromkeys(name for task in tasks for name in task.allowed)
        table, content = own.select(*ids, "output_type", "output_type_id", "value"), io.BytesIO()
        if _whole_values(config):
            table = table.cast({"value": pl.Int64})
        if suffix == "csv":
            table.write_csv(content, null_value="NA")
        else:
            typed = _typed(table, config)
            (typed.write_parquet if suffix == "parquet" else typed.write_ipc)(content)
        name = f"{round_id}-{model_id}.{suffix}".replace("/", "_").replace("\\", "_")
        files[PurePosixPath("model-output", model_id, name)] = content.getvalue()
    return files


def _whole_values(config: HubConfig) -> bool:
    return all(output.whole for task in config.tasks for output in task.outputs.values())


def _typed(table: pl.DataFrame, config: HubConfig) -> pl.DataFrame:
    """With the types that the hub's tools work out from tasks.json."""
    types = config.id_types or {}
    dates = [
        name
        for name in (*ROUND_IDS, *DATE_IDS)
        if name in table and table.select(as_date(pl.col(name))).null_count().item() == table[name].null_count()
    ]
    text_ids = any(output.text_ids for task in config.tasks for output in task.outputs.values())
    settings = {"character": pl.String, "double": pl.Float64, "integer": pl.Int32}
    return table.with_columns(
        *(
            as_date(pl.col(name)) if name in dates else pl.col(name).cast(COLUMN_TYPES[kind])
            for name, kind in types.items()
            if name in table
        ),
        pl.col("output_type_id").cast(settings.get(config.id_type_setting, pl.String if text_ids else pl.Float64)),
    )
