"""Connections: one that writes, held by one server at a time, and a pool that only reads.

SQLite before 3.51.3 can corrupt a file in WAL mode when two connections write or checkpoint at one instant.
Here readers open the file read-only, so the writer's connection is the only one that can do either.
"""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, NullPool, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from truthcast.errors import InputError

ADVISORY_LOCK = int.from_bytes(b"truthcst")
_ROWS_PER_STATEMENT = 150  # within SQLite's oldest limit of 999 parameters
_BY_HAND: dict[str, Any] = {"isolation_level": None, "check_same_thread": False}
"""We begin the transactions, and we keep threads apart."""
_IN_USE = "Another truthcast server is using {}. Stop it first, or give another --db."
_NOTICE_A_DEAD_PEER = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20000}
_WRITER_SETTINGS = (
    "SET lock_timeout = '3s'",
    "SET statement_timeout = '30s'",
    # The lock lasts as long as the session, which must therefore not time out. Before version 14 it cannot.
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'",
    "SET tcp_keepalives_idle = 10",
    "SET tcp_keepalives_interval = 5",
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
)


Rows = Sequence[Sequence[object]]


class Database(ABC):
    name: str
    """Safe to print: it holds no password."""
    readers: Engine
    _writers: Engine

    def connect_writer(self) -> Connection:
        return self._writers.connect()

    @abstractmethod
    def insert(self, writer: Connection, target: str, rows: Rows) -> None:
        """Many rows in few calls: the drivers' `executemany` would wait for the GIL after each."""

    def close(self) -> None:
        self.readers.dispose()


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self.name = str(self._path)
        if not self._path.exists():
            self._path.touch(0o600)  # it holds sealed forecasts
        with ExitStack() as stack:
            lock = sqlite3.connect(f"{self._path}-lock", timeout=1, **_BY_HAND)
            self._hold_lock(stack.enter_context(closing(lock)))
            self._lock = stack.pop_all()
        self._writers = create_engine("sqlite://", creator=self._writer, poolclass=NullPool, hide_parameters=True)
        self.readers = create_engine("sqlite://", creator=self._reader, poolclass=QueuePool, hide_parameters=True)
        event.listen(self._writers, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))

    def insert(self, writer: Connection, target: str, rows: Rows) -> None:
        marks = f"({', '.join('?' * len(rows[0]))})"
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            some = rows[start : start + _ROWS_PER_STATEMENT]
            writer.exec_driver_sql(f"INSERT INTO {target} VALUES {', '.join([marks] * len(some))}", tuple(chain(*some)))

    def close(self) -> None:
        super().close()
        self._lock.close()

    def _hold_lock(self, lock: sqlite3.Connection) -> None:
        """An open transaction on an empty file is a lock that every system releases when the process dies."""
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(_IN_USE.format(self.name)) from error

    def _writer(self) -> sqlite3.Connection:
        connection: sqlite3.Connection = sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True, **_BY_HAND)
        try:
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _reader(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._path.as_uri()}?mode=ro", check_same_thread=False, uri=True)


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        url = url.set(drivername="postgresql+psycopg")
        patience = {name: value for name, value in _NOTICE_A_DEAD_PEER.items() if name not in url.query}
        self._writers = create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=patience)
        self.readers = create_engine(
            url, pool_pre_ping=True, isolation_level="AUTOCOMMIT", hide_parameters=True, connect_args=patience
        )

    def insert(self, writer: Connection, target: str, rows: Rows) -> None:
        with closing(writer.connection.cursor()) as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def connect_writer(self) -> Connection:
        """The lock lasts as long as the session. Once it is ours, no earlier session's commit is still in doubt."""
        with ExitStack() as stack:
            connection = stack.enter_context(super().connect_writer())
            for statement in _WRITER_SETTINGS:
                connection.exec_driver_sql(statement)
            try:
                connection.exec_driver_sql(f"SELECT pg_advisory_lock({ADVISORY_LOCK})")
            except DBAPIError as error:
                raise InputError(_IN_USE.format(self.name)) from error
            connection.commit()
            stack.pop_all()
        return connection


def open_database(address: str) -> Database:
    """`address` is a file's path, or a URL for SQLite or PostgreSQL."""
    remedy = "Give a file's path, sqlite:///FILE or postgresql://USER@HOST/NAME."
    try:
        url = make_url(address) if "://" in address else URL.create("sqlite", database=address)
    except (ArgumentError, ValueError):
        raise InputError(f"The database's address is not a URL. {remedy}") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url)
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise InputError(f"A ledger cannot be kept in {url.set(query={})}. {remedy}")
    try:
        return Sqlite(Path(url.database))
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot open {url.database}: {error}. {remedy}") from error


def migrate(connection: Connection) -> None:
    """Bring the tables up to date, in one transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        with connection.begin():
            command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(f"The database belongs to a newer truthcast or to another program: {error}.") from error
