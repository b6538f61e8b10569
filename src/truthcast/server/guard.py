"""What holds for every request: a limit on its size, and headers that keep a browser strict."""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truthcast.server import limits

_POLICY = (
    b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_PAGES = [*_ALWAYS, (b"content-security-policy", _POLICY), (b"referrer-policy", b"same-origin")]


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        size = 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > limits.BODY_BYTES:
                raise HTTPException(413, f"The request is over the limit of {limits.BODY_BYTES:,} bytes. Split it.")
            return message

        async def strict(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *(_ALWAYS if is_api(scope) else _PAGES)]
            await send(message)

        return await self._app(scope, limited, strict)


def is_api(scope: Scope) -> bool:
    return bool(scope["path"].startswith(("/api/", "/health")))
