"""Who is no forecaster: a column or row that copies the outcome, marks the question, or is calculated from others."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats
from truthcast._runtime.wording import listed, quoted
from truthcast.io.formats.headers import NEGATION
from truthcast.io.inference.formulas import Formulas

STATISTIC = "mean|average|avg|median|std|stdev|stddev|sd|variance|consensus|crowd|brier|totals?|sum|count"
OUTCOME = "final|actual|truth|correct|result|resolved|resolution|happened|answers?|outcomes?"
TELLING = f"{STATISTIC}|{OUTCOME}|min|max|range|spread|combined|blend|ensemble|score|error|loss|points|diff"
NAMES_OUTCOME = rf"(?i)^([\W_]*(ground|market))?([\W_]*({OUTCOME}))+[\W_]*(price|value|key)?\W*$"
"""A name made only of such words, unlike Truth Teller."""
COUNTERS = "week|round|year|season|points|rank"


class Evidence(IntEnum):
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


LUCK = {False: (5e-3, 3e-4, 1e-9), True: (0.05, 0.02, 1e-3)}
"""The chances of luck below which a match makes a helper possible, likely and sure, by whether its name agrees."""


class Doubt(NamedTuple):
    evidence: Evidence
    why: str


@np.errstate(all="ignore")
def find_helpers(
    names: Sequence[str], grid: Floats, happened: Floats, vouched: Collection[str], *, is_chance: bool
) -> dict[str, Doubt]:
    """The columns of `grid` that may be helpers. Its rows are questions."""
    inputs, telling = np.where(is_chance & (np.fmax.reduce(grid) > 1), grid / 100, grid), says(names, TELLING)
    marks = _marks(names, grid, inputs, happened, telling) if is_chance else {}
    doubts = marks | _copies(names, inputs, happened, is_chance)
    # A row with another's gaps between its cells shows nothing new. One without an outcome may be a total.
    gaps = np.nan_to_num(inputs - np.fmin.reduce(inputs, axis=1, keepdims=True), nan=-1).round(9)
    rows = np.sort(np.unique(gaps, axis=0, return_index=True)[1])
    rows = rows[np.isfinite(happened[rows]) | (np.isfinite(happened).sum() < 3)][: np.clip(4000 // len(names), 8, 30)]
    inputs[:, [at for at, doubt in doubts.items() if doubt.evidence > Evidence.POSSIBLE]] = np.nan
    grid, inputs, happened = grid[rows], inputs[rows], happened[rows]
    # One helper may hide another, so each round sets the sure ones aside.
    while tried := [at for at in _suspects(inputs, telling) if names[at] not in vouched]:
        formulas, found = Formulas(inputs, happened, tried, telling, is_chance), {}
        for at in tried:
            match = formulas.best_match(at, grid[:, at])
            if evidence := sum(match.luck < bound for bound in LUCK[bool(telling[at])]):
                found[at] = match, Evidence(evidence)
        # Where A is calculated from B, B may be calculable from A, and only a name can say which came first.
        likely = {at for at, (_, evidence) in found.items() if evidence >= Evidence.LIKELY}
        certain = {at: list(match.sources) for at, (match, evidence) in found.items() if evidence == Evidence.SURE}
        sure = [at for at, sources in certain.items() if telling[at] and not telling[sources].any()]
        sure = sure or [at for at, sources in certain.items() if likely.isdisjoint(sources)]
        for at in sure or found:
            match, evidence = found[at]
            why = f"the {match.formula} of {listed([names[source] for source in match.sources], 3)}"
            doubts[at] = Doubt(evidence if sure else min(evidence, Evidence.LIKELY), why)
        if not sure:
            break
        inputs[:, sure] = np.nan
    return {names[at]: doubts[at] for at in sorted(doubts) if names[at] not in vouched}


def says(names: Sequence[str], words: str) -> Bools:
    return pl.Series(names, dtype=pl.String).str.contains(f"(?i)(^|[^a-z])({words})($|[^a-z])").to_numpy()


def _suspects(inputs: Floats, telling: Bools) -> list[int]:
    """Of very many columns, only the well-filled ones near the ends and those with telling names are tried."""
    count = np.isfinite(inputs).sum(axis=0)
    columns, full = np.flatnonzero(count).tolist(), np.flatnonzero(2 * count > len(inputs)).tolist()
    named = np.flatnonzero(telling & (count > 0)).tolist()
    return columns if len(columns) <= 40 else sorted({*full[:2], *full[-5:], *named[:30]})


def _copies(names: Sequence[str], inputs: Floats, happened: Floats, is_chance: bool) -> dict[int, Doubt]:
    """Columns that give the outcome, or its opposite, on most resolved questions. A blank may stand for no.

    A column of 0.99 and 0.01 may be a market's last price, or a very good forecaster. Only its name can say.
    """
    grid, happened, found = inputs[np.isfinite(happened)], happened[np.isfinite(happened), None], {}
    count, is_named = np.isfinite(grid).sum(axis=0), pl.Series(names).str.contains(NAMES_OUTCOME).to_numpy()
    has_both = np.fmax.reduce(grid, initial=-np.inf) > np.fmin.reduce(grid, initial=np.inf)
    for name, copy in [("a copy", happened), ("the opposite", 1 - happened)][: 1 + is_chance]:
        enough = np.where(is_named, 1, np.where(has_both, 2, 4)) if copy is happened else 3
        miss = np.fmax.reduce(np.abs(grid - copy), initial=0)
        is_near = (miss <= 0.0501 * is_chance * has_both) & (count >= np.maximum(enough, 0.65 * len(grid)))
        blank_for_no = is_chance & (count > 2) & (np.nan_to_num(grid) == copy).all(axis=0)
        for at in np.flatnonzero(is_near | blank_for_no).tolist():
            if (is_likely := is_named[at] or not miss[at]) or count[at] > 5:
                found[at] = Doubt(Evidence.LIKELY if is_likely else Evidence.POSSIBLE, f"{name} of the outcome")
    return found


def _marks(names: Sequence[str], grid: Floats, inputs: Floats, happened: Floats, telling: Bools) -> dict[int, Doubt]:
    """A flag such as Resolved, a counter or a rank, a mark out of ten among percentages, or a chance of no."""
    in_percent, found = np.nansum(grid) > 25 * np.isfinite(grid).sum(), {}
    is_counter = pl.Series(names).str.contains(f"(?i)^({COUNTERS})\\W*(no|number)?\\W*$").to_numpy()
    is_flag = np.asarray(np.isin(np.nan_to_num(inputs), (0, 1)).all(axis=0))
    for at in _suspects(grid, telling | is_counter):
        filled = grid[np.isfinite(grid[:, at]), at]
        says_resolved = 0 in filled and filled.sum() > 1 and (np.nan_to_num(grid[:, at]) == np.isfinite(happened)).all()
        is_small = in_percent and filled.max() <= 10 and (filled % 5).any() and len(filled) >= 0.8 * len(grid)
        is_run = (np.diff(np.sort(filled) if filled.min() == 1 else filled) == 1).all()
        is_count = not (filled % 1).any() and (is_counter[at] or (len(filled) > 2 and (is_small or is_run)))
        if is_count or (is_flag[at] and len(filled) > 1 and (telling[at] or says_resolved)):
            found[at] = Doubt(Evidence.LIKELY, "a count or a mark that describes the question")
        elif is_flag[at] and len(filled) > 2 and is_flag.mean() < 0.4:
            found[at] = Doubt(Evidence.POSSIBLE, "a mark such as right or wrong, holding only all or nothing")
        elif NEGATION.search(names[at].lower()) and (inputs[:, at] != 0.5).any():
            for other in np.flatnonzero(np.isclose(inputs, 1 - inputs[:, [at]]).all(axis=0))[:1]:
                found[at] = Doubt(Evidence.LIKELY, f"the opposite of {quoted(names[other])}")
    return found
