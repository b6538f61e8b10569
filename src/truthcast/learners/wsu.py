"""The weighted-score update (WSU) of Freeman et al., equation (2), with skips and overlapping questions.

Weights are money, 1 each to start. At a question's close each forecaster who answered stakes
min(η·weight, weight / (overlap + 1), free / (together + 1)), and at its resolution a weighted-score wager
pays out. No stake or rate depends on the question's own reports, which is why honesty is best.

The `auto` rate falls with the largest sum of squared advantages, and each fall pulls the free balances
towards their mean. That pull is kept as one affine map, so a question costs time only for those who answered.
The `steady` rate is the same but starts at ¼, so that a lucky start does not silence the rest of the crowd.
"""

import math

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.engine import defaults
from truthcast.learners.base import Horizon, Learner, Setup, checked_rate
from truthcast.questions.question import RATE, Crowding, Everyone, Question, Some
from truthcast.scoring.wager import weighted_mean, winnings

HIGHEST_RATE = 0.5
OPENING_RATES = {"steady": 0.25, "auto": HIGHEST_RATE}
FLOOR = 1e-100
"""No free balance falls below this, so none underflows to a 0 from which it could never recover."""

RAW, STAKED, SQUARES = range(3)
ETA, NEXT_ETA, ADAPTS, SCALE, SHIFT, ALL_STAKED, MOST_SQUARES, TOUCHED = range(8)


def paper_rate(horizon: Horizon) -> float:
    return min(HIGHEST_RATE, math.sqrt(math.log(horizon.forecasters) / horizon.questions))


class Wsu(Learner):
    """A forecaster's free balance is `SCALE * RAW + SHIFT`, and their weight is that plus `STAKED`."""

    name = "wsu"
    rows = 3
    truthful = True
    over_time = True

    @classmethod
    def start(cls, setup: Setup) -> Learner:
        rate = defaults.RATE if setup.rate is None else setup.rate
        if rate in OPENING_RATES:
            eta = OPENING_RATES[str(rate)]
        elif rate == "paper":
            eta = paper_rate(setup.known_horizon(cls.name))
        else:
            eta = checked_rate(cls.name, rate, HIGHEST_RATE, "steady, auto, paper")
        return cls.with_totals(eta, eta, rate in OPENING_RATES, 1, 0, 0, 0, 0)

    @kernel
    def admit(self, forecaster: int) -> None:
        self.accounts[RAW, forecaster] = (1 - self.totals[SHIFT]) / self.totals[SCALE]

    @kernel
    def weigh(self, who: Some | Everyone, weights: Floats) -> None:
        accounts, scale, shift = self.accounts, self.totals[SCALE], self.totals[SHIFT]
        for seat in range(len(weights)):
            forecaster = who.at(seat)
            weights[seat] = max(scale * accounts[RAW, forecaster] + shift, FLOOR) + accounts[STAKED, forecaster]

    @kernel
    def stake(self, question: Question, weights: Floats, crowding: Crowding) -> None:
        of_weight = min(self.totals[ETA], 1 / (crowding.overlap + 1))
        of_free = 1 / (crowding.together + 1)
        accounts, who, stakes = self.accounts, question.who, question.stakes
        for seat in range(len(weights)):
            weight = weights[seat]
            stakes[seat] = min(of_weight * weight, of_free * (weight - accounts[STAKED, who.at(seat)]))

    @kernel
    def close(self, question: Question, seen: int) -> None:
        if self.totals[ADAPTS]:
            question.notes[RATE] = math.sqrt(math.log(max(seen, 2)) / (1 + self.totals[MOST_SQUARES]))

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        accounts, per_unit, moved = self.accounts, 1 / self.totals[SCALE], 0.0
        for seat in range(len(question.stakes)):
            forecaster, amount = question.who.at(seat), sign * question.stakes[seat]
            accounts[RAW, forecaster] -= amount * per_unit
            accounts[STAKED, forecaster] = max(accounts[STAKED, forecaster] + amount, 0.0)
            moved += amount
        self.totals[ALL_STAKED] += moved

    @kernel
    def settle(self, question: Question, losses: Floats, outcome: int) -> None:
        accounts, totals, who, stakes = self.accounts, self.totals, question.who, question.stakes
        to_beat = weighted_mean(stakes, losses)
        per_unit = 1 / totals[SCALE]
        lowest = (FLOOR - totals[SHIFT]) * per_unit
        for seat in range(len(losses)):
            forecaster = who.at(seat)
            won = winnings(stakes[seat], losses[seat], to_beat)
            accounts[RAW, forecaster] = max(accounts[RAW, forecaster] + won * per_unit, lowest)
        if totals[ADAPTS]:
            most = totals[MOST_SQUARES]
            for seat in range(len(losses)):
                forecaster, advantage = who.at(seat), to_beat - losses[seat]
                squares = accounts[SQUARES, forecaster] + advantage * advantage
                accounts[SQUARES, forecaster] = squares
                most = max(most, squares)
            totals[MOST_SQUARES] = most
            totals[NEXT_ETA] = min(totals[NEXT_ETA], question.notes[RATE])
            totals[TOUCHED] += len(losses)

    @kernel
    def rest(self, seen: int) -> None:
        totals = self.totals
        if totals[NEXT_ETA] < totals[ETA]:
            kept = totals[NEXT_ETA] / totals[ETA]
            totals[ETA] = totals[NEXT_ETA]
            totals[SCALE] *= kept
            totals[SHIFT] = kept * totals[SHIFT] + (1 - kept) * (1 - totals[ALL_STAKED] / seen)
        # A large shift would swamp small balances, so fold it in whenever enough work has paid for that.
        if totals[SHIFT] > 0 and totals[TOUCHED] > 16 * seen:
            accounts, scale, shift = self.accounts, totals[SCALE], totals[SHIFT]
            for forecaster in range(accounts.shape[1]):
                accounts[RAW, forecaster] = scale * accounts[RAW, forecaster] + shift
            totals[SCALE], totals[SHIFT], totals[TOUCHED] = 1.0, 0.0, 0.0
