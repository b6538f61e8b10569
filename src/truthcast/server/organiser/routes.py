"""The organiser's pages and forms."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Response

from truthcast.server import actions, bodies, views
from truthcast.server.pages import Organiser, Page, in_tournament, paged
from truthcast.server.posting import attempt, go, text_of, then
from truthcast.server.rendering import Visit

router = APIRouter(include_in_schema=False)


@router.get("/new-tournament")
async def new_tournament(visit: Organiser) -> Response:
    return visit.page("organiser/new_tournament.html")


@router.get("/questions/{question}/manage")
async def manage_question(visit: Organiser) -> Response:
    (asked,) = await views.questions(visit.call, [visit.call.question])
    return in_tournament(visit, "organiser/question.html", question=asked, verdicts=await views.verdicts(visit.call))


@router.get("/tournaments/{tournament}/manage")
async def manage(visit: Organiser, page: Page = 1) -> Response:
    members, paging = paged(views.forecasters(visit.call), page)
    waiting = sum(question.settled_at is None for question in visit.call.state.questions.values())
    notes = await views.notes(visit.call)
    return in_tournament(visit, "organiser/manage.html", members=members, paging=paging, waiting=waiting, notes=notes)


@router.post("/tournaments")
async def create_tournament(visit: Organiser) -> Response:
    async def act() -> Response:
        terms = bodies.PrizeTerms(**_given(visit, "method", "purse", "public_source"))
        fields = {"name": text_of(visit, "name"), "sealed": "sealed" in visit.form, "prize": terms}
        body = bodies.NewTournament.model_validate(fields | _given(visit, "timing", "rule", "overlap"), strict=False)
        return go(f"/tournaments/{(await actions.create_tournament(visit.call, body)).tournament}/manage?done=created")

    return await attempt(visit, act, new_tournament)


@router.post("/questions/{question}/close")
async def close(visit: Organiser) -> Response:
    return await _on_question(visit, "closed", lambda: actions.close(visit.call))


@router.post("/questions/{question}/resolve")
async def resolve(visit: Organiser) -> Response:
    if "outcome" in visit.form and not visit.form["outcome"]:
        return await _on_question(visit, "settled", lambda: actions.settle(visit.call, "annul", reason=""))
    return await _on_question(
        visit, "settled", lambda: actions.settle(visit.call, "resolve", text_of(visit, "outcome"))
    )


@router.post("/questions/{question}/correct")
async def correct(visit: Organiser) -> Response:
    outcome, reason = visit.form.get("outcome", "none chosen") or None, text_of(visit, "reason")
    return await _on_question(visit, "corrected", lambda: actions.settle(visit.call, "correct", outcome, reason))


@router.post("/tournaments/{tournament}/questions")
async def add_question(visit: Organiser) -> Response:
    body = bodies.NewQuestion(
        title=text_of(visit, "title"),
        details=text_of(visit, "details"),
        options=_lines(visit, "options") or None,
        closes_at=_time(visit, "closes_at"),
        expected_at=_time(visit, "expected_at") or None,
    )
    return await _managing(visit, "asked", lambda: actions.add_question(visit.call, body))


@router.post("/tournaments/{tournament}/forecasters")
async def invite(visit: Organiser) -> Response:
    return await attempt(visit, lambda: _show_tokens(visit, "invite", _lines(visit, "names")), manage)


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/reissue")
async def reissue(visit: Organiser, forecaster: int) -> Response:
    names = [actions.name_of(visit.call, forecaster)]
    return await attempt(visit, lambda: _show_tokens(visit, "reissue", names), manage)


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/revoke")
async def revoke(visit: Organiser, forecaster: int) -> Response:
    name = actions.name_of(visit.call, forecaster)
    return await _managing(visit, "revoked", lambda: actions.revoke(visit.call, name))


@router.post("/tournaments/{tournament}/publish")
async def publish(visit: Organiser) -> Response:
    body = bodies.Publication(published=text_of(visit, "published") == "yes")
    done = "published" if body.published else "unpublished"
    return await _managing(visit, done, lambda: actions.publish(visit.call, body))


@router.post("/tournaments/{tournament}/finalise")
async def finalise(visit: Organiser) -> Response:
    async def act() -> Response:
        await actions.finalise(visit.call, bodies.Finalisation(**_given(visit, "purse", "public_value")))
        return go(f"/tournaments/{visit.call.state.id}/rules?done=finalised")

    return await attempt(visit, act, manage)


async def _on_question(visit: Visit, done: str, act: Callable[[], Awaitable[object]]) -> Response:
    return await attempt(visit, lambda: then(act, f"/questions/{visit.call.question.id}?done={done}"), manage_question)


async def _managing(visit: Visit, done: str, act: Callable[[], Awaitable[object]]) -> Response:
    address = f"/tournaments/{visit.call.state.id}/manage?done={done}"
    return await attempt(visit, lambda: then(act, address), manage)


async def _show_tokens(visit: Visit, kind: str, names: list[str]) -> Response:
    issued = await actions.issue_tokens(visit.call, kind, names)
    links = [(row.entry().body["forecaster"], f"{visit.request.base_url}sign-in#{token}") for row, token in issued]
    local = visit.request.url.hostname in ("127.0.0.1", "::1", "localhost")
    return in_tournament(visit, "organiser/invitations.html", links=links, local=local)


def _time(visit: Visit, name: str) -> str:
    """With the offset that the page's script found for it. Without the script it is UTC."""
    return text_of(visit, name) and text_of(visit, name) + text_of(visit, f"{name} offset")


def _lines(visit: Visit, name: str) -> list[str]:
    return [line for line in text_of(visit, name).splitlines() if line.strip()]


def _given(visit: Visit, *names: str) -> dict[str, Any]:
    return {name: text_of(visit, name) for name in names if text_of(visit, name)}
