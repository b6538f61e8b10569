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


def test_y_in_a_long_table_is_the_outcome_of_any_kind(read):
    assert read("question,user,option,prob,y\nq,a,red,0.3,blue\nq,a,blue,0.7,blue\n").outcomes.tolist() == [1]
    assert read("question,user,value,y\nq,a,72,75\n").happened.tolist() == [75]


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


def test_an_open_question_that_could_be_an_amount_is_pointed_out(read):
    rows = "question,forecaster,forecast\nq1,a,90\nq2,a,20\nRevenue,a,72\n"
    assert "in percent, like the resolved questions: 'Revenue'" in read(rows, OUTCOMES).notes[-1]
    for settled in (read(rows, OUTCOMES, kind="probability"), read(rows.replace("forecast\n", "chance\n"), OUTCOMES)):
        assert "in percent" not in " ".join(settled.notes)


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


REPEATS = {
    "a second part of the question": (
        "city,question,user,prob,time,outcome\n"
        + "".join(
            f"{city},Rain,{who},0.{day},2026-03-0{day},1\n" for day, city in [(1, "Hull"), (2, "York")] for who in "ab"
        ),
        "'city'",
        {"question_column": ["city", "question"]},
        [2, 2],
    ),
    "an option": (
        "question,model,candidate,prob\nq,a,Lee,0.7\nq,a,Kim,0.3\n",
        "'candidate'",
        {"option_column": "candidate"},
        [1],
    ),
    "a wide sheet's two keys": (
        "office,state,Ann,Bob\nSenate,AK,0.1,0.2\nSenate,NY,0.9,0.7\n",
        "'state'",
        {"question_column": ["office", "state"]},
        [2, 2],
    ),
}


@pytest.mark.parametrize(("rows", "name", "options", "sizes"), REPEATS.values(), ids=REPEATS)
def test_rows_that_repeat_their_keys_name_the_column_that_tells_them_apart(rows, name, options, sizes, refusal, read):
    assert f"and differ in {name}" in refusal(rows)
    assert read(rows, **options).sizes.tolist() == sizes


def test_revisions_with_their_own_comments_are_revisions(read):
    rows = "".join(f"q,{who},0.{day},2026-03-0{day},{who} on day {day}\n" for day in (1, 2) for who in "ab")
    assert read("question,user,prob,time,why\n" + rows).forecasts.tolist() == [0.2, 0.2]


@pytest.mark.parametrize("rows", ["q1,70,40\nq2,20,60\n", "q1,ann,0.9\nq2,ann,0.2\n"])
def test_a_file_with_no_header_is_refused_as_such(rows, refusal):
    assert "looks like data. Add a header" in refusal(rows, OUTCOMES)


def test_a_column_that_names_one_of_the_options_is_the_outcome_or_is_asked_about(read, refusal):
    rows = "id,model,cat,dog,label\n1,a,0.9,0.1,cat\n1,b,0.6,0.4,cat\n2,a,0.2,0.8,dog\n"
    assert read(rows).outcomes.tolist() == [0, 1]
    assert "--outcome-column 'animal'" in refusal(rows.replace("label", "animal"))


@pytest.mark.parametrize("header", ["1 - p", "prob_0", "chance against"])
def test_naming_the_probability_does_not_say_what_it_is_the_chance_of(header, refusal, read):
    rows = f"question,forecaster,{header}\nq1,a,0.1\n"
    assert "--chance-of no" in refusal(rows, probability_column=header)
    assert read(rows, probability_column=header, chance_of="no").forecasts.tolist() == [0.9]


def test_confidence_that_is_never_below_a_half_is_doubted_beside_any_yes_or_no(refusal):
    rows = "question,name,Tipp,confidence\nq1,a,yes,0.9\nq1,b,no,0.6\nq2,a,no,0.8\n"
    assert "the chance that the 'Tipp' is right" in refusal(rows, OUTCOMES)


def test_a_forms_questions_match_the_outcomes_in_any_letter_case(read):
    assert read("NAME,Q1,Q2\nann,90,20\n", OUTCOMES).questions == ["q1", "q2"]


def test_naming_the_question_columns_gives_them_no_other_role(read):
    rows = "forecast_date,target_end_date,user,prob\n2026-03-01,2026-03-08,a,0.9\n"
    assert read(rows, question_column=["forecast_date", "target_end_date"]).calendar is None


def test_a_question_called_total_counts_if_it_came_out_yes_or_no(read):
    sheet = "question,Ann,Bob,outcome\nWinner,0.9,0.4,no\nTotal,0.3,0.6,{}\n"
    assert read(sheet.format("yes")).questions == ["Winner", "Total"]
    assert read(sheet.format("1")).questions == ["Winner"]
