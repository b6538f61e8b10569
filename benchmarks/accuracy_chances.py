"""The accuracy of the default consensus on chances, as its Brier loss over the plain mean's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
from accuracy_tools import Priors, left_out, print_by_set, print_table, variations, without

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.engine.replay import Replay
from truthcast.engine.settings import Settings
from truthcast.pools.calibrated import Calibrated
from truthcast.pools.features import PRIORS
from truthcast.pools.regression import Prior
from truthcast.questions.panel import UNRESOLVED, Calendar, Panel
from truthcast.questions.times import NEVER

YES_NO = (
    "forecastbench_supers", "llm_metaculus_2025", "predictionbook", "replication_surveys", "replicats",
    "solar_flares_c1", "solar_flares_m1", "squiggle_afl",
)  # fmt: skip
SETS = (*YES_NO, "flusight_trend", "gjp_first_week")
METHODS = {
    "Median": (None, "median"),
    "Weighted mean": ("wsu", "linear"),
    "Equal weights": ("equal", "calibrated"),
    "MLpol, linear": ("mlpol", "linear"),
    "MLpol, calibrated": ("mlpol", "calibrated"),
    "Default": ("wsu", "calibrated"),
}
TRENDS = "large_decrease|decrease|stable|increase|large_increase"
RATE = Settings().named_rate
WINDOW = 50
REPEATS = 20


def total_losses(panel: Panel, rate: str = RATE, priors: Priors = PRIORS) -> tuple[float, float]:
    """The calibrated pool's Brier loss, and the plain mean's."""
    settings = Settings(rate=rate)
    state = settings.start(None).grown(len(panel.forecasters))._replace(pool=Calibrated.start(priors))
    return float(np.nansum(Replay(panel, settings, state).finish().table.losses)), plain_loss(panel)


@cache
def plain_loss(panel: Panel) -> float:
    return float(np.nansum(truthcast.run(panel).baseline_losses["mean"]))


def ratio(panel: Panel, rate: str = RATE, priors: Priors = PRIORS) -> float:
    return pooled([total_losses(panel, rate, priors)])


def pooled(totals: Sequence[tuple[float, float]]) -> float:
    return float(np.divide(*np.sum(totals, axis=0)))


def resolution_times(panel: Panel) -> np.ndarray:
    return np.arange(len(panel.questions)) if panel.calendar is None else panel.calendar.resolved


def backwards(panel: Panel) -> Panel:
    times = np.where(panel.outcomes == UNRESOLVED, NEVER, -resolution_times(panel))
    return replace(panel, calendar=Calendar(times, times))


def windows(panel: Panel) -> Iterator[Panel]:
    """Short contests: each run of WINDOW consecutive questions, started afresh."""
    times = resolution_times(panel)
    order = np.argsort(times, kind="stable")
    for chosen in np.array_split(order, max(len(order) // WINDOW, 1)):
        inside = np.isin(np.arange(len(order)), chosen)
        kept = np.where(inside, times, NEVER)
        yield replace(panel, outcomes=np.where(inside, panel.outcomes, UNRESOLVED), calendar=Calendar(kept, kept))


def synthetic_crowds(questions: int, seed: int) -> Iterator[tuple[str, Panel]]:
    """Fifteen forecasters, who report log-odds."""
    random = np.random.default_rng(seed)
    truth, shared, own = (random.normal(size=(questions, columns)) for columns in (1, 1, 15))
    for name, log_odds, reports in (
        ("Nearly exact", truth, truth + 0.1 * own),
        ("Noisy, some more than others", 1.5 * truth, 1.5 * truth + own * np.linspace(0.2, 1.5, 15)),
        ("Each knows a part", 0.4 * own.sum(axis=1, keepdims=True), 0.3 * own),
        ("Overconfident, with a shared error", truth, 1.6 * (truth + 0.5 * shared + 0.6 * own)),
        ("Rare events, overrated", truth - 3, truth - 2.5 + 0.7 * own),
        ("No information", 0 * truth, shared + 0.5 * own),
    ):
        outcomes = random.logistic(size=questions) < log_odds[:, 0]
        yield name, load_panel(1 / (1 + np.exp(-reports)), outcomes.astype(float))


def print_methods(panels: Sequence[Panel]) -> None:
    learners = [learner for learner, _ in METHODS.values() if learner]
    found = [
        {(method["learner"], method["pool"]): method for method in truthcast.compare(panel, learners=learners).methods}
        for panel in panels
    ]
    columns = {name: [methods[key]["ratio"] for methods in found] for name, key in METHODS.items()}
    columns["Its 95% interval"] = [
        " to ".join(
            f"{1 + methods[METHODS['Default']][end] / methods[None, 'mean']['mean_loss']:.2f}"
            for end in ("vs_mean_low", "vs_mean_high")
        )
        for methods in found
    ]
    print_by_set(SETS, len(YES_NO), columns)


def print_parts(panels: Sequence[Panel]) -> None:
    changes = {"The rate `auto`": ("auto", PRIORS)}
    changes["Every coefficient starts at 0"] = (
        RATE,
        {name: Prior(0, PRIORS[name].deviation) for name in PRIORS},
    )
    changes |= {f"No {name}": (RATE, without(PRIORS, [name])) for name in PRIORS}
    ratios = {name: [ratio(panel, *change) for panel in panels] for name, change in changes.items()}
    rows = [(name, geometric_mean(found[: len(YES_NO)]), *found[len(YES_NO) :]) for name, found in ratios.items()]
    print_table(["Change", "Yes/no sets", *SETS[len(YES_NO) :]], rows)


def print_robustness(panels: Sequence[Panel]) -> None:
    tried = [[ratio(panel, priors=priors) for panel in panels] for priors in variations(PRIORS)]
    short = [[total_losses(window) for window in windows(panel)] for panel in panels]
    columns = {
        "Backwards": [ratio(backwards(panel)) for panel in panels],
        "Short contests": list(map(pooled, short)),
        "Of them, above 1.02": [f"{sum(ours > 1.02 * plain for ours, plain in runs)} of {len(runs)}" for runs in short],
    }
    print_by_set(SETS, len(YES_NO), left_out(tried) | columns)


def print_ordered(folder: Path) -> None:
    outcomes = pl.read_csv(folder / "outcomes.csv").with_columns(order=pl.lit(TRENDS))
    result = truthcast.run(folder / "forecasts.csv", outcomes)
    print(f"\n{folder.name} as ordered options: {result.summary['mean_loss'] / result.baselines['mean']:.3f}")


def print_synthetic() -> None:
    lengths, totals = (WINDOW, 200, 2000), {}
    for questions, seed in product(lengths, range(REPEATS)):
        for name, panel in synthetic_crowds(questions, seed):
            totals.setdefault(name, {}).setdefault(questions, []).append(total_losses(panel))
    rows = [(name, *map(pooled, found.values())) for name, found in totals.items()]
    print_table(["Synthetic crowd", *(f"{questions:,} questions" for questions in lengths)], rows)


def print_tables(folder: Path) -> None:
    panels = [load_panel(folder / name / "forecasts.csv", folder / name / "outcomes.csv") for name in SETS]
    print_methods(panels)
    print_ordered(folder / "flusight_trend")
    print_robustness(panels)
    print_parts(panels)
    print_synthetic()
