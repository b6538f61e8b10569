"""A layout is inferred, shown, saved and followed."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import truthcast
from truthcast import InputError, Layout

OUTCOMES = "question,outcome\nq1,yes\nq2,no\n"
SHEET = "Day,Ann,Bob,Dan,Notes,Happened\n13/03/2026,90,40,,wet,yes\n14/03/2026,20,60,,,no\n"
CONTESTS = {
    "wide": [SHEET],
    "long": ["Event,User,P(no),Sent at,Note\nq1,a,0.1,3/13/2026,x\nq1,b,0.4,3/14/2026,y\n", OUTCOMES],
    "form": ["Date,Time,Name,q1,q2\n2026-03-01,09:00,a,70,20\n2026-03-01,10:00,b,40,30\n", OUTCOMES],
    "several keys": [
        "office,state,user,prob\nP,AK,a,0.1\nS,AK,a,0.3\nP,NY,a,0.9\n",
        "state,office,winner\nAK,P,0\nAK,S,1\nNY,P,1\n",
    ],
    "quantiles": ["question,model,q0.1,q0.9,actual\nq,a,1,3,2\n"],
    "mixed": ["question,forecaster,forecast,outcome,kind\nq,a,0.4,yes,binary\nr,a,720,750,number\n"],
}


@pytest.mark.parametrize("texts", CONTESTS.values(), ids=CONTESTS)
def test_a_saved_layout_reads_as_the_inferred_one_did(texts, cli, save, tmp_path):
    files, saved = [save(text, f"{number}.csv") for number, text in enumerate(texts)], tmp_path / "layout.json"
    shown = cli("inspect", *files, "--save", saved, "--json").json
    assert (
        shown["layout"]
        == json.loads(saved.read_text())
        == cli("inspect", *files, "--layout", saved, "--json").json["layout"]
    )
    assert cli("run", *files, "--layout", saved, "--json").json == cli("run", *files, "--json").json


def test_inspect_shows_roles_scale_people_and_what_is_left_out(cli, save):
    out = " ".join(cli("inspect", save(SHEET + "Total,110,100,,,\n", "sheet.csv")).out.split())
    for part in ("Day question 13/03/2026", "Ann one forecaster 90, 20", "Happened outcome", "Scale: percent", "Bob 2"):
        assert part in out
    assert "2 yes/no questions and 2 forecasters" in out and "summaries of other rows: 'Total'" in out


def test_inspect_shows_how_dates_were_read_and_whose_forecasts_do_not_count(cli, save):
    form = save("Time (UTC-5),Name,q1\n13/03/26 20:00,Ann,90\n02/04/26 09:00,Dan,99\n", "form.csv")
    outcomes = save("question,outcome,deadline\nq1,yes,46101.75\n", "outcomes.csv")
    shown = cli("inspect", form, outcomes, "--json").json
    assert shown["absent"] == ["Dan"] and shown["dates"] == {
        "Time (UTC-5)": ["2026-03-14T01:00:00Z", "2026-04-02T14:00:00Z"],
        "deadline": ["2026-03-20T18:00:00Z"] * 2,
    }
    out = cli("inspect", form, outcomes).out
    assert "Dates in 'deadline', as read: 2026-03-20T18:00:00Z\n" in out and "Nothing counts from: 'Dan'" in out


def test_inspect_shows_the_columns_even_if_a_cell_is_bad(cli, save):
    sheet = save(SHEET.replace("60", "sixty"), "sheet.csv")
    result = cli("inspect", sheet)
    assert result.status == 2 and "one forecaster" in result.out and "line 3" in result.err
    assert "would write over" in cli("inspect", sheet, "--save", sheet).err


def test_an_edited_layout_is_final_and_options_override_it(save, tmp_path, read):
    document = truthcast.inspect(save(SHEET, "sheet.csv")).layout.to_dict()
    document["role"] |= {"Bob": "unused", "Notes": "group"}
    saved = save(json.dumps(document), "layout.json")
    panel = read(SHEET, layout=saved)
    assert (panel.forecasters, panel.columns["group"]) == (["Ann"], ["wet", None])
    assert read(SHEET, layout=saved, keep="Bob").forecasters == ["Ann", "Bob"]
    assert read(SHEET.replace("40,,", "40,55,"), layout=saved).forecasters == ["Ann", "Dan"]
    with pytest.raises(InputError, match="no column 'Happened' to be the outcome"):
        read(SHEET.replace("Happened", "Result"), layout=saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a layout"),
        ({"scael": "percent"}, "'scael'"),
        ({"scale": "permille"}, "'permille'"),
        ({"role": {"Ann": "forcasts"}}, "'forcasts'"),
        ({"utc_offset": "CET"}, "'CET'"),
    ],
)
def test_a_bad_layout_is_refused(change, message, save):
    with pytest.raises(InputError, match=message):
        Layout.load(save(json.dumps(Layout().to_dict() | change), "layout.json"))


def test_several_columns_may_name_a_question(read, refusal):
    rows = "office,state,user,prob,won\nP,AK,a,0.1,0\nS,AK,a,0.3,1\n"
    assert "--question-column" in refusal(rows, question_column="state", outcome_column="won")
    panel = read(rows, question_column=["state", "office"], outcome_column="won")
    assert (panel.questions, panel.columns["office"]) == (["P / AK", "S / AK"], ["P", "S"])
    assert read(*CONTESTS["several keys"]).outcomes.tolist() == [0, 1, 1]


def test_a_named_role_changes_no_other(read):
    rows = "question,forecaster,value,outcome,Points\nq,a,72,75,2\nr,a,1,2,1\n"
    panel = read(rows, role=["Points=weight"])
    assert (panel.kinds[0].name, panel.importance.tolist()) == ("number", [1, 0.5])


@pytest.mark.parametrize(
    "paths",
    [
        ("ann.csv", "ann.csv", "bob.csv", "bob.csv"),
        ("ann/data.csv", "ann/data.csv", "bob/data.csv", "bob/data.csv"),
        ("ann/1.csv", "ann/2.csv", "bob/1.csv", "bob/2.csv"),
        ("all/may/ann.csv", "all/june/ann.csv", "all/may/bob.csv", "all/june/bob.csv"),
        ("ann/1-ann.csv", "ann/2-ann.csv", "bob/1-bob.csv", "bob/2-bob.csv"),
    ],
)
def test_a_forecasters_name_may_come_from_the_path(paths, tmp_path, read, refusal, contents):
    for path, row in zip(paths, ["q1,0.9", "q2,0.2", "q1,0.4", "q2,0.6"], strict=True):
        file = tmp_path / "contest" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text((file.read_text() if file.exists() else "question,probability\n") + row + "\n")
    (tmp_path / "contest" / "outcomes.csv").write_text("question,outcome,weight\nq1,1,1\nq2,0,0.5\n")
    expected = {"q1": (1, {"ann": 0.9, "bob": 0.4}), "q2": (0, {"ann": 0.2, "bob": 0.6})}
    assert contents(read(tmp_path / "contest")) == expected
    file.write_text(file.read_text().replace("0.6", "high"))
    assert f"{file.stem}, line" in refusal(tmp_path / "contest")


def test_results_written_inside_a_folder_are_not_read_back(cli, save, tmp_path):
    save(SHEET, "sheet.csv")
    first = cli("run", tmp_path, "--out", tmp_path / "out", "--json").json
    assert cli("run", tmp_path, "--json").json == first


def test_a_refusal_lists_each_line_once(refusal):
    message = refusal("Timestamp,Name,q1,q2,q3\nsoon,a,high,low,0.5\nlater,b,0.5,0.5,0.5\n", OUTCOMES)
    assert message.count("line 2") == 1 and "'high'" in message and "'soon'" in message


def test_results_keep_a_frames_integer_labels():
    grid = pd.DataFrame(np.array([[0.9, 0.4], [0.2, 0.7]]), [102, 101], [7, 8])
    long = pl.DataFrame(
        {"question": [102, 102, 101], "forecaster": [7, 8, 7], "probability": 0.5, "outcome": [1, 1, 0]}
    )
    for result in (truthcast.run(grid, [1, 0]), truthcast.run(grid.assign(outcome=[1, 0])), truthcast.run(long)):
        assert not grid.assign(consensus=pd.Series(result.consensus))["consensus"].hasnans
        assert sorted(result.leaderboard["forecaster"]) == [7, 8]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2026-01-01", periods=2),
        pd.date_range("2026-01-01", periods=2, tz="Asia/Tokyo", name="date"),
        pd.period_range("2026-01", periods=2, freq="M"),
        pd.Index([0.5, 0.25]),
        pd.MultiIndex.from_tuples([("north", 1), ("north", 2)]),
        pd.MultiIndex.from_tuples([("north", 1), ("north", 2)], names=["region", "week"]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_the_consensus_lines_up_with_any_index(index):
    grid = pd.DataFrame({"a": [0.9, 0.2], "b": [0.9, 0.2]}, index)
    for outcomes in ([1, 0], pd.Series([1, 0], index)):
        consensus = pd.Series(truthcast.run(grid, outcomes).consensus)
        assert grid.assign(consensus=consensus)["consensus"].tolist() == pytest.approx([0.9, 0.2])


def test_outcomes_may_be_a_dictionary_and_all_options_ordered(read):
    panel = read("question,forecaster,S,M,L\nq,a,0.5,0.25,0.25\n", {"q": "M"}, kind="ordered")
    assert (panel.kinds[0].name, panel.kinds[0].options, panel.outcomes[0]) == ("ordered", ("S", "M", "L"), 1)
