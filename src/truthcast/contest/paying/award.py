"""From forecasts, outcomes and a purse to who is paid what."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from truthcast._runtime.wording import counted, listed
from truthcast.contest.loading import load_panel
from truthcast.contest.notes import closed_by_outcome, on_closes, on_wide_ranges
from truthcast.contest.paying.cut_off import cut_off
from truthcast.contest.paying.payouts import Prize
from truthcast.engine import defaults
from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.ledger.marker import is_ledger
from truthcast.prizes.base import PrizeNote, shares_of
from truthcast.prizes.draws import Urn
from truthcast.prizes.methods import Terms, methods_with, terms_of
from truthcast.prizes.money import Money, apportion, to_cents
from truthcast.prizes.scores import Scores
from truthcast.prizes.squared import above_floor
from truthcast.questions.kinds import Kind
from truthcast.scoring.rules import LossFunction, Rule


def prize(
    forecasts: Any,
    outcomes: Any = None,
    *,
    purse: Money | None = None,
    method: str | None = None,
    seed: str | None = None,
    public_value: str | None = None,
    rate: float | None = None,
    floor: Money | None = None,
    rule: str | Rule | LossFunction | None = None,
    drift: float = 0.0,
    timing: str = "auto",
    as_of: str | date | None = None,
    kind: str | Kind | None = None,
    levels: Sequence[float] | None = None,
    layout: Layout | None = None,
) -> Prize:
    """Pay out a purse on the resolved questions, in whole cents that sum to it.

    Args:
        forecasts: Anything that `run` takes.
        outcomes: As for `run`.
        purse: The amount to pay, with at most two decimals. It is required, unless a ledger names it.
        method: "compound", "wager", "softmax", "top" and "squared" split the purse; "elf" and "i-elf" draw one winner.
            By default "compound", but a live tournament's ledger is paid by its own rules, except for those given.
        seed: Published text that decides a lottery. Without it, a lottery gives the chances and pays nothing.
        public_value: A second input to the draw that nobody controls, from a source announced in advance.
        rate: How steeply a better score is rewarded. Under "compound" it is at most 1, and by default
            min(1, 10 / √(the questions' total weight)). Under "softmax" it is by default 0.25.
        floor: Under "squared", the least that anyone is paid; smaller amounts go to those above.
        rule: "brier", "log", "spherical" or your own loss. By default "brier", but "squared" uses "peer",
            Metaculus's peer score.
        drift: How far outcomes move towards the published chance, which every question that counts then needs.
        timing: As for `run`.
        as_of: Count only the questions scheduled to close by this date, which should be announced in advance.
            Without it, while some questions are open, the date is that of the last forecast or outcome.
        kind: As for `run`, and so are `levels` and `layout`. Numbers need a range: `kind_of(low=..., high=...)`.

    Raises:
        InputError: For any bad input, and when no question has resolved.

    >>> prize([[0.9, 0.5], [0.3, 0.6]], [1, 0], purse=100).amounts
    {0: Decimal('62.65'), 1: Decimal('37.35')}
    """
    if method is None and is_ledger(forecasts, outcomes):
        from truthcast.contest.live.inputs import prize_inputs

        given = {"rate": rate, "floor": floor, "rule": rule, "drift": drift, "as_of": as_of}
        panel, recorded = prize_inputs(forecasts, purse, timing, given | {"seed": seed, "public_value": public_value})
        return prize(panel, **recorded)
    if purse is None:
        raise InputError("Give the amount to pay, with --purse.")
    method = defaults.PRIZE if method is None else method
    terms, cents = terms_of(method, rule, rate, drift), to_cents(purse, "The purse")
    least, urn = _floor_cents(floor, terms, cents), _urn(seed, public_value)
    # The order of a choice's options sets the last bit of its sums, so it must not follow the order of the rows.
    layout = replace(layout or Layout(), option_order="name")
    panel = load_panel(forecasts, outcomes, timing=timing, layout=layout, kind=kind, levels=levels)
    due, waiting = cut_off(panel, as_of, layout)
    division = terms.divide(due)
    scores, tickets, shares = division.scores, division.tickets, division.shares
    caveats = panel.notes + on_closes(closed_by_outcome(due)) + on_wide_ranges(due, scores.scored)
    notes = [*map(PrizeNote, caveats), *waiting, *_who_and_what_counts(scores), *division.notes()]
    if least and tickets:
        tickets = above_floor(tickets, cents, least)
        shares = shares_of(tickets)
    draws, paid = [], None
    if not division.lottery:
        assert tickets is not None
        paid = apportion(cents, tickets)
        if urn:
            urn = None
            notes.append(PrizeNote(f"The seed was not used: {method} splits the purse and draws nothing."))
    elif urn:
        draws = division.draw(urn)
        paid = [cents if name == draws[-1].winner else 0 for name in scores.names]
    date_given = None if as_of is None else str(as_of)
    return Prize(terms, division, cents, least, shares, tickets, paid, urn, tuple(draws), tuple(notes), date_given)


def _floor_cents(floor: Money | None, terms: Terms, purse: int) -> int:
    if floor is None:
        return 0
    if not terms.method.takes_floor:
        raise InputError(
            f"Only {methods_with('takes_floor')} has a floor, because a floor rewards taking risks. "
            f"Leave it out for {terms.method.name}."
        )
    if (cents := to_cents(floor, "The floor")) > purse:
        raise InputError(f"The floor is {floor}, which is more than the purse. Lower it.")
    return cents


def _urn(seed: str | None, public_value: str | None) -> Urn | None:
    if seed is None and public_value is not None:
        raise InputError("A public value is hashed together with a seed. Give the seed too.")
    return None if seed is None else Urn(seed, public_value)


def _who_and_what_counts(scores: Scores) -> list[PrizeNote]:
    notes = []
    if unanswered := int(np.count_nonzero(scores.scored[scores.panel.sizes == 0])):
        finding = (
            f"The prize counts {counted(unanswered, 'resolved question')} that nobody answered, as skipped by all."
        )
        notes.append(PrizeNote(finding, "Remove from the outcomes any that were not part of the contest."))
    if absent := [name for name, count in zip(scores.names, scores.answered, strict=True) if not count]:
        finding = f"In the prize with a score of 0, having answered no question that counts: {listed(absent)}."
        notes.append(PrizeNote(finding, "To leave one out, use --ignore."))
    return notes
