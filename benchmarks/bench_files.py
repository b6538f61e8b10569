"""`truthcast run` on synthetic CSV files, as whole processes, beside polars reading and typing the same file."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from timing import Ratio, best_times

PER_QUESTION = 100
COMMAND = Path(sys.executable).with_name("truthcast")
READ_AND_TYPE = """
import sys, polars as pl
rows = pl.scan_csv(sys.argv[1], infer_schema=False)
def typed(name):
    if name == "time":
        return pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%SZ", cache=False)
    return pl.col(name).cast(pl.Float64 if name == "probability" else pl.Categorical)
rows.select(map(typed, rows.collect_schema())).collect(engine="streaming")
"""
# A process starts from its parent's peak, so a small one launches the one that is measured.
PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def contest(rows: int, kind: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """100 forecasters a question. With options or revisions, each has four rows."""
    random = np.random.default_rng(0)
    each = 4 if kind in ("options", "revisions") else 1
    answers, spread = rows // each, max(1, rows // 10**5)
    who = np.arange(answers) % PER_QUESTION * spread + random.integers(0, spread, answers)
    question = np.repeat(np.arange(answers) // PER_QUESTION, each)
    forecasts = pl.DataFrame({"question": question, "forecaster": np.repeat(who, each)})
    outcomes = forecasts.select(pl.col("question").unique(maintain_order=True))
    outcomes = outcomes.with_columns(outcome=random.integers(0, 2, len(outcomes)))
    chances = random.random(rows)
    if kind == "options":
        colours = pl.Series(["red", "green", "blue", "other"])
        chances = random.dirichlet(np.ones(each), answers).ravel()
        forecasts = forecasts.with_columns(option=colours.gather(np.arange(rows) % each))
        outcomes = outcomes.with_columns(outcome=colours.gather(outcomes["outcome"]))
    if kind == "revisions":
        week, opened = 7 * 86_400, 1_700_000_000 + 3600 * pl.col("question")
        into_window = pl.Series(np.arange(rows) % each * week + random.integers(0, week, rows))
        forecasts = forecasts.with_columns(time=pl.from_epoch(opened + into_window))
        end = pl.from_epoch(opened + each * week)
        outcomes = outcomes.with_columns(opened_at=pl.from_epoch(opened), scheduled_close_at=end, resolved_at=end)
    named = pl.format("q{}", "question").alias("question")
    forecasts = forecasts.with_columns(
        named, forecaster=pl.format("user{}", "forecaster"), probability=chances.round(3)
    )
    if kind in ("shuffled", "revisions"):
        forecasts = forecasts.sample(fraction=1, shuffle=True, seed=0)
    return forecasts, outcomes.with_columns(named)


def save(folder: Path, rows: int, kind: str) -> list[Path]:
    paths = [folder / "forecasts.csv", folder / "outcomes.csv"]
    for frame, path in zip(contest(rows, kind), paths, strict=True):
        frame.write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    return paths


def process(*arguments: str | Path) -> Callable[[], bytes]:
    return lambda: subprocess.run(arguments, check=True, capture_output=True).stdout


def measure() -> Iterator[Ratio]:
    python = (sys.executable, "-c")
    with tempfile.TemporaryDirectory() as folder:
        for kind, label in {
            "sorted": "in order",
            "shuffled": "shuffled",
            "options": "with four options",
            "revisions": "shuffled, with revisions, scored over time",
        }.items():
            forecasts, outcomes = save(Path(folder), 10**7, kind)
            run = (COMMAND, "run", forecasts, outcomes)
            ours, polars = best_times(process(*run), process(*python, READ_AND_TYPE, forecasts))
            peak = int(process(*python, PEAK_KILOBYTES, *run)()) * 1024 / 1e9
            work = f"`truthcast run`, CSV of 1e7 rows {label}"
            yield Ratio(work, ours / polars, "× polars reading and typing it", at_most=3)
            yield Ratio(work, peak, "GB at the peak", at_most=1.5)
