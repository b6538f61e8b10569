"""Input that would pay the wrong person is refused or read rightly, and its harmless lookalikes pass."""

from datetime import date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import truthcast
from truthcast.io.spreadsheet import to_csv

OUTCOMES = "question,outcome\nq1,yes\nq2,no\n"
CHOICES = "question,forecaster,option,probability\n"
CLOSING = "question,outcome,closed_at\nq1,yes,2026-03-05\n"


def rivals(one, other):
    return CHOICES + f"q,a,{one},0.7\nq,a,Blue,0.3\nq,b,{other},0.9\nq,b,Blue,0.1\n"


@pytest.mark.parametrize(
    "pair", [("Red", "red"), ("New York", "New  York"), ("Liverpool", "Liverpol"), ("Chelsea", "Chelsae")]
)
def test_one_option_spelled_twice_is_refused(pair, refusal, read):
    message = refusal(rivals(*pair))
    assert all(part in message for part in (*map(repr, pair), "line ", "--spelling"))
    assert len(read(rivals(*pair), spelling="exact").options[0]) == 3


@pytest.mark.parametrize("name", ["SNOW", "Snow.", "Ｓｎｏｗ"])
def test_one_question_spelled_twice_beside_its_outcome_is_refused(name, refusal, read):
    rows = f"question,forecaster,probability,outcome\nSnow,a,0.1,no\n{name},b,0.6,no\n"
    assert f"line 3: the question {name!r} is spelled almost like 'Snow'" in refusal(rows)
    assert read(rows, spelling="loose").sizes.tolist() == [2]
    assert read(rows + "Snow,b,0.2,no\n").sizes.tolist() == [2, 1]


def test_a_revision_does_not_make_two_spellings_two_options(refusal):
    rows = "q,a,Red,0.7,1\nq,a,Blue,0.3,1\nq,a,red,0.9,2\nq,a,Blue,0.1,2\n"
    assert "'red'" in refusal("question,forecaster,option,probability,time\n" + rows)


@pytest.mark.parametrize(
    "forecasts",
    [
        rivals("Candidate A", "Candidate B"),
        rivals("Over 100", "Over 10"),
        rivals("Iran", "Iraq"),
        rivals("Iceland", "Ireland") + "q,a,Ireland,0\n",
        rivals("Red", "Green") + "r,a,red,0.5\nr,a,Blue,0.5\n",
    ],
)
def test_different_options_that_look_alike_pass(forecasts, read):
    assert len(read(forecasts).options[0]) == 3


def test_loose_spelling_merges_options(read, contents):
    panel = read(rivals("New York", "new york"), "question,outcome\nq,NewYork\n", spelling="loose")
    forecasts = {"a": {"Blue": 0.3, "New York": 0.7}, "b": {"Blue": 0.1, "New York": 0.9}}
    assert contents(panel) == {"q": ("New York", forecasts)}


def test_a_bet_treats_spelling_as_a_contest_does(cli, save):
    table = save("name,option,probability\nal,Red,0.7\nal,Blue,0.3\nbo,red,0.9\nbo,Blue,0.1\n", "bet.csv")
    bet = ("bet", table, "--stake", 10, "--outcome", "Red", "--json")
    assert "'red' is spelled almost like 'Red'" in cli(*bet).err
    assert [row["amount"] for row in cli(*bet, "--spelling", "loose").json["payouts"]] == [9.6, 10.4]


def test_a_sheets_outcome_and_average_rows_are_not_people(refusal, read):
    sheet = "name,q1,q2\nann,0.9,0.2\nMax,0.4,0.6\nOutcome,1,0\nAverage,0.65,0.4\n"
    message = refusal(sheet, OUTCOMES)
    assert "row 'Outcome'" in message and "row 'Average'" in message and "row 'Max'" not in message
    assert read(sheet, OUTCOMES, ignore=["Outcome", "Average"]).forecasters == ["Max", "ann"]


def wide(name, cells):
    rows = (f"q{number},90,40,{cell},{number % 2}\n" for number, cell in enumerate(cells, 1))
    return f"question,Ann,Bob,{name},outcome\n" + "".join(rows)


HELPERS = {
    **dict.fromkeys(["Group average", "Team avg", "Mean forecast", "Average (all)", "Std dev"], (65, 65, 65)),
    **dict.fromkeys(["Resolved?", "Correct", "Truth", "Happened?", "Ground truth"], (1, 0, 1)),
    **dict.fromkeys(["Ann Brier", "Score (Bob)", "ann_log_loss", "Week", "Points"], (2, 3, 4)),
}


@pytest.mark.parametrize(("name", "cells"), HELPERS.items())
def test_a_helper_column_is_not_ranked_unless_kept(name, cells, refusal, read):
    assert f"--ignore {name!r}" in refusal(wide(name, cells))
    assert read(wide(name, cells), ignore=name).forecasters == ["Ann", "Bob"]
    assert name in read(wide(name, cells), keep=name).forecasters


@pytest.mark.parametrize("name", ["Score", "mean-reverter", "Truth Teller", "ensemble-mean", "Ann-log", "Max", "Cy"])
@pytest.mark.parametrize("cells", [(65, 65, 65), (99, 1, 99)])
def test_a_forecaster_may_have_a_telling_name_and_be_nearly_perfect(name, cells, read):
    assert name in read(wide(name, cells)).forecasters


def workbook(path, rows, hidden=None):
    """A cell may be (value, format). The table starts in the second column."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("R&D")
        for number, row in enumerate(rows):
            for column, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(number, column, value, book.add_format({"num_format": style}))
        if hidden:
            sheet.set_column(hidden, options={"hidden": True})
    return path


def test_a_hidden_column_is_not_ranked_unless_kept(refusal, read, tmp_path):
    book = workbook(tmp_path / "b.xlsx", [["question", "a", "calc", "b"], ["q", 0.9, 0.01, 0.4]], hidden="D:D")
    assert "'calc' could be a forecaster or a hidden" in refusal(book)
    assert read(book, ignore="calc").forecasters == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "chance"),
    [((1, "0%"), 1), ((1, "0.0%"), 1), ((0.335, "0%"), 0.335), (1, 0.01), ((1, '0"%"'), 0.01), ((1, "0\\%"), 0.01)],
)
def test_a_workbooks_cell_means_what_it_shows(cell, chance, read, tmp_path):
    book = workbook(tmp_path / "b.xlsx", [["question", "a", "b", "c", "d"], ["q", 90, 40, 70, cell]])
    assert read(book, kind="probability").forecasts.tolist() == [0.9, 0.4, 0.7, chance]


def test_a_bare_one_among_percent_signs_is_refused(refusal, read, cli):
    sheet = "question,a,b\nq1,90%,1\nq2,20%,5%\n"
    assert "line 2: the probability '1' could be 1% or 100%" in refusal(sheet)
    assert [read(sheet, scale=scale).forecasts[1] for scale in ("percent", "fraction")] == [0.01, 1]
    assert read(sheet + "q3,5%,0.5\n").forecasts[1] == 1
    assert read(CHOICES + "q,a,x,90%\nq,a,y,10%\nq,b,x,1\n").forecasts.tolist() == [0.9, 0.1, 1, 0]
    assert "1% or 100%" in cli("bet", "--entry", "al", "80%", 10, "--entry", "bo", 1, 20).err


def timed(header, early="2026-03-01", late="2026-03-09"):
    return f"question,forecaster,probability,{header}\nq1,a,0.6,{early}\nq1,b,1,{late}\n"


@pytest.mark.parametrize("header", ["Submitted on", "Date submitted", "Completion time", "Last updated"])
def test_the_usual_names_for_a_time_keep_out_late_forecasts(header, read):
    assert read(timed(header), CLOSING).forecasters == ["a"]


@pytest.mark.parametrize("header", ["Closing time", "Cutoff", "Due", "End date"])
def test_the_usual_names_for_a_deadline_keep_out_late_forecasts(header, read):
    assert read(timed("time"), CLOSING.replace("closed_at", header)).forecasters == ["a"]


def test_a_deadline_may_outlast_its_question_and_a_cutoff_may_be_a_threshold(read):
    assert read(timed("time"), "question,outcome,due,resolved_at\nq1,1,2026-04-01,2026-03-05\n").forecasters == ["a"]
    assert read(timed("time"), "question,outcome,cutoff\nq1,1,100\n").forecasters == ["a", "b"]


def test_unused_dates_are_refused_where_they_could_make_a_forecast_late(refusal, read):
    assert "--time-column 'Logged'" in refusal(timed("Logged"), CLOSING)
    assert "--time-column 'Logged'" in refusal("Logged,name,q1\n1 Mar 2026,a,0.6\n9 Mar 2026,b,1\n", CLOSING)
    assert "--closed-column 'Kick-off'" in refusal(timed("time"), CLOSING.replace("closed_at", "Kick-off"))
    harmless = [
        read(timed("Logged"), CLOSING, ignore="Logged"),
        read(timed("Logged"), OUTCOMES),
        read(timed("asked_at", "2026-03-09"), CLOSING),
        read(timed("comment", "May 5 decides it", "sure"), CLOSING),
        read(timed("match day", "2026-03-09"), CLOSING),
        read(timed("time"), CLOSING.replace("closed_at", "created")),
    ]
    assert [panel.forecasters for panel in harmless] == [["a", "b"]] * len(harmless)


@pytest.mark.parametrize(
    ("header", "early", "late"),
    [
        ("Time (UTC-5)", "2026-03-04 19:00", "2026-03-04 19:01"),
        ("Time (EST)", "4 Mar 2026 7:00 pm", "5 Mar 2026"),
        ("Time [GMT+5:30]", "2026-03-05 05:30", "2026-03-05T00:01Z"),
        ("Time (UTC-6)", "46085.75", "46085.76"),
        ("date,time", "46086,0:00", "46086,0:01"),
        ("date,time", "2026-03-05,00:00", "2026-03-05,0:01"),
        ("Time (PST),Date", "4:00 PM,04.03.2026", "4:01 PM,04.03.2026"),
        ("Submission date,Submission time", "2026-03-04,", "2026-03-05,00:00:01"),
    ],
)
def test_a_time_takes_its_date_and_zone_from_wherever_they_are(header, early, late, read):
    assert read(timed(header, early, late), CLOSING, deadline_day="start").forecasters == ["a"]


def test_typed_dates_and_times_are_joined(read, tmp_path):
    head, day = ["question", "forecaster", "probability", "date", "time"], date(2026, 3, 5)
    rows = [["q1", "a", 0.6, day, time(0)], ["q1", "b", 1.0, day, time(0, 1)]]
    styled = [[*row[:3], (day, "dd/mm/yyyy"), (row[4], "hh:mm")] for row in rows]
    zoned = pl.DataFrame(rows, head, orient="row").drop("date", "time")
    zoned = zoned.with_columns(pl.Series("time (EST)", [datetime(2026, 3, 4, 19), datetime(2026, 3, 4, 20)]))
    for source in (pl.DataFrame(rows, head, orient="row"), workbook(tmp_path / "b.xlsx", [head, *styled]), zoned):
        assert read(source, CLOSING, deadline_day="start").forecasters == ["a"]


@pytest.mark.parametrize("header", ["Time (ET)", "Time (Europe/London)"])
def test_a_headers_zone_without_a_fixed_offset_is_refused(header, refusal):
    assert "as in (UTC-5)" in refusal(timed(header), CLOSING)


@pytest.mark.parametrize("headers", ["answer,probability", "pick,probability", "prediction,confidence"])
@pytest.mark.parametrize("words", [("yes", "no"), (1, 0)])
def test_confidence_in_a_pick_is_not_the_chance_of_yes(headers, words, refusal, read):
    rows = f"question,name,{headers}\nq1,a,{words[0]},0.9\nq1,b,{words[1]},0.6\n"
    assert "could be the chance of yes or" in refusal(rows, OUTCOMES)
    assert read(rows, OUTCOMES, probability_column=headers.split(",")[1]).forecasts.tolist() == [0.9, 0.6]


@pytest.mark.parametrize(("header", "last"), [("prediction", "yes"), ("answer", "no"), ("answer", "Paris")])
def test_a_rounded_forecast_or_an_answer_key_beside_the_probability_passes(header, last, read):
    rows = f"question,name,probability,{header}\nq1,a,0.9,yes\nq2,a,0.2,no\nq2,b,0.6,{last}\n"
    assert read(rows, OUTCOMES).forecasts.tolist() == [0.9, 0.2, 0.6]


@pytest.mark.parametrize(("header", "chance"), [("Probability (No)", 0.9), ("P(no)", 0.9), ("Prob (yes/no)", 0.1)])
def test_the_chance_of_no_is_turned_round(header, chance, read):
    assert read(f"question,name,{header}\nq1,a,10%\n").forecasts.tolist() == [chance]


def test_a_later_outcome_never_informs_a_question_that_closed_earlier(read):
    rows = "question,a,b,outcome,closed_at,weight\n"
    june, january = "june,0.9,0.1,1,2026-06-01,1\n", "jan,0.8,0.2,1,2026-01-01,0.5\ntie,0.7,0.4,0,2026-01-01,1\n"
    results = [truthcast.run(read(rows + order), pool="linear") for order in (june + january, january + june)]
    assert results[0].consensus == results[1].consensus
    assert results[0].weights.tolist() == results[1].weights.tolist()


def test_of_two_columns_of_times_the_forecasts_own_is_taken_or_the_user_is_asked(read, refusal):
    rows = "question,forecaster,probability,created_at,{}\nq1,a,0.6,2026-03-01,2026-03-02\nq1,b,1,{},2026-03-09\n"
    assert read(rows.format("updated_at", "2026-03-01"), CLOSING).forecasters == ["a"]
    for header, created in [("updated_at", "2026-03-02"), ("Logged", "2026-03-02"), ("Logged", "2026-03-01")]:
        assert f"'created_at', '{header}' could each be the time" in refusal(rows.format(header, created), CLOSING)


GRID = np.array([[0.9, 0.4], [0.2, 0.6]])
NAMED, NUMBERED = pd.DataFrame(GRID, ["rain", "snow"], ["a", "b"]), pd.DataFrame(GRID, columns=["a", "b"])
LONG = pd.DataFrame({"question": [1, 1, 2, 2], "forecaster": list("abab"), "probability": GRID.ravel()})


@pytest.mark.parametrize(
    ("forecasts", "outcomes"),
    [
        (NAMED, [1, 0]),
        (NAMED, np.array([True, False])),
        (NAMED, pd.Series([1, 0])),
        (NAMED, pd.Series({"snow": 0, "rain": 1})),
        (NUMBERED, ("yes", "no")),
        (NUMBERED.iloc[::-1], pd.Series([1, 0])),
        (NUMBERED.iloc[::-1].rename_axis("question"), pd.Series([1, 0])),
        (NUMBERED.set_axis([101, 102]), pd.Series({102: 0, 101: 1})),
        (pl.DataFrame(GRID, ["a", "b"], orient="row"), pl.Series([1, 0])),
        (LONG.pivot(index="question", columns="forecaster", values="probability"), pd.Series({2: 0, 1: 1})),
        (LONG, pd.Series({2: 0, 1: 1})),
    ],
)
def test_a_vector_of_outcomes_goes_by_position_and_a_series_by_label(forecasts, outcomes, read, contents):
    found = sorted(contents(read(forecasts, outcomes)).values(), key=lambda question: question[0])
    assert found == [(0, {"a": 0.2, "b": 0.6}), (1, {"a": 0.9, "b": 0.4})]


def test_a_frames_index_names_its_questions(read):
    assert read(NUMBERED.set_axis([102, 101]), [1, 0]).questions == [102, 101]


def test_outcomes_that_cannot_be_lined_up_are_refused(refusal):
    assert "2 rows, but there are 3 outcomes" in refusal(NAMED, [1, 0, 1])
    assert "a row per question" in refusal(LONG, pd.Series([1, 0]))


@pytest.mark.parametrize(("won", "lost"), [("red", "blue"), ("0", "1"), ("No", "Yes")])
def test_an_outcome_may_be_a_mark_beside_each_option(won, lost, read, contents):
    expected = {"q": (won, {"a": {won: 0.75, lost: 0.25}})}
    long = f"question,forecaster,option,probability,outcome\nq,a,{lost},0.25,0\nq,a,{won},0.75,1\n"
    assert contents(read(long)) == expected
    assert contents(read(f"question,option,a,outcome\nq,{won},0.75,TRUE\nq,{lost},0.25,FALSE\n")) == expected
    assert contents(read(long, f"question,option,outcome\nq,{lost},no\nq,{won},yes\n")) == expected


def test_two_options_cannot_both_have_happened(refusal):
    message = refusal("question,option,a,outcome\nq,red,0.5,1\nq,blue,0.5,1\n")
    assert "line 3" in message and "Put 1 beside the one option" in message


def test_our_own_csv_reads_back_as_it_was_written(read, cli, save, tmp_path):
    names = ["-5C or less", "=1+1", "'=quoted", "a;@b", "'tis", "＋x"]
    assert set(read(to_csv(pl.DataFrame({"question": names, "user": "a", "prob": 0.5}))).questions) == set(names)
    assert set(read(to_csv(pl.DataFrame({"question": ["q"], **dict.fromkeys(names, 0.5)}))).forecasters) == set(names)
    table = save(to_csv(pl.DataFrame({"question": names, "consensus": 0.5})), "questions.csv")
    drawn = cli("performative", "randomise", table, "--out", tmp_path / "trial.csv", "--json").json
    assert [row["question"] for row in drawn["questions"]] == names


def test_a_forms_other_questions_are_not_forecasts(read):
    form = "Timestamp,Email,Name,Age,q1,q2,q3,Comments\n3/14/26 9:00,a@example.org,Ann,34,0.7,0.2,0.5,5\n"
    panel = read(form + "3/14/26 9:05,b@example.org,Bob,51,0.4,0.3,0.1,hard\n,,,,,,,so-so\n", OUTCOMES)
    assert (panel.questions, panel.forecasters) == (["q1", "q2", "q3"], ["Ann", "Bob"])


@pytest.mark.parametrize("headers", ["Jan,Feb", "2025,2026", "3/14,3/15", "Week 1,Week 2", "2026-03-01,2026-03-02"])
def test_columns_of_dates_are_not_forecasters(headers, refusal, read):
    assert "look like dates" in refusal(f"question,{headers}\nq1,0.4,0.5\n")
    assert read("question,Marco 1,Julia 2,May\nq1,0.4,0.5,0.2\n").sizes.tolist() == [3]


def test_a_scheduled_close_alone_keeps_late_forecasts_out(read):
    forecasts = "question,forecaster,probability,time\nq1,a,0.6,2026-03-01\nq1,b,1,2026-03-09\n"
    panel = read(forecasts, "question,outcome,scheduled_close_at,resolved_at\nq1,yes,2026-03-05,2026-03-10\n")
    assert panel.forecasters == ["a"]


def test_a_deadline_beside_the_forecasts_is_not_passed_over(refusal):
    forecasts = "question,forecaster,probability,time,deadline\nq1,a,1,2026-03-09,2026-03-05\n"
    assert "'deadline' looks like a deadline" in refusal(forecasts, OUTCOMES)


def test_a_decimal_comma_that_spills_into_the_comments_is_refused(refusal, read):
    header = "question,forecaster,probability,comment\nq1,a,0,sure\n"
    assert "line 3: 0,9 could be" in refusal(header + "q1,b,0,9\n", OUTCOMES)
    assert read(header + "q1,b,0.9,9\n", OUTCOMES).forecasts.tolist() == [0, 0.9]
