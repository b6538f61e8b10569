"""Ask one question."""

from urllib.parse import urlencode

from fastapi import APIRouter, Response

from truthcast.server import actions
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.drafting import payable_kinds, read_question
from truthcast.server.organiser.local_time import from_now
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser

_KEPT_FOR_THE_NEXT = ("kind", "closes", "zone")

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/manage/ask")
async def question_form(visit: Organiser) -> Response:
    groups = {question.group for question in visit.call.state.open.values() if question.group}
    return show(visit, "ask.html", groups=sorted(groups), kinds=payable_kinds(visit.call.state))


@router.post("/tournaments/{tournament}/manage/ask")
async def ask(visit: Organiser) -> Response:
    async def act() -> Response:
        boxes, now = Boxes(visit.form), visit.call.now
        question = read_question(boxes, now)
        await actions.add_question(visit.call, question)
        closes_in = from_now(boxes.instant("closes") or now, now)
        kept = urlencode({name: boxes.text(name) for name in _KEPT_FOR_THE_NEXT})
        address = managing(visit, f"/ask?{kept}" if "another" in visit.form else "")
        return visit.redirect(
            address, f"“{question.title[:100]}” is open. It closes {question.closes_at}, {closes_in}."
        )

    return await attempt(visit, act, question_form)
