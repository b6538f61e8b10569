"""Tell a spreadsheet's helper columns from its forecasters by their values.

A helper is a copy of the outcome, or a function of other cells in its row. A forecaster can match such a function
by luck, so each match comes with a rough chance of that: on each row, the column's rounding step over the room
that its value had. Five rows that match a mean to two decimals are convincing. Two that match to one are not.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats
from truthcast._runtime.wording import listed, quoted
from truthcast.io.headers import NEGATION

STATISTIC = "mean|average|avg|median|std|stdev|stddev|sd|variance|consensus|crowd|brier|totals?|sum|count"
QUALIFIER = "the|group|team|class|overall|grand|row|weighted"
SUMMARY = rf"(?i)(({QUALIFIER})\W*)*({STATISTIC})\W*(\W(dev|all|score|forecast|prob\w*)\W*)?"
TELLING = (
    rf"(?i)(^|[^a-z])({STATISTIC}|min|max|range|spread|combined|blend|ensemble|score|error|loss|points|diff"
    "|final|actual|truth|correct|result|resolved|happened|answers?|outcomes?)($|[^a-z])"
)
STEPS = np.array([1e4, 1e3, 100, 10, 5, 1, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6])


class Evidence(IntEnum):
    NONE = 0
    SLIGHT = 1
    FAIR = 2
    STRONG = 3
    SURE = 4


LUCK = {False: (3e-3, 2e-4, 1e-9, 1e-9), True: (0.05, 0.05, 5e-3, 1e-3)}
"""The chances of luck below which a match is slight, fair, strong and sure, by whether the column's name agrees."""


class Doubt(NamedTuple):
    evidence: Evidence
    why: str
    sources: Sequence[int] = ()


class Formulas(NamedTuple):
    """Some calculations, each made from each of several sets of columns."""

    names: Sequence[str]
    values: Floats
    """By calculation, set and row."""
    sets: Sequence[Sequence[int]]
    tries: Floats
    """How many sets like each one there are."""
    room: Floats | None = None
    """How far apart each set's cells are on each row. Where they agree, matching their average shows nothing."""


def find_helpers(
    names: Sequence[str], grid: Floats, happened: Floats, vouched: Collection[str], *, is_chance: bool
) -> dict[str, Doubt]:
    """The columns of `grid` that may be helpers. Its rows are questions."""
    telling = pl.Series(names, dtype=pl.String).str.contains(TELLING).to_numpy()
    # Rows with an outcome are questions. Others may be totals.
    rows = np.flatnonzero(np.isfinite(happened) | (np.isfinite(happened).sum() < 3))
    rows = rows[: np.clip(4000 // len(names), 8, 30)]
    # Of very many columns, only the well-filled ones near the ends and those with telling names are tried.
    full = np.flatnonzero(2 * np.isfinite(grid[rows]).sum(axis=0) > len(rows)).tolist()
    suspects = [*full[:2], *full[-5:], *np.flatnonzero(telling)[:30].tolist()] if len(names) > 40 else range(len(names))
    with np.errstate(all="ignore"):
        doubts = {at: d for at, d in _copies(grid, happened, telling, is_chance).items() if names[at] not in vouched}
        grid, tried = grid.copy(), {at for at in suspects if names[at] not in vouched and at not in doubts}
        grid[:, list(doubts)] = np.nan
        doubts |= _marks(grid, happened, tried, telling) if is_chance else {}
        summaries = [at for at in tried if re.fullmatch(SUMMARY, names[at])]
        doubts |= dict.fromkeys(summaries, Doubt(Evidence.FAIR, "a summary of the others"))
        while tried:  # one helper may hide another, so each round sets the sure ones aside
            found = _matches(names, grid[rows], happened[rows], sorted(tried), telling, is_chance)
            sure = [at for at, doubt in found.items() if doubt.evidence == Evidence.SURE]
            # Where A is calculated from B, B may be calculable from A, and only a name can say which came first.
            named = [at for at in sure if telling[at] and not telling[list(found[at].sources)].any()]
            firm = {at for at, doubt in found.items() if doubt.evidence >= Evidence.FAIR}
            if not (sure := named or [at for at in sure if not firm & {*found[at].sources}]):
                unsure = {at: d._replace(evidence=min(d.evidence, Evidence.STRONG)) for at, d in found.items()}
                doubts |= {at: max(doubt, doubts.get(at, doubt)) for at, doubt in unsure.items()}
                break
            doubts |= {at: found[at] for at in sure}
            grid[:, sure], tried = np.nan, tried - {*sure}
    return {names[at]: doubts[at] for at in sorted(doubts)}


def _as_fractions(grid: Floats, is_chance: bool) -> Floats:
    return np.where(is_chance & (np.fmax.reduce(grid) > 1), grid / 100, grid)


def _copies(grid: Floats, happened: Floats, telling: Bools, is_chance: bool) -> dict[int, Doubt]:
    """Columns that give the outcome, or its opposite, on nearly every resolved question. A blank may stand for no."""
    resolved, found = np.isfinite(happened), {}
    grid, happened = _as_fractions(grid, is_chance)[resolved], happened[resolved, None]
    filled, count = np.isfinite(grid), np.isfinite(grid).sum(axis=0)
    has_both = np.fmax.reduce(grid, initial=-np.inf) > np.fmin.reduce(grid, initial=np.inf)
    for name, copy in [("a copy", happened), ("the opposite", 1 - happened)][: 1 + is_chance]:
        enough = np.where(telling, 1, np.where(has_both, 2, 4)) if copy is happened else 3
        nearly_all = ((grid == copy) | ~filled).all(axis=0) & (count >= np.maximum(enough, 0.65 * len(grid)))
        blank_for_no = is_chance & (count > 2) & (np.nan_to_num(grid) == copy).all(axis=0)
        for at in np.flatnonzero(nearly_all | blank_for_no).tolist():
            is_strong = has_both[at] and count[at] >= (3 if telling[at] else 10)
            found[at] = Doubt(Evidence.STRONG if is_strong else Evidence.FAIR, f"{name} of the outcome")
    return found


def _marks(grid: Floats, happened: Floats, tried: set[int], telling: Bools) -> dict[int, Doubt]:
    """A flag such as Resolved, a counter such as Week, or a mark out of ten among percentages."""
    in_percent, found = np.nansum(grid) > 25 * np.isfinite(grid).sum(), {}
    is_flag = np.asarray(np.isin(np.nan_to_num(grid), (0, 1)).all(axis=0))
    for at in tried:
        filled = grid[np.isfinite(grid[:, at]), at]
        if len(filled) < 2 or (filled % 1).any():
            continue
        says_resolved = 0 in filled and filled.sum() > 1 and (np.nan_to_num(grid[:, at]) == np.isfinite(happened)).all()
        is_small = in_percent and filled.max() <= 10 and len(filled) >= 0.8 * len(grid)
        is_count = len(filled) > 2 and (is_small or (np.diff(filled) == 1).all())
        if is_count or (is_flag[at] and (telling[at] or says_resolved)):
            found[at] = Doubt(Evidence.FAIR, "a count or a mark that describes the question")
        elif is_flag[at] and len(filled) > 2 and is_flag.mean() < 0.4:
            found[at] = Doubt(Evidence.SLIGHT, "a mark such as right or wrong, holding only 0 and 1")
    return found


def _matches(
    names: Sequence[str], grid: Floats, happened: Floats, tried: list[int], telling: Bools, is_chance: bool
) -> dict[int, Doubt]:
    """Each tried column's most convincing formula, if it is convincing enough to doubt the column."""
    inputs = _as_fractions(grid, is_chance)
    alone, scores = [[at] for at in range(len(names))], _scores(inputs.T, happened, is_chance)
    families = [Formulas(["score"] * len(scores), np.array(scores), alone, np.full(len(alone), len(alone) - 1.0))]
    families += _statistics(inputs, happened, tried, telling)
    found, rows = {}, [row.tobytes() for row in grid]
    is_new = np.array([rows.index(row) == at for at, row in enumerate(rows)])  # a repeated row shows nothing
    for column in tried:
        values = grid[:, column]
        filled = values[~np.isnan(values)]
        if len(set(filled.tolist())) < (1 if telling[column] else 3):
            continue
        whole = (np.abs(filled[:, None] / STEPS - np.round(filled[:, None] / STEPS)) < 1e-7).all(axis=0)
        # Two forecasters may agree throughout, and each is then the mean, the median and more of the two.
        twins = ((np.abs(inputs - inputs[:, [column]]) < 1e-12).sum(axis=0) == len(filled)) & ~telling[column]
        twins[column] = True
        matches: list[tuple[float, str, Sequence[int]]] = []
        for scale in (1, 100) if is_chance else (1,):
            step = min(STEPS[whole].max(initial=1e-6), 0.1 * scale if is_chance else np.inf) / scale
            for family in (*families, *_weighted_mean(inputs, values / scale, twins)):
                matches += _fits(family, values / scale, step, twins, is_new)
        luck, name, sources = min(matches, default=(1.0, "", []))
        if evidence := Evidence(sum(luck < bound for bound in LUCK[bool(telling[column])])):
            found[column] = Doubt(evidence, f"the {name} of {listed([names[at] for at in sources], 3)}", sources)
        elif len(opposites := np.flatnonzero((np.abs(inputs + inputs[:, [column]] - 1) < 1e-9).all(axis=0) & ~twins)):
            # Each of the two is the other's opposite, so only a name can say which is the helper.
            evidence = Evidence.STRONG if NEGATION.search(names[column].lower()) else Evidence.SLIGHT
            found[column] = Doubt(evidence, f"the opposite of {quoted(names[opposites[0]])}")
    return found


def _fits(
    formulas: Formulas, values: Floats, step: float, barred: Bools, is_new: Bools
) -> Iterator[tuple[float, str, Sequence[int]]]:
    """The formulas that give these values, each with its chance of doing so by luck."""
    misses = np.abs(formulas.values - values)
    shared, spread = np.isfinite(misses), np.fmax.reduce(values) - np.fmin.reduce(values)
    fitting = ~(misses > 0.501 * step).any(axis=2) & (2 * shared.sum(axis=2) > np.isfinite(values).sum())
    for formula, at in np.argwhere(fitting).tolist():
        if not barred[list(formulas.sets[at])].any():
            room = np.full(len(values), spread) if formulas.room is None else formulas.room[at]
            luck = np.prod(step / (room[shared[formula, at] & is_new] + step)) * formulas.tries[at]
            yield float(luck), formulas.names[formula], formulas.sets[at]


def _scores(forecasts: Floats, happened: Floats, is_chance: bool) -> list[Floats]:
    error = forecasts - happened
    scores = [error**2, np.abs(error), error, -error, np.cumsum(error**2, axis=1)]
    if is_chance:
        log = np.log1p(-np.abs(error))
        scores += [2 * error**2, 1 - error**2, 1 - np.abs(error), log, -log, log / np.log(2), log / np.log(10)]
    return scores


def _statistics(inputs: Floats, happened: Floats, tried: list[int], telling: Bools) -> list[Formulas]:
    """Over every set of a few columns. Of many, over all but some at the ends, the telling ones, or one."""
    pool = np.flatnonzero(np.isfinite(inputs).any(axis=0)).tolist()
    if len(pool) <= 8:
        gaps = [list(gap) for size in range(1, len(pool) - 1) for gap in combinations(pool, size)]
    else:
        gaps = [pool[:left] + pool[len(pool) - right :] for left, right in product(range(2), range(6))]
        gaps += [[column] for column in tried] + [np.flatnonzero(telling).tolist()]
    if not gaps:
        return []
    sets = [sorted(set(pool).difference(gap)) for gap in gaps]
    tries = np.array([comb(min(len(pool), 8) - 1, np.clip((~telling[gap]).sum() - 1, 0, 3)) for gap in gaps], float)
    cells = np.repeat(inputs[None], len(gaps), axis=0)
    for own, gap in zip(cells, gaps, strict=True):
        own[:, gap] = np.nan
    cells.sort(axis=2)
    size = np.isfinite(cells).sum(axis=2)

    def ranked(place: Floats) -> Floats:
        return np.take_along_axis(cells, np.maximum(place, 0).astype(np.int64)[..., None], axis=2)[..., 0]

    def average(values: Floats) -> Floats:
        return np.where(size > 1, np.nansum(values, axis=2) / size, np.nan)

    low, high, mean = cells[..., 0], ranked(size - 1), average(cells)
    median, variance = (ranked((size - 1) // 2) + ranked(size // 2)) / 2, average((cells - mean[..., None]) ** 2)
    centres = [
        ("mean", mean), ("median", median), ("lowest", low), ("highest", high),
        ("geometric mean", np.exp(average(np.log(cells)))),
        ("mean in log-odds", 1 / (1 + np.exp(average(np.log(1 / cells - 1))))),
    ]  # fmt: skip
    others = [
        ("sum", mean * size), ("range", high - low), ("mean's opposite", 1 - mean),
        ("share of yes votes", average((cells > 0.5).astype(float))),
        *(("variance", variance * by) for by in (1, size / (size - 1))),
        *(("standard deviation", np.sqrt(variance * by)) for by in (1, size / (size - 1))),
        ("mean's score", (mean - happened) ** 2), ("mean's error", np.abs(mean - happened)),
        ("mean score", variance + (mean - happened) ** 2),
        ("best score", np.fmin.reduce((cells - happened[:, None]) ** 2, axis=2)),
    ]  # fmt: skip
    return [
        Formulas([name for name, _ in family], np.array([values for _, values in family]), sets, tries, room)
        for family, room in ((centres, high - low), (others, None))
    ]


def _weighted_mean(inputs: Floats, values: Floats, barred: Bools) -> Iterator[Formulas]:
    """Its weights are fitted, so as many rows as there are weights show nothing."""
    pool = np.flatnonzero(~barred & np.isfinite(inputs).any(axis=0))
    others = inputs[:, pool]
    complete = np.flatnonzero(np.isfinite(others.sum(axis=1) + values))
    if 2 <= len(pool) <= len(complete) - 2:
        weights = np.linalg.lstsq(others[complete], values[complete])[0]
        if weights.min() > -0.02 and weights.max() < 0.95 and abs(weights.sum() - 1) < 0.02:
            room = np.ptp(others, axis=1)
            room[complete[: len(weights)]] = 0
            # A fit spreads the rounding, so it may miss by a little more than half a step.
            fitted = values + (others @ weights - values) / 1.5
            sources = pool[weights > 0.02].tolist()
            yield Formulas(["weighted mean"], fitted[None, None], [sources], np.ones(1), room[None])
