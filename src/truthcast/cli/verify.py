"""`truthcast verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from truthcast.cli.terminal import JsonFlag, fail, note, number, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from truthcast.contest.live.verification import Verified


def verify(
    ledger: Path,
    /,
    *,
    receipt: Annotated[list[str] | None, Parameter(alias="--receipts", consume_multiple=True)] = None,
    top: int = 20,
    json: JsonFlag = False,
) -> int:
    """Check a live tournament's ledger offline, and recompute its weights and payouts. Exits 1 if it fails.

    Parameters
    ----------
    ledger
        The JSON Lines file that the server exports.
    receipt
        Files of receipts, or bare hashes, that the ledger must contain.
    top
        How many rows of each table to print; 0 prints them all.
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
        _print(verified, top if top > 0 else None)
    return 0


def _print(verified: "Verified", top: int | None) -> None:
    state, prize, board = verified.state, verified.prize, verified.result.leaderboard.to_dicts()
    rows = (
        (row["rank"], row["forecaster"], f"{row['weight']:.2%}", row["answered"], number(row["mean_loss"]))
        for row in board[:top]
    )
    title = "Leaderboard, recomputed" + (f" (top {top} of {len(board):,})" if top and top < len(board) else "")
    print_table(title, ["Rank", "Forecaster", "Weight", "Answered", "Mean loss"], rows, left=["Forecaster"])
    if prize["payouts"]:
        paid = ((row["forecaster"], f"{row['amount']:,.2f}") for row in prize["payouts"][:top])
        print_table(f"Payouts by {prize['method']}", ["Forecaster", "Amount"], paid, left=["Forecaster"])
    say(f"Verified: {state.rules['name']}. Entries: {state.length:,}. Receipts: {verified.receipts:,}.")
    say(f"Last hash: {state.head}")
