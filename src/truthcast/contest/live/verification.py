"""Check an exported ledger from end to end, with no server."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from truthcast import __version__
from truthcast.contest.live.payouts import payouts_of, prize_document
from truthcast.contest.live.receipts import Receipt, check_receipts
from truthcast.contest.live.replay import replay
from truthcast.contest.result import Result
from truthcast.errors import InputError
from truthcast.ledger.entries import LedgerError, timestamp
from truthcast.ledger.reading import Ledger, Progress, read_ledger
from truthcast.ledger.state import State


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
            "scoring": state.rules["scoring"],
            "leaderboard": self.result.leaderboard.to_dicts(),
            "payouts": prize.pop("payouts"),
            "prize": prize,
            "notes": list(self.notes),
        }


def verify(
    ledger: str | PathLike[str], receipts: Iterable[Receipt] | Receipt = (), *, progress: Progress | None = None
) -> Verified:
    """Check the chain, the rules, the seals and any receipts, and recompute the weights and the payouts.

    Args:
        ledger: The path of an export.
        receipts: The server's answers, files that hold them, or bare hashes.
        progress: Called with (done, total) as the work goes.

    Raises:
        LedgerError: If the ledger fails a check.
        InputError: If the ledger or a receipt cannot be read.
    """
    read = read_ledger(ledger, progress)
    held = [receipts] if isinstance(receipts, str | PathLike | dict) else list(receipts)
    count = check_receipts(read.entries, held)
    _check_prize(read)
    result = replay(read, read.state.rules["scoring"], progress)
    return Verified(read.state, count, result, (*_caveats(read, count), *result.notes))


def _check_prize(ledger: Ledger) -> None:
    entry = ledger.state.prize
    if entry is None:
        return
    try:
        owed = payouts_of(ledger, entry["seed"], entry["public_value"], entry["purse_cents"])
    except InputError as error:
        raise LedgerError(f"The ledger records a prize that cannot be paid: {error}") from error
    for name in sorted(owed.keys() | entry["payouts"].keys()):
        if owed.get(name) != entry["payouts"].get(name):
            raise LedgerError(
                f"The ledger pays {name} {entry['payouts'].get(name, 0)} cents, but its rules give {owed.get(name, 0)}."
            )


def _caveats(ledger: Ledger, receipts: int) -> list[str]:
    state, notes = ledger.state, []
    kinds = Counter(entry.kind for entry in ledger.entries)
    if not receipts:
        notes.append("Without a receipt, a ledger that was cut short or rewritten whole would pass. Give --receipt.")
    if kinds["correct"]:
        notes.append(f"Corrections by the organiser: {kinds['correct']}, on {', '.join(list(state.corrected)[:10])}.")
    if annulled := [question.id for question in state.questions.values() if question.status == "annulled"]:
        notes.append(f"Annulled by the organiser: {len(annulled)}, such as {', '.join(annulled[:10])}.")
    if kinds["revoke"] or kinds["reissue"]:
        notes.append(f"Tokens revoked by the organiser: {kinds['revoke']}. Reissued: {kinds['reissue']}.")
    if state.prize and state.prize["public_value"] is not None:
        source = state.rules["prize"]["public_source"]
        notes.append(f"Check for yourself that {state.prize['public_value']!r} is the value of: {source}")
    if state.rules["software"] != __version__:
        notes.append(f"The tournament began under truthcast {state.rules['software']}, and this is {__version__}.")
    return notes
