"""Numbers, dates and ordered options in arrays and streams."""

import itertools
from datetime import date

import numpy as np
import pandas as pd
import pytest

import truthcast
from truthcast import InputError, Tournament, kind_of
from truthcast.scoring.rules import Brier

LEVELS = [0.1, 0.5, 0.9]


def test_an_array_of_quantiles_gives_figures_in_its_own_units():
    grid = np.array([[[60, 72, 80], [40, 80, 95]], [[1, 2, 3], [2, 4, 9]]])
    result = truthcast.run(grid, [75, 8], levels=LEVELS, pool="linear")
    assert result.consensus[0] == {"0.1": 50, "0.5": 76, "0.9": 87.5}
    board = result.leaderboard.sort("forecaster")
    wis = truthcast.weighted_interval_score(grid, np.array([[75], [8]]).repeat(2, 1), LEVELS)
    assert board["wis"].to_list() == pytest.approx(wis.mean(axis=0))
    assert board["absolute_error"].to_list() == [4.5, 4.5]
    assert board["within_80"].to_list() == [0.5, 1]
    assert board["relative_wis"][0] / board["relative_wis"][1] == pytest.approx(board["wis"][0] / board["wis"][1])
    assert result.numbers["median"]["absolute_error"] == 3
    assert any("No range was declared" in note for note in result.notes)


def test_points_and_ordered_options_are_declared_and_never_guessed():
    assert truthcast.run([[72, 80, 76]], [75], kind="number", pool="linear").consensus == {0: 76}
    with pytest.raises(InputError, match="probability from 0 to 1"):
        truthcast.run([[72, 80, 76]], [75])
    near_and_far = [[[0, 1, 0], [0, 0, 1]]]
    assert truthcast.run(near_and_far, [0], kind="ordered").records.scores.tolist() == [0.25, -0.25]
    assert truthcast.run(near_and_far, [0]).records.scores.tolist() == [0, 0]


def test_crossed_quantiles_are_sorted_in_an_array_and_refused_in_a_stream():
    result = truthcast.run([[[3, 2, 1], [1, 2, 3]]], [2], levels=LEVELS)
    assert result.records.scores.tolist() == [0, 0]
    assert "crossed quantiles of 1 forecast" in result.notes[0]
    with pytest.raises(InputError, match="falls from 3 to 2"):
        Tournament().forecast("q", "ann", {0.1: 3, 0.5: 2, 0.9: 4})


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "declared", "fault"),
    [
        ([[1, np.inf]], [1], {"kind": "number"}, r"forecasts\[0, 1\] is inf"),
        ([[1, 2]], [-np.inf], {"kind": "number"}, r"outcomes\[0\] is -inf"),
        ([[[1, 2]]], [1], {"levels": [0.5, 1]}, "above 0 and below 1"),
        ([[[1, 2]]], [1], {"levels": LEVELS}, "takes 3"),
        ([[[1, np.nan]]], [1], {"levels": [0.1, 0.9]}, "all NaN"),
    ],
)
def test_bad_arrays_are_refused(forecasts, outcomes, declared, fault):
    with pytest.raises(InputError, match=fault):
        truthcast.run(forecasts, outcomes, **declared)


@pytest.mark.parametrize(
    ("declared", "fault"),
    [
        ({"low": 5, "high": 5}, "empty"),
        ({"low": 5}, "only one end"),
        ({"low": -1, "high": 5, "log": True}, "log axis"),
        ({"options": "abc"}, "different names"),
        ({"options": ["a", "b"], "low": 0, "high": 1}, "not both"),
        ({"date": True, "low": 1, "high": 5}, "Give a date"),
    ],
)
def test_bad_declarations_are_refused(declared, fault):
    with pytest.raises(InputError, match=fault):
        kind_of(**declared)


@pytest.mark.parametrize("log", [False, True])
def test_the_loss_is_bounded_for_wild_values_and_least_at_the_true_quantiles(log):
    kind, outcomes = kind_of(levels=[0.25, 0.75], low=0, high=10, log=log), [-1e100, -50, 3, 8, 700, 1e100]
    reports = list(itertools.combinations_with_replacement([-1e100, -50, 0, 3, 8, 10, 700, 1e100], 2))
    losses = np.array([kind.losses(Brier(), reports, outcome) for outcome in outcomes])
    assert 0 <= losses.min() <= losses.max() <= 1
    assert reports[losses.mean(axis=0).argmin()] == (-50, 700)


@pytest.mark.parametrize("learner", ["wsu", "hedge", "mlpol"])
def test_wild_and_unanimous_answers_leave_the_weights_a_distribution(learner):
    grid = np.array([[5, 5, 5], [1e100, -1e100, 0], [1e-300, 0, 0], [1, 2, 1e99], [100, 100, 120]] * 3)
    result = truthcast.run(grid, [7, 1e100, 1, 2, 100] * 3, kind="number", learner=learner)
    assert np.isfinite(result.asked.consensus).all()
    assert result.weights.sum() == pytest.approx(1)
    assert result.journal.filter(question=0)["advantage"].to_list() == pytest.approx([0, 0, 0])


def test_dates_are_given_and_shown_as_dates():
    stream = Tournament(pool="linear")
    stream.ask("launch", date=True, low="2026-01-01", high=date(2026, 12, 31))
    stream.forecasts("launch", {"ann": "2026-03-01", "bob": date(2026, 3, 11)})
    assert stream.consensus("launch") == "2026-03-06"
    with pytest.raises(InputError, match="Give a date"):
        stream.resolve("launch", 5)
    stream.resolve("launch", "2026-03-02")
    assert stream.leaderboard["forecaster"].to_list() == ["ann", "bob"]
    assert stream.result().questions["outcome"].to_list() == ["2026-03-02"]


def test_a_range_that_the_forecasts_barely_fill_gets_a_note():
    def notes(high):
        return truthcast.run([[40, 60], [30, 70]], [50, 50], kind=kind_of(low=0, high=high)).notes

    assert notes(100) == ()
    assert "On 2 questions the forecasts fill less than a tenth" in notes(10_000)[0]


def test_a_stream_takes_what_pandas_scikit_learn_and_river_give():
    table, stream = pd.DataFrame([[0.8, np.nan, 0.4]], columns=[10, 20, 30]), Tournament(pool="linear")
    stream.forecasts(table.index[0], table.iloc[0])
    stream.forecast(0, np.int64(40), np.array([0.7, 0.3], np.float32))
    stream.forecast(0, 50, {False: 0.1, True: 0.9})
    assert stream.consensus(0) == pytest.approx(0.6)
    stream.resolve(0, np.True_)
    assert stream.leaderboard["forecaster"].to_list() == [50, 10, 30, 40]
    stream.forecasts("classes", {"tree": np.array([0.2, 0.3, 0.5]), "forest": [0.4, 0.3, 0.3]})
    assert stream.consensus("classes") == pytest.approx({"0": 0.3, "1": 0.3, "2": 0.4})
    stream.resolve("classes", np.int64(2))


def test_a_whole_kind_takes_no_more_settings():
    quantiles = kind_of(levels=LEVELS)
    assert kind_of(name=quantiles) is quantiles
    with pytest.raises(InputError, match="given whole"):
        kind_of(name=quantiles, low=0, high=5)


def test_a_class_label_may_have_become_a_float_in_a_pandas_row():
    classes = kind_of(options=[1, 2, 3])
    assert classes.read_outcome(pd.Series({"size": 0.5, "label": 3})["label"]) == 2
    with pytest.raises(InputError, match="not possible"):
        classes.read_outcome(2.5)


def test_a_stream_says_as_a_run_does_that_numbers_are_not_corrected_for_drift():
    stream = Tournament(drift=0.2)
    stream.ask("sales", low=0, high=10)
    stream.forecasts("sales", {"ann": 2, "bob": 8})
    (note,) = stream.result().notes
    assert "not corrected for drift" in note
    assert truthcast.run([[2, 8]], [5], kind=kind_of(low=0, high=10), drift=0.2).notes == (note,)
