"""Outcomes, and the mistakes that an organiser makes with questions."""

import pytest
from server.organiser.desk import asked, manage, mend, paid

import truthcast

YEAR = 365 * 24


def duel(site, hours, **rules):
    """A question that Ann gets exactly right, if it happens, and Bob exactly wrong."""
    cup = site.tournament("Ann", "Bob", prize={"purse": 100}, **rules)
    question = cup.ask(hours=hours)
    cup.forecast("Ann", question, 1), cup.forecast("Bob", question, 0)
    return cup, question


def test_an_edit_keeps_the_forecasts_and_shows_what_it_replaced(site, desk):
    cup = site.tournament("Ann")
    question = cup.ask(hours=YEAR, title="Rian?", details="By the gauge")
    cup.forecast("Ann", question, 0.7)
    unchanged = {"title": "Rian?", "details": "By the gauge", "closes": desk.later(YEAR)}
    assert "Nothing was changed" in desk.post(mend(question, "/edit"), unchanged).text
    page = desk.post(
        mend(question, "/edit"), title="Rain?", details="By eye", closes=desk.later(72), edit_reason="Typo"
    )
    assert all(said in page.text for said in ("in 3 days", "from “Rian?” to “Rain?”", "before By the gauge", "Typo"))
    assert (asked(cup)["Rain?"]["closes_at"][:16], asked(cup)["Rain?"]["forecasters"]) == (desk.later(72), 1)


def test_a_close_in_the_hour_that_comes_twice_does_not_stop_an_edit_of_the_wording(site, desk):
    cup = site.tournament()
    question = cup.ask(closes_at="2091-10-28T00:30:20Z")
    desk.post(mend(question, "/edit"), title="Snow?", closes="2091-10-28T01:30", zone="Europe/London")
    assert asked(cup)["Snow?"]["closes_at"].startswith("2091-10-28T00:30:20")


def test_only_a_question_that_nobody_has_answered_can_be_deleted(site, desk):
    cup, answered = duel(site, 5)
    spare = cup.ask(title="Spare?")
    assert "/delete" not in desk.get(mend(answered)).source
    assert desk.post(mend(answered, "/delete")).status == 409
    assert "Deleted “Spare?”" in desk.post(mend(spare, "/delete")).text
    assert list(asked(cup)) == ["Will it rain?"]


@pytest.mark.parametrize("button", ["/resolve", "/close"])
def test_ending_early_says_what_it_will_count_and_needs_an_answer(site, desk, button):
    cup, question = duel(site, 100)
    site.clock.advance(10)
    assert "It counts as 9% of a full question" in desk.get(mend(question)).text
    page = desk.post(mend(question, button), outcome="yes")
    assert (page.status, page.marked) == (422, {"why"})
    assert asked(cup)["Will it rain?"]["status"] == "open"


def test_an_early_outcome_pays_for_as_much_as_the_page_said(site, desk):
    cup, question = duel(site, 100)
    site.clock.advance(10)
    desk.post(mend(question, "/resolve"), outcome="yes", why="known")
    site.clock.advance(90)
    assert "counts as 9% of a question" in desk.get(manage(cup, "/prize")).text
    assert paid(cup)["Ann"] == pytest.approx(50 + 0.09 * 25)  # a full question would have won her 25


def test_a_wrong_date_pays_as_the_right_one_would_have_whenever_it_is_owned_up_to(site, desk, tmp_path):
    (right, on_time), (closed, first), (resolved, second), (late, third) = (
        duel(site, hours) for hours in (10, YEAR, YEAR, YEAR)
    )
    site.clock.advance(10)
    desk.post(mend(first, "/close"), why="wrong")
    for question, why in [(on_time, ""), (first, ""), (second, "wrong"), (third, "known")]:
        assert "The outcome is on record" in desk.post(mend(question, "/resolve"), outcome="yes", why=why).text
    assert "counts as under 1% of a full question" in desk.get(mend(third)).text
    desk.post(mend(third, "/date-was-wrong"))
    assert paid(right)["Ann"] > 70
    assert paid(right) == paid(closed) == paid(resolved) == paid(late)
    truthcast.verify(late.export(tmp_path))


def test_a_correction_that_changes_nothing_says_so(site, desk):
    cup, question = duel(site, 1)
    site.clock.advance(2)
    cup.resolve(question, "no")
    page = desk.post(mend(question, "/correct"), outcome="no")
    assert (page.status, "nothing was recorded" in page.text) == (409, True)
    assert "corrected from no to yes" in desk.post(mend(question, "/correct"), outcome="yes").text
    assert "nothing was added" in desk.post(mend(question, "/correct"), outcome="yes").text
    assert len(cup.entries("correct")) == 1


def test_annulling_takes_a_reason_before_or_after_an_outcome(site, desk):
    cup = site.tournament()
    fresh, resolved = cup.ask(title="Fresh"), cup.ask(title="Resolved")
    cup.resolve(resolved, "yes")
    for question in (fresh, resolved):
        assert desk.post(mend(question, "/annul")).marked == {"annul_reason"}
        assert "Reason: No fair" in desk.post(mend(question, "/annul"), annul_reason="No fair").text
    assert [one["status"] for one in asked(cup).values()] == ["annulled"] * 2


def five_kinds(site):
    cup = site.tournament()
    kinds = {
        "Rain?": {},
        "Winner?": {"options": ["Red", "Blue"]},
        "Takings?": {"low": 0, "high": 5000},
        "Rate?": {"low": 0, "high": 5},
        "Launch?": {"low": "2091-01-01", "high": "2092-01-01"},
    }
    ids = [cup.ask(hours=1, title=title, **kind) for title, kind in kinds.items()]
    site.clock.advance(2)
    return cup, [f"outcome {question}" for question in ids]


def test_many_outcomes_are_recorded_together_or_not_at_all(site, desk):
    cup, names = five_kinds(site)
    early = cup.ask(hours=YEAR, title="Early?")
    site.clock.advance(1)
    typed = dict(zip(names, ["no", "annulled", "1,250", "1,250", "May"], strict=True)) | {f"outcome {early}": "yes"}
    page = desk.post(manage(cup, "/outcomes"), typed)
    assert page.marked == {name.replace(" ", "-") for name in (*names[3:], "why")}
    assert cup.entries("resolve") == []
    typed |= {names[3]: "", names[4]: "2091-05-03", "why": "wrong"}
    assert "Recorded 5 outcomes" in desk.post(manage(cup, "/outcomes"), typed, reason="A tie").text
    assert [one["outcome"] for one in asked(cup).values()] == [0, None, 1250, None, "2091-05-03", 1]
    assert [entry["reason"] for entry in cup.entries("annul")] == ["A tie"]
    assert asked(cup)["Early?"]["closes_at"] == asked(cup)["Early?"]["closed_at"]


def test_one_answer_serves_all_that_end_early_and_moves_no_other_close(site, desk):
    cup = site.tournament("Ann")
    nearly_due, by_hand, *early = cup.ask(hours=1.05), *(cup.ask(hours=YEAR) for _ in range(3))
    site.clock.advance(1)
    cup.post(by_hand, "close")
    assert desk.get(manage(cup, "/outcomes")).text.count("Was the date wrong?") == 1
    desk.post(manage(cup, "/outcomes"), {f"outcome {one}": "no" for one in (nearly_due, by_hand, *early)}, why="wrong")
    moved = [one["id"] for one in cup.read("questions")["questions"] if one["closes_at"] == one["closed_at"]]
    assert (moved, len(cup.entries("resolve"))) == (early, 4)


def test_ending_early_is_called_honest_only_where_forecasts_count_over_time(site, desk):
    for timing, said, unsaid in [("average", "keeps honesty", "exaggerate"), ("final", "exaggerate", "keeps honesty")]:
        text = desk.get(mend(site.tournament(timing=timing).ask(hours=YEAR))).text
        assert (said in text, unsaid in text) == (True, False)


def test_an_outcome_whose_point_may_part_thousands_is_asked_about(site, desk):
    cup = site.tournament()
    question = cup.ask(hours=1, low=500, high=3000)
    site.clock.advance(2)
    assert "could be 1.72 or 1720" in desk.post(mend(question, "/resolve"), outcome="1.720").text
    desk.post(mend(question, "/resolve"), outcome="1 720,50 €")
    assert cup.question(question)["outcome"] == 1720.5


def test_a_sheet_of_outcomes_fills_the_boxes_and_records_nothing(site, desk):
    cup, names = five_kinds(site)
    cup.resolve(names[3].split()[1], 2.5)
    sheet = "Question\tResult\nrain?\tY\nWinner?\tblue\nTakings?\t$1,200.50\nRate?\t2.50\nLaunch?\t3 May 2091"
    page = desk.post(manage(cup, "/outcomes/fill"), sheet=sheet)
    filled = ('value="yes" selected', 'value="Blue" selected', 'value="1200.5"', 'value="2091-05-03"')
    assert all(box in page.source for box in filled)
    assert len(cup.entries("resolve")) == 1
    bad = desk.post(manage(cup, "/outcomes/fill"), sheet="Question,Outcome\nSnow?,y\nWinner?,Green\nRate?,3").text
    assert "Line 2, “Snow?”: No question has this title" in bad
    assert "Line 3, “Winner?”" in bad
    assert "Line 4, “Rate?”: It has another outcome already" in bad


def test_under_drift_the_published_chance_is_recorded_and_can_be_corrected(site, desk):
    cup, question = duel(site, 1, drift=0.2)
    other = cup.ask(hours=1, title="Other?")
    cup.forecast("Ann", other, 0.3)
    site.clock.advance(2)
    assert desk.post(mend(question, "/resolve"), outcome="yes", published="0.8").marked == {"published"}
    assert "Published chance 80%" in desk.post(mend(question, "/resolve"), outcome="yes", published="80").text
    assert "Published chance 65%" in desk.post(mend(question, "/correct"), outcome="yes", published="65").text
    desk.post(manage(cup, "/outcomes"), {f"outcome {other}": "no", f"published {other}": ""})
    assert asked(cup)["Other?"]["published"] == pytest.approx(0.3)


def test_an_option_given_twice_is_named(site, desk):
    boxes = {"title": "Who?", "kind": "choice", "options": "Red\nBlue\nRed", "closes": desk.later(5)}
    page = desk.post(manage(site.tournament(), "/ask"), boxes)
    assert (page.marked, "“Red” is among the options twice" in page.text) == ({"options"}, True)
