"""`truthcast check`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from truthcast.cli import options, own
from truthcast.cli.terminal import JsonFlag, note, print_json, print_reading, print_table, progress_bar, say
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.studies.check.hindsight.contest import Hindsight
    from truthcast.studies.check.verdict import Verdict

_PINS = Parameter(group=Group("Pinning the situation"))
_NUMBERS = Parameter(group=Group("Kinds of question"))
_MOVED = Parameter(group=Group("Forecasts that move the outcome"))
ResponseName = Annotated[
    str | None,
    _MOVED,
    Parameter(help="How outcomes move with the consensus: drift, reversion or your own file.py:name."),
]
Alpha = Annotated[float | None, _MOVED, Parameter(help="The strength of the drift, from 0 to 1.")]
Corrected = Annotated[bool, _MOVED, Parameter(help="Settle on the outcome corrected for that drift.")]
AssumedDrift = Annotated[float | None, _MOVED, Parameter(help="Correct for this drift, even if --alpha differs.")]
MOST_VALUES_SHOWN = 3


def check(
    forecasts: Path | None = None,
    outcomes: options.Outcomes = None,
    /,
    *,
    result: str | None = None,
    learner: str | None = None,
    prize: list[str] | None = None,
    rate: options.Rate = None,
    rule: str | None = None,
    case: str | None = None,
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
    questions: Annotated[int | None, _PINS] = None,
    kind: Annotated[str | None, _NUMBERS] = None,
    choices: Annotated[int | None, _NUMBERS, Parameter(name="--options")] = None,
    levels: Annotated[str | None, _NUMBERS] = None,
    low: Annotated[float | None, _NUMBERS] = None,
    high: Annotated[float | None, _NUMBERS] = None,
    range_from: Annotated[str | None, _NUMBERS] = None,
    decision: Annotated[str | None, _MOVED] = None,
    explore: Annotated[float | None, _MOVED] = None,
    response: ResponseName = None,
    alpha: Alpha = None,
    corrected: Corrected = False,
    drift: AssumedDrift = None,
    pool: Annotated[str, _MOVED] = "linear",
    layout: options.FileLayout = None,
) -> None:
    """Search for the lie that earns most score, weight or pay.

    Exits 0 whether or not it finds one.

    Parameters
    ----------
    forecasts
        Your own contest, to see what each forecaster could have gained. By default, made-up situations.
    result
        What the forecaster wants more of: score, weight or pay. By default the weight, or the pay with --prize.
    learner
        The learner to check, as for run, or your own learner or wager as file.py:name. By default, wsu.
    prize
        Check the pay under this method, as for prize. Name several, such as compound,top, to compare them.
    rule
        The loss: brier, log, spherical or your own file.py:name. By default, as for run or prize.
    case
        Measure one case in which honesty may fall short of best: duel, field, pair, related, grouped, late-no,
        on-settling, latecomers or crowd-range.
    ahead
        The forecaster values their weight after this many questions. By default, 1.
    beliefs
        How the questions are related: independent, correlated, grouped or any. By default, what the promise covers.
    timing
        Search questions that can resolve early, scored by their average or final forecasts.
    situations
        How many to search; with FORECASTS, how many of each forecaster's. By default, a few seconds' worth.
    top
        How many forecasters to print; 0 prints them all.
    belief
        The chance of YES, such as 0.7; or a number for each option, level or action, such as 0.5,0.3,0.2.
    rivals
        The rivals' reports, such as 0.2,0.3. Where a report has several numbers, give it once for each rival.
    then
        A later question: the forecaster's own belief and then the rivals' reports, such as 0.9,0.1. May be repeated.
    forecasters
        How many there are. By default, 2 and 3.
    questions
        How many are scored or paid on (by default, 1 to 3), or what the rate paper is tuned to (by default, 100).
    kind
        yes/no, choice, ordered or number. By default, all.
    choices
        How many options the question has.
    levels
        A number's levels. By default, 0.1,0.5,0.9.
    low
        The low end of a number's declared range. By default, 0.
    high
        The high end. By default, 100.
    range_from
        declared, or crowd to take a number's range from the forecasts.
    decision
        Search decisions whose action is taken this way: in-full, drawn-in-full, drawn, sealed or outright.
    explore
        The chance that each action keeps in a draw. By default, 0.1.
    pool
        How forecasts become the consensus that is published.
    """
    from truthcast.studies.check import checker

    held, at = (_numbers(option, text) for option, text in (("--belief", belief), ("--levels", levels)))
    theirs = [_numbers("--rivals", text) or [] for text in rivals or ()]
    widths = (len(held or ()), len(at or ()), (choices or 2) - 1)
    several = max(widths) > 1 or decision is not None or (held is None and at is None and kind not in (None, "yes/no"))
    with progress_bar("Searching") as progress:
        verdict = checker.check(
            forecasts, outcomes, result=result, learner=own.learner(learner), prize=prize, rate=rate,
            rule=own.function(rule), pool=pool, case=case, ahead=ahead, beliefs=beliefs, timing=timing,
            belief=held[0] if held and len(held) == 1 else held,
            rivals=(theirs if several else [report for row in theirs for report in row]) or None,
            then=[_numbers("--then", text) or [] for text in then or ()] or None, forecasters=forecasters,
            questions=questions, options=choices, kind=kind, levels=at, low=low, high=high, range_from=range_from,
            decision=decision, explore=explore, response=own.function(response), alpha=alpha, corrected=corrected,
            drift=drift, situations=situations, seed=seed, layout=layout, progress=progress,
        )  # fmt: skip
    verdicts: list[Any] = [verdict, *verdict.others]
    print_reading(getattr(verdict, "reading", ""))
    for text in dict.fromkeys(text for each in verdicts for text in getattr(each, "notes", ())):
        note(text)
    if json:
        print_json(verdict.to_dict())
        return
    if forecasts is not None and not all(each.truthful for each in verdicts):
        _print_forecasters(verdicts, top)
    _print_verdicts(verdicts)


def _numbers(option: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give numbers with commas between, such as 0.2,0.3.") from None


def _print_verdicts(verdicts: Sequence["Verdict"]) -> None:
    for verdict in verdicts:
        say(f"{verdict.checked[:1].upper()}{verdict.checked[1:]}:")
        for line in verdict.lines():
            say(f"  {line}")
        say()
    for verdict in verdicts:
        if verdict.limits:
            _print_limits(verdict)
    if any(verdict.truthful for verdict in verdicts):
        say("A search that finds no lie is not a proof. Gains of up to 1e-12, or 1e-11 of a purse, count as rounding.")


def _print_limits(verdict: "Verdict") -> None:
    from truthcast.studies.check.verdict import percent, spoken

    def gain(found: "Verdict") -> str:
        if found.truthful:
            return "none"
        return f"{found.gain:.2g}" if found.relative_gain is None else percent(found.relative_gain)

    rows = (
        [case, found.checked, spoken(found.belief), _shown(found.best_report), gain(found)]
        for case, found in verdict.limits.items()
    )
    columns = ["--case", "Example", "Belief", "Best", "Gain"]
    print_table(f"Harder cases for {verdict.checked}: what the best lie adds", columns, rows, left=columns[:2])


def _print_forecasters(verdicts: Sequence["Hindsight"], top: int) -> None:
    """One verdict is shown with each forecaster's best lie, and several side by side."""
    by_name = [{row["forecaster"]: row for row in verdict.forecasters} for verdict in verdicts]
    names = sorted(by_name[0], key=lambda name: -max(_all_lies(rows[name]) for rows in by_name))
    shown, columns = names[:top] if top > 0 else names, ["Forecaster", "Checked"]
    table: list[list[Any]] = [[name, by_name[0][name]["checked"]] for name in shown]
    for verdict, rows in zip(verdicts, by_name, strict=True):
        method = verdict.checked.rpartition(" ")[2]
        columns += [f"Under {method}" if len(verdicts) > 1 else "Got", "Best lie", "All lies"]
        for cells, name in zip(table, shown, strict=True):
            cells += _amounts(rows[name], verdict.is_share)
    if len(verdicts) == 1:
        columns += ["Best on", "Said", "Best report"]
        for cells, row in zip(table, map(by_name[0].__getitem__, shown), strict=True):
            cells += [row["question"], _shown(row["belief"]), _shown(row["best_report"])] if row["lies"] else ["-"] * 3
    part = f" (top {len(shown)} of {len(names):,}; --top 0 shows all)" if len(shown) < len(names) else ""
    print_table(f"What each got, and what lies would have added{part}", columns, table, left=["Forecaster", "Best on"])
    say(
        "Best lie: the most that changing one forecast adds. All lies: the sum of those gains over all their forecasts."
    )
    if verdicts[0].is_share:
        say("The percentages are shares of the whole purse, or of all the weight.")
    say("Each gain is worked out with the other forecasts left alone, so the sum is only a guide to lying throughout.")
    if any(row["checked"] < row["forecasts"] for row in by_name[0].values()):
        say("Sums are scaled up from the forecasts that were checked. --situations checks more.")
    say()


def _all_lies(row: dict[str, Any]) -> float:
    return float(row["total_gain"] * row["forecasts"] / row["checked"])


def _amounts(row: dict[str, Any], is_share: bool) -> list[str]:
    from truthcast.studies.check.verdict import percent

    def shown(amount: float) -> str:
        return f"{amount:.3g}" if not is_share else percent(amount) if amount <= 1 + 1e-9 else "over 100%"

    return [shown(row["earned"]), *((shown(row["gain"]), shown(_all_lies(row))) if row["lies"] else "--")]


def _shown(report: Any) -> str:
    from truthcast.studies.check.verdict import spoken

    if report is None:
        return "skip"
    return (
        f"{len(report):,} values" if isinstance(report, list) and len(report) > MOST_VALUES_SHOWN else spoken(report, 3)
    )
