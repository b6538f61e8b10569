"""The form of forecasts, without JavaScript. test_browser.py has what the script adds."""

import re

import pytest
from server.browsing import Form, form_at, state_of, text_of
from server.harness import ORGANISER, submit

from truthcast.questions.kinds import Choice, Date, Number, YesNo
from truthcast.server import limits, sessions
from truthcast.server.pages.forecast_boxes import BadBoxes, forecast_in, texts_of

RANGE = Number((0.1, 0.5, 0.9), 0, 5000)
OPTIONS = Choice(("a", "b", "c"))


@pytest.fixture
def cup(site):
    return site.tournament("ann", "bob")


@pytest.fixture
def ann(site, cup):
    with site.visitor(cup.tokens["ann"]) as http:
        yield http


def standing(cup, name="ann"):
    return [row["yours"] for row in cup.read("questions", cup.tokens[name])["questions"]]


@pytest.mark.parametrize(
    ("kind", "texts", "forecast"),
    [
        (YesNo(), ["12,5 %"], 0.125),
        (YesNo(), ["0.5%"], 0.005),
        (YesNo(), ["1"], 0.01),
        (OPTIONS, ["99.5", "0.5", ""], [0.995, 0.005, 0]),
        (RANGE, ["0,5", "1,200", "2 500.5"], {"0.1": 0.5, "0.5": 1200, "0.9": 2500.5}),
        (Number(low=-5, high=5), ["−1,25"], -1.25),
        (Number(low=0, high=5), ["1.250"], 1.25),
        (Number(low=0, high=3000), ["1.2340"], 1.234),
        (RANGE, ["3%", "£1,200", "1.200.000,5 €"], {"0.1": 3, "0.5": 1200, "0.9": 1_200_000.5}),
        (Date(low=0, high=9), ["2031-03-01"], "2031-03-01"),
        (RANGE, ["", "", ""], None),
    ],
)
def test_boxes_are_read_as_people_type_them(kind, texts, forecast):
    assert forecast_in(kind, texts) == forecast


@pytest.mark.parametrize(
    ("kind", "texts", "marked", "offered"),
    [
        (YesNo(), ["0.8"], [0], [["80%"], ["0.8%"]]),
        (YesNo(), ["1000"], [0], []),
        (OPTIONS, ["x", "50", "101"], [0, 2], []),
        (OPTIONS, ["0.5", "0.3", "0.2"], [0, 1, 2], []),
        (RANGE, ["", "5", "inf"], [0, 2], []),
        (RANGE, ["1", "9", "8"], [1, 2], []),
        (Number(low=0, high=5), ["1,250"], [0], [["1.25"], ["1250"]]),
        (Number(low=0, high=3000), ["1.234"], [0], [["1.2340"], ["1234"]]),
        (Number(low=500, high=3000), ["3.200"], [0], [["3.2"], ["3200"]]),
        (Date(low=0, high=9), ["soon"], [0], []),
    ],
)
def test_every_bad_box_is_marked_and_a_doubt_is_put_as_a_choice(kind, texts, marked, offered):
    with pytest.raises(BadBoxes) as refusal:
        forecast_in(kind, texts)
    assert (list(refusal.value.places), [offer.texts for offer in refusal.value.offers]) == (marked, offered)


@pytest.mark.parametrize(
    ("kind", "forecast"),
    [
        (YesNo(), 0.125),
        (YesNo(), 0.0004),
        (Number(), 1234.5678),
        (Number(low=0, high=3000), 1.234),
        (Number(), 1e-9),
        (Date(), "2031-03-01"),
    ],
)
def test_a_saved_forecast_reads_back_from_its_boxes_unchanged(kind, forecast):
    assert forecast_in(kind, texts_of(kind, forecast), forecast) == forecast


def test_every_kind_can_be_answered_with_a_reason(cup, ann):
    typed = {
        cup.ask(): ["12.5"],
        cup.ask(options=["low", "mid", "high"], ordered=True): ["70", "30", ""],
        cup.ask(low=0, high=100): ["10", "20", "40"],
        cup.ask(low=0, high=100, levels=[0.5]): ["33"],
        cup.ask(low="2031-01-01", high="2032-01-01"): ["2031-02-01", "2031-03-01", "2031-09-01"],
    }
    form = form_at(ann, f"/tournaments/{cup.id}")
    for question, texts in typed.items():
        form.type(question, *texts, reason="Two\r\nlines")
    page = form.send()
    assert standing(cup) == [
        0.125,
        {"low": 0.7, "mid": 0.3, "high": 0},
        {"0.1": 10, "0.5": 20, "0.9": 40},
        33,
        {"0.1": "2031-02-01", "0.5": "2031-03-01", "0.9": "2031-09-01"},
    ]
    assert "Saved 5 forecasts." in text_of(page)
    assert "80% likely from 10 to 40 ; an even chance that it is below 20" in text_of(page)
    assert "nothing new to save" in text_of(Form(ann, page).send())
    assert "12.5% Two lines" in text_of(ann.get(f"/tournaments/{cup.id}/history"))


def test_a_long_reason_is_refused_whole_and_never_cut(cup, ann):
    question = cup.ask()
    page = form_at(ann, f"/tournaments/{cup.id}").type(question, "62", reason="x" * 600).send()
    assert "600 characters. The limit is 500" in state_of(page, question)
    assert Form(ann, page).fields[f"{question} reason"] == "x" * 600
    assert "maxlength" not in page.text  # with it, a browser cuts what is pasted and says nothing


def test_the_notice_of_a_save_does_not_come_back_with_back(cup, ann):
    question = cup.ask()
    page = form_at(ann, f"/tournaments/{cup.id}").type(question, "62").send()
    assert "Saved 1 forecast." in text_of(page)
    assert "Saved 1 forecast." not in text_of(ann.get(page.url))


def test_late_bad_and_deleted_questions_are_each_named_and_hold_up_no_other(site, cup, ann):
    late, later, bad, good, deleted = cup.ask(hours=1), cup.ask(hours=1.5), cup.ask(), cup.ask(), cup.ask()
    form = form_at(ann, f"/tournaments/{cup.id}").type(late, "10").type(later, "20").type(deleted, "5")
    site.clock.advance(2)
    site.ok("DELETE", f"/api/questions/{deleted}")
    page = form.type(bad, "lots", reason="Kept").type(good, "77").send()
    assert standing(cup) == [None, None, None, 0.77]
    assert "Saved 1 forecast. Did not save 3 forecasts" in text_of(page)
    assert "the organiser has deleted" in text_of(page)
    assert all(state_of(page, one).startswith("Not saved. This question closed at") for one in (late, later))
    assert page.text.count("closed at <time") == 2
    assert state_of(page, good).startswith("Saved 77%")
    again = Form(ann, page)
    assert [again.fields[f"{one} 0"] for one in (late, later, bad)] == ["10", "20", "lots"]
    assert (again.marked, again.fields[f"{bad} reason"]) == ([f"{bad} 0"], "Kept")
    assert again.type(bad, "40").send().status_code == 200
    assert standing(cup) == [None, None, 0.4, 0.77]


def test_a_half_percent_needs_no_percent_key(cup, ann):
    question = cup.ask()
    asked = form_at(ann, f"/questions/{question}").type(question, "0.5").send()
    assert standing(cup) == [None]
    saved = Form(ann, asked).send((f"instead {question}", "0.5%"))
    assert standing(cup) == [0.005]
    Form(ann, saved).type(question, "0.4").send()
    assert standing(cup) == [0.004]


def test_a_stale_page_says_what_stands_and_can_put_its_own_forecast_back(cup, ann):
    untouched, edited, cleared = cup.ask(), cup.ask(), cup.ask()
    cup.bulk("ann", [(untouched, 0.62), (edited, 0.5), (cleared, 0.5)])
    form = form_at(ann, f"/tournaments/{cup.id}")
    cup.bulk("ann", [(untouched, 0.9), (edited, 0.8)])
    page = form.type(edited, "7").type(cleared, "").send()
    assert standing(cup) == [0.9, 0.07, None]
    assert "You have since saved 90%" in state_of(page, untouched)
    assert "already stood still counts" in state_of(page, cleared)
    Form(ann, page).send((f"instead {untouched}", "62"))
    assert standing(cup) == [0.62, 0.07, None]


def test_a_close_neither_shifts_a_page_nor_drops_what_was_typed_on_it(site, cup, ann, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 2)
    asked = [cup.ask(hours=hours) for hours in (1, 5, 5, 5, 5)]
    second = form_at(ann, f"/tournaments/{cup.id}").type(asked[1], "11").send(("then", asked[2]))
    site.clock.advance(2)
    page = Form(ann, second).type(asked[2], "0.3").type(asked[3], "44").send()
    assert re.findall('<article id="(.*?)"', page.text) == asked[2:4]
    page = Form(ann, page).type(asked[2], "33").send()
    assert re.findall('<article id="(.*?)"', page.text) == asked[2:4]
    assert Form(ann, page).buttons[-2:] == [("then", asked[1]), ("then", asked[4])]
    assert standing(cup) == [None, 0.11, 0.33, 0.44, None]


def test_opening_the_invitation_again_spoils_no_open_page(site, cup, ann):
    question = cup.ask()
    form = form_at(ann, f"/tournaments/{cup.id}").type(question, "62")
    for token in (cup.tokens["ann"], site.tournament("ann").tokens["ann"]):
        submit(ann, "/sign-in", token=token)
    assert form.send().status_code == 200
    assert standing(cup) == [0.62]


def test_a_form_sent_with_a_replaced_link_is_kept_until_the_new_one_is_opened(site, cup, ann):
    question = cup.ask()
    form = form_at(ann, f"/tournaments/{cup.id}").type(question, "62", reason="Clouds")
    cup.tokens["ann"] = site.ok("POST", f"{cup.path}/forecasters/1/token")["token"]
    page = form.send()
    assert (page.status_code, "62 · Clouds" in text_of(page)) == (401, True)
    submit(ann, "/sign-in", token=cup.tokens["ann"])
    Form(ann, Form(ann, page).send()).send()
    assert standing(cup) == [0.62]


def test_one_forecasters_page_never_saves_under_anothers_name(cup, ann):
    question = cup.ask()
    form = form_at(ann, f"/tournaments/{cup.id}").type(question, "62")
    submit(ann, "/sign-in", token=cup.tokens["bob"])
    page = Form(ann, form.send()).send()
    assert "now signed in as bob" in text_of(page)
    assert cup.entries("forecast") == []


def test_the_organiser_can_try_any_number_of_links_and_undo_the_latest(site, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_TOKENS", 3)
    cup = site.tournament("ann", "bob", "cat", "dan")
    home = f"/tournaments/{cup.id}"
    with site.visitor(cup.tokens["ann"], ORGANISER, *cup.tokens.values()) as http:
        for name in ("dan", "cat"):
            assert f"also signed in as {name}" in text_of(http.get(home))
            submit(http, f"{home}/leave")
        assert "also signed in" not in text_of(http.get(home))
        assert http.get("/new-tournament").status_code == 200
        assert http.get(f"{home}/history").status_code == 403


def test_an_invitation_is_described_only_to_its_holder_and_signs_nobody_in(site, cup):
    with site.visitor() as http:
        welcome = text_of(submit(http, "/invitation", token=cup.tokens["ann"]))
        assert all(words in welcome for words in ("Cup", "Welcome, ann", "Say what you believe", "The purse is split"))
        assert "Cup" not in text_of(submit(http, "/invitation", token="wrong"))
        assert http.get(f"/tournaments/{cup.id}").status_code == 401
