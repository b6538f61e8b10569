"""What could each forecaster in a real contest have gained? Their forecasts are taken as their beliefs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast.engine import steps
from truthcast.engine.records import SEEN
from truthcast.engine.replay import Replay
from truthcast.errors import InputError
from truthcast.learners.base import Horizon
from truthcast.questions.panel import Panel
from truthcast.questions.question import Some
from truthcast.studies.check.expectation import branched
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.responding import TRIALS, NextShare, blank_question, next_share, respond
from truthcast.studies.check.verdict import Report, Verdict

COMPILED_STEPS, PLAIN_STEPS = 500_000_000, 2_000_000
"""The work after which a default search checks only some of each forecaster's forecasts."""


@dataclass(frozen=True)
class Hindsight(Verdict):
    """The most profitable lie in a contest, and a row for each forecaster, largest total gain first."""

    forecasters: tuple[dict[str, Any], ...] = ()
    notes: tuple[str, ...] = ()


class _Checked(NamedTuple):
    forecaster: int
    question: int
    belief: Report
    best_report: Report
    gain: float


def check_contest(
    panel: Panel, tested: MechanismUnderTest, limit: int | None, progress: Callable[[int, int], None] | None
) -> Hindsight:
    """Check at most `limit` forecasts by each forecaster, evenly spread."""
    replay = Replay(panel, tested.settings)
    closed = replay.schedule.closing.subjects
    if not len(closed):
        raise InputError("No question with a forecast has closed, so there is nothing to check. Give the outcomes.")
    if tested.response is not None and panel.options:
        raise InputError("A response moves the chance of YES, and some of these questions are multiple choice.")
    plain = not is_kernel_type(type(replay.mechanism.learner))
    if plain:
        horizon = Horizon(len(closed), len(panel.forecasters))
        replays = (Replay(panel, tested.settings, tested.start(horizon, reseed)) for reseed in (0, 1))
        remedy = "Check it without data, where the situations are small."
        tested.require_exact([again.finish().weights() for again in replays], remedy)
    costs = _costs(panel, tested, closed)
    budget = PLAIN_STEPS if plain or not is_kernel_type(type(replay.mechanism.rule)) else COMPILED_STEPS
    chosen = _spread(panel, costs > 0, limit or _affordable_limit(panel, costs, budget))
    # This loop is slow to compile, so it must save more than most before that pays.
    run = replay.mechanism.runner(_RESPOND, int(costs[chosen].sum()) // 8)
    checked = list(_each_forecast(replay, tested, chosen, run, progress))
    searched = (
        f"Searched {len(checked):,} of the {np.count_nonzero(costs):,} last forecasts on closed questions, each "
        "taken as a belief and valued one question ahead from the weights at its close, by exact expectation."
    )
    return _summary(panel, checked, searched)


def _costs(panel: Panel, tested: MechanismUnderTest, closed: Ints) -> Ints:
    """For each forecast, the steps needed to check it; 0 if its question is still open."""
    cases = panel.widths * np.maximum(panel.widths, 2) * (panel.sizes if tested.enumerates_draws else 1)
    steps_each = TRIALS * cases * (10 + panel.sizes + len(panel.forecasters) // 4)
    return np.repeat(steps_each * np.isin(np.arange(len(cases)), closed), panel.sizes)


def _affordable_limit(panel: Panel, costs: Ints, budget: int) -> int:
    counts, totals = np.bincount(panel.codes(), costs > 0), np.bincount(panel.codes(), costs)
    limit = int(counts.max())
    while limit > 1 and totals @ np.minimum(limit / np.maximum(counts, 1), 1) > budget:
        limit = limit * 3 // 4
    return limit


def _spread(panel: Panel, eligible: Bools, limit: int) -> Bools:
    """Mark up to `limit` of each forecaster's eligible forecasts, at even intervals and ending with the last."""
    places = np.flatnonzero(eligible)
    places = places[np.argsort(panel.codes()[places], kind="stable")]
    _, firsts, counts = np.unique(panel.codes()[places], return_index=True, return_counts=True)
    turn, count = np.arange(len(places)) - np.repeat(firsts, counts), np.repeat(counts, counts)
    limit = min(limit, int(counts.max()))
    chosen = np.zeros(len(eligible), bool)
    chosen[places] = (turn + 1) * limit // count > turn * limit // count
    return chosen


def _each_forecast(
    replay: Replay,
    tested: MechanismUnderTest,
    chosen: Bools,
    run: Callable[..., None],
    progress: Callable[[int, int], None] | None,
) -> Iterator[_Checked]:
    panel, schedule, codes = replay.panel, replay.schedule, replay.panel.codes()
    playing = replay.play(schedule.instants)
    for instant in range(schedule.instants):
        closing = schedule.closing.subjects[schedule.closing.starts[instant] : schedule.closing.starts[instant + 1]]
        mechanism, questions = branched(replay.mechanism), {}
        for number in closing.tolist():
            who = Some(codes[panel.starts[number] : panel.starts[number + 1]])
            reports = panel.forecasts[panel.cells[number] : panel.cells[number + 1]].copy()
            importance = 1.0 if panel.importance is None else float(panel.importance[number])
            questions[number] = blank_question(mechanism, who, reports, int(panel.widths[number]), importance)
            steps.admit(mechanism, questions[number])
        seen = Some(np.flatnonzero(mechanism.records.totals[SEEN]).astype(np.uint32))
        for number, question in questions.items():
            seats = np.flatnonzero(chosen[panel.starts[number] : panel.starts[number + 1]])
            if len(seats):
                share = next_share(tested, mechanism, question, seen, int(schedule.overlap[number]), len(closing))
                yield from _one_question(share, number, seats, run)
        done = next(playing)
        if progress:
            progress(done, schedule.instants)


def _one_question(share: NextShare, number: int, seats: Ints, run: Callable[..., None]) -> Iterator[_Checked]:
    who, width = share.question.who.codes[seats], share.question.width  # type: ignore[union-attr]
    best, gains = np.empty((len(seats), width)), np.empty(len(seats))
    run(share, seats, np.searchsorted(share.everyone.codes, who), best, gains)
    beliefs = share.question.forecasts.reshape(-1, width)[seats]
    told = (rows.tolist() if width > 1 else rows[:, 0].tolist() for rows in (beliefs, best))
    return map(_Checked, who.tolist(), [number] * len(seats), *told, gains.tolist())


def _respond_each(share: NextShare, seats: Ints, places: Ints, best: Floats, gains: Floats) -> None:
    for index in range(len(seats)):
        gains[index] = respond(share, seats[index], places[index], best[index], False)


def _summary(panel: Panel, checked: list[_Checked], searched: str) -> Hindsight:
    by_forecaster: dict[int, list[_Checked]] = {}
    for forecast in checked:
        by_forecaster.setdefault(forecast.forecaster, []).append(forecast)
    rows = sorted((_row(panel, own) for own in by_forecaster.values()), key=lambda row: -row["total_gain"])
    top = max(rows, key=lambda row: row["gain"])
    scenario = {"forecaster": top["forecaster"], "question": top["question"]}
    truthful = not top["gain"]
    story = () if truthful else (f"That is the forecast by {top['forecaster']} on the question {top['question']}.",)
    return Hindsight(
        truthful, top["belief"], top["best_report"], top["gain"], searched, story, scenario, tuple(rows), panel.notes
    )


def _row(panel: Panel, own: list[_Checked]) -> dict[str, Any]:
    best = max(own, key=lambda forecast: forecast.gain)
    return {
        "forecaster": panel.forecasters[best.forecaster],
        "checked": len(own),
        "lies": sum(forecast.gain > 0 for forecast in own),
        "total_gain": sum(forecast.gain for forecast in own),
        "question": panel.questions[best.question],
        "belief": best.belief,
        "best_report": best.best_report,
        "gain": best.gain,
    }


_RESPOND = Loop(_respond_each)
