"""Forecasts that steer what they are about: decisions, and drift."""

import pytest
from server.harness import ORGANISER, refusal

import truthcast
from truthcast.ledger.entries import sha256


def forecast_both(cup, branches):
    """Both favour A. Whichever action is taken and succeeds, Ann's advantage is 0.1."""
    (
        cup.bulk("ann", zip(branches, (1, 0.6), strict=True)),
        cup.bulk("bob", zip(branches, (1 - 0.2**0.5, 0.4), strict=True)),
    )


def test_a_drawn_action_follows_its_committed_seed_and_counts_by_its_chance(site, tmp_path):
    cup, taken, score = site.tournament("ann", "bob", prize={"purse": 100}), set(), 0
    while len(taken) < 2:
        decision, branches = cup.decision(hours=1, explore=0.4)
        forecast_both(cup, branches)
        assert "First record" in refusal(cup.post(branches[0], "resolve", outcome=1), 409)
        assert "cannot choose" in refusal(cup.decide(decision, action="A"), 422)
        site.clock.advance(2)
        before = cup.read("decisions")["decisions"][-1]
        assert [(one["chance"], one["favourite"]) for one in before["branches"]] == [(0.6, True), (0.4, False)]
        entry = cup.decide(decision).json()
        assert (before["seed"], sha256(entry["seed"])) == (None, before["seed_commitment"])
        assert "has been decided" in refusal(cup.decide(decision), 409)
        chosen, other = branches if entry["action"] == "A" else branches[::-1]
        assert "not taken" in refusal(cup.post(other, "correct", outcome=1), 409)
        cup.resolve(chosen, 1)
        taken.add(entry["action"])
        score += 0.1 * 0.4 / entry["chances"][entry["action"]]
        assert cup.scores()["ann"] == pytest.approx(score)
    exported = cup.ledger()
    assert cup.finalise().json()["seed"] not in exported
    assert truthcast.verify(cup.export(tmp_path)).result.leaderboard["score"][0] == pytest.approx(score)


@pytest.mark.parametrize(
    ("declared", "better", "forecasts", "favourite"),
    [
        ({}, "no", [0.8, 0.3], "B"),
        ({"options": ["x", "y", "z"]}, "y", [[0.1, 0.5, 0.4], [0.6, 0.4, 0]], "A"),
        ({"options": ["x", "y", "z"], "ordered": True}, "higher", [[0.5, 0, 0.5], [0, 0.9, 0.1]], "B"),
        ({"low": 0, "high": 9}, "lower", [[1, 5, 6], [3, 4, 9]], "B"),
        ({"low": "2030-01-01", "high": "2031-01-01", "levels": [0.5]}, "lower", ["2030-02-01", "2030-03-01"], "A"),
    ],
)
def test_the_favourite_is_the_action_with_the_best_consensus(site, tmp_path, declared, better, forecasts, favourite):
    cup = site.tournament("ann")
    decision, branches = cup.decision(better=better, **declared)
    for branch, said in zip(branches, forecasts, strict=True):
        cup.say("ann", branch, **{"quantiles" if "low" in declared else "probability": said})
    assert cup.decide(decision).json()["chances"][favourite] == 0.9
    truthcast.verify(cup.export(tmp_path))


@pytest.mark.parametrize("rules", [{"sealed": False}, {"organiser_sees_consensus": True}])
def test_a_sealed_decision_shows_nothing_until_the_action_is_taken_and_then_counts_in_full(site, tmp_path, rules):
    cup = site.tournament("ann", "bob", **rules)
    decision, branches = cup.decision(hours=1, choice="sealed")
    forecast_both(cup, branches)
    for hours in (0, 2):
        site.clock.advance(hours)
        shown = cup.read("decisions", ORGANISER)["decisions"][0]["branches"]
        assert [(one["question"]["consensus"], one["favourite"]) for one in shown] == [(None, False)] * 2
        assert "action is taken" in refusal(site.call("GET", f"/api/questions/{branches[0]}/forecasts"), 403)
        assert "salt" not in cup.ledger()
    assert set(truthcast.verify(cup.export(tmp_path)).result.consensus.values()) == {None}
    assert "A, B" in refusal(cup.decide(decision), 422)
    cup.decide(decision, action="B"), cup.resolve(branches[1], 1)
    assert cup.scores()["ann"] == pytest.approx(0.1)
    assert cup.ledger().count("salt") == 4


def test_an_action_chosen_outright_gets_a_consensus_and_moves_no_score_weight_or_pay(site):
    cup = site.tournament("ann", "bob", prize={"purse": 100})
    plain, (decision, branches) = cup.ask(hours=1), cup.decision(hours=1, choice="outright")
    forecast_both(cup, branches), cup.forecast("ann", plain, 0.3), cup.forecast("bob", plain, 0.6)
    site.clock.advance(2)
    cup.resolve(plain, 1)
    before = cup.scores(), cup.weights(), cup.pay()
    cup.decide(decision, action="A"), cup.resolve(branches[0], 1)
    assert (cup.scores(), cup.weights(), cup.pay()) == before
    assert cup.question(branches[0])["consensus"] > 0.5


def test_a_decisions_branches_close_move_and_go_together(site, tmp_path):
    cup = site.tournament("ann")
    (_, moved), (_, closed), (_, deleted), (void, annulled) = (cup.decision() for _ in range(4))
    cup.edit(moved[1], closes_at=site.later(3)), cup.post(closed[1], "close"), cup.post(annulled[0], "annul")
    site.ok("DELETE", f"/api/questions/{deleted[1]}")
    assert cup.question(moved[0])["closes_at"] == site.later(3)
    assert [one["status"] for one in cup.read("questions")["questions"]] == [
        "open", "open", "closed", "closed", "annulled", "annulled",
    ]  # fmt: skip
    assert [one["status"] for one in cup.read("decisions")["decisions"]] == ["open", "closed", "annulled"]
    assert "called off" in refusal(cup.decide(void), 409)
    truthcast.verify(cup.export(tmp_path))


def test_bad_decisions_are_refused(site):
    cup = site.tournament()
    good = {"title": "Q", "closes_at": site.later(1), "actions": ["A", "B"], "better": "yes"}
    for fields, named in [
        ({"actions": ["A"]}, "different actions"), ({"actions": ["A", "a"]}, "different actions"),
        ({"explore": 0.6}, "1/2"), ({"explore": 0}, "1/2"), ({"better": "higher"}, "yes, no"),
        ({"low": 0, "high": 1}, "higher or a lower"),
    ]:  # fmt: skip
        assert named in refusal(site.call("POST", f"{cup.path}/decisions", good | fields), 422)


def test_under_drift_the_published_forecast_is_on_the_ledger_and_corrects_the_pay(site, tmp_path):
    cup = site.tournament("ann", "bob", drift=0.25, pool="linear", prize={"purse": 100})
    given, by_default = cup.ask(hours=1), cup.ask(hours=1)
    cup.bulk("ann", [(given, 1), (by_default, 0.9)]), cup.bulk("bob", [(given, 0), (by_default, 0.5)])
    site.clock.advance(2)
    assert cup.post(given, "resolve", outcome=1, published=0.8).json()["published"] == 0.8
    # Ann's loss is 0 and Bob's 1. Less a quarter of 0.2 and 0.8, and over 1.25, they differ by 0.68.
    assert cup.pay() == {"ann": 6700, "bob": 3300}
    assert cup.resolve(by_default, 0)["published"] == pytest.approx(0.7)
    before = cup.pay()
    assert cup.post(given, "correct", outcome=1, published=0.6, reason="Misread").status_code == 200
    assert cup.pay()["ann"] > before["ann"]
    paid = cup.finalise().json()["payouts"]
    assert truthcast.verify(cup.export(tmp_path)).prize["payouts"] == paid


def test_drift_takes_only_yes_no_questions_and_without_it_nothing_is_published(site):
    drifting, plain = site.tournament(drift=0.25), site.tournament()
    body = {"title": "Q", "closes_at": site.later(1), "options": ["a", "b"]}
    assert "drift" in refusal(site.call("POST", f"{drifting.path}/questions", body), 422)
    assert "drift" in refusal(plain.post(plain.ask(), "resolve", outcome=1, published=0.5), 422)
