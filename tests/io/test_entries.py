"""A contest that comes in several files or sheets loses nobody, and gains nobody."""

import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

OUTCOMES = "question,outcome\na,yes\nb,no\n"
ENTRY = "question,probability\na,0.8\nb,0.3\n"
LONG = "question,forecaster,probability\na,{},0.8\n"


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(text.splitlines()):
                sheet.write_row(number, 0, line.split(","))
    return path


def test_a_workbook_is_named_for_its_file_unless_it_holds_several_entries(save, read, tmp_path):
    folder = save(ENTRY, "entries [2026]/Cy.csv").parent
    workbook(folder / "Ann.xlsx", Sheet1=ENTRY)
    workbook(folder / "Bob.xlsx", Sheet1=ENTRY, Sheet2="")
    panel = read(folder, OUTCOMES)
    assert (panel.forecasters, panel.notes) == (["Ann", "Bob", "Cy"], ())
    assert read(workbook(tmp_path / "all.xlsx", Ann=ENTRY, Bob=ENTRY), OUTCOMES).forecasters == ["Ann", "Bob"]


def test_an_archives_subfolder_is_no_part_of_a_whole_table_above_it(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "contest.zip", "w") as archive:
        archive.writestr("forecasts.csv", LONG.format("ann"))
        archive.writestr("old/test.csv", LONG.format("zed"))
    panel = read(tmp_path / "contest.zip", OUTCOMES)
    assert (panel.forecasters, panel.notes[0]) == (["ann"], "Not read: 'test.csv'.")


def test_a_blank_template_does_not_hide_the_entries_below_it(save, read):
    for who in ("ann", "bob"):
        save(ENTRY, f"entries/{who}/entry.csv")
    assert read(save("question,probability\na,\nb,\n", "entries/template.csv").parent, OUTCOMES).forecasters == [
        "ann",
        "bob",
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cy", ENTRY.replace("probability", "prob"), "some rows fill 'probability' and others 'prob'"),
        ("solution", "question,probability\na,1\nb,0\n", "entry 'solution' could be a forecaster or a copy"),
    ],
)
def test_an_odd_entry_is_refused(name, text, message, save, refusal):
    for who in ("ann", "bob"):
        save(ENTRY, f"entries/{who}.csv")
    assert message in refusal(save(text, f"entries/{name}.csv").parent, OUTCOMES)


def test_a_point_among_semicolons_is_as_doubtful_in_a_folder_as_in_a_file(save, refusal):
    save("question;value\na;950\n", "entries/ann.csv")
    assert "--decimal-mark" in refusal(save("question;value\na;1.250\n", "entries/bob.csv").parent)


def test_deadlines_on_a_third_sheet_are_not_passed_over(refusal, tmp_path):
    timed, deadlines = "question,user,prob,time\na,ann,1,2026-03-09", "question,deadline\na,2026-03-05"
    book = workbook(tmp_path / "b.xlsx", Forecasts=timed, Questions=deadlines, Outcomes=OUTCOMES)
    assert "[Questions] seems to hold deadlines" in refusal(book)


def test_a_leaderboard_is_neither_the_contest_nor_a_forecaster(read, refusal, tmp_path):
    wide = "question,Ann,Bob,outcome{}\na,0.9,0.6,yes{}\nb,0.2,0.45,no{}\nc,0.7,0.4,yes\n"
    book = workbook(tmp_path / "b.xlsx", One=wide.format("", "", ""), Two="Name,Score,Rank\nAnn,0.9,1\nBob,0.6,2")
    assert read(book).forecasters == ["Ann", "Bob"]
    beside = wide.format(",,Standings,Accuracy", ",,Ann,0.935", ",,Bob,0.71")
    assert "'Standings', 'Accuracy' look like a table of standings" in refusal(beside)
    assert read(beside, ignore=["Standings", "Accuracy"]).forecasters == ["Ann", "Bob"]


def test_a_wide_sheets_footer_may_be_ignored(read):
    assert read("question,Ann,Bob\na,0.9,0.6\nRank,1,2\n", OUTCOMES, ignore="Rank").sizes.tolist() == [2, 0]


def test_a_forecaster_whose_cells_are_all_errors_does_not_vanish(refusal):
    assert "'#REF!' is not a number" in refusal("question,Ann,Bob\na,#REF!,0.6\nb,#REF!,0.4\n", OUTCOMES)


def test_a_forms_row_of_outcomes_is_named_as_such(refusal):
    assert "need a table of their own" in refusal("Name,a,b,c\nann,0.9,0.2,0.6\nOutcome,1,0,1\n")


@pytest.mark.parametrize("questions", [["snow", "rain"], [102, 101]])
def test_a_sorted_frame_keeps_the_outcomes_that_came_from_it(questions, read, contents):
    frame = pd.DataFrame({"question": questions, "ann": [0.2, 0.9], "outcome": [0, 1]})
    forecasts = frame.drop(columns="outcome").sort_values("question")
    assert list(contents(read(forecasts, frame["outcome"])).values()) == [(1, {"ann": 0.9}), (0, {"ann": 0.2})]


def test_a_ladder_of_skill_and_a_forecaster_of_rare_events_are_forecasters(read):
    best = pl.Series([0.95, 0.8, 0.75, 0.9, 0.65, 0.85, 0.7, 0.6])
    ladder = pl.DataFrame({"question": list("abcdefgh"), "x": best, "w": best - 0.15, "z": best - 0.3, "outcome": 1})
    assert (read(ladder).forecasters, read(ladder).notes) == (["w", "x", "z"], ())
    assert read("question,Ann,Bob,outcome\na,10,30,no\nb,5,60,no\nc,10,90,no\n").forecasters == ["Ann", "Bob"]
