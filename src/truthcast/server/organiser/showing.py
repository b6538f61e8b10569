"""What the organiser's pages share: their frame, and how a refused form comes back with its bad boxes marked."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Response
from pydantic import ValidationError

from truthcast.errors import InputError
from truthcast.server.faults import explained
from truthcast.server.organiser.boxes import RefusedBoxes
from truthcast.server.organiser.local_time import zone_names
from truthcast.server.pages import in_tournament
from truthcast.server.rendering import Visit


def managing(visit: Visit, part: str = "") -> str:
    """The address of one of the tournament's pages under Manage."""
    return f"/tournaments/{visit.call.state.id}/manage{part}"


def form_values(visit: Visit) -> dict[str, Any]:
    """What the macros of fields.html need."""
    return {
        "boxes": visit.form or visit.request.query_params,
        "bad": getattr(visit.request.state, "bad_boxes", {}),
        "zones": zone_names(),
    }


def show(visit: Visit, template: str, **values: Any) -> Response:
    return in_tournament(visit, f"organiser/{template}", manage=managing(visit), **(form_values(visit) | values))


async def attempt(
    visit: Visit, act: Callable[[], Awaitable[Response]], origin: Callable[[Visit], Awaitable[Response]]
) -> Response:
    """What `act` answers or, if it is refused, the form's own page again."""
    try:
        return await act()
    except (InputError, ValidationError) as error:
        visit.fault = explained(error, plain=True)
        visit.request.state.bad_boxes = error.problems if isinstance(error, RefusedBoxes) else {}
        return await origin(visit)
