"""What the plain mean and the median of the forecasts would have scored."""

from collections.abc import Iterator

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.questions.panel import Panel
from truthcast.scoring.rules import Rule

BLOCK = 1 << 18


def baseline_losses(panel: Panel, rule: Rule) -> dict[str, Floats]:
    """Each question's loss under "mean" and "median"; NaN where it has no outcome or no forecast.

    With options, the median is taken for each option and rescaled to sum to 1.
    """
    losses = {name: np.full(len(panel.questions), np.nan) for name in ("mean", "median")}
    for questions, reports in _blocks(panel):
        reports.sort(axis=1)
        count, width = reports.shape[1:]
        mean = reports.mean(axis=1)
        median = (reports[:, (count - 1) // 2] + reports[:, count // 2]) / 2
        outcomes = panel.outcomes[questions]
        if width == 1:
            scored = rule.binary(mean[:, 0], outcomes), rule.binary(median[:, 0], outcomes)
        else:
            median = np.where(median.any(axis=1, keepdims=True), median, mean)
            scored = (
                rule.choices(mean, outcomes),
                rule.choices(median / median.sum(1, keepdims=True), outcomes),
            )
        losses["mean"][questions], losses["median"][questions] = scored
    return losses


def _blocks(panel: Panel) -> Iterator[tuple[Ints, Floats]]:
    """Resolved questions of one shape at a time, with a copy of their questions × forecasters × options."""
    sizes = panel.sizes if panel.history is None else panel.history.standing
    scored = np.flatnonzero((panel.outcomes >= 0) & (sizes > 0))
    shapes = (sizes * (panel.widths.max(initial=0) + 1) + panel.widths)[scored]
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(scored[order], np.flatnonzero(np.diff(shapes[order])) + 1) if len(scored) else ():
        count, width = sizes[alike[0]], panel.widths[alike[0]]
        rows = np.lib.stride_tricks.sliding_window_view(panel.forecasts, count * width)
        step = max(BLOCK // (count * width), 1)
        for first in range(0, len(alike), step):
            questions = alike[first : first + step]
            yield questions, rows[panel.cells[questions]].reshape(-1, count, width)
