"""One question's own page: close it, resolve it, annul it, and mend whatever was wrong."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Response

from truthcast.errors import InputError
from truthcast.ledger.entries import timestamp
from truthcast.ledger.records import LedgerQuestion
from truthcast.server import actions, bodies, views
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.endings import (
    can_be_resolved,
    earliness,
    read_date_was_wrong,
    read_outcome,
    read_published,
)
from truthcast.server.organiser.local_time import clock_at, from_now
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser
from truthcast.server.rendering import Visit
from truthcast.server.service import Call

router = APIRouter(prefix="/questions/{question}/manage", include_in_schema=False)


@router.get("")
async def question_page(visit: Organiser) -> Response:
    call, question = visit.call, visit.call.question
    (document,) = await views.questions(call, [question])
    return show(
        visit,
        "question.html",
        question=document,
        closes_in=from_now(question.closes_at, call.now),
        early=earliness(call, question),
        resolvable=can_be_resolved(call, question),
        missing=views.missing(call, question) if question.status == "open" else [],
        not_taken=_is_of_a_plan_not_taken(call, question),
        changes=await views.changes(call, question.id),
    )


@router.post("/resolve")
async def resolve(visit: Organiser) -> Response:
    async def act(boxes: Boxes) -> str:
        call = visit.call
        outcome, published = read_outcome(call.question, boxes, "outcome"), read_published(boxes, "published")
        date_was_wrong = read_date_was_wrong(call, call.question, boxes)
        boxes.raise_if_bad()
        await actions.resolve(
            call, bodies.Resolution(outcome=outcome, date_was_wrong=date_was_wrong, published=published)
        )
        return "The outcome is on record."

    return await _mend(visit, act)


@router.post("/close")
async def close(visit: Organiser) -> Response:
    async def act() -> Response:
        boxes, question = Boxes(visit.form), visit.call.question
        date_was_wrong = read_date_was_wrong(visit.call, question, boxes)
        boxes.raise_if_bad()
        await actions.close(visit.call, date_was_wrong)
        if question.decision:
            return visit.redirect(managing(visit, f"/decisions/{question.decision}"), "Forecasting has closed.")
        return visit.redirect(f"/questions/{question.id}/manage", "It is closed. Give its outcome when you know it.")

    return await attempt(visit, act, question_page)


@router.post("/annul")
async def annul(visit: Organiser) -> Response:
    async def act(boxes: Boxes) -> str:
        reason = boxes.text("annul_reason", if_empty="Say why it is annulled. Forecasters will see this.")
        boxes.raise_if_bad()
        if visit.call.question.status == "resolved":
            await actions.correct(visit.call, None, reason)
        else:
            await actions.annul(visit.call, reason)
        return "The question is annulled, and counts for nobody."

    return await _mend(visit, act)


@router.post("/correct")
async def correct(visit: Organiser) -> Response:
    async def act(boxes: Boxes) -> str:
        outcome, published = read_outcome(visit.call.question, boxes, "outcome"), read_published(boxes, "published")
        boxes.raise_if_bad()
        entries = visit.call.state.length
        if (await actions.correct(visit.call, outcome, boxes.text("reason"), published)).n < entries:
            return "That correction was on record already, so nothing was added."
        return "The correction is on record, and the standings follow it."

    return await _mend(visit, act)


@router.post("/edit")
async def edit(visit: Organiser) -> Response:
    async def act(boxes: Boxes) -> str:
        question, now = visit.call.question, visit.call.now
        typed = {"title": boxes.text("title", if_empty="Write the question."), "details": boxes.text("details")}
        changed = {name: text for name, text in typed.items() if text != getattr(question, name)}
        notice = "The change is on record, where forecasters can see it."
        as_shown = clock_at(question.closes_at, boxes.zone()).isoformat(timespec="minutes")
        if boxes.text("closes") != as_shown and (close := boxes.instant("closes")):
            boxes.require_after("closes", close, now, "has passed")
            changed["closes_at"] = timestamp(close)
            notice = f"It now closes {timestamp(close)}, {from_now(close, now)}. {notice}"
        boxes.raise_if_bad()
        if not changed:
            raise InputError("Nothing was changed, so there is nothing to record.")
        changed["reason"] = boxes.text("edit_reason")
        await actions.edit_question(visit.call, bodies.QuestionEdit.model_validate(changed))
        return notice

    return await _mend(visit, act)


@router.post("/date-was-wrong")
async def date_was_wrong(visit: Organiser) -> Response:
    async def act(boxes: Boxes) -> str:
        await actions.edit_question(visit.call, bodies.QuestionEdit(date_was_wrong=True))
        return "Its scheduled close is now the time at which it closed, so it counts in full."

    return await _mend(visit, act)


@router.post("/delete")
async def delete(visit: Organiser) -> Response:
    async def act() -> Response:
        title = visit.call.question.title
        await actions.delete_question(visit.call)
        return visit.redirect(managing(visit), f"Deleted “{title[:100]}”.")

    return await attempt(visit, act, question_page)


def _is_of_a_plan_not_taken(call: Call, question: LedgerQuestion) -> bool:
    """Such a question can never have an outcome."""
    if question.decision is None:
        return False
    decision = call.state.decisions[question.decision]
    return not decision.is_pending and (decision.decided or {}).get("action") != decision.action_of(question.id)


async def _mend(visit: Visit, act: Callable[[Boxes], Awaitable[str]]) -> Response:
    """`act` returns the notice that the question's page then shows."""

    async def act_and_return() -> Response:
        return visit.redirect(f"/questions/{visit.call.question.id}/manage", await act(Boxes(visit.form)))

    return await attempt(visit, act_and_return, question_page)
