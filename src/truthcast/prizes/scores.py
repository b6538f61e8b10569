"""The scores that a prize is paid on: advantages in whole points, times the questions' weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truthcast._runtime.arrays import Ints
from truthcast.errors import InputError
from truthcast.questions.panel import Panel
from truthcast.scoring.exact import POINTS, Earnings

MOST = 10**6
"""Of questions and of forecasters: beyond it, sums of points would not fit in 64 bits."""
ROUNDING = 3
"""The most points by which rounding can part two equal scores, for each question."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Forecasters are numbered in the order of their names as text, by code point, whatever the panel's order."""

    panel: Panel
    earned: Earnings

    @cached_property
    def order(self) -> list[int]:
        """The panel's code for each forecaster."""
        names = list(map(str, self.panel.forecasters))
        return sorted(range(len(names)), key=names.__getitem__)

    @cached_property
    def names(self) -> list[str]:
        return [str(self.panel.forecasters[code]) for code in self.order]

    @cached_property
    def who(self) -> Ints:
        """The forecaster behind each of `points`."""
        return np.argsort(self.order)[self.panel.codes()]

    @cached_property
    def worth(self) -> Ints:
        return question_worth(self.panel)

    @cached_property
    def points(self) -> Ints:
        """One entry for each of the panel's forecasts."""
        panel, advantage = self.panel, self.earned.advantage
        weighted = advantage if panel.importance is None else advantage * np.repeat(panel.importance, panel.sizes)
        return np.rint(weighted).astype(np.int64)

    @cached_property
    def totals(self) -> list[int]:
        """Each forecaster's points. Totals that only rounding parts are one score, the nearest of them to 0."""
        totals = np.zeros(len(self.order), np.int64)
        np.add.at(totals, self.who, self.points)
        order = totals.argsort()
        rising = totals[order]
        is_first = np.append(True, np.diff(rising) > ROUNDING * np.count_nonzero(self.worth))
        firsts = np.flatnonzero(is_first)
        lowest, highest = rising[firsts], np.maximum.reduceat(rising, firsts)
        totals[order] = np.minimum(np.maximum(lowest, 0), highest)[np.cumsum(is_first) - 1]
        return totals.tolist()

    @cached_property
    def counted(self) -> Ints:
        """The places of the forecasts on questions that count."""
        return np.flatnonzero(np.repeat(self.worth > 0, self.panel.sizes))

    @cached_property
    def answered(self) -> Ints:
        return np.bincount(self.who[self.counted], minlength=len(self.order))


def question_worth(panel: Panel) -> Ints:
    """Each question's weight in points; 0 unless it resolved.

    One that nobody answered keeps its weight. If it did not, a forecaster who is ahead would gain by
    skipping a question that only they would answer, to keep it out of the mean.
    """
    weights = 1.0 if panel.importance is None else panel.importance
    return np.where(panel.outcomes >= 0, np.rint(weights * POINTS), 0).astype(np.int64)


def check_payable(panel: Panel) -> None:
    if max(len(panel.questions), len(panel.forecasters)) > MOST:
        raise InputError(f"A prize takes at most {MOST:,} questions and {MOST:,} forecasters. Split the contest.")
    if not panel.sizes[question_worth(panel) > 0].any():
        raise InputError(
            "No resolved question has a forecast and a weight above 0, so there is nothing to pay a prize on. "
            "Give the outcomes, or wait for a question to resolve. Nothing was paid."
        )
