"""A wide sheet's helper columns are told by their values, whatever they are called."""

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast.io.inference.helpers import Evidence, find_helpers

RANDOM = np.random.default_rng(0)
CROWD = RANDOM.integers(5, 96, (12, 4)) / 100
HAPPENED = np.array([1, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0])
FORMULAS = {
    "mean": CROWD.mean(axis=1),
    "mean to two decimals": CROWD.mean(axis=1).round(2),
    "mean of some": CROWD[:, 1:3].mean(axis=1),
    "weighted mean": (CROWD @ [0.4, 0.3, 0.2, 0.1]).round(3),
    "median": np.median(CROWD, axis=1),
    "highest": CROWD.max(axis=1),
    "range": np.ptp(CROWD, axis=1).round(2),
    "standard deviation": CROWD.std(axis=1, ddof=1).round(3),
    "sum": CROWD.sum(axis=1),
    "squared error": (CROWD[:, 2] - HAPPENED) ** 2,
    "absolute error": np.abs(CROWD[:, 0] - HAPPENED),
    "points": (1 - (CROWD[:, 1] - HAPPENED) ** 2).round(2),
    "log score": np.log(1 - np.abs(CROWD[:, 3] - HAPPENED)).round(3),
    "the mean's score": ((CROWD.mean(axis=1) - HAPPENED) ** 2).round(4),
    "the mean's error": np.abs(CROWD.mean(axis=1) - HAPPENED).round(3),
    "the mean's opposite": (1 - CROWD.mean(axis=1)).round(2),
    "the best score": ((CROWD.T - HAPPENED) ** 2).min(axis=0),
    "the outcome": HAPPENED,
    "the outcome, blank for no": np.where(HAPPENED, 1, np.nan),
    "the opposite outcome": 1 - HAPPENED,
    "midpoint": (CROWD.max(axis=1) + CROWD.min(axis=1)) / 2,
    "extremised": (1 / (1 + (1 / CROWD - 1).prod(axis=1) ** 0.5)).round(3),
    "the best forecast": np.where(HAPPENED, CROWD.max(axis=1), CROWD.min(axis=1)),
    "points out of 100": (100 - 100 * (CROWD[:, 0] - HAPPENED) ** 2).round(1),
    "a rank": RANDOM.permutation(12) + 1,
    "a counter": np.arange(1, 13),
}
PEOPLE = ["Ann", "Bob", "Cy", "Di"]


def sheet(values, scale=1):
    columns = dict(zip(PEOPLE, (scale * CROWD.T).round(9), strict=True))
    return pl.DataFrame({"question": list("abcdefghijkl"), **columns, "Zed": values, "outcome": HAPPENED})


@pytest.mark.parametrize("values", FORMULAS.values(), ids=FORMULAS)
def test_a_helper_is_never_ranked_under_a_persons_name(values, read, refusal):
    doubts = find_helpers([*PEOPLE, "Zed"], np.column_stack([CROWD, values]), HAPPENED * 1.0, (), is_chance=True)
    sure = {name for name, doubt in doubts.items() if doubt.evidence == Evidence.SURE}
    assert sure <= {"Zed"}
    if sure:
        panel = read(sheet(values))
        assert panel.forecasters == PEOPLE and "'Zed' is the" in panel.notes[0]
    else:
        assert "column 'Zed' could be a forecaster or" in refusal(sheet(values))
    assert read(sheet(values), ignore="Zed").forecasters == PEOPLE


def test_helpers_are_found_among_percentages_and_may_be_kept(read):
    assert read(sheet(100 * FORMULAS["mean"], 100)).forecasters == PEOPLE
    assert read(sheet(FORMULAS["squared error"], 100)).forecasters == PEOPLE
    assert "Zed" in read(sheet(FORMULAS["mean"]), keep="Zed").forecasters


@pytest.mark.parametrize(
    "values",
    [0.01 + 0.98 * HAPPENED, np.append(HAPPENED[:-1], 1), CROWD[:, 0], 1 - CROWD[:, 0], np.full(12, 0.5)],
    ids=["nearly perfect", "bold and once wrong", "a twin", "a contrarian", "always 50%"],
)
def test_a_remarkable_forecaster_still_loads(values, read):
    assert read(sheet(values)).forecasters == [*PEOPLE, "Zed"]


def test_a_near_copy_of_the_outcome_is_refused_by_a_name_that_agrees_and_otherwise_noted(read, refusal):
    near = sheet(0.01 + 0.98 * HAPPENED)
    assert "'Final' could be a forecaster or a copy of the outcome" in refusal(near.rename({"Zed": "Final"}))
    assert "'Zed' could be a copy of the outcome" in read(near).notes[0]


@pytest.mark.parametrize("name", ["Ann's score", "Points (Bob)", "Cy_log_loss", "Di pts"])
def test_someones_score_by_an_unknown_formula_is_refused_by_its_name(name, refusal):
    assert f"{name!r} could be a forecaster or a score of" in refusal(sheet(CROWD[::-1, 0]).rename({"Zed": name}))


def test_a_row_of_totals_does_not_hide_a_copy_of_the_outcome(refusal):
    assert "'Zed' could be" in refusal("question,Ann,Zed,outcome\nq1,0.9,1,1\nq2,0.2,0,0\nAverage,0.55,0.5,\n")


def test_a_flag_for_resolved_questions_is_not_a_forecaster(refusal):
    assert "'Done' could be" in refusal("question,Ann,Done,outcome\nq1,0.9,1,1\nq2,0.2,1,0\nq3,0.4,0,\n")


def test_honest_crowds_are_seldom_doubted_and_never_left_out():
    random, doubted = np.random.default_rng(1), 0
    for _ in range(100):
        rows, people, step = random.integers(3, 12), random.integers(2, 10), random.choice([0.01, 0.05, 0.1])
        truth = random.normal(0, 1.2, (rows, 1))
        grid = (1 / (1 + np.exp(-truth - random.normal(0, 0.7, (rows, people)))) / step).round() * step
        happened = 1.0 * (random.random(rows) < 1 / (1 + np.exp(-truth[:, 0])))
        doubts = find_helpers([f"p{n}" for n in range(people)], grid, happened, (), is_chance=True)
        evidence = max((doubt.evidence for doubt in doubts.values()), default=0)
        assert evidence < Evidence.SURE
        doubted += evidence == Evidence.LIKELY
    assert doubted <= 2


def test_a_forms_answer_key_is_not_a_person(refusal, read):
    form, outcomes = (
        "name,q1,q2,q3\nann,90,20,60\nbob,40,60,70\nKim,100,0,100\n",
        "question,outcome\nq1,1\nq2,0\nq3,1\n",
    )
    assert "row 'Kim' could be a forecaster or a copy of the outcome" in refusal(form, outcomes)
    assert read(form, outcomes, ignore="Kim").forecasters == ["ann", "bob"]


def long(values, name="Zed", questions=12):
    wide = sheet(values).rename({"Zed": name}).head(questions)
    return wide.unpivot(index=["question", "outcome"], variable_name="forecaster", value_name="probability")


@pytest.mark.parametrize("formula", ["mean to two decimals", "squared error", "the outcome"])
def test_a_helper_may_hide_in_a_long_table(formula, read, refusal):
    values = FORMULAS[formula] * 1.0
    unnamed = read(long(values))
    assert "Zed" in unnamed.forecasters and "'Zed' could be" in unnamed.notes[0]
    assert "name 'Final score' could be" in refusal(long(values, "Final score", 4))
    assert read(long(values), rival="Zed").forecasters == PEOPLE
    assert read(long(values), keep="Zed").forecasters == [*PEOPLE, "Zed"]


def test_a_match_that_may_be_luck_is_ranked_with_a_note(read):
    bold = read(long(HAPPENED * 1.0, questions=4))
    assert "Zed" in bold.forecasters and "'Zed' could be a copy of the outcome" in bold.notes[0]
    few = "question,Ann,Bob,Cy,Zed,outcome\nq1,70,20,45,45,1\nq2,10,60,20,30,0\nq3,90,40,50,60,1\n"
    assert "'Zed' could be the mean of" in read(few).notes[0]
    assert not read(few, keep="Zed").notes


def test_a_layout_saved_with_a_problem_vouches_for_nobody(refusal):
    layout = truthcast.inspect(sheet(HAPPENED)).layout
    assert "'Zed' could be" in refusal(sheet(HAPPENED), role=layout.role, shape=layout.shape)


def test_a_saved_layout_keeps_a_helper_out(read):
    layout = truthcast.inspect(sheet(FORMULAS["mean"])).layout
    assert layout.roles()["Zed"] == ["unused"]
    assert read(sheet(CROWD[::-1, 0]), role=layout.role).forecasters == PEOPLE


def test_a_list_of_people_is_not_taken_for_one_forecasters_questions(read, refusal):
    people = "Entered by,Guess out of 1,outcome\nAnn,0.9,yes\nBob,0.3,yes\n"
    assert "There is no question column" in refusal(people)
    assert read(people, question_column="Entered by").forecasters == ["Guess out of 1"]
    assert read("Fixture,Ann,Bob,outcome\nderby,0.9,0.4,yes\n").forecasters == ["Ann", "Bob"]
