"""How an action hands its entries to the writer."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from truthcast.errors import InputError
from truthcast.ledger.entries import Fields, canonical, sha256
from truthcast.ledger.refusals import Problems
from truthcast.server import limits
from truthcast.server.service import Call
from truthcast.server.store import Row
from truthcast.server.writer import Answer, Retry, Turn

T = TypeVar("T")


async def append(call: Call, kind: str, fields: Fields) -> Row:
    return await write_one(call, [kind, fields], lambda turn: turn.append(kind, fields))


async def write_one(call: Call, request: object, stage: Callable[[Turn], Row | int]) -> Row:
    """`request` is what the caller asked for, by which a repeat under the same idempotency key is recognised."""
    (row,) = await call.service.writer.write(call.state.id, lambda turn: [stage(turn)], retry(call, request))
    return row


async def write_all(
    call: Call, items: Sequence[T], stage: Callable[[Turn, T], Row | int], repeat: Retry | None
) -> list[Row]:
    """Record every item or none. If any is refused, the rest are still tried, so that each problem is reported."""
    if not 1 <= len(items) <= limits.BULK:
        raise InputError(f"Give from 1 to {limits.BULK:,} at a time.")

    def stage_all(turn: Turn) -> Answer:
        answer, refusals = [], []
        for index, item in enumerate(items):
            try:
                answer.append(stage(turn, item))
            except InputError as error:
                refusals.append((index, error))
        if refusals:
            raise Problems(refusals)
        return answer

    return await call.service.writer.write(call.state.id, stage_all, repeat)


def retry(call: Call, request: object, actor: str | None = None) -> Retry | None:
    """Keys are kept apart by `actor`, which is by default the tournament's organiser."""
    if not call.key:
        return None
    return Retry(sha256(canonical([actor or call.state.id, call.key])), sha256(canonical(request)))
