import numpy as np
import pytest

import truthcast
from truthcast import InputError, simulate
from truthcast._runtime.compiled import compiling
from truthcast.engine.settings import Settings
from truthcast.learners import LEARNERS
from truthcast.performative.responses import Drift, Reversion
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.simulate.playing import play
from truthcast.studies.simulate.seasons import Season, draw_season

SMALL = {"forecasters": 3, "questions": 12, "repeats": 4}


def rows(**arguments):
    return {(row["learner"], row["crowd"]): row for row in simulate(**SMALL | arguments).results}


def test_regret_is_measured_against_beliefs_and_not_reports():
    regrets = []
    for repeat in range(4):
        chances, beliefs, luck, _ = draw_season("signals", 12, 3, 5, repeat)
        outcomes, reports = (luck < chances).astype(int), beliefs**2 / (beliefs**2 + (1 - beliefs) ** 2)
        loss = 12 * truthcast.run(reports, outcomes, pool="linear").summary["mean_loss"]
        regrets.append(loss - ((beliefs - outcomes[:, None]) ** 2).sum(axis=0).min())
    row = rows(learners="wsu", seed=5)["wsu", "exaggerate"]
    assert row["regret"] == pytest.approx(np.mean(regrets))
    assert row["regret_high"] - row["regret"] == pytest.approx(3.1824 * np.std(regrets, ddof=1) / 2)


def test_best_responders_lie_exactly_where_it_pays():
    found = rows(crowds=["honest", "best-respond"], repeats=1, questions=6)
    for name, learner in LEARNERS.items():
        honest, responding = found[name, "honest"], found[name, "best-respond"]
        assert (responding["misreport"] == 0) == learner.guarantee.truthful, name
        if learner.guarantee.truthful:
            assert responding["regret"] == pytest.approx(honest["regret"], abs=1e-12)


def test_a_forecaster_with_next_to_no_weight_still_best_responds():
    season = Season(np.ones(2), np.array([[0.0, 1.0], [0.6, 0.9]]), np.zeros(2), 0)
    record = play(MechanismUnderTest(Settings("hedge", 40, pool="linear")), season, season.beliefs, responders=1)
    assert record.weights[0] < 1e-12
    assert abs(record.reports[1, 0] - 0.6) > 0.1


@pytest.mark.parametrize(("learner", "least"), [("wsu", 0), ("wsu:auto", 1e-4)])
def test_best_responders_distort_the_consensus_without_the_correction_and_not_with_it(learner, least):
    arguments = {"learners": learner, "crowds": "best-respond", "response": "drift", "alpha": 0.4, "repeats": 10}
    plain, corrected = (rows(**arguments, corrected=flag).popitem()[1] for flag in (False, True))
    assert plain["distortion_low"] > least
    assert plain["misreport_low"] > 0.01
    assert corrected["distortion"] == corrected["misreport"] == 0


def test_an_own_response_gives_what_the_same_named_one_gives():
    arguments = {"learners": "wsu", "crowds": "best-respond", "questions": 4, "repeats": 2}
    named = rows(**arguments, response="reversion")
    own = rows(**arguments, response=lambda x, p: 0.5 + 4 * x * (1 - x) * (p - 0.5))
    assert own["wsu", "best-respond"] == pytest.approx(named["wsu", "best-respond"], abs=1e-4)


@pytest.mark.parametrize("response", [Drift(0.3), Reversion()])
def test_the_compiled_form_of_a_response_is_exact(response):
    published, belief = np.random.default_rng(0).random((2, 50))
    reaction = MechanismUnderTest(Settings(), response).reaction()
    np.testing.assert_allclose(reaction.chance_of_yes(published, belief), response.chance(published, belief))


def test_an_exaggerator_loses_weight_under_wsu():
    row = rows(learners="wsu", strategic=1, exaggeration=6, questions=60, repeats=20)["wsu", "exaggerate"]
    assert row["weight_gained_high"] < 0


def test_beliefs_from_signals_are_calibrated():
    chances, beliefs, _, _ = draw_season("signals", 40_000, 3, 0, 0)
    for column in beliefs.T:
        for band in (column < 0.3, column > 0.7):
            assert chances[band].mean() == pytest.approx(column[band].mean(), abs=0.005)


def test_the_switch_world_is_the_papers():
    chances, beliefs, _, _ = draw_season("switch", 2500, 51, 0, 0)
    assert chances.tolist() == [0.4] * 1250 + [0.6] * 1250
    ranges = sorted(zip(beliefs.min(axis=0).round(1), beliefs.max(axis=0).round(1), strict=True))
    assert ranges == [(0, 0.7)] * 17 + [(0, 1)] * 17 + [(0.3, 1)] * 17


def test_compiled_best_responses_are_the_interpreted_ones():
    season, tested = (
        draw_season("signals", 10, 3, 0, 0),
        MechanismUnderTest(Settings("exp3", 0.5, pool="linear"), Drift(0.2)),
    )
    records = []
    for compiled in (False, True):
        with compiling(compiled):
            records.append(play(tested, season, season.beliefs, responders=3))
    assert np.abs(records[0].reports - season.beliefs).max() > 0.01
    for interpreted, fast in zip(*records, strict=True):
        np.testing.assert_allclose(fast, interpreted, atol=1e-4)


@pytest.mark.parametrize("learners", [["exp3"], ["exp3", "elf"]], ids=["threads", "processes"])
def test_results_depend_on_the_seed_and_not_on_the_workers(learners):
    arguments = SMALL | {"learners": learners, "seed": 3}
    alone = simulate(**arguments, workers=1).results
    assert simulate(**arguments, workers=2).results == alone
    assert simulate(**arguments | {"seed": 4}).results != alone


def test_a_cluster_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    arguments = SMALL | {"learners": "wsu-ux", "crowds": ["exaggerate", "best-respond"], "questions": 4}
    local = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, processes=False, **local) as cluster:
        assert simulate(**arguments, scheduler=cluster.scheduler_address) == simulate(**arguments)


def test_learners_that_cannot_take_the_settings_are_left_out_only_when_none_was_named():
    simulation = simulate(**SMALL, rate=0.05)
    assert [note.split()[0] for note in simulation.notes] == ["elf", "mlpol"]
    assert {row["learner"] for row in simulation.results} == set(LEARNERS) - {"elf", "mlpol"}
    with pytest.raises(InputError, match="elf"):
        simulate(**SMALL, rate=0.05, learners=["wsu", "elf"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"forecasters": 1}, "forecasters is 1"),
        ({"questions": 0}, "questions is 0"),
        ({"questions": 10**9}, "questions is 1000000000"),
        ({"repeats": -1}, "repeats is -1"),
        ({"strategic": 4}, "strategic forecasters is 4"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"crowds": "liars"}, "no crowd"),
        ({"crowds": lambda beliefs: beliefs[:1]}, "shape"),
        ({"crowds": lambda beliefs: beliefs + 1}, "reports of the crowd"),
        ({"world": lambda random, questions, forecasters: None}, "must return a pair"),
        ({"learners": []}, "No learner"),
        ({"world": "moon"}, "no world"),
        ({"rule": "hinge"}, "no rule"),
        ({"exaggeration": float("nan")}, "exaggeration"),
        ({"learners": "elf", "crowds": "best-respond", "forecasters": 12, "questions": 6}, "sampled"),
        ({"learners": "exp3", "crowds": "best-respond", "forecasters": 5000, "questions": 500}, "hours"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(**SMALL | arguments)
