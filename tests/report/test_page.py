import dataclasses
import re
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import Report
from truthcast.questions.kinds import Kinds, YesNo

NAN = np.nan
FIVE_MB = 5_000_000
SPILLING = """() => [...document.querySelectorAll('td, th, dd, .badge')]
    .filter(cell => cell.checkVisibility() && cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.textContent)"""
OUTSIDE_ITS_CHART = """() => [...document.querySelectorAll('.chart text')].filter(text => {
    const [inner, outer] = [text, text.closest('svg')].map(element => element.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
}).map(text => text.textContent)"""


@contextmanager
def opened(browser, path, width=1100):
    """The page, offline. It must ask for nothing else and raise no complaint."""
    with browser.new_page(viewport={"width": width, "height": 800}, offline=True) as page:
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        yield page
        assert events == [path.as_uri()]


def stream(resolved):
    tournament = truthcast.Tournament()
    for number in range(resolved):
        tournament.forecast(f"q{number}", "ann", 0.8)
        tournament.forecast(f"q{number}", "bob", 0.4)
        tournament.resolve(f"q{number}", number % 3 > 0)
    return tournament.result()


@pytest.fixture(scope="module")
def crowd():
    """10,000 forecasters, with long names of three bytes a letter."""
    panel = truthcast.run(np.random.default_rng(0).random((3, 10_000)), [1, 0, 1], pool="linear").panel
    names = [f"{'予測者' * 40} {n}" for n in range(10_000)]
    return Report(truthcast.run(dataclasses.replace(panel, forecasters=names), pool="linear"))


@pytest.fixture(scope="module")
def over_time(example_files):
    """Its leaderboard has the most columns."""
    forecasts, outcomes = (pl.read_csv(path) for path in example_files)
    windows = outcomes.drop_nulls().with_columns(opened_at=pl.lit("2026-01-01"), scheduled_close_at="resolved_at")
    result = truthcast.run(forecasts, windows, timing="average", baseline="steady")
    return Report(result, prize=truthcast.prize(result.panel, purse=1_000_000))


def test_the_page_shows_the_results(browser, example, tmp_path):
    result = example.result
    with opened(browser, example.write(tmp_path)) as page:
        assert page.locator(".board tbody th").all_inner_texts() == result.leaderboard["forecaster"].to_list()
        assert f"{result.records.scores.max():+.3f}" in page.locator(".board tbody tr").first.inner_text()
        assert f"{result.summary['mean_loss']:.4f}" in page.locator("header .tiles").inner_text()
        assert page.locator("svg.chart").count() == 5
        still_open = result.questions.filter(status="open")["consensus"]
        assert page.locator("#open .chance").all_inner_texts() == [f"{chance:.0%}" for chance in still_open]
        assert page.locator(".notes li").all_inner_texts() == list(result.notes)
        assert page.locator(".guarantees h3").all_inner_texts() == [g.claim for g in example.guarantees]
        ids = page.locator("[id]").evaluate_all("all => all.map(element => '#' + element.id)")
        links = page.locator("[href^='#']").evaluate_all("all => all.map(element => element.getAttribute('href'))")
        assert len(set(ids)) == len(ids) and set(links) <= set(ids)


@pytest.mark.parametrize("name", ["awkward", "over_time", "mixed"])
def test_nothing_spills_at_any_width(browser, request, tmp_path, name):
    with opened(browser, request.getfixturevalue(name).write(tmp_path)) as page:
        for width, media in [
            (1280, "screen"),
            (1060, "screen"),
            (780, "screen"),
            (720, "screen"),
            (360, "screen"),
            (680, "print"),
        ]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            page.evaluate("location.hash = 'f1'")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(SPILLING) == page.evaluate(OUTSIDE_ITS_CHART) == [], width
            assert page.locator(".board tbody th").first.bounding_box()["width"] > 90, width


def test_names_stay_text_in_the_page(browser, awkward, awkward_names, tmp_path):
    with opened(browser, awkward.write(tmp_path)) as page:
        assert page.locator("script, img").count() == 0
        assert page.title() == page.locator("h1").inner_text() == awkward_names[1]
        shown = set(page.locator(".board tbody th").all_inner_texts())
        assert {name for name in awkward_names if name.isprintable() and len(name) < 60} <= shown
        labels = " ".join(page.locator(".chart text").all_text_contents())
        assert all(name in labels for name in ("=1+1", "$x_^$ and $y$", "_quiet", "山田太郎"))


def test_ten_thousand_forecasters_all_fit_and_print_on_a_few_pages(browser, crowd, tmp_path):
    path = crowd.write(tmp_path)
    assert path.stat().st_size < FIVE_MB
    with opened(browser, path) as page:
        assert page.locator(".board tbody tr").count() == 10_000
        assert page.evaluate(OUTSIDE_ITS_CHART) == []
        assert page.locator("#leaderboard > .board tbody tr").count() == 20
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 6


def test_rows_beyond_the_size_limit_are_counted_and_left_to_the_tables(crowd):
    count, asked = 100_000, crowd.result.asked
    many = dataclasses.replace(
        asked,
        names=range(count),
        kinds=Kinds.same(YesNo(), count),
        outcomes=np.resize([1, -1], count),
        consensus=np.full(count, 0.5),
        losses=np.resize([0.25, NAN], count),
        titles=["&" * 1000] * count,
    )
    names = [f"{'&' * 100}{n}" for n in range(10_000)]
    report = Report(dataclasses.replace(crowd.result, forecasters=names, asked=many, panel=None))
    assert len(report.html.encode()) < FIVE_MB
    left_out = [int(number.replace(",", "")) for number in re.findall(r"The other ([\d,]+) are in", report.html)]
    assert sum(left_out) + len(re.findall("<tr><t[dh]>", report.html)) == 10_000 + count
    assert len(report.tables["questions"]) == count


@pytest.mark.parametrize(
    ("make", "charts", "text"),
    [
        (lambda: truthcast.run([[0.7], [0.2]], [1, 0]), 2, "1 forecaster."),
        (lambda: truthcast.run([[0.7, 0.2]], [NAN]), 0, "No question has been scored yet"),
        (lambda: truthcast.run([[1, 1]], [1]), 5, "2 tied"),
        (lambda: truthcast.run([[0.7, NAN], [NAN, NAN]], [1, NAN]), 4, "No forecasts"),
        (lambda: truthcast.run(np.full((1, 2, 10), 0.1), [NAN]), 0, "and 5 more options"),
        (lambda: truthcast.run([[[1, 2, 3]], [[2, 3, 5]]], [NAN, NAN], levels=[0.1, 0.5, 0.9]), 1, "The band is 80%"),
        (lambda: truthcast.run([[5, 5]], [7], kind="number"), 5, "2 tied"),
        (lambda: stream(0), 0, "Nobody has forecast yet"),
        (lambda: stream(4), 2, "4 questions scored"),
    ],
    ids=[
        "one forecaster",
        "nothing resolved",
        "a tie",
        "skips",
        "many options",
        "open numbers",
        "a unanimous guess",
        "an empty stream",
        "a stream",
    ],
)
def test_a_thin_result_shows_what_it_has(tmp_path, make, charts, text):
    html = Report(make()).write(tmp_path).read_text("utf-8")
    assert html.count('class="chart"') == charts and text in html
    assert not re.search(r"\b(nan|inf|None)\b", html)


def test_a_clear_difference_is_told_from_a_doubtful_one():
    outcomes = np.arange(60) % 2
    expert_and_two_fools = np.column_stack([outcomes, 1 - outcomes, 1 - outcomes])
    html = Report(truthcast.run(expert_and_two_fools, outcomes, pool="linear", rate=0.05)).html
    verdicts = re.findall("Consensus better|Consensus worse|No clear difference", html)
    assert verdicts[-3:] == ["Consensus better", "Consensus better", "Consensus worse"]
    assert "No clear difference" in Report(truthcast.run([[0.9, 0.2]] * 4, [1, 0, 0, 1])).html


def test_a_notebook_shows_the_result_the_report_and_its_charts(browser, awkward):
    with browser.new_page() as page:
        page.set_content(awkward.result._repr_html_() + awkward._repr_html_())
        assert page.locator("script, img").count() == 0
        assert page.locator("tbody td:nth-child(2)").all_text_contents() == list(
            awkward.result.leaderboard["forecaster"]
        )
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Method").click()
        assert frame.locator("h1").inner_text() == awkward.title
    assert "山田太郎" in awkward.skill_chart()._repr_svg_()


def test_someone_with_no_scored_answer_comes_last_with_no_rank_and_early_resolutions_are_counted():
    forecasts = pl.DataFrame(
        {"question": ["p", "p", "q"], "forecaster": ["b", "c", "a"], "probability": [0.9, 0.2, 0.5]}
    )
    dates = {"resolved_at": ["2026-01-10", None], "scheduled_close_at": ["2026-06-01"] * 2}
    html = Report(truthcast.run(forecasts, pl.DataFrame({"question": ["p", "q"], "outcome": [1, None]} | dates))).html
    assert re.findall(r"<tr><td>(.)<th>(?:<a [^>]*>)?(\w)", html) == [("1", "b"), ("2", "c"), ("–", "a")]
    assert "1 resolved early" in html and html.count("flatters whoever says YES") == 1


def test_the_column_that_sets_the_rank_comes_first(example_files):
    html = Report(truthcast.run(*example_files, rank_by="mean_loss")).html
    assert re.findall('<th scope="col">([^<]*)', html)[:4] == ["Rank", "Forecaster", "Mean loss", "Score"]
    assert "Ranked by mean loss" in html and "Mean loss 0.1199" in html


def test_dark_mode_reaches_the_page_and_its_charts(browser, mixed, tmp_path):
    with opened(browser, mixed.write(tmp_path)) as page:
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    assert not re.search('(fill|stroke)="#', mixed.html)
