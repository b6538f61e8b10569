"""The journal as a table for a spreadsheet: each forecaster's rows together, from the top of the leaderboard down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from truthcast.contest.columns import name_column
from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.questions.kinds import Date
from truthcast.report.opponents import first_cells
from truthcast.report.question_tables import in_words, outcome_column

MOST_ROWS = 250_000
"""About 25 MB, which a spreadsheet still opens with ease."""
DECIMALS = 10


@dataclass(frozen=True, eq=False)
class JournalFile:
    result: Result
    board: pl.DataFrame
    prize: Prize | None

    @cached_property
    def forecasters(self) -> int:
        """How many, from the top of the leaderboard, have all their rows in the file. Nobody has only some."""
        return int((self.board["answered"].cum_sum() <= MOST_ROWS).sum())

    @property
    def is_whole(self) -> bool:
        return not self.board["answered"][self.forecasters :].sum()

    @cached_property
    def table(self) -> pl.DataFrame:
        tables, asked = self.result.journal_tables, self.result.asked
        panel, entries = tables.panel, tables.entries
        place_of = np.argsort(self.board["position"].to_numpy())
        places = place_of[panel.codes()[tables.seats]]
        rows = np.flatnonzero(places < self.forecasters)
        rows = rows[np.argsort(places[rows], kind="stable")]
        seats, questions = tables.seats[rows], tables.questions[rows]
        cells = first_cells(panel, questions, seats)
        forecasts, consensus = pl.Series(panel.forecasts[cells]), pl.Series(asked.consensus[asked.columns[:-1]])
        if not self._is_plain:
            forecasts = in_words(asked.kinds, questions, panel.forecasts, cells)
            consensus = in_words(asked.kinds, np.arange(len(asked.kinds)), asked.consensus, asked.columns[:-1])
        before = entries.shares_before[seats]
        table = pl.DataFrame({
            "forecaster": self.board["forecaster"].gather(places[rows]),
            "question": name_column(asked.names).gather(questions),
            "forecast": forecasts,
            "consensus": consensus.gather(questions),
            "outcome": outcome_column(asked).gather(questions),
            "question_weight": np.ones(len(rows)) if panel.importance is None else panel.importance[questions],
            "loss": entries.losses[seats].round(DECIMALS),
            "advantage": entries.advantages[seats].round(DECIMALS),
            "weight_change": (entries.shares_after[seats] / np.where(before > 0, before, np.nan) - 1).round(DECIMALS),
        }, nan_to_null=True)  # fmt: skip
        if self.prize is None or "amount" not in self.prize.breakdown.columns:
            return table
        paid = self.prize.breakdown.select("forecaster", "question", pay=pl.col("amount").round(DECIMALS))
        return table.join(paid, ["forecaster", "question"], "left", maintain_order="left")

    @cached_property
    def _is_plain(self) -> bool:
        kinds = self.result.asked.kinds
        return kinds.widest == 1 and not any(isinstance(kind, Date) for kind in kinds.distinct)
