"""What is done about a forecaster who may be a helper: left out, refused, or ranked with a note."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import quoted
from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import Outcomes, meanings
from truthcast.io.inference.helpers import OUTCOME, STATISTIC, TELLING, Doubt, Evidence, find_helpers, says
from truthcast.io.inference.sheets import PATH
from truthcast.io.values.names import is_in, positions
from truthcast.io.values.numbers import parse_numbers
from truthcast.io.values.table import Table
from truthcast.questions.panel import ANNULLED, UNRESOLVED

QUALIFIER = "the|group|team|class|overall|grand|row|weighted"
SUMMARY = rf"(?i)(({QUALIFIER})\W*)*({STATISTIC})\W*(\W(dev|all|score|forecast|prob\w*)\W*)?"
SCORE = r"(?i)(['’]s)?(^|[^a-z])(brier|(log[ _])?(score|loss)|points|pts|error)\b"
VERSION = r"(?i)^copy of |[ _-]+(copy( [0-9])?|final|old)$| ?\([0-9]\)$"
MOST_QUESTIONS = 60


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
    for name in names if part == "row" else ():
        if re.fullmatch(OUTCOME, name.lower()) and name not in vouched:
            doubts[name] = Doubt(Evidence.LIKELY, "the outcomes, which need a table of their own with a row for each")
    sure = [name for name, doubt in doubts.items() if part == "column" and doubt.evidence == Evidence.SURE]
    likely = [name for name, doubt in doubts.items() if doubt.evidence >= Evidence.LIKELY and name not in sure]
    if refused := list(compress(likely, says(likely, TELLING) | (part != "name"))):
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


def _by_name(names: Sequence[str], hidden: Collection[str]) -> dict[str, str]:
    """A column that is hidden, or is called Average, Ann's score or Ann (1), is not taken on trust."""
    others = set(names)
    found: dict[str, str] = {}
    for noun, pattern in (("a score", SCORE), ("another version", VERSION)):
        rests = pl.Series(names).str.replace_all(pattern, " ").str.strip_chars(" _-():")
        pairs = zip(names, rests, strict=True)
        found |= {name: f"{noun} of {rest!r}" for name, rest in pairs if rest != name and rest in others}
    found |= {name: "a summary of the others" for name in names if re.fullmatch(SUMMARY, name)}
    return found | {name: "a hidden calculation" for name in names if name in hidden}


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
