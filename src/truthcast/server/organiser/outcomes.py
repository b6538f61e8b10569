"""Enter many outcomes at once: typed beside each question, or filled in from a spreadsheet and then checked."""

from collections import defaultdict
from collections.abc import Sequence

from fastapi import APIRouter, Response

from truthcast._runtime.wording import SHOWN, counted
from truthcast.errors import InputError
from truthcast.ledger.records import LedgerQuestion
from truthcast.ledger.refusals import Problems
from truthcast.ledger.text import folded
from truthcast.server import actions, bodies, views
from truthcast.server.organiser.boxes import Boxes, RefusedBoxes
from truthcast.server.organiser.endings import (
    ANNULLED,
    can_be_resolved,
    earliness,
    read_date_was_wrong,
    read_outcome,
    read_published,
)
from truthcast.server.organiser.sheets import Columns, PastedSheet, read_sheet, read_times, uploaded
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser, Page, paged
from truthcast.server.rendering import Visit
from truthcast.server.service import Call
from truthcast.server.typed_numbers import as_number

_COLUMNS: Columns = {"title": ("question text", "question title"), "question": ("id",), "outcome": ()}

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/manage/outcomes")
async def outcomes_form(visit: Organiser, page: Page = 1) -> Response:
    call = visit.call
    waiting = [question for question in call.state.questions.values() if can_be_resolved(call, question)]
    waiting.sort(key=lambda question: (question.status == "open", question.closes_at))
    # A form that comes back holds the questions that it was sent with, whichever pages they are on by now.
    sent = [question for question in waiting if f"outcome {question.id}" in visit.form]
    chosen, paging = (sent, (1, 1)) if sent else paged(waiting, page)
    questions = [
        document | {"early": earliness(call, question)}
        for question, document in zip(chosen, await views.questions(call, chosen), strict=True)
    ]
    filled = bool(sent) and "sheet" in visit.form
    return show(visit, "outcomes.html", questions=questions, paging=paging, filled=filled)


@router.post("/tournaments/{tournament}/manage/outcomes")
async def record_outcomes(visit: Organiser) -> Response:
    async def act() -> Response:
        items = _typed_outcomes(visit.call, visit.form)
        try:
            await actions.resolve_many(visit.call, items)
        except Problems as error:
            raise _on_their_boxes(visit.call, items, error) from error
        return visit.redirect(managing(visit), f"Recorded {counted(len(items), 'outcome')}.")

    return await attempt(visit, act, outcomes_form)


@router.post("/tournaments/{tournament}/manage/outcomes/fill")
async def fill_from_sheet(visit: Organiser) -> Response:
    async def act() -> Response:
        content = await uploaded(visit) or visit.form.get("sheet", "").encode()
        visit.form |= _filled_boxes(visit, await read_sheet(content, _COLUMNS, "sheet"))
        return await outcomes_form(visit)

    return await attempt(visit, act, outcomes_form)


def _typed_outcomes(call: Call, form: dict[str, str]) -> list[bodies.OutcomeItem]:
    boxes = Boxes(form)
    named = [name.removeprefix("outcome ") for name in form if name.startswith("outcome ") and boxes.text(name)]
    if not named:
        raise InputError("No outcome was given. Fill in at least one.")
    items = []
    for question in map(call.state.question, named):
        outcome = read_outcome(question, boxes, f"outcome {question.id}")
        annulled = outcome == ANNULLED
        ends_early = not annulled and earliness(call, question) is not None
        items.append(
            {
                "question": question.id,
                "outcome": outcome,
                "reason": boxes.text("reason") if annulled else "",
                "date_was_wrong": ends_early and read_date_was_wrong(call, question, boxes),
                "published": None if annulled else read_published(boxes, f"published {question.id}"),
            }
        )
    boxes.raise_if_bad()
    return list(map(bodies.OutcomeItem.model_validate, items))


def _on_their_boxes(call: Call, items: Sequence[bodies.OutcomeItem], error: Problems) -> InputError:
    for index, problem in error.problems:
        question = call.state.question(items[index].question)
        if not can_be_resolved(call, question):  # it was resolved on another page, so its box is gone
            return InputError(f"“{question.title}”: {problem}")
    return RefusedBoxes({f"outcome {items[index].question}": problem for index, problem in error.problems})


def _filled_boxes(visit: Visit, sheet: PastedSheet) -> dict[str, str]:
    if "outcome" not in sheet.headings or not sheet.headings.keys() & {"question", "title"}:
        raise RefusedBoxes({"sheet": "Start with a row of headings, among them “Question” and “Outcome”."})
    by_name: dict[str, list[LedgerQuestion]] = defaultdict(list)
    for question in visit.call.state.questions.values():
        by_name[folded(question.title)].append(question)
        by_name[question.id].append(question)
    days = read_times([row["outcome"] for row in sheet.rows], None)
    filled: dict[str, str] = {}
    problems = []
    for place, row in zip(sheet.places, sheet.rows, strict=True):
        if not (cell := row["outcome"]):
            continue
        names = [name for name in (row.get("question"), row.get("title")) if name]
        try:
            question = _only(visit.call, next((by_name[key] for key in map(folded, names) if key in by_name), []))
            value = _box_value(question, days[cell].iso if not days[cell].ambiguous else cell, cell)
            if question.settled_at is not None:
                _require_same_outcome(question, value)
            elif filled.setdefault(f"outcome {question.id}", value) != value:
                raise InputError("An earlier row gives it another outcome.")
        except InputError as error:
            problems.append(f"{place.capitalize()}, “{names[-1][:80] if names else ''}”: {error}")
    if problems or not filled:
        more = [f"{counted(len(problems) - SHOWN, 'more row')} cannot be used."] if len(problems) > SHOWN else []
        raise RefusedBoxes({"sheet": "\n".join(problems[:SHOWN] + more) or "It holds no new outcome."})
    return filled


def _only(call: Call, matches: list[LedgerQuestion]) -> LedgerQuestion:
    if not matches:
        raise InputError("No question has this title or id.")
    if len(matches) > 1:
        raise InputError(f"Several questions have this title. Give the id of one, such as {matches[0].id}.")
    if matches[0].settled_at is None and not can_be_resolved(call, matches[0]):
        raise InputError("It belongs to a decision in which no plan has been taken yet.")
    return matches[0]


def _box_value(question: LedgerQuestion, as_day: str, cell: str) -> str:
    """The cell as the question's box would hold it: "y" becomes "Yes", and "3 May 2031" becomes "2031-05-03"."""
    kind = question.kind
    spelled = {folded(option): option for option in kind.options or ()}.get(folded(cell), cell)
    boxes = Boxes({"outcome": as_day if kind.name == "date" else spelled})
    outcome = read_outcome(question, boxes, "outcome")
    boxes.raise_if_bad()
    if outcome == ANNULLED:
        return ANNULLED
    number = kind.read_outcome(outcome, "The outcome")
    return as_number(number) if kind.name == "number" else kind.show_outcome(number)


def _require_same_outcome(question: LedgerQuestion, value: str) -> None:
    """A sheet that is kept up to date still holds the outcomes that were entered from it before."""
    recorded = ANNULLED if question.outcome is None else str(question.outcome)
    if isinstance(question.outcome, float):
        recorded = as_number(question.outcome)
    if _box_value(question, recorded, recorded) != value:
        raise InputError("It has another outcome already. To change that, correct it on the question's own page.")
