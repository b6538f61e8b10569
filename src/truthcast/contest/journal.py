"""Each question's effect on each forecaster, and the tables that are made from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.wording import listed
from truthcast.contest.columns import list_column, name_column, ranks
from truthcast.contest.question_results import QuestionResults
from truthcast.engine.records import Journal
from truthcast.errors import InputError
from truthcast.questions.panel import Panel


@dataclass(frozen=True, eq=False)
class JournalTables:
    panel: Panel
    asked: QuestionResults
    entries: Journal
    settled: Ints
    """The questions in order of settlement."""

    @cached_property
    def questions(self) -> Ints:
        """The question of each row."""
        return np.repeat(self._scored, self.panel.sizes[self._scored])

    @cached_property
    def seats(self) -> Ints:
        """The place of each row among the panel's forecasts."""
        return self.panel.places_of(self._scored)

    @cached_property
    def _scored(self) -> Ints:
        return self.settled[~np.isnan(self.entries.advantages[self.panel.starts[self.settled]])]

    def table(self, rows: Any = slice(None)) -> pl.DataFrame:
        panel, asked, entries = self.panel, self.asked, self.entries
        seats, questions = self.seats[rows], self.questions[rows]
        widths, before = panel.widths[questions], entries.shares_before[seats]
        cells = panel.cells[questions] + (seats - panel.starts[questions]) * widths
        columns = {
            "forecaster": name_column(panel.forecasters).gather(panel.codes()[seats]),
            "question": name_column(panel.questions).gather(questions),
            "forecast": list_column(panel.forecasts, cells, widths),
            "consensus": list_column(asked.consensus, asked.columns[questions], widths),
            "outcome": asked.happened[questions],
            "question_weight": panel.multipliers[questions],
            "loss": entries.losses[seats],
            "advantage": entries.advantages[seats],
            "weight_change": entries.shares_after[seats] / np.where(before > 0, before, np.nan) - 1,
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def explain(self, code: int) -> pl.DataFrame:
        """One forecaster's rows, with forecasts and outcomes as people read them, and their score so far."""
        rows = np.flatnonzero(self.panel.codes()[self.seats] == code)
        table, kinds = self.table(rows), [self.panel.kinds[question] for question in self.questions[rows]]
        shown = {
            column: [None if np.isnan(values[0]) else kind.show_forecast(values) for kind, values in pairs]
            for column in ("forecast", "consensus")
            for pairs in [zip(kinds, table[column].to_list(), strict=True)]
        }
        shown["outcome"] = [kind.show_outcome(number) for kind, number in zip(kinds, table["outcome"], strict=True)]
        texts = (pl.Series(column, values, pl.String) for column, values in shown.items())
        return table.drop("forecaster").with_columns(*texts, score=pl.col("advantage").cum_sum())

    def against(self, baseline: int) -> Floats:
        """For each forecaster, the share of the baseline's loss that they saved, on the questions both answered."""
        panel, questions = self.panel, self.questions
        codes = panel.codes()[self.seats]
        losses = self.entries.losses[self.seats] * panel.multipliers[questions]
        theirs = np.full(len(panel.questions), np.nan)
        theirs[questions[codes == baseline]] = losses[codes == baseline]
        shared = ~np.isnan(theirs[questions])
        own, other = (
            np.bincount(codes[shared], values[shared], len(panel.forecasters)) for values in (losses, theirs[questions])
        )
        return 1 - own / np.where(other > 0, other, np.nan)

    def by_questions(self, facts: Mapping[str, Sequence[Any]], wis: Floats | None) -> pl.DataFrame:
        """A leaderboard for each combination of these facts about the questions."""
        panel, seats = self.panel, self.seats
        columns = {name: pl.Series(values, strict=False).gather(self.questions) for name, values in facts.items()}
        figures = {"score": self.entries.advantages[seats], "mean_loss": self.entries.losses[seats]}
        figures |= {} if wis is None else {"wis": wis[seats]}
        keys = [f"key {place}" for place in range(len(facts))]  # a fact may be called "score"
        who = name_column(panel.forecasters).gather(panel.codes()[seats])
        rows = pl.DataFrame(
            {**dict(zip(keys, columns.values(), strict=True)), "forecaster": who, **figures}, nan_to_null=True
        )
        totals = rows.group_by(*keys, "forecaster").agg(
            pl.col("score").sum(), pl.len().cast(pl.Int64).alias("answered"), pl.col(list(figures)[1:]).mean()
        )
        rank = pl.col("score").round(10).rank("min", descending=True).over(keys).cast(pl.Int64).alias("rank")
        totals = totals.select(*keys, rank, pl.exclude(keys)).sort(*keys, "rank", "forecaster", nulls_last=True)
        names = [f"question_{name}" if name in totals.columns else name for name in facts]
        return totals.rename(dict(zip(keys, names, strict=True)))


def by_forecasters(board: pl.DataFrame, column: str, teams: Mapping[Any, Any]) -> pl.DataFrame:
    """A row for each team, ranked by its members' mean score so that size alone wins nothing."""
    team = pl.Series(column, [teams.get(name) for name in board["forecaster"]], strict=False)
    members = board.select("score", "answered", team).filter(pl.col("answered") > 0).group_by(column)
    totals = members.agg(
        pl.len().cast(pl.Int64).alias("forecasters"),
        pl.col("score").sum(),
        pl.col("score").mean().alias("mean_score"),
        pl.col("answered").sum(),
    )
    return totals.insert_column(1, ranks(totals["mean_score"].to_numpy()).alias("rank")).sort("rank", column)


def named_columns(wanted: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns that the user means, in any letter case. Text may name several, with commas between."""
    names = [wanted] if wanted in known else wanted.split(",") if isinstance(wanted, str) else wanted
    folded = {name.strip().casefold(): name for name in known}
    for name in map(str, names):
        if name.strip().casefold() not in folded:
            raise InputError(f"There is no column called {name!r} to split by. There are {listed(known, 20)}.")
    return list(dict.fromkeys(folded[str(name).strip().casefold()] for name in names))
