"""From boxes to a question. One form's boxes, a decision's and a spreadsheet's rows are all read here."""

from collections import Counter
from contextlib import suppress
from typing import Any

from truthcast.errors import InputError
from truthcast.ledger.admission.rules import prize_terms
from truthcast.ledger.entries import timestamp
from truthcast.ledger.state import State
from truthcast.questions.kinds import Choice, Date, Number, Ordered, YesNo
from truthcast.server import bodies
from truthcast.server.organiser.boxes import Boxes

_EXAMPLES = {
    "yes-no": YesNo(),
    "choice": Choice(("a", "b")),
    "ordered": Ordered(("a", "b")),
    "number": Number(low=0, high=1),
    "date": Date(low=0, high=1),
}
_NEEDS_A_RANGE = "Give the {} that is plausible. Scoring needs a range."


def payable_kinds(state: State) -> list[str]:
    """The kinds of question on which this tournament's prize can be paid. Drift, for one, is only for yes or no."""
    terms, payable = prize_terms(state.rules), []
    for name, example in _EXAMPLES.items():
        with suppress(InputError):
            terms.check_kind(example, name)
            payable.append(name)
    return payable


def read_question(boxes: Boxes, now: int) -> bodies.NewQuestion:
    fields = read_shared_fields(boxes, now)
    expected, close = boxes.instant("expected"), boxes.instant("closes")
    if close is not None:
        boxes.require_after("expected", expected, close - 1, "is before the question closes")
    boxes.raise_if_bad()
    return bodies.NewQuestion(
        **fields,
        expected_at=None if expected is None else timestamp(expected),
        group=boxes.text("group") or None,
        series=boxes.text("series") or None,
    )


def read_shared_fields(boxes: Boxes, now: int) -> dict[str, Any]:
    """What a question and a decision have in common."""
    title = boxes.text("title", if_empty="Write the question.")
    answer = _read_kind(boxes)
    close = boxes.instant("closes", if_empty="Say when it closes.")
    boxes.require_after("closes", close, now, "has passed")
    weight = boxes.number("weight")
    if weight is not None and not 0 < weight <= 1:
        boxes.refuse("weight", "Give a weight above 0 and at most 1, such as 0.5 for half a question.")
    closes_at = None if close is None else timestamp(close)
    return {"title": title, "details": boxes.text("details"), "closes_at": closes_at, "weight": weight or 1, **answer}


def _read_kind(boxes: Boxes) -> dict[str, Any]:
    """A form sends the boxes of every kind, and only those of the chosen kind are read."""
    match kind := boxes.text("kind") or "yes-no":
        case "yes-no":
            return {}
        case "choice" | "ordered":
            if len(options := boxes.lines("options")) < 2:
                boxes.refuse("options", "Give at least two options: one to a line or, in a sheet, parted by |.")
            elif repeated := [option for option, count in Counter(options).items() if count > 1]:
                boxes.refuse("options", f"“{repeated[0][:80]}” is among the options twice.")
            return {"options": options, "ordered": kind == "ordered"}
        case "number":
            low = boxes.number("low", if_empty=_NEEDS_A_RANGE.format("lowest value"))
            high = boxes.number("high", if_empty=_NEEDS_A_RANGE.format("highest value"))
            if low is not None and high is not None and low >= high:
                boxes.refuse("high", "The highest value must be above the lowest.")
            if boxes.text("log") and low is not None and low < 0:
                boxes.refuse("low", "Errors can be judged in proportion only for values of 0 or more.")
            return {"low": low, "high": high, "log": bool(boxes.text("log")), **_levels(boxes)}
        case "date":
            first = boxes.day("earliest", if_empty=_NEEDS_A_RANGE.format("earliest date"))
            last = boxes.day("latest", if_empty=_NEEDS_A_RANGE.format("latest date"))
            if first and last and first >= last:
                boxes.refuse("latest", "The latest date must be after the earliest.")
            return {"low": first, "high": last, "date": True, **_levels(boxes)}
    boxes.refuse("kind", f"“{kind[:40]}” is not a kind of question. Write yes/no, choice, ordered, number or date.")
    return {}


def _levels(boxes: Boxes) -> dict[str, Any]:
    return {"levels": [0.5]} if boxes.text("guesses") == "one" else {}
