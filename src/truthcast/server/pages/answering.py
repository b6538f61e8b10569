"""The pages on which forecasts are given, and the list of those that were."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from truthcast.ledger.entries import Fields
from truthcast.ledger.kinds import forecast_in
from truthcast.server import limits, views
from truthcast.server.pages import standings
from truthcast.server.pages.saving import AnswerCard, Refusal, cards_of
from truthcast.server.pages.shared import Forecaster, Page, Reader, in_tournament, paged
from truthcast.server.rendering import Visit
from truthcast.server.service import Call

router = APIRouter(include_in_schema=False)


@router.get("/tournaments/{tournament}")
async def open_questions(visit: Reader, start: str = "", show: Annotated[list[str] | None, Query()] = None) -> Response:
    """`show` picks out questions, open or not, on which the browser holds drafts."""
    call = visit.call
    if show:
        selection = show[: limits.PAGE_ROWS]
        return await page_of(visit, await cards_of(call, selection), selection)
    if call.state.questions and not call.state.open:
        return await standings.results(visit)
    ids, first = _in_order(call, start)
    return await page_of(visit, await cards_of(call, ids[first : first + limits.PAGE_ROWS]))


async def page_of(visit: Visit, cards: Sequence[AnswerCard], selection: Sequence[str] = ()) -> Response:
    """A page is named by its first question, not by a number, so a close elsewhere shifts nothing on or off it."""
    call, turns = visit.call, []
    if cards and not selection:
        ids, first = _in_order(call, cards[0].question["id"])
        shown = {card.question["id"] for card in cards}
        turns = [("Previous", ids[max(first - limits.PAGE_ROWS, 0)])] if first else []
        turns += [("Next", question) for question in ids[first:] if question not in shown][:1]
    values = {"start": visit.request.query_params.get("start"), "decisions": await _decisions(call, cards)}
    deleted = [question for question in selection if question not in call.state.questions]
    return in_tournament(visit, "open.html", cards=cards, turns=turns, selection=selection, deleted=deleted, **values)


@router.get("/questions/{question}")
async def question(visit: Reader, page: Page = 1) -> Response:
    return await one_question(visit, page)


async def one_question(visit: Visit, page: int = 1, refusals: Mapping[str, Refusal] | None = None) -> Response:
    call, asked = visit.call, visit.call.question.id
    (card,) = await cards_of(call, [asked], refusals)
    crowd, paging = paged([] if card.question["sealed"] else await views.last_forecasts(call), page)
    own = await views.history(call, asked, None, limits.PAGE_ROWS) if call.forecaster else []
    advantages = await standings.own_advantages(call) if card.question["status"] == "resolved" else {}
    values = {
        "receipts": [_readable(call, receipt) for receipt in own],
        "changes": await views.changes(call, asked),
        "decisions": await _decisions(call, [card]),
        "advantage": advantages.get(asked),
    }
    return in_tournament(visit, "question.html", card=card, crowd=crowd, paging=paging, **values)


@router.get("/tournaments/{tournament}/history")
async def history(visit: Forecaster, before: int | None = None) -> Response:
    receipts = await views.history(visit.call, None, before, limits.PAGE_ROWS + 1)
    shown = [_readable(visit.call, receipt) for receipt in receipts[: limits.PAGE_ROWS]]
    older = shown[-1]["n"] if len(receipts) > len(shown) else None
    return in_tournament(visit, "history.html", receipts=shown, older=older)


def _in_order(call: Call, start: str) -> tuple[list[str], int]:
    """The open questions, soonest to close first, and where among them the page that begins at `start` begins."""

    def place(question: str) -> tuple[int, int]:
        return call.state.questions[question].closes_at, int(question.rpartition("-")[2])

    ids = sorted(call.state.open, key=place)
    first = bisect_left(ids, place(start), key=place) if start in call.state.questions else 0
    return ids, first if first < len(ids) else 0


async def _decisions(call: Call, cards: Sequence[AnswerCard]) -> dict[str, Fields]:
    if not any(card.question["decision"] for card in cards):
        return {}
    return {decision["id"]: decision for decision in await views.decisions(call)}


def _readable(call: Call, receipt: Fields) -> dict[str, Any]:
    asked, revealed = call.state.question(receipt["question"]), receipt.get("revealed") or {}
    text = asked.forecast_text(forecast_in(revealed)) or "Withdrawn"
    return receipt | {"title": asked.title, "text": text, "reason": revealed.get("reason")}
