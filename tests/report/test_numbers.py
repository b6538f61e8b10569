from pathlib import Path

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import Report
from truthcast.questions.kinds import Ordered
from truthcast.report.fans import fans_of

LEVELS = [0.1, 0.5, 0.9]
HUB = Path(__file__).parents[2] / "examples/hub"


def test_each_opponents_loss_is_the_one_that_the_result_gives(mixed):
    result, rows = mixed.result, mixed.tables["comparison"].rows_by_key("against", named=True, unique=True)
    losses = dict(result.leaderboard["forecaster", "mean_loss"].rows())
    assert rows["best forecaster"]["name"] == result.leaderboard["forecaster"][0]
    for role in ("best forecaster", "baseline"):
        assert rows[role]["mean_loss"] == pytest.approx(losses[rows[role]["name"]])
    assert [rows[role]["mean_loss"] for role in ("plain mean", "median")] == pytest.approx([*result.baselines.values()])


def test_figures_in_own_units_match_a_calculation_by_hand():
    forecasts = [[[8, 10, 12], [10, 14, 18]], [[18, 20, 22], [20, 24, 28]]]
    tables = Report(truthcast.run(forecasts, [12, 30], levels=LEVELS, learner="equal", pool="linear")).tables
    # The consensus is (9, 12, 15) and then (19, 22, 25).
    wis = [2 / 3 * (0.3 + 0 + 0.3), 2 / 3 * (1.1 + 4 + 4.5)]
    assert tables["questions"]["consensus", "outcome", "absolute_error"].rows() == [(12, 12, 0), (22, 30, 8)]
    assert tables["questions"]["wis"].to_list() == pytest.approx(wis)
    ours = tables["numbers"].row(0, named=True)
    assert (ours["wis"], ours["absolute_error"], ours["within_80"]) == pytest.approx((np.mean(wis), 4, 0.5))
    assert tables["coverage"].row(0) == ("consensus", None, 0.8, 2, 0.5)
    assert tables["consensus"]["quantile", "value"].rows()[:3] == [(0.1, 9), (0.5, 12), (0.9, 15)]
    assert tables["calibration"].is_empty()


def test_every_kind_is_shown_in_its_own_way(mixed):
    questions = mixed.tables["questions"].rows_by_key("question", named=True, unique=True)
    assert [questions[name]["outcome"] for name in ("launch", "rain", "mood")] == ["2026-07-11", "yes", "high"]
    assert questions["launch"]["consensus_text"].startswith("2026-0") and questions["launch"]["consensus"] is None
    assert mixed.tables["consensus"].filter(question="launch")["date"][0] == "2026-05-01"
    assert mixed.tables["calibration"]["cases"].sum() == 1 + 3
    assert all(questions[name]["consensus_text"] in mixed.html for name in ("launch", "week 3", "profit"))


def test_a_fan_chart_draws_the_consensus_and_the_outcomes_of_its_series(mixed):
    weeks = mixed.tables["questions"].filter(pl.col("question").str.starts_with("week"))
    median, outcomes = mixed.fan_chart("sales").axes[0].lines
    assert median.get_ydata() == pytest.approx(weeks["consensus"].to_list())
    assert outcomes.get_ydata() == pytest.approx(weeks["outcome"].cast(pl.Float64).to_list())
    assert outcomes.get_xdata()[0] == np.datetime64("2026-01-05")
    with pytest.raises(truthcast.InputError, match="one of 'sales', 'launch', 'profit'"):
        mixed.fan_chart("costs")


def test_questions_in_unlike_units_are_each_drawn_on_their_own_range():
    forecasts, outcomes = np.array([[[8, 10, 12], [9, 11, 14]]] * 5, float), np.array([9.0, 10, 11, 13, 7])
    (alike,) = fans_of(truthcast.run(forecasts, outcomes, levels=LEVELS))
    assert alike.unit == "number"
    drawn = []
    for units in (np.array([1, 1e3, 1e6, 1e9, 1]), np.array([1e5, 1e-4, 1, 1e-2, 7])):
        drawn += fans_of(truthcast.run(forecasts * units[:, None, None], outcomes * units, levels=LEVELS))
    assert [fan.unit for fan in drawn] == ["range"] * 2
    assert drawn[0].outcomes == pytest.approx(drawn[1].outcomes)
    assert drawn[0].held(drawn[0].bands[0]) == alike.held(alike.bands[0])


def test_bins_get_a_fan_and_stay_out_of_the_calibration():
    chances = np.zeros((2, 1, 40))
    chances[..., 12:28] = 1 / 16
    report = Report(truthcast.run(chances, [20, 35], kind=Ordered(tuple(map(str, range(40))))))
    (fan,) = fans_of(report.result)
    assert (fan.bands[0].claimed, fan.bands[0].low[0], fan.bands[0].high[0]) == (1, 12 / 40, 28 / 40)
    assert fan.held(fan.bands[0]) == (1, 2) and report.tables["calibration"].is_empty()


def test_a_hubs_ensemble_is_compared_and_not_ranked():
    report = Report(truthcast.run(HUB, by="horizon"))
    (rival,), row = report.result.rivals, report.tables["comparison"].filter(against="rival").row(0, named=True)
    assert (row["name"], row["mean_loss"]) == (rival["rival"], pytest.approx(rival["mean_loss"]))
    assert report.tables["numbers"].filter(forecast="rival")["wis"].item() == pytest.approx(rival["wis"])
    assert f"Rival: {rival['rival']}" in report.html and "Scores by horizon" in report.html


def test_a_stream_of_numbers_has_fans_and_coverage():
    tournament = truthcast.Tournament()
    for week in range(3):
        tournament.ask(week, levels=LEVELS, low=0, high=50)
        tournament.forecast(week, "ann", [10, 20, 30])
        tournament.resolve(week, 15 * week)
    report = Report(tournament.result())
    assert "The 80% band held 2 of 3 outcomes" in report.html
    assert report.tables["numbers"]["forecast"].to_list() == ["consensus"]


def test_teams_are_ranked():
    sheet = {"question": "q", "forecaster": [*"abc"], "team": [*"xxy"], "probability": [0.9, 0.8, 0.1], "outcome": 1}
    report = Report(truthcast.run(pl.DataFrame(sheet), by="team"))
    assert report.tables["by"]["team"].to_list() == ["x", "y"]
    assert "Scores by team" in report.html and "<td>1<th>x<td>" in report.html


def test_without_dates_only_values_that_follow_on_are_joined_by_a_line():
    rising = np.arange(30.0)[:, None] + [0, 1]
    shuffled = np.random.default_rng(0).permutation(rising)
    fans = [fans_of(truthcast.run(guesses, guesses[:, 0], kind="number"))[0] for guesses in (rising, shuffled)]
    assert [fan.is_path for fan in fans] == [True, False]


def test_single_guesses_are_judged_by_absolute_error_under_that_name():
    html = Report(truthcast.run([[10, 14], [20, 24]], [11, 30], kind="number", pool="linear")).html
    assert "Absolute error" in html and "Off by 1<" in html and "WIS" not in html


def test_levels_with_no_central_interval_still_get_a_band():
    (fan,) = fans_of(truthcast.run([[[1, 2, 4]], [[2, 3, 5]]], [3, 6], levels=[0.2, 0.6, 0.7]))
    assert (fan.bands[0].claimed, fan.held(fan.bands[0])) == (0.5, (1, 2))
