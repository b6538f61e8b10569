"""What the pages tell forecasters and visitors."""

import re

import pytest
from server.browsing import text_of
from server.harness import HOUR, ORGANISER

from truthcast.ledger.entries import timestamp
from truthcast.prizes.methods import METHODS
from truthcast.server import limits, pages, views

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


def page(site, token, address):
    with site.visitor(*filter(None, [token])) as http:
        response = http.get(address)
    assert response.status_code == 200, text_of(response)
    return response


def figures(markup):
    return [float(figure.replace("−", "-")) for figure in re.findall(r">([+−]?\d+\.\d+)<", markup)]


def play(site, cup, rounds, **said):
    """Questions that come out yes and no by turns, on which each forecaster always says the same."""
    asked = [cup.ask(hours=1, title=f"Round {number}") for number in range(rounds)]
    for name, chance in said.items():
        cup.bulk(name, [(question, chance) for question in asked])
    site.clock.advance(2)
    for number, question in enumerate(asked):
        cup.resolve(question, number % 2)


def test_the_personal_page_adds_up_to_the_score_and_the_pay_on_each_of_its_pages(site, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 7)
    cup = site.tournament("ann", "bob", "cat", prize={"purse": 500})
    play(site, cup, 12, ann=0.95, bob=0.5, cat=0.4)
    score = {row["forecaster"]: row["score"] for row in cup.read("leaderboard")["leaderboard"]}["ann"]
    pay = {row["forecaster"]: row["amount"] for row in cup.read("prize")["payouts"]}["ann"]
    for number in (1, 2):
        shown = page(site, cup.tokens["ann"], f"/tournaments/{cup.id}/forecasters/1?page={number}")
        *rows, opening, total_score, total_pay = figures(shown.text.partition('class="effects"')[2])
        assert (total_score, total_pay) == (round(score, 3), pay)
        assert (sum(rows[::2]), opening + sum(rows[1::2])) == pytest.approx((total_score, total_pay))
    words = text_of(shown)
    assert "Overconfident. On 12 questions, the favoured answer was given 95% on average, and was right 50%" in words
    assert all(heading in words for heading in ("Rank 3 of 3", "Rank over time", "Calibration", "as it would be today"))


def test_the_leaderboard_goes_by_score_with_ones_own_row_on_the_first_page(site, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ROWS", 2)
    cup = site.tournament("ann", "bob", "cat", "new")
    play(site, cup, 2, ann=0.95, bob=0.5, cat=0.3)
    early = cup.ask()
    cup.forecast("bob", early, 0.5), cup.forecast("new", cup.ask(), 0.5), cup.resolve(early, 1)
    address = f"/tournaments/{cup.id}/leaderboard"
    first = text_of(page(site, cup.tokens["ann"], address))
    assert re.findall(r"(\d) (ann|bob|cat|new)\b", first) == [("1", "bob"), ("2", "cat"), ("3", "ann")]
    assert "1 question resolved before its scheduled close" in first
    assert "– new –" in text_of(page(site, ORGANISER, f"{address}?page=2"))
    assert "Nothing is scored yet" in text_of(page(site, cup.tokens["new"], f"/tournaments/{cup.id}/forecasters/4"))


def test_a_visitor_to_a_finished_tournament_lands_on_its_results_and_files(site):
    cup = site.tournament("ann", "bob", prize={"purse": 100})
    play(site, cup, 2, ann=0.9, bob=0.5)
    cup.finalise(), site.ok("POST", f"{cup.path}/publish")
    landing = page(site, None, f"/tournaments/{cup.id}")
    assert "Final results Rank Forecaster Score Paid 1 bob" in text_of(landing)
    links = re.findall(r'href="([^"]*/files/[^"]*)"', landing.text)
    assert sorted([link.rpartition("/")[2] for link in links]) == sorted(views.RESULT_FILES)
    assert all("attachment" in page(site, None, link).headers["content-disposition"] for link in links)


def test_mends_are_shown_to_forecasters_with_the_text_before_and_after(site):
    cup = site.tournament("ann", "Bbo")
    question = cup.ask(title="Rian?", details="At noon.")
    site.ok("PATCH", f"/api/questions/{question}", {"title": "Rain?", "details": "At dusk."})
    site.ok("PATCH", f"{cup.path}/forecasters/2", {"name": "Bob"})
    asked, mends = (
        text_of(page(site, cup.tokens["ann"], address))
        for address in (f"/questions/{question}", f"/tournaments/{cup.id}/changes")
    )
    assert all(words in shown for words in ("“Rian?”", "before At noon.", "after At dusk.") for shown in (asked, mends))
    assert "Bbo was renamed Bob" in mends


def test_special_rules_are_explained_where_they_apply_and_nowhere_else(site):
    plain, special = site.tournament("ann"), site.tournament("ann", drift=0.2, organiser_sees_consensus=True)
    plain.ask(), special.ask(group="Weather")
    decision = {"title": "Ship?", "actions": ["hire", "cut"], "better": "yes", "explore": 0.1}
    site.ok("POST", f"{special.path}/decisions", decision | {"closes_at": timestamp(site.clock() + HOUR)})
    for cup in (plain, special):
        shown = text_of(page(site, cup.tokens["ann"], f"/tournaments/{cup.id}"))
        for words in ("group “ Weather ”", "about 20% of the time", "at least a 10% chance", "sees the consensus"):
            assert (words in shown) == (cup is special), words
        assert ("from the organiser too" in shown) == (cup is plain)


@pytest.mark.parametrize("method", METHODS)
def test_each_prize_method_has_its_own_sentence_and_a_personal_page(site, method):
    cup = site.tournament("ann", "bob", prize={"method": method})
    play(site, cup, 1, ann=0.2, bob=0.5)
    prize, record = (
        text_of(page(site, cup.tokens["ann"], f"/tournaments/{cup.id}/{part}")) for part in ("prize", "forecasters/1")
    )
    assert METHODS[method].description in prize
    assert ("Chance of the purse" if METHODS[method].lottery else "Share of the purse") in record


@pytest.mark.parametrize("sees_consensus", [False, True])
def test_no_page_depends_on_a_sealed_forecast_or_its_reason(site, sees_consensus):
    """Two tournaments differ only in what Ann has sealed. Pay is due on other questions, one of them in its group."""

    def seen(secret, reason):
        cup = site.tournament("ann", "bob", prize={"purse": 100}, organiser_sees_consensus=sees_consensus)
        site.ok("POST", f"{cup.path}/publish")
        hidden, sibling = cup.ask(hours=99, group="g"), cup.ask(hours=1, group="g")
        body = {"probability": secret, "reason": reason}
        site.ok("PUT", f"/api/questions/{hidden}/forecast", body, cup.tokens["ann"])
        cup.bulk("bob", [(hidden, 0.5), (sibling, 0.4)]), cup.forecast("ann", sibling, 0.7)
        play(site, cup, 2, ann=0.8, bob=0.4)
        cup.resolve(sibling, 1)
        paths = [route.path for route in pages.router.routes if "GET" in route.methods]
        paths = [path for path in paths if re.search("{tournament}|{question}", path)]
        place = {"tournament": cup.id, "question": hidden, "forecaster": 1}
        addresses = sorted({path.format(**place, name=name) for path in paths for name in views.RESULT_FILES})
        texts = {}
        for who, token in {"bob": cup.tokens["bob"], "organiser": ORGANISER, "public": None}.items():
            with site.visitor(*filter(None, [token])) as http:
                for address in addresses:
                    response = http.get(address)
                    assert response.status_code == 200 or address.endswith(("history", "receipts")), address
                    assert reason not in response.text
                    text = re.sub(r"[0-9a-f]{32,}|(?<=>)[0-9a-f]{8}(?=</code>)", "#", response.text)
                    texts[who, address.replace(cup.id, "ID")] = text.replace(cup.id, "ID")
        cup.post(hidden, "close")
        assert reason in page(site, None, f"/questions/{hidden}").text
        site.clock.advance(-2)
        return texts

    low, high = seen(0.03125, "A dry summer"), seen(1, "The barometer is falling")
    allowed = {("organiser", "/tournaments/ID"), ("organiser", "/questions/ID-1")} if sees_consensus else set()
    assert {key for key in low if low[key] != high[key]} == allowed


@pytest.mark.parametrize(
    "rules",
    [{"prize": {"purse": 90}}, {"prize": {"purse": 90, "method": "elf"}, "sealed": False, "timing": "final"}],
)
def test_every_link_leads_to_a_page_through_decisions_an_exclusion_and_the_payout(site, rules):
    cup = site.tournament("ann", "bob", "cat", "idle", **rules)
    close = {"closes_at": timestamp(site.clock() + HOUR)}
    for choice in ("drawn", "sealed", "outright"):
        body = {"title": choice, "actions": ["a", "b"], "better": "yes", "choice": choice}
        site.ok("POST", f"{cup.path}/decisions", body | close)
    branches = [question["id"] for question in cup.read("questions")["questions"]]
    lopsided = cup.ask(hours=1, low=0, high=9, levels=[0.2, 0.7], log=True)
    for name, chance in {"ann": 0.8, "bob": 0.4, "cat": 0.1}.items():
        cup.bulk(name, [(branch, chance) for branch in branches])
        site.ok(
            "PUT", f"/api/questions/{lopsided}/forecast", {"quantiles": {"0.2": chance, "0.7": 5}}, cup.tokens[name]
        )

    def crawl():
        seen, waiting = set(), {f"/tournaments/{cup.id}"}
        with site.visitor(cup.tokens["ann"]) as http:
            while waiting:
                seen.add(address := waiting.pop())
                shown = http.get(address)
                assert shown.status_code == 200, address
                assert not re.search(r"\b(None|nan)\b", text_of(shown)), address
                links = re.findall(rf'<a href="(/\w+/{cup.id}[^"#]*)', shown.text)
                waiting |= {link for link in links if not re.search("files|ledger|receipts", link)} - seen

    crawl()
    site.clock.advance(2)
    crawl()
    for decision in cup.read("decisions")["decisions"]:
        action = {} if decision["choice"] == "drawn" else {"action": "a"}
        site.ok("POST", f"{cup.path}/decisions/{decision['id']}/decide", action)
    for question in cup.read("questions")["questions"]:
        if question["status"] == "closed":
            cup.resolve(question["id"], 1)
    site.ok("POST", f"{cup.path}/forecasters/3/exclude", {"reason": "A second account"})
    assert cup.finalise().status_code == 200
    crawl()
    assert "A second account" in text_of(page(site, cup.tokens["cat"], f"/tournaments/{cup.id}/forecasters/3"))
    record = cup.read("forecasters/1/record")
    if record["pay"]["opening"] is not None:
        parts = sum(question["pay"] or 0 for question in record["questions"])
        assert record["pay"]["opening"] + parts == pytest.approx(record["pay"]["total"])


def test_a_refused_page_says_what_to_do_in_plain_words(site):
    cup = site.tournament("ann")
    with site.visitor() as stranger, site.visitor(cup.tokens["ann"]) as ann:
        assert "Open the link that the organiser sent you" in text_of(stranger.get(f"/tournaments/{cup.id}"))
        assert "Forbidden" not in text_of(ann.get(f"/tournaments/{cup.id}/manage"))
        assert "There is nothing here Check the address." in text_of(ann.get("/nowhere"))


@pytest.mark.parametrize(("purse", "said"), [(1500, ["The prize is 1,500.00."]), (None, ["The prize, if"]), (0, [])])
def test_the_welcome_promises_only_the_purse_that_was_announced(site, purse, said):
    cup = site.tournament("ann", prize={"purse": purse})
    cup.ask()
    text = text_of(page(site, cup.tokens["ann"], f"/tournaments/{cup.id}"))
    assert re.findall(r"The prize(?: is [\d,.]+|, if)", text) == said
