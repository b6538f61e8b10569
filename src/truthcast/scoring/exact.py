"""Each forecaster's loss and advantage on each resolved question of a panel.

Losses are rounded to whole points before anything is added up, so sums are exact and no order affects them.
"""

from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type, kernel
from truthcast._runtime.portable import ln
from truthcast.questions.losses import Shapes, losses_of
from truthcast.questions.panel import History, Panel
from truthcast.scoring.drift import correct_for_drift
from truthcast.scoring.over_time import Tally, Timeline, advantage_over_time, timeline_of
from truthcast.scoring.rules import LOG_FLOOR, BoundedLog, Rule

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


class PortableLog(BoundedLog):
    """`BoundedLog`, with a logarithm whose every bit is the same on all machines."""

    @kernel
    def term(self, chance: Any) -> Any:
        return ln(1 + chance / LOG_FLOOR)

    @kernel
    def combine(self, hit: Any, rest: Any) -> Any:
        shortfall = (1 + LOG_FLOOR) * ln((1 + LOG_FLOOR) / (hit + LOG_FLOOR)) - LOG_FLOOR * rest
        return np.maximum(shortfall, 0.0) / self.term(1.0)


class _Rows(NamedTuple):
    """The forecasts of a panel, or the revisions of its history."""

    starts: Ints
    cells: Ints
    forecasts: Floats
    shapes: Shapes
    happened: Floats


class _Scratch(NamedTuple):
    stakes: Floats
    until: Ints
    tally: Tally


def earnings(panel: Panel, rule: Rule, *, of_others: bool, closing_share: float) -> Earnings:
    """`of_others` and `closing_share` are as in `advantage_over_time`."""
    return earnings_from(panel, losses_in_points(panel, rule), of_others=of_others, closing_share=closing_share)


def losses_in_points(panel: Panel, rule: Rule, drift: float = 0.0) -> Floats:
    """The loss of each of the panel's forecasts or, over time, of each revision. A withdrawal's is NaN.

    A `drift` is corrected for on each yes/no question that has a published chance.
    """
    source = panel.history or panel
    rows = _Rows(source.starts, source.cells, source.forecasts, panel.kinds.shapes, panel.happened)
    losses = np.zeros(source.starts[-1])
    rule = PortableLog() if type(rule) is BoundedLog else rule
    steps, ours = len(source.forecasts), is_kernel_type(type(rule))
    (_SCORE.sized(steps, rule.name) if ours else _SCORE.interpreted)(rule, rows, losses)
    if drift and panel.published is not None:
        correct = _CORRECT.sized(3 * steps, rule.name) if ours else _CORRECT.interpreted
        published = np.where(panel.kinds.yes_no, panel.published, np.nan)
        correct(rule, rows, published, drift, losses, np.empty(np.diff(rows.starts).max()))
    return np.rint(np.multiply(losses, POINTS, out=losses), out=losses)


def earnings_from(panel: Panel, losses: Floats, *, of_others: bool, closing_share: float) -> Earnings:
    """`losses` are those of `losses_in_points`."""
    history, seats = panel.history, int(panel.sizes.max(initial=0))
    scratch = _Scratch(np.ones(seats), np.empty(seats, np.int64), Tally.blank(seats))
    earned = Earnings(*np.zeros((3, panel.starts[-1])))
    earn = _EARN.sized(len(losses) * (1 if history is None else 3), history is None)
    earn(panel.starts, panel.outcomes, history, losses, of_others, closing_share, scratch, earned)
    return earned


def _score(rule: Rule, rows: _Rows, losses: Floats) -> None:
    for question, outcome in enumerate(rows.happened):
        if outcome == outcome:
            forecasts = rows.forecasts[rows.cells[question] : rows.cells[question + 1]]
            own = losses[rows.starts[question] : rows.starts[question + 1]]
            losses_of(rule, rows.shapes.shape_of(question), forecasts, outcome, own)


def _correct(rule: Rule, rows: _Rows, published: Floats, drift: float, losses: Floats, spare: Floats) -> None:
    for question, outcome in enumerate(rows.happened):
        shape, chance = rows.shapes.shape_of(question), published[question : question + 1]
        if outcome == outcome and chance[0] == chance[0]:
            forecasts = rows.forecasts[rows.cells[question] : rows.cells[question + 1]]
            own = losses[rows.starts[question] : rows.starts[question + 1]]
            correct_for_drift(rule, shape, forecasts, chance, drift, own, spare[: len(own)])


@kernel
def _earn_at_close(losses: Floats, of_others: bool, row: Earnings) -> None:
    count, total = len(losses), 0
    for seat in range(count):
        row.loss[seat] = losses[seat]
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
        row.advantage[seat], row.coverage[seat] = scratch.tally.advantage[seat], scratch.tally.coverage[seat]
        scratch.until[seat] = timeline.ended
    for revision in range(len(losses) - 1, -1, -1):
        owner, since = timeline.seats[revision], min(timeline.times[revision], timeline.ended)
        if losses[revision] == losses[revision]:
            stood = (scratch.until[owner] - since) / (timeline.scheduled - timeline.opened)
            row.loss[owner] += stood * losses[revision]
        scratch.until[owner] = since


def _earn(
    starts: Ints,
    outcomes: Ints,
    history: History | None,
    losses: Floats,
    of_others: bool,
    closing_share: float,
    scratch: _Scratch,
    earned: Earnings,
) -> None:
    for question in range(len(outcomes)):
        if outcomes[question] < 0:
            continue
        first, last = starts[question], starts[question + 1]
        row = Earnings(earned.loss[first:last], earned.advantage[first:last], earned.coverage[first:last])
        if history is None:
            _earn_at_close(losses[first:last], of_others, row)
        else:
            revised = losses[history.starts[question] : history.starts[question + 1]]
            _earn_over_time(timeline_of(history, question), revised, of_others, closing_share, scratch, row)


_SCORE = Loop(_score, exact=True, compile_seconds=1.0)
_CORRECT = Loop(_correct, exact=True)
_EARN = Loop(_earn, exact=True)
