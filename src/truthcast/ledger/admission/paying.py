"""The entry that pays the prize, and which questions it is paid on."""

from typing import NamedTuple

from truthcast._runtime.wording import counted
from truthcast.errors import InputError
from truthcast.ledger import limits
from truthcast.ledger.entries import Fields, sha256, timestamp
from truthcast.ledger.records import LedgerQuestion
from truthcast.ledger.refusals import Conflict
from truthcast.ledger.state import State
from truthcast.ledger.text import one_line


class CutOff(NamedTuple):
    """How the questions stand for a prize that is paid at some moment."""

    as_of: int | None
    """The moment, or None if it makes no difference because every question is settled and counts."""
    counted: list[LedgerQuestion]
    waiting: list[LedgerQuestion]
    """Their scheduled close has come, but they have no outcome."""
    left_out: list[LedgerQuestion]
    """Their scheduled close has not come."""


def cut_off(state: State, time: int | None) -> CutOff:
    """Only questions whose scheduled close has come count: those that end before it mostly end in YES.

    There is one exception. When no question is due yet but all have outcomes, as in a quick trial, waiting would
    change nothing, so they all count. So they do with no `time`.
    """
    asked = [one for one in state.questions.values() if is_scored(state, one)]
    live = [one for one in asked if one.status != "annulled"]
    if time is None:
        return CutOff(None, live, [], [])
    due, later = [one for one in live if one.closes_at <= time], [one for one in live if one.closes_at > time]
    is_trial = not due and not any(one.outcome is None and not _was_passed_over(state, one) for one in asked)
    if state.settled == len(state.questions) and (is_trial or not later):
        return CutOff(None, live, [], [])
    waiting = [one for one in due if one.outcome is None]
    return CutOff(time, [one for one in due if one.outcome is not None], waiting, later)


def is_scored(state: State, question: LedgerQuestion) -> bool:
    """Nothing makes forecasts truthful when they choose the action outright, so they move no score, weight or pay."""
    return question.decision is None or state.decisions[question.decision].choice != "outright"


def _was_passed_over(state: State, question: LedgerQuestion) -> bool:
    decision = state.decisions.get(question.decision or "")
    return bool(decision and decision.decided and decision.decided["action"] != decision.action_of(question.id))


def finalise(
    state: State,
    time: int,
    *,
    seed: str,
    public_value: str | None,
    purse_cents: int,
    payouts: dict[str, int],
    as_of: str | None = None,
) -> Fields:
    """Without `as_of`, every question counts. Whether the payouts are right is for `verify` to say."""
    if sha256(str(seed)) != state.rules["seed_commitment"]:
        raise InputError("The seed is not the one that the rules committed to.")
    unsettled = [one for one in state.questions.values() if one.settled_at is None]
    check_outcomes_known(unsettled if as_of is None else cut_off(state, time).waiting)
    value = checked_purse_and_value(state, purse_cents, public_value)
    body = {"seed": str(seed), "public_value": value, "purse_cents": int(purse_cents), "payouts": dict(payouts)}
    return body if as_of is None else body | {"as_of": timestamp(time)}


def check_not_finalised(state: State) -> None:
    if state.prize is not None:
        raise Conflict("This tournament has been finalised, so its record cannot change.")


def check_outcomes_known(waiting: list[LedgerQuestion]) -> None:
    if waiting:
        raise Conflict(
            f"The prize needs the outcome of every question whose scheduled close has come. Still waiting: "
            f"{counted(len(waiting), 'question')}, such as {waiting[0].quoted}."
        )


def checked_purse_and_value(state: State, purse_cents: int | None, public_value: str | None) -> str | None:
    """Refuse to pay on other terms than the rules'. Returns the public value in its stored form."""
    terms = state.rules["prize"]
    if purse_cents is None:
        raise InputError("The rules name no purse, so give one.")
    if terms["purse_cents"] not in (None, purse_cents):
        raise InputError(f"The rules fix the purse at {terms['purse_cents'] / 100:,.2f}. Leave it out.")
    if public_value is None and terms["public_source"] is not None:
        raise InputError(f"Give the public value that the rules announced: {terms['public_source']}")
    if public_value is not None and terms["public_source"] is None:
        raise InputError("The rules announced no public value, and one chosen now could steer the draw. Leave it out.")
    return None if public_value is None else one_line("public value", public_value, limits.TITLE)
