"""What if, for a prize: every other question stays as it turned out.

Paying a prize exactly takes too long for the thousands of reports that are tried, so each method is restated here
in floats, for many cases at once. The tests hold each to what `prize` pays on the altered file.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast.prizes.base import PrizeMethod
from truthcast.prizes.compound import CompoundPrize
from truthcast.prizes.elf import ElfPrize
from truthcast.prizes.i_elf import IElfPrize
from truthcast.prizes.softmax import SoftmaxPrize
from truthcast.prizes.squared import SquaredPrize
from truthcast.prizes.top import TopPrize
from truthcast.prizes.wager import WagerPrize
from truthcast.questions.panel import Panel
from truthcast.scoring import metaculus
from truthcast.scoring.exact import POINTS
from truthcast.studies.check.hindsight.losses import losses_by_outcome
from truthcast.studies.check.hindsight.what_if import WhatIf
from truthcast.studies.check.payoffs import PayPayoff

TIE = 1e-11
"""Scores this close are equal but for rounding."""
LOTTERY_RUNS = 1000
SECONDS_FOR_A_WAGER = 4e-5


def pay_what_if(payoff: PayPayoff, panel: Panel) -> WhatIf:
    division = payoff.terms.divide(panel)
    special: dict[type[PrizeMethod], type[_PayWhatIf]] = {CompoundPrize: _Compounded, IElfPrize: _DrawnOnEach}
    return special.get(type(division), _PaidOnTotals)(payoff, panel, division)


class _PayWhatIf(WhatIf):
    method = "valued by the final pay, with every other question as it turned out"

    def __init__(self, payoff: PayPayoff, panel: Panel, division: Any) -> None:
        super().__init__(payoff, panel)
        self.division, self.rule = division, payoff.terms.rule

    def in_panel_order(self, by_name: Any) -> Floats:
        values = np.empty(len(self.panel.forecasters))
        values[self.division.scores.order] = by_name
        return values

    def earned(self) -> Floats:
        return self.in_panel_order(self.division.shares)

    def questions(self, wanted: Bools) -> Iterator[int]:
        yield from np.flatnonzero(wanted).tolist()

    def losses(self, number: int, forecasts: Floats, outcomes: Floats) -> Floats:
        if self.rule is not None:
            return losses_by_outcome(self.rule, self.panel.kinds[number].shape(), forecasts, outcomes)
        chances = forecasts if forecasts.shape[1] > 1 else np.hstack([1 - forecasts, forecasts])
        source = self.panel.source
        site = source.by_name.get(self.panel.questions[number]) if isinstance(source, metaculus.SiteQuestions) else None
        continuous = site is not None and site.open_bounds is not None
        bounds = (metaculus.LOWEST_IN_A_BIN, 1.0) if continuous else (metaculus.LOWEST_CHANCE, metaculus.HIGHEST_CHANCE)
        logs: Floats = np.log(chances.clip(*bounds))
        return -logs / (2 if continuous else 1)

    def advantages(self, number: int, losses: Floats) -> Floats:
        seats = losses.shape[-1]
        over_others = seats / max(seats - 1, 1) if self.division.lottery or self.rule is None else 1.0
        return self.weight_of(number) * over_others * (losses.mean(axis=-1, keepdims=True) - losses)  # type: ignore[no-any-return]

    def real_advantages(self, number: int) -> Floats:
        return self.division.scores.points[self.panel.starts[number] : self.panel.starts[number + 1]] / POINTS  # type: ignore[no-any-return]


def _level_with_the_best(totals: Floats, division: Any = None) -> Floats:
    return (totals >= totals.max(axis=-1, keepdims=True) - TIE).astype(float)  # type: ignore[no-any-return]


def _squares(totals: Floats, division: Any) -> Floats:
    anyone_ahead = totals.max(axis=-1, keepdims=True) > TIE
    return np.where(anyone_ahead, totals.clip(0) ** 2, _level_with_the_best(totals))


def _linear(totals: Floats, division: Any) -> Floats:
    return np.maximum(division.scores.worth.sum() / POINTS + totals, 0)  # type: ignore[no-any-return]


def _exponential(totals: Floats, division: Any) -> Floats:
    return np.exp(division.rate * (totals - totals.max(axis=-1, keepdims=True)))  # type: ignore[no-any-return]


_TICKETS: dict[type[PrizeMethod], Callable[[Floats, Any], Floats]] = {
    WagerPrize: _linear,
    ElfPrize: _linear,
    SoftmaxPrize: _exponential,
    TopPrize: _level_with_the_best,
    SquaredPrize: _squares,
}


class _PaidOnTotals(_PayWhatIf):
    grid = tuple(np.linspace(0, 1, 41).tolist())  # finer than usual, because winning outright makes pay jump

    @cached_property
    def _totals(self) -> Floats:
        return self.in_panel_order(self.division.scores.totals) / POINTS

    def cells(self) -> Floats:
        return super().cells() + len(self.panel.forecasters)

    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        who, values = self.who_on(number), np.empty(losses.shape[:2])
        changes = self.advantages(number, losses) - self.real_advantages(number)
        rows = max(1, (1 << 20) // (len(outcomes) * len(self._totals)))
        for first in range(0, len(changes), rows):
            part = changes[first : first + rows]
            totals = np.tile(self._totals, (*part.shape[:2], 1))
            totals[:, :, who] += part
            tickets = _TICKETS[type(self.division)](totals, self.division)
            values[first : first + rows] = tickets[:, :, who[seat]] / tickets.sum(axis=2)
        return values


class _Compounded(_PayWhatIf):
    """The altered wager is played, and then all those after it again."""

    _turn: int
    _balances: Floats
    """Before the wager that the question in hand belongs to, as a column."""
    _pending: Floats
    """What the earlier questions of that wager have won, as a part of each balance."""

    @cached_property
    def _real_losses(self) -> list[tuple[Ints, Floats]]:
        """Who answered each question in the order of play, and a column of their losses."""
        starts, losses = self.panel.starts, self.division.scores.losses[:, None] / POINTS
        numbers = self.division.wagers.questions.tolist()
        return [(self.who_on(number), losses[starts[number] : starts[number + 1]]) for number in numbers]

    def cells(self) -> Floats:
        return 3 * self._from_each_on(self.panel.sizes) + len(self.panel.forecasters)

    def seconds(self) -> Floats:
        return super().seconds() + SECONDS_FOR_A_WAGER * self.lines() * self._from_each_on(self.panel.sizes > 0)

    def _from_each_on(self, amounts: Any) -> Floats:
        """For each question, the sum over it and those that are played after it."""
        questions, sums = self.division.wagers.questions, np.zeros(len(amounts))
        sums[questions] = amounts[questions][::-1].cumsum()[::-1]
        return sums

    def questions(self, wanted: Bools) -> Iterator[int]:
        self._balances = self.in_panel_order(self.division.opening / self.division.opening.sum())[:, None]
        self._pending = np.zeros_like(self._balances)
        for turn, number in enumerate(self.division.wagers.questions.tolist()):
            if wanted[number]:
                self._turn = turn
                yield number
            self._play(turn, self._real_losses[turn][1], self._balances, self._pending)

    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        cases = losses.reshape(-1, losses.shape[2]).T
        balances, pending = (np.repeat(column, cases.shape[1], axis=1) for column in (self._balances, self._pending))
        self._play(self._turn, cases, balances, pending)
        for turn in range(self._turn + 1, len(self._real_losses)):
            self._play(turn, self._real_losses[turn][1], balances, pending)
        return balances[self.who_on(number)[seat]].reshape(losses.shape[:2])  # type: ignore[no-any-return]

    def _play(self, turn: int, losses: Floats, balances: Floats, pending: Floats) -> None:
        """One question of a wager, with a column of balances for each case."""
        (_, settles, rates), who = self.division.wagers, self._real_losses[turn][0]
        stakes = balances[who] + 1e-300  # so that those who have lost everything still have a mean loss
        parts = rates[turn] * ((stakes * losses).sum(axis=0) / stakes.sum(axis=0).clip(1e-300) - losses)
        if settles[turn] and (turn == 0 or settles[turn - 1]):
            balances[who] = stakes * (1 + parts)
            return
        pending[who] += parts
        if settles[turn]:
            balances *= 1 + pending
            pending[:] = 0


class _DrawnOnEach(_PayWhatIf):
    """The other questions' lotteries are sampled. Pay is linear in this one's odds, so noise cannot make a lie pay."""

    _wins: Ints
    """Runs × forecasters, without the question in hand."""

    def cells(self) -> Floats:
        return super().cells() + len(self.panel.forecasters) * LOTTERY_RUNS // 24

    def _winners(self, number: int) -> Ints:
        tickets = np.ones(len(self.panel.forecasters))
        tickets[self.who_on(number)] += self.real_advantages(number)
        return np.random.default_rng(number).choice(
            len(tickets), LOTTERY_RUNS, p=tickets.clip(0) / tickets.clip(0).sum()
        )

    def questions(self, wanted: Bools) -> Iterator[int]:
        runs, self._wins = np.arange(LOTTERY_RUNS), np.zeros((LOTTERY_RUNS, len(self.panel.forecasters)), np.int64)
        for number in np.flatnonzero(self.division.scores.worth).tolist():
            self._wins[runs, self._winners(number)] += 1
        for number in np.flatnonzero(wanted).tolist():
            winners = self._winners(number)
            self._wins[runs, winners] -= 1
            yield number
            self._wins[runs, winners] += 1

    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        who, behind = self.who_on(number), self._wins.max(axis=1, keepdims=True) - self._wins
        own, leaders = behind[:, who[seat]], (behind == 0).sum(axis=1)
        # The chance of the purse if each forecaster wins this lottery. A rival may draw level, or pull ahead.
        if_won_by = ((own == 0)[:, None] * (behind > 0) / (leaders[:, None] + (behind == 1))).mean(axis=0)
        if_won_by[who[seat]] = ((own == 0) + (own == 1) / (leaders + 1)).mean()
        return (if_won_by.sum() + self.advantages(number, losses) @ if_won_by[who]) / len(if_won_by)  # type: ignore[no-any-return]
