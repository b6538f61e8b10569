"""From a long table of forecasts and a table of outcomes to a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from truthcast.errors import choose
from truthcast.io.choices import Options, join_options
from truthcast.io.forecasts import Names, read_forecasts
from truthcast.io.headers import FORECASTS, OUTCOMES, require
from truthcast.io.layout import Layout
from truthcast.io.outcomes import Outcomes, read_outcomes
from truthcast.io.resolving import describe, resolve
from truthcast.io.scheduling import check_schedule
from truthcast.io.sheet import Sheet, from_frame, numbered
from truthcast.io.table import Table
from truthcast.questions import building
from truthcast.questions.kinds import Choice, Kinds, YesNo
from truthcast.questions.panel import NEVER, UNRESOLVED, Panel
from truthcast.questions.revisions import Revisions

T = TypeVar("T", bound=np.generic)
Menus = Mapping[str, Sequence[str]]
_TIMES = {"opened": "opened_at", "scheduled": "scheduled_close_at", "closed": "closed_at", "resolved": "resolved_at"}
TIMINGS = dict.fromkeys(("auto", "final", "average"))


def build_panel(
    forecasts: pl.DataFrame,
    outcomes: pl.DataFrame | None = None,
    *,
    timing: str = "auto",
    options: Menus | None = None,
) -> Panel:
    """Assemble a panel from long tables whose columns have their standard names. Names are taken exactly.

    Parameters
    ----------
    forecasts
        `question`, `forecaster` and `probability`; optionally `option` (null on yes/no questions), `time`
        (Datetime) and `withdrawn` (Boolean; such a row needs no probability or option). May have no rows.
    outcomes
        `question` and `outcome` (yes, no, an option, annulled or null); optionally `opened_at`,
        `scheduled_close_at`, `closed_at`, `resolved_at`, `expected_at` (Datetime), `title`, `weight` and `published`.
    timing
        "auto", "final" or "average".
    options
        The options of multiple-choice questions, in order, by question. By default, those forecast.

    >>> rows = {"question": ["q", "q"], "forecaster": ["b", "a"], "probability": [0.2, 0.9]}
    >>> panel = build_panel(pl.DataFrame(rows), pl.DataFrame({"question": ["q"], "outcome": ["yes"]}))
    >>> panel.forecasters, panel.forecasts, panel.outcomes
    (['a', 'b'], array([0.9, 0.2]), array([1]))
    """
    if "withdrawn" in forecasts:
        word = pl.when("withdrawn").then(pl.lit("withdrawn")).otherwise(pl.col("probability").cast(pl.String))
        forecasts = forecasts.with_columns(probability=word)
    rows = _exact_table("the forecasts", forecasts, FORECASTS)
    require(rows.sheet.name, rows.sheet.headers, rows.columns, ("forecaster", "probability"))
    results = None if outcomes is None else _exact_table("the outcomes", outcomes, OUTCOMES)
    return assemble(rows, results, timing, options or {})


def _exact_table(name: str, frame: pl.DataFrame, roles: Mapping[str, str]) -> Table:
    sheet = from_frame(name, frame, numbered("row", 0))
    return standard_table(sheet, roles, Layout(spelling="exact", scale="fraction"), trim=False)


def standard_table(sheet: Sheet, roles: Mapping[str, str], layout: Layout, *, trim: bool = True) -> Table:
    columns = {header: index for index, header in enumerate(sheet.headers) if header in roles}
    require(sheet.name, sheet.headers, columns, ["question"])
    return Table(sheet, columns, layout, trim=trim)


def assemble(rows: Table, results: Table | None, timing: str, menus: Menus) -> Panel:
    choose("timing", timing, TIMINGS)
    if results is None:
        results = _exact_table("the outcomes", pl.DataFrame(schema={"question": pl.String}), OUTCOMES)
    outcomes = read_outcomes(results)
    revisions, options, names = _read_revisions(rows, outcomes, menus)
    count, known = len(names.questions), len(outcomes.names)
    answered = np.diff(revisions.starts(known)) > 0
    codes = resolve(outcomes, options, answered)
    over_time = check_schedule(outcomes, codes, answered, revisions.time, timing)
    times = {name: _padded(outcomes.dates[role], count, NEVER) for name, role in _TIMES.items()}
    questions = building.Questions(
        names=names.questions,
        kinds=Kinds.of(Choice(options[number]) if number in options else YesNo() for number in range(count))
        if options
        else Kinds.same(YesNo(), count),
        outcomes=_padded(codes, count, UNRESOLVED),
        weights=None if outcomes.weights is None else _padded(outcomes.weights, count, 1.0),
        published=None if outcomes.published is None else _padded(outcomes.published, count, np.nan),
        titles=None if outcomes.titles is None else outcomes.titles + [None] * (count - known),
        **times,
    )
    panel = building.build_panel(
        questions, names.forecasters.to_list(), revisions, over_time=over_time, notes=rows.notes
    )
    return replace(
        panel, notes=(*panel.notes, *outcomes.table.notes, *describe(outcomes, codes, panel.sizes[:known] > 0))
    )


def _read_revisions(table: Table, outcomes: Outcomes, menus: Menus) -> tuple[Revisions, Options, Names]:
    rows, names = read_forecasts(table, outcomes.names)
    return *join_options(table, rows, names, menus), names


def _padded(values: NDArray[T], count: int, filler: float) -> NDArray[T]:
    """With an entry for each question that is only in the forecasts."""
    return np.concatenate([values, np.full(count - len(values), filler, values.dtype)])
