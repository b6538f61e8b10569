"""What every learner is: a small named tuple of arrays, and the steps that the engine calls on it."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.errors import InputError
from truthcast.questions.question import Crowding, Everyone, Question, Some


class Horizon(NamedTuple):
    """The contest's size, for rates that are tuned to it."""

    questions: int
    forecasters: int


class Setup(NamedTuple):
    rate: str | float | None
    """None leaves the choice to the learner."""
    horizon: Horizon | None
    seed: int

    def known_horizon(self, learner: str) -> Horizon:
        if self.horizon is None:
            raise InputError(
                f"This rate for {learner} depends on the size of the contest. "
                "Give horizon=(questions, forecasters), or a number as the rate."
            )
        return Horizon(max(self.horizon.questions, 1), max(self.horizon.forecasters, 2))


class _State(NamedTuple):
    accounts: Floats
    """`rows` numbers for each forecaster, as `accounts[row, forecaster]`; all 0 until they are admitted."""
    totals: Floats
    """Numbers that belong to nobody, such as the rate."""


class Learner(_State):
    """Turns losses into weights. As it stands it keeps everyone equal; a subclass overrides what it needs.

    At each instant the engine admits newcomers; calls `weigh`, `stake` and `close` for each closing question,
    and then `hold` for those that must wait; releases and `settle`s each resolving question; and calls `rest`.
    An annulled question is released and not settled.
    """

    name: ClassVar[str] = "own"
    rows: ClassVar[int] = 0
    truthful: ClassVar[bool] = False
    """Whether, under a proper rule, reporting one's belief maximises the expected next weight."""
    bandit: ClassVar[bool] = False
    """Whether one forecaster is drawn by weight and alone is heard: seat `question.notes[ASKED]`."""
    assumes_independence: ClassVar[bool] = False
    """Whether it is truthful only if a forecaster's beliefs about different questions are independent."""
    over_time: ClassVar[bool] = False
    """Whether `settle` needs only differences between losses, so that they can be averaged over time."""
    scores_itself: ClassVar[bool] = False
    """Whether `settle` reads the forecasts instead of the losses, so that no rule or drift correction reaches it."""

    @classmethod
    def start(cls, setup: Setup) -> "Learner":
        """A learner with no forecasters yet. Refuses a rate that it cannot honour."""
        return cls.with_totals()

    @classmethod
    def with_totals(cls, *totals: float) -> Self:
        return cls(np.zeros((cls.rows, 0)), np.array(totals, np.float64))

    def grown(self, forecasters: int) -> Self:
        """The same learner with room for this many forecasters."""
        accounts = np.zeros((len(self.accounts), forecasters), self.accounts.dtype)
        accounts[:, : self.accounts.shape[1]] = self.accounts
        grown = self._replace(accounts=accounts)
        vars(grown).update(vars(self))
        return grown

    @kernel
    def admit(self, forecaster: int) -> None:
        """Give a newcomer the starting weight. May be repeated until they first stake."""

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        """Fill in each seat's published weight, on any scale, not all 0. Changes nothing."""
        for seat in range(len(weights)):
            weights[seat] = 1.0

    @kernel
    def stake(self, question: Question, weights: Floats, crowding: Crowding) -> None:
        """Fill in `question.stakes`. Over time, this sees each forecaster alone, at their first forecast."""
        for seat in range(len(weights)):
            question.stakes[seat] = weights[seat]

    @kernel
    def close(self, question: Question, seen: int) -> None:
        """Note in `question.notes[RATE]` what must be fixed before the outcome. Over time, at the first forecast."""

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        """Set the stakes aside (`sign` 1) or release them (−1)."""

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        """Learn from each seat's loss, which lies in [0, 1] unless averaged over time."""

    @kernel
    def rest(self, seen: int) -> None:
        """Finish an instant at which questions resolved."""

    def caveats(self) -> tuple[str, ...]:
        """What a reader must know about the weights as they now stand."""
        return ()

    def extras(self) -> dict[str, Any]:
        """State kept in attributes beside the two arrays, as JSON values. Loading sets them again."""
        return vars(self)


def checked_rate(learner: str, rate: str | float, highest: float, names: str) -> float:
    """A numeric rate in (0, highest]; `names` lists the named rates for the refusal."""
    if isinstance(rate, str) or not (0 < rate <= highest and np.isfinite(rate)):
        limit = f" and at most {highest:g}" if np.isfinite(highest) else ""
        raise InputError(f"{learner} cannot use the rate {rate!r}. Give {names} or a number above 0{limit}.")
    return float(rate)


def refuse_rate(learner: str, rate: str | float | None) -> None:
    """For a learner with no rate to set: `auto` and `paper` both mean the method as published."""
    if rate not in (None, "auto", "paper"):
        raise InputError(f"{learner} cannot use the rate {rate!r}: it has no rate to set. Leave the rate out.")
