"""Metaculus's own scores, for reconciling with a leaderboard kept there. Higher is better.

With p on what happened, held to [0.001, 0.999], and K options on offer:

    baseline = 100 ln(Kp) / ln K          peer = 100 (ln p − the mean of the others' ln p), or 0 alone

On a continuous question, p is the chance of the outcome's bin, and is not held to a range. The baseline is
50 ln(p / b), where b is what a flat forecast gives that bin, and the peer score is halved.

Each is integrated to the actual close and divided by the scheduled window. A spot score is taken at one moment.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import Loop
from truthcast._runtime.portable import ln
from truthcast.questions.panel import NEVER, UNRESOLVED, History, Label, Panel
from truthcast.scoring.exact import POINTS, Earnings, earnings_from

SCALE = 100
LOWEST_CHANCE, HIGHEST_CHANCE = 0.001, 0.999
LOWEST_IN_A_BIN = 1e-12
"""The site accepts no forecast near this. It keeps a score finite if a file has a bin with no chance at all."""
BEYOND_A_BOUND = 0.05
"""What a flat forecast puts beyond each open bound."""


class SiteQuestion(NamedTuple):
    """What Metaculus's scores need to know of a question, beyond its kind and dates."""

    spot_time: int = NEVER
    """NEVER means the close."""
    open_bounds: int | None = None
    """How many of a continuous question's two bounds are open. None for any other question."""
    options_changed: bool = False
    """If so, an option with a chance of 0 was not on offer. The site accepts no 0 for one that is."""


class SiteQuestions(NamedTuple):
    """The `source` of a panel that was read from Metaculus."""

    by_name: Mapping[Label, SiteQuestion]


class _Hits(NamedTuple):
    """One entry for each of a panel's forecasts or, over time, for each revision."""

    question: Ints
    chance: Floats
    """Of what happened. NaN for a withdrawal, and on a question that has no such score."""
    continuous: Bools


def peer_earnings(panel: Panel) -> Earnings:
    """The advantage is the peer score over `SCALE`."""
    return _over_window(panel, _log_losses(_hits(panel, _site_questions(panel))))


def metaculus_scores(panel: Panel) -> dict[str, Floats]:
    """Each forecaster's baseline and peer scores and their spot versions, summed with the questions' weights.

    The weights are taken as they were stated. Forecasts of quantiles have no such scores.
    """
    weights = 1.0 if panel.stated_weights is None else np.repeat(panel.stated_weights, panel.sizes)
    codes, count = panel.codes(), len(panel.forecasters)
    return {
        name: np.bincount(codes, weights * scores, count).astype(float)
        for name, scores in scores_by_forecast(panel).items()
    }


def scores_by_forecast(panel: Panel) -> dict[str, Floats]:
    """The four scores, unweighted, for each of `panel.codes()`."""
    facts = _site_questions(panel)
    hits = _hits(panel, facts)
    losses, baselines = _log_losses(hits), _baselines(panel, hits, facts)
    standing = _standing_at_spot(panel, hits, facts)
    spot_losses, spot_baselines = (np.append(values, np.nan)[standing] for values in (losses, baselines))
    return {
        "baseline": _over_window(panel, baselines).loss * (SCALE / POINTS),
        "peer": _over_window(panel, losses).advantage * (SCALE / POINTS),
        "spot_baseline": SCALE * np.nan_to_num(spot_baselines),
        "spot_peer": SCALE * _against_others(panel, spot_losses),
    }


def recency_medians(panel: Panel, history: History) -> Floats:
    """Metaculus's community prediction on each yes/no question, from the forecasts standing at its close.

    It is the median in which the n-th oldest of N forecasts weighs exp(√n − √N), or all alike if N ≤ 2.
    """
    medians = np.full(len(panel.questions), np.nan)
    for question in np.flatnonzero(panel.kinds.yes_no & (history.standing > 0)):
        count, revisions = history.standing[question], slice(*history.starts[question : question + 2])
        made = np.full(panel.sizes[question], -NEVER)
        np.maximum.at(made, history.seats[revisions], history.times[revisions])
        by_age = panel.forecasts[panel.cells[question] + np.argsort(made[:count], kind="stable")]
        weights = np.exp(np.sqrt(np.arange(1, count + 1)) - np.sqrt(count))
        medians[question] = (
            np.median(by_age) if count <= 2 else np.quantile(by_age, 0.5, method="inverted_cdf", weights=weights)
        )
    return medians


def _site_questions(panel: Panel) -> list[SiteQuestion]:
    known, usual = panel.source.by_name if isinstance(panel.source, SiteQuestions) else {}, SiteQuestion()
    return [known.get(name, usual) for name in panel.questions]


def _hits(panel: Panel, facts: list[SiteQuestion]) -> _Hits:
    rows = panel.history or panel
    question = np.repeat(np.arange(len(facts)), np.diff(rows.starts))
    width, outcome = panel.widths[question], panel.outcomes[question]
    first = rows.cells[question] + (np.arange(len(question)) - rows.starts[question]) * width
    yes_no = panel.kinds.yes_no[question]
    chance = rows.forecasts[first + np.where(yes_no, 0, outcome.clip(0))]
    chance = np.where(yes_no & (outcome == 0), 1 - chance, chance)
    continuous = np.array([fact.open_bounds is not None for fact in facts], np.bool_)[question]
    chance = np.where(continuous, chance.clip(LOWEST_IN_A_BIN), chance.clip(LOWEST_CHANCE, HIGHEST_CHANCE))
    return _Hits(question, np.where((outcome < 0) | panel.kinds.numeric[question], np.nan, chance), continuous)


def _log_losses(hits: _Hits) -> Floats:
    """−ln p, halved on a continuous question. Prizes are paid on it, so every machine must get the same bits."""
    losses = np.empty(len(hits.chance))
    _NEGATIVE_LOGS.sized(len(losses))(hits.chance, losses)
    return np.where(hits.continuous, losses / 2, losses)


def _negative_logs(chances: Floats, losses: Floats) -> None:
    for entry, chance in enumerate(chances):
        losses[entry] = -ln(chance) if chance == chance else chance


def _baselines(panel: Panel, hits: _Hits, facts: list[SiteQuestion]) -> Floats:
    """Each forecast's baseline score, over `SCALE`."""
    rows, options = panel.history or panel, np.maximum(panel.widths, 2)[hits.question]
    flat = np.ones(len(facts))
    for number, fact in enumerate(facts):
        width = panel.widths[number]
        if fact.open_bounds is not None:
            inside = 0 < panel.outcomes[number] < width - 1
            flat[number] = (1 - BEYOND_A_BOUND * fact.open_bounds) / (width - 2) if inside else BEYOND_A_BOUND
        elif fact.options_changed:
            forecasts = rows.forecasts[rows.cells[number] : rows.cells[number + 1]].reshape(-1, width)
            options[rows.starts[number] : rows.starts[number + 1]] = np.count_nonzero(forecasts, axis=1).clip(2)
    on_a_grid = np.log(hits.chance / flat[hits.question]) / 2
    return np.where(hits.continuous, on_a_grid, np.log(options * hits.chance) / np.log(options))


def _over_window(panel: Panel, values: Floats) -> Earnings:
    scored = replace(panel, outcomes=np.where(panel.kinds.numeric, UNRESOLVED, panel.outcomes))
    return earnings_from(scored, np.rint(values * POINTS), of_others=True, closing_share=0.0)


def _standing_at_spot(panel: Panel, hits: _Hits, facts: list[SiteQuestion]) -> Ints:
    """For each of `panel.codes()`, the revision that stood at the spot time, or −1. With no history, the last."""
    if (history := panel.history) is None:
        return np.arange(len(hits.question))
    spot = np.minimum(np.array([fact.spot_time for fact in facts], np.int64), history.ended)
    made = np.flatnonzero(history.times <= spot[hits.question])
    standing = np.full(panel.starts[-1], -1)
    np.maximum.at(standing, panel.starts[hits.question[made]] + history.seats[made], made)
    return standing


def _against_others(panel: Panel, losses: Floats) -> Floats:
    """The mean loss of the others on the question, less one's own. NaN marks someone with no forecast standing."""
    question, present = np.repeat(np.arange(len(panel.sizes)), panel.sizes), ~np.isnan(losses)
    own = np.nan_to_num(losses)
    total, count = (np.bincount(question, values)[question] for values in (own, present))
    return np.where(present & (count > 1), (total - count * own) / np.maximum(count - 1, 1), 0.0)


_NEGATIVE_LOGS = Loop(_negative_logs, exact=True)
