"""The pages that forecasters and visitors read, and the forms that they send."""

from fastapi import APIRouter

from truthcast.server.pages import answering, forms, site, standings, terms
from truthcast.server.pages.shared import Anyone, Forecaster, Organiser, Page, Reader, in_tournament, paged

__all__ = ["Anyone", "Forecaster", "Organiser", "Page", "Reader", "in_tournament", "paged", "router"]

_PARTS = (site, answering, forms, standings, terms)
router = APIRouter(routes=[route for part in _PARTS for route in part.router.routes])
