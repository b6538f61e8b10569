import subprocess
import sys

import numpy as np
import polars as pl
import pytest


def test_best_report_gives_the_lie_and_its_gain(cli):
    arguments = ("performative", "best-report", 0.7, "--rule", "brier", "--response", "drift", "--alpha", 0.5)
    found = cli(*arguments, "--cost", 1, "--json").json
    assert [found[name] for name in ("best_report", "distortion", "gain")] == pytest.approx([0.8, 0.1, 0.01])
    assert cli(*arguments, "--cost", 0, "--corrected", "--json").json["best_report"] == 0.7
    assert "0.800000" in cli(*arguments, "--cost", 1).out


def test_ties_and_bounds_are_spelled_out(cli):
    assert cli("performative", "best-report", 0.5, "--alpha", 0.9, "--json").json["ties"] == [[0, 0], [1, 1]]
    assert "anything from 0 to 1" in cli("performative", "best-report", 0.5, "--alpha", 0.5).out
    assert "0.999" in cli("performative", "best-report", 1, "--response", "reversion", "--corrected").err


def test_one_best_report_loads_no_heavy_library():
    script = (
        "import sys; from truthcast.cli.app import main; main('performative best-report 0.7 --alpha 0.5'.split());"
        "print({'numba', 'polars', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split()[-1] == b"set()"


def test_check_gives_either_verdict(cli):
    assert cli("performative", "check", "--alpha", 0.3, "--json").json["compatible"] is False
    assert "not a proof" in cli("performative", "check", "--alpha", 0.3, "--corrected").out


def test_audit_cost_names_the_cheapest_rule(cli):
    found = cli("performative", "audit-cost", "--alpha", 0.5, "--within", 0.05, "--json").json
    assert (found["cheapest"], found["cost"]) == ("brier", pytest.approx(4.5))
    assert "any above 0" in cli("performative", "audit-cost", "--alpha", 0.5, "--rule", "constant").out


def test_remedies_cover_the_range(cli):
    found = cli("performative", "remedies", "--alpha", 0.3, 0.5, "--assumed-alpha", 0.4, "--json").json["distortions"]
    assert [row["alpha"] for row in found[::4]] == [0.3, 0.4, 0.5]
    assert [row["corrected"] > 0 for row in found[::4]] == [True, False, True]
    assert "0.4245" in cli("performative", "remedies", "--alpha", 0.3, 0.5).out


def test_an_experiment_runs_from_plan_to_estimate(cli, tmp_path):
    draw, trial = np.random.default_rng(0), tmp_path / "trial.csv"
    count = cli("performative", "sample-size", "--spread", 0.2, "--json").json["questions_needed"]
    pl.DataFrame({"question": range(count), "consensus": draw.uniform(0.4, 0.6, count)}).write_csv(tmp_path / "in.csv")
    randomise = ("performative", "randomise", tmp_path / "in.csv", "--spread", 0.2, "--seed", 1, "--out", trial)
    assert cli(*randomise).status == 0
    assert "cannot be drawn again" in cli(*randomise).err

    chance = 0.6 * pl.col("published") + 0.4 * pl.col("consensus")
    pl.read_csv(trial).with_columns(outcome=chance > draw.random(count)).write_csv(trial)
    found = cli("performative", "estimate", trial, "--json").json
    assert 0.4 < found["low"] < 0.6 < found["high"] < 0.8
    assert f"{found['alpha']:.3f}" in cli("performative", "estimate", trial).out


def test_an_open_question_is_nudged_however_the_sheet_says_so(cli, save, tmp_path):
    rows = ["a,0.5,Open.,NA,binary", "b,0.5,pending,TBD,Yes/No", "c,0.5,,-,", "d,0.5,resolved,yes,", "e,0.5,,,number"]
    path = save("\n".join(["question,consensus,status,outcome,kind", *rows]), "in.csv")
    result = cli("performative", "randomise", path, "--out", tmp_path / "trial.csv")
    assert pl.read_csv(tmp_path / "trial.csv")["question"].to_list() == ["a", "b", "c"]
    assert "('d', 'e')" in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("best-report 0.7 --alpha 1 --corrected", "α = 1"),
        ("best-report 0.7 --alpha 0.5 --cost -1", "cost is -1"),
        ("best-report 70 --alpha 0.5", "belief is 70"),
        ("best-report 0.7 --response run", "Choose from"),
        ("audit-cost --alpha 0.5 --beliefs 0.9 0.1", "lowest and then the highest"),
        ("remedies --alpha 0.3 1.5", "1.5"),
        ("sample-size --level 95", "level is 95"),
        ("estimate missing.csv", "missing.csv"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, arguments, words):
    status, out, err = cli("performative", *arguments.split())
    assert (status, out) == (2, "")
    assert words in err
