"""What every learner is: its state, and the few steps that the engine calls on it."""

import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast._runtime.state import padded
from truthcast.errors import InputError
from truthcast.questions.question import Question, Who
from truthcast.scoring.guarantees import Guarantee

FLOOR = 1e-100
"""No weight falls below this, so none underflows to a 0 from which it could never recover."""


class Horizon(NamedTuple):
    """The contest's size, for rates that are tuned to it."""

    questions: int
    forecasters: int


class Setup(NamedTuple):
    rate: str | float | None
    """None when the user gave none and the learner has no `default_rate`."""
    horizon: Horizon | None
    seed: int

    def known_horizon(self, learner: str) -> Horizon:
        if self.horizon is None:
            raise InputError(
                f"This rate for {learner} depends on the size of the contest. "
                "Give horizon=(questions, forecasters), or a number as the rate."
            )
        return Horizon(max(self.horizon.questions, 1), max(self.horizon.forecasters, 2))


class Learner:
    """Turns losses into weights. As it stands it keeps everyone equal; a subclass overrides what it needs.

    When a question closes, the engine calls `weigh` for its consensus. When it resolves, the engine calls
    `stakes_of`, `settle` and `after_settlement`. An annulled question is never settled.

    A plain subclass keeps `rows` numbers for each forecaster in `accounts[row, forecaster]`, all 0 at first, and
    anything else in attributes. A learner that is to be compiled is also a named tuple: see `Balances`.
    """

    name: ClassVar[str] = "own"
    description: ClassVar[str] = "The organiser's own way of turning losses into weights."
    guarantee: ClassVar[Guarantee] = Guarantee("Nothing is known about whether honesty pays under this learner.")
    regret: ClassVar[Guarantee | None] = None
    """How far the weighted mean can trail the best forecaster, where a bound is known."""
    default_rate: ClassVar[str | None] = None
    rows: ClassVar[int] = 0
    per_forecaster: ClassVar[dict[str, float]] = {}
    """For a named tuple: the fields that hold one number for each forecaster, and a newcomer's value in each."""
    bandit: ClassVar[bool] = False
    """Whether one forecaster is drawn by weight and alone is heard: see `question.drawn`."""
    over_time: ClassVar[bool] = False
    """Whether `settle` needs only differences between losses, so that they can be averaged over time."""
    scores_itself: ClassVar[bool] = False
    """Whether `settle` reads the forecasts instead of the losses, so that no rule or drift correction reaches it."""

    accounts: Floats

    @classmethod
    def start(cls, setup: Setup) -> "Learner":
        """A learner with no forecasters yet. Refuses a rate that it cannot honour."""
        return cls()

    def grown(self, forecasters: int) -> Self:
        """The same learner with room for this many forecasters."""
        if isinstance(self, tuple):
            longer = {name: padded(getattr(self, name), forecasters, new) for name, new in self.per_forecaster.items()}
            return self.with_fields(longer)
        grown = copy.copy(self)
        grown.accounts = padded(getattr(self, "accounts", np.zeros((self.rows, 0))), forecasters)
        return grown

    def with_fields(self: Any, fields: dict[str, Any]) -> Any:
        """For a named tuple: `_replace`, keeping any attributes that a subclass has added."""
        replaced = self._replace(**fields)
        vars(replaced).update(vars(self))
        return replaced

    @kernel
    def weigh(self, who: Who, weights: Floats) -> None:
        """Fill in each seat's published weight, on any scale, not all 0. Changes nothing."""
        for seat in range(len(weights)):
            weights[seat] = 1.0

    @kernel
    def stakes_of(self, who: Who, stakes: Floats) -> None:
        """Fill in what each seat counts for in the loss to beat. `settle` finds these in `question.stakes`."""
        self.weigh(who, stakes)

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        """Learn from each seat's loss, which has been multiplied by the question's weight.

        A loss lies in [0, 1] unless it was averaged over time. `outcome` is 1, 0 or an option's position; what a
        number turned out to be is in `question.happened`.
        """

    @kernel
    def after_settlement(self, forecasters: int) -> None:
        """Adapt the rate, given how many forecasters have been on a settlement so far."""

    def caveats(self) -> tuple[str, ...]:
        """What a reader must know about the weights as they now stand."""
        return ()


def checked_rate(learner: str, rate: str | float | None, highest: float, names: str) -> float:
    """A numeric rate in (0, highest]; `names` lists the named rates for the refusal."""
    if not (isinstance(rate, int | float) and 0 < rate <= highest and np.isfinite(rate)):
        limit = f" and at most {highest:g}" if np.isfinite(highest) else ""
        raise InputError(f"{learner} cannot use the rate {rate!r}. Give {names} or a number above 0{limit}.")
    return float(rate)


def refuse_rate(learner: str, rate: str | float | None) -> None:
    """For a learner with no rate to set: `auto` and `paper` both mean the method as published."""
    if rate not in (None, "auto", "paper"):
        raise InputError(f"{learner} cannot use the rate {rate!r}: it has no rate to set. Leave the rate out.")
