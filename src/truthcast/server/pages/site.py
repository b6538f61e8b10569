"""The pages and files that belong to no tournament."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Response

from truthcast.ledger.refusals import Unknown
from truthcast.server import views
from truthcast.server.pages.shared import Anyone

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(visit: Anyone) -> Response:
    return visit.page("home.html", tournaments=views.tournaments(visit.call))


@router.get("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    return visit.page("sign_in.html", invited=None, valid=False, problem=None)


@router.get("/docs")
async def reference(visit: Anyone) -> Response:
    return visit.page("reference.html", spec=visit.request.app.openapi())


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _static_texts():
        raise Unknown("There is no such file.")
    return Response(_static_texts()[name], media_type=_MEDIA_TYPES[PurePath(name).suffix])


@cache
def _static_texts() -> dict[str, str]:
    folder = files("truthcast.server") / "static"
    texts = {file.name: file.read_text("utf-8") for file in folder.iterdir() if file.name.endswith((*_MEDIA_TYPES,))}
    theme = (files("truthcast.report") / "templates/theme.css").read_text("utf-8")
    return texts | {"app.css": theme + texts["app.css"]}
