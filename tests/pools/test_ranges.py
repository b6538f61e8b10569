"""The range on which a number is scored."""

import math

import numpy as np
import pytest

import truthcast
from truthcast.pools.ranges import DECLARED, FROM_CROWD, FROM_SERIES


def played(questions, **asked):
    """Each question is its forecasts and then its outcome."""
    stream = truthcast.Tournament()
    for number, (*forecasts, outcome) in enumerate(questions):
        stream.ask(number, **{"levels": [0.5]} | asked)
        stream.forecasts(number, dict(enumerate(forecasts)))
        stream.resolve(number, outcome)
    return stream.result()


def last_range(questions, **asked):
    found = played(questions, **asked).asked.ranges[-1]
    return found["low"], found["high"], found["source"]


def test_a_declared_range_is_used_as_it_is():
    assert last_range([(1, 2, 3, 9)] * 2, low=-5, high=50, series="s") == (-5, 50, DECLARED)


def test_quantiles_reach_four_spreads_from_the_median_of_medians():
    # The mean distances from 10 are 4/3, 2 and huge.
    question = ([8, 10, 12], [6, 9, 11], [0, 1e6, 1e13], 10)
    assert last_range([question] * 2, levels=[0.1, 0.5, 0.9], series="s") == (2, 18, FROM_CROWD)


@pytest.mark.parametrize("points", [(100, 100, 120), (100, 100.000001, 120), (100, 100, 100, 100, 150)])
def test_a_tie_or_a_near_tie_leaves_the_range_wide(points):
    assert last_range([(*points, 0)]) == pytest.approx((60, 140, FROM_CROWD))


def test_a_wild_point_among_four_or_more_leaves_the_range_alone():
    assert last_range([(9, 10, 12, 1e13, 0)]) == (7, 15, FROM_CROWD)


def test_a_unanimous_crowd_gains_nothing():
    result = played([(7, 7, 7, 9), (7, 7, 7, 7)])
    assert result.leaderboard["score"].to_list() == [0, 0, 0]
    assert result.consensus == {0: 7, 1: 7}


def test_points_in_a_series_take_their_width_from_its_misses_and_not_from_their_own_forecasts():
    history = [(9, 10, 11, 13)]  # the centre missed by 3, and the spread was 1
    for forecasts in [(49, 50, 51), (0, 50, 1e9)]:
        assert last_range([*history, (*forecasts, 0)], series="s") == pytest.approx((42, 58, FROM_SERIES))
    assert last_range([*history, (49, 50, 51, 0)]) == (48, 52, FROM_CROWD)


def test_one_wild_outcome_is_soon_forgotten():
    usual = (9, 10, 11, 13)
    low, high, _ = last_range([*[usual] * 10, (9, 10, 11, 1e13), *[usual] * 30], series="s")
    assert 16 < high - low < 20


def test_on_a_log_axis_the_range_is_even_in_the_logarithm():
    low, high, _ = last_range([(20, 99, 199, 0)], log=True)
    assert (math.log1p(low), math.log1p(high)) == pytest.approx(math.log(100) + 4 * math.log(1.5) * np.array([-1, 1]))


def test_the_units_of_a_series_change_nothing():
    questions = np.round(np.random.default_rng(0).normal(0, 2, (40, 5)))
    one, other = (played(each.tolist(), series="s") for each in (questions, questions / 1000 + 273.15))
    np.testing.assert_allclose(one.weights, other.weights, atol=1e-9)
    np.testing.assert_allclose(one.asked.consensus, (other.asked.consensus - 273.15) * 1000, atol=1e-6)
