"""Everything that is read, as JSON documents. The API and the pages both come through here, and so does sealing."""

import asyncio
import json
from collections.abc import Iterator, Sequence

from truthcast.contest.live.payouts import prize_document
from truthcast.contest.live.standings import Standings
from truthcast.ledger.entries import Fields, timestamp
from truthcast.ledger.state import Question, State
from truthcast.server import limits
from truthcast.server.limits import Refused
from truthcast.server.service import Call
from truthcast.server.store import Row


def tournaments(call: Call) -> list[Fields]:
    states = [contest.state for contest in call.service.registry.contests.values()]
    states.sort(key=lambda state: -state.time)
    return [tournament(state, call.viewer.seats.get(state.id)) for state in states if call.viewer.may_read(state)]


def tournament(state: State, forecaster: str | None) -> Fields:
    return {
        "id": state.id,
        **{name: state.rules[name] for name in ("name", "scoring", "sealed")},
        "prize": prize_document(state.rules, state.prize),
        "published": state.published,
        "finalised": state.prize is not None,
        "questions": len(state.questions),
        "open": len(state.open),
        "forecasters": len(state.members),
        "entries": state.length,
        "head": state.head,
        "you": forecaster,
    }


def forecasters(call: Call) -> list[Fields]:
    return [{"id": one.id, "name": one.name, "revoked": one.revoked} for one in call.state.members.values()]


async def leaderboard(call: Call) -> Fields:
    def document(standings: Standings) -> Fields:
        return {"leaderboard": standings.tournament.leaderboard.to_dicts(), "notes": standings.tournament.notes}

    return await call.contest.scores.read(document)


async def notes(call: Call) -> tuple[str, ...]:
    return await call.contest.scores.read(lambda standings: standings.tournament.notes)


async def questions(call: Call, chosen: Sequence[Question]) -> list[Fields]:
    documents = [_question(call, question) for question in chosen]
    if shown := [document for document in documents if not document["sealed"]]:
        names = [document["id"] for document in shown]
        consensus = await call.contest.scores.read(lambda standings: list(map(standings.tournament.consensus, names)))
        for document, chances in zip(shown, consensus, strict=True):
            document["consensus"] = chances
    return documents


async def last_forecasts(call: Call) -> list[Fields]:
    """Everyone's standing forecast on the question, once it is no longer sealed."""
    state, question = call.state, call.question.id
    if state.is_sealed(question):
        raise Refused(403, "Forecasts on this question are sealed until it closes.")
    rows = await asyncio.to_thread(call.service.store.latest, state.id, question, state.length)
    entries = sorted((row.entry() for row in rows), key=lambda entry: entry.body["forecaster"])
    return [
        {"forecaster": entry.body["forecaster"], "probability": said["probability"], "time": timestamp(entry.time)}
        for entry in entries
        if (said := entry.revealed)
    ]


async def history(call: Call, question: str | None, before: int | None, limit: int) -> list[Fields]:
    """The viewer's own receipts, newest first."""
    state = call.state
    if question is not None:
        state.question(question)
    stop = state.length if before is None else max(min(before, state.length), 0)
    rows = await asyncio.to_thread(call.service.store.history, state.id, str(call.forecaster), question, stop, limit)
    return [json.loads(row.receipt) for row in rows]


async def verdicts(call: Call) -> list[Fields]:
    numbers = list(call.question.verdicts)
    rows = await asyncio.to_thread(call.service.store.numbered, call.state.id, numbers) if numbers else []
    return [json.loads(row.line) for row in rows]


def export(call: Call) -> Iterator[str]:
    """The ledger up to now, the same for every reader. What is sealed now stays so, however long this takes."""
    call.charge(limits.EXPORT_COST)
    state = call.state
    sealed = {question for question in state.open if state.is_sealed(question)}
    pages = call.service.store.pages(state.id, 0, state.length)
    return ("".join(f"{row.line if row.question in sealed else row.receipt}\n" for row in page) for page in pages)


def own_receipts(call: Call) -> Iterator[str]:
    call.charge(limits.EXPORT_COST)
    store, tournament, name = call.service.store, call.state.id, str(call.forecaster)

    def pages(before: int) -> Iterator[list[Row]]:
        while page := store.history(tournament, name, None, before, limits.API_ROWS):
            yield page
            before = page[-1].n

    return ("".join(f"{row.receipt}\n" for row in page) for page in pages(call.state.length))


def _question(call: Call, question: Question) -> Fields:
    own = question.standing.get(call.forecaster or "")
    times = {
        "opened_at": question.opened_at,
        "closes_at": question.closes_at,
        "expected_at": question.expected_at,
        "closed_at": question.closed_at,
        "resolved_at": question.settled_at,
    }
    return {
        "id": question.id,
        "title": question.title,
        "details": question.details,
        "options": question.options,
        "weight": question.weight,
        "status": question.status,
        **{name: None if time is None else timestamp(time) for name, time in times.items()},
        "outcome": question.outcome,
        "corrected": len(question.verdicts) > 1,
        "forecasters": question.forecasters,
        "sealed": call.state.is_sealed(question.id),
        "consensus": None,
        "yours": own.probability if own else None,
    }
