import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from contests import day, frames, random_contest

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.errors import InputError
from truthcast.scoring.intervals import paired_interval
from truthcast.studies.compare.comparison import compare

EXAMPLE = [Path(__file__).parents[2] / "examples" / name for name in ("forecasts.csv", "outcomes.csv")]


def by_name(methods):
    return {(method["learner"], method["pool"]): method for method in methods}


@pytest.mark.parametrize(("width", "rule"), [(1, "brier"), (3, "log")])
def test_each_row_is_what_run_gives(width, rule):
    tables = frames(random_contest(0, questions=30, width=width, overlap=True))
    found = by_name(compare(*tables, learners=["wsu:0.1", "hedge"], rule=rule).methods)
    default = truthcast.run(*tables, rule=rule)
    fixed = truthcast.run(*tables, rate=0.1, pool="linear", rule=rule).summary["mean_loss"]
    plain = default.baselines["mean"]
    assert len(found) == 7
    assert [key for key, method in found.items() if method["default"]] == [("wsu", "calibrated")]
    assert found[None, "median"]["mean_loss"] == pytest.approx(default.baselines["median"])
    assert [found["wsu:0.1", "linear"][name] for name in ("mean_loss", "ratio", "vs_mean", "vs_default")] == (
        pytest.approx([fixed, fixed / plain, fixed - plain, fixed - default.summary["mean_loss"]])
    )


def test_the_command_ranks_methods_and_says_which_are_truthful(cli):
    methods = cli("compare", *EXAMPLE, "--json").json["methods"]
    assert methods == sorted(methods, key=lambda method: method["mean_loss"])
    assert {method["learner"]: method["truthful"] for method in methods} == {
        "wsu": True, "wsu:auto": True, "wsu:paper": True, "mlpol": False, "hedge": False, None: None,
    }  # fmt: skip
    assert "wsu (default)" in cli("compare", *EXAMPLE, "--learner", "equal", "--pool", "linear").out


def test_a_method_appears_once_however_it_is_named():
    contest = random_contest(0)
    methods = compare(contest.grid, contest.outcomes, learners=["wsu", "wsu:steady", "exp3", "exp3"]).methods
    assert len(methods) == 5
    assert set(by_name(methods)) > {("wsu", "calibrated"), ("wsu", "linear"), ("exp3", "follow")}


def test_workers_change_nothing():
    contest = random_contest(0, questions=30)
    assert compare(contest.grid, contest.outcomes, workers=2) == compare(contest.grid, contest.outcomes, workers=1)


@pytest.mark.parametrize("run_length", [1, 10])
def test_intervals_cover_the_truth_even_when_neighbours_are_alike(run_length):
    differences = np.random.default_rng(0).normal(size=(2000, 1000 // run_length)).repeat(run_length, axis=1)
    covered = [low < 0 < high for _, low, high in (paired_interval(row, 0 * row) for row in differences[:, 3:])]
    assert 0.93 < np.mean(covered) < 0.97


def test_with_few_questions_the_interval_is_students():
    assert paired_interval(np.array([1.0, 2.0, 6.0]), np.zeros(3)) == pytest.approx((3, -3.5724, 9.5724), abs=1e-3)
    assert paired_interval(np.ones(1), np.zeros(1)) == (1, None, None)


def with_windows():
    forecasts, outcomes = frames(random_contest(0))
    forecasts = forecasts.with_columns(time=pl.lit(day(-1)))
    return forecasts, outcomes.with_columns(opened_at=pl.lit(day(-2)), scheduled_close_at=pl.col("closed_at"))


def test_all_methods_share_one_timing():
    forecasts, outcomes = with_windows()
    for learner, timing in (("wsu:auto", "average"), ("mlpol", "final")):
        comparison = compare(forecasts, outcomes, learners=learner)
        expected = truthcast.run(forecasts, outcomes, timing=timing).summary["mean_loss"]
        assert by_name(comparison.methods)["wsu", "calibrated"]["mean_loss"] == pytest.approx(expected)
        assert any("mlpol cannot score over time" in note for note in comparison.notes) == (timing == "final")
    with pytest.raises(InputError, match="mlpol cannot score over time"):
        compare(forecasts, outcomes, learners="mlpol", timing="average")


def test_a_perfect_crowd_has_no_ratio():
    assert compare([[1.0, 1.0]], [1]).table["ratio"].is_null().all()


def test_open_questions_alone_cannot_be_compared():
    with pytest.raises(InputError, match="nothing to compare"):
        compare([[0.2, 0.6]], [np.nan])


@pytest.mark.parametrize(
    ("option", "value", "named"), [("--learner", "wsu:fast", "fast"), ("--learner", "x", "'x'"), ("--pool", "y", "'y'")]
)
def test_a_bad_choice_is_refused_by_name(cli, option, value, named):
    refusal = cli("compare", *EXAMPLE, option, value)
    assert refusal.status == 2
    assert named in refusal.err


def test_a_usual_learner_that_cannot_take_the_drift_is_left_out_but_a_named_one_is_refused(cli):
    document = cli("compare", *EXAMPLE, "--drift", 0.3, "--json").json
    assert {"hedge", "mlpol"} & {method["learner"] for method in document["methods"]} == {"hedge"}
    assert any(note.startswith("mlpol is left out") for note in document["notes"])
    assert cli("compare", *EXAMPLE, "--drift", 0.3, "--learner", "mlpol").status == 2


@pytest.mark.parametrize("timing", ["auto", "average"])
def test_with_windows_the_default_row_is_what_run_gives(timing):
    tables = with_windows()
    comparison = compare(*tables, timing=timing)
    over_time, final = (truthcast.run(*tables, timing=each).summary["mean_loss"] for each in ("auto", "final"))
    assert by_name(comparison.methods)["wsu", "calibrated"]["mean_loss"] == pytest.approx(over_time) != final
    assert any(note.startswith("mlpol is left out") for note in comparison.notes)


def test_compare_and_simulate_read_one_spelling_of_learners(cli):
    learners = ("--learner", "wsu:0.1, hedge", "--learner", "wsu")
    methods = cli("compare", *EXAMPLE, *learners, "--pool", "linear,follow", "--json").json["methods"]
    sizes = ("--forecasters", 3, "--questions", 5, "--repeats", 2, "--crowd", "honest", "--json")
    rows = cli("simulate", *learners, *sizes).json["results"]
    assert [row["learner"] for row in rows] == ["wsu:0.1", "hedge", "wsu"]
    assert {method["learner"] for method in methods if method["pool"] == "follow"} == {"wsu:0.1", "hedge", "wsu"}
    at_that_rate = cli("simulate", "--learner", "wsu", "--rate", 0.1, *sizes).json["results"][0]
    assert rows[0]["regret"] == at_that_rate["regret"] != rows[2]["regret"]


def every_kind():
    """Overlapping yes/no, choice and number questions, with one still open and one annulled."""
    random, rows = np.random.default_rng(0), []
    for question, who in itertools.product(range(12), "abc"):
        said = [[(None, None, random.random(), None)], [], []]
        said[1] = [(option, None, p, None) for option, p in zip("xyz", random.dirichlet([1] * 3), strict=True)]
        said[2] = [(None, level, None, v) for level, v in zip((0.1, 0.9), np.sort(random.random(2)), strict=True)]
        rows += [(f"q{question}", who, *row) for row in said[question % 3]]
    columns = ["question", "forecaster", "option", "quantile", "probability", "value"]
    outcomes = {
        "question": [f"q{question}" for question in range(12)],
        "outcome": ["yes", "y", "0.4", "no", None, "0.9", "annulled", "z", "0.1", "yes", "x", "0.5"],
        "closed_at": [day(20 - question) for question in range(12)],
        "resolved_at": [None if question == 4 else day(22 - question) for question in range(12)],
    }
    return pl.DataFrame(rows, columns, orient="row"), pl.DataFrame(outcomes)


def test_a_shared_pass_compiles():
    contest = random_contest(0, questions=30)
    with compiling(True):
        compiled = compare(contest.grid, contest.outcomes, learners="wsu").table
    plain = compare(contest.grid, contest.outcomes, learners="wsu").table
    assert compiled["mean_loss"].to_list() == pytest.approx(plain["mean_loss"].to_list())


def test_on_a_mixed_contest_each_row_is_what_run_gives_though_pools_share_a_pass():
    found = by_name(compare(*every_kind(), learners="wsu").methods)
    for pool in ("calibrated", "linear"):
        result = truthcast.run(*every_kind(), pool=pool)
        assert found["wsu", pool]["mean_loss"] == pytest.approx(result.summary["mean_loss"])
        assert found["wsu", pool]["wis"] == pytest.approx(result.numbers["consensus"]["wis"])
    assert found[None, "median"]["mean_loss"] == pytest.approx(result.baselines["median"])


def test_under_drift_each_pool_has_its_own_weights():
    tables = frames(random_contest(0, questions=30))
    found = by_name(compare(*tables, learners="wsu", drift=0.4).methods)
    assert found["wsu", "linear"]["mean_loss"] == pytest.approx(
        truthcast.run(*tables, pool="linear", drift=0.4).summary["mean_loss"], abs=1e-14
    )


def test_an_ensemble_is_judged_on_the_questions_that_it_answered():
    contest = {"layout": truthcast.Layout(rival=["c"])}
    forecasts, outcomes = every_kind()
    forecasts = forecasts.filter((pl.col("forecaster") != "c") | (pl.col("question") > "q2"))
    (ours,), (theirs,) = (job(forecasts, outcomes, **contest).rivals for job in (compare, truthcast.run))
    assert (ours["pool"], ours["questions"]) == ("c", theirs["questions"]) == ("c", 5)
    assert ours["vs_default"] == pytest.approx(theirs["mean_loss"] - theirs["consensus_mean_loss"])


def test_the_report_gives_the_same_interval():
    tables = frames(random_contest(0, questions=60, overlap=True))
    ours = by_name(compare(*tables, learners="wsu").methods)["wsu", "calibrated"]
    (theirs,) = truthcast.Report(truthcast.run(*tables)).tables["comparison"].filter(against="plain mean").to_dicts()
    assert [-theirs["saved_high"], -theirs["saved_low"]] == pytest.approx([ours["vs_mean_low"], ours["vs_mean_high"]])
