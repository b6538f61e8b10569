"""Every tournament as of its last durable entry. Readers see this, and never what is still being committed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from truthcast.ledger.entries import Entry, LedgerError
from truthcast.ledger.protocol import follow
from truthcast.ledger.records import Member
from truthcast.ledger.state import State
from truthcast.server.scorekeeper import Scorekeeper
from truthcast.server.store import Row, Store


@dataclass(eq=False)
class Hosted:
    """One tournament on this server."""

    state: State
    scores: Scorekeeper
    seed: str
    token_hashes: dict[int, str] = field(default_factory=dict)
    """By forecaster's id."""


class Registry:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.contests: dict[str, Hosted] = {}
        self.seats: dict[str, tuple[str, Member]] = {}
        """The tournament and the forecaster, by the hash of their token."""

    def add(self, row: Row, entry: Entry) -> None:
        """Take an entry that this server has just committed."""
        state = self._state(row.tournament)
        state.apply(entry)
        if row.question is None:
            self._keep_secret(state, row, entry)

    def unseen(self) -> Iterator[Row]:
        """The stored entries beyond those held here, after checking that those are still stored. Blocks."""
        for tournament in sorted({*self.store.tournaments(), *self.contests}):
            state = self._state(tournament)
            rows = (row for page in self.store.pages(tournament, max(state.length - 1, 0)) for row in page)
            if state.length and ((last := next(rows, None)) is None or last.entry().hash != state.head):
                raise LedgerError(f"The database has lost acknowledged entries of the tournament {tournament}.")
            yield from rows

    def restore(self, rows: Iterable[Row]) -> None:
        """Take stored entries, checking each as `verify` would."""
        for row in rows:
            state = self._state(row.tournament)
            try:
                entry = follow(state, json.loads(row.receipt))
            except (LedgerError, json.JSONDecodeError) as error:
                raise LedgerError(
                    f"Entry {row.n} of the tournament {row.tournament} is damaged: {error}. Restore a backup."
                ) from error
            state.apply(entry)
            self._keep_secret(state, row, entry)

    def _state(self, tournament: str) -> State:
        return self.contests[tournament].state if tournament in self.contests else State()

    def _keep_secret(self, state: State, row: Row, entry: Entry) -> None:
        if entry.kind == "rules":
            self.contests[row.tournament] = Hosted(state, Scorekeeper(self.store, state), str(row.secret))
        elif entry.kind in ("invite", "reissue", "revoke"):
            member, hashes = state.members[entry.body["forecaster"]], self.contests[row.tournament].token_hashes
            self.seats.pop(hashes.pop(member.id, ""), None)
            if row.secret:
                hashes[member.id], self.seats[row.secret] = row.secret, (row.tournament, member)
