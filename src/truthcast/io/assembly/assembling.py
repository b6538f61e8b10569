"""From a long table of forecasts and a table of outcomes to a panel."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truthcast.io.assembly.forecasts import read_forecasts
from truthcast.io.assembly.joining import join_rows
from truthcast.io.assembly.outcomes import Outcomes
from truthcast.io.assembly.resolving import describe, read_chances, resolve
from truthcast.io.assembly.scheduling import check_schedule, place_deadlines
from truthcast.io.values.cells import INFO
from truthcast.io.values.names import is_in
from truthcast.io.values.table import Table
from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import NEVER, UNRESOLVED, Panel


def assemble(
    table: Table, outcomes: Outcomes, timing: str, declared: Mapping[str, Kind], rivals: Collection[str]
) -> Panel:
    """`declared` gives the kinds of some questions. The forecasters named as `rivals` are shown and not ranked."""
    results = outcomes.table
    rows, names = read_forecasts(table, outcomes.names, table.sheet.name == results.sheet.name)
    place_deadlines(outcomes, table, rows)
    ranked = ~is_in(names.forecasters, list(rivals))
    given = {question: declared[name] for question, name in enumerate(names.questions) if name in declared}
    revisions, kinds = join_rows(table, rows, names, outcomes, given, ranked)
    del rows  # to spare memory
    known, extra = len(outcomes.names), len(names.questions) - len(outcomes.names)
    codes, observed = resolve(outcomes, kinds, names.units)
    over_time = check_schedule(outcomes, codes, np.diff(revisions.starts(known)) > 0, revisions.time, timing)

    def padded(values: NDArray[Any] | None, filler: float) -> Any:
        """With an entry for each question that is only in the forecasts."""
        return None if values is None else np.append(values, np.full(extra, filler, values.dtype))

    dates = {role: padded(times, NEVER) for role, times in outcomes.dates.items()}
    texts = {role: cells + [None] * extra for role, cells in outcomes.texts.items()} | dict(names.of_questions)
    questions = Questions(
        names.questions, kinds, padded(codes, UNRESOLVED), padded(observed, np.nan),
        opened=dates["opened_at"], scheduled=dates["scheduled_close_at"],
        closed=dates["closed_at"], resolved=dates["resolved_at"],
        weights=padded(outcomes.numbers.get("weight"), 1), published=padded(outcomes.numbers.get("published"), np.nan),
        groups=texts.get("group"), series=texts.get("series"), titles=texts.get("title"),
        decisions=texts.get("decision"), chances=padded(read_chances(outcomes, codes), np.nan),
        columns={role.removesuffix(INFO): cells for role, cells in texts.items() if role.endswith(INFO)},
    )  # fmt: skip
    forecasters, shown = names.forecasters.to_list(), None
    if not ranked.all():
        shown = build_panel(questions, forecasters, revisions.where(~ranked[revisions.who]), over_time=over_time)
        revisions = revisions.where(ranked[revisions.who])
    panel = build_panel(questions, forecasters, revisions, over_time=over_time, notes=table.notes)
    return replace(
        panel,
        rivals=shown,
        forecaster_columns={
            role.removesuffix(INFO): dict(zip(forecasters, cells, strict=True))
            for role, cells in names.of_forecasters.items()
        },
        notes=(*panel.notes, *results.notes, *describe(outcomes, panel.outcomes[:known], panel.sizes[:known] > 0)),
    )
