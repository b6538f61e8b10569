"""A panel as the engine reads it, with room for what the engine writes."""

import math
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints, prefetch, stretch
from truthcast._runtime.compiled import inlined_kernel, kernel
from truthcast._runtime.state import aligned_rows
from truthcast.engine.state import EngineState
from truthcast.questions.kinds import Kinds
from truthcast.questions.losses import NUMBERS, NumberShapes, Shapes, YesNoShapes
from truthcast.questions.panel import NO_CODE, Panel, offsets
from truthcast.questions.question import DRAWN, RANGE, Everyone, ForecasterSubset, Question, Who, option_labels

PREFETCHED = 1024
"""Any more of a row would push the present one out of the cache."""


class QuestionTable(NamedTuple):
    """An optional column is empty when every question has its default."""

    who: Who
    starts: Ints
    cells: Ints
    forecasts: Floats
    times: Ints
    standing: Ints
    shapes: Shapes
    outcomes: Ints
    happened: Floats
    importance: Floats
    series: Ints
    published: Floats
    labels: Ints
    columns: Ints
    """Where each question's consensus and labels start."""
    consensus: Floats
    losses: Floats
    """The consensus's."""
    stakes: Floats
    features: Floats
    features_per_column: int
    takes_turns: bool
    """Whether each question resolves before the next closes, so that all can share one place for features."""
    drawn: np.ndarray
    ranges: np.ndarray
    """Each of these two has a record for every question, or a single unused one."""

    @property
    def layout(self) -> tuple[type, type]:
        """What differs in type from one table to another, and so is compiled for separately."""
        return type(self.who), type(self.shapes)


@inlined_kernel
def question_at(table: QuestionTable, number: int) -> Question:
    first, last = table.starts[number], table.starts[number + 1]
    column, shape = table.columns[number], table.shapes.shape_of(number)
    width, feature = shape.width, (1 - table.takes_turns) * column * table.features_per_column
    return Question(
        table.who.part(first, last),
        last - first,
        _given(table.standing, number, last - first),
        stretch(table.forecasts, table.cells[number], table.cells[number + 1]),
        stretch(table.times, first, last),
        width,
        shape,
        _given(table.importance, number, 1.0),
        _given(table.series, number, NO_CODE),
        _given(table.happened, number, float(table.outcomes[number])),
        _given(table.published, number, math.nan),
        stretch(table.stakes, 0, last - first),
        stretch(table.consensus, column, column + width),
        stretch(table.features, feature, feature + width * table.features_per_column),
        stretch(table.labels, column, column + width),
        table.drawn[min(number, len(table.drawn) - 1)],
        table.ranges[min(number, len(table.ranges) - 1)],
    )


@kernel
def prefetch_after(table: QuestionTable, number: int) -> None:
    """Start loading the next row, since it usually comes next and memory is slower than the arithmetic on it."""
    if number + 2 < len(table.cells):
        first = table.cells[number + 1]
        prefetch(table.forecasts, first, min(table.cells[number + 2], first + PREFETCHED))


@kernel
def _given(column: Any, number: int, default: Any) -> Any:
    return column[number] if len(column) else default


def table_of(panel: Panel, state: EngineState, takes_turns: bool) -> QuestionTable:
    count, kinds, history = len(panel.questions), panel.kinds, panel.history
    columns = np.arange(count + 1) if kinds.widest == 1 else offsets(panel.widths)
    per_column = max(state.pool.features, state.numbers.features)
    no_floats, no_ints = np.zeros(0), np.zeros(0, np.int64)
    return QuestionTable(
        who=Everyone() if panel.who is None and history is None else ForecasterSubset(panel.codes()),
        starts=panel.starts,
        cells=panel.cells,
        forecasts=panel.forecasts,
        times=no_ints if panel.times is None else panel.times,
        standing=no_ints if history is None else history.standing,
        shapes=_narrowest(kinds),
        outcomes=panel.outcomes,
        happened=no_floats if panel.observed is None else panel.happened,
        importance=no_floats if panel.importance is None else panel.importance,
        series=no_ints if panel.series is None else panel.series,
        published=no_floats if panel.published is None else panel.published,
        labels=_labels(panel) if state.pool.features and any(kind.options for kind in kinds.distinct) else no_ints,
        columns=columns,
        consensus=np.full(columns[-1], np.nan),
        losses=np.full(count, np.nan),
        stakes=aligned_rows(1, panel.sizes.max(initial=0))[0],
        features=np.zeros(per_column * (kinds.widest if takes_turns else columns[-1])),
        features_per_column=per_column,
        takes_turns=takes_turns,
        drawn=np.zeros(count if state.pool.draws else 1, DRAWN),
        ranges=np.full(count if kinds.has_numbers else 1, np.nan, RANGE),
    )


def _narrowest(kinds: Kinds) -> Shapes:
    """The shapes, in the type for which least has to be compiled."""
    if not kinds.has_numbers:
        return YesNoShapes(*kinds.shapes) if kinds.widest == 1 else kinds.shapes
    return NumberShapes(*kinds.shapes) if (kinds.shapes.forms == NUMBERS).all() else kinds.shapes


def _labels(panel: Panel) -> Ints:
    kinds = panel.kinds
    labels = [
        option_labels(kind.options) if kind.options else np.zeros(kind.width, np.int64) for kind in kinds.distinct
    ]
    return np.concatenate([labels[code] for code in kinds.codes.tolist()])
