"""Pay on decisions, by exact expectation. Ann believes 0.8 for plan A and 0.6 for B; her rival says 0.8 and 0.3."""

from functools import cache
from itertools import product

import pytest
from prizes.panels import panel_of, rows_of

import truthcast
from truthcast import InputError
from truthcast.prizes.actions import action_chances
from truthcast.prizes.methods import METHODS, terms_of

BELIEFS, RIVAL = {"A": 0.8, "B": 0.6}, {"A": 0.8, "B": 0.3}
DECISION = dict.fromkeys("AB", "plan")


@cache
def pay_if_taken(method, taken, report, chance):
    """Ann's expected share. With no `chance`, the other branch is merely annulled and this one counts in full."""
    (other,) = set("AB") - {taken}
    forecasts = rows_of({taken: {"ann": report, "rival": RIVAL[taken]}, other: {"ann": 0.5, "rival": RIVAL[other]}})
    drawn = {} if chance is None else {"decisions": DECISION, "chances": {taken: chance, other: 1 - chance}}
    yes, no = (terms_of(method).expected_shares(panel_of(forecasts, {taken: y, other: None}, **drawn)) for y in (1, 0))
    return BELIEFS[taken] * yes[0] + (1 - BELIEFS[taken]) * no[0]


def expected_pay(method, reports, multiplied):
    consensus = {plan: (reports[plan] + RIVAL[plan]) / 2 for plan in "AB"}
    chances = action_chances(consensus, higher_is_better=True, explore=0.1)
    return sum(
        chance * pay_if_taken(method, plan, reports[plan], chance if multiplied else None)
        for plan, chance in chances.items()
    )


def best_reports(method, steps, multiplied):
    grid = ({"A": a / steps, "B": b / steps} for a, b in product(range(steps + 1), repeat=2))
    return max(grid, key=lambda reports: expected_pay(method, reports, multiplied))


@pytest.mark.parametrize("method", ["compound", "wager"])
def test_when_forecasts_choose_the_plan_and_it_counts_in_full_talking_down_the_better_one_pays(method):
    assert pay_if_taken(method, "A", 0.8, None) == pytest.approx(0.5)
    assert pay_if_taken(method, "B", 0.6, None) == pytest.approx(0.5225)


@pytest.mark.parametrize(("method", "steps"), [("compound", 100), ("wager", 20), ("elf", 10), ("i-elf", 10)])
def test_with_the_draw_and_the_multiplier_honesty_is_best(method, steps):
    assert best_reports(method, steps, multiplied=True) == BELIEFS


def test_the_draw_without_the_multiplier_still_pays_for_a_lie():
    assert best_reports("compound", 10, multiplied=False)["A"] < 0.1 + 1e-9


def decided(table, taken, chances, **columns):
    outcomes = {name: 1 if name == taken or name not in DECISION else None for name in table}
    return panel_of(rows_of(table), outcomes, decisions=DECISION, chances=chances, **columns)


@pytest.mark.parametrize("taken", "AB")
def test_a_decision_counts_as_one_question_whichever_action_is_drawn(taken):
    """Cy answered only A. If that opened a balance only when A is taken, Cy would gain by talking A up."""
    both = {"ann": 0.7, "bo": 0.4}
    panel = decided({"A": both | {"cy": 0.9}, "Aa": both, "B": both}, taken, {"A": 0.9, "B": 0.1})
    result = truthcast.prize(panel, purse=450)
    assert dict(result.payouts.select("forecaster", "opening").rows()) == pytest.approx(
        {"ann": 200, "bo": 200, "cy": 50}
    )
    assert result.summary["questions"] == 2
    assert result.breakdown_of("ann")["question"].to_list() == ["Aa", "A", "B"]
    rows = result.breakdown_of("cy")
    assert rows["opening"].sum() + rows["amount"].sum() == pytest.approx(float(result.amounts["cy"]), abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_decision_that_the_forecasts_chose_outright_moves_no_pay(method):
    plans, other = {plan: {"ann": 0.9, "bo": 0.1} for plan in "AB"}, {"q": {"ann": 0.4, "bo": 0.6}}
    with_it, without = decided(plans | other, "A", {"A": 1, "B": 0}), panel_of(rows_of(other), {"q": 1})
    assert list(terms_of(method).expected_shares(with_it)) == list(terms_of(method).expected_shares(without))
    with pytest.raises(InputError, match="nothing to pay"):
        truthcast.prize(decided(plans, "A", {"A": 1, "B": 0}), purse=1, method=method)


@pytest.mark.parametrize("method", METHODS)
def test_a_sealed_decision_counts_in_full(method):
    plans = {plan: {"ann": 0.9, "bo": 0.1} for plan in "AB"}
    sealed, plain = decided(plans, "A", {}), panel_of(rows_of({"A": plans["A"]}), {"A": 1})
    assert list(terms_of(method).expected_shares(sealed)) == list(terms_of(method).expected_shares(plain))
