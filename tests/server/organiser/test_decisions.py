"""Asking a decision, and taking a plan."""

import re

import pytest
from server.organiser.desk import asked, manage, mend

import truthcast


def second_step(desk, cup, plans="we hire\r\nwe wait", **boxes):
    return desk.post(manage(cup, "/decisions"), title="Ship?", plans=plans, closes=desk.later(5), **boxes)


def ask(desk, cup, terms, **boxes):
    return desk.post(manage(cup, "/decisions"), terms.hidden("/decisions"), ask="yes", **boxes)


def answered(site, desk, choice):
    cup = site.tournament("Ann")
    page = ask(desk, cup, second_step(desk, cup), better="yes", choice=choice, explore="0.1")
    for question, chance in zip(asked(cup).values(), (0.83, 0.61), strict=True):
        cup.forecast("Ann", question["id"], chance)
    site.clock.advance(6)
    return cup, page.path


def test_the_price_is_said_for_this_many_plans_before_anything_is_recorded(site, desk):
    cup = site.tournament()
    assert second_step(desk, cup, plans="we hire\nWe hire").marked == {"plans"}
    terms = second_step(desk, cup, plans="a\nb\nc")
    assert "You take a worse plan 20% of the time Each plan's question counts, on average, as 10%" in terms.text
    assert ask(desk, cup, terms, choice="drawn", explore="0.1").marked == {"better"}
    assert 'value="Ship?"' in desk.post(manage(cup, "/decisions"), terms.hidden("/decisions"), back="yes").source
    assert asked(cup) == {}


@pytest.mark.parametrize(
    ("kind", "label", "better"),
    [("date", "An earlier date", "lower"), ("number", "A higher number", "higher"), ("choice", "Late", "Late")],
)
def test_what_can_be_better_depends_on_the_kind(site, desk, kind, label, better):
    cup, boxes = site.tournament(), {"earliest": "2091-01-01", "latest": "2092-01-01", "low": "0", "high": "9"}
    terms = second_step(desk, cup, kind=kind, options="Soon\nLate", **boxes)
    assert re.search(rf'value="{better}"[^>]*>\s*<span><bdi>{label}<', terms.source)
    ask(desk, cup, terms, better=better, choice="outright", explore="0.1")
    assert [(entry["better"], entry["choice"]) for entry in cup.entries("decision")] == [(better, "outright")]
    assert [one["kind"] for one in asked(cup).values()] == [kind] * 2


def test_at_the_close_the_plans_stand_side_by_side_and_one_is_drawn(site, desk, tmp_path):
    cup, address = answered(site, desk, "drawn")
    assert "Take a plan for “Ship?”" in desk.get(manage(cup)).text
    assert "No question is waiting" in desk.get(manage(cup, "/outcomes")).text
    assert re.search("If we hire 83%.*90% chance.*favourite If we wait 61%.*10% chance", desk.get(address).text)
    page = desk.post(address)
    (entry,) = cup.entries("decide")
    assert f"The plan is: {entry['action']}." in page.text
    assert f"It counts as {'11.1%' if entry['action'] == 'we hire' else '100%'}" in page.text
    assert desk.post(address).status == 409
    assert (
        "on record" in desk.post(mend(asked(cup)[f"If {entry['action']}: Ship?"]["id"], "/resolve"), outcome="y").text
    )
    truthcast.verify(cup.export(tmp_path))


def test_a_sealed_decision_shows_no_forecast_until_its_plan_is_recorded(site, desk):
    cup, address = answered(site, desk, "sealed")
    pages = [address, manage(cup), *(mend(question["id"]) for question in asked(cup).values())]
    assert not any(re.search("83%|61%|favourite", desk.get(page).text) for page in pages)
    assert re.search("83%.*61%.*Taken.*The plan is: we wait", desk.post(address, action="we wait").text)


def test_closing_a_decision_early_asks_why_and_leads_to_taking_a_plan(site, desk):
    cup = site.tournament()
    page = ask(desk, cup, second_step(desk, cup), better="yes", choice="sealed")
    assert "Why end it now?" in page.text
    site.clock.advance(1)
    closed = desk.post(mend(f"{cup.id}-1", "/close"), why="wrong")
    assert (closed.path, "Which plan are you taking?" in closed.text) == (page.path, True)
    assert [one["closes_at"] == one["closed_at"] for one in asked(cup).values()] == [True, True]


def test_a_decision_can_be_called_off(site, desk):
    cup, address = answered(site, desk, "drawn")
    desk.post(mend(f"{cup.id}-1", "/annul"), annul_reason="No budget")
    assert "called off" in desk.get(address).text
    assert [one["status"] for one in asked(cup).values()] == ["annulled"] * 2
