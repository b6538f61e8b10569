"""Inviting forecasters, and mending mistakes about them."""

from collections.abc import Sequence

from truthcast.errors import InputError
from truthcast.ledger.entries import sha256
from truthcast.ledger.refusals import Conflict, Unknown
from truthcast.ledger.text import folded
from truthcast.server.actions.writing import append, retry, write_all, write_one
from truthcast.server.service import Call, new_token
from truthcast.server.store import Row
from truthcast.server.writer import Turn


async def issue_tokens(call: Call, kind: str, names: Sequence[str]) -> list[tuple[Row, str]]:
    """Invite or reissue, for all of the names or none.

    A token is shown once and never stored, so a repeat under one idempotency key cannot show it again. It is refused,
    and the tokens of the first request keep working.
    """
    tokens, seen = [new_token() for _ in names], set()

    def stage(turn: Turn, item: tuple[str, str]) -> Row:
        name, token = item
        if folded(name) in seen:
            raise InputError(f"{name.strip()!r} is in this list twice. If they are two people, tell their names apart.")
        seen.add(folded(name))
        return turn.append(kind, {"forecaster": name}, secret=sha256(token))

    rows = await write_all(call, list(zip(names, tokens, strict=True)), stage, retry(call, [kind, list(names)]))
    if rows[0].secret != sha256(tokens[0]):
        raise Conflict("This was done already, and the links that were shown then still work. They are not stored.")
    return list(zip(rows, tokens, strict=True))


def name_of(call: Call, forecaster: int) -> str:
    if not 1 <= forecaster <= len(call.state.roster):
        raise Unknown(f"There is no forecaster with the id {forecaster} in this tournament.")
    return call.state.roster[forecaster - 1].name


async def revoke(call: Call, name: str) -> Row:
    return await append(call, "revoke", {"forecaster": name})


async def rename(call: Call, name: str, new_name: str) -> Row:
    fields = {"forecaster": name, "name": new_name}
    request = ["rename", call.state.member(name).id, new_name]  # a repeat finds them under the new name
    return await write_one(call, request, lambda turn: turn.append("rename", fields))


async def exclude(call: Call, name: str, reason: str) -> Row:
    return await append(call, "exclude", {"forecaster": name, "reason": reason})


async def readmit(call: Call, name: str, reason: str = "") -> Row:
    return await append(call, "readmit", {"forecaster": name, "reason": reason})
