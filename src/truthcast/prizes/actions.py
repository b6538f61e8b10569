"""The draw of a decision's action.

Every action keeps the chance `explore`, and the one with the best consensus gets the rest. The losses on the action
drawn are multiplied by `explore` / its chance, so in expectation each counts `explore`, whatever anyone forecasts.
"""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import NamedTuple

from truthcast.errors import InputError
from truthcast.prizes.draws import Draw, draw

TICKETS = 10**12
LEAST_EXPLORE = 1e-6


class DrawnAction(NamedTuple):
    chances: dict[str, float]
    """Each branch's chance of being taken."""
    taken: str
    draw: Draw


def draw_action(
    decision: str,
    consensus: Mapping[str, float | None],
    *,
    higher_is_better: bool,
    explore: float,
    seed: str,
    public_value: str | None = None,
) -> DrawnAction:
    """Draw the action to take. Forecasters must not know the result in advance, so keep the seed until the close.

    `consensus` has one number for each branch, such as the chance of YES or the median, or None if nobody answered.

    >>> plans = {"hire": 0.8, "outsource": 0.45}
    >>> draw_action("launch", plans, higher_is_better=True, explore=0.1, seed="spring 2027")[:2]
    ({'hire': 0.9, 'outsource': 0.1}, 'hire')
    """
    tickets = _tickets(consensus, higher_is_better, explore)
    drawn = draw(tickets, seed, public_value=public_value, label=f"decision {decision}")
    return DrawnAction(_as_chances(tickets), drawn.winner, drawn)


def action_chances(
    consensus: Mapping[str, float | None], *, higher_is_better: bool, explore: float
) -> dict[str, float]:
    """The chances with which `draw_action` draws."""
    return _as_chances(_tickets(consensus, higher_is_better, explore))


def check_explore(explore: float, branches: int) -> None:
    if branches < 2:
        raise InputError(f"A decision needs at least two actions to choose from, and this one has {branches}.")
    if not (isinstance(explore, Real) and LEAST_EXPLORE <= explore <= 1 / branches):
        raise InputError(
            f"Explore is {explore!r}. It is the chance that each of the {branches} actions keeps, so give a number "
            f"from {LEAST_EXPLORE:f} to 1/{branches}."
        )


def price_of_exploring(explore: float, branches: int) -> str:
    """What an organiser gives up for honest forecasts on a decision.

    >>> print(price_of_exploring(0.1, 2))  # doctest: +NORMALIZE_WHITESPACE
    An action other than the forecasters' favourite will be taken 10% of the time.
    On average, each action's question counts for 10% of an ordinary question.
    """
    check_explore(explore, branches)
    return (
        f"An action other than the forecasters' favourite will be taken {100 * explore * (branches - 1):.3g}% of the "
        f"time. On average, each action's question counts for {100 * explore:.3g}% of an ordinary question."
    )


def _tickets(consensus: Mapping[str, float | None], higher_is_better: bool, explore: float) -> dict[str, int]:
    check_explore(explore, len(consensus))
    sign = 1 if higher_is_better else -1
    merits = {name: sign * value for name, value in consensus.items() if value is not None and value == value}
    # A tie goes to the first by name. Sharing it would raise the smallest chance, and with it what the decision
    # counts for, so that forecasters could gain by arranging a tie.
    favourite = max(sorted(merits), key=merits.__getitem__, default=min(consensus))
    each = int(Fraction(str(float(explore))) * TICKETS)
    return {name: TICKETS - each * (len(consensus) - 1) if name == favourite else each for name in consensus}


def _as_chances(tickets: Mapping[str, int]) -> dict[str, float]:
    return {name: held / TICKETS for name, held in tickets.items()}
