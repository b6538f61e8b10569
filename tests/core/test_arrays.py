import numpy as np
import pytest
from contests import assert_same, random_contest

import truthcast
from truthcast._runtime import cores
from truthcast._runtime.compiled import compiling

CODES = np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([0.2, 0.4, 0.6])


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("width", [1, 3])
def test_long_arrays_in_any_order_and_masked_arrays_match_the_grid(compiled, width):
    contest = random_contest(0, width=width)
    expected = truthcast.run(contest.grid, contest.outcomes, pool="linear")
    question, forecaster = np.unravel_index(np.random.default_rng(0).permutation(48), (12, 4))
    with compiling(compiled):
        long = (question, forecaster, contest.grid[question, forecaster])
        assert_same(expected, truthcast.run(long, contest.outcomes, pool="linear"))
        assert_same(expected, truthcast.run(np.ma.masked_invalid(contest.grid), contest.outcomes, pool="linear"))


def test_rounded_options_are_rescaled():
    consensus = truthcast.run([[[0.33, 0.33, 0.33]]], [0], pool="linear").consensus[0]
    assert list(consensus.values()) == pytest.approx([1 / 3] * 3)


def test_narrow_codes_work_with_many_questions():
    result = truthcast.run(tuple(column.astype(np.int8) for column in CODES[:2]) + CODES[2:], np.ones(300))
    assert result.summary["questions"] == 2


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "message"),
    [
        ([[0.5, 65.5]], [1], r"forecasts\[0, 1\] is 65.5"),
        ([[0.5, np.inf]], [1], "is inf"),
        ([[0.5, 0.5]], [2], r"outcomes\[0\] is 2"),
        ([[0.5, 0.5]], [-1], r"outcomes\[0\] is -1"),
        ([[0.5, 0.5]], [1, 0], "one for each of 1 questions"),
        ([[0.5, 0.5]], None, "outcomes too"),
        ([0.5, 0.5], [1, 0], "questions × forecasters"),
        ([[[0.5, np.nan]]], [1], "every value"),
        ((CODES[0], np.array([1, 1, 0]), CODES[2]), [1, 0], "Forecaster 1 answers question 0 twice"),
        ((CODES[0], np.array([0, -1, 0]), CODES[2]), [1, 0], r"forecaster codes\[1\] is -1"),
        ((CODES[0], np.array([0, 10**12, 0]), CODES[2]), [1, 0], "from 0"),
        ((CODES[2], CODES[1], CODES[2]), [1, 0], "Give integers"),
        (CODES, [1], r"question codes\[2\] is 1"),
    ],
)
def test_bad_arrays_are_refused(forecasts, outcomes, message):
    with pytest.raises(truthcast.InputError, match=message):
        truthcast.run(forecasts, outcomes)


@pytest.mark.parametrize(
    "setting",
    [
        {"rate": 0.9},
        {"rate": 0},
        {"rate": "nan"},
        {"rate": "fast"},
        {"pool": "x"},
        {"rule": "x"},
        {"drift": 1},
        {"seed": -1},
    ],
    ids=str,
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(truthcast.InputError, match=next(iter(setting))):
        truthcast.run([[0.5, 0.5]], [1], **setting)


def test_a_masked_outcome_is_an_open_question():
    assert truthcast.run([[0.9, 0.4], [0.2, 0.6]], np.ma.array([1, 0], mask=[0, 1])).summary["open"] == 1


@pytest.mark.parametrize("seed", range(12))
def test_sharing_the_checks_between_cores_misses_no_fault_and_changes_no_row(seed, monkeypatch):
    random = np.random.default_rng(seed)
    question, forecaster = np.nonzero(random.random((9, 5)) < 0.6)
    order = np.roll(np.arange(len(question)), seed)
    long, outcomes = [question[order], forecaster[order], random.random(len(order))], np.ones(9)
    expected = truthcast.run(tuple(long), outcomes)
    monkeypatch.setattr(cores, "WORTH_SHARING", 1)
    monkeypatch.setattr(cores, "usable_cores", lambda: 3)
    assert_same(expected, truthcast.run(tuple(long), outcomes), tolerance=0)
    place = random.integers(len(order))
    with pytest.raises(truthcast.InputError, match="twice"):
        truthcast.run(tuple(np.insert(column, place, column[place]) for column in long), outcomes)
    for column, bad in ((0, -1), (0, 9), (1, -1), (2, 1.5)):
        spoiled = [values.copy() for values in long]
        spoiled[column][place] = bad
        with pytest.raises(truthcast.InputError, match=rf"\[{place}\] is {bad}"):
            truthcast.run(tuple(spoiled), outcomes)
