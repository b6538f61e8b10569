"""The Metaculus and Fatebook files here are synthetic, written to those platforms' layouts."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest

from truthcast.questions.panel import ANNULLED, UNRESOLVED


def at(day):
    return f"2026-01-{day:02} 00:00:00.000001+00:00"


QUESTIONS = f"""\
Question ID,Question Title,Question Type,MC Options (All),Open Time,Scheduled Close Time,Actual Close Time,\
Resolution,Resolution Known Time,Question Weight
1,Rain?,binary,,{at(1)},{at(11)},{at(10)},yes,{at(9)},1.0
2,Colour?,multiple_choice,"['Red, dark', ""Bob's"", 'Other']",{at(1)},{at(11)},{at(11)},Bob's,{at(12)},0.5
3,How many?,numeric,,{at(1)},{at(11)},{at(11)},12.5,{at(12)},1.0
4,Snow?,binary,,{at(1)},{at(31)},,,,1.0
5,Hail?,binary,,{at(1)},{at(11)},{at(11)},ambiguous,{at(12)},1.0
"""
FORECASTS = f"""\
Question ID,Forecaster ID,Forecaster Username,Is Bot,Start Time,End Time,Forecaster Count,Probability Yes,\
Probability Yes Per Category,Continuous CDF,Probability of Resolution,PDF at Resolution
1,10,ann,False,{at(1)},{at(6)},,0.6,,,0.6,
1,10,ann,False,{at(6)},{at(20)},,0.9,,,0.9,
1,11,bob,True,{at(3)},{at(5)},,0.5,,,0.5,
1,,recency_weighted,,{at(3)},,2,0.55,,,0.55,
2,10,ann,False,{at(2)},,,,"[0.25, None, 0.75]",,,
2,11,bob,True,{at(4)},{at(11)},,,"[0.25, 0.5, 0.25]",,,
3,10,ann,False,{at(2)},,,,,"[0.0, 0.5, 1.0]",0.5,1
4,10,ann,False,{at(2)},{at(25)},,0.2,,,
5,11,bob,True,{at(2)},,,0.3,,,
"""


def test_metaculus_leaves_out_aggregates_and_continuous_questions(read, contents, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("question_data.csv", QUESTIONS)
        archive.writestr("forecast_data.csv", FORECASTS)
        archive.writestr("README.md", "# Data")
    panel = read(tmp_path / "export.zip")
    colours = {"ann": [0.25, 0, 0.75], "bob": [0.25, 0.5, 0.25]}
    assert contents(panel) == {
        "1": (1, {"ann": 0.9, "bob": 0.5}),
        "2": ("Bob's", {who: dict(zip(panel.options[1], row, strict=True)) for who, row in colours.items()}),
        "4": (UNRESOLVED, {"ann": 0.2}),
        "5": (ANNULLED, {"bob": 0.3}),
    }
    assert (panel.options[1], panel.importance.tolist()) == (("Red, dark", "Bob's", "Other"), [1, 0.5, 1, 1])
    assert "1 row of Metaculus's own" in panel.notes[0] and "1 continuous question" in panel.notes[1]


def test_a_metaculus_end_time_withdraws_only_when_nothing_follows(read, contents):
    history = read(FORECASTS, QUESTIONS).history
    np.testing.assert_array_equal(history.forecasts[:4], [0.6, 0.5, np.nan, 0.9])
    assert history.standing.tolist() == [1, 2, 1, 1]
    assert contents(read(FORECASTS, QUESTIONS, timing="final"))["1"] == (1, {"ann": 0.9})


def test_a_metaculus_export_of_aggregates_alone_says_so(refusal):
    forecasts, questions = FORECASTS.splitlines(), QUESTIONS.splitlines()
    message = refusal(f"{forecasts[0]}\n4{forecasts[4][1:]}\n", f"{questions[0]}\n{questions[4]}\n")
    assert "holds no forecasts" in message and "1 row of Metaculus's own aggregates" in message


def test_anonymised_metaculus_files_name_forecasters_by_hash(read):
    text = FORECASTS.replace("Forecaster ID,Forecaster Username", "Forecaster (Anonymized)")
    text = text.replace("10,ann", "a1f").replace("11,bob", "b2e").replace(",recency_weighted", "recency_weighted")
    assert read(text, QUESTIONS).forecasters == ["a1f", "b2e"]


def test_an_exports_faults_are_traced_to_its_own_lines(refusal):
    assert "forecasts.csv, line 7" in refusal(FORECASTS.replace("0.25, 0.5, 0.25", "0.25, 0.5, 0.5"), QUESTIONS)
    assert "outcomes.csv, line 3" in refusal(FORECASTS, QUESTIONS.replace("'Other']", "'Other'"))
    assert "question_data.csv" in refusal(FORECASTS)


FATEBOOK = """\
Question title,Multiple choice option,Forecast created by,Forecast (scale = 0-1),Forecast created at,\
Question created by,Question created at,Question resolve by,Resolution,Resolved at,Question notes
Run?,,Ann,0.6,2024-03-05 09:07:3,Ann,2024-03-05 09:07:3,2024-03-09 00:00:0,YES,2024-03-08 10:00:0,
Run?,,Ann,0.8,2024-03-05 09:07:20,Ann,2024-03-05 09:07:3,2024-03-09 00:00:0,YES,2024-03-08 10:00:0,
Run?,,Bob,0.1,2024-04-01 09:00:0,Ann,2024-04-01 09:00:0,2024-04-01 00:00:0,AMBIGUOUS,2024-04-02 10:00:0,
Lunch?,Soup,Bob,0.7,2024-05-01 09:00:0,Bob,2024-05-01 09:00:0,2024-05-02 00:00:0,,,
Lunch?,Pie,Bob,0.6,2024-05-01 09:00:0,Bob,2024-05-01 09:00:0,2024-05-02 00:00:0,,,
"""


@pytest.mark.parametrize("timing", ["auto", "final"])
def test_fatebook_keys_questions_on_title_author_and_time(timing, read, contents):
    assert contents(read(FATEBOOK, timing=timing)) == {
        "Run? (Ann, 2024-03-05 09:07:03)": (1, {"Ann": 0.8}),
        "Run? (Ann, 2024-04-01 09:00:00)": (ANNULLED, {"Bob": 0.1}),
        "Lunch? [Pie]": (UNRESOLVED, {"Bob": 0.6}),
        "Lunch? [Soup]": (UNRESOLVED, {"Bob": 0.7}),
    }


def test_good_judgment_has_withdrawals_voids_and_a_file_a_year(read, refusal, contents, save):
    questions = (
        "ifp_id,q_text,q_status,date_start,date_suspend,date_to_close,date_closed,outcome,n_opts\n"
        "1-0,Côte d’Ivoire?,closed,9/1/11,10/1/11 0:00,10/2/11,10/2/11,b,2\n"
        "2-0,Void?,voided,9/1/11,NULL,10/2/11,NA,,2\n"
    )
    head = "ifp_id,user_id,forecast_id,fcast_type,answer_option,value,timestamp\n"

    def forecast(question, user, serial, kind, chance, day):
        return "".join(
            f"{question},{user},{serial},{kind},{o},{p},2011-09-{day} 10:00:00\n"
            for o, p in zip("ab", (chance, 1 - chance), strict=True)
        )

    folder = save(questions.encode("cp1252"), "gjp/ifps.csv").parent
    save(
        head
        + forecast("1-0", "NULL", 10, 1, 0.75, 10)
        + forecast("1-0", "NULL", 9, 0, 0.5, 10)
        + forecast("1-0", 7, 3, 0, 0.5, 10),
        "gjp/yr1.csv",
    )
    save(
        (head + forecast("1-0", 7, 11, 4, 0.5, 11) + forecast("2-0", 7, 12, 0, 0.25, 12)).replace(",", "\t"),
        "gjp/yr2.tab",
    )
    panel = read(folder, timing="final")
    assert contents(panel) == {
        "1-0": ("b", {"NULL": {"a": 0.75, "b": 0.25}}),
        "2-0": (ANNULLED, {"7": {"a": 0.25, "b": 0.75}}),
    }
    assert (panel.titles[0], panel.calendar.resolved[0]) == ("Côte d’Ivoire?", panel.calendar.resolved[1])
    save(head + forecast("2-0", 8, 13, 0, -1, 12), "gjp/yr3.csv")
    assert "yr3.csv, line 2" in refusal(folder)


def test_forecastbench_keys_on_direction_and_date_and_ignores_market_prices(read, contents):
    keys = [("m", "market", None, None), ("n", "market", None, None), ("d", "fred", None, "2024-08-01")]
    keys += [
        ("d", "fred", None, "2024-09-01"),
        (["d", "e"], "fred", [1, -1], "2024-08-01"),
        (["d", "e"], "fred", [1, 1], "2024-08-01"),
    ]
    rows = [dict(zip(["id", "source", "direction", "resolution_date"], key, strict=True)) for key in keys]
    results = [(1.0, False), (1.0, True), (0.0, True), (1.0, True), (1.0, True), (0.0, True)]
    about = {"organization": "Lab", "model": "M1", "forecast_due_date": "2024-07-21"}
    forecasts = {**about, "forecasts": [{**row, "forecast": 0.5} for row in rows]}
    resolutions = [
        {**row, "resolution_date": row["resolution_date"] or "2024-12-31", "resolved_to": value, "resolved": resolved}
        for row, (value, resolved) in zip(rows, results, strict=True)
    ]
    panel = read(json.dumps(forecasts), json.dumps({**about, "resolutions": resolutions}))
    assert panel.forecasters == ["Lab: M1"]
    assert {question: outcome for question, (outcome, _) in contents(panel).items()} == {
        "market:m": UNRESOLVED, "market:n": 1, "fred:d:2024-08-01": 0, "fred:d:2024-09-01": 1,
        "fred:d,e:1,-1:2024-08-01": 1, "fred:d,e:1,1:2024-08-01": 0,
    }  # fmt: skip


@pytest.fixture
def run(cli):
    def result(*arguments):
        found = cli("run", *arguments, "--pool", "linear", "--json").json
        weights = {row["forecaster"]: row["weight"] for row in found["leaderboard"]}
        return weights, found["summary"]["mean_loss"], " ".join(found["notes"])

    return result


def tidy(folder):
    return folder / "forecasts.csv", folder / "outcomes.csv"


def test_the_real_forecastbench_export_equals_its_tidy_copy(real_data, run):
    """The export also has questions that are still open, which move nothing."""
    folder = real_data / "forecastbench_supers"
    (weights, loss, _), (tidy_weights, tidy_loss, _) = run(folder / "export"), run(*tidy(folder))
    assert (weights, loss) == (pytest.approx(tidy_weights, abs=1e-9), pytest.approx(tidy_loss, abs=1e-9))


def test_the_real_flare_sheet_equals_its_tidy_copy(real_data, run):
    """The tidy copy rounds probabilities to six decimals."""
    folder = real_data / "solar_flares_m1"
    weights, loss, _ = run(folder / "export" / "SF.FC.M1.csv", "--outcome-column", "rlz.M1", "--missing=-0.01")
    tidy_weights, tidy_loss, _ = run(*tidy(folder))
    assert (weights, loss) == (pytest.approx(tidy_weights, abs=1e-6), pytest.approx(tidy_loss, abs=1e-7))


def test_the_real_good_judgment_export_equals_its_tidy_copy(real_data, run, tmp_path):
    """The tidy copy puts a u before each name, lacks the user called NULL, and has only resolution dates."""
    folder = real_data / "gjp_first_week"
    questions = pl.read_csv(folder / "export" / "ifps.csv", infer_schema=False)
    questions.drop("date_start", "date_suspend", "date_to_close").write_csv(tmp_path / "ifps.csv")
    forecasts = folder / "export" / "survey_fcasts_mini.yr1.csv"
    weights, loss, notes = run(forecasts, tmp_path / "ifps.csv", "--ignore", "NULL")
    tidy_weights, tidy_loss, _ = run(*tidy(folder))
    assert {f"u{name}": weight for name, weight in weights.items()} == pytest.approx(tidy_weights, abs=1e-9)
    assert loss == pytest.approx(tidy_loss, abs=1e-9)
    assert "1 forecast cut off" in notes
    assert "NULL" in run(folder / "export")[0]
