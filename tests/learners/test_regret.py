"""Regret bounds, on contests that a learner which did not learn would fail."""

from math import log, sqrt

import numpy as np
import pytest

import truthcast
from truthcast._runtime.compiled import compiling

K, T = 3, 3000

BOUNDS = {
    ("wager", "paper"): 2 * sqrt(T * log(K)),
    ("hedge", 0.05): log(K) / 0.05 + 0.05 * T / 8,
    ("hedge", "auto"): sqrt(2 * T * log(K)) + sqrt(log(K) / 8),
    ("mwu", "paper"): 2 * sqrt(T * log(K)),
    ("exp3", "paper"): sqrt(2 * K * T * log(K)),
    ("exp3", "auto"): 2 * sqrt(K * T * log(K)),
}
CARRY_OVER_TO_SKIPS = [("wager", "paper"), ("hedge", 0.05), ("mwu", "paper"), ("exp3", "paper")]
# Where only the order of growth is known, or nothing is proved, the constant is this test's own.
ORDERS = {
    ("mwu", "auto"): 2 * sqrt(T * log(K)),
    ("mlpol", "auto"): sqrt(K * T * log(T)),
    ("wsu-ux", "paper"): 3 * (K * log(K) * T**2) ** (1 / 3),
    ("wsu-ux", "auto"): 3 * (K * log(K) * T**2) ** (1 / 3),
    ("lb-prod", "paper"): 1.5 * sqrt(K * T * log(T)),
    ("lb-prod", "auto"): 1.5 * sqrt(K * T * log(T)),
}


def late_bloomer(skips=0.0):
    """The best forecaster is the worst for the first sixth of the contest. One of the others is always wrong."""
    random = np.random.default_rng(0)
    outcomes, early = random.integers(0, 2, T), np.arange(T) < T // 6
    grid = np.abs(outcomes[:, None] - np.column_stack([early, ~early, np.ones(T)]))
    grid[:, 1:][random.random((T, K - 1)) < skips] = np.nan
    return grid, outcomes


def regret(contest, learner, rate=None):
    with compiling(False):
        return truthcast.run(*contest, learner=learner, rate=rate, pool="follow").summary["regret"]


@pytest.mark.parametrize(("learner", "rate"), BOUNDS | ORDERS)
def test_regret_stays_within_its_bound(learner, rate):
    assert regret(late_bloomer(), learner, rate) <= (BOUNDS | ORDERS)[learner, rate]


@pytest.mark.parametrize(("learner", "rate"), CARRY_OVER_TO_SKIPS)
def test_a_fixed_rate_keeps_its_bound_with_skips(learner, rate):
    assert regret(late_bloomer(skips=0.3), learner, rate) <= BOUNDS[learner, rate]


def test_not_learning_breaks_every_bound():
    assert regret(late_bloomer(), "equal") > max((BOUNDS | ORDERS).values())
