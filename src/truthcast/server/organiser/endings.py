"""How a question ends: its outcome as typed, and why it is ending before its time."""

from typing import Any, NamedTuple

from truthcast.ledger.state import LedgerQuestion
from truthcast.server import views
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.local_time import from_now
from truthcast.server.percentages import from_percent
from truthcast.server.service import Call

ANNULLED = "annulled"
_NEARLY_ALL = 0.9
"""A question that has run for this share of its scheduled time is not worth asking about."""


class Earliness(NamedTuple):
    due: str
    """When it was to close, such as "in 11 months"."""
    worth: str | None
    """How much of a question it counts as things stand. None where only the last forecast counts."""


def earliness(call: Call, question: LedgerQuestion) -> Earliness | None:
    """None unless the question closed, or would now, well before its scheduled close."""
    now = call.service.clock()
    ran = (question.closed_at or now) - question.opened_at
    if ran >= _NEARLY_ALL * (question.closes_at - question.opened_at):
        return None
    worth = views.worth_if_closed_now(call, question)
    share = None if worth == 1 else "under 1%" if worth < 0.01 else f"{worth:.0%}"
    return Earliness(from_now(question.closes_at, now), share)


def read_date_was_wrong(call: Call, question: LedgerQuestion, boxes: Boxes, name: str) -> bool:
    """There is no safe default: one answer flattens the question, and the other can reward a lie."""
    if question.status != "open":
        return False
    answer = boxes.text(name)
    if answer not in ("known", "wrong") and earliness(call, question):
        boxes.refuse(name, "This is well before the close. Say whether the outcome is known early or the date was wrong.")
    return answer == "wrong"


def read_outcome(question: LedgerQuestion, boxes: Boxes, name: str) -> Any:
    text = boxes.text(name, if_empty="Give the outcome.")
    if text.lower() == ANNULLED and text not in (question.kind.options or ()):
        return ANNULLED
    if question.kind.name == "number":
        return boxes.number(name)
    return boxes.day(name) if question.kind.name == "date" else text


def read_published(boxes: Boxes, name: str) -> float | None:
    """Under drift, the chance that was made public, if it was not the consensus."""
    if text := boxes.text(name):
        with boxes.blaming(name):
            return from_percent(text, "The published chance")
    return None
