"""Each learner against its published formula, typed out directly."""

import numpy as np
import pytest
from contests import random_contest

import truthcast
from truthcast._runtime.compiled import compiling

K, T = 4, 60
GRID, OUTCOMES, *_ = random_contest(0, questions=T, forecasters=K, skips=0)
LOSSES = (GRID - OUTCOMES[:, None]) ** 2


@pytest.fixture(autouse=True)
def _interpreted():
    with compiling(False):
        yield


def played(learner, rate):
    return truthcast.run(GRID, OUTCOMES, learner=learner, rate=rate, pool="linear")


def assert_weights(result, expected):
    np.testing.assert_allclose(result.weights, expected / expected.sum(), rtol=1e-9)


def heard(result):
    """For each question, 1 for the forecaster who was followed and 0 for the rest."""
    return (result.asked.consensus[:, None] == GRID).astype(float)


@pytest.mark.parametrize(
    ("rate", "eta"), [(2, 2), ("paper", np.sqrt(np.log(K) / T)), ("auto", np.sqrt(8 * np.log(K) / (T + 1)))]
)
def test_hedge_is_exponential_in_total_loss(rate, eta):
    assert_weights(played("hedge", rate), np.exp(-eta * LOSSES.sum(axis=0)))


def test_mwu_multiplies_by_one_less_the_scaled_loss():
    assert_weights(played("mwu", 0.4), (1 - 0.4 * LOSSES).prod(axis=0))


@pytest.mark.parametrize(("rate", "eta"), [(None, 1), (0.8, 0.8), ("paper", np.sqrt(np.log(K) / T))])
def test_wager_pays_equation_two(rate, eta):
    weights = np.full(K, 1 / K)
    for losses in LOSSES:
        weights = eta * weights * (1 - losses + weights @ losses) + (1 - eta) * weights
        weights /= weights.sum()
    assert_weights(played("wager", rate), weights)


@pytest.mark.parametrize(("rate", "eta"), [(0.3, 0.3), ("paper", np.sqrt(2 * np.log(K) / (K * T)))])
def test_exp3_is_hedge_on_estimated_losses(rate, eta):
    result, weights = played("exp3", rate), np.full(K, 1 / K)
    for losses in heard(result) * LOSSES:
        weights = weights * np.exp(-eta * losses / weights)
        weights /= weights.sum()
    assert_weights(result, weights)


@pytest.mark.parametrize(("rate", "eta"), [(1 / 16, 1 / 16), ("paper", (np.log(K) / (4 * K**0.5 * T)) ** (2 / 3))])
def test_wsu_ux_is_wsu_on_estimated_losses_with_uniform_exploration(rate, eta):
    result, weights, gamma = played("wsu-ux", rate), np.full(K, 1 / K), np.sqrt(eta * K)
    for losses in heard(result) * LOSSES:
        estimates = losses / ((1 - gamma) * weights + gamma / K)
        weights = weights * (1 - eta * (estimates - weights @ estimates))
    assert_weights(result, (1 - gamma) * weights + gamma / K)


@pytest.mark.parametrize(("rate", "eta"), [(0.9, 0.9), ("paper", np.sqrt(K * np.log(T) / (2 * T)))])
def test_lb_prod_needs_no_importance_weights(rate, eta):
    result, weights = played("lb-prod", rate), np.full(K, 1 / K)
    for losses in heard(result) * LOSSES:
        weights = weights * (1 - eta * (losses - weights * (weights @ losses) / (weights @ weights)))
    assert_weights(result, weights)


def test_mlpol_weighs_positive_linearised_regret():
    grid, outcomes, *_ = random_contest(1, questions=T, forecasters=K)
    regrets, consensus = np.zeros((T, K)), []
    for question, (forecasts, outcome) in enumerate(zip(grid, outcomes, strict=True)):
        answered = ~np.isnan(forecasts)
        ahead = np.maximum(regrets.sum(axis=0), 0) * answered
        weights = ahead / ((regrets**2).sum(axis=0) + (regrets**2).max()) if ahead.max() > 1e-15 else answered
        consensus.append(mean := weights @ np.nan_to_num(forecasts) / weights.sum())
        regrets[question, answered] = 2 * (mean - outcome) * (mean - forecasts[answered])
    np.testing.assert_allclose(truthcast.run(grid, outcomes, learner="mlpol", pool="linear").asked.consensus, consensus)


def test_mlpol_linearises_the_ranked_probability_score_on_ordered_options():
    """The outcome is the highest option. The second forecaster is nearer to it than the third."""
    forecasts = np.array([[0.1, 0.1, 0.8], [0.0, 0.7, 0.3], [0.7, 0.0, 0.3], [0.6, 0.3, 0.1]])
    cumulative = forecasts.cumsum(axis=1)[:, :2]
    regrets = (cumulative.mean(axis=0) - cumulative) @ cumulative.mean(axis=0)
    weights = np.maximum(regrets, 0) / (regrets**2 + (regrets**2).max())
    assert_weights(truthcast.run([forecasts], [2], kind="ordered", learner="mlpol"), weights / weights.sum())


@pytest.mark.parametrize(
    ("name", "opera"),
    {
        "llm_metaculus_2025": 1.011,
        "predictionbook": 0.963,
        "replication_surveys": 0.906,
        "replicats": 0.942,
        "solar_flares_c1": 0.913,
        "solar_flares_m1": 0.778,
        "squiggle_afl": 0.991,
    }.items(),
)
def test_mlpol_matches_opera_on_real_forecasts(real_data, name, opera):
    """The figures are R opera 1.2.2's mean Brier loss over that of the plain mean."""
    files = real_data / name / "forecasts.csv", real_data / name / "outcomes.csv"
    result = truthcast.run(*files, learner="mlpol", pool="linear")
    assert result.summary["mean_loss"] / result.baselines["mean"] == pytest.approx(opera, abs=0.002)
