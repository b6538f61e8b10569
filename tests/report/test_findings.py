import dataclasses
import re
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import Report
from truthcast.questions.kinds import Kinds, YesNo
from truthcast.report import drawing
from truthcast.report.calibration import Calibration
from truthcast.report.svg import inline_svg

NAN = np.nan


def test_the_comparison_matches_a_calculation_by_hand():
    forecasts = np.array([[0.9, 0.5, 0.4], [NAN, 0.6, 0.2], [0.1, 0.7, 0.6], [0.5, 0.5, 0.5]])
    result = truthcast.run(forecasts, [1, 0, 0, NAN], learner="equal", pool="linear")
    mean, median, best = Report(result).tables["comparison"].to_dicts()
    assert mean["mean_loss"] == pytest.approx((0.4**2 + 0.4**2 + (1.4 / 3) ** 2) / 3)
    assert mean["saved"] == pytest.approx(0)
    assert median["mean_loss"] == pytest.approx((0.5**2 + 0.4**2 + 0.6**2) / 3)
    saved = np.array([0.01 - 0.4**2, 0.01 - (1.4 / 3) ** 2])
    assert (best["questions"], best["mean_loss"], best["saved"]) == pytest.approx((2, 0.01, saved.mean()))
    assert best["saved_high"] == pytest.approx(saved.mean() + 12.7062 * saved.std(ddof=1) / 2**0.5)


@pytest.mark.parametrize("rule", ["brier", "log", "spherical"])
@pytest.mark.parametrize("options", [2, 4])
def test_with_no_skips_the_best_forecaster_has_the_lowest_loss_and_sets_the_regret(rule, options):
    chances = np.random.default_rng(1)
    forecasts = chances.dirichlet(np.ones(options), (20, 5))
    result = truthcast.run(
        forecasts[..., 0] if options == 2 else forecasts, chances.integers(0, options, 20), rule=rule
    )
    best = Report(result).tables["comparison"].row(2, named=True)
    assert best["mean_loss"] == pytest.approx(result.leaderboard["mean_loss"].min())
    assert -20 * best["saved"] == pytest.approx(result.summary["regret"])


def test_yes_no_and_multiple_choice_questions_share_the_tables():
    rows = [
        ("rain", None, 0.2),
        *(("cup", *pair) for pair in {"a": 0.1, "b": 0.6, "c": 0.3}.items()),
        ("snow", None, 1),
    ]
    forecasts = pl.DataFrame(rows, ["question", "option", "probability"], orient="row").with_columns(forecaster=1)
    outcomes = pl.DataFrame({"question": ["rain", "cup", "snow", "hail"], "outcome": ["no", "c", "annulled", "yes"]})
    tables = Report(truthcast.run(forecasts, outcomes, pool="linear")).tables
    assert tables["questions"]["option", "outcome", "forecasters"].rows() == [
        ("yes", "no", 1), ("b", "c", 1), ("yes", None, 1), (None, "yes", 0)
    ]  # fmt: skip
    assert tables["questions"]["consensus"].to_list() == pytest.approx([0.2, 0.6, 1, None])
    assert tables["consensus"]["happened"].to_list() == [0, 0, 0, 1, None, 1]
    assert tables["calibration"]["cases"].sum() == 4
    assert tables["comparison"]["mean_loss"][2] == pytest.approx((0.04 + (0.01 + 0.36 + 0.49) / 2) / 2)


def test_calibration_has_wilsons_interval_and_keeps_both_certainties():
    bands = Calibration.of([0.0] * 10 + [1.0] * 10 + [NAN], [0] * 10 + [1] * 5 + [0] * 5 + [1])
    assert bands.cases.tolist() == [10, 10]
    assert [*bands.low, *bands.high] == pytest.approx([0, 0.2366, 0.2775, 0.7634], abs=1e-4)


def test_the_weights_chart_runs_from_equal_shares_to_the_leaderboard(example):
    board, figure = example.result.leaderboard, example.weights_chart()
    leaders = figure.axes[0].lines[-6:]
    assert [line.get_ydata()[0] for line in leaders] == pytest.approx([1 / len(board)] * 6)
    assert [line.get_ydata()[-1] for line in leaders] == pytest.approx(board["weight"][:6].to_list())
    assert figure.legends[0].get_texts()[0].get_text() == f"1. {board['forecaster'][0]}"


def test_charts_can_follow_chosen_forecasters(example):
    last = example.result.leaderboard.row(-1, named=True)
    assert example.weights_chart([last["forecaster"]]).axes[0].lines[-1].get_ydata()[-1] == pytest.approx(
        last["weight"]
    )
    assert example.skill_chart(last["forecaster"]).axes[0].lines[-1].get_xdata() == pytest.approx([last["skill"]])
    with pytest.raises(truthcast.InputError, match="no forecaster called 'nobody'"):
        example.weights_chart(["nobody"])


def test_the_consensus_chart_follows_the_order_of_resolution_not_of_the_file():
    sheet = {"question": ["late", "early"], "a": [1.0, 0.5], "b": [1.0, 0.5], "c": [0.4, 0.5], "outcome": [1, 1]}
    result = truthcast.run(pl.DataFrame(sheet | {"resolved_at": ["2026-02-01", "2026-01-01"]}))
    median = Report(result).consensus_chart().axes[0].lines[2]
    assert median.get_ydata() == pytest.approx([0, 0, 0.04])


def test_threads_draw_the_same_chart_and_leave_the_callers_settings_alone():
    def draw(_):
        return inline_svg(drawing.weight_lines([0, 1], [[0.5, 0.5], [0.7, 0.3]], ["_a", "$b^$"], 0.5), "Weights")

    alone = draw(0)
    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(4) as threads:
        assert set(threads.map(draw, range(4))) == {alone}
        assert matplotlib.rcParams["font.size"] == 31
    assert ">_a<" in alone and ">$b^$<" in alone and "style" not in alone


@pytest.mark.parametrize("name", ["gjp_first_week", "forecastbench_supers"])
def test_on_real_data_the_best_forecasters_row_agrees_with_the_leaderboard(real_data, name):
    result = truthcast.run(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv")
    best = Report(result).tables["comparison"].row(2, named=True)
    row = result.leaderboard.sort("score").row(-1, named=True)
    assert (best["questions"], best["mean_loss"]) == pytest.approx((row["answered"], row["mean_loss"]))


@pytest.mark.parametrize("gap", [0, 1e-11, 1e-8, 1e-5, 0.1])
def test_nearly_equal_weights_get_ticks_that_differ(gap):
    figure = drawing.weight_lines([0, 1], [[1 / 3] * 3, [1 / 3 - gap, 1 / 3, 1 / 3 + gap]], "abc", 1 / 3)
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert len(set(labels)) == len(labels) > 2
    assert max(map(len, labels)) <= len("33.25%")


def test_a_chart_in_a_page_takes_every_colour_from_the_page(example):
    for chart in (example.weights_chart(), example.skill_chart(), example.calibration_chart()):
        assert not re.search('(fill|stroke)="#', inline_svg(chart, "A chart"))


def test_charts_show_long_names_whole():
    name = "1. Catarina Albuquerque de Mendonça e Vasconcelos"
    for chart in (drawing.skill_intervals([name], [0.1], [0], [0.2]), drawing.score_lines([0, 1], [[0], [1]], [name])):
        assert f">{name}<" in inline_svg(chart, "A chart")


def test_a_name_too_long_for_one_line_goes_on_to_the_next():
    name = "1. The Joint Working Group on Seasonal Influenza of the Universities of the North, second team"
    for chart in (drawing.skill_intervals([name], [0.1], [0], [0.2]), drawing.score_lines([0, 1], [[0], [1]], [name])):
        assert name in " ".join(re.findall(r">([^<]+)</text>", inline_svg(chart, "A chart")))


def test_the_report_and_compare_give_one_interval(example, example_files):
    default = next(row for row in truthcast.compare(*example_files, learners="wsu").methods if row["default"])
    mean = example.tables["comparison"].row(0, named=True)
    assert (-mean["saved_high"], -mean["saved_low"]) == pytest.approx((default["vs_mean_low"], default["vs_mean_high"]))


def test_integer_labels_stay_integers():
    result = truthcast.run([[0.9, 0.5], [0.3, 0.6]], [1, 0])
    tables = Report(result, prize=truthcast.prize(result.panel, purse=10)).tables
    labels = [table[name].dtype for table in tables.values() for name in ("forecaster", "question") if name in table]
    assert len(labels) == 7 and set(labels) == {pl.Int64}


@pytest.mark.parametrize("questions", [0, 2])
def test_a_contest_with_no_forecasters_can_be_published(tmp_path, questions):
    panel = truthcast.run([[0.5]] * 2, [1, NAN]).panel
    nobody = {"forecasters": [], "starts": np.zeros(questions + 1, np.int64), "forecasts": np.zeros(0)}
    asked = {
        "questions": range(questions),
        "kinds": Kinds.same(YesNo(), questions),
        "outcomes": panel.outcomes[:questions],
    }
    report = Report(truthcast.run(dataclasses.replace(panel, **nobody, **asked)))
    assert "Nobody has forecast yet" in report.write(tmp_path).read_text("utf-8")
    assert len(report.tables["questions"]) == questions
