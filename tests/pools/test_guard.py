"""The calibrated pool is never further behind the linear pool than its allowance."""

import numpy as np
import pytest
from contests import day

import truthcast
from truthcast.contest.loading import load_panel
from truthcast.engine.replay import Replay
from truthcast.engine.settings import Settings
from truthcast.pools import POOLS, guard
from truthcast.pools.calibrated import Calibrated
from truthcast.pools.features import PRIORS
from truthcast.pools.regression import Prior


def chances(consensus):
    return np.array(list(consensus.values()) if isinstance(consensus, dict) else [1 - consensus, consensus])


def losses(forecast, ordered):
    """Under each outcome: the Brier loss, or the ranked probability score."""
    errors = forecast - np.eye(len(forecast))
    return (errors.cumsum(axis=1) ** 2).sum(axis=1) / (len(forecast) - 1) if ordered else (errors**2).sum(axis=1) / 2


def play_against(width, ordered, waiting, questions, bait):
    """Total loss less the linear pool's, after each question.

    The adversary sees both consensuses, and after `bait` kind outcomes picks the one that hurts most.
    """
    random = np.random.default_rng(width)
    streams = [truthcast.Tournament(pool=pool) for pool in ("calibrated", "linear")]
    options, closed, behind = list("abcd"[:width]) if width > 1 else ["no", "yes"], [], []
    for number in range(questions):
        grid = random.dirichlet(2 * random.dirichlet(np.ones(len(options))) + 0.2, 4)
        rows = [dict(zip(options, row, strict=True)) if width > 1 else row[1] for row in grid.tolist()]
        for stream in streams:
            stream.ask(number, options=options if width > 1 else None, ordered=ordered)
            stream.forecasts(number, dict(zip("wxyz", rows, strict=True)))
            stream.close(number)
        closed.append(number)
        if len(closed) == waiting:
            question = closed.pop(0)
            ours, linear = (losses(chances(stream.consensus(question)), ordered) for stream in streams)
            outcome = (ours - linear).argmin() if number < bait else (ours - linear).argmax()
            behind.append((ours - linear)[outcome])
            for stream in streams:
                stream.resolve(question, options[outcome])
    return np.cumsum(behind)


@pytest.mark.parametrize(
    ("width", "ordered", "waiting", "bait"),
    [(1, False, 1, 60), (1, False, 40, 0), (3, False, 1, 30), (4, False, 25, 30), (4, True, 25, 0)],
)
def test_an_adversary_cannot_exceed_the_allowance(width, ordered, waiting, bait):
    behind = play_against(width, ordered, waiting, 500, bait)
    closed_by_then = np.arange(1, len(behind) + 1)
    allowance = 2 + np.log(1 + closed_by_then) + waiting / 40
    assert (behind <= allowance + 1e-9).all()
    if waiting > 1:  # otherwise the model mends itself before the guard is needed
        assert behind[-1] > 0.9 * allowance[-1]


@pytest.mark.parametrize("ordered", [False, True])
def test_the_worst_case_is_the_worst_of_all_outcomes(ordered):
    for consensus, mean in np.random.default_rng(0).dirichlet(np.ones(6), (100, 2)):
        each = losses(consensus, ordered) - losses(mean, ordered)
        assert [guard.excess(consensus, mean, ordered, outcome) for outcome in range(6)] == pytest.approx(each)
        assert guard.worst_excess(consensus, mean, ordered) == pytest.approx(each.max())


@pytest.mark.parametrize("timing", ["final", "average"])
def test_questions_that_close_together_share_the_allowance(timing):
    stream = truthcast.Tournament(timing=timing)
    for number in range(400):
        stream.ask(number, opened_at=day(0), scheduled_close_at=day(1))
        stream.forecasts(number, {"x": 0.5, "y": 0.7, "z": 0.9}, time=day(0))
    stream.resolve(dict.fromkeys(range(400), 0), time=day(1))
    behind = 400 * (stream.result().summary["mean_loss"] - 0.49)
    assert 0.9 * 12 < behind <= 2 + 400 / 40


def test_a_model_that_never_learns_spends_its_allowance_and_can_earn_it_back():
    outcomes, settings = np.repeat([0, 1], [1000, 200]), Settings(learner="equal")
    stubborn = Calibrated.start(dict.fromkeys(PRIORS, Prior(0, 1e-9)) | {"middle": Prior(20, 1e-9)})
    state = settings.start(None).grown(2)._replace(pool=stubborn)
    table = Replay(load_panel(np.tile([0.3, 0.9], (1200, 1)), outcomes), settings, state).finish().table
    behind = np.cumsum(table.losses - (0.6 - outcomes) ** 2)
    assert (behind <= 2 + np.log(1 + np.arange(1200)) + 1 / 40 + 1e-9).all()
    assert behind[999] == pytest.approx(2 + np.log(1000) + 1 / 40, abs=1e-3)
    assert table.consensus[999] < 0.601
    assert table.consensus[-1] > 0.85


def test_annulment_releases_what_was_set_aside():
    stream = truthcast.Tournament()
    for name in "abc":
        stream.forecasts(name, {"x": 0.5, "y": 0.7, "z": 0.9})
        stream.close(name)
    assert stream._stream.engine.state.pool.guard["at_risk"] > 0
    stream.annul(*"abc")
    assert stream._stream.engine.state.pool.guard == guard.start_guard()


@pytest.mark.parametrize("pool", POOLS.values())
def test_every_pool_declares_its_guarantee(pool):
    assert vars(pool)["guarantee"].promise.endswith(".")
