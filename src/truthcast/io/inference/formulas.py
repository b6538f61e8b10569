"""What spreadsheets calculate from a row of forecasts, and how well a column matches any of it.

A forecaster can match a formula by luck, so each match comes with a rough chance of that: on each row, the column's
rounding step over the room that its value had. Five rows that match a mean to two decimals are convincing. Two that
match to one decimal are not.
"""

from collections.abc import Iterator
from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats

STEPS = np.array([1e4, 1e3, 100, 10, 5, 1, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6])
SCALINGS = np.array([(1, 0), (-1, 0), (100, 0), (-100, 0), (-1, 1), (-100, 100), (2, 0), (1e4, 0)])
"""A column may show a formula times the first of a pair, plus the second. Amounts take only the first two pairs."""


class Match(NamedTuple):
    luck: float = 1.0
    formula: str = ""
    sources: tuple[int, ...] = ()


class Formulas:
    """Every formula over every likely set of the columns of `inputs`, which has a row for each question."""

    def __init__(self, inputs: Floats, happened: Floats, tried: list[int], telling: Bools, is_chance: bool) -> None:
        self.inputs, self.telling, self.is_chance = inputs, telling, is_chance
        pool = np.flatnonzero(np.isfinite(inputs).any(axis=0)).tolist()
        if len(pool) <= 8:
            gaps = [list(gap) for size in range(1, len(pool) - 1) for gap in combinations(pool, size)]
        else:  # helpers come alone, or have telling names, or stand at the ends
            gaps = [[column] for column in tried] + [np.flatnonzero(telling).tolist()]
            gaps += [pool[:left] + pool[len(pool) - right :] for left, right in product(range(2), range(6))]
        self.sets = [tuple(sorted({*pool} - {*gap})) for gap in gaps] + [(column,) for column in pool]
        self.tries = [comb(min(len(pool), 8) - 1, np.clip((~telling[gap]).sum() - 1, 0, 3)) for gap in gaps]
        self.tries += [max(len(pool) - 1, 1)] * len(pool)
        """How many sets like each one there are."""
        cells = np.repeat(inputs[None], len(gaps), axis=0)
        for own, gap in zip(cells, gaps, strict=True):
            own[:, gap] = np.nan
        several, alone = (list(_calculate(part, happened)) for part in (np.sort(cells), inputs.T[pool, :, None]))
        self.names, _, self.shares = zip(*several, strict=True)
        self.results = np.array([np.vstack([one[1], two[1]]) for one, two in zip(several, alone, strict=True)])
        self.usual_room = float(np.median([0, *(np.fmax.reduce(inputs) - np.fmin.reduce(inputs))[pool]]))

    def best_match(self, column: int, written: Floats) -> Match:
        """`written` is the column before any percentages became fractions."""
        own, filled = self.inputs[:, column], np.isfinite(written)
        same, opposite = (np.abs(self.inputs - twin[:, None]) < 1e-12 for twin in (own, 1 - own))
        # Two forecasters may agree throughout, or disagree, and each is then many a formula of the two.
        barred = (same[filled].all(axis=0) | opposite[filled].all(axis=0)) & ~self.telling[column]
        barred[column] = True
        # A match is no rarer than the value is in its row. Someone who says few things often says the right one.
        least, distinct = (same.sum(axis=1) - 2) / len(barred), len(np.unique(own[filled]))
        least = np.maximum(least, (2 * distinct <= filled.sum()) / distinct)
        in_steps, scalings = written[filled, None] / STEPS, SCALINGS[: None if self.is_chance else 2]
        steps = STEPS[(np.abs(in_steps - in_steps.round()) < 1e-7).all(axis=0)].max(initial=1e-6) / abs(scalings[:, 0])
        steps = np.minimum(steps, 0.1 if self.is_chance else np.inf)
        step = steps[0 if (own == written)[filled].all() else 2]

        def luck(room: Floats | float, rows: Bools) -> float:
            return float(np.fmax(step / (room + step), least)[rows].prod())

        matches = [Match(luck(room, rows), "weighted mean", used) for room, rows, used in self._fit(own, step, barred)]
        # One row rules out nearly everything. The others are tried on what is left.
        row = np.argmax(filled * np.isfinite(self.inputs).sum(axis=1))
        targets = (written - scalings[:, 1:]) / scalings[:, :1]
        formula, chosen, scaling = np.nonzero(np.abs(self.results[:, :, row, None] - targets[:, row]) <= 0.501 * steps)
        misses = np.abs(self.results[formula, chosen] - targets[scaling]) / steps[scaling, None]
        for at in np.flatnonzero(~(misses > 0.501).any(axis=1) & (2 * np.isfinite(misses).sum(axis=1) > filled.sum())):
            if not barred[list(sources := self.sets[chosen[at]])].any():
                share, name = self.shares[formula[at]], self.names[formula[at]]
                room = share * self.results[0, chosen[at]] if share else max(np.ptp(own[filled]), self.usual_room)
                chance = luck(room, np.isfinite(misses[at])) * self.tries[chosen[at]]
                chance *= 1 if scaling[at] in (0, 2) else 10  # so many ways of showing a formula make more luck
                matches.append(Match(chance, name.removeprefix("mean's " * (len(sources) == 1)), sources))
        return min(matches, default=Match(), key=lambda match: match.luck)

    def _fit(self, values: Floats, step: float, barred: Bools) -> Iterator[tuple[Floats, Bools, tuple[int, ...]]]:
        """A weighted mean that gives these values: its room, the rows not used up by fitting it, and its columns."""
        pool = np.flatnonzero(~barred & np.isfinite(self.inputs).any(axis=0))
        rows, others = np.isfinite(self.inputs[:, pool].sum(axis=1) + values), self.inputs[:, pool]
        if 2 <= len(pool) <= rows.sum():
            weights = np.linalg.lstsq((others[:, 1:] - others[:, :1])[rows], (values - others[:, 0])[rows])[0]
            weights = np.append(1 - weights.sum(), weights)
            is_close = np.abs(others @ weights - values)[rows].max() <= 0.75 * step  # a fit spreads the rounding
            if is_close and weights.min() > -0.02 and weights.max() < 0.95:
                rows &= rows.cumsum() >= len(pool)
                yield np.ptp(others, axis=1) / 2, rows, tuple(pool[weights > 0.02].tolist())


def _calculate(cells: Floats, happened: Floats) -> Iterator[tuple[str, Floats, float]]:
    """Each formula's name and its results by set and row, from sorted `cells`.

    An average also gives its room, as a share of the row's range: where cells agree, matching one shows nothing.
    Rarer averages get less, so it takes more to believe in them.
    """
    size = np.isfinite(cells).sum(axis=2)
    of_several = np.where(size > 1, 1, np.nan)

    def ranked(place: Floats) -> Floats:
        return np.take_along_axis(cells, np.maximum(place, 0).astype(np.int64)[..., None], axis=2)[..., 0]

    def mean_of(values: Floats | Bools) -> Floats:
        return np.asarray(np.nansum(values, axis=2) / size)

    low, high, mean, log_odds = cells[..., 0], ranked(size - 1), mean_of(cells), mean_of(np.log(cells / (1 - cells)))
    variance, error = mean_of((cells - mean[..., None]) ** 2), np.abs(mean - happened)
    averages = [
        ("mean", mean), ("median", (ranked((size - 1) // 2) + ranked(size // 2)) / 2), ("lowest", low),
        ("highest", high), ("midpoint", (low + high) / 2), ("trimmed mean", (mean * size - low - high) / (size - 2)),
        ("geometric mean", np.exp(mean_of(np.log(cells)))), ("best", np.where(mean < happened, high, low)),
        *(("mean in log-odds", 1 / (1 + np.exp(-boldness * log_odds))) for boldness in (1, 1.5, 2, 2.5, 3)),
    ]  # fmt: skip
    others = [
        ("sum", mean * size), ("product", np.nanprod(cells, axis=2)), ("mean score", variance + error**2),
        *(("variance", variance * by) for by in (1, size / (size - 1))),
        *(("standard deviation", np.sqrt(variance * by)) for by in (1, size / (size - 1))),
        ("best score", np.fmin.reduce((cells - happened[:, None]) ** 2, axis=2)),
        *(("share of yes votes", mean_of(cells > 0.5) * by) for by in (1, size)),
    ]  # fmt: skip
    scores = [
        error**2, error, mean - happened, np.cumsum(error**2, axis=1), error < 0.5,
        (1 - error) / np.hypot(mean, 1 - mean), *(np.log1p(-error) / np.log(base) for base in (np.e, 2, 10)),
    ]  # fmt: skip
    yield "range", (high - low) * of_several, 0
    yield from ((name, values * of_several, 1 if at < 4 else 1 / 3) for at, (name, values) in enumerate(averages))
    yield from ((name, values * of_several, 0) for name, values in others)
    yield from (("mean's score", np.where(np.isnan(error), np.nan, values), 0) for values in scores)
