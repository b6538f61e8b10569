"""The main job: from forecasts and outcomes to weights, a leaderboard and a consensus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from truthcast.contest import notes
from truthcast.contest.loading import load_panel
from truthcast.contest.question_results import QuestionResults
from truthcast.contest.result import Presentation, Result
from truthcast.engine.replay import Replay
from truthcast.engine.settings import Settings
from truthcast.learners.base import Learner
from truthcast.ledger.marker import is_ledger
from truthcast.questions.kinds import Kind
from truthcast.questions.panel import Label, Panel
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    from truthcast.io.layout import Layout

PROGRESS_STOPS = 100


def run(
    forecasts: Any,
    outcomes: Any = None,
    *,
    learner: str | type[Learner] | None = None,
    rate: str | float | None = None,
    rule: str | Rule | LossFunction | None = None,
    pool: str | None = None,
    timing: str = "auto",
    drift: float = 0.0,
    seed: int = 0,
    rank_by: str = "score",
    by: str | Sequence[str] | None = None,
    baseline: Label | None = None,
    metaculus: bool = False,
    kind: str | Kind | None = None,
    levels: Sequence[float] | None = None,
    layout: "Layout | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Score and weigh the forecasters, and give each question a consensus from what had resolved before it closed.

    A live tournament's ledger is scored by its own rules, except for the settings that you give.

    Args:
        forecasts: A path; a polars or pandas frame; a questions × forecasters array, with NaN for a skip and
            a third axis for options or levels; or a tuple of arrays (question codes, forecaster codes, probabilities).
        outcomes: A path or frame, unless `forecasts` holds them. With arrays, one number for each question:
            1 or 0, the option's position, the number, or NaN while it is open.
        learner: How losses become weights: a name, by default "wsu", or your own `Learner`.
        rate: How fast weights move: a named schedule or a number. By default, the learner's choice.
        rule: "brier" (the default), "log", "spherical", or your own `loss(forecast, outcome)` with values in [0, 1].
        pool: How weighted forecasts become a consensus, by default "calibrated".
        timing: "final" scores the last forecast, "average" each for as long as it stood, and "auto" the
            latter wherever the data and the learner allow.
        drift: How far outcomes move towards the published probability. Wagers settle on the corrected outcome.
        seed: For learners and pools that draw.
        rank_by: The column of the leaderboard that sets the rank.
        by: Columns to split the scores by in `to_dict()` and the report. See also `Result.by`.
        baseline: A forecaster to compare everyone with, in the leaderboard's column `vs_baseline`.
        kind: What the questions are, where the input does not say: "number", "ordered", or a `kind_of(...)`.
        levels: For an array of quantiles, the level of each place on its third axis.
        metaculus: Add Metaculus's baseline and peer scores to the leaderboard.
        layout: Column names and other things that a file does not make plain.
        progress: Called with (done, total) as the work goes.

    Raises:
        InputError: For any bad input.

    >>> result = run([[0.9, 0.5], [0.3, 0.6]], [1, 0], rate=0.5, pool="linear")
    >>> result.weights.round(3)
    array([0.564, 0.436])
    """
    presentation = Presentation(rank_by, by, baseline, metaculus)
    chosen = {"learner": learner, "rate": rate, "rule": rule, "pool": pool, "drift": drift, "seed": seed}
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    if is_ledger(forecasts, outcomes):
        from truthcast.contest.live.inputs import run_inputs

        if timing != "auto":
            given["timing"] = timing
        panel, settings, note = run_inputs(forecasts, given, progress)
        result = run_panel(panel, settings, progress)
        return _presented(replace(result, notes=(note, *result.notes)), presentation)
    settings = Settings(**given)
    if timing == "auto" and not settings.learner_type.over_time:
        timing = "final"
    panel = load_panel(forecasts, outcomes, timing=timing, layout=layout, kind=kind, levels=levels)
    return _presented(run_panel(panel, settings, progress), presentation)


def _presented(result: Result, presentation: Presentation) -> Result:
    """Tables are built when first read, but a misspelt column or baseline is refused now."""
    result = replace(result, presentation=presentation)
    if presentation.rank_by != "score" or presentation.baseline is not None:
        _ = result.leaderboard
    return result


def run_panel(panel: Panel, settings: Settings, progress: Callable[[int, int], None] | None = None) -> Result:
    over_time = panel.history is not None
    if over_time:
        settings.check_over_time()
    replay = Replay(panel, settings)
    for done in replay.play(PROGRESS_STOPS if progress else 1):
        if progress:
            progress(done, replay.schedule.instants)
    table, state = replay.table, replay.state
    asked = QuestionResults(
        panel.questions, panel.kinds, panel.outcomes, panel.observed, table.consensus, table.losses, table.ranges,
        panel.titles,
    )  # fmt: skip
    said = panel.notes + settings.caveats() + state.learner.caveats() + notes.on_panel(panel, asked, settings.drift)
    return Result(
        panel.forecasters, replay.weights(), state.records, asked, settings, over_time, said, panel,
        notes.resolved_early(panel),
    )  # fmt: skip
