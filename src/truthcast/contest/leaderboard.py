"""The leaderboard, from weights and running totals."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast.contest.columns import name_column, ranks
from truthcast.engine.records import Records
from truthcast.errors import choose
from truthcast.questions.panel import Label
from truthcast.scoring.intervals import mean_and_margin

LOWER_IS_BETTER = frozenset({"mean_loss", "wis", "relative_wis", "absolute_error"})
OF_ANY_SIZE = LOWER_IS_BETTER | {"weight"}
"""A tiny value of these is no rounding error, as it is in a sum of gains and losses."""


def leaderboard(
    forecasters: Sequence[Label],
    weights: Floats,
    records: Records,
    over_time: bool,
    rank_by: str = "score",
    *,
    has_scores: bool = True,
    more: Mapping[str, Floats] | None = None,
) -> pl.DataFrame:
    """Those with no scored answer come last, with no rank. Without scores, the rank goes by weight."""
    answered = records.answered
    per_answer = 1 / np.where(answered > 0, answered, np.nan)
    skill, margin = mean_and_margin(answered - records.alone, records.skills, records.skill_squares)
    figures = {
        "score": records.scores if has_scores else np.full(len(weights), np.nan),
        "weight": weights,
        "answered": answered.astype(np.int64),
        "mean_loss": records.losses * per_answer,
        "skill": skill,
        "skill_low": np.maximum(skill - margin, -1),
        "skill_high": np.minimum(skill + margin, 1),
        **({"coverage": records.coverage * per_answer} if over_time else {}),
        **(more or {}),
    }
    rank_by = "weight" if rank_by == "score" and not has_scores else rank_by
    merit = choose("leaderboard column", rank_by, figures) * (-1.0 if rank_by in LOWER_IS_BETTER else 1.0)
    rank = ranks(np.where(answered > 0, merit, np.nan), 0.0 if rank_by in OF_ANY_SIZE else 1.0)
    board = pl.DataFrame({"rank": rank, "forecaster": name_column(forecasters), **figures}, nan_to_null=True)
    return board.sort("rank", "forecaster", nulls_last=True)
