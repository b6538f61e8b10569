"""The server, which keeps a stream, tells the same story as `run` and `prize` on its ledger and on plain files."""

import csv
import random
from types import SimpleNamespace

import pytest

import truthcast
from truthcast.server import store
from truthcast.server.actions import tournaments

NAMES = ["ann", "Bob", "007", "7", "dee", "李"]
RULES = [
    {},
    {"sealed": False, "pool": "linear", "rate": "auto"},
    {"timing": "final", "rule": "log"},
    {"rule": "spherical", "rate": 0.25, "sealed": False},
    {"timing": "final", "learner": "hedge", "rate": 0.5, "prize": {"method": "wager"}},
    {"drift": 0.3},
]
KINDS = [
    {},
    {},
    {"options": ["a", "b", "c"]},
    {"options": ["low", "mid", "high"], "ordered": True},
    {"low": 0, "high": 10},
    {"low": 0, "high": 10, "levels": [0.5]},
]


class Chaos:
    """Does anything that an organiser or a forecaster could, often at one instant, and often in vain."""

    def __init__(self, site, rules, seed):
        self.site, self.chance, self.cup = site, random.Random(seed), site.tournament(*NAMES, **rules)
        self.kinds, self.asked, self.decisions = [{}] if "drift" in rules else KINDS, {}, []

    def step(self):
        site, cup, chance = self.site, self.cup, self.chance
        site.clock.advance(chance.choice([0, 0, 0.25, 0.5]))
        while len(self.asked) < 2 or chance.random() < 0.1:
            self.ask()
        question, other = chance.sample(list(self.asked)[-6:], 2)
        name, member = chance.choice(NAMES), f"{cup.path}/forecasters/{chance.randint(1, len(NAMES))}"
        outcomes = [{"question": one, "outcome": self.outcome(one)} for one in (question, other)]
        mended = chance.random() < 0.3
        operations = {
            lambda: cup.say(name, question, **self.forecast(question)): 30,
            lambda: cup.withdraw(name, question): 5,
            lambda: cup.post(question, "close", date_was_wrong=mended): 0.5,
            lambda: cup.post(question, "resolve", outcome=self.outcome(question), date_was_wrong=mended): 2,
            lambda: site.call("POST", f"{cup.path}/outcomes", {"outcomes": outcomes}): 1,
            lambda: cup.post(question, "annul"): 0.3,
            lambda: cup.post(question, "correct", outcome=chance.choice([self.outcome(question), None])): 1,
            lambda: cup.edit(question, closes_at=site.later(chance.choice([-0.25, 0, 1, 5]))): 1,
            lambda: site.call("DELETE", f"/api/questions/{question}"): 0.5,
            lambda: site.call("PATCH", member, {"name": f"x{chance.randrange(99)}"}): 0.4,
            lambda: site.call("POST", f"{member}/{chance.choice(['exclude', 'readmit'])}", {"reason": "r"}): 0.5,
            lambda: self.decide(chance.choice(self.decisions or [("none", "drawn")])): 1.5,
            lambda: site.call("GET", f"{cup.path}/leaderboard"): 6,
            lambda: site.call("GET", f"{cup.path}/prize"): 1,
        }
        answer = chance.choices(list(operations), operations.values())[0]()
        assert answer.status_code in ((200,) if answer.request.method == "GET" else (200, 404, 409, 422)), answer.text

    def ask(self):
        chance, kind = self.chance, self.chance.choice(self.kinds)
        fields = {"weight": chance.choice([1, 0.5]), **kind}
        if chance.random() < 0.2:
            choice, better = chance.choice(["drawn", "sealed", "outright"]), kind.get("options", ["yes"])[0]
            decision, questions = self.cup.decision(
                4, better="lower" if "low" in kind else better, choice=choice, **fields
            )
            self.decisions.append((decision, choice))
        else:
            fields |= {
                "group": chance.choice([None, f"group {len(self.asked) // 4}"]),
                "series": chance.choice([None, "s"]),
            }
            body = {"title": "Q", "closes_at": self.site.later(chance.choice([2, 4, 8])), **fields}
            answer = self.site.call("POST", f"{self.cup.path}/questions", body).json()
            questions = [answer["id"]] if "id" in answer else []  # its group may have had an outcome
        self.asked |= dict.fromkeys(questions, kind)

    def decide(self, decision):
        name, choice = decision
        return self.cup.decide(name, action=None if choice == "drawn" else self.chance.choice("AB"))

    def forecast(self, question):
        kind, chance = self.asked[question], self.chance
        low, high = sorted(chance.choice([0, 1, chance.random(), chance.random()]) for _ in range(2))
        if "low" in kind:
            return {"quantiles": 12 * high if "levels" in kind else [12 * low, 6 * (low + high), 12 * high]}
        return {"probability": [low, high - low, 0.99 - high * 0.99] if kind else chance.choice([low, high])}

    def outcome(self, question):
        return self.chance.choice(self.asked[question].get("options", [0, 1, 7.5] if self.asked[question] else [0, 1]))

    def finish(self):
        self.site.clock.advance(20)
        for decision in self.decisions:
            self.decide(decision)
        for question in self.asked:
            self.cup.post(question, "resolve", outcome=self.outcome(question))


def as_files(cup, folder):
    """The tables that an organiser with no server would have kept, made from the API's answers alone."""
    people = [one for one in cup.read("forecasters")["forecasters"] if one["excluded"] is None]
    now_called = {name: one["name"] for one in people for name in [one["name"], *one["former_names"]]}
    last_at = {
        (entry["question"], now_called[entry["forecaster"]], entry["time"]): entry.get("revealed", {})
        for entry in cup.entries()
        if entry["kind"] in ("forecast", "withdraw") and entry["forecaster"] in now_called
    }
    questions = {one["id"]: one for one in cup.read("questions")["questions"]}
    forecasts = [("question", "forecaster", "time", "option", "probability", "quantile", "value")]
    for key, revealed in last_at.items():
        said = revealed.get("probability", revealed.get("quantiles", "withdrawn"))
        for part, value in said.items() if isinstance(said, dict) else [("", said)]:
            forecasts.append((*key, "", "", part, value) if "quantiles" in revealed else (*key, part, value, "", ""))
    chances = {
        branch["question"]["id"]: {
            "drawn": branch["chance"], "outright": int(branch["action"] == one["taken"]), "sealed": "sealed",
        }[one["choice"] if one["taken"] else "sealed"]
        for one in cup.read("decisions")["decisions"]
        for branch in one["branches"]
    }  # fmt: skip
    copied = ["kind", "weight", "group", "series", "decision", "low", "high", "published"]
    copied += ["opened_at", "closed_at", "resolved_at"]
    outcomes = [("question", "outcome", "scheduled_close_at", "order", "chance", *copied)] + [
        (
            name, "annulled" if one["outcome"] is None else one["outcome"], one["closes_at"],
            "|".join(one["options"]) if one["ordered"] else "", chances.get(name), *map(one.get, copied),
        )
        for name, one in questions.items()
    ]  # fmt: skip
    for name, rows in [("forecasts.csv", forecasts), ("outcomes.csv", outcomes)]:
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return folder / "forecasts.csv", folder / "outcomes.csv"


def assert_same(cup, result):
    served = {row["forecaster"]: row for row in cup.read("leaderboard")["leaderboard"]}
    assert served.keys() == set(result.forecasters)
    for row in result.leaderboard.to_dicts():
        shown = served[row["forecaster"]]
        assert shown == pytest.approx({column: row[column] for column in shown}, abs=1e-9)
    for question in cup.read("questions")["questions"]:
        assert question["consensus"] == pytest.approx(result.consensus.get(question["id"]), abs=1e-9), question


@pytest.mark.parametrize("seed", range(len(RULES)))
def test_the_server_its_ledger_and_files_agree_on_any_sequence_of_events(site, tmp_path, monkeypatch, seed):
    fixed = SimpleNamespace(choice=random.Random(seed).choice, token_hex=lambda size: f"seed {seed}")
    monkeypatch.setattr(tournaments, "secrets", fixed)  # so that the draws are repeatable too
    chaos = Chaos(site, RULES[seed % len(RULES)], seed)
    cup = chaos.cup
    for step in range(240):
        if step % 20 == 0:
            assert_same(cup, truthcast.run(cup.export(tmp_path)))
        chaos.step()
    chaos.finish()
    preview, paid = cup.read("prize?purse=1000")["payouts"], cup.finalise(purse=1000).json()
    verified = truthcast.verify(cup.export(tmp_path))
    assert_same(cup, verified.result)
    assert verified.prize["payouts"] == paid["payouts"]
    assert cup.pay() == {row["forecaster"]: row["cents"] for row in preview}
    assert len(set(cup.pay().values())) > 1

    files, scoring = as_files(cup, tmp_path), cup.read()["scoring"]
    assert_same(cup, truthcast.run(*files, **scoring))
    terms = {name: scoring[name] for name in ("rule", "timing", "drift")}
    owed = truthcast.prize(*files, purse=1000, method=paid["method"], **terms).amounts
    assert {name: int(100 * amount) for name, amount in owed.items()} == cup.pay()


def test_a_ledger_longer_than_a_page_is_exported_and_scored_whole(site, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "PAGE", 7)
    cup = site.tournament("ann", "bob")
    questions = [cup.ask(hours=1) for _ in range(11)]
    for name, said in [("ann", 0.8), ("bob", 0.3)]:
        cup.bulk(name, [(question, said) for question in questions])
    site.clock.advance(2)
    for question in questions:
        cup.resolve(question, 1)
    assert_same(cup, truthcast.verify(cup.export(tmp_path), cup.read()["head"]).result)
    assert cup.scores()["ann"] == pytest.approx(11 * 0.225)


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
