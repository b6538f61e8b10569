"""What a hub says about itself: its tasks, its deadlines and which of its models are ensembles."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import yaml

from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.sheet import Sheet
from truthcast.io.platforms.exports import header_key
from truthcast.io.platforms.files import respelled
from truthcast.io.values.cells import trimmed

MISSING = ("", "NA")
NUMBER_TYPES = ("quantile", "sample", "median", "mean")
"""The output types that describe a number, the most telling first. A task's rows of these types are one question."""
FORMS = {**dict.fromkeys(NUMBER_TYPES, "number"), "pmf": "pmf", "cdf": "cdf"}
ROUND = "round"
"""Stands in as a task id where rounds are named only by their files."""
ROUND_IDS = (ROUND, "reference_date", "origin_date", "forecast_date", "nowcast_date")
DATE_IDS = ("target_end_date", "target_date", "date")
OWN_COLUMNS = ("model_id", "output_type", "output_type_id", "oracle_value", "as_of", *ROUND_IDS, *DATE_IDS)
UNORDERED_TARGETS = ("nominal", "binary", "compositional")


class OutputType(NamedTuple):
    """One entry of a task's `output_type`."""

    ids: tuple[str, ...]
    """The levels, categories or thresholds that may be given, in order."""
    required_ids: tuple[str, ...]
    required: bool
    samples: int
    """The fewest samples that may be given."""
    text_ids: bool
    """Whether the ids are text and not numbers."""
    whole: bool
    """Whether values must be integers."""
    minimum: float | None
    maximum: float | None


class ModelTask(NamedTuple):
    """One entry of a round's `model_tasks`, with what it needs of the round."""

    allowed: Mapping[str, tuple[str | None, ...]]
    """The values of each task id, as text. None stands for NA."""
    required: Mapping[str, tuple[str | None, ...]]
    outputs: Mapping[str, OutputType]
    targets: Sequence[Mapping[str, Any]]
    """The `target_metadata`."""
    round_id: str
    """The task id that names the round or, unless `round_is_column`, the round's own name."""
    round_is_column: bool
    due_from: str | None
    due: int | date | None
    """The last day for submissions: days after the task id `due_from`, or a date."""

    def target(self, ids: Mapping[str, Any]) -> Mapping[str, Any]:
        """The metadata of the target that these task ids name."""
        keyed = ((target, target.get("target_keys") or {}) for target in self.targets)
        return next((target for target, keys in keyed if all(ids.get(key) == keys[key] for key in keys)), {})


@dataclass(frozen=True)
class HubConfig:
    """A hub without `hub-config` has no tasks."""

    tasks: Sequence[ModelTask] = ()
    id_types: Mapping[str, type] | None = None
    """The type that tasks.json gives the values of each task id."""
    id_type_setting: str = "auto"
    """The `output_type_id_datatype`."""
    formats: Sequence[str] = ("csv",)
    output_folder: str = "model-output"

    @cached_property
    def target_keys(self) -> list[str]:
        """The task ids that say which quantity is forecast."""
        keys = (key for task in self.tasks for target in task.targets for key in target.get("target_keys") or {})
        return list(dict.fromkeys(keys)) or ["target"]

    def values(self, column: str) -> list[str]:
        """Everything that tasks.json lists for a task id, or for the output's type or id."""
        lists: Iterable[Iterable[str | None]] = (task.allowed.get(column, ()) for task in self.tasks)
        if column == "output_type_id":
            lists = (output.ids for task in self.tasks for output in task.outputs.values())
        elif column == "output_type":
            lists = [FORMS]
        return list(dict.fromkeys(value for values in lists for value in values if value is not None))

    def spelled(self, column: str, cells: pl.Series, known: Iterable[str] = ()) -> pl.Series:
        """Cells as tasks.json spells them: ` 1`, `1` and `1.0` are one horizon, and `6` is the location `06`."""
        return respelled(trimmed(cells).replace(dict.fromkeys(MISSING)), [*self.values(column), *known])

    def column(self, header: str) -> str:
        """A header as tasks.json spells it, or else as the hubverse would: `Oracle value` is `oracle_value`."""
        listed = (name for name in (*(self.id_types or ()), *OWN_COLUMNS) if header_key(name) == header_key(header))
        return next(listed, re.sub(r"\W+", "_", header.strip().lower()))

    def columns(self, sheet: Sheet) -> list[str]:
        return list(map(self.column, sheet.headers))


def read_config(root: Path) -> HubConfig:
    admin, tasks = (root / "hub-config" / name for name in ("admin.json", "tasks.json"))
    settings = _read(admin, json.loads) if admin.is_file() else {}
    formats, folder = settings.get("file_format") or ["csv"], settings.get("model_output_dir") or "model-output"
    if not tasks.is_file():
        return HubConfig(formats=formats, output_folder=folder)
    document = _read(tasks, json.loads)
    try:
        entries = [(round_, task) for round_ in document["rounds"] for task in round_["model_tasks"]]
        types: dict[str, type] = {}
        for _, task in entries:
            for name, values in task["task_ids"].items():
                listed = [value for value in _listed(values, "required", "optional") if value not in (None, *MISSING)]
                types[name] = _widest({types.get(name, int), *map(type, listed)})
        setting = document.get("output_type_id_datatype", "auto")
        return HubConfig([_model_task(*entry) for entry in entries], types, setting, formats, folder)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{tasks} does not follow the hubverse's schema for tasks: {error!r}.") from error


def ensembles(root: Path) -> set[str]:
    """The models whose metadata says that they combine the hub's other models."""
    files = (file for suffix in ("yml", "yaml") for file in (root / "model-metadata").glob(f"*.{suffix}"))
    flags = {file.stem: _read(file, yaml.safe_load).get("ensemble_of_hub_models") for file in files}
    return {model for model, flag in flags.items() if flag is True}


def _read(file: Path, parse: Callable[[bytes], Any]) -> dict[str, Any]:
    limits.DOCUMENT_BYTES.check(file.stat().st_size, str(file))
    try:
        return dict(parse(file.read_bytes()) or {})
    except (ValueError, TypeError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{file} cannot be read: {' '.join(str(error).split())}") from error


def _model_task(round_: Mapping[str, Any], task: Mapping[str, Any]) -> ModelTask:
    due = round_.get("submissions_due") or {}
    end, ids = due.get("end"), task["task_ids"]
    return ModelTask(
        allowed={name: _texts(_listed(values, "required", "optional")) or (None,) for name, values in ids.items()},
        required={name: _texts(_listed(values, "required")) for name, values in ids.items()},
        outputs={name: _output_type(output) for name, output in task["output_type"].items()},
        targets=task.get("target_metadata") or [],
        round_id=round_["round_id"],
        round_is_column=round_.get("round_id_from_variable", True),
        due_from=due.get("relative_to"),
        due=None if end is None else int(end) if "relative_to" in due else date.fromisoformat(end),
    )


def _output_type(output: Mapping[str, Any]) -> OutputType:
    ids, sampling, value = (output.get(key) or {} for key in ("output_type_id", "output_type_id_params", "value"))
    listed = [entry for entry in _listed(ids, "required", "optional") if entry not in (None, *MISSING)]
    text_ids = any(isinstance(entry, str) for entry in listed)
    return OutputType(
        ids=tuple(map(str, dict.fromkeys(listed if text_ids else sorted(listed)))),
        required_ids=tuple(text for text in _texts(_listed(ids, "required")) if text is not None),
        # Before version 4 of the schema, an output type was required if any of its ids was.
        required=output.get("is_required", sampling.get("is_required", bool(ids.get("required")))),
        samples=sampling.get("min_samples_per_task", 0),
        text_ids=text_ids or sampling.get("type") == "character",
        whole=value.get("type") == "integer",
        minimum=value.get("minimum"),
        maximum=value.get("maximum"),
    )


def _listed(entry: Mapping[str, Any], *keys: str) -> list[Any]:
    return [value for key in keys for value in entry.get(key) or []]


def _texts(values: Sequence[Any]) -> tuple[str | None, ...]:
    return tuple(None if value in (None, *MISSING) else str(value) for value in values)


def _widest(types: set[type]) -> type:
    return int if types <= {int} else float if types <= {int, float} else str
