"""`truthcast run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from truthcast.cli import options
from truthcast.cli.terminal import JsonFlag, note, number, print_json, print_table, progress_bar, say
from truthcast.engine import defaults

if TYPE_CHECKING:
    from truthcast.contest.result import Consensus, Result


def run(
    forecasts: options.Forecasts,
    outcomes: options.Outcomes = None,
    /,
    *,
    learner: Annotated[options.LearnerName | None, Parameter(show_default=defaults.LEARNER)] = None,
    rate: options.Rate = None,
    rule: Annotated[options.RuleName | None, Parameter(show_default=defaults.RULE)] = None,
    pool: Annotated[options.PoolName | None, Parameter(show_default=defaults.POOL)] = None,
    timing: options.Timing = "auto",
    drift: options.Drift = 0.0,
    seed: options.Seed = 0,
    metaculus: bool = False,
    top: int = 20,
    out: Path | None = None,
    title: str | None = None,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Give each forecaster a weight and each question a consensus.

    Parameters
    ----------
    metaculus
        Add Metaculus's baseline and peer scores to the leaderboard.
    top
        How many rows of each table to print; 0 prints them all.
    out
        A folder to write in: report.html, the tables as CSV, and summary.json.
    title
        The heading of the report that --out writes.
    """
    from truthcast.contest import run as batch

    if out:
        from truthcast.report.folder import check_folder

        check_folder(out, inputs=filter(None, (forecasts, outcomes)))
    with progress_bar("Scoring") as progress:
        result = batch.run(
            forecasts, outcomes, learner=learner, rate=rate, rule=rule, pool=pool, timing=timing, drift=drift,
            seed=seed, metaculus=metaculus, layout=layout, progress=progress,
        )  # fmt: skip
    for text in result.notes:
        note(text)
    if out:
        from truthcast.report.publishing import Report

        note(f"Wrote {Report(result, title).write(out)}, with the tables beside it.")
    if json:
        print_json(result.to_dict())
    else:
        _print_leaderboard(result, top)
        _print_questions(result, top)
        _print_summary(result)


def _print_leaderboard(result: "Result", top: int) -> None:
    board = result.leaderboard
    shown = board.head(top) if top > 0 else board
    extra = board.columns[board.columns.index("skill_high") + 1 :]
    columns = ["Rank", "Forecaster", "Weight", "Answered", "Mean loss", "Skill", "95% interval"]
    rows = (_leaderboard_row(row) + [number(row[name], ".2f") for name in extra] for row in shown.to_dicts())
    title = "Leaderboard" + _part(len(shown), len(board), "top")
    print_table(title, columns + [name.capitalize() for name in extra], rows, left=["Forecaster"])


def _leaderboard_row(row: dict[str, Any]) -> list[object]:
    interval = "-" if row["skill_low"] is None else f"{row['skill_low']:+.3f} to {row['skill_high']:+.3f}"
    figures = [
        f"{row['weight']:.2%}",
        row["answered"],
        number(row["mean_loss"]),
        number(row["skill"], "+.3f"),
    ]
    return [row["rank"], row["forecaster"], *figures, interval]


def _print_questions(result: "Result", top: int) -> None:
    """Open questions are the ones that a reader can act on; without any, show the last to be listed."""
    table = result.questions
    still_open = table.filter(status="open")
    if top <= 0:
        title, shown = "Questions", table
    elif len(still_open):
        shown = still_open.head(top)
        title = "Open questions" + _part(len(shown), len(still_open), "first")
    else:
        shown = table.tail(min(top, 5))
        title = "Questions" + _part(len(shown), len(table), "last")
    rows = (
        (row.get("title") or row["question"], _chances(row["consensus"]), _outcome(row), number(row["loss"]))
        for row in shown.to_dicts()
    )
    print_table(title, ["Question", "Consensus", "Outcome", "Loss"], rows, left=["Question"])


def _print_summary(result: "Result") -> None:
    summary = result.summary
    say(
        f"Questions: {summary['questions']:,} scored, {summary['open']:,} open, {summary['annulled']:,} annulled. "
        f"Forecasters: {summary['forecasters']:,}."
    )
    if summary["questions"]:
        mean, median = number(result.baselines["mean"]), number(result.baselines["median"])
        ours = number(summary["mean_loss"])
        say(f"Mean {result.settings.rule} loss: consensus {ours}, plain mean {mean}, median {median}.")
        say(f"Regret: {number(summary['regret'], '.2f')}, the most that anyone beat the consensus by in total.")
        say("Skill: the others' loss less one's own, on the same questions. Higher is better.")


def _part(shown: int, total: int, which: str) -> str:
    return f" ({which} {shown} of {total:,}; --top 0 shows all)" if shown < total else ""


def _chances(consensus: "Consensus") -> str:
    if isinstance(consensus, dict):
        return ", ".join(f"{option} {chance:.0%}" for option, chance in consensus.items())
    return number(consensus, ".1%")


def _outcome(row: dict[str, Any]) -> str:
    return {1: "yes", 0: "no", None: row["status"]}.get(row["outcome"], row["outcome"])  # type: ignore[no-any-return]
