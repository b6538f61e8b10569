import math
from dataclasses import replace

import numpy as np
import pytest

import truthcast
from truthcast import InputError
from truthcast.contest.loading import load_panel
from truthcast.prizes import methods
from truthcast.prizes.methods import terms_of
from truthcast.studies.check.prizes import check_prize, contests

TRUTHFUL = ["wager", "elf", "i-elf"]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("wager", {}),
        ("wager", {"beliefs": "correlated", "rule": "log"}),
        ("elf", {}),
        ("elf", {"beliefs": "correlated", "rule": "spherical"}),
        ("i-elf", {}),
    ],
)
def test_no_lie_or_skip_is_found_under_a_truthful_method(method, settings):
    verdict = check_prize(method, **settings)
    assert (verdict.truthful, verdict.best_report, verdict.gain) == (True, verdict.belief, 0)


@pytest.mark.parametrize(("method", "beliefs"), [("top", None), ("squared", None), ("i-elf", "correlated")])
def test_a_lie_is_found_and_its_gain_is_what_prize_pays(method, beliefs):
    verdict = check_prize(method, beliefs=beliefs)
    scenario = verdict.scenario

    def expected(report):
        grid = np.array(scenario["forecasts"], float)
        grid[0, 0] = report
        panels = (
            replace(load_panel(grid, each), importance=np.array(scenario["weights"])) for each in scenario["outcomes"]
        )
        return np.dot(scenario["chances"], [truthcast.prize(p, purse=1, method=method).shares[0] for p in panels])

    assert not verdict.truthful
    assert expected(verdict.best_report) - expected(verdict.belief) == pytest.approx(verdict.gain)
    assert verdict.gain > 1e-6


def test_the_search_notices_an_improper_rule_and_a_reward_for_skipping(monkeypatch):
    assert not check_prize("wager", rule=lambda forecast, outcome: abs(forecast - outcome)).truthful

    def with_a_fee(scores, rate):
        fees = 10**10 * (scores.answered - scores.answered.mean())
        return (3 * 10**12 + np.array(scores.totals) - fees).tolist()

    monkeypatch.setitem(methods.METHODS, "wager", methods.METHODS["wager"]._replace(tickets=with_a_fee))
    verdict = check_prize("wager")
    assert (verdict.truthful, verdict.best_report) == (False, None)


@pytest.mark.parametrize("rate", [0.1, 0.5, 2.0])
def test_lies_under_softmax_stay_within_its_bound(rate):
    terms = terms_of("softmax", rate=rate)
    tried = [contest for size in (1, 2) for contest in contests(size, 12, [False], seed=1)]
    furthest = max(abs(contest.best_lie(terms).report - contest.belief) for contest in tried)
    assert math.tanh(rate / 2) / 10 < furthest <= math.tanh(rate / 2)


def test_beliefs_in_the_search_are_distributions_with_the_stated_margins():
    for contest in contests(3, 8, [True, False], seed=2):
        assert contest.joint.min() >= 0
        assert contest.joint.sum() == pytest.approx(1)
        assert [contest.joint.take(1, axis).sum() for axis in range(3)] == pytest.approx(contest.forecasts[:, 0])


@pytest.mark.parametrize("method", TRUTHFUL)
def test_a_leader_gains_nothing_by_skipping_a_question_that_nobody_else_answers(method):
    def share(report):
        return terms_of(method).expected_shares(load_panel([[0.9, 0.2], [report, np.nan]], [1, 1]))[0]

    assert share(np.nan) == share(0.6) > 0.5


@pytest.mark.parametrize("method", TRUTHFUL)
def test_honesty_is_best_on_multiple_choice(method):
    belief, rivals = np.array([0.6, 0.3, 0.1]), [[0.2, 0.2, 0.6], [0.5, 0.5, 0.0]]

    def value(report):
        return belief @ [terms_of(method).expected_shares(load_panel([[report, *rivals]], [y]))[0] for y in range(3)]

    others = [np.full(3, np.nan), *(0.9 * belief + 0.1 * np.random.default_rng(0).dirichlet(np.ones(3), 20))]
    assert value(belief) > max(map(value, others))


@pytest.mark.parametrize(("timing", "best"), [("average", 0.5), ("final", 1.0)])
def test_a_question_that_can_resolve_early_gives_no_reason_to_lie(timed, timing, best):
    """YES comes on day 3 or never. On day 4, with no news, everyone says 0."""

    def value(report):
        revisions = [("q", "A", report, 0), ("q", "B", 0.4, 0), ("q", "A", 0, 4), ("q", "B", 0, 4)]
        worlds = (timed(revisions, {"q": ending}) for ending in (("yes", 3), ("no", 10)))
        return np.mean([truthcast.prize(*world, purse=1, timing=timing).shares[0] for world in worlds])

    reports = [0.0, 0.3, 0.5, 0.7, 1.0]
    assert max(reports, key=value) == best


@pytest.mark.parametrize(
    "settings", [{"belief": 1.2}, {"rivals": []}, {"rivals": [-1]}, {"questions": 0}, {"questions": 9}, {"seed": -1}]
)
def test_an_impossible_search_is_refused(settings):
    with pytest.raises(InputError):
        check_prize("wager", **settings)


@pytest.mark.parametrize(("method", "truthful"), [("wager", True), ("top", False), ("squared", False)])
def test_check_prize_on_the_command_line(cli, method, truthful):
    assert cli("check", "--prize", method, "--json").json["truthful"] is truthful


@pytest.mark.parametrize("field_is_fixed", [True, False])
def test_over_time_honesty_needs_a_field_that_no_outcome_changes(timed, field_is_fixed):
    def expected_share(report):
        """The question ends YES on day 6 with chance ½. The newcomer answers just after, if there is still time."""
        revisions = [
            ("q", "ann", report, 0),
            ("q", "bob", 0.5, 0),
            *(("q", name, 0.0, 6.001) for name in ("ann", "bob", "new")),
        ]
        revisions += [("void", "new", 0.5, 0)] * field_is_fixed
        worlds = (timed(revisions, {"q": ending, "void": ("annulled", 1)}) for ending in (("yes", 6), ("no", 10)))
        return sum(truthcast.prize(*world, purse=1).shares[0] for world in worlds) / 2

    assert (expected_share(0.5) > max(expected_share(0.45), expected_share(0.55))) == field_is_fixed
