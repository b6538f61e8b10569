"""The charts under a live leaderboard."""

from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from truthcast.contest.result import Result
from truthcast.report.feedback import Feedback

NAMED, DRAWN, SKILL_ROWS = 6, 30, 12


class LeaderboardChart(NamedTuple):
    title: str
    caption: str
    svg: Markup


def leaderboard_charts(result: Result) -> list[LeaderboardChart]:
    leaders = result.leaderboard.filter(pl.col("rank").is_not_null()).head(DRAWN)
    if leaders.is_empty():
        return []
    from truthcast.report import drawing  # matplotlib would double the time that the server takes to start
    from truthcast.report.svg import inline_svg

    top = leaders.head(SKILL_ROWS)
    names = [f"{rank}. {name}" for rank, name in top.select("rank", "forecaster").rows()]
    scores = drawing.score_lines(*Feedback(result).score_history(leaders["forecaster"].to_list()), names[:NAMED])
    skills = drawing.skill_intervals(names, *(top[name].to_numpy() for name in ("skill", "skill_low", "skill_high")))
    drawn = [
        ("Scores over time", "Above the dashed line is ahead of the crowd.", scores),
        (
            "Skill or luck?",
            "The lead over the others on an average question. Where bars overlap, the order may be luck.",
            skills,
        ),
    ]
    return [LeaderboardChart(title, caption, inline_svg(figure, title)) for title, caption, figure in drawn]
