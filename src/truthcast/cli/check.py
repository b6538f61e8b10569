"""`truthcast check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from truthcast.cli import options
from truthcast.cli.terminal import JsonFlag, note, print_json, print_table, progress_bar, say
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.studies.check.hindsight import Hindsight
    from truthcast.studies.check.verdict import Verdict

_PINS = Parameter(group=Group("Pinning the situation"))
_MOVED = Parameter(group=Group("Forecasts that move the outcome"))
ResponseName = Annotated[str | None, _MOVED, Parameter(help="How outcomes answer the consensus: drift or reversion.")]
Alpha = Annotated[float | None, _MOVED, Parameter(help="The strength of the drift, from 0 to 1.")]
Corrected = Annotated[bool, _MOVED, Parameter(help="Settle on the outcome corrected for that drift.")]
AssumedDrift = Annotated[float | None, _MOVED, Parameter(help="Correct for this drift, even if --alpha differs.")]


def check(
    forecasts: Path | None = None,
    outcomes: options.Outcomes = None,
    /,
    *,
    learner: str | None = None,
    prize: str | None = None,
    rate: options.Rate = None,
    rule: str | None = None,
    ahead: int | None = None,
    beliefs: str | None = None,
    timing: str | None = None,
    situations: int | None = None,
    seed: options.Seed = 0,
    top: int = 20,
    json: JsonFlag = False,
    belief: Annotated[str | None, _PINS] = None,
    rivals: Annotated[list[str] | None, _PINS, Parameter(consume_multiple=True)] = None,
    then: Annotated[list[str] | None, _PINS] = None,
    forecasters: Annotated[int | None, _PINS] = None,
    choices: Annotated[int | None, _PINS, Parameter(name="--options")] = None,
    questions: Annotated[int | None, _PINS] = None,
    response: ResponseName = None,
    alpha: Alpha = None,
    corrected: Corrected = False,
    drift: AssumedDrift = None,
    pool: Annotated[str | None, _MOVED] = None,
    layout: options.FileLayout = None,
) -> None:
    """Search a learner or a prize for the most profitable lie.

    Exits 0 whether or not it finds one.

    Parameters
    ----------
    forecasts
        Your own contest, to see what each forecaster could have gained. By default, made-up situations.
    learner
        The learner to check, as for run. By default, wsu.
    prize
        Check this way of awarding a prize instead: wager, elf, i-elf, softmax, top or squared.
    rule
        The loss: brier, log or spherical. By default, as for run or prize.
    ahead
        The forecaster values their weight after this many questions. By default, 1.
    beliefs
        About different questions: independent, correlated or any. By default any, unless the guarantee assumes
        independence.
    timing
        Search questions that can resolve early, scored by their average or final forecasts.
    situations
        How many to search; with FORECASTS, how many of each forecaster's. By default, a few seconds' worth.
    top
        How many forecasters to print; 0 prints them all.
    belief
        The chance of YES, such as 0.7; or of each option, such as 0.5,0.3,0.2.
    rivals
        The rivals' reports, such as 0.2,0.3. For multiple choice, give it once for each rival.
    then
        A later question: the forecaster's own belief and then the rivals' reports, such as 0.9,0.1. May be repeated.
    forecasters
        How many there are. By default, 2 and 3.
    choices
        How many options the question has. By default, 2 and 3.
    questions
        The contest's length: what a prize is paid on, or what the rate paper is tuned to (by default, 100).
    pool
        How forecasts become the consensus that is published. By default, linear.
    """
    held = None if belief is None else _numbers("--belief", belief)
    several = (held is not None and len(held) > 1) or (choices or 2) > 2
    theirs = [_numbers("--rivals", text) for text in rivals or ()]
    shared = _given(
        rule=rule,
        beliefs=beliefs,
        seed=seed,
        belief=held[0] if held and len(held) == 1 else held,
        rivals=(theirs if several else [report for row in theirs for report in row]) or None,
    )
    for_learners = _given(
        forecasts=forecasts, outcomes=outcomes, learner=learner, ahead=ahead, timing=timing, situations=situations,
        then=[_numbers("--then", text) for text in then or ()] or None, forecasters=forecasters, options=choices,
        response=response, alpha=alpha, corrected=corrected or None, drift=drift, pool=pool,
    )  # fmt: skip
    if prize is not None:
        verdict = _check_prize(prize, rate, questions, shared, for_learners)
    else:
        from truthcast.studies.check import checker

        with progress_bar("Searching") as progress:
            verdict = checker.check(
                rate=rate, horizon=questions, layout=layout, progress=progress, **shared, **for_learners
            )
    _show(verdict, top, json)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give numbers from 0 to 1, with commas between: 0.2,0.3.") from None


def _check_prize(
    method: str, rate: str | None, questions: int | None, shared: dict[str, Any], for_learners: dict[str, Any]
) -> "Verdict":
    from truthcast.studies.check.prizes import check_prize

    if for_learners:
        named = (name.upper() if name in ("forecasts", "outcomes") else f"--{name}" for name in for_learners)
        raise InputError(f"--prize does not go with {', '.join(named)}. Check a prize and a learner separately.")
    if isinstance(shared.get("belief"), list):
        raise InputError("A prize is checked on yes/no questions. Give one number as --belief.")
    try:
        number = None if rate is None else float(rate)
    except ValueError:
        raise InputError(f"The rate is {rate!r}. For a prize, give a number.") from None
    return check_prize(method, rate=number, questions=questions, **shared)


def _show(verdict: "Verdict", top: int, json: bool) -> None:
    from truthcast.studies.check.hindsight import Hindsight

    if isinstance(verdict, Hindsight):
        for text in verdict.notes:
            note(text)
    if json:
        print_json(verdict.to_dict())
        return
    if isinstance(verdict, Hindsight) and not verdict.truthful:
        _print_forecasters(verdict, top)
    for line in verdict.lines():
        say(line)


def _print_forecasters(hindsight: "Hindsight", top: int) -> None:
    from truthcast.studies.check.verdict import spoken

    everyone = hindsight.forecasters
    shown = everyone[:top] if top > 0 else everyone
    rows = (
        [row["forecaster"], row["checked"], row["lies"], f"{row['total_gain']:.3g}"]
        + ([row["question"], spoken(row["belief"], 3), spoken(row["best_report"], 3)] if row["lies"] else ["-"] * 3)
        for row in shown
    )
    part = f" (top {len(shown)} of {len(everyone):,}; --top 0 shows all)" if len(shown) < len(everyone) else ""
    columns = ["Forecaster", "Checked", "Lies that pay", "Total gain", "Best on", "Said", "Best report"]
    print_table(f"What each could have gained{part}", columns, rows, left=["Forecaster", "Best on"])
