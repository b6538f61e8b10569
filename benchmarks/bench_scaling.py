"""What ten times the input costs, in time and in peak memory."""

import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from timing import Ratio, best_times

import truthcast
from truthcast._runtime.compiled import compiling

Job = Callable[[], object]


def frames(questions: int, each: int, revisions: int = 1, *, waiting: bool = False, over_time: bool = False) -> Job:
    random, rows = np.random.default_rng(0), questions * each * revisions
    question, hour = np.repeat(np.arange(questions), each * revisions), 3_600_000_000
    forecasts = pl.DataFrame(
        {
            "question": pl.Series(question).cast(pl.String),
            "forecaster": pl.Series(np.arange(rows) % each).cast(pl.String),
            "probability": random.random(rows),
            "time": pl.Series(question * hour + np.arange(rows) % (each * revisions)).cast(pl.Datetime),
        }
    )
    opened = np.arange(questions) * hour
    times = {"closed_at": opened + hour, "resolved_at": opened + hour * (questions if waiting else 1)}
    times |= {"opened_at": opened, "scheduled_close_at": opened + hour} if over_time else {}
    outcomes = pl.DataFrame({name: pl.Series(values).cast(pl.Datetime) for name, values in times.items()}).with_columns(
        question=pl.int_range(questions).cast(pl.String), outcome=random.integers(0, 2, questions)
    )
    return lambda: truthcast.run(forecasts, outcomes).leaderboard


def open_stream(questions: int) -> Job:
    def job() -> object:
        contest = truthcast.Tournament()
        for number in range(questions):
            contest.ask(str(number), opened_at=number, scheduled_close_at=number + questions)
            contest.forecasts(str(number), {"a": 0.3, "b": 0.6, "c": 0.8}, time=number)
        for number in range(questions):
            contest.resolve(str(number), number % 2, time=number + questions)
        return contest.leaderboard

    return job


JOBS: dict[str, Callable[[int], Job]] = {
    "questions": lambda times: frames(10_000 * times, 30),
    "forecasters": lambda times: frames(100, 3000 * times),
    "revisions, over time": lambda times: frames(300, 100, 10 * times, over_time=True),
    "questions awaiting resolution": lambda times: frames(10_000 * times, 30, waiting=True),
    "open questions in a stream": lambda times: open_stream(1000 * times),
}


def peak_memory(job: Job) -> int:
    """Python's and NumPy's allocations. Those of polars show in the benchmarks of files."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure() -> Iterator[Ratio]:
    for name, make in JOBS.items():
        small, large = make(1), make(10)
        with compiling(True):
            small_time, large_time = best_times(small, large, repeats=3)
            growth = peak_memory(large) / peak_memory(small)
        yield Ratio(f"Ten times the {name}", large_time / small_time, "× the time", at_most=12)
        yield Ratio(f"Ten times the {name}", growth, "× the memory", at_most=12)
