"""The only writer. Requests queue, are judged in order, and are acknowledged a group at a time once durable."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, TypeVar

from truthcast import __version__
from truthcast.errors import InputError
from truthcast.ledger.entries import Entry, Fields, canonical
from truthcast.ledger.protocol import admit
from truthcast.ledger.state import State
from truthcast.ledger.versions import version_needed
from truthcast.server import limits
from truthcast.server.limits import Refused
from truthcast.server.registry import Registry
from truthcast.server.store import SUPERSEDED, Answered, Row

T = TypeVar("T")
MOST_IN_A_GROUP = 2_000
CLOSES_AT_A_TIME = 200
"""Scheduled closes that are staged before other requests get the event loop back."""
IDLE_SECONDS = 5.0
"""How long the writer may go without checking that it still holds the database."""
UNCONFIRMED = "The database did not confirm this request, so it may or may not have been recorded. Send it again."
log = logging.getLogger("truthcast")


class Turn:
    """One request's moment at the head of a ledger. It sees every entry before it, durable or not."""

    def __init__(self, tournament: str, state: State, time: int, staged: list[tuple[Row, Entry]]) -> None:
        self.tournament, self.state, self.time = tournament, state, max(time, state.time)
        self._staged = staged

    def append(self, kind: str, fields: Fields, *, revealed: Fields | None = None, secret: str | None = None) -> Row:
        return self._append(self.time, kind, fields, revealed, canonical(revealed) if revealed else secret)

    async def close_due(self) -> None:
        """A scheduled close is recorded at its own time, ahead of anything that arrived later."""
        while due := self.state.due(self.time):
            entry = self._append(due[0], "close", {"questions": due[1]}, None, None)
            if entry.n % CLOSES_AT_A_TIME == 0:
                await asyncio.sleep(0)

    def _append(self, time: int, kind: str, fields: Fields, revealed: Fields | None, secret: str | None) -> Row:
        state, body = self.state, admit(self.state, time, kind, fields)
        # An older ledger stays readable by the release that began it until it needs something newer.
        if state.length and (version := version_needed(kind, body, revealed)) > state.version:
            self._append(time, "upgrade", {"version": version, "software": __version__}, None, None)
        entry = Entry.make(state.length, time, kind, body, state.head, revealed)
        row = Row(self.tournament, entry.n, None, None, entry.line, secret)
        if kind in ("forecast", "withdraw"):
            row = row._replace(question=body["question"], forecaster=state.members[body["forecaster"]].invited_as)
        self._staged.append((row, entry))
        state.apply(entry)
        return row


Answer = Sequence[Row | int]
"""The entries that answer a request: new ones, or the numbers of earlier ones."""
Stage = Callable[[Turn], Answer]


class Retry(NamedTuple):
    key: str
    fingerprint: str
    """Of the request, so that a key cannot be used for two different ones."""


class _Job(NamedTuple):
    tournament: str | None
    """None for a health check."""
    stage: Stage
    retry: Retry | None
    done: "asyncio.Future[tuple[str, Answer]]"


class _Group:
    def __init__(self, earlier: dict[str, Answered]) -> None:
        self.earlier = earlier
        self.staged: list[tuple[Row, Entry]] = []
        self.answered: list[Answered] = []
        self.settings: dict[str, str] = {}


class Writer:
    def __init__(self, registry: Registry, clock: Callable[[], int]) -> None:
        self._registry, self._store, self._clock = registry, registry.store, clock
        self._queue: asyncio.Queue[_Job] = asyncio.Queue(limits.WAITING_WRITES)
        self._thread = ThreadPoolExecutor(1, "writer")
        self._drafts: dict[str, State] = {}
        self._in_doubt = False

    async def write(self, tournament: str | None, stage: Stage, retry: Retry | None = None) -> list[Row]:
        """Run `stage` in its turn, all or nothing, and return the entries of its answer once they are durable."""
        job = _Job(tournament, stage, retry, asyncio.get_running_loop().create_future())
        if self._queue.full():
            raise Refused(503, "The server is overloaded, and did not record this request. Send it again.", 1)
        self._queue.put_nowait(job)
        tournament, answer = await job.done
        numbers = [item for item in answer if isinstance(item, int)]
        earlier = iter(await asyncio.to_thread(self._store.numbered, tournament, numbers) if numbers else ())
        return [next(earlier) if isinstance(item, int) else item for item in answer]

    async def run(self) -> None:
        with self._thread:
            while True:
                jobs = [await self._next_job()]
                jobs += [self._queue.get_nowait() for _ in range(min(self._queue.qsize(), MOST_IN_A_GROUP))]
                for job, outcome in zip(jobs, await self._outcomes(jobs), strict=True):
                    if job.done.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        job.done.set_exception(outcome)
                    else:
                        job.done.set_result(outcome)

    async def _next_job(self) -> _Job:
        """While there is none, keep hold of the database, so that a lost lock is retaken or noticed within seconds."""
        while self._queue.empty():
            with suppress(TimeoutError):
                async with asyncio.timeout(IDLE_SECONDS):
                    return await self._queue.get()
            with suppress(Exception):  # the next request reports what is wrong
                await self._keep_hold()
        return self._queue.get_nowait()

    async def _keep_hold(self) -> None:
        try:
            await self._blocking(self._store.ping)
        except Exception:
            self._in_doubt = True
        if self._in_doubt:
            await self._recover()

    async def _outcomes(self, jobs: list[_Job]) -> Sequence[tuple[str, Answer] | Exception]:
        """A refusal waits for the commit too, since it may rest on an entry of the same group."""
        try:
            if self._in_doubt:
                await self._recover()
            keys = [job.retry.key for job in jobs if job.retry]
            group = _Group(await self._blocking(lambda: self._store.answered(keys)) if keys else {})
            outcomes = [await self._stage(job, group) for job in jobs]
            await self._commit(group)
        except Exception as error:
            log.error("Could not commit %d requests: %s", len(jobs), first_line(error))
            self._in_doubt = True
            return [Refused(503, SUPERSEDED if self._store.superseded else UNCONFIRMED, 1) for _ in jobs]
        return outcomes

    async def _stage(self, job: _Job, group: _Group) -> tuple[str, Answer] | Exception:
        if job.tournament is None:
            group.settings["checked_at"] = str(self._clock())
            return "", ()
        if job.retry and (earlier := group.earlier.get(job.retry.key)):
            if earlier.fingerprint != job.retry.fingerprint:
                return InputError("This Idempotency-Key was used for a different request. Give a new one.")
            return earlier.tournament, earlier.numbers
        turn = Turn(job.tournament, await self._draft(job.tournament, group), self._clock(), group.staged)
        await turn.close_due()
        before = len(group.staged)
        try:
            answer = job.stage(turn)
        except Exception as error:
            if len(group.staged) > before or not turn.state.length:
                del group.staged[before:], self._drafts[job.tournament]
            return error
        if job.retry:
            numbers = [item if isinstance(item, int) else item.n for item in answer]
            group.answered.append(Answered(*job.retry, job.tournament, numbers))
            group.earlier[job.retry.key] = group.answered[-1]
        return job.tournament, answer

    async def _draft(self, tournament: str, group: _Group) -> State:
        if tournament not in self._drafts:
            contest = self._registry.contests.get(tournament)
            self._drafts[tournament] = await self._blocking(contest.state.copy) if contest else State()
            for row, entry in group.staged:
                if row.tournament == tournament:
                    self._drafts[tournament].apply(entry)
        return self._drafts[tournament]

    async def _commit(self, group: _Group) -> None:
        rows = [row for row, _ in group.staged]
        if rows or group.answered or group.settings:
            await self._blocking(lambda: self._store.commit(rows, group.answered, group.settings))
        for row, entry in group.staged:
            self._registry.add(row, entry)
        for tournament in {row.tournament for row in rows}:
            self._registry.contests[tournament].scores.keep_up()

    async def _recover(self) -> None:
        """The failed commit may have landed. Only the database knows, so take its word."""
        self._drafts.clear()
        await self._blocking(self._store.connect)
        self._registry.restore(await self._blocking(lambda: list(self._registry.unseen())))
        self._in_doubt = False

    async def _blocking(self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)


def first_line(error: Exception) -> str:
    """Later lines of a database's error can quote the row, with its sealed forecast."""
    return f"{type(error).__name__}: {error}".partition("\n")[0]
