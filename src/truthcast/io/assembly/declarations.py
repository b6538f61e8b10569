"""Each question's kind, from what the outcomes declare and what the forecasts give."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.wording import quoted
from truthcast.errors import InputError
from truthcast.io.assembly.outcomes import MEANINGS, Outcomes, meanings
from truthcast.io.values.amounts import DATED, HOW_TO_WRITE, NO_VALUE, parse_amounts
from truthcast.io.values.cells import trimmed
from truthcast.io.values.names import in_order
from truthcast.io.values.numbers import parse_numbers
from truthcast.questions.kinds import POINT, Choice, Date, Kind, Number, Ordered, YesNo, kind_of

KIND_WORDS = {
    word: name
    for name, words in {
        "yes/no": "yes/no yesno yes_no binary probability",
        "choice": "choice multiple_choice categorical",
        "ordered": "ordered ordinal",
        "number": "number numeric continuous point quantile quantiles",
        "date": "date",
    }.items()
    for word in words.split()
}
DECLARING = {"kind", "axis", "order", "options", "low", "high"}
AXES = ("linear", "plain", "log")


def kind_named(word: str) -> str | None:
    return KIND_WORDS.get(re.sub("[ -]", "_", word.strip().lower()))


@lru_cache(1000)
def split_options(text: str) -> tuple[str, ...]:
    """
    >>> split_options("low | high"), split_options('["low", "high"]')
    (('low', 'high'), ('low', 'high'))
    """
    try:
        names = json.loads(text if '"' in text else text.replace("'", '"')) if text.startswith("[") else text.split("|")
    except (ValueError, RecursionError):
        names = text.split("|")
    return tuple(trimmed(pl.Series(list(map(str, names)), dtype=pl.String)))


class KindFinder:
    """`declared` kinds are taken as they are. `units` says how each question's values were written."""

    def __init__(self, outcomes: Outcomes, declared: Mapping[int, Kind], units: Ints) -> None:
        self.outcomes, self.declared, self.units = outcomes, declared, units
        self.ends = [self._range_end(role) for role in ("low", "high") if role in outcomes.texts]
        self._declaring = outcomes.texts.keys() & DECLARING

    def declarations(self, question: int) -> tuple[object, ...]:
        """Everything besides its options and levels that a question's kind depends on."""
        texts = (self.outcomes.text(role, question) for role in self._declaring)
        return self.declared.get(question), self.units[question], *texts

    def answered(self, question: int, options: tuple[str, ...], levels: tuple[float, ...]) -> Kind:
        """From the options or the levels that the question's forecasts give."""
        if question in self.declared:
            return self.declared[question]
        try:
            return self._kind(question, options, levels)
        except InputError as error:
            table, rows = self.outcomes.table, self.outcomes.rows[question : question + 1]
            raise InputError(f"{table.sheet.name}, {table.places(rows)[0]}: {error}" if len(rows) else error) from None

    def unanswered(self, questions: Sequence[int], *, has_values: bool, has_options: bool) -> dict[int, Kind]:
        """With no forecast to go by, a question is of whichever of the contest's kinds its outcome fits."""
        known = [question for question in questions if question < len(self.outcomes.rows)]
        words = self.outcomes.words.names.gather(self.outcomes.words.codes[known])
        units, senses = parse_amounts(words, self.outcomes.table)[1], meanings(words)
        kinds: dict[int, Kind] = {}
        for question, word, unit, sense in zip(known, words, units, senses, strict=True):
            said = kind_named(self.outcomes.text("kind", question) or "")
            is_number = said in ("number", "date") or bool(self.outcomes.text("low", question))
            if is_number or (has_values and unit != NO_VALUE and not said and not self._menu(question)):
                self.units[question] = unit
                kinds[question] = self.answered(question, (), POINT)
            elif question in self.declared or self._menu(question):
                kinds[question] = self.answered(question, (), ())
            elif has_options and sense not in MEANINGS.values():
                kinds[question] = Choice((word,))
        return kinds

    def _kind(self, question: int, options: tuple[str, ...], levels: tuple[float, ...]) -> Kind:
        word, axis = self.outcomes.text("kind", question), self.outcomes.text("axis", question)
        if word and not kind_named(word):
            raise InputError(f"the kind {quoted(word)} is not yes/no, choice, ordered, number or date.")
        if axis and axis.lower() not in AXES:
            raise InputError(f"the axis {quoted(axis)} is not linear or log.")
        said, menu = kind_named(word or ""), self._menu(question)
        ends = [(values[question], units[question]) for values, units in self.ends if question < len(units)]
        ends = [(value, unit) for value, unit in ends if unit != NO_VALUE]
        if levels and not menu:
            if self.units[question] == NO_VALUE:
                self.units[question] = ends[0][1] if ends else DATED * (said == "date")
            if any(unit != self.units[question] for _, unit in ends):
                raise InputError(
                    "the range is not written like the values. Use dates, or % signs, for both or neither."
                )
            dated, log = bool(self.units[question] == DATED), (axis or "").lower() == "log"
            low, high, *_ = (*((Date() if dated else Number()).plain_value(value) for value, _ in ends), None, None)
            kind = kind_of(levels=levels, low=low, high=high, log=log, date=dated)
        elif levels or ends:
            raise InputError("a question with a range needs values as forecasts, and one with options probabilities.")
        elif menu or len(options) > 1:
            layout = self.outcomes.table.layout
            ordered = "ordered" in (said, layout.kind) or bool(self.outcomes.text("order", question))
            if not (menu or ordered) and layout.option_order == "name":
                options = tuple(in_order(pl.Series(options)))
            kind = kind_of(options=menu or options, ordered=ordered) if menu or ordered else Choice(options)
        else:
            kind = YesNo()
        if said and said != kind.name and (said, kind.name) != ("choice", "ordered"):
            raise InputError(f"the kind is {quoted(word)}, but the forecasts are those of a {kind.name} question.")
        return kind

    def _menu(self, question: int) -> tuple[str, ...]:
        text = self.outcomes.text("order", question) or self.outcomes.text("options", question)
        return split_options(text) if text else ()

    def _range_end(self, role: str) -> tuple[Floats, Ints]:
        texts = pl.Series(self.outcomes.texts[role], dtype=pl.String).fill_null("")
        values, units = parse_amounts(texts, self.outcomes.table)
        unread = (units == NO_VALUE) & (texts != "").to_numpy()
        self.outcomes.fault(unread, f"the {role} {{{role}}} is not a finite number or a clear date.", HOW_TO_WRITE)
        self.outcomes.table.raise_if_errors()
        return values, units


def on_grid(thresholds: tuple[str, ...]) -> Kind | None:
    """The bins that a CDF's thresholds make, if they are numbers. Each but the last is named for its upper end."""
    values = parse_numbers(pl.Series(thresholds, dtype=pl.String), may_be_large=True)[0]
    if not len(values) or not np.isfinite(values).all():
        return None
    rising = [thresholds[place] for place in np.argsort(values)]
    return Ordered((*rising, f"over {rising[-1]}"))
