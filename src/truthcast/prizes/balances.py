"""The wagers of the `compound` prize, played one after another on the forecasters' balances.

Everything here is +, −, × and ÷ in a fixed order, which IEEE 754 rounds one way on every machine.
"""

from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Codes, Floats, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast._runtime.sorting import Keys, sort_rows
from truthcast.prizes.scores import Scores
from truthcast.questions.panel import History
from truthcast.scoring.exact import POINTS
from truthcast.scoring.over_time import CLOSING_SHARE, Tally, advantage_over_time, timeline_of
from truthcast.scoring.wager import weighted_mean, winnings

TINY = 2.0**-300
LEAST_KEPT = 1 / POINTS
"""No wager takes a whole balance, though rounding an advantage to whole points could."""


class Wagers(NamedTuple):
    questions: Ints
    """The questions that count, in the order in which they are played."""
    settles: Bools
    """For each, whether balances change after it. Within a group they wait for its last member."""
    rates: Floats
    """For each, the rate times the question's weight."""


class _Answers(NamedTuple):
    starts: Ints
    who: Codes
    losses: Floats
    """In points: one for each of `who`, or over time one for each revision."""


class _Balances(NamedTuple):
    """A balance is `digits × TINY ** depth`, so that one too small for a double can still recover."""

    digits: Floats
    depth: Ints
    pending: Floats
    """The part of the balance that has been won or lost so far on the wager in hand."""


class _Seats(NamedTuple):
    """Room for the work on one question."""

    stakes: Floats
    tally: Tally


def play(scores: Scores, opening: Floats, wagers: Wagers) -> tuple[Floats, Floats]:
    """The final balances, and what each of the panel's forecasts won or lost."""
    panel, seats = scores.panel, int(scores.panel.sizes.max())
    answers, history, moved = _in_order_of_names(scores)
    balances = _Balances(opening.copy(), np.zeros(len(opening), np.int64), np.zeros(len(opening)))
    gains, room = np.zeros(panel.starts[-1]), _Seats(np.empty(seats), Tally.blank(seats))
    steps = len(answers.losses) * (1 if history is None else 3)
    _PLAY.sized(steps, history is None)(wagers, answers, history, balances, room, gains)
    if moved is not None:
        gains[moved] = gains.copy()
    return np.where(balances.depth, 0.0, balances.digits), gains


def _in_order_of_names(scores: Scores) -> tuple[_Answers, History | None, Codes | None]:
    """A sum's last bit depends on its order, so forecasts made together are taken by name, whatever the rows were.

    The last item says where each forecast came from, if any has moved.
    """
    panel, history, who = scores.panel, scores.panel.history, scores.who
    numbers = np.arange(len(panel.questions), dtype=np.uint32)
    if history is None:
        moved, (_, who, losses) = sort_rows([np.repeat(numbers, panel.sizes), who.copy()], scores.losses.copy())
        return _Answers(panel.starts, who, losses), None, moved
    asked = np.repeat(numbers, np.diff(history.starts))
    keys: list[Keys] = [asked, history.times.copy(), who[panel.starts[asked] + history.seats]]
    *_, seats, losses = sort_rows(keys, history.seats.copy(), scores.losses.copy())[1]
    return _Answers(panel.starts, who, losses), history._replace(seats=seats), None


@kernel
def _place_stakes(balances: _Balances, who: Codes, stakes: Floats) -> None:
    """Only the ratios of the stakes matter, so they are scaled to the largest balances among them."""
    shallowest = 2**62
    for person in who:
        if balances.digits[person] > 0:
            shallowest = min(shallowest, balances.depth[person])
    for seat, person in enumerate(who):
        deeper = balances.depth[person] - shallowest
        stakes[seat] = balances.digits[person] * (1.0 if deeper == 0 else TINY if deeper == 1 else 0.0)


@kernel
def _settle(balances: _Balances, who: Codes) -> None:
    for person in who:
        digits = balances.digits[person] * max(1.0 + balances.pending[person], LEAST_KEPT)
        if 0 < digits < TINY:
            digits /= TINY
            balances.depth[person] += 1
        elif digits >= 1 and balances.depth[person] > 0:
            digits *= TINY
            balances.depth[person] -= 1
        balances.digits[person], balances.pending[person] = digits, 0.0


def _play(
    wagers: Wagers, answers: _Answers, history: History | None, balances: _Balances, room: _Seats, gains: Floats
) -> None:
    unsettled = 0
    for turn, question in enumerate(wagers.questions):
        first, last = answers.starts[question], answers.starts[question + 1]
        who, stakes, advantages = answers.who[first:last], room.stakes[: last - first], room.tally.advantage
        _place_stakes(balances, who, stakes)
        if history is None:
            to_beat = weighted_mean(stakes, answers.losses[first:last])
            for seat in range(len(who)):
                advantages[seat] = winnings(1.0, answers.losses[first + seat], to_beat)
        else:
            losses = answers.losses[history.starts[question] : history.starts[question + 1]]
            advantage_over_time(timeline_of(history, question), losses, stakes, False, CLOSING_SHARE, room.tally)
        for seat, person in enumerate(who):
            part = wagers.rates[turn] * (np.rint(advantages[seat]) / POINTS)
            balances.pending[person] += part
            gains[first + seat] = balances.digits[person] * part if balances.depth[person] == 0 else 0.0
        if wagers.settles[turn]:
            for member in wagers.questions[unsettled : turn + 1]:
                _settle(balances, answers.who[answers.starts[member] : answers.starts[member + 1]])
            unsettled = turn + 1


_PLAY = Loop(_play, exact=True)
