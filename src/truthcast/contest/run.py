"""The main job: from forecasts and outcomes to weights, a leaderboard and a consensus."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from truthcast.contest.loading import load_panel
from truthcast.contest.result import Asked, Result
from truthcast.engine.mechanism import Settings
from truthcast.engine.replay import Replay
from truthcast.learners.base import Learner
from truthcast.ledger.marker import is_ledger
from truthcast.questions.panel import Panel
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    from truthcast.io.layout import Layout

PROGRESS_STOPS = 100
LATE_RESOLUTIONS = (
    "Many questions awaited resolution long after their scheduled close, so stakes were sized by when they resolved. "
    "That is truthful only if those dates did not depend on the outcomes. Give expected_at to size them in advance."
)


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
    metaculus: bool = False,
    layout: "Layout | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Weigh the forecasters, and give each question a consensus from what had resolved before it closed.

    A live tournament's ledger is scored by its own rules, except for the settings that you give.

    Args:
        forecasts: A path; a polars or pandas frame; a questions × forecasters array, with NaN for a skip and
            a third axis for options; or a tuple of arrays (question codes, forecaster codes, probabilities).
        outcomes: A path or frame, unless `forecasts` holds them. With arrays, one number for each question:
            1 or 0, the option's position, or NaN while it is open.
        learner: How losses become weights: a name, by default "wsu", or your own `Learner`.
        rate: How fast weights move: a named schedule or a number. By default, the learner's choice.
        rule: "brier" (the default), "log", "spherical", or your own `loss(forecast, outcome)` with values in [0, 1].
        pool: How weighted forecasts become a consensus, by default "calibrated".
        timing: "final" scores the last forecast, "average" each for as long as it stood, and "auto" the
            latter wherever the data and the learner allow.
        drift: How far outcomes move towards the published probability. Wagers settle on the corrected outcome.
        seed: For learners and pools that draw.
        metaculus: Add Metaculus's baseline and peer scores to the leaderboard.
        layout: Column names and other things that a file does not make plain.
        progress: Called with (done, total) as the work goes.

    Raises:
        InputError: For any bad input.

    >>> result = run([[0.9, 0.5], [0.3, 0.6]], [1, 0], rate=0.5, pool="linear")
    >>> result.weights.round(3)
    array([0.564, 0.436])
    """
    chosen = {"learner": learner, "rate": rate, "rule": rule, "pool": pool, "drift": drift, "seed": seed}
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    if is_ledger(forecasts, outcomes):
        from truthcast.contest.live.scoring import run_ledger

        if timing != "auto":
            given["timing"] = timing
        return replace(run_ledger(forecasts, given, progress), metaculus=metaculus)
    settings = Settings(**given)
    if timing == "auto" and not settings.learner_type.over_time:
        timing = "final"
    result = run_panel(load_panel(forecasts, outcomes, timing=timing, layout=layout), settings, progress)
    return replace(result, metaculus=metaculus)


def run_panel(panel: Panel, settings: Settings, progress: Callable[[int, int], None] | None = None) -> Result:
    over_time = panel.history is not None
    if over_time:
        settings.check_over_time()
    replay = Replay(panel, settings)
    for done in replay.play(PROGRESS_STOPS if progress else 1):
        if progress:
            progress(done, replay.schedule.instants)
    table = replay.table
    asked = Asked(
        panel.questions,
        panel.widths,
        panel.options,
        panel.outcomes,
        table.consensus,
        table.losses,
        panel.titles,
    )
    totals, notes = replay.mechanism.records.totals, panel.notes + settings.caveats()
    notes += replay.mechanism.learner.caveats() + (LATE_RESOLUTIONS,) * replay.schedule.by_resolution
    return Result(panel.forecasters, replay.weights(), totals, asked, settings, over_time, notes, panel)
