"""Whole contests, clicked through. Set TRUTHCAST_SCREENSHOTS to a folder to keep a picture of each page."""

import csv
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from server.harness import ORGANISER, Clock, Contest, in_thread
from server.organiser.desk import asked, paid
from server.organiser.proxy import reverse_proxy
from server.test_browser import follow, look

import truthcast
from truthcast.questions.times import microseconds

RAIN, VOTE, TAKINGS = "Will it rain at the summer fair?", "Who wins the vote for treasurer?", "What will the fair take?"
SHEET = f"""Question\tCloses\tOptions\tLow\tHigh
{VOTE}\t2031-06-20 18:00\tOkafor | Lindqvist | Someone else
{TAKINGS}\t2031-06-20\t\t500\t3,000
A slip of the mouse\t2031-06-20"""
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
DESKTOP = {"viewport": {"width": 1100, "height": 700}}


@pytest.fixture
def june(address):
    clock = Clock()
    clock.now = microseconds("2031-06-01")
    with in_thread(address, clock=clock) as site:
        yield site


@contextmanager
def signed_in(browser, link, **settings):
    problems = []
    with browser.new_context(timezone_id="America/St_Johns", locale="en-GB", **settings) as context:
        context.set_default_timeout(15_000)
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page = context.new_page()
        page.goto(link)
        if not settings.get("java_script_enabled", True):
            page.locator("#token").fill(link)
        press(page, "Sign in")
        yield page
    assert problems == []


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def fill(page, **boxes):
    for label, text in boxes.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)


def choose(page, *labels):
    for label in labels:
        page.get_by_role("radio", name=re.compile(f"^{label}")).check()


def see(page, name):
    return look(page, f"organiser-{page.viewport_size['width']}-{name}")


def set_up(page):
    follow(page, "New tournament")
    fill(page, Name="Village Cup", Purse="$1,000")
    choose(page, "You alone see")
    see(page, "new")
    press(page, "Create tournament")
    see(page, "empty")
    follow(page, "Ask the first question")
    fill(page, Question=RAIN, Closes="2032-03-14T02:30")
    press(page, "Add question")
    assert "There is no 02:30 on 14 March 2032 in America/St_Johns" in see(page, "refused")
    expect(page.get_by_label("Closes")).to_be_focused()
    fill(page, Closes="2032-06-20T18:00")
    press(page, "Add question")
    assert re.search(r"It closes 20 Jun 2032, 18:00 \S+, in 13 months", page.inner_text("main"))
    follow(page, "Add from a spreadsheet")
    fill(page, Paste_the_rows=SHEET)
    press(page, "Preview")
    assert "20 Jun 2031, 23:59" in see(page, "preview")
    press(page, "Add 3 questions")
    follow(page, "A slip of the mouse")
    page.get_by_text("Delete it", exact=True).click()
    press(page, "Delete")


def invite(page):
    follow(page, "Forecasters")
    roster = b"Name,Email\nAnn,ann@example.org\nBbo,bob@example.org\nCat,cat@example.org"
    page.get_by_label("Or choose a file").set_input_files({"name": "all.csv", "mimeType": "text/csv", "buffer": roster})
    press(page, "Invite")
    page.reload()
    see(page, "links")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a spreadsheet").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    page.get_by_role("button", name="Copy all").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == ["\t".join(row.values()) for row in rows]
    follow(page, "Back to the forecasters")
    see(page, "forecasters")
    follow(page, "Bbo")
    fill(page, Name="Bob")
    press(page, "Rename")
    see(page, "forecaster")
    return [row["link"] for row in rows]


def forecast(cup, name, rain, vote, takings):
    ids = {title: question["id"] for title, question in asked(cup).items()}
    cup.bulk(name, [(ids[RAIN], rain), (ids[VOTE], vote)])
    quantiles = dict(zip(("0.1", "0.5", "0.9"), takings, strict=True))
    cup.site.ok("PUT", f"/api/questions/{ids[TAKINGS]}/forecast", {"quantiles": quantiles}, cup.tokens[name])


@pytest.mark.parametrize(("backend", "screen"), [("sqlite", PHONE), ("postgresql", DESKTOP)], indirect=["backend"])
def test_a_contest_is_run_behind_a_reverse_proxy_mistakes_and_all(browser, june, screen, tmp_path):
    clipboard = ["clipboard-read", "clipboard-write"]
    with (
        reverse_proxy(june) as public,
        signed_in(browser, f"{public}/sign-in#{ORGANISER}", permissions=clipboard, **screen) as page,
    ):
        set_up(page)
        cup, links = Contest(june, page.url.split("/")[-2]), invite(page)
        assert all(link.startswith(f"{public}/sign-in#") for link in links)
        page.goto(links[1])
        press(page, "Sign in")
        assert "Bob · Organiser" in page.inner_text("header")
        press(page, "Be only the organiser")
        assert "Bob" not in page.inner_text("header")
        cup.tokens = {name: link.partition("#")[2] for name, link in zip(("Ann", "Bob", "Cat"), links, strict=True)}
        forecast(cup, "Ann", 0.8, [0.6, 0.3, 0.1], [1200, 1600, 2100])
        forecast(cup, "Bob", 0.35, [0.2, 0.7, 0.1], [700, 1000, 1300])
        june.clock.advance(24 * 10)
        follow(page, "Manage")
        assert "Consensus, which only you can see" in see(page, "manage")

        follow(page, VOTE)
        page.get_by_text("Edit the wording or move the close").click()
        expect(page.get_by_label("Closes")).to_have_value("2031-06-20T18:00")
        fill(page, Closes="2031-06-19T09:00")
        see(page, "edit")
        press(page, "Save changes")
        assert asked(cup)[VOTE]["closes_at"].startswith("2031-06-19T11:30")
        june.clock.advance(24 * 11)
        follow(page, "Questions"), follow(page, RAIN)
        assert "It counts as 5% of a full question" in see(page, "early")
        choose(page, "The closing date was wrong", "Yes")
        press(page, "Resolve")
        see(page, "resolved")
        follow(page, "Outcomes")
        page.get_by_label(VOTE).select_option("Okafor")
        page.get_by_label(TAKINGS).fill("1,740")
        see(page, "outcomes")
        press(page, "Record outcomes")

        follow(page, "Pay")
        preview = see(page, "pay")
        page.get_by_label("I have checked").check()
        press(page, "Finalise")
        see(page, "paid")
        follow(page, "Share"), press(page, "Publish")
        expect(page.get_by_label("Address to share")).to_have_value(f"{public}/tournaments/{cup.id}")
        see(page, "share")
        shared = page.get_by_label("Address to share").input_value()
        press(page, "Sign out")
        page.goto(shared)
        expect(page.locator("main")).to_contain_text(f"{paid(cup)['Ann']:.2f}")
        expect(page.get_by_role("link", name="the report")).to_be_visible()
    payouts = truthcast.verify(cup.export(tmp_path)).prize["payouts"]
    assert [row["forecaster"] for row in payouts] == ["Ann", "Bob"]
    assert all(re.search(rf"{row['forecaster']}\t\S+\t{row['amount']:.2f}", preview) for row in payouts)


def tab_to(page, name):
    """Press Tab until the control with this label has the focus."""
    label = "(() => { const at = document.activeElement; return (at.labels?.[0] ?? at).innerText.trim() })()"
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate(label).startswith(name):
            return page.keyboard
    pytest.fail(f"Tab never reaches {name!r}")


def enter(page, name):
    keyboard = tab_to(page, name)
    with page.expect_navigation():
        keyboard.press("Enter")


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_a_decision_is_asked_drawn_and_paid_with_the_keyboard_alone_and_no_javascript(browser, june):
    cup = june.tournament("Ann", "Bob", prize={"purse": 100})
    with signed_in(browser, f"{june.url}/sign-in#{ORGANISER}", java_script_enabled=False, **DESKTOP) as page:
        page.goto(f"{june.url}/tournaments/{cup.id}/manage")
        enter(page, "Ask a decision")
        tab_to(page, "Questions")
        tab_to(page, "Question").type("How many tickets will we sell?")
        tab_to(page, "Plans").type("we hold it in the park\nwe hold it in the hall")
        expect(page.get_by_label("Lowest plausible value")).to_be_hidden()
        tab_to(page, "Yes or no")
        for _ in range(3):
            page.keyboard.press("ArrowDown")
        tab_to(page, "Lowest").type("100")
        tab_to(page, "Highest").type("600")
        tab_to(page, "Closes")
        fill(page, Closes="2031-06-03T12:00")  # which keys enter a date depends on the browser's language
        tab_to(page, "Time zone").type("Europe/Lond")
        assert "a fifth as much" in see(page, "decision-1")
        enter(page, "Continue")
        tab_to(page, "A higher number").press("Space")
        tab_to(page, "By a draw").press("Space")
        assert "You take a worse plan 10% of the time" in see(page, "decision-2")
        enter(page, "Ask the decision")

        park, hall = asked(cup).values()
        assert park["closes_at"].startswith("2031-06-03T11:00")
        for name, question, best in [("Ann", park, 400), ("Bob", park, 340), ("Ann", hall, 260), ("Bob", hall, 200)]:
            quantiles = {"0.1": best - 80, "0.5": best, "0.9": best + 80}
            june.ok("PUT", f"/api/questions/{question['id']}/forecast", {"quantiles": quantiles}, cup.tokens[name])
        june.clock.advance(72)
        page.reload()
        enter(page, "Draw the plan")
        assert "The plan is: we hold it in the" in see(page, "decision-3")
        enter(page, "give the outcome")
        tab_to(page, "What happened?").type("420")
        enter(page, "Resolve"), enter(page, "Pay")
        tab_to(page, "I have checked").press("Space")
        enter(page, "Finalise")
    assert cup.read()["finalised"]
    assert paid(cup)["Ann"] > 50
