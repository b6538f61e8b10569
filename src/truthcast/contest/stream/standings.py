"""A stream's results as they stand."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.contest import notes
from truthcast.contest.question_results import QuestionResults
from truthcast.contest.result import Presentation, Result
from truthcast.contest.stream.state import StreamState
from truthcast.engine.records import Records
from truthcast.engine.replay import shares
from truthcast.questions.kinds import Kinds
from truthcast.questions.panel import Label
from truthcast.questions.question import RANGE
from truthcast.questions.times import NEVER

if TYPE_CHECKING:
    import polars as pl


def of_forecasters(stream: StreamState) -> tuple[list[Label], Floats, Records]:
    """Everyone with a forecast that counts or may yet count, with their shares of the weight and their records."""
    engine, _ = stream.as_it_stands()
    listed = set(engine.listed)
    for question in stream.unsettled.values():
        if len(listed) == len(engine.codes):
            break
        if question.closed == NEVER:
            listed.update(question.standing, (name for name, _, _ in question.revisions))
    names = [name for name in engine.codes if name in listed]
    codes = engine.codes_of(names)
    return names, shares(engine.state, codes), engine.state.records.of(codes)


def leaderboard_of(stream: StreamState) -> "pl.DataFrame":
    from truthcast.contest.leaderboard import leaderboard

    has_scores = stream.why_no_scores is None
    return leaderboard(*of_forecasters(stream), bool(stream.over_time), stream.rank_by, has_scores=has_scores)


def check_rank_by(stream: StreamState) -> None:
    """Refuse a column that the leaderboard will not have. Until the first question, it may yet go over time."""
    leaderboard_of(replace(stream, over_time=stream.over_time is not False))


def notes_of(stream: StreamState) -> tuple[str, ...]:
    engine, _ = stream.as_it_stands()
    return (
        *engine.settings.caveats(),
        *engine.state.learner.caveats(),
        *filter(None, [stream.why_no_scores]),
        *notes.on_early_resolutions(len(stream.early)),
        *notes.on_closes(0 if stream.over_time else stream.closed_by_outcome),
    )


def result_of(stream: StreamState) -> Result:
    rows = stream.rows(list(stream.questions.values()))
    kinds, ranges = Kinds.of(row.kind for row in rows), np.full(len(rows), np.nan, RANGE)
    for number in np.flatnonzero(kinds.numeric).tolist():
        ranges[number] = tuple(rows[number].scored.range) or np.nan
    asked = QuestionResults(
        names=list(stream.questions),
        kinds=kinds,
        outcomes=np.array([row.outcome for row in rows], np.int64),
        observed=np.array([row.observed for row in rows]) if kinds.has_numbers else None,
        consensus=np.array([value for row in rows for value in row.scored.consensus]),
        losses=np.array([row.scored.loss for row in rows]),
        ranges=ranges,
        titles=[row.title for row in rows] if any(row.title for row in rows) else None,
    )
    settings = stream.engine.settings
    return Result(
        *of_forecasters(stream), asked, settings, bool(stream.over_time),
        notes=notes_of(stream) + notes.on_numbers(asked, settings.drift), resolved_early=len(stream.early),
        presentation=Presentation(stream.rank_by), has_scores=stream.why_no_scores is None,
    )  # fmt: skip
