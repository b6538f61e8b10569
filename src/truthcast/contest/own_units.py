"""The figures by which forecasts of numbers are usually judged, in each question's own units. Dates are in days.

They are shown beside the bounded loss, and affect no score, weight or pay.
"""

from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.question_results import QuestionResults
from truthcast.questions.kinds import Number
from truthcast.questions.losses import quantile_loss
from truthcast.questions.panel import Panel, places_in_rows

BLOCK = 1 << 18
MOST_PAIRED = 1000
"""Comparing every pair of forecasters takes time that grows with the square of their number."""
USUAL_INTERVALS = (0.5, 0.9)


class NumberFigures(NamedTuple):
    """One entry for each forecast, which is NaN unless it is on a resolved number that has the levels needed."""

    wis: Floats
    """The weighted interval score: twice the mean quantile loss."""
    absolute_error: Floats
    """Of the median."""
    within: dict[float, Floats]
    """For each coverage that an interval claims, 1 if the outcome fell inside it and 0 if not."""


def number_figures(
    asked: QuestionResults, starts: Ints, cells: Ints, forecasts: Floats, claims: list[float] | None = None
) -> NumberFigures:
    """For forecasts that are laid out as in a panel. `claims` picks some intervals; by default, all."""
    figures = NumberFigures(np.full(starts[-1], np.nan), np.full(starts[-1], np.nan), {})
    question_of = np.repeat(np.arange(len(asked.names)), np.diff(starts))
    for kind, questions in _by_levels(asked).items():
        seats, levels = places_in_rows(starts, questions), np.array(kind.levels)
        intervals = {claim: ends for claim, ends in kind.intervals().items() if claims is None or claim in claims}
        for claim in intervals.keys() - figures.within.keys():
            figures.within[claim] = np.full(starts[-1], np.nan)
        for first in range(0, len(seats), step := max(BLOCK // kind.width, 1)):
            block = seats[first : first + step]
            of = question_of[block]
            rows = np.lib.stride_tricks.sliding_window_view(forecasts, kind.width)
            values, happened = rows[cells[of] + (block - starts[of]) * kind.width], asked.happened[of]
            figures.wis[block] = 2 * quantile_loss(levels, values, happened[:, None]).mean(axis=1)
            if 0.5 in kind.levels:
                figures.absolute_error[block] = np.abs(values[:, kind.levels.index(0.5)] - happened)
            for claim, (low, high) in intervals.items():
                inside = (values[:, low] <= happened) & (happened <= values[:, high])
                figures.within[claim][block] = np.where(np.isnan(values[:, low]), np.nan, inside)
    return figures


def figures_like_consensus(asked: QuestionResults, forecasts: Floats) -> NumberFigures:
    """For one forecast on each question."""
    return number_figures(asked, np.arange(len(asked.names) + 1), asked.columns, forecasts)


def mean_of(values: Floats) -> float | None:
    """Of those that are not NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None


def means_of(figures: NumberFigures) -> dict[str, Any]:
    coverage = {f"{claim:g}": mean_of(figures.within[claim]) for claim in sorted(figures.within)}
    return {"wis": mean_of(figures.wis), "absolute_error": mean_of(figures.absolute_error), "coverage": coverage}


def usual_claims(asked: QuestionResults) -> list[float]:
    """Of the intervals that the questions ask for, those nearest to 50% and to 90%."""
    claims = sorted({claim for kind in _by_levels(asked) for claim in kind.intervals()})
    return sorted({min(claims, key=lambda claim: abs(claim - usual)) for usual in USUAL_INTERVALS if claims})


def leaderboard_columns(panel: Panel, figures: NumberFigures, baseline: int | None) -> dict[str, Floats]:
    """Each forecaster's means. `relative_wis` is scaled so that the `baseline`, if there is one, has 1."""
    codes, count = panel.codes(), len(panel.forecasters)

    def means(values: Floats) -> Floats:
        known = ~np.isnan(values)
        answers = np.bincount(codes[known], minlength=count)
        return np.bincount(codes[known], values[known], count) / np.where(answers > 0, answers, np.nan)

    columns = {"wis": means(figures.wis)}
    if 0 < count <= MOST_PAIRED:
        relative = _relative_wis(panel, figures.wis)
        columns["relative_wis"] = relative if baseline is None else relative / relative[baseline]
    if not np.isnan(figures.absolute_error).all():
        columns["absolute_error"] = means(figures.absolute_error)
    return columns | {f"within_{100 * claim:g}": means(figures.within[claim]) for claim in sorted(figures.within)}


def _relative_wis(panel: Panel, wis: Floats) -> Floats:
    """The geometric mean, over forecasters, of one's total score divided by theirs on the questions both answered."""
    codes, count, questions = panel.codes(), len(panel.forecasters), len(panel.questions)
    shared = np.zeros((count, count))
    for first in range(0, questions, step := max(BLOCK // count, 1)):
        sizes = panel.sizes[first : first + step]
        seats = slice(panel.starts[first], panel.starts[first + len(sizes)])
        scores = np.full((len(sizes), count), np.nan)
        scores[np.repeat(np.arange(len(sizes)), sizes), codes[seats]] = wis[seats]
        shared += np.nan_to_num(scores).T @ ~np.isnan(scores)
    compared = (shared > 0) & (shared.T > 0)
    logs = np.log(np.where(compared, shared, 1.0))
    pairs = compared.sum(axis=1)
    return np.exp((logs - logs.T).sum(axis=1) / np.where(pairs > 0, pairs, np.nan))  # type: ignore[no-any-return]


def _by_levels(asked: QuestionResults) -> dict[Number, Ints]:
    """For each set of levels, the questions that have it and have resolved."""
    places: dict[tuple[float, ...], int] = {}
    kinds = asked.kinds.distinct
    of_kind = [places.setdefault(kind.levels, len(places)) if isinstance(kind, Number) else -1 for kind in kinds]
    of_question = np.where(asked.outcomes >= 0, np.array(of_kind, np.int64)[asked.kinds.codes], -1)
    order = np.argsort(of_question, kind="stable")
    starts = np.searchsorted(of_question[order], np.arange(len(places) + 1))
    return {Number(levels): order[starts[place] : starts[place + 1]] for levels, place in places.items()}
