"""`truthcast simulate`."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from truthcast.cli import options, own
from truthcast.cli.check import Alpha, AssumedDrift, Corrected, ResponseName
from truthcast.cli.terminal import JsonFlag, note, number, print_json, print_table, progress_bar, say
from truthcast.engine import defaults

if TYPE_CHECKING:
    from truthcast.studies.simulate.simulator import Simulation

Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]


def simulate(
    *,
    forecasters: int = 10,
    questions: int = 200,
    repeats: int = 20,
    seed: options.Seed = 0,
    learner: Names = None,
    crowd: Names = None,
    strategic: int | None = None,
    exaggeration: float = 2.0,
    world: str = "signals",
    rate: options.Rate = None,
    rule: options.RuleName = defaults.RULE,
    pool: options.PoolName = "linear",
    response: ResponseName = None,
    alpha: Alpha = None,
    corrected: Corrected = False,
    drift: AssumedDrift = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: JsonFlag = False,
) -> None:
    """Measure each learner's regret against crowds that are honest, exaggerate or best-respond.

    Parameters
    ----------
    forecasters
        How many answer each question.
    questions
        How many there are in one contest.
    repeats
        How many contests to play.
    learner
        Which to run, as NAME or NAME:RATE with commas between, such as wsu:0.1,hedge or your own
        file.py:name. By default, all.
    crowd
        Any of honest, exaggerate, best-respond and your own file.py:name, with commas between. By default, the
        first two.
    strategic
        How many forecasters follow the crowd's strategy, while the rest are honest. By default, all.
    exaggeration
        What an exaggerator multiplies their log-odds by.
    world
        Where beliefs come from: signals (noisy views of the truth), switch (the set-up of Freeman et al.) or your
        own file.py:name.
    """
    from truthcast.studies.choices import several
    from truthcast.studies.simulate import simulator

    chosen: dict[str, Any] = {"crowds": [own.function(name) for name in several("crowd", crowd)]} if crowd else {}
    with progress_bar("Simulating") as progress:
        simulation = simulator.simulate(
            forecasters=forecasters, questions=questions, repeats=repeats, seed=seed, learners=own.learners(learner),
            strategic=strategic, exaggeration=exaggeration, world=own.function(world), rate=rate,
            rule=own.function(rule), pool=pool, response=own.function(response), alpha=alpha, corrected=corrected,
            drift=drift, workers=workers, scheduler=scheduler, progress=progress, **chosen,
        )  # fmt: skip
    for text in simulation.notes:
        note(text)
    if json:
        print_json(simulation.to_dict())
        return
    _print(simulation)
    if not crowd:
        say("For forecasters who search for their best report, try --crowd best-respond --learner wsu,hedge.")


def _print(simulation: "Simulation") -> None:
    settings = simulation.settings
    mixed = settings["strategic"] < settings["forecasters"]
    columns = ["Learner", "Crowd", "Regret", "Mean loss", "Misreport", "Distortion"] + ["Weight gained"] * mixed
    rows = (
        [row["learner"], row["crowd"], _with_margin(row, "regret", ".2f")]
        + [number(row[name]) for name in ("mean_loss", "misreport", "distortion")]
        + [_with_margin(row, "weight_gained", ".3f")] * mixed
        for row in simulation.results
    )
    title = "{forecasters:,} forecasters, {questions:,} questions, {repeats:,} repeats".format(**settings)
    print_table(title, columns, rows, left=["Learner", "Crowd"])
    say("Regret: the consensus's total loss less that of the best forecaster's beliefs, ± a 95% margin.")
    say("Misreport: how far reports are from beliefs. Distortion: how far the consensus is from an honest crowd's.")
    if mixed:
        say(f"Weight gained: the final share of the {settings['strategic']:,} strategic, less their share if honest.")


def _with_margin(row: dict[str, Any], name: str, spec: str) -> str:
    return f"{row[name]:{spec}} ± {number(row[f'{name}_high'] - row[name], spec)}"
