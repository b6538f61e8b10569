"""The scores that a prize is paid on: advantages in whole points, times the questions' weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.sorting import gather
from truthcast.questions.panel import Panel
from truthcast.scoring.exact import POINTS, Earnings, earnings_from, losses_in_points
from truthcast.scoring.metaculus import SCALE, peer_earnings
from truthcast.scoring.over_time import CLOSING_SHARE
from truthcast.scoring.rules import Rule

PEER = "peer"
"""The rule that stands for Metaculus's peer score."""
ROUNDING = 3
"""The most points by which rounding can part two equal scores, for each question."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Forecasters are numbered in the order of their names as text, by code point, whatever the panel's order."""

    panel: Panel
    rule: Rule | None
    """None for the peer score."""
    drift: float = 0.0
    of_others: bool = False
    """Whether one's own loss is left out of the mean that one must beat."""

    @cached_property
    def losses(self) -> Floats:
        """In points, for each of the panel's forecasts or, over time, for each revision."""
        assert self.rule is not None
        return losses_in_points(self.panel, self.rule, self.drift)

    @cached_property
    def earned(self) -> Earnings:
        if self.rule is None:
            return peer_earnings(self.panel)
        return earnings_from(self.panel, self.losses, of_others=self.of_others, closing_share=CLOSING_SHARE)

    @property
    def points_per_score(self) -> int:
        return POINTS // SCALE if self.rule is None else POINTS

    @cached_property
    def order(self) -> list[int]:
        """The panel's code for each forecaster."""
        names = list(map(str, self.panel.forecasters))
        return sorted(range(len(names)), key=names.__getitem__)

    @cached_property
    def names(self) -> list[str]:
        return [str(self.panel.forecasters[code]) for code in self.order]

    @cached_property
    def who(self) -> Codes:
        """The forecaster behind each of the panel's forecasts."""
        return gather(np.argsort(self.order).astype(np.uint32), self.panel.codes())

    @cached_property
    def worth(self) -> Ints:
        return question_worth(self.panel)

    @cached_property
    def scored(self) -> Bools:
        """Which questions are paid on. A decision's other branches share its worth, but have no outcome."""
        return (self.worth > 0) & (self.panel.outcomes >= 0)

    @cached_property
    def points(self) -> Ints:
        """One entry for each of the panel's forecasts."""
        panel, advantage = self.panel, self.earned.advantage
        weighted = advantage if panel.importance is None else advantage * np.repeat(panel.importance, panel.sizes)
        return np.rint(weighted).astype(np.int64)

    @cached_property
    def totals(self) -> list[int]:
        """Each forecaster's points. Totals that only rounding parts are one score, the nearest of them to 0."""
        totals = self.added_up(self.points)
        # Sorted, the totals fall into runs that are parted by gaps wider than rounding. Each run gets one value.
        order = totals.argsort()
        rising = totals[order]
        is_first = np.append(True, np.diff(rising) > ROUNDING * np.count_nonzero(self.scored))
        firsts = np.flatnonzero(is_first)
        lowest, highest = rising[firsts], np.maximum.reduceat(rising, firsts)
        totals[order] = np.minimum(np.maximum(lowest, 0), highest)[np.cumsum(is_first) - 1]
        return list(totals.tolist())

    @cached_property
    def counted(self) -> Ints:
        """The places of the forecasts on questions that count."""
        return np.flatnonzero(np.repeat(self.scored, self.panel.sizes))

    @cached_property
    def answered(self) -> Ints:
        return np.bincount(self.who[self.counted], minlength=len(self.order))

    def added_up(self, points: Ints) -> Ints:
        """Each forecaster's total, from an item for each of the panel's forecasts."""
        totals = np.zeros(len(self.order), np.int64)
        np.add.at(totals, self.who, points)
        return totals


def question_worth(panel: Panel) -> Ints:
    """Each question's weight in points; 0 unless it, or another branch of its decision, resolved.

    One that nobody answered keeps its weight. If it did not, a forecaster who is ahead would gain by
    skipping a question that only they would answer, to keep it out of the mean.
    """
    return np.rint(panel.counted_weights() * POINTS).astype(np.int64)
