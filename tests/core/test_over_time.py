import numpy as np
import polars as pl
import pytest
from contests import day
from hypothesis import given
from hypothesis import strategies as st

import truthcast


def one_question(revisions, resolved=8, weight=1, **settings):
    rows = [("q", who, str(chance), day(time)) for who, chance, time in revisions]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability", "time"], orient="row")
    times = {"opened_at": day(0), "scheduled_close_at": day(10), "resolved_at": day(resolved)}
    outcomes = pl.DataFrame({"question": ["q"], "outcome": "yes", "weight": weight} | times)
    return truthcast.run(forecasts, outcomes, **{"rate": 0.5} | settings)


def gain_of_a(*arguments, **settings):
    board = one_question(*arguments, **settings).leaderboard
    return board.filter(forecaster="A")["weight"].item() * len(board) - 1


EXAMPLE = [("A", 0.6, 0), ("A", 0.9, 5), ("B", 0.5, 2)]


def test_the_worked_example():
    assert gain_of_a(EXAMPLE) == pytest.approx(0.022275, abs=1e-12)
    assert one_question(EXAMPLE).leaderboard["coverage"].to_list() == pytest.approx([0.8, 0.6])


def test_being_early_pays_and_the_last_minute_earns_only_the_closing_share():
    gains = [gain_of_a([("B", 0.5, 0), ("A", 0.9, time)], resolved=12) for time in (0, 5, 10)]
    assert gains == pytest.approx([0.06, 0.06 * (0.45 + 0.1), 0.06 * 0.1])


def test_a_withdrawn_forecast_counts_for_as_long_as_it_stood_and_leaves_the_consensus():
    revisions = [("B", 0.5, 0), ("A", 0.9, 0), ("A", "withdrawn", 5)]
    assert gain_of_a(revisions, resolved=12) == pytest.approx(0.06 * 0.45)
    assert one_question(revisions, pool="linear").consensus["q"] == 0.5


@pytest.mark.parametrize("timing", ["average", "final"])
def test_a_question_weight_scales_the_stakes(timing):
    assert gain_of_a(EXAMPLE, weight=0.25, timing=timing) == pytest.approx(gain_of_a(EXAMPLE, timing=timing) / 4)


def test_a_learner_that_cannot_score_over_time_says_so():
    with pytest.raises(truthcast.InputError, match="cannot score over time"):
        one_question(EXAMPLE, learner="mlpol", rate=None, timing="average")


def test_questions_that_resolve_together_long_after_their_windows_count_alike():
    """A is right on the first of twenty weekly questions and B on the last, and otherwise they agree."""
    questions = [(f"q{week}", "yes", day(7 * week), day(7 * week + 5), day(200)) for week in range(20)]
    edge = {("q0", "A"), ("q19", "B")}
    events = [
        (7 * week, f"q{week}", who, 0.5 + 0.4 * ((f"q{week}", who) in edge)) for week in range(20) for who in "AB"
    ]
    batch = batch_of(questions, events)
    assert batch.weights == pytest.approx([0.5, 0.5], abs=1e-3)
    assert batch.records.scores == pytest.approx([0, 0])


def batch_of(questions, events, **settings):
    rows = [(name, who, chance, day(time)) for time, name, who, chance in events]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability", "time"], orient="row")
    columns = ["question", "outcome", "opened_at", "scheduled_close_at", "resolved_at"]
    return truthcast.run(forecasts, pl.DataFrame(questions, columns, orient="row"), **settings)


@given(seed=st.integers(0, 10_000))
def test_the_sweep_equals_a_wager_at_every_instant(seed):
    random = np.random.default_rng(seed)
    revisions = [("A", 0.3, 0), ("B", 0.6, 0), ("C", 0.8, 0)]
    revisions += [(random.choice(list("ABC")).item(), random.random(), time) for time in range(1, 10)]
    standing, gain = {}, 0
    for time in range(10):
        standing |= {who: chance for who, chance, made in revisions if made == time}
        payout = truthcast.weighted_score_wager(list(standing.values()), [0.5] * 3, 1)[0] - 0.5
        gain += payout * (0.09 + 0.1 * (time == 9))
    assert gain_of_a(revisions, resolved=10) == pytest.approx(gain, abs=1e-12)


@pytest.mark.parametrize(
    ("chances", "median"), [((0.1, 0.2, 0.8, 0.9), 0.8), ((0.9, 0.8, 0.2, 0.1), 0.2), ((0.2, 0.6), 0.4)]
)
def test_metaculus_recency_median_favours_the_latest_forecasts(chances, median):
    revisions = [
        ("A", 0.5, 0),
        ("gone", 1, 0),
        ("gone", "withdrawn", 7),
        *zip("DCBA"[-len(chances) :], chances, range(1, 5), strict=False),
    ]
    assert one_question(revisions, metaculus=True).questions["recency_median"].item() == pytest.approx(median)


@pytest.mark.parametrize("timing", ["average", "final"])
def test_no_stake_depends_on_when_its_question_resolves(timing):
    """Only the first of twelve questions tells A from B. It resolves at its close, or with the rest."""

    def weight(resolved):
        dates = [(f"q{n}", "yes", day(n), day(n + 0.5), day(n + 0.5), day(50 if n else resolved)) for n in range(12)]
        columns = ["question", "outcome", "opened_at", "scheduled_close_at", "closed_at", "resolved_at"]
        outcomes = pl.DataFrame(dates, columns, orient="row")
        rows = [(f"q{n}", who, 0.5 + 0.4 * ((n, who) == (0, "A")), day(n)) for n in range(12) for who in "AB"]
        forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability", "time"], orient="row")
        return truthcast.run(forecasts, outcomes, timing=timing).weights[0]

    assert weight(0.5) == pytest.approx(weight(50)) == pytest.approx((1 + 0.12 / 4) / 2)
