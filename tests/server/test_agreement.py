"""The server, `run`, `verify` and `prize` tell one story."""

import random

import numpy as np
import pytest
from server.harness import HOUR

import truthcast
from truthcast.contest.live import standings
from truthcast.contest.loading import load_panel
from truthcast.ledger.entries import timestamp
from truthcast.server import limits, store

NAMES = ["ann", "Bob", "007", "7", "NULL", "李"]
RULES = [
    {},
    {"sealed": False, "pool": "linear", "rate": "auto"},
    {"timing": "final", "rule": "log"},
    {"rule": "spherical", "rate": 0.25, "overlap": 6},
    {"timing": "final", "learner": "elf"},
    {},
]


def later(site, hours):
    return timestamp(site.clock() + hours * HOUR)


def random_step(cup, asked, chance):
    """One operation, which may well be refused."""
    site, name = cup.site, chance.choice(NAMES)
    site.clock.advance(chance.choice([0, 0, 0.25, 0.5]))
    while len(asked) < 2 or chance.random() < 0.12:
        options = chance.choice([None, None, ["a", "b", "c"]])
        fields = {"weight": chance.choice([1, 0.5]), "expected_at": chance.choice([None, later(site, 12)])}
        asked[cup.ask(chance.choice([2, 4, 8]), options=options, **fields)] = options
    question, other = chance.sample(list(asked)[-5:], 2)
    outcome = chance.choice(asked[question] or [0, 1])

    def said(question):
        low, high = sorted(chance.choice([0, 1, chance.random(), chance.random()]) for _ in range(2))
        return [low, high - low, 0.99 - high * 0.99] if asked[question] else chance.choice([low, high])

    operations = {
        lambda: cup.put(name, question, said(question)): 14,
        lambda: cup.bulk(name, [(question, said(question)), (other, said(other))]): 4,
        lambda: cup.withdraw(name, question): 3,
        lambda: cup.post(question, "close"): 0.5,
        lambda: cup.post(question, "resolve", outcome=outcome): 2,
        lambda: cup.post(question, "annul"): 0.3,
        lambda: cup.post(question, "correct", outcome=chance.choice([outcome, outcome, None])): 2,
        lambda: site.call("GET", f"{cup.path}/leaderboard"): 2,
        lambda: site.call("GET", f"{cup.path}/questions"): 1,
    }
    assert chance.choices(list(operations), operations.values())[0]().status_code in (200, 409)


@pytest.mark.parametrize("seed", range(len(RULES)))
def test_standings_equal_run_on_the_export_after_random_operations(site, tmp_path, cli, seed):
    chance, cup, asked = random.Random(seed), site.tournament(*NAMES, **RULES[seed]), {}
    for step in range(150):
        if step < 10:
            cup.weights()  # an early look must change nothing
        if step % 30 == 0:
            result = cli("run", cup.export(tmp_path), "--json").json
            assert result["leaderboard"] == cup.read("leaderboard")["leaderboard"]
            assert [(row["question"], row["consensus"], row["outcome"]) for row in result["questions"]] == [
                (row["id"], row["consensus"], row["outcome"]) for row in cup.read("questions")["questions"]
            ]
        random_step(cup, asked, chance)
    for question, options in asked.items():
        cup.post(question, "resolve", outcome=options[0] if options else 1)
    paid = cup.finalise(purse=1000).json()["payouts"]
    verified = cli("verify", cup.export(tmp_path), "--json").json
    assert (verified["leaderboard"], verified["payouts"]) == (cup.read("leaderboard")["leaderboard"], paid)
    assert len({row["weight"] for row in verified["leaderboard"]}) > 2


def test_a_streams_standings_do_not_depend_on_when_they_were_read():
    watched, unwatched = truthcast.Tournament(), truthcast.Tournament()
    for stream in (watched, unwatched):
        for name, said in [("zed", 0.9), ("ann", 0.2), ("max", 0.7)]:
            stream.forecast("rain", name, said)
            assert stream is unwatched or name in stream.weights
        stream.resolve("rain", 1)
    assert list(watched.weights.items()) == list(unwatched.weights.items())


def test_a_ledger_longer_than_a_page_is_exported_scored_and_charted_whole(site, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "PAGE", 7)
    monkeypatch.setattr(standings, "MOMENTS", 4)
    monkeypatch.setattr(limits, "PAGE_ROWS", 5)
    cup = site.tournament("ann", "bob")
    questions = [cup.ask(hours=1) for _ in range(11)]
    for name, said in [("ann", 0.8), ("bob", 0.3)]:
        cup.bulk(name, [(question, said) for question in questions])
    site.clock.advance(2)
    for question in questions:
        cup.resolve(question, 1)
    result = truthcast.verify(cup.export(tmp_path), cup.read()["head"]).result
    assert result.leaderboard.to_dicts() == cup.read("leaderboard")["leaderboard"]
    resolved, shares = result.weight_history(columns=[0])
    assert resolved.tolist() == [0, 4, 8, 11]
    assert (np.diff(shares[:, 0]) > 0).all()
    with site.visitor(cup.tokens["ann"]) as http:
        pages = [http.get(f"/tournaments/{cup.id}/results?page={page}").text for page in (1, 2, 3)]
    assert [page.count("<article") for page in pages] == [5, 5, 1]


def test_where_the_calendar_is_known_from_the_start_a_ledger_scores_as_its_tables_do(site, tmp_path):
    cup, chance = site.tournament(*NAMES), random.Random(0)
    questions = [cup.ask(hours=hours, expected_at=later(site, 20)) for hours in (3, 5, 8, 12)]
    for _ in range(40):
        site.clock.advance(0.25)
        cup.put(chance.choice(NAMES), chance.choice(questions), chance.random())
    for number, question in enumerate(questions):
        site.clock.advance(0.1)
        cup.resolve(question, number % 2)
    ledger = cup.export(tmp_path)
    live, batch = truthcast.run(ledger), truthcast.run(load_panel(ledger))
    assert dict(zip(batch.forecasters, batch.weights, strict=True)) == pytest.approx(cup.weights(), rel=1e-12)
    resolved, shares = live.weight_history()
    assert resolved.tolist() == [0, 1, 2, 3, 4]
    assert np.allclose(shares[-1], live.weights)
    assert np.allclose(shares.sum(axis=1), 1)
    assert live.panel.expected.tolist() == [site.clock() + round(9.6 * HOUR)] * 4
    assert live.baselines == batch.baselines
    assert (live.forecasters, live.asked.names) == (live.panel.forecasters, live.panel.questions)


def test_run_writes_a_report_from_a_ledger_and_says_when_it_departs_from_the_rules(site, tmp_path, cli):
    cup = site.tournament("ann", "bob", "abe", rule="log")
    question, sealed = cup.ask(hours=1), cup.ask()
    cup.forecast("abe", sealed, 0.5)
    cup.bulk("ann", [(question, 0.9), (sealed, 0.5)]), cup.forecast("bob", question, 0.4)
    site.clock.advance(2)
    cup.resolve(question, 1)
    ledger = cup.export(tmp_path)
    plain = cli("run", ledger, "--out", tmp_path / "out")
    assert plain.status == 0, plain.err
    assert "rule log" in plain.err
    assert "ann" in (tmp_path / "out/report.html").read_text()
    assert "not the tournament's standings: rate 0.1" in cli("run", ledger, "--rate", 0.1).err
    assert "not the tournament's standings: rule brier" in cli("run", ledger, "--rule", "brier").err
    assert [truthcast.run(ledger, **given).settings.rule for given in ({}, {"rule": "brier"})] == ["log", "brier"]
    assert cli("run", ledger, "--rule", "log", "--learner", "wsu", "--rate", "steady").err.count("ledger's rules") == 1
    assert cli("prize", ledger, "--purse", 10, "--json").json["payouts"][0]["forecaster"] == "ann"
    assert "holds its own outcomes" in cli("run", ledger, ledger).err
