"""The pages that a browser reads."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Response

from truthcast.learners import LEARNERS
from truthcast.ledger.state import Unknown
from truthcast.prizes.methods import terms_of
from truthcast.server import api, limits, views
from truthcast.server.charts import standings_and_charts
from truthcast.server.rendering import Visit, Visiting

T = TypeVar("T")
Anyone = Annotated[Visit, Depends(Visiting("anyone"))]
Reader = Annotated[Visit, Depends(Visiting("reader"))]
Forecaster = Annotated[Visit, Depends(Visiting("forecaster"))]
Organiser = Annotated[Visit, Depends(Visiting("organiser"))]
Page = Annotated[int, Query(ge=1)]
_STATIC = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}
_STATIC |= {"organiser.css": "text/css", "organiser.js": "text/javascript"}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(visit: Anyone) -> Response:
    return visit.page("home.html", tournaments=views.tournaments(visit.call))


@router.get("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    return visit.page("sign_in.html")


@router.get("/docs")
async def reference(visit: Anyone) -> Response:
    return visit.page("reference.html", spec=visit.request.app.openapi())


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _STATIC:
        raise Unknown("There is no such file.")
    return Response(_static_text(name), media_type=_STATIC[name])


@router.get("/tournaments/{tournament}")
async def open_questions(visit: Reader, page: Page = 1) -> Response:
    chosen, paging = paged(sorted(visit.call.state.open.values(), key=lambda question: question.closes_at), page)
    return in_tournament(visit, "open.html", questions=await views.questions(visit.call, chosen), paging=paging)


@router.get("/tournaments/{tournament}/results")
async def closed_questions(visit: Reader, page: Page = 1) -> Response:
    closed = [question for question in visit.call.state.questions.values() if question.closed_at]
    closed.sort(key=lambda question: (question.settled_at is not None, -(question.settled_at or question.opened_at)))
    chosen, paging = paged(closed, page)
    return in_tournament(visit, "results.html", questions=await views.questions(visit.call, chosen), paging=paging)


@router.get("/tournaments/{tournament}/leaderboard")
async def leaderboard(visit: Reader, page: Page = 1) -> Response:
    board, charts = await standings_and_charts(visit.call.contest)
    rows, paging = paged(board.to_dicts(), page)
    return in_tournament(visit, "leaderboard.html", rows=rows, charts=charts, paging=paging)


@router.get("/tournaments/{tournament}/history")
async def history(visit: Forecaster, before: int | None = None) -> Response:
    receipts = await views.history(visit.call, None, before, limits.PAGE_ROWS + 1)
    shown = receipts[: limits.PAGE_ROWS]
    older = shown[-1]["n"] if len(receipts) > len(shown) else None
    return in_tournament(visit, "history.html", receipts=shown, older=older, asked=visit.call.state.questions)


@router.get("/tournaments/{tournament}/rules")
async def rules(visit: Reader) -> Response:
    prize, scoring = visit.call.state.rules["prize"], visit.call.state.rules["scoring"]
    terms = terms_of(prize["method"], prize["rule"], prize["rate"])
    return in_tournament(visit, "rules.html", terms=terms, truthful=LEARNERS[scoring["learner"]].truthful)


@router.get("/tournaments/{tournament}/ledger")
async def ledger(visit: Reader) -> Response:
    return await api.download(views.export(visit.call), f"{visit.call.state.id}-ledger")


@router.get("/tournaments/{tournament}/receipts")
async def receipts(visit: Forecaster) -> Response:
    return await api.download(views.own_receipts(visit.call), f"{visit.call.state.id}-receipts")


@router.get("/questions/{question}")
async def question(visit: Reader, page: Page = 1) -> Response:
    call = visit.call
    (asked,) = await views.questions(call, [call.question])
    crowd, paging = paged([] if asked["sealed"] else await views.last_forecasts(call), page)
    own = await views.history(call, asked["id"], None, limits.PAGE_ROWS) if call.forecaster else []
    values = {"crowd": crowd, "paging": paging, "receipts": own, "verdicts": await views.verdicts(call)}
    return in_tournament(visit, "question.html", question=asked, **values)


def in_tournament(visit: Visit, template: str, **values: Any) -> Response:
    return visit.page(template, tournament=views.tournament(visit.call.state, visit.call.forecaster), **values)


def paged(items: Sequence[T], page: int) -> tuple[Sequence[T], tuple[int, int]]:
    pages = max(-(-len(items) // limits.PAGE_ROWS), 1)
    page = min(page, pages)
    return items[(page - 1) * limits.PAGE_ROWS : page * limits.PAGE_ROWS], (page, pages)


@cache
def _static_text(name: str) -> str:
    own = (files("truthcast.server") / "static" / name).read_text("utf-8")
    if name != "app.css":
        return own
    return (files("truthcast.report") / "templates/theme.css").read_text("utf-8") + own
