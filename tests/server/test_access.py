import re

import pytest
from server.harness import ORGANISER, in_thread, submit
from sqlalchemy import text

from truthcast.server import api, limits, pages

ROUTES = [
    (method, route.path) for router in (api.router, pages.router) for route in router.routes for method in route.methods
]
OPEN_TO_ALL = {"/", "/sign-in", "/invitation", "/sign-out", "/docs", "/static/{name}"}
GUARDED = [(method, path) for method, path in ROUTES if path not in OPEN_TO_ALL]
FOR_FORECASTERS = {
    ("PUT", "/api/questions/{question}/forecast"),
    ("DELETE", "/api/questions/{question}/forecast"),
    ("PUT", "/api/tournaments/{tournament}/forecasts"),
    ("GET", "/api/tournaments/{tournament}/forecasts"),
    ("GET", "/tournaments/{tournament}/history"),
    ("GET", "/tournaments/{tournament}/receipts"),
    ("POST", "/tournaments/{tournament}"),
    ("POST", "/questions/{question}/forecast"),
}


def role_of(method, path):
    """Written apart from the routes' own declarations. A new route that writes is taken to be the organiser's."""
    if (method, path) in FOR_FORECASTERS:
        return "forecaster"
    return "reader" if method == "GET" and not path.endswith("/manage") else "organiser"


def status(site, cup, method, path, token):
    address = path.format(
        tournament=cup.id, question=f"{cup.id}-1", forecaster=2, decision=f"{cup.id}-d1", name="payouts.csv"
    )
    if path.startswith("/api/"):
        return site.call(method, address, None if method == "GET" else {}, token).status_code
    with site.visitor(*filter(None, [token])) as http:
        return (http.get(address) if method == "GET" else submit(http, address)).status_code


def new_cup(site):
    cup = site.tournament("ann", "bob")
    cup.post(cup.ask(), "close"), cup.decision()
    return cup


@pytest.fixture(scope="module")
def cups(site):
    private, published = new_cup(site), new_cup(site)
    site.ok("POST", f"{published.path}/publish")
    return private, published


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_every_route_refuses_no_token_the_wrong_role_and_another_tournaments_token(site, cups, method, path):
    (cup, published), role = cups, role_of(method, path)
    before = cup.read()["head"]
    assert status(site, cup, method, path, None) == 401
    if (method, path) == ("GET", "/api/tournaments"):
        listed = {one["id"] for one in site.ok(method, path, token=published.tokens["ann"])["tournaments"]}
        assert listed & {cup.id, published.id} == {published.id}
        return
    assert status(site, cup, method, path, published.tokens["ann"]) == 403
    assert status(site, published, method, path, None) == (200 if role == "reader" else 401)
    if role != "reader":
        assert status(site, cup, method, path, ORGANISER if role == "forecaster" else cup.tokens["ann"]) == 403
    assert cup.read()["head"] == before
    own = cup if method == "GET" else new_cup(site)
    assert status(site, own, method, path, ORGANISER if role == "organiser" else own.tokens["ann"]) in (
        200, 303, 409, 422,
    )  # fmt: skip


def test_a_private_tournament_leaves_no_trace_without_its_token(site):
    cup, stranger = site.tournament(name="Hush"), site.tournament("eve").tokens["eve"]
    assert (
        "Hush" not in site.call("GET", "/", token=None).text + site.call("GET", "/api/tournaments", token=stranger).text
    )
    for token in (None, stranger):
        real, invented = (site.call("GET", path, token=token) for path in (cup.path, "/api/tournaments/none"))
        assert (real.status_code, real.text) == (invented.status_code, invented.text)
    site.ok("POST", f"{cup.path}/publish")
    assert "Hush" in site.call("GET", "/", token=None).text
    site.ok("POST", f"{cup.path}/publish", {"published": False})
    assert site.call("GET", cup.path, token=None).status_code == 401


def test_a_revoked_or_replaced_token_stops_working_at_once_in_a_browser_too(site):
    cup = site.tournament("ann")
    question, path = cup.ask(), f"{cup.path}/forecasters/1/token"
    with site.visitor(cup.tokens["ann"]) as http:
        assert http.get(f"/questions/{question}").status_code == 200
        site.ok("DELETE", path)
        assert http.get(f"/questions/{question}").status_code == cup.put("ann", question, 0.5).status_code == 401
    for _ in range(2):
        token = site.ok("POST", path)["token"]
        assert cup.put("ann", question, 0.5).status_code == 401
        cup.tokens["ann"] = token
        assert cup.put("ann", question, 0.5).status_code == 200


def test_tokens_are_neither_stored_nor_exported(site):
    cup = site.tournament("ann")
    cup.forecast("ann", cup.ask(), 0.5, key="k")
    with site.service.store.database.readers.connect() as connection:
        tables = [
            connection.execute(text(f"SELECT * FROM {name}")).all() for name in ("entries", "requests", "settings")
        ]
    stored = "".join(str(cell) for rows in tables for row in rows for cell in row) + cup.ledger()
    assert cup.id in stored
    assert cup.tokens["ann"] not in stored
    assert ORGANISER not in stored


@pytest.mark.parametrize("path", [path for method, path in ROUTES if method == "POST" and "/api/" not in path])
def test_every_form_refuses_a_post_that_its_own_page_did_not_make(site, cups, path):
    cup = cups[0]
    address, before = path.format(tournament=cup.id, question=f"{cup.id}-1", forecaster=2), cup.read()["head"]
    with site.visitor(ORGANISER, cup.tokens["ann"]) as http, site.visitor(cup.tokens["bob"]) as other:
        own, others = (re.search(r'"csrf" value="(\w+)"', one.get("/").text)[1] for one in (http, other))
        for fields, headers in [({}, {}), ({"csrf": others}, {}), ({"csrf": own}, {"sec-fetch-site": "same-site"})]:
            assert http.post(address, data=fields, headers=headers).status_code == 403
    assert cup.read()["head"] == before


def test_the_cookie_is_closed_to_scripts_and_useless_to_the_api(site, cups):
    with site.visitor() as http:
        cookie = submit(http, "/sign-in", token=ORGANISER).headers["set-cookie"].lower()
        assert "httponly" in cookie
        assert "samesite=lax" in cookie
        assert http.get(cups[0].path).status_code == 401
        http.headers["x-forwarded-proto"] = "https"
        assert "secure" in submit(http, "/sign-out").headers["set-cookie"].lower()


def test_users_text_stays_text_on_every_page(site):
    markup = "\"'><b id=x>$a^$</b>{{7*7}}"
    cup = site.tournament(markup, "bob", name=markup, prize={"method": "elf", "purse": 1, "public_source": markup})
    question = cup.ask(title=markup, details=markup, options=[markup, "b"])
    cup.forecast(markup, question, [0.9, 0.1]), cup.forecast("bob", question, [0.5, 0.5])
    addresses = [
        path.format(tournament=cup.id, question=question, forecaster=1)
        for method, path in ROUTES
        if method == "GET" and not re.search("/api/|static|files|ledger|receipts|docs|sign-in", path)
    ]
    with site.visitor(ORGANISER, cup.tokens[markup]) as http:
        shown = [http.get(address) for address in addresses]
        site.clock.advance(1)
        cup.resolve(question, "b"), cup.post(question, "correct", outcome=markup, reason=markup)
        cup.finalise(public_value=markup)
        shown += [http.get(address) for address in addresses]
    for page in shown:
        assert "&lt;b id=x&gt;" in page.text, page.url
        assert "<b id=x>" not in page.text
        assert "script-src 'self'" in page.headers["content-security-policy"]


def test_oversized_requests_are_refused(site):
    cup = site.tournament("ann")
    question = cup.ask()
    assert site.call("POST", "/api/tournaments", {"name": "x" * limits.BODY_BYTES}).status_code == 413
    assert cup.bulk("ann", [(question, 0.5)] * (limits.BULK + 1)).status_code == 422
    with site.visitor() as http:
        chunks, form = iter([b"a=b&" + b"x" * 2**16] * 17), {"content-type": "application/x-www-form-urlencoded"}
        assert http.post("/sign-in", content=chunks, headers=form).status_code == 413


def test_a_token_past_its_rate_is_told_to_wait_and_others_are_not(address):
    with in_thread(address, rate_limit=1) as site:
        cup = site.tournament("ann", "bob")
        question = cup.ask()
        answers = [cup.put("ann", question, said / 100) for said in range(30)]
        refused = [answer for answer in answers if answer.status_code == 429]
        assert all(answer.status_code == 200 for answer in answers[:10])
        assert int(refused[0].headers["retry-after"]) >= 1
        assert len(cup.entries("forecast")) == 30 - len(refused)
        assert cup.put("bob", question, 0.5).status_code == 200
        assert 429 in [site.call("GET", cup.path, token="wrong").status_code for _ in range(5)]
