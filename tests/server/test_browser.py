"""What only a real browser can show. Set TRUTHCAST_SCREENSHOTS to a folder to keep a picture of each page."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from truthcast.server import limits

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


@contextmanager
def forecaster(browser, site, token, **settings):
    """A phone on which the invitation has been opened and accepted."""
    problems = []
    with browser.new_context(viewport={"width": 360, "height": 740}, locale="en-GB", **settings) as context:
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield sign_in(context.new_page(), site, token)
    assert problems == []


def sign_in(page, site, token):
    page.goto(f"{site.url}/sign-in#{token}")
    expect(page.locator("#welcome")).to_contain_text("Welcome")
    look(page, "invitation")
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
    return page


def box(page, question, place=0):
    return page.locator(f'[name="{question} {place}"]')


def state(page, question):
    return page.locator(f"#{question}-state").inner_text()


def save(page, expected):
    page.get_by_role("button", name="Save forecast").click()
    expect(page.locator("#summary")).to_contain_text(expected)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def look(page, name):
    """The page's text, after checking that it fits the screen."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if folder := os.environ.get("TRUTHCAST_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    return page.inner_text("main")


def drafts(page):
    return [key for key in page.evaluate("Object.keys(localStorage)") if "draft" in key]


def standing(cup):
    return [row["yours"] for row in cup.read("questions", cup.tokens["ann"])["questions"]]


def test_a_draft_survives_a_cut_network_back_a_reload_and_other_pages(browser, site, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 3)
    cup = site.tournament("ann")
    first, second, third, last = (cup.ask(title=f"Question {number}") for number in range(4))
    with forecaster(browser, site, cup.tokens["ann"]) as page:
        box(page, first).fill("62")
        save(page, "Saved 1 forecast.")
        box(page, second).fill("20"), box(page, third).fill("30")
        page.context.set_offline(True)
        save(page, "Not saved yet: the server did not answer")
        look(page, "offline")
        page.get_by_role("link", name="Leaderboard").click()
        page.wait_for_url("chrome-error://**")
        page.context.set_offline(False)
        for leave in (page.go_back, page.reload, lambda: (follow(page, "Question 0"), follow(page, "Open"))):
            leave()
            assert [box(page, one).input_value() for one in (first, second, third)] == ["62", "20", "30"]
            assert ["Not saved yet" in state(page, one) for one in (first, second, third)] == [False, True, True]
            assert "Saved 1" not in page.inner_text("main")
        follow(page, "Next")
        assert "2 unsaved forecasts elsewhere" in look(page, "elsewhere")
        box(page, last).fill("40")
        follow(page, "Previous")
        assert standing(cup) == [0.62, None, None, None]
        save(page, "Saved 2 forecasts.")
        follow(page, "Show")
        save(page, "Saved 1 forecast.")
        assert standing(cup) == [0.62, 0.2, 0.3, 0.4]
        assert drafts(page) == []


def test_closes_stale_pages_and_a_second_tab_lose_nothing_and_hide_nothing(browser, site):
    cup = site.tournament("ann")
    late, later, stale, other = cup.ask(hours=1), cup.ask(hours=1), cup.ask(), cup.ask()
    cup.forecast("ann", stale, 0.62)
    with forecaster(browser, site, cup.tokens["ann"], timezone_id="Asia/Kolkata") as page:
        for question, text in [(late, "10"), (later, "20"), (stale, "6"), (stale, "62"), (other, "77")]:
            box(page, question).fill(text)
        sign_in(page.context.new_page(), site, cup.tokens["ann"]).close()
        cup.forecast("ann", stale, 0.9)
        site.clock.advance(2)
        save(page, "Saved 2 forecasts. Did not save 2 forecasts")
        assert standing(cup) == [None, None, 0.62, 0.77]
        assert all("closed at" in state(page, one) and "GMT+5:30" in state(page, one) for one in (late, later))
        look(page, "late")
        cup.forecast("ann", other, 0.1)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(box(page, other)).to_have_value("10")
        page.reload()
        follow(page, "Show")
        assert (box(page, late).input_value(), "has closed" in state(page, late)) == ("10", True)


def test_typing_goes_on_while_a_save_travels_and_a_lost_answer_is_not_called_saved(browser, site):
    cup = site.tournament("ann")
    question = cup.ask()
    with forecaster(browser, site, cup.tokens["ann"]) as page:

        def type_on(route):
            box(page, question).fill("70")
            route.continue_()

        page.route(page.url, type_on, times=1)
        box(page, question).fill("62")
        page.keyboard.press("Enter")
        expect(page.locator(".standing")).to_contain_text("62%")
        assert (box(page, question).input_value(), "Not saved yet" in state(page, question)) == ("70", True)
        page.route(page.url, lambda route: (route.fetch(), route.abort()), times=1)
        save(page, "did not answer")
        page.reload()
        assert (standing(cup), "Not saved" in state(page, question)) == ([0.7], False)


def test_a_draft_is_private_on_a_shared_browser(browser, site):
    cup = site.tournament("ann", "bob")
    question = cup.ask()
    with forecaster(browser, site, cup.tokens["ann"]) as page:
        box(page, question).fill("62")
        assert len(drafts(page)) == 1
        other = sign_in(page.context.new_page(), site, cup.tokens["bob"])
        assert box(other, question).input_value() == ""
        save(page, "now signed in as bob")
        with other.expect_navigation():
            other.get_by_role("button", name="Sign out").click()
        expect(page.locator("body")).to_have_text("This page was cleared for signing out. Continue")
        assert drafts(other) == []
        other.go_back()
        assert other.locator("[data-field]").count() == 0
        assert cup.entries("forecast") == []


def test_a_tournament_can_be_played_by_keyboard_and_read_on_a_phone_in_the_dark(browser, site):
    cup = site.tournament("ann", "bob", prize={"purse": 100})
    rain, vote, stalls = cup.ask(), cup.ask(options=["a", "b", "c"]), cup.ask(low=0, high=200)
    cup.bulk("bob", [(rain, 0.4), (vote, [0.2, 0.3, 0.5])])
    with forecaster(browser, site, cup.tokens["ann"], color_scheme="dark") as page:
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
        box(page, rain).focus()
        page.keyboard.type("0.8")
        for text, tabs in [("60", 4), ("30", 1), ("", 1), ("50", 4), ("80", 1), ("120", 1)]:
            for _ in range(tabs):
                page.keyboard.press("Tab")
            page.keyboard.type(text)
        shown = look(page, "open")
        assert "Total 90%: 10% left to give" in shown
        assert "80% likely from 50 to 120; an even chance that it is below 80" in shown
        page.keyboard.press("Enter")
        expect(box(page, rain)).to_be_focused()
        assert page.locator("[aria-invalid=true]").count() == 4
        look(page, "refused")
        box(page, vote, 2).fill("10")
        page.get_by_role("button", name="Save 80%").press("Enter")
        expect(page.locator("#summary")).to_have_text("Saved 2 forecasts.")
        expect(box(page, rain)).to_be_focused()
        assert standing(cup) == [0.8, {"a": 0.6, "b": 0.3, "c": 0.1}, {"0.1": 50, "0.5": 80, "0.9": 120}]
        page.get_by_role("button", name="Withdraw").last.press("Enter")
        expect(page.locator("#summary")).to_have_text("Withdrew 1 forecast.")

        site.clock.advance(11)
        cup.resolve(rain, 1), cup.resolve(vote, "a"), cup.resolve(stalls, 90)
        for tab, words in [
            ("Results", "You said 80%"),
            ("Leaderboard", "1\tann (you)"),
            ("Prize", "If it were paid today"),
            ("Rules", "Check it yourself"),
            ("You", "Rank over time"),
            ("Everything you have saved, with receipts", "Withdrawn"),
        ]:
            follow(page, tab)
            assert words in look(page, tab.split()[0].lower())


def test_without_javascript_a_pasted_link_signs_in_and_turning_the_page_saves(browser, site, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 1)
    cup = site.tournament("ann")
    first, second = cup.ask(details="By the gauge on the green."), cup.ask(low=0, high=9, levels=[0.5])
    with browser.new_context(viewport={"width": 360, "height": 740}, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site.url}/sign-in")
        page.get_by_label("Your invitation link").fill(f"{site.url}/sign-in#{cup.tokens['ann']}")
        page.get_by_role("button", name="Sign in").click()
        box(page, first).fill("62")
        assert "By the gauge on the green." in look(page, "no-script")
        assert page.get_by_role("link", name="Next").count() == 0
        page.get_by_role("button", name="Save, then next page").click()
        box(page, second).fill("4")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert "an even chance that it is below 4" in look(page, "no-script-saved")
    assert standing(cup) == [0.62, 4]


def test_a_draft_on_a_deleted_question_is_shown_once_and_then_nags_no_more(browser, site):
    cup = site.tournament("ann")
    kept, seen_to_go, gone_unseen = cup.ask(), cup.ask(), cup.ask()
    with forecaster(browser, site, cup.tokens["ann"]) as page:
        box(page, kept).fill("10"), box(page, seen_to_go).fill("20")
        site.ok("DELETE", f"/api/questions/{seen_to_go}")
        save(page, "Saved 1 forecast")
        assert "the organiser has deleted" in state(page, seen_to_go)
        assert "1 forecaster" in page.locator(f"#{kept} .facts").inner_text()
        assert (box(page, seen_to_go).input_value(), drafts(page)) == ("20", [])
        box(page, kept).fill("11")
        save(page, "Saved 1 forecast")
        assert "deleted" not in page.inner_text("#summary")
        box(page, gone_unseen).fill("30")
        site.ok("DELETE", f"/api/questions/{gone_unseen}")
        page.reload()
        follow(page, "Show")
        assert "You had typed: 30" in look(page, "deleted")
        assert drafts(page) == []
