import math
from functools import partial
from itertools import product

import numpy as np
import pytest

import truthcast
from truthcast import InputError
from truthcast.contest.loading import load_panel
from truthcast.prizes.methods import terms_of
from truthcast.report.plan_chart import plan_chart
from truthcast.studies.plan import deviations
from truthcast.studies.plan.crowd import Crowd, chance_of, stretched
from truthcast.studies.plan.fitting import fit_crowd
from truthcast.studies.plan.most_wins import chance_of_most_wins

SMALL = {"forecasters": 20, "questions": 20, "repeats": 1000}


def played(crowd, noises, random):
    """One contest's beliefs and outcomes, with nothing rounded or looked up."""
    truths = random.normal(0, crowd.spread, crowd.questions)
    seen = [(truths + random.normal(0, noise, len(truths))) / math.hypot(crowd.spread, noise) for noise in noises]
    return np.transpose(list(map(crowd.beliefs, seen, noises))), random.random(len(truths)) < chance_of(truths)


def test_doubling_log_odds_turns_5_percent_into_about_9_under_squared_and_11_under_top():
    result = truthcast.plan(forecasters=20, questions=20)
    for method, share in (("squared", 0.088), ("top", 0.109)):
        option = result.option(method)
        assert option.shares[1].value == pytest.approx(0.05)
        assert option.shares[2].value == pytest.approx(share, abs=0.004)
        assert option.factor == 2
    for method in ("compound", "wager", "elf", "i-elf"):
        option = result.option(method)
        assert option.gain.value == 0
        assert all(share.value < 0.05 for factor, share in option.shares.items() if factor != 1)


def test_beliefs_are_the_posterior():
    random = np.random.default_rng(0)
    truths = random.normal(0, 1.2, 2_000_000)
    signals = (truths + random.normal(0, 0.5, len(truths))) / 1.3
    for signal in (-1.5, 0.4):
        near = np.abs(signals - signal) < 0.02
        assert Crowd(2, 1).beliefs(np.array(signal), 0.5) == pytest.approx(chance_of(truths[near]).mean(), abs=0.002)


@pytest.mark.parametrize("method", ["softmax", "top", "squared"])
@pytest.mark.parametrize("forecasters", [2, 5])
def test_shares_after_a_deviation_are_what_prize_pays(method, forecasters):
    grids = np.random.default_rng(3).choice([0.25, 0.5, 0.75], (12, 2, forecasters))  # so that ties are common
    terms = terms_of(method, rate=80.0 if method == "softmax" else None)
    shares = {
        "softmax": partial(deviations.softmax_shares, rate=terms.rate),
        "top": deviations.top_shares,
        "squared": deviations.squared_shares,
    }[method]
    loss = (lambda chances: -np.log(chances)) if method == "squared" else (lambda chances: (1 - chances) ** 2)
    reports = np.array([0.25, 0.5, 0.75, 0.9])
    found = shares(loss(grids).sum(axis=1), loss(grids[:, 1, :, None]) + loss(reports))
    for contest, who, choice in np.ndindex(found.shape):
        grid = grids[contest].copy()
        grid[0, who] = reports[choice]
        assert found[contest, who, choice] == pytest.approx(
            terms.expected_shares(load_panel(grid, [1, 1]))[who], abs=1e-9
        )


def test_every_figure_agrees_with_paying_unrounded_contests():
    crowd, random = Crowd(3, 4, spread=2.0, noise=1.5, skill_spread=1.0), np.random.default_rng(4)
    result = truthcast.plan(**vars(crowd), rates=[2.0], tolerance=0)
    unequal = [load_panel(*played(crowd, crowd.noises(), random)) for _ in range(800)]
    equal = [played(crowd, [crowd.noise] * 3, random) for _ in range(800)]
    tripled = [load_panel(stretched(beliefs, np.array([3, 1, 1])), outcomes) for beliefs, outcomes in equal]
    for option in result.options:
        terms = terms_of(option.method, rate=option.rate)
        for panels, estimate in ((unequal, option.best_wins), (tripled, option.shares[3])):
            paid = [terms.expected_shares(panel)[0] for panel in panels]
            error = 3 * np.std(paid) / math.sqrt(len(paid)) + estimate.high - estimate.value
            assert np.mean(paid) == pytest.approx(estimate.value, abs=error), option.label
        assert option.reward.value == pytest.approx(3 * option.best_wins.value - 1)


def test_the_chance_of_most_wins_matches_enumeration():
    chances, expected = np.array([0.4, 0.25, 0.25, 0.1]), np.zeros(4)
    for winners in product(range(4), repeat=5):
        leaders = (wins := np.bincount(winners, minlength=4)) == wins.max()
        expected += chances[list(winners)].prod() * leaders / leaders.sum()
    found = chance_of_most_wins(chances[[0, 1, 3]], np.array([1, 2, 1]), 5)
    np.testing.assert_allclose(found, expected[[0, 1, 3]], atol=1e-8)


@pytest.mark.parametrize(("entrants", "lotteries"), [(2, 1), (2, 20_000), (100, 100), (100, 300), (100_000, 300)])
def test_chances_of_most_wins_sum_to_one_at_every_size(entrants, lotteries):
    sizes = np.array([entrants // 2] * 2)
    found = chance_of_most_wins(np.array([1.01, 0.99]) / entrants, sizes, lotteries)
    assert found @ sizes == pytest.approx(1, abs=1e-5)
    assert found[0] > found[1]


@pytest.mark.parametrize(
    ("settings", "method", "rate"),
    [
        ({"forecasters": 30, "questions": 15}, "compound", None),
        ({"questions": 100}, "compound", None),
        ({"tolerance": 0}, "wager", None),
        ({"tolerance": 0, "forecasters": 3, "questions": 300}, "i-elf", None),
        ({"tolerance": 0.1, "correlated": True}, "wager", None),
        ({"tolerance": 1, "questions": 100}, "squared", None),
    ],
)
def test_the_recommendation_rewards_skill_most_within_the_tolerance(settings, method, rate):
    best = truthcast.plan(**SMALL | settings).recommended
    assert (best.method, best.rate) == (method, rate)


@pytest.mark.parametrize(("max_gain", "tolerated"), [(0.01, False), (0.05, True)])
def test_a_method_past_the_tolerance_is_judged_by_the_gain_from_its_best_lie(max_gain, tolerated):
    result = truthcast.plan(forecasters=20, questions=100, repeats=1000, max_gain=max_gain)
    steep = result.option("softmax", 1)
    assert steep.bound > result.tolerance
    assert 0.01 < steep.gain.value < 0.05
    assert steep.tolerated == tolerated
    assert not result.option("top").tolerated


def test_under_compound_only_one_who_expects_much_of_the_purse_gains_by_a_lie_and_little():
    option = truthcast.plan(forecasters=4, questions=100, skill_spread=1.0, noise=1.0, repeats=20_000).option(
        "compound"
    )
    assert all(share.high < 0.25 for factor, share in option.shares.items() if factor != 1)
    assert (option.liar, option.factor < 1) == ("the best", True)
    assert 0 < option.gain.value < 0.02


def test_the_seed_decides_the_result_and_workers_do_not():
    one, two, other = (truthcast.plan(**SMALL, workers=w, seed=s).options for w, s in ((1, 0), (2, 0), (1, 1)))
    assert one == two != other


def test_a_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    settings = {"processes": False, "n_workers": 1, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster:
        assert truthcast.plan(**SMALL, scheduler=cluster.scheduler_address) == truthcast.plan(**SMALL)


def test_a_past_contest_gives_back_the_crowd_that_played_it():
    crowd, random = Crowd(30, 3000, spread=2.0, noise=1.0, skill_spread=0.7), np.random.default_rng(6)
    beliefs, outcomes = played(crowd, crowd.noises(), random)
    beliefs[random.random(beliefs.shape) < 0.4] = np.nan
    assert vars(fit_crowd(load_panel(beliefs, outcomes)).crowd) == pytest.approx(
        vars(crowd) | {"answered": 0.6}, rel=0.15
    )


def test_a_contest_that_the_model_cannot_match_says_so_and_its_size_can_be_changed():
    random = np.random.default_rng(0)
    result = truthcast.plan(random.random((40, 8)), random.integers(0, 2, 40), questions=50, repeats=200)
    assert (result.crowd.forecasters, result.crowd.questions) == (8, 50)
    assert "does not match the contest's mean loss" in result.notes[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"questions": None},
        {"forecasters": 1},
        {"questions": 2.5},
        {"forecasters": 100_000, "questions": 100_000},
        {"noise": math.nan},
        {"tolerance": 5},
        {"max_gain": -1},
        {"rates": [-1]},
        {"repeats": 1},
        {"repeats": 10**12},
        {"seed": -1},
        {"forecasts": [[0.5, 0.6]], "outcomes": [1]},
    ],
)
def test_a_senseless_plan_is_refused(settings):
    with pytest.raises(InputError):
        truthcast.plan(**SMALL | settings)


def test_the_command_prints_a_table_a_document_and_a_chart(cli, tmp_path):
    command, result = ["plan", *(f"--{name}={value}" for name, value in SMALL.items())], truthcast.plan(**SMALL)
    assert cli(*command, "--json").json == result.to_dict()
    assert result.advice in cli(*command, "--chart", tmp_path / "plan.svg").out
    assert "Reward for skill" in (tmp_path / "plan.svg").read_text("utf-8")
    assert cli(*command, "--chart", tmp_path / "plan.csv").status == 2
    bars = plan_chart(result).axes[2].patches
    assert [bar.get_width() for bar in bars] == [option.reward.value for option in result.options]


def test_noise_finer_than_the_simulation_says_so():
    assert "rounding blurs" in truthcast.plan(**SMALL, noise=0.01).notes[0]
    assert not truthcast.plan(**SMALL).notes
