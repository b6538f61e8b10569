"""Metaculus's baseline and peer scores, for reconciling with a leaderboard kept there. Higher is better.

With p on what happened, held to [0.001, 0.999], and K options:

    baseline = 100 ln(Kp) / ln K          peer = 100 (ln p − the mean of the others' ln p), or 0 alone

Over time, each is integrated to the actual close and divided by the scheduled window.
"""

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.panel import NEVER, History, Panel
from truthcast.scoring.exact import POINTS, Earnings, earnings
from truthcast.scoring.logarithms import ClippedLog

SCALE = 100


def peer_earnings(panel: Panel) -> Earnings:
    """The advantage is the peer score over `SCALE`."""
    return earnings(panel, ClippedLog(), of_others=True, closing_share=0.0)


def recency_medians(panel: Panel, history: History) -> Floats:
    """Metaculus's community prediction on each yes/no question, from the forecasts standing at its close.

    It is the median in which the n-th oldest of N forecasts weighs exp(√n − √N), or all alike if N ≤ 2.
    """
    medians = np.full(len(panel.questions), np.nan)
    for question in np.flatnonzero((panel.widths == 1) & (history.standing > 0)):
        count, revisions = history.standing[question], slice(*history.starts[question : question + 2])
        made = np.full(panel.sizes[question], -NEVER)
        np.maximum.at(made, history.seats[revisions], history.times[revisions])
        by_age = panel.forecasts[panel.cells[question] + np.argsort(made[:count], kind="stable")]
        weights = np.exp(np.sqrt(np.arange(1, count + 1)) - np.sqrt(count))
        medians[question] = (
            np.median(by_age) if count <= 2 else np.quantile(by_age, 0.5, method="inverted_cdf", weights=weights)
        )
    return medians


def metaculus_scores(panel: Panel) -> dict[str, Floats]:
    """Each forecaster's "baseline" and "peer" scores, summed over resolved questions with their weights."""
    earned = peer_earnings(panel)
    ignorance = np.repeat(np.log(np.maximum(panel.widths, 2)), panel.sizes)
    scores = {"baseline": earned.coverage - earned.loss / POINTS / ignorance, "peer": earned.advantage / POINTS}
    weights = 1.0 if panel.importance is None else np.repeat(panel.importance, panel.sizes)
    codes, count = panel.codes(), len(panel.forecasters)
    return {name: SCALE * np.bincount(codes, weights * values, count).astype(float) for name, values in scores.items()}
