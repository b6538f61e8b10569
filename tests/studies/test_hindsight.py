import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import InputError, check

GRID = np.array([[0.7, 0.2, np.nan], [0.4, 0.9, 0.5], [np.nan, 0.3, 0.8], [0.6, 0.1, 0.5], [0.5, 0.5, 0.5]])
OUTCOMES = np.array([1, 0, 1, 1, np.nan])


@pytest.mark.parametrize(
    "arguments",
    [
        {"learner": "hedge", "rate": 2},
        {"learner": "exp3", "rate": 1},
        {"learner": "wsu", "response": "reversion"},
        {"learner": "wsu", "alpha": 0.4, "pool": "follow"},
    ],
)
def test_one_question_of_data_gives_what_pinning_it_gives(arguments):
    rows = check([[0.7, 0.2, 0.3]], [1], **arguments).forecasters
    row, pinned = next(row for row in rows if row["forecaster"] == 0), check(belief=0.7, rivals=[0.2, 0.3], **arguments)
    assert row["best_report"] == pytest.approx(pinned.best_report, abs=1e-4)
    assert row["gain"] == pytest.approx(pinned.gain, abs=1e-10)
    assert pinned.gain > 0


def test_each_forecasters_best_lie_can_be_worked_out_again_with_run():
    rows = check(GRID[1:], OUTCOMES[1:], learner="hedge", rate=2).forecasters
    assert {row["forecaster"]: row["checked"] for row in rows} == {0: 2, 1: 3, 2: 3}
    for row in rows:
        last, who = row["question"], row["forecaster"]

        def share(report, last=last, who=who, belief=row["belief"]):
            grid = GRID[1 : last + 2].copy()
            grid[last, who] = report
            no, yes = (truthcast.run(grid, [*OUTCOMES[1 : last + 1], y], learner="hedge", rate=2) for y in (0, 1))
            return belief * yes.weights[who] + (1 - belief) * no.weights[who]

        assert share(row["best_report"]) - share(row["belief"]) == pytest.approx(row["gain"], abs=1e-14)
        assert row["total_gain"] >= row["gain"] > 0


@pytest.mark.parametrize("learner", ["wsu", "wager", "elf", "wsu-ux", "lb-prod"])
def test_nobody_could_have_gained_under_a_truthful_learner(learner):
    before = GRID.copy()
    verdict = check(GRID, OUTCOMES, learner=learner)
    assert verdict.truthful
    assert "10 of the 10" in verdict.searched
    np.testing.assert_array_equal(GRID, before)


def test_names_options_and_overlap_come_through():
    chances = {"ann": [0.6, 0.3, 0.1], "bo": [0.1, 0.2, 0.7]}
    rows = [(q, who, "abc"[n], p) for q in "xy" for who, row in chances.items() for n, p in enumerate(row)]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "option", "probability"], orient="row")
    outcomes = pl.DataFrame({"question": ["x", "y"], "outcome": ["a", "c"], "resolved_at": ["2026-01-01"] * 2})
    assert check(forecasts, outcomes).truthful
    verdict = check(forecasts, outcomes, learner="hedge", rate=4)
    assert verdict.belief == pytest.approx(chances[verdict.scenario["forecaster"]])
    assert sum(verdict.best_report) == pytest.approx(1)
    assert verdict.gain > 0


def test_a_limit_checks_that_many_by_each_forecaster():
    verdict = check(GRID, OUTCOMES, situations=2)
    assert [row["checked"] for row in verdict.forecasters] == [2, 2, 2]
    assert "6 of the 10" in verdict.searched


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "arguments", "message"),
    [
        (GRID, [np.nan] * 5, {}, "nothing to check"),
        (GRID, OUTCOMES, {"ahead": 2}, "Leave out: ahead"),
        (np.random.default_rng(0).random((6, 12)), [1] * 6, {"learner": "elf"}, "sampled"),
    ],
)
def test_what_cannot_be_checked_is_refused(forecasts, outcomes, arguments, message):
    with pytest.raises(InputError, match=message):
        check(forecasts, outcomes, **arguments)


def test_real_forecasters_could_have_gained_under_hedge_and_not_under_wsu(real_data):
    files = [real_data / "solar_flares_m1" / name for name in ("forecasts.csv", "outcomes.csv")]
    assert check(*files, situations=5).truthful
    assert not check(*files, learner="hedge", situations=5).truthful
