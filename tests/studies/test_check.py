import math
import random
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import InputError, Learner, check, learner_from_wager, weighted_score_wager
from truthcast._runtime.compiled import compiling
from truthcast.engine.settings import Settings
from truthcast.learners import LEARNERS
from truthcast.learners.wsu import Wsu
from truthcast.studies.check.expectation import Expectation
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.payoffs import WeightPayoff
from truthcast.studies.check.search import best_report
from truthcast.studies.check.situations.fixed_close import FixedClose, Other

FEW = 10


class RateReadsReports(Wsu):
    def after_settlement(self, forecasters):
        self.lower_rate(math.sqrt(math.log(forecasters) / (1 + self.totals["most_squares"])))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_default_check_agrees_with_what_each_learner_declares(name):
    verdict = check(learner=name, situations=FEW)
    assert verdict.truthful == LEARNERS[name].guarantee.truthful
    assert not (verdict.truthful and name in ("hedge", "mwu", "mlpol", "exp3"))
    assert verdict.truthful == (verdict.gain == 0) == (verdict.best_report == verdict.belief)
    for feature in ("histories", "skips", "overlapping", "multiple choice", "ordered", "numbers"):
        assert feature in verdict.searched


@pytest.mark.parametrize(("rate", "rule"), [("auto", "brier"), ("paper", "log"), (0.5, "spherical"), ("steady", "log")])
def test_wsu_is_truthful_one_question_ahead_at_each_rate_and_rule(rate, rule):
    assert check(rate=rate, rule=rule, situations=FEW, seed=1).truthful


def test_the_known_lie_under_hedge():
    verdict = check(learner="hedge", rate=2, belief=0.7, rivals=[0.2])

    def share(report):
        return sum(p / (1 + np.exp(2 * ((report - y) ** 2 - (0.2 - y) ** 2))) for y, p in ((1, 0.7), (0, 0.3)))

    grid = np.linspace(0, 1, 1_000_001)
    assert round(verdict.best_report, 3) == 0.678
    assert verdict.best_report == pytest.approx(grid[share(grid).argmax()], abs=2e-6)
    assert verdict.gain == pytest.approx(share(grid).max() - share(0.7), abs=1e-12)


def test_the_known_lie_under_wsu_two_questions_ahead():
    assert round(check(rate=0.5, belief=0.7, rivals=[0.2], then=[0.9, 0.1]).best_report, 3) == 0.683
    assert not check(ahead=2, beliefs="independent", situations=10).truthful


def test_elf_is_truthful_three_ahead_only_with_independent_beliefs():
    verdict = check(learner="elf", ahead=3, situations=4)
    assert verdict.truthful
    assert "related" not in verdict.searched
    assert not check(learner="elf", ahead=3, beliefs="correlated", options=2, situations=4).truthful
    assert not check(learner="elf", beliefs="correlated", situations=30).truthful


def test_an_overlapping_question_pays_a_lie_only_if_it_is_related():
    verdict = check(rate=0.5, beliefs="correlated", options=2, situations=30)
    assert verdict.nearly_truthful
    assert [other["when"] for other in verdict.scenario["others"]] == ["sooner"]
    assert "overlapping" in check(rate=0.5, situations=10).searched


@pytest.mark.parametrize("rate", [None, "auto"])
def test_a_rate_that_reads_the_current_reports_is_caught(rate):
    assert not check(learner=RateReadsReports, rate=rate).truthful


def test_a_counterexample_can_be_worked_out_again_with_run():
    verdict = check(learner="mwu", options=2, beliefs="independent", ahead=2, situations=2)
    belief, rivals, (later,), past = (verdict.scenario[key] for key in ("belief", "rivals", "others", "past"))
    before, happened = [question["forecasts"] for question in past], [question["outcome"] for question in past]

    def share(report):
        total, second = 0, later["beliefs"][0]
        for y, z in np.ndindex(2, 2):
            grid = [*before, [report, *rivals], [second, *later["rivals"]]]
            weight = truthcast.run(grid, [*happened, y, z], learner="mwu").weights[0]
            total += (belief if y else 1 - belief) * (second if z else 1 - second) * weight
        return total

    assert share(verdict.best_report) - share(belief) == pytest.approx(verdict.gain, abs=1e-14)
    assert verdict.gain > 1e-9


def test_each_draw_is_weighted_by_its_chance_at_the_time():
    def exp3(weights, losses):
        if not losses:
            return weights[0]
        moved = [weights * np.exp(-np.eye(2)[asked] * losses[0][asked] / weights[asked]) for asked in (0, 1)]
        return sum(chance * exp3(after / after.sum(), losses[1:]) for chance, after in zip(weights, moved, strict=True))

    situation = FixedClose(1.0, [0.6], [Other([1.0, 1.0], [0.1])])
    expect = Expectation(WeightPayoff(MechanismUnderTest(Settings("exp3", 1.0))), situation, 2, over_time=False)
    assert expect(np.array([0.2])) == pytest.approx(exp3(np.full(2, 0.5), [(0.64, 0.16), (0, 0.81)]), abs=1e-15)


def test_a_multiple_choice_lie_is_the_best_on_the_simplex():
    belief, rival = np.array([0.6, 0.3, 0.1]), np.array([0.1, 0.2, 0.7])
    verdict = check(learner="hedge", rate=4, belief=belief, rivals=[rival])

    def share(reports):
        losses = [0.5 * (((reports - y) ** 2).sum(axis=-1) - ((rival - y) ** 2).sum()) for y in np.eye(3)]
        return sum(p / (1 + np.exp(4 * loss)) for p, loss in zip(belief, losses, strict=True))

    anywhere = np.random.default_rng(0).dirichlet(np.ones(3), 50_000)
    assert share(np.array(verdict.best_report)) == pytest.approx(share(belief) + verdict.gain, abs=1e-12)
    assert share(belief) + verdict.gain > share(anywhere).max() - 1e-6


def test_own_wagers_and_rules_are_judged():
    def winner_takes_all(forecasts, stakes, outcome):
        errors = np.abs(forecasts - outcome)
        return (errors == errors.min()) / np.sum(errors == errors.min())

    assert check(learner=learner_from_wager(weighted_score_wager), situations=10).truthful
    verdict = check(learner=learner_from_wager(winner_takes_all), belief=0.7, rivals=[0.7])
    assert verdict.best_report > 0.7
    assert verdict.gain == pytest.approx(0.2)
    assert check(rule=lambda p, y: (p - y) ** 2, situations=10).truthful
    assert check(rule=lambda p, y: abs(p - y), belief=0.7, rivals=[0.2]).best_report == 1


class Noisy(Wsu):
    def settle(self, question, losses, outcome):
        super().settle(question, losses * random.uniform(0.999, 1), outcome)


class TossesOneCoin(Wsu):
    @classmethod
    def start(cls, setup):
        learner = super().start(setup)
        learner.heads = random.Random(setup.seed).random() < 0.9
        return learner

    def settle(self, question, losses, outcome):
        super().settle(question, losses if self.heads else 1 - losses, outcome)


@pytest.mark.parametrize("learner", [Noisy, TossesOneCoin])
def test_sampling_noise_never_reads_as_a_lie(learner):
    with pytest.raises(InputError, match="sampled"):
        check(learner=learner, belief=0.7, rivals=[0.2])


def test_situations_too_large_for_exact_elf_are_left_out_and_counted():
    verdict = check(learner="elf", forecasters=12, situations=2)
    assert verdict.truthful
    assert "Left out 1 more" in verdict.searched


@pytest.mark.parametrize("peak", [0, 0.003, 0.3, 0.4004, 0.97, 1])
def test_the_search_finds_a_peak_near_or_far(peak):
    assert best_report(lambda report: -((report - peak) ** 2), 0.4).report == pytest.approx(peak, abs=1e-6)


def test_three_forecasters_under_drift():
    example = {"rate": 0.5, "belief": 0.7, "rivals": [0.2, 0.3], "response": "drift", "alpha": 0.4}
    assert round(check(**example).best_report, 3) == 0.618
    assert check(**example, corrected=True).best_report == 0.7
    assert not check(**example, drift=0.3).truthful
    own = example | {"response": lambda published, belief: 0.4 * published + 0.6 * belief, "alpha": None}
    assert round(check(**own).best_report, 3) == 0.618


@pytest.mark.parametrize(("learner", "pool"), [("wsu", "linear"), ("wsu", "calibrated"), ("wager", "linear")])
def test_the_correction_removes_every_lie_that_drift_brings(learner, pool):
    arguments = {"learner": learner, "pool": pool, "alpha": 0.4, "situations": 20}
    assert not check(**arguments).truthful
    assert check(**arguments, corrected=True).truthful


def test_reversion_pays_a_lie():
    assert not check(response="reversion", situations=10).truthful


@pytest.mark.parametrize("rate", [None, "auto", 0.5])
def test_scoring_over_time_gives_no_reason_to_lie_about_early_resolution(rate):
    verdict = check(timing="average", rate=rate, situations=20)
    assert verdict.truthful, str(verdict)
    assert "early resolution" in verdict.searched


def test_scoring_the_final_forecast_pays_to_say_yes_until_the_last_day():
    verdict = check(timing="final", rate=0.5, situations=1)
    assert verdict.belief < 1 == verdict.best_report


@pytest.mark.parametrize(("learner", "timing"), [("hedge", "average"), ("wsu", "final")])
def test_a_counterexample_over_time_can_be_worked_out_again_from_files(learner, timing):
    verdict = check(learner=learner, rate=0.5, timing=timing, belief=0.6, forecasters=2, situations=6)
    ((day, early, _),), late = (
        (ending.values() for ending in verdict.scenario["endings"]),
        verdict.scenario["at_deadline"],
    )
    past, columns = verdict.scenario["past"], ["question", "outcome", "opened_at", "scheduled_close_at", "resolved_at"]

    def at(day, year=2026):
        return datetime(year, 1, 1) + timedelta(day)

    def weight(report, end, outcome):
        said = [(0, 0, report), *[(day, 0, late)] * (end > day), *(r.values() for r in verdict.scenario["rivals"])]
        forecasts = [("q", str(who), p, at(time)) for time, who, p in said if time <= end]
        outcomes = [("q", outcome, at(0), at(10), at(end))]
        tournament = [(f"p{n}", question, at(2 * n, 2025), at(2 * n + 1, 2025)) for n, question in enumerate(past)]
        for name, question, opened, closed in tournament:
            forecasts += [(name, str(who), p, opened) for who, p in enumerate(question["forecasts"]) if p is not None]
            outcomes.append((name, question["outcome"], opened, closed, closed))
        result = truthcast.run(
            pl.DataFrame(forecasts, ["question", "forecaster", "probability", "time"], orient="row"),
            pl.DataFrame(outcomes, columns, orient="row"),
            learner=learner, rate=0.5, timing=timing,
        )  # fmt: skip
        return result.leaderboard.filter(forecaster="0")["weight"][0]

    def share(report):
        at_deadline = late * weight(report, 10, 1) + (1 - late) * weight(report, 10, 0)
        return early * weight(report, day, 1) + (1 - early) * at_deadline

    assert verdict.gain > 1e-7
    assert share(verdict.best_report) - share(0.6) == pytest.approx(verdict.gain, abs=1e-12)


class Broken(Learner):
    def weigh(self, who, weights):
        weights[:] = math.nan


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": "wsü"}, "no learner"),
        ({"rate": 0.9}, "rate"),
        ({"ahead": 0}, "ahead is 0"),
        ({"ahead": 9}, "ahead is 9"),
        ({"ahead": 1, "then": [0.9, 0.1]}, "ahead is 1"),
        ({"learner": "exp3", "ahead": 8}, "too many outcomes"),
        ({"belief": 70}, "belief is 70"),
        ({"belief": math.nan}, "belief is nan"),
        ({"belief": [0.7, 0.3]}, "three or more"),
        ({"belief": [0.5, 0.1, 0.1]}, "sum"),
        ({"rivals": []}, "each rival"),
        ({"rivals": [0.2], "forecasters": 3}, "number of forecasters"),
        ({"belief": 0.7, "options": 3}, "number of options"),
        ({"then": [0.9]}, "later question"),
        ({"beliefs": "linked"}, "independent"),
        ({"situations": 0}, "situations is 0"),
        ({"timing": "average", "learner": "mwu"}, "over time"),
        ({"timing": "average", "ahead": 2}, "single yes.no question"),
        ({"corrected": True}, "nothing to correct"),
        ({"alpha": 1, "corrected": True}, "drift is 1"),
        ({"response": "reversion", "corrected": True}, "only for drift"),
        ({"response": lambda published, belief: published + 1}, r"\[0, 1\]"),
        ({"alpha": 0.3, "beliefs": "correlated"}, "independent"),
        ({"outcomes": [1]}, "no forecasts"),
        ({"learner": Broken}, "not numbers"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        check(**arguments)


def test_a_check_never_compiles_even_when_told_to(monkeypatch):
    monkeypatch.setattr("truthcast._runtime.compiled.Loop.compiled", lambda _: pytest.fail("compiled"))
    with compiling(True):
        assert check(situations=3).truthful
