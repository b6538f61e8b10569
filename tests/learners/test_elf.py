"""ELF's exact weights against enumeration, and its sampled weights against the exact ones."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from contests import assert_same, day, frames, random_contest, streamed

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.engine import two_passes
from truthcast.errors import InputError
from truthcast.learners import elf, elf_draws
from truthcast.learners.elf_exact import chances_of_most_points


class Fine(elf.Elf):
    draws = 200_000


class Coarse(elf.Elf):
    draws = 16


def lotteries(grid, outcomes):
    losses = (grid - outcomes[:, None]) ** 2
    return (1 + np.nan_to_num(np.nanmean(losses, axis=1, keepdims=True) - losses)) / grid.shape[1]


def run(*contest, learner="elf", **settings):
    return truthcast.run(*contest, learner=learner, pool="linear", **settings)


@pytest.fixture
def compiled_draws(monkeypatch):
    """Compile the draws and interpret the engine, which takes far longer to compile."""
    monkeypatch.setattr(elf_draws._PLAY, "sized", lambda steps: elf_draws._PLAY.compiled())
    with compiling(False):
        yield


@pytest.mark.parametrize("skips", [0, 0.4])
def test_small_contests_are_exact_whatever_the_seed(skips):
    grid, outcomes, *_ = random_contest(0, questions=6, skips=skips)
    chances, expected = lotteries(grid, outcomes), np.zeros(4)
    for winners in product(range(4), repeat=6):
        points = np.bincount(winners, minlength=4)
        expected += chances[range(6), winners].prod() * (points == points.max()) / (points == points.max()).sum()
    for seed in (0, 1):
        result = run(grid, outcomes, seed=seed)
        np.testing.assert_allclose(result.weights, expected, atol=1e-14)
        assert result.notes == ()


@pytest.mark.parametrize(("questions", "forecasters"), [(50, 3), (31, 4), (16, 5), (10, 6), (5, 10)])
def test_a_note_states_the_error_as_soon_as_weights_are_sampled(questions, forecasters):
    grid, outcomes, *_ = random_contest(0, questions + 1, forecasters, skips=0)
    with compiling(False):
        assert run(grid[:-1], outcomes[:-1], learner=Coarse).notes == ()
        assert "standard error" in run(grid, outcomes, learner=Coarse).notes[0]


@pytest.mark.parametrize("questions", [1, 2, 5, 24])
def test_sampled_weights_are_unbiased_with_skips_and_late_joiners(questions, monkeypatch, compiled_draws):
    monkeypatch.setattr(elf, "is_small", lambda *_: False)
    grid, outcomes, *_ = random_contest(questions, questions, forecasters=6)
    grid = np.where(np.arange(6) % 2, grid.round(), grid)
    grid[:, 0] = np.abs(outcomes - 0.05)
    grid[: questions // 2, 3:5] = grid[:-1, 5] = np.nan
    exact = chances_of_most_points(lotteries(grid, outcomes))
    errors = (run(grid, outcomes, learner=Fine).weights - exact) / np.sqrt(exact * (1 - exact) / Fine.draws)
    assert np.abs(errors).max() < 4


def test_the_stated_error_is_the_spread_over_seeds(compiled_draws):
    grid, outcomes, *_ = random_contest(2, questions=7, forecasters=10)
    exact = chances_of_most_points(lotteries(grid, outcomes))
    errors = np.array([run(grid, outcomes, seed=seed).weights - exact for seed in range(100)])
    assert "The standard error is 0.0047 for the average weight of 0.1" in run(grid, outcomes).notes[0]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.0047, rel=0.08)


def test_results_depend_on_neither_threads_nor_batches(monkeypatch, compiled_draws):
    tables = frames(random_contest(3, questions=300, forecasters=8, overlap=True))
    monkeypatch.setattr(elf_draws, "usable_cores", lambda: 1)
    single = run(*tables)
    monkeypatch.setattr(elf_draws, "usable_cores", lambda: 3)
    assert_same(single, run(*tables), tolerance=0)
    assert_same(single, run(*tables, progress=lambda done, total: None), tolerance=0)
    monkeypatch.setattr(elf_draws, "CELLS_AT_ONCE", 5)
    assert_same(single, run(*tables), tolerance=0)


def test_compiling_the_draws_changes_nothing(request):
    grid, outcomes, *_ = random_contest(4, questions=40, forecasters=8)
    with compiling(False):
        interpreted = run(grid, outcomes, learner=Coarse)
    request.getfixturevalue("compiled_draws")
    assert_same(interpreted, run(grid, outcomes, learner=Coarse), tolerance=0)


@pytest.mark.parametrize("timing", ["final", "average"])
def test_a_second_pass_changes_nothing(timing, monkeypatch, compiled_draws):
    forecasts, outcomes = frames(random_contest(6, questions=40, forecasters=8, overlap=True))
    outcomes = outcomes.with_columns(opened_at=day(-10), scheduled_close_at=pl.col("closed_at"))
    times = [day(-ago) for ago in np.random.default_rng(0).uniform(1, 9, len(forecasts))]
    tables = forecasts.with_columns(time=pl.Series(times)), outcomes.head(38)
    results = []
    for fewest in (0, 10**9):
        monkeypatch.setattr(two_passes, "FEWEST_STEPS", fewest)
        results.append(truthcast.run(*tables, learner="elf", timing=timing))
    assert_same(*results, tolerance=0)


@pytest.mark.parametrize("width", [1, 3])
def test_a_sampled_stream_that_is_saved_and_resumed_agrees_with_a_run(width, tmp_path, compiled_draws):
    def resumed(stream):
        stream.result()
        stream.save(tmp_path / "state")
        return truthcast.Tournament.load(tmp_path / "state")

    contest = random_contest(5, questions=30, forecasters=9, width=width, overlap=True)
    stream = streamed(contest, resumed, learner="elf").result()
    assert_same(stream, truthcast.run(*frames(contest), learner="elf"))
    assert "standard error" in stream.notes[0]


def test_too_large_a_crowd_is_refused():
    with pytest.raises(InputError, match="too many forecasters"):
        run(np.full((1, 40_000), 0.5), [1])
