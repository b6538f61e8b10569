"""A whole tournament, clicked through. Set TRUTHCAST_SCREENSHOTS to a folder to keep a picture of each page."""

import os
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from server.harness import ORGANISER, Clock, in_thread, submit

import truthcast
from truthcast.contest.stream.calendar import microseconds

ZONE = "America/St_Johns"
RAIN, VOTE, VOID = "Will it rain on the day of the summer fair?", "Who wins the vote for treasurer?", "A mistake"


@contextmanager
def person(browser, link, width, problems):
    with browser.new_context(viewport={"width": width, "height": 800}, timezone_id=ZONE, locale="en-GB") as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda line: line.type != "error" or "status of 4" in line.text or problems.append(line.text)
        )
        page.goto(link)
        yield page


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def follow(page, *names):
    for name in names:
        press(page, name, "link")


def look(page, name):
    """The page's text, after checking that it fits the screen."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if folder := os.environ.get("TRUTHCAST_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{page.viewport_size['width']}-{name}.png", full_page=True)
    return page.inner_text("main")


def set_up(organiser):
    assert "#" not in organiser.url
    look(organiser, "sign-in")
    press(organiser, "Sign in")
    organiser.get_by_label("Name", exact=True).fill("Village Cup")
    organiser.get_by_role("textbox", name="Purse").fill("250")
    organiser.get_by_label("Most questions").fill("4")
    look(organiser, "home")
    press(organiser, "Create tournament")
    for title, options in [(RAIN, ""), (VOTE, "Okafor\nLindqvist\nSomeone else"), (VOID, "")]:
        organiser.get_by_label("Title").fill(title)
        organiser.get_by_label("Closes").fill("2031-07-01T18:00")
        organiser.get_by_label("Expected to resolve").fill("2031-12-24T09:00" if title == VOTE else "")
        organiser.get_by_label("Options").fill(options)
        press(organiser, "Add question")
    organiser.get_by_label("Names").fill("Ann\nBob\nCat")
    press(organiser, "Invite")
    assert "will not work on another" in look(organiser, "invitations")
    links = [organiser.get_by_label(name).input_value() for name in ("Ann", "Bob", "Cat")]
    follow(organiser, "Done")
    return links


def forecast(page, *percentages):
    for box, typed in zip(page.locator(".box input").all(), percentages, strict=True):
        box.fill(typed)
    press(page, "Save forecasts")


def decide(organiser, tab, title, outcome, button):
    follow(organiser, tab, title)
    organiser.get_by_label(outcome, exact=True).check()
    press(organiser, button)


@pytest.mark.parametrize(("backend", "width"), [("sqlite", 360), ("postgresql", 1200)], indirect=["backend"])
def test_a_whole_tournament_can_be_clicked_through(browser, address, tmp_path, width):
    clock, problems = Clock(), []
    clock.now = microseconds("2031-06-01")
    with (
        in_thread(address, clock=clock) as site,
        person(browser, f"{site.url}/sign-in#{ORGANISER}", width, problems) as organiser,
    ):
        links = set_up(organiser)
        asked = site.ok("GET", f"/api/questions/{organiser.url.split('/')[-2]}-2")
        assert datetime.fromisoformat(asked["closes_at"]) == datetime(2031, 7, 1, 18, tzinfo=ZoneInfo(ZONE))
        assert datetime.fromisoformat(asked["expected_at"]) == datetime(2031, 12, 24, 9, tzinfo=ZoneInfo(ZONE))
        with person(browser, links[0], width, problems) as ann, person(browser, links[1], width, problems) as bob:
            press(ann, "Sign in"), press(bob, "Sign in")
            forecast(ann, "0.8", "60", "30", "10", "50")
            assert "could mean 80% or 0.8%" in look(ann, "refused")
            assert ann.get_by_label("Okafor").input_value() == "60"
            forecast(ann, "80", "60", "30", "10", "50"), forecast(bob, "35,5 %", "20", "70", "10", "")
            assert "1 Jul 2031, 18:00" in look(ann, "open")
            clock.advance(24 * 10)
            follow(ann, VOID), press(ann, "Withdraw"), follow(ann, "Open", RAIN)
            ann.get_by_label("Chance of yes").fill("90")
            press(ann, "Save forecast")
            assert "Sealed until" in look(ann, "question")

            clock.advance(24 * 10)
            follow(organiser, "Open", VOTE)
            look(organiser, "question-organiser")
            press(organiser, "Close now")
            decide(organiser, "Results", VOTE, "Okafor", "Resolve")
            decide(organiser, "Open", VOID, "Annul, and refund the stakes", "Resolve")
            clock.advance(24 * 20)
            decide(organiser, "Results", RAIN, "No", "Resolve")
            decide(organiser, "Results", RAIN, "Yes", "Correct")
            assert "corrected to Yes" in look(organiser, "corrected")
            follow(organiser, "Manage")
            with organiser.expect_navigation():
                organiser.get_by_role("row", name="Cat").get_by_role("button", name="Revoke").click()
            press(organiser, "Publish")
            assert "Revoked" in look(organiser, "manage")
            press(organiser, "Finalise")

            follow(ann, "Results")
            assert "Annulled" in look(ann, "results")
            follow(ann, "Leaderboard")
            assert "1\tAnn" in look(ann, "leaderboard")
            assert ann.locator("svg.chart").count() == 2
            follow(ann, "History")
            assert "Withdrawn" in look(ann, "history")
            follow(ann, "Prize")
            shown = look(ann, "prize")
            for name, link in [("ledger", "Download the ledger"), ("receipts", "your receipts")]:
                with ann.expect_download() as download:
                    ann.get_by_role("link", name=link).click()
                download.value.save_as(tmp_path / name)
            press(ann, "Sign out")
            follow(ann, "Village Cup", "API reference")
            look(ann, "reference")
    verified = truthcast.verify(tmp_path / "ledger", tmp_path / "receipts")
    assert (verified.receipts, verified.state.rules["scoring"]["overlap"]) == (5, 4)
    assert all(f"{row['forecaster']}\t{row['amount']:.2f}" in shown for row in verified.prize["payouts"])
    assert problems == []


def test_an_option_left_blank_is_zero_if_the_rest_add_up(site):
    cup = site.tournament("ann")
    question = cup.ask(options=["a", "b", "c"])
    with site.visitor(cup.tokens["ann"]) as http:
        for second, status in [("", 422), ("30", 303)]:
            boxes = {f"was {question}": "||", f"{question} 0": "70", f"{question} 1": second}
            assert submit(http, f"/tournaments/{cup.id}", **boxes).status_code == status
    assert cup.read("questions", cup.tokens["ann"])["questions"][0]["yours"] == {"a": 0.7, "b": 0.3, "c": 0}


def test_a_question_that_closes_under_a_page_is_named_and_the_other_boxes_are_kept(site):
    cup = site.tournament("ann")
    late, other = cup.ask(hours=1, title="Too late"), cup.ask()
    site.clock.advance(2)
    with site.visitor(cup.tokens["ann"]) as http:
        boxes = {f"was {late}": "", f"{late} 0": "10", f"was {other}": "", f"{other} 0": "77"}
        page = submit(http, f"/tournaments/{cup.id}", **boxes).text
    assert all(text in page for text in ("Not saved", "“Too late”", 'value="77"'))
    assert cup.entries("forecast") == []


def test_a_stale_page_changes_only_the_boxes_that_were_edited(site):
    cup = site.tournament("ann")
    untouched, edited, cleared = cup.ask(), cup.ask(), cup.ask()
    cup.bulk("ann", [(untouched, 0.9), (edited, 0.5), (cleared, 0.5)])
    boxes = {f"was {question}": "50" for question in (untouched, edited, cleared)}
    with site.visitor(cup.tokens["ann"]) as http:
        submit(
            http, f"/tournaments/{cup.id}", **boxes, **{f"{untouched} 0": "50", f"{edited} 0": "7", f"{cleared} 0": ""}
        )
    assert [row["yours"] for row in cup.read("questions", cup.tokens["ann"])["questions"]] == [0.9, 0.07, None]
