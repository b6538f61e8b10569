"""How everyone is doing: the results, the leaderboard, each forecaster's record, and the prize."""

from collections.abc import Sequence

from fastapi import APIRouter, Response

from truthcast.ledger.admission.rules import prize_terms
from truthcast.ledger.entries import Fields
from truthcast.report.feedback import Feedback
from truthcast.server import actions, api, views
from truthcast.server.pages.charts import leaderboard_charts
from truthcast.server.pages.shared import Page, Reader, in_tournament, paged
from truthcast.server.service import Call

LEADERS = 5

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}/results")
async def results(visit: Reader, page: Page = 1) -> Response:
    call, state = visit.call, visit.call.state
    closed = [question for question in state.questions.values() if question.closed_at]
    closed.sort(key=lambda question: (question.settled_at is not None, -(question.settled_at or question.opened_at)))
    chosen, paging = paged(closed, page)
    is_over = page == 1 and (state.prize is not None or not state.open)
    ranked = [row for row in (await views.leaderboard(call))["leaderboard"] if row["rank"]] if is_over else []
    payouts = views.tournament(state, None)["prize"]["payouts"] or []
    values = {
        "questions": await views.questions(call, chosen),
        "advantages": await own_advantages(call),
        "leaders": _with_own_row(call, ranked[:LEADERS], ranked),
        "paid": {row["forecaster"]: row["amount"] for row in payouts},
    }
    return in_tournament(visit, "results.html", paging=paging, ids=_ids(call), **values)


@router.get("/tournaments/{tournament}/leaderboard")
async def leaderboard(visit: Reader, page: Page = 1) -> Response:
    call = visit.call
    board = await views.leaderboard(call)
    rows, paging = _paged_with_own_row(call, board["leaderboard"], page)
    charts = await views.computed(call, leaderboard_charts)
    return in_tournament(
        visit, "leaderboard.html", board=board, rows=rows, charts=charts, paging=paging, ids=_ids(call)
    )


@router.get("/tournaments/{tournament}/forecasters/{forecaster}")
async def record(visit: Reader, forecaster: int, page: Page = 1) -> Response:
    call, name = visit.call, actions.name_of(visit.call, forecaster)
    found = await views.forecaster_record(call, name)
    effects, paging = paged(found.questions[::-1], page)
    excluded = call.state.member(name).excluded
    return in_tournament(
        visit, "record.html", name=name, record=found, effects=effects, paging=paging, excluded=excluded
    )


@router.get("/tournaments/{tournament}/prize")
async def prize(visit: Reader, page: Page = 1) -> Response:
    call = visit.call
    today = await views.prize(call)
    payouts, paging = _paged_with_own_row(call, today["payouts"], page)
    values = {"prize": today, "payouts": payouts, "terms": prize_terms(call.state.rules)}
    return in_tournament(visit, "prize.html", paging=paging, ids=_ids(call), **values)


@router.get("/tournaments/{tournament}/files/{name}")
async def results_file(visit: Reader, name: str) -> Response:
    content, media_type = await views.results_file(visit.call, name)
    return api.attachment(content, media_type, f"{visit.call.state.id}-{name}")


async def own_advantages(call: Call) -> dict[str, float]:
    """What each question added to the viewer's score."""
    if not call.forecaster or not call.state.settled:
        return {}
    feedback, name = await views.computed(call, Feedback), call.forecaster
    own = await call.contest.scores.in_thread(lambda: feedback.of(name))
    return {str(effect.question): effect.shown_advantage for effect in own.questions}


def _paged_with_own_row(call: Call, rows: Sequence[Fields], page: int) -> tuple[Sequence[Fields], tuple[int, int]]:
    shown, paging = paged(rows, page)
    return _with_own_row(call, shown, rows) if paging[0] == 1 else shown, paging


def _with_own_row(call: Call, shown: Sequence[Fields], rows: Sequence[Fields]) -> list[Fields]:
    return [*shown, *(row for row in rows[len(shown) :] if row["forecaster"] == call.forecaster)]


def _ids(call: Call) -> dict[str, int]:
    return {member.name: member.id for member in call.state.roster}
