"""Inviting forecasters, their links, and mending mistakes about them."""

import csv

import pytest
from server.organiser.desk import manage, paid

ROSTERS = [
    "Ann Lee\tann@example.org\nBob\tbob@example.org",
    "ann@example.org,Ann Lee\r\n\r\nbob@example.org;Bob",
    'Ann Lee <ann@example.org>\n"Bob" <bob@example.org>,',
    "Ann Lee (ann@example.org)\nBob - bob@example.org",
    "Team,E-mail address,Full name\nSales,ann@example.org,Ann Lee\nShop,bob@example.org,Bob",
    "First name\tLast name\tEmail\nAnn\tLee\tann@example.org\nBob\t\tbob@example.org",
    'Name,Email\n"Ann\nLee",ann@example.org\nBob,bob@example.org',
    "Autumn class\n\nName;Email\nAnn Lee;ann@example.org\nBob;bob@example.org",
]


def invite(desk, cup, names, **options):
    return desk.post(manage(cup, "/forecasters"), names=names, **options)


def names_in(cup):
    return [member["name"] for member in cup.read("forecasters")["forecasters"]]


def works(cup, token):
    return cup.site.call("GET", cup.path, token=token).status_code == 200


@pytest.mark.parametrize("roster", ROSTERS)
def test_an_email_address_goes_beside_the_link_and_never_into_a_name(site, desk, roster):
    cup = site.tournament()
    page = invite(desk, cup, roster)
    assert names_in(cup) == ["Ann Lee", "Bob"]
    assert "example.org" not in cup.ledger()
    rows = csv.DictReader(desk.get(f"{page.path}/download").source.lstrip("\ufeff").splitlines())
    assert [tuple(row.values()) for row in rows] == [
        ("Ann Lee", "ann@example.org", page.links["Ann Lee"]),
        ("Bob", "bob@example.org", page.links["Bob"]),
    ]


def test_plain_names_are_kept_whole_whether_pasted_or_uploaded(site, desk):
    names, pasted, uploaded = ["Lee, Ann", 'Robert "Bob" Ray', "@cat", "Zoë"], site.tournament(), site.tournament()
    invite(desk, pasted, "\n".join(names))
    invite(desk, uploaded, "", file=("roster.csv", "\n".join(["Name", *names]).encode("cp1252")))
    assert names_in(pasted) == names_in(uploaded) == names


@pytest.mark.parametrize(
    ("roster", "said"),
    [
        ("Bob\nCat\nbob", "Line 3: 'bob' is in this list twice"),
        ("Bob\nann", "Line 2: 'Ann' has been invited already"),
        ("Bob\ncat@example.org", "Line 2: It has no name"),
        ("Bob,Sales,bob@example.org", "Line 1: It has several columns"),
        ("Bob <bob@example.org>; Cat <cat@example.org>", "Line 1: It has several email addresses"),
        ("Bob, Cat, Dev", "Line 1: It looks like several names"),
        ("Bob\tstudent\nCat\tteacher", "Line 1: It has several columns"),
        ("Email\nbob@example.org", "Head a column “Name”"),
        ("Autumn class\nName\nBob", "Line 2: “Name” is not a person"),
        ("Name,Email\nBob,bob@example.org\n```", "Line 3: “```” is not a person"),
        (" ", "Give at least one name"),
    ],
)
def test_a_bad_roster_invites_nobody_and_says_why(site, desk, roster, said):
    cup = site.tournament("Ann")
    assert said in invite(desk, cup, roster).text
    assert names_in(cup) == ["Ann"]


def test_reloading_or_sending_again_shows_the_same_links_and_kills_none(site, desk):
    cup = site.tournament("Ann", "Bob", "Cat")
    form = {"member 1": "on", "member 3": "on", "key": "once"}
    page = desk.post(manage(cup, "/forecasters/reissue"), form)
    assert desk.get(page.path).links == desk.post(manage(cup, "/forecasters/reissue"), form).links == page.links
    assert page.path in desk.get(manage(cup, "/forecasters")).source
    assert [works(cup, token) for token in cup.tokens.values()] == [False, True, False]
    site.clock.advance(1)
    assert "can no longer be shown" in desk.get(page.path).text
    assert "tc_" not in desk.get(f"{page.path}/download").source
    assert desk.post(manage(cup, "/forecasters/reissue"), form).status == 409
    assert [works(cup, page.tokens[name]) for name in ("Ann", "Cat")] == [True, True]


def test_new_links_for_everyone_leave_the_revoked_out_and_dead_links_are_not_shown(site, desk):
    cup = site.tournament()
    first = invite(desk, cup, "Ann\nBob")
    desk.post(manage(cup, "/forecasters/2/revoke"))
    assert list(desk.get(first.path).links) == ["Ann"]
    assert list(desk.post(manage(cup, "/forecasters/reissue"), everyone="yes").links) == ["Ann"]
    assert desk.get(first.path).links == {}
    assert desk.get(first.path.replace(cup.id, site.tournament().id)).links == {}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "cup.example", "x-forwarded-proto": "https"},
        {"x-forwarded-host": "cup.example", "x-forwarded-proto": "https"},
        {"origin": "https://cup.example"},
    ],
)
def test_links_carry_the_public_address_behind_a_proxy(site, desk, headers):
    assert "will not work on another" in invite(desk, site.tournament(), "Ann").text
    cookie = {"cookie": "; ".join(f"{name}={value}" for name, value in desk.http.cookies.items())}
    cup = site.tournament()
    form = {"csrf": desk.csrf, "names": "Ann"}
    sent = desk.http.post(manage(cup, "/forecasters"), data=form, headers=headers | cookie)
    page = desk.get(sent.headers["location"])
    assert page.links["Ann"].startswith("https://cup.example/sign-in#")
    assert "will not work on another" not in page.text


def test_a_link_from_another_site_cannot_change_the_address_to_share(site, desk):
    cup = site.tournament()
    assert f'value="{site.url}/tournaments/{cup.id}"' in desk.post(manage(cup, "/share"), published="yes").source
    arrival = {"referer": "https://elsewhere.example/", "sec-fetch-site": "cross-site"}
    assert "elsewhere" not in desk.get(manage(cup, "/share"), headers=arrival).source


def test_a_renamed_forecaster_is_paid_once_and_an_excluded_one_not_at_all(site, desk):
    cup = site.tournament("Ann", "Bbo", "Sock", prize={"purse": 100})
    question = cup.ask(hours=1)
    for name in cup.tokens:
        cup.forecast(name, question, 0.7)
    site.clock.advance(2)
    cup.resolve(question, "yes")
    assert desk.post(manage(cup, "/forecasters/2/rename"), name="ann").marked == {"name"}
    assert "Formerly Bbo" in desk.post(manage(cup, "/forecasters/2/rename"), name="Bob").text
    assert works(cup, cup.tokens["Bbo"])
    assert desk.post(manage(cup, "/forecasters/3/exclude")).marked == {"reason"}
    desk.post(manage(cup, "/forecasters/3/exclude"), reason="A second account")
    assert paid(cup) == {"Ann": 50, "Bob": 50}
    assert "A second account" in desk.get(manage(cup, "/prize")).text
    desk.post(manage(cup, "/forecasters/3/readmit"))
    assert paid(cup).keys() == {"Ann", "Bob", "Sock"}
