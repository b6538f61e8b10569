"""Entries by which a forecaster gives, revises or withdraws a forecast."""

from typing import Any

from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields, spoken
from truthcast.ledger.kinds import forecast_field, forecast_in, stored_forecast
from truthcast.ledger.records import LedgerQuestion, Standing
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import paragraphs


def forecast(state: State, time: int, *, question: str, forecaster: str, seal: str) -> Fields:
    standing = _while_open(state, question, forecaster)
    if standing and standing.revisions >= limits.REVISIONS:
        raise Conflict(f"One forecaster may revise one forecast at most {limits.REVISIONS:,} times.")
    return {"question": question, "forecaster": forecaster, "seal": str(seal)}


def withdraw(state: State, time: int, *, question: str, forecaster: str) -> Fields:
    standing = _while_open(state, question, forecaster)
    if standing is None or standing.withdrawn:
        raise Conflict(f"{forecaster} has no forecast on {state.questions[question].quoted} to withdraw.")
    return {"question": question, "forecaster": forecaster}


def to_be_sealed(question: LedgerQuestion, given: Any, reason: str) -> Fields:
    """All that a seal hides, except its salt."""
    hidden = {
        forecast_field(question.kind): stored_forecast(question.kind, given, f"The forecast on {question.quoted}")
    }
    stated = reason and paragraphs("reason", reason, limits.REASON)
    return hidden | {"reason": stated} if stated else hidden


def check_revealed(question: LedgerQuestion, revealed: Fields) -> None:
    hidden = to_be_sealed(question, forecast_in(revealed), revealed.get("reason", ""))
    if revealed != hidden | {"salt": revealed.get("salt")}:
        raise InputError("Its forecast is not in its stored form.")


def _while_open(state: State, question: str, forecaster: str) -> Standing | None:
    asked, member = state.question(question), state.member(forecaster)
    if member.revoked:
        raise Conflict(f"The token of {forecaster} has been revoked.")
    if asked.closed_at is not None:
        raise Conflict(f"{asked.quoted} closed at {spoken(asked.closed_at)}, by the server's clock.")
    return asked.standing.get(member.id)
