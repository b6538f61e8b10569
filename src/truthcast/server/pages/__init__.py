"""The pages that forecasters and visitors read."""

from fastapi import APIRouter

from truthcast.server.pages import answering, site, standings, terms
from truthcast.server.pages.shared import Anyone, Forecaster, Organiser, Page, Reader, in_tournament, paged

__all__ = ["Anyone", "Forecaster", "Organiser", "Page", "Reader", "in_tournament", "paged", "router"]

router = APIRouter(routes=[route for part in (site, answering, standings, terms) for route in part.router.routes])
