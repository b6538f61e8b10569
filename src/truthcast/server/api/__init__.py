"""The JSON API. It takes bearer tokens and never cookies, so another site cannot call it in a visitor's name."""

from fastapi import APIRouter

from truthcast.server.api import forecasting, organising, reading
from truthcast.server.api.access import address_of
from truthcast.server.api.answers import attachment, download

# Routes are tried in order, so the busiest come first.
router = APIRouter(routes=[*forecasting.router.routes, *reading.router.routes, *organising.router.routes])

__all__ = ["address_of", "attachment", "download", "router"]
