"""The laws again, on contests that mix every kind of question with revisions, groups and decisions."""

import copy

import numpy as np
import polars as pl
import pytest
from events import DECISION, as_tables, random_season, through_stream

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.learners import LEARNERS
from truthcast.questions.kinds import Choice, Number

SEEDS = range(3)
WITH_RANGES = ("yes/no", "choice", "ordered", "quantiles")
every_learner = pytest.mark.parametrize("learner", LEARNERS)


@pytest.fixture(autouse=True)
def _interpreted():
    with compiling(False):
        yield


def played(season, learner, **settings):
    return through_stream(season, learner=learner, timing="final", **settings)


def with_events(season, change):
    return season._replace(events=[change(event) for event in season.events])


def by_name(result, column):
    return dict(result.leaderboard.select("forecaster", column).iter_rows())


@every_learner
def test_weights_are_a_distribution_each_consensus_is_a_forecast_and_inputs_are_untouched(learner):
    for season in map(random_season, SEEDS):
        untouched = copy.deepcopy(season)
        result = played(season, learner)
        assert season == untouched
        assert result.weights.min() >= 0
        assert result.weights.sum() == pytest.approx(1, abs=1e-12)
        for kind, consensus in zip(result.asked.kinds, result.consensus.values(), strict=True):
            if consensus is not None:
                values = kind.read_forecast(consensus)  # refuses crossed quantiles and impossible chances
                assert not isinstance(kind, Choice) or list(consensus.values()) == pytest.approx(values, abs=1e-12)


@every_learner
def test_the_journal_adds_up_to_the_scores(learner):
    result = truthcast.run(*as_tables(random_season(1)), learner=learner)
    totals = dict(result.journal.group_by("forecaster").agg(pl.col("advantage").sum()).iter_rows())
    assert totals == pytest.approx(by_name(result, "score"), abs=1e-12)


@every_learner
def test_an_outcome_never_changes_a_consensus_that_was_fixed_by_then(learner):
    season, other = random_season(2), {"yes": "no", "no": "yes", "red": "blue", "low": "high"}
    before = played(season, learner).consensus
    for changed in [event for event in season.events if event.call == "resolve"][1::2]:
        old = changed.value
        new = old + 25 if isinstance(old, float) else other.get(old, "red" if old in ("green", "blue") else "low")
        events = [changed._replace(value=new) if event is changed else event for event in season.events]
        after = played(season._replace(events=events), learner).consensus
        ended = {event.question for event in events if event.forecaster is None and event.day <= changed.day}
        assert {name: after[name] for name in ended} == {name: before[name] for name in ended}


@every_learner
def test_relabelling_forecasters_relabels_the_result(learner):
    """Who is drawn goes by the order of the names, so that order is kept for a learner that draws."""
    draws = LEARNERS[learner].bandit
    names = dict(zip(["ann", "bob", "cy", "dee"], "wxyz" if draws else "ywzx", strict=True))
    for season in map(random_season, SEEDS):
        plain = played(season, learner)
        renamed = played(with_events(season, lambda e: e._replace(forecaster=names.get(e.forecaster))), learner)
        for column in ("score", "weight"):
            expected = {names[name]: value for name, value in by_name(plain, column).items()}
            assert by_name(renamed, column) == pytest.approx(expected, abs=1e-9)
        np.testing.assert_allclose(renamed.asked.consensus, plain.asked.consensus, atol=1e-7)


@pytest.mark.parametrize("learner", [name for name in LEARNERS if LEARNERS[name].bandit])
def test_a_bandit_ignores_the_forecasts_that_it_did_not_draw(learner):
    """A number needs a declared range here. Any other range is taken from the whole crowd."""
    for seed in SEEDS:
        season = random_season(seed, kinds=WITH_RANGES)
        heard = played(season, learner)

        def as_if_heard(event, heard=heard):
            said = heard.consensus[event.question]
            return event._replace(value=said) if event.call == "forecast" and said is not None else event

        assert played(with_events(season, as_if_heard), learner).weights == pytest.approx(heard.weights, abs=1e-9)


@pytest.mark.parametrize("timing", ["final", "average"])
def test_the_default_consensus_stays_within_the_standing_forecasts(timing):
    for season in map(random_season, range(8)):
        result, standing = through_stream(season, timing=timing), {name: {} for name in season.asked}
        for _, call, name, forecaster, value in season.events:
            if forecaster:
                standing[name][forecaster] = value if call == "forecast" else None
        for kind, (name, consensus) in zip(result.asked.kinds, result.consensus.items(), strict=True):
            if given := [kind.read_forecast(value) for value in standing[name].values() if value is not None]:
                values, slack = np.array(kind.read_forecast(consensus)), 1e-9 if isinstance(kind, Number) else 1e-12
                assert (np.min(given, axis=0) - slack <= values).all()
                assert (values <= np.max(given, axis=0) + slack).all()


@pytest.mark.parametrize("timing", ["final", "average"])
def test_prizes_pay_on_the_leaderboards_score(timing):
    for seed in SEEDS:
        tables = as_tables(random_season(seed, kinds=WITH_RANGES))
        prize = truthcast.prize(*tables, purse=100, timing=timing, as_of="2100-01-01")
        assert set(DECISION) & set(prize.breakdown["question"])
        scores = by_name(truthcast.run(*tables, timing=timing), "score")
        assert dict(prize.payouts.select("forecaster", "score").iter_rows()) == pytest.approx(scores, abs=1e-10)
