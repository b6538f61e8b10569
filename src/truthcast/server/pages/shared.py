"""Who may see a page, and what every page of a tournament needs."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Response

from truthcast.server import limits, views
from truthcast.server.rendering import Visit, Visiting

T = TypeVar("T")
Anyone = Annotated[Visit, Depends(Visiting("anyone"))]
Reader = Annotated[Visit, Depends(Visiting("reader"))]
Forecaster = Annotated[Visit, Depends(Visiting("forecaster"))]
Organiser = Annotated[Visit, Depends(Visiting("organiser"))]
Page = Annotated[int, Query(ge=1)]


def in_tournament(visit: Visit, template: str, **values: Any) -> Response:
    return visit.page(template, tournament=views.tournament(visit.call.state, visit.call.forecaster), **values)


def paged(items: Sequence[T], page: int) -> tuple[Sequence[T], tuple[int, int]]:
    """One page of the items, with its number and the number of pages."""
    pages = max(-(-len(items) // limits.PAGE_ROWS), 1)
    page = min(page, pages)
    return items[(page - 1) * limits.PAGE_ROWS : page * limits.PAGE_ROWS], (page, pages)
