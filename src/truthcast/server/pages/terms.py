"""What a forecaster needs in order to trust a tournament: its rules, the organiser's changes, and the ledger."""

from fastapi import APIRouter, Response

from truthcast.learners import LEARNERS
from truthcast.ledger.admission.rules import prize_terms
from truthcast.server import api, views
from truthcast.server.pages.shared import Forecaster, Page, Reader, in_tournament, paged

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/rules")
async def rules(visit: Reader) -> Response:
    state = visit.call.state
    values = {
        "weights_are_truthful": LEARNERS[state.rules["scoring"]["learner"]].guarantee.truthful,
        "has_groups": any(question.group for question in state.questions.values()),
    }
    return in_tournament(visit, "rules.html", terms=prize_terms(state.rules), **values)


@router.get("/tournaments/{tournament}/changes")
async def changes(visit: Reader, page: Page = 1) -> Response:
    """An outcome is no change of mind, so those are left to the results."""
    mends = [change for change in await views.changes(visit.call) if change["kind"] != "resolve"]
    shown, paging = paged(mends, page)
    return in_tournament(visit, "changes.html", changes=shown, asked=visit.call.state.questions, paging=paging)


@router.get("/tournaments/{tournament}/ledger")
async def ledger(visit: Reader) -> Response:
    return await api.download(views.export(visit.call), f"{visit.call.state.id}-ledger")


@router.get("/tournaments/{tournament}/receipts")
async def receipts(visit: Forecaster) -> Response:
    return await api.download(views.own_receipts(visit.call), f"{visit.call.state.id}-receipts")
