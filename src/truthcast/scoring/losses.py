"""The scoring rules as checked functions of arrays.

Forecasts with the outcomes' shape (or either of them a single number) are chances of YES, with outcomes 1
or 0. Forecasts with one more axis hold the chance of each option on it, with outcomes the option's position.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast._runtime.cores import on_all_cores
from truthcast.errors import InputError
from truthcast.questions.chances import as_floats, check_chances, check_outcomes, rescaled
from truthcast.scoring.rules import BoundedLog, Brier, LossFunction, Rule, Spherical, UnboundedLog, as_rule

BLOCK = 1 << 16
"""Forecasts at a time, so that checks and formula all work in the processor's cache."""


def brier_loss(forecasts: ArrayLike, outcomes: ArrayLike, *, options: bool | None = None) -> Any:
    """½ Σ (pₖ − 1[k happened])², which is (p − y)² for yes/no. In [0, 1]; lower is better.

    >>> brier_loss([0.9, 0.5], [1, 0]).round(2)
    array([0.01, 0.25])
    >>> round(brier_loss([0.6, 0.2, 0.2], 1, options=True), 2)
    0.52
    """
    return loss(Brier(), forecasts, outcomes, options=options)


def log_loss(forecasts: ArrayLike, outcomes: ArrayLike, *, options: bool | None = None) -> Any:
    """−ln of the chance given to what happened. In [0, ∞]; lower is better.

    >>> log_loss([0.5, 0.0], [1, 1]).round(4)
    array([0.6931,    inf])
    """
    return loss(UnboundedLog(), forecasts, outcomes, options=options)


def bounded_log_loss(forecasts: ArrayLike, outcomes: ArrayLike, *, options: bool | None = None) -> Any:
    """−ln(p + ε) − ε Σₖ ln(pₖ + ε), with p on what happened and ε = 0.001, rescaled to [0, 1]; lower is better.

    This is what `rule="log"` means to a learner. Unlike a log loss cut off at a floor, it is strictly proper.

    >>> bounded_log_loss([1.0, 0.5, 0.0], [1, 1, 1]).round(4)
    array([0.    , 0.0994, 1.    ])
    """
    return loss(BoundedLog(), forecasts, outcomes, options=options)


def spherical_loss(forecasts: ArrayLike, outcomes: ArrayLike, *, options: bool | None = None) -> Any:
    """1 − p / √(Σ pₖ²), with p on what happened. In [0, 1]; lower is better.

    >>> round(spherical_loss(0.5, 1), 4)
    0.2929
    """
    return loss(Spherical(), forecasts, outcomes, options=options)


def loss(
    rule: str | Rule | LossFunction, forecasts: ArrayLike, outcomes: ArrayLike, *, options: bool | None = None
) -> Any:
    """Each forecast's loss under a rule, by name or your own `rule(forecast, outcome)`.

    `options` says whether the last axis holds options. It is needed only for a vector against one outcome,
    which could be many yes/no forecasts or one multiple-choice forecast.
    """
    chances, happened = as_floats(forecasts, "forecasts"), np.asarray(outcomes)
    if happened.dtype.kind not in "biu" or hasattr(outcomes, "mask"):
        happened = as_floats(outcomes, "outcomes")
    if options is None:
        options = _holds_options(chances, happened)
    width = chances.shape[-1:] if options else ()
    try:
        shape = np.broadcast_shapes(chances.shape[: chances.ndim - len(width)], happened.shape)
    except ValueError as error:
        raise InputError(f"Forecasts of shape {chances.shape} do not fit outcomes of {happened.shape}.") from error
    rows = np.broadcast_to(chances, shape + width).reshape(-1, *width)
    try:
        losses = _in_blocks(as_rule(rule), rows, np.broadcast_to(happened, shape).reshape(-1))
    except InputError:
        _checked(chances, happened, options)  # names the place in the caller's own arrays
        raise
    return losses.reshape(shape) if shape else float(losses[0])


def _holds_options(chances: Floats, happened: Any) -> bool:
    if chances.ndim == 1 and happened.ndim == 0 and len(chances) > 1:
        raise InputError(
            "A vector against one outcome could be one multiple-choice forecast or several yes/no forecasts. "
            "Say which with options=True or options=False."
        )
    return bool(happened.ndim > 0 and chances.ndim == happened.ndim + 1)


def _checked(chances: Floats, happened: Any, options: bool) -> Floats:
    check_chances(chances, "forecasts")
    check_outcomes(happened, chances.shape[-1] if options else 2, "outcomes")
    return rescaled(chances, "forecasts") if options else chances


def _in_blocks(rule: Rule, rows: Floats, happened: Any) -> Floats:
    losses = np.empty(len(rows))
    options = rows.ndim == 2

    def score(first: int) -> None:
        block = slice(first, first + BLOCK)
        chances, outcomes = _checked(rows[block], happened[block], options), happened[block]
        losses[block] = rule.choices(chances, outcomes.astype(int)) if options else rule.binary(chances, outcomes)

    on_all_cores(score, range(0, len(rows), BLOCK))
    return losses
