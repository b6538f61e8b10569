"""Everything that changes a tournament. The API and the pages both come through here."""

import asyncio
import secrets
from collections.abc import Sequence
from typing import Any

from truthcast import __version__
from truthcast._runtime.compiled import compiling
from truthcast.contest.live.payouts import checked_terms, payouts_of
from truthcast.errors import InputError
from truthcast.ledger.entries import Fields, canonical, seal, sha256
from truthcast.ledger.protocol import admit, check_finalising, checked_outcome, checked_probability
from truthcast.ledger.reading import Ledger
from truthcast.ledger.state import Conflict, State, Unknown
from truthcast.prizes.money import to_cents
from truthcast.server import bodies, limits
from truthcast.server.service import Call, new_token
from truthcast.server.store import Row
from truthcast.server.writer import Answer, Retry, Stage, Turn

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
        "name": body.name,
        "scoring": body.model_dump(include={"learner", "rate", "rule", "pool", "timing", "overlap"}),
        "sealed": body.sealed,
        "prize": checked_terms(rule=body.rule, **body.prize.model_dump()),
        "seed_commitment": sha256(seed),
    }
    retry = _retry(call, "organiser", ["create", body.model_dump()])
    (row,) = await call.service.writer.write(tournament, lambda turn: [turn.append("rules", rules, secret=seed)], retry)
    return row


async def issue_tokens(call: Call, kind: str, names: Sequence[str]) -> list[tuple[Row, str]]:
    """Invite or reissue. A token is shown once and never stored, so no idempotency key can repeat the answer."""
    if not 1 <= len(names) <= limits.BULK:
        raise InputError(f"Give from 1 to {limits.BULK:,} names.")
    tokens = [new_token() for _ in names]

    def stage(turn: Turn) -> Answer:
        pairs = zip(names, tokens, strict=True)
        return [turn.append(kind, {"forecaster": name}, secret=sha256(token)) for name, token in pairs]

    return list(zip(await call.service.writer.write(call.state.id, stage), tokens, strict=True))


def name_of(call: Call, forecaster: int) -> str:
    if not 1 <= forecaster <= len(call.state.members):
        raise Unknown(f"There is no forecaster with the id {forecaster} in this tournament.")
    return list(call.state.members)[forecaster - 1]


async def revoke(call: Call, name: str) -> Row:
    return await _organise(call, "revoke", {"forecaster": name})


async def add_question(call: Call, body: bodies.NewQuestion) -> Row:
    return await _organise(call, "question", body.model_dump())


async def publish(call: Call, body: bodies.Publication) -> Row:
    return await _organise(call, "publish", body.model_dump())


async def close(call: Call) -> Row:
    question = call.question.id

    def stage(turn: Turn) -> Answer:
        closed_by = turn.state.questions[question].closed_by
        return [closed_by or turn.append("close", {"questions": [question]})]

    return await _one(call, ["close", question], stage)


async def settle(call: Call, kind: str, outcome: Any = None, reason: str | None = None) -> Row:
    """Resolve, annul or correct. Asking for the outcome that already stands repeats its receipt."""
    question = call.question.id
    if outcome == "annulled" and outcome not in (call.question.options or ()):  # as in a file of outcomes
        kind, outcome = "annul" if kind == "resolve" else kind, None
    fields: Fields = {"question": question} if reason is None else {"question": question, "reason": reason}
    if kind != "annul":
        fields["outcome"] = None if outcome is None else checked_outcome(call.question, outcome)

    def stage(turn: Turn) -> Answer:
        asked = turn.state.questions[question]
        if asked.verdicts and asked.outcome == fields.get("outcome"):
            return [asked.verdicts[-1]]
        return [turn.append(kind, fields)]

    return await _one(call, [kind, fields], stage)


async def submit(call: Call, forecasts: Sequence[tuple[str, Any]]) -> list[Row]:
    """Record all of the forecasts or none; None withdraws. What stands already repeats its receipt."""
    state, name = call.state, str(call.forecaster)
    said = {
        question: None if probability is None else checked_probability(state.question(question), probability)
        for question, probability in forecasts
    }
    if len(said) < len(forecasts):
        raise InputError("A question appears twice. Give each once.")
    if len(said) > 1:
        call.charge(len(said) - 1)

    def stage(turn: Turn) -> Answer:
        if len(said) > 1:  # refusing before any is staged spares the writer a rollback
            for question, probability in said.items():
                if not _repeated(turn.state, question, name, probability):
                    kind, fields, _ = _drafted(question, name, probability)
                    admit(turn.state, turn.time, kind, fields)
        return [_stand(turn, question, name, probability) for question, probability in said.items()]

    return await call.service.writer.write(state.id, stage, _retry(call, f"{state.id} {name}", said))


async def finalise(call: Call, body: bodies.Finalisation) -> Row:
    """The payouts are worked out away from the writer, and recorded only if no outcome changed meanwhile."""
    state, seed, store = call.state, call.contest.seed, call.service.store
    cents = state.rules["prize"]["purse_cents"] if body.purse is None else to_cents(body.purse, "The purse")
    value = check_finalising(state, cents, body.public_value)
    fields: Fields = {"seed": seed, "public_value": value, "purse_cents": cents, "payouts": {}}
    frozen = state.copy()

    def pay() -> dict[str, int]:
        entries = [row.entry() for page in store.pages(frozen.id, 0, frozen.length) for row in page]
        with compiling(False):
            return payouts_of(Ledger(frozen, entries), seed, value, cents)

    if state.prize is None:
        fields["payouts"] = await asyncio.to_thread(pay)

    def stage(turn: Turn) -> Answer:
        if (len(turn.state.questions), turn.state.corrections) != (len(frozen.questions), frozen.corrections):
            raise Conflict("The tournament changed while the prize was being worked out. Check it, and try again.")
        return [turn.append("finalise", fields)]

    return await _one(call, ["finalise", cents, value], stage)


def _stand(turn: Turn, question: str, name: str, probability: Any) -> Row | int:
    if earlier := _repeated(turn.state, question, name, probability):
        return earlier
    kind, fields, revealed = _drafted(question, name, probability)
    return turn.append(kind, fields, revealed=revealed)


def _repeated(state: State, question: str, name: str, probability: Any) -> int | None:
    standing = state.questions[question].standing.get(name)
    return standing.n if standing and standing.probability == probability else None


def _drafted(question: str, name: str, probability: Any) -> tuple[str, Fields, Fields | None]:
    if probability is None:
        return "withdraw", {"question": question, "forecaster": name}, None
    revealed = {"probability": probability, "salt": secrets.token_hex(16)}
    return "forecast", {"question": question, "forecaster": name, "seal": seal(revealed)}, revealed


async def _organise(call: Call, kind: str, fields: Fields) -> Row:
    return await _one(call, [kind, fields], lambda turn: [turn.append(kind, fields)])


async def _one(call: Call, request: object, stage: Stage) -> Row:
    (row,) = await call.service.writer.write(call.state.id, stage, _retry(call, call.state.id, request))
    return row


def _retry(call: Call, actor: str, request: object) -> Retry | None:
    return Retry(sha256(canonical([actor, call.key])), sha256(canonical(request))) if call.key else None
