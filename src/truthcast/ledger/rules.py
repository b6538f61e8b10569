"""The first entry: everything that is fixed before anyone forecasts."""

import re
from typing import Any

from truthcast.contest.stream.tournament import Tournament
from truthcast.engine import defaults
from truthcast.errors import InputError, choose
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields, plain_number
from truthcast.ledger.marker import FORMAT, VERSION
from truthcast.ledger.state import State
from truthcast.ledger.text import one_line


def admit_rules(
    state: State,
    time: int,
    *,
    format: str = FORMAT,
    version: int = VERSION,
    software: str,
    tournament: str,
    name: str,
    scoring: Fields,
    sealed: bool,
    prize: Fields,
    seed_commitment: str,
) -> Fields:
    if not re.fullmatch("[0-9a-f]{64}", seed_commitment):
        raise InputError("The seed commitment is not a SHA-256 hash.")
    return {
        "format": FORMAT,
        "version": VERSION,
        "software": one_line("software version", software, limits.NAME),
        "tournament": one_line("tournament id", tournament, limits.NAME),
        "name": one_line("name", name, limits.NAME),
        "scoring": _scoring(**scoring),
        "sealed": bool(sealed),
        "prize": _prize(**prize),
        "seed_commitment": seed_commitment,
    }


def _scoring(learner: str, rate: str | float | None, rule: str, pool: str, timing: str, overlap: int) -> Fields:
    """Every setting by name, so that a later change of defaults cannot rescore the tournament."""
    choose("timing", timing, dict.fromkeys(("average", "final")))
    if rate is None and learner == defaults.LEARNER:
        rate = defaults.RATE
    if rate == "paper":
        raise InputError("The rate 'paper' needs the number of questions in advance. Give another, or a number.")
    if type(overlap) is not int or not 1 <= overlap <= limits.QUESTIONS:
        raise InputError(f"The overlap is {overlap!r}. Give a whole number from 1 to {limits.QUESTIONS:,}.")
    settings = Tournament(learner=learner, rate=rate, rule=rule, pool=pool, timing=timing).settings
    if settings.pool_type.draws:
        raise InputError(
            "A live tournament cannot use a learner or pool that draws one forecaster, because anyone who can "
            f"verify the ledger could foresee the draws. Use {defaults.LEARNER} with the pool {defaults.POOL}."
        )
    return {"learner": learner, "rate": _rate(rate), "rule": rule, "pool": pool, "timing": timing, "overlap": overlap}


def _prize(method: str, rule: str, rate: float | None, purse_cents: int | None, public_source: str | None) -> Fields:
    """The shape alone: `audit.payouts.checked_terms` knows which methods and amounts exist."""
    return {
        "method": one_line("prize method", method, limits.NAME),
        "rule": one_line("prize rule", rule, limits.NAME),
        "rate": _rate(rate),
        "purse_cents": None if purse_cents is None else int(purse_cents),
        "public_source": None if public_source is None else one_line("public source", public_source, limits.TITLE),
    }


def _rate(rate: Any) -> Any:
    try:
        return plain_number(float(rate))
    except (TypeError, ValueError, OverflowError):
        return rate
