"""Each mistake of an organiser can be mended in the open, with the results that there would have been without it."""

import re

import pytest
from server.harness import refusal

import truthcast


def changes(cup, question=None):
    """As a forecaster sees them."""
    return cup.read(f"changes?question={question}" if question else "changes", next(iter(cup.tokens.values())))[
        "changes"
    ]


def test_wording_can_be_edited_and_its_history_is_shown(site):
    cup = site.tournament("ann")
    question, other = cup.ask(title="Wil it rain?", details="In Oslo"), cup.ask()
    receipt = cup.edit(question, title=" Will it rain?", details="In Oslo", reason="A typo").json()
    assert (receipt["title"], "details" in receipt) == ("Will it rain?", False)
    cup.edit(question, details="")
    assert [cup.question(question)[field] for field in ("title", "details", "edited")] == ["Will it rain?", "", True]
    emptied, retitled = changes(cup, question)
    assert (emptied["before"], emptied["after"]) == ({"details": "In Oslo"}, {"details": ""})
    assert retitled["text"].endswith("changed from “Wil it rain?” to “Will it rain?”. Reason: A typo")
    assert changes(cup, other) == []
    for unchanged in ({}, {"title": "Will it rain? "}, {"closes_at": cup.question(question)["closes_at"]}):
        assert "nothing was changed" in refusal(cup.edit(question, **unchanged), 409)


@pytest.mark.parametrize("mistaken_hours", [2, 9000])
def test_a_moved_close_scores_as_if_it_had_been_right_all_along(site, tmp_path, mistaken_hours):
    cups = [site.tournament("ann", "bob", prize={"purse": 100}) for _ in range(2)]
    questions = [cup.ask(hours) for cup, hours in zip(cups, (mistaken_hours, 10), strict=True)]
    for name, said, hours in [("ann", 0.9, 1), ("bob", 0.3, 5), ("ann", 0.6, 5)]:
        for cup, question in zip(cups, questions, strict=True):
            cup.forecast(name, question, said), cup.scores()
        if name == "bob":
            assert cups[0].edit(questions[0], closes_at=site.later(9)).status_code == 200
        site.clock.advance(hours)
    assert cups[0].put("bob", questions[0], 1).status_code == 409
    for cup, question in zip(cups, questions, strict=True):
        cup.resolve(question, 1)
    assert (cups[0].read("leaderboard"), cups[0].pay()) == (cups[1].read("leaderboard"), cups[1].pay())
    assert sum("the close was moved" in note for note in truthcast.verify(cups[0].export(tmp_path)).notes) == 1


@pytest.mark.parametrize("when", ["closing", "resolving", "afterwards"])
def test_a_question_whose_date_was_wrong_counts_in_full(site, when):
    cup = site.tournament("ann", "bob", prize={"purse": 100})
    question = cup.ask(hours=9000)
    cup.forecast("ann", question, 1), cup.forecast("bob", question, 0)
    site.clock.advance(9)
    if when == "closing":
        assert cup.post(question, "close", date_was_wrong=True).json()["kind"] == "close"
        site.clock.advance(1)
    assert cup.post(question, "resolve", outcome=1, date_was_wrong=when == "resolving").json()["kind"] == "resolve"
    if when == "afterwards":
        assert cup.scores()["ann"] == pytest.approx(0.5 * 0.9 / 1000)
        site.clock.advance(1)
        cup.edit(question, date_was_wrong=True)
    assert (cup.scores()["ann"], cup.pay()) == (pytest.approx(0.5), {"ann": 7500, "bob": 2500})


def test_a_close_cannot_be_moved_so_as_to_reopen_a_question_or_void_forecasts(site):
    cup = site.tournament("ann")
    still_open, closed, ended_early = cup.ask(), cup.ask(hours=1), cup.ask()
    site.clock.advance(2)
    cup.post(ended_early, "close")
    messages = [
        refusal(cup.edit(still_open, closes_at=site.later(-1)), 422),
        refusal(cup.edit(closed, closes_at=site.later(5)), 409),
        refusal(cup.edit(ended_early, closes_at=site.later(-1)), 409),
        refusal(cup.edit(still_open, date_was_wrong=True), 409),
    ]
    assert all(
        text in message for text, message in zip(["passed", "reopen", "until", "close it"], messages, strict=True)
    )
    assert not any(re.search(rf"_at|{cup.id}|\d\.\d+Z", message) for message in messages)


def test_only_a_question_that_nobody_has_answered_can_be_deleted(site, tmp_path):
    cup = site.tournament("ann")
    answered, blank = cup.ask(), cup.ask(hours=1)
    cup.forecast("ann", answered, 0.5), cup.withdraw("ann", answered), cup.scores()
    assert "Annul it" in refusal(site.call("DELETE", f"/api/questions/{answered}"), 409)
    site.ok("DELETE", f"/api/questions/{blank}")
    assert "deleted" in refusal(cup.put("ann", blank, 0.5), 404)
    site.clock.advance(2)
    third = cup.ask()
    assert [one["id"] for one in cup.read("questions")["questions"]] == [answered, third] == [answered, f"{cup.id}-3"]
    assert (cup.entries("close"), changes(cup)[0]["kind"]) == ([], "delete")
    assert list(truthcast.run(cup.export(tmp_path)).consensus) == [answered, third]


def test_a_renamed_forecaster_keeps_their_token_forecasts_and_receipts_and_is_paid_once(site, tmp_path):
    cup = site.tournament("ann", "Bbo", prize={"purse": 100})
    first, second = cup.ask(hours=1), cup.ask(hours=1)
    cup.bulk("ann", [(first, 0.2), (second, 0.2)])
    old = cup.forecast("Bbo", first, 0.9)
    for _ in range(2):
        site.ok("PATCH", f"{cup.path}/forecasters/2", {"name": "Bob"}, key="once")
    new = cup.forecast("Bbo", second, 0.9)
    assert (new["forecaster"], cup.forecast("Bbo", first, 0.9)) == ("Bob", old)
    assert cup.read("forecasts", cup.tokens["Bbo"])["receipts"] == [new, old]
    for taken in ("bob", "Bbo"):
        assert "'Bob'" in refusal(site.call("PATCH", f"{cup.path}/forecasters/1", {"name": taken}), 409)
        assert "'Bob'" in refusal(site.call("POST", f"{cup.path}/forecasters", {"name": taken}), 409)
    site.clock.advance(2)
    cup.resolve(first, 1), cup.resolve(second, 1)
    assert [one["forecaster"] for one in site.ok("GET", f"/api/questions/{first}/forecasts")["forecasts"]] == [
        "Bob",
        "ann",
    ]
    assert cup.question(first, cup.tokens["Bbo"])["yours"] == 0.9
    assert [row["forecaster"] for row in cup.finalise().json()["payouts"]] == list(cup.scores()) == ["Bob", "ann"]
    assert truthcast.verify(cup.export(tmp_path), [old, new]).receipts == 2


def test_the_results_without_someone_excluded_are_as_if_they_had_never_forecast(site):
    cups = [site.tournament("ann", "bob", *extra, prize={"purse": 100}) for extra in (["twin"], [])]
    questions = [cup.ask(hours=1) for cup in cups]
    for cup, question in zip(cups, questions, strict=True):
        for name, said in zip(cup.tokens, (0.8, 0.4, 0.9), strict=False):
            cup.forecast(name, question, said)
    site.clock.advance(2)
    for cup, question in zip(cups, questions, strict=True):
        cup.resolve(question, 1)

    def results(which):
        return cups[which].scores(), cups[which].pay(), cups[which].question(questions[which])["consensus"]

    with_twin, path = results(0), f"{cups[0].path}/forecasters/3"
    assert "Say why" in refusal(site.call("POST", f"{path}/exclude", {"reason": " "}), 422)
    site.ok("POST", f"{path}/exclude", {"reason": "A second account"})
    assert results(0) == results(1) != with_twin
    assert cups[0].read("leaderboard")["excluded"] == [{"forecaster": "twin", "reason": "A second account"}]
    site.ok("POST", f"{path}/readmit")
    assert results(0) == with_twin


def test_a_correction_that_changes_nothing_is_refused_and_an_annulment_keeps_its_reason(site):
    cup = site.tournament("ann")
    resolved, void = cup.ask(), cup.ask()
    cup.resolve(resolved, 1), cup.post(void, "annul", reason="Ambiguous")
    assert "nothing was recorded" in refusal(cup.post(resolved, "correct", outcome="yes", reason="Checked"), 409)
    assert "nothing was recorded" in refusal(cup.post(void, "correct", outcome=None), 409)
    assert "annulled already" in refusal(cup.post(void, "annul", reason="Another reason"), 409)
    assert [change["reason"] for change in changes(cup)] == ["Ambiguous", ""]


def test_many_questions_or_outcomes_are_recorded_all_or_none_with_every_problem_named(site):
    cup, good = site.tournament(), {"title": "Q", "closes_at": site.later(1)}
    refused = site.call("POST", f"{cup.path}/questions", {"questions": [good, good | {"title": ""}, good | {"low": 1}]})
    assert ([problem["index"] for problem in refused.json()["problems"]], cup.read()["questions"]) == ([1, 2], 0)
    first, second, third = site.ok("POST", f"{cup.path}/questions", {"questions": [good] * 3})["ids"]
    outcomes = [{"question": first, "outcome": 1}, {"question": second, "outcome": "annulled", "reason": "Vague"}]
    for spoiler in ({"question": third, "outcome": "maybe"}, {"question": first, "outcome": 1}):
        assert "Number 3" in refusal(site.call("POST", f"{cup.path}/outcomes", {"outcomes": [*outcomes, spoiler]}), 422)
    assert cup.read()["open"] == 3
    receipts = site.ok("POST", f"{cup.path}/outcomes", {"outcomes": outcomes})["receipts"]
    assert [receipt["kind"] for receipt in receipts] == ["resolve", "annul"]


def test_tokens_are_issued_in_bulk_and_a_repeated_request_kills_none(site):
    cup = site.tournament()
    question = cup.ask()
    assert "twice" in refusal(site.call("POST", f"{cup.path}/invitations", {"names": ["Ann", "Bob", "ann"]}), 422)
    old = site.ok("POST", f"{cup.path}/invitations", {"names": ["Ann", "Bob"]})["forecasters"]
    new = site.ok("POST", f"{cup.path}/tokens", {"forecasters": [1, 2]}, key="k")["forecasters"]
    assert "still work" in refusal(site.call("POST", f"{cup.path}/tokens", {"forecasters": [1, 2]}, key="k"), 409)
    for issued, status in [(old, 401), (new, 200)]:
        cup.tokens = {one["name"]: one["token"] for one in issued}
        assert [cup.put(name, question, 0.5).status_code for name in ("Ann", "Bob")] == [status] * 2


def test_moving_a_close_into_the_past_says_what_to_do_instead(site):
    cup = site.tournament()
    question = cup.ask()
    site.clock.advance(2)
    assert "say that its date was wrong" in refusal(cup.edit(question, closes_at=site.later(-1)), 422)
    cup.post(question, "close")
    assert "say that its date was wrong" in refusal(cup.edit(question, closes_at=site.later(-1)), 409)
