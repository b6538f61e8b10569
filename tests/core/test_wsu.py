import math
import tracemalloc
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from contests import day

import truthcast
from truthcast._runtime.compiled import compiling


def test_weights_follow_the_papers_equation_2_in_exact_fractions():
    random = np.random.default_rng(0)
    tenths, outcomes = random.integers(0, 11, (8, 3)), random.integers(0, 2, 8)
    shares, rate = [Fraction(1, 3)] * 3, Fraction(3, 10)
    for row, outcome in zip(tenths.tolist(), outcomes.tolist(), strict=True):
        losses = [(Fraction(tenth, 10) - outcome) ** 2 for tenth in row]
        mean = sum(share * loss for share, loss in zip(shares, losses, strict=True))
        shares = [
            rate * share * (1 - loss + mean) + (1 - rate) * share for share, loss in zip(shares, losses, strict=True)
        ]
    assert truthcast.run(tenths / 10, outcomes, rate=0.3).weights == pytest.approx(shares, abs=1e-15)


def hostile(name, questions=3000):
    random, turn = np.random.default_rng(1), np.arange(questions)
    if name == "best is worst for the first third":
        errors = np.column_stack([turn < questions // 3, turn >= questions // 3, np.full(questions, 0.8)])
    elif name == "leader alternates":
        errors = np.column_stack([turn % 2, 1 - turn % 2, (turn // 100) % 2])
    else:  # "one is slightly better among the wild"
        errors = random.random((questions, 8)) < [0.45, *[0.5] * 7]
    outcomes = random.integers(0, 2, questions)
    return np.abs(outcomes[:, None] - errors.astype(float)), outcomes


STREAMS = ["best is worst for the first third", "leader alternates", "one is slightly better among the wild"]


@pytest.mark.parametrize("name", STREAMS)
def test_the_papers_rate_keeps_regret_within_its_bound(name):
    grid, outcomes = hostile(name)
    regret = truthcast.run(grid, outcomes, rate="paper", pool="linear").summary["regret"]
    assert regret <= 2 * math.sqrt(len(grid) * math.log(grid.shape[1]))


@pytest.mark.parametrize("name", STREAMS)
def test_auto_matches_its_definition_and_keeps_regret_within_its_bound(name):
    grid, outcomes = hostile(name)
    log_count, losses = math.log(grid.shape[1]), (grid - outcomes[:, None]) ** 2
    weights, rate, squares, penalty, followed = np.ones(grid.shape[1]), 0.5, 0 * grid[0], 0, 0
    for loss in losses:
        recorded = min(rate, math.sqrt(log_count / (1 + squares.max())))
        advantage = np.average(loss, weights=weights) - loss
        followed, penalty, squares = followed + advantage, penalty + rate * advantage**2, squares + advantage**2
        weights = 1 + (weights * (1 + rate * advantage) - 1) * recorded / rate
        rate = recorded
    result = truthcast.run(grid, outcomes, rate="auto", pool="linear")
    assert result.weights == pytest.approx(weights / weights.sum(), rel=1e-8)
    bound = log_count / rate + penalty
    assert (followed <= bound).all()
    assert result.summary["regret"] <= bound[losses.sum(axis=0).argmin()] < 0.1 * len(grid)


def test_a_weight_that_would_underflow_can_recover():
    wrong_then_right = np.repeat([[0.0, 1.0], [1.0, 0.0]], [20_000, 2_000], axis=0)
    assert truthcast.run(wrong_then_right, np.ones(22_000), rate=0.5, pool="linear").weights[0] > 0.99


@pytest.mark.parametrize("rate", ["auto", None])
def test_200_questions_that_close_on_different_days_and_resolve_together_count_alike(rate):
    names = [f"q{number}" for number in range(200)]
    outcomes = pl.DataFrame(
        {"question": names, "outcome": 1, "closed_at": map(day, range(200)), "resolved_at": day(300)}
    )

    def gain(telling):
        rows = [(name, who, 0.5 + 0.4 * (who == "a" and name == telling)) for name in names for who in "ab"]
        forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability"], orient="row")
        return truthcast.run(forecasts, outcomes, rate=rate, pool="linear").weights.max() - 0.5

    gains = [gain(telling) for telling in ("q0", "q1", "q100", "q199")]
    assert gains[0] > 1e-4
    assert gains == pytest.approx([gains[0]] * 4, rel=1e-9)


def test_skipping_the_hard_questions_does_not_look_like_skill():
    outcomes = np.arange(40) % 2
    everyone = np.abs(outcomes - np.where(np.arange(40) < 20, 0.05, 0.45))
    picky = np.where(np.arange(40) < 20, everyone, np.nan)
    board = truthcast.run(np.column_stack([everyone, everyone, picky]), outcomes).leaderboard
    assert board["mean_loss"].arg_min() == 2
    assert board["skill"].abs().max() < 1e-12
    assert board["rank"].to_list() == [1, 1, 1]


def test_skill_intervals_cover_the_truth_at_their_stated_rate():
    random = np.random.default_rng(0)
    board = truthcast.run(random.random((12, 3000)), np.ones(12), pool="linear").leaderboard
    assert 0.92 < ((board["skill_low"] <= 0) & (board["skill_high"] >= 0)).mean() < 0.96


def test_baselines_are_the_plain_mean_and_median():
    grid = np.array([[0.1, 0.2, 0.9], [0.4, np.nan, 0.8], [np.nan] * 3, [0.5, 0.5, 0.5]])
    result = truthcast.run(grid, [1, 0, 1, np.nan])
    assert result.baselines == pytest.approx({"mean": (0.36 + 0.36) / 2, "median": (0.64 + 0.36) / 2})
    assert result.questions["status"].to_list() == ["resolved"] * 3 + ["open"]
    assert result.consensus[2] is None
    assert result.consensus[3] is not None


def test_memory_follows_the_forecasts_and_not_forecasters_times_questions():
    size = 20_000
    long = (np.repeat(np.arange(size), 2), np.arange(2 * size), np.full(2 * size, 0.5))
    with compiling(True):
        truthcast.run(tuple(column[:4] for column in long), np.ones(2), pool="linear")
        tracemalloc.start()
        truthcast.run(long, np.ones(size), pool="linear")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 2 * size
