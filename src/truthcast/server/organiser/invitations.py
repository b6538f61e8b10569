"""Make invitation links, and show them for an hour.

The database holds only a hash of each token. The links themselves are held in memory, on a page of their own, so
that reloading it or coming back to it makes no new ones.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote
from weakref import WeakKeyDictionary

import polars as pl
from fastapi import APIRouter, Response

from truthcast.io.spreadsheet import to_csv
from truthcast.ledger.entries import sha256, timestamp
from truthcast.ledger.refusals import Conflict
from truthcast.server import actions, api
from truthcast.server.organiser.addresses import is_this_machine, public_address
from truthcast.server.organiser.showing import managing, show
from truthcast.server.pages import Organiser
from truthcast.server.rendering import Visit
from truthcast.server.service import Call, Service

_KEPT_MICROSECONDS = 3600 * 10**6

router = APIRouter(prefix="/tournaments/{tournament}/manage/links", include_in_schema=False)


class LinkBatch(NamedTuple):
    tournament: str
    number: int
    """Of its first entry in the ledger."""
    made_at: int
    request_key: str | None
    address: str
    emails: Mapping[str, str]
    """By token, with "" where none was given."""

    @property
    def time(self) -> str:
        return timestamp(self.made_at)


_BATCHES: WeakKeyDictionary[Service, list[LinkBatch]] = WeakKeyDictionary()


def recent_batches(call: Call) -> list[LinkBatch]:
    """This tournament's, newest first. Older ones are forgotten here."""
    batches = _BATCHES.setdefault(call.service, [])
    batches[:] = [batch for batch in batches if call.now - batch.made_at < _KEPT_MICROSECONDS]
    return [batch for batch in reversed(batches) if batch.tournament == call.state.id]


async def issue_links(visit: Visit, kind: str, names: Sequence[str], emails: Sequence[str] | None = None) -> Response:
    """Invite or reissue, and go to the links. A form that is sent twice goes to the links that it made at first."""
    call = visit.call
    try:
        issued = await actions.issue_tokens(call, kind, names)
    except Conflict:
        batch = next((batch for batch in recent_batches(call) if call.key and batch.request_key == call.key), None)
        if batch is None:
            raise
    else:
        by_token = dict(zip((token for _, token in issued), emails or [""] * len(names), strict=True))
        address = public_address(visit.request)
        batch = LinkBatch(call.state.id, issued[0][0].n, call.now, call.key, address, by_token)
        _BATCHES.setdefault(call.service, []).append(batch)
    return visit.redirect(managing(visit, f"/links/{batch.number}"))


@router.get("/{batch}")
async def links(visit: Organiser, batch: int) -> Response:
    if not (found := _batch(visit.call, batch)):
        return show(visit, "links.html", batch=None)
    rows, name = _working_links(visit.call, found), visit.call.state.rules["name"]
    for row in rows:
        letter = f"Here is your own link to {name}. Keep it to yourself: it signs you in.\r\n\r\n{row['link']}"
        row["mailto"] = f"mailto:{quote(row['email'], safe='@')}?subject={quote(name)}&body={quote(letter)}"
    until = timestamp(found.made_at + _KEPT_MICROSECONDS)
    return show(visit, "links.html", batch=found, rows=rows, until=until, local=is_this_machine(found.address))


@router.get("/{batch}/download")
async def download_links(visit: Organiser, batch: int) -> Response:
    if not (found := _batch(visit.call, batch)):
        return await links(visit, batch)
    table = pl.DataFrame(_working_links(visit.call, found), dict.fromkeys(("name", "email", "link"), pl.String))
    content = to_csv(table if any(found.emails.values()) else table.drop("email"))
    return api.attachment(content, "text/csv", f"{visit.call.state.id}-invitations.csv")


def _batch(call: Call, number: int) -> LinkBatch | None:
    return next((batch for batch in recent_batches(call) if batch.number == number), None)


def _working_links(call: Call, batch: LinkBatch) -> list[dict[str, str]]:
    """Without those that have since been replaced or revoked, and under each person's present name."""
    seats = call.service.registry.seats
    return [
        {"name": seats[sha256(token)][1].name, "email": email, "link": f"{batch.address}/sign-in#{token}"}
        for token, email in batch.emails.items()
        if sha256(token) in seats
    ]
