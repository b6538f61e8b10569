"""A forecaster's calls."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from truthcast.server import actions, bodies, limits, views
from truthcast.server.api.access import FORECASTER, Forecaster, Limit
from truthcast.server.api.answers import RECEIPT, document, receipt, receipts

router = APIRouter(prefix="/api")


async def forecast(question: str, body: bodies.Forecast, call: Forecaster) -> Response:
    """Give or revise a forecast. Returns its receipt. Sending the forecast that stands repeats that receipt."""
    (row,) = await actions.submit(call, [actions.SentForecast(question, body.given, body.reason, body.field)])
    return receipt(row)


class _ForecastRoute(APIRoute):
    """Fills in the three arguments itself. FastAPI's general way of doing so took a quarter of each request."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def handle(request: Request) -> Response:
            call = await FORECASTER(request)
            return await forecast(call.question.id, bodies.Forecast.model_validate_json(await request.body()), call)

        return handle


router.add_api_route(
    "/questions/{question}/forecast", forecast, methods=["PUT"], route_class_override=_ForecastRoute, **RECEIPT
)


@router.delete("/questions/{question}/forecast", **RECEIPT)
async def withdraw(question: str, call: Forecaster) -> Response:
    """Take a forecast back. Over time, it still counts for as long as it stood. Returns a receipt."""
    (row,) = await actions.submit(call, [actions.SentForecast(question, None)])
    return receipt(row)


@router.put("/tournaments/{tournament}/forecasts")
async def forecast_in_bulk(tournament: str, body: bodies.Forecasts, call: Forecaster) -> Response:
    """Give, revise or withdraw many forecasts at once. Returns `receipts`, in the same order.

    With `each`, it returns `results` instead: for every forecast its `status`, and a `receipt` or a `detail`.
    """
    submissions = [actions.SentForecast(item.question, item.given, item.reason, item.field) for item in body.forecasts]
    if not body.each:
        return receipts(await actions.submit(call, submissions))
    results = [
        {"question": one.question, "status": one.status, "detail": one.message or None}
        | {"receipt": one.row and json.loads(one.row.receipt)}
        for one in await actions.submit_each(call, submissions)
    ]
    return document(results=results)


@router.get("/tournaments/{tournament}/forecasts")
async def own_history(
    tournament: str,
    call: Forecaster,
    question: str | None = None,
    before: int | None = None,
    limit: Limit = limits.API_ROWS,
) -> Response:
    """Returns your own `receipts`, newest first. For more, pass the last one's `n` as `before`."""
    return document(receipts=await views.history(call, question, before, limit))
