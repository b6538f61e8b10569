"""The forms that forecasters and visitors send."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Response

from truthcast.errors import InputError
from truthcast.ledger.entries import sha256
from truthcast.ledger.records import LedgerQuestion as Question
from truthcast.questions.chances import SUM_TOLERANCE
from truthcast.server import actions, pages
from truthcast.server.pages import Anyone, Forecaster, Page
from truthcast.server.percentages import from_percent
from truthcast.server.posting import attempt, go, text_of, then
from truthcast.server.rendering import Visit
from truthcast.server.sessions import Session

router = APIRouter(include_in_schema=False)


@router.post("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    service = visit.call.service
    token = visit.form.pop("token", "").strip().rpartition("/sign-in#")[2]
    if not service.knows(token):
        visit.fault = 401, "That token is not valid. It may have been replaced: ask the organiser for a new one."
        return await pages.sign_in(visit)
    seat = service.registry.seats.get(sha256(token))
    live = [held for held in visit.session.tokens if held != token and service.knows(held)]
    return Session.holding([*live, token]).keep(visit.request, go(f"/tournaments/{seat[0]}" if seat else "/"))


@router.post("/sign-out")
async def sign_out(visit: Anyone) -> Response:
    return Session.holding([]).keep(visit.request, go("/"))


@router.post("/tournaments/{tournament}")
async def forecast_in_bulk(visit: Forecaster, page: Page = 1) -> Response:
    address = f"/tournaments/{visit.call.state.id}?page={page}&"
    return await attempt(visit, lambda: _submit(visit, address), lambda visit: pages.open_questions(visit, page))


@router.post("/questions/{question}/forecast")
async def forecast(visit: Forecaster) -> Response:
    return await attempt(visit, lambda: _submit(visit, f"/questions/{visit.call.question.id}?"), pages.question)


@router.post("/questions/{question}/withdraw")
async def withdraw(visit: Forecaster) -> Response:
    return await _on_question(visit, "withdrawn", lambda: actions.submit(visit.call, [(visit.call.question.id, None)]))


async def _on_question(visit: Visit, done: str, act: Callable[[], Awaitable[object]]) -> Response:
    return await attempt(visit, lambda: then(act, f"/questions/{visit.call.question.id}?done={done}"), pages.question)


async def _submit(visit: Visit, address: str) -> Response:
    """Only boxes that were changed count, so a stale page cannot undo a forecast made elsewhere."""
    asked = [visit.call.state.question(name.removeprefix("was ")) for name in visit.form if name.startswith("was ")]
    typed = [(question, _boxes(visit, question)) for question in asked]
    changed = [
        (question.id, _probability(question, boxes))
        for question, boxes in typed
        if "|".join(boxes) != visit.form[f"was {question.id}"]
    ]
    if changed:
        await actions.submit(visit.call, changed)
    return go(f"{address}done={'saved' if changed else 'unchanged'}")


def _boxes(visit: Visit, question: Question) -> list[str]:
    return [text_of(visit, f"{question.id} {number}") for number in range(len(question.options or "y"))]


def _probability(question: Question, boxes: list[str]) -> Any:
    if not any(boxes):
        return None
    if question.options is None:
        return from_percent(boxes[0], f"Your forecast on “{question.title}”")
    pairs = zip(question.options, boxes, strict=True)
    chances = [from_percent(box or "0", f"Your chance of {option} in “{question.title}”") for option, box in pairs]
    if abs(sum(chances) - 1) > SUM_TOLERANCE + 1e-9:
        raise InputError(f"Your chances in “{question.title}” add up to {100 * sum(chances):g}%. Make that 100%.")
    return chances
