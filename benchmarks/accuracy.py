"""Print the tables of docs/accuracy.md from the real sets in TRUTHCAST_DATA: `python benchmarks/accuracy.py`."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from timing import real_data

from truthcast._runtime.compiled import compiling
from truthcast.contest.baselines import baseline_losses
from truthcast.contest.loading import load_panel
from truthcast.engine import defaults
from truthcast.engine.mechanism import Settings
from truthcast.engine.replay import Replay
from truthcast.pools.calibrated import LEAN, MIDDLE, PRIOR, RECENT, SKEW, TAILS, Calibrated
from truthcast.questions.panel import NEVER, UNRESOLVED, Calendar, Panel
from truthcast.scoring.rules import as_rule
from truthcast.studies.compare.comparison import compare

YES_NO = (
    "forecastbench_supers", "llm_metaculus_2025", "predictionbook", "replication_surveys", "replicats",
    "solar_flares_c1", "solar_flares_m1", "squiggle_afl",
)  # fmt: skip
SETS = (*YES_NO, "flusight_trend", "gjp_first_week")
METHODS = {
    "Median": (None, "median"),
    "`paper`, linear": ("wsu:paper", "linear"),
    "`auto`, linear": ("wsu:auto", "linear"),
    "`steady`, linear": ("wsu", "linear"),
    "Equal, calibrated": ("equal", "calibrated"),
    "MLpol, linear": ("mlpol", "linear"),
    "MLpol, calibrated": ("mlpol", "calibrated"),
    "Default": ("wsu", "calibrated"),
}
FEATURES = {"middle": MIDDLE, "tails": TAILS, "skew": SKEW, "lean": LEAN, "recent": RECENT}
WINDOW = 50
REPEATS = 20

Prior = Mapping[int, tuple[float, float]]


def total_losses(panel: Panel, rate: str = defaults.RATE, prior: Prior = PRIOR) -> tuple[float, float]:
    """The calibrated pool's Brier loss, and the plain mean's."""
    settings = Settings(rate=rate)
    mechanism = settings.start(None).grown(len(panel.forecasters))._replace(pool=Calibrated.start(prior))
    return float(np.nansum(Replay(panel, settings, mechanism).finish().table.losses)), plain_loss(panel)


@cache
def plain_loss(panel: Panel) -> float:
    return float(np.nansum(baseline_losses(panel, as_rule("brier"))["mean"]))


def ratio(panel: Panel, rate: str = defaults.RATE, prior: Prior = PRIOR) -> float:
    return pooled([total_losses(panel, rate, prior)])


def pooled(totals: Sequence[tuple[float, float]]) -> float:
    return float(np.divide(*np.sum(totals, axis=0)))


def geometric_mean(ratios: Sequence[float]) -> float:
    return float(np.exp(np.log(ratios).mean()))


def without(features: Iterable[int], prior: Prior = PRIOR) -> Prior:
    return {**prior, **dict.fromkeys(features, (0.0, 0.0))}


def candidates() -> Iterator[tuple[str, Prior]]:
    """Both rates, four opening strengths of sharpening, three widths of prior, and every subset of features."""
    optional = (TAILS, SKEW, LEAN, RECENT)
    for rate, middle, width in product(("auto", "steady"), (0, 0.5, 1, 1.5), (0.5, 1, 2)):
        prior = {
            feature: (middle if feature == MIDDLE else mean, width * deviation)
            for feature, (mean, deviation) in PRIOR.items()
        }
        for dropped in product((False, True), repeat=len(optional)):
            yield rate, without(np.compress(dropped, optional).tolist(), prior)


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


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")


def print_by_set(columns: Mapping[str, Sequence[object]]) -> None:
    """A column for each method, and its geometric mean over the yes/no sets."""
    rows = list(zip(SETS, *columns.values(), strict=True))
    count = len(YES_NO)
    means = [geometric_mean(cells[:count]) if isinstance(cells[0], float) else "" for cells in columns.values()]
    print_table(["Set", *columns], [*rows[:count], ["**Geometric mean**", *means], *rows[count:]])


def print_methods(panels: Sequence[Panel]) -> None:
    learners = [learner for learner, _ in METHODS.values() if learner]
    found = [
        {(method["learner"], method["pool"]): method for method in compare(panel, learners=learners).methods}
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
    print_by_set(columns)


def print_parts(panels: Sequence[Panel]) -> None:
    changes = {"The rate `auto`": ("auto", PRIOR)}
    changes["No sharpening at the start"] = defaults.RATE, {**PRIOR, MIDDLE: (0.0, PRIOR[MIDDLE][1])}
    changes |= {f"No {name}": (defaults.RATE, without([feature])) for name, feature in FEATURES.items()}
    ratios = {name: [ratio(panel, *change) for panel in panels] for name, change in changes.items()}
    rows = [(name, geometric_mean(found[: len(YES_NO)]), *found[len(YES_NO) :]) for name, found in ratios.items()]
    print_table(["Change", "Yes/no sets", *SETS[len(YES_NO) :]], rows)


def print_robustness(panels: Sequence[Panel]) -> None:
    logs = np.log([[ratio(panel, *candidate) for panel in panels] for candidate in candidates()])
    chosen = [np.delete(logs, left_out, axis=1).sum(axis=1).argmin() for left_out in range(len(panels))]
    short = [[total_losses(window) for window in windows(panel)] for panel in panels]
    print_by_set(
        {
            "Left out": np.exp(logs[chosen, range(len(panels))]).tolist(),
            "Median setting": np.exp(np.median(logs, axis=0)).tolist(),
            "Backwards": [ratio(backwards(panel)) for panel in panels],
            "Short contests": list(map(pooled, short)),
            "Of them, above 1.02": [
                f"{sum(ours > 1.02 * plain for ours, plain in runs)} of {len(runs)}" for runs in short
            ],
        }
    )
    print(f"\nSettings tried: {len(logs)}.")


def print_synthetic() -> None:
    lengths, totals = (WINDOW, 200, 2000), {}
    for questions, seed in product(lengths, range(REPEATS)):
        for name, panel in synthetic_crowds(questions, seed):
            totals.setdefault(name, {}).setdefault(questions, []).append(total_losses(panel))
    rows = [(name, *map(pooled, found.values())) for name, found in totals.items()]
    print_table(["Synthetic crowd", *(f"{questions:,} questions" for questions in lengths)], rows)


def main() -> None:
    folder = real_data()
    if folder is None:
        sys.exit("Set TRUTHCAST_DATA to the folder of real forecast sets.")
    panels = [load_panel(folder / name / "forecasts.csv", folder / name / "outcomes.csv") for name in SETS]
    with compiling(True):
        print_methods(panels)
        print_parts(panels)
        print_robustness(panels)
        print_synthetic()


if __name__ == "__main__":
    main()
