"""Who is no forecaster: a column or row that copies the outcome, marks the question, or is calculated from others."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats
from truthcast._runtime.wording import listed, quoted
from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import Outcomes, meanings
from truthcast.io.formats.headers import NEGATION
from truthcast.io.inference.formulas import Formulas
from truthcast.io.inference.sheets import PATH
from truthcast.io.values.names import is_in, positions
from truthcast.io.values.numbers import parse_numbers
from truthcast.io.values.table import Table
from truthcast.questions.panel import ANNULLED, UNRESOLVED

STATISTIC = "mean|average|avg|median|std|stdev|stddev|sd|variance|consensus|crowd|brier|totals?|sum|count"
OUTCOME = "final|actual|truth|correct|result|resolved|resolution|happened|answers?|outcomes?"
QUALIFIER = "the|group|team|class|overall|grand|row|weighted"
SUMMARY = rf"(?i)(({QUALIFIER})\W*)*({STATISTIC})\W*(\W(dev|all|score|forecast|prob\w*)\W*)?"
TELLING = f"{STATISTIC}|{OUTCOME}|min|max|range|spread|combined|blend|ensemble|score|error|loss|points|diff"
SCORE = r"(?i)(['’]s)?(^|[^a-z])(brier|(log[ _])?(score|loss)|points|pts|error)\b"
VERSION = r"(?i)^copy of |[ _-]+(copy( [0-9])?|final|old)$| ?\([0-9]\)$"
COUNTERS = "week|round|year|season|points|rank"
MOST_QUESTIONS = 60


class Evidence(IntEnum):
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


LUCK = {False: (5e-3, 3e-4, 1e-9), True: (0.05, 0.02, 1e-3)}
"""The chances of luck below which a match makes a helper possible, likely and sure, by whether its name agrees."""


class Doubt(NamedTuple):
    evidence: Evidence
    why: str


def leave_out_helpers(table: Table, outcomes: Outcomes, vouched: Collection[str]) -> list[str]:
    """Drop a wide sheet's sure helpers, and return their names. Refuse likely ones, and note possible ones.

    A long table says outright that a name is a forecaster's, so there one is refused only if the name agrees with
    the values. A perfect record under another name may be a simulation's, and gets a note.
    """
    part = {"forecasters": "column", "questions": "row"}.get(str(table.layout.shape), "name")
    part = "entry" if table.header("forecaster").startswith(PATH) else part
    names, grid, happened = _grid(table, outcomes, is_wide=part == "column")
    if not names:
        return []
    doubts = find_helpers(names, grid, happened, vouched, is_chance="probability" in table)
    for name, why in _by_name(names, table.sheet.hidden).items() if part != "name" else ():
        if name not in vouched and (name not in doubts or doubts[name].evidence < Evidence.LIKELY):
            doubts[name] = Doubt(Evidence.LIKELY, why)
    for name in (
        name for name in names if part == "row" and re.fullmatch(OUTCOME, name.lower()) and name not in vouched
    ):
        doubts[name] = Doubt(
            Evidence.LIKELY, "the outcomes, which need a table of their own with a row for each question"
        )
    sure = [name for name, doubt in doubts.items() if part == "column" and doubt.evidence == Evidence.SURE]
    likely = [name for name, doubt in doubts.items() if doubt.evidence >= Evidence.LIKELY and name not in sure]
    if refused := [
        name for name, is_named in zip(likely, _says(likely, TELLING), strict=True) if is_named or part != "name"
    ]:
        lines = [f"the {part} {quoted(name)} could be a forecaster or {doubts[name].why}." for name in refused[:20]]
        first, problem = quoted(refused[0]), "\nAlso, ".join(lines)
        remedy = f"Pass --ignore {first} to leave it out, --rival {first} to show it, or --keep {first} to rank it."
        raise InputError(f"{table.sheet.name}: {problem}\n{remedy}" + " Do so for each." * (len(lines) > 1))
    if sure:
        found = "; ".join(f"{quoted(name)} is {doubts[name].why}" for name in sure)
        table.notes.append(f"Not ranked, being calculated from other cells: {found}. --keep would count one.")
        table.keep(table.labels("forecaster").rows(~is_in(table.labels("forecaster").names, sure)))
    if possible := [f"{quoted(name)} could be {doubt.why}" for name, doubt in doubts.items() if name not in sure]:
        found = "; ".join(possible[:5])
        table.notes.append(f"Ranked, but worth a check: {found}. --ignore leaves one out, and --keep confirms it.")
    return sure


@np.errstate(all="ignore")
def find_helpers(
    names: Sequence[str], grid: Floats, happened: Floats, vouched: Collection[str], *, is_chance: bool
) -> dict[str, Doubt]:
    """The columns of `grid` that may be helpers. Its rows are questions."""
    inputs, telling = np.where(is_chance & (np.fmax.reduce(grid) > 1), grid / 100, grid), _says(names, TELLING)
    doubts = (_marks(names, grid, inputs, happened, telling) if is_chance else {}) | _copies(
        names, inputs, happened, is_chance
    )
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


def _by_name(names: Sequence[str], hidden: Collection[str]) -> dict[str, str]:
    """A column that is hidden, or is called Average, Ann's score or Ann (1), is not taken on trust."""
    others = set(names)
    found: dict[str, str] = {}
    for noun, pattern in (("a score", SCORE), ("another version", VERSION)):
        rests = pl.Series(names).str.replace_all(pattern, " ").str.strip_chars(" _-():")
        found |= {
            name: f"{noun} of {rest!r}" for name, rest in zip(names, rests, strict=True) if name != rest in others
        }
    found |= {name: "a summary of the others" for name in names if re.fullmatch(SUMMARY, name)}
    return found | {name: "a hidden calculation" for name in names if name in hidden}


def _says(names: Sequence[str], words: str) -> Bools:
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
    count, is_named = np.isfinite(grid).sum(axis=0), _says(names, OUTCOME)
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


def _grid(table: Table, outcomes: Outcomes, *, is_wide: bool) -> tuple[list[str], Floats, Floats]:
    """The forecasters of some questions, their numbers as written with a row for each question, and its outcome.

    In a wide sheet each option has a row. Elsewhere options and quantiles are passed over, as ensembles of them are
    usual and their outcomes cannot be pasted in.
    """
    question, option = table.labels("question"), table.labels("option")
    if "quantile" in table or not (is_wide or option.blank().any()):
        return [], np.empty((0, 0)), np.empty(0)
    words, are_amounts = outcomes.words, "probability" not in table
    role = "value" if are_amounts else "probability"
    senses = meanings(words.names, table.layout.missing)
    happened = parse_numbers(words.names, may_be_large=True)[0] if are_amounts else np.where(senses < 0, np.nan, senses)
    facts = pl.DataFrame({"word": words.names, "happened": happened})[words.codes].with_columns(question=outcomes.names)
    facts = facts.filter(~np.isin(words.spread(senses), (ANNULLED, UNRESOLVED))).head(MOST_QUESTIONS)
    others = question.names.bottom_k(MOST_QUESTIONS - len(facts))
    rows = question.rows(is_in(question.names, pl.concat([facts["question"], others])))
    numbers = table.clean_numbers(role)[rows]
    if written := table.spellings(role):
        numbers = np.fmin(numbers, parse_numbers(written.names, may_be_large=are_amounts)[0][written.codes[rows]])
    keys = {name: table.labels(name) for name in ("question", "forecaster", "option")}
    cells = pl.DataFrame({name: names.gather(codes[rows]) for name, (codes, names) in keys.items()} | {"x": numbers})
    is_plain, is_ignored = pl.col("option") == "", pl.col("forecaster").is_in([*table.layout.ignore, ""])
    cells = cells.filter(pl.col("x").is_finite(), is_plain | is_wide, ~is_ignored)
    cells = cells.join(facts, on="question", how="left", maintain_order="left").with_columns(
        happened=pl.when(is_plain).then("happened").otherwise(pl.col("option") == pl.col("word")).fill_null(np.nan),
        row=pl.concat_str("question", "option", separator="\n"),
    )
    names, asked = cells["forecaster"].unique(maintain_order=True), cells.unique("row", maintain_order=True)
    grid = np.full((len(asked), len(names)), np.nan)
    grid[positions(cells["row"], asked["row"]), positions(cells["forecaster"], names)] = cells["x"].to_numpy()
    return names.to_list(), grid, asked["happened"].to_numpy()
