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
from truthcast.ledger.state import Conflict, Unknown
from truthcast.server.guard import is_api
from truthcast.server.limits import Refused
from truthcast.server.rendering import fault_page
from truthcast.server.writer import first_line, log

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
    status, message = explained(error)
    if is_api(request.scope):
        response = Response(to_json({"detail": message}), status, media_type="application/json")
    else:
        response = fault_page(status, message)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    if isinstance(error, Refused) and error.retry_after:
        response.headers["retry-after"] = str(error.retry_after)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def explained(error: Exception) -> tuple[int, str]:
    match error:
        case Refused():
            return error.status, str(error)
        case ClientDisconnect():
            return 400, "The request was cut short."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() | ValidationError():
            return 422, _malformed(error.errors())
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
        place = [str(part) for part in error["loc"] if part not in ("body", "query", "path")] or ["body"]
        end = next((at + 1 for at, part in enumerate(place) if part in ("probability", "outcome", "purse")), None)
        faults.setdefault(".".join(place[:end])[:100], error["msg"])
    return " ".join(f"{place}: {message}." for place, message in faults.items())
