"""Turn each kind of failure into a status and one sentence: JSON for the API, a page for a browser."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from truthcast._runtime.output import to_json
from truthcast.errors import InputError
from truthcast.ledger.refusals import Conflict, Problems, Unknown
from truthcast.server.guard import is_api
from truthcast.server.limits import Refused
from truthcast.server.rendering import fault_page
from truthcast.server.writer import first_line, log

_UNREADABLE = "Something in this request is missing or is not of the right kind. Check it, and try again."
_UNIONS = ("probability", "quantiles", "outcome", "purse", "low", "high", "rate")
HANDLED = (
    ClientDisconnect,
    InputError,
    Refused,
    HTTPException,
    RequestValidationError,
    ValidationError,
    SQLAlchemyError,
    OSError,
)


async def answer_fault(request: Request, error: Exception) -> Response:
    status, message = explained(error, plain=not is_api(request.scope))
    if is_api(request.scope):
        document: dict[str, Any] = {"detail": message}
        if isinstance(error, Problems):
            document["problems"] = [{"index": index, "detail": detail} for index, detail in error.problems]
        response = Response(to_json(document), status, media_type="application/json")
    else:
        response = fault_page(status, message)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    if isinstance(error, Refused) and error.retry_after:
        response.headers["retry-after"] = str(error.retry_after)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def explained(error: Exception, plain: bool = False) -> tuple[int, str]:
    """A status and a sentence. A `plain` one is for a page, and names no field."""
    match error:
        case Refused():
            return error.status, str(error)
        case ClientDisconnect():
            return 400, "The request was cut short."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() | ValidationError():
            return 422, _UNREADABLE if plain else _malformed(error.errors())
        case Problems():
            return explained(error.first)[0], str(error)
        case InputError():
            return {Conflict: 409, Unknown: 404}.get(type(error), 422), str(error)[:1000]
    log.error("Could not read the database: %s", first_line(error))
    return 503, "The database cannot be read just now. Try again."


def _malformed(errors: Sequence[Any]) -> str:
    if errors[0]["type"] == "json_invalid" or isinstance(errors[0].get("input"), bytes):
        return "The body is not JSON. Send a JSON object, with `Content-Type: application/json`."
    # A union fails once for each alternative, and the first is the usual one.
    faults: dict[str, str] = {}
    for error in errors[:20]:
        place = [str(part) for part in error["loc"] if part not in ("body", "many", "query", "path")] or ["body"]
        end = next((at + 1 for at, part in enumerate(place) if part in _UNIONS), None)
        faults.setdefault(".".join(place[:end])[:100], error["msg"].removeprefix("Value error, "))
    return " ".join(f"{place}: {message}." for place, message in faults.items())
