"""Creating a tournament, and asking questions one at a time or from a spreadsheet."""

import io
import re
from datetime import datetime

import pytest
import xlsxwriter
from server.harness import Contest
from server.organiser.desk import asked, manage, mend

from truthcast.prizes.methods import METHODS

FIELD_NAME = re.compile(r"\b[a-z]+_[a-z_]+\b")


def create(desk, **boxes):
    page = desk.post("/tournaments", name="Cup", **boxes)
    assert page.status == 200, page.text
    return Contest(desk.site, page.path.split("/")[2])


def preview(desk, cup, sheet="", **boxes):
    return desk.post(manage(cup, "/import"), sheet=sheet, **boxes)


def add(desk, cup, page):
    return desk.post(manage(cup, "/import/add"), page.hidden("/import/add"))


def test_the_form_describes_each_prize_and_starts_on_compound(desk):
    page = desk.get("/new-tournament")
    assert all(method.description in page.text for method in METHODS.values())
    assert re.findall(r'name="method" value="(\S+)" required checked', page.source) == ["compound"]
    assert "overlap" not in page.source
    assert not FIELD_NAME.search(page.text)


def test_the_rules_are_recorded_as_they_were_chosen(desk):
    usual = create(desk).read()
    assert (usual["sealed"], usual["organiser_sees_consensus"], usual["prize"]["method"]) == (True, False, "compound")
    rules = create(desk, timing="final", sealing="consensus", drift="20%", public_source="left in a hidden box").read()
    assert (rules["scoring"]["timing"], rules["scoring"]["drift"]) == ("final", 0.2)
    assert (rules["sealed"], rules["organiser_sees_consensus"], rules["prize"]["public_source"]) == (True, True, None)
    lottery = create(desk, sealing="open", method="elf", public_source="The draw of 3 May").read()
    assert (lottery["sealed"], lottery["prize"]["public_source"]) == (False, "The draw of 3 May")


def test_a_purse_is_read_as_people_write_it(desk):
    for typed, purse in {"$500": 500, "1,000": 1000, "£1,250.50": 1250.5, "75 €": 75, "": None}.items():
        assert create(desk, purse=typed).read()["prize"]["purse"] == purse
    page = desk.post("/tournaments", name="Kept", purse="1.000", drift="0.2")
    assert (page.status, page.marked) == (422, {"purse", "drift"})
    assert 'value="Kept"' in page.source


def test_every_kind_of_question_can_be_asked(desk):
    cup, hidden = create(desk), {"options": "Low\r\nMid\r\nHigh", "low": "0", "high": "1,500"}
    hidden |= {"earliest": "2090-01-01", "latest": "2091-01-01", "closes": desk.later(5)}
    for kind in ("yes-no", "choice", "ordered", "number", "date"):
        assert "is open" in desk.post(manage(cup, "/ask"), hidden, title=kind, kind=kind, guesses="three").text
    desk.post(manage(cup, "/ask"), hidden, title="point", kind="number", guesses="one", group="Sales", weight="0,5")
    found = asked(cup)
    assert [one["kind"] for one in found.values()] == ["yes/no", "choice", "ordered", "number", "date", "number"]
    assert found["ordered"]["options"] == ["Low", "Mid", "High"]
    assert [found["number"][part] for part in ("low", "high", "levels")] == [0, 1500, [0.1, 0.5, 0.9]]
    assert [found["point"][part] for part in ("levels", "group", "weight")] == [[0.5], "Sales", 0.5]
    assert found["date"]["high"] == "2091-01-01"


def test_only_kinds_that_the_prize_can_pay_on_are_offered(desk):
    for rules, offered in [({}, 5), ({"method": "squared"}, 3), ({"drift": "20"}, 1)]:
        assert desk.get(manage(create(desk, **rules), "/ask")).source.count('name="kind"') == offered


def test_a_number_needs_a_range_and_every_bad_box_is_marked_in_plain_words(desk):
    cup = create(desk)
    page = desk.post(manage(cup, "/ask"), title="Sales?", kind="number", high="lots", closes="", weight="3")
    assert (page.status, page.marked) == (422, {"low", "high", "closes", "weight"})
    assert "five times too wide makes the question count a fifth as much" in page.text
    assert not FIELD_NAME.search(page.text)
    assert asked(cup) == {}


@pytest.mark.parametrize(
    ("closes", "zone", "said"),
    [
        ("2091-03-11T02:30", "America/New_York", "There is no 02:30 on 11 March 2091 in America/New_York"),
        ("2091-11-04T01:30", "America/New_York", "01:30 on 4 November 2091 comes twice"),
        ("2020-07-01T18:00", "Asia/Tokyo", "18:00 on 1 July 2020 (Asia/Tokyo) has passed"),
        ("2091-02-30T10:00", "UTC", "is not a date and time"),
        ("9999-12-31T23:59", "Pacific/Honolulu", "is not a date and time"),
        ("2091-07-01T18:00", "Atlantis/Capital", "does not know your time zone"),
    ],
)
def test_a_bad_time_is_refused_on_the_organisers_own_clock(desk, closes, zone, said):
    cup = create(desk)
    assert said in desk.post(manage(cup, "/ask"), title="Rain?", closes=closes, zone=zone).text
    assert asked(cup) == {}


def test_a_pasted_sheet_is_previewed_and_then_added_whole_and_once(desk):
    cup = create(desk)
    rows = [
        "Question\tClose date\tOptions\tMin\tMax\tType\tResolution criteria\tOwner",
        "Rain, or not?\t2091-07-01 18:00\t\t\t\t\tBy the gauge\tAnn",
        "Winner?\t13/1/2091\tRed | Blue",
        "",
        "Crowd?\t2091-07-01T18:00Z\tSmall; Large\t\t\tordered",
        "Takings?\t\t\t$0\t2,000",
        "Launch?\t2/1/2091 6:00 pm\t\t1 May 2091\t2091-09-01\tpoint",
    ]
    page = preview(desk, cup, "\r\n".join(rows), zone="America/New_York", closes="2091-08-01T12:00")
    assert "Columns that are not used: Owner" in page.text
    assert asked(cup) == {}
    assert "Added 5 questions" in add(desk, cup, page).text
    add(desk, cup, page)
    assert [(one["kind"], one["closes_at"][:16]) for one in cup.read("questions")["questions"]] == [
        ("yes/no", "2091-07-01T22:00"),
        ("choice", "2091-01-14T04:59"),
        ("ordered", "2091-07-01T18:00"),
        ("number", "2091-08-01T16:00"),
        ("date", "2091-01-02T23:00"),
    ]
    found = asked(cup)
    assert (found["Rain, or not?"]["details"], found["Takings?"]["high"]) == ("By the gauge", 2000)
    assert (found["Launch?"]["low"], found["Launch?"]["levels"]) == ("2091-05-01", [0.5])
    assert "This title has been asked already" in preview(desk, cup, "\n".join(rows[:2])).text


def test_a_sheet_may_use_the_columns_of_a_file_of_outcomes_or_of_the_api(desk):
    cup = create(desk)
    rows = ["title;order;options;ordered;Description;Resolution criteria", "A?;low|high;;;Why;How", "B?;;1,2,3;TRUE;;"]
    add(desk, cup, preview(desk, cup, "\n".join(rows), closes=desk.later(5)))
    found = [(one["kind"], one["options"], one["details"]) for one in asked(cup).values()]
    assert found == [("ordered", ["low", "high"], "Why\n\nHow"), ("ordered", ["1", "2", "3"], "")]


def test_a_group_is_one_group_however_its_rows_spell_it(desk):
    cup = create(desk)
    add(desk, cup, preview(desk, cup, "Question,Group\nA?,Weather\nB?,weather \nC?,\nD?,Shop", closes=desk.later(5)))
    assert [one["group"] for one in asked(cup).values()] == ["Weather", "Weather", None, "Shop"]


def test_a_sheet_with_decimal_commas_has_no_mark_read_as_english_would(desk):
    cup, sheet = create(desk), "Question\tLow\tHigh\nTakings?\t0,5\t2.500"
    assert "line 2: the mark in '2.500' could be" in preview(desk, cup, sheet, closes=desk.later(5)).text
    add(desk, cup, preview(desk, cup, f"{sheet},0", closes=desk.later(5)))
    assert [asked(cup)["Takings?"][end] for end in ("low", "high")] == [0.5, 2500]


def test_a_lone_column_of_questions_is_not_split_at_its_commas_or_spaces(desk):
    cup, titles = create(desk), ["Will it rain, or snow?", 'Will "Hamlet" sell out?', "Who; if anyone?"]
    add(desk, cup, preview(desk, cup, "\n".join(["Question", *titles]), closes=desk.later(5)))
    assert list(asked(cup)) == titles


def test_a_workbook_keeps_its_times_local_and_its_line_breaks(desk):
    cup, file = create(desk), io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Title", "Deadline", "Choices", "Low", "High"])
        sheet.write_row(1, 0, ["Café open?", datetime(2091, 3, 4, 9, 30), "Early\nLate"])
        sheet.write_row(2, 0, ["Cups sold?", datetime(2091, 7, 4), None, 0.5, 2000])
    page = preview(desk, cup, file=("round.xlsx", file.getvalue()), zone="Europe/Paris")
    again = preview(desk, cup, page.hidden("/import/add")["sheet"], zone="Europe/Paris")
    assert again.hidden("/import/add")["checked"] == page.hidden("/import/add")["checked"]
    add(desk, cup, page)
    cafe, cups = asked(cup).values()
    assert (cafe["title"], cafe["options"], cafe["closes_at"][:16]) == (
        "Café open?",
        ["Early", "Late"],
        "2091-03-04T08:30",
    )
    assert (cups["low"], cups["high"], cups["closes_at"][:16]) == (0.5, 2000, "2091-07-04T21:59")


def test_every_bad_row_is_named_and_nothing_can_be_added(desk):
    cup = create(desk)
    rows = ["question,closes,options,low,kind", "Fine?,2091-01-01,,,", "Past?,2020-01-01,,,", "Half?,2091-01-01,,5,"]
    rows += ["Both?,2091-01-01,a|b,,binary", "Twins?,2091-01-01,a|A,,", "When?,soon,,,", "Year?,2091,,,"]
    page = preview(desk, cup, "\n".join(rows))
    assert "6 rows of 7 cannot be added" in page.text
    assert all(f"Line {line}" in page.text for line in range(3, 9))
    assert "/import/add" not in page.source


def test_the_order_of_day_and_month_is_asked_and_never_guessed(desk):
    cup, sheet = create(desk), "Question,Closes (UTC)\nRain?,03/04/2091 10:00"
    page = preview(desk, cup, sheet)
    assert "day or the month first" in page.text
    assert "/import/add" not in page.source
    add(desk, cup, preview(desk, cup, sheet, date_order="mdy", zone="Asia/Tokyo"))
    assert asked(cup)["Rain?"]["closes_at"][:16] == "2091-03-04T10:00"


def test_a_close_may_be_in_two_columns_and_an_unclear_zone_is_refused(desk):
    cup = create(desk)
    for sheet in ("Question,Due (UTC-5)\nRain?,2091-07-01 10:00", "Question,Due\nRain?,2091-07-01 10:00 BST"):
        assert "/import/add" not in preview(desk, cup, sheet).source
    add(desk, cup, preview(desk, cup, "Question,Close date,Close time\nRain?,1 July 2091,6:30 pm", zone="Asia/Tokyo"))
    assert asked(cup)["Rain?"]["closes_at"][:16] == "2091-07-01T09:30"


def test_a_close_that_passes_after_the_preview_stops_them_all(desk):
    cup = create(desk)
    page = preview(desk, cup, f"Question,Closes\nLater?,{desk.later(9)}\nSoon?,{desk.later(1)}")
    desk.site.clock.advance(2)
    refused = add(desk, cup, page)
    assert "No question was added, because of “Soon?”" in refused.text
    assert "Later?," in refused.source
    assert asked(cup) == {}


@pytest.mark.parametrize(
    "content",
    [b"", b"\x89PNG\r\n\x1a\n\0\0\xff", b"PK\3\4broken", b"a,b\n1,2", b"Question\n", b"Title,Due,Close\na,b,c"],
)
def test_a_file_that_holds_no_questions_is_refused_beside_its_box(desk, content):
    page = preview(desk, create(desk), file=("questions.csv", content))
    assert (page.status, page.marked) == (422, {"sheet"})
    assert "--" not in page.text


def test_manage_says_what_needs_doing_and_who_has_not_answered(site, desk):
    assert "Invite the forecasters" in desk.get(manage(site.tournament())).text
    cup = site.tournament("Ann", "Bob", "Cat")
    later, _ = cup.ask(title="Later?"), cup.ask(hours=1, title="Sooner?")
    cup.forecast("Ann", later, 0.7)
    site.clock.advance(2)
    text = desk.get(manage(cup)).text
    assert "Enter outcomes for 1 closed question" in text
    assert re.search("Sooner.*Needs its outcome.*Later.*2 have not answered Bob, Cat Closes in 8 hours", text)


@pytest.mark.parametrize("allowed", [False, True])
def test_the_organiser_sees_an_open_consensus_only_under_that_rule(site, desk, allowed):
    cup = site.tournament("Ann", organiser_sees_consensus=allowed)
    question = cup.ask()
    cup.forecast("Ann", question, 0.737)
    assert [("73.7%" in desk.get(address).text) for address in (manage(cup), mend(question))] == [allowed] * 2
