"""The forms that forecasters and visitors send: signing in and out, and saving forecasts."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from truthcast.ledger.entries import sha256
from truthcast.server import views
from truthcast.server.limits import Refused
from truthcast.server.pages import answering, saving, site
from truthcast.server.pages.shared import Anyone, Organiser
from truthcast.server.rendering import MOST_FIELDS, Visit, Visiting, fault_page
from truthcast.server.sessions import Session, comes_from_elsewhere

NOT_VALID = "That link or token is not valid. It may have been replaced: ask the organiser for a new one."

router = APIRouter(include_in_schema=False)


@router.post("/invitation")
async def invitation(visit: Anyone) -> Response:
    """Says whose link it is before anyone signs in with it. The sign-in page's script asks for this."""
    service, token = visit.call.service, _token(visit)
    invited = service.viewer([token], visit.call.viewer.caller)
    if not invited.seats:
        return visit.page("sign_in.html", invited=None, valid=invited.organiser, problem=NOT_VALID)
    ((tournament, member),) = invited.seats.items()
    return visit.page(
        "sign_in.html", invited=views.tournament(service.registry.contests[tournament].state, member.name), valid=True
    )


@router.post("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    service, token = visit.call.service, _token(visit)
    if not service.knows(token):
        visit.fault = 401, NOT_VALID
        return await site.sign_in(visit)
    held = [other for other in visit.session.tokens if other != token and service.knows(other)]
    tournament = _tournament_of(visit, token)
    session = visit.session.holding([*held, token] if tournament else [token, *held])
    return session.keep(visit.request, visit.redirect(f"/tournaments/{tournament}" if tournament else "/"))


@router.post("/sign-out")
async def sign_out(visit: Anyone) -> Response:
    response = Session.signed_out().keep(visit.request, visit.redirect("/", "You have signed out."))
    response.headers["clear-site-data"] = '"storage"'  # drafts, in case the page's script did not run
    return response


@router.post("/tournaments/{tournament}/leave")
async def leave(visit: Organiser) -> Response:
    """Undo the organiser's latest trial of a forecaster's link."""
    tournament, tokens = visit.call.state.id, visit.session.tokens
    latest = [token for token in tokens if _tournament_of(visit, token) == tournament][-1:]
    notice = f"You are no longer signed in as {visit.call.forecaster}." if latest else None
    session = visit.session.holding([token for token in tokens if token not in latest])
    return session.keep(visit.request, visit.redirect(f"/tournaments/{tournament}", notice))


@router.post("/tournaments/{tournament}")
async def save_forecasts(request: Request) -> Response:
    async def again(visit: Visit, report: saving.SaveReport) -> Response:
        cards = await saving.cards_of(visit.call, report.questions, report.refusals)
        return await answering.page_of(visit, cards)

    return await _save(request, again)


@router.post("/questions/{question}/forecast")
async def save_forecast(request: Request) -> Response:
    return await _save(request, lambda visit, report: answering.one_question(visit, refusals=report.refusals))


async def _save(request: Request, again: Callable[[Visit, saving.SaveReport], Awaitable[Response]]) -> Response:
    """However the form is refused, what was typed comes back."""
    try:
        visit = await Visiting("forecaster")(request)
        if visit.form.get("seat", visit.seat) != visit.seat:
            raise Refused(409, f"This browser is now signed in as {visit.call.forecaster}. Open your own link again.")
        report = await saving.save(visit.call, visit.form)
    except Refused as refusal:
        if comes_from_elsewhere(request):
            raise
        return await _unsent(request, refusal)
    if not report.is_complete:
        visit.fault = 422, report.sentence
    elif "in place" in visit.form:
        visit.notice = report.sentence
    else:
        start = visit.form.get("then", request.query_params.get("start"))
        address = request.url.path.removesuffix("/forecast") + (f"?{urlencode({'start': start})}" if start else "")
        return visit.redirect(address, report.sentence)
    return await again(visit, report)


async def _unsent(request: Request, refusal: Refused) -> Response:
    fields = await request.form(max_files=0, max_fields=MOST_FIELDS)
    form = {name: str(value) for name, value in fields.items() if name != "csrf"}
    meant = [question for question in saving.questions_in(form) if saving.is_meant(form, question)]
    typed = {question: saving.typed_in(form, question) for question in meant}
    return fault_page(
        refusal.status, str(refusal), "unsent.html", form=form, typed=typed, csrf=Session.of(request).csrf
    )


def _token(visit: Visit) -> str:
    return visit.form.pop("token", "").strip().rpartition("/sign-in#")[2]


def _tournament_of(visit: Visit, token: str) -> str | None:
    seat = visit.call.service.registry.seats.get(sha256(token))
    return seat[0] if seat else None
