"""A hub's questions: which rows belong to each, what it is called, and when it closed."""

from collections.abc import Sequence
from datetime import date
from math import prod

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Codes
from truthcast._runtime.sorting import distinct_pairs
from truthcast._runtime.wording import counted, listed
from truthcast.io.platforms.hub.config import DATE_IDS, FORMS, ROUND, ROUND_IDS, HubConfig, ModelTask
from truthcast.io.platforms.hub.outputs import ModelOutput
from truthcast.io.values.cells import Labels

TIME_UNITS = {"day": "d", "week": "w", "month": "mo"}


def end_of(day: pl.Expr) -> pl.Expr:
    """Deadlines and releases are dates. Both are put at the day's end, so a round cannot use that day's release."""
    return day.cast(pl.Datetime("us")) + pl.duration(days=1, seconds=-1)


def as_date(text: pl.Expr) -> pl.Expr:
    return text.str.to_date("%Y-%m-%d", strict=False)


def round_column(ids: Sequence[str], config: HubConfig) -> str | None:
    declared = [task.round_id if task.round_is_column else ROUND for task in config.tasks]
    return next((name for name in (ROUND, *declared, *ROUND_IDS) if name in ids), None)


def find_questions(output: ModelOutput, config: HubConfig, notes: list[str]) -> tuple[Codes, pl.DataFrame]:
    """Each row's question by number, and a row for each question.

    Besides the task ids, the frame has `_question` (its name), `_form` (number, pmf or cdf), `_task` (a position in
    `config.tasks`), `_listed` (whether that task lists all its ids), `_series`, `_group`, `_closed`, `_date` (of what
    is forecast) and `_row` (its first row).
    """
    types, filled = output.types, output.values.is_not_null().to_numpy()
    forms = pl.Series(["number", "pmf", "cdf", None])
    known = types.names.is_in(list(FORMS)).fill_null(False).to_numpy()
    if not known.all():
        problem = f"the output_type is not one of {', '.join(FORMS)}."
        output.refuse(types.spread(~known) & filled, problem, "Correct it, or remove the row.")
    form_codes = np.array([forms.to_list().index(FORMS.get(name)) for name in types.names], np.uint32)
    columns = {**output.task_ids, "_form": Labels(types.spread(form_codes), forms)}
    question, examples = _distinct_rows(list(columns.values()))
    questions = pl.DataFrame({name: names.gather(codes[examples]) for name, (codes, names) in columns.items()})
    questions = _with_tasks(questions.with_columns(_row=examples), config, notes)
    ids = list(output.task_ids)
    questions = _named(_dated(questions, ids, config), ids, config)
    if any(task.due is not None for task in config.tasks):
        undated = questions.filter(pl.col("_closed").is_null(), pl.col("_form").is_not_null())
        output.refuse(
            undated["_row"].to_numpy(), "its round has no deadline in tasks.json.", "Write dates as in 2026-03-04."
        )
    return question, questions


def _distinct_rows(columns: Sequence[Labels]) -> tuple[Codes, Codes]:
    """A number for each distinct row, and one row that has each number.

    Columns are packed into one integer for as long as a table of all its values would be small.
    """
    size = len(columns[0].codes)
    packed, counts = columns[0].codes.copy(), [len(columns[0].names)]
    for position, (codes, names) in enumerate(columns[1:], 2):
        if position < len(columns) and prod(counts) * len(names) * len(columns[position].names) <= size:
            packed *= np.uint32(len(names))
            packed += codes
            counts.append(len(names))
        else:
            majors, _, places = distinct_pairs(packed, codes, prod(counts), len(names))
            packed, counts = places.astype(np.uint32, copy=False), [len(majors)]
    examples = np.zeros(prod(counts), np.uint32)
    examples[packed[::-1]] = np.arange(size, dtype=np.uint32)[::-1]
    return packed, examples


def _with_tasks(questions: pl.DataFrame, config: HubConfig, notes: list[str]) -> pl.DataFrame:
    """A question that no task lists, such as a location that has since been dropped, goes by its target."""

    def first_match(only: Sequence[str] | None) -> pl.Expr:
        numbers = (pl.when(_fits(task, only)).then(number) for number, task in enumerate(config.tasks))
        return pl.coalesce(*numbers, pl.lit(None, pl.Int32))

    questions = questions.with_columns(_task=first_match(None))
    unlisted = questions.filter(pl.col("_task").is_null(), pl.col("_form").is_not_null())
    if config.tasks and len(unlisted):
        example = ", ".join(str(value) for value in unlisted.select(pl.exclude("^_.*$")).row(0))
        notes.append(f"Not in tasks.json, and kept: {counted(len(unlisted), 'question')}, such as {listed([example])}.")
    by_target = pl.coalesce("_task", first_match(config.target_keys))
    return questions.with_columns(_listed=pl.col("_task").is_not_null(), _task=by_target)


def _fits(task: ModelTask, only: Sequence[str] | None) -> pl.Expr:
    allowed = {name: values for name, values in task.allowed.items() if only is None or name in only}
    if not task.round_is_column:
        allowed[ROUND] = (task.round_id,)
    tests = (
        pl.col(name).is_in(pl.Series(values, dtype=pl.String).implode(), nulls_equal=True)
        for name, values in allowed.items()
    )
    return pl.all_horizontal(pl.col("_form").is_in([FORMS.get(name, name) for name in task.outputs]), *tests)


def _dated(questions: pl.DataFrame, ids: Sequence[str], config: HubConfig) -> pl.DataFrame:
    """Without a deadline in tasks.json, a round closes on the day that names it."""
    no_date, rounds = pl.lit(None, pl.Date), round_column(ids, config)
    origin = next((as_date(pl.col(name)) for name in ROUND_IDS[1:] if name in ids), no_date)
    origin = pl.coalesce(as_date(pl.col(rounds)), origin) if rounds else origin
    deadlines, dates = [], [as_date(pl.col(name)) for name in DATE_IDS if name in ids and name != rounds]
    for number, task in enumerate(config.tasks):
        own = pl.col("_task").fill_null(0) == number
        if isinstance(task.due, date):
            deadlines.append(pl.when(own).then(pl.lit(task.due)))
        elif task.due is not None and task.due_from and task.due_from in ids:
            deadlines.append(pl.when(own).then(as_date(pl.col(task.due_from)) + pl.duration(days=task.due)))
        units = {TIME_UNITS.get(target.get("time_unit", "")) for target in task.targets}
        if "horizon" in ids and len(units) == 1 and (unit := units.pop()):
            steps = pl.col("horizon").cast(pl.Int16, strict=False).cast(pl.String) + unit
            dates.append(pl.when(own).then(origin.dt.offset_by(steps)))
    return questions.with_columns(_closed=end_of(pl.coalesce(*deadlines, origin)), _date=pl.coalesce(*dates, no_date))


def _named(questions: pl.DataFrame, ids: Sequence[str], config: HubConfig) -> pl.DataFrame:
    """As in "2026-01-10, admissions, location 06, horizon 1". The round comes first, so names sort by time."""
    rounds = [name for name in ids if name == round_column(ids, config)]
    dates = [name for name in ids if name in (*DATE_IDS, *ROUND_IDS) and name not in rounds]
    targets = [name for name in config.target_keys if name in ids and name not in rounds + dates]
    others = [name for name in ids if name not in rounds + dates + targets]

    def joined(bare: Sequence[str], labelled: Sequence[str]) -> pl.Expr:
        parts = [*map(pl.col, bare), *(pl.lit(f"{name} ") + pl.col(name) for name in labelled), pl.lit(None, pl.String)]
        return pl.concat_str(parts, separator=", ", ignore_nulls=True)

    task = joined(rounds + targets, others)
    if questions.n_unique([task, "_form"]) < len(questions):
        task = joined(rounds + targets, others + dates)
    # One task that is asked in two forms has one outcome, so the two count as one question.
    repeated = pl.len().over("_group") > 1
    form = pl.when(repeated & (pl.col("_form") != "number")).then(pl.format(" ({})", "_form")).otherwise(pl.lit(""))
    return questions.with_columns(_group=task).with_columns(
        _question=pl.col("_group") + form,
        _series=joined(targets, others) + form,
        _group=pl.when(repeated).then("_group"),
    )
