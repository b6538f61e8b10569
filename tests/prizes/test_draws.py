import hashlib
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import truthcast
from truthcast import InputError
from truthcast.prizes import i_elf
from truthcast.prizes.draws import Urn

GRID, OUTCOMES = [[0.9, 0.5, 0.1], [0.0, 0.6, np.nan], [1.0, 0.3, 0.2], [0.2, 0.9, 0.9]], [1, 0, 1, 0]
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "draws.md"


def by_the_book(tickets, *lines):
    digest = hashlib.sha256("\n".join(["truthcast-draw-1", *lines, ""]).encode()).digest()
    ticket = int.from_bytes(digest) * sum(tickets.values()) // 2**256
    for name in sorted(tickets, key=str.encode):
        if (ticket := ticket - tickets[name]) < 0:
            return name
    raise AssertionError("nobody holds the ticket")


def assert_frequencies(winners, chances):
    counts, trials = Counter(winners), len(winners)
    for name, chance in chances.items():
        assert abs(counts[name] - trials * chance) <= 3.5 * np.sqrt(trials * chance * (1 - chance))


def test_the_published_vectors():
    vectors = re.findall(
        r"^\| `(.+?)` \| `?(.*?)`? ?\| `(.+?)` \| (.+?) \| `(\w{64})` \| (\d+) \| (.+?) \|$",
        PAGE.read_text("utf-8"),
        re.M,
    )
    assert len(vectors) >= 5
    for seed, public, label, holdings, digest, ticket, winner in vectors:
        tickets = {name: int(count) for name, count in map(str.split, holdings.split(", "))}
        drawn = truthcast.draw(tickets, seed, public_value=public or None, label=label)
        assert (drawn.digest, drawn.ticket, drawn.winner) == (digest, int(ticket), winner)
        assert by_the_book(tickets, seed, public, label) == winner


def test_frequencies_match_tickets_and_no_tickets_never_win():
    tickets = {"a": 0, "b": 1, "c": 0, "d": 6, "e": 3, "f": 0}
    winners = [truthcast.draw(tickets, f"seed {number}").winner for number in range(10_000)]
    assert_frequencies(winners, {name: held / 10 for name, held in tickets.items()})


@pytest.mark.parametrize("method", ["elf", "i-elf"])
def test_prizes_are_won_as_often_as_the_stated_chances(method):
    stated = truthcast.prize(GRID, OUTCOMES, purse=1, method=method).payouts
    winners = [truthcast.prize(GRID, OUTCOMES, purse=1, method=method, seed=str(n)).winner for n in range(3000)]
    assert_frequencies(winners, dict(stated.select("forecaster", "chance").rows()))


@pytest.mark.parametrize("method", ["elf", "i-elf"])
def test_without_a_seed_there_are_chances_and_no_winner(method):
    result = truthcast.prize(GRID, OUTCOMES, purse=10, method=method)
    document = result.to_dict()
    assert (result.winner, result.amounts, document["draws"]) == (None, {}, [])
    assert {row["amount"] for row in document["payouts"]} == {None}
    assert sum(row["chance"] for row in document["payouts"]) == pytest.approx(1)


@pytest.mark.parametrize("number", range(12))
def test_anyone_can_repeat_a_prize_from_what_is_published(number):
    terms = {"purse": 1, "seed": f"é{number}", "public_value": "4 8 15"}
    elf = truthcast.prize(GRID, OUTCOMES, method="elf", **terms).to_dict()
    tickets = {str(row["forecaster"]): int(row["tickets"]) for row in elf["payouts"]}
    assert by_the_book(tickets, elf["seed"], elf["public_value"], "prize") == str(elf["winner"])

    each = truthcast.prize(GRID, OUTCOMES, method="i-elf", **terms)
    scores = {(row["question"], row["forecaster"]): row["score"] for row in each.breakdown.to_dicts()}
    wins = Counter()
    for question in range(len(GRID)):
        tickets = {str(name): round(1e12 * (1 + scores.get((question, name), 0))) for name in range(3)}
        wins[by_the_book(tickets, f"é{number}", "4 8 15", f"question {question}")] += 1
    leaders = {name: 1 for name in wins if wins[name] == max(wins.values())}
    assert by_the_book(leaders, f"é{number}", "4 8 15", "prize") == str(each.winner)


def test_the_seed_and_the_public_value_cannot_be_traded_for_each_other():
    urns = [Urn("ab"), Urn("a", "b"), Urn("b", "a"), Urn("ab", "c"), Urn("a", "bc")]
    assert len({urn.draw("prize", ["x"], [1]).digest for urn in urns}) == len(urns)


def test_estimated_chances_are_within_their_margin_and_alike_for_equals(monkeypatch):
    twins = np.array(GRID)[:, [0, 1, 2, 1]]
    exact = truthcast.prize(twins, OUTCOMES, purse=1, method="i-elf")
    monkeypatch.setattr(i_elf, "EXACT_STEPS", 0)
    monkeypatch.setattr(i_elf, "BATCH_CELLS", 500_000)
    estimated = truthcast.prize(twins, OUTCOMES, purse=1, method="i-elf")
    assert not exact.notes
    assert "estimates, to within 0.15%" in estimated.notes[0]
    assert estimated.shares == pytest.approx(exact.shares, abs=0.0015)
    assert estimated.shares[1] == estimated.shares[3]


@pytest.mark.parametrize("tickets", [{}, {"a": 0}, {"a": 2, "b": -1}, {"a": 0.5}])
def test_tickets_must_be_whole_and_someone_must_hold_one(tickets):
    with pytest.raises(InputError, match=r"[Tt]ickets"):
        truthcast.draw(tickets, "s")
