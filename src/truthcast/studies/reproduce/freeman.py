"""Freeman, Pennock, Podimata and Wortman Vaughan: no-regret and incentive-compatible prediction."""

from collections.abc import Callable, Sequence
from typing import Any

from truthcast._runtime.sweep import sweep
from truthcast.learners.base import Horizon
from truthcast.studies.reproduce import freeman_figures as figures
from truthcast.studies.reproduce.freeman_claims import elf_claim, incentive_claims, regret_claims, ruin_claim
from truthcast.studies.reproduce.freeman_curves import CurveTask, RegretCurve, StudySize, ruin, tasks
from truthcast.studies.reproduce.part import Part


def reproduce_freeman(
    size: StudySize,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Part:
    jobs = tasks(size)
    for job in jobs:  # refuse a contest too short for the bandits' tuned rates before any work is done
        job.contender.tested.start(Horizon(size.questions, size.forecasters))
    # One decision covers all learners, so it goes by the one with the most work.
    steps = max(job.steps for job in jobs)
    done = sweep(CurveTask.curves, jobs, steps=steps, workers=workers, scheduler=scheduler, progress=progress)
    in_time, by_horizon = (
        [curve for job, curves in zip(jobs, done, strict=True) if job.by_horizon == wanted for curve in curves]
        for wanted in (False, True)
    )
    ruins = [ruin("wager", 1), ruin("wager", 3), ruin("wager", 5), ruin("wsu", 5)]
    return Part(
        "Freeman et al.: no-regret and incentive-compatible prediction with expert advice",
        figures={
            "freeman-regret-switch": figures.regret_over_time(in_time, "switch", size),
            "freeman-regret-signals": figures.regret_over_time(in_time, "signals", size),
            "freeman-regret-per-question": figures.regret_per_question(by_horizon, size),
            "freeman-staking-everything": figures.staking_everything(ruins),
        },
        tables={
            "freeman-regret": _rows(in_time, "regret"),
            "freeman-regret-per-question": _rows(by_horizon, "regret_per_question"),
            "freeman-staking-everything": [
                {"learner": learner, "misses": misses, "questions": count, "regret": value}
                for learner, misses, _, regret in ruins
                for count, value in enumerate(regret.tolist(), 1)
            ],
        },
        claims=[*incentive_claims(size.seed), *regret_claims(in_time, size), ruin_claim(ruins), elf_claim(by_horizon)],
    )


def _rows(curves: Sequence[RegretCurve], measure: str) -> list[dict[str, Any]]:
    return [
        {"world": world, "learner": contender.learner, "rate": contender.rate or "default", "pool": contender.pool}
        | {"questions": count, measure: mean, "low": mean - margin, "high": mean + margin}
        for contender, world, counts, means, margins, _ in curves
        for count, mean, margin in zip(counts.tolist(), means.tolist(), margins.tolist(), strict=True)
    ]
