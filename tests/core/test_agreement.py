"""Files and streams agree on any sequence of events, for every learner and every kind of question."""

import copy
import pickle

import numpy as np
import pytest
from contests import assert_same
from events import as_tables, random_season, through_stream
from hypothesis import given, settings
from hypothesis import strategies as st

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.learners import LEARNERS

seeds = st.integers(0, 10**6)
EVERY_WAY = [(name, timing) for name in LEARNERS for timing in ("final", "average")[: 1 + LEARNERS[name].over_time]]


@pytest.fixture(autouse=True)
def _interpreted():
    with compiling(False):
        yield


@pytest.mark.parametrize(("learner", "timing"), EVERY_WAY)
@settings(max_examples=4)
@given(seed=seeds)
def test_every_learner_agrees(learner, timing, seed):
    season, chosen = random_season(seed), {"learner": learner, "timing": timing}
    assert_same(truthcast.run(*as_tables(season), **chosen), through_stream(season, **chosen))


@given(
    seed=seeds,
    chosen=st.fixed_dictionaries({
        "timing": st.sampled_from(["final", "average"]),
        "rate": st.sampled_from([None, "auto", 0.5]),
        "pool": st.sampled_from(["calibrated", "calibrated", "linear", "follow"]),
        "drift": st.sampled_from([0, 0.3]),
    }),
)  # fmt: skip
def test_every_setting_agrees_and_the_journal_adds_up_to_the_scores(seed, chosen):
    season = random_season(seed)
    from_file = truthcast.run(*as_tables(season), **chosen)
    assert_same(from_file, through_stream(season, **chosen))
    totals = dict(from_file.journal.group_by("forecaster").agg("advantage").iter_rows())
    for name, score, answered in from_file.leaderboard.select("forecaster", "score", "answered").iter_rows():
        assert (sum(totals.get(name, [])), len(totals.get(name, []))) == (pytest.approx(score, abs=1e-12), answered)


@pytest.mark.parametrize(("learner", "timing"), EVERY_WAY)
def test_saving_and_looking_in_the_middle_of_an_instant_change_nothing(learner, timing, tmp_path):
    calls = iter(range(10**6))

    def interrupted(stream):
        if next(calls) % 6:
            return stream
        stream.result()
        stream.save(tmp_path / "state")
        return truthcast.Tournament.load(tmp_path / "state")

    season, chosen = random_season(3), {"learner": learner, "timing": timing}
    assert_same(through_stream(season, **chosen), through_stream(season, interrupted, **chosen), tolerance=0)


@pytest.mark.parametrize("timing", ["final", "average"])
@pytest.mark.parametrize("pool", ["calibrated", "follow"])
def test_one_consensus_read_in_the_middle_of_an_instant_is_that_of_the_whole_result(timing, pool):
    def look(stream):
        whole = stream.result().consensus
        assert {question: stream.consensus(question) for question in whole} == whole
        return stream

    through_stream(random_season(4), look, timing=timing, pool=pool)


@pytest.mark.parametrize("timing", ["final", "average"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))])
def test_a_copied_or_pickled_stream_carries_on_alike(timing, duplicate):
    season, calls = random_season(6), iter(range(10**6))
    copied = through_stream(season, lambda stream: stream if next(calls) % 9 else duplicate(stream), timing=timing)
    assert_same(through_stream(season, timing=timing), copied, tolerance=0)


def test_compiling_for_numbers_alone_changes_nothing():
    tables = as_tables(random_season(5, kinds=("quantiles", "quantiles without a range", "point")))
    expected = truthcast.run(*tables, timing="final")
    with compiling(True):
        assert_same(expected, truthcast.run(*tables, timing="final"))


@pytest.mark.parametrize("timing", ["final", "average"])
def test_compiling_changes_nothing(timing):
    season = random_season(5)
    expected = truthcast.run(*as_tables(season), timing=timing)
    with compiling(True):
        assert_same(expected, truthcast.run(*as_tables(season), timing=timing))
        assert_same(expected, through_stream(season, timing=timing))


@given(seed=seeds, scale=st.sampled_from([1e-6, 0.3, 1e9]), shift=st.sampled_from([0, -4000]))
@settings(max_examples=12)
def test_changing_the_units_of_the_numbers_changes_no_score_weight_or_loss(seed, scale, shift):
    def converted(value):
        return (
            {level: converted(each) for level, each in value.items()}
            if type(value) is dict
            else (value + shift) * scale
        )

    season = random_season(seed, kinds=("quantiles", "quantiles without a range", "point"))
    asked = {
        name: declared | {end: converted(declared[end]) for end in ("low", "high") if end in declared}
        for name, declared in season.asked.items()
    }
    events = [event if event.value is None else event._replace(value=converted(event.value)) for event in season.events]
    plain, other = through_stream(season), through_stream(season._replace(asked=asked, events=events))
    np.testing.assert_allclose(other.records.scores, plain.records.scores, atol=1e-9)
    np.testing.assert_allclose(other.weights, plain.weights, atol=1e-9)
    np.testing.assert_allclose(other.asked.losses, plain.asked.losses, atol=1e-9)
    np.testing.assert_allclose(other.asked.consensus / scale - shift, plain.asked.consensus, atol=1e-6)
