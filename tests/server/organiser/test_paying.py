"""The preview of the prize, and finalising it."""

import re

from server.organiser.desk import manage, paid

from truthcast.server.rendering import timed


def played(site, **rules):
    cup = site.tournament("Ann", "Bob", **rules)
    question = cup.ask(hours=1, title="On time?")
    cup.forecast("Ann", question, 0.1), cup.forecast("Bob", question, 0.9)
    site.clock.advance(2)
    return cup, question


def finalise(desk, cup, preview, **boxes):
    return desk.post(manage(cup, "/prize"), preview.hidden("/manage/prize"), **boxes)


def test_finalising_pays_what_the_preview_showed_and_leaves_out_early_outcomes(site, desk):
    cup, question = played(site)
    early, _ = cup.ask(title="Early?"), cup.ask(title="Unfinished?")
    cup.forecast("Ann", early, 0.1), cup.forecast("Bob", early, 1)
    site.clock.advance(5)
    cup.resolve(early, "yes")
    blocked = desk.get(manage(cup, "/prize?purse=100"))
    assert "First enter the outcome of 1 question whose close has come" in blocked.text
    cup.resolve(question, "no")
    assert desk.get(manage(cup, "/prize?purse=lots")).marked == {"purse"}
    preview = desk.get(manage(cup, "/prize?purse=$1,000"))
    assert re.search("Not due yet: 2 questions.*Early.*Unfinished.*1 question that is still open", preview.text)
    warnings = cup.read("prize")["notes"]
    assert warnings
    assert all(timed(warning) in preview.source for warning in warnings)
    assert finalise(desk, cup, preview).marked == {"sure"}
    assert not cup.read()["finalised"]
    final = finalise(desk, cup, preview, sure="on")
    assert paid(cup) == {"Ann": 700, "Bob": 300}
    assert all("Ann 70.00% 700.00 Bob 30.00% 300.00" in page.text for page in (preview, final))
    files = re.findall(r'href="([^"]+/files/[^"]+)"', final.source)
    assert [desk.get(address).status for address in files] == [200] * 6
    assert not re.search(
        "Awaiting|for now",
        "".join(desk.get(f"/tournaments/{cup.id}/{part}").text for part in ("results", "leaderboard")),
    )


def test_a_preview_that_has_gone_stale_cannot_be_finalised(site, desk):
    cup, question = played(site, prize={"purse": 100})
    cup.resolve(question, "no")
    preview = desk.get(manage(cup, "/prize"))
    cup.post(question, "correct", outcome="yes")
    refused = finalise(desk, cup, preview, sure="on")
    assert (refused.status, cup.read()["finalised"]) == (409, False)
    assert "Bob 70.00% 70.00" in refused.text
    assert 'name="sure" checked' not in refused.source


def test_the_preview_warns_that_a_revoked_name_is_still_paid(site, desk):
    cup, question = played(site)
    cup.resolve(question, "no")
    assert "Still in the prize" not in desk.get(manage(cup, "/prize")).text
    desk.post(manage(cup, "/forecasters/2/revoke"))
    assert "Still in the prize: Bob." in desk.get(manage(cup, "/prize")).text


def test_a_contest_for_no_money_can_be_finalised(site, desk):
    cup, question = played(site)
    cup.resolve(question, "no")
    assert "The prize is final" in finalise(desk, cup, desk.get(manage(cup, "/prize?purse=0")), sure="on").text


def test_a_range_that_the_forecasts_fill_little_of_is_pointed_out(site, desk):
    cup = site.tournament("Ann", "Bob")
    question = cup.ask(hours=1, title="Sales?", low=0, high=100_000, levels=[0.5])
    for name, guess in {"Ann": 100, "Bob": 120}.items():
        site.ok("PUT", f"/api/questions/{question}/forecast", {"quantiles": {"0.5": guess}}, cup.tokens[name])
    site.clock.advance(2)
    cup.resolve(question, 104)
    for part in ("", "/prize"):
        assert desk.get(manage(cup, part)).text.count("fill less than a tenth of the range ('Sales?')") == 1


def test_a_lottery_shows_chances_and_is_drawn_only_on_finalising(site, desk):
    cup, question = played(site, prize={"method": "elf", "purse": 100, "public_source": "Saturday's numbers"})
    cup.resolve(question, "no")
    preview = desk.get(manage(cup, "/prize"))
    assert "Chance of winning Ann" in preview.text
    finalise(desk, cup, preview, sure="on", public_value="4 8 15")
    assert sorted(paid(cup).values()) == [0, 100]
