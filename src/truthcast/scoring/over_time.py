"""A wager spread over a question's scheduled window: each instant, one among the forecasts then standing.

Running integrals of the crowd's loss let each revision be handled in constant time.
"""

import math
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.compiled import kernel
from truthcast.questions.panel import History

CLOSING_SHARE = 0.1
"""The part of a stake that rides on the forecasts standing at the scheduled close."""


class Tally(NamedTuple):
    """What `advantage_over_time` works out for each seat."""

    advantage: Floats
    coverage: Floats
    """The share of the scheduled window for which a forecast stood."""
    standing_loss: Floats
    """Scratch: the loss of the forecast that stands at the moment, or NaN for none."""

    @classmethod
    def blank(cls, seats: int) -> "Tally":
        return cls(*np.empty((3, seats)))


class Timeline(NamedTuple):
    """One question's part of a `History`."""

    seats: Codes
    times: Ints
    forecasts: Floats
    opened: int
    scheduled: int
    ended: int


@kernel
def timeline_of(history: History, question: int) -> Timeline:
    first, last = history.starts[question], history.starts[question + 1]
    return Timeline(
        history.seats[first:last],
        history.times[first:last],
        history.forecasts[history.cells[question] : history.cells[question + 1]],
        history.opened[question],
        history.scheduled[question],
        history.ended[question],
    )


@kernel
def advantage_over_time(
    timeline: Timeline, losses: Floats, stakes: Floats, of_others: bool, closing_share: float, tally: Tally
) -> None:
    """Fill `tally.advantage` and `tally.coverage` for each seat, both as shares of the scheduled window.

    `losses` has one entry for each revision, NaN for a withdrawal. The advantage at an instant is the
    stake-weighted mean loss of those standing, less one's own. With `of_others`, which needs stakes of 1,
    the mean leaves oneself out, and is not counted while one stands alone.
    """
    for seat in range(len(stakes)):
        tally.advantage[seat] = tally.coverage[seat] = 0.0
        tally.standing_loss[seat] = math.nan
    # Rounding in the running sums must not carry the mean outside the losses that it averages.
    lowest, highest = math.inf, -math.inf
    window = timeline.scheduled - timeline.opened
    standing, staked, staked_loss = 0, 0.0, 0.0
    elapsed = crowd_integral = own_integral = 0.0
    revisions = len(losses)
    # After the last revision, everyone withdraws at the end.
    for step in range(revisions + len(stakes)):
        revising = step < revisions
        time = min(timeline.times[step], timeline.ended) if revising else timeline.ended
        now = max(time - timeline.opened, 0) / window
        share = (now - elapsed) * (1 - closing_share)
        if step == revisions and timeline.ended >= timeline.scheduled:
            share += closing_share
        if standing > of_others and staked > 0:
            share *= standing / (standing - 1) if of_others else 1.0
            crowd_integral += share * min(max(staked_loss / staked, lowest), highest)
            own_integral += share
        elapsed = now

        seat = int(timeline.seats[step]) if revising else step - revisions
        new_loss = losses[step] if revising else math.nan
        # The old forecast leaves the crowd, and the new one joins it. What a forecast earns is the change in the
        # integrals while it stands, so their values are subtracted when it joins and added when it leaves.
        for sign, loss in ((-1, tally.standing_loss[seat]), (1, new_loss)):
            if loss == loss:
                lowest, highest = min(lowest, loss), max(highest, loss)
                standing += sign
                staked = staked + sign * stakes[seat] if standing else 0.0
                staked_loss = staked_loss + sign * stakes[seat] * loss if standing else 0.0
                tally.advantage[seat] -= sign * (crowd_integral - loss * own_integral)
                tally.coverage[seat] -= sign * now
        tally.standing_loss[seat] = new_loss
