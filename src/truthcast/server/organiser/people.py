"""The forecasters: invite them, give them new links, rename them, and take them out of the contest."""

from collections.abc import Awaitable, Callable
from functools import partial

from fastapi import APIRouter, Response

from truthcast.errors import InputError
from truthcast.ledger.refusals import Problems
from truthcast.server import actions, views
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.invitations import issue_links, recent_batches
from truthcast.server.organiser.roster import read_roster, refuse_if_any
from truthcast.server.organiser.sheets import uploaded
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser, Page, paged
from truthcast.server.rendering import Visit

router = APIRouter(prefix="/tournaments/{tournament}/manage/forecasters", include_in_schema=False)


@router.get("")
async def everyone(visit: Organiser, page: Page = 1) -> Response:
    members, paging = paged(views.forecasters(visit.call), page)
    return show(visit, "forecasters.html", members=members, paging=paging, batches=recent_batches(visit.call))


@router.post("")
async def invite(visit: Organiser) -> Response:
    async def act() -> Response:
        people = await read_roster(visit.form.get("names", ""), await uploaded(visit))
        try:
            return await issue_links(visit, "invite", [one.name for one in people], [one.email for one in people])
        except Problems as error:
            refuse_if_any([(people[index], problem) for index, problem in error.problems])
            raise

    return await attempt(visit, act, everyone)


@router.post("/reissue")
async def reissue(visit: Organiser) -> Response:
    """For those ticked, or for everyone. Everyone leaves out the revoked, whom a new link would let back in."""

    async def act() -> Response:
        names = [
            member["name"]
            for member in views.forecasters(visit.call)
            if (not member["revoked"] if "everyone" in visit.form else f"member {member['id']}" in visit.form)
        ]
        if not names:
            raise InputError("Tick the people who need a new link.")
        return await issue_links(visit, "reissue", names)

    return await attempt(visit, act, everyone)


@router.get("/{forecaster}")
async def member_page(visit: Organiser, forecaster: int) -> Response:
    name = actions.name_of(visit.call, forecaster)
    member = next(member for member in views.forecasters(visit.call) if member["name"] == name)
    return show(visit, "forecaster.html", person=member)


@router.post("/{forecaster}/rename")
async def rename(visit: Organiser, forecaster: int) -> Response:
    async def act(name: str, boxes: Boxes) -> str:
        with boxes.blaming("name"):
            await actions.rename(visit.call, name, boxes.text("name"))
        boxes.raise_if_bad()
        return f"{name} is now {boxes.text('name')}, with the same link and the same forecasts."

    return await _on_member(visit, forecaster, act)


@router.post("/{forecaster}/exclude")
async def exclude(visit: Organiser, forecaster: int) -> Response:
    async def act(name: str, boxes: Boxes) -> str:
        reason = boxes.text("reason", if_empty="Say why. Every forecaster will see the reason.")
        boxes.raise_if_bad()
        await actions.exclude(visit.call, name, reason)
        return f"{name} is out of the standings and the prize."

    return await _on_member(visit, forecaster, act)


@router.post("/{forecaster}/readmit")
async def readmit(visit: Organiser, forecaster: int) -> Response:
    async def act(name: str, boxes: Boxes) -> str:
        await actions.readmit(visit.call, name, boxes.text("reason"))
        return f"{name} is back in the standings and the prize."

    return await _on_member(visit, forecaster, act)


@router.post("/{forecaster}/revoke")
async def revoke(visit: Organiser, forecaster: int) -> Response:
    async def act(name: str, boxes: Boxes) -> str:
        await actions.revoke(visit.call, name)
        return f"{name}'s link no longer works."

    return await _on_member(visit, forecaster, act)


async def _on_member(visit: Visit, forecaster: int, act: Callable[[str, Boxes], Awaitable[str]]) -> Response:
    """`act` gets the forecaster's name, and returns the notice that their page then shows."""
    name = actions.name_of(visit.call, forecaster)

    async def act_and_return() -> Response:
        return visit.redirect(managing(visit, f"/forecasters/{forecaster}"), await act(name, Boxes(visit.form)))

    return await attempt(visit, act_and_return, partial(member_page, forecaster=forecaster))
