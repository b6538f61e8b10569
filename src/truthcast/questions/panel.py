"""A whole contest as compressed rows, one per question: what readers produce and mechanisms consume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.questions.kinds import Kinds
from truthcast.questions.times import NEVER as NEVER

UNRESOLVED = -1
ANNULLED = -2
NO_CODE = -1
"""For a question that is in no group, series or decision."""

Label: TypeAlias = str | int
"""What the user calls a question or a forecaster."""


class Calendar(NamedTuple):
    """When each question closed and resolved (or was annulled), with `closed <= resolved`."""

    closed: Ints
    resolved: Ints


class History(NamedTuple):
    """Every forecast up to the close, for scoring over time.

    Question q owns revisions `starts[q]:starts[q + 1]`, in time order, and their probabilities
    `forecasts[cells[q]:cells[q + 1]]`, `widths[q]` to a revision. A withdrawal's are NaN.
    """

    starts: Ints
    cells: Ints
    seats: Codes
    """For each revision, its forecaster's position within the question's row of the panel."""
    times: Ints
    """For each revision. One made before the opening is moved to the opening."""
    forecasts: Floats
    opened: Ints
    scheduled: Ints
    """The scheduled close, later than `opened`."""
    ended: Ints
    """When forecasts stopped counting: the earliest of close, resolution and scheduled close."""
    standing: Ints
    """How many of each row had not withdrawn by then. They come first in the row."""


@dataclass(frozen=True, eq=False)
class Panel:
    """Checked forecasts and outcomes. `building.build_panel` makes one.

    Question q was answered by `who[starts[q]:starts[q + 1]]`, each at most once. Their last forecasts are
    `forecasts[cells[q]:cells[q + 1]]`, with `widths[q]` numbers to a forecaster, which `kinds[q]` explains.
    """

    questions: Sequence[Label]
    forecasters: Sequence[Label]
    starts: Ints
    who: Codes | None
    """None when everyone answers every question, in order."""
    forecasts: Floats
    kinds: Kinds
    outcomes: Ints
    """1 or 0, or the option's position; or UNRESOLVED or ANNULLED. A number that has resolved has 0."""
    observed: Floats | None = None
    """What each number turned out to be. None when no question is a number."""
    calendar: Calendar | None = None
    """None when questions close and resolve one at a time, in order; unresolved ones are then open."""
    history: History | None = None
    """Present exactly when forecasts are scored over time."""
    times: Ints | None = None
    """When each of the last forecasts was made, if that is known."""
    last_event: int = -NEVER
    """The time of the last forecast, early close or resolution."""
    scheduled: Ints | None = None
    """When each question was scheduled to close, or NEVER where that is not given, under either timing."""
    importance: Floats | None = None
    """What each question's losses are multiplied by, from 0 to 1: its weight, after groups and decisions."""
    nominal: Floats | None = None
    """What each question adds to a contest's size. Only a decision's branches differ from `importance`."""
    stated_weights: Floats | None = None
    """As the user gave them. Each of these three is None when all its values would be 1."""
    groups: Ints | None = None
    decisions: Ints | None = None
    series: Ints | None = None
    """These three hold a code from 0 for each question, or NO_CODE. Each is None when no question has one."""
    published: Floats | None = None
    """For each yes/no question, the probability that was made public, or NaN."""
    titles: Sequence[str | None] | None = None
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Other facts about each question, such as its location, by which scores can be split."""
    forecaster_columns: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    """The same for forecasters, as {"team": {forecaster: team}}."""
    rivals: "Panel | None" = None
    """Other consensuses on the same questions, such as a hub's ensembles. They are shown and not ranked."""
    index: Sequence[Any] | None = None
    """Each question's label in the index of a pandas frame, where that is neither text nor an integer."""
    source: object = None
    """What a platform's reader needs in order to write results back in that platform's format."""
    reading: str = ""
    """For the user: how the input was read, in a line or two."""
    notes: tuple[str, ...] = ()
    """For the user: what was left out and why, with counts."""

    @cached_property
    def sizes(self) -> Ints:
        """How many forecasters answered each question."""
        return np.diff(self.starts)

    @property
    def widths(self) -> Ints:
        return self.kinds.widths

    @property
    def options(self) -> Mapping[int, tuple[str, ...]]:
        """The options of each question that has some."""
        return self.kinds.options

    @cached_property
    def cells(self) -> Ints:
        return self.starts if self.kinds.widest == 1 else offsets(self.sizes * self.widths)

    @cached_property
    def happened(self) -> Floats:
        return happened_of(self.kinds, self.outcomes, self.observed)

    @cached_property
    def multipliers(self) -> Floats:
        """`importance`, spelled out even when every question counts in full."""
        return np.ones(len(self.questions)) if self.importance is None else self.importance

    def places_of(self, questions: Ints) -> Ints:
        """Where the forecasts on these questions stand among all of them, one question after another."""
        return places_in_rows(self.starts, questions)

    def titles_of(self, questions: Ints) -> list[str]:
        """For a message: each question's title, or its name if it has none."""
        return [(self.titles and self.titles[number]) or str(self.questions[number]) for number in questions.tolist()]

    def counted_weights(self) -> Floats:
        """`nominal` for the questions that have resolved, and otherwise 0.

        Every branch of a decision counts once one has resolved, so that the action taken changes nothing here.
        """
        counts = self.outcomes >= 0
        if self.decisions is not None:
            counts |= np.isin(self.decisions, self.decisions[counts & (self.decisions != NO_CODE)])
        return np.where(counts, 1.0 if self.nominal is None else self.nominal, 0.0)

    def codes(self) -> Codes:
        """`who`, spelled out even when everyone answers everything."""
        if self.who is None:
            return np.tile(np.arange(len(self.forecasters), dtype=np.uint32), len(self.questions))
        return self.who


def happened_of(kinds: Kinds, outcomes: Ints, observed: Floats | None) -> Floats:
    """Each outcome as `losses_of` takes it, whatever the kind; NaN where there is none."""
    known = outcomes if observed is None else np.where(kinds.numeric, observed, outcomes)
    return np.where(outcomes >= 0, known, np.nan)


def place_among(forecasters: Sequence[Label], wanted: Label) -> int:
    """Names are compared as text, since a command line cannot tell 7 from "7"."""
    names = list(map(str, forecasters))
    if str(wanted) not in names:
        raise InputError(f"There is no forecaster called {wanted!r}. There are {listed(names)}.")
    return names.index(str(wanted))


def offsets(sizes: Ints) -> Ints:
    """Where each row starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def places_in_rows(starts: Ints, rows: Ints) -> Ints:
    """Every place in these rows, one row after another."""
    sizes = starts[rows + 1] - starts[rows]
    return np.repeat(starts[rows] - offsets(sizes)[:-1], sizes) + np.arange(sizes.sum())
