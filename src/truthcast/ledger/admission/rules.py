"""Entries about the whole tournament: its rules, the version of its ledger, and who may read it."""

import re
from typing import Any

from truthcast.engine import defaults
from truthcast.engine.settings import Settings
from truthcast.errors import InputError, choose
from truthcast.learners import LEARNERS
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields, plain_number
from truthcast.ledger.marker import FORMAT, VERSION
from truthcast.ledger.state import State
from truthcast.ledger.text import one_line
from truthcast.pools import POOLS
from truthcast.prizes.methods import Terms, terms_of
from truthcast.prizes.scores import PEER
from truthcast.scoring.rules import RULES


def rules(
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
    organiser_sees_consensus: bool = False,
    drift: float = 0,
) -> Fields:
    """The first entry: everything that is fixed before anyone forecasts."""
    if not re.fullmatch("[0-9a-f]{64}", seed_commitment):
        raise InputError("The seed commitment is not a SHA-256 hash.")
    given = dict(scoring)
    unused = {"overlap": int(given.pop("overlap"))} if version == 1 else {}
    optional = {"organiser_sees_consensus": bool(organiser_sees_consensus and sealed), "drift": plain_number(drift)}
    body = {
        "format": FORMAT,
        "version": int(version),
        "software": one_line("software version", software, limits.NAME),
        "tournament": one_line("tournament id", tournament, limits.NAME),
        "name": one_line("name", name, limits.NAME),
        "scoring": _scoring(drift, **given) | unused,
        "sealed": bool(sealed),
        "prize": _prize(**prize),
        "seed_commitment": seed_commitment,
        **{field: value for field, value in optional.items() if value},
    }
    prize_terms(body)
    return body


def prize_terms(rules: Fields) -> Terms:
    prize = rules["prize"]
    return terms_of(prize["method"], prize["rule"], prize["rate"], rules.get("drift", 0))


def upgrade(state: State, time: int, *, version: int, software: str) -> Fields:
    """It changes no rule. From here on, entries may use what the newer version added."""
    if version <= state.version:
        raise InputError(f"The ledger has version {state.version} already.")
    return {"version": int(version), "software": one_line("software version", software, limits.NAME)}


def publish(state: State, time: int, *, published: bool) -> Fields:
    return {"published": bool(published)}


def _scoring(drift: float, learner: str, rate: str | float | None, rule: str, pool: str, timing: str) -> Fields:
    """Every setting by name, so that a later change of defaults cannot rescore the tournament."""
    choose("timing", timing, dict.fromkeys(("average", "final")))
    # A name such as package.module:Class would make whoever verifies the ledger run that code.
    choose("learner", learner, LEARNERS)
    choose("rule", rule, RULES)
    choose("pool", pool, POOLS)
    if rate is None and learner == defaults.LEARNER:
        rate = LEARNERS[learner].default_rate
    if rate == "paper":
        raise InputError("The rate 'paper' needs the number of questions in advance. Give another, or a number.")
    settings = Settings(learner=learner, rate=rate, rule=rule, pool=pool, drift=drift)
    if timing == "average":
        settings.check_over_time()
    settings.start(None)  # refuses a learner that needs the contest's size in advance
    if settings.pool_type.draws:
        raise InputError(
            "A live tournament cannot use a learner or pool that draws one forecaster, because anyone who can "
            f"verify the ledger could foresee the draws. Use {defaults.LEARNER} with the pool {defaults.POOL}."
        )
    return {"learner": learner, "rate": _rate(rate), "rule": rule, "pool": pool, "timing": timing}


def _prize(method: str, rule: str, rate: float | None, purse_cents: int | None, public_source: str | None) -> Fields:
    choose("prize rule", rule, dict.fromkeys([*RULES, PEER]))
    return {
        "method": one_line("prize method", method, limits.NAME),
        "rule": rule,
        "rate": _rate(rate),
        "purse_cents": None if purse_cents is None else int(purse_cents),
        "public_source": None if public_source is None else one_line("public source", public_source, limits.TITLE),
    }


def _rate(rate: Any) -> Any:
    try:
        return plain_number(float(rate))
    except (TypeError, ValueError, OverflowError):
        return rate
