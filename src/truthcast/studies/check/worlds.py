"""The ways in which a small contest can turn out, each as the panel that would be recorded."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kind, Kinds, YesNo
from truthcast.questions.panel import ANNULLED, Panel
from truthcast.questions.revisions import Revisions

Said: TypeAlias = float | list[float]
"""A forecast: one number, or one for each option or level."""
Forecasts: TypeAlias = Sequence[Said | None]
"""One for each forecaster, the liar first. None is a skip."""

LIAR = 0
YES_NO = YesNo()


class Revision(NamedTuple):
    day: int
    """Counted from the question's opening."""
    forecaster: int
    report: Said | None
    """None withdraws."""


class Played(NamedTuple):
    """One question as it turned out. Its times are in days."""

    revisions: Sequence[Revision]
    outcome: float | None
    """None if it was annulled."""
    closed: int
    resolved: int
    scheduled: int | None = None
    """By default, the day on which it closed."""
    opened: int = 0
    kind: Kind = YES_NO
    weight: float = 1.0
    grouped: bool = False
    branch_chance: float | None = None
    """For a branch of a decision, the chance that the organiser records for its action: NaN if they record none."""


class World(NamedTuple):
    questions: Sequence[Played]
    chances: Sequence[float]
    """For each question, the liar's chance that it turns out this way, given those listed before it."""
    chance_of_action: Callable[[Floats], float] | None = None
    """In a decision, the chance that the action is taken in this way, given each branch's consensus."""


class Past(NamedTuple):
    """A yes/no question whose outcome the liar already knows."""

    forecasts: Forecasts
    outcome: int

    def played(self, day: int) -> Played:
        return Played(all_at_once(self.forecasts), self.outcome, day, day, opened=day - 1)


def before_day_0(past: Sequence[Past]) -> list[Played]:
    return [question.played(number - len(past)) for number, question in enumerate(past)]


def all_at_once(forecasts: Forecasts) -> list[Revision]:
    return [Revision(0, who, report) for who, report in enumerate(forecasts) if report is not None]


def panel_of(played: Sequence[Played], forecasters: int, over_time: bool = False) -> Panel:
    """Everyone is in the field, whether or not they had time to answer."""
    kinds = Kinds.of(question.kind for question in played)
    happened = np.array([question.outcome for question in played], float)
    branches = [question.branch_chance for question in played]
    questions = Questions(
        names=[f"{number:04}" for number in range(len(played))],
        kinds=kinds,
        outcomes=np.where(np.isnan(happened), ANNULLED, np.where(kinds.numeric, 0, happened)).astype(np.int64),
        observed=happened if kinds.has_numbers else None,
        opened=np.array([question.opened for question in played]),
        scheduled=np.array([each.closed if each.scheduled is None else each.scheduled for each in played]),
        closed=np.array([question.closed for question in played]),
        resolved=np.array([question.resolved for question in played]),
        weights=np.array([question.weight for question in played]),
        groups=["group" if question.grouped else None for question in played],
        decisions=[None if chance is None else "decision" for chance in branches],
        chances=np.array(branches, float),
    )
    events = (
        (number, who, question.opened + day, None if report is None else np.atleast_1d(report).tolist())
        for number, question in enumerate(played)
        for day, who, report in question.revisions
    )
    revisions = Revisions.of(events, kinds.widths)
    return build_panel(questions, range(forecasters), revisions, over_time=over_time, keep_absent=True)
