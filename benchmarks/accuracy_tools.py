"""What both halves of the accuracy tables share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, product
from statistics import geometric_mean

import numpy as np

from truthcast.pools.regression import Prior

Priors = Mapping[str, Prior]


def without(priors: Priors, features: Iterable[str]) -> Priors:
    """With these features' coefficients held at 0."""
    return {**priors, **dict.fromkeys(features, Prior(0, 1e-9))}


def variations(priors: Priors) -> Iterator[Priors]:
    """Every subset of the features, with priors half, once and twice as wide."""
    for width, dropped in product((0.5, 1, 2), product((False, True), repeat=len(priors))):
        widened = {name: Prior(prior.mean, width * prior.deviation) for name, prior in priors.items()}
        yield without(widened, compress(priors, dropped))


def left_out(ratios: Sequence[Sequence[float]]) -> dict[str, list[float]]:
    """From a row of ratios for each setting: each set under the setting that is best on the others, and its median."""
    logs = np.log(ratios)
    chosen = (logs.sum(axis=1, keepdims=True) - logs).argmin(axis=0)
    return {
        "Left out": np.exp(logs[chosen, range(len(chosen))]).tolist(),
        f"Median of {len(logs)} settings": np.median(ratios, axis=0).tolist(),
    }


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")


def print_by_set(sets: Sequence[str], averaged: int, columns: Mapping[str, Sequence[object]]) -> None:
    """A row for each set, with the geometric mean of the first `averaged` below those."""
    rows = list(zip(sets, *columns.values(), strict=True))
    means = [geometric_mean(cells[:averaged]) if isinstance(cells[0], float) else "" for cells in columns.values()]
    print_table(["Set", *columns], [*rows[:averaged], ["**Geometric mean**", *means], *rows[averaged:]])
