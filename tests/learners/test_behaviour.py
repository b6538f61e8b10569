"""Skips, options, pools and rates, for every learner."""

import numpy as np
import pytest
from contests import frames, random_contest

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.engine.replay import Replay
from truthcast.errors import InputError
from truthcast.learners import LEARNERS
from truthcast.questions.question import Everyone

every_learner = pytest.mark.parametrize("learner", LEARNERS)
HIGHEST_RATES = {"wager": 1, "wsu-ux": 1 / 16, "lb-prod": 0.999, "hedge": 1e6, "mwu": 0.5, "exp3": 1e6}


@pytest.fixture(autouse=True)
def _interpreted():
    with compiling(False):
        yield


@every_learner
def test_two_options_are_a_yes_no_question(learner):
    grid, outcomes, *_ = random_contest(4)
    options = truthcast.run(np.stack([1 - grid, grid], axis=2), outcomes, learner=learner, pool="linear")
    np.testing.assert_allclose(options.weights, truthcast.run(grid, outcomes, learner=learner, pool="linear").weights)


@every_learner
def test_the_pool_never_changes_a_weight(learner):
    grid, outcomes, *_ = random_contest(5)
    weights = [truthcast.run(grid, outcomes, learner=learner, pool=pool).weights for pool in ("linear", "calibrated")]
    np.testing.assert_array_equal(*weights)


@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"equal"}))
def test_skipping_does_not_beat_being_better_than_the_rest(learner):
    grid = np.tile([0.7, 0.4, np.nan], (40, 1))
    grid[0, 2] = 0.55
    good, bad, absent = truthcast.run(grid, np.ones(40), learner=learner).weights
    assert good > absent >= bad


@every_learner
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 30), (3, 1)])
def test_the_default_rate_suits_the_shortest_contests(learner, shape):
    weights = truthcast.run(np.random.default_rng(0).random(shape), np.ones(shape[0]), learner=learner).weights
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(("learner", "rate"), HIGHEST_RATES.items())
@pytest.mark.parametrize("overlap", [False, True])
def test_the_highest_rate_survives_certain_forecasts_and_any_higher_is_refused(learner, rate, overlap):
    contest = random_contest(6, questions=300, overlap=overlap)
    tables = frames(contest._replace(grid=contest.grid.round()))
    result = truthcast.run(*tables, learner=learner, rate=rate, pool="linear")
    assert result.weights.min() >= 0
    assert np.isfinite(result.asked.consensus).all()
    with pytest.raises(InputError, match=f"{learner}.* cannot use the rate .* at most"):
        truthcast.run(*tables, learner=learner, rate=rate * 1.01)


@pytest.mark.parametrize("learner", ["wager", "wsu-ux", "lb-prod"])
def test_money_is_neither_made_nor_lost_when_questions_overlap(learner):
    result = truthcast.run(*frames(random_contest(7, questions=200, overlap=True)), learner=learner)
    replay = Replay(result.panel, result.settings).finish()
    balances = np.empty(4)
    replay.state.learner.balances_of(Everyone(), balances)
    assert balances.sum() == pytest.approx(4, abs=1e-9)


@pytest.mark.parametrize("learner", HIGHEST_RATES)
@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf"), "steady"])
def test_a_meaningless_rate_is_refused(learner, rate):
    with pytest.raises(InputError, match="cannot use the rate"):
        truthcast.run([[0.2, 0.6]], [1], learner=learner, rate=rate)


@pytest.mark.parametrize("learner", ["elf", "mlpol"])
def test_a_learner_without_a_rate_refuses_a_number(learner):
    with pytest.raises(InputError, match="no rate to set"):
        truthcast.run([[0.2, 0.6]], [1], learner=learner, rate=0.5)


def test_a_bandit_refuses_the_papers_rate_for_too_short_a_contest():
    def play(learner, questions):
        return truthcast.run(np.full((questions, 10), 0.5), np.ones(questions), learner=learner, rate="paper")

    with pytest.raises(InputError, match="needs at least 47 questions, and there are 46"):
        play("wsu-ux", 46)
    assert play("wsu-ux", 47).summary["questions"] == 47
    with pytest.raises(InputError, match="could make a weight negative"):
        play("lb-prod", 12)


def test_a_stream_needs_a_horizon_for_a_fixed_rate_with_exploration():
    with pytest.raises(InputError, match="horizon"):
        truthcast.Tournament(learner="wsu-ux", rate=0.01)


def test_drift_is_refused_where_it_could_not_be_corrected():
    with pytest.raises(InputError, match="cannot correct for drift"):
        truthcast.run([[0.2, 0.6]], [1], learner="mlpol", drift=0.3)
