"""The results of one tournament: a cache that follows the stored ledger on a thread of its own."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, takewhile
from typing import Any, TypeVar

from truthcast._runtime.compiled import compiling, compiling_in_background, worth_compiling
from truthcast.contest.live.payouts import prize_of
from truthcast.contest.live.scoring import result_of
from truthcast.contest.live.standings import Standings
from truthcast.ledger.contents import Ledger
from truthcast.ledger.entries import Fields
from truthcast.ledger.panels import panel_of
from truthcast.ledger.state import State
from truthcast.questions.panel import Panel
from truthcast.report.feedback import Feedback
from truthcast.server.store import Store

T = TypeVar("T")
MOST_LAG = 500
"""Entries that may wait for the next reader before they are scored in the background."""


class Scorekeeper:
    """Writing never waits for it, and a reader always gets the results of every entry acknowledged so far."""

    def __init__(self, store: Store, state: State) -> None:
        self._store, self._state = store, state
        self._thread = ThreadPoolExecutor(1, "scorekeeper")
        self._workers = ThreadPoolExecutor(2, "scoring")
        self._standings = Standings(Ledger())
        """Only the thread touches it."""
        self._asked_for = self._changes_seen = 0
        self._background: Future[Any] | None = None
        self._stopped = self._rehearsed = False
        self._cache: dict[Hashable, tuple[object, asyncio.Future[Any]]] = {}

    async def read(self, view: Callable[[Standings], T]) -> T:
        """For a quick view, since every reader of this tournament waits for it."""
        return await asyncio.wrap_future(self._submit(view))

    def compute(self, work: Callable[[Panel], T]) -> Awaitable[T]:
        """For slow work, on a panel of the entries acknowledged by the time of this call."""
        panel = asyncio.wrap_future(self._submit(lambda standings: panel_of(standings.ledger)))

        async def finish() -> T:
            ready = await panel
            return await self.in_thread(lambda: work(ready))

        return finish()

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Slow work holds up neither the event loop, nor reads of the database, nor another tournament."""

        def without_waiting_to_compile() -> T:
            with compiling_in_background():
                return work()

        return await asyncio.wrap_future(self._workers.submit(without_waiting_to_compile))

    async def cached(self, slot: Hashable, basis: object, start: Callable[[], Awaitable[T]]) -> T:
        """Each slot keeps one result until its basis changes. Readers who arrive meanwhile share the work."""
        held, work = self._cache.get(slot, (None, None))
        if work is None or held != basis or (work.done() and (work.cancelled() or work.exception())):
            work = asyncio.ensure_future(start())
            self._cache[slot] = basis, work
        result: T = await asyncio.shield(work)
        return result

    def keep_up(self) -> None:
        behind = self._state.length - self._asked_for >= MOST_LAG or len(self._state.changes) > self._changes_seen
        if behind and (self._background is None or self._background.done()):
            self._background = self._submit(self._prepare)  # a failure recurs for the next reader

    def stop(self) -> None:
        self._stopped = True
        self._workers.shutdown(wait=False, cancel_futures=True)
        self._thread.shutdown(cancel_futures=True)

    def _prepare(self, standings: Standings) -> None:
        """Score the new entries. Once a ledger is long, also have the loops compiled before any request needs them."""
        ledger = standings.ledger
        standings.catch_up()
        if self._rehearsed or not worth_compiling(ledger.state.length):
            return
        resolved = (one.id for one in ledger.state.questions.values() if one.outcome is not None and one.forecasters)
        if sample := list(islice(resolved, 1)):
            self._rehearsed = True
            self._workers.submit(_rehearse, panel_of(ledger, only=sample), ledger.state.rules, ledger.state.scoring)

    def _submit(self, view: Callable[[Standings], T]) -> Future[T]:
        self._asked_for, self._changes_seen = self._state.length, len(self._state.changes)
        return self._thread.submit(self._viewed, view, self._state.length)

    def _viewed(self, view: Callable[[Standings], T], length: int) -> T:
        ledger = self._standings.ledger
        pages = self._store.pages(self._state.id, ledger.state.length, length)
        for page in takewhile(lambda page: not self._stopped, pages):
            for row in page:
                ledger.apply(row.entry())
        if ledger.state.length != length:
            raise OSError(f"only {ledger.state.length} of {length} entries of {self._state.id} could be scored")
        with compiling_in_background():
            return view(self._standings)


def _rehearse(panel: Panel, rules: Fields, scoring: Fields) -> None:
    """A small job of the same shape as the real ones, which sets their loops compiling."""
    with compiling(True), compiling_in_background():
        prize_of(panel, rules, None, 100)
        Feedback(result_of(panel, scoring)).of(panel.forecasters[0])
