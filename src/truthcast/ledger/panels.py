"""A ledger as the `Panel` that `run` and `prize` read."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Ints
from truthcast.ledger.contents import Ledger
from truthcast.ledger.records import LedgerQuestion, Member
from truthcast.ledger.state import State
from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kinds, Number
from truthcast.questions.panel import ANNULLED, UNRESOLVED, Label, Panel
from truthcast.questions.revisions import Revisions
from truthcast.questions.times import NEVER

_LEFT_OUT = -1


def panel_of(ledger: Ledger, over_time: bool | None = None, only: Collection[str] | None = None) -> Panel:
    """Names, closes and outcomes are as last mended. It holds no sealed forecast, and none by anyone excluded.

    `only` leaves out the forecasts on all other questions.
    """
    state = ledger.state
    asked, members = list(state.questions.values()), sorted(state.competitors(), key=lambda member: member.name)
    hidden = state.sealed_questions() | (set() if only is None else state.questions.keys() - only)
    return build_panel(
        _questions(state, asked),
        [member.name for member in members],
        _revisions(ledger, asked, members, hidden),
        over_time=state.over_time if over_time is None else over_time,
        keep_absent=True,
    )


def chances_of(state: State, decision: str) -> dict[Label, float] | None:
    """The chance that each branch's action had, or None if the forecasts could not affect it or it is not known."""
    asked = state.decisions[decision]
    if asked.choice == "sealed" or asked.decided is None:
        return None
    chances = asked.decided.get("chances", {asked.decided["action"]: 1.0})
    return {branch: chances.get(action, 0.0) for action, branch in asked.branches.items()}


def _questions(state: State, asked: list[LedgerQuestion]) -> Questions:
    def times(of: Callable[[LedgerQuestion], int | None]) -> Ints:
        return np.array([NEVER if (time := of(one)) is None else time for one in asked], np.int64)

    def unless_empty(column: list[Any]) -> Any:
        return None if column.count(None) == len(column) else column

    def numbers(column: list[Any]) -> Any:
        return unless_empty(column) and np.array(column, np.float64)

    read = [None if one.outcome is None else one.kind.read_outcome(one.outcome) for one in asked]
    kinds = Kinds.of(one.kind for one in asked)
    return Questions(
        names=[one.id for one in asked],
        kinds=kinds,
        outcomes=np.array(list(map(_outcome_code, asked, read)), np.int64),
        observed=np.where(kinds.numeric, np.array(read, np.float64), np.nan) if kinds.has_numbers else None,
        opened=times(lambda one: one.opened_at),
        scheduled=times(lambda one: one.closes_at),
        closed=times(lambda one: one.closed_at),
        resolved=times(lambda one: one.settled_at),
        weights=np.array([one.weight for one in asked], np.float64),
        groups=unless_empty([one.group for one in asked]),
        series=unless_empty([one.series for one in asked]),
        decisions=unless_empty([one.decision for one in asked]),
        chances=numbers([one.decision and (chances_of(state, one.decision) or {}).get(one.id) for one in asked]),
        published=numbers([one.published for one in asked]),
        titles=[one.title for one in asked],
    )


def _outcome_code(question: LedgerQuestion, read: float | None) -> int:
    if read is None:
        return UNRESOLVED if question.settled_at is None else ANNULLED
    return 0 if isinstance(question.kind, Number) else int(read)


def _revisions(ledger: Ledger, asked: list[LedgerQuestion], members: list[Member], hidden: set[str]) -> Revisions:
    state, log = ledger.state, ledger.forecasts
    row_of, column_of = np.full(state.asked, _LEFT_OUT), np.full(len(state.roster) + 1, _LEFT_OUT)
    for row, question in enumerate(asked):
        row_of[question.number] = _LEFT_OUT if question.id in hidden else row
    column_of[[member.id for member in members]] = range(len(members))
    rows, columns = row_of[np.array(log.questions)], column_of[np.array(log.forecasters)]
    kept = np.flatnonzero((rows != _LEFT_OUT) & (columns != _LEFT_OUT))
    # The log is in order of time, which a stable sort keeps within each question and forecaster.
    order = kept[np.argsort(rows[kept] * len(members) + columns[kept], kind="stable")]
    cells = None if len(log.values) == len(log.times) else np.array(log.cells)
    whole = Revisions(
        rows.astype(np.uint32), columns.astype(np.uint32), np.array(log.times), np.array(log.values), cells
    )
    return whole.take(order)
