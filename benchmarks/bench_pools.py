"""The default consensus on 1e7 values, with all its checks, weights and scores, beside the plain median."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bench_core import FORECASTS, crowd
from timing import Ratio, best_times

import truthcast


def quantile_crowd(forecasters: int, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    random, questions = np.random.default_rng(0), FORECASTS // (forecasters * len(levels))
    seen = random.normal(size=(questions, 1, 1))
    middles, widths = seen + random.normal(size=(questions, forecasters, 1)), random.uniform(0.3, 1, (forecasters, 1))
    return middles + widths * np.log(levels / (1 - levels)), seen.ravel() + random.normal(size=questions)


def over_median(grid: np.ndarray, outcomes: np.ndarray, **options: object) -> float:
    ours, median = best_times(
        lambda: truthcast.run(grid, outcomes, **options).summary, partial(np.median, grid, axis=1)
    )
    return ours / median


def measure() -> Iterator[Ratio]:
    meaning = "× `np.median` over forecasters"
    yield Ratio("Defaults, dense, K = 10", over_median(*crowd(FORECASTS // 10, 10)), meaning, at_most=0.75)
    for forecasters, count in ((10, 7), (40, 23), (100, 3)):
        levels = np.arange(1, count + 1) / (count + 1)
        ratio = over_median(*quantile_crowd(forecasters, levels), levels=levels)
        yield Ratio(f"Defaults on 1e7 quantile values, K = {forecasters}, {count} levels", ratio, meaning, at_most=2)
