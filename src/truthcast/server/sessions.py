"""A browser's tokens, kept in one cookie that scripts cannot read, and the proof that a form came from our page."""

import hmac
import secrets
from typing import NamedTuple
from urllib.parse import quote, unquote

from fastapi import Request, Response

from truthcast.ledger.entries import sha256
from truthcast.server.limits import Refused

COOKIE = "truthcast"
MOST_TOKENS = 30
LIFETIME_SECONDS = 90 * 24 * 3600


def comes_from_elsewhere(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none")


class Session(NamedTuple):
    nonce: str
    """Lasts until the browser signs out, so that signing in on one tab spoils no form on another."""
    tokens: list[str]
    """The organiser's, if it is held, and then any forecasters', oldest first."""

    @classmethod
    def of(cls, request: Request) -> "Session":
        nonce, *tokens = request.cookies.get(COOKIE, "").split("|")[: MOST_TOKENS + 1]
        return cls(nonce, list(map(unquote, tokens))) if nonce else cls.signed_out()

    @classmethod
    def signed_out(cls) -> "Session":
        return cls(secrets.token_hex(16), [])

    def holding(self, tokens: list[str]) -> "Session":
        """Past the limit the oldest go, except the very first, which is the organiser's if they are signed in."""
        return Session(self.nonce, tokens[:1] + tokens[1:][1 - MOST_TOKENS :])

    @property
    def csrf(self) -> str:
        """Only someone who can read the cookie, or a page served to it, can know this."""
        return self._proof(self.tokens[0] if self.tokens else "")

    def check_form(self, request: Request, csrf: str) -> None:
        """The proof rests on a token, because someone who planted the cookie before sign-in would know the nonce."""
        if comes_from_elsewhere(request):
            raise Refused(403, "This form came from another site.")
        signing_in = request.url.path in ("/sign-in", "/invitation")
        held = [*self.tokens, ""] if signing_in or not self.tokens else self.tokens
        if not any(hmac.compare_digest(sha256(csrf), sha256(self._proof(token))) for token in held):
            raise Refused(403, "That page is out of date: this browser has signed in or out since it was loaded.")

    def keep(self, request: Request, response: Response) -> Response:
        cookie = "|".join([self.nonce, *(quote(token, safe="") for token in self.tokens)])
        secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, cookie, LIFETIME_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    def _proof(self, token: str) -> str:
        return sha256(f"csrf {self.nonce}|{token}")
