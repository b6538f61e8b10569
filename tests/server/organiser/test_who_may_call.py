"""Every route of the organiser's, found by asking the application, so that a new one cannot be missed."""

import pytest
from server.harness import ORGANISER, submit
from server.organiser.desk import Desk, manage

from truthcast.ledger.entries import timestamp
from truthcast.server import app

ROUTES = [
    (method, route.path)
    for route in app.create_app(None).routes
    if route.endpoint.__module__.startswith("truthcast.server.organiser") or "/manage" in route.path
    for method in route.methods
]
MARKUP = "\"'><b id=x>{{7*7}}"


def furnished(site, desk, text="Cup"):
    """A published tournament with one of everything, all called `text`, and the ids that addresses need."""
    cup = site.tournament(text, "Bob", name=text, prize={"method": "elf", "purse": 1, "public_source": text})
    question = cup.ask(hours=1, title=text, details=text, options=[text, "b"], group=text)
    cup.forecast(text, question, [0.9, 0.1])
    terms = {"actions": [text, "b"], "better": "yes", "closes_at": timestamp(site.clock() + 10**11)}
    site.ok("POST", f"{cup.path}/decisions", {"title": text, **terms})
    site.ok("POST", f"{cup.path}/publish")
    batch = desk.post(manage(cup, "/forecasters"), names=f"{text} too").path.rpartition("/")[2]
    site.clock.advance(0.5)
    decision = cup.entries("decision")[0]["decision"]
    return cup, {"tournament": cup.id, "question": question, "forecaster": 1, "decision": decision, "batch": batch}


def test_the_routes_are_found():
    assert {("GET", "/new-tournament"), ("POST", "/questions/{question}/manage/delete")} <= set(ROUTES)


def test_no_route_answers_anyone_but_the_organiser_or_a_form_from_elsewhere(site, desk):
    cup, ids = furnished(site, desk)
    head = cup.read()["head"]
    with site.visitor() as stranger, site.visitor(cup.tokens["Bob"]) as forecaster:
        for method, path in ROUTES:
            address = path.format(**ids)
            for http, status in [(stranger, 401), (forecaster, 403)]:
                assert (http.get(address) if method == "GET" else submit(http, address)).status_code == status, path
            bearer = {"authorization": f"Bearer {ORGANISER}"}
            assert stranger.request(method, address, headers=bearer).status_code == 401, path
            if method == "POST":
                assert desk.post(address, csrf=Desk(site, forecaster).csrf).status == 403, path
                assert desk.post(address, headers={"sec-fetch-site": "cross-site"}).status == 403, path
    assert cup.read()["head"] == head


@pytest.mark.parametrize("finalised", [False, True])
def test_every_route_answers_the_organiser_even_with_an_empty_form_and_keeps_text_as_text(site, desk, finalised):
    cup, ids = furnished(site, desk, MARKUP)
    if finalised:
        site.clock.advance(0.5)
        cup.resolve(ids["question"], MARKUP)
        assert cup.finalise(public_value=MARKUP).status_code == 200
    for method, path in sorted(ROUTES):
        page = (desk.get if method == "GET" else desk.post)(path.format(**ids))
        assert page.status in ((200,) if method == "GET" else (200, 409, 422)), path
        if not path.endswith("/download"):
            assert "<b id=x>" not in page.source, path
            assert "&lt;b id=x&gt;" in page.source or "{" not in path, path


def test_an_unknown_forecaster_or_decision_is_not_found(site, desk):
    cup = site.tournament()
    for part in ("/forecasters/7", "/decisions/none"):
        assert desk.get(manage(cup, part)).status == 404
