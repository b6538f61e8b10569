"""Check an exported ledger from end to end, with no server."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from truthcast._runtime.wording import counted
from truthcast.contest.live.inputs import noted_panel
from truthcast.contest.live.payouts import cents_paid, finalised_prize, prize_document
from truthcast.contest.live.receipts import Receipt, check_receipts
from truthcast.contest.live.scoring import result_of
from truthcast.contest.live.standings import Standings
from truthcast.contest.result import Result
from truthcast.errors import InputError
from truthcast.ledger.changes import change_document, sentence
from truthcast.ledger.contents import Ledger
from truthcast.ledger.entries import Entry, LedgerError, timestamp
from truthcast.ledger.reading import Progress, read_ledger
from truthcast.ledger.state import State
from truthcast.questions.panel import Panel


@dataclass(frozen=True, eq=False)
class Verified:
    """A ledger that passed every check, with the standings recomputed from it."""

    state: State
    receipts: int
    result: Result
    notes: tuple[str, ...]
    """What the checks cannot settle, and the organiser's interventions."""

    @property
    def prize(self) -> dict[str, Any]:
        """The terms, with `payouts` once the tournament is finalised."""
        return prize_document(self.state.rules, self.state.prize)

    def to_dict(self) -> dict[str, Any]:
        """The document that `truthcast verify --json` prints."""
        state, prize = self.state, self.prize
        return {
            "valid": True,
            "tournament": state.id,
            "name": state.rules["name"],
            "entries": state.length,
            "head": state.head,
            "time": timestamp(state.time),
            "receipts": self.receipts,
            "version": state.version,
            "scoring": state.scoring,
            "leaderboard": self.result.leaderboard.to_dicts(),
            "payouts": prize.pop("payouts"),
            "prize": prize,
            "changes": [change_document(state, change) for change in state.changes],
            "notes": list(self.notes),
        }


def verify(
    ledger: str | PathLike[str], receipts: Iterable[Receipt] | Receipt = (), *, progress: Progress | None = None
) -> Verified:
    """Check the chain, the rules, the seals and any receipts, and recompute the draws, standings and payouts.

    Args:
        ledger: The path of an export.
        receipts: The server's answers, files that hold them, or bare hashes.
        progress: Called with (done, total) as the work goes.

    Raises:
        LedgerError: If the ledger fails a check.
        InputError: If the ledger or a receipt cannot be read.
    """
    audit = _Audit()
    read = read_ledger(ledger, progress, audit.check)
    held = [receipts] if isinstance(receipts, str | PathLike | dict) else list(receipts)
    count, state, panel = check_receipts(audit.hashes, held), read.state, noted_panel(read)
    _check_prize(state, panel)
    result = result_of(panel, state.scoring, progress)
    return Verified(state, count, result, (*_caveats(state, count), *result.notes))


class _Audit:
    """Sees each entry beside the ledger as it then stood."""

    def __init__(self) -> None:
        self.hashes: list[str] = []
        self._standings: Standings | None = None

    def check(self, ledger: Ledger, entry: Entry) -> None:
        self.hashes.append(entry.hash)
        if entry.kind == "decide" and "consensus" in entry.body:
            self._standings = self._standings or Standings(ledger)
            for action, found in self._standings.merits(entry.body["decision"]).items():
                if not _agree(found, recorded := entry.body["consensus"][action]):
                    raise LedgerError(f"it draws on a consensus of {recorded} for {action!r}, which should be {found}")


def _agree(found: float | None, recorded: float | None) -> bool:
    """The last digits of a consensus can differ between machines."""
    if found is None or recorded is None:
        return found is recorded
    return math.isclose(found, recorded, rel_tol=1e-6, abs_tol=1e-9)


def _check_prize(state: State, panel: Panel) -> None:
    entry = state.prize
    if entry is None:
        return
    try:
        paid = finalised_prize(state, panel)
    except InputError as error:
        raise LedgerError(f"The ledger records a prize that cannot be paid: {error}") from error
    owed = cents_paid(paid)
    for name in sorted(owed.keys() | entry["payouts"].keys()):
        if owed.get(name) != entry["payouts"].get(name):
            raise LedgerError(
                f"The ledger pays {name} {entry['payouts'].get(name, 0)} cents, but its rules give {owed.get(name, 0)}."
            )


def _caveats(state: State, receipts: int) -> list[str]:
    notes, kinds = [], Counter(change.kind for change in state.changes)
    if not receipts:
        notes.append("Without a receipt, a ledger that was cut short or rewritten whole would pass. Give --receipt.")
    # Each of these can move money, so none is summed up or left out.
    notes += [
        f"{', '.join([f'Entry {change.n}', *change.questions])}: {sentence(state, change)}"
        for change in state.changes
        if change.kind not in ("resolve", "close", "revoke", "reissue")
    ]
    if kinds["close"]:
        notes.append(f"Closed by the organiser ahead of schedule: {counted(kinds['close'], 'time')}.")
    if kinds["revoke"] or kinds["reissue"]:
        notes.append(f"Tokens revoked by the organiser: {kinds['revoke']}. Reissued: {kinds['reissue']}.")
    if state.rules.get("organiser_sees_consensus"):
        notes.append("By the rules, the organiser could see each consensus before its question closed.")
    if state.drift:
        notes.append("Pay is corrected for drift. Check for yourself the published forecast in each resolve entry.")
    if state.prize and "as_of" in state.prize:
        notes.append(f"The prize counts only the questions that were scheduled to close by {state.prize['as_of']}.")
    if state.prize and state.prize["public_value"] is not None:
        source = state.rules["prize"]["public_source"]
        notes.append(f"Check for yourself that {state.prize['public_value']!r} is the value of: {source}")
    if state.rules["version"] == 1:
        notes.append(
            f"The tournament began under truthcast {state.rules['software']}. Its prize follows the rules that it "
            "recorded. Scores and weights were never recorded, so these are by the present release's rules."
        )
    return notes
