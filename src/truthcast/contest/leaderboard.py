"""The leaderboard, from weights and running totals."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast.engine.records import ALONE, ANSWERED, COVERED, LOSS, SKILL, SKILL_SQUARES
from truthcast.questions.panel import Panel
from truthcast.scoring.intervals import mean_and_margin
from truthcast.scoring.metaculus import metaculus_scores

TIE = 1e-11
"""Weights this close, relatively, differ only by rounding and share a rank."""


def ranks(weights: Floats) -> Ints:
    """1 for the highest weight. Equal weights share a rank, and the next rank is skipped."""
    order = np.argsort(-weights)
    falling = weights[order]
    is_lower = np.append(True, falling[1:] < falling[:-1] * (1 - TIE))[: len(weights)]
    ranks = np.empty(len(weights), np.int64)
    ranks[order] = np.maximum.accumulate(np.where(is_lower, np.arange(1, len(weights) + 1), 0))
    return ranks


def name_column(names: Sequence[str] | Sequence[int]) -> pl.Series:
    return pl.Series(np.arange(len(names))) if isinstance(names, range) else pl.Series(names, dtype=pl.String)


def leaderboard(
    forecasters: Sequence[str] | Sequence[int], weights: Floats, totals: Floats, over_time: bool
) -> pl.DataFrame:
    answered = totals[ANSWERED]
    per_answer = 1 / np.where(answered > 0, answered, np.nan)
    skill, margin = mean_and_margin(answered - totals[ALONE], totals[SKILL], totals[SKILL_SQUARES])
    columns = {
        "rank": ranks(weights),
        "forecaster": name_column(forecasters),
        "weight": weights,
        "answered": answered.astype(np.int64),
        "mean_loss": totals[LOSS] * per_answer,
        "skill": skill,
        "skill_low": np.maximum(skill - margin, -1),
        "skill_high": np.minimum(skill + margin, 1),
    }
    if over_time:
        columns["coverage"] = totals[COVERED] * per_answer
    return pl.DataFrame(columns, nan_to_null=True).sort("rank", "forecaster")


def with_metaculus_scores(board: pl.DataFrame, panel: Panel) -> pl.DataFrame:
    scores = metaculus_scores(panel)
    table = pl.DataFrame({"forecaster": name_column(panel.forecasters), **scores})
    return board.join(table, "forecaster", "left", maintain_order="left").with_columns(pl.col(*scores).fill_null(0.0))
