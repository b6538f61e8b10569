"""How quickly `check` answers, and how `simulate` compares with NumPy and scales over cores."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from timing import Ratio, best_times, real_data

import truthcast
from truthcast.learners import LEARNERS
from truthcast.studies.simulate.seasons import draw_season

RATE = 0.5


def first_run_seconds(*arguments: str) -> float:
    """The whole command in a new process, with nothing compiled yet."""
    with tempfile.TemporaryDirectory() as cache:
        return seconds_of(arguments, cache)


def seconds_of(arguments: tuple[str, ...], cache: str) -> float:
    command = [sys.executable, "-c", "from truthcast.cli.app import main; raise SystemExit(main())", *arguments]
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return time.perf_counter() - started


def numpy_best_responses(forecasters: int, questions: int, repeats: int) -> float:
    """The mean misreport under Hedge, from its formula on a grid of 501 reports, vectorised over forecasters."""
    grid, misreports = np.linspace(0, 1, 501), []
    factors = [np.exp(-RATE * (grid - outcome) ** 2) for outcome in (0, 1)]
    for repeat in range(repeats):
        season, weights = draw_season("signals", questions, forecasters, 0, repeat), np.ones(forecasters)
        for beliefs, happened in zip(season.beliefs, season.luck < season.chances, strict=True):
            expected = 0.0
            for outcome, chances in enumerate((1 - beliefs, beliefs)):
                honest, own = weights * np.exp(-RATE * (beliefs - outcome) ** 2), weights[:, None] * factors[outcome]
                expected = expected + chances[:, None] * own / (own + (honest.sum() - honest)[:, None])
            reports = grid[np.argmax(expected, axis=1)]
            misreports.append(np.abs(reports - beliefs).mean())
            weights = weights * np.exp(-RATE * (reports - happened) ** 2)
            weights /= weights.sum()
    return float(np.mean(misreports))


def simulated_best_responses(forecasters: int, questions: int, repeats: int, workers: int | None = None) -> float:
    size = {"forecasters": forecasters, "questions": questions, "repeats": repeats, "workers": workers}
    return truthcast.simulate(**size, learners="hedge", rate=RATE, crowds="best-respond").results[0]["misreport"]


def check_options(options: int) -> None:
    """Twenty questions with this many options, answered by ten forecasters."""
    forecasts = np.random.default_rng(0).dirichlet(np.ones(options), (20, 10))
    verdict = truthcast.check(forecasts, np.arange(20) % options)
    assert verdict.truthful and "200 of the 200" in verdict.searched


def first_and_warm_seconds(*arguments: str) -> tuple[float, float]:
    """The whole command with nothing compiled, and then the best of three more runs that keep what was."""
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (seconds_of(arguments, cache) for _ in range(4))
    return first, min(later)


def measure() -> Iterator[Ratio]:
    yield Ratio("`check`, first run after install", first_run_seconds("check"), "s", at_most=5)
    slowest = max(first_run_seconds("check", "--learner", name) for name in LEARNERS)
    yield Ratio("The same for the slowest learner", slowest, "s", at_most=5)
    yield Ratio("`check --learner elf --ahead 3`", first_run_seconds("check", "--learner", "elf", "--ahead", "3"), "s")

    yield Ratio("`check --prize compound`", first_run_seconds("check", "--prize", "compound"), "s", at_most=5)
    few, many = best_times(lambda: check_options(30), lambda: check_options(300), repeats=2)
    yield Ratio("`check` on 200 forecasts of 300 options", many / few, "× the time for 30 options", at_most=12)

    size = (10, 200, 20)
    assert abs(numpy_best_responses(*size) - simulated_best_responses(*size)) < 1e-3
    grid, alone, together = best_times(
        lambda: numpy_best_responses(*size),
        lambda: simulated_best_responses(*size, workers=1),
        lambda: simulated_best_responses(*size),
        repeats=3,
    )
    work = "40,000 best responses under hedge, through the engine and to 1e-5"
    yield Ratio(work, grid / together, "× the speed of its formula in NumPy, to 1e-3")
    yield Ratio("The same on all cores", alone / together, "× the speed on one")

    if folder := real_data():
        files = [folder / "squiggle_afl" / name for name in ("forecasts.csv", "outcomes.csv")]
        checking, running = best_times(lambda: truthcast.check(*files), lambda: truthcast.run(*files), repeats=3)
        yield Ratio("`check` on squiggle_afl", checking / running, "× the time of `run`")
        for name, forecasts in (("flusight_trend", "forecasts.csv"), ("numeric/flusight", "forecasts.csv.gz")):
            first, warm = first_and_warm_seconds(
                "compare", *(str(folder / name / f) for f in (forecasts, "outcomes.csv"))
            )
            yield Ratio(f"First `compare` on {name}", first / warm, "× a warm one", at_most=10)
