"""Closing questions, recording what happened, and recording which action a decision takes."""

from collections.abc import Sequence
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger.admission import deciding
from truthcast.ledger.admission.settling import checked_outcome
from truthcast.ledger.entries import Fields
from truthcast.ledger.records import LedgerQuestion, Outcome
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.text import stated_reason
from truthcast.server import bodies
from truthcast.server.actions.asking import decision_seed
from truthcast.server.actions.writing import retry, write_all, write_one
from truthcast.server.service import Call
from truthcast.server.store import Row
from truthcast.server.writer import Turn

WRONG_DATE = "The scheduled date was wrong."


async def close(call: Call, date_was_wrong: bool = False) -> Row:
    question = call.question.id

    def stage(turn: Turn) -> Row | int:
        closing = _close(turn, question)
        if date_was_wrong:
            _mend_date(turn, question)
        return closing

    return await write_one(call, ["close", question, *["date was wrong"] * date_was_wrong], stage)


async def resolve(call: Call, body: bodies.Resolution) -> Row:
    """Asking for the outcome that already stands repeats its receipt."""
    question = call.question.id
    published = await _published_by_default(call, [question])
    request = ["resolve", {"question": question, **body.model_dump(exclude_defaults=True)}]
    return await write_one(call, request, lambda turn: _settle(turn, question, body, published))


async def annul(call: Call, reason: str = "") -> Row:
    question = call.question.id
    request = ["annul", {"question": question, "reason": reason}]
    return await write_one(call, request, lambda turn: _annul(turn, question, reason))


async def resolve_many(call: Call, items: Sequence[bodies.OutcomeItem]) -> list[Row]:
    """All or none, at one instant."""
    published, seen = await _published_by_default(call, [item.question for item in items]), set()

    def stage(turn: Turn, item: bodies.OutcomeItem) -> Row | int:
        if item.question in seen:
            raise InputError(f"{turn.state.question(item.question).quoted} is in this list twice. Give it once.")
        seen.add(item.question)
        return _settle(turn, item.question, item, published)

    return await write_all(call, items, stage, retry(call, ["outcomes", [item.model_dump() for item in items]]))


async def correct(call: Call, outcome: Any, reason: str = "", published: float | None = None) -> Row:
    """None annuls. A correction that changes nothing is refused, unless it repeats the last one word for word."""
    question, corrected = call.question.id, _read(call.question, outcome)
    by_default = await _published_by_default(call, [question])
    fields: Fields = {"question": question, "reason": reason, "outcome": corrected}

    def stage(turn: Turn) -> Row | int:
        asked = turn.state.question(question)
        repeats = (asked.outcome, asked.reason) == (corrected, stated_reason(reason))
        if len(asked.verdicts) > 1 and repeats and published in (None, asked.published):
            return asked.verdicts[-1]
        shown = next((one for one in (published, asked.published) if one is not None), by_default.get(question))
        return turn.append("correct", fields | {"published": shown})

    return await write_one(call, ["correct", fields, *[published] * (published is not None)], stage)


async def decide(call: Call, decision: str, action: str | None = None) -> Row:
    """Close the decision's questions if they are open, and record the action: the one given, or the one drawn."""
    asked = call.state.decision(decision)
    deciding.check_action(asked, action)
    branch, fields = next(iter(asked.branches.values())), dict[str, Any](decision=decision, action=action)
    changes = None
    if asked.choice == "drawn" and asked.is_pending:
        await call.service.writer.write(call.state.id, lambda turn: [_close(turn, branch)])
        changes = len(call.state.changes)
        merits = await call.contest.scores.read(lambda standings: standings.merits(decision))
        fields |= {"seed": decision_seed(call, decision), "consensus": merits}

    def stage(turn: Turn) -> Row:
        deciding.check_pending(turn.state.decision(decision))
        if changes not in (None, len(turn.state.changes)):
            raise Conflict("The tournament changed while the consensus was being worked out. Try again.")
        _close(turn, branch)
        return turn.append("decide", fields)

    return await write_one(call, ["decide", decision, action], stage)


def _close(turn: Turn, question: str) -> Row | int:
    asked = turn.state.question(question)
    return asked.closed_by or turn.append("close", {"questions": [one.id for one in turn.state.together(asked)]})


def _mend_date(turn: Turn, question: str) -> None:
    """Bring the scheduled close forward to the real one, so that the question counts in full."""
    asked = turn.state.questions[question]
    if asked.closed_at != asked.closes_at:
        turn.append("edit", {"question": question, "closes_at": asked.closed_at, "reason": WRONG_DATE})


def _settle(turn: Turn, question: str, body: bodies.Resolution, published: dict[str, float]) -> Row | int:
    asked = turn.state.question(question)
    outcome = _read(asked, body.outcome)
    if outcome is None:
        return _annul(turn, question, body.reason)
    if body.reason.strip():
        raise InputError(f"A reason is recorded only when annulling. Leave it out for {asked.quoted}.")
    shown = published.get(question) if body.published is None else body.published
    if asked.outcome == outcome and body.published in (None, asked.published):
        answer: Row | int = asked.verdicts[-1]
    else:
        answer = turn.append("resolve", {"question": question, "outcome": outcome, "published": shown})
    if body.date_was_wrong:
        _mend_date(turn, question)
    return answer


def _annul(turn: Turn, question: str, reason: str) -> Row | int:
    asked = turn.state.question(question)
    if asked.status == "annulled" and stated_reason(reason) in ("", asked.reason):
        return asked.verdicts[-1]
    return turn.append("annul", {"question": question, "reason": reason})


def _read(question: LedgerQuestion, outcome: Any) -> Outcome:
    annuls = outcome is None or (outcome == "annulled" and outcome not in (question.kind.options or ()))
    return None if annuls else checked_outcome(question, outcome)


async def _published_by_default(call: Call, questions: list[str]) -> dict[str, float]:
    """Under drift, each question's consensus. If nobody answered, no value can affect anyone's pay."""
    if not call.state.drift:
        return {}
    names = [name for name in questions if name in call.state.questions]
    found = await call.contest.scores.read(lambda standings: list(map(standings.tournament.consensus, names)))
    return {name: chance if isinstance(chance, float) else 0.5 for name, chance in zip(names, found, strict=True)}
