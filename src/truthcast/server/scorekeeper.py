"""The standings of one tournament: a cache that follows the stored ledger on a thread of its own."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile
from typing import TypeVar

from truthcast._runtime.compiled import compiling
from truthcast.contest.live.standings import Standings
from truthcast.ledger.state import Outcome, State
from truthcast.server.store import Store

T = TypeVar("T")
MOST_LAG = 500
"""Entries that may wait for the next reader before they are scored in the background."""


class Scorekeeper:
    """Writing never waits for it, and a reader always gets the standings of every entry acknowledged so far."""

    def __init__(self, store: Store, state: State) -> None:
        self._store, self._state = store, state
        self._thread = ThreadPoolExecutor(1, "scorekeeper")
        self._asked_for = 0
        self._background: Future[None] | None = None
        self._stopped = False
        self._corrected: tuple[int, dict[str, Outcome]] = (0, {})
        self._cache: tuple[int, int, Standings] | None = None
        """How many corrections and entries it holds. Only the thread touches it."""

    async def read(self, view: Callable[[Standings], T]) -> T:
        return await asyncio.wrap_future(self._submit(view))

    def keep_up(self) -> None:
        behind = self._state.length - self._asked_for >= MOST_LAG or self._state.corrections > self._corrected[0]
        if behind and (self._background is None or self._background.done()):
            self._background = self._submit(lambda standings: None)  # a failure will recur for the next reader

    def stop(self) -> None:
        self._stopped = True
        self._thread.shutdown(cancel_futures=True)

    def _submit(self, view: Callable[[Standings], T]) -> Future[T]:
        state = self._state
        self._asked_for = state.length
        if state.corrections > self._corrected[0]:
            self._corrected = state.corrections, dict(state.corrected)
        corrections, outcomes = self._corrected
        return self._thread.submit(self._viewed, view, state.length, corrections, outcomes)

    def _viewed(self, view: Callable[[Standings], T], length: int, corrections: int, outcomes: dict[str, Outcome]) -> T:
        if self._cache is None or self._cache[0] != corrections:
            self._cache = corrections, 0, Standings(self._state.rules["scoring"], outcomes)
        _, fed, standings = self._cache
        for page in takewhile(lambda page: not self._stopped, self._store.pages(self._state.id, fed, length)):
            self._cache = None  # a failure part of the way through a page leaves nothing to trust
            standings.feed(row.entry() for row in page)
            fed += len(page)
            self._cache = corrections, fed, standings
        if fed != length:
            raise OSError(f"only {fed} of {length} entries of {self._state.id} could be scored")
        with compiling(False):
            return view(standings)
