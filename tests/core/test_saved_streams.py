"""Streams that release 0.1.0 saved, and what it showed for them, are in frozen/."""

import json
from pathlib import Path

import pytest

from truthcast import Bandit, Tournament

FROZEN = Path(__file__).parent / "frozen"
SHOWN = json.loads((FROZEN / "stream-1-expected.json").read_text())


@pytest.mark.parametrize("learner", SHOWN)
def test_version_1_opens_whole_and_ranks_by_weight(learner, tmp_path):
    Tournament.load(FROZEN / f"stream-1-{learner}.npz").save(tmp_path / "again")
    stream, shown = Tournament.load(tmp_path / "again"), SHOWN[learner]
    assert stream.weights == pytest.approx(shown["weights"], abs=1e-12)
    assert [stream.consensus(name) for name in ("q69", "waiting")] == [shown["q69"], shown["waiting"]]
    board = stream.leaderboard
    assert board.sort("forecaster")["answered"].to_list() == shown["answered"]
    assert board.sort("forecaster")["mean_loss"].to_list() == shown["mean_loss"]
    assert board.drop_nulls("rank")["weight"].is_sorted(descending=True)
    assert board["score"].is_null().all()
    assert any("ranked by weight" in note for note in stream.notes)
    stream.resolve({"waiting": 1, "colour": "red", "open": 0})
    assert sum(stream.weights.values()) == pytest.approx(1)


def test_a_waiting_question_settles_by_the_present_rule():
    stream = Tournament.load(FROZEN / "stream-1-wager.npz")
    before, losses = stream.weights, {"ann": 0.01, "bob": 0.36, "cy": 0.64}
    stream.resolve("waiting", "yes")
    to_beat = sum(before[name] * loss for name, loss in losses.items()) / sum(map(before.get, losses))
    assert stream.weights == pytest.approx(
        {name: before[name] * (1 + to_beat - losses.get(name, to_beat)) for name in before}
    )


def test_a_stream_scored_over_time_carries_on():
    stream = Tournament.load(FROZEN / "stream-1.npz")
    before = stream.leaderboard["answered"].sum()
    stream.forecast("q5", "dee", [0.2, 0.3, 0.5], time=46)
    stream.resolve({"q2": "b", "q3": 0, "q4": 1}, time=65)
    assert stream.leaderboard["answered"].sum() > before
    assert stream.weights["dee"] == pytest.approx(0.25)
    assert sum(stream.consensus("q5").values()) == pytest.approx(1)


def test_a_live_bandit_ranks_by_weight():
    desk = Bandit(seed=1)
    assert desk.draw("rain", ["ann", "bob"]) == "bob"
    desk.forecast("rain", 0.2)
    desk.resolve("rain", "yes")
    assert desk.leaderboard.select("rank", "forecaster").rows() == [(1, "ann"), (2, "bob")]
