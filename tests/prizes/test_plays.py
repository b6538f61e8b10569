"""Ways in which a player might try to beat `compound`, and the faults of the flat prize that it replaced."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from prizes.panels import panel_of

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.prizes.methods import terms_of
from truthcast.studies.plan.crowd import Crowd, chance_of, stretched

COMPOUND = terms_of("compound")


def simulated(forecasters, questions, seed):
    """Beliefs and outcomes from the model of `plan`, with the best forecaster first."""
    random, model = np.random.default_rng(seed), Crowd(forecasters, questions)
    truths, noises = random.normal(0, model.spread, questions), np.geomspace(0.2, 1.2, forecasters)
    beliefs = [model.beliefs(random.normal(truths, noise) / np.hypot(model.spread, noise), noise) for noise in noises]
    return np.transpose(beliefs), (random.random(questions) < chance_of(truths)).astype(int)


def opening(forecasts, **columns):
    """Ann's opening balance, as a part of Bo's, who stands throughout a window of 1000."""
    panel = panel_of([("q", "bo", 0.5, 0), *forecasts], {"q": 1}, over_time=True, scheduled={"q": 1000}, **columns)
    openings = dict(truthcast.prize(panel, purse=1).payouts.select("forecaster", "opening").rows())
    return openings["ann"] / openings["bo"]


def test_the_best_quarter_gets_about_44_percent_where_the_wager_gives_it_25():
    panels = [load_panel(*simulated(20, 100, seed)) for seed in range(60)]
    for method, share, margin in (("compound", 0.44, 0.05), ("wager", 0.25, 0.005)):
        paid = [terms_of(method).expected_shares(panel)[:5].sum() for panel in panels]
        assert np.mean(paid) == pytest.approx(share, abs=margin)


def test_one_answer_of_a_half_comes_last_in_a_team_of_thirty():
    beliefs, outcomes = simulated(30, 15, seed=0)
    beliefs[:, 0] = [0.5] + [np.nan] * 14
    shares = COMPOUND.expected_shares(load_panel(beliefs, outcomes))
    assert shares[0] == shares.min() < 0.1 / 30


@pytest.mark.parametrize("answered", [10, 20, 50, 100])
def test_a_blind_half_earns_little_however_many_questions_it_answers(answered):
    paid = []
    for seed in range(20):
        beliefs, outcomes = simulated(20, 100, seed)
        beliefs[:, 0] = np.where(np.arange(100) < answered, 0.5, np.nan)
        paid.append(20 * COMPOUND.expected_shares(load_panel(beliefs, outcomes))[0])
    assert np.mean(paid) < 0.1


@pytest.mark.parametrize(
    ("forecasts", "ended", "exposure"),
    [
        ([(0.5, 1000)], 1000, 0.1),
        ([(0.5, 0), (None, 0)], 1000, 0),
        ([(0.5, 0), (None, 500)], 1000, 0.45),
        ([(0.5, 0), (None, 200), (0.7, 700)], 1000, 0.55),
        ([(0.5, 0)], 20, 1),
        ([(0.5, 200)], 400, 0.82),
        ([(0.5, 400)], 400, 0.1),
        ([(0.5, 380)], 400, 0.1 + 0.9 * (20 + 600 / 2) / 1000),
    ],
)
def test_an_opening_balance_is_earned_by_time_at_risk(forecasts, ended, exposure):
    """Neither a last-second forecast nor one made between the news and an early close gets a full one."""
    assert opening([("q", "ann", *each) for each in forecasts], resolved={"q": ended}) == pytest.approx(exposure)


def test_a_friend_who_is_wrong_on_purpose_has_only_their_own_stake_to_give():
    """The pair has 40 questions to itself. Against the plain mean, each would multiply the one's balance by 1.5."""
    beliefs, outcomes = simulated(20, 60, seed=1)
    honest = np.vstack([np.column_stack([beliefs, np.full(60, np.nan)]), np.full((40, 21), np.nan)])
    honest[60:, [19, 20]] = 1.0
    rigged = honest.copy()
    rigged[60:, 20] = 0.0
    fair, foul = (COMPOUND.expected_shares(load_panel(grid, [*outcomes, *[1] * 40])) for grid in (honest, rigged))
    assert foul[20] < 1e-6 < fair[20]
    assert foul[19:].sum() < 0.1


@pytest.mark.parametrize(("grouped", "pays"), [(False, True), (True, False)])
def test_exaggerating_on_questions_that_always_agree_pays_unless_they_are_grouped(grouped, pays):
    def expected(report):
        forecasts = [(q, name, report if name == 0 else 0.7) for q in range(5) for name in range(20)]
        groups = dict.fromkeys(range(5), "vote" if grouped else None)
        yes, no = (
            COMPOUND.expected_shares(panel_of(forecasts, dict.fromkeys(range(5), y), groups=groups)) for y in (1, 0)
        )
        return 0.7 * yes[0] + 0.3 * no[0]

    best = max(expected(stretched(0.7, factor)) for factor in (0.8, 0.95, 1.05, 1.25, 2))
    assert best > 1.02 * expected(0.7) if pays else best < expected(0.7)


@pytest.mark.parametrize(
    ("belief", "adapted", "least", "most"), [(0.8, 1, 0, 0.004), (0.6, 50, 0, 0.001), (0.8, 50, 0.05, 0.1)]
)
def test_adapting_to_the_standings_gains_little_unless_one_is_far_better_than_the_crowd(belief, adapted, least, most):
    """Against a crowd at 0.5 with 50 questions to go, of which the first `adapted` are answered for the most pay.

    It is solved backwards, for every share from 2% to 90%.
    """
    shares, reports = chance_of(np.linspace(-14, 14, 2801)), belief + np.linspace(-0.1, 0.1, 41)[:, None]
    after = [shares * (1 + (1 - shares) * (0.25 - (reports - outcome) ** 2)) for outcome in (1, 0)]
    assert after[0][20, 1400] == pytest.approx(COMPOUND.expected_shares(load_panel([[belief, 0.5]], [1]))[0])

    def by_report(value):
        return belief * np.interp(after[0], shares, value) + (1 - belief) * np.interp(after[1], shares, value)

    best = honest = shares
    for question in reversed(range(50)):
        honest = by_report(honest)[20]
        best = by_report(best).max(axis=0) if question < adapted else honest
    assert least < (best / honest - 1)[(shares > 0.02) & (shares < 0.9)].max() < most


def test_among_equals_no_report_or_skip_beats_honesty_on_independent_questions():
    beliefs = np.array([0.7, 0.4, 0.8])

    def expected(report):
        grid = np.tile(beliefs[:, None], 3)
        grid[0, 0] = report
        panel = load_panel(grid, [0] * 3)
        return sum(
            np.where(outcomes, beliefs, 1 - beliefs).prod()
            * COMPOUND.expected_shares(replace(panel, outcomes=np.array(outcomes)))[0]
            for outcomes in product((0, 1), repeat=3)
        )

    assert expected(0.7) > max(map(expected, [np.nan, 0, 0.5, 0.69, 0.71, 0.9, 1]))


@pytest.mark.parametrize(("alone", "noted"), [(1, False), (10, True)])
def test_an_opening_share_that_comes_from_answering_alone_is_pointed_out(alone, noted):
    grid = [[0.6, 0.6, 0.6]] * 20 + [[np.nan, 0.5, np.nan]] * alone
    notes = truthcast.prize(grid, [1] * len(grid), purse=1).notes
    assert any(note.startswith("'1' opens with 14% of the purse") for note in notes) == noted == bool(notes)


def test_real_contests_pay_the_top_scorer_several_equal_shares(real_data):
    for name, times, lopsided in (("squiggle_afl", 11.5, False), ("solar_flares_c1", 10.9, True)):
        result = truthcast.prize(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv", purse=10_000)
        best = result.payouts.sort("score").row(-1, named=True)
        assert best["share"] * len(result.shares) == pytest.approx(times, abs=0.05)
        assert any("lopsided" in note for note in result.notes) == lopsided


def test_on_a_real_contest_a_wrong_friend_does_not_deliver_the_purse(real_data):
    panel = load_panel(*(real_data / "predictionbook" / name for name in ("forecasts.csv", "outcomes.csv")))
    me, friend = panel.forecasters.index("u0432"), len(panel.forecasters)
    mine = np.flatnonzero(panel.who == me)
    asked = panel.starts.searchsorted(mine, "right") - 1
    with_friend = replace(
        panel,
        forecasters=[*panel.forecasters, "friend"],
        starts=panel.starts + mine.searchsorted(panel.starts),
        who=np.insert(panel.who, mine, friend),
        forecasts=np.insert(panel.forecasts, mine, 1 - panel.happened[asked]),
    )
    alone, pair = COMPOUND.expected_shares(panel)[me], COMPOUND.expected_shares(with_friend)[[me, friend]].sum()
    assert 0.025 < alone < pair < 0.031
