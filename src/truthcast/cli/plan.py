"""`truthcast plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from truthcast.cli import options
from truthcast.cli.terminal import JsonFlag, note, print_json, print_reading, print_table, progress_bar, say
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.studies.plan.advice import Plan, PlanFigure, PlanOption

CHART_FORMATS = ("png", "svg", "pdf")


def plan(
    forecasts: Annotated[Path | None, Parameter(help="A past contest to fit the model to, as for run.")] = None,
    outcomes: options.Outcomes = None,
    /,
    *,
    forecasters: int | None = None,
    questions: int | None = None,
    tolerance: float = 0.05,
    max_gain: float = 0.01,
    correlated: bool = False,
    rate: tuple[float, ...] = (0.25, 1.0),
    answered: float | None = None,
    spread: float | None = None,
    noise: float | None = None,
    skill_spread: float | None = None,
    repeats: int | None = None,
    seed: options.Seed = 0,
    chart: Path | None = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Compare what the prize methods pay for exaggerating and for skill, and choose one.

    Parameters
    ----------
    forecasters
        How many will take part.
    questions
        How many will resolve.
    tolerance
        How far from their belief it may pay a forecaster to report, as a probability.
    max_gain
        How much the best lie may add to a forecaster's expected pay, under a method whose bound is not within the
        tolerance. 0.01 is 1%.
    correlated
        The questions are related and not grouped, so recommend only a method that is truthful even then.
    rate
        A rate of softmax to show, besides the steepest that the tolerance allows. May be repeated.
    answered
        The share of the questions that a forecaster answers. By default 1, or as in the files.
    spread
        The standard deviation of the questions' true log-odds. By default 1.2, or fitted.
    noise
        The standard deviation of the noise through which the middle forecaster sees them. By default 0.5, or fitted.
    skill_spread
        How much the logarithm of that noise varies, across forecasters. By default 0.5, or fitted.
    repeats
        How many contests to simulate. By default, a few seconds' worth.
    chart
        A .png, .svg or .pdf file to draw the comparison in.
    """
    from truthcast.studies.plan import planner

    if chart and chart.suffix.lower()[1:] not in CHART_FORMATS:
        raise InputError(f"The chart is {str(chart)!r}. Give a file name that ends in .png, .svg or .pdf.")
    with progress_bar("Simulating") as progress:
        result = planner.plan(
            forecasts, outcomes, forecasters=forecasters, questions=questions, answered=answered, spread=spread,
            noise=noise, skill_spread=skill_spread, tolerance=tolerance, max_gain=max_gain, correlated=correlated,
            rates=rate, repeats=repeats, seed=seed, workers=workers, scheduler=scheduler, layout=layout,
            progress=progress,
        )  # fmt: skip
    print_reading(result.reading)
    for text in result.notes:
        note(text)
    if chart:
        _write_chart(result, chart)
    if json:
        print_json(result.to_dict())
    else:
        _print_plan(result)


def _write_chart(result: "Plan", path: Path) -> None:
    from truthcast._runtime.output import write_files
    from truthcast.report.plan_chart import plan_chart
    from truthcast.report.style import rendered

    write_files({path: rendered(plan_chart(result), path.suffix.lower()[1:])})  # type: ignore[arg-type]
    note(f"Wrote {path}.")


def _print_plan(result: "Plan") -> None:
    crowd = result.crowd
    columns = ["Method", "Bound", "Best lie", "Gain from it", "Best wins", "Reward for skill"]
    title = f"{crowd.forecasters:,} forecasters, {crowd.questions:,} questions"
    print_table(title, columns, map(_row, result.options), left=["Method"])
    say("Bound: how far a best report can be from the belief, where that is proved.")
    say("Best lie: the factor on one's log-odds that pays most, and what it adds to one's expected pay.")
    say("Best wins: the best forecaster's chance of the purse, or their expected share of it.")
    say("Reward for skill: what the best quarter can expect on top of an equal share.")
    say(f"An equal share is {1 / crowd.forecasters:.2%}. ± is the simulation's 95% interval.")
    say(
        f"Model{', fitted' if result.fit else ''}: spread {crowd.spread:g}, noise {crowd.noise:g}, skill spread "
        f"{crowd.skill_spread:g}, {crowd.answered:.0%} answered. Contests simulated: {result.repeats:,}."
    )
    say()
    say(result.advice)


def _row(option: "PlanOption") -> list[str]:
    bound = "none" if option.bound == 1 else f"{option.bound:.3f}" if option.bound else "0"
    lie = ["none found", "0"] if option.factor == 1 else [f"×{option.factor:g}", _percent(option.gain, "+.1%")]
    return [option.label, bound, *lie, _percent(option.best_wins, ".2%"), _percent(option.reward, "+.1%")]


def _percent(estimate: "PlanFigure", spec: str) -> str:
    margin = max(estimate.high - estimate.value, estimate.value - estimate.low)
    places = spec.lstrip("+")
    rounded_up = max(margin, 10 ** -(int(places[1]) + 2))
    return format(estimate.value, spec) + (f" ±{rounded_up:{places}}" if margin else "")
