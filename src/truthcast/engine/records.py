"""Each forecaster's running totals, from which the leaderboard is made, and the journal of where they came from."""

from typing import NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats, stretch
from truthcast._runtime.compiled import disjoint_kernel, kernel
from truthcast._runtime.state import Scalars, padded, scalars
from truthcast.questions.question import Who


class Records(NamedTuple):
    """Each array holds a sum for each forecaster, over the scored questions that they answered."""

    answered: Floats
    losses: Floats
    regrets: Floats
    """The consensus's loss less their own."""
    scores: Floats
    skills: Floats
    """The others' mean loss less their own, with every question counting alike."""
    skill_squares: Floats
    alone: Floats
    """The questions that nobody else answered, which say nothing about skill."""
    coverage: Floats
    """Over time, the share of each window for which a forecast stood."""
    totals: Scalars
    """How many "forecasters" have answered a scored question."""

    @classmethod
    def start(cls) -> Self:
        return cls._make([*np.zeros((len(cls._fields) - 1, 0)), scalars(forecasters=0)])

    def grown(self, forecasters: int) -> Self:
        return type(self)._make([*(padded(sums, forecasters) for sums in self[:-1]), self.totals])

    def of(self, codes: np.ndarray) -> Self:
        """A copy that holds only these forecasters."""
        return type(self)._make([*(sums[codes] for sums in self[:-1]), self.totals.copy()])


EVERY_QUESTION = ("answered", "losses", "regrets", "scores", "skills", "skill_squares")
"""The records that each settlement touches."""


class Journal(NamedTuple):
    """Each question's effect on each forecaster, laid out like the panel's rows. Empty unless it was asked for."""

    losses: Floats
    advantages: Floats
    """Times the question's weight, so that they add up to the score."""
    shares_before: Floats
    shares_after: Floats
    """Their share of the weight of those who answered, just before and just after the question was settled."""

    @classmethod
    def blank(cls, forecasts: int) -> Self:
        return cls(*np.full((4, forecasts), np.nan))

    @kernel
    def part(self, first: int, last: int) -> "Journal":
        return Journal(
            stretch(self.losses, first, last),
            stretch(self.advantages, first, last),
            stretch(self.shares_before, first, last),
            stretch(self.shares_after, first, last),
        )


@disjoint_kernel
def record(
    records: Records, who: Who, losses: Floats, consensus_loss: float, advantages: Floats, skill_per_advantage: float
) -> None:
    """Add a question to every record but scores and coverage. One pass serves all, since they lie side by side."""
    answered, total_losses, regrets, newcomers = records.answered, records.losses, records.regrets, 0
    skills, squares, counts = records.skills, records.skill_squares, consensus_loss == consensus_loss
    for seat in range(len(losses)):
        forecaster, loss, skill = who.at(seat), losses[seat], skill_per_advantage * advantages[seat]
        newcomers += answered[forecaster] == 0
        answered[forecaster] += 1.0
        total_losses[forecaster] += loss
        regrets[forecaster] += consensus_loss - loss if counts else 0.0
        skills[forecaster] += skill
        squares[forecaster] += skill * skill
    records.totals["forecasters"] += newcomers
    if len(losses) == 1:
        records.alone[who.at(0)] += 1.0


@disjoint_kernel
def add_to(sums: Floats, who: Who, amounts: Floats, times: float) -> None:
    for seat in range(len(amounts)):
        sums[who.at(seat)] += times * amounts[seat]
