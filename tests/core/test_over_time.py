import numpy as np
import polars as pl
import pytest
from contests import assert_same, day
from hypothesis import assume, given
from hypothesis import strategies as st

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.contest.run import LATE_RESOLUTIONS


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
    assert batch.weights == pytest.approx([0.5, 0.5])
    assert "expected_at" in batch.notes[-1]
    for expected_at in (day(200), None):
        stream = truthcast.Tournament()
        for name, _, opened, scheduled, _ in questions:
            stream.ask(name, opened_at=opened, scheduled_close_at=scheduled, expected_at=expected_at)
        for time, name, who, chance in events:
            stream.forecast(name, who, chance, time=day(time))
        stream.resolve({name: outcome for name, outcome, *_ in questions}, time=day(200))
        assert (stream.weights["A"] == pytest.approx(0.5)) == (not stream.result().notes) == bool(expected_at)


def random_events(seed):
    """Overlapping questions that resolve early, late, never or void, with revisions and withdrawals."""
    random, questions, events = np.random.default_rng(seed), [], []
    for number in range(8):
        name, opened = f"q{number}", random.uniform(0, 20)
        scheduled, resolved = opened + random.uniform(2, 10), opened + random.uniform(2, 14)
        outcome = ["yes", "no", "yes", "no", "annulled", None][random.integers(6) if number else 0]
        questions.append((name, outcome, day(opened), day(scheduled), day(resolved) if outcome else None))
        events += [(resolved, name, None, outcome)] * bool(outcome)
        for who in random.choice(list("ABCD"), 3, replace=False).tolist():
            times = np.sort(random.uniform(opened, min(scheduled, resolved), 3))
            chances = [str(random.random()) for _ in times]
            chances[random.integers(1, 3)] = random.choice([chances[0], "withdrawn"]).item()
            events += [(time, name, who, chance) for time, chance in zip(times, chances, strict=True)]
    return questions, sorted(events)


def batch_of(questions, events, **settings):
    rows = [(name, who, chance, day(time)) for time, name, who, chance in events if who]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability", "time"], orient="row")
    columns = ["question", "outcome", "opened_at", "scheduled_close_at", "resolved_at"]
    return truthcast.run(forecasts, pl.DataFrame(questions, columns, orient="row"), **settings)


def stream_of(questions, events, folder=None, **settings):
    stream = truthcast.Tournament(**settings)
    for name, _, opened, scheduled, _ in questions:
        stream.ask(name, opened_at=opened, scheduled_close_at=scheduled)
    for time, name, who, value in events:
        if value == "annulled":
            stream.annul(name, time=day(time))
        elif value == "withdrawn":
            stream.withdraw(name, who, time=day(time))
        elif who:
            stream.forecast(name, who, float(value), time=day(time))
        else:
            stream.resolve(name, value, time=day(time))
        if folder:
            stream.save(folder / "state")
            stream = truthcast.Tournament.load(folder / "state")
    stream.advance(day(100))
    return stream.result()


@given(seed=st.integers(0, 10_000), rate=st.sampled_from([None, "auto"]), drift=st.sampled_from([0, 0.3]))
def test_batch_and_stream_agree_over_time(seed, rate, drift):
    contest = random_events(seed)
    with compiling(False):
        batch = batch_of(*contest, rate=rate, drift=drift)
        assume(LATE_RESOLUTIONS not in batch.notes)  # a stream cannot know of those in advance
        assert_same(batch, stream_of(*contest, rate=rate, drift=drift))


def test_compiling_and_resuming_change_nothing_over_time(tmp_path):
    contest = random_events(5)
    with compiling(False):
        expected = batch_of(*contest)
    with compiling(True):
        assert_same(expected, batch_of(*contest))
        assert_same(expected, stream_of(*contest, tmp_path))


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
def test_with_expected_dates_no_stake_depends_on_when_its_question_resolves(timing):
    """Only the first of twelve questions tells A from B. It resolves at its close, or with the rest."""

    def weight(resolved, expected):
        dates = [(f"q{n}", "yes", day(n), day(n + 0.5), day(n + 0.5), day(50 if n else resolved)) for n in range(12)]
        columns = ["question", "outcome", "opened_at", "scheduled_close_at", "closed_at", "resolved_at"]
        outcomes = pl.DataFrame(dates, columns, orient="row")
        rows = [(f"q{n}", who, 0.5 + 0.4 * ((n, who) == (0, "A")), day(n)) for n in range(12) for who in "AB"]
        forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability", "time"], orient="row")
        given = outcomes.with_columns(expected_at=day(50)) if expected else outcomes
        return truthcast.run(forecasts, given, timing=timing).weights[0]

    assert weight(0.5, True) == pytest.approx(weight(50, True)) == pytest.approx((1 + 0.12 / 13) / 2)
    assert weight(0.5, False) > weight(50, False) + 0.005
