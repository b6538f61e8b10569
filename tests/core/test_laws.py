"""What holds for every learner. A new one is tested by being in LEARNERS."""

import numpy as np
import pytest
from contests import assert_same, frames, random_contest, streamed
from hypothesis import given, settings
from hypothesis import strategies as st

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.learners import LEARNERS
from truthcast.pools import POOLS
from truthcast.scoring.rules import RULES

pytestmark = pytest.mark.parametrize("learner", LEARNERS)
few = settings(max_examples=8)
seeds, widths = st.integers(0, 10_000), st.sampled_from([1, 3])
choices = st.fixed_dictionaries({"pool": st.sampled_from(list(POOLS)), "rule": st.sampled_from(list(RULES))})


@pytest.fixture(autouse=True)
def _interpreted():
    with compiling(False):
        yield


def assert_distribution(weights):
    assert (weights >= 0).all()
    assert weights.sum() == pytest.approx(1, abs=1e-12)


@few
@given(seed=seeds, width=widths, chosen=choices)
def test_weights_and_consensus_are_distributions(learner, seed, width, chosen):
    contest = random_contest(seed, width=width, overlap=True)
    if width == 1:
        contest.grid[::2] = contest.grid[::2].round()
    result = truthcast.run(*frames(contest), learner=learner, **chosen)
    assert_distribution(result.weights)
    consensus = result.asked.consensus.reshape(-1, width)
    assert ((consensus >= 0) & (consensus <= 1)).all()
    if width > 1:
        np.testing.assert_allclose(consensus.sum(axis=1), 1)


def test_weights_are_a_distribution_after_a_million_questions_and_compiling_changes_nothing(learner):
    random = np.random.default_rng(0)
    outcomes = random.integers(0, 2, 1_000_000)
    grid = np.column_stack([np.abs(outcomes - 0.1), 1.0 - outcomes, random.random(len(outcomes))])
    grid[1::7, 2] = np.nan
    with compiling(True):
        result = truthcast.run(grid, outcomes, learner=learner, pool="linear")
        compiled = truthcast.run(grid[:40], outcomes[:40], learner=learner, pool="linear")
    assert_distribution(result.weights)
    assert np.isfinite(result.asked.consensus).all()
    assert_same(compiled, truthcast.run(grid[:40], outcomes[:40], learner=learner, pool="linear"))


@few
@given(seed=seeds, width=widths, skips=st.sampled_from([0, 0.3]), chosen=choices)
def test_dense_sparse_framed_and_streamed_runs_agree(learner, seed, width, skips, chosen):
    contest = random_contest(seed, width=width, skips=skips)
    dense = truthcast.run(contest.grid, contest.outcomes, learner=learner, **chosen)
    question, forecaster = np.nonzero(~np.isnan(contest.grid.reshape(12, 4, -1)[..., 0]))
    long = (question, forecaster, contest.grid[question, forecaster])
    assert_same(dense, truthcast.run(long, contest.outcomes, learner=learner, **chosen))
    assert_same(dense, truthcast.run(*frames(contest), learner=learner, **chosen))
    assert_same(dense, streamed(contest, learner=learner, **chosen).result())


@few
@given(seed=seeds, width=widths, chosen=choices)
def test_batch_and_stream_agree_when_questions_overlap(learner, seed, width, chosen):
    contest = random_contest(seed, width=width, overlap=True)
    batch = truthcast.run(*frames(contest), learner=learner, **chosen)
    assert_same(batch, streamed(contest, learner=learner, **chosen).result())


@pytest.mark.parametrize("width", [1, 3])
def test_saving_resuming_and_looking_change_nothing(learner, width, tmp_path):
    def resumed(stream):
        stream.result()
        stream.save(tmp_path / "state")
        return truthcast.Tournament.load(tmp_path / "state")

    contest = random_contest(1, width=width, overlap=True)
    straight = streamed(contest, learner=learner).result()
    assert_same(straight, streamed(contest, resumed, learner=learner).result(), tolerance=0)


@pytest.mark.parametrize("skips", [0, 0.3])
@pytest.mark.parametrize("width", [1, 3])
def test_inputs_are_untouched(learner, skips, width):
    contest = random_contest(2, width=width, skips=skips)
    truthcast.run(contest.grid, contest.outcomes, learner=learner).to_dict()
    for used, fresh in zip(contest, random_contest(2, width=width, skips=skips), strict=True):
        np.testing.assert_array_equal(used, fresh)


def test_relabelling_forecasters_relabels_the_weights(learner):
    contest, order = random_contest(3, questions=6), [2, 0, 3, 1]
    contest.grid[:, 0] = np.abs(contest.outcomes - 0.05)

    def gap(seed):
        plain, relabelled = (
            truthcast.run(grid, contest.outcomes, learner=learner, pool="linear", seed=seed).weights
            for grid in (contest.grid, contest.grid[:, order])
        )
        return plain[order] - relabelled

    gaps = np.array([gap(seed) for seed in range(150 if np.abs(gap(0) - gap(1)).max() > 1e-12 else 2)])
    assert (np.abs(gaps.mean(axis=0)) <= 1e-12 + 4 * gaps.std(axis=0) / np.sqrt(len(gaps))).all()


@few
@given(seed=seeds, changed=st.integers(0, 11), chosen=choices)
def test_an_outcome_never_changes_a_consensus_fixed_before_it(learner, seed, changed, chosen):
    contest = random_contest(seed, overlap=True)
    before = truthcast.run(*frames(contest), learner=learner, **chosen).asked.consensus
    contest.outcomes[changed] ^= 1
    after = truthcast.run(*frames(contest), learner=learner, **chosen).asked.consensus
    earlier = contest.closed <= contest.resolved[changed]
    np.testing.assert_array_equal(before[earlier], after[earlier])
