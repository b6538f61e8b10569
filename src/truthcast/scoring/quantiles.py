"""The scores for numbers and ordered options, as checked functions of arrays. Lower is better."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Loop, worth_compiling
from truthcast._runtime.cores import on_all_cores
from truthcast.errors import InputError
from truthcast.questions.chances import as_floats, check_chances, check_outcomes, refuse_first, rescaled
from truthcast.questions.losses import quantile_loss, ranked_probability_loss

BLOCK = 1 << 20
"""Values at a time, for each core."""
VALUES_PER_STEP = 50
"""NumPy is quick enough that only some millions of values repay loading the compiler."""


def quantile_score(forecasts: ArrayLike, outcomes: ArrayLike, levels: ArrayLike) -> Any:
    """(1[y ≤ v] − τ)(v − y) for each value v at level τ, in the units of the outcome y. From 0 up.

    With one level, forecasts have the outcomes' shape. With a list of levels, they have one more axis, which
    holds a value for each. The result has the forecasts' shape. At level 0.5 it is half the absolute error.

    >>> quantile_score([80, 100, 130], 110, levels=[0.1, 0.5, 0.9]).round(2)
    array([3., 5., 2.])
    """
    at = _read_levels(levels)
    values, happened = as_floats(forecasts, "forecasts"), as_floats(outcomes, "outcomes")
    _common_shape(values, happened, at.shape)
    _check_values(values, happened, several=at.ndim == 1)
    scores = quantile_loss(at, values, happened[..., None] if at.ndim else happened) + 0.0
    return scores if np.ndim(scores) else float(scores)


def weighted_interval_score(forecasts: ArrayLike, outcomes: ArrayLike, levels: ArrayLike) -> Any:
    """Twice the mean quantile score over the last axis, in the units of the outcome. From 0 up.

    When the levels are symmetric and include the median, this is the score that forecast hubs report: a weighted
    sum of the intervals' widths and of how far the outcome fell outside each. For a median it is the absolute error.

    >>> weighted_interval_score([[80, 100, 130], [105, 110, 115]], 110, levels=[0.1, 0.5, 0.9]).round(2)
    array([6.67, 0.67])
    """
    at = _read_levels(levels)
    values, happened = as_floats(forecasts, "forecasts"), as_floats(outcomes, "outcomes")
    shape = _common_shape(values, happened, at.shape)
    if at.ndim and worth_compiling(values.size // VALUES_PER_STEP):
        rows = np.broadcast_to(values, (*shape, len(at))).reshape(-1, len(at))
        scores = _compiled_scores(rows, np.broadcast_to(happened, shape).reshape(-1), at).reshape(shape)
        if not np.isfinite(scores.sum()):
            _check_values(values, happened, several=True)
    else:
        scores = 2 * np.mean(quantile_score(values, happened, at), axis=-1 if at.ndim else ())
    return scores if shape else float(scores)


def ranked_probability_score(forecasts: ArrayLike, outcomes: ArrayLike) -> Any:
    """Σ (chance of an option or one below − 1[the outcome is at or below it])² / (options − 1). From 0 to 1.

    The last axis holds the chance of each option, from lowest to highest, and an outcome is an option's position.

    >>> ranked_probability_score([[0.2, 0.7, 0.1], [0.7, 0.2, 0.1]], 2).round(3)
    array([0.425, 0.65 ])
    """
    chances, happened = as_floats(forecasts, "forecasts"), as_floats(outcomes, "outcomes")
    if chances.ndim == 0 or chances.shape[-1] < 2:
        raise InputError("Give the chances of at least two options, on the last axis of the forecasts.")
    shape = _common_shape(chances, happened, chances.shape[-1:])
    check_chances(chances, "forecasts")
    check_outcomes(happened, chances.shape[-1], "outcomes")
    scores = ranked_probability_loss(np.moveaxis(rescaled(chances, "forecasts"), -1, 0), happened)  # type: ignore[arg-type]
    return scores if shape else float(scores)


def _read_levels(levels: ArrayLike) -> Floats:
    at = as_floats(levels, "levels")
    if at.ndim > 1 or at.size == 0:
        raise InputError("Give one level, or a list of them such as [0.1, 0.5, 0.9].")
    refuse_first(~((at > 0) & (at < 1)), at, "levels", "Give a level above 0 and below 1, such as 0.25.")
    if at.ndim:
        refuse_first(np.diff(at, prepend=0) <= 0, at, "levels", "Give the levels in rising order, each once.")
    return at


def _common_shape(forecasts: Floats, outcomes: Floats, last_axis: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of the forecasts without their last axis, broadcast against that of the outcomes."""
    if last_axis and forecasts.shape[-1:] != last_axis:
        raise InputError(
            f"Forecasts of shape {forecasts.shape} need a last axis of {last_axis[0]}, one for each level."
        )
    try:
        return np.broadcast_shapes(forecasts.shape[: forecasts.ndim - len(last_axis)], outcomes.shape)
    except ValueError as error:
        raise InputError(f"Forecasts of shape {forecasts.shape} do not fit outcomes of {outcomes.shape}.") from error


def _check_values(values: Floats, outcomes: Floats, *, several: bool) -> None:
    refuse_first(~np.isfinite(values), values, "forecasts", "Give a finite number.")
    refuse_first(~np.isfinite(outcomes), outcomes, "outcomes", "Give a finite number.")
    if several:
        crossed = np.zeros(values.shape, np.bool_)
        np.less(values[..., 1:], values[..., :-1], out=crossed[..., 1:])
        refuse_first(crossed, values, "forecasts", "It is below the value at the level before. Sort each forecast.")


def _compiled_scores(rows: Floats, outcomes: Floats, levels: Floats) -> Floats:
    # Read-only copies where needed, so that the loop is compiled for one type of argument.
    rows, outcomes, levels = (
        np.broadcast_to(np.ascontiguousarray(part), part.shape) for part in (rows, outcomes, levels)
    )
    scores, loop, size = np.empty(len(rows)), _SCORE.compiled(), max(BLOCK // len(levels), 1)

    def score(first: int) -> None:
        block = slice(first, first + size)
        loop(rows[block], outcomes[block], levels, scores[block])

    on_all_cores(score, range(0, len(rows), size))
    return scores


def _score(rows: Floats, outcomes: Floats, levels: Floats, scores: Floats) -> None:
    """A forecast that crosses gets NaN, so one look at the scores finds every kind of bad value."""
    for row in range(len(rows)):
        values, outcome = rows[row], outcomes[row]
        total, crossed = quantile_loss(levels[0], values[0], outcome), False
        for level in range(len(levels) - 1):
            total += quantile_loss(levels[level + 1], values[level + 1], outcome)
            crossed |= values[level + 1] < values[level]
        scores[row] = np.nan if crossed else total * (2 / len(levels))


_SCORE = Loop(_score)
