"""The one builder of a `Panel`. Files, arrays, ledgers and simulations all hand it checked columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Floats, Ints
from truthcast._runtime.sorting import gather, used_codes
from truthcast.questions.chronology import calendar_of, closing_times, last_event
from truthcast.questions.kinds import Kinds
from truthcast.questions.panel import ANNULLED, NO_CODE, UNRESOLVED, History, Label, Panel
from truthcast.questions.revisions import Revisions, counting_revisions, final_forecasts, forecasts_over_time
from truthcast.questions.times import NEVER
from truthcast.questions.weighing import branch_multiplier, check_one_group, group_divisor, taken_branch

Names = Sequence[Hashable | None]


@dataclass(frozen=True, eq=False)
class Questions:
    """Columns with one entry for each question. Those that `Panel` also has mean the same here."""

    names: Sequence[Label]
    kinds: Kinds
    outcomes: Ints
    observed: Floats | None = None
    opened: Ints | None = None
    scheduled: Ints | None = None
    closed: Ints | None = None
    resolved: Ints | None = None
    """In these four, a time that is not known is NEVER."""
    weights: Floats | None = None
    """NaN is 1. If any is above 1, all are divided by the largest."""
    groups: Names | None = None
    series: Names | None = None
    decisions: Names | None = None
    """In these three, None marks a question that belongs to none."""
    chances: Floats | None = None
    """The chance that each branch's action had. NaN throughout a decision that the forecasts could not affect."""
    published: Floats | None = None
    titles: Sequence[str | None] | None = None
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    in_turn: bool = False
    """Whether the order is known to be a chronology, as an array's is, so that no times are needed."""


class Answers(NamedTuple):
    """Forecasts with no times, already laid out as a `Panel` holds them."""

    starts: Ints
    who: Codes | None
    forecasts: Floats


def build_panel(
    questions: Questions,
    forecasters: Sequence[Label],
    forecasts: Revisions | Answers,
    *,
    over_time: bool = False,
    keep_absent: bool = False,
    notes: Sequence[str] = (),
) -> Panel:
    """Decide which forecasts count, the order of events, and how much each question counts.

    To score `over_time`, revisions need times, and each settled question an opening and a later scheduled close.
    A forecaster none of whose revisions count is dropped, unless `keep_absent`.
    """
    said, count = list(notes), len(questions.names)
    groups, decisions = _coded(questions.groups), _coded(questions.decisions)
    questions = _with_other_branches_annulled(questions, decisions)
    calendar, history, times, now = None, None, None, -NEVER
    if not questions.in_turn or isinstance(forecasts, Revisions):
        resolved = np.where(questions.outcomes == UNRESOLVED, NEVER, _times(questions.resolved, count))
        scheduled = _times(questions.scheduled, count)
        closed = closing_times(scheduled, _times(questions.closed, count), resolved, over_time)
        if isinstance(forecasts, Revisions):
            last, history = _counting(questions, forecasts, closed, over_time, said)
            who, times = last.who, last.time
            if not keep_absent:
                forecasters, who = _present(forecasters, who)
            forecasts = Answers(last.starts(count), who, last.forecasts)
        actual = _times(questions.closed, count)
        now = last_event(resolved, actual[actual < scheduled], None if times is None else _made(times, history))
        if not questions.in_turn:
            # A question closes by its schedule only once that time is known to have come.
            still_open = (questions.outcomes == UNRESOLVED) & (actual == NEVER) & (closed > now)
            closed = np.where(still_open, NEVER, closed)
            calendar = calendar_of(questions.outcomes, ~questions.kinds.numeric, closed, resolved, said)
    stated = None if questions.weights is None else np.nan_to_num(questions.weights, nan=1.0)
    importance, nominal = _weights(questions, stated, groups, decisions)
    named = {"group": questions.groups, "series": questions.series, "decision": questions.decisions}
    return Panel(
        questions.names, forecasters, *forecasts, questions.kinds, questions.outcomes, questions.observed,
        calendar=calendar, history=history, times=times, last_event=now, scheduled=questions.scheduled,
        importance=_unless_all_one(importance), nominal=_unless_all_one(nominal),
        stated_weights=_unless_all_one(stated), groups=groups, decisions=decisions, series=_coded(questions.series),
        published=questions.published, titles=questions.titles,
        columns={**{role: names for role, names in named.items() if names is not None}, **questions.columns},
        notes=tuple(said),
    )  # fmt: skip


def _times(times: Ints | None, count: int) -> Ints:
    return np.full(count, NEVER) if times is None else times


def _with_other_branches_annulled(questions: Questions, decisions: Ints | None) -> Questions:
    """Once one branch of a decision has resolved, the others never will, even if their outcomes were left blank."""
    if decisions is None:
        return questions
    outcomes, resolved = questions.outcomes.copy(), _times(questions.resolved, len(decisions)).copy()
    for members in members_of(decisions):
        if len(taken := members[outcomes[members] >= 0]):
            blank = members[outcomes[members] == UNRESOLVED]
            outcomes[blank], resolved[blank] = ANNULLED, resolved[taken[0]]
    return replace(questions, outcomes=outcomes, resolved=resolved)


def _made(times: Ints, history: History | None) -> Ints:
    """When the latest forecasts were really made. One dated at its question's opening may be from before that."""
    if history is None:
        return times
    answered = np.diff(history.starts) > 0
    latest = history.times[history.starts[1:][answered] - 1]
    return latest[latest > history.opened[answered]]


def _counting(
    questions: Questions, revisions: Revisions, closed: Ints, over_time: bool, notes: list[str]
) -> tuple[Revisions, History | None]:
    if not over_time:
        return final_forecasts(revisions, closed, notes), None
    opened, scheduled = _times(questions.opened, len(closed)), _times(questions.scheduled, len(closed))
    # An open question may lack a window. It gets one that starts after everything else.
    undated = (opened == NEVER) | (scheduled == NEVER)
    window = np.where(undated, NEVER - 1, opened), np.where(undated, NEVER, scheduled)
    return forecasts_over_time(counting_revisions(revisions, closed, notes), questions.kinds.widths, *window, closed)


def _present(forecasters: Sequence[Label], who: Codes) -> tuple[Sequence[Label], Codes]:
    present = used_codes(who, len(forecasters))
    if present.all():
        return forecasters, who
    return list(compress(forecasters, present.tolist())), gather(np.cumsum(present, dtype=np.uint32) - 1, who)


def _coded(names: Names | None) -> Ints | None:
    if names is None:
        return None
    distinct = [name for name in dict.fromkeys(names) if name is not None]
    code_of = {None: NO_CODE} | {name: code for code, name in enumerate(distinct)}
    return np.fromiter(map(code_of.__getitem__, names), np.int64, len(names)) if distinct else None


def members_of(codes: Ints | None) -> list[Ints]:
    """The questions that have each code."""
    if codes is None:
        return []
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes == NO_CODE) :]
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _weights(
    questions: Questions, stated: Floats | None, groups: Ints | None, decisions: Ints | None
) -> tuple[Floats | None, Floats | None]:
    """The panel's `importance` and `nominal`."""
    if stated is None and groups is None and decisions is None:
        return None, None
    count = len(questions.names)
    weights = np.ones(count) if stated is None else stated / stated.max(initial=1.0)
    branches, multipliers = np.ones(count), np.ones(count)
    for members in members_of(decisions):
        assert questions.decisions is not None
        name = str(questions.decisions[members[0]])
        check_one_group(name, [] if groups is None else groups[members].tolist())
        chances = None if questions.chances is None else questions.chances[members]
        drawn = None if chances is None or np.isnan(chances).all() else chances.tolist()
        taken = taken_branch(name, (questions.outcomes[members] >= 0).tolist())
        branches[members], multipliers[members] = len(members), branch_multiplier(name, drawn, taken)
    for members in members_of(groups):
        weights[members] /= group_divisor((weights[members] / branches[members]).tolist())
    return weights * multipliers, np.where(multipliers > 0, weights / branches, 0.0)


def _unless_all_one(values: Floats | None) -> Floats | None:
    return None if values is None or (values == 1).all() else values
