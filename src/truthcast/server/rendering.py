"""A browser's request, and the pages that answer it. Jinja escapes every value."""

import re
import secrets
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.datastructures import UploadFile

from truthcast._runtime.wording import counted
from truthcast.ledger.entries import canonical
from truthcast.prizes.methods import METHODS
from truthcast.report import wording
from truthcast.server import limits
from truthcast.server.api import address_of
from truthcast.server.service import Call, Role, Service
from truthcast.server.sessions import COOKIE, Session

_NOTICE = "truthcast-notice"
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)(?:\.\d+)?Z")


def timed(text: str) -> Markup:
    """Escaped text in which each UTC time is an element, which the page's script turns into local time.

    >>> print(timed("Before 2031-07-01T18:00:00Z."))
    Before <time datetime="2031-07-01T18:00:00Z">2031-07-01 18:00 UTC</time>.
    """
    return Markup(_TIME.sub(r'<time datetime="\1T\2\3Z">\1 \2 UTC</time>', str(escape(text))))


_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("truthcast.server"), PackageLoader("truthcast.report")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters |= {
    "chance": wording.chance,
    "figure": wording.figure,
    "counted": counted,
    "timed": timed,
}
_TEMPLATES.filters["tone"] = lambda gain: "better" if round(gain, 3) > 0 else "worse" if round(gain, 3) < 0 else ""
_TEMPLATES.globals |= {"prize_method": METHODS.get, "new_key": lambda: secrets.token_hex(16)}
MOST_FIELDS = 2 * limits.PAGE_ROWS * 101 + 10


class Visit:
    def __init__(self, request: Request, call: Call, session: Session) -> None:
        self.request, self.call, self.session = request, call, session
        self.form: dict[str, str] = {}
        self.files: dict[str, UploadFile] = {}
        self.fault: tuple[int, str] | None = None
        """Set when a form is refused, so that its page can be shown again with what was typed."""
        self.notice: str | None = None

    @property
    def seat(self) -> str:
        """Whose forecasts a page holds. It stays the same through a change of name or of link."""
        return f"{self.call.state.id} {self.call.member.id}" if self.call.member else ""

    def page(self, template: str, **values: Any) -> Response:
        status, error = self.fault or (200, None)
        path, _, notice = unquote(self.request.cookies.get(_NOTICE, "")).partition(" ")
        arrived = path == self.request.url.path
        html = _TEMPLATES.get_template(template).render(
            viewer=self.call.viewer,
            csrf=self.session.csrf,
            error=error,
            notice=notice if arrived and not error else self.notice,
            seat=self.seat,
            member=self.call.member,
            **values,
        )
        response = HTMLResponse(html, status)
        if arrived:
            response.delete_cookie(_NOTICE)
        return response if self.request.cookies.get(COOKIE) else self.session.keep(self.request, response)

    def redirect(self, address: str, notice: str | None = None) -> Response:
        """The notice is shown once. In the address it would come back with Back or a reload, when no longer true."""
        response = RedirectResponse(address, 303)
        if notice:
            response.set_cookie(_NOTICE, quote(f"{urlsplit(address).path} {notice}", safe=""), 30, httponly=True)
        return response


class Visiting:
    """The dependency of every page: checks the role and, for a form, where it came from."""

    def __init__(self, role: Role) -> None:
        self.role = role

    async def __call__(self, request: Request) -> Visit:
        service: Service = request.app.state.service
        session = Session.of(request)
        viewer = service.viewer(session.tokens, address_of(request))
        visit = Visit(request, Call(service, viewer, self.role, request.path_params, None), session)
        if request.method == "POST":
            fields = await request.form(max_files=int(self.role == "organiser"), max_fields=MOST_FIELDS)
            visit.form = {name: value for name, value in fields.items() if isinstance(value, str)}
            visit.files = {name: value for name, value in fields.items() if not isinstance(value, str)}
            session.check_form(request, visit.form.pop("csrf", ""))
            # Sending a form twice is a retry, but going back and changing it is a new request.
            visit.call.key = canonical([request.url.path, visit.form]) if visit.form.get("key") else None
        await visit.call.close_due()
        return visit


def fault_page(status: int, message: str, template: str = "fault.html", **values: Any) -> Response:
    values |= {"status": status, "heading": HTTPStatus(status).phrase, "message": message}
    html = _TEMPLATES.get_template(template).render(values, viewer=None, error=None, notice=None, seat="")
    return HTMLResponse(html, status)
