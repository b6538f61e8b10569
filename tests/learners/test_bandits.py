"""Learners that hear one forecaster on each question."""

import numpy as np
import pytest
from contests import frames, random_contest

import truthcast
from truthcast.errors import InputError
from truthcast.learners import LEARNERS

every_bandit = pytest.mark.parametrize("learner", [name for name, kind in LEARNERS.items() if kind.bandit])


@every_bandit
@pytest.mark.parametrize("overlap", [False, True])
def test_a_bandit_ignores_what_it_did_not_see(learner, overlap):
    contest = random_contest(0, questions=40, overlap=overlap)
    before = truthcast.run(*frames(contest), learner=learner)
    heard = contest.grid == before.asked.consensus[:, None]
    assert (heard.sum(axis=1) == 1).all()
    unheard_changed, heard_changed = (
        truthcast.run(*frames(contest._replace(grid=np.where(kept, contest.grid, 1 - contest.grid))), learner=learner)
        for kept in (heard, ~heard)
    )
    np.testing.assert_array_equal(unheard_changed.weights, before.weights)
    np.testing.assert_array_equal(unheard_changed.asked.consensus, before.asked.consensus)
    assert not np.allclose(heard_changed.weights, before.weights)


@every_bandit
@pytest.mark.parametrize("width", [1, 3])
def test_asking_one_forecaster_gives_the_weights_of_a_run_on_everyone(learner, width, tmp_path):
    contest, desk = random_contest(1, width=width), truthcast.Bandit(learner=learner, seed=3)
    for question in range(len(contest.grid)):
        answers, name = contest.answers(question), f"q{question}"
        asked = desk.draw(name, list(answers)[::-1], options=list("abc") if width > 1 else None)
        desk.save(tmp_path / "state")
        desk = truthcast.Bandit.load(tmp_path / "state")
        desk.forecast(name, answers[asked])
        desk.resolve(name, contest.label(question))
    everyone = truthcast.run(*frames(contest), learner=learner, seed=3)
    assert desk.weights == pytest.approx(dict(zip(everyone.forecasters, everyone.weights, strict=True)))


def test_the_one_who_was_drawn_pays_when_questions_overlap():
    desk, asked = truthcast.Bandit(), {}
    for question in "abcdef":
        asked[question] = desk.draw(question, ["ann", "bob", "cat"])
        desk.forecast(question, 0.1)
    for question in "fdbace":
        before = desk.weights
        desk.resolve(question, "yes")
        assert [name for name in before if desk.weights[name] < before[name]] == [asked[question]]


def test_nothing_may_come_between_a_draw_and_its_forecast():
    desk = truthcast.Bandit()
    desk.draw("rain", ["ann", "bob"])
    for call in (lambda: desk.draw("snow", ["ann"]), lambda: desk.resolve("rain", 1), lambda: desk.annul("snow")):
        with pytest.raises(InputError, match="'rain' is waiting for its forecast"):
            call()
    with pytest.raises(InputError, match="probability from 0 to 1"):
        desk.forecast("rain", 70)
    desk.annul("rain")
    assert desk.weights == {"ann": 0.5, "bob": 0.5}
    with pytest.raises(InputError, match="not waiting for a forecast"):
        desk.forecast("rain", 0.7)


@pytest.mark.parametrize("forecasters", [[], "ann", ["ann", 7.5]])
def test_a_refused_draw_leaves_the_question_free(forecasters):
    desk = truthcast.Bandit()
    with pytest.raises(InputError):
        desk.draw("rain", forecasters)
    assert desk.draw("rain", ["ann"]) == "ann"


def test_a_learner_that_needs_every_forecast_is_refused():
    with pytest.raises(InputError, match="needs everyone's forecast"):
        truthcast.Bandit(learner="wsu")


@every_bandit
@pytest.mark.parametrize("options", [None, list("abc")])
def test_declining_costs_what_the_worst_forecast_would(learner, options):
    silent, wrong = (truthcast.Bandit(learner=learner, seed=1) for _ in range(2))
    worst, outcome = ([1.0, 0.0, 0.0], "b") if options else (0.0, "yes")
    for desk in (silent, wrong):
        desk.draw("waiting", ["ann", "bob", "cat"])
        desk.forecast("waiting", 0.7)
    for question in "abcdefgh":
        assert len({desk.draw(question, ["cat", "ann", "bob"], options=options) for desk in (silent, wrong)}) == 1
        silent.decline(question)
        wrong.forecast(question, worst)
        wrong.resolve(question, outcome)
        assert silent.weights == pytest.approx(wrong.weights)
    with pytest.raises(InputError, match="not waiting for a forecast"):
        silent.decline("waiting")


@every_bandit
def test_never_answering_does_worse_than_answering_badly(learner):
    def weight_of_bob(answers):
        desk = truthcast.Bandit(learner=learner, seed=1)
        for question in map(str, range(100)):
            if (asked := desk.draw(question, ["ann", "bob"])) == "bob" and not answers:
                desk.decline(question)
            else:
                desk.forecast(question, 0.8 if asked == "ann" else 0.6)
                desk.resolve(question, "yes")
        return desk.weights["bob"]

    assert weight_of_bob(answers=False) < weight_of_bob(answers=True)
