"""Where the headers say little, the values either settle a role or are named in the refusal."""

import pytest

OUTCOMES = "question,outcome\nq1,yes\nq2,no\n"
ROWS = "q1,ann,0.9,yes\nq1,bob,0.4,yes\nq2,ann,0.2,no\nq2,bob,0.6,no\n"


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("race,pundit,p_win,actual", {"forecaster_column": "pundit", "probability_column": "p_win"}),
        (
            "Frage,Name,Wahrscheinlichkeit,Outcome",
            {"forecaster_column": "Name", "probability_column": "Wahrscheinlichkeit"},
        ),
        ("question,user,guess,outcome", {"probability_column": "guess"}),
        ("question,user,prob,Resolved", {"outcome_column": "Resolved"}),
    ],
)
def test_a_refusal_offers_the_columns_whose_values_fit(header, options, refusal, read):
    message = refusal(f"{header}\n{ROWS}")
    assert all(f"--{option.replace('_', '-')} {name!r}" in message for option, name in options.items())
    assert read(f"{header}\n{ROWS}", **options).outcomes.tolist() == [1, 0]


@pytest.mark.parametrize("header", ["Answer", "What happened?", "label"])
def test_a_weak_header_over_yes_and_no_is_the_outcome(header, read):
    panel = read(f"question,Ann,Bob,{header}\nq1,90,40,1\nq2,20,60,0\n")
    assert (panel.forecasters, panel.outcomes.tolist()) == (["Ann", "Bob"], [1, 0])


def test_options_may_be_called_like_roles(read):
    assert read("question,forecaster,p,q,r\nq1,a,0.6,0.2,0.2\n", "question,outcome\nq1,r\n").options[0] == tuple("pqr")


def test_unknown_headers_over_times_and_deadlines_do_not_let_a_late_forecast_in(refusal, read):
    rows = "question,forecaster,probability,outcome,Datum,Frist\n"
    rows += "q1,a,0.6,1,1.3.2026,10.3.2026\nq1,b,1,1,25.3.2026,10.3.2026\n"
    assert "--time-column 'Datum'" in refusal(rows)
    assert "--closed-column 'Frist'" in refusal(rows, time_column="Datum")
    assert read(rows, time_column="Datum", closed_column="Frist").forecasters == ["a"]


def test_the_times_settle_the_order_of_the_deadline_beside_them(read):
    rows = "question,forecaster,probability,time,deadline\nq1,a,0.6,1/3/2026,10/3/2026\nq1,b,1,25/3/2026,10/3/2026\n"
    assert read(rows).forecasters == ["a"]


def test_a_question_under_a_blank_corner_is_not_the_header(read):
    assert read(",Ann,Bob,Outcome\nMatch,0.9,0.4,1\nRain,0.2,0.6,0\n").questions == ["Match", "Rain"]


def test_a_first_column_that_cannot_hold_forecasts_names_the_questions(read, refusal):
    assert read("Race,Ann,Bob,Outcome\n7,0.9,0.4,1\n101,0.2,0.6,0\n").questions == ["7", "101"]
    assert "no question column" in refusal("Cy,Ann,Bob,Outcome\n700,900,400,650\n510,200,600,300\n")


def test_amounts_too_large_for_percentages_need_no_option(read):
    panel = read("Item,Ann,Bob,Actual,low,high\nsales,900,400,650,0,2000\ncosts,200,600,300,0,1000\n")
    assert (panel.forecasters, panel.happened.tolist(), panel.kinds[0].high) == (["Ann", "Bob"], [650, 300], 2000)


def test_values_that_could_be_percentages_beside_ones_and_zeros_are_not_amounts(refusal):
    assert "--kind probability" in refusal("question,forecaster,value,outcome\nq1,a,90,1\nq2,a,20,0\n")


def test_a_json_record_may_hold_one_persons_forecasts(read):
    assert read('[{"name": "a", "forecasts": {"q1": 0.9, "q2": 0.2}}]', OUTCOMES).forecasts.tolist() == [0.9, 0.2]


def test_a_folder_of_tables_under_one_header_is_one_table(save, read):
    for who in "ab":
        path = save(f"question,model,prob\nq1,{who},0.9\n", f"models/{who}1.csv")
    assert read(path.parent, OUTCOMES).forecasters == ["a", "b"]
    save("question,model,prob\nq1,c,0.9\n", "models/forecasts.csv")
    assert read(path.parent, OUTCOMES).forecasters == ["c"]


def test_a_column_for_the_chance_of_no_is_not_one_more_forecaster(refusal, read):
    sheet = "question,Ann,Ann_no,Bob,outcome\nq1,90,10,50,1\nq2,25,75,60,0\nq3,65,35,20,1\n"
    assert "'Ann_no' could be a forecaster or the opposite of 'Ann'" in refusal(sheet)
    assert read(sheet.replace("Ann_no", "Cy")).forecasters == ["Ann", "Bob", "Cy"]
