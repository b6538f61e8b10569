"""Which entry may come next. The server writes by these rules, and a verifier reads by them.

Each kind has one function, which refuses what the state rules out and returns the body in its one stored form.
"""

from collections.abc import Callable, Sequence
from typing import Any

from truthcast.contest.stream.calendar import Moment, microseconds
from truthcast.contest.stream.questions import Live
from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.entries import Entry, Fields, LedgerError, plain_number, sha256, timestamp
from truthcast.ledger.marker import VERSION
from truthcast.ledger.rules import admit_rules
from truthcast.ledger.state import Conflict, Outcome, Question, State
from truthcast.ledger.text import folded, one_line, paragraphs

AFTER_THE_PRIZE = frozenset({"revoke", "reissue", "publish"})
LAST_MOMENT = microseconds("9999-01-01")


def admit(state: State, time: int, kind: str, fields: Fields) -> Fields:
    """The body of the next entry, if the rules allow it."""
    if state.prize is not None and kind not in AFTER_THE_PRIZE:
        raise Conflict("This tournament has been finalised, so its record cannot change.")
    return _KINDS[kind](state, time, **fields)


def follow(state: State, document: Any) -> Entry:
    """Check that a parsed line is the rightful next entry, and apply it."""
    if not state.length and isinstance(document, dict) and document.get("version", VERSION) != VERSION:
        raise InputError(f"The ledger has version {document['version']!r}. Upgrade truthcast, which reads {VERSION}.")
    entry = Entry.checked(document)
    if entry.n != state.length:
        raise LedgerError(f"it is entry {entry.n} where {state.length} belongs, so entries were removed or reordered")
    if entry.previous != state.head:
        raise LedgerError("it does not follow the hash of the entry before it, so the chain has been rewritten")
    try:
        _check(state, entry)
    except (ValueError, TypeError, OverflowError) as error:
        raise LedgerError(f"it breaks the rules: {str(error).rstrip('.')}") from error
    state.apply(entry)
    return entry


def checked_probability(question: Question, probability: Any) -> Any:
    """As it was given: rescaling belongs to scoring."""
    Live(question.id, question.options).checked_one("The forecaster", probability)
    if question.options is None:
        return plain_number(float(probability))
    chances = probability if isinstance(probability, dict) else dict(zip(question.options, probability, strict=True))
    return {option: plain_number(float(chances[option])) for option in question.options}


def checked_outcome(question: Question, outcome: object) -> int | str:
    number = Live(question.id, question.options).outcome_number(outcome)
    return question.options[number] if question.options else number


def check_finalising(state: State, purse_cents: int | None, public_value: str | None) -> str | None:
    """Refuse to pay early or on other terms than the rules'. Returns the public value in its stored form."""
    terms = state.rules["prize"]
    waiting = [question.id for question in state.questions.values() if question.settled_at is None]
    if waiting:
        raise Conflict(f"Resolve or annul every question first. Still waiting: {len(waiting)}, such as {waiting[0]}.")
    if purse_cents is None:
        raise InputError("The rules name no purse, so give one.")
    if terms["purse_cents"] not in (None, purse_cents):
        raise InputError(f"The rules fix the purse at {terms['purse_cents'] / 100:.2f}. Leave it out.")
    if public_value is None and terms["public_source"] is not None:
        raise InputError(f"Give the public value that the rules announced: {terms['public_source']}")
    if public_value is not None and terms["public_source"] is None:
        raise InputError("The rules announced no public value, and one chosen now could steer the draw. Leave it out.")
    return None if public_value is None else one_line("public value", public_value, limits.TITLE)


def _check(state: State, entry: Entry) -> None:
    if entry.kind not in _KINDS or (entry.kind == "rules") != (entry.n == 0):
        raise InputError(f"A {entry.kind!r} entry cannot stand here.")
    if entry.time < state.time:
        raise InputError("Its time is before the last entry's.")
    due = state.due(entry.time)
    if due and (entry.kind, entry.time, entry.body.get("questions")) != ("close", *due):
        raise InputError(f"The question {due[1][0]} should have closed first, at {timestamp(due[0])}.")
    if admit(state, entry.time, entry.kind, entry.body) != entry.body:
        raise InputError("Its fields are not in their stored form.")
    if entry.revealed is not None:
        question, said = state.questions[entry.body["question"]], dict(entry.revealed).get("probability")
        if said is None or checked_probability(question, said) != said:
            raise InputError("Its probability is not in its stored form.")


def _invite(state: State, time: int, *, forecaster: str) -> Fields:
    name = one_line("name", forecaster, limits.NAME)
    if twin := state.spellings.get(folded(name)):
        raise Conflict(f"{twin!r} has been invited already. Give them a new token, or choose another name.")
    if len(state.members) >= limits.FORECASTERS:
        raise Conflict(f"A tournament holds at most {limits.FORECASTERS:,} forecasters.")
    return {"forecaster": name}


def _token(state: State, time: int, *, forecaster: str) -> Fields:
    return {"forecaster": state.member(forecaster).name}


def _question(
    state: State,
    time: int,
    *,
    question: str | None = None,
    title: str,
    closes_at: Moment,
    details: str = "",
    options: Sequence[str] | None = None,
    weight: float = 1,
    expected_at: Moment | None = None,
) -> Fields:
    if len(state.questions) >= limits.QUESTIONS:
        raise Conflict(f"A tournament holds at most {limits.QUESTIONS:,} questions.")
    if not 0 < weight <= 1:
        raise InputError(f"The weight is {weight!r}. Give a number above 0 and at most 1.")
    close = _moment_from("The close (closes_at)", closes_at, time + 1, "which has passed")
    if expected_at is not None:
        expected_at = _moment_from("The expected resolution (expected_at)", expected_at, close, "before the close")
    return {
        "question": f"{state.id}-{len(state.questions) + 1}",
        "title": one_line("title", title, limits.TITLE),
        "details": paragraphs("description", details, limits.DETAILS),
        "options": None if options is None else _options(options),
        "weight": plain_number(weight),
        "closes_at": timestamp(close),
        "expected_at": None if expected_at is None else timestamp(microseconds(expected_at)),
    }


def _moment_from(what: str, moment: Moment, earliest: int, too_early: str) -> int:
    if microseconds(moment) < earliest:
        raise InputError(f"{what} is {moment}, {too_early}. Give a time after {timestamp(earliest)[:19]}Z.")
    if microseconds(moment) > LAST_MOMENT:
        raise InputError(f"{what} is {moment}. Give a time before the year 9999.")
    return microseconds(moment)


def _options(options: Sequence[str]) -> list[str]:
    names = [one_line("option", option, limits.NAME) for option in options]
    if not 2 <= len(names) <= limits.OPTIONS or len(set(map(folded, names))) < len(names):
        raise InputError(f"Give from 2 to {limits.OPTIONS} different options, or none for a yes/no question.")
    return names


def _forecast(state: State, time: int, *, question: str, forecaster: str, seal: str) -> Fields:
    standing = _still_open(state, question, forecaster).standing.get(forecaster)
    if standing and standing.revisions >= limits.REVISIONS:
        raise Conflict(f"One forecaster may revise one forecast at most {limits.REVISIONS:,} times.")
    return {"question": question, "forecaster": forecaster, "seal": str(seal)}


def _withdraw(state: State, time: int, *, question: str, forecaster: str) -> Fields:
    standing = _still_open(state, question, forecaster).standing.get(forecaster)
    if standing is None or standing.withdrawn:
        raise Conflict(f"{forecaster} has no forecast on {question} to withdraw.")
    return {"question": question, "forecaster": forecaster}


def _still_open(state: State, question: str, forecaster: str) -> Question:
    asked = state.question(question)
    if state.member(forecaster).revoked:
        raise Conflict(f"The token of {forecaster} has been revoked.")
    if asked.closed_at is not None:
        raise Conflict(f"“{asked.title}” ({question}) closed at {timestamp(asked.closed_at)}, by the server's clock.")
    return asked


def _close(state: State, time: int, *, questions: list[str]) -> Fields:
    if not questions or any(question not in state.open for question in questions):
        raise Conflict("Only an open question can close.")
    return {"questions": list(dict.fromkeys(questions))}


def _resolve(state: State, time: int, *, question: str, outcome: object) -> Fields:
    return {"question": question, "outcome": checked_outcome(_unsettled(state, question), outcome)}


def _annul(state: State, time: int, *, question: str, reason: str = "") -> Fields:
    return {"question": _unsettled(state, question).id, "reason": paragraphs("reason", reason, limits.TITLE)}


def _unsettled(state: State, question: str) -> Question:
    asked = state.question(question)
    if asked.settled_at is not None:
        raise Conflict(f"The question {question} is {asked.status} already. To change its outcome, correct it.")
    return asked


def _correct(state: State, time: int, *, question: str, outcome: object, reason: str = "") -> Fields:
    asked = state.question(question)
    if asked.settled_at is None:
        raise Conflict(f"The question {question} has no outcome to correct. Resolve it.")
    corrected: Outcome = None if outcome is None else checked_outcome(asked, outcome)
    if corrected == asked.outcome:
        raise Conflict(f"The question {question} has that outcome already.")
    return {"question": question, "outcome": corrected, "reason": paragraphs("reason", reason, limits.TITLE)}


def _publish(state: State, time: int, *, published: bool) -> Fields:
    return {"published": bool(published)}


def _finalise(
    state: State, time: int, *, seed: str, public_value: str | None, purse_cents: int, payouts: dict[str, int]
) -> Fields:
    """Whether the payouts are right is for `verify` to say."""
    if sha256(str(seed)) != state.rules["seed_commitment"]:
        raise InputError("The seed is not the one that the rules committed to.")
    value = check_finalising(state, purse_cents, public_value)
    return {"seed": str(seed), "public_value": value, "purse_cents": int(purse_cents), "payouts": dict(payouts)}


_KINDS: dict[str, Callable[..., Fields]] = {
    "rules": admit_rules,
    "invite": _invite,
    "revoke": _token,
    "reissue": _token,
    "question": _question,
    "forecast": _forecast,
    "withdraw": _withdraw,
    "close": _close,
    "resolve": _resolve,
    "annul": _annul,
    "correct": _correct,
    "publish": _publish,
    "finalise": _finalise,
}
