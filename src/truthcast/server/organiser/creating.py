"""A new tournament, whose rules are asked for in plain words."""

from fastapi import APIRouter, Response

from truthcast.prizes.methods import METHODS
from truthcast.server import actions, bodies
from truthcast.server.organiser.boxes import Boxes
from truthcast.server.organiser.showing import attempt, form_values
from truthcast.server.pages import Organiser

router = APIRouter(include_in_schema=False)


@router.get("/new-tournament")
async def new_tournament(visit: Organiser) -> Response:
    usual = METHODS[bodies.PrizeTerms().method]
    others = [method for method in METHODS.values() if method is not usual]
    return visit.page("organiser/new_tournament.html", usual=usual, others=others, **form_values(visit))


@router.post("/tournaments")
async def create_tournament(visit: Organiser) -> Response:
    async def act() -> Response:
        row = await actions.create_tournament(visit.call, _rules(Boxes(visit.form)))
        return visit.redirect(f"/tournaments/{row.tournament}/manage", "The tournament's rules are on record.")

    return await attempt(visit, act, new_tournament)


def _rules(boxes: Boxes) -> bodies.NewTournament:
    name = boxes.text("name", if_empty="Give the tournament a name.")
    purse, drift = boxes.purse(), boxes.number("drift") or 0
    if drift and not 1 <= drift < 100:
        boxes.refuse("drift", "Give the pull as a percentage from 1 to 99, such as 20, or leave it empty.")
    boxes.raise_if_bad()
    method = boxes.text("method") or bodies.PrizeTerms().method
    # The box for a public value is hidden unless there is a lottery, but the browser sends it all the same.
    source = boxes.text("public_source") if method in METHODS and METHODS[method].lottery else ""
    return bodies.NewTournament(
        name=name,
        sealed=boxes.text("sealing") != "open",
        organiser_sees_consensus=boxes.text("sealing") == "consensus",
        drift=drift / 100,
        prize=bodies.PrizeTerms(method=method, purse=purse, public_source=source or None),
        **{rule: boxes.text(rule) for rule in ("timing", "rule") if boxes.text(rule)},
    )
