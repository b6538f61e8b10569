"""What happened on each question."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.wording import SHOWN, counted, listed
from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import MEANINGS, UNKNOWN, YES_OR_NO, Outcomes, meanings
from truthcast.io.values.amounts import DATED, HOW_TO_WRITE, PLAIN, parse_amounts
from truthcast.io.values.numbers import parse_fractions, parse_numbers
from truthcast.questions.kinds import Date, Kinds
from truthcast.questions.panel import ANNULLED, UNRESOLVED
from truthcast.questions.weighing import branch_multiplier, taken_branch


def resolve(outcomes: Outcomes, kinds: Kinds, units: Ints) -> tuple[Ints, Floats | None]:
    """The panel's `outcomes` and `observed`, for the questions among the outcomes."""
    table, words, count = outcomes.table, outcomes.words, len(outcomes.rows)
    codes, observed = words.spread(meanings(words.names, table.layout.missing)), None
    numeric, chosen = kinds.numeric[:count], [question for question in kinds.options if question < count]
    if kinds.has_numbers:
        amounts, written_units = parse_amounts(words.names, table)
        observed, unit = words.spread(amounts), words.spread(written_units)
        is_date = np.array([isinstance(kind, Date) for kind in kinds.distinct])[kinds.codes[:count]]
        settled = numeric & (codes != ANNULLED) & (codes != UNRESOLVED)
        outcomes.fault(
            settled & (unit != np.where(is_date, DATED, np.maximum(units[:count], PLAIN))),
            "the outcome {outcome} of {question} is not a finite number or date, written like its forecasts.",
            f"{HOW_TO_WRITE} If the forecasts are probabilities, pass --kind probability.",
        )
        codes[settled], observed[~settled] = 0, np.nan
    written = words.names.gather(words.codes[chosen])
    values = parse_amounts(written, table)[0] if table.layout.kind == "cdf" else np.full(len(chosen), np.nan)
    codes[chosen] = [
        _choice(word, kinds.options[question], meaning, value)
        for question, word, meaning, value in zip(chosen, written, codes[chosen].tolist(), values, strict=True)
    ]
    if "published" in outcomes.numbers:
        outcomes.fault(
            ~np.isnan(outcomes.numbers["published"]) & (numeric | (kinds.widths[:count] > 1)),
            "{question} is not a yes/no question, but has one published probability.",
            "Leave published blank except on yes/no questions.",
        )
    unknown = np.flatnonzero(codes == UNKNOWN).tolist()
    outcomes.fault(
        [question for question in unknown if question not in kinds.options],
        "the outcome {outcome} of {question} is not yes or no.",
        f"{YES_OR_NO} If the forecasts are amounts, pass --kind number.",
    )
    outcomes.fault(
        choices := [question for question in unknown if question in kinds.options],
        "the outcome {outcome} of {question} is none of its options: {menu}.",
        "Correct it. If nobody forecast it, add it to one forecast with probability 0.",
        menu=[listed(kinds.options[question], 10) for question in choices[:SHOWN]],
    )
    table.raise_if_errors()
    return codes, observed


def named_option(word: str, menu: Sequence[str]) -> int | None:
    """The option spelled exactly so, or else the only one that differs just in case or spacing."""
    if word in menu:
        return menu.index(word)
    *keys, key = ("".join(name.casefold().split()) for name in (*menu, word))
    return keys.index(key) if keys.count(key) == 1 else None


def _choice(word: str, menu: Sequence[str], meaning: int, value: float) -> int:
    """An option's own name comes first, even if it is `void`. Of a Yes and a No option, 1 means the Yes.

    An outcome that is a `value` falls in the first bin of a CDF whose threshold it does not exceed.
    """
    if (named := named_option(word, menu)) is not None:
        return named
    if meaning in (ANNULLED, UNRESOLVED):
        return meaning
    if value == value and np.isfinite(thresholds := parse_numbers(pl.Series(menu[:-1]), may_be_large=True)[0]).all():
        return int(np.searchsorted(thresholds, value))
    senses = [MEANINGS.get(option.lower()) for option in menu]
    return senses.index(meaning) if senses in ([0, 1], [1, 0]) and meaning in senses else UNKNOWN


def read_chances(outcomes: Outcomes, codes: Ints) -> Floats | None:
    """The chance that each branch of a decision had of being taken, or NaN where the forecasts were sealed."""
    if "decision" not in outcomes.texts:
        return None
    decisions, table = outcomes.texts["decision"], outcomes.table
    texts = pl.Series(outcomes.texts.get("chance", [""] * len(codes)), dtype=pl.String).fill_null("")
    chances, sealed = parse_fractions(texts), texts.str.to_lowercase() == "sealed"
    outcomes.fault(
        np.array([name is not None for name in decisions], np.bool_) & np.isnan(chances) & ~sealed.to_numpy(),
        "{question} is a branch of the decision {decision}, but has no chance.",
        "In a column headed chance, give each branch the chance with which its action was drawn; or 1 and 0 if the "
        "forecasts chose the action outright; or the word sealed if they could not affect it. "
        "If these questions are not branches of a decision, pass the column to --ignore.",
    )
    table.raise_if_errors()
    branches: dict[str, list[int]] = {}
    for question, name in enumerate(decisions):
        if name is not None:
            branches.setdefault(name, []).append(question)
    for name, own in branches.items():
        try:
            drawn = None if np.isnan(chances[own]).all() else chances[own].tolist()
            branch_multiplier(name, drawn, taken_branch(name, (codes[own] >= 0).tolist()))
        except InputError as error:
            raise InputError(f"{table.sheet.name}, {', '.join(table.places(outcomes.rows[own]))}: {error}") from None
    return chances


def describe(outcomes: Outcomes, codes: Ints, answered: Bools) -> list[str]:
    """Notes on the questions that are not scored."""
    groups = {
        "Annulled, so scored for nobody: {}": codes == ANNULLED,
        "Not scored yet: {} with no outcome": (codes == UNRESOLVED) & answered,
        "Counted for nothing: {} with no forecast that counts": ~answered,
    }
    return [
        f"{text.format(counted(len(names), 'question'))} ({listed(names, 3)})."
        for text, chosen in groups.items()
        if chosen.any() and (names := outcomes.names.filter(chosen).to_list())
    ]
