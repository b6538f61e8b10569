"""The forms that an answer takes."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

from truthcast._runtime.output import to_json
from truthcast.server import bodies
from truthcast.server.store import Row

RECEIPT: dict[str, Any] = {"response_model": bodies.Receipt}


def document(**fields: Any) -> Response:
    return Response(to_json(fields), media_type="application/json")


def receipt(row: Row) -> Response:
    return Response(row.receipt, media_type="application/json")


def receipts(rows: Sequence[Row]) -> Response:
    return Response(f'{{"receipts":[{",".join(row.receipt for row in rows)}]}}', media_type="application/json")


def attachment(content: bytes, media_type: str, filename: str) -> Response:
    """`filename` must be the server's own text, not a user's."""
    return Response(content, media_type=media_type, headers=_saved_as(filename))


async def download(lines: Iterator[str], stem: str) -> Response:
    """The first page is read before the status is sent. A later failure can only break the connection."""
    first = await asyncio.to_thread(lambda: next(lines, ""))
    return StreamingResponse(
        chain([first], lines), media_type="application/x-ndjson", headers=_saved_as(f"{stem}.jsonl")
    )


def _saved_as(filename: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{filename}"'}
