"""A hub's folder, or its model output in one table, as the two standard tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.layout import OF_QUESTIONS, Layout
from truthcast.io.platforms.exports import Export
from truthcast.io.platforms.hub.config import HubConfig, ensembles, read_config
from truthcast.io.platforms.hub.forecasts import to_forecasts
from truthcast.io.platforms.hub.joins import TERMS, terms_of
from truthcast.io.platforms.hub.outputs import ModelOutput, read_files, read_sheets
from truthcast.io.platforms.hub.tasks import find_questions, round_column
from truthcast.io.platforms.hub.truth import OBSERVATION, ORACLE, target_data, with_outcomes
from truthcast.io.sheet import ROW, Sheet, from_frame

RESERVED = ("question", *OF_QUESTIONS)
"""Headers that mean something in a table of outcomes. A task id of such a name is kept as `task_<name>`."""


class Hub(NamedTuple):
    """What a panel keeps of its hub, so that a consensus can be written as a submission."""

    config: HubConfig
    questions: pl.DataFrame
    """As `find_questions` gives them."""
    round_id: str | None
    ids: Mapping[str, tuple[str, ...]]
    """The categories or thresholds of the questions that have them."""


def read_hub(root: Path, layout: Layout, outcomes: Sequence[Sheet]) -> Export:
    notes: list[str] = []
    try:
        config = read_config(root)
        output = read_files(root / config.output_folder, config, notes)
        truth = [sheet for sheet in outcomes if {ORACLE, OBSERVATION} & {*sheet.headers}] or target_data(root, layout)
        rivals = ensembles(root)
    except OSError as error:
        raise InputError(f"{error.filename or root} cannot be read: {error.strerror or error}.") from error
    if outcomes and not any({ORACLE, OBSERVATION, *TERMS} & {*sheet.headers} for sheet in outcomes):
        raise InputError(
            f"{outcomes[0].name} says nothing of the hub's questions. Beside their task ids, give their outcomes as "
            f"{ORACLE} or {OBSERVATION}, or any of {', '.join(TERMS)}."
        )
    if not truth:
        notes.append("The hub has no target-data/oracle-output or target-data/time-series.")
    return _export(output, truth, outcomes, config, rivals, notes)._replace(reading="a hubverse hub")


def read(forecasts: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    notes: list[str] = []
    others = [sheet for sheet in sheets if "value" not in sheet.headers]
    export = _export(read_sheets(forecasts, notes), sheets, others, HubConfig(), (), notes)
    return export._replace(reading="a table of hubverse model output")


def _export(
    output: ModelOutput,
    truth: Sequence[Sheet],
    given: Sequence[Sheet],
    config: HubConfig,
    rivals: Collection[str],
    notes: list[str],
) -> Export:
    """`given` are the user's own tables, which may set the questions' terms."""
    if not output.task_ids or output.values.null_count() == len(output.values):
        raise InputError(
            f"There are no task ids, or no values, in the model output: {listed(output.files.names.to_list())}."
        )
    question, questions = find_questions(output, config, notes)
    found = to_forecasts(output, question, questions, config, notes)
    names, models = questions["_question"], output.models.names
    answered = questions.select(
        pl.int_range(pl.len(), dtype=pl.UInt32).is_in(found.rows["question"].unique().implode())
    )
    asked = with_outcomes(questions, found, truth, config, notes).filter(answered.to_series())
    asked = asked.sort("_closed", "_question", nulls_last=True)
    outcomes = asked.select(
        *terms_of(asked, given, config),
        *(pl.col(name).alias(f"task_{name}" if name in RESERVED else name) for name in output.task_ids),
        question="_question",
        outcome="_outcome",
        scheduled_close_at="_closed",
        closed_at="_closed",
        resolved_at="_resolved",
        series="_series",
        group="_group",
    )
    origins, examples = found.rows[ROW], asked["_row"]
    rows = found.rows.drop(ROW, "model").with_columns(
        question=_coded(names).gather(found.rows["question"]), forecaster=_coded(models).gather(found.rows["model"])
    )
    kept = asked.select(*output.task_ids, "_question", "_form", "_task", "_listed")
    texts = names.to_list()
    hub = Hub(
        config, kept, round_column(list(output.task_ids), config), {texts[at]: ids for at, ids in found.ids.items()}
    )
    return Export(
        from_frame("the hub", rows, lambda at: output.places(origins.gather(list(at)).to_list())),
        from_frame("the hub", outcomes, lambda at: output.places(examples.gather(list(at)).to_list())),
        notes,
        kinds={texts[number]: kind for number, kind in found.kinds.items()},
        rivals=sorted({*rivals} & {*models}),
        finish=lambda panel: replace(panel, source=hub),
    )


def _coded(names: pl.Series) -> pl.Series:
    return names.cast(pl.Categorical(pl.Categories.random()))
