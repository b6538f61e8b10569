import numpy as np
import pytest
from contests import frames, random_contest
from hypothesis import given
from hypothesis import strategies as st

import truthcast


def by_definition(grid, outcomes):
    """The documented schedule without overlap: the weights, each forecaster's regret bound, and the last rate."""
    count = grid.shape[1]
    weights, squares, paid, rate = np.ones(count), np.zeros(count), np.zeros(count), 1 / 4
    seen = np.zeros(count, bool)
    for forecasts, outcome in zip(grid, outcomes, strict=True):
        answered = ~np.isnan(forecasts)
        seen |= answered
        following = min(rate, np.sqrt(np.log(max(seen.sum(), 2)) / (1 + squares.max())))
        losses = (forecasts[answered] - outcome) ** 2
        advantages = np.zeros(count)
        advantages[answered] = np.average(losses, weights=weights[answered]) - losses
        kept = following / rate
        weights = kept * weights * (1 + rate * advantages) + 1 - kept
        squares, paid, rate = squares + advantages**2, paid + rate * advantages**2, following
    return weights / count, np.log(count) / rate + paid, rate


@pytest.mark.parametrize("skips", [0, 0.4])
def test_the_default_weights_follow_the_documented_schedule(skips):
    contest = random_contest(1, questions=900, forecasters=6, skips=skips)
    weights, _, rate = by_definition(contest.grid, contest.outcomes)
    assert rate < 0.25
    np.testing.assert_allclose(truthcast.run(contest.grid, contest.outcomes).weights, weights, rtol=1e-10)


def hostile_streams(count=900):
    turns, coins = np.arange(count), np.random.default_rng(0).random((count, 8))
    late = (turns >= count // 3).astype(float)
    yield pytest.param(np.column_stack([late, 1 - late]), id="the best is worst for a third")
    yield pytest.param(np.column_stack([turns % 2, 1 - turns % 2, np.full(count, 0.5)]), id="the lead alternates")
    yield pytest.param(np.column_stack([coins[:, 0] < 0.6, coins[:, 1:] < 0.5]), id="a slight edge among gamblers")
    yield pytest.param(np.column_stack([np.ones(count), np.zeros((count, 7))]), id="one right and all others wrong")
    yield pytest.param(np.column_stack([np.full(count, 0.52), np.full((count, 3), 0.5)]), id="a tiny steady edge")


@pytest.mark.parametrize("grid", list(hostile_streams()))
def test_regret_stays_within_its_bound(grid):
    grid, outcomes = grid.astype(float), np.ones(len(grid))
    total = truthcast.run(grid, outcomes, pool="linear").summary["mean_loss"] * len(grid)
    regrets = total - ((grid - 1) ** 2).sum(axis=0)
    assert (regrets <= by_definition(grid, outcomes)[1]).all()
    assert regrets.max() < 0.03 * len(grid)


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.1, 0.4, 0.7, 1.0]), st.sampled_from([0, 0.3]))
def test_a_lie_costs_expected_weight_in_proportion_to_its_square(seed, belief, skips):
    contest = random_contest(seed, questions=8, skips=skips)
    contest.grid[-1] = np.random.default_rng(seed).random(4)

    def expected_weight(report):
        contest.grid[-1, 0] = report
        no, yes = (truthcast.run(contest.grid, [*contest.outcomes[:-1], last]).weights[0] for last in (0, 1))
        return belief * yes + (1 - belief) * no

    lies = np.array([0.05, 0.39, 0.72, 0.95])
    costs = (expected_weight(belief) - np.array([expected_weight(lie) for lie in lies])) / (lies - belief) ** 2
    assert costs.min() > 0
    np.testing.assert_allclose(costs, costs[0], rtol=1e-8)


@pytest.mark.parametrize("waiting", [1, 7, 200])
def test_losing_every_overlapping_question_leaves_a_positive_weight(waiting):
    grid = np.tile([0.0] + [1.0] * 19, (400, 1))
    closed = np.arange(400)
    contest = random_contest(0)._replace(grid=grid, outcomes=np.ones(400), closed=closed)
    weights = truthcast.run(*frames(contest._replace(resolved=closed // waiting * waiting + waiting - 1))).weights
    assert 0 < weights[0] < weights[1]
    assert weights.sum() == pytest.approx(1)


def test_a_stake_left_waiting_earns_nothing():
    stream = truthcast.Tournament()
    stream.forecast("parked", "a", 0.5)
    stream.close("parked")
    for number in range(200):
        stream.forecasts(str(number), {"a": 0.7, "b": 0.7})
        stream.resolve(str(number), number % 2)
    assert stream.weights == pytest.approx({"a": 0.5, "b": 0.5})


def test_answering_alone_changes_no_weight():
    alone = truthcast.run([[1, 0]] + [[np.nan, 0.5]] * 100, [1] * 101)
    assert alone.weights == pytest.approx(truthcast.run([[1, 0]], [1]).weights)
