"""Manage: what needs doing, every question, and who can read the tournament."""

from fastapi import APIRouter, Response

from truthcast.ledger.records import LedgerQuestion
from truthcast.server import actions, bodies, views
from truthcast.server.organiser.addresses import is_this_machine, public_address
from truthcast.server.organiser.endings import can_be_resolved
from truthcast.server.organiser.local_time import from_now
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser, Page, paged

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/manage")
async def overview(visit: Organiser, page: Page = 1) -> Response:
    call, now = visit.call, visit.call.now
    chosen, paging = paged(sorted(call.state.questions.values(), key=_urgency), page)
    questions = [
        document
        | {
            "missing": views.missing(call, question) if document["status"] == "open" else [],
            "closes_in": from_now(question.closes_at, now),
            "resolvable": can_be_resolved(call, question),
        }
        for question, document in zip(chosen, await views.questions(call, chosen), strict=True)
    ]
    playing = [member for member in views.forecasters(call) if not member["revoked"] and not member["excluded"]]
    return show(
        visit,
        "overview.html",
        questions=questions,
        paging=paging,
        awaited=sum(one.status == "closed" and can_be_resolved(call, one) for one in call.state.questions.values()),
        decisions=await views.decisions(call),
        silent=[member["name"] for member in playing if call.state.open and not member["answered"]],
        notes=[*(await views.leaderboard(call))["notes"], *await views.range_notes(call)],
    )


@router.get("/tournaments/{tournament}/manage/share")
async def sharing(visit: Organiser) -> Response:
    address = f"{public_address(visit.request)}/tournaments/{visit.call.state.id}"
    return show(visit, "share.html", address=address, local=is_this_machine(address))


@router.post("/tournaments/{tournament}/manage/share")
async def publish(visit: Organiser) -> Response:
    async def act() -> Response:
        published = visit.form.get("published") == "yes"
        await actions.publish(visit.call, bodies.Publication(published=published))
        notice = "The tournament is published." if published else "The tournament is private again."
        return visit.redirect(managing(visit, "/share"), notice)

    return await attempt(visit, act, sharing)


def _urgency(question: LedgerQuestion) -> tuple[int, int]:
    """Those that await an outcome, then the open ones by their close, then the rest from the latest."""
    if question.settled_at is not None:
        return 2, -question.settled_at
    return int(question.status == "open"), question.closes_at
