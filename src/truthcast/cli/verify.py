"""`truthcast verify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from truthcast.cli.terminal import JsonFlag, fail, note, number, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from truthcast.contest.live.verification import Verified

LEADERS = 20


def verify(
    ledger: Path,
    /,
    *,
    receipt: Annotated[list[str] | None, Parameter(alias="--receipts", consume_multiple=True)] = None,
    top: int | None = None,
    json: JsonFlag = False,
) -> int:
    """Check a live tournament's ledger offline, and recompute its standings and payouts. Exits 1 if it fails.

    Parameters
    ----------
    ledger
        The JSON Lines file that the server exports.
    receipt
        Files of receipts, or bare hashes, that the ledger must contain.
    top
        How many rows of each table to print; 0 prints them all. By default, every payout and the 20 leaders.
    """
    from truthcast.contest.live import verification
    from truthcast.ledger.entries import LedgerError

    try:
        with progress_bar("Verifying") as progress:
            verified = verification.verify(ledger, receipt or (), progress=progress)
    except LedgerError as error:
        fail(f"The ledger does not verify. {error}")
        if json:
            print_json({"valid": False, "fault": str(error)})
        return 1
    for text in verified.notes:
        note(text)
    if json:
        print_json(verified.to_dict())
    else:
        _print(verified, top)
    return 0


def _print(verified: "Verified", top: int | None) -> None:
    state, prize = verified.state, verified.prize
    board = [
        (row["rank"] or "-", row["forecaster"], number(row["score"]), f"{row['weight']:.2%}", row["answered"])
        for row in verified.result.leaderboard.to_dicts()
    ]
    columns = ["Rank", "Forecaster", "Score", "Weight", "Answered"]
    _print_first(LEADERS if top is None else top, "Leaderboard, recomputed", columns, board)
    if prize["payouts"]:
        paid = [(row["forecaster"], f"{row['amount']:,.2f}") for row in prize["payouts"]]
        _print_first(top or 0, f"Payouts by {prize['method']}", ["Forecaster", "Amount"], paid)
    say(f"Verified: {state.rules['name']}. Entries: {state.length:,}. Receipts: {verified.receipts:,}.")
    say(f"Last hash: {state.head}")


def _print_first(count: int, title: str, columns: list[str], rows: Sequence[Sequence[object]]) -> None:
    shown = rows[:count] if count > 0 else rows
    print_table(title, columns, shown, left=["Forecaster"])
    if len(shown) < len(rows):
        say(f"Those are the first {len(shown):,} of {len(rows):,} rows. To see them all, give --top 0.")
