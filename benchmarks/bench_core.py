"""Arrays, streams and scores in Python, against the cost of reading the data and against peers."""

from collections.abc import Iterator

import numpy as np
import scoringrules
from river import base, ensemble, optim
from timing import Ratio, best_times

import truthcast
from truthcast._runtime.compiled import compiling

FORECASTS = 10**7
RIVER_FORECASTS = 10**5
"""river's time is linear in the questions, so it is timed on a part and scaled."""


def crowd(questions: int, forecasters: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    log_odds = random.normal(0, 1.5, (questions, 1))
    seen = log_odds + random.standard_normal((questions, forecasters)) * random.uniform(0.3, 2, forecasters)
    return 1 / (1 + np.exp(-seen)), (random.random(questions) < 1 / (1 + np.exp(-log_odds[:, 0]))).astype(int)


class Reported(base.Regressor):
    """To river, a forecaster is a model that repeats its own column."""

    def __init__(self, name: str) -> None:
        self.name = name

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.name]


def as_dicts(grid: np.ndarray) -> list[dict[str, float]]:
    names = [f"f{code}" for code in range(grid.shape[1])]
    return [dict(zip(names, row, strict=True)) for row in grid.tolist()]


def river_loop(rows: list[dict[str, float]], outcomes: list[int]) -> None:
    model = ensemble.EWARegressor([Reported(name) for name in rows[0]], optim.losses.Squared(), 0.1)
    for row, outcome in zip(rows, outcomes, strict=False):
        model.learn_predict_one(row, outcome)


def numpy_loop(grid: np.ndarray, outcomes: np.ndarray, who: np.ndarray | None = None, board: bool = False) -> None:
    """WSU with the linear pool and no checks. With `board`, it also keeps the totals for a leaderboard."""
    weights, consensus = np.ones(grid.shape[1] if who is None else who.max() + 1), np.empty(len(grid))
    answered, lost, regret, skill, squares = np.zeros((5, len(weights)))
    for question, (reports, outcome) in enumerate(zip(grid, outcomes, strict=True)):
        seats = slice(None) if who is None else who[question]
        own = weights[seats]
        total, losses = own.sum(), (reports - outcome) ** 2
        consensus[question] = own @ reports / total
        weights[seats] = own * (1 + 0.1 * (own @ losses / total - losses))
        if board:
            ahead = (losses.sum() - losses) / (len(losses) - 1) - losses
            answered[seats] += 1
            lost[seats] += losses
            regret[seats] += (consensus[question] - outcome) ** 2 - losses
            skill[seats] += ahead
            squares[seats] += ahead * ahead


def dense(forecasters: int) -> Iterator[Ratio]:
    grid, outcomes = crowd(FORECASTS // forecasters, forecasters)
    rows, work, targeted = (
        as_dicts(grid[: RIVER_FORECASTS // forecasters]),
        f"dense, K = {forecasters:,}",
        forecasters >= 100,
    )
    paper, default, reading, river, loop = best_times(
        lambda: truthcast.run(grid, outcomes, rate="paper", pool="linear").summary,
        lambda: truthcast.run(grid, outcomes).summary,
        grid.sum,
        lambda: river_loop(rows, outcomes[: len(rows)].tolist()),
        lambda: numpy_loop(grid[: len(rows)], outcomes[: len(rows)]),
    )
    scale = FORECASTS / RIVER_FORECASTS
    yield Ratio(f"Paper WSU, {work}", paper / reading, "× `array.sum()`", at_most=3.5 if targeted else None)
    yield Ratio(f"Paper WSU, {work}", scale * river / paper, "× faster than river")
    yield Ratio(f"Paper WSU, {work}", scale * loop / paper, "× faster than a NumPy loop of weights alone")
    yield Ratio(f"Defaults, {work}", scale * river / default, "× faster than river", at_least=30 if targeted else None)


def sparse() -> Iterator[Ratio]:
    grid, outcomes = crowd(FORECASTS // 100, 100)
    random = np.random.default_rng(1)
    who = np.arange(100) * 1000 + random.integers(0, 1000, grid.shape)
    long = np.repeat(np.arange(len(grid)), 100), who.ravel(), grid.ravel()
    ours, bare, whole = best_times(
        lambda: truthcast.run(long, outcomes, rate=0.1, pool="linear").summary,
        lambda: numpy_loop(grid, outcomes, who),
        lambda: numpy_loop(grid, outcomes, who, board=True),
    )
    work = "Sparse, 1e5 forecasters, 100 a question"
    yield Ratio(work, bare / ours, "× faster than a NumPy loop of weights alone", at_least=10)
    yield Ratio(work, whole / ours, "× faster than one that also keeps the leaderboard", at_least=10)


def scores() -> Iterator[Ratio]:
    grid, outcomes = crowd(FORECASTS, 1)
    chances = grid[:, 0]
    for name, target in (("brier", 5), ("log", 2)):
        ours, theirs = getattr(truthcast, f"{name}_loss"), getattr(scoringrules, f"{name}_score")
        our_time, their_time = best_times(lambda f=ours: f(chances, outcomes), lambda f=theirs: f(outcomes, chances))
        yield Ratio(f"`{name}_loss`, with checks", their_time / our_time, "× faster than scoringrules", at_least=target)


def streaming() -> Iterator[Ratio]:
    grid, outcomes = crowd(3000, 100)
    rows, labels, random = as_dicts(grid), outcomes.tolist(), np.random.default_rng(1)
    changing = [dict(zip(map(str, random.permutation(1000)), row.values(), strict=False)) for row in rows]

    def in_turn(rows: list[dict[str, float]]) -> None:
        contest = truthcast.Tournament()
        for number, (row, outcome) in enumerate(zip(rows, labels, strict=True)):
            name = str(number)
            contest.forecasts(name, row)
            contest.resolve(name, outcome)
            contest.consensus(name)

    def over_time() -> None:
        contest = truthcast.Tournament()
        for number, (row, outcome) in enumerate(zip(rows, labels, strict=True)):
            contest.ask(number, opened_at=10 * number, scheduled_close_at=10 * number + 5)
            contest.forecasts(number, row, time=10 * number + 1)
            contest.resolve(number, outcome, time=10 * number + 6)

    same, other, timed, river = best_times(
        lambda: in_turn(rows), lambda: in_turn(changing), over_time, lambda: river_loop(rows, labels)
    )
    work = "Streaming, defaults, 100 forecasters"
    yield Ratio(work, river / same, "× faster than river", at_least=4)
    yield Ratio(f"{work}, a different crowd on each question", other / same, "× the time of a steady crowd")
    yield Ratio(f"{work}, scored over time", timed / same, "× the time of scoring last forecasts")


def measure() -> Iterator[Ratio]:
    with compiling(True):  # as once the loops are cached; bench_commands has the runs before that
        for forecasters in (10, 100, 1000):
            yield from dense(forecasters)
        yield from sparse()
        yield from scores()
        yield from streaming()
