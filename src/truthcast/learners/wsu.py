"""The weighted-score update (WSU) of Freeman et al., equation (2), with skips and overlapping questions.

When a question resolves, the weight of each forecaster who answered is multiplied by 1 + ηr. The advantage r is
their weighted mean loss less one's own. Neither η nor a stake depends on that question's forecasts, which is why
honesty is best.

The rates `auto` and `steady` fall as the largest sum of squared advantages grows. `steady` starts lower, so that a
lucky start does not silence the rest of the crowd.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.learners.balances import TAKING_TURNS, WAGER_PROMISE, Balances
from truthcast.learners.base import Horizon, Learner, Setup, checked_rate
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee

HIGHEST_RATE = 0.5
OPENING_RATES = {"steady": 0.25, "auto": HIGHEST_RATE}


def paper_rate(horizon: Horizon) -> float:
    return min(HIGHEST_RATE, math.sqrt(math.log(horizon.forecasters) / horizon.questions))


class Wsu(Balances):
    name = "wsu"
    description = (
        "The weighted-score update. Everyone starts level, and stakes part of their weight on each question that "
        "they answer. Weight passes from those whose loss was above the weighted mean to those below it."
    )
    guarantee = Guarantee(
        WAGER_PROMISE,
        (TAKING_TURNS,),
        truthful=True,
        measured=(
            "With five overlapping questions that always agree, the best lie added 0.9% to a weight at the default "
            "rate and 7% at the rate ½, or 0.05% once they were grouped. Where YES settles early, it added up to 0.6%."
        ),
    )
    regret = Guarantee(
        "Whatever the outcomes, the weighted mean trails a forecaster, in total loss on the questions that they "
        "answered, by at most ln K / η + Σ η r², for K forecasters, the rate η (in the first term, its last value) "
        "and their advantage r on each question. At a named rate that grows no faster than the square root of the "
        "number of questions."
    )
    default_rate = "steady"
    over_time = True

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        if setup.rate in OPENING_RATES:
            rate = OPENING_RATES[str(setup.rate)]
        elif setup.rate == "paper":
            rate = paper_rate(setup.known_horizon(cls.name))
        else:
            rate = checked_rate(cls.name, setup.rate, HIGHEST_RATE, "steady, auto, paper")
        adapts = setup.rate in OPENING_RATES
        return cls.opening(rate, adapts=adapts, most_squares=0, most_squares_before=0, crowd=0, log_crowd=math.log(2))

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        totals, squares, who = self.totals, self.squares, question.who
        to_beat = self.pay_wager(question, losses)
        if totals["adapts"]:
            most = totals["most_squares_before"] = totals["most_squares"]
            for seat in range(len(losses)):
                forecaster, advantage = who.at(seat), to_beat - losses[seat]
                total = squares[forecaster] = squares[forecaster] + advantage * advantage
                most = max(most, total)
            totals["most_squares"] = most

    @kernel
    def after_settlement(self, forecasters: int) -> None:
        # The question just settled is left out of the sums. If it could set the next rate, a lie on it would pay.
        totals = self.totals
        if totals["adapts"]:
            if totals["crowd"] != forecasters:  # seldom, and a logarithm takes a tenth of a small question's time
                totals["crowd"], totals["log_crowd"] = forecasters, math.log(max(forecasters, 2))
            self.lower_rate(math.sqrt(totals["log_crowd"] / (1 + totals["most_squares_before"])))
