"""The weighted interval score, with all its checks, beside scoringrules' compiled one, which has none."""

from collections.abc import Iterator

import numpy as np
import scoringrules
from bench_hub import LEVELS
from timing import Ratio, best_times

import truthcast


def measure() -> Iterator[Ratio]:
    random, middle = np.random.default_rng(0), len(LEVELS) // 2
    values = np.sort(random.normal(size=(10**7 // len(LEVELS), len(LEVELS))))
    outcomes, alphas = random.normal(size=len(values)), 2 * np.array(LEVELS[:middle])
    parts = [np.ascontiguousarray(part) for part in (values[:, middle], values[:, :middle], values[:, :middle:-1])]

    def ours() -> np.ndarray:
        return truthcast.weighted_interval_score(values, outcomes, LEVELS)

    def theirs() -> np.ndarray:
        return scoringrules.weighted_interval_score(outcomes, *parts, alphas, backend="numba")

    np.testing.assert_allclose(ours(), theirs())
    our_time, their_time = best_times(ours, theirs, repeats=20)
    yield Ratio(
        "Weighted interval score of 1e7 values", their_time / our_time, "× faster than scoringrules", at_least=1
    )
