"""What the report says of a result, as arrays and tables. Each is worked out once, when first read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.columns import name_column
from truthcast.contest.result import Result
from truthcast.engine.schedule import schedule_of
from truthcast.questions.kinds import Number, level_key
from truthcast.questions.panel import Panel, offsets
from truthcast.report.calibration import Calibration
from truthcast.scoring.intervals import mean_and_margin
from truthcast.scoring.rules import Rule, as_rule

LEADERS, OTHERS = 6, 24
"""How many forecasters the weight history names, and how many more it follows, spread down the ranks."""
MOMENTS = 120


class WeightHistory(NamedTuple):
    resolved: Ints
    shares: Floats
    board: pl.DataFrame
    """The leaderboard's row for each column of `shares`."""


@dataclass(frozen=True, eq=False)
class Findings:
    result: Result

    @cached_property
    def board(self) -> pl.DataFrame:
        """The leaderboard, with each forecaster's `position` in the result's arrays."""
        positions = pl.DataFrame({"forecaster": name_column(self.result.forecasters)}).with_row_index("position")
        return self.result.leaderboard.join(positions, "forecaster", maintain_order="left")

    @cached_property
    def order(self) -> Ints:
        """The scored questions, in order of resolution. A stream's are in the order that it lists them."""
        panel, losses = self.result.panel, self.result.asked.losses
        order = np.arange(len(losses)) if panel is None else schedule_of(panel).resolving.questions
        return order[~np.isnan(losses[order])]

    @cached_property
    def history(self) -> WeightHistory:
        count = len(self.board)
        others = np.linspace(min(LEADERS, count - 1), count - 1, OTHERS).round().astype(int)
        return self.history_of(self.board[np.union1d(np.arange(min(LEADERS, count)), others)])

    def history_of(self, board: pl.DataFrame) -> WeightHistory:
        resolved, shares = self.result.weight_history(MOMENTS, board["position"].to_list())
        last_of_its_count = np.diff(resolved, append=resolved[-1] + 1) > 0
        return WeightHistory(resolved[last_of_its_count], shares[last_of_its_count], board)

    @cached_property
    def best(self) -> int:
        """The position of the forecaster with the most skill in total: with no skips, the lowest total loss."""
        totals = self.result.records
        return int(np.lexsort((totals.answered, totals.scores, totals.answered > 0))[-1])

    @cached_property
    def rivals(self) -> dict[str, Floats]:
        """Each question's loss under "mean", "median" and "best", the last NaN where they did not answer."""
        baselines = self.result.baseline_losses
        assert self.result.panel is not None
        return baselines | {"best": _losses_of(self.result.panel, self.best, as_rule(self.result.settings.rule))}

    @cached_property
    def comparison(self) -> pl.DataFrame:
        """The consensus against each rival on the same questions. `saved` is the rival's loss less its own."""
        names = {"mean": "plain mean", "median": "median", "best": "best forecaster"}
        rows = [(names[key], *_paired(losses, self.result.asked.losses)) for key, losses in self.rivals.items()]
        columns = ["against", "questions", "mean_loss", "consensus_loss", "saved", "saved_low", "saved_high"]
        return pl.DataFrame(rows, columns, orient="row").fill_nan(None)

    @cached_property
    def options(self) -> pl.DataFrame:
        """A row for each option, and one for a yes/no question: its probability and whether it `happened`.

        A number has a row for each level, with its `value`.
        """
        asked = self.result.asked
        starts, numbers = offsets(asked.kinds.widths), np.repeat(np.arange(len(asked.kinds.widths)), asked.kinds.widths)
        labels = pl.repeat("yes", len(numbers), eager=True)
        if asked.kinds.options or asked.kinds.has_numbers:
            every = (
                map(level_key, kind.levels) if isinstance(kind, Number) else kind.options or ("yes",)
                for kind in asked.kinds
            )
            labels = pl.Series([label for options in every for label in options], dtype=pl.String)
        outcomes, places = asked.outcomes[numbers], np.arange(len(numbers)) - starts[numbers]
        happened = np.where(asked.kinds.widths[numbers] == 1, outcomes, outcomes == places)
        columns = {"question": name_column(asked.names).gather(numbers), "option": labels}
        numeric = asked.kinds.numeric[numbers]
        columns["probability"] = pl.Series(np.where(numeric, np.nan, asked.consensus), nan_to_null=True)
        happened = np.where((outcomes >= 0) & ~numeric, happened, np.nan)
        columns["happened"] = pl.Series(happened, nan_to_null=True).cast(pl.Int8)
        if numeric.any():
            columns["value"] = pl.Series(np.where(numeric, asked.consensus, np.nan), nan_to_null=True)
        return pl.DataFrame(columns)

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.of(self.options["probability"], self.options["happened"])

    @cached_property
    def questions(self) -> pl.DataFrame:
        """A row for each question. `consensus` is the chance of `option`: "yes", or the likeliest of several."""
        result, asked = self.result, self.result.asked
        starts, count = offsets(asked.kinds.widths)[:-1], len(asked.kinds.widths)
        likeliest = np.lexsort((-asked.consensus, np.repeat(np.arange(count), asked.kinds.widths)))[starts]
        outcomes = self.options["option"].gather(starts + np.where(asked.kinds.widths > 1, asked.outcomes.clip(0), 0))
        numeric = asked.kinds.numeric
        if known := np.flatnonzero(numeric & (asked.outcomes >= 0)).tolist():
            outcomes.scatter(known, [str(asked.kinds[at].plain_outcome(asked.happened[at])) for at in known])
        said_no = pl.Series((asked.kinds.widths == 1) & (asked.outcomes == 0) & ~numeric)
        baselines = result.baseline_losses if result.panel else {}
        return result.questions.select(
            "question",
            pl.Series("title", asked.titles or [None] * count, pl.String),
            "status",
            forecasters=pl.lit(pl.Series(result.panel.sizes) if result.panel else None, pl.Int64),
            option=pl.when(self.options["probability"].gather(likeliest).is_not_null()).then(
                self.options["option"].gather(likeliest)
            ),
            consensus=self.options["probability"].gather(likeliest),
            outcome=pl.when(said_no).then(pl.lit("no")).when(pl.col("status") == "resolved").then(outcomes),
            loss="loss",
            **{f"plain_{name}_loss": pl.Series(losses, nan_to_null=True) for name, losses in baselines.items()},
        )


def _paired(rival: Floats, consensus: Floats) -> tuple[int, float, float, float, float, float]:
    shared = ~np.isnan(rival + consensus)
    count, saved = int(shared.sum()), (rival - consensus)[shared]
    mean, margin = map(float, mean_and_margin(count, saved.sum(), saved @ saved))
    theirs, ours = (float(losses[shared].mean()) if count else np.nan for losses in (rival, consensus))
    return count, theirs, ours, mean, mean - margin, mean + margin


def _losses_of(panel: Panel, forecaster: int, rule: Rule) -> Floats:
    """One forecaster's loss on each question, by their last forecast."""
    places = panel.starts[:-1] + forecaster if panel.who is None else np.flatnonzero(panel.who == forecaster)
    questions = np.searchsorted(panel.starts, places, "right") - 1
    cells = panel.cells[questions] + (places - panel.starts[questions]) * panel.widths[questions]
    widths = np.where(panel.outcomes >= 0, panel.widths, 0)[questions]
    losses = np.full(len(panel.questions), np.nan)
    for width in np.unique(widths[widths > 0]):
        alike = questions[widths == width]
        reports, outcomes = panel.forecasts[cells[widths == width, None] + np.arange(width)], panel.outcomes[alike]
        losses[alike] = rule.binary(reports[:, 0], outcomes) if width == 1 else rule.choices(reports, outcomes)
    return losses
