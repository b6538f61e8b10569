"""`truthcast performative`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from truthcast.cli import options, own
from truthcast.cli.terminal import JsonFlag, note, number, print_json, print_table, say
from truthcast.errors import InputError

if TYPE_CHECKING:
    from truthcast.performative import BestReport

app = App(name="performative", help="Measure and stop the lying that pays when a forecast moves its own outcome.")

Rule = Annotated[
    str,
    Parameter(
        help="brier (or quadratic), spherical, log, constant, bounded-log as in `run`, or your own file.py:name."
    ),
]
Cost = Annotated[float, Parameter(help="The fine for failing an audit, which happens with chance (report − belief)².")]
Beliefs = Annotated[tuple[float, float] | None, Parameter(help="The beliefs to consider: LOW HIGH. By default, all.")]
Spread = Annotated[float, Parameter(help="How far each published value is nudged, up or down.")]
Level = Annotated[float, Parameter(help="The interval's confidence.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class WorldOptions:
    """What the expert faces.

    Parameters
    ----------
    response
        How the outcome answers: drift towards the forecast, reversion to ½, or your own file.py:name.
    alpha
        For drift: how far the outcome moves towards the forecast, 0 to 1.
    corrected
        Pay on the corrected outcome, which needs no audit.
    assumed_alpha
        The drift that the correction assumes. By default, the truth.
    bounds
        The lowest and highest report allowed: LOW HIGH.
    """

    response: str = "drift"
    alpha: float | None = None
    corrected: bool = False
    assumed_alpha: float | None = None
    bounds: tuple[float, float] | None = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self) | {"response": own.function(self.response)}


UNSTATED = WorldOptions()


@app.command(sort_key=1)
def best_report(
    belief: float,
    /,
    *,
    rule: Rule = "brier",
    cost: Cost = 0.0,
    world: WorldOptions = UNSTATED,
    json: JsonFlag = False,
) -> None:
    """Find the report that pays an expert best.

    Parameters
    ----------
    belief
        The true chance of YES, had nothing been published.
    """
    from truthcast import performative

    best = performative.best_report(belief, cost=cost, rule=own.function(rule), **world.keywords())
    if best.honest_report != belief:
        note(f"The nearest report allowed is {best.honest_report:g}, and the gain is over that. See --bounds.")
    if json:
        fields = {name: getattr(best, name) for name in ("distortion", "gain", "reward", "chance", "tied")}
        print_json({"belief": belief, "best_report": best.report, **fields, "ties": best.ties()})
    else:
        _print_best(best, belief)


def _print_best(best: "BestReport", belief: float) -> None:
    row = [f"{belief:.6f}", f"{best.report:.6f}", f"{best.distortion:+.6f}", f"{best.gain:.6g}", f"{best.chance:.6f}"]
    print_table("Best report", ["Belief", "Report", "Distortion", "Gain from lying", "Chance once published"], [row])
    if best.tied:
        ties = (f"{low:.6g}" if low == high else f"anything from {low:.6g} to {high:.6g}" for low, high in best.ties())
        say(f"These reports tie for best: {', '.join(ties)}.")


@app.command(sort_key=2)
def check(
    *,
    rule: Rule = "brier",
    cost: Cost = 0.0,
    world: WorldOptions = UNSTATED,
    beliefs: Beliefs = None,
    json: JsonFlag = False,
) -> None:
    """Test whether the truth is the only best report, at every belief. Exits 0 for either verdict."""
    from truthcast import performative

    found = performative.is_incentive_compatible(
        cost=cost, beliefs=beliefs, rule=own.function(rule), **world.keywords()
    )
    if json:
        print_json(asdict(found))
    elif found:
        say("Truthful at every belief searched. This is a search, not a proof.")
    else:
        say("Not truthful. The worst case found:")
        _print_best(
            performative.best_report(found.belief, cost=cost, rule=own.function(rule), **world.keywords()), found.belief
        )


@app.command(sort_key=3)
def audit_cost(
    *,
    within: float = 0.05,
    rule: Annotated[str | None, Parameter(help="One rule. By default brier, spherical and log are compared.")] = None,
    world: WorldOptions = UNSTATED,
    beliefs: Beliefs = None,
    json: JsonFlag = False,
) -> None:
    """Find the smallest audit cost that keeps every report near the truth, and the rule that needs least.

    Parameters
    ----------
    within
        How far from the belief a report may be.
    """
    from truthcast.performative.deterrence import LEAST_COST, compare_rules
    from truthcast.performative.scores import PAPER_RULES

    found = compare_rules(
        within, rules=PAPER_RULES if rule is None else {rule: own.function(rule)}, beliefs=beliefs, **world.keywords()
    )
    if json:
        rules = [{"rule": name, **asdict(each)} for name, each in found.costs.items()]
        least = {"cheapest": found.cheapest, "relatively_cheapest": found.relatively_cheapest}
        print_json({"within": within, "cost": found.costs[found.cheapest].cost, **least, "rules": rules})
        return
    words = {0.0: "none needed", LEAST_COST: "any above 0", float("inf"): "none suffices"}
    rows = (
        (name, words[each.cost], "-", "-")
        if each.cost in words
        else (name, f"{each.cost:.6g}", number(each.relative_cost, ".6g"), f"{each.belief:.4f}")
        for name, each in found.costs.items()
    )
    columns = ["Rule", "Cost", "Relative cost", "Hardest belief"]
    print_table(f"Audit cost for reports within {within:g} of the truth", columns, rows, left=["Rule"])
    if len({each.cost for each in found.costs.values()}) > 1:
        say(f"Least cost: {found.cheapest}. Least relative cost: {found.relatively_cheapest}.")
    say("Relative cost: the cost over what a certain, correct forecast earns beyond a forecast of ½.")


@app.command(sort_key=4)
def remedies(
    *,
    alpha: tuple[float, float],
    assumed_alpha: float | None = None,
    rule: Rule = "brier",
    cost: Cost = 1.0,
    beliefs: Beliefs = None,
    json: JsonFlag = False,
) -> None:
    """Show the distortion that audits and the correction each leave when the drift is only roughly known.

    Parameters
    ----------
    alpha
        The range that the true drift lies in: LOW HIGH.
    assumed_alpha
        The drift that the correction assumes. By default, the one that leaves least distortion at worst.
    """
    import numpy as np

    from truthcast import performative
    from truthcast.performative.arguments import numbers

    low, high = numbers("drift α", alpha)
    alphas = np.unique(np.linspace(low, high, 9).round(12))
    found = performative.compare_remedies(
        alphas, assumed_alpha=assumed_alpha, rule=own.function(rule), cost=cost, beliefs=beliefs
    )
    columns = {name: values.tolist() for name, values in asdict(found).items() if name != "assumed_alpha"}
    rows = list(zip(*columns.values(), strict=True))
    if json:
        distortions = [dict(zip(columns, row, strict=True)) for row in rows]
        print_json({"assumed_alpha": found.assumed_alpha, "cost": cost, "distortions": distortions})
        return
    headings = ["True α", "No remedy", "Audits", "Constant rule, audits", "Corrected", "Corrected, audits"]
    print_table(f"Largest distortion under {rule}", headings, (list(map(number, row)) for row in rows))
    say(f"The correction assumes α = {found.assumed_alpha:.4g}. A failed audit costs {cost:g}.")


@app.command(sort_key=5)
def sample_size(*, margin: float = 0.1, spread: Spread = 0.05, level: Level = 0.95, json: JsonFlag = False) -> None:
    """Find how many randomised questions it takes to measure the drift.

    Parameters
    ----------
    margin
        The half-width wanted for the interval around α.
    """
    from truthcast import performative

    needed = performative.questions_needed(margin, spread=spread, level=level)
    if json:
        print_json({"questions_needed": needed, "margin": margin, "spread": spread, "level": level})
    else:
        say(f"{needed:,} questions, with spread {spread:g}, give α to ±{margin:g} at {100 * level:g}% confidence.")
        say("That takes every consensus to be ½. A nudge goes at most halfway to 0 or 1, so is never over 0.25.")


@app.command(sort_key=6)
def randomise(
    table: Path,
    /,
    *,
    out: Path,
    spread: Spread = 0.05,
    seed: int | None = None,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Draw the values to publish, so that the drift can be estimated once the questions resolve.

    Parameters
    ----------
    table
        A table of question and consensus, such as the questions.csv of `run --out`.
    out
        A new CSV file, for question, consensus, nudge, published and a blank outcome.
    seed
        Makes the nudges repeatable. Leave it out in a real experiment, so that nobody can foresee them.
    """
    from truthcast import performative
    from truthcast._runtime.output import write_files
    from truthcast.io.spreadsheet import to_csv

    if out.exists():
        raise InputError(f"{out} exists, and nudges that were published cannot be drawn again. Choose another --out.")
    drawn, notes = performative.randomise_table(table, spread, seed=seed, layout=layout)
    write_files({out: to_csv(drawn)})
    for text in notes:
        note(text)
    if json:
        print_json({"questions": drawn.drop("outcome").to_dicts()})
    else:
        say(f"Wrote {len(drawn):,} rows to {out}. Show only the published column, and fill in the outcomes later.")


@app.command(sort_key=7)
def estimate(
    table: Path,
    /,
    *,
    margin: float = 0.1,
    level: Level = 0.95,
    json: JsonFlag = False,
    layout: options.FileLayout = None,
) -> None:
    """Estimate the drift α from questions whose published value was randomised.

    Parameters
    ----------
    table
        A table of outcome, published and nudge, and optionally consensus and question.
    margin
        Also say how many questions would give α to plus or minus this.
    """
    from truthcast import performative

    found = performative.estimate(table, level=level, layout=layout)
    needed = found.questions_needed(margin)
    for text in found.notes:
        note(text)
    if json:
        print_json(asdict(found) | {"margin": margin, "questions_needed": needed})
        return
    row = [f"{found.alpha:.3f}", f"{found.low:.3f} to {found.high:.3f}", f"{found.standard_error:.3f}"]
    columns = ["α", f"{100 * level:g}% interval", "Standard error", "Questions"]
    print_table("Drift", columns, [[*row, f"{found.questions:,}"]])
    say(f"An interval of ±{margin:g} takes about {needed:,} such questions in all.")
