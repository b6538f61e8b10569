"""The losses of many forecasts under every outcome at once."""

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast.questions.losses import CHANCES, NUMBERS, Shape, losses_of
from truthcast.scoring.rules import Rule


def losses_by_outcome(rule: Rule, shape: Shape, forecasts: Floats, outcomes: Floats) -> Floats:
    """Forecasts × outcomes. Unless the question is a number, `outcomes` must list every option in order.

    Scoring each outcome apart takes time in the square of the options, so the rules that ship share their sums.
    """
    if shape.form == NUMBERS or not is_kernel_type(type(rule)):
        losses = np.empty((len(outcomes), len(forecasts)))
        score = _ONE_BY_ONE.sized(losses.size * shape.width) if is_kernel_type(type(rule)) else _ONE_BY_ONE.interpreted
        score(rule, shape, forecasts.ravel(), outcomes, losses)
        return losses.T
    if shape.width == 1:
        return rule.binary(forecasts, outcomes)  # type: ignore[no-any-return]
    if shape.form == CHANCES:
        terms = rule.term(forecasts)
        return rule.combine(forecasts, terms.sum(axis=1, keepdims=True) - terms)  # type: ignore[no-any-return]
    # The ranked probability loss. Moving the outcome above an option changes its term from (c − 1)² to c².
    cumulative = forecasts.cumsum(axis=1)[:, :-1]
    lowest = ((cumulative - 1) ** 2).sum(axis=1, keepdims=True)
    sums: Floats = np.hstack([lowest, 2 * cumulative - 1]).cumsum(axis=1)
    return sums / (shape.width - 1)


def _one_by_one(rule: Rule, shape: Shape, forecasts: Floats, outcomes: Floats, losses: Floats) -> None:
    for case in range(len(outcomes)):
        losses_of(rule, shape, forecasts, outcomes[case], losses[case])


_ONE_BY_ONE = Loop(_one_by_one)
