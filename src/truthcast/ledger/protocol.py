"""Which entry may come next. The server writes by these rules, and a verifier reads by them.

Each kind has one function in `admission`, which refuses what the state rules out and returns the body in its one
stored form.
"""

from collections.abc import Callable
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger.admission import asking, deciding, forecasting, paying, people, rules, settling
from truthcast.ledger.entries import Entry, Fields, LedgerError, timestamp
from truthcast.ledger.state import State
from truthcast.ledger.versions import check_readable, version_needed

AFTER_THE_PRIZE = frozenset({"revoke", "reissue", "publish"})

_KINDS: dict[str, Callable[..., Fields]] = {
    "rules": rules.rules,
    "upgrade": rules.upgrade,
    "publish": rules.publish,
    "invite": people.invite,
    "rename": people.rename,
    "revoke": people.token,
    "reissue": people.token,
    "exclude": people.exclude,
    "readmit": people.readmit,
    "question": asking.ask,
    "edit": asking.edit,
    "delete": asking.delete,
    "forecast": forecasting.forecast,
    "withdraw": forecasting.withdraw,
    "close": settling.close,
    "resolve": settling.resolve,
    "annul": settling.annul,
    "correct": settling.correct,
    "decision": deciding.ask,
    "decide": deciding.decide,
    "finalise": paying.finalise,
}


def admit(state: State, time: int, kind: str, fields: Fields) -> Fields:
    """The body of the next entry, if the rules allow it."""
    if kind not in AFTER_THE_PRIZE:
        paying.check_not_finalised(state)
    return _KINDS[kind](state, time, **fields)


def follow(state: State, document: Any) -> Entry:
    """Check that a parsed line is the rightful next entry, and return it for the caller to apply."""
    check_readable(document)
    entry = Entry.checked(document)
    if entry.n != state.length:
        raise LedgerError(f"it is entry {entry.n} where {state.length} belongs, so entries were removed or reordered")
    if entry.previous != state.head:
        raise LedgerError("it does not follow the hash of the entry before it, so the chain has been rewritten")
    try:
        _check(state, entry)
    except (ValueError, TypeError, OverflowError, AttributeError, KeyError) as error:  # its fields could hold anything
        raise LedgerError(f"it breaks the rules: {str(error).rstrip('.')}") from error
    return entry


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
    version = entry.body.get("version", state.version)
    if version_needed(entry.kind, entry.body, entry.revealed) > version:
        raise InputError(f"Version {version} has no such entry, and the ledger has not been upgraded.")
    if entry.revealed is not None:
        forecasting.check_revealed(state.questions[entry.body["question"]], entry.revealed)
