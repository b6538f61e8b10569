"""Caveats about a result. Each is given only where it applies."""

import numpy as np

from truthcast._runtime.arrays import Bools, Ints
from truthcast._runtime.wording import counted, listed
from truthcast.contest.question_results import QuestionResults
from truthcast.pools.ranges import SOURCES
from truthcast.questions.panel import UNRESOLVED, Panel
from truthcast.questions.times import NEVER

LITTLE_OF_THE_RANGE = 0.1


def resolved_early(panel: Panel) -> int:
    """How many questions resolved whose scheduled close had not come by the last event on file."""
    if panel.scheduled is None or panel.last_event == -NEVER:
        return 0
    return int(
        np.count_nonzero((panel.outcomes >= 0) & (panel.scheduled > panel.last_event) & (panel.scheduled < NEVER))
    )


def on_panel(panel: Panel, asked: QuestionResults, drift: float) -> tuple[str, ...]:
    early = resolved_early(panel) if (panel.outcomes == UNRESOLVED).any() else 0
    on_timing = on_early_resolutions(early) + on_closes(closed_by_outcome(panel))
    return on_timing + on_numbers(asked, drift) + on_wide_ranges(panel)


def on_early_resolutions(count: int) -> tuple[str, ...]:
    note = (
        f"{counted(count, 'question')} resolved before a scheduled close that is still to come. Until those closes "
        "have passed, the leaderboard flatters whoever says YES. Prizes leave such questions out."
    )
    return (note,) if count else ()


def on_closes(count: int) -> tuple[str, ...]:
    note = (
        f"Only last forecasts are scored, and {counted(count, 'question')} took forecasts until the outcome was "
        "known. If an outcome can end a question early, that pays for exaggerating. To prevent it, score "
        "forecasts over time, which needs each question's opening and scheduled close."
    )
    return (note,) if count else ()


def closed_by_outcome(panel: Panel) -> int:
    if panel.history is not None or panel.times is None or panel.calendar is None:
        return 0
    closed, resolved = panel.calendar
    by_outcome = (panel.outcomes >= 0) & (panel.sizes > 0) & (closed == resolved)
    return int(np.count_nonzero(by_outcome & (closed < (NEVER if panel.scheduled is None else panel.scheduled))))


def on_numbers(asked: QuestionResults, drift: float) -> tuple[str, ...]:
    uncorrected = "Numbers and dates are not corrected for drift, which needs published chances."
    return on_ranges(asked) + ((uncorrected,) if drift and asked.kinds.has_numbers else ())


def on_ranges(asked: QuestionResults) -> tuple[str, ...]:
    if not asked.kinds.has_numbers:
        return ()
    shapes, said = asked.kinds.shapes, []
    declared = ~np.isnan(shapes.lows[shapes.codes])
    counts = {words: int(np.sum(~declared & (asked.ranges["source"] == code))) for code, words in SOURCES.items()}
    if taken := [f"from {words} for {counted(count, 'question')}" for words, count in counts.items() if count]:
        said.append(
            f"No range was declared, so one was taken {' and '.join(taken)}. Honesty is exactly best, and a prize can "
            "be paid, only with a range: give low and high."
        )
    return tuple(said)


def on_wide_ranges(panel: Panel, among: Bools | bool = True) -> tuple[str, ...]:
    if not panel.kinds.has_numbers:
        return ()
    shapes = panel.kinds.shapes
    wide = _too_wide(panel, np.flatnonzero(~np.isnan(shapes.lows[shapes.codes]) & (panel.sizes > 1) & among))
    note = (
        f"On {counted(len(wide), 'question')} the forecasts fill less than a tenth of the range "
        f"({listed(panel.titles_of(wide))}). A range five times too wide makes a question count a fifth as much."
    )
    return (note,) if len(wide) else ()


def _too_wide(panel: Panel, questions: Ints) -> Ints:
    """Those of these questions on which all the forecasts together cover little of the declared range."""
    if not len(questions):
        return questions
    shapes, ends = panel.kinds.shapes, np.column_stack([panel.cells[questions], panel.cells[questions + 1]]).ravel()
    ends, codes = ends[ends < len(panel.forecasts)], shapes.codes[questions]
    # `ends` holds each question's first and last cell in turn, so every other stretch is a gap between questions.
    spans = np.array([extreme.reduceat(panel.forecasts, ends)[::2] for extreme in (np.minimum, np.maximum)])
    ranges, logs = np.array([shapes.lows[codes], shapes.highs[codes]]), shapes.logs[codes] != 0
    filled, whole = (
        np.diff(np.where(logs, np.log1p(np.maximum(pair, 0)), pair), axis=0)[0] for pair in (spans, ranges)
    )
    return questions[filled < LITTLE_OF_THE_RANGE * whole]  # type: ignore[no-any-return]
