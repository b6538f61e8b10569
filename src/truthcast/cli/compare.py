"""`truthcast compare`."""

from typing import TYPE_CHECKING

from truthcast.cli import options, own
from truthcast.cli.terminal import JsonFlag, note, number, print_json, print_reading, print_table, progress_bar, say
from truthcast.engine import defaults

if TYPE_CHECKING:
    from truthcast.studies.compare.comparison import ComparedMethod, Comparison


def compare(
    forecasts: options.Forecasts,
    outcomes: options.Outcomes = None,
    /,
    *,
    learner: list[str] | None = None,
    pool: tuple[str, ...] = defaults.COMPARED_POOLS,
    rule: options.RuleName = defaults.RULE,
    timing: options.Timing = "auto",
    drift: options.Drift = 0.0,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Back-test learners and pools on your own forecasts.

    Parameters
    ----------
    learner
        Which to try, as NAME or NAME:RATE with commas between. By default, wsu at three rates, mlpol and hedge.
    pool
        Which to try with each learner: any of calibrated, linear and follow, with commas between.
    """
    from truthcast.studies.compare import comparison

    with progress_bar("Comparing") as progress:
        result = comparison.compare(
            forecasts, outcomes, learners=own.learners(learner), pools=pool, rule=own.function(rule), timing=timing,
            drift=drift, seed=seed, layout=layout, workers=workers, scheduler=scheduler, progress=progress,
        )  # fmt: skip
    print_reading(result.reading)
    for text in result.notes:
        note(text)
    if json:
        print_json(result.to_dict())
    else:
        _print_comparison(result, rule)


def _print_comparison(result: "Comparison", rule: str) -> None:
    has_numbers = result.methods[0]["wis"] is not None
    figures = ["Loss", "Ratio", *["WIS"] * has_numbers, "Less the mean's", "Less the default's"]
    columns = ["Learner", "Pool", "Truthful", *figures]
    title = f"Mean {'' if has_numbers else f'{rule} '}loss of the consensus. Questions scored: {result.questions:,}"
    print_table(
        title, columns, ([*_names(each), *_figures(each, has_numbers)] for each in result.methods), left=columns[:3]
    )
    if result.rivals:
        rows = ([each["pool"], f"{each['questions']:,}", *_figures(each, has_numbers)] for each in result.rivals)
        title = "The file's own ensembles, each on the questions that it answered"
        print_table(title, ["Ensemble", "Questions", *figures], rows, left=["Ensemble"])
    say("Ratio: the loss over the plain mean's. Lower is better.")
    if has_numbers:
        say("WIS: the weighted interval score on numbers, in their own units. For points it is the absolute error.")
    say("Differences are paired 95% intervals. One that spans 0 may be luck.")
    say("Truthful: whether reporting one's belief earns the most weight, one question ahead.")


def _is_mean(method: "ComparedMethod") -> bool:
    return method["learner"] is None and method["pool"] == "mean"


def _names(method: "ComparedMethod") -> list[str]:
    return [
        (method["learner"] or "-") + (" (default)" if method["default"] else ""),
        "plain mean" if _is_mean(method) else method["pool"],
        {True: "yes", False: "no", None: "-"}[method["truthful"]],
    ]


def _figures(method: "ComparedMethod", has_numbers: bool) -> list[str]:
    return [
        number(method["mean_loss"]),
        number(method["ratio"], ".3f"),
        *[number(method["wis"], ",.5g")] * has_numbers,
        "-" if _is_mean(method) else _interval(method["vs_mean_low"], method["vs_mean_high"]),
        "-" if method["default"] else _interval(method["vs_default_low"], method["vs_default_high"]),
    ]


def _interval(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{low:+.4f} to {high:+.4f}"
