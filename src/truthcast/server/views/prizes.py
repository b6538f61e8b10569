"""The prize as it would be paid now. It is worked out once for each state of what it depends on."""

from truthcast._runtime.wording import counted
from truthcast.contest.live.inputs import paid_as_of
from truthcast.contest.live.payouts import last_close_counted, prize_of
from truthcast.contest.notes import on_wide_ranges
from truthcast.contest.paying.payouts import Prize
from truthcast.errors import InputError
from truthcast.ledger.admission.paying import CutOff, cut_off
from truthcast.ledger.admission.rules import prize_terms
from truthcast.ledger.entries import Fields, canonical, sha256, timestamp
from truthcast.ledger.state import State
from truthcast.prizes.money import Money, to_cents
from truthcast.questions.kinds import Number
from truthcast.questions.panel import Panel
from truthcast.server import bodies, limits
from truthcast.server.service import Call

NOMINAL_PURSE_CENTS = 10**8
"""Stands in for a purse that has not been announced, so that shares can be shown."""


def purse_in_cents(state: State, purse: Money | None) -> int | None:
    """The purse that is given, or else the one that was paid or announced."""
    announced: int | None = (state.prize or state.rules["prize"])["purse_cents"]
    return announced if purse is None else to_cents(bodies.bare_amount(purse), "The purse")


def basis_of(state: State, cut: CutOff) -> str:
    """Changes whenever the payouts could, and not with every forecast."""
    questions = [state.asked, len(cut.counted), len(cut.waiting), cut.as_of is None]
    return sha256(canonical([len(state.changes), questions, [member.id for member in state.competitors()]]))


async def prize_now(call: Call, purse: Money | None = None) -> Prize | None:
    """None while there is nothing to pay on. A lottery is drawn only once the tournament is finalised."""
    paid = await _prize(call, _cut_off(call), purse_in_cents(call.state, purse))
    return paid if isinstance(paid, Prize) else None


async def prize(call: Call, purse: Money | None = None) -> Fields:
    state, cut = call.state, _cut_off(call)
    method, cents = prize_terms(state.rules).method, purse_in_cents(state, None if state.prize else purse)
    document = {
        "method": method.name,
        "description": method.description,
        "lottery": method.lottery,
        "purse": None if cents is None else cents / 100,
        "finalised": state.prize is not None,
        "as_of": None if cut.as_of is None else timestamp(cut.as_of),
        "counted": len(cut.counted),
        "waiting": [question.id for question in cut.waiting],
        "left_out": [question.id for question in cut.left_out],
        "basis": basis_of(state, cut),
    }
    notes = _notes(state, cut)
    if not isinstance(paid := await _prize(call, cut, cents), Prize):
        return document | {"payouts": [], "notes": [*notes, paid] if paid else notes}
    amounts = paid.cents if paid.cents and cents is not None else [None] * len(paid.shares)
    payouts = [
        {"forecaster": name, "amount": None if amount is None else amount / 100, "cents": amount, "share": share}
        for name, amount, share in zip(paid.forecasters, amounts, paid.shares, strict=True)
    ]
    payouts.sort(key=lambda row: (-(row["cents"] or 0), -row["share"], row["forecaster"]))
    return document | {"payouts": payouts, "notes": [*notes, *paid.findings]}


async def range_notes(call: Call) -> tuple[str, ...]:
    """A warning if a number's range is so wide that it hardly counts. Sealed forecasts have no part in it."""
    state, scores = call.state, call.contest.scores
    if not any(isinstance(question.kind, Number) for question in state.questions.values()):
        return ()
    basis = len(state.changes), state.asked, len(state.open)
    return await scores.cached("ranges", basis, lambda: scores.compute(on_wide_ranges))


def _cut_off(call: Call) -> CutOff:
    return cut_off(call.state, call.now if call.state.prize is None else paid_as_of(call.state.prize))


async def _prize(call: Call, cut: CutOff, cents: int | None) -> Prize | str | None:
    """The prize; or why it could not be paid; or None if nothing counts yet."""
    state = call.state
    if not (cut.counted and state.competitors()):
        return None
    rules, as_of, final = state.rules, last_close_counted(cut), state.prize or {}
    terms = NOMINAL_PURSE_CENTS if cents is None else cents, final.get("seed"), final.get("public_value")

    def pay(panel: Panel) -> Prize | str:
        try:
            return prize_of(panel, rules, as_of, *terms)
        except InputError as error:
            return str(error)

    # Someone who tries other purses pays for the work, and does not push the tournament's own out of the cache.
    is_own = cents == purse_in_cents(state, None)
    if not is_own:
        call.charge(limits.EXPORT_COST)
    scores = call.contest.scores
    return await scores.cached(("prize", is_own), (basis_of(state, cut), terms), lambda: scores.compute(pay))


def _notes(state: State, cut: CutOff) -> list[str]:
    notes = [f"{member.name} is excluded: {member.excluded}" for member in state.roster if member.excluded is not None]
    if not cut.counted and (early := sum(question.outcome is not None for question in cut.left_out)):
        notes.append(
            f"Not counted yet, because the scheduled close has not come: {counted(early, 'question')} with an "
            "outcome. Counting only those that end early would reward saying yes."
        )
    return notes
