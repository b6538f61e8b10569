"""Who is no forecaster: a column or a row that was calculated from the others, or that copies the outcome."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats
from truthcast._runtime.wording import quoted
from truthcast.errors import InputError
from truthcast.io.inference.helpers import TELLING, Evidence, find_helpers
from truthcast.io.names import is_in, positions
from truthcast.io.numbers import parse_numbers
from truthcast.io.outcomes import Outcomes, meanings
from truthcast.io.table import Table
from truthcast.questions.panel import ANNULLED, UNRESOLVED

MOST_QUESTIONS = 60


def leave_out_helpers(table: Table, outcomes: Outcomes, vouched: Collection[str]) -> list[str]:
    """Drop a wide sheet's sure helpers, and return their names. Refuse likely ones, and note possible ones.

    A long table says outright that a name is a forecaster's, so there one is refused only if the name agrees with
    the values. A perfect record under another name may be a simulation's, and gets a note.
    """
    layout, role = table.layout, "probability" if "probability" in table else "value"
    is_wide, is_form = layout.shape == "forecasters", layout.shape == "questions"
    names, grid, happened = _grid(table, outcomes, role, is_wide)
    doubts = find_helpers(names, grid, happened, vouched, is_chance=role == "probability") if names else {}
    sure = [name for name, doubt in doubts.items() if is_wide and doubt.evidence == Evidence.SURE]
    whys = {name: doubt.why for name, doubt in doubts.items()}
    enough = Evidence.FAIR if is_wide or is_form else Evidence.STRONG
    doubted = [name for name in doubts if is_wide or is_form or re.search(TELLING, name)]
    refused = {name: whys[name] for name in doubted if doubts[name].evidence >= enough}
    if is_wide:
        refused |= dict.fromkeys(table.sheet.hidden & {*names} - {*vouched}, "a hidden calculation")
    if refused := {name: why for name, why in refused.items() if name not in sure}:
        part, first = "column" if is_wide else "row" if is_form else "name", quoted(next(iter(refused)))
        lines = [f"the {part} {quoted(name)} could be a forecaster or {why}." for name, why in refused.items()]
        remedy = f"Pass --ignore {first} to leave it out, --rival {first} to show it, or --keep {first} to rank it."
        problem = "\nAlso, ".join(lines[:20])
        raise InputError(f"{table.sheet.name}: {problem}\n{remedy}" + " Do so for each." * (len(lines) > 1))
    if sure:
        found = "; ".join(f"{quoted(name)} is {whys[name]}" for name in sure)
        table.notes.append(f"Not ranked, being calculated from other cells: {found}. --keep would count one.")
        table.keep(table.labels("forecaster").rows(~is_in(table.labels("forecaster").names, sure)))
    if possible := [name for name, doubt in doubts.items() if doubt.evidence >= enough - 1 and name not in sure]:
        found = "; ".join(f"{quoted(name)} could be {whys[name]}" for name in possible[:5])
        table.notes.append(f"Ranked, but worth a check: {found}. --ignore leaves one out, and --keep confirms it.")
    return sure


def _grid(table: Table, outcomes: Outcomes, role: str, is_wide: bool) -> tuple[list[str], Floats, Floats]:
    """The forecasters of some questions, their numbers as written with a row for each question, and its outcome.

    In a wide sheet each option has a row. Elsewhere options and quantiles are passed over, as ensembles of them are
    usual and their outcomes cannot be pasted in.
    """
    question, option = table.labels("question"), table.labels("option")
    if "quantile" in table or not (is_wide or option.blank().any()):
        return [], np.empty((0, 0)), np.empty(0)
    words, are_amounts = outcomes.words, role == "value"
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
