"""From forecasts, outcomes and a purse to who is paid what."""

from datetime import date
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from truthcast._runtime.wording import counted, listed
from truthcast.contest.loading import load_panel
from truthcast.contest.paying.cut_off import cut_off
from truthcast.contest.paying.payouts import Prize
from truthcast.errors import InputError
from truthcast.prizes import event_lotteries
from truthcast.prizes.draws import PRIZE, Draw, Urn
from truthcast.prizes.methods import Terms, above_floor, shares_of, terms_of
from truthcast.prizes.money import Money, apportion, to_cents
from truthcast.prizes.scores import Scores
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    from truthcast.io.layout import Layout


def prize(
    forecasts: Any,
    outcomes: Any = None,
    *,
    purse: Money,
    method: str = "wager",
    seed: str | None = None,
    public_value: str | None = None,
    rate: float | None = None,
    floor: Money | None = None,
    rule: str | Rule | LossFunction | None = None,
    timing: str = "auto",
    as_of: str | date | None = None,
    layout: "Layout | None" = None,
) -> Prize:
    """Pay out a purse on the resolved questions, in whole cents that sum to it.

    Args:
        forecasts: Anything that `run` takes.
        outcomes: As for `run`.
        purse: The amount to pay, with at most two decimals.
        method: "wager", "softmax", "top" and "squared" split the purse; "elf" and "i-elf" draw one winner.
        seed: Published text that decides a lottery. Without it, a lottery gives the chances and pays nothing.
        public_value: A second input to the draw that nobody controls, from a source announced in advance.
        rate: How steeply "softmax" rewards a better score. By default 0.25.
        floor: Under "squared", the least that anyone is paid; smaller amounts go to those above.
        rule: "brier", "log", "spherical" or your own loss. By default "brier", but "squared" uses "peer",
            Metaculus's peer score.
        timing: As for `run`.
        as_of: Count only the questions scheduled to close by this date, which should be announced in advance.
            Without it, while some questions are open, the date is that of the last forecast or outcome.
        layout: As for `run`.

    Raises:
        InputError: For any bad input, and when no question has resolved.

    >>> prize([[0.9, 0.5], [0.3, 0.6]], [1, 0], purse=100).amounts
    {0: Decimal('56.38'), 1: Decimal('43.62')}
    """
    terms, cents = terms_of(method, rule, rate), to_cents(purse, "The purse")
    least, urn = _floor_cents(floor, method, cents), _urn(seed, public_value)
    panel = load_panel(forecasts, outcomes, timing=timing, layout=layout)
    scores = terms.scores(cut_off(panel, as_of, layout.date_order if layout else None))
    notes = [*scores.panel.notes, *_who_and_what_counts(scores)]
    if urn and not terms.method.lottery:
        urn = None
        notes.append(f"The seed was not used: {method} splits the purse and draws nothing.")
    if terms.method.tickets is None:
        tickets, (chances, margin) = None, event_lotteries.chances(scores)
        shares = chances.tolist()
    else:
        tickets = above_floor(terms.method.tickets(scores, terms.rate), cents, least)
        shares, margin = shares_of(tickets), 0.0
    if margin:
        notes.append(f"The chances are estimates, to within {margin:.2%} at 95%. The draw does not use them.")
    draws = _draws(scores, tickets, urn) if urn else []
    paid = _paid(terms, scores, cents, tickets, draws)
    date_given = None if as_of is None else str(as_of)
    return Prize(terms, scores, cents, least, shares, tickets, paid, urn, tuple(draws), tuple(notes), date_given)


def _floor_cents(floor: Money | None, method: str, purse: int) -> int:
    if floor is None:
        return 0
    if method != "squared":
        raise InputError(f"Only squared has a floor, because a floor rewards taking risks. Leave it out for {method}.")
    if (cents := to_cents(floor, "The floor")) > purse:
        raise InputError(f"The floor is {floor}, which is more than the purse. Lower it.")
    return cents


def _urn(seed: str | None, public_value: str | None) -> Urn | None:
    if seed is None and public_value is not None:
        raise InputError("A public value is hashed together with a seed. Give the seed too.")
    return None if seed is None else Urn(seed, public_value)


def _draws(scores: Scores, tickets: list[int] | None, urn: Urn) -> list[Draw]:
    if tickets is None:
        return event_lotteries.draw_all(scores, urn)
    return [urn.draw(PRIZE, scores.names, list(accumulate(tickets)))]


def _paid(terms: Terms, scores: Scores, cents: int, tickets: list[int] | None, draws: list[Draw]) -> list[int] | None:
    if draws:
        return [cents if name == draws[-1].winner else 0 for name in scores.names]
    return None if terms.method.lottery or tickets is None else apportion(cents, tickets)


def _who_and_what_counts(scores: Scores) -> list[str]:
    panel, notes = scores.panel, []
    if unanswered := int(np.count_nonzero(scores.worth[panel.sizes == 0])):
        notes.append(
            f"Unlike the leaderboard, the prize counts {counted(unanswered, 'resolved question')} that nobody "
            "answered, as skipped by all. Remove from the outcomes any that were not part of the contest."
        )
    if absent := [name for name, count in zip(scores.names, scores.answered, strict=True) if not count]:
        notes.append(
            f"In the prize with a score of 0, having answered no question that counts: {listed(absent)}. "
            "To leave one out, use --ignore."
        )
    return notes
