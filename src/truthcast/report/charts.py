"""The report's charts, from what it found."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from truthcast.errors import InputError
from truthcast.report import drawing, number_charts
from truthcast.report.findings import LEADERS, Findings
from truthcast.report.wording import named

SKILL_ROWS = 12
MOST_OPPONENTS = 5


def score_chart(findings: Findings, chosen: pl.DataFrame | None = None) -> Figure:
    drawn = findings.followed if chosen is None else chosen
    history = findings.feedback.score_history(drawn["forecaster"].to_list())
    return drawing.score_lines(*history, _ranked(drawn.head(LEADERS) if chosen is None else drawn))


def weights_chart(findings: Findings, chosen: pl.DataFrame | None = None) -> Figure:
    history = findings.history if chosen is None else findings.history_of(chosen)
    names = _ranked(history.board.head(LEADERS) if chosen is None else chosen)
    return drawing.weight_lines(history.resolved, history.shares, names, 1 / max(len(findings.board), 1))


def skill_chart(findings: Findings, chosen: pl.DataFrame | None = None) -> Figure:
    board = findings.board.drop_nulls("rank").head(SKILL_ROWS) if chosen is None else chosen
    skill, low, high = (board[column].to_numpy() for column in ("skill", "skill_low", "skill_high"))
    return drawing.skill_intervals(_ranked(board), skill, low, high)


def consensus_chart(findings: Findings) -> Figure:
    if not findings.is_replayable:
        raise InputError("This chart needs a scored question and its forecasts. A stream forgets those: use run().")
    mean, median, best, *others = findings.opponents
    shown = [best, median, *(other for other in others if other.role == "rival")][:MOST_OPPONENTS]
    savings = mean.losses - np.array([findings.result.asked.losses, *(opponent.losses for opponent in shown)])
    names = ["Consensus", *(_opponent(opponent.role, opponent.name) for opponent in shown)]
    return drawing.advantage_lines(savings[:, findings.order], names)


def calibration_chart(findings: Findings) -> Figure:
    return drawing.reliability(findings.chances["probability"].to_numpy(), findings.chances["happened"].to_numpy())


def coverage_chart(findings: Findings) -> Figure:
    pooled = findings.coverage.filter(~pl.col("forecast").is_in(["best forecaster", "baseline"]))
    lines = pooled.group_by("forecast", "name", maintain_order=True).agg("claimed", "held").head(MOST_OPPONENTS + 1)
    names = [_opponent(role, name) for role, name in lines["forecast", "name"].rows()]
    return number_charts.coverage_chart(lines["claimed"].to_list(), lines["held"].to_list(), names)


def _opponent(role: str, name: str | int | None) -> str:
    return role.capitalize() if name is None else f"{role.split()[0].capitalize()}: {named(name)}"


def _ranked(board: pl.DataFrame) -> list[str]:
    return [f"{rank}. {named(name)}" if rank else named(name) for rank, name in board["rank", "forecaster"].rows()]
