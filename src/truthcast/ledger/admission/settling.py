"""Entries that close a question, or say what happened."""

from typing import Any

from truthcast.errors import InputError
from truthcast.ledger.entries import Fields
from truthcast.ledger.kinds import stored_forecast, stored_outcome
from truthcast.ledger.records import LedgerQuestion, Outcome
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import stated_reason


def close(state: State, time: int, *, questions: list[str]) -> Fields:
    if not questions or any(question not in state.open for question in questions):
        raise Conflict("Only an open question can close.")
    closing = dict.fromkeys(questions)
    if any(one.id not in closing for question in closing for one in state.together(state.open[question])):
        raise Conflict("The branches of a decision close together.")
    return {"questions": list(closing)}


def resolve(state: State, time: int, *, question: str, outcome: object, published: Any = None) -> Fields:
    asked = _unsettled(state, question)
    if state.awaits_action(asked):
        raise Conflict(f"{asked.quoted} is part of a decision. First record which action is taken.")
    return {"question": question, "outcome": checked_outcome(asked, outcome), **_published(state, asked, published)}


def annul(state: State, time: int, *, question: str, reason: str = "") -> Fields:
    return {"question": _unsettled(state, question).id, "reason": stated_reason(reason)}


def correct(
    state: State, time: int, *, question: str, outcome: object, reason: str = "", published: Any = None
) -> Fields:
    asked = state.question(question)
    if asked.settled_at is None:
        raise Conflict(f"{asked.quoted} has no outcome to correct. Resolve it.")
    corrected = None if outcome is None else checked_outcome(asked, outcome)
    shown = {} if corrected is None else _published(state, asked, asked.published if published is None else published)
    if corrected == asked.outcome and shown.get("published", asked.published) == asked.published:
        stands = "is annulled" if corrected is None else f"has the outcome {asked.outcome_text(corrected)}"
        raise Conflict(f"{asked.quoted} {stands} already, so nothing was recorded.")
    if asked.outcome is None:
        _check_reviving(state, asked)
    return {"question": question, "outcome": corrected, "reason": stated_reason(reason), **shown}


def checked_outcome(question: LedgerQuestion, outcome: object) -> Outcome:
    return stored_outcome(question.kind, outcome, f"The outcome of {question.quoted}")


def _published(state: State, question: LedgerQuestion, published: Any) -> Fields:
    """Under drift, pay depends on what was made public, so that goes on the record with the outcome."""
    if not state.drift:
        if published is not None:
            raise InputError("This tournament does not correct for drift, so it takes no published forecast.")
        return {}
    if published is None:
        raise InputError(f"Give the forecast that was published for {question.quoted}.")
    return {"published": stored_forecast(question.kind, published, f"The published forecast on {question.quoted}")}


def _unsettled(state: State, question: str) -> LedgerQuestion:
    asked = state.question(question)
    if asked.settled_at is not None:
        raise Conflict(f"{asked.quoted} is {asked.status} already. To change its outcome, correct it.")
    return asked


def _check_reviving(state: State, question: LedgerQuestion) -> None:
    """An annulled question can be given an outcome only if it could have had one all along."""
    if question.decision is not None:
        decision = state.decisions[question.decision]
        if decision.decided is None or decision.decided["action"] != decision.action_of(question.id):
            raise Conflict(f"{question.quoted} is about an action that was not taken, so it can have no outcome.")
    if question.group is not None and state.groups[question.group][-1].opened_at > (question.settled_at or 0):
        raise Conflict(
            f"Questions joined the group {question.group!r} after {question.quoted} was annulled, so it cannot "
            "be given an outcome now."
        )
