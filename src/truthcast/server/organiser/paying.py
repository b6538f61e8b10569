"""The prize as it would be paid now, and making that final."""

from fastapi import APIRouter, Response

from truthcast.server import actions, bodies, limits, views
from truthcast.server.organiser.boxes import Boxes, RefusedBoxes
from truthcast.server.organiser.endings import earliness
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser
from truthcast.server.rendering import Visit

router = APIRouter(prefix="/tournaments/{tournament}/manage/prize", include_in_schema=False)


@router.get("")
async def preview(visit: Organiser) -> Response:
    """A purse that the rules left open comes in the address, since trying one records nothing."""

    async def with_the_purse() -> Response:
        boxes = Boxes(visit.form or visit.request.query_params)
        purse = boxes.purse() if visit.call.state.rules["prize"]["purse_cents"] is None else None
        boxes.raise_if_bad()
        return await _prize_page(visit, purse)

    return await attempt(visit, with_the_purse, _prize_page)


@router.post("")
async def finalise(visit: Organiser) -> Response:
    async def act() -> Response:
        boxes = Boxes(visit.form)
        if not visit.form.pop("sure", ""):  # if the page comes back, its figures may differ, so the tick does not
            raise RefusedBoxes({"sure": "Tick the box to confirm that these payouts are final."})
        given = {name: boxes.text(name) or None for name in ("purse", "public_value", "head")}
        await actions.finalise(visit.call, bodies.Finalisation.model_validate(given))
        return visit.redirect(managing(visit, "/prize"), "The prize is final.")

    return await attempt(visit, act, preview)


async def _prize_page(visit: Visit, purse: str | None = None) -> Response:
    call = visit.call
    prize = await views.prize(call, purse)
    waiting, left_out = (
        [call.state.questions[question] for question in prize[part][: limits.PAGE_ROWS]]
        for part in ("waiting", "left_out")
    )
    uncounted = set(prize["left_out"])
    resolved = [one for one in call.state.questions.values() if one.status == "resolved" and one.id not in uncounted]
    flattened = [(one, early.worth) for one in resolved if (early := earliness(call, one)) and early.worth]
    return show(
        visit,
        "prize.html",
        prize=prize,
        purse=purse,
        revoked=[member for member in call.state.competitors() if member.revoked],
        waiting=await views.questions(call, waiting),
        left_out=await views.questions(call, left_out),
        flattened=flattened[: limits.PAGE_ROWS],
    )
