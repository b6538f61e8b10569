"""A whole tournament, clicked through. Set TRUTHCAST_SCREENSHOTS to a folder to keep a picture of each page."""

import os
from contextlib import contextmanager
from pathlib import Path

from server.harness import submit

ZONE = "America/St_Johns"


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
