"""A result as tables in a terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from truthcast.cli.terminal import number, print_table, say
from truthcast.contest.own_units import usual_claims
from truthcast.contest.question_results import STATUSES
from truthcast.contest.result import Result
from truthcast.questions.kinds import Number
from truthcast.questions.panel import UNRESOLVED
from truthcast.scoring.rules import as_rule

FORMATS = {
    **dict.fromkeys(("score", "mean_score", "skill"), "+.3f"),
    "advantage": "+.4f",
    "weight": ".2%",
    "weight_change": "+.2%",
    **dict.fromkeys(("loss", "mean_loss"), ".4f"),
    "coverage": ".0%",
    "vs_baseline": "+.1%",
}
IN_OWN_UNITS = ("wis", "absolute_error")
TEXT = ("forecaster", "question", "forecast", "consensus", "outcome")
LONGEST_TITLE = 70


def print_leaderboard(board: pl.DataFrame, top: int, rank_by: str) -> None:
    """The leaderboard of a contest with numbers is too wide to show its skill too."""
    shown = board.head(top) if top > 0 else board
    hidden = ["skill_low", "skill_high"]
    if "wis" in board.columns:
        hidden += ["skill", "absolute_error"]
    else:
        ends = shown.select("skill_low", "skill_high").iter_rows()
        interval = ["-" if low is None else f"{low:+.3f} to {high:+.3f}" for low, high in ends]
        shown = shown.clone().insert_column(
            board.columns.index("skill_low"), pl.Series("95% interval", interval, pl.String)
        )
    title = "Leaderboard" + ("" if rank_by == "score" else f" by {rank_by}") + _part(len(shown), len(board), "top")
    _print_frame(title, shown.drop([name for name in hidden if name != rank_by], strict=False))


def print_split(split: pl.DataFrame, top: int) -> None:
    keys = split.columns[: split.columns.index("rank")]
    each = max(top // split.select(keys).n_unique(), 3) if len(split) else top
    shown = split.group_by(keys, maintain_order=True).head(each).head(3 * top) if top > 0 else split
    _print_frame(f"By {' and '.join(keys)}" + _part(len(shown), len(split), "top"), shown, keys)


def print_explanation(result: Result, forecaster: str, rows: pl.DataFrame) -> None:
    titles = dict(zip(result.asked.names, result.asked.titles or (), strict=False))
    questions = pl.Series([_short(titles.get(name) or name) for name in rows["question"]], dtype=pl.String)
    weighted = bool((rows["question_weight"] != 1).any())
    _print_frame(
        f"{forecaster}, question by question",
        rows.with_columns(question=questions).drop([] if weighted else "question_weight"),
    )
    standing = result.leaderboard.filter(pl.col("forecaster").cast(pl.String) == forecaster).row(0, named=True)
    if not len(rows):
        return say(f"{forecaster} has answered no question that has been scored, and so has no rank yet.")
    say(f"The advantages add up to a score of {standing['score']:+.3f}. Rank: {number(standing['rank'], ',')}.")
    timed = " Each forecast counts for as long as it stood; the last one is shown." * result.over_time
    return say(
        f"An advantage is the mean loss of those who answered, less one's own, times the question's weight.{timed}"
    )


def print_questions(result: Result, top: int) -> None:
    """Open questions are the ones that a reader can act on; without any, show the last to be listed."""
    asked = result.asked
    everything, still_open = np.arange(len(asked.names)), np.flatnonzero(asked.outcomes == UNRESOLVED)
    if top <= 0:
        title, shown = "Questions", everything
    elif len(still_open):
        shown = still_open[:top]
        title = "Open questions" + _part(len(shown), len(still_open), "first")
    else:
        shown = everything[-min(top, 5) :]
        title = "Questions" + _part(len(shown), len(everything), "last")
    rows = []
    for place in shown.tolist():
        kind, code = asked.kinds[place], asked.outcomes[place]
        consensus = asked.consensus[asked.columns[place] : asked.columns[place + 1]].tolist()
        rows.append((
            _short((asked.titles and asked.titles[place]) or asked.names[place]),
            "-" if np.isnan(consensus[0]) else kind.show_forecast(consensus),
            kind.show_outcome(asked.happened[place]) if code >= 0 else STATUSES[-code],
            number(asked.losses[place]),
        ))  # fmt: skip
    print_table(title, ["Question", "Consensus", "Outcome", "Loss"], rows, left=["Question"])


def print_summary(result: Result) -> None:
    summary = result.summary
    say(
        f"Questions: {summary['questions']:,} scored, {summary['open']:,} open, {summary['annulled']:,} annulled. "
        f"Forecasters: {summary['forecasters']:,}."
    )
    if not summary["questions"]:
        return
    only_chances = not result.asked.kinds.shapes.forms.any()
    loss = f"{as_rule(result.settings.rule).name} loss" if only_chances else "loss"
    say(f"Mean {loss}: {_beside(number, summary['mean_loss'], *result.baselines.values())}.")
    if figures := list(result.numbers.values()):
        say(f"Weighted interval score (WIS): {_beside(_amount, *(each['wis'] for each in figures))}.")
        for claim in usual_claims(result.asked):
            covered = (each["coverage"][f"{claim:g}"] for each in figures)
            shares = _beside(lambda share: number(share, ".0%"), *covered)
            say(f"Outcomes within the {100 * claim:g}% interval: {shares}.")
    for rival in result.rivals:
        figure, show = ("wis", _amount) if rival.get("wis") is not None else ("mean_loss", number)
        say(
            f"Rival {rival['rival']}, on {rival['questions']:,} questions: {_heading(figure)} {show(rival[figure])}, "
            f"against {show(rival[f'consensus_{figure}'])} for the consensus."
        )
    if summary["regret"] is not None:
        say(f"Regret: {summary['regret']:.2f}, the most that anyone beat the consensus by in total.")
    say("Score: the crowd's mean loss less one's own, added up over questions. Higher is better.")


def _beside(show: Any, consensus: float | None, mean: float | None, median: float | None) -> str:
    return f"consensus {show(consensus)}, plain mean {show(mean)}, median {show(median)}"


def _print_frame(title: str, frame: pl.DataFrame, text: Sequence[str] = ()) -> None:
    rows = ([_cell(name, value) for name, value in row.items()] for row in frame.iter_rows(named=True))
    print_table(title, list(map(_heading, frame.columns)), rows, left=list(map(_heading, (*TEXT, *text))))


def _heading(column: str) -> str:
    words = column.replace("_", " ").capitalize().replace("Wis", "WIS").replace(" wis", " WIS")
    return f"{words}%" if column.startswith("within_") else words


def _cell(column: str, value: object) -> object:
    if not isinstance(value, float):
        return "-" if value is None else value
    if column in IN_OWN_UNITS:
        return _amount(value)
    return number(value, ".0%" if column.startswith("within_") else FORMATS.get(column, ".2f"))


def _amount(value: float | None) -> str:
    return "-" if value is None else Number().show_value(value)


def _short(title: object) -> str:
    text = str(title)
    return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 3]}..."


def _part(shown: int, total: int, which: str) -> str:
    return f" ({which} {shown} of {total:,}; --top 0 shows all)" if shown < total else ""
