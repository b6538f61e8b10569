import json
import re

import pytest
from server.harness import ORGANISER

import truthcast
from truthcast.ledger.entries import seal
from truthcast.server import api, pages, views

READS = [route.path for route in api.router.routes + pages.router.routes if "GET" in route.methods]


def played(site, secret, **rules):
    """A tournament in which Ann's forecast on the open second question is `secret`, with a reason to match.

    So is hers on a sealed decision that has closed. Other questions resolve, and are corrected, around them.
    """
    cup = site.tournament("ann", "bob", **rules)
    site.ok("POST", f"{cup.path}/publish")
    first, hidden = cup.ask(hours=1), cup.ask(hours=99)
    _, branches = cup.decision(hours=1, choice="sealed")
    cup.forecast("ann", first, 0.8), cup.bulk("bob", [(first, 0.4), (hidden, 0.5), (branches[0], 0.5)])
    for question in (hidden, branches[0]):
        assert cup.say("ann", question, probability=secret, reason=f"It is {secret}").status_code == 200
    site.clock.advance(2)
    cup.resolve(first, 1)
    third = cup.ask(hours=1)
    cup.forecast("ann", third, 0.3), cup.forecast("bob", third, 0.6)
    site.clock.advance(2)
    cup.resolve(third, 0), cup.post(first, "correct", outcome=0)
    site.clock.advance(-4)
    return cup


def addresses(cup):
    """Every route that reads a tournament, about Ann, about each sealed question, and for each file."""
    return sorted({
        (path, path.format(tournament=cup.id, question=f"{cup.id}-{number}", forecaster=1, name=name))
        for path in READS
        if re.search("{tournament}|{question}", path)
        for number in (2, 3)
        for name in views.RESULT_FILES
    })  # fmt: skip


def everything_seen(site, cup):
    """Every page and call, for Bob, the organiser and the public, with what is random masked letter for letter."""
    seen = []
    for token in (cup.tokens["bob"], ORGANISER, None):
        with site.visitor(*filter(None, [token])) as http:
            for path, address in addresses(cup):
                response = site.call("GET", address, token=token) if "/api/" in path else http.get(address)
                assert response.status_code in (200, 401, 403), address
                text = re.sub(
                    r"[0-9a-f]{32,}|(?<=>)[0-9a-f]{8}(?=</code>)", lambda found: "#" * len(found[0]), response.text
                )
                seen.append((path, response.status_code, text.replace(cup.id, "ID")))
    return seen


@pytest.mark.parametrize("timing", ["average", "final"])
def test_nothing_that_others_can_read_depends_on_a_sealed_forecast(site, timing):
    low, high = (
        played(site, 0.03125, timing=timing, prize={"purse": 100}),
        played(site, 1, timing=timing, prize={"purse": 100}),
    )
    assert everything_seen(site, low) == everything_seen(site, high)
    assert low.read("forecasters/1/record")["pay"]["total"] > 0
    low.post(f"{low.id}-2", "close")
    assert "It is 0.03125" in str(everything_seen(site, low))


def test_by_a_rule_that_forecasters_see_the_organiser_alone_sees_the_consensus_before_the_close(site):
    cup = site.tournament("ann", "bob", organiser_sees_consensus=True, pool="linear")
    question = cup.ask()
    cup.forecast("ann", question, 0.5), cup.forecast("bob", question, 1)
    site.ok("POST", f"{cup.path}/publish")
    assert cup.read("", cup.tokens["ann"])["organiser_sees_consensus"]
    seen = [cup.question(question, token)["consensus"] for token in (ORGANISER, cup.tokens["ann"], None)]
    assert seen == [0.75, None, None]
    assert site.call("GET", f"/api/questions/{question}/forecasts").status_code == 403
    assert "salt" not in cup.ledger()


def test_a_seal_is_salted_and_opens_at_the_close(site, tmp_path):
    cup = site.tournament("ann", "bob")
    question = cup.ask(hours=1)
    receipts = [cup.forecast(name, question, 0.7) for name in ("ann", "bob")]
    assert receipts[0]["seal"] != receipts[1]["seal"]
    assert receipts[0]["seal"] == seal(receipts[0]["revealed"])
    assert "salt" not in cup.ledger()
    assert truthcast.run(cup.export(tmp_path)).consensus == {question: None}
    assert site.ok("GET", f"/api/questions/{question}", token=cup.tokens["ann"])["yours"] == 0.7
    site.clock.advance(1)
    assert cup.entries("forecast") == receipts
    assert site.ok("GET", f"/api/questions/{question}")["consensus"] == pytest.approx(0.7, abs=0.1)


def test_the_seed_stays_secret_until_the_prize_is_final(site):
    cup = played(site, 0.5, prize={"method": "elf", "purse": 1})
    cup.post(f"{cup.id}-3", "annul")
    with site.visitor(ORGANISER) as http:
        before = (
            cup.ledger() + json.dumps([cup.read(), cup.read("prize")]) + http.get(f"/tournaments/{cup.id}/rules").text
        )
    assert cup.finalise().json()["seed"] not in before


def test_an_unsealed_tournament_shows_forecasts_at_once(site):
    cup = site.tournament("ann", sealed=False, pool="linear")
    question = cup.ask()
    receipt = cup.forecast("ann", question, 0.7)
    assert cup.entries("forecast") == [receipt]
    assert site.ok("GET", f"/api/questions/{question}")["consensus"] == 0.7
    assert site.ok("GET", f"/api/questions/{question}/forecasts")["forecasts"][0]["probability"] == 0.7
