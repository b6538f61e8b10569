"""The reduction of Freeman et al., section 3: the next weights are the payouts of a budget-balanced wager.

The learner is truthful one question ahead whenever the wager is. By default everyone stakes their whole weight,
which has no regret bound: one bad forecast can ruin a good forecaster. A rate below 1 stakes only that share.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError
from truthcast.learners.balances import TAKING_TURNS, WAGER_PROMISE, Balances
from truthcast.learners.base import Learner, Setup, checked_rate
from truthcast.learners.wsu import paper_rate
from truthcast.questions.chances import as_floats
from truthcast.questions.losses import NUMBERS
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee

WageringMechanism = Callable[[Floats, Floats, Any], ArrayLike]

TOLERANCE = 1e-9
"""How far rounding may carry payouts below 0 or their sum above 1."""


class Wager(Balances):
    """The reduction applied to the weighted-score wager."""

    name = "wager"
    description = "Weights are the payouts of a wager in which everyone stakes their weight, or a set share of it."
    guarantee = Guarantee(WAGER_PROMISE, (TAKING_TURNS,), truthful=True)
    default_rate = "auto"
    over_time = True

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate == "auto":
            return cls.opening(1.0)
        if setup.rate == "paper":
            return cls.opening(paper_rate(setup.known_horizon(cls.name)))
        return cls.opening(checked_rate(cls.name, setup.rate, 1.0, "auto, paper"))


class _OwnWager(Wager):
    description = "Weights are the payouts of the organiser's own wager."
    guarantee = Guarantee("Honesty pays only as far as it does in that wager, of which nothing is known here.")
    over_time = False
    scores_itself = True
    plain_python = True
    mechanism: ClassVar[WageringMechanism]

    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        pot = question.stakes.sum()
        if len(losses) < 2:
            return
        stakes = question.stakes / pot
        forecasts = question.forecasts if question.width == 1 else question.forecasts.reshape(-1, question.width)
        happened = float(question.happened) if question.shape.form == NUMBERS else outcome
        payouts = as_floats(type(self).mechanism(forecasts.copy(), stakes.copy(), happened), "payouts")
        if fault := _fault(payouts, len(stakes)):
            with np.printoptions(threshold=8, precision=6):
                raise InputError(
                    f"The wager {self.name} paid {payouts} on the forecasts {forecasts}, the stakes {stakes} "
                    f"and the outcome {happened}. {fault}"
                )
        # What the wager keeps is not handed back. Any way of sharing it would depend on the forecasts, and could pay
        # for a lie. The total weight falls instead, and shares are taken of what is left.
        self.credit(question.who, self.totals["rate"] * question.importance * pot * (payouts - stakes))


def _fault(payouts: Floats, seats: int) -> str | None:
    if payouts.shape != (seats,) or not np.isfinite(payouts).all():
        return "Return one finite payout for each forecaster."
    if payouts.min() < -TOLERANCE:
        return "A payout includes the stake, so it cannot be negative: nobody may lose more than they staked."
    if payouts.sum() > 1 + TOLERANCE:
        return f"The payouts sum to {payouts.sum():.10g}. A wager cannot pay out more than the stakes, which sum to 1."
    return None


def learner_from_wager(mechanism: WageringMechanism, name: str | None = None) -> type[Learner]:
    """Turn a wagering mechanism into a learner for `run`, `Tournament` or `check`.

    Args:
        mechanism: Called as `mechanism(forecasts, stakes, outcome)` whenever two or more forecasters answered,
            and returns each one's payout, stake included. `forecasts` holds each one's chance of YES, or a row
            for each. `stakes` sums to 1. `outcome` is 1 or 0, the option's position or the number.
            A run stops with `InputError` if a payout is negative or they sum to more than 1.
        name: What results call the learner. By default, the function's name.

    >>> from truthcast import run, weighted_score_wager
    >>> learner = learner_from_wager(weighted_score_wager)
    >>> run([[0.9, 0.5]], [1], learner=learner).weights.round(2)
    array([0.56, 0.44])
    """
    if not callable(mechanism):
        raise InputError(f"The wager is {mechanism!r}. Give a function of (forecasts, stakes, outcome).")
    members = {"name": name or getattr(mechanism, "__name__", "own"), "mechanism": staticmethod(mechanism)}
    return type("OwnWager", (_OwnWager,), members)
