"""The calibrated pool is never further behind the linear pool than its allowance."""

import numpy as np
import pytest
from contests import day

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.engine.mechanism import Settings
from truthcast.engine.replay import Replay
from truthcast.pools import guard
from truthcast.pools.calibrated import GUARD, MIDDLE, PRIOR, Calibrated


def chances(consensus):
    return np.array(list(consensus.values()) if isinstance(consensus, dict) else [1 - consensus, consensus])


def play_against(width, waiting, questions, bait=0):
    """Total Brier loss less the linear pool's, after each question.

    The adversary sees both consensuses, and after `bait` kind outcomes picks the one that hurts most.
    """
    random = np.random.default_rng(width)
    streams = [truthcast.Tournament(pool=pool, overlap=waiting) for pool in ("calibrated", "linear")]
    options, closed, behind = list("abcd"[:width]) if width > 1 else ["no", "yes"], [], []
    for number in range(questions):
        grid = random.dirichlet(10 * random.dirichlet(np.ones(len(options))) + 0.2, 4)
        rows = [dict(zip(options, row, strict=True)) if width > 1 else row[1] for row in grid.tolist()]
        for stream in streams:
            stream.forecasts(f"q{number}", dict(zip("wxyz", rows, strict=True)))
            stream.close(f"q{number}")
        closed.append(f"q{number}")
        if len(closed) == waiting:
            question = closed.pop(0)
            ours, linear = (chances(stream.consensus(question)) for stream in streams)
            excess = (ours @ ours - linear @ linear) / 2 - (ours - linear)
            outcome = excess.argmin() if number < bait else excess.argmax()
            behind.append(excess[outcome])
            for stream in streams:
                stream.resolve(question, options[outcome])
    return np.cumsum(behind)


@pytest.mark.parametrize(("width", "waiting", "bait"), [(1, 1, 0), (1, 1, 60), (1, 40, 0), (3, 1, 30), (4, 25, 60)])
def test_an_adversary_cannot_exceed_the_allowance(width, waiting, bait):
    behind = play_against(width, waiting, 700, bait)
    closed_by_then = np.arange(1, len(behind) + 1)
    allowance = 2 + np.log(1 + closed_by_then) + waiting / 40
    assert (behind <= allowance + 1e-9).all()
    if waiting > 1:  # otherwise the model mends itself before the guard is needed
        assert behind[-1] > 0.9 * allowance[-1]


@pytest.mark.parametrize("timing", ["final", "average"])
def test_questions_that_close_together_share_the_allowance(timing):
    stream, names = truthcast.Tournament(timing=timing), [f"q{number}" for number in range(400)]
    for name in names:
        stream.ask(name, opened_at=day(0), scheduled_close_at=day(1))
        stream.forecasts(name, dict.fromkeys("wxyz", 0.7), time=day(0))
    stream.resolve(dict.fromkeys(names, 0), time=day(1))
    behind = 400 * (stream.result().summary["mean_loss"] - 0.49)
    assert 0.9 * 12 < behind <= 2 + 400 / 40


def test_a_model_that_never_learns_spends_its_allowance_and_can_earn_it_back():
    outcomes = np.repeat([0, 1], [1000, 200])
    stubborn = Calibrated.start(dict.fromkeys(PRIOR, (0.0, 0.0)) | {MIDDLE: (10.0, 0.0)})
    mechanism = Settings().start(None).grown(4)._replace(pool=stubborn)
    table = Replay(load_panel(np.full((1200, 4), 0.6), outcomes), Settings(), mechanism).finish().table
    behind = np.cumsum(table.losses - (0.6 - outcomes) ** 2)
    assert (behind <= 2 + np.log(1 + np.arange(1200)) + 1 / 40 + 1e-9).all()
    assert behind[999] == pytest.approx(2 + np.log(1000) + 1 / 40, abs=1e-3)
    assert table.consensus[999] < 0.601
    assert table.consensus[-1] > 0.85


def test_annulment_releases_what_was_set_aside():
    stream = truthcast.Tournament()
    for name in "abc":
        stream.forecasts(name, dict.fromkeys("wxyz", 0.7))
        stream.close(name)
    state = stream._book.mechanism.pool.state
    assert state[GUARD + guard.AT_RISK] > 0
    stream.annul(*"abc")
    np.testing.assert_array_equal(state, stream.settings.pool_type.start().state)
