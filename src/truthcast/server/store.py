"""All the SQL. Every method blocks; those that write are called by one thread at a time."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import JSON, Connection, Select, column, delete, func, insert, select, table

from truthcast.errors import InputError
from truthcast.ledger.entries import Entry, with_revealed
from truthcast.server.database import Database, migrate

PAGE = 2_000
SUPERSEDED = "Another truthcast server has taken over the database, so this one has stopped serving. Restart it."


class Row(NamedTuple):
    tournament: str
    n: int
    question: str | None
    """With `forecaster`, set on forecasts and withdrawals alone."""
    forecaster: str | None
    """The name under which they were invited, which no renaming changes."""
    line: str
    secret: str | None
    """What stays out of the public line: a forecast with its salt, a token's hash, or the seed."""

    @property
    def receipt(self) -> str:
        return with_revealed(self.line, self.secret) if self.question and self.secret else self.line

    def entry(self) -> Entry:
        return Entry.trusted(json.loads(self.receipt), self.line)


class Answered(NamedTuple):
    """A request that carried an idempotency key, and the entries that answered it."""

    key: str
    fingerprint: str
    tournament: str
    numbers: list[int]


ENTRIES = table("entries", *map(column, Row._fields))
REQUESTS = table("requests", *map(column, Answered._fields[:-1]), column("numbers", JSON))
SETTINGS = table("settings", column("name"), column("value"))
_N = ENTRIES.c.n


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._connection: Connection | None = None
        self._claim: str | None = None
        self.superseded = False

    def connect(self) -> None:
        """Start afresh as the database's only writer.

        A lock can lapse with its connection. If another server has started meanwhile, this one never writes again,
        even after that one has gone: two servers taking turns would each serve a stale copy of the ledgers.
        """
        self.disconnect()
        self._check_claim()
        self._connection = self.database.connect_writer()
        self._check_claim()

    def claim(self) -> None:
        """Record that this server is the database's writer."""
        self._claim = secrets.token_hex(16)
        self.commit([], [], {"writer": self._claim})

    def ping(self) -> None:
        """Raises if the writer's connection, and with it the lock, has been lost."""
        with self._writer.begin():
            self._writer.execute(select(1))

    def disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()
            self._connection.close()
            self._connection = None

    def migrate(self) -> None:
        migrate(self._writer)

    def commit(self, rows: Sequence[Row], answered: Sequence[Answered], settings: Mapping[str, str]) -> None:
        """Durable when it returns. If it raises, all or none of it may have been written."""
        writer = self._writer
        with writer.begin():
            if rows:
                self.database.insert(writer, f"entries ({', '.join(Row._fields)})", rows)
            if answered:
                writer.execute(insert(REQUESTS), [request._asdict() for request in answered])
            for name, value in settings.items():
                writer.execute(delete(SETTINGS).where(SETTINGS.c.name == name))
                writer.execute(insert(SETTINGS).values(name=name, value=value))

    def answered(self, keys: list[str]) -> dict[str, Answered]:
        return {row.key: Answered(*row) for row in self._all(select(REQUESTS).where(REQUESTS.c.key.in_(keys)))}

    def setting(self, name: str) -> str | None:
        found = self._all(select(SETTINGS.c.value).where(SETTINGS.c.name == name))
        return found[0].value if found else None

    def tournaments(self) -> list[str]:
        return [row.tournament for row in self._all(select(ENTRIES.c.tournament).where(_N == 0))]

    def pages(self, tournament: str, start: int = 0, stop: int = 2**62) -> Iterator[list[Row]]:
        """Entries `start:stop` in order. No connection is held between pages."""
        for first in range(start, stop, PAGE):
            page = self._rows(_of(tournament).where(_N.between(first, min(first + PAGE, stop) - 1)).order_by(_N))
            yield page
            if len(page) < PAGE:
                return

    def numbered(self, tournament: str, numbers: Sequence[int]) -> list[Row]:
        found = {row.n: row for row in self._rows(_of(tournament).where(_N.in_(numbers)))}
        return [found[number] for number in numbers]

    def history(self, tournament: str, forecaster: str, question: str | None, before: int, limit: int) -> list[Row]:
        """A forecaster's entries, newest first."""
        among = _of(tournament) if question is None else select(ENTRIES).where(ENTRIES.c.question == question)
        own = among.where(ENTRIES.c.forecaster == forecaster, before > _N)
        return self._rows(own.order_by(_N.desc()).limit(limit))

    def latest(self, tournament: str, question: str, before: int) -> list[Row]:
        """Each forecaster's last entry on a question."""
        last = select(func.max(_N)).where(ENTRIES.c.question == question, before > _N).group_by(ENTRIES.c.forecaster)
        return self._rows(_of(tournament).where(_N.in_(last.correlate(None))))

    def last_of(self, tournament: str, forecaster: str, questions: Sequence[str]) -> list[Row]:
        """One forecaster's last entry on each of some questions."""
        own = select(func.max(_N)).where(ENTRIES.c.question.in_(questions), ENTRIES.c.forecaster == forecaster)
        return self._rows(_of(tournament).where(_N.in_(own.group_by(ENTRIES.c.question).correlate(None))))

    def _check_claim(self) -> None:
        if self.superseded or (self._claim is not None and self.setting("writer") != self._claim):
            self.superseded = True
            self.disconnect()
            raise InputError(SUPERSEDED)

    @property
    def _writer(self) -> Connection:
        assert self._connection is not None
        return self._connection

    def _rows(self, query: "Select[Any]") -> list[Row]:
        return list(map(Row._make, self._all(query)))

    def _all(self, query: "Select[Any]") -> Sequence[Any]:
        with self.database.readers.connect() as connection:
            return connection.execute(query).all()


def _of(tournament: str) -> "Select[Any]":
    return select(ENTRIES).where(ENTRIES.c.tournament == tournament)
