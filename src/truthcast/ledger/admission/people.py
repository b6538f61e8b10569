"""Entries about forecasters."""

from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields
from truthcast.ledger.records import Member
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import folded, one_line, stated_reason


def invite(state: State, time: int, *, forecaster: str) -> Fields:
    name = one_line("name", forecaster, limits.NAME)
    if twin := state.spellings.get(folded(name)):
        raise Conflict(f"{_known_as(twin, name)} has been invited already. Give them a new link, or use another name.")
    if len(state.roster) >= limits.FORECASTERS:
        raise Conflict(f"A tournament holds at most {limits.FORECASTERS:,} forecasters.")
    return {"forecaster": name}


def rename(state: State, time: int, *, forecaster: str, name: str) -> Fields:
    """A name stays with whoever first had it, so that an old receipt can only mean one person."""
    member, name = state.member(forecaster), one_line("name", name, limits.NAME)
    if name == member.name:
        raise Conflict(f"That is the name of {name} already, so nothing was changed.")
    if (twin := state.spellings.get(folded(name), member)) is not member:
        raise Conflict(f"That name belongs to {_known_as(twin, name)}. Choose another.")
    return {"forecaster": member.name, "name": name}


def token(state: State, time: int, *, forecaster: str) -> Fields:
    return {"forecaster": state.member(forecaster).name}


def exclude(state: State, time: int, *, forecaster: str, reason: str) -> Fields:
    member = state.member(forecaster)
    if member.excluded is not None:
        raise Conflict(f"{member.name} is excluded already.")
    if not (stated := stated_reason(reason)):
        raise InputError(f"Say why {member.name} is excluded. Everyone in the tournament will see the reason.")
    return {"forecaster": member.name, "reason": stated}


def readmit(state: State, time: int, *, forecaster: str, reason: str = "") -> Fields:
    member = state.member(forecaster)
    if member.excluded is None:
        raise Conflict(f"{member.name} is not excluded.")
    return {"forecaster": member.name, "reason": stated_reason(reason)}


def _known_as(member: Member, name: str) -> str:
    return repr(member.name) if folded(name) == folded(member.name) else f"{member.name!r} (formerly {name!r})"
