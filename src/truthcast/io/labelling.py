"""What a frame given in Python knows and a file does not: outcomes as a bare vector, its index, and its labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from truthcast.errors import InputError
from truthcast.io.assembly.reshaping import joined
from truthcast.io.formats.headers import plain, rank
from truthcast.io.formats.sheet import Sheet, from_frame
from truthcast.io.layout import Layout
from truthcast.io.values.cells import trimmed
from truthcast.questions.panel import Panel


def aligned(forecasts: Any, outcomes: Any) -> Any:
    """The outcomes as a list, if they go by position. A series goes by its index, unless that merely counts."""
    if isinstance(outcomes, np.ndarray | list | tuple | pl.Series):
        return list(outcomes) if getattr(outcomes, "ndim", 1) == 1 else outcomes
    if isinstance(outcomes, Mapping):
        return pl.DataFrame({"question": map(str, outcomes), "outcome": map(str, outcomes.values())})
    if not hasattr(outcomes, "iloc") or outcomes.ndim != 1:
        return outcomes
    if _needs_index_named(forecasts) and outcomes.index.is_unique and forecasts.index.isin(outcomes.index).all():
        return outcomes.reindex(forecasts.index).tolist()
    if any(outcomes.index.names):
        return outcomes
    labels = outcomes.index
    rows = forecasts.index if hasattr(forecasts, "iloc") else labels[:0]
    shared = labels.dtype.kind in "iu" and len(labels) == len(rows) == len(labels.intersection(rows))
    is_count = labels.tolist() == list(range(len(labels)))
    # Unless questions are numbered too, shared labels can only be those of the rows, as when both came from one frame.
    if shared and not any(rows.names) and (is_count or not _numbers_questions(forecasts)):
        return outcomes.reindex(rows).tolist()
    if is_count and not (shared and any(rows.names)):
        return outcomes.tolist()
    return outcomes.rename_axis("question") if labels.nlevels == 1 else outcomes


def _numbers_questions(frame: Any) -> bool:
    return any(
        kind.kind in "iu" and rank("question", plain(str(name))) is not None for name, kind in frame.dtypes.items()
    )


def _needs_index_named(source: Any) -> bool:
    """Whether this is a wide pandas frame whose index has several levels, or floats that could pass for forecasts."""
    if not hasattr(source, "iloc") or source.ndim != 2:
        return False
    keys = [plain(str(name)) for name in (*source.index.names, *source.columns)]
    has_roles = any(rank(role, key) in (0, 1) for role in ("question", "forecaster", "probability") for key in keys)
    return (source.index.nlevels > 1 or source.index.dtype.kind == "f") and not has_roles


def with_index_as_question(source: Any, sheet: Sheet, layout: Layout) -> Layout:
    if layout.question_column or layout.forecaster_column or not _needs_index_named(source):
        return layout
    return replace(layout, question_column=sheet.names[: source.index.nlevels])


def with_index_labels(panel: Panel, source: Any, sheet: Sheet, layout: Layout) -> Panel:
    """If a pandas index of dates or the like named the questions, results can be looked up by it."""
    roles = layout.roles()
    keys = [at for at, name in enumerate(sheet.names) if "question" in roles.get(name, ())]
    if not hasattr(source, "iloc") or source.index.inferred_type in ("integer", "string"):
        return panel
    if keys != list(range(source.index.nlevels)):
        return panel
    names = trimmed(sheet.collect(lambda rows: rows.select(joined(sheet, keys))).to_series())
    label_of = dict(zip(names, source.index, strict=True))
    return replace(panel, index=[label_of.get(name, name) for name in panel.questions])


def _has_questions(headers: Any) -> bool:
    ranks = [rank("question", plain(header)) for header in headers]
    return 0 in ranks or 1 in ranks or ranks[:1] != [None] or headers[0] == "index"


def with_index_and_outcomes(source: Any, sheet: Sheet, outcomes: list[Any] | None, layout: Layout) -> Sheet:
    """A wide frame's rows are named by its index if nothing else names them. `outcomes` has one for each row."""
    names = [plain(header) for header in sheet.headers]
    is_wide = not any(rank("forecaster", name) in (0, 1, 2) for name in names) and not layout.forecaster_column
    nameless = is_wide and not (_has_questions(sheet.headers) or layout.question_column) and sheet.types[0].is_numeric()
    if outcomes is None and not (nameless and (hasattr(source, "iloc") or sheet.types[0].is_float())):
        return sheet
    frame, added = sheet.collect(lambda rows: rows), {}
    if outcomes is not None:
        if "forecaster" in names or "probability" in names or layout.forecaster_column:
            raise InputError(
                "Outcomes without names fit only a table with a row per question and a column per forecaster. "
                "Give a frame of question and outcome, or a pandas series whose index is named question."
            )
        if len(frame) != len(outcomes):
            raise InputError(
                f"{sheet.name} has {len(frame):,} rows, but there are {len(outcomes):,} outcomes. Give one each."
            )
        added["outcome"] = pl.Series(map(str, outcomes), dtype=pl.String)
    if nameless:
        added["question"] = pl.Series(source.index.tolist() if hasattr(source, "iloc") else range(len(frame)))
    extended = from_frame(sheet.name, frame.with_columns(**added), sheet.places, [*sheet.headers, *added])
    return replace(extended, integer_headers=sheet.integer_headers)


def with_integer_labels(panel: Panel, sheet: Sheet, layout: Layout) -> Panel:
    """Questions and forecasters that a frame labels with integers get those labels back."""
    roles = layout.roles()

    def restored(role: str, names: Any) -> Any:
        if layout.shape == f"{role}s":
            return [int(name) if name in sheet.integer_headers else name for name in names]
        types = [kind for name, kind in zip(sheet.names, sheet.types, strict=True) if role in roles.get(name, ())]
        is_integer = len(types) == 1 and types[0].is_integer()
        return [int(name) if name.removeprefix("-").isdecimal() else name for name in names] if is_integer else names

    facts = {
        header: dict(zip(restored("forecaster", list(cells)), cells.values(), strict=True))
        for header, cells in panel.forecaster_columns.items()
    }
    return replace(
        panel,
        questions=restored("question", panel.questions),
        forecasters=restored("forecaster", panel.forecasters),
        forecaster_columns=facts,
        rivals=panel.rivals and with_integer_labels(panel.rivals, sheet, layout),
    )
