"""ELF's events in the form that its draws need: players by number, and an alias table for each lottery."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, kernel
from truthcast.learners.two_pass import LearnerEvents

Counts = NDArray[np.int32]


class LotteryPlan(NamedTuple):
    events: LearnerEvents
    crowds: Ints
    """The number of players before the first event, and then at each."""
    players: Counts
    """−1 for a forecaster who has not joined."""
    keeps: Floats
    aliases: Counts
    first_lottery: int


def plan_of(events: LearnerEvents, numbers: Counts, crowd: int, first_lottery: int) -> LotteryPlan:
    """Newcomers are entered in `numbers`, which holds one more than each forecaster's number as a player, or 0."""
    cells = len(events.who)
    players, aliases = np.empty((2, cells), np.int32)
    plan = LotteryPlan(events, np.full(len(events.starts), crowd), players, np.empty(cells), aliases, first_lottery)
    _PLAN.sized(cells)(plan, numbers, np.empty_like(numbers))
    return plan


def answer_requests(plan: LotteryPlan, leads: Counts, draws: int) -> None:
    """Turn the draws that each cell's player led into weights with a mean of 1, which a newcomer also gets."""
    _ANSWER.sized(len(leads))(plan, leads, draws)


def _plan(plan: LotteryPlan, numbers: Counts, queue: Counts) -> None:
    events, crowd = plan.events, plan.crowds[0]
    for event in range(len(events.settles)):
        first, last = events.starts[event], events.starts[event + 1]
        for cell in range(first, last):
            if events.settles[event] and not numbers[events.who[cell]]:
                crowd += 1
                numbers[events.who[cell]] = crowd
            plan.players[cell] = numbers[events.who[cell]] - 1
        plan.crowds[event + 1] = crowd
        if events.settles[event]:
            cells = slice(first, last)
            _fill_alias_table(events.values[cells], plan.players[cells], plan.keeps[cells], plan.aliases[cells], queue)


@kernel
def _fill_alias_table(losses: Floats, players: Counts, keeps: Floats, aliases: Counts, queue: Counts) -> None:
    """Walker's method: a player picked uniformly keeps the point with chance `keeps`, or else hands it to their alias.

    That must leave each with 1 + mean ℓ − ℓ times the uniform chance. Skippers always keep it, so need no entry.
    """
    seats, mean = len(losses), 0.0
    for seat in range(seats):
        mean += losses[seat] / seats
    # Those who must give come first in the queue. A gainer who has received too much gives in turn.
    gainer, last = 0, seats - 1
    for seat in range(seats):
        keeps[seat], aliases[seat] = 1 + mean - losses[seat], players[seat]
        queue[gainer] = queue[last] = seat
        gives = int(losses[seat] > mean)
        gainer, last = gainer + gives, last + gives - 1
    giver = 0
    while giver < gainer < seats:
        aliases[queue[giver]] = players[queue[gainer]]
        keeps[queue[gainer]] -= 1 - keeps[queue[giver]]
        giver, gainer = giver + 1, gainer + int(keeps[queue[gainer]] < 1)


def _answer(plan: LotteryPlan, leads: Counts, draws: int) -> None:
    events = plan.events
    for event in range(len(events.settles)):
        if not events.settles[event]:
            per_lead = plan.crowds[event + 1] / draws
            for cell in range(events.starts[event], events.starts[event + 1]):
                events.values[cell] = leads[cell] * per_lead if plan.players[cell] >= 0 else 1.0


_PLAN, _ANSWER = Loop(_plan, exact=True), Loop(_answer, exact=True)
