"""`truthcast run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from truthcast.cli import options, own
from truthcast.cli.terminal import JsonFlag, note, print_json, print_reading, progress_bar
from truthcast.engine import defaults
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.contest.paying.payouts import Prize
    from truthcast.contest.result import Result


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
    rank_by: str = "score",
    by: str | None = None,
    baseline: str | None = None,
    explain: str | None = None,
    metaculus: bool = False,
    top: int = 20,
    out: Path | None = None,
    title: str | None = None,
    purse: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    prize: Annotated[str | None, Parameter(show_default=defaults.PRIZE)] = None,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Rank the forecasters, and give each question a consensus.

    Parameters
    ----------
    rank_by
        The leaderboard's column to rank by, such as score, weight, skill or mean_loss.
    by
        Also split the scores by kind, or by columns such as horizon, location or team, with commas between.
    baseline
        A forecaster to compare everyone with.
    explain
        Show what each question did to this forecaster's score and weight.
    metaculus
        Add Metaculus's baseline, peer and spot scores to the leaderboard.
    top
        How many rows of each table to print; 0 prints them all.
    out
        A folder to write in: report.html, the tables as CSV, and summary.json.
    title
        The heading of the report that --out writes.
    purse
        An amount to pay. The report that --out writes then shows each forecaster's pay.
    prize
        How the purse is divided: any method of `truthcast prize`.
    """
    import truthcast
    from truthcast._runtime.compiled import expecting_repeats
    from truthcast.cli import results

    if prize is not None and purse is None:
        raise InputError("--prize says how to divide a purse. Give the amount too, as in --purse 1000.")
    if purse is not None and out is None:
        raise InputError("--purse adds the prize to the report, so give --out too. `truthcast prize` prints payouts.")
    if out:
        from truthcast.report.folder import check_folder

        check_folder(out, inputs=filter(None, (forecasts, outcomes)))
    with progress_bar("Scoring") as progress:
        # A journal plays the contest again, and so does the report's history of the weights.
        with expecting_repeats(3 if out else 2 if by or explain or baseline else 1):
            result = truthcast.run(
                forecasts, outcomes, learner=own.learner(learner), rate=rate, rule=own.function(rule), pool=pool,
                timing=timing, drift=drift, seed=seed, rank_by=rank_by, by=by, baseline=baseline, metaculus=metaculus,
                layout=layout, progress=progress,
            )  # fmt: skip
        # These can refuse a name, so they come before anything is written.
        board, split = result.leaderboard, result.by(by) if by else None
        explained = result.explain(explain) if explain is not None else None
    print_reading(result.panel.reading if result.panel else "")
    for text in result.notes:
        note(text)
    if out:
        from truthcast.ledger.marker import is_ledger
        from truthcast.report.publishing import Report

        paid = _prize_to_show(result, forecasts if is_ledger(forecasts, outcomes) else None, purse, prize)
        for text in paid.notes if paid else ():
            if text not in result.notes:
                note(text)
        report = Report(result, title, paid)
        page, submission = report.write(out), report.submission
        for text in submission.notes:
            note(text)
        for_the_hub = f" The consensus is a submission to the hub in {out / 'model-output'}." * bool(submission.files)
        note(f"Wrote {page}, with the tables beside it.{for_the_hub}")
    if json:
        print_json(result.to_dict() | ({} if explained is None else {"explain": explained.to_dicts()}))
    elif explain is not None and explained is not None:
        results.print_explanation(result, explain, explained)
    else:
        results.print_leaderboard(board, top, rank_by)
        if split is not None:
            results.print_split(split, top)
        results.print_questions(result, top)
        results.print_summary(result)


def _prize_to_show(result: "Result", ledger: Path | None, purse: str | None, method: str | None) -> "Prize | None":
    """The one that was asked for, by the run's own rule and drift, or else the one that a ledger has paid."""
    if purse is not None:
        from truthcast.contest.paying.award import prize

        rule = None if result.settings.rule == defaults.RULE else result.settings.rule  # a method may have its own
        return prize(result.panel, purse=purse, method=method or defaults.PRIZE, rule=rule, drift=result.settings.drift)
    if ledger is None:
        return None
    from truthcast.contest.live.scoring import ledger_prize

    return ledger_prize(ledger)
