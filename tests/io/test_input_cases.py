"""Small files of the kinds that people really have, each with the command to run and its right result."""

import json
import shlex
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "cases" / "inputs"
INDEX = json.loads((FOLDER / "index.json").read_text())

MEAN_LOSSES = {
    "data-row-taken-as-header-refused": {"ann": 0.01, "bob": 0.17 / 3},
    "data-row-taken-as-header-silent": {"Ann": 0.2175, "Bob": 0.1825},
    "fatebook-ambiguous-multiple-choice": {"Ann": 0.29, "Bob": 0.04},
    "fatebook-resolve-by-today": {"Ann": 0.01, "Bob": 0.49},
    "fatebook-same-second": {"Ann": 0.01, "Bob": 0.4225},
    "fatebook-user-without-name": {"Ann": 0.01},
    "forecastbench-case-and-timestamp": {"Org: m1": 0.29},
    "forecastbench-dated-market": {"Org: m1": 0.29},
    "form-with-id-and-name": {"Ann": 0.065, "Bob": 0.225},
    "form-with-id-as-respondent": {"Pa": 0.065, "Pb": 0.225},
    "helpers-derived-from-others": {"Ann": 0.089, "Bob": 0.273, "Cara": 0.215},
    "option-column-named-y": {"a": 0.12, "b": 0.52, "c": 0.52},
    "question-column-text-becomes-weight": {"full": 0.025, "quick": 0.125},
    "six-digit-dates": {"ann": 0.13},
    "workbook-1904-plain-day-numbers": {"ann": 0.01, "bob": 0.16},
}
NOTES = {
    "fatebook-ambiguous-multiple-choice": "Every option is NO",
    "fatebook-same-second": "same second",
    "fatebook-user-without-name": "no name",
    "helpers-derived-from-others": "'Combined' is the mean",
}
METACULUS_SCORES = {
    "metaculus-option-added-later": {
        "baseline": {"ann": 51.023, "bob": -89.345, "cy": 26.751},
        "peer": {"ann": 97.296, "bob": -97.296, "cy": 0},
    },
    "metaculus-weight-above-one": {"baseline": {"ann": 203.422}},
}
PAYOUTS = {
    "question-column-numeric-becomes-weight": ("--method wager", {"ann": 552.5, "bob": 447.5}),
    "two-time-columns": ("", {"ann": 100}),
    "early-yes-before-the-deadline": ("", {"ann": 333.34, "bob": 333.33, "bold": 333.33}),
}
REFUSALS = {  # what the refusal names, and options with which the file is then read
    "amounts-read-as-percent": (["'72'", "--kind number"], "--kind number"),
    "deadline-without-a-time": (["line 4", "'cara'", "--deadline-day end"], "--deadline-day end"),
    "forecaster-with-a-column-name": (["'weight'", "'Text'", "--keep"], "--keep weight"),
    "form-time-zone-abbreviation": (["CST", "--utc-offset"], "--utc-offset=-6"),
    "header-says-the-opposite": (["'probability (will not happen)'", "--chance-of no"], "--chance-of no"),
    "helper-equals-outcome": (["--ignore 'Final'"], "--ignore Final"),
    "json-keyed-by-forecaster": (["nesting is not supported"], None),
    "small-percentages": (["'probability (%)'", "--scale percent"], "--scale percent"),
    "two-digit-year-first": (["'26/03/04'", "--date-order"], "--date-order ymd"),
    "wide-columns-are-dates": (["'Mar032026'", "look like dates"], "--shape forecasters"),
}


@pytest.fixture
def run_case(cli, monkeypatch):
    def run(name, more=""):
        monkeypatch.chdir(FOLDER / name)
        return cli(*shlex.split(f"{INDEX[name]['command']} {more} --json"))

    return run


def column(result, name, table="leaderboard"):
    return {row["forecaster"]: row[name] for row in result.json[table]}


def test_every_case_has_a_test():
    assert {*MEAN_LOSSES, *METACULUS_SCORES, *PAYOUTS, *REFUSALS, "sorted-by-outcome"} == INDEX.keys()


@pytest.mark.parametrize("name", MEAN_LOSSES)
def test_the_right_people_are_scored(name, run_case):
    result = run_case(name)
    assert column(result, "mean_loss") == pytest.approx(MEAN_LOSSES[name])
    assert name not in NOTES or NOTES[name] in result.err


@pytest.mark.parametrize("name", METACULUS_SCORES)
def test_metaculus_scores_are_the_sites(name, run_case):
    result = run_case(name)
    for score, expected in METACULUS_SCORES[name].items():
        assert column(result, score) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", PAYOUTS)
def test_the_right_people_are_paid(name, run_case):
    more, expected = PAYOUTS[name]
    assert column(run_case(name, more), "amount", "payouts") == expected


@pytest.mark.parametrize("name", REFUSALS)
def test_the_refusal_names_the_cause_and_its_option_settles_it(name, run_case):
    (names, remedy), result = REFUSALS[name], run_case(name)
    lines = result.err.splitlines()
    assert result.status == 2 and all(part in result.err for part in names) and len(set(lines)) == len(lines)
    assert remedy is None or run_case(name, remedy).status == 0


def test_the_options_give_the_right_results(run_case):
    assert 75 < run_case("amounts-read-as-percent", "--kind number").json["questions"][0]["consensus"] < 77
    paid = column(run_case("deadline-without-a-time", "--deadline-day end"), "amount", "payouts")
    assert max(paid, key=paid.get) == "cara"
    assert "cara" not in column(run_case("deadline-without-a-time", "--deadline-day start"), "amount", "payouts")
    assert column(run_case("header-says-the-opposite", "--chance-of no"), "mean_loss")["ann"] == pytest.approx(0.01)
    assert column(run_case("small-percentages", "--scale percent"), "mean_loss")["ann"] == pytest.approx(1.45e-5)
    assert column(run_case("forecaster-with-a-column-name", "--keep weight"), "rank").keys() == {
        "Vision",
        "Text",
        "weight",
    }


def test_questions_that_close_together_give_one_consensus_in_any_order(run_case, cli, save):
    header, *rows = (FOLDER / "sorted-by-outcome" / "contest.csv").read_text().splitlines()
    mixed = cli("run", save("\n".join([header, *rows[1::3], *rows[::3], *rows[2::3]]), "mixed.csv"), "--json")
    expected = run_case("sorted-by-outcome").json["summary"]["mean_loss"]
    assert mixed.json["summary"]["mean_loss"] == pytest.approx(expected)
