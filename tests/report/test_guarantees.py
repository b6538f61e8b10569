import polars as pl
import pytest

import truthcast
from truthcast.learners import LEARNERS
from truthcast.learners.wsu import Wsu
from truthcast.prizes.methods import METHODS
from truthcast.scoring.guarantees import Guarantee

HOLDS, IF, NO = "holds", "conditional", "not promised"
FORECASTS = pl.DataFrame(
    {
        "question": ["p", "p", "q", "q"],
        "forecaster": ["a", "b"] * 2,
        "probability": [0.8, 0.4, 0.3, 0.6],
        "time": ["2026-01-02"] * 2 + ["2026-01-12"] * 2,
    }
)
IN_TURN = {"resolved_at": ["2026-01-10", "2026-01-20"]}
WINDOWS = {"opened_at": ["2026-01-01", "2026-01-11"], "scheduled_close_at": ["2026-01-09", "2026-01-19"]}


def of(result, prize=None):
    return {guarantee.topic: guarantee for guarantee in truthcast.Report(result, prize=prize).guarantees}


def promised(columns=IN_TURN, **settings):
    outcomes = pl.DataFrame({"question": ["p", "q"], "outcome": [1, 0]} | columns)
    return of(truthcast.run(FORECASTS, outcomes, **settings))


def statuses(*arguments, **settings):
    return {topic: guarantee.status for topic, guarantee in promised(*arguments, **settings).items()}


def test_the_defaults_with_questions_in_turn():
    assert statuses() == {
        "honesty": HOLDS,
        "next weight": HOLDS,
        "timing": IF,
        "drift": IF,
        "look-ahead": HOLDS,
        "regret": HOLDS,
        "correction": HOLDS,
        "strategy": NO,
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"resolved_at": ["2026-01-20", "2026-01-20"]},
        {"closed_at": ["2026-01-05", "2026-01-15"], "resolved_at": ["2026-01-15", "2026-01-20"]},
        {"resolved_at": ["2026-01-15", "2026-01-20"]} | WINDOWS,
    ],
    ids=["closing together", "closing as another resolves", "entering while another waits"],
)
def test_with_overlap_the_score_stays_exact_and_the_weight_is_nearly_so(columns):
    found = promised(columns)
    assert (found["honesty"].status, found["next weight"].status, found["regret"].status) == (HOLDS, IF, NO)
    assert Wsu.guarantee.measured in found["next weight"].detail
    assert Wsu.guarantee.measured not in promised()["next weight"].detail


def test_an_annulled_question_overlaps_nothing():
    assert statuses({"resolved_at": ["2026-01-20"] * 2, "outcome": ["annulled", "no"]})["next weight"] == HOLDS


def test_scoring_over_time_removes_the_condition_on_closing_and_the_regret_bound():
    assert {"timing": HOLDS, "honesty": HOLDS, "regret": NO}.items() <= statuses(IN_TURN | WINDOWS).items()
    assert statuses(IN_TURN | WINDOWS, timing="final")["timing"] == IF


def test_without_dates_the_order_is_taken_on_trust():
    for found in (promised({}), of(truthcast.Tournament().result())):
        assert (found["next weight"].status, found["regret"].status) == (IF, IF)
    assert statuses({})["look-ahead"] == IF


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_is_reported_as_it_declares_and_none_touches_the_score(name):
    found, learner = promised(learner=name), LEARNERS[name]
    assert found["honesty"].status == HOLDS
    assert found["next weight"].detail.startswith(learner.guarantee.promise)
    assert found["next weight"].status == {"elf": IF, "hedge": NO, "mwu": NO, "mlpol": NO, "exp3": NO}.get(name, HOLDS)
    assert found["regret"].status == (HOLDS if name == "wsu" else NO)


@pytest.mark.parametrize(("rule", "bounded"), [("log", {"calibrated", "linear", "follow"}), ("spherical", {"follow"})])
def test_the_regret_bound_needs_a_convex_rule_or_a_draw(rule, bounded):
    pools = ("calibrated", "linear", "follow")
    assert {pool for pool in pools if statuses(rule=rule, pool=pool)["regret"] == HOLDS} == bounded
    assert statuses(rule=rule)["correction"] == IF


def test_drift_and_question_weights_take_away_the_regret_bound():
    drifting = promised(drift=0.25)
    assert "25% of the way" in drifting["drift"].detail
    assert (drifting["drift"].status, drifting["regret"].status) == (IF, NO)
    assert statuses(IN_TURN | {"weight": [1.0, 0.5]})["regret"] == NO


def test_the_users_own_code_gets_only_what_it_declares_itself():
    class Changed(Wsu):
        pass

    class Declared(Wsu):
        guarantee = Guarantee("Mine is honest.", truthful=True)

    assert {"next weight": NO, "regret": NO}.items() <= statuses(learner=Changed).items()
    declared = promised(learner=Declared)["next weight"]
    assert declared.status == IF and declared.detail.startswith("Mine is honest.")
    improper = statuses(rule=lambda forecast, outcome: abs(forecast - outcome), pool="linear")
    assert {"honesty": IF, "next weight": IF, "regret": NO}.items() <= improper.items()


def test_ranking_by_anything_but_score_is_not_covered():
    assert statuses(rank_by="mean_loss")["rank"] == NO
    by_weight = promised({"resolved_at": ["2026-01-20"] * 2}, rank_by="weight")
    assert by_weight["rank"].status == NO and "neither rank" not in by_weight["next weight"].detail


@pytest.mark.parametrize("method", METHODS)
def test_each_prize_is_reported_as_it_declares(method):
    result = truthcast.run([[0.9, 0.5], [0.3, 0.6]], [1, 0])
    prize = truthcast.prize(result.panel, purse=10, method=method)
    found = of(result, prize)["prize"]
    assert found.status == (NO if method in ("top", "squared") else IF)
    assert found.detail.startswith(prize.terms.guarantee) and METHODS[method].guarantee.measured in found.detail
    assert ("nearly" in found.claim) == (method in ("compound", "softmax"))


def test_pay_that_is_not_corrected_for_drift_is_said_to_be():
    result = truthcast.run([[0.9, 0.5], [0.3, 0.6]], [1, 0], drift=0.2)
    assert "Pay was not corrected" in of(result, truthcast.prize(result.panel, purse=10))["drift"].detail


def test_a_range_from_the_crowd_takes_exactness_away():
    guesses = [[10, 12, 15], [20, 21, 19]]
    declared = of(truthcast.run(guesses, [11, 20], kind=truthcast.kind_of(low=0, high=30)))
    assert (declared["ranges"].status, declared["honesty"].status, declared["regret"].status) == (HOLDS, HOLDS, NO)
    taken = of(truthcast.run(guesses, [11, 20], kind="number"))
    assert (taken["ranges"].status, taken["honesty"].status) == (NO, IF)


@pytest.mark.parametrize(("chances", "outright"), [([0.9, 0.1], False), ([1.0, 0.0], True)])
def test_a_decision_says_what_its_remedy_needs(chances, outright):
    found = promised({"decision": ["plan"] * 2, "chance": chances, "outcome": ["yes", "annulled"]})["decisions"]
    assert found.status == IF and ("outright (1 decision)" in found.detail) == outright
