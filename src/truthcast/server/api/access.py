"""Who is calling, and whether they may."""

from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.security import HTTPBearer

from truthcast.server import limits
from truthcast.server.limits import Refused
from truthcast.server.service import Call, Role, Service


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


FORECASTER = Needs("forecaster")
Organiser = Annotated[Call, Depends(Needs("organiser"))]
Forecaster = Annotated[Call, Depends(FORECASTER)]
Reader = Annotated[Call, Depends(Needs("reader"))]
Holder = Annotated[Call, Depends(Needs("any token"))]
Limit = Annotated[int, Query(ge=1, le=limits.API_ROWS)]


def address_of(request: Request) -> str:
    client = request.scope.get("client")
    return str(client[0]) if client else ""
