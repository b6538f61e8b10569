import numpy as np
import pytest
from contests import day, frames, random_contest

import truthcast
from truthcast.pools.features import describe


def expit(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def over_linear(grid, outcomes, **settings):
    ours, linear = (truthcast.run(grid, outcomes, pool=pool, **settings) for pool in ("calibrated", "linear"))
    return ours.summary["mean_loss"] / linear.summary["mean_loss"]


def crowd(distort, count=1500, noise=0.6):
    """Five forecasters who report distorted log-odds."""
    random = np.random.default_rng(0)
    truth = random.normal(0, 1.5, (count, 1))
    grid = expit(distort(truth) + random.normal(0, noise, (count, 5)))
    return grid, (random.random(count) < expit(truth[:, 0])).astype(float)


@pytest.mark.parametrize(
    "distort",
    [lambda truth: truth / 3, lambda truth: truth * 4, lambda truth: truth + 1.2],
    ids=["timid", "overconfident", "too ready to say yes"],
)
def test_it_corrects_a_miscalibrated_crowd(distort):
    assert over_linear(*crowd(distort)) < 0.95


@pytest.mark.parametrize(("rule", "drift"), [("log", 0), ("spherical", 0), ("brier", 0.3)])
def test_it_helps_under_other_rules_and_drift(rule, drift):
    assert over_linear(*crowd(lambda truth: truth / 3, 600), rule=rule, drift=drift) < 0.98


def test_it_costs_little_on_a_calibrated_crowd():
    assert over_linear(*crowd(lambda truth: truth, noise=0.3)) < 1.01


def test_it_follows_runs_of_one_option():
    outcomes = np.arange(600) // 100 % 3
    assert over_linear(np.tile(0.1 + 0.7 * np.eye(3), (600, 1, 1)), outcomes, learner="equal") < 0.6


def test_it_never_feeds_back_into_the_weights():
    tables = frames(random_contest(3, questions=40, overlap=True))
    np.testing.assert_array_equal(*(truthcast.run(*tables, pool=pool).weights for pool in ("calibrated", "linear")))


def test_it_knows_forecasters_only_by_their_published_weights():
    grid, outcomes = crowd(lambda truth: truth, 100)
    grid[:, 0] = outcomes
    reseated = np.random.default_rng(0).permuted(grid, axis=1)
    one, other = (truthcast.run(each, outcomes, learner="equal").asked.consensus for each in (grid, reseated))
    np.testing.assert_allclose(one, other, atol=1e-10)


def test_a_forecaster_without_weight_has_no_say_within_the_others_range():
    class IgnoresTheFirst(truthcast.Learner):
        def weigh(self, who, weights):
            weights[:] = 1e-200 * np.arange(len(weights))

    grid, outcomes = crowd(lambda truth: truth, 50)
    grid[:, 0] = grid[:, 1]
    before = truthcast.run(grid, outcomes, learner=IgnoresTheFirst).asked.consensus
    grid[:, 0] = grid[:, 2]
    np.testing.assert_array_equal(truthcast.run(grid, outcomes, learner=IgnoresTheFirst).asked.consensus, before)


def test_at_the_start_it_sharpens_a_crowd_that_differs():
    grid = [[0.5, 0.7, 0.9], [0.5, 0.3, 0.1], [0.2, 0.5, 0.8], [0.69, 0.7, 0.71]]
    likely, unlikely, even, close = truthcast.run(grid, [np.nan] * 4).asked.consensus
    assert (even, likely + unlikely, close) == pytest.approx((0.5, 1, 0.71))
    assert likely == pytest.approx(expit(np.log(0.7 / 0.3) + 1.5 * 0.4 * 2 / 3))


@pytest.mark.parametrize("width", [1, 2, 5])
def test_it_never_leaves_the_range_and_a_unanimous_crowd_gets_exactly_its_own_numbers(width):
    random = np.random.default_rng(width)
    shared = random.dirichlet(np.ones(max(width, 2)), (400, 1))
    own = random.choice([0, 0.01, 0.3, 1], (400, 1, 1))
    grid = (1 - own) * shared + own * random.dirichlet(np.ones(max(width, 2)) / 2, (400, 3))
    # One option nearly always happens, so the pool would like to go far beyond the forecasts.
    result = truthcast.run(grid if width > 1 else grid[:, :, 0], (random.random(400) < 0.9).astype(int))
    given, consensus = result.panel.forecasts.reshape(400, 3, width), result.asked.consensus.reshape(400, width)
    assert ((given.min(axis=1) <= consensus) & (consensus <= given.max(axis=1))).all()
    assert np.abs(consensus - given.mean(axis=1)).max() > 0.2
    if width > 1:
        np.testing.assert_allclose(consensus.sum(axis=1), 1, atol=1e-12)


def test_it_learns_whether_later_forecasts_know_more():
    def last_consensus(informed):
        stream, random = truthcast.Tournament(learner="equal"), np.random.default_rng(0)
        for number in range(150):
            outcome = int(random.integers(2))
            for turn, name in enumerate("abc"):
                chance = 0.2 + 0.6 * (outcome if turn == informed else random.random())
                stream.forecast(number, name, chance, time=day(number + turn / 10))
            stream.resolve(number, outcome, time=day(number + 0.5))
        for turn, name in enumerate("abc"):
            stream.forecast("last", name, (0.2, 0.5, 0.8)[turn], time=day(200 + turn))
        return stream.consensus("last")

    assert last_consensus(informed=0) < 0.35
    assert last_consensus(informed=2) > 0.65


def test_the_order_of_seats_does_not_change_the_features():
    random = np.random.default_rng(0)
    chances, weights, times = random.random(5), random.random(5), 1_800_000_000_000_000 + random.integers(0, 10**9, 5)
    forwards, backwards = (describe(chances[::by], weights[::by], times[::by], 0.0, True)[-1] for by in (1, -1))
    assert forwards == pytest.approx(backwards, abs=1e-13)


def test_it_leans_further_than_the_weights_towards_those_they_favour():
    grid, outcomes = crowd(lambda truth: 0 * truth, 60)
    grid[:, 0] = 0.3 + 0.4 * outcomes
    assert over_linear(grid, outcomes) < 0.75


def test_it_follows_a_crowd_that_changes_after_thousands_of_questions():
    grid, outcomes = crowd(lambda truth: truth + np.where(np.arange(8000) < 4000, 1, -1)[:, None], 8000)
    ours, linear = (truthcast.run(grid, outcomes, pool=pool).asked.losses[-1000:] for pool in ("calibrated", "linear"))
    assert ours.sum() < 0.93 * linear.sum()


@pytest.mark.parametrize("width", [1, 3])
def test_certain_forecasts_give_a_distribution_and_unanimous_ones_stand(width):
    random = np.random.default_rng(0)
    picks = random.integers(0, max(width, 2), (300, 3))
    grid = np.eye(width)[picks] if width > 1 else picks.astype(float)
    consensus = truthcast.run(grid, random.integers(0, max(width, 2), 300)).asked.consensus.reshape(300, width)
    unanimous = np.ptp(picks, axis=1) == 0
    assert ((consensus >= 0) & (consensus <= 1)).all()
    np.testing.assert_allclose(consensus[unanimous], grid[unanimous, 0].reshape(-1, width), atol=1e-12)
    if width > 1:
        np.testing.assert_allclose(consensus.sum(axis=1), 1)


def test_swapping_yes_and_no_mirrors_the_consensus():
    grid, outcomes = crowd(lambda truth: truth + 1, 200)
    one, mirrored = truthcast.run(grid, outcomes), truthcast.run(1 - grid, 1 - outcomes)
    np.testing.assert_allclose(one.asked.consensus, 1 - mirrored.asked.consensus, atol=1e-10)


@pytest.mark.parametrize("width", [1, 4])
def test_the_order_of_rows_options_and_simultaneous_questions_does_not_matter(width):
    tables = frames(random_contest(5, questions=60, width=width, overlap=True))
    one = truthcast.run(*tables).consensus
    other = truthcast.run(*(table.sample(fraction=1, shuffle=True, seed=1) for table in tables)).consensus
    for question, consensus in one.items():
        assert other[question] == pytest.approx(consensus, abs=1e-10)


def test_an_open_question_gets_the_consensus_that_closing_it_would_fix():
    grid, outcomes = crowd(lambda truth: truth / 2, 50)
    closed, still_open = (truthcast.run(grid, [*outcomes[:-1], last]).consensus[49] for last in (1, np.nan))
    assert closed == still_open


def test_a_question_of_no_weight_teaches_nothing():
    def consensus_after(outcome):
        stream = truthcast.Tournament()
        stream.ask("practice", weight=0)
        for question in ("practice", "real"):
            stream.forecasts(question, {"ann": 0.6, "bo": 0.9})
        stream.resolve("practice", outcome)
        return stream.consensus("real")

    assert consensus_after(0) == consensus_after(1)
