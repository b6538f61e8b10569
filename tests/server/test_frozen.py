"""Ledgers and databases of synthetic tournaments, kept as release 0.1.0 wrote them.

Beside each database is what that release answered at the time. Every later release must honour all of it.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from server.harness import Clock, Contest, in_thread

import truthcast

FROZEN = Path(__file__).parent / "frozen"
LEDGER = FROZEN / "ledger-1.jsonl"
LAST_HASH = "cf22fffb691b27803a32a6544551ce1fcab25cc668463c054dacfc9af98a42c7"


@pytest.fixture
def old(address):
    """A server on a copy of the old database, at the moment when that was last written, and the old answers."""
    if address.startswith("sqlite"):
        source = FROZEN / "database-1.sqlite"
        shutil.copy(source, address.removeprefix("sqlite:///"))
    else:
        source = FROZEN / "database-1.sql"
        with psycopg.connect(address) as database:
            database.execute(source.read_text("utf-8"))
    answers, clock = json.loads(Path(f"{source}.json").read_text("utf-8")), Clock()
    clock.now = answers["running"]["now"]
    with in_thread(address, clock=clock) as site:
        yield site, answers


def running(old):
    site, answers = old
    cup = Contest(site, answers["running"]["id"])
    cup.tokens = answers["running"]["tokens"]
    return site, cup, answers["running"]


def test_a_finished_ledger_of_version_1_verifies_with_the_same_payouts():
    verified = truthcast.verify(LEDGER, LAST_HASH)
    paid = {row["forecaster"]: row["cents"] for row in verified.prize["payouts"]}
    assert (verified.state.version, paid) == (1, {"Ann": 0, "Bob": 0, "Zoë": 10_001, "李": 0})


def test_its_lottery_has_the_same_chances_and_a_split_the_same_cents():
    """One winner alone could stay the same by luck."""
    lottery = truthcast.prize(LEDGER, purse="100.01", method="elf").payouts
    assert dict(lottery.select("forecaster", "chance").rows()) == pytest.approx(
        {"Ann": 0.2650234375, "Bob": 0.1910265625, "Zoë": 0.2640703125, "李": 0.2798796875}, abs=1e-12
    )
    assert truthcast.prize(LEDGER, purse="100.01", method="wager", rule="brier").amounts == {
        "Ann": Decimal("25.86"), "Bob": Decimal("21.20"), "Zoë": Decimal("25.94"), "李": Decimal("27.01"),
    }  # fmt: skip


def test_an_export_of_a_running_tournament_of_version_1_verifies():
    answers = json.loads((FROZEN / "database-1.sqlite.json").read_text("utf-8"))["running"]
    verified = truthcast.verify(FROZEN / "running-1.jsonl", [answers["receipt"], answers["head"]])
    board = verified.result.leaderboard
    assert dict(board.select("forecaster", "score").rows()) == pytest.approx({"Ann": 0.175, "Bbo": -0.175})


def test_every_finished_tournament_in_an_old_database_keeps_its_hashes_and_its_payouts(old, tmp_path):
    site, answers = old
    for method, then in answers["finished"].items():
        cup = Contest(site, then["id"])
        verified = truthcast.verify(cup.export(tmp_path), then["head"])
        assert (verified.state.head, verified.prize["method"]) == (then["head"], method)
        assert {row["forecaster"]: row["cents"] for row in verified.prize["payouts"]} == cup.pay() == then["cents"]


def test_a_running_tournament_stays_in_version_1_while_it_needs_nothing_newer(old, tmp_path):
    site, cup, then = running(old)
    assert cup.forecast("Bbo", f"{cup.id}-3", 0.35, key="first try") == then["receipt"]
    cup.forecast("Ann", cup.ask(hours=1), 0.7)
    site.clock.advance(200)
    for number in (2, 3, 4):
        cup.resolve(f"{cup.id}-{number}", 1)
    assert cup.finalise().json()["method"] == "wager"
    assert truthcast.verify(cup.export(tmp_path), [then["receipt"], then["head"]]).state.version == 1


def test_a_running_tournament_is_upgraded_by_its_first_mend_and_pays_by_its_own_method(old, tmp_path):
    site, cup, then = running(old)
    before = cup.ledger()
    assert cup.edit(f"{cup.id}-3", title="Wil it snow?").status_code == 409
    assert cup.edit(f"{cup.id}-3", title="Will it snow?").status_code == 200
    site.ok("PATCH", f"{cup.path}/forecasters/2", {"name": "Bob"})
    assert cup.say("Bbo", cup.ask(low=0, high=10), quantiles=[1, 2, 3], reason="A guess").status_code == 200
    assert cup.ledger().startswith(before)
    assert [entry["kind"] for entry in cup.entries()[before.count("\n") :]] == [
        "upgrade", "edit", "rename", "question", "forecast",
    ]  # fmt: skip
    assert cup.read("forecasts", cup.tokens["Bbo"])["receipts"][1] == then["receipt"]
    cup.resolve(f"{cup.id}-2", 0)
    paid = cup.finalise().json()
    # Half the purse each, and the purse times Ann's mean advantage (0.175 and 0.16), shared between two.
    assert {row["forecaster"]: row["cents"] for row in paid["payouts"]} == pytest.approx(
        {"Ann": 5837.5, "Bob": 4162.5}, abs=0.5
    )
    verified = truthcast.verify(cup.export(tmp_path), [then["receipt"], then["head"]])
    assert (verified.state.version, verified.prize["method"], verified.prize["payouts"]) == (
        2,
        "wager",
        paid["payouts"],
    )
