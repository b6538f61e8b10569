"""A hub's folder, or its model output in one table, as the two standard tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.io.formats.sheet import ROW, Sheet, from_frame
from truthcast.io.layout import OF_QUESTIONS, Layout
from truthcast.io.platforms.exports import Export, having
from truthcast.io.platforms.hub.config import HubConfig, ensembles, read_config
from truthcast.io.platforms.hub.forecasts import to_forecasts
from truthcast.io.platforms.hub.joins import TERMS, terms_of
from truthcast.io.platforms.hub.outputs import OUTPUT_COLUMNS, ModelOutput, read_files, read_sheets
from truthcast.io.platforms.hub.tasks import find_questions, round_column
from truthcast.io.platforms.hub.truth import OBSERVATION, ORACLE, target_data, with_outcomes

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
        output = read_files(root / config.output_folder, config, layout, notes)
        truth = _observing(outcomes) or _observing(target_data(root, layout))
        rivals = ensembles(root)
    except OSError as error:
        raise InputError(f"{error.filename or root} cannot be read: {error.strerror or error}.") from error
    if not truth:
        notes.append(f"The hub has no target-data/oracle-output with {ORACLE}, or time-series with {OBSERVATION}.")
    export = _export(output, truth, outcomes, config, layout, notes)
    return export._replace(reading="a hubverse hub", rivals=sorted(rivals & {*output.models.names}))


def read(forecasts: Sequence[Sheet], described: Sequence[Sheet], sheets: Sequence[Sheet], layout: Layout) -> Export:
    notes: list[str] = []
    others = [sheet for sheet in sheets if not having([sheet], {*OUTPUT_COLUMNS})]
    export = _export(read_sheets(forecasts, layout, notes), _observing(sheets), others, HubConfig(), layout, notes)
    return export._replace(reading="a table of hubverse model output")


def _observing(sheets: Sequence[Sheet]) -> list[Sheet]:
    return having(sheets, {ORACLE}) + having(sheets, {OBSERVATION})


def _export(
    output: ModelOutput, truth: list[Sheet], given: Sequence[Sheet], config: HubConfig, layout: Layout, notes: list[str]
) -> Export:
    """`given` are the user's own tables, which may set the questions' terms."""
    if given and not any(having(given, {name}) for name in (ORACLE, OBSERVATION, *TERMS)):
        raise InputError(
            f"{given[0].name} says nothing of the hub's questions. Beside their task ids, give their outcomes as "
            f"{ORACLE} or {OBSERVATION}, or any of {', '.join(TERMS)}."
        )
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
    asked = with_outcomes(questions, found, truth, config, layout, notes).filter(answered.to_series())
    asked = asked.sort("_closed", "_question", nulls_last=True)
    outcomes = asked.select(
        *terms_of(asked, given, config, layout),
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
        finish=lambda panel: replace(panel, source=hub),
    )


def _coded(names: pl.Series) -> pl.Series:
    return names.cast(pl.Categorical(pl.Categories.random()))
