"""Each forecaster's loss and advantage on each resolved question of a panel.

Losses are rounded to whole points before anything is added up, so sums are exact and no order affects them.
"""

from typing import NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type, kernel
from truthcast.questions.panel import History, Panel
from truthcast.scoring.logarithms import PortableLog
from truthcast.scoring.over_time import ADVANTAGE, COVERAGE, TALLY_ROWS, Timeline, advantage_over_time, timeline_of
from truthcast.scoring.rules import BoundedLog, Rule

POINTS = 10**12
"""To a loss of 1. The Brier loss of a forecast with up to six decimals is a whole number of them."""


class Earnings(NamedTuple):
    """One entry for each of `panel.codes()`, 0 unless the question resolved. Question weights are not applied."""

    loss: Floats
    """In points. Over time, its integral divided by the scheduled window."""
    advantage: Floats
    """In points: the mean loss of those who answered, or of the others, less one's own."""
    coverage: Floats
    """The share of the scheduled window for which a forecast stood; 1 when only the last forecast counts."""


class _Rows(NamedTuple):
    starts: Ints
    cells: Ints
    forecasts: Floats
    widths: Ints
    outcomes: Ints


class _Scratch(NamedTuple):
    losses: Floats
    stakes: Floats
    until: Ints
    tally: Floats


def earnings(panel: Panel, rule: Rule, *, of_others: bool, closing_share: float) -> Earnings:
    """`of_others` and `closing_share` are as in `advantage_over_time`."""
    history, seats = panel.history, int(panel.sizes.max(initial=0))
    revisions = 0 if history is None else np.diff(history.starts).max(initial=0)
    scratch = _Scratch(np.empty(revisions), np.ones(seats), np.empty(seats, np.int64), np.empty((TALLY_ROWS, seats)))
    rows = _Rows(panel.starts, panel.cells, panel.forecasts, panel.widths, panel.outcomes)
    earned = Earnings(*np.zeros((3, panel.starts[-1])))
    rule = PortableLog() if type(rule) is BoundedLog else rule
    steps = len(panel.forecasts) if history is None else 3 * len(history.forecasts)
    earn = _EARN.sized(steps) if is_kernel_type(type(rule)) else _EARN.interpreted
    earn(rule, rows, history, of_others, closing_share, scratch, earned)
    return earned


@kernel
def _score_in_points(rule: Rule, forecasts: Floats, width: int, outcome: int, losses: Floats) -> None:
    rule.score(forecasts, width, outcome, losses)
    for entry in range(len(losses)):
        losses[entry] = np.rint(losses[entry] * POINTS)


@kernel
def _earn_at_close(of_others: bool, row: Earnings) -> None:
    count, total = len(row.loss), 0
    for seat in range(count):
        total += int(row.loss[seat])
    for seat in range(count):
        row.coverage[seat] = 1.0
        if count > 1:
            row.advantage[seat] = float(total - count * int(row.loss[seat])) / (count - of_others)


@kernel
def _earn_over_time(
    timeline: Timeline, losses: Floats, of_others: bool, closing_share: float, scratch: _Scratch, row: Earnings
) -> None:
    advantage_over_time(timeline, losses, scratch.stakes[: len(row.loss)], of_others, closing_share, scratch.tally)
    for seat in range(len(row.loss)):
        row.advantage[seat], row.coverage[seat] = scratch.tally[ADVANTAGE, seat], scratch.tally[COVERAGE, seat]
        scratch.until[seat] = timeline.ended
    for revision in range(len(losses) - 1, -1, -1):
        owner, since = timeline.seats[revision], min(timeline.times[revision], timeline.ended)
        if losses[revision] == losses[revision]:
            stood = (scratch.until[owner] - since) / (timeline.scheduled - timeline.opened)
            row.loss[owner] += stood * losses[revision]
        scratch.until[owner] = since


def _earn(
    rule: Rule,
    rows: _Rows,
    history: History | None,
    of_others: bool,
    closing_share: float,
    scratch: _Scratch,
    earned: Earnings,
) -> None:
    for question in range(len(rows.outcomes)):
        first, last = rows.starts[question], rows.starts[question + 1]
        width, outcome = rows.widths[question], rows.outcomes[question]
        if outcome < 0:
            continue
        row = Earnings(earned.loss[first:last], earned.advantage[first:last], earned.coverage[first:last])
        if history is None:
            forecasts = rows.forecasts[rows.cells[question] : rows.cells[question + 1]]
            _score_in_points(rule, forecasts, width, outcome, row.loss)
            _earn_at_close(of_others, row)
        else:
            timeline = timeline_of(history, question)
            losses = scratch.losses[: len(timeline.times)]
            _score_in_points(rule, timeline.forecasts, width, outcome, losses)
            _earn_over_time(timeline, losses, of_others, closing_share, scratch, row)


_EARN = Loop(_earn, exact=True)
