"""The calls of anyone who may read a tournament."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from truthcast.server import actions, limits, views
from truthcast.server.api.access import Holder, Limit, Reader
from truthcast.server.api.answers import attachment, document, download

router = APIRouter(prefix="/api")


@router.get("/tournaments")
async def list_tournaments(call: Holder) -> Response:
    """Returns the `tournaments` that your token may read."""
    return document(tournaments=views.tournaments(call))


@router.get("/tournaments/{tournament}")
async def read_tournament(tournament: str, call: Reader) -> Response:
    """Returns the rules, the prize with any `payouts`, and the ledger's last hash as `head`."""
    return document(**views.tournament(call.state, call.forecaster))


@router.get("/tournaments/{tournament}/leaderboard")
async def read_leaderboard(tournament: str, call: Reader) -> Response:
    """Returns the `leaderboard` that `truthcast run` gives for the ledger, with `notes` and who is `excluded`."""
    return document(**await views.leaderboard(call))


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
    return document(questions=await views.questions(call, chosen[offset : offset + limit]), total=len(chosen))


@router.get("/questions/{question}")
async def read_question(question: str, call: Reader) -> Response:
    """Returns the question, with its `consensus` unless sealed. `yours` is your last forecast."""
    return document(**(await views.questions(call, [call.question]))[0])


@router.get("/questions/{question}/forecasts")
async def list_last_forecasts(question: str, call: Reader) -> Response:
    """Returns everyone's last `forecasts`. Refused with 403 while the question is sealed."""
    return document(forecasts=await views.last_forecasts(call))


@router.get("/tournaments/{tournament}/ledger", response_class=StreamingResponse)
async def export_ledger(tournament: str, call: Reader) -> Response:
    """Returns JSON Lines, for `truthcast verify` and `truthcast run`."""
    return await download(views.export(call), f"{call.state.id}-ledger")


@router.get("/tournaments/{tournament}/forecasters")
async def list_forecasters(tournament: str, call: Reader) -> Response:
    """Returns the `forecasters`, each with `id`, `name`, `revoked` and `excluded`."""
    return document(forecasters=views.forecasters(call))


@router.get("/tournaments/{tournament}/forecasters/{forecaster}/record")
async def read_record(tournament: str, forecaster: int, call: Reader) -> Response:
    """Returns each of their scored `questions`, with its `advantage` and its effect on their pay, and the totals."""
    return document(**await views.record(call, actions.name_of(call, forecaster)))


@router.get("/tournaments/{tournament}/prize")
async def read_prize(tournament: str, call: Reader, purse: str | None = None) -> Response:
    """Returns the `payouts` as they would be now, with every warning in `notes`. `purse` tries another amount."""
    return document(**await views.prize(call, purse))


@router.get("/tournaments/{tournament}/decisions")
async def list_decisions(tournament: str, call: Reader) -> Response:
    """Returns the `decisions`, each with its `branches` side by side and the action `taken`."""
    return document(decisions=await views.decisions(call))


@router.get("/tournaments/{tournament}/changes")
async def list_changes(
    tournament: str,
    call: Reader,
    question: str | None = None,
    before: int | None = None,
    limit: Limit = limits.API_ROWS,
) -> Response:
    """Returns the organiser's `changes`, newest first. For more, pass the last one's `n` as `before`."""
    return document(changes=await views.changes(call, question, before, limit))


@router.get("/tournaments/{tournament}/files/{name}", response_class=Response)
async def download_results(tournament: str, name: str, call: Reader) -> Response:
    """Returns report.html, leaderboard.csv, questions.csv or payouts.csv."""
    return attachment(*await views.results_file(call, name), f"{call.state.id}-{name}")
