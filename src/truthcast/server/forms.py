"""The forms that a browser sends. A refused one comes back with its reason, and with what was typed."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from truthcast.errors import InputError
from truthcast.ledger.entries import sha256
from truthcast.ledger.state import Question
from truthcast.questions.chances import SUM_TOLERANCE
from truthcast.server import actions, bodies, pages
from truthcast.server.faults import explained
from truthcast.server.pages import Anyone, Forecaster, Organiser, Page
from truthcast.server.percentages import from_percent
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
    return Session.holding([*live, token]).keep(visit.request, _go(f"/tournaments/{seat[0]}" if seat else "/"))


@router.post("/sign-out")
async def sign_out(visit: Anyone) -> Response:
    return Session.holding([]).keep(visit.request, _go("/"))


@router.post("/tournaments")
async def create_tournament(visit: Organiser) -> Response:
    async def act() -> Response:
        terms = bodies.PrizeTerms(**_given(visit, "method", "purse", "public_source"))
        fields = {"name": _text(visit, "name"), "sealed": "sealed" in visit.form, "prize": terms}
        body = bodies.NewTournament.model_validate(fields | _given(visit, "timing", "rule", "overlap"), strict=False)
        return _go(f"/tournaments/{(await actions.create_tournament(visit.call, body)).tournament}/manage?done=created")

    return await _attempt(visit, act, pages.home)


@router.post("/tournaments/{tournament}")
async def forecast_in_bulk(visit: Forecaster, page: Page = 1) -> Response:
    address = f"/tournaments/{visit.call.state.id}?page={page}&"
    return await _attempt(visit, lambda: _submit(visit, address), lambda visit: pages.open_questions(visit, page))


@router.post("/questions/{question}/forecast")
async def forecast(visit: Forecaster) -> Response:
    return await _attempt(visit, lambda: _submit(visit, f"/questions/{visit.call.question.id}?"), pages.question)


@router.post("/questions/{question}/withdraw")
async def withdraw(visit: Forecaster) -> Response:
    return await _on_question(visit, "withdrawn", lambda: actions.submit(visit.call, [(visit.call.question.id, None)]))


@router.post("/questions/{question}/close")
async def close(visit: Organiser) -> Response:
    return await _on_question(visit, "closed", lambda: actions.close(visit.call))


@router.post("/questions/{question}/resolve")
async def resolve(visit: Organiser) -> Response:
    if "outcome" in visit.form and not visit.form["outcome"]:
        return await _on_question(visit, "settled", lambda: actions.settle(visit.call, "annul", reason=""))
    return await _on_question(visit, "settled", lambda: actions.settle(visit.call, "resolve", _text(visit, "outcome")))


@router.post("/questions/{question}/correct")
async def correct(visit: Organiser) -> Response:
    outcome, reason = visit.form.get("outcome", "none chosen") or None, _text(visit, "reason")
    return await _on_question(visit, "corrected", lambda: actions.settle(visit.call, "correct", outcome, reason))


@router.post("/tournaments/{tournament}/questions")
async def add_question(visit: Organiser) -> Response:
    body = bodies.NewQuestion(
        title=_text(visit, "title"),
        details=_text(visit, "details"),
        options=_lines(visit, "options") or None,
        closes_at=_time(visit, "closes_at"),
        expected_at=_time(visit, "expected_at") or None,
    )
    return await _managing(visit, "asked", lambda: actions.add_question(visit.call, body))


@router.post("/tournaments/{tournament}/forecasters")
async def invite(visit: Organiser) -> Response:
    return await _attempt(visit, lambda: _show_tokens(visit, "invite", _lines(visit, "names")), pages.manage)


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/reissue")
async def reissue(visit: Organiser, forecaster: int) -> Response:
    names = [actions.name_of(visit.call, forecaster)]
    return await _attempt(visit, lambda: _show_tokens(visit, "reissue", names), pages.manage)


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/revoke")
async def revoke(visit: Organiser, forecaster: int) -> Response:
    name = actions.name_of(visit.call, forecaster)
    return await _managing(visit, "revoked", lambda: actions.revoke(visit.call, name))


@router.post("/tournaments/{tournament}/publish")
async def publish(visit: Organiser) -> Response:
    body = bodies.Publication(published=_text(visit, "published") == "yes")
    done = "published" if body.published else "unpublished"
    return await _managing(visit, done, lambda: actions.publish(visit.call, body))


@router.post("/tournaments/{tournament}/finalise")
async def finalise(visit: Organiser) -> Response:
    async def act() -> Response:
        await actions.finalise(visit.call, bodies.Finalisation(**_given(visit, "purse", "public_value")))
        return _go(f"/tournaments/{visit.call.state.id}/rules?done=finalised")

    return await _attempt(visit, act, pages.manage)


async def _attempt(
    visit: Visit, act: Callable[[], Awaitable[Response]], origin: Callable[[Visit], Awaitable[Response]]
) -> Response:
    try:
        return await act()
    except (InputError, ValidationError) as error:
        visit.fault = explained(error)
        return await origin(visit)


async def _on_question(visit: Visit, done: str, act: Callable[[], Awaitable[object]]) -> Response:
    return await _attempt(visit, lambda: _then(act, f"/questions/{visit.call.question.id}?done={done}"), pages.question)


async def _managing(visit: Visit, done: str, act: Callable[[], Awaitable[object]]) -> Response:
    address = f"/tournaments/{visit.call.state.id}/manage?done={done}"
    return await _attempt(visit, lambda: _then(act, address), pages.manage)


async def _then(act: Callable[[], Awaitable[object]], address: str) -> Response:
    await act()
    return _go(address)


async def _show_tokens(visit: Visit, kind: str, names: list[str]) -> Response:
    issued = await actions.issue_tokens(visit.call, kind, names)
    links = [(row.entry().body["forecaster"], f"{visit.request.base_url}sign-in#{token}") for row, token in issued]
    local = visit.request.url.hostname in ("127.0.0.1", "::1", "localhost")
    return pages.in_tournament(visit, "invitations.html", links=links, local=local)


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
    return _go(f"{address}done={'saved' if changed else 'unchanged'}")


def _boxes(visit: Visit, question: Question) -> list[str]:
    return [_text(visit, f"{question.id} {number}") for number in range(len(question.options or "y"))]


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


def _text(visit: Visit, name: str) -> str:
    return visit.form.get(name, "").strip()


def _time(visit: Visit, name: str) -> str:
    """With the offset that the page's script found for it. Without the script it is UTC."""
    return _text(visit, name) and _text(visit, name) + _text(visit, f"{name} offset")


def _lines(visit: Visit, name: str) -> list[str]:
    return [line for line in _text(visit, name).splitlines() if line.strip()]


def _given(visit: Visit, *names: str) -> dict[str, Any]:
    return {name: _text(visit, name) for name in names if _text(visit, name)}


def _go(address: str) -> Response:
    return RedirectResponse(address, 303)
