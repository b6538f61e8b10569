import json

import pytest
from server.harness import ORGANISER

import truthcast
from truthcast.engine import defaults
from truthcast.ledger import limits
from truthcast.ledger.entries import sha256


def test_the_worked_example_over_time_comes_out_of_the_server(site):
    cup = site.tournament("A", "B", rate=0.5)
    question = cup.ask(hours=10)
    for wait, name, probability in [(0, "A", 0.6), (2, "B", 0.5), (3, "A", 0.9)]:
        site.clock.advance(wait)
        cup.forecast(name, question, probability)
    site.clock.advance(3)
    cup.resolve(question, "yes")
    assert 2 * cup.weights()["A"] == pytest.approx(1.022275, abs=1e-12)


def test_the_rules_and_the_seed_commitment_come_first_with_every_default_named(site):
    first = site.tournament(prize={"method": "softmax", "purse": "12.50"}).entries()[0]
    settings = {"learner": defaults.LEARNER, "rate": defaults.RATE, "rule": defaults.RULE, "pool": defaults.POOL}
    assert first["scoring"] == settings | {"timing": "average", "overlap": 1}
    assert (first["prize"]["rate"], first["prize"]["purse_cents"], first["sealed"]) == (0.25, 1250, True)
    assert len(first["seed_commitment"]) == 64


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ({"name": " \u200b"}, "empty"),
        ({"name": "a\x00b"}, "control character"),
        ({"learner": "oracle"}, "oracle"),
        ({"rate": 7}, "rate"),
        ({"rate": "paper"}, "in advance"),
        ({"pool": "follow"}, "foresee"),
        ({"timing": "auto"}, "average, final"),
        ({"overlap": 0}, "overlap"),
        ({"overlap": 10**30}, "overlap"),
        ({"seald": False}, "seald"),
        ({"prize": {"purse": -5}}, "negative"),
        ({"prize": {"public_source": "a lottery"}}, "draws nothing"),
    ],
)
def test_bad_rules_are_refused_by_name(site, rules, named):
    response = site.call("POST", "/api/tournaments", {"name": "Cup", **rules})
    assert response.status_code == 422
    assert named in response.json()["detail"]


def test_bad_questions_forecasts_and_outcomes_are_refused_and_leave_no_entry(site):
    cup = site.tournament("ann")
    plain, choice = cup.ask(), cup.ask(options=["red", "blue", "green"])
    before = cup.ledger()
    future = {"title": "Q", "closes_at": "2999-01-01"}
    for fields in [
        {"closes_at": "2001-01-01"}, {"closes_at": "soon"}, {"closes_at": "9999-12-31T23:59-12:00"}, {"title": ""},
        {"title": "x" * 301}, {"options": ["one"]}, {"options": ["Red", "red "]}, {"weight": 0},
        {"expected_at": "2998-02-01"}, {"expected_at": "later"},
    ]:  # fmt: skip
        assert site.call("POST", f"{cup.path}/questions", future | fields).status_code == 422, fields
    for said in [70, -0.1, True, "0.7", None, [0.5], {"yes": 1}, 10**400]:
        assert cup.put("ann", plain, said).status_code == 422, said
    for said in [0.5, [0.5, 0.5], [0.5, 0.3, 0.1], {"red": 1}, {"red": 1, "blue": 0, "pink": 0}, [2, -1, 0]]:
        assert cup.put("ann", choice, said).status_code == 422, said
    headers = {"authorization": f"Bearer {cup.tokens['ann']}", "content-type": "application/json"}
    for text in ['{"probability": NaN}', '{"probability": 1e999}', "{", '{"probability": {"\\ud800": 1}}']:
        assert site.http.put(f"/api/questions/{plain}/forecast", content=text, headers=headers).status_code == 422
    for question, outcome in [(plain, 2), (plain, 0.5), (plain, "maybe"), (plain, None), (choice, "pink"), (choice, 0)]:
        assert cup.post(question, "resolve", outcome=outcome).status_code == 422, outcome
    assert cup.put("ann", f"{cup.id}-9", 0.5).status_code == 404
    assert cup.ledger() == before


def evenness(cup, questions):
    """How far the last question moves the weights, as a share of the first, and whether the organiser is told."""
    weights = [0.5]
    for question in questions:
        cup.resolve(question, 1)
        weights.append(cup.weights()["ann"])
    with cup.site.visitor(ORGANISER) as http:
        shown = [http.get(f"/tournaments/{cup.id}/manage").text, "".join(cup.read("leaderboard")["notes"])]
    (noted,) = {"than was foreseen" in text for text in shown}
    return (weights[-1] - weights[-2]) / (weights[1] - weights[0]), noted


@pytest.mark.parametrize(("overlap", "expected_at"), [(8, None), (1, None), (1, "2999-01-01")])
def test_questions_added_one_by_one_count_alike_under_an_overlap_and_otherwise_the_organiser_is_told(
    site, overlap, expected_at
):
    cup, questions = site.tournament("ann", "bob", rate=0.5, overlap=overlap), []
    for _ in range(8):
        questions.append(cup.ask(hours=1, expected_at=expected_at))
        cup.forecast("ann", questions[-1], 0.9), cup.forecast("bob", questions[-1], 0.1)
        site.clock.advance(2)
    assert evenness(cup, questions) == ((pytest.approx(1), False) if overlap == 8 else (pytest.approx(1 / 128), True))


@pytest.mark.parametrize(("expected_at", "overlap"), [("2999-01-01T00:00:00.000000Z", 2), (None, 1)])
def test_a_question_that_is_expected_to_resolve_late_counts_in_the_stakes_of_later_ones(site, expected_at, overlap):
    cup = site.tournament("ann", "bob", rate=0.5)
    cup.ask(hours=1, expected_at=expected_at)
    site.clock.advance(2)
    question = cup.ask(hours=1)
    cup.forecast("ann", question, 1), cup.forecast("bob", question, 0)
    site.clock.advance(2)
    cup.resolve(question, 1)
    assert 2 * cup.weights()["ann"] == pytest.approx(1 + 0.5 / (overlap + 1))
    assert cup.read("questions")["questions"][0]["expected_at"] == expected_at


def test_names_that_would_be_taken_for_one_another_are_refused(site):
    cup = site.tournament("Ann Lee", "007", "7")
    for twin in ["ann lee", " Ann  Lee", "Ann\u200bLee", "Ａnn Lee"]:
        assert site.call("POST", f"{cup.path}/forecasters", {"name": twin}).status_code == 409


def test_the_servers_clock_decides_what_is_late(site):
    cup = site.tournament("ann")
    question = cup.ask(hours=1)
    site.clock.advance(1)
    site.clock.now -= 1
    cup.forecast("ann", question, 0.6)
    site.clock.now += 1
    assert cup.put("ann", question, 0.7).status_code == cup.withdraw("ann", question).status_code == 409
    assert cup.entries("close")[0]["time"] == cup.entries("question")[0]["closes_at"]


def test_a_clock_that_steps_back_neither_reopens_a_question_nor_breaks_the_chain(site, tmp_path):
    cup = site.tournament("ann")
    early, late = cup.ask(hours=1), cup.ask(hours=9)
    site.clock.advance(2)
    first = cup.forecast("ann", late, 0.6)
    site.clock.advance(-2)
    assert cup.put("ann", early, 0.7).status_code == 409
    assert cup.forecast("ann", late, 0.7)["time"] == first["time"]
    assert truthcast.verify(cup.export(tmp_path)).state.length == 7


def test_a_bulk_request_is_recorded_whole_or_not_at_all(site):
    cup = site.tournament("ann")
    first, second, closed = cup.ask(), cup.ask(options=["a", "b"]), cup.ask()
    cup.post(closed, "close")
    for spoiler, status in [((closed, 0.5), 409), ((second, None), 409), ((second, 0.5), 422), ((first, 0.2), 422)]:
        assert cup.bulk("ann", [(first, 0.1), spoiler]).status_code == status
    other = site.tournament().ask()
    assert cup.bulk("ann", [(first, 0.1), (other, 0.5)]).status_code == 404
    assert cup.entries("forecast") == []
    cup.bulk("ann", [(first, 0.1), (second, [0.25, 0.75])])
    receipts = cup.bulk("ann", [(first, None), (second, {"b": 1, "a": 0})]).json()["receipts"]
    assert [receipt["kind"] for receipt in receipts] == ["withdraw", "forecast"]
    assert cup.read("forecasts?limit=2", cup.tokens["ann"])["receipts"] == receipts[::-1]


def test_a_repeated_request_gets_the_first_receipt_and_adds_nothing(site):
    cup = site.tournament("ann")
    question, void = cup.ask(), cup.ask()
    for request in [
        lambda: cup.put("ann", question, 0.7),
        lambda: cup.withdraw("ann", question),
        lambda: cup.post(question, "close"),
        lambda: cup.post(question, "resolve", outcome=1),
        lambda: cup.post(question, "correct", outcome="no"),
        lambda: cup.post(void, "annul"),
    ]:
        first, length = request(), len(cup.entries())
        assert first.status_code == 200
        assert (request().json(), len(cup.entries())) == (first.json(), length)


def test_a_key_makes_even_a_late_retry_harmless(site):
    cup = site.tournament("ann", "bob")
    body = {"title": "Q", "closes_at": "2999-01-01"}
    question, again = (site.ok("POST", f"{cup.path}/questions", body, key="q")["id"] for _ in range(2))
    first = cup.forecast("ann", question, 0.6, key="k")
    cup.forecast("ann", question, 0.9)
    assert cup.forecast("bob", question, 0.6, key="k")["forecaster"] == "bob"
    cup.post(question, "close")
    assert (cup.forecast("ann", question, 0.6, key="k"), again) == (first, question)
    assert cup.put("ann", question, 0.1, key="k").status_code == 422
    assert len(cup.entries("forecast")) == 3
    assert len({site.ok("POST", "/api/tournaments", {"name": "Once"}, key="t")["id"] for _ in range(2)}) == 1


@pytest.mark.parametrize(("wrong", "right"), [("no", "yes"), ("yes", None), (None, "no")])
def test_after_a_correction_the_standings_are_as_if_the_mistake_had_never_been_made(site, wrong, right):
    mistaken, faultless = site.tournament("ann", "bob"), site.tournament("ann", "bob")
    for cup, outcome in [(mistaken, wrong), (faultless, right)]:
        for verdict in [outcome, "yes"]:
            question = cup.ask(hours=1)
            cup.forecast("ann", question, 0.9), cup.forecast("bob", question, 0.3)
            site.clock.advance(2)
            cup.resolve(question, verdict or "annulled")
    assert mistaken.weights() != faultless.weights()
    assert mistaken.post(f"{mistaken.id}-1", "resolve", outcome="yes" if wrong == "no" else "no").status_code == 409
    assert mistaken.post(f"{mistaken.id}-1", "correct", outcome=right, reason="Misread").status_code == 200
    assert mistaken.read("leaderboard") == faultless.read("leaderboard")
    later = [cup.read("questions")["questions"][1]["consensus"] for cup in (mistaken, faultless)]
    assert later[0] == later[1]


@pytest.mark.parametrize("method", ["wager", "softmax", "elf", "i-elf", "top", "squared"])
def test_the_prize_is_final_and_is_the_librarys(site, tmp_path, method):
    source = {"public_source": "Saturday's draw"} if "elf" in method else {}
    value = {"public_value": "4 8 15"} if source else {}
    cup = site.tournament("ann", "bob", "idle", prize={"method": method, "purse": 100.01, **source})
    plain, choice = cup.ask(), cup.ask(options=["annulled", "1", "no"], weight=0.5)
    cup.bulk("ann", [(plain, 0.9), (choice, [0.6, 0.2, 0.2])]), cup.bulk("bob", [(plain, 0.4), (choice, [0, 1, 0])])
    site.clock.advance(11)
    cup.resolve(plain, True)
    assert cup.finalise(**value).status_code == 409
    cup.resolve(choice, "annulled")
    assert cup.finalise(purse=5, **value).status_code == 422
    assert cup.finalise(**({} if value else {"public_value": "chosen late"})).status_code == 422
    assert cup.read()["prize"]["seed"] is None
    paid = cup.finalise(**value).json()

    assert sha256(paid["seed"]) == cup.entries()[0]["seed_commitment"]
    ledger = cup.export(tmp_path)
    owed = truthcast.prize(ledger, purse="100.01", method=method, seed=paid["seed"], **value)
    assert {row["forecaster"]: row["amount"] for row in paid["payouts"]} == {
        name: float(amount) for name, amount in owed.amounts.items()
    }
    assert sum(row["cents"] for row in paid["payouts"]) == 10_001
    assert source or paid["payouts"][0]["forecaster"] == "ann"
    assert truthcast.verify(ledger).prize["payouts"] == paid["payouts"]
    assert cup.finalise(**value).status_code == cup.post(plain, "correct", outcome=0).status_code == 409
    assert site.call("POST", f"{cup.path}/questions", {"title": "Q", "closes_at": "2999-01-01"}).status_code == 409


def test_nothing_is_paid_without_a_resolved_question(site):
    cup = site.tournament("ann")
    assert cup.finalise(purse=10).status_code == 422
    cup.post(cup.ask(), "annul")
    assert cup.finalise(purse=10).status_code == 422
    assert not cup.read()["finalised"]


def test_the_ledgers_limits_hold(site, monkeypatch):
    monkeypatch.setattr(limits, "REVISIONS", 2)
    monkeypatch.setattr(limits, "FORECASTERS", 1)
    monkeypatch.setattr(limits, "QUESTIONS", 1)
    cup = site.tournament("ann")
    question = cup.ask()
    assert [cup.put("ann", question, said).status_code for said in (0.1, 0.2, 0.3)] == [200, 200, 409]
    assert cup.withdraw("ann", question).status_code == 200
    assert site.call("POST", f"{cup.path}/forecasters", {"name": "bob"}).status_code == 409
    assert site.call("POST", f"{cup.path}/questions", {"title": "Q", "closes_at": "2999-01-01"}).status_code == 409


def test_every_call_is_in_the_openapi_document_and_on_its_page(site):
    paths = site.ok("GET", "/openapi.json", token=None)["paths"]
    page = site.call("GET", "/docs", token=None).text
    assert "/api/questions/{question}/forecast" in paths
    assert all(f"{method.upper()} {path}<" in page for path in paths for method in paths[path])
    assert "Forecast" in json.dumps(paths["/api/questions/{question}/forecast"]["put"]["requestBody"])
