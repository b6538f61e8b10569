"""The accuracy of the default consensus on numbers, as its quantile loss over the plain median's."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import NormalDist, geometric_mean

import numpy as np
from accuracy_tools import Priors, left_out, print_by_set, print_table, variations, without

import truthcast
from truthcast.contest.baselines import baseline_forecasts
from truthcast.contest.loading import load_panel
from truthcast.engine.replay import Replay
from truthcast.engine.settings import Settings
from truthcast.pools.quantiles import PRIORS, CalibratedQuantiles
from truthcast.questions.losses import quantile_loss
from truthcast.questions.panel import Panel

SETS = ("flusight", "uk_crowd", "spf_intervals", "kit_weather", "power_prices", "m3_monthly", "electric_load")
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
REPEATS = 20

plain_forecasts = cache(baseline_forecasts)


def consensus(panel: Panel, priors: Priors = PRIORS) -> np.ndarray:
    state = Settings().start(None).grown(len(panel.forecasters)).with_series(0)
    state = state._replace(numbers=state.numbers._replace(pool=CalibratedQuantiles.start(priors)))
    return Replay(panel, Settings(), state).finish().table.consensus


def losses(panel: Panel, forecasts: np.ndarray) -> np.ndarray:
    """Each question's mean quantile loss, in its own units."""
    values = forecasts.reshape(len(panel.questions), -1)
    return quantile_loss(np.array(panel.kinds[0].levels), values, panel.happened[:, None]).mean(axis=1)


def ratio(panel: Panel, forecasts: np.ndarray) -> float:
    """Each loss is divided by the plain median's mean loss over its series."""
    series = np.zeros(len(panel.questions), int) if panel.series is None else panel.series
    usual = np.bincount(series, losses(panel, plain_forecasts(panel)["median"])) / np.bincount(series)
    return float(np.mean(losses(panel, forecasts) / usual[series]))


def coverage(panel: Panel, forecasts: np.ndarray) -> float:
    """Of the widest interval."""
    values = forecasts.reshape(len(panel.questions), -1)
    return float(np.mean((values[:, 0] <= panel.happened) & (panel.happened <= values[:, -1])))


def print_methods(panels: Sequence[Panel]) -> None:
    methods = {
        "Plain mean": lambda panel: plain_forecasts(panel)["mean"],
        "Weighted mean": lambda panel: truthcast.run(panel, pool="linear").asked.consensus,
        "Equal weights": lambda panel: truthcast.run(panel, learner="equal").asked.consensus,
        "Default": lambda panel: truthcast.run(panel).asked.consensus,
    }
    columns = {name: [ratio(panel, method(panel)) for panel in panels] for name, method in methods.items()}
    tried = [[ratio(panel, consensus(panel, priors)) for panel in panels] for priors in variations(PRIORS)]
    print_by_set(SETS, len(SETS), columns | left_out(tried))


def print_coverage(panels: dict[str, Panel]) -> None:
    rows = []
    for name, panel in panels.items():
        if len(levels := panel.kinds[0].levels) > 1:
            found = (coverage(panel, each) for each in (plain_forecasts(panel)["median"], consensus(panel)))
            rows.append([name, *(f"{share:.0%}" for share in (levels[-1] - levels[0], *found))])
    print_table(["Set", "Claimed", "Plain median", "Default"], rows)


def print_parts(panels: Sequence[Panel]) -> None:
    rows = []
    for name in PRIORS:
        ratios = [ratio(panel, consensus(panel, without(PRIORS, [name]))) for panel in panels]
        rows.append([name, geometric_mean(ratios)])
    print_table(["Feature", "Without it"], rows)


def synthetic_crowds(questions: int, seed: int) -> Iterator[tuple[str, Panel]]:
    """Nine forecasters with normal distributions. All miss the outcome by a shared error of deviation 1."""
    random, deviates = np.random.default_rng(seed), np.array([NormalDist().inv_cdf(level) for level in LEVELS])
    own, outcomes = random.normal(size=(questions, 9, 1)), random.normal(size=questions)
    for name, values in (
        ("Nearly exact", 0.1 * own + deviates),
        ("Noisy, and they know it", own + 2**0.5 * deviates),
        ("Not sure enough", 0.5 * own + 2 * np.linspace(0.5, 1.5, 9)[:, None] * deviates),
        ("Too sure, and they differ", 0.7 * own + 0.4 * deviates),
        ("Too sure, and they agree", 0.1 * own + 0.4 * deviates),
        ("Two of the nine are wild", 0.5 * own * np.where(np.arange(9) < 2, 1e9, 1)[:, None] + 1.1 * deviates),
    ):
        yield name, load_panel(values, outcomes, levels=LEVELS)


def print_synthetic() -> None:
    lengths, found = (50, 1000), {}
    for questions, seed in product(lengths, range(REPEATS)):
        for name, panel in synthetic_crowds(questions, seed):
            ours = consensus(panel)
            found.setdefault(name, {}).setdefault(questions, []).append((ratio(panel, ours), coverage(panel, ours)))
    rows = [
        [name, *("{:.3f}, covers {:.0%}".format(*np.mean(runs, axis=0)) for runs in by_length.values())]
        for name, by_length in found.items()
    ]
    print_table(["Synthetic crowd", *(f"{questions:,} questions" for questions in lengths)], rows)


def print_tables(folder: Path) -> None:
    folders = {name: folder / "numeric" / name for name in (*SETS, "cooke")}
    panels = {name: load_panel(path / "forecasts.csv.gz", path / "outcomes.csv") for name, path in folders.items()}
    print_methods([panels[name] for name in SETS])
    print_coverage(panels)
    print_parts([panels[name] for name in SETS])
    print_synthetic()
