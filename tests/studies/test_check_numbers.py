"""`check` on numbers and ordered options."""

import numpy as np
import pytest

from truthcast import InputError, check
from truthcast.questions.kinds import Number, kind_of
from truthcast.scoring.rules import RULES
from truthcast.studies.check.beliefs import belief_behind
from truthcast.studies.check.hindsight.losses import losses_by_outcome

RESULTS = [{"result": "score"}, {"result": "weight"}, {"prize": "compound", "questions": 1}]


def distance(forecast, outcome):
    """Proper for a median, and for no other level."""
    return min(np.abs(forecast - outcome).mean() / 500, 1)


def squared(forecast, outcome):
    """Proper for a mean, and not for a median."""
    return min(((forecast - outcome) / 200) ** 2, 1)


@pytest.mark.parametrize("result", RESULTS)
def test_no_lie_pays_on_a_declared_range_or_on_ordered_options(result):
    assert check(**result, kind="number", situations=2).truthful
    assert check(**result, kind="ordered", situations=2).truthful
    assert check(**result, levels=[0.25, 0.75], low=0, high=10, belief=[8, 40], rivals=[[-5, 3]]).truthful


@pytest.mark.parametrize("result", RESULTS)
def test_an_improper_rule_pays_to_narrow_an_interval(result):
    verdict = check(**result, kind="number", rule=distance, belief=[30, 50, 70], rivals=[[20, 40, 60]])
    assert np.ptp(verdict.best_report) < 10
    assert verdict.gain > 1e-4


def test_a_rule_for_the_mean_is_caught_on_a_median():
    pins = {"result": "score", "kind": "number", "belief": 50, "rivals": [40]}
    assert check(**pins, rule=distance).truthful
    assert check(**pins, rule=squared).best_report > 50


def test_hedge_pays_a_lie_on_a_number_too():
    assert not check(learner="hedge", rate=4, kind="number", belief=[30, 50, 70], rivals=[[0, 10, 20]]).truthful


def test_a_range_from_the_crowd_allows_a_lie_that_no_change_of_units_alters():
    pins = {"result": "score", "range_from": "crowd"}
    small, large = (check(**pins, belief=70 * unit, rivals=[40 * unit, 50 * unit]) for unit in (1, 1000))
    assert large.gain == pytest.approx(small.gain, rel=1e-6)
    assert small.gain > 1e-4
    assert check(result="score", kind="number", belief=70, rivals=[40, 50]).truthful


@pytest.mark.parametrize("points", [1, 3])
def test_the_belief_behind_quantiles_has_those_quantiles(points):
    kind, values = Number((0.05, 0.3, 0.5, 0.9)), np.array([-2.0, 1.0, 1.5, 30.0])
    outcomes, chances = belief_behind(kind, values, 1.0, points)
    assert [chances[outcomes <= value].sum() for value in (*values, np.inf)] == pytest.approx([*kind.levels, 1])


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize("kind", [kind_of(), kind_of(options=range(5)), kind_of(options=range(5), ordered=True)])
def test_sharing_sums_between_outcomes_changes_no_loss(rule, kind):
    forecasts = np.random.default_rng(0).dirichlet(np.ones(5), 4)[:, : kind.width]
    outcomes = np.arange(max(kind.width, 2), dtype=float)
    apart = np.column_stack([kind.losses(rule, forecasts, outcome) for outcome in outcomes])
    np.testing.assert_allclose(losses_by_outcome(rule, kind.shape(), forecasts, outcomes), apart, atol=1e-14)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "colour"}, "no kind"),
        ({"kind": "number", "belief": [50, 40, 60]}, "falls from 50 to 40"),
        ({"kind": "number", "belief": [40, 60]}, "each of the levels"),
        ({"kind": "number", "belief": np.inf}, "finite"),
        ({"levels": [0, 0.5]}, "above 0"),
        ({"low": 5, "high": 5}, "empty"),
        ({"range_from": "crowd", "low": 0, "high": 1}, "not both"),
        ({"kind": "ordered", "levels": [0.5]}, "Only a number"),
        ({"kind": "ordered", "belief": 0.7}, "three or more"),
        ({"kind": "number", "alpha": 0.3}, "yes/no questions only"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        check(**arguments)
