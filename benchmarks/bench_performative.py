"""Best reports against the 500-point grid of Chan's section 4.2, and their error against exact values."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from timing import Ratio, best_times

from truthcast._runtime.arrays import Floats
from truthcast.performative import best_report

SETTINGS = 100_000
GRID = np.linspace(1e-5, 1 - 1e-5, 500)
SCORES: dict[str, Callable[[Floats], Floats]] = {
    "brier": lambda x: -((1 - x) ** 2),
    "spherical": lambda x: x / np.sqrt(x**2 + (1 - x) ** 2),
    "log": np.log,
}


def reward(x: Floats, rule: str, response: str, p: Floats, alpha: Floats, cost: Floats) -> Floats:
    """The paper's equations (1) to (3), sharing no code with the solver."""
    psi = 4 * (x - 0.5) ** 2
    phi = alpha * x + (1 - alpha) * p if response == "drift" else psi * 0.5 + (1 - psi) * p
    return phi * SCORES[rule](x) + (1 - phi) * SCORES[rule](1 - x) - cost * (x - p) ** 2


def by_grid(rule: str, response: str, settings: Floats, block: int) -> Floats:
    parts = (settings[:, start : start + block, None] for start in range(0, SETTINGS, block))
    return np.concatenate([GRID[reward(GRID, rule, response, *part).argmax(axis=1)] for part in parts])


def by_solver(rule: str, response: str, settings: Floats) -> Floats:
    p, alpha, cost = settings
    reports: Floats = best_report(
        p, rule=rule, response=response, alpha=alpha if response == "drift" else None, cost=cost
    ).report
    return reports


def error(rule: str, response: str, settings: Floats) -> float:
    """The longest Newton step from an interior report to the root of the reward's complex-step derivative."""

    def slope(x: Floats) -> Floats:
        return reward(x + 1e-100j, rule, response, *settings).imag * 1e100

    reports = by_solver(rule, response, settings)
    inside = (reports > 1e-12) & (reports < 1 - 1e-12)
    reports, settings = reports[inside], settings[:, inside]
    step = 1e-3 * np.minimum(reports, 1 - reports)
    return float(np.abs(slope(reports) * 2 * step / (slope(reports + step) - slope(reports - step))).max())


def measure() -> Iterator[Ratio]:
    settings = np.random.default_rng(0).random((3, SETTINGS)) * [[1], [1], [5]]
    for rule in SCORES:
        for response in ("drift", "reversion"):
            case, work = (rule, response, settings), f"1e5 best reports, {rule} under {response}"
            jobs = partial(by_solver, *case), partial(by_grid, *case, 10_000), partial(by_grid, *case, 32)
            ours, grid, cached = best_times(*jobs, repeats=3)
            yield Ratio(work, grid / ours, "× faster than the paper's grid in NumPy", at_least=10)
            yield Ratio(work, cached / ours, "× faster than that grid in blocks that fit the cache")
            yield Ratio(work, error(*case), "largest error", at_most=1e-10)

    def process(script: str) -> Callable[[], object]:
        return partial(subprocess.run, [sys.executable, "-c", script], check=True, capture_output=True)

    command = "from truthcast.cli.app import main; main('performative best-report 0.7 --alpha 0.5 --json'.split())"
    ours, floor = best_times(process(command), process("import numpy"))
    yield Ratio("One best report by the command", ours / floor, "× starting Python and importing NumPy")
