"""How each learner fares when forecasters are honest, exaggerate or best-respond."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import compiling, worth_compiling
from truthcast._runtime.sweep import sweep
from truthcast.engine import defaults
from truthcast.engine.settings import Settings
from truthcast.errors import InputError, check_range, choose
from truthcast.learners import LEARNERS
from truthcast.performative.responses import Response, ResponseFunction
from truthcast.scoring.intervals import mean_and_margin
from truthcast.scoring.rules import LossFunction, Rule
from truthcast.studies.check.mechanism import MechanismUnderTest, response_and_drift
from truthcast.studies.choices import Entrant, Learners, chosen_learners, those_that_can
from truthcast.studies.plan.crowd import MOST, MOST_FORECASTS
from truthcast.studies.simulate.crowds import Crowds, behaviours, name_of
from truthcast.studies.simulate.experiment import MEASURES, Experiment
from truthcast.studies.simulate.seasons import WORLDS, WorldFunction

MOST_STEPS = 10**12
"""For one learner: some hours on one core."""


@dataclass(frozen=True)
class Simulation:
    """How each learner fared against each crowd."""

    results: list[dict[str, Any]]
    """A row for each learner and crowd. Each measure is a mean over repeats, with a 95% interval beside it."""
    settings: dict[str, Any]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def simulate(
    *,
    forecasters: int = 10,
    questions: int = 200,
    repeats: int = 20,
    seed: int = 0,
    learners: Learners | None = None,
    crowds: Crowds = ("honest", "exaggerate"),
    strategic: int | None = None,
    exaggeration: float = 2.0,
    world: str | WorldFunction = "signals",
    rate: str | float | None = None,
    rule: str | Rule | LossFunction = defaults.RULE,
    pool: str = "linear",
    response: str | Response | ResponseFunction | None = None,
    alpha: float | None = None,
    corrected: bool = False,
    drift: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Simulation:
    """Measure strategic regret: the consensus's total loss, less that of the best forecaster's private beliefs.

    The results depend on the seed, and never on the workers or the scheduler.

    Args:
        forecasters: How many answer each question.
        questions: How many there are in one contest. They resolve one at a time.
        repeats: How many contests are played. Every learner and crowd meets the same ones.
        seed: Chooses the contests.
        learners: As for `compare`. By default, all that can take the other settings.
        crowds: Any of "honest", "exaggerate" and "best-respond", or your own `function(beliefs)`, which turns
            the strategic forecasters' beliefs (questions × forecasters) into their reports.
        strategic: How many forecasters exaggerate or best-respond, while the rest are honest. By default, all.
        exaggeration: What an exaggerator multiplies their log-odds by.
        world: Where beliefs come from: "signals", "switch", or your own `function(random, questions,
            forecasters)`, which returns each question's true chance and the beliefs (questions × forecasters).
        rate: As for `run`, for every learner that is not given its own.
        rule: As for `run`.
        pool: As for `run`. By default the paper's, for which the regret bounds are proved.
        response: As for `check`, and so are `alpha`, `corrected` and `drift`.
        workers: How many local cores to use. By default, all.
        scheduler: The address of a Dask scheduler, to use its cluster instead.
        progress: Called with (done, total) as the work goes.

    Raises:
        InputError: For any bad input.

    >>> rows = simulate(forecasters=3, questions=5, repeats=2, learners="wsu", crowds="best-respond").results
    >>> rows[0]["misreport"]
    0.0
    """
    strategic = forecasters if strategic is None else strategic
    _check_sizes(forecasters, questions, repeats, strategic, exaggeration)
    if not callable(world):
        choose("world", world, WORLDS)
    played = behaviours(crowds, exaggeration)
    moved, assumed = response_and_drift(response, alpha, corrected, drift)

    def experiment(choice: Entrant) -> Experiment:
        tested = MechanismUnderTest(Settings(choice.learner, choice.rate or rate, rule, pool, assumed, seed), moved)
        return _possible(
            Experiment(str(choice), tested, played, world, questions, forecasters, strategic, seed),
            repeats,
        )

    if learners is None:
        experiments, notes = those_that_can(list(map(Entrant, LEARNERS)), experiment)
    else:
        experiments, notes = list(map(experiment, chosen_learners(learners))), []
    results = _results(experiments, repeats, workers, scheduler, progress)
    settings: dict[str, Any] = {"forecasters": forecasters, "questions": questions, "repeats": repeats, "seed": seed}
    settings |= {"world": name_of(world) if callable(world) else world}
    settings |= {"strategic": strategic, "exaggeration": exaggeration, "rate": rate, "pool": pool, "drift": assumed}
    settings |= {"rule": rule if isinstance(rule, str) else "own", "response": moved and moved.name}
    return Simulation(results, settings | {"alpha": getattr(moved, "alpha", None)}, notes)


def _results(
    experiments: Sequence[Experiment],
    repeats: int,
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None] | None,
) -> list[dict[str, Any]]:
    """One sweep for the learners that are not worth compiling, and one for those that are."""
    measured: dict[int, Floats] = {}

    def advance(done: int, _: int) -> None:
        if progress:
            progress(len(measured) * repeats + done, len(experiments) * repeats)

    for large in (False, True):
        group = {n: each for n, each in enumerate(experiments) if worth_compiling(each.steps * repeats) == large}
        if group:
            # Learners take turns, so that processes compile different ones. For one alone, threads start sooner.
            tasks = [(each, repeat) for repeat in range(repeats) for each in group.values()]
            first = tasks[0][0]
            threads = large and len(group) == 1 and first.releases_the_gil
            rows = sweep(
                partial(_repeat, large), tasks, steps=repeats * sum(each.steps for each in group.values()),
                threads=threads, workers=workers, scheduler=scheduler, progress=advance,
            )  # fmt: skip
            measured |= {n: np.array(rows[place :: len(group)]) for place, n in enumerate(group)}
    return [row for n, each in enumerate(experiments) for row in _rows(each, measured[n])]


def _repeat(compiled: bool, task: tuple[Experiment, int]) -> Floats:
    """Many learners together can be worth more cores, although none is worth compiling."""
    experiment, repeat = task
    with compiling(compiled):
        return experiment(repeat)


def _check_sizes(forecasters: int, questions: int, repeats: int, strategic: int, exaggeration: float) -> None:
    check_range("number of forecasters", forecasters, 2, MOST, whole=True)
    check_range("number of questions", questions, 1, MOST_FORECASTS // forecasters, whole=True)
    check_range("number of repeats", repeats, 1, MOST, whole=True)
    check_range("number of strategic forecasters", strategic, 1, forecasters, whole=True)
    check_range("exaggeration", exaggeration, 0, 100)


def _possible(experiment: Experiment, repeats: int) -> Experiment:
    if experiment.steps * repeats > MOST_STEPS:
        raise InputError(
            f"Under {experiment.label} this would take many hours. Use fewer repeats or fewer strategic forecasters."
        )
    experiment.refuse_if_impossible()
    return experiment


def _rows(experiment: Experiment, measured: Floats) -> list[dict[str, Any]]:
    """`measured` is repeats × crowds × measures."""
    means, margins = mean_and_margin(len(measured), measured.sum(axis=0), (measured**2).sum(axis=0))
    rows = []
    for crowd, crowd_means, crowd_margins in zip(experiment.crowds, means.tolist(), margins.tolist(), strict=True):
        row: dict[str, Any] = {"learner": experiment.label, "crowd": crowd.name}
        for name, mean, margin in zip(MEASURES, crowd_means, crowd_margins, strict=True):
            row |= {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
        rows.append(row)
    return rows
