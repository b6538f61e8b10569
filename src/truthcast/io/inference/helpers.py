"""Tell a spreadsheet's helper columns from its forecasters by their values.

A helper is a copy of the outcome, or a function of other cells in its row. A forecaster can match such a function
by luck, so each match comes with a rough chance of that: on each row, the column's rounding step over the room
that its value had. Five rows that match a mean to two decimals are convincing. Two that match to one are not.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats
from truthcast._runtime.wording import listed

MOST_ROWS = 60
STATISTIC = "mean|average|avg|median|std|stdev|stddev|sd|variance|consensus|crowd|brier|totals?|sum|count"
QUALIFIER = "the|group|team|class|overall|grand|row|weighted"
SUMMARY = rf"(?i)(({QUALIFIER})\W*)*({STATISTIC})\W*(\W(dev|all|score|forecast|prob\w*)\W*)?"
TELLING = (
    rf"(?i)(?<![a-z])({STATISTIC}|min|max|range|spread|combined|blend|ensemble|score|error|loss|points|diff"
    "|final|actual|truth|correct|result|resolved|happened|answers?|outcomes?)(?![a-z])"
)
DOUBTFUL, SURE = 2e-4, 1e-9
"""Below these chances of luck, a column is refused until the user says what it is, or left out with a note."""
BY_NAME = (0.05, 1e-3)
"""The same two for a column whose name agrees."""
STEPS = np.array([1e4, 1e3, 100, 10, 5, 1, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6])


class Formulas(NamedTuple):
    """One calculation, made from each of several sets of columns."""

    name: str
    sources: Bools
    values: Floats
    """These two have a row for each set."""
    room: Floats | None = None
    """How far apart the sources are on each row. Where they agree, matching them shows nothing."""
    tries: Floats | float = 1.0
    """How many sets like each one there are."""


class Match(NamedTuple):
    luck: float
    name: str
    sources: list[int]


def find_helpers(
    names: Sequence[str], grid: Floats, happened: Floats, vouched: Collection[str], *, is_chance: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """The columns of `grid` that are surely helpers, and those that may be, each with what it seems to be."""
    telling = np.array([bool(re.search(TELLING, name)) for name in names], np.bool_)
    sure: dict[str, str] = {}
    doubtful, pool = {}, []
    with np.errstate(all="ignore"):
        in_percent = bool(np.nansum(grid) > 25 * np.count_nonzero(~np.isnan(grid)))
        for column, name in enumerate(names):
            if name not in vouched and _copies_outcome(grid[:, column], happened, telling[column], is_chance):
                doubtful[name] = "a copy of the outcome"
                continue
            pool.append(column)
            if name not in vouched and re.fullmatch(SUMMARY, name):
                doubtful[name] = "a summary of the others"
            elif name not in vouched and is_chance and _is_mark(grid[:, column], happened, telling[column], in_percent):
                doubtful[name] = "a count or a mark that describes the question"
        # Rows with an outcome are questions. Others may be totals.
        rows = np.flatnonzero(~np.isnan(happened) | (np.count_nonzero(~np.isnan(happened)) < 3))
        rows = rows[: max(8, min(MOST_ROWS, 20_000 // max(len(names), 1)))]
        while len(pool) > 1 and len(rows):  # one helper may hide another, so each round sets the sure ones aside
            own, tells = [names[column] for column in pool], telling[pool]
            # Of very many columns, only those near the ends and those with telling names are tried.
            tried = [
                at for at, name in enumerate(own) if name not in vouched and (tells[at] or not 10 <= at < len(own) - 30)
            ]
            found = _matches(grid[rows][:, pool], happened[rows], tried[:60], tells, is_chance)
            whys = {own[at]: f"the {m.name} of {listed([own[s] for s in m.sources], 3)}" for at, m in found.items()}
            # Where A is calculated from B, B may be calculable from A, and only a name can say which came first.
            named = [at for at, m in found.items() if tells[at] and m.luck < BY_NAME[1] and not tells[m.sources].any()]
            certain = named or [at for at, m in found.items() if m.luck < SURE and not found.keys() & m.sources]
            if not certain:
                doubtful |= whys
                break
            sure |= {own[at]: whys[own[at]] for at in certain}
            pool = [column for column in pool if names[column] not in sure]
    return sure, {name: why for name, why in doubtful.items() if name not in sure}


def _copies_outcome(values: Floats, happened: Floats, telling: bool, is_chance: bool) -> bool:
    """On nearly every question that has resolved. A blank may stand for no."""
    values, happened = values[~np.isnan(happened)], happened[~np.isnan(happened)]
    filled = ~np.isnan(values)
    copies = [happened, 100 * happened] if is_chance else [happened]
    if is_chance and filled.sum() > 2 and any((np.nan_to_num(values) == copy).all() for copy in copies):
        return True
    copies += [1 - happened, 100 - 100 * happened] if is_chance and filled.sum() > 3 else []
    enough = 1 if telling else 2 if len(set(happened[filled].tolist())) > 1 else 4
    return bool(
        filled.sum() >= max(enough, 0.8 * len(values)) and any((values == copy)[filled].all() for copy in copies)
    )


def _is_mark(values: Floats, happened: Floats, telling: bool, in_percent: bool) -> bool:
    """A flag such as Resolved, a counter such as Week, or a mark out of ten among percentages."""
    filled = values[~np.isnan(values)]
    if len(filled) < 2 or (filled % 1).any():
        return False
    says_resolved = 0 in filled and filled.sum() > 1 and (np.nan_to_num(values) == ~np.isnan(happened)).all()
    is_small = in_percent and filled.max() <= 10 and len(filled) >= 0.8 * len(values)
    counts = (np.diff(filled) == 1).all()
    return bool((filled.max() <= 1 and (telling or says_resolved)) or (len(filled) > 2 and (is_small or counts)))


def _matches(grid: Floats, happened: Floats, tried: list[int], telling: Bools, is_chance: bool) -> dict[int, Match]:
    """Each tried column's most convincing formula, if it is convincing enough to doubt the column."""
    inputs = grid / np.where(is_chance & (np.fmax.reduce(grid) > 1), 100, 1)
    formulas = [*_scores(inputs, happened, is_chance), *_statistics(inputs, happened, tried, telling)]
    found, rows = {}, [row.tobytes() for row in grid]
    is_new = np.array([rows.index(row) == at for at, row in enumerate(rows)])  # a repeated row shows nothing
    for column in tried:
        values, best = grid[:, column], Match(BY_NAME[0] if telling[column] else DOUBTFUL, "", [])
        filled = values[~np.isnan(values)]
        if len(set(filled.tolist())) < (1 if telling[column] else 3):
            continue
        whole = (np.abs(filled[:, None] / STEPS - np.round(filled[:, None] / STEPS)) < 1e-7).all(axis=0)
        # Two forecasters may agree throughout, and each is then the mean, the median and more of the two.
        twins = (np.abs(inputs - inputs[:, [column]]) < 1e-12).sum(axis=0) == len(filled)
        twins &= not telling[column]
        twins[column] = True
        for scale in (1, 100) if is_chance else (1,):
            step = min(STEPS[whole].max(initial=1e-6), 0.1 * scale if is_chance else np.inf) / scale
            for formula in (*formulas, *_weighted_mean(inputs, values / scale, twins)):
                best = min(best, _best(formula, values / scale, step, twins, is_new))
        if best.name:
            found[column] = best
    return found


def _best(formulas: Formulas, values: Floats, step: float, barred: Bools, is_new: Bools) -> Match:
    sets = np.arange(len(formulas.values))
    for rows in (slice(3), slice(None)):  # a few rows rule out nearly all
        sets = sets[~(np.abs(formulas.values[sets, rows] - values[rows]) > 0.501 * step).any(axis=1)]
    best = Match(np.inf, "", [])
    for at in sets[~formulas.sources[sets][:, barred].any(axis=1)][:100]:
        shared = np.isfinite(formulas.values[at] + values)
        room = np.full(len(values), np.fmax.reduce(values) - np.fmin.reduce(values))
        room = room if formulas.room is None else formulas.room[at]
        rooms = room[shared & is_new]
        luck = np.prod(step / (rooms + step)) * np.broadcast_to(formulas.tries, len(formulas.values))[at]
        if 2 * shared.sum() > np.isfinite(values).sum():
            best = min(best, Match(float(luck), formulas.name, np.flatnonzero(formulas.sources[at]).tolist()))
    return best


def _scores(inputs: Floats, happened: Floats, is_chance: bool) -> Iterator[Formulas]:
    error = inputs.T - happened
    scores = [error**2, np.abs(error), error, -error]
    if is_chance:
        log = np.log1p(-np.abs(error))
        scores += [2 * error**2, 1 - error**2, 1 - np.abs(error), log, -log, log / np.log(2), log / np.log(10)]
    scores += [np.cumsum(error**2, axis=1)]
    alone = np.eye(len(error), dtype=np.bool_)
    return (Formulas("score", alone, values, tries=len(error) - 1.0) for values in scores)


def _statistics(inputs: Floats, happened: Floats, tried: list[int], telling: Bools) -> Iterator[Formulas]:
    """Over every set of a few columns. Of many, over all but some at the ends, the telling ones, or one."""
    count = inputs.shape[1]
    if count <= 8:
        gaps = [list(gap) for size in range(1, count - 1) for gap in combinations(range(count), size)]
    else:
        gaps = [[*range(left), *range(count - right, count)] for left, right in product(range(3), range(6))]
        gaps += [[column] for column in tried] + [np.flatnonzero(telling).tolist()]
    sources = np.ones((len(gaps), count), np.bool_)
    for row, gap in enumerate(gaps):
        sources[row, gap] = False
    plain_gaps = (~sources & ~telling).sum(axis=1).tolist()
    tries = np.array([float(comb(min(count, 8) - 1, min(max(gap - 1, 0), 3))) for gap in plain_gaps])
    cells = np.sort(np.where(sources[:, None, :], inputs, np.nan), axis=2)
    size = np.isfinite(cells).sum(axis=2)

    def ranked(place: Floats) -> Floats:
        return np.take_along_axis(cells, np.maximum(place, 0).astype(np.int64)[..., None], axis=2)[..., 0]

    def average(values: Floats) -> Floats:
        return np.where(size > 1, np.nansum(values, axis=2) / size, np.nan)

    low, high, mean = cells[..., 0], ranked(size - 1), average(cells)
    variance = average((cells - mean[..., None]) ** 2)
    statistics = [
        ("mean", mean), ("median", (ranked((size - 1) // 2) + ranked(size // 2)) / 2), ("sum", mean * size),
        ("lowest", low), ("highest", high), ("range", high - low), ("midrange", (high + low) / 2),
        ("geometric mean", np.exp(average(np.log(cells)))),
        ("mean in log-odds", 1 / (1 + np.exp(average(np.log(1 / cells - 1))))),
        *(("variance", variance * by) for by in (1, size / (size - 1))),
        *(("standard deviation", np.sqrt(variance * by)) for by in (1, size / (size - 1))),
        ("mean's score", (mean - happened) ** 2), ("mean score", variance + (mean - happened) ** 2),
    ]  # fmt: skip
    return (Formulas(name, sources, values, high - low, tries) for name, values in statistics)


def _weighted_mean(inputs: Floats, values: Floats, barred: Bools) -> Iterator[Formulas]:
    """Its weights are fitted, so as many rows as there are weights show nothing."""
    others = inputs[:, ~barred]
    complete = np.flatnonzero(np.isfinite(others.sum(axis=1) + values))
    if 2 <= others.shape[1] <= len(complete) - 3:
        weights = np.linalg.lstsq(others[complete], values[complete])[0]
        if weights.min() > -0.02 and weights.max() < 0.95 and abs(weights.sum() - 1) < 0.02:
            sources, room, fitted = ~barred, np.ptp(others, axis=1), others @ weights
            sources[~barred], room[complete[: len(weights)]] = weights > 0.02, 0
            # A fit spreads the rounding, so it may miss by a little more than half a step.
            yield Formulas("weighted mean", sources[None], (values + (fitted - values) / 1.5)[None], room[None])
