"""What the plain mean and the median of the forecasts, and any rival ensembles, would have scored."""

from collections.abc import Iterator

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast.contest.question_results import QuestionResults
from truthcast.questions.losses import CHANCES, NUMBERS, ORDERED_CHANCES, Shapes, losses_of
from truthcast.questions.panel import Panel, offsets
from truthcast.scoring.rules import Rule

BLOCK = 1 << 18


def baseline_forecasts(panel: Panel) -> dict[str, Floats]:
    """The "mean" and the "median" on each resolved question, laid out like the consensus; NaN elsewhere.

    Medians are taken at each level of a number, for each option and then rescaled, or of cumulative chances.
    """
    columns = offsets(panel.widths)
    plain = {name: np.full(columns[-1], np.nan) for name in ("mean", "median")}
    for questions, form, forecasts in _blocks(panel):
        count, width = forecasts.shape[1:]
        mean = forecasts.mean(axis=1)
        forecasts = forecasts.cumsum(axis=2) if form == ORDERED_CHANCES else forecasts
        forecasts.sort(axis=1)
        median = (forecasts[:, (count - 1) // 2] + forecasts[:, count // 2]) / 2
        if form == ORDERED_CHANCES:
            median = np.diff(median, axis=1, prepend=0)
        elif form == CHANCES and width > 1:
            median = np.where(median.any(axis=1, keepdims=True), median, mean)
            median /= median.sum(axis=1, keepdims=True)
        places = columns[questions, None] + np.arange(width)
        plain["mean"][places], plain["median"][places] = mean, median
    return plain


def losses_like_consensus(asked: QuestionResults, rule: Rule, forecasts: Floats) -> Floats:
    """Each question's loss for one forecast on it, on the range that the consensus was scored on."""
    if asked.kinds.yes_no.all():
        losses, scored = np.full(len(forecasts), np.nan), ~np.isnan(forecasts + asked.happened)
        losses[scored] = rule.binary(forecasts[scored], asked.outcomes[scored])
        return losses
    return losses_by_seat(asked, rule, np.arange(len(asked.names) + 1), asked.columns, forecasts)


def losses_by_seat(asked: QuestionResults, rule: Rule, starts: Ints, cells: Ints, forecasts: Floats) -> Floats:
    """The same for forecasts that are laid out as in a panel. NaN where there is no outcome."""
    losses = np.full(starts[-1], np.nan)
    score = _SCORE.sized(len(forecasts), type(rule)) if is_kernel_type(type(rule)) else _SCORE.interpreted
    score(rule, asked.kinds.shapes, asked.ranges, asked.happened, starts, cells, forecasts, losses)
    return losses


def _score(
    rule: Rule, shapes: Shapes, ranges: np.ndarray, happened: Floats, starts: Ints, cells: Ints, forecasts: Floats,
    losses: Floats,
) -> None:  # fmt: skip
    for number in range(len(happened)):
        shape = shapes.shape_of(number)
        if shape.form == NUMBERS:
            shape = shape.with_range(ranges[number]["low"], ranges[number]["high"])
        if happened[number] == happened[number]:
            row = forecasts[cells[number] : cells[number + 1]]
            losses_of(rule, shape, row, happened[number], losses[starts[number] : starts[number + 1]])


_SCORE = Loop(_score)


def _blocks(panel: Panel) -> Iterator[tuple[Ints, int, Floats]]:
    """Resolved questions of one form and size at a time, with a copy of their questions × forecasters × width."""
    sizes, shapes = panel.sizes if panel.history is None else panel.history.standing, panel.kinds.shapes
    scored, forms = np.flatnonzero((panel.outcomes >= 0) & (sizes > 0)), shapes.forms[shapes.codes]
    # One number for each combination of size, width and form.
    keys = ((sizes * (panel.kinds.widest + 1) + panel.widths) * (NUMBERS + 1) + forms)[scored]
    order = np.argsort(keys, kind="stable")
    for alike in np.split(scored[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(scored) else ():
        count, width = sizes[alike[0]], panel.widths[alike[0]]
        rows = np.lib.stride_tricks.sliding_window_view(panel.forecasts, count * width)
        step = max(BLOCK // (count * width), 1)
        for first in range(0, len(alike), step):
            questions = alike[first : first + step]
            yield questions, forms[alike[0]], rows[panel.cells[questions]].reshape(-1, count, width)
