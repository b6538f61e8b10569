"""The prize of a ledger. The server previews and pays, and a verifier checks, through these same functions."""

from truthcast.contest.live.inputs import paid_as_of, recorded_terms
from truthcast.contest.paying.award import prize
from truthcast.contest.paying.payouts import Prize
from truthcast.errors import InputError
from truthcast.ledger.admission.paying import CutOff
from truthcast.ledger.entries import Fields
from truthcast.ledger.state import State
from truthcast.prizes.methods import terms_of
from truthcast.prizes.money import Money, from_cents, to_cents
from truthcast.prizes.scores import PEER
from truthcast.questions.panel import Panel


def checked_terms(method: str, rule: str, rate: float | None, purse: Money | None, public_source: str | None) -> Fields:
    """The prize as the rules record it, with every default spelled out."""
    terms = terms_of(method, None, rate)
    if public_source is not None and not terms.method.lottery:
        raise InputError(f"{method} splits the purse and draws nothing, so it has no use for a public value.")
    return {
        "method": method,
        "rule": PEER if terms.rule is None else rule,
        "rate": terms.rate,
        "purse_cents": None if purse is None else to_cents(purse, "The purse"),
        "public_source": public_source,
    }


def last_close_counted(cut: CutOff) -> int | None:
    """A date that selects the same questions as the cut-off's own, and stays the same until they change."""
    return None if cut.as_of is None else max((one.closes_at for one in cut.counted + cut.waiting), default=0)


def prize_of(
    panel: Panel,
    rules: Fields,
    as_of: int | None,
    purse_cents: int,
    seed: str | None = None,
    public_value: str | None = None,
) -> Prize:
    """Without the seed, a lottery gives the chances and draws nothing."""
    return prize(panel, purse=from_cents(purse_cents), **recorded_terms(rules, as_of, seed, public_value))


def finalised_prize(state: State, panel: Panel) -> Prize:
    """Worked out afresh on the terms of the entry that finalised the tournament."""
    entry = state.prize
    assert entry is not None
    return prize_of(panel, state.rules, paid_as_of(entry), entry["purse_cents"], entry["seed"], entry["public_value"])


def cents_paid(paid: Prize) -> dict[str, int]:
    return dict(zip(paid.forecasters, paid.cents or (), strict=True))


def prize_document(rules: Fields, finalised: Fields | None) -> Fields:
    """The terms and, once the tournament is finalised, the seed and the payouts, largest first."""
    terms = {**rules["prize"], "seed_commitment": rules["seed_commitment"], **(finalised or {})}
    cents, paid = terms.pop("purse_cents"), terms.pop("payouts", None)
    payouts = paid and [
        {"forecaster": name, "amount": paid[name] / 100, "cents": paid[name]}
        for name in sorted(paid, key=lambda name: (-paid[name], name))
    ]
    purse = None if cents is None else cents / 100
    return {"seed": None, "public_value": None, "as_of": None, **terms, "purse": purse, "payouts": payouts}
