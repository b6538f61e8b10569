"""Loading a synthetic hub of 4,000 files, beside polars reading the same files."""

import json
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from timing import Ratio, best_times

from truthcast.io.reading import read_panel

LEVELS = [0.01, 0.025, *(round(0.05 * step, 2) for step in range(1, 20)), 0.975, 0.99]
TRENDS = ["large_decrease", "decrease", "stable", "increase", "large_increase"]
HORIZONS = [0, 1, 2, 3]
COLUMN_ORDERS = 20


def write_hub(root: Path, models: int = 50, rounds: int = 80, places: int = 25) -> list[Path]:
    """Shaped like FluSight: each file has 23 quantiles and five categories for each location and horizon."""
    random = np.random.default_rng(0)
    days = [date(2024, 1, 6) + timedelta(weeks=week) for week in range(rounds)]
    locations = [f"{number:02}" for number in range(places)]
    outputs = pl.DataFrame(
        {
            "target": ["admissions"] * len(LEVELS) + ["trend"] * len(TRENDS),
            "output_type": ["quantile"] * len(LEVELS) + ["pmf"] * len(TRENDS),
            "output_type_id": [*map(str, LEVELS), *TRENDS],
            "shape": [*LEVELS, 0.1, 0.2, 0.4, 0.2, 0.1],
        }
    )
    grid = pl.DataFrame({"location": locations}).join(pl.DataFrame({"horizon": HORIZONS}), how="cross")
    grid = grid.join(outputs, how="cross")
    counts = pl.col("output_type") == "quantile"
    columns = ["reference_date", "target_end_date", *grid.drop("shape").columns, "value"]
    orders = [random.permutation(columns).tolist() for _ in range(COLUMN_ORDERS)]
    files, truths = [], []
    for day in days:
        dated = grid.with_columns(reference_date=day, target_end_date=day + pl.duration(weeks="horizon"))
        happened = pl.when(counts).then(50).otherwise(pl.col("output_type_id") == "stable")
        truths.append(dated.with_columns(output_type_id=pl.when(~counts).then("output_type_id"), oracle_value=happened))
        for model in range(models):
            files.append(root / "model-output" / f"team-{model}" / f"{day}-team-{model}.csv")
            files[-1].parent.mkdir(parents=True, exist_ok=True)
            value = pl.when(counts).then(pl.col("shape") * random.uniform(50, 150)).otherwise("shape")
            dated.with_columns(value=value).select(orders[model % COLUMN_ORDERS]).write_csv(files[-1])
    (root / "target-data").mkdir()
    pl.concat(truths).drop("shape", "reference_date").unique().write_parquet(root / "target-data/oracle-output.parquet")
    _write_tasks(root, days, locations)
    return files


def _write_tasks(root: Path, days: list[date], locations: list[str]) -> None:
    ends = [str(days[0] + timedelta(weeks=week)) for week in range(len(days) + max(HORIZONS))]
    ids = {"reference_date": ends, "target_end_date": ends, "location": locations, "horizon": HORIZONS}
    tasks = [
        {
            "task_ids": {name: {"optional": values} for name, values in {**ids, "target": [target]}.items()},
            "output_type": {output: {"output_type_id": {"required": required}}},
        }
        for target, output, required in (("admissions", "quantile", LEVELS), ("trend", "pmf", TRENDS))
    ]
    due = {"relative_to": "reference_date", "start": -6, "end": -3}
    rounds = {"round_id_from_variable": True, "round_id": "reference_date", "submissions_due": due}
    (root / "hub-config").mkdir()
    (root / "hub-config/tasks.json").write_text(json.dumps({"rounds": [{**rounds, "model_tasks": tasks}]}))


def read_with_polars(files: list[Path]) -> pl.DataFrame:
    """One file at a time, since their columns come in different orders."""
    frames = [pl.read_csv(file, infer_schema=False, schema_overrides={"value": pl.Float64}) for file in files]
    return pl.concat(frames, how="diagonal")


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        files = write_hub(Path(folder))
        ours, polars = best_times(lambda: read_panel(folder), lambda: read_with_polars(files), repeats=2)
        yield Ratio("Loading a hub of 4,000 files and 1.1e7 rows", ours / polars, "× polars reading them", at_most=3)
