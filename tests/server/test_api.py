import json

import pytest
from server.harness import refusal

import truthcast
from truthcast.engine import defaults
from truthcast.ledger import limits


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
    settings = {"learner": defaults.LEARNER, "rate": "steady", "rule": defaults.RULE, "pool": defaults.POOL}
    assert first["scoring"] == settings | {"timing": "average"}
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
        ({"overlap": 3}, "overlap"),
        ({"learner": "os:getcwd"}, "no learner"),
        ({"drift": 1}, "drift"),
        ({"prize": {"purse": "12,50"}}, "12,50"),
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
    for said in [70, -0.1, True, "0.7", None, [0.5], {"maybe": 1}, 10**400]:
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


def test_questions_added_one_by_one_count_alike(site):
    cup, questions = site.tournament("ann", "bob"), []
    for _ in range(8):
        questions.append(cup.ask(hours=1))
        cup.forecast("ann", questions[-1], 0.9), cup.forecast("bob", questions[-1], 0.1)
        site.clock.advance(2)
    for number, question in enumerate(questions, 1):
        cup.resolve(question, 1)
        assert cup.scores()["ann"] == pytest.approx(0.4 * number)


def test_the_leaderboard_ranks_by_score_and_counts_what_resolved_early(site):
    cup = site.tournament("ann", "bob", "new", timing="final")
    early, sealed = cup.ask(hours=5), cup.ask()
    cup.forecast("ann", early, 0.4), cup.forecast("bob", early, 0.9), cup.forecast("new", sealed, 0.5)
    cup.resolve(early, 1)
    board = cup.read("leaderboard")
    assert [(row["forecaster"], row["rank"]) for row in board["leaderboard"]] == [("bob", 1), ("ann", 2), ("new", None)]
    assert board["resolved_early"] == 1
    site.clock.advance(6)
    assert cup.read("leaderboard")["resolved_early"] == 0


def test_a_group_counts_as_one_question_and_is_fixed_once_a_member_resolves(site):
    cup = site.tournament("ann", "bob", timing="final")
    void, *states, spare = (cup.ask(group="Election") for _ in range(4))
    for question in states:
        cup.forecast("ann", question, 1), cup.forecast("bob", question, 0)
    cup.post(void, "annul")
    site.clock.advance(1)
    cup.ask(group=" Election ")
    for question in states:
        cup.resolve(question, 1)
    assert cup.scores()["ann"] == pytest.approx(0.5 * 2 / 5)
    late = {"title": "Q", "closes_at": site.later(1), "group": "Election"}
    assert "no more can join" in refusal(site.call("POST", f"{cup.path}/questions", late), 409)
    assert "how much" in refusal(site.call("DELETE", f"/api/questions/{spare}"), 409)
    assert "joined the group" in refusal(cup.post(void, "correct", outcome=1), 409)


def test_with_each_a_bad_or_late_forecast_holds_up_no_other(site):
    cup = site.tournament("ann")
    good, same, bad, late, deleted, untouched = (cup.ask(hours, f"Q{n}") for n, hours in enumerate([9, 9, 9, 1, 9, 9]))
    standing = cup.forecast("ann", same, 0.3)
    site.ok("DELETE", f"/api/questions/{deleted}")
    site.clock.advance(2)
    given = {good: 0.6, same: 0.3, bad: 70, late: 0.5, deleted: 0.5, untouched: None}
    body = {"each": True, "forecasts": [{"question": name, "probability": said} for name, said in given.items()]}
    results = site.ok("PUT", f"{cup.path}/forecasts", body, cup.tokens["ann"])["results"]
    assert [one["status"] for one in results] == ["saved", "unchanged", "refused", "refused", "refused", "unchanged"]
    assert (results[0]["receipt"]["revealed"]["probability"], results[1]["receipt"]) == (0.6, standing)
    assert all(text in results[n]["detail"] for n, text in [(2, "“Q2” is 70"), (3, "“Q3” closed at"), (4, "deleted")])
    assert len(cup.entries("forecast")) == 2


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
