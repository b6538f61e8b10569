"""The panel that tables become, against a slow restatement of the rules."""

import random
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from truthcast._runtime import sorting
from truthcast.io.reading import read_panel
from truthcast.questions.panel import ANNULLED, NEVER, UNRESOLVED

DAY = 86_400 * 10**6
SCHEMA = {
    "question": str,
    "forecaster": str,
    "time": pl.Datetime,
    "option": str,
    "probability": str,
}
GOOD = "question,forecaster,probability\nq1,a,0.9\nq2,a,0.2\nq10,a,0.4\nq9,b,0.4\n"


def day(number):
    return datetime(1970, 1, 1) + timedelta(number)


def random_contest(seed):
    """Questions as {name: (opened, scheduled, resolved)} and events as (question, day, forecaster, forecast)."""
    draw, questions, events = random.Random(seed), {}, []
    for question in [f"q{number}" for number in draw.sample(range(30), 6)]:
        questions[question] = (draw.randint(0, 3), draw.randint(4, 9), draw.randint(3, 12))
        has_options = seed % 2 and draw.random() < 0.6
        for who in draw.sample("abcde", draw.randint(0, 5)):
            for time in draw.sample(range(12), draw.randint(1, 4)):
                chance = draw.randint(0, 8) / 8
                forecast = {"x": chance, "y": 1 - chance} if has_options else chance
                events.append((question, time, who, None if draw.random() < 0.25 else forecast))
    return questions, events


def as_tables(questions, events, seed):
    rows = [
        (question, who, day(time), option, "withdrawn" if forecast is None else str(chance))
        for question, time, who, forecast in events
        for option, chance in (forecast.items() if isinstance(forecast, dict) else [(None, forecast)])
    ]
    forecasts = pl.DataFrame(rows, SCHEMA, orient="row").sample(fraction=1, shuffle=True, seed=seed)
    dates = [(name, "annulled", *map(day, days)) for name, days in questions.items()]
    columns = ["question", "outcome", "opened_at", "scheduled_close_at", "resolved_at"]
    return forecasts, pl.DataFrame(dates, columns, orient="row")


@pytest.fixture(params=[2**16, 8], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(sorting, "BLOCK", request.param)


@pytest.mark.parametrize("seed", range(12))
def test_the_last_word_by_the_close_counts_whatever_the_row_order(seed, contents, blocks):
    questions, events = random_contest(seed)
    last = {(q, who): forecast for q, time, who, forecast in sorted(events) if time <= min(questions[q][1:])}
    rows = {q: {who: p for (asked, who), p in last.items() if asked == q and p is not None} for q in questions}
    panel = read_panel(*as_tables(questions, events, seed), timing="final")
    assert list(contents(panel).items()) == [(q, (ANNULLED, row)) for q, row in rows.items()]
    assert panel.forecasters == sorted({who for row in rows.values() for who in row})
    other = read_panel(*as_tables(questions, events, seed + 1), timing="final")
    assert (other.who.tolist(), contents(other)) == (panel.who.tolist(), contents(panel))


@pytest.mark.parametrize("seed", range(12))
def test_history_holds_every_revision_until_the_end(seed, contents, blocks):
    questions, events = random_contest(seed)
    panel = read_panel(*as_tables(questions, events, seed))
    history = panel.history
    for number, (question, (opened, scheduled, resolved)) in enumerate(questions.items()):
        standing, last, expected = {}, {}, []
        for asked, time, who, forecast in sorted(events):
            if asked == question and time <= min(scheduled, resolved) and (forecast is not None or standing.get(who)):
                standing[who] = forecast is not None
                last[who] = last[who] if forecast is None else forecast
                first = forecast[panel.options[number][0]] if isinstance(forecast, dict) else forecast
                expected.append((max(time, opened) * DAY, who, first))
        row = contents(panel)[question][1]
        assert row == last
        assert [standing[who] for who in row] == [seat < history.standing[number] for seat in range(len(row))]
        own = slice(*history.starts[number : number + 2])
        reports = history.forecasts[slice(*history.cells[number : number + 2])][:: panel.widths[number]]
        found = zip(history.times[own], history.seats[own], reports, strict=True)
        assert [(time, list(row)[seat], None if np.isnan(p) else p) for time, seat, p in found] == expected
        assert history.ended[number] == panel.calendar.closed[number] == min(scheduled, resolved) * DAY


@pytest.mark.parametrize("spans", [(1, 1), (3, 2**62), (2**20, 2**40, 5), (2**61, 2**61, 2**61)])
def test_sorting_agrees_with_lexsort_however_wide_the_keys(spans, blocks):
    random = np.random.default_rng(0)
    keys = [random.choice(random.integers(0, span, 9), 300) - span // 2 for span in spans]
    _, columns = sorting.sort_rows([key.copy() for key in keys], np.arange(300))
    assert columns[-1].tolist() == np.lexsort(keys[::-1]).tolist()
    assert all((column == key[columns[-1]]).all() for column, key in zip(columns, keys, strict=False))


def test_questions_follow_the_outcomes_and_then_the_open_ones(read):
    panel = read(GOOD, "question,outcome,weight,published,title\nq2,0,4,30%,Two\nq3,void,,,\nq1,,2,0.5,One\n")
    assert (panel.questions, panel.sizes.tolist()) == (["q2", "q3", "q1", "q9", "q10"], [1, 0, 1, 1, 1])
    assert panel.outcomes.tolist() == [0, ANNULLED, UNRESOLVED, UNRESOLVED, UNRESOLVED]
    assert panel.importance.tolist() == [1, 0.25, 0.5, 0.25, 0.25]
    np.testing.assert_array_equal(panel.published, [0.3, np.nan, 0.5, np.nan, np.nan])
    assert panel.titles == ["Two", None, "One", None, None]
    notes = " ".join(panel.notes)
    assert "Treated as open: 2 questions" in notes and "Annulled, so scored for nobody: 1 question" in notes


def test_the_calendar_fills_in_what_it_can(read):
    rows = "q1,1,,1970-01-05\nq2,,1970-01-02,1970-01-09\nq9,void,1970-01-03,\nq10,void,,\n"
    calendar = read(GOOD, "question,outcome,closed_at,resolved_at\n" + rows).calendar
    assert calendar.closed.tolist() == [4 * DAY, DAY, 2 * DAY, NEVER]
    assert calendar.resolved.tolist() == [4 * DAY, NEVER, 2 * DAY, NEVER]


def test_a_close_alone_cuts_off_late_forecasts(read):
    forecasts = "question,forecaster,probability,time\nq,a,0.1,2026-01-01\nq,a,1,2026-01-03\nq,b,1,2026-01-03\n"
    panel = read(forecasts, "question,outcome,closed_at\nq,1,2026-01-02\n")
    assert (panel.forecasters, panel.forecasts.tolist()) == (["a"], [0.1])
    assert "2 late forecasts" in panel.notes[0]


def test_an_undated_open_question_moves_no_weight_over_time(cli, save):
    rows = "question,forecaster,probability,time\nq,A,0.6,0\nq,A,0.9,5\nq,B,0.5,2\n"
    outcomes = save("question,outcome,opened_at,scheduled_close_at,resolved_at\nq,yes,0,10,8\n", "o.csv")
    result = cli(
        "run", save(rows + "r,A,0.2,0\nr,B,0.4,1\n", "f.csv"), outcomes, "--rate", 0.5, "--pool", "linear", "--json"
    ).json
    weight = result["leaderboard"][0]["weight"]
    assert weight == pytest.approx(1.022275 / 2)
    assert result["questions"][1]["consensus"] == pytest.approx(0.2 * weight + 0.4 * (1 - weight))


def test_options_are_rescaled_completed_and_matched(read, contents):
    rows = "q,a,x,0.33\nq,a,y,0.33\nq,a,void,0.33\nq,b,x,1\nr,a,Yes,0.97\nr,a,No,0\ns,a,,0.3\n"
    panel = read("question,forecaster,option,probability\n" + rows, "question,outcome\nq,void\nr,1\ns,0\nt,z\n")
    thirds = pytest.approx(dict.fromkeys(["x", "y", "void"], 1 / 3))
    assert contents(panel) == {
        "q": ("void", {"a": thirds, "b": {"x": 1, "y": 0, "void": 0}}),
        "r": ("Yes", {"a": {"Yes": 1, "No": 0}}),
        "s": (0, {"a": 0.3}),
        "t": ("z", {}),
    }


def test_questions_that_differ_in_a_number_are_not_typos(read):
    panel = read(GOOD + "Rain on 2026-03-05?,a,1\n", "question,outcome\nq1,1\nRain on 2026-03-04?,0\n")
    assert {"Rain on 2026-03-04?", "Rain on 2026-03-05?"} <= set(panel.questions)


def test_names_that_meet_on_a_question_are_different_people(read):
    panel = read(GOOD + "q1,A,0.5\nq1,a,0.9\n")
    assert panel.forecasters == ["A", "a", "b"]
    assert "Kept apart" in panel.notes[1] and "1 repeated row" in panel.notes[2]
