"""The paper's reduction from wagers to learners."""

import numpy as np
import pytest
from contests import assert_same, frames, random_contest, streamed

import truthcast
from truthcast.errors import InputError

OWN = truthcast.learner_from_wager(truthcast.weighted_score_wager)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("rate", [None, 0.3])
def test_the_weighted_score_wager_becomes_the_shipped_learner(width, rate):
    tables = frames(random_contest(0, width=width, overlap=True))
    assert_same(truthcast.run(*tables, learner=OWN, rate=rate), truthcast.run(*tables, learner="wager", rate=rate))


def test_an_own_wager_streams_saves_and_resumes(tmp_path):
    def resumed(stream):
        stream.save(tmp_path / "state")
        return truthcast.Tournament.load(tmp_path / "state", learner=OWN)

    contest = random_contest(1, overlap=True)
    assert_same(truthcast.run(*frames(contest), learner=OWN), streamed(contest, resumed, learner=OWN).result())


def test_a_questions_weight_scales_an_own_wagers_stakes():
    stream = truthcast.Tournament(learner=OWN)
    stream.ask("half", weight=0.5)
    stream.forecasts("half", {"ann": 1.0, "bob": 0.0})
    stream.resolve("half", "yes")
    assert stream.weights == pytest.approx({"ann": 0.625, "bob": 0.375})


def test_a_wager_cannot_spoil_the_input_by_writing_to_its_arguments():
    def careless(forecasts, stakes, outcome):
        forecasts[:], stakes[:] = 0, [0.75, 0.25]
        return stakes

    grid = np.array([[0.9, 0.5]])
    assert truthcast.run(grid, [1], learner=truthcast.learner_from_wager(careless)).weights.tolist() == [0.75, 0.25]
    assert grid.tolist() == [[0.9, 0.5]]


@pytest.mark.parametrize(
    ("payouts", "complaint"),
    [
        ([1.2, -0.2], "cannot be negative"),
        ([0.6, 0.5], "sum to 1.1"),
        ([1.0], "one finite payout for each"),
        ([np.nan, 1.0], "one finite payout for each"),
        (None, "one finite payout for each"),
        ("all", "array of numbers"),
    ],
)
def test_bad_payouts_are_refused(payouts, complaint):
    with pytest.raises(InputError, match=complaint):
        truthcast.run([[0.9, 0.5]], [1], learner=truthcast.learner_from_wager(lambda *_: payouts))


def test_a_wager_may_keep_part_of_the_stakes():
    def no_arbitrage(forecasts, stakes, outcome):
        others = (stakes @ forecasts - stakes * forecasts) / (1 - stakes)
        return stakes + stakes * (1 - stakes) * ((others - outcome) ** 2 - (forecasts - outcome) ** 2)

    forecasts, stakes = np.array([0.9, 0.5, 0.1]), np.full(3, 1 / 3)
    payouts = no_arbitrage(forecasts, stakes, 1)
    assert payouts.sum() < 0.99
    weights = truthcast.run([forecasts], [1], learner=truthcast.learner_from_wager(no_arbitrage)).weights
    assert weights == pytest.approx(payouts / payouts.sum())


def test_staking_everything_lets_a_bad_start_ruin_the_best_forecaster():
    """Each blunder squares the share, so five of them cost more than a hundred better answers win back."""
    grid = np.array([[0.0, 1.0]] * 5 + [[1.0, 0.6]] * 100)
    everything, share = (
        truthcast.run(grid, np.ones(105), learner="wager", rate=rate, pool="linear") for rate in (1, "paper")
    )
    assert everything.weights[0] < 0.001
    assert share.weights[0] > 0.7
    assert everything.summary["regret"] > 10 > share.summary["regret"]
