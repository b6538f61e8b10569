"""The default pool for numbers."""

from statistics import NormalDist

import numpy as np
import pytest

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.pools.crowd import median

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
DEVIATES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


def consensus_of(grid, outcomes, levels=LEVELS, **settings):
    grid = np.asarray(grid, float)
    return truthcast.run(grid, outcomes, levels=levels, **settings).asked.consensus.reshape(len(grid), -1)


def crowd(width=1.1, noise=0.5, questions=500, forecasters=9, seed=0):
    """Each sees the outcome with a shared error of deviation 1 and their own `noise`, and claims this `width`."""
    random = np.random.default_rng(seed)
    seen = random.normal(0, 3, questions)
    middles = seen[:, None] + random.normal(0, noise, (questions, forecasters))
    widths = width * np.exp(random.normal(0, 0.3, (questions, forecasters, 1)))
    return middles[:, :, None] + widths * DEVIATES, seen + random.normal(size=questions)


def ragged(levels, questions=60, seed=1):
    """Whole numbers with ties, skips and long tails."""
    random = np.random.default_rng(seed)
    grid = np.sort(np.round(random.standard_cauchy((questions, 5, len(levels)))), axis=2)
    grid[:, 1:][random.random((questions, 4)) < 0.3] = np.nan
    return grid, np.round(random.standard_cauchy(questions))


def loss(values, outcomes, levels=LEVELS):
    gaps = values - outcomes[:, None]
    return np.mean(((gaps >= 0) - np.array(levels)) * gaps)


def coverage(values, outcomes):
    return np.mean((values[:, 0] <= outcomes) & (outcomes <= values[:, -1]))


ANY_LEVELS = pytest.mark.parametrize("levels", [LEVELS, (0.5,), (0.9,), (0.1, 0.9), (0.6, 0.8, 0.99)], ids=str)


@ANY_LEVELS
def test_it_stays_within_the_forecasts_and_never_crosses(levels):
    grid, outcomes = ragged(levels, 200)
    values = consensus_of(grid, outcomes, levels)
    assert ((np.nanmin(grid, axis=1) <= values) & (values <= np.nanmax(grid, axis=1))).all()
    assert (np.diff(values) >= 0).all()


def test_a_unanimous_crowd_gets_its_own_numbers_whatever_has_been_learned():
    grid, outcomes = crowd(width=0.2, questions=100)
    grid[-1] = own = [0.1, 0.2, 0.3, 0.7, 1.1]
    assert consensus_of(grid, outcomes)[-1].tolist() == own


@ANY_LEVELS
def test_each_question_may_be_asked_in_any_units(levels):
    grid, outcomes = ragged(levels)
    random = np.random.default_rng(2)
    scale = 10 ** random.uniform(-9, 9, (len(grid), 1))
    shift = scale * random.uniform(-1000, 1000, scale.shape)
    moved = consensus_of(grid * scale[:, None] + shift[:, None], outcomes * scale[:, 0] + shift[:, 0], levels)
    np.testing.assert_allclose((moved - shift) / scale, consensus_of(grid, outcomes, levels), atol=1e-8)


def test_turning_the_axis_round_mirrors_the_consensus():
    grid, outcomes = crowd(questions=60)
    mirrored = consensus_of(-grid[:, :, ::-1], -outcomes)
    np.testing.assert_allclose(-mirrored[:, ::-1], consensus_of(grid, outcomes), atol=1e-9)


@pytest.mark.parametrize("wild", [1e13, -1e100])
def test_a_wild_minority_costs_little(wild):
    grid, outcomes = crowd(questions=200)
    tame = loss(consensus_of(grid, outcomes), outcomes)
    grid[:, 0] = wild
    grid[::2, 1, -1 if wild > 0 else 0] = wild
    assert loss(consensus_of(grid, outcomes), outcomes) < 1.06 * tame


@pytest.mark.parametrize("points", [[100, 100, 1e13], [100, 101, 1e13], [0, 1e-320, 3e-320, 1e100, 0]])
def test_one_wild_point_is_ignored_from_the_first_question(points):
    result = truthcast.run([points] * 3, [points[0]] * 3, kind="number")
    assert np.abs(result.asked.consensus - points[0]).max() < 4
    assert np.isfinite(result.weights).all()


def test_a_wild_outcome_does_not_spoil_what_follows():
    grid, outcomes = crowd(questions=100)
    tame = loss(consensus_of(grid, outcomes)[6:], outcomes[6:])
    outcomes[5] = 1e100
    assert loss(consensus_of(grid, outcomes)[6:], outcomes[6:]) < 1.01 * tame


def test_a_majority_without_weight_has_no_say():
    class HearsTwo(truthcast.Learner):
        def weigh(self, who, weights):
            weights[:] = [1, 1, 1e-9, 1e-9, 1e-9]

    assert truthcast.run([[10, 12, 5e6, 6e6, 7e6]], [0], kind="number", learner=HearsTwo).consensus[0] == pytest.approx(
        11, abs=0.001
    )


@pytest.mark.parametrize(("width", "noise"), [(0.5, 0.8), (1.1, 0.5), (1.5, 0.5), (2.2, 2.0)])
def test_its_intervals_come_to_cover_what_they_claim(width, noise):
    grid, outcomes = crowd(width, noise, questions=700)
    values, plain = consensus_of(grid, outcomes)[100:], np.median(grid, axis=1)[100:]
    assert coverage(values, outcomes[100:]) == pytest.approx(0.9, abs=0.04)
    assert loss(values, outcomes[100:]) < 1.005 * loss(plain, outcomes[100:])


def streamed(grid, outcomes, levels, series):
    stream = truthcast.Tournament()
    for number, (rows, outcome) in enumerate(zip(grid.tolist(), outcomes.tolist(), strict=True)):
        stream.ask(number, levels=levels, series=series[number])
        stream.forecasts(number, dict(enumerate(rows)))
        stream.resolve(number, outcome)
    return stream.result().asked.consensus.reshape(len(grid), -1)


def test_each_series_learns_its_own_width():
    grid, outcomes = crowd(0.7, questions=400)
    grid[1::2], outcomes[1::2] = crowd(1.6, questions=200, seed=1)
    apart, pooled = (streamed(grid, outcomes, LEVELS, names * 200) for names in (["narrow", "wide"], [None, None]))
    assert loss(apart, outcomes) < 0.99 * loss(pooled, outcomes)


def test_points_follow_each_series_lasting_error():
    grid, outcomes = crowd(noise=2, questions=300)
    points, outcomes = grid[:, :, 2:3], outcomes + np.tile([2, -2], 150)
    values = streamed(points, outcomes, (0.5,), ["too low", "too high"] * 150)
    assert loss(values, outcomes, 0.5) < 0.7 * loss(np.median(points, axis=1), outcomes, 0.5)


def test_it_knows_forecasters_only_by_their_published_weights():
    grid, outcomes = crowd(questions=50)
    random = np.random.default_rng(0)
    reseated = np.array([random.permutation(rows) for rows in grid])
    np.testing.assert_allclose(*(consensus_of(each, outcomes, learner="equal") for each in (grid, reseated)), atol=1e-9)


def test_the_pool_never_feeds_back_into_the_weights():
    grid, outcomes = ragged(LEVELS)
    results = [truthcast.run(grid, outcomes, levels=LEVELS, pool=pool) for pool in ("calibrated", "linear")]
    np.testing.assert_array_equal(*(result.weights for result in results))


def test_the_linear_pool_is_the_weighted_mean_at_each_level():
    assert consensus_of([[[1, 5], [3, 11]]], [4], (0.1, 0.9), pool="linear").tolist() == [[2, 8]]


def test_compiling_changes_nothing():
    for levels in (LEVELS, (0.5,)):
        grid, outcomes = ragged(levels, 300)
        interpreted = consensus_of(grid, outcomes, levels)
        with compiling(True):
            np.testing.assert_allclose(consensus_of(grid, outcomes, levels), interpreted, atol=1e-8)


def test_the_median_is_numpys():
    random = np.random.default_rng(0)
    for count in [*range(1, 40), 1000, 1001]:
        for values in (random.normal(size=count), random.integers(0, 3, count) / 2, np.arange(count), np.ones(count)):
            assert median(values.tolist()) == np.median(values)
