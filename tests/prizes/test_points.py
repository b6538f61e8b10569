import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast._runtime.portable import ln
from truthcast.contest.loading import load_panel
from truthcast.scoring.exact import POINTS, earnings
from truthcast.scoring.rules import RULES


def columns(*contest):
    board = truthcast.run(*contest, metaculus=True).leaderboard
    return {row["forecaster"]: (row["baseline"], row["peer"]) for row in board.to_dicts()}


def test_metaculus_worked_examples():
    scores = columns([[0.8, 0.5, 0.2]], [1])
    assert scores[0][0] == pytest.approx(67.807, abs=5e-4)
    assert [scores[code][1] for code in range(3)] == pytest.approx([92.815, 22.314, -115.129], abs=5e-4)


def test_metaculus_worked_example_over_time(timed):
    revisions = [("q", "A", 0.6, 0), ("q", "A", 0.9, 5), ("q", "B", 0.5, 2), ("q", "C", 0.99, 9)]
    contest = timed(revisions, {"q": ("yes", 8)})
    assert columns(*contest) == {
        "A": pytest.approx((38.592, 23.103), abs=5e-4),
        "B": pytest.approx((0, -23.103), abs=5e-4),
    }
    assert truthcast.prize(*contest, purse=1, method="squared").breakdown["coverage"].to_list() == pytest.approx(
        [0.8, 0.6]
    )


def test_certainty_is_clipped_options_count_and_a_lone_peer_score_is_zero():
    assert columns([[0.0]], [1])[0] == pytest.approx((100 * math.log2(0.002), 0))
    assert columns([[[0.7, 0.1, 0.1, 0.1]]], [0])[0][0] == pytest.approx(100 * math.log(2.8, 4))


def test_metaculus_scores_are_weighted_sums_over_resolved_questions():
    panel = load_panel([[0.8, 0.5], [0.8, 0.5], [0.1, 0.9]], [1, 1, np.nan])
    weighted, once = columns(replace(panel, stated_weights=np.array([1, 0.5, 1]))), columns([[0.8, 0.5]], [1])
    assert weighted[0] == pytest.approx(tuple(1.5 * score for score in once[0]))


def test_metaculus_columns_appear_only_when_asked(cli, tmp_path):
    (path := tmp_path / "f.csv").write_text("question,al,bo,outcome\nq,0.8,0.5,yes\n")
    assert "peer" not in cli("run", path, "--json").json["leaderboard"][0]
    assert cli("run", path, "--metaculus", "--json").json["leaderboard"][0]["baseline"] == pytest.approx(67.807, 1e-5)
    assert "67.81" in cli("run", path, "--metaculus").out


def test_the_portable_logarithm_is_the_logarithm():
    for value in np.geomspace(1e-4, 2000, 3000):
        assert ln(value) == pytest.approx(math.log(value), rel=1e-15, abs=1e-18)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("width", [1, 9])
def test_losses_in_points_are_the_rules_own(rule, width):
    random = np.random.default_rng(0)
    grid = random.dirichlet(np.ones(width), (1, 50)) if width > 1 else np.append(random.random(48), [0, 1])[None]
    earned = earnings(load_panel(grid, [1]), RULES[rule], of_others=False, closing_share=0.0)
    np.testing.assert_allclose(earned.loss / POINTS, truthcast.loss(rule, grid[0], 1, options=width > 1), atol=1e-12)


@pytest.mark.parametrize(("rule", "over_time"), [(RULES["log"], True), (RULES["brier"], False)])
def test_compiled_and_interpreted_agree_to_the_bit(rule, over_time, timed, revised):
    grid = np.random.default_rng(1).dirichlet(np.ones(11), (20, 30))
    panel = load_panel(*timed(*revised)) if over_time else load_panel(grid, np.arange(20) % 11)
    results = []
    for compiled in (False, True):
        with compiling(compiled):
            results.append(np.array(earnings(panel, rule, of_others=True, closing_share=0.1)))
    assert results[0].any()
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("method", ["wager", "elf"])
def test_scores_over_time_match_a_day_by_day_count(method, timed, revised):
    revisions, endings = revised
    expected = dict.fromkeys((name for _, name, _, _ in revisions), 0.0)
    for question, (outcome, ended) in endings.items():
        standing = {}
        for day in range(11 if ended >= 10 else ended):
            standing |= {name: chance for q, name, chance, when in revisions if (q, when) == (question, day)}
            losses = {name: (chance - outcome) ** 2 for name, chance in standing.items() if chance is not None}
            for name, own in losses.items():
                field = [loss for other, loss in losses.items() if method == "wager" or other != name] or [own]
                expected[name] += (0.1 if day == 10 else 0.09) * (np.mean(field) - own)
    payouts = truthcast.prize(*timed(revisions, endings), purse=1, method=method).payouts
    assert dict(payouts.select(pl.col("forecaster", "score")).rows()) == pytest.approx(expected, abs=1e-10)
