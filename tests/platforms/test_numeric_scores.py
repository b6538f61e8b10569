import numpy as np
import pytest

from truthcast import InputError, brier_loss, quantile_score, ranked_probability_score, weighted_interval_score
from truthcast._runtime.compiled import compiling

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]


@pytest.fixture(params=[False, True], ids=["numpy", "compiled"])
def either_way(request):
    with compiling(request.param):
        yield


def test_the_weighted_interval_score_is_the_weighted_sum_of_interval_scores(either_way):
    """Bracher, Ray, Gneiting and Reich's definition, which never mentions quantile scores."""
    random = np.random.default_rng(0)
    values, outcomes = np.sort(random.normal(size=(4, 50, 5))), random.normal(0, 2, 50)
    expected = np.abs(outcomes - values[..., 2]) / 2
    for alpha, low, high in ((0.1, values[..., 0], values[..., 4]), (0.5, values[..., 1], values[..., 3])):
        expected += alpha / 2 * (high - low) + np.maximum(low - outcomes, 0) + np.maximum(outcomes - high, 0)
    assert weighted_interval_score(values, outcomes, LEVELS) == pytest.approx(expected / 2.5)
    assert weighted_interval_score([100] * 5, 100, LEVELS) == 0
    assert weighted_interval_score([3, 8], [5, 5], 0.5).tolist() == [2, 3]


@pytest.mark.parametrize("level", [0.1, 0.5, 0.8])
def test_the_true_quantile_has_the_lowest_expected_score(level):
    outcomes, reports = np.arange(0.5, 100), np.arange(101.0)
    expected = quantile_score(reports[:, None], outcomes, level).mean(axis=1)
    assert reports[expected.argmin()] == 100 * level


def test_the_ranked_probability_score_prefers_a_near_miss_and_is_brier_for_two_options():
    assert ranked_probability_score(np.eye(3), 2).tolist() == [1, 0.5, 0]
    assert ranked_probability_score([0.2, 0.7, 0.1], 0) == pytest.approx((0.8**2 + 0.1**2) / 2)
    assert ranked_probability_score([[0.3, 0.7]] * 2, [0, 1]) == pytest.approx(brier_loss([0.7, 0.7], [0, 1]))
    assert ranked_probability_score([0.3, 0.3, 0.4], [0, 2]) == pytest.approx([0.325, 0.225])


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "levels", "message"),
    [
        ([[1, 2], [2, 1]], [1, 1], [0.1, 0.9], r"forecasts\[1, 1\] is 1.0. It is below"),
        ([[1, np.inf]], [1], [0.1, 0.9], r"forecasts\[0, 1\] is inf"),
        ([[np.nan, 1]], [1], [0.1, 0.9], r"forecasts\[0, 0\] is nan"),
        ([[1, 2]], [-np.inf], [0.1, 0.9], r"outcomes\[0\] is -inf"),
        ([[1, 2]], [1], [10, 90], r"levels\[0\] is 10.0"),
        ([[1, 2]], [1], [0.9, 0.1], "rising order"),
        ([[1, 2]], [1], [0.1, 0.5, 0.9], "last axis of 3"),
        ([[1, 2]] * 2, [1, 2, 3], [0.1, 0.9], "do not fit"),
    ],
)
def test_bad_quantiles_are_refused_by_position(either_way, forecasts, outcomes, levels, message):
    for score in (weighted_interval_score, quantile_score):
        with pytest.raises(InputError, match=message):
            score(forecasts, outcomes, levels)


@pytest.mark.parametrize(
    ("forecasts", "outcome", "message"),
    [([0.5, 0.2], 0, "sum"), ([1.5, -0.5], 0, "probability"), ([0.2, 0.3, 0.5], 3, "0 to 2"), (1, 0, "two options")],
)
def test_bad_chances_are_refused(forecasts, outcome, message):
    with pytest.raises(InputError, match=message):
        ranked_probability_score(forecasts, outcome)
