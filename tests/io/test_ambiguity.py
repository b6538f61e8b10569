"""A column that was left over, and would change who is paid, is asked about. Its harmless lookalikes pass."""

import pytest

OUTCOMES = "question,outcome\na,yes\nb,no\n"
TIMED = "question,forecaster,probability,{}\na,ann,0.8,{}\na,bob,0.99,{}\n"
EARLY_AND_LATE = TIMED.format("time", "2026-03-04", "2026-03-07")


def form(header, *rows):
    lines = (f"2026-03-0{day} 10:00,{row}\n" for day, row in enumerate(rows, 1))
    return f"Timestamp,{header}\n" + "".join(lines)


@pytest.mark.parametrize(
    ("header", "first", "second", "right"),
    [
        ("Student,Team", "Ann,red", "Joe,red", "Student"),
        ("Name,Email Address", "Sam,a@example.org", "Sam,b@example.org", "Email Address"),
        ("Name,Student number", "Sam,1041", "Sam,1187", "Student number"),
        ("Wer,Model", "Ann,arima", "Joe,arima", "Wer"),
        ("Email,Name2", "anonymous,Ann", "anonymous,Bob", "Name2"),
    ],
)
def test_someone_elses_forecast_is_not_a_revision(header, first, second, right, refusal, read):
    rows = form(f"{header},a,b", f"{first},80,30", f"{second},40,60")
    assert f"--forecaster-column {right!r}" in refusal(rows, OUTCOMES)
    assert len(read(rows, OUTCOMES, forecaster_column=right).forecasters) == 2


def test_teams_are_not_paid_where_people_fit_as_well(refusal):
    rows = "a,ann,0.8,red\na,bob,0.4,blue\nb,cy,0.3,red\nb,bob,0.6,blue\nc,ann,0.7,red\nc,cy,0.5,blue\n"
    assert "'Team', 'Nombre' could each be the forecaster" in refusal("question,Nombre,probability,Team\n" + rows)


def test_a_second_response_with_its_own_id_and_comment_is_a_revision(read):
    rows = form("ID,Name,Email,Comments,a,b", "1,Sam,a@example.org,hard,80,30", "2,Sam,a@example.org,oops,40,60")
    assert read(rows, OUTCOMES).forecasts.tolist() == [0.4, 0.6]


def test_times_do_not_turn_columns_of_quantiles_or_options_into_forecasters(read, refusal):
    quantiles = form("question,Name,p10,p90", "a,ann,60,80", "a,bob,40,95")
    assert read(quantiles, "question,outcome\na,75\n").forecasters == ["ann", "bob"]
    options = form("question,{},Home,Away", "a,501,60,40", "a,502,45,55")
    assert read(options.format("expert"), "question,outcome\na,Home\n").forecasters == ["501", "502"]
    tries = form("question,Student,First try,Second try", "a,ann,60,70", "a,bob,45,30")
    assert "differ in 'Student'" in refusal(tries, OUTCOMES)


def test_an_id_on_each_row_is_not_the_question(refusal):
    rows = "id,Frage,forecaster,probability,outcome\n1,a,ann,0.8,1\n2,a,bob,0.4,1\n"
    assert "There is no question column" in refusal(rows)


def test_a_column_in_both_tables_may_be_part_of_the_question(refusal):
    rows = form("question,city,user,prob", *(f"rain,{city},{who},0.9" for city in ("Oslo", "Rome") for who in "ab"))
    assert "differ in 'city'" in refusal(rows, "question,city,outcome\nrain,Oslo,yes\n")


@pytest.mark.parametrize(
    "cells",
    [("1772616600", "1772916600"), ("46085.4", "46088.4"), ("20260304", "20260307"), ("4. März 2026", "7. März 2026")],
)
def test_a_time_under_an_unknown_header_is_seen_in_any_spelling(cells, refusal):
    closing = "question,outcome,deadline\na,yes,2026-03-05 18:00\n"
    assert "--time-column 'Sent'" in refusal(TIMED.format("Sent", *cells), closing)


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Start time", "2026-03-05 18:00"), ("Kickoff", "46086.75"), ("Frist,end_date", "2026-03-05 18:00,2026-03-09")],
)
def test_a_deadline_under_an_unknown_header_is_seen(header, cells, refusal, read):
    outcomes, name = f"question,outcome,{header}\na,yes,{cells}\n", header.split(",")[0]
    assert f"--closed-column {name!r}" in refusal(EARLY_AND_LATE, outcomes)
    assert read(EARLY_AND_LATE, outcomes, closed_column=name).forecasters == ["ann"]


def test_a_start_before_every_forecast_is_no_deadline(read):
    assert read(EARLY_AND_LATE, "question,outcome,Start\na,yes,2026-03-01\n").forecasters == ["ann", "bob"]


def test_a_later_date_is_no_rival_to_a_deadline(read):
    assert read(EARLY_AND_LATE, "question,outcome,Due,Match\na,yes,2026-03-05,2026-03-09\n").forecasters == ["ann"]


def test_dates_beside_the_forecasts_that_could_make_one_late_are_seen(refusal):
    rows = TIMED.format("time,Kickoff", "2026-03-04,2026-03-05", "2026-03-07,2026-03-05")
    assert "'Kickoff' looks like a deadline" in refusal(rows, OUTCOMES)
    wide = "question,ann,ann time,bob,bob time,outcome,deadline\na,0.8,2026-03-04,0.99,2026-03-07,yes,2026-03-05\n"
    assert "'ann time', 'bob time' could be the time" in refusal(wide)


def test_a_headers_zone_needs_no_brackets(read, refusal):
    rows, closing = (
        TIMED.format("time", "2026-03-05 16:30", "2026-03-05 17:30"),
        "question,outcome,{}\na,1,2026-03-05 18:00",
    )
    assert read(rows, closing.format("Deadline CET"), closed_column="Deadline CET").forecasters == ["ann"]
    assert "--utc-offset" in refusal(rows, closing.format("Deadline (Berlin time)"))


@pytest.mark.parametrize("picks", [("yes", "no", "no", "unsure"), ("over", "under", "under", "over")])
def test_confidence_in_any_pick_is_not_the_chance_of_yes(picks, refusal):
    rows = "question,forecaster,Pick,Confidence\na,ann,{},80\na,bob,{},90\nb,ann,{},70\nb,bob,{},50\n".format(*picks)
    assert "the chance that the 'Pick' is right" in refusal(rows, OUTCOMES)


def test_confidence_beside_another_column_of_chances_is_not_taken_for_the_forecast(refusal, read):
    rows = "question,forecaster,{},Confidence\na,ann,0.8,50\na,bob,{},90\n"
    assert "'Confidence', 'Guess' could each be the probability" in refusal(rows.format("Guess", 0.4), OUTCOMES)
    assert read(rows.format("Market", 0.8), OUTCOMES).forecasts.tolist() == [0.5, 0.9]


@pytest.mark.parametrize(
    ("header", "done", "waiting"),
    [("status", "resolved", "open"), ("State", "closed", "void"), ("resolved", "TRUE", "FALSE")],
)
def test_an_outcome_that_its_status_contradicts_is_refused(header, done, waiting, refusal, read):
    rows, outcomes = "question,ann\na,0.8\nb,0.3\n", f"question,outcome,{header}\na,1,{done}\nb,{{}},{waiting}\n"
    assert f"though its {header!r} says {waiting!r}" in refusal(rows, outcomes.format(0))
    assert read(rows, outcomes.format("")).outcomes[0] == 1


def test_a_flag_for_a_kind_of_state_is_no_status(read):
    assert read("question,ann\na,0.8\n", "question,outcome,Swing state\na,1,no\n").outcomes.tolist() == [1]


def test_every_column_that_could_be_the_outcome_is_offered(refusal):
    rows = "question,forecaster,probability,Done,Ergebnis\na,x,0.8,yes,1\nb,x,0.3,yes,0\nc,x,0.5,no,\n"
    assert "--outcome-column 'Done' or --outcome-column 'Ergebnis'" in refusal(rows)


def test_a_small_number_does_not_pass_for_an_option(refusal):
    rows = "question,forecaster,Home,Away,Week,outcome\na,ann,70,30,1,Home\nb,ann,20,80,2,Away\n"
    assert "sum to 1 without 'Week'" in refusal(rows)


def test_a_column_that_counts_weeks_is_not_a_forecaster(refusal):
    assert "--ignore 'Week'" in refusal("question,Ann,Bob,Week,outcome\na,80,40,11,yes\nb,30,60,11,no\n")


def test_a_forms_question_may_be_called_like_a_role(read):
    assert read("Name,Time,b\nann,0.1,0.4\n", "question,outcome\nTime,1\nb,0\n").sizes.tolist() == [1, 1]


def test_percentiles_below_one_are_fractions(read):
    assert read("question,forecaster,percentile,value\nq,a,0.1,5\nq,a,0.9,8\n").kinds[0].levels == (0.1, 0.9)


def test_naming_the_only_column_of_values_for_another_role_is_refused(refusal):
    assert "no probability column" in refusal("question,forecaster,value\na,ann,70\n", question_column="value")


def test_no_entry_in_a_folder_is_passed_over_unseen(save, read, refusal):
    for name in ("ann.csv", "bob.csv", "cy/forecasts.csv", "di.numbers"):
        folder = save("question,probability\na,0.8\nb,0.3\n", f"entries/{name}").parent
    assert read(folder, OUTCOMES).notes[0] == "Not read: 'cy', 'di.numbers'."
    save("Frage,Tipp\na,0.8\n", "entries/ed.csv")
    assert "ed.csv could hold forecasts too" in refusal(folder, OUTCOMES)


@pytest.mark.parametrize("name", ["ann (1)", "ann - Copy", "ann copy 2", "Copy of ann", "ann_final"])
def test_a_file_that_was_saved_twice_is_not_paid_twice(name, save, refusal):
    for who in ("ann", "bob", name):
        folder = save("question,probability\na,0.8\n", f"entries/{who}.csv").parent
    assert "another version of 'ann'" in refusal(folder, OUTCOMES)


def test_a_files_name_and_a_column_may_both_fit_the_forecaster(save, refusal):
    for who, models in [("ann", ("arima", "ets")), ("bob", ("ets", "gut"))]:
        path = save("question,probability,model\na,0.8,{}\nb,0.3,{}\n".format(*models), f"entries/{who}.csv")
    assert "'model', 'name in path 1' could each be the forecaster" in refusal(path.parent, OUTCOMES)
