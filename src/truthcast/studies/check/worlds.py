"""The ways in which a small contest can turn out, each as the panel that would be recorded."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.questions.panel import NEVER, Calendar, History, Panel, offsets
from truthcast.studies.check.verdict import Report

Forecasts: TypeAlias = Sequence[Report | None]
"""One for each forecaster, the liar first. None is a skip."""

LIAR = 0
BLANK = -1.0
"""Stands in a panel wherever the report being judged will go."""


class Revision(NamedTuple):
    time: int
    forecaster: int
    report: Report | None
    """None withdraws."""


class Played(NamedTuple):
    """One question as it turned out. It opened at time 0."""

    revisions: Sequence[Revision]
    outcome: int
    closed: int
    resolved: int
    scheduled: int = NEVER


class World(NamedTuple):
    questions: Sequence[Played]
    chances: Sequence[float]
    """For each question, the liar's chance that it turns out this way, given those listed before it."""


def all_at_once(forecasts: Forecasts) -> list[Revision]:
    return [Revision(0, who, report) for who, report in enumerate(forecasts) if report is not None]


def panel_of(questions: Sequence[Played], forecasters: int, over_time: bool = False) -> Panel:
    counted = [_until_close(question) for question in questions]
    rows = [_row(revisions, over_time) for revisions in counted]
    widths = [np.array(revisions[0].report).size for revisions in counted]
    closed, resolved = np.array([(question.closed, question.resolved) for question in questions]).T.copy()
    return Panel(
        questions=range(len(questions)),
        forecasters=range(forecasters),
        starts=offsets(np.array([len(row) for row in rows])),
        who=np.array([who for row in rows for who in row], np.uint32),
        forecasts=_flat([list(row.values()) for row in rows], widths),
        widths=np.array(widths),
        outcomes=np.array([question.outcome for question in questions]),
        options={number: tuple(map(str, range(width))) for number, width in enumerate(widths) if width > 1},
        calendar=Calendar(closed, resolved),
        history=_history(questions, counted, rows, widths) if over_time else None,
    )


def _until_close(question: Played) -> list[Revision]:
    in_time = (revision for revision in question.revisions if revision.time <= question.closed)
    return sorted(in_time, key=lambda revision: revision.time)


def _row(revisions: Sequence[Revision], over_time: bool) -> dict[int, Report | None]:
    """Each forecaster's last forecast. Those who withdrew come last over time, and otherwise not at all."""
    standing = {who: report for _, who, report in revisions}
    last = {who: report for _, who, report in revisions if report is not None}
    seated = sorted(last, key=lambda who: (standing[who] is None, who))
    return {who: last[who] for who in seated if over_time or standing[who] is not None}


def _flat(rows: Sequence[Forecasts], widths: Sequence[int]) -> Floats:
    pairs = ((report, width) for row, width in zip(rows, widths, strict=True) for report in row)
    return np.concatenate([np.full(width, np.nan if report is None else report) for report, width in pairs])


def _history(
    questions: Sequence[Played],
    counted: Sequence[Sequence[Revision]],
    rows: Sequence[dict[int, Report | None]],
    widths: Sequence[int],
) -> History:
    sizes = np.array([len(revisions) for revisions in counted])
    seats = [list(row).index(who) for row, revisions in zip(rows, counted, strict=True) for _, who, _ in revisions]
    return History(
        starts=offsets(sizes),
        cells=offsets(sizes * widths),
        seats=np.array(seats, np.uint32),
        times=np.array([revision.time for revisions in counted for revision in revisions]),
        forecasts=_flat([[revision.report for revision in revisions] for revisions in counted], widths),
        opened=np.zeros(len(questions), np.int64),
        scheduled=np.array([question.scheduled for question in questions]),
        ended=np.array([question.closed for question in questions]),
        standing=np.array([len(_row(revisions, over_time=False)) for revisions in counted]),
    )
