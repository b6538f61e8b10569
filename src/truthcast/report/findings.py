"""What the report says of a result, as arrays and tables. Each is worked out once, when first read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.columns import name_column
from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.engine.schedule import schedule_of
from truthcast.questions.kinds import Number
from truthcast.report import opponents, question_tables
from truthcast.report.calibration import Calibration
from truthcast.report.confidence import is_binned
from truthcast.report.fans import Fan, fans_of
from truthcast.report.feedback import Feedback
from truthcast.report.journal_file import JournalFile
from truthcast.report.opponents import Opponent

LEADERS, OTHERS = 6, 24
"""How many forecasters a history names, and how many more it follows, spread down the ranks."""
MOMENTS = 120


class WeightHistory(NamedTuple):
    resolved: Ints
    shares: Floats
    board: pl.DataFrame
    """The leaderboard's row for each column of `shares`."""


@dataclass(frozen=True, eq=False)
class Findings:
    result: Result
    prize: Prize | None = None
    purse_known: bool = True

    @cached_property
    def board(self) -> pl.DataFrame:
        """The leaderboard, with each forecaster's `position` in the result's arrays."""
        positions = pl.DataFrame({"forecaster": name_column(self.result.forecasters)}).with_row_index("position")
        return self.result.leaderboard.join(positions, "forecaster", maintain_order="left")

    @cached_property
    def followed(self) -> pl.DataFrame:
        """The rows of `board` that the charts of scores and weights follow."""
        count = len(self.board)
        others = np.linspace(LEADERS, count - 1, OTHERS if count > LEADERS else 0).round().astype(int)
        return self.board[np.union1d(np.arange(min(LEADERS, count)), others)]

    @cached_property
    def order(self) -> Ints:
        """The scored questions, in order of resolution. A stream's are in the order that it lists them."""
        panel, losses = self.result.panel, self.result.asked.losses
        order = np.arange(len(losses)) if panel is None else schedule_of(panel).resolving.questions
        return order[~np.isnan(losses[order])].astype(np.int64)

    @property
    def is_replayable(self) -> bool:
        """Whether something has been scored and the forecasts are at hand, as a stream's are not."""
        return self.result.panel is not None and self.result.summary["questions"] > 0

    @cached_property
    def history(self) -> WeightHistory:
        return self.history_of(self.followed)

    def history_of(self, board: pl.DataFrame) -> WeightHistory:
        resolved, shares = self.result.weight_history(MOMENTS, board["position"].to_list())
        last_of_its_count = np.diff(resolved, append=resolved[-1] + 1) > 0
        return WeightHistory(resolved[last_of_its_count], shares[last_of_its_count], board)

    @cached_property
    def feedback(self) -> Feedback:
        return Feedback(self.result, self.prize, purse_known=self.purse_known)

    @cached_property
    def journal(self) -> JournalFile:
        return JournalFile(self.result, self.board, self.prize if self.purse_known else None)

    @cached_property
    def consensus(self) -> Opponent:
        return Opponent(self.result, "consensus", self.result.asked.consensus)

    @cached_property
    def opponents(self) -> list[Opponent]:
        return opponents.opponents_of(self.result)

    @cached_property
    def comparison(self) -> pl.DataFrame:
        return opponents.comparison(self.result, self.opponents)

    @cached_property
    def has_scored_numbers(self) -> bool:
        return bool(self.result.asked.kinds.numeric[self.order].any())

    @property
    def only_guesses(self) -> bool:
        """Whether every number asks for one guess, so that WIS is the absolute error under a stranger name."""
        return all(kind.is_point for kind in self.result.asked.kinds.distinct if isinstance(kind, Number))

    @cached_property
    def numbers(self) -> pl.DataFrame:
        return opponents.in_own_units(self.consensus, self.opponents)

    @cached_property
    def coverage(self) -> pl.DataFrame:
        return opponents.coverage([self.consensus, *self.opponents])

    @cached_property
    def fans(self) -> list[Fan]:
        return fans_of(self.result)

    @cached_property
    def options(self) -> pl.DataFrame:
        return question_tables.consensus_table(self.result.asked)

    @cached_property
    def chances(self) -> pl.DataFrame:
        """The rows of `options` that calibration is judged on. Hundreds of narrow bins would swamp the rest."""
        kinds = self.result.asked.kinds
        binned = question_tables.of_each_question(kinds, list(map(is_binned, kinds.distinct)))
        return self.options.filter(~np.repeat(binned, kinds.widths)).drop_nulls(["probability", "happened"])

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.of(self.chances["probability"], self.chances["happened"])

    @cached_property
    def questions(self) -> pl.DataFrame:
        plain = self.result.baseline_forecasts.items() if self.result.panel else ()
        beside = self.opponents[:2] or [Opponent(self.result, name, forecasts) for name, forecasts in plain]
        return question_tables.questions_table(self.consensus, beside, self.options)

    @cached_property
    def split(self) -> pl.DataFrame | None:
        by = self.result.presentation.by
        return self.result.by(by) if by else None

    @cached_property
    def payouts(self) -> pl.DataFrame | None:
        """Without the amounts, if the purse is only a stand-in."""
        if self.prize is None:
            return None
        return self.prize.payouts.drop([] if self.purse_known else ["amount", "cents", "opening"], strict=False)
