"""Join forecasts to outcomes by question, and refuse names that might be one name spelled twice."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Codes, Ints
from truthcast._runtime.sorting import Keys
from truthcast._runtime.wording import SHOWN, counted, listed, quoted
from truthcast.errors import InputError
from truthcast.io.values.cells import Labels
from truthcast.io.values.names import alike, in_order, is_in, positions, respellings, unified
from truthcast.io.values.table import Table

SPELLING = (
    "Spell it one way. Or pass --spelling loose if case and spacing do not matter, "
    "or --spelling exact if these really are different."
)


def match_questions(table: Table, known: pl.Series) -> Labels:
    """Each forecast's question, among those of the outcomes and then those only in the forecasts."""
    codes, names = question = table.labels("question")
    if table.layout.spelling == "loose":
        names = unified(names, known)
    elif table.layout.shape == "questions" and table.layout.spelling is None:  # headers match in any letter case
        names = names.zip_with(pl.Series(is_in(names, known)), unified(names, known))
    found = positions(names, known)
    if (found < len(known)).all():
        return question.recode(found, known)
    answered = Labels(codes, names).used()
    extra = in_order(answered.filter(~is_in(answered, known)))
    questions = pl.concat([known, extra])
    matched = question.recode(positions(names, questions), questions)
    if len(extra) and table.layout.spelling is None:
        _refuse_strays(table, matched, len(known), answered)
    if len(known) and 0 < len(extra) == answered.n_unique() and table.layout.spelling != "exact":
        raise InputError(
            f"No question in {table.sheet.name} ({listed(extra.head(3).to_list())}) is among the outcomes "
            f"({listed(known.head(3).to_list())}). Name the questions alike in both, "
            "or choose their column with --question-column."
        )
    if len(known) and len(extra):
        table.notes.append(
            f"Treated as open: {counted(len(extra), 'question')} with forecasts but not among the outcomes "
            f"({listed(extra.to_list())})."
        )
    return matched


def _refuse_strays(table: Table, matched: Labels, known: int, answered: pl.Series) -> None:
    """A question without an outcome must not be a respelling of another, nor a slip away from one without forecasts."""
    names, unanswered = matched.names, ~is_in(matched.names, answered)
    pairs = respellings(names).filter(pl.col("second") >= known).to_numpy()
    if unanswered.any():
        # A spreadsheet turns 007 into 7, and 7 into 7.0.
        rough = names.str.strip_suffix(".0").str.strip_chars_start("0").str.replace_all(r"[_.,'\x22-]", "")
        suspects = np.flatnonzero(unanswered | (np.arange(len(names)) >= known))
        slips = suspects[alike(rough.gather(suspects)).to_numpy()]
        pairs = np.concatenate([pairs, slips[(slips[:, 0] < known) & (slips[:, 1] >= known)]])
    twin_of = dict(pairs[:, ::-1].tolist())
    rows = np.flatnonzero(np.isin(matched.codes, pairs[:, 1])) if len(pairs) else np.empty(0, np.int64)
    _refuse(table, "question", rows, [names[twin_of[code]] for code in matched.codes[rows[:SHOWN]].tolist()])


def refuse_twins(
    table: Table, role: str, labels: Labels, together: list[Keys] | None, origin: Codes | None = None
) -> list[str]:
    """Two spellings are two names only if both occur in rows that agree in the keys `together`. Returns such names.

    Alice and alice are two people if both answer one question, and Red and red two options if one forecast names
    both. Options are compared within each question, which is their first key. `origin` is each row's place.
    """
    if table.layout.spelling == "exact":
        return []
    if not len(pairs := (alike if role == "option" else respellings)(labels.names)):
        return []
    rows = np.flatnonzero(np.isin(labels.codes, pairs.to_numpy()))
    group = pl.DataFrame([key[rows] for key in together] if together else [rows]).select(
        pl.struct(pl.all()).rank("dense")
    )
    scope = together[0][rows] if together and role == "option" else 0
    named = pl.DataFrame({"row": rows, "scope": scope, "group": group.to_series(), "first": labels.codes[rows]})
    again, pair = named.rename({"first": "second"}), ["scope", "first", "second"]
    firsts = named.drop("row").join(pairs, on="first")
    met = firsts.join(again, on=["group", "second"], how="semi")
    seconds = again.group_by("scope", "second").agg(pl.col("row").min())
    twins = firsts.unique(pair).join(met, on=pair, how="anti").join(seconds, on=["scope", "second"]).sort("row")
    rows = twins["row"].to_numpy()
    _refuse(table, role, rows if origin is None else origin[rows].astype(np.int64), labels.names.gather(twins["first"]))
    return sorted(labels.names.gather(met["first"].unique()))


def _refuse(table: Table, role: str, rows: Ints, others: Iterable[str]) -> None:
    problem = f"the {role} {{{role}}} is spelled almost like {{other}}."
    table.fault(rows, problem, SPELLING, other=[quoted(name) for name in islice(others, SHOWN)])
    table.raise_if_errors()
