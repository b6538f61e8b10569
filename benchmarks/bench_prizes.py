"""Planning against the same simulation in NumPy, and how paying a prize scales."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from timing import Ratio, best_times

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.studies.plan.compounding import compounded
from truthcast.studies.plan.contests import (
    BINS,
    PER_DEVIATION,
    QUANTILES,
    RULES,
    LossTables,
    LossTotals,
    SimulatedContests,
    draw_contests,
    tables_for,
)
from truthcast.studies.plan.crowd import FACTORS, HONEST, Crowd
from truthcast.studies.plan.shares import LINEAR, batches, figures_of, worked_out

CROWD, RATES, REPEATS = Crowd(forecasters=100, questions=300), (0.1, 0.25, 1.0), 2000


def totals_in_numpy(tables: LossTables, draws: SimulatedContests) -> LossTotals:
    """The quickest way found: the same look-ups, a contest at a time to stay in the cache, summed by BLAS."""
    flat, ones = tables.unequals.reshape(-1, len(RULES)), np.ones(CROWD.scored)
    noises, firsts = tables.noises[tables.levels, None], 2 * BINS * tables.levels[:, None]

    def rows(contest: int, errors: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
        signals = errors * noise
        signals += draws.log_odds[contest]
        signals *= PER_DEVIATION / np.hypot(tables.spread, noise)
        signals += BINS / 2
        found = signals.clip(0, BINS - 1, out=signals).astype(np.int64)
        found *= 2
        found += draws.outcomes[contest]
        return found

    equals, unequals = [], []
    for contest, bits in enumerate(draws.errors):
        errors = tables.quantiles.take(bits & (QUANTILES - 1))
        equals.append(ones @ tables.equals.take(rows(contest, errors, tables.noise), axis=0))
        unequals.append(ones @ flat.take(rows(contest, errors, noises) + firsts, axis=0))
    return LossTotals(np.reshape(equals, (-1, CROWD.forecasters, len(RULES), len(FACTORS))), np.array(unequals))


def plan_in_numpy() -> np.ndarray:
    """The same draws, tables and shares as `plan`. Only adding up the losses differs; `compound` is shared."""
    tables = tables_for(CROWD)
    for method in LINEAR:
        worked_out(CROWD, method)
    compounded(CROWD, REPEATS, seed=0, workers=1)
    draws = (draw_contests(CROWD, size, np.random.default_rng([0, first])) for first, size in batches(CROWD, REPEATS))
    return np.hstack([figures_of(totals_in_numpy(tables, each), RATES, CROWD.leaders) for each in draws]).mean(axis=1)


def planning() -> Iterator[Ratio]:
    plan = partial(truthcast.plan, forecasters=CROWD.forecasters, questions=CROWD.questions, repeats=REPEATS)
    shares = [share.value for share in plan().option("squared").shares.values()]
    np.testing.assert_allclose(plan_in_numpy()[-1, : len(FACTORS)], shares, rtol=1e-6)
    assert np.isclose(shares[HONEST], 1 / CROWD.forecasters)
    in_numpy, all_cores, one_core = best_times(plan_in_numpy, plan, partial(plan, workers=1), repeats=3)
    work = "`plan`, 100 forecasters × 300 questions"
    yield Ratio(work, in_numpy / all_cores, "× faster than the same simulation in NumPy", at_least=2)
    yield Ratio(f"{work}, on one core", in_numpy / one_core, "× faster than the same simulation in NumPy")


def revisions(count: int, forecasters: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One question, with its revisions in no order."""
    random = np.random.default_rng(0)
    forecasts = pl.DataFrame(
        {
            "question": "q",
            "forecaster": pl.Series(random.integers(0, forecasters, count)).cast(pl.String),
            "probability": random.random(count),
            "time": pl.Series(random.permutation(count) * 1000).cast(pl.Datetime),
        }
    )
    opened, closed = pl.Series([0]).cast(pl.Datetime), pl.Series([count * 1000]).cast(pl.Datetime)
    window = {"opened_at": opened, "scheduled_close_at": closed, "resolved_at": closed}
    return forecasts, pl.DataFrame({"question": "q", "outcome": "yes", **window})


def time_averaging() -> Iterator[Ratio]:
    sizes = [(2_000_000, 100), (2_000_000, 10_000), (200_000, 100)]
    pay = partial(truthcast.prize, purse=1000, timing="average")
    few, many, short = best_times(*(partial(pay, *revisions(*size)) for size in sizes), repeats=3)
    work = "`prize` over time, from a frame of 2 million revisions"
    yield Ratio(f"{work}, with 10,000 forecasters", many / few, "× the time with 100", at_most=2)
    yield Ratio(work, few / short, "× the time for a tenth of them (n log n gives 12)", at_most=16)


def paying() -> Iterator[Ratio]:
    random = np.random.default_rng(0)
    grid, outcomes = random.random((2000, 1000)), random.integers(0, 2, 2000)
    names = np.indices(grid.shape).reshape(2, -1)
    frames = (
        pl.DataFrame({"question": names[0], "forecaster": names[1], "probability": grid.ravel()}),
        pl.DataFrame({"question": np.arange(len(outcomes)), "outcome": outcomes}),
    )
    methods = ("wager", "squared", "i-elf")
    jobs = (partial(truthcast.prize, *frames, purse=1000, method=method, seed="s") for method in methods)
    reading, *times = best_times(partial(load_panel, *frames), *jobs, repeats=2)
    for method, seconds in zip(methods, times, strict=True):
        yield Ratio(f"`prize` by {method}, 2 million forecasts", seconds / reading, "× reading and checking the frame")


def contest_in_files(folder: Path, questions: int, forecasters: int, over_time: bool) -> list[Path]:
    """A million forecasts in no order, from named forecasters who skip some questions and revise others."""
    random, count, day = np.random.default_rng(0), 1_000_000, 86_400_000_000
    pairs = random.choice(questions * forecasters, count, replace=over_time)
    forecasts = pl.DataFrame({"question": pairs // forecasters, "forecaster": pairs % forecasters}).select(
        question="q" + pl.col("question").cast(pl.String),
        forecaster="f" + pl.col("forecaster").cast(pl.String),
        probability=random.random(count).round(3),
    )
    outcomes = pl.DataFrame(
        {"question": [f"q{n}" for n in range(questions)], "outcome": random.integers(0, 2, questions)}
    )
    if over_time:
        forecasts = forecasts.with_columns(time=pl.Series(random.integers(0, 30 * day, count)).cast(pl.Datetime))
        opened, closed = pl.lit(0).cast(pl.Datetime), pl.lit(30 * day).cast(pl.Datetime)
        outcomes = outcomes.with_columns(opened_at=opened, scheduled_close_at=closed, resolved_at=closed)
    paths = [folder / "forecasts.csv", folder / "outcomes.csv"]
    for table, path in zip((forecasts, outcomes), paths, strict=True):
        table.write_csv(path)
    return paths


def compounding() -> Iterator[Ratio]:
    for questions, forecasters, over_time in ((2000, 1000, False), (100_000, 20, False), (2000, 1000, True)):
        with TemporaryDirectory() as folder:
            files = contest_in_files(Path(folder), questions, forecasters, over_time)
            pay = partial(truthcast.prize, purse=1000)
            reading, whole, ready = best_times(
                partial(load_panel, *files), partial(pay, *files), partial(pay, load_panel(*files)), repeats=3
            )
        work = f"`prize` by compound, a million forecasts on {questions:,} questions{' over time' * over_time}"
        yield Ratio(work, whole / reading, "× reading the files", at_most=2)
        yield Ratio(f"{work}, already read", ready / reading, "× reading the files")


def measure() -> Iterator[Ratio]:
    yield from planning()
    yield from time_averaging()
    yield from paying()
    yield from compounding()
