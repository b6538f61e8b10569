"""`check` on the score and on prizes, and the cases in which weights and payouts are only nearly truthful."""

import math

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import InputError, check
from truthcast.prizes import methods
from truthcast.prizes.wager import WagerPrize

FEW = {"situations": 6}


def absolute(forecast, outcome):
    return abs(forecast - outcome)


def test_a_plain_check_covers_the_promise_the_score_and_the_cases_beyond_the_promise():
    verdict = check()
    (score,) = verdict.others
    assert (verdict.truthful, score.truthful) == (True, True)
    assert "related questions" in score.searched
    assert "related questions" not in verdict.searched
    assert all(case.nearly_truthful for name, case in verdict.limits.items() if name != "crowd-range")


def test_no_case_pays_a_lie_in_score_but_a_range_from_the_crowd():
    verdict = check(result="score")
    assert verdict.truthful
    assert [name for name, case in verdict.limits.items() if not case.truthful] == ["crowd-range"]


@pytest.mark.parametrize(
    ("arguments", "truthful"),
    [
        ({"rule": absolute}, False),
        ({"timing": "final"}, False),
        ({"timing": "average", "rivals": [0.4, 0.7]}, True),
        ({"alpha": 0.4}, False),
        ({"alpha": 0.4, "corrected": True}, True),
    ],
)
@pytest.mark.parametrize("result", [{"result": "score"}, {"prize": "wager"}, {"prize": "compound", "questions": 1}])
def test_what_breaks_a_promise_is_found_and_its_remedy_holds(result, arguments, truthful):
    assert check(**result, **arguments, **FEW).truthful == truthful


@pytest.mark.parametrize(
    "arguments",
    [
        {"prize": "wager", "rule": "log"},
        {"prize": "elf", "beliefs": "correlated", "rule": "spherical"},
        {"prize": "i-elf"},
        {"prize": "compound", "questions": 1},
        {"prize": "compound", "beliefs": "grouped"},
    ],
)
def test_no_lie_or_skip_pays_where_that_is_promised(arguments):
    verdict = check(**arguments, **FEW)
    assert (verdict.truthful, verdict.best_report, verdict.gain) == (True, verdict.belief, 0)


def test_compound_is_nearly_truthful_and_says_what_related_questions_allow():
    verdict = check(prize="compound")
    gains = {name: case.relative_gain for name, case in verdict.limits.items()}
    assert verdict.nearly_truthful
    assert not verdict.truthful
    assert gains["grouped"] == 0 < gains["field"] < 1e-4 < 0.02 < gains["related"]
    assert verdict.limits["duel"].best_report < 0.8, "someone who expects to win much leans towards the crowd"
    assert not verdict.limits["related"].nearly_truthful


@pytest.mark.parametrize("method", ["top", "squared", "softmax"])
def test_a_method_that_pays_a_lie_on_one_question_is_not_called_nearly_truthful(method):
    verdict = check(prize=method, questions=2, **FEW)
    assert (verdict.truthful, verdict.nearly_truthful) == (False, False)


@pytest.mark.parametrize(("method", "beliefs"), [("top", "independent"), ("compound", "any")])
def test_a_lie_gains_what_prize_pays(method, beliefs):
    verdict = check(prize=method, beliefs=beliefs, questions=2, options=2, situations=12)
    belief, (other,) = verdict.belief, verdict.scenario["others"]
    given = np.resize(other["beliefs"], 2)

    def expected(report):
        total = 0
        for y, z in np.ndindex(2, 2):
            said = given[y] if other["when"] == "later" else given @ [1 - belief, belief]
            rows = [[report, *verdict.scenario["rivals"]], [said, *other["rivals"]]]
            order = slice(None, None, -1 if other["when"] == "sooner" else 1)
            share = paid(rows[order], [y, z][order], [1, other["weight"]][order], method)
            total += (belief if y else 1 - belief) * (given[y] if z else 1 - given[y]) * share
        return total

    assert verdict.gain > 1e-7
    assert expected(verdict.best_report) - expected(belief) == pytest.approx(verdict.gain, abs=1e-11)


def paid(rows, outcomes, weights, method):
    said = [(f"q{q}", f"f{who}", p) for q, row in enumerate(rows) for who, p in enumerate(row) if p is not None]
    forecasts = pl.DataFrame(said, ["question", "forecaster", "probability"], orient="row")
    results = pl.DataFrame({"question": ["q0", "q1"], "outcome": outcomes, "weight": np.array(weights, float)})
    return truthcast.prize(forecasts, results, purse=1, method=method).shares[0]


def test_i_elf_pays_a_lie_on_related_questions():
    assert not check(prize="i-elf", beliefs="correlated").truthful


def test_latecomers_dilute_a_compound_prize_by_less_the_more_questions_it_has():
    few, many = (check(prize="compound", case="latecomers", questions=count, forecasters=4) for count in (1, 10))
    assert few.relative_gain > 10 * many.relative_gain > 0
    assert check(prize="compound", timing="average", situations=30).nearly_truthful
    assert check(prize="wager", timing="average", situations=8).truthful


def test_a_reward_for_skipping_is_found(monkeypatch):
    class WithAFee(WagerPrize):
        @property
        def tickets(self):
            fees = 10**10 * (self.scores.answered - self.scores.answered.mean())
            return (3 * 10**12 + np.array(self.scores.totals) - fees).tolist()

    monkeypatch.setitem(methods.METHODS, "wager", WithAFee)
    verdict = check(prize="wager", belief=0.7, rivals=[0.7])
    assert (verdict.truthful, verdict.best_report) == (False, None)


@pytest.mark.parametrize("rate", [0.1, 2.0])
def test_lies_under_softmax_stay_within_its_bound(rate):
    verdicts = (check(prize=f"softmax:{rate}", belief=belief, rivals=[0.5, 0.9]) for belief in (0.2, 0.5, 0.7))
    furthest = max(abs(verdict.best_report - verdict.belief) for verdict in verdicts)
    assert math.tanh(rate / 2) / 20 < furthest <= math.tanh(rate / 2)


def test_two_questions_that_agree_pay_what_the_formula_says():
    def share(report):
        total = 0
        for outcome, chance in ((0, 0.3), (1, 0.7)):
            weight, edge = 0.5, (0.2 - outcome) ** 2 - (report - outcome) ** 2
            for _ in range(2):
                weight = weight * (1 + 0.5 * (1 - weight) * edge)
            total += chance * weight
        return total

    grid, verdict = np.linspace(0, 1, 100_001), check(case="pair", rate=0.5, rivals=[0.2])
    assert verdict.best_report == pytest.approx(grid[share(grid).argmax()], abs=1e-5)
    assert verdict.gain == pytest.approx(share(grid).max() - share(0.7), abs=1e-10)


def test_a_late_no_bends_the_next_weight_more_than_the_last_and_does_not_reorder_a_prize():
    last, following = (check(case=case, rate=0.5) for case in ("late-no", "on-settling"))
    assert following.best_report < 0.25
    assert 0 < abs(last.best_report - 0.3) < 0.02
    assert check(case="late-no", prize="wager").truthful


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prize": "wager", "belief": 1.2}, "belief is 1.2"),
        ({"prize": "wager", "questions": 9}, "questions is 9"),
        ({"prize": "wager", "questions": 1, "beliefs": "correlated"}, "questions is 1"),
        ({"prize": "wager", "ahead": 2}, "for weights"),
        ({"prize": "wager", "learner": "wsu"}, "Leave out: learner"),
        ({"prize": "wager", "result": "score"}, "Leave out: prize"),
        ({"prize": "wager:2"}, "rate"),
        ({"prize": "lottery"}, "no prize method"),
        ({"prize": "i-elf", "forecasters": 30}, "small contests"),
        ({"prize": "compound", "kind": "number", "range_from": "crowd"}, "declared range"),
        ({"prize": "compound", "case": "crowd-range"}, "does not arise"),
        ({"result": "fame"}, "no result"),
        ({"case": "pair", "timing": "final"}, "Leave out: timing"),
        ({"case": "duel", "questions": 40}, "questions is 40"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        check(**arguments)
