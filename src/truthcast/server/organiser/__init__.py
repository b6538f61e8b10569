"""Every page that only the organiser uses. They read what was typed, and leave the ledger to `actions` and `views`."""

from fastapi import APIRouter

from truthcast.server.organiser import (
    asking,
    creating,
    decisions,
    importing,
    invitations,
    mending,
    outcomes,
    overview,
    paying,
    people,
)

_PAGES = (creating, overview, asking, importing, decisions, mending, outcomes, people, invitations, paying)

router = APIRouter(routes=[route for page in _PAGES for route in page.router.routes])
