"""A stream saved by release 0.1.0 after 160 questions, under equal weights. The expected values are that release's."""

from pathlib import Path

import pytest

from truthcast import Tournament

SAVED = Path(__file__).parent / "frozen" / "stream-1.npz"
YES_NO = {"a": 0.1, "b": 0.6, "c": 0.95}
OPTIONS = {
    "a": {"x": 0.8, "y": 0.1, "z": 0.1},
    "b": {"x": 0.1, "y": 0.8, "z": 0.1},
    "c": {"x": 0.2, "y": 0.2, "z": 0.6},
}


def next_consensus(stream):
    stream.forecasts("yes/no", YES_NO)
    stream.forecasts("options", OPTIONS)
    return [stream.consensus("yes/no"), *stream.consensus("options").values()]


def test_the_pool_keeps_what_it_had_learned():
    expected = [0.2652762926846455, 0.4496447731362581, 0.2902278233503967, 0.26012740351334523]
    assert next_consensus(Tournament.load(SAVED)) == pytest.approx(expected, abs=1e-12)


def test_waiting_questions_teach_what_they_would_have():
    stream = Tournament.load(SAVED)
    stream.resolve("waiting yes/no", 1)
    stream.resolve("waiting options", "z")
    expected = [0.3104482894870183, 0.42716292730769173, 0.29094345194399196, 0.2818936207483164]
    assert next_consensus(stream) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("question", ["waiting yes/no", "waiting options"])
def test_each_waiting_question_releases_just_what_was_set_aside_for_it(question):
    def released(name):
        stream = Tournament.load(SAVED)
        before = float(stream._stream.engine.state.pool.guard["at_risk"])
        stream.annul(name)
        return 1 - stream._stream.engine.state.pool.guard["at_risk"] / before

    assert 0 < released(question) < 1
    assert released("waiting yes/no") + released("waiting options") == pytest.approx(1)
