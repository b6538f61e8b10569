"""The report's charts, for a live leaderboard."""

import asyncio

import polars as pl
from markupsafe import Markup

from truthcast._runtime.arrays import Floats, Ints
from truthcast.contest.live.standings import Standings
from truthcast.server.registry import Hosted as Contest

NAMED, DRAWN, SKILL_ROWS = 6, 30, 12


async def standings_and_charts(contest: Contest) -> tuple[pl.DataFrame, list[Markup]]:
    """Drawing takes far longer than the rest of the page, so it is done once for each state of the standings."""
    board, resolved, shares = await contest.scores.read(_leaders)
    if not board["answered"].sum():
        return board, []
    drawn_from = board.head(DRAWN).write_json(), len(board), resolved.tobytes(), shares.tobytes()
    if contest.charts[0] != drawn_from:
        contest.charts = drawn_from, asyncio.ensure_future(asyncio.to_thread(_drawn, board, resolved, shares))
    return board, await asyncio.shield(contest.charts[1])


def _leaders(standings: Standings) -> tuple[pl.DataFrame, Ints, Floats]:
    board = standings.tournament.leaderboard
    return board, *standings.weight_history(board["forecaster"].head(DRAWN).to_list())


def _drawn(board: pl.DataFrame, resolved: Ints, shares: Floats) -> list[Markup]:
    from truthcast.report import drawing  # matplotlib would double the time that the server takes to start
    from truthcast.report.svg import inline_svg

    top = board.head(SKILL_ROWS)
    names = [f"{rank}. {name}" for rank, name in top.select("rank", "forecaster").rows()]
    weights = drawing.weight_lines(resolved, shares, names[:NAMED], 1 / len(board))
    skills = drawing.skill_intervals(names, *(top[name].to_numpy() for name in ("skill", "skill_low", "skill_high")))
    return [inline_svg(weights, "The leaders' weights over time"), inline_svg(skills, "Skill, with 95% intervals")]
