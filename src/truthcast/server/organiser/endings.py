"""How a question ends: its outcome as typed, and why it is ending before its time."""

from typing import Any, NamedTuple

from truthcast.ledger.admission.paying import is_scored
from truthcast.ledger.records import LedgerQuestion
from truthcast.questions.kinds import Date, Number
from truthcast.server import views
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.local_time import from_now
from truthcast.server.service import Call
from truthcast.server.typed_numbers import doubtful_readings, percent_in

ANNULLED = "annulled"
_NEARLY_ALL = 0.9
"""A question that has run for this share of its scheduled time is not worth asking about."""


class Earliness(NamedTuple):
    due: str
    """When it was to close, such as "in 11 months"."""
    worth: str | None
    """How much of a question it counts as things stand. None where only the last forecast counts."""


def can_be_resolved(call: Call, question: LedgerQuestion) -> bool:
    return question.settled_at is None and not call.state.awaits_action(question)


def earliness(call: Call, question: LedgerQuestion) -> Earliness | None:
    """None unless the question closed, or would now, well before its scheduled close, and that matters."""
    now = call.now
    ran = (question.closed_at or now) - question.opened_at
    if not is_scored(call.state, question) or ran >= _NEARLY_ALL * (question.closes_at - question.opened_at):
        return None
    worth = views.worth_if_closed_now(call, question)
    share = None if worth == 1 else "under 1%" if worth < 0.01 else f"{worth:.0%}"
    makes_no_difference = share is None and question.closes_at <= now
    return None if makes_no_difference else Earliness(from_now(question.closes_at, now), share)


def read_date_was_wrong(call: Call, question: LedgerQuestion, boxes: Boxes) -> bool:
    """There is no safe default: one answer flattens the question, and the other can reward a lie."""
    if question.status != "open":
        return False
    answer = boxes.text("why")
    if answer not in ("known", "wrong") and earliness(call, question):
        boxes.refuse("why", "The close has not come. Say whether the outcome is known early or the date was wrong.")
    return answer == "wrong"


def read_outcome(question: LedgerQuestion, boxes: Boxes, name: str) -> Any:
    text = boxes.text(name, if_empty="Give the outcome.")
    if text.lower() == ANNULLED and text not in (question.kind.options or ()):
        return ANNULLED
    kind = question.kind
    if not isinstance(kind, Number):
        return text
    if isinstance(kind, Date):
        return boxes.day(name)
    if both := doubtful_readings(text, kind.low, kind.high):
        boxes.refuse(name, f"“{text}” could be {' or '.join(both)}. Write the one that you mean.")
    return boxes.number(name)


def read_published(boxes: Boxes, name: str) -> float | None:
    """Under drift, the chance that was made public, if it was not the consensus."""
    if not (text := boxes.text(name)):
        return None
    percent = percent_in(text)
    if percent is None or (0 < percent < 1 and "%" not in text):  # many write 80% as 0.8
        boxes.refuse(name, "Give the published chance as a percentage, such as 80 or 0.8%.")
        return None
    return float(percent / 100)
