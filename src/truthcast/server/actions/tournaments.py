"""Creating a tournament, publishing it, and paying its prize."""

import secrets

from truthcast import __version__
from truthcast.contest.live.payouts import cents_paid, checked_terms, last_close_counted, prize_of
from truthcast.errors import InputError
from truthcast.ledger.admission import paying
from truthcast.ledger.entries import Fields, sha256
from truthcast.ledger.refusals import Conflict
from truthcast.server import bodies, limits
from truthcast.server.actions.writing import append, retry, write_one
from truthcast.server.service import Call
from truthcast.server.store import Row
from truthcast.server.views.prizes import basis_of, purse_in_cents
from truthcast.server.writer import Turn

_ID_LETTERS = "bcdfghjkmnpqrstvwxz"
"""No vowels and no digits, so an id is never a word, a date or a number."""


async def create_tournament(call: Call, body: bodies.NewTournament) -> Row:
    contests = call.service.registry.contests
    if len(contests) >= limits.TOURNAMENTS:
        raise Conflict(f"A server holds at most {limits.TOURNAMENTS:,} tournaments.")
    tournament, seed = "".join(secrets.choice(_ID_LETTERS) for _ in range(8)), secrets.token_hex(32)
    if tournament in contests:
        return await create_tournament(call, body)
    rules = {
        "software": __version__,
        "tournament": tournament,
        **body.model_dump(include={"name", "sealed", "organiser_sees_consensus", "drift"}),
        "scoring": body.model_dump(include={"learner", "rate", "rule", "pool", "timing"}),
        "prize": checked_terms(rule=body.rule, **body.prize.model_dump()),
        "seed_commitment": sha256(seed),
    }
    repeat = retry(call, ["create", body.model_dump()], "organiser")
    (row,) = await call.service.writer.write(
        tournament, lambda turn: [turn.append("rules", rules, secret=seed)], repeat
    )
    return row


async def publish(call: Call, body: bodies.Publication) -> Row:
    return await append(call, "publish", body.model_dump())


async def finalise(call: Call, body: bodies.Finalisation) -> Row:
    """The payouts are worked out away from the writer, and recorded only if nothing that they rest on has changed."""
    state, seed, cents = call.state, call.contest.seed, purse_in_cents(call.state, body.purse)
    cut = paying.cut_off(state, call.now)
    paying.check_outcomes_known(cut.waiting if state.prize is None else [])
    value, basis = paying.checked_purse_and_value(state, cents, body.public_value), basis_of(state, cut)
    fields: Fields = {"seed": seed, "public_value": value, "purse_cents": cents, "as_of": cut.as_of}
    if state.prize is None:  # otherwise this is a repeat, or the writer refuses it
        if body.head not in (None, basis):
            raise Conflict("The payouts may have changed since that preview. Look at them again before you finalise.")
        _check_something_counts(cut, bool(state.competitors()))
        rules, as_of = state.rules, last_close_counted(cut)
        paid = await call.contest.scores.compute(lambda panel: prize_of(panel, rules, as_of, cents or 0, seed, value))
        fields["payouts"] = cents_paid(paid)

    def stage(turn: Turn) -> Row:
        paying.check_not_finalised(turn.state)
        if basis_of(turn.state, paying.cut_off(turn.state, turn.time)) != basis:
            raise Conflict("The tournament changed while the prize was being worked out. Check it, and try again.")
        return turn.append("finalise", fields)

    return await write_one(call, ["finalise", cents, value], stage)


def _check_something_counts(cut: paying.CutOff, anyone_answered: bool) -> None:
    if not cut.counted and cut.left_out:
        raise Conflict("No question with an outcome has reached its scheduled close, so nothing can be paid yet.")
    if not (cut.counted and anyone_answered):
        raise InputError("No question that anyone answered has an outcome, so there is nothing to pay on.")
