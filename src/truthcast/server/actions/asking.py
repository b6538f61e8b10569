"""Adding, mending and deleting questions and decisions."""

import hmac
from collections.abc import Sequence

from truthcast.errors import InputError
from truthcast.ledger.admission import deciding
from truthcast.ledger.entries import Fields, sha256
from truthcast.ledger.protocol import admit
from truthcast.ledger.refusals import Conflict
from truthcast.server import bodies
from truthcast.server.actions.writing import append, retry, write_all, write_one
from truthcast.server.service import Call
from truthcast.server.store import Row
from truthcast.server.writer import Turn

NewItem = bodies.NewQuestion | bodies.NewDecision


async def add_question(call: Call, body: bodies.NewQuestion) -> Row:
    return await append(call, "question", body.model_dump(exclude_defaults=True))


async def add_decision(call: Call, body: bodies.NewDecision) -> Row:
    return await write_one(call, ["decision", body.model_dump()], lambda turn: _add(call, turn, body))


async def add_questions(call: Call, items: Sequence[NewItem]) -> list[Row]:
    """All or none. They open at one instant."""
    request = ["questions", [item.model_dump() for item in items]]
    return await write_all(call, items, lambda turn, item: _add(call, turn, item), retry(call, request))


def check_questions(call: Call, items: Sequence[NewItem]) -> list[str | None]:
    """Why each would be refused if it were added now, or None. Nothing is recorded."""

    def refusal(item: NewItem) -> str | None:
        try:
            admit(call.state, call.now, *_entry(call, item, deciding.next_id(call.state)))
        except InputError as error:
            return str(error)
        return None

    return list(map(refusal, items))


async def edit_question(call: Call, body: bodies.QuestionEdit) -> Row:
    question, fields = call.question.id, body.model_dump(exclude_none=True, exclude={"date_was_wrong"})

    def stage(turn: Turn) -> Row:
        if not body.date_was_wrong:
            return turn.append("edit", {"question": question, **fields})
        asked = turn.state.question(question)
        if asked.closed_at is None or body.closes_at is not None:
            raise Conflict(f"Either give {asked.quoted} a new close, or close it now and say that its date was wrong.")
        return turn.append("edit", {"question": question, **fields, "closes_at": asked.closed_at})

    return await write_one(call, ["edit", question, body.model_dump()], stage)


async def delete_question(call: Call, reason: str = "") -> Row:
    return await append(call, "delete", {"question": call.question.id, "reason": reason})


def decision_seed(call: Call, decision: str) -> str:
    """It comes from the tournament's seed, and tells nothing about that or about any other decision's."""
    return hmac.new(call.contest.seed.encode(), decision.encode(), "sha256").hexdigest()


def _add(call: Call, turn: Turn, item: NewItem) -> Row:
    return turn.append(*_entry(call, item, deciding.next_id(turn.state)))


def _entry(call: Call, item: NewItem, decision: str) -> tuple[str, Fields]:
    if isinstance(item, bodies.NewQuestion):
        return "question", item.model_dump()
    return "decision", item.model_dump() | {"seed_commitment": sha256(decision_seed(call, decision))}
