"""Ask a decision, and take a plan at its close.

Asking takes two steps, because what can be called better, and the price of a draw, depend on the first.
"""

from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from truthcast.ledger.refusals import Unknown
from truthcast.ledger.text import folded
from truthcast.server import actions, bodies, views
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.drafting import payable_kinds, read_shared_fields
from truthcast.server.organiser.endings import earliness
from truthcast.server.organiser.showing import attempt, managing, show
from truthcast.server.pages import Organiser
from truthcast.server.rendering import Visit

_EXPLORE = (0.02, 0.05, 0.1, 0.2)
"""The chances on offer for each plan that the forecasts do not favour."""
_SECOND_STEP = ("better", "choice", "explore")

router = APIRouter(prefix="/tournaments/{tournament}/manage/decisions", include_in_schema=False)


@router.get("")
async def first_step(visit: Organiser) -> Response:
    return show(visit, "ask_decision.html", kinds=payable_kinds(visit.call.state))


@router.post("")
async def ask_decision(visit: Organiser) -> Response:
    async def go_on() -> Response:
        fields = _read_first_step(visit)
        if "ask" not in visit.form:
            return await _second_step(visit, fields)
        return await attempt(visit, partial(_ask, visit, fields), partial(_second_step, fields=fields))

    return await first_step(visit) if "back" in visit.form else await attempt(visit, go_on, first_step)


@router.get("/{decision}")
async def decision_page(visit: Organiser, decision: str) -> Response:
    for document in await views.decisions(visit.call):
        if document["id"] == decision:
            branch = visit.call.state.question(document["branches"][0]["question"]["id"])
            return show(visit, "decision.html", decision=document, early=earliness(visit.call, branch))
    raise Unknown("There is no such decision in this tournament.")


@router.post("/{decision}")
async def take_a_plan(visit: Organiser, decision: str) -> Response:
    async def act() -> Response:
        await actions.decide(visit.call, decision, Boxes(visit.form).text("action") or None)
        return visit.redirect(managing(visit, f"/decisions/{decision}"), "The plan is on record.")

    return await attempt(visit, act, partial(decision_page, decision=decision))


def _read_first_step(visit: Visit) -> dict[str, Any]:
    boxes = Boxes(visit.form)
    fields, plans = read_shared_fields(boxes, visit.call.now), boxes.lines("plans")
    if len(plans) < 2 or len(set(map(folded, plans))) < len(plans):
        boxes.refuse("plans", "Give at least two different plans, one to a line.")
    boxes.raise_if_bad()
    return fields | {"actions": plans}


async def _second_step(visit: Visit, fields: dict[str, Any]) -> Response:
    plans = len(fields["actions"])
    offered = [explore for explore in _EXPLORE if explore * plans < 1] or [1 / (2 * plans)]
    prices = {explore: views.decision_price(plans, explore) for explore in offered}
    carried = {name: text for name, text in visit.form.items() if name not in (*_SECOND_STEP, "key", "ask")}
    usual = min(offered, key=lambda explore: abs(explore - bodies.NewDecision.model_fields["explore"].default))
    return show(visit, "decision_terms.html", asked=fields, prices=prices, usual=usual, carried=carried)


async def _ask(visit: Visit, fields: dict[str, Any]) -> Response:
    boxes = Boxes(visit.form)
    terms: dict[str, Any] = {
        "better": boxes.text("better", if_empty="Say which outcome is better."),
        "choice": boxes.text("choice", if_empty="Say how the plan will be chosen."),
    }
    if terms["choice"] == "drawn":
        terms["explore"] = boxes.number("explore", if_empty="Say how much is left to chance.")
    boxes.raise_if_bad()
    row = await actions.add_decision(visit.call, bodies.NewDecision(**fields, **terms))
    address = managing(visit, f"/decisions/{row.entry().body['decision']}")
    return visit.redirect(address, "The decision is open, with one question for each plan.")
