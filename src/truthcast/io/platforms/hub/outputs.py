"""The rows of a hub's model output, from thousands of files or from one table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Codes, Ints
from truthcast._runtime.sorting import gather
from truthcast._runtime.wording import SHOWN, listed
from truthcast.errors import InputError
from truthcast.io import limits
from truthcast.io.formats.sheet import ROW, Sheet
from truthcast.io.formats.sources import is_table, open_file
from truthcast.io.layout import Layout
from truthcast.io.platforms.files import FILE, PLACE, one_spelling, parsed, refuse_places
from truthcast.io.platforms.hub.config import DATE_IDS, MISSING, ROUND, ROUND_IDS, HubConfig
from truthcast.io.values.cells import Labels, trimmed

OUTPUT_COLUMNS = ("output_type", "output_type_id", "value")
NOT_TASK_IDS = (*OUTPUT_COLUMNS, "model_id")
TYPED_FORMATS = (".parquet", ".pqt", ".arrow")
MOST_FILES = limits.Limit(200_000, "files of model output", "Read one season at a time.")


class ModelOutput(NamedTuple):
    """Columns of equal length. In labels, names are distinct and spelled as in tasks.json, and NA is null."""

    task_ids: Mapping[str, Labels]
    models: Labels
    types: Labels
    ids: Labels
    values: pl.Series
    """Null where the cell is blank or NA."""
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
        refuse_places(((place, problem) for place in self.places(numbers[:SHOWN].tolist())), len(numbers), remedy)


def read_files(folder: Path, config: HubConfig, layout: Layout, notes: list[str]) -> ModelOutput:
    """Files with the same header are scanned together, which is several times quicker than one by one.

    A file that is not as the hubverse requires, as after a spreadsheet saved it, is read like any other table.
    """
    found = (file for file in folder.glob("*/*") if not file.name.startswith(".") and file.suffix != ".json")
    files = sorted(file for file in found if file.suffix.lower() in TYPED_FORMATS or is_table(Path(file.name)))
    MOST_FILES.check(len(files), str(folder))
    limits.STREAMED_BYTES.check(sum(file.stat().st_size for file in files), str(folder))
    alike = defaultdict(list)
    for file in (file for file in files if file.suffix.lower() in (".csv", *TYPED_FORMATS)):
        alike[file.suffix.lower(), _header(file)].append(file)
    types = _label_types()
    frames = [frame for group in alike.values() for frame in _scanned(group, config, types)]
    scanned = {name for frame in frames for name in frame[FILE].unique()}
    others = (file for file in files if str(file) not in scanned and file.suffix.lower() not in TYPED_FORMATS)
    sheets = [sheet for file in others for sheet in open_file(str(file), file, layout)]
    ids = _task_ids(frames, sheets, config, notes)
    frames += [_coded(tidy_rows([sheet], config, layout, ["value"]), [sheet], types) for sheet in sheets]
    if not frames:
        raise InputError(f"{folder} holds no model output. Each model needs a folder of CSV or Parquet files in it.")
    output = _labelled(frames, ids, config, sheets)
    codes, paths = output.files.codes, [Path(name) for name in output.files.names]
    if any(not task.round_is_column for task in config.tasks):
        rounds = pl.Series([path.stem.removesuffix(f"-{path.parent.name}") for path in paths])
        output = output._replace(task_ids={ROUND: _renamed(codes.copy(), rounds), **output.task_ids})
    return output._replace(models=_renamed(codes.copy(), pl.Series([path.parent.name for path in paths])))


def read_sheets(sheets: Sequence[Sheet], layout: Layout, notes: list[str]) -> ModelOutput:
    """Tables as the hubverse's own tools load them, with each row's `model_id`."""
    config = HubConfig()
    for sheet in sheets:
        if "model_id" not in config.columns(sheet):
            raise InputError(
                f"{sheet.name} is a hub's model output, and has no model_id to say whose it is. "
                "Give the hub's folder, unpacked, or add that column."
            )
    ids, rows = _task_ids([], sheets, config, notes), tidy_rows(sheets, config, layout, ["value"])
    models = rows.select(*PLACE, "model_id").unique("model_id", keep="first")
    names = one_spelling(sheets, models.with_columns(trimmed(models["model_id"])), layout, "model_id")
    rows = _coded(rows, sheets, _label_types())
    codes, written = _labels(rows["model_id"])
    return _labelled([rows], ids, config, sheets)._replace(
        models=_renamed(codes, written.replace(models["model_id"], names["model_id"]))
    )


def tidy_rows(sheets: Sequence[Sheet], config: HubConfig, layout: Layout, amounts: Sequence[str]) -> pl.DataFrame:
    """Any tables of a hub as text, with PLACE. Headers and dates are spelled as the hubverse does."""
    frames = (_as_text(sheet, config).with_columns(_file=at) for at, sheet in enumerate(sheets))
    rows = pl.concat(frames, how="diagonal")
    dates = _odd_days(rows, config)
    rows = parsed(sheets, rows, layout, dates=dates, amounts=amounts)
    return rows.with_columns(pl.col(name).dt.date().cast(pl.String) for name in dates)


def _as_text(sheet: Sheet, config: HubConfig) -> pl.DataFrame:
    """A folder such as `as_of=2026-01-10` stands for a column."""
    folders = (unquote(part).partition("=") for part in Path(sheet.name).parts[:-1])
    implied = {name: pl.lit(value) for name, equals, value in folders if equals}
    names = config.columns(sheet)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{sheet.name} has two columns headed {repeated[0]!r}. Remove one.")
    columns = implied | {name: sheet.text(at) for at, name in enumerate(names) if name}
    return sheet.collect(lambda rows: rows.select(**columns)).with_row_index(ROW)


def _odd_days(rows: pl.DataFrame, config: HubConfig) -> list[str]:
    """The columns with a date that is neither as in 2026-03-04 nor as tasks.json lists it."""
    days = (rows[name].unique().cast(pl.String) for name in (*ROUND_IDS[1:], *DATE_IDS, "as_of") if name in rows)
    unlisted = (cells.filter(~cells.is_in([*MISSING, *config.values(cells.name)])) for cells in days)
    return [cells.name for cells in unlisted if not cells.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all()]


def _header(file: Path) -> object:
    """Something that files share only if they can be scanned together."""
    if file.suffix.lower() in TYPED_FORMATS:
        with suppress(pl.exceptions.PolarsError):  # it is refused when it is scanned
            return tuple(_scan([file]).collect_schema().items())
    with file.open("rb") as stream:
        return stream.readline(limits.LINE_BYTES.most)


def _scan(files: list[Path]) -> pl.LazyFrame:
    if (suffix := files[0].suffix.lower()) == ".csv":
        return pl.scan_csv(files, infer_schema=False, include_file_paths=FILE, glob=False)
    scan = pl.scan_ipc if suffix == ".arrow" else pl.scan_parquet
    return scan(files, include_file_paths=FILE, glob=False, hive_partitioning=False)


def _scanned(files: list[Path], config: HubConfig, types: Mapping[str, pl.DataType]) -> list[pl.DataFrame]:
    """The rows of these files, without any CSV file that needs more care."""
    typed = files[0].suffix.lower() in TYPED_FORMATS
    try:
        cells = _scan(files).rename(config.column)
        rows = cells.select(_typed(cells.collect_schema(), types)).collect(engine="streaming")
        if typed or not (_odd_days(rows, config) or any("_duplicated_" in name for name in rows.columns)):
            return [rows] if len(rows) else []
    except pl.exceptions.PolarsError as error:
        if typed and len(files) == 1:
            raise InputError(f"{files[0]} cannot be read: {str(error).splitlines()[0]}") from error
    # Nothing says which file it was.
    return [frame for file in files for frame in _scanned([file], config, types)] if len(files) > 1 else []


def _task_ids(frames: list[pl.DataFrame], sheets: Sequence[Sheet], config: HubConfig, notes: list[str]) -> list[str]:
    """Those in tasks.json or, without it, all other columns. Every file must have them."""
    headers = {frame[FILE][0]: frame.columns for frame in frames} | {one.name: config.columns(one) for one in sheets}
    seen = [name for name in dict.fromkeys(chain(*headers.values())) if name not in ("", FILE, *NOT_TASK_IDS)]
    ids = list(config.id_types or seen)
    choices = [(*task.allowed, *OUTPUT_COLUMNS) for task in config.tasks] or [(*ids, *OUTPUT_COLUMNS)]
    for file, names in headers.items():
        if lacking := min(([name for name in own if name not in names] for own in choices), key=len):
            raise InputError(f"{file} lacks the hub's {listed(lacking)}. Add what is missing, or remove the file.")
    if others := [name for name in seen if name not in ids]:
        notes.append(f"Left out: the model output's {listed(others)}, which tasks.json does not list as a task id.")
    return ids


def _label_types() -> dict[str, pl.DataType]:
    """Each column has its own categories, which all files share."""
    return defaultdict(lambda: pl.Categorical(pl.Categories.random()))


def _typed(schema: pl.Schema, types: Mapping[str, pl.DataType]) -> list[pl.Expr]:
    def text(name: str) -> pl.Expr:
        return (pl.col(name).dt.date() if schema[name] == pl.Datetime else pl.col(name)).cast(pl.String)

    value = pl.col("value")
    if schema.get("value") == pl.String:
        value = pl.when(~value.str.strip_chars().is_in(MISSING)).then(value.str.strip_chars())
    return [*(text(name).cast(types[name]) for name in schema if name not in ("", "value")), value.cast(pl.Float64)]


def _coded(rows: pl.DataFrame, sheets: Sequence[Sheet], types: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """`tidy_rows(sheets)` in the form of a scan."""
    files, cells = pl.Series(FILE, [sheet.name for sheet in sheets], types[FILE]).gather(rows[FILE]), rows.drop(PLACE)
    return cells.select(*_typed(cells.schema, types), files)


def _labelled(frames: list[pl.DataFrame], ids: list[str], config: HubConfig, sheets: Sequence[Sheet]) -> ModelOutput:
    """Until the caller says whose the rows are, each file stands for its model."""
    rows = pl.concat(frames, how="diagonal", rechunk=False)
    limits.ROWS.check(len(rows), "The model output")

    def spelled(name: str) -> Labels:
        codes, names = _labels(rows[name]) if name in rows else (np.zeros(len(rows), np.uint32), pl.Series([""]))
        return _renamed(codes, config.spelled(name, names))

    files, task_ids = _labels(rows[FILE]), {name: spelled(name) for name in ids}
    named = {sheet.name: sheet for sheet in sheets}
    return ModelOutput(task_ids, files, spelled("output_type"), spelled("output_type_id"), rows["value"], files, named)


def _labels(column: pl.Series) -> Labels:
    assert isinstance(column.dtype, pl.Categorical)
    names, codes = column.dtype.categories.to_series().cast(pl.String).fill_null(""), column.to_physical()
    if column.has_nulls():
        names, codes = names.extend_constant("", 1), codes.fill_null(len(names))
    return Labels(codes.to_numpy(writable=True), names)


def _renamed(codes: Codes, names: pl.Series) -> Labels:
    """The same rows under new names, of which some may now be alike."""
    distinct = names.unique(maintain_order=True)
    if len(distinct) == len(names):
        return Labels(codes, names)
    code_of = {name: code for code, name in enumerate(distinct)}
    return Labels(gather(np.array([code_of[name] for name in names], np.uint32), codes), distinct)
