"""Whole processes: on small files, and the first run after installing on larger ones."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from timing import Ratio, best_times, real_data

COMMAND = str(Path(sys.executable).with_name("truthcast"))


def tables(first: int, questions: int, each: int, forecasters: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    random = np.random.default_rng(first)
    names = pl.format("q{}", pl.col("question"))
    band = forecasters // each
    forecasts = pl.DataFrame(
        {
            "question": np.repeat(np.arange(first, first + questions), each),
            "forecaster": (np.arange(each) * band + random.integers(0, band, (questions, each))).ravel(),
            "probability": random.random(questions * each).round(3),
        }
    ).with_columns(question=names, forecaster=pl.format("f{}", pl.col("forecaster")))
    outcomes = pl.DataFrame(
        {"question": np.arange(first, first + questions), "outcome": random.integers(0, 2, questions)}
    )
    return forecasts, outcomes.with_columns(question=names)


def files(folder: Path, rows: int, each: int, forecasters: int) -> list[Path]:
    paths = [folder / "forecasts.csv", folder / "outcomes.csv"]
    for table, path in zip(tables(0, rows // each, each, forecasters), paths, strict=True):
        table.write_csv(path)
    return paths


def small(folder: Path, each: int, forecasters: int) -> Ratio:
    paths = files(folder, 10_000, each, forecasters)
    # A small run never loads numba, so an empty cache, as after installing, must make no difference.
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "empty")}
    ours, imports = best_times(
        lambda: subprocess.run([COMMAND, "run", *paths], check=True, capture_output=True, env=fresh),
        lambda: subprocess.run([sys.executable, "-c", "import numpy, polars"], check=True),
        repeats=9,
    )
    work = f"`truthcast run`, 10,000 rows, {each} a question, nothing compiled"
    return Ratio(work, ours / imports, "× importing numpy and polars", at_most=2.5)


def seconds(arguments: Sequence[Path | str], cache: str, compile_: str = "") -> float:
    settings = os.environ | {"NUMBA_CACHE_DIR": cache, "TRUTHCAST_COMPILE": compile_}
    started = time.perf_counter()
    subprocess.run([COMMAND, "run", *arguments], check=True, capture_output=True, env=settings)
    return time.perf_counter() - started


def first_run(folder: Path, work: str, arguments: Sequence[Path | str]) -> Iterator[Ratio]:
    """A first run has an empty cache. A warm one has the compiled loops in it, and may use them or not."""
    empty, filled = tempfile.mkdtemp(dir=folder), tempfile.mkdtemp(dir=folder)
    interpreted, compiled = seconds(arguments, empty, "never"), seconds(arguments, filled, "always")
    first = seconds(arguments, tempfile.mkdtemp(dir=folder))
    warm = min(seconds(arguments, filled) for _ in range(2))
    yield Ratio(f"First {work}", first / warm, "× a warm run", at_most=5)
    yield Ratio(f"First {work}", first / min(interpreted, compiled), "× the better of compiling and not", at_most=1.5)


def first_compile(folder: Path) -> Ratio:
    paths, cache = files(folder, 100, 10, 100), tempfile.mkdtemp(dir=folder)
    wait = seconds(paths, cache, "always") - seconds(paths, cache, "always")
    return Ratio("The first compile of the defaults, for yes/no questions", wait, "seconds")


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for each, forecasters in ((100, 100), (10, 500), (4, 2000)):
            yield small(folder, each, forecasters)
        yield first_compile(folder)
        for rows, each in ((100_000, 10), (500_000, 100), (500_000, 10)):
            paths = files(folder, rows, each, 1000)
            yield from first_run(folder, f"`truthcast run`, {rows:,} rows, {each} a question", paths)
        if data := real_data():
            paths = [data / "flusight_trend" / f"{table}.csv" for table in ("forecasts", "outcomes")]
            yield from first_run(folder, "`truthcast run`, flusight_trend", paths)
            yield from first_run(folder, "`truthcast run --out`, flusight_trend", [*paths, "--out", folder / "results"])
