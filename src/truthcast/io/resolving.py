"""What happened on each question."""

from collections.abc import Sequence

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast._runtime.wording import SHOWN, counted, listed
from truthcast.io.choices import Menu, Options
from truthcast.io.outcomes import MEANINGS, UNKNOWN, YES_OR_NO, Outcomes, meanings
from truthcast.questions.panel import ANNULLED, UNRESOLVED


def resolve(outcomes: Outcomes, options: Options, answered: Bools) -> Ints:
    """Each outcome as the panel codes it.

    In a contest with options, the outcome of a question that nobody answered is added to `options`.
    """
    table, words = outcomes.table, outcomes.words
    codes = words.spread(meanings(words.names, table.layout.missing))
    if options:
        written = words.names.gather(words.codes).to_list()
        for question in np.flatnonzero((codes == UNKNOWN) & ~answered).tolist():
            options.setdefault(question, (written[question],))
        chosen = [question for question in options if question < len(codes)]
        codes[chosen] = [
            _choice(written[q], options[q], meaning) for q, meaning in zip(chosen, codes[chosen].tolist(), strict=True)
        ]
    if outcomes.published is not None:
        table.fault(
            outcomes.rows[[q for q in np.flatnonzero(~np.isnan(outcomes.published)).tolist() if q in options]],
            "{question} is a multiple-choice question, but has one published probability.",
            "Leave published blank except on yes/no questions.",
        )
    _refuse_unknown(outcomes, np.flatnonzero(codes == UNKNOWN).tolist(), options)
    return codes


def named_option(word: str, menu: Sequence[str]) -> int | None:
    """The option spelled exactly so, or else the only one that differs just in case or spacing."""
    if word in menu:
        return menu.index(word)
    *keys, key = ("".join(name.casefold().split()) for name in (*menu, word))
    return keys.index(key) if keys.count(key) == 1 else None


def _choice(word: str, menu: Menu, meaning: int) -> int:
    """An option's own name comes first, even if it is `void`. Of a Yes and a No option, 1 means the Yes."""
    if (named := named_option(word, menu)) is not None:
        return named
    senses = [MEANINGS.get(option.lower()) for option in menu]
    if meaning in (ANNULLED, UNRESOLVED):
        return meaning
    return senses.index(meaning) if senses in ([0, 1], [1, 0]) and meaning in senses else UNKNOWN


def _refuse_unknown(outcomes: Outcomes, unknown: list[int], options: Options) -> None:
    table, choices = outcomes.table, [question for question in unknown if question in options]
    table.fault(
        outcomes.rows[[question for question in unknown if question not in options]],
        "the outcome {outcome} of {question} is not yes or no.",
        YES_OR_NO,
    )
    table.fault(
        outcomes.rows[choices],
        "the outcome {outcome} of {question} is none of its options: {menu}.",
        "Correct it. If nobody forecast it, add it to one forecast with probability 0.",
        menu=[listed(options[question], 10) for question in choices[:SHOWN]],
    )
    table.raise_if_errors()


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
