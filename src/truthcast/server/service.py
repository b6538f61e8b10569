"""One running server's parts, and who may do what with them."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Literal, NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from truthcast.errors import InputError
from truthcast.ledger.entries import sha256
from truthcast.ledger.records import LedgerQuestion, Member
from truthcast.ledger.refusals import Unknown
from truthcast.ledger.state import State
from truthcast.server import limits
from truthcast.server.database import open_database
from truthcast.server.limits import RateLimit, Refused
from truthcast.server.registry import Hosted, Registry
from truthcast.server.store import SUPERSEDED, Store
from truthcast.server.writer import Writer, first_line

Role = Literal["organiser", "forecaster", "reader", "any token", "anyone"]
"""A reader is the organiser, one of the tournament's forecasters, or anyone once it is published."""


class Viewer(NamedTuple):
    organiser: bool
    seats: dict[str, Member]
    """Who they are in each tournament for which they hold a token."""
    caller: str
    """Whose rate limit pays."""

    @property
    def is_known(self) -> bool:
        return self.organiser or bool(self.seats)

    def name_in(self, tournament: str) -> str | None:
        return self.seats[tournament].name if tournament in self.seats else None

    def may_read(self, state: State) -> bool:
        return self.organiser or state.id in self.seats or state.published


def new_token() -> str:
    return f"tc_{secrets.token_urlsafe(32)}"


def system_clock() -> int:
    return time.time_ns() // 1000


class Service:
    def __init__(self, address: str, rate_limit: float, clock: Callable[[], int] = system_clock) -> None:
        """Opens the database, migrates it, and checks every stored entry."""
        self.store, self.clock = Store(open_database(address)), clock
        self.registry = Registry(self.store)
        self.writer = Writer(self.registry, clock)
        self.rate_limit = RateLimit(rate_limit)
        self.organiser_hash: str | None = None
        try:
            self._load()
        except BaseException:
            self.close()
            raise

    def make_organiser_token(self) -> str:
        token = new_token()
        self.store.commit([], [], {"organiser": sha256(token)})
        self.organiser_hash = sha256(token)
        return token

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        writing = asyncio.create_task(self.writer.run())
        for contest in self.registry.contests.values():
            if contest.state.prize is None:
                contest.scores.keep_up()
        try:
            yield
        finally:
            writing.cancel()
            with suppress(asyncio.CancelledError):
                await writing
            self.close()

    def close(self) -> None:
        for contest in self.registry.contests.values():
            contest.scores.stop()
        self.store.database.readers.dispose()  # first, so that the writer is last out and folds the log into the file
        self.store.disconnect()
        self.store.database.close()

    def knows(self, token: str) -> bool:
        return sha256(token) == self.organiser_hash or sha256(token) in self.registry.seats

    def viewer(self, tokens: Iterable[str], address: str) -> Viewer:
        """Who holds these tokens. Each call is charged to their rate limit."""
        if self.store.superseded:  # it would show stale results, and honour tokens that have since been revoked
            raise Refused(503, SUPERSEDED)
        organiser, seats, caller = False, {}, None
        for digest in map(sha256, tokens):
            if digest == self.organiser_hash:
                organiser, caller = True, digest
            elif seat := self.registry.seats.get(digest):
                seats[seat[0]], caller = seat[1], digest
        self.rate_limit.charge(caller or address, 1 if caller else limits.ANONYMOUS_COST)
        return Viewer(organiser, seats, caller or address)

    def _load(self) -> None:
        try:
            self.store.connect()
            self.store.migrate()
            self.store.claim()
            self.organiser_hash = self.store.setting("organiser")
            self.registry.restore(self.registry.unseen())
        except SQLAlchemyError as error:
            raise InputError(f"Cannot use {self.store.database.name}: {first_line(error)}. Check --db.") from error


class Call:
    """A request whose viewer has the role that its route needs, for the tournament or question in its path."""

    def __init__(self, service: Service, viewer: Viewer, role: Role, path: Mapping[str, str], key: str | None) -> None:
        self.service, self.viewer, self.key = service, viewer, key
        self._question = path.get("question", "")
        self._tournament = path.get("tournament") or self._question.rpartition("-")[0]
        contest = service.registry.contests.get(self._tournament)
        if role != "anyone" and not (role == "reader" and contest and contest.state.published):
            self._check_role(role)
        if path and contest is None:
            raise Unknown(f"There is no such {'question' if self._question else 'tournament'}. Check the id.")
        if contest and self._question:
            contest.state.question(self._question)

    @property
    def contest(self) -> Hosted:
        return self.service.registry.contests[self._tournament]

    @property
    def state(self) -> State:
        return self.contest.state

    @property
    def question(self) -> LedgerQuestion:
        return self.state.question(self._question)

    @property
    def forecaster(self) -> str | None:
        """The viewer's present name in this tournament."""
        return self.viewer.name_in(self._tournament)

    @property
    def member(self) -> Member | None:
        return self.viewer.seats.get(self._tournament)

    @property
    def now(self) -> int:
        """The time that an entry would bear, which never goes back even if the clock does."""
        return max(self.service.clock(), self.state.time)

    def charge(self, cost: int) -> None:
        self.service.rate_limit.charge(self.viewer.caller, cost)

    async def close_due(self) -> None:
        """Record any scheduled close before a read. If that fails, the question merely stays sealed."""
        if self._tournament and self.state.due(self.service.clock()):
            with suppress(Refused):
                await self.service.writer.write(self._tournament, lambda turn: ())

    def _check_role(self, role: Role) -> None:
        if not self.viewer.is_known:
            raise Refused(401, "This needs a valid token. Ask the organiser for one.")
        if role == "organiser" and not self.viewer.organiser:
            raise Refused(403, "Only the organiser may do this.")
        if role in ("forecaster", "reader") and self.forecaster is None:
            if not self.viewer.organiser:
                raise Refused(403, "Your token is for another tournament.")
            if role == "forecaster":
                raise Refused(403, "Only a forecaster may do this. Invite yourself, and use that token.")
