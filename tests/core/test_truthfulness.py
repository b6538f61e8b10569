"""Exact expectations over a grid, through `run` and the stream, independent of the checker."""

import itertools

import numpy as np
import pytest
from contests import day, random_contest

import truthcast

GRID = np.linspace(0, 1, 11)


def expected_weights(history, rivals, **settings):
    """Row b, column r: forecaster 0's expected next weight with belief b and report r; the last column skips."""

    def weight(report, outcome):
        grid, outcomes = np.vstack([history.grid, [report, *rivals]]), np.append(history.outcomes, outcome)
        return truthcast.run(grid, outcomes, pool="linear", **settings).weights[0]

    yes, no = ([weight(report, outcome) for report in [*GRID, np.nan]] for outcome in (1, 0))
    return np.outer(GRID, yes) + np.outer(1 - GRID, no)


@pytest.mark.parametrize("rate", [0.5, "paper", "auto", None])
@pytest.mark.parametrize("rule", ["brier", "log", "spherical"])
@pytest.mark.parametrize("seed", range(3))
def test_the_belief_is_the_one_best_report_after_a_history_with_skips(rate, rule, seed):
    history = random_contest(seed, questions=40)
    history.grid[:, 1] = history.grid[:, 1].round()  # wild enough that an adaptive rate is falling
    expected = expected_weights(history, [0.15, np.nan, 0.8], rate=rate, rule=rule)
    assert expected[:, :-1].argmax(axis=1).tolist() == list(range(len(GRID)))


def test_a_skip_never_beats_an_honest_forecast():
    expected = expected_weights(random_contest(0), [0.15, np.nan, 0.8], rate="auto")
    assert (expected.diagonal() >= expected[:, -1] - 1e-15).all()


def test_the_grid_can_catch_a_lie():
    expected = expected_weights(random_contest(0), [0.15, np.nan, 0.8], rule=lambda p, y: abs(p - y))
    assert expected[7, :-1].argmax() == 10


def test_the_belief_is_best_among_three_options():
    reports = [np.array(cell) / 5 for cell in itertools.product(range(6), repeat=3) if sum(cell) == 5]
    for rule in ("brier", "log", "spherical"):
        weights = [
            [truthcast.run([[report, [0.2, 0.5, 0.3]]], [outcome], rule=rule).weights[0] for outcome in range(3)]
            for report in reports
        ]
        assert (np.array(reports) @ np.array(weights).T).argmax(axis=1).tolist() == list(range(len(reports)))


def test_a_related_question_that_resolves_first_keeps_the_score_exactly_honest_and_the_weight_nearly():
    def standing(report, outcome):
        stream = truthcast.Tournament(rate=0.5)
        stream.forecasts("slow", {"me": report, "rival": 0.5})
        stream.forecasts("quick", {"me": 0.95, "rival": 0.05})
        stream.close("slow", "quick")
        stream.resolve("quick", outcome)
        stream.resolve("slow", outcome)
        result = stream.result()
        return np.array([result.records.scores[0], result.weights[0]])

    reports = np.linspace(0.6, 0.8, 21)
    for_score, for_weight = np.argmax([0.7 * standing(each, 1) + 0.3 * standing(each, 0) for each in reports], axis=0)
    assert reports[for_score] == pytest.approx(0.7)
    assert abs(reports[for_weight] - 0.7) <= 0.06


def test_a_question_cannot_lower_the_rate_that_follows_it():
    """If it could, the pull would depend on the forecast, and the expected weight would not be a parabola."""
    history = random_contest(0, questions=30, skips=0)
    history.grid[:, 1] = 1 - history.outcomes
    weights = expected_weights(history, [0.15, 0.9, 0.8], rate="auto")[5, :-1]
    assert np.abs(np.diff(weights, 3)).max() < 1e-15


@pytest.mark.parametrize(("timing", "best"), [("average", 0.5), ("final", 1.0)])
def test_an_event_that_ends_the_question_early_pays_a_lie_only_under_final_timing(timing, best):
    """YES arrives on day 5 with chance ½. If it has not by then, everyone knows that the answer is NO."""

    def weight(report, outcome):
        stream = truthcast.Tournament(rate=0.5, timing=timing)
        stream.ask("q", opened_at=day(0), scheduled_close_at=day(10))
        stream.forecasts("q", {"me": report, "rival": 0.5}, time=day(0))
        if not outcome:
            stream.forecasts("q", {"me": 0.0, "rival": 0.0}, time=day(5))
        stream.resolve("q", outcome, time=day(5 if outcome else 10))
        return stream.weights["me"]

    assert GRID[np.argmax([weight(report, 1) + weight(report, 0) for report in GRID])] == best
