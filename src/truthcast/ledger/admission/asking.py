"""Entries that add, mend or delete a question."""

from typing import Any

from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.admission.rules import prize_terms
from truthcast.ledger.entries import Fields, plain_number, spoken, timestamp
from truthcast.ledger.kinds import kind_fields, kind_in
from truthcast.ledger.records import LedgerQuestion, question_id
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import one_line, paragraphs, stated_reason
from truthcast.questions.times import Moment, microseconds

LAST_MOMENT = microseconds("9999-01-01")


def ask(
    state: State,
    time: int,
    *,
    question: str | None = None,
    group: str | None = None,
    series: str | None = None,
    **fields: Any,
) -> Fields:
    labels = {"group": group, "series": series}
    body = {name: one_line(name, label, limits.NAME) for name, label in labels.items() if label is not None}
    if group is not None and state.groups_resolved.get(body["group"]):
        raise Conflict(f"A question in the group {body['group']!r} has resolved, so no more can join it.")
    (name,) = next_ids(state, 1)
    return {"question": name, **wording_and_terms(state, time, **fields), **body}


def next_ids(state: State, count: int) -> list[str]:
    if state.asked + count > limits.QUESTIONS:
        raise Conflict(f"A tournament holds at most {limits.QUESTIONS:,} questions.")
    return [question_id(state.id, state.asked + place) for place in range(count)]


def wording_and_terms(
    state: State,
    time: int,
    *,
    title: str,
    closes_at: Moment,
    details: str = "",
    weight: float = 1,
    expected_at: Moment | None = None,
    **kind: Any,
) -> Fields:
    """What a question and a decision have in common."""
    if not 0 < weight <= 1:
        raise InputError(f"The weight is {weight!r}. Give a number above 0 and at most 1.")
    close = _future_close(closes_at, time)
    expected = None if expected_at is None else _moment("The expected resolution", expected_at)
    if expected is not None and expected < close:
        raise InputError(f"The expected resolution, {spoken(expected)}, is before the close. Give a later time.")
    body = {
        "title": one_line("title", title, limits.TITLE),
        "details": paragraphs("description", details, limits.DETAILS),
        "weight": plain_number(weight),
        "closes_at": timestamp(close),
        "expected_at": None if expected is None else timestamp(expected),
        **kind_fields(**kind),
    }
    prize_terms(state.rules).check_kind(kind_in(body), body["title"])
    return body


def edit(
    state: State,
    time: int,
    *,
    question: str,
    title: str | None = None,
    details: str | None = None,
    closes_at: Moment | None = None,
    reason: str = "",
) -> Fields:
    """Only what changes is recorded."""
    asked, changed = state.question(question), {}
    if title not in (None, asked.title) and (title := one_line("title", title, limits.TITLE)) != asked.title:
        changed["title"] = title
    if details is not None and (details := paragraphs("description", details, limits.DETAILS)) != asked.details:
        changed["details"] = details
    if closes_at is not None and microseconds(closes_at) != asked.closes_at:
        changed["closes_at"] = timestamp(_moved_close(asked, closes_at, time))
    if not changed:
        raise Conflict(f"That is how {asked.quoted} stands already, so nothing was changed.")
    return {"question": asked.id, **changed, "reason": stated_reason(reason)}


def delete(state: State, time: int, *, question: str, reason: str = "") -> Fields:
    asked = state.question(question)
    if any(one.forecasters for one in state.together(asked)):
        raise Conflict(f"Someone has answered {asked.quoted}, so it cannot be deleted. Annul it instead.")
    if any(one.settled_at is not None for one in state.together(asked)):
        raise Conflict(f"{asked.quoted} has been settled, so it stays on the record.")
    if state.groups_resolved.get(asked.group or ""):
        raise Conflict(
            f"A question in the group {asked.group!r} has resolved, and deleting another would change how much that "
            "one counts. Annul it instead."
        )
    return {"question": asked.id, "reason": stated_reason(reason)}


def _moved_close(question: LedgerQuestion, closes_at: Moment, time: int) -> int:
    """A closed question never reopens, since its forecasts have been shown. Only its schedule can be corrected."""
    close = _moment("The close", closes_at)
    if question.closed_at is None:
        return _future_close(closes_at, time, "Give a later time, or close it now and say that its date was wrong.")
    if close > question.closes_at and close > time:
        raise Conflict(f"{question.quoted} closed at {spoken(question.closed_at)}, and cannot reopen. Ask it afresh.")
    if close > question.closes_at or close < question.closed_at:
        raise Conflict(
            f"{question.quoted} took forecasts until {spoken(question.closed_at)}. Its scheduled close can only be "
            "brought forward, and no further than that. To move it there, say that its date was wrong."
        )
    if close <= question.opened_at:
        raise Conflict(f"{question.quoted} closed at the instant when it opened. Annul it, and ask it afresh.")
    return close


def _future_close(closes_at: Moment, time: int, advice: str = "Give a time in the future.") -> int:
    close = _moment("The close", closes_at)
    if close <= time:
        raise InputError(f"The close, {spoken(close)}, has passed. {advice}")
    return close


def _moment(what: str, moment: Moment) -> int:
    if not 0 <= (time := microseconds(moment)) <= LAST_MOMENT:
        raise InputError(f"{what} is out of range. Give a time between the years 1970 and 9998.")
    return time
