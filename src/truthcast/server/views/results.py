"""The standings, each forecaster's record, and the report."""

import asyncio
from collections.abc import Callable, Hashable
from typing import TypeVar

import polars as pl

from truthcast.contest.live.scoring import result_of
from truthcast.contest.live.standings import Standings
from truthcast.contest.notes import on_closes, on_early_resolutions
from truthcast.contest.result import Result
from truthcast.io.spreadsheet import to_csv
from truthcast.ledger.admission.paying import cut_off
from truthcast.ledger.entries import Fields
from truthcast.ledger.refusals import Unknown
from truthcast.ledger.state import State
from truthcast.report.feedback import Feedback, ForecasterRecord
from truthcast.server import limits
from truthcast.server.service import Call
from truthcast.server.views.prizes import prize, prize_now, purse_in_cents

T = TypeVar("T")
RESULT_FILES = ("report.html", "leaderboard.csv", "questions.csv", "consensus.csv", "journal.csv", "payouts.csv")


async def leaderboard(call: Call) -> Fields:
    def read(standings: Standings) -> tuple[list[Fields], tuple[str, ...]]:
        return standings.tournament.leaderboard.to_dicts(), standings.tournament.settings.caveats()

    state, now = call.state, call.now
    ended_early = [one for one in state.questions.values() if one.outcome is not None and one.closed_early]
    early = sum(one.closes_at > now for one in ended_early)
    notes = on_early_resolutions(early if early and cut_off(state, now).left_out else 0)
    notes += on_closes(0 if state.over_time else sum(one.closed_at == one.settled_at for one in ended_early))
    excluded = [{"forecaster": one.name, "reason": one.excluded} for one in state.roster if one.excluded is not None]
    rows, caveats = await call.contest.scores.read(read)
    return {"leaderboard": rows, "notes": caveats + notes, "resolved_early": early, "excluded": excluded}


async def result(call: Call) -> Result:
    """What `run` gives for the ledger as anyone could export it now. It is one object until that changes."""
    scores, scoring = call.contest.scores, call.state.scoring
    return await scores.cached(
        "result", _result_basis(call.state), lambda: scores.compute(lambda panel: result_of(panel, scoring))
    )


async def computed(call: Call, function: Callable[[Result], T]) -> T:
    """`function(result)`, worked out away from the event loop, once for each result. Do not pass a lambda."""
    found = await result(call)
    return await _once(call, function, found, lambda: function(found))


async def forecaster_record(call: Call, name: str) -> ForecasterRecord:
    """How each scored question moved their score and their pay. It holds nothing about a question still sealed."""
    call.state.member(name)
    found, paid = await asyncio.gather(result(call), prize_now(call))
    known = purse_in_cents(call.state, None) is not None
    feedback = await _once(call, "feedback", (found, paid), lambda: Feedback(found, paid, purse_known=known))
    return await call.contest.scores.in_thread(lambda: feedback.of(name))


async def record(call: Call, name: str) -> Fields:
    return (await forecaster_record(call, name)).to_dict()


async def results_file(call: Call, name: str) -> tuple[bytes, str]:
    """One of RESULT_FILES, and its media type."""
    if name not in RESULT_FILES:
        raise Unknown(f"There is no such file. Choose from: {', '.join(RESULT_FILES)}.")
    call.charge(limits.EXPORT_COST)
    if name == "payouts.csv":
        columns = {"forecaster": pl.String, "amount": pl.Float64, "cents": pl.Int64, "share": pl.Float64}
        table = pl.DataFrame((await prize(call))["payouts"], columns)
        return to_csv(table.with_columns(pl.col("amount").round(2).cast(pl.String).cast(pl.Decimal(18, 2)))), "text/csv"
    found, paid = await asyncio.gather(result(call), prize_now(call))
    title, known = call.state.rules["name"], purse_in_cents(call.state, None) is not None

    def make() -> bytes:
        from truthcast.report.publishing import (
            Report,  # matplotlib would double the time that the server takes to start
        )

        report = Report(found, title, paid, purse_known=known)
        if name == "report.html":
            return report.html.encode(errors="replace")
        if (table := report.tables.get(name.removesuffix(".csv"))) is None:
            raise Unknown("There is nothing in this file yet. It fills as questions are scored.")
        return to_csv(table)

    content = await _once(call, name, (found, paid), make)
    return content, "text/html" if name == "report.html" else "text/csv"


async def _once(call: Call, slot: Hashable, basis: object, work: Callable[[], T]) -> T:
    scores = call.contest.scores
    return await scores.cached(slot, basis, lambda: scores.in_thread(work))


def _result_basis(state: State) -> Hashable:
    """While forecasts are sealed, a new one changes the result only by bringing in a new forecaster."""
    questions = state.asked, len(state.open), state.prize is None
    shown = 0 if state.rules["sealed"] or not state.open else state.length
    return len(state.changes), questions, shown, tuple(member.id for member in state.competitors())
