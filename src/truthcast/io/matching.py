"""Join forecasts to outcomes by question, and refuse names that might be one name spelled twice."""

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Codes
from truthcast._runtime.sorting import Keys, used_codes
from truthcast._runtime.wording import SHOWN, counted, listed, quoted
from truthcast.errors import InputError
from truthcast.io.cells import Labels
from truthcast.io.names import alike, folded, in_order, is_in, positions, unified
from truthcast.io.table import Table

SPELLING = (
    "Spell it one way. Or pass --spelling loose if case and spacing do not matter, "
    "or --spelling exact if these really are different."
)


def match_questions(table: Table, known: pl.Series) -> Labels:
    """Each forecast's question, among those of the outcomes and then those only in the forecasts."""
    codes, names = question = table.labels("question")
    if table.layout.spelling == "loose":
        names = unified(names, known)
    found = positions(names, known)
    if (found < len(known)).all():
        return question.recode(found, known)
    answered = names.filter(used_codes(codes, len(names)))
    extra = in_order(answered.filter(~is_in(answered, known)))
    questions = pl.concat([known, extra])
    matched = question.recode(positions(names, questions), questions)
    if len(extra) and table.layout.spelling is None:
        _refuse_twins(table, matched, len(known), answered)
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


def _refuse_twins(table: Table, matched: Labels, known: int, answered: pl.Series) -> None:
    """A question without an outcome must not be a respelling of another, nor a slip away from one without forecasts."""
    names, unanswered = matched.names, ~is_in(matched.names, answered)
    twins = _first_alike(folded(names))
    if unanswered.any():
        # A spreadsheet turns 007 into 7, and 7 into 7.0.
        rough = names.str.strip_suffix(".0").str.strip_chars_start("0").str.replace_all(r"[_.,'\x22-]", "")
        suspects = np.flatnonzero(unanswered | (np.arange(len(names)) >= known))
        first, second = suspects[alike(rough.gather(suspects)).to_numpy()].T
        twins[second[first < known]] = first[first < known]
    suspect = twins != np.arange(len(names))
    suspect[:known] = False
    _refuse(table, "question", matched, suspect.nonzero()[0].astype(np.uint32), twins)


def refuse_forecaster_twins(table: Table, labels: Labels, questions: Codes, *, revisable: bool) -> None:
    """Alice and alice are two people if they answer the same question where nobody can revise."""
    if table.layout.spelling is not None:
        return
    keys = folded(labels.names)
    rows = labels.rows(keys.is_duplicated().to_numpy())
    if not len(rows):
        return
    twins, who = _first_alike(keys), labels.codes[rows]
    answers = pl.DataFrame({"twin": twins[who], "who": who, "question": questions[rows]}).unique()
    met = answers.filter(pl.struct("twin", "question").is_duplicated())["twin"].unique()
    met = met.clear() if revisable else met
    apart = answers.filter(pl.col("who").n_unique().over("twin") > 1, ~pl.col("twin").is_in(met.implode()))
    _refuse(table, "forecaster", labels, apart.filter(pl.col("who") != pl.col("twin"))["who"].to_numpy(), twins)
    if len(met):
        table.notes.append(
            f"Kept apart: forecasters whose names differ from {listed(sorted(labels.names.gather(met)))} "
            "only in case or spacing, since they answered the same question. --spelling loose would merge them."
        )


def refuse_option_twins(table: Table, option: Labels, moments: list[Keys], origin: Codes | None) -> None:
    """Red and red are two options of a question only if one forecast names both.

    `moments` tell one forecast from another, starting with the question. `origin` is each row's place in the table.
    """
    if table.layout.spelling == "exact" or not len(pairs := alike(option.names)):
        return
    rows = np.flatnonzero(np.isin(option.codes, pairs.to_numpy()))
    forecast = pl.DataFrame([key[rows] for key in moments]).select(pl.struct(pl.all()).rank("dense")).to_series()
    named = pl.DataFrame({"row": rows, "question": moments[0][rows], "forecast": forecast, "first": option.codes[rows]})
    again, pair = named.rename({"first": "second"}), ["question", "first", "second"]
    firsts = named.drop("row").join(pairs, on="first")
    met = firsts.join(again, on=["forecast", "second"], how="semi")
    seconds = again.group_by("question", "second").agg(pl.col("row").min())
    twins = firsts.unique(pair).join(met, on=pair, how="anti").join(seconds, on=["question", "second"]).sort("row")
    rows = twins["row"].to_numpy()
    table.fault(
        rows if origin is None else origin[rows].astype(np.int64),
        "the option {option} is spelled almost like {other}.",
        SPELLING,
        other=[quoted(name) for name in option.names.gather(twins["first"].head(SHOWN))],
    )
    table.raise_if_errors()


def _first_alike(keys: pl.Series) -> Codes:
    first = keys.is_first_distinct()
    return first.arg_true().to_numpy()[positions(keys, keys.filter(first))]


def _refuse(table: Table, role: str, labels: Labels, suspects: Codes, twins: Codes) -> None:
    rows = np.flatnonzero(np.isin(labels.codes, suspects))
    rows = np.sort(rows[np.unique(labels.codes[rows], return_index=True)[1]])
    others = labels.names.gather(twins[labels.codes[rows[:SHOWN]]])
    problem = f"the {role} {{{role}}} is spelled almost like {{other}}."
    table.fault(rows, problem, SPELLING, other=[quoted(name) for name in others])
    table.raise_if_errors()
