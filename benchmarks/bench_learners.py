"""ELF's draws against vectorised NumPy, and the other learners against WSU."""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import numpy as np
from timing import Ratio, best_times

import truthcast
from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import compiling
from truthcast._runtime.cores import usable_cores
from truthcast.learners import LEARNERS
from truthcast.learners.elf import Elf


def contest(questions: int, forecasters: int) -> tuple[Floats, Ints]:
    random = np.random.default_rng(0)
    return random.random((questions, forecasters)), random.integers(0, 2, questions)


def weights(learner: str, forecasts: Floats, outcomes: Ints) -> Floats:
    return truthcast.run(forecasts, outcomes, learner=learner, pool="linear").weights


def numpy_elf(forecasts: Floats, outcomes: Ints) -> Floats:
    """The same job, vectorised over the draws. It too keeps each draw's leader instead of searching for it."""
    random, forecasters, draws = np.random.default_rng(0), forecasts.shape[1], np.arange(Elf.draws)
    points = random.random((Elf.draws, forecasters))  # the fractions break ties
    leaders, consensus = points.argmax(axis=1), np.empty(len(outcomes))
    for question, losses in enumerate((forecasts - outcomes[:, None]) ** 2):
        consensus[question] = np.bincount(leaders, minlength=forecasters) @ forecasts[question] / Elf.draws
        winners = random.choice(forecasters, Elf.draws, p=(1 + losses.mean() - losses) / forecasters)
        points[draws, winners] += 1
        leaders = np.where(points[draws, winners] > points[draws, leaders], winners, leaders)
    return np.bincount(leaders, minlength=forecasters) / Elf.draws


def on_one_thread(forecasts: Floats, outcomes: Ints) -> Floats:
    with patch("truthcast.learners.elf_draws.usable_cores", lambda: 1):
        return weights("elf", forecasts, outcomes)


def measure() -> Iterator[Ratio]:
    with compiling(True):
        yield from measure_elf()
        dense = contest(20_000, 100)
        others = [name for name in LEARNERS if name not in ("wsu", "elf", "equal")]
        wsu, *times = best_times(*(partial(weights, name, *dense) for name in ["wsu", *others]))
        for name, time in zip(others, times, strict=True):
            yield Ratio(f"`{name}`, 20,000 questions × 100 forecasters", time / wsu, "× the time of `wsu`")


def measure_elf() -> Iterator[Ratio]:
    short, long = contest(2_500, 100), contest(25_000, 100)
    if not np.array_equal(on_one_thread(*long), weights("elf", *long)):
        raise AssertionError("ELF's weights depend on the number of threads.")
    ours_short, numpy_short = best_times(partial(weights, "elf", *short), partial(numpy_elf, *short))
    ours, numpy, single = best_times(
        partial(weights, "elf", *long), partial(numpy_elf, *long), partial(on_one_thread, *long), repeats=4
    )
    size, faster = f"questions × 100 forecasters × {Elf.draws:,} draws", "× faster than vectorised NumPy"
    yield Ratio(f"`elf`, 25,000 {size}", numpy / ours, faster, at_least=20)
    yield Ratio(f"`elf`, 2,500 {size}", numpy_short / ours_short, faster)
    yield Ratio(f"`elf` on {usable_cores()} cores, same weights", single / ours, "× faster than on one")
    yield Ratio("`elf`, ten times the questions", ours / ours_short, "× the time", at_most=12)
