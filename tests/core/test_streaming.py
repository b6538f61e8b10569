import json
import os

import numpy as np
import pandas as pd
import pytest
from contests import day

from truthcast import InputError, Tournament
from truthcast.questions.kinds import kind_of


@pytest.fixture
def stream():
    stream = Tournament(rate=0.5, pool="linear")
    stream.forecasts("done", {"a": 0.9, "b": 0.5})
    stream.resolve("done", True)
    stream.forecasts("closed", {"a": 0.2, "b": 0.6})
    stream.close("closed")
    stream.forecast("colour", "a", {"red": 0.33, "green": 0.33, "blue": 0.33})
    stream.forecast("open", "b", 0.5)
    return stream


def test_a_closed_consensus_is_fixed_and_an_open_one_follows_the_weights(stream):
    stream.forecasts("later", {"a": 0.2, "b": 0.6})
    stream.forecasts("decisive", {"a": 1, "b": 0})
    fixed = stream.consensus("closed")
    stream.resolve("decisive", "yes")
    assert stream.consensus("closed") == fixed
    assert stream.consensus("later") == pytest.approx(0.2 * stream.weights["a"] + 0.6 * stream.weights["b"])
    assert stream.consensus("later") < fixed


def test_annulling_moves_no_weight_and_a_revision_replaces(stream):
    before = stream.weights
    stream.annul("closed")
    stream.forecast("open", "b", 0.8)
    assert stream.weights == pytest.approx(before)
    assert stream.consensus("open") == pytest.approx(0.8)


def test_a_newcomer_starts_at_the_mean_and_leaves_no_trace_after_withdrawing(stream):
    before = stream.weights
    stream.forecast("open", "c", 0.1)
    assert stream.weights["c"] == pytest.approx(1 / 3)
    stream.withdraw("open", "c")
    assert stream.weights == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.forecast("new", "a", 1.5), "a's forecast on 'new' is 1.5"),
        (lambda s: s.forecasts("open", {"a": 0.1, "b": float("nan")}), "b's forecast on 'open' is nan"),
        (lambda s: s.forecasts("open", {"a": 0.1, 7.5: 0.2}), "7.5 cannot be the forecaster's name"),
        (lambda s: s.forecast("open", "a", [0.5, 0.3, 0.2]), "the chance of YES"),
        (lambda s: s.forecast("colour", "b", {"red": 0.4, "green": 0.2, "blue": 0.1}), "sum to within"),
        (lambda s: s.forecast("colour", "b", {"red": 0.5, "gren": 0.5}), "'red', 'green', 'blue'"),
        (lambda s: s.forecast("closed", "a", 0.5), "has closed"),
        (lambda s: s.withdraw("closed", "a"), "has closed"),
        (lambda s: s.resolve("done", 0), "settled already"),
        (lambda s: s.resolve("open"), "None, which is not possible"),
        (lambda s: s.resolve({"open": 1, "colour": "gren"}), "'gren', which is not possible"),
        (lambda s: s.close("open", "unknown"), "has not been asked"),
        (lambda s: s.forecast("open", "a", 0.5, time=pd.NaT), "NaT is not a time"),
        (lambda s: s.ask("new", kind="date", low=pd.NaT, high="2026-01-01"), "Give a date"),
        (lambda s: s.ask("open"), "asked already"),
        (lambda s: s.ask("new", options=["a", "a"]), "different names"),
        (lambda s: s.ask("new", weight=2), "from 0 to 1"),
        (lambda s: s.ask("new", scheduled_close_at="03/04/2026"), "not a time"),
    ],
)
def test_a_refused_call_changes_nothing(stream, call, message):
    before = stream.result().to_dict()
    with pytest.raises(InputError, match=message):
        call(stream)
    assert stream.result().to_dict() == before


def test_the_schedule_closes_a_question_and_time_cannot_run_backwards():
    stream = Tournament()
    stream.ask("q", opened_at="2026-01-01", scheduled_close_at="2026-01-11T01:00+01:00")
    stream.forecast("q", "a", 0.5, time=day(10))
    for time, message in [(day(10.1), "has closed"), (day(9), "time order"), (None, "Pass time=")]:
        with pytest.raises(InputError, match=message):
            stream.forecast("q", "a", 0.6, time=time)


def test_the_papers_rate_needs_the_horizon():
    with pytest.raises(InputError, match="horizon="):
        Tournament(rate="paper")


def test_an_empty_stream_has_empty_results(tmp_path):
    Tournament().save(tmp_path / "state")
    document = Tournament.load(tmp_path / "state").result().to_dict()
    assert document["leaderboard"] == document["questions"] == []


def test_a_failed_save_leaves_the_earlier_file(stream, tmp_path, monkeypatch):
    stream.save(tmp_path / "state")
    before = stream.weights
    stream.resolve("closed", 1)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        stream.save(tmp_path / "state")
    assert [path.name for path in tmp_path.iterdir()] == ["state"]
    assert Tournament.load(tmp_path / "state").weights == before


def test_damaged_foreign_and_newer_files_are_refused(stream, tmp_path):
    path = tmp_path / "state.npz"
    stream.save(path)
    whole = path.read_bytes()
    for content in (whole[:-40], whole[:200] + b"??" + whole[202:], b"question,outcome"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            Tournament.load(path)
    np.savez(path, document=np.frombuffer(json.dumps({"format": "truthcast stream", "version": 3}).encode(), np.uint8))
    with pytest.raises(InputError, match="version 3"):
        Tournament.load(path)


def test_an_own_rule_must_be_passed_again(tmp_path):
    def rule(chance, outcome):
        return (chance - outcome) ** 2 / 2

    Tournament(rule=rule).save(tmp_path / "state")
    with pytest.raises(InputError, match="your own rule"):
        Tournament.load(tmp_path / "state")
    assert Tournament.load(tmp_path / "state", rule=rule).settings.rule is rule


def test_scoring_over_time_is_never_dropped_silently():
    window = {"opened_at": day(0), "scheduled_close_at": day(9)}
    stream = Tournament()
    stream.ask("warm-up")
    with pytest.raises(InputError, match='timing="final"'):
        stream.ask("q", **window)
    stream = Tournament(timing="final")
    stream.ask("q", **window)
    stream.forecast("q", "a", 0.5, time=day(1))
    assert stream.notes == ()
    stream.resolve("q", "yes", time=day(2))
    assert "1 question took forecasts until the outcome was known" in stream.notes[-1]


def test_a_bad_column_to_rank_by_is_refused_at_once():
    with pytest.raises(InputError, match="leaderboard column"):
        Tournament(rank_by="skil")
    with pytest.raises(InputError, match="leaderboard column"):
        Tournament(rank_by="coverage", timing="final")
    assert Tournament(rank_by="coverage").over_time is None


@pytest.mark.parametrize(
    ("first", "second"), [({1: 0.5}, {"1": 0.5}), ({"-7": 0.5}, {-7: 0.5}), ({}, {1: 0.5, "1": 0.5})]
)
def test_a_name_given_as_text_and_as_a_number_is_refused(first, second):
    stream = Tournament()
    stream.forecasts("first", first | {"01": 0.5})
    with pytest.raises(InputError, match="in one way"):
        stream.forecasts("second", second)
    assert list(stream.weights) == sorted([*first, "01"], key=str)


def test_a_whole_kind_cannot_be_given_a_range_as_well():
    with pytest.raises(InputError, match="given whole"):
        Tournament().ask("price", kind=kind_of(levels=[0.1, 0.9]), low=0, high=10)


@pytest.mark.parametrize("odd", [{"b": 0.5, "c": 0.2, "a": 0.31}, [0.31, 0.5, 0.2], {"a": 1, "b": -0.0, "c": 0}])
def test_options_from_a_whole_crowd_are_read_as_they_are_one_by_one(odd):
    crowd, together, apart = {"ann": {"a": 0.1, "b": 0.2, "c": 0.69}, "bob": odd}, Tournament(), Tournament()
    together.forecasts("q", crowd)
    for name, forecast in crowd.items():
        apart.forecast("q", name, forecast)
    assert together.consensus("q") == apart.consensus("q")


@pytest.mark.parametrize(
    "bad", [{"a": 0.5, "b": 0.9}, {"a": 1.5, "b": -0.5}, {"a": 0.5, "x": 0.5}, {"a": None, "b": 1}]
)
def test_one_bad_forecast_on_options_is_named_and_none_is_taken(bad):
    stream = Tournament()
    stream.ask("q", options=["a", "b"])
    with pytest.raises(InputError, match="bob's forecast"):
        stream.forecasts("q", {"ann": {"a": 0.5, "b": 0.5}, "bob": bad})
    assert stream.consensus("q") is None
