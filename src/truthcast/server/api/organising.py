"""The organiser's calls."""

import json

from fastapi import APIRouter, Response

from truthcast.contest.live.payouts import prize_document
from truthcast.ledger.entries import Fields
from truthcast.ledger.refusals import Problems
from truthcast.ledger.text import folded
from truthcast.server import actions, bodies, views
from truthcast.server.api.access import Organiser
from truthcast.server.api.answers import RECEIPT, document, receipt, receipts
from truthcast.server.service import Call

router = APIRouter(prefix="/api")


@router.post("/tournaments")
async def create_tournament(body: bodies.NewTournament, call: Organiser) -> Response:
    """Record the rules, which cannot change afterwards. Returns `id` and `receipt`."""
    row = await actions.create_tournament(call, body)
    return document(id=row.tournament, receipt=json.loads(row.line))


@router.post("/tournaments/{tournament}/forecasters")
async def invite(tournament: str, body: bodies.NewForecaster, call: Organiser) -> Response:
    """Returns `id`, `name`, `receipt` and a `token`, which is shown only this once."""
    return await _token(call, "invite", body.name)


@router.post("/tournaments/{tournament}/invitations")
async def invite_many(tournament: str, body: bodies.NewForecasters, call: Organiser) -> Response:
    """Invite all or none. Returns `forecasters`, each as for one invitation."""
    return document(forecasters=await _tokens(call, "invite", body.names))


@router.post("/tournaments/{tournament}/tokens")
async def reissue_many(tournament: str, body: bodies.Reissues, call: Organiser) -> Response:
    """Returns `forecasters`, each with a new `token`. Their old ones stop working."""
    names = [actions.name_of(call, forecaster) for forecaster in body.forecasters]
    return document(forecasters=await _tokens(call, "reissue", names))


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/token")
async def reissue_token(tournament: str, forecaster: int, call: Organiser) -> Response:
    """Returns a new `token`. The old one stops working."""
    return await _token(call, "reissue", actions.name_of(call, forecaster))


@router.delete("/tournaments/{tournament}/forecasters/{forecaster}/token", **RECEIPT)
async def revoke_token(tournament: str, forecaster: int, call: Organiser) -> Response:
    """Their forecasts so far still stand and count. Returns a receipt."""
    return receipt(await actions.revoke(call, actions.name_of(call, forecaster)))


@router.patch("/tournaments/{tournament}/forecasters/{forecaster}", **RECEIPT)
async def rename_forecaster(tournament: str, forecaster: int, body: bodies.NewForecaster, call: Organiser) -> Response:
    """Their token, forecasts and receipts stay theirs. Returns a receipt."""
    return receipt(await actions.rename(call, actions.name_of(call, forecaster), body.name))


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/exclude", **RECEIPT)
async def exclude_forecaster(tournament: str, forecaster: int, body: bodies.Grounds, call: Organiser) -> Response:
    """The standings, the consensus and the prize become what they would be without them. Returns a receipt."""
    return receipt(await actions.exclude(call, actions.name_of(call, forecaster), body.reason))


@router.post("/tournaments/{tournament}/forecasters/{forecaster}/readmit", **RECEIPT)
async def readmit_forecaster(
    tournament: str, forecaster: int, call: Organiser, body: bodies.Grounds | None = None
) -> Response:
    """Undo an exclusion. Returns a receipt."""
    return receipt(await actions.readmit(call, actions.name_of(call, forecaster), body.reason if body else ""))


@router.post("/tournaments/{tournament}/questions")
async def add_questions(tournament: str, body: bodies.NewQuestionOrQuestions, call: Organiser) -> Response:
    """It opens at once. Returns `id` and `receipt`.

    Send {"questions": [...]} to add many, all or none. That returns `ids` and `receipts`.
    """
    if isinstance(body, bodies.NewQuestion):
        entry = json.loads((await actions.add_question(call, body)).line)
        return document(id=entry["question"], receipt=entry)
    entries = [json.loads(row.line) for row in await actions.add_questions(call, body.questions)]
    return document(ids=[entry["question"] for entry in entries], receipts=entries)


@router.patch("/questions/{question}", **RECEIPT)
async def edit_question(question: str, body: bodies.QuestionEdit, call: Organiser) -> Response:
    """Mend its wording, or move its close. Forecasters see each change. Returns a receipt."""
    return receipt(await actions.edit_question(call, body))


@router.delete("/questions/{question}", **RECEIPT)
async def delete_question(question: str, call: Organiser, body: bodies.Grounds | None = None) -> Response:
    """Only while nobody has answered it. Returns a receipt."""
    return receipt(await actions.delete_question(call, body.reason if body else ""))


@router.post("/questions/{question}/close", **RECEIPT)
async def close_question(question: str, call: Organiser, body: bodies.Closing | None = None) -> Response:
    """Close it ahead of its time, which unseals it. Returns a receipt."""
    return receipt(await actions.close(call, body is not None and body.date_was_wrong))


@router.post("/questions/{question}/resolve", **RECEIPT)
async def resolve_question(question: str, body: bodies.Resolution, call: Organiser) -> Response:
    """Closes it first if it is open. Returns a receipt."""
    return receipt(await actions.resolve(call, body))


@router.post("/tournaments/{tournament}/outcomes")
async def resolve_many(tournament: str, body: bodies.OutcomeList, call: Organiser) -> Response:
    """Resolve or annul many questions, all or none. Returns `receipts`, in the same order."""
    return receipts(await actions.resolve_many(call, body.outcomes))


@router.post("/questions/{question}/annul", **RECEIPT)
async def annul_question(question: str, call: Organiser, body: bodies.Grounds | None = None) -> Response:
    """A question that has no outcome yet then counts for nothing. Returns a receipt."""
    return receipt(await actions.annul(call, body.reason if body else ""))


@router.post("/questions/{question}/correct", **RECEIPT)
async def correct_question(question: str, body: bodies.Correction, call: Organiser) -> Response:
    """Change an outcome. The standings become what they would have been with this one. Returns a receipt."""
    return receipt(await actions.correct(call, body.outcome, body.reason, body.published))


@router.post("/tournaments/{tournament}/decisions")
async def add_decision(tournament: str, body: bodies.NewDecision, call: Organiser) -> Response:
    """Ask one question for each possible action. Returns `id`, the ids of its `questions`, and `receipt`."""
    entry = json.loads((await actions.add_decision(call, body)).line)
    return document(id=entry["decision"], questions=entry["questions"], receipt=entry)


@router.post("/tournaments/{tournament}/decisions/{decision}/decide", **RECEIPT)
async def decide(tournament: str, decision: str, call: Organiser, body: bodies.ActionTaken | None = None) -> Response:
    """Close its questions, draw or record the `action`, and annul the other branches. Returns a receipt."""
    return receipt(await actions.decide(call, decision, body.action if body else None))


@router.post("/tournaments/{tournament}/publish", **RECEIPT)
async def publish_tournament(tournament: str, call: Organiser, body: bodies.Publication | None = None) -> Response:
    """Let anyone read it, or stop that. Sealed forecasts stay sealed. Returns a receipt."""
    return receipt(await actions.publish(call, body or bodies.Publication()))


@router.post("/tournaments/{tournament}/finalise")
async def finalise_prize(tournament: str, call: Organiser, body: bodies.Finalisation | None = None) -> Response:
    """Pay the prize, once, on the questions whose scheduled close has come. Nothing can change afterwards.

    Returns `payouts`, the `seed`, `notes` and `receipt`.
    """
    row = await actions.finalise(call, body or bodies.Finalisation())
    paid, notes = prize_document(call.state.rules, call.state.prize), (await views.prize(call))["notes"]
    return document(**paid, notes=notes, receipt=json.loads(row.line))


async def _token(call: Call, kind: str, name: str) -> Response:
    try:
        return document(**(await _tokens(call, kind, [name]))[0])
    except Problems as problems:
        raise problems.first from None


async def _tokens(call: Call, kind: str, names: list[str]) -> list[Fields]:
    issued = [(json.loads(row.line), token) for row, token in await actions.issue_tokens(call, kind, names)]
    return [
        {"id": call.state.spellings[folded(entry["forecaster"])].id, "name": entry["forecaster"], "token": token}
        | {"receipt": entry}
        for entry, token in issued
    ]
