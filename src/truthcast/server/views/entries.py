"""The ledger itself: whole, one forecaster's receipts, and the organiser's changes."""

import asyncio
import json
from collections.abc import Iterator

from truthcast.ledger.changes import change_document
from truthcast.ledger.entries import Fields
from truthcast.server import limits
from truthcast.server.service import Call
from truthcast.server.store import Row


async def history(call: Call, question: str | None, before: int | None, limit: int) -> list[Fields]:
    """The viewer's own receipts, newest first."""
    state = call.state
    if question is not None:
        state.question(question)
    stop = state.length if before is None else max(min(before, state.length), 0)
    rows = await asyncio.to_thread(call.service.store.history, state.id, _invited_as(call), question, stop, limit)
    return [json.loads(row.receipt) for row in rows]


async def changes(
    call: Call, question: str | None = None, before: int | None = None, limit: int | None = None
) -> list[Fields]:
    """Every outcome and every mend by the organiser, newest first, or those that concern one question."""
    state = call.state
    chosen = [
        change
        for change in reversed(state.changes)
        if (question is None or question in change.questions) and (before is None or change.n < before)
    ]
    return [change_document(state, change) for change in chosen[:limit]]


def export(call: Call) -> Iterator[str]:
    """The ledger up to now, the same for every reader. What is sealed now stays so, however long this takes."""
    call.charge(limits.EXPORT_COST)
    sealed, pages = call.state.sealed_questions(), call.service.store.pages(call.state.id, 0, call.state.length)
    return ("".join(f"{row.line if row.question in sealed else row.receipt}\n" for row in page) for page in pages)


def own_receipts(call: Call) -> Iterator[str]:
    call.charge(limits.EXPORT_COST)
    store, tournament, name = call.service.store, call.state.id, _invited_as(call)

    def pages(before: int) -> Iterator[list[Row]]:
        while page := store.history(tournament, name, None, before, limits.API_ROWS):
            yield page
            before = page[-1].n

    return ("".join(f"{row.receipt}\n" for row in page) for page in pages(call.state.length))


def _invited_as(call: Call) -> str:
    assert call.member is not None
    return call.member.invited_as
