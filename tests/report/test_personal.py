import re

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import Report
from truthcast.prizes.methods import METHODS
from truthcast.report import journal_file, page


def number(text):
    return float(re.sub("[^0-9.-]", "", text.replace("−", "-")) or 0)


def columns_of(section):
    """The score and pay of each row of a record's table, the total last."""
    table = section[section.index('class="effects"') :]
    rows = [re.findall("<td>(.*?)</td>", row, re.S) for row in table.split("<tr>")[2:]]
    return np.array([[number(re.sub("<.*?>", "", cell)) for cell in row[-2:]] for row in rows])


def sections_of(report):
    return re.findall('<section class="record".*?</section>', report.html, re.S)


@pytest.fixture(scope="module")
def contest():
    random = np.random.default_rng(0)
    result = truthcast.run(random.random((60, 8)), random.integers(0, 2, 60))
    return result, truthcast.prize(result.panel, purse=1000)


def test_choosing_a_name_shows_that_record_and_no_other(browser, mixed, tmp_path):
    with browser.new_page(java_script_enabled=False) as tab:
        tab.goto(mixed.write(tmp_path).as_uri())
        assert tab.locator(".record:visible").count() == 0
        tab.locator(".board").get_by_role("link", name="cat").click()
        shown = tab.locator(".record:visible")
        assert shown.locator("h2").inner_text() == "cat" and shown.locator("tbody tr").count() == 16
        assert f"{mixed.prize.amounts['cat']:,}" in shown.locator(".tiles").inner_text()
        assert "ranges meant to hold the outcome 80%" in shown.inner_text() and shown.locator("svg.plot").count() == 2


@pytest.mark.parametrize(("room", "records", "is_cut"), [(3_000_000, 8, False), (100_000, 8, True), (20_000, 4, True)])
def test_every_record_adds_up_and_the_page_says_what_is_left_out(contest, monkeypatch, room, records, is_cut):
    monkeypatch.setattr(page, "RECORD_BYTES", room)
    result, prize = contest
    report = Report(result, prize=prize)
    sections = sections_of(report)
    assert len(sections) == records and sum(map(len, sections)) <= room
    for section, (name, score) in zip(sections, result.leaderboard["forecaster", "score"].rows(), strict=False):
        *parts, total = columns_of(section)
        assert np.sum(parts, axis=0) == pytest.approx(total)
        assert total == pytest.approx([round(score, 3), float(prize.amounts[name])])
    assert ("record lists at most" in report.html) == ("journal.csv has every question" in report.html) == is_cut
    assert (f"none for the other {8 - records}" in report.html) == (records < 8)
    assert len(re.findall(r'href="#f\d+"', report.html)) == records


def test_the_journal_file_is_the_journal_with_the_pay(contest):
    result, prize = contest
    table = Report(result, prize=prize).tables["journal"]
    assert table["forecaster"].unique(maintain_order=True).equals(result.leaderboard["forecaster"])
    expected = result.journal.with_columns(pl.col("forecast", "consensus").list.first()).sort("forecaster", "question")
    for name in ("forecast", "consensus", "loss", "advantage", "weight_change"):
        assert table.sort("forecaster", "question")[name].to_list() == pytest.approx(expected[name].to_list(), abs=1e-9)
    won = dict(table.group_by("forecaster").agg(pl.col("pay").sum()).rows())
    for name, amount, opening in prize.payouts["forecaster", "amount", "opening"].rows():
        assert opening + won[name] == pytest.approx(float(amount), abs=0.01)


def test_a_huge_journal_holds_whole_forecasters_and_the_page_says_how_many(contest, monkeypatch):
    monkeypatch.setattr(journal_file, "MOST_ROWS", 200)
    monkeypatch.setattr(page, "RECORD_BYTES", 25_000)
    report = Report(contest[0])
    assert len(report.tables["journal"]) == 180
    assert "journal.csv has every question for the first 3 forecasters" in report.html and "--explain" in report.html


def test_forecasts_of_several_values_are_in_words(mixed):
    row = mixed.tables["journal"].filter(forecaster="ann", question="launch").row(0, named=True)
    assert (row["forecast"], row["outcome"]) == ("2026-06-01 (80%: 2026-05-01 to 2026-10-01)", "2026-07-11")


@pytest.mark.parametrize("method", METHODS)
def test_each_prize_is_described_and_listed(method):
    result = truthcast.run([[0.9, 0.5], [0.3, 0.6]], [1, 0])
    prize = truthcast.prize(result.panel, purse=1000, method=method)
    shown = re.search('<section id="prize">.*?</section>', Report(result, prize=prize).html, re.S)[0]
    assert METHODS[method].description in shown.replace("&#39;", "'")
    assert (f"{prize.amounts[0]:,}" if prize.amounts else f"{prize.shares[0]:.2%}") in shown
    assert ("No winner has been drawn" in shown) == METHODS[method].lottery


def test_a_drawn_lottery_names_its_winner_and_its_seed(contest):
    prize = truthcast.prize(contest[0].panel, purse=10, method="elf", seed="<b>spring")
    html = Report(contest[0], prize=prize).html
    assert f"The draw went to <b><bdi>forecaster {prize.winner}<" in html and "&lt;b&gt;spring" in html


def test_a_stand_in_purse_shows_no_amounts(contest):
    prize = truthcast.prize(contest[0].panel, purse=987_654)
    report = Report(contest[0], prize=prize, purse_known=False)
    assert f"{max(prize.shares):.2%}" in report.html
    assert "987,654" not in report.html and f"{max(prize.amounts.values()):,}" not in report.html
    assert "amount" not in report.tables["prize"] and "pay" not in report.tables["journal"]


def test_another_contests_prize_is_refused(contest, example):
    with pytest.raises(truthcast.InputError, match="forecasters that the result does not"):
        Report(example.result, prize=contest[1])
