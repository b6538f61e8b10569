"""`compound`: the weighted-score wager, played question after question with the purse itself.

A forecaster opens with a balance for the questions that they answered. On each, their balance is multiplied by
1 + rate × weight × (the mean loss of those who answered, weighted by their balances, less their own loss).
Money only changes hands, so a payout is an opening share plus a gain or loss on each question.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.wording import quoted
from truthcast.prizes.balances import Wagers, play
from truthcast.prizes.base import Payout, PrizeMethod, PrizeNote
from truthcast.prizes.draws import Draw
from truthcast.prizes.opening import opening_points
from truthcast.prizes.scores import Scores
from truthcast.questions.panel import NO_CODE, Panel
from truthcast.scoring.exact import POINTS
from truthcast.scoring.guarantees import Guarantee

LOPSIDED = 0.75
"""The share of the purse from which a note says that one forecaster took nearly all."""
UNOPPOSED = 0.05
"""The share of the purse from which a note says that someone got it by answering alone."""


def usual_rate(total_weight: float) -> float:
    """Luck grows as the root of the contest's length, so beyond 100 questions the rate falls as fast.

    >>> usual_rate(50), usual_rate(400)
    (1.0, 0.5)
    """
    return min(1.0, 10 / math.sqrt(total_weight))


class CompoundPrize(PrizeMethod):
    name = "compound"
    description = (
        "The purse is split: you start with a share for each question that you answer, and on each one better "
        "forecasts win money from worse ones."
    )
    guarantee = Guarantee(
        promise="Honest forecasts maximise expected pay on each question, and nearly maximise the final payout.",
        conditions=(
            "Related questions must be in one group, or it pays to exaggerate on them.",
            "Someone far better than all the rest can gain a few percent by leaning towards the crowd.",
        ),
        needs_independence=True,
        measured=(
            "In simulated contests with independent questions, exaggerating gained nothing and shading at most 1%. "
            "With questions in ungrouped fives that always agree, exaggerating gained 36%, and nothing once they were "
            "grouped. Someone who beats the crowd's Brier loss by 0.04 on each of 50 questions could gain 2.3%, and "
            "by 0.09, 8.2%."
        ),
    )
    most_rate = 1.0

    rate: float

    def __init__(self, scores: Scores, rate: float | None) -> None:
        super().__init__(scores, rate or usual_rate(int(scores.worth.sum()) / POINTS))
        self._credits = opening_points(scores)
        self.wagers = _wagers_of(scores, self.rate)
        opening = scores.added_up(self._credits)
        if not opening.any():  # every forecast was withdrawn as it was made
            opening += 1
        self.opening = opening / POINTS
        self._total = math.fsum(self.opening)
        self.balances, self.gains = play(scores, self.opening, self.wagers)

    @cached_property
    def tickets(self) -> list[int]:
        return [round(points) for points in (self.balances / self._total * POINTS).tolist()]

    def notes(self) -> list[PrizeNote]:
        return [*self._unopposed(), *self._lopsided()]

    def _unopposed(self) -> list[PrizeNote]:
        sizes = self.scores.panel.sizes
        if len(self.opening) < 2 or not (self.scores.worth[sizes == 1]).any():
            return []
        alone = self.scores.added_up(self._credits * np.repeat(sizes == 1, sizes)) / POINTS / self._total
        if alone.max() < UNOPPOSED:
            return []
        finding = (
            f"{quoted(self.scores.names[alone.argmax()])} opens with {alone.max():.0%} of the purse for questions that "
            "nobody else answered."
        )
        return [PrizeNote(finding, "If those were not open to everyone, give them a weight of 0 or leave them out.")]

    def _lopsided(self) -> list[PrizeNote]:
        leader = int(self.balances.argmax())
        share = self.shares[leader]
        if share < max(LOPSIDED, 1.5 * self.opening[leader] / self._total):
            return []
        finding = (
            f"This result is lopsided: {quoted(self.scores.names[leader])} gets {math.floor(1000 * share) / 10:g}% of "
            "the purse. A wide lead does that, and so do questions that go the same way in runs. Next time, put "
            "related questions in a group, or announce a lower rate."
        )
        return [PrizeNote(finding, f"This one was {self.rate:.2g}: try --rate {self.rate / 4:.2g}.")]

    def payout_columns(self, purse: float, draws: Sequence[Draw]) -> dict[str, list[Any]]:
        return {"opening": (self.opening / self._total * purse).tolist()}

    def breakdown_rows(self) -> Ints:
        """In the order of the wagers. A decision's other branches are there for what they add to the opening."""
        return self.scores.panel.places_of(self.wagers.questions)

    def breakdown_columns(self, purse: float) -> dict[str, Floats]:
        money = purse / self._total
        return {"opening": self._credits / POINTS * money, "amount": self.gains * money}

    def explanation(self, payout: Payout, purse: float, draws: Sequence[Draw]) -> str:
        opening = self.opening[payout.place] / self._total * purse
        return (
            f"The opening share, for the questions answered, is {opening:,.4f}. The gains and losses add "
            f"{payout.share * purse - opening:+,.4f}. In whole cents: {payout.paid}."
        )


def _wagers_of(scores: Scores, rate: float) -> Wagers:
    """A decision is one wager, and so is a group. Each is played in the place of its last member."""
    panel = scores.panel
    questions = _in_order(panel, np.flatnonzero(scores.worth))
    turns = np.arange(len(questions))
    for codes in (panel.decisions, panel.groups):
        if codes is not None:
            members = np.flatnonzero(codes[questions] != NO_CODE)
            together, last = codes[questions[members]], np.zeros(codes.max() + 1, np.int64)
            np.maximum.at(last, together, turns[members])
            turns[members] = last[together]
    order = np.argsort(turns, kind="stable")
    played, ends_a_wager = questions[order], np.append(np.diff(turns[order]) > 0, True)
    return Wagers(played, ends_a_wager, rate * panel.multipliers[played])


def _in_order(panel: Panel, questions: Ints) -> Ints:
    """By scheduled close, and then by name. Actual closes would not do, because outcomes can change them."""
    names = list(map(str, panel.questions))
    by_name = np.array(sorted(questions.tolist(), key=names.__getitem__))
    return by_name if panel.scheduled is None else by_name[np.argsort(panel.scheduled[by_name], kind="stable")]
