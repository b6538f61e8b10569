"""What every form shares. A refused one comes back with its reason, and with what was typed."""

from collections.abc import Awaitable, Callable

from fastapi import Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from truthcast.errors import InputError
from truthcast.server.faults import explained
from truthcast.server.rendering import Visit


async def attempt(
    visit: Visit, act: Callable[[], Awaitable[Response]], origin: Callable[[Visit], Awaitable[Response]]
) -> Response:
    try:
        return await act()
    except (InputError, ValidationError) as error:
        visit.fault = explained(error)
        return await origin(visit)


async def then(act: Callable[[], Awaitable[object]], address: str) -> Response:
    await act()
    return go(address)


def text_of(visit: Visit, name: str) -> str:
    return visit.form.get(name, "").strip()


def go(address: str) -> Response:
    return RedirectResponse(address, 303)
