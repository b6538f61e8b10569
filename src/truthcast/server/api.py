"""The JSON API. It takes bearer tokens and never cookies, so another site cannot call it in a visitor's name."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterator
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from truthcast._runtime.output import to_json
from truthcast.contest.live.payouts import prize_document
from truthcast.server import actions, bodies, limits, views
from truthcast.server.limits import Refused
from truthcast.server.service import Call, Role, Service
from truthcast.server.store import Row


class Needs(HTTPBearer):
    """Checks the token's role before the body is judged, and names that role in the OpenAPI document."""

    def __init__(self, role: Role) -> None:
        super().__init__(scheme_name=role.replace(" ", "-"))
        self.role = role

    async def __call__(self, request: Request) -> Call:  # type: ignore[override]
        service: Service = request.app.state.service
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        viewer = service.viewer([token.strip()] if scheme.lower() == "bearer" else [], address_of(request))
        if scheme and not viewer.is_known:
            raise Refused(401, "The token is not valid. Send `Authorization: Bearer TOKEN`, or ask for a new one.")
        call = Call(service, viewer, self.role, request.path_params, request.headers.get("idempotency-key"))
        if request.method == "GET":
            await call.close_due()
        return call


_FORECASTER = Needs("forecaster")
Organiser = Annotated[Call, Depends(Needs("organiser"))]
Forecaster = Annotated[Call, Depends(_FORECASTER)]
Reader = Annotated[Call, Depends(Needs("reader"))]
Holder = Annotated[Call, Depends(Needs("any token"))]
Limit = Annotated[int, Query(ge=1, le=limits.API_ROWS)]
RECEIPT: dict[str, Any] = {"response_model": bodies.Receipt}

router = APIRouter(prefix="/api")


async def forecast(question: str, body: bodies.Forecast, call: Forecaster) -> Response:
    """Give or revise a forecast. Returns its receipt. Sending the forecast that stands repeats that receipt."""
    (row,) = await actions.submit(call, [(question, body.probability)])
    return _receipt(row)


class _ForecastRoute(APIRoute):
    """Fills in the three arguments itself. FastAPI's general way of doing so took a quarter of each request."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def handle(request: Request) -> Response:
            call = await _FORECASTER(request)
            return await forecast(call.question.id, bodies.Forecast.model_validate_json(await request.body()), call)

        return handle


# Routes are tried in order, so the busiest comes first.
router.add_api_route(
    "/questions/{question}/forecast", forecast, methods=["PUT"], route_class_override=_ForecastRoute, **RECEIPT
)


@router.delete("/questions/{question}/forecast", **RECEIPT)
async def withdraw(question: str, call: Forecaster) -> Response:
    """Take a forecast back. Over time, it still counts for as long as it stood. Returns a receipt."""
    (row,) = await actions.submit(call, [(question, None)])
    return _receipt(row)


@router.put("/tournaments/{tournament}/forecasts")
async def forecast_in_bulk(tournament: str, body: bodies.Forecasts, call: Forecaster) -> Response:
    """Give, revise or withdraw many forecasts at once. Returns `receipts`, in the same order."""
    rows = await actions.submit(call, [(item.question, item.probability) for item in body.forecasts])
    return Response(f'{{"receipts":[{",".join(row.receipt for row in rows)}]}}', media_type="application/json")


@router.get("/tournaments/{tournament}/forecasts")
async def own_history(
    tournament: str,
    call: Forecaster,
    question: str | None = None,
    before: int | None = None,
    limit: Limit = limits.API_ROWS,
) -> Response:
    """Returns your own `receipts`, newest first. For more, pass the last one's `n` as `before`."""
    return _json(receipts=await views.history(call, question, before, limit))


@router.get("/tournaments")
async def list_tournaments(call: Holder) -> Response:
    """Returns the `tournaments` that your token may read."""
    return _json(tournaments=views.tournaments(call))


@router.get("/tournaments/{tournament}")
async def read_tournament(tournament: str, call: Reader) -> Response:
    """Returns the rules, the prize with any `payouts`, and the ledger's last hash as `head`."""
    return _json(**views.tournament(call.state, call.forecaster))


@router.get("/tournaments/{tournament}/leaderboard")
async def read_leaderboard(tournament: str, call: Reader) -> Response:
    """Returns the `leaderboard` that `truthcast run` gives for the ledger, and any `notes` on it."""
    return _json(**await views.leaderboard(call))


@router.get("/tournaments/{tournament}/questions")
async def list_questions(
    tournament: str,
    call: Reader,
    status: Literal["open", "closed", "resolved", "annulled"] | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Limit = limits.API_ROWS,
) -> Response:
    """Returns `questions` in the order asked, and their `total`. The `consensus` is null while sealed."""
    among = call.state.open if status == "open" else call.state.questions
    chosen = [question for question in among.values() if status in (None, question.status)]
    return _json(questions=await views.questions(call, chosen[offset : offset + limit]), total=len(chosen))


@router.get("/questions/{question}")
async def read_question(question: str, call: Reader) -> Response:
    """Returns the question, with its `consensus` unless sealed. While it is open, `yours` is your forecast."""
    return _json(**(await views.questions(call, [call.question]))[0])


@router.get("/questions/{question}/forecasts")
async def list_last_forecasts(question: str, call: Reader) -> Response:
    """Returns everyone's last `forecasts`. Refused with 403 while the question is sealed."""
    return _json(forecasts=await views.last_forecasts(call))


@router.get("/tournaments/{tournament}/ledger", response_class=StreamingResponse)
async def export_ledger(tournament: str, call: Reader) -> Response:
    """Returns JSON Lines, for `truthcast verify` and `truthcast run`."""
    return await download(views.export(call), f"{call.state.id}-ledger")


@router.post("/tournaments")
async def create_tournament(body: bodies.NewTournament, call: Organiser) -> Response:
    """Record the rules, which cannot change afterwards. Returns `id` and `receipt`."""
    row = await actions.create_tournament(call, body)
    return _json(id=row.tournament, receipt=json.loads(row.line))


@router.get("/tournaments/{tournament}/forecasters")
async def list_forecasters(tournament: str, call: Reader) -> Response:
    """Returns the `forecasters`, each with `id`, `name` and `revoked`."""
    return _json(forecasters=views.forecasters(call))


@router.post("/tournaments/{tournament}/forecasters")
async def invite(tournament: str, body: bodies.NewForecaster, call: Organiser) -> Response:
    """Returns `id`, `name`, `receipt` and a `token`, which is shown only this once."""
    return await _token(call, "invite", body.name)


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/token")
async def reissue_token(tournament: str, forecaster: int, call: Organiser) -> Response:
    """Returns a new `token`. The old one stops working."""
    return await _token(call, "reissue", actions.name_of(call, forecaster))


@router.delete("/tournaments/{tournament}/forecasters/{forecaster}/token", **RECEIPT)
async def revoke_token(tournament: str, forecaster: int, call: Organiser) -> Response:
    """Their forecasts so far still stand and count. Returns a receipt."""
    return _receipt(await actions.revoke(call, actions.name_of(call, forecaster)))


@router.post("/tournaments/{tournament}/questions")
async def add_question(tournament: str, body: bodies.NewQuestion, call: Organiser) -> Response:
    """It opens at once. Returns `id` and `receipt`."""
    receipt = json.loads((await actions.add_question(call, body)).line)
    return _json(id=receipt["question"], receipt=receipt)


@router.post("/questions/{question}/close", **RECEIPT)
async def close_question(question: str, call: Organiser) -> Response:
    """Close it ahead of its time, which unseals it. Returns a receipt."""
    return _receipt(await actions.close(call))


@router.post("/questions/{question}/resolve", **RECEIPT)
async def resolve_question(question: str, body: bodies.Resolution, call: Organiser) -> Response:
    """Closes it first if it is open. Returns a receipt."""
    return _receipt(await actions.settle(call, "resolve", body.outcome))


@router.post("/questions/{question}/annul", **RECEIPT)
async def annul_question(question: str, call: Organiser, body: bodies.Annulment | None = None) -> Response:
    """Refund the stakes of a question that has no outcome yet. Returns a receipt."""
    return _receipt(await actions.settle(call, "annul", reason=body.reason if body else ""))


@router.post("/questions/{question}/correct", **RECEIPT)
async def correct_question(question: str, body: bodies.Correction, call: Organiser) -> Response:
    """Change an outcome. The standings become what they would have been with this one. Returns a receipt."""
    return _receipt(await actions.settle(call, "correct", body.outcome, body.reason))


@router.post("/tournaments/{tournament}/publish", **RECEIPT)
async def publish_tournament(tournament: str, call: Organiser, body: bodies.Publication | None = None) -> Response:
    """Let anyone read it, or stop that. Sealed forecasts stay sealed. Returns a receipt."""
    return _receipt(await actions.publish(call, body or bodies.Publication()))


@router.post("/tournaments/{tournament}/finalise")
async def finalise_prize(tournament: str, call: Organiser, body: bodies.Finalisation | None = None) -> Response:
    """Reveal the seed and pay the prize, once. No outcome can change afterwards. Returns `payouts` and `receipt`."""
    row = await actions.finalise(call, body or bodies.Finalisation())
    return _json(**prize_document(call.state.rules, call.state.prize), receipt=json.loads(row.line))


def address_of(request: Request) -> str:
    client = request.scope.get("client")
    return str(client[0]) if client else ""


async def download(lines: Iterator[str], stem: str) -> Response:
    """The first page is read before the status is sent. A later failure can only break the connection."""
    first = await asyncio.to_thread(lambda: next(lines, ""))
    headers = {"content-disposition": f'attachment; filename="{stem}.jsonl"'}
    return StreamingResponse(chain([first], lines), media_type="application/x-ndjson", headers=headers)


async def _token(call: Call, kind: str, name: str) -> Response:
    ((row, token),) = await actions.issue_tokens(call, kind, [name])
    receipt = json.loads(row.line)
    member = call.state.members[receipt["forecaster"]]
    return _json(id=member.id, name=member.name, token=token, receipt=receipt)


def _receipt(row: Row) -> Response:
    return Response(row.receipt, media_type="application/json")


def _json(**document: Any) -> Response:
    return Response(to_json(document), media_type="application/json")
