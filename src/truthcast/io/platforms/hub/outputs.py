"""The rows of a hub's model output, from thousands of files or from one table."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Ints
from truthcast._runtime.sorting import gather
from truthcast._runtime.wording import SHOWN, listed
from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.cells import Labels
from truthcast.io.platforms.files import refuse_places
from truthcast.io.platforms.hub.config import MISSING, HubConfig
from truthcast.io.sheet import Sheet

OUTPUT_COLUMNS = ("output_type", "output_type_id", "value")
NOT_TASK_IDS = (*OUTPUT_COLUMNS, "model_id")
FILE = "_file"
ROUND = "round"
"""Stands in as a task id where rounds are named only by their files."""
MOST_FILES = limits.Limit(200_000, "files of model output", "Read one season at a time.")


class ModelOutput(NamedTuple):
    """Columns of equal length. In labels, names are distinct and spelled as in tasks.json, and NA is null."""

    task_ids: Mapping[str, Labels]
    models: Labels
    types: Labels
    ids: Labels
    values: pl.Series
    """Null where the cell is blank or NA, and NaN where it is not a number."""
    files: Labels
    """Each row's source. A source's rows are together, in order."""
    sheets: Mapping[str, Sheet]
    """The sources that know their own line numbers, by name."""

    def places(self, rows: Sequence[int]) -> list[str]:
        return [self._place(row) for row in rows]

    def _place(self, row: int) -> str:
        file = self.files.codes[row]
        name, within = self.files.names[int(file)], row - int(np.argmax(self.files.codes == file))
        if name in self.sheets:
            return f"{name}, {self.sheets[name].places([within])[0]}"
        return f"{name}, line {within + 2}" if name.lower().endswith(".csv") else f"{name}, row {within + 1}"

    def refuse(self, rows: Ints | Bools, problem: str, remedy: str) -> None:
        numbers = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        refuse_places(self.places(numbers[:SHOWN].tolist()), len(numbers), problem, remedy)


def read_files(folder: Path, config: HubConfig, notes: list[str]) -> ModelOutput:
    """Files with the same header are scanned together, which is several times quicker than one by one."""
    found = (file for file in folder.glob("*/*") if not file.name.startswith("."))
    files = sorted(file for file in found if file.suffix.lower() in (".csv", ".parquet", ".pqt", ".arrow"))
    MOST_FILES.check(len(files), str(folder))
    limits.STREAMED_BYTES.check(sum(file.stat().st_size for file in files), str(folder))
    if not files:
        raise InputError(f"{folder} holds no model output. Each model needs a folder of CSV or Parquet files in it.")
    alike = defaultdict(list)
    for file in files:
        alike[file.suffix.lower(), _columns(file)].append(file)
    headers = {str(group[0]): [name for name, _ in columns] for (_, columns), group in alike.items()}
    ids = _task_ids(headers, config, notes)
    types = _label_types(ids)
    frames = [_collect(group, dict(columns), types) for (_, columns), group in alike.items()]
    output = _labelled(pl.concat(frames, rechunk=False), ids, config, {})
    paths = [Path(name) for name in output.files.names]
    if any(not task.round_is_column for task in config.tasks):
        rounds = [path.stem.removesuffix(f"-{path.parent.name}") for path in paths]
        output = output._replace(task_ids={ROUND: _renamed(output.files.copy(), pl.Series(rounds)), **output.task_ids})
    return output._replace(models=_renamed(output.files.copy(), pl.Series([path.parent.name for path in paths])))


def read_sheets(sheets: Sequence[Sheet], notes: list[str]) -> ModelOutput:
    """Tables as the hubverse's own tools load them, with each row's `model_id`."""
    for sheet in sheets:
        if "model_id" not in sheet.headers:
            raise InputError(
                f"{sheet.name} is a hub's model output, and has no model_id to say whose it is. "
                "Give the hub's folder, unpacked, or add that column."
            )
    ids = _task_ids({sheet.name: sheet.headers for sheet in sheets}, HubConfig(), notes)
    types = _label_types([*ids, "model_id"])
    frames = [as_text(sheet).with_columns(pl.lit(sheet.name).alias(FILE)) for sheet in sheets]
    rows = pl.concat(frame.select(_typed(frame.schema, types)) for frame in frames)
    output = _labelled(rows, ids, HubConfig(), {sheet.name: sheet for sheet in sheets})
    models = _labels(rows["model_id"])
    return output._replace(models=_renamed(models, models.names.str.strip_chars()))


def as_text(sheet: Sheet) -> pl.DataFrame:
    columns = {header: sheet.text(at) for at, header in enumerate(sheet.headers) if header}
    return sheet.collect(lambda rows: rows.select(**columns))


def _columns(file: Path) -> tuple[tuple[str, pl.DataType], ...]:
    try:
        if file.suffix.lower() != ".csv":
            return tuple(_scan([file], {}).drop(FILE).collect_schema().items())
        with file.open(encoding="utf-8-sig", newline="") as text:
            return tuple((name.strip(), pl.String()) for name in next(csv.reader(text), []))
    except (pl.exceptions.PolarsError, UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{file} cannot be read: {str(error).splitlines()[0]}") from error


def _task_ids(headers: Mapping[str, Sequence[str]], config: HubConfig, notes: list[str]) -> list[str]:
    """Those in tasks.json or, without it, all other columns. Every file must have them."""
    seen = [name for name in dict.fromkeys(name for names in headers.values() for name in names) if name]
    seen = [name for name in seen if name not in NOT_TASK_IDS]
    ids = list(config.id_types or seen)
    for file, names in headers.items():
        choices = [list(task.allowed) for task in config.tasks] or [ids]
        if lacking := min(
            ([name for name in (*own, *OUTPUT_COLUMNS) if name not in names] for own in choices), key=len
        ):
            raise InputError(f"{file} lacks the hub's {listed(lacking)}. Add what is missing, or remove the file.")
        if len(set(names)) < len(names):
            raise InputError(f"{file} has two columns with one name. Remove one.")
    if others := [name for name in seen if name not in ids]:
        notes.append(f"Left out: the model output's {listed(others)}, which tasks.json does not list as a task id.")
    return ids


def _label_types(ids: Iterable[str]) -> dict[str, pl.DataType]:
    """Each column has its own categories, which all files share."""
    return {name: pl.Categorical(pl.Categories.random()) for name in (*ids, "output_type", "output_type_id", FILE)}


def _scan(files: list[Path], schema: Mapping[str, pl.DataType]) -> pl.LazyFrame:
    if (suffix := files[0].suffix.lower()) == ".csv":
        names = list(schema)
        return pl.scan_csv(files, infer_schema=False, new_columns=names, include_file_paths=FILE, glob=False)
    scan = pl.scan_ipc if suffix == ".arrow" else pl.scan_parquet
    return scan(files, include_file_paths=FILE, glob=False, hive_partitioning=False)


def _collect(files: list[Path], schema: Mapping[str, pl.DataType], types: Mapping[str, pl.DataType]) -> pl.DataFrame:
    try:
        return _scan(files, schema).select(_typed({**schema, FILE: pl.String()}, types)).collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        if len(files) > 1:  # polars does not say which file it was
            for file in files:
                _collect([file], schema, types)
        raise InputError(f"{files[0]} cannot be read: {str(error).splitlines()[0]}") from error


def _typed(schema: Mapping[str, pl.DataType], types: Mapping[str, pl.DataType]) -> list[pl.Expr]:
    def text(name: str) -> pl.Expr:
        cells = pl.col(name) if name in schema else pl.lit(None)
        return (cells.dt.date() if schema.get(name) == pl.Datetime else cells).cast(pl.String)

    value = pl.col("value").cast(pl.Float64, strict=False)
    if not schema["value"].is_numeric():
        cells = text("value").str.strip_chars()
        value = pl.when(~cells.is_in(MISSING)).then(cells.cast(pl.Float64, strict=False).fill_null(np.nan))
    return [*(text(name).cast(kind).alias(name) for name, kind in types.items()), value.alias("value")]


def _labelled(rows: pl.DataFrame, ids: Sequence[str], config: HubConfig, sheets: Mapping[str, Sheet]) -> ModelOutput:
    """Until the caller says whose the rows are, each file stands for its model."""
    limits.ROWS.check(len(rows), "The model output")

    def spelled(name: str) -> Labels:
        labels = _labels(rows[name])
        return _renamed(labels, config.spelled(name, labels.names))

    files, task_ids = _labels(rows[FILE]), {name: spelled(name) for name in ids}
    return ModelOutput(task_ids, files, spelled("output_type"), spelled("output_type_id"), rows["value"], files, sheets)


def _labels(column: pl.Series) -> Labels:
    assert isinstance(column.dtype, pl.Categorical)
    names, codes = column.dtype.categories.to_series().cast(pl.String).fill_null(""), column.to_physical()
    if column.has_nulls():
        names, codes = names.extend_constant("", 1), codes.fill_null(len(names))
    return Labels(codes.to_numpy(writable=True), names)


def _renamed(labels: Labels, names: pl.Series) -> Labels:
    """The same rows under new names, of which some may now be alike."""
    distinct = names.unique(maintain_order=True)
    if len(distinct) == len(names):
        return Labels(labels.codes, names)
    code_of = {name: code for code, name in enumerate(distinct)}
    return Labels(gather(np.array([code_of[name] for name in names], np.uint32), labels.codes), distinct)
