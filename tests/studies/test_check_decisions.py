"""Forecasts that choose an action. The forecaster believes 0.8 and 0.6, and a rival says 0.8 and 0.3."""

import itertools

import numpy as np
import pytest

from truthcast import InputError, check
from truthcast.engine.settings import Settings
from truthcast.prizes.methods import terms_of
from truthcast.studies.check.expectation import Expectation
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.payoffs import PayPayoff, ScorePayoff, WeightPayoff
from truthcast.studies.check.situations.decision import DecisionAhead

EXAMPLE = {"belief": [0.8, 0.6], "rivals": [[0.8, 0.3]]}
TESTED = MechanismUnderTest(Settings(rate=0.5, pool="linear"))
# With two forecasters, each result is a start plus a multiple of the expected advantage.
PAYOFFS = {
    "score": (ScorePayoff(TESTED), 0, 1),
    "weight": (WeightPayoff(TESTED), 0.5, 0.25),
    "compound": (PayPayoff(TESTED, terms_of("compound")), 0.5, 0.5),
    "wager": (PayPayoff(TESTED, terms_of("wager")), 0.5, 0.5),
}
RESULTS = [{"result": "score"}, {"result": "weight"}, {"prize": "compound"}, {"prize": "wager"}]


def test_talking_down_the_better_plan_earns_522_50_of_1000_when_its_question_counts_in_full():
    verdict = check(prize="compound", decision="in-full", **EXAMPLE)
    assert (verdict.honest, verdict.honest + verdict.gain) == pytest.approx((0.5, 0.5225), abs=1e-11)
    assert verdict.best_report[0] + 0.8 < verdict.best_report[1] + 0.3


@pytest.mark.parametrize("name", PAYOFFS)
def test_after_a_weighted_draw_each_branch_counts_a_tenth_whatever_is_reported(name):
    payoff, start, slope = PAYOFFS[name]
    expect = Expectation(payoff, DecisionAhead(**EXAMPLE, procedure="drawn"), 100, over_time=False)
    for first, second in itertools.product((0, 0.1, 0.35, 0.6, 0.8, 1), repeat=2):
        advantage = (0.09 - (first - 0.8) ** 2 - (second - 0.6) ** 2) / 2
        assert expect(np.array([first, second], float)) == pytest.approx(start + slope * 0.1 * advantage, abs=1e-12)


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize(
    ("decision", "truthful"),
    [("in-full", False), ("drawn-in-full", False), ("drawn", True), ("sealed", True), ("outright", True)],
)
def test_the_lie_is_found_unless_there_is_a_remedy(result, decision, truthful):
    assert check(**result, decision=decision, **EXAMPLE).truthful == truthful


@pytest.mark.parametrize(("decision", "truthful"), [("in-full", False), ("drawn", True)])
def test_the_same_holds_in_situations_that_are_not_pinned(decision, truthful):
    assert check(decision=decision, situations=5).truthful == truthful


def test_a_large_chance_of_exploring_is_searched_with_two_actions():
    assert check(decision="drawn", explore=0.45, situations=8).truthful


def test_an_action_chosen_outright_moves_nothing():
    assert check(result="score", decision="outright", belief=[0.8, 0.6], rivals=[[0.1, 0.1]]).honest == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"decision": "whim"}, "no way to decide"),
        ({"decision": "drawn", "explore": 0.6}, "Explore is 0.6"),
        ({"decision": "sealed", "explore": 0.1}, "Nothing is drawn"),
        ({"explore": 0.1}, "Give the decision"),
        ({"decision": "drawn", "belief": 0.8}, "each of 2 to"),
        ({"decision": "drawn", "belief": [0.8, 0.6], "rivals": [[0.1, 0.2, 0.3]]}, "number of actions"),
        ({"decision": "drawn", "alpha": 0.3}, "apart from"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        check(**arguments)
