"""The preview, finalising, and each forecaster's record."""

import csv
import io

import pytest
from server.harness import refusal

import truthcast
from truthcast.ledger.entries import sha256
from truthcast.prizes.methods import METHODS
from truthcast.server.views import prizes


def cents(payouts):
    return {row["forecaster"]: row["cents"] for row in payouts}


@pytest.mark.parametrize("method", METHODS)
def test_the_prize_is_as_previewed_is_final_and_is_the_librarys(site, tmp_path, method):
    source = {"public_source": "Saturday's draw"} if "elf" in method else {}
    value = {"public_value": "4 8 15"} if source else {}
    cup = site.tournament("ann", "bob", "idle", prize={"method": method, "purse": 100.01, **source})
    plain, choice = cup.ask(), cup.ask(options=["annulled", "1", "no"], weight=0.5)
    cup.bulk("ann", [(plain, 0.9), (choice, [0.6, 0.2, 0.2])]), cup.bulk("bob", [(plain, 0.4), (choice, [0, 1, 0])])
    site.clock.advance(11)
    cup.resolve(plain, True)
    assert cup.read("prize")["waiting"] == [choice]
    assert "Still waiting" in refusal(cup.finalise(**value), 409)
    cup.resolve(choice, "annulled")
    assert cup.finalise(purse=5, **value).status_code == 422
    assert cup.finalise(**({} if value else {"public_value": "chosen late"})).status_code == 422
    assert cup.read()["prize"]["seed"] is None
    preview, paid = cup.pay(), cup.finalise(**value).json()

    assert preview == ({"ann": None, "bob": None} if source else cents(paid["payouts"]))
    assert cup.pay() == cents(paid["payouts"])
    assert sha256(paid["seed"]) == cup.entries()[0]["seed_commitment"]
    ledger = cup.export(tmp_path)
    owed = truthcast.prize(ledger, purse="100.01", method=method, seed=paid["seed"], **value)
    assert cup.pay() == {name: int(100 * amount) for name, amount in owed.amounts.items()}
    assert sum(cup.pay().values()) == 10_001
    assert source or paid["payouts"][0]["forecaster"] == "ann"
    assert truthcast.verify(ledger).prize["payouts"] == paid["payouts"]
    assert cup.finalise(**value).status_code == cup.post(plain, "correct", outcome=0).status_code == 409
    assert site.call("POST", f"{cup.path}/questions", {"title": "Q", "closes_at": "2999-01-01"}).status_code == 409


@pytest.mark.parametrize("rest", ["open", "annulled", "resolved"])
def test_saying_1_on_what_resolves_early_earns_nothing_whatever_is_done_with_the_rest(site, tmp_path, rest):
    cup = site.tournament("honest", "sure", timing="final", prize={"purse": "$1,000"})
    due, early, other = cup.ask(hours=1), cup.ask(hours=99), cup.ask(hours=99)
    cup.bulk("honest", [(due, 0.6), (early, 0.3), (other, 0.3)]), cup.bulk("sure", [(due, 0.6), (early, 1), (other, 1)])
    site.clock.advance(2)
    cup.resolve(due, 1), cup.resolve(early, 1)
    if rest != "open":
        cup.resolve(other, "annulled" if rest == "annulled" else 1)
    preview = cup.read("prize")
    assert (preview["counted"], preview["left_out"][0]) == (1, early)
    paid = cup.finalise(head=preview["basis"]).json()
    assert cents(paid["payouts"]) == cents(preview["payouts"]) == {"honest": 50_000, "sure": 50_000}
    assert any("saying 1" in note for note in paid["notes"])
    site.clock.advance(200)
    assert (cup.read()["open"], cup.pay()) == (0, cents(paid["payouts"]))
    assert truthcast.verify(cup.export(tmp_path)).prize["payouts"] == paid["payouts"]


def test_annulling_the_rest_does_not_make_an_early_outcome_count(site):
    cup = site.tournament("ann", timing="final", prize={"purse": 1})
    early, other = cup.ask(), cup.ask()
    cup.bulk("ann", [(early, 1), (other, 1)]), cup.resolve(early, 1)
    for _ in range(2):
        assert cup.pay() == {}
        assert "scheduled close" in refusal(cup.finalise(), 409)
        cup.post(other, "annul")
    site.clock.advance(11)
    assert cup.finalise().status_code == 200


def test_nothing_is_paid_without_a_resolved_question(site):
    cup = site.tournament("ann")
    assert cup.finalise(purse=10).status_code == 422
    cup.post(cup.ask(), "annul")
    assert cup.finalise(purse=10).status_code == 422
    assert (cup.read()["finalised"], cup.pay()) == (False, {})


@pytest.mark.parametrize("method", METHODS)
def test_a_preview_and_a_record_can_be_read_when_nobody_answered_what_counts(site, method):
    cup = site.tournament("ann", prize={"method": method, "purse": 10})
    unanswered, sealed = cup.ask(hours=1), cup.ask()
    cup.forecast("ann", sealed, 0.5), site.clock.advance(2), cup.resolve(unanswered, 1)
    assert (cup.pay(), cup.read("forecasters/1/record")["questions"]) == ({}, [])
    assert "nothing to pay" in refusal(cup.finalise(), 422)


def test_a_preview_is_worked_out_again_only_when_it_could_differ_and_a_stale_one_pays_nothing(site, monkeypatch):
    calls, prize_of = [], prizes.prize_of
    monkeypatch.setattr(prizes, "prize_of", lambda *given: (calls.append(1), prize_of(*given))[1])
    cup = site.tournament("ann", "bob", "late", prize={"method": "wager", "purse": 90})
    done, early, later = cup.ask(hours=1), cup.ask(hours=5), cup.ask(hours=99)
    cup.bulk("ann", [(done, 0.5), (early, 1)]), cup.bulk("bob", [(done, 0.5), (early, 0)])
    site.clock.advance(2)
    cup.resolve(done, 1), cup.resolve(early, 1)
    first = cup.read("prize")
    cup.forecast("ann", later, 0.2), site.clock.advance(1)
    assert (cup.pay(), len(calls)) == ({"ann": 4500, "bob": 4500}, 1)
    cup.forecast("late", later, 0.2)
    assert cup.pay() == {"ann": 3000, "bob": 3000, "late": 3000}
    site.clock.advance(3)
    assert cup.pay()["ann"] > 3000
    assert "since that preview" in refusal(cup.finalise(head=first["basis"]), 409)


def test_without_a_purse_the_preview_gives_shares_or_tries_an_amount(site):
    cup = site.tournament("ann", "bob", timing="final")
    question = cup.ask()
    cup.forecast("ann", question, 1), cup.forecast("bob", question, 0), cup.resolve(question, 1)
    assert [(row["amount"], row["share"]) for row in cup.read("prize")["payouts"]] == [(None, 0.75), (None, 0.25)]
    assert cents(cup.read("prize?purse=1,000")["payouts"]) == {"ann": 75_000, "bob": 25_000}


def test_a_record_adds_up_to_the_score_and_the_pay(site):
    cup = site.tournament("ann", "bob", "cat", "idle", prize={"purse": 500})
    questions = [cup.ask(hours=hours) for hours in (1, 2, 3, 99)]
    for name, said in [("ann", 0.9), ("bob", 0.4), ("cat", 0.1)]:
        cup.bulk(name, [(question, said) for question in questions[name == "cat" :]])
        site.clock.advance(0.2)
    site.clock.advance(3)
    for question, outcome in zip(questions, (1, 0, 1, 1), strict=True):
        cup.resolve(question, outcome)
    for number, name in enumerate(["ann", "bob", "cat"], 1):
        record = cup.read(f"forecasters/{number}/record", cup.tokens[name])
        rows, pay = record["questions"], record["pay"]
        assert [row["question"] for row in rows] == questions[name == "cat" :]
        assert sum(row["advantage"] for row in rows) == pytest.approx(cup.scores()[name]) == record["score"]
        assert pay["opening"] + sum(row["pay"] or 0 for row in rows) == pytest.approx(pay["total"])
        assert (pay["total"], rows[-1]["pay"]) == (cup.pay()[name] / 100, None)
    assert cup.read("forecasters/4/record")["questions"] == []


def test_the_report_and_its_tables_can_be_downloaded(site):
    cup = site.tournament("=ann", "bob", name="Spring <Cup>", timing="final", prize={"purse": 100})

    def download(name):
        answer = site.call("GET", f"{cup.path}/files/{name}")
        assert (answer.status_code, answer.headers["content-disposition"]) == (
            200,
            f'attachment; filename="{cup.id}-{name}"',
        )
        return answer.content.decode("utf-8-sig")

    assert "forecaster" in download("payouts.csv") + download("leaderboard.csv")
    question = cup.ask()
    cup.forecast("=ann", question, 1), cup.forecast("bob", question, 0), cup.resolve(question, 1)
    assert "A purse of <b>100.00</b>" in download("report.html")
    assert [row[:2] for row in csv.reader(io.StringIO(download("payouts.csv")))][1:] == [
        ["'=ann", "75.00"],
        ["bob", "25.00"],
    ]
    assert "Spring &lt;Cup&gt;" in download("report.html")
    assert "Will it rain?" in download("questions.csv")
    assert site.call("GET", f"{cup.path}/files/secrets.csv").status_code == 404


@pytest.mark.parametrize("rules", [{"prize": {"method": "wager", "purse": 9}}, {"prize": {"purse": 9}, "drift": 0.3}])
def test_the_prize_command_pays_a_ledger_by_its_own_rules(site, tmp_path, cli, rules):
    cup = site.tournament("ann", "bob", **rules)
    due, early = cup.ask(hours=1), cup.ask(hours=99)
    cup.bulk("ann", [(due, 0.9), (early, 0.2)]), cup.bulk("bob", [(due, 0.4), (early, 1)])
    site.clock.advance(2)
    cup.resolve(due, 1), cup.resolve(early, 1)
    for step in (lambda: None, cup.finalise):
        step()
        ran = cli("prize", cup.export(tmp_path), "--json")
        assert cents(ran.json["payouts"]) == cup.pay()
    assert "not the tournament's own prize" in cli("prize", cup.export(tmp_path), "--as-of", "2999-01-01").err
