"""The prize of a ledger. The server pays, and a verifier checks, through these same functions."""

from truthcast.contest.paying.award import prize
from truthcast.errors import InputError
from truthcast.ledger.entries import Fields
from truthcast.ledger.panels import panel_of
from truthcast.ledger.reading import Ledger
from truthcast.prizes.methods import PEER, terms_of
from truthcast.prizes.money import Money, from_cents, to_cents


def checked_terms(method: str, rule: str, rate: float | None, purse: Money | None, public_source: str | None) -> Fields:
    """The prize as the rules record it, with every default spelled out."""
    terms = terms_of(method, None, rate)
    if public_source is not None and not terms.method.lottery:
        raise InputError(f"{method} splits the purse and draws nothing, so it has no use for a public value.")
    return {
        "method": method,
        "rule": PEER if terms.rule is None else rule,
        "rate": terms.rate if method == "softmax" else None,
        "purse_cents": None if purse is None else to_cents(purse, "The purse"),
        "public_source": public_source,
    }


def payouts_of(ledger: Ledger, seed: str, public_value: str | None, purse_cents: int) -> dict[str, int]:
    """Cents for each forecaster who forecast anything."""
    rules = ledger.state.rules
    terms = {name: rules["prize"][name] for name in ("method", "rule", "rate")}
    panel = panel_of(ledger.state, ledger.entries, rules["scoring"]["timing"])
    paid = prize(panel, purse=from_cents(purse_cents), seed=seed, public_value=public_value, **terms)
    return {name: to_cents(amount, "A payout") for name, amount in paid.amounts.items()}


def prize_document(rules: Fields, finalised: Fields | None) -> Fields:
    """The terms and, once the tournament is finalised, the seed and the payouts, largest first."""
    terms = {**rules["prize"], "seed_commitment": rules["seed_commitment"], **(finalised or {})}
    cents, paid = terms.pop("purse_cents"), terms.pop("payouts", None)
    payouts = paid and [
        {"forecaster": name, "amount": paid[name] / 100, "cents": paid[name]}
        for name in sorted(paid, key=lambda name: (-paid[name], name))
    ]
    purse = None if cents is None else cents / 100
    return {"seed": None, "public_value": None, **terms, "purse": purse, "payouts": payouts}
