import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        ("--learner hedge --rate 2 --belief 0.7 --rivals 0.2", 0.678),
        ("--learner wsu --rate 0.5 --belief 0.7 --rivals 0.2 --then 0.9,0.1", 0.683),
        ("--belief 0.7 --rivals 0.2,0.3 --response drift --alpha 0.4", 0.618),
        ("--belief 0.7 --rivals 0.2 0.3 --response drift --alpha 0.4 --corrected", 0.7),
    ],
)
def test_pinning_reproduces_the_known_lies(cli, arguments, report):
    verdict = cli("check", *arguments.split(), "--json").json
    assert (verdict["belief"], round(verdict["best_report"], 3)) == (0.7, report)
    assert verdict["truthful"] == (report == 0.7) == (verdict["gain"] == 0)


def test_either_verdict_is_told_in_words_and_exits_0(cli):
    honest, lie = (cli("check", "--learner", name, "--situations", 12) for name in ("wsu", "mlpol"))
    assert honest.status == lie.status == 0
    assert "not a proof" in honest.out
    assert "Gains of up to 1e-12" in honest.out
    assert "Not truthful" in lie.out
    assert "The rivals report" in lie.out


def test_a_multiple_choice_question_can_be_pinned(cli):
    pins = ("--belief", "0.6,0.3,0.1", "--rivals", "0.1,0.2,0.7", "0.3,0.3,0.4")
    verdict = cli("check", "--learner", "hedge", *pins, "--json").json
    assert len(verdict["best_report"]) == 3
    assert len(verdict["scenario"]["rivals"]) == 2


def test_a_prize_is_checked(cli):
    verdict = cli("check", "--prize", "top", "--belief", 0.7, "--rivals", 0.7, "--questions", 1, "--json").json
    assert verdict["best_report"] > 0.7
    assert not verdict["truthful"]


def test_own_data_gives_a_row_for_each_forecaster(cli, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("question,[b]ann,bo,outcome\nq1,0.7,0.2,1\nq2,0.4,0.9,0\n")
    assert "[b]ann" in cli("check", sheet, "--learner", "hedge").out
    assert [row["checked"] for row in cli("check", sheet, "--json").json["forecasters"]] == [2, 2]


def test_simulate_prints_a_table_or_results_that_repeat_exactly(cli):
    arguments = ("simulate", "--forecasters", 3, "--questions", 10, "--repeats", 1, "--learner", "wsu,hedge")
    assert "Weight gained" in cli(*arguments, "--strategic", 1).out
    results = cli(*arguments, "--json").json["results"]
    assert results == cli(*arguments, "--json", "--workers", 2).json["results"]
    assert [(row["learner"], row["regret_low"]) for row in results[::2]] == [("wsu", None), ("hedge", None)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check --belief seventy", "--belief is 'seventy'"),
        ("check --prize top --learner wsu", "Leave out: learner"),
        ("check --prize softmax --rate paper", "give a number"),
        ("check missing.csv", "missing.csv"),
        ("simulate --crowd liars", "liars"),
        (f"reproduce --out {__file__}", "is a file"),
    ],
)
def test_bad_input_exits_2(cli, arguments, message):
    status, out, err = cli(*arguments.split(maxsplit=2 if "reproduce" in arguments else -1))
    assert (status, out) == (2, "")
    assert message in err


def test_a_default_check_loads_no_compiler():
    run = "main(['check', '--situations=9'])"
    code = f"import sys; from truthcast.cli.app import main; {run}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_prizes_are_shown_side_by_side_on_a_file(cli, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("question,ann,bo,outcome\nq1,0.7,0.6,1\nq2,0.4,0.5,1\n")
    printed = cli("check", sheet, "--prize", "compound,top").out
    assert "Under compound" in printed
    assert "Under top" in printed
    verdict = cli("check", sheet, "--prize", "compound", "--prize", "top", "--json").json
    assert verdict["nearly_truthful"]
    assert verdict["gain"] < 0.001 < 0.1 < verdict["others"][0]["gain"]


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        ("--decision in-full --belief 0.8,0.6 --rivals 0.8,0.3", [0, 0.6]),
        ("--kind number --belief 1,2,3 --rivals 2,3,4 0,1,2", [1, 2, 3]),
        ("--kind number --belief 70 --rivals 40,50", 70),
    ],
)
def test_reports_of_each_shape_can_be_pinned(cli, arguments, report):
    assert cli("check", "--result", "score", *arguments.split(), "--json").json["best_report"] == report
