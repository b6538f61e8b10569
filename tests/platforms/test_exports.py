"""Fatebook, the Good Judgment Project and ForecastBench. Files written out here are synthetic."""

import json

import numpy as np
import polars as pl
import pytest

from truthcast.questions.panel import ANNULLED, UNRESOLVED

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


def fatebook(*rows, due="2025-03-10 00:00:0", resolution="YES"):
    """Each row is an option, a forecaster, a chance and a time in March."""
    question = f"Ann,2025-03-01 09:00:1,{due},{resolution},2025-03-10 18:00:5,"
    lines = [f"Rain?,{option},{who},{chance},2025-03-{time},{question}" for option, who, chance, time in rows]
    return "\n".join([FATEBOOK.splitlines()[0], *lines, ""])


def test_fatebook_takes_forecasts_until_resolution_whatever_its_date_says(read, contents):
    rows = [("", "Ann", 0.9, "01 09:00:1"), ("", "Bob", 0.3, "05 09:20:7"), ("", "Cy", 1, "11 00:00:0")]
    for timing in ("auto", "final"):
        panel = read(fatebook(*rows, due="2025-03-01 00:00:0"), timing=timing)
        assert contents(panel) == {"Rain?": (1, {"Ann": 0.9, "Bob": 0.3})}
        assert "resolve by" in " ".join(panel.notes)
    punctual = read(fatebook(*rows))
    assert punctual.scheduled[0] == np.datetime64("2025-03-10", "us").astype(int)
    assert "resolve by" not in " ".join(punctual.notes)


def test_fatebook_notes_a_repeated_second_and_a_user_without_a_name(read, contents):
    panel = read(fatebook(("", "Bob", 0.3, "02 09:00:7"), ("", "Bob", 0.35, "02 09:00:7"), ("", "", 0.1, "03 09:00:7")))
    assert contents(panel) == {"Rain?": (1, {"Bob": 0.35})}
    assert "1 forecast by users with no name" in panel.notes[0] and "same second" in panel.notes[1]


@pytest.mark.parametrize(("resolution", "warned"), [("NO", True), ("YES", False), ("", False)])
def test_fatebooks_options_count_as_one_question_and_all_no_is_noted(read, resolution, warned):
    panel = read(fatebook(("Red", "Ann", 0.7, "02 09:00:7"), ("Blue", "Ann", 0.2, "02 09:00:7"), resolution=resolution))
    assert panel.importance.tolist() == [0.5, 0.5]
    assert ("Every option is NO in 'Rain?'" in " ".join(panel.notes)) == warned


THREE = fatebook(*(("", who, 0.5, "02 09:00:7") for who in ("Ann", "Bob", "Cy")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Rain?", "RAIN ?"),
        ("Rain?", "rain"),
        (",Ann,2025", ",ann,2025"),
        ("Question title", "QUESTION_TITLE"),
        ("Resolution", "resolution"),
        ("(scale = 0-1)", "（Scale=0–1）"),
    ],
)
def test_a_respelling_in_a_fatebook_file_is_the_same_question(read, contents, old, new):
    assert contents(read(THREE.replace(old, new, 1))) == {"Rain?": (1, dict.fromkeys(["Ann", "Bob", "Cy"], 0.5))}


def test_fatebook_says_when_titles_differ_though_they_were_created_together(read):
    panel = read(THREE.replace("Rain?", "Snow?", 1))
    assert len(panel.questions) == 2 and "created them at one time: 'Snow?', 'Rain?'" in panel.notes[0]
    assert len(read(THREE.replace("Rain?", "RAIN?", 1), spelling="exact").questions) == 2


def test_a_respelled_forecaster_with_no_id_is_refused_until_the_user_decides(read, refusal):
    text = FATEBOOK.replace("Pie,Bob", "Pie,bob")
    assert "line 6: the forecaster 'bob' is spelled almost like 'Bob'" in refusal(text)
    assert read(text, spelling="loose").forecasters == ["Ann", "Bob"]
    assert read(text, spelling="exact").forecasters == ["Ann", "Bob", "bob"]


def test_a_fatebook_row_or_column_that_does_not_belong_is_refused(refusal):
    assert "line 5: 'Total' has no Question created at" in refusal(THREE + "Total,,,1.5\n")
    assert "two columns headed 'Resolution'" in refusal(THREE.replace("Question notes", "resolution"))


def test_good_judgment_forecasts_that_were_saved_again_read_alike(read, refusal, contents):
    questions = "IFP ID,Q Status,Date Closed,Outcome,N Opts\n1-0,closed,10/2/11,B,2.0\n"
    rows = [("7", 1, 0, 2), ("8", 2, 0, 2), ("8", 3, 4, 3)]
    forecasts = "IFP_ID;USER_ID;FORECAST_ID;FCAST_TYPE;ANSWER_OPTION;VALUE;TIMESTAMP\n" + "".join(
        f"1-0;{user};{serial}.0;{kind}.0;{answer};0{day}.09.2011 10:00\n"
        for user, serial, kind, day in rows
        for answer in ("A;0,25", "b;0,75")
    )
    panel = read(forecasts, questions)
    assert contents(panel) == {"1-0": ("b", {"7": {"a": 0.25, "b": 0.75}})}
    assert panel.calendar.resolved[0] == np.datetime64("2011-10-02", "us").astype(int)
    assert "month first" in panel.notes[0]
    assert read(forecasts, questions.replace("10/2/11", "02.10.2011")).calendar.resolved == panel.calendar.resolved
    assert "--date-order" in refusal(forecasts.replace(".09.", "/09/"), questions)
    assert "line 6: the fcast_type is not" in refusal(forecasts.replace(";4.0;", ";5;"), questions)


BENCH = "id,source,forecast,resolution_date,user_id\nDGS,fred,0.6,2025-03-19,a\nDGS,fred,0.7,2025-03-19,b\n"
RESOLVED = "id,source,resolution_date,resolved_to,resolved\nDGS,fred,2025-03-19,1,true\n"


@pytest.mark.parametrize(
    "files",
    [
        (BENCH.replace("2025-03-19", "3/19/2025").replace("DGS", "dgs", 1), RESOLVED),
        (BENCH, "ID;Source;Resolution date;Resolved to;Resolved\nDGS;FRED;19.03.2025;1,0;WAHR\n"),
        (BENCH.replace("user_id", "User ID,Direction").replace(",a", ",a,NA"), RESOLVED.replace("true", "1")),
    ],
)
def test_forecastbench_sets_that_were_saved_as_tables_read_alike(read, contents, files):
    assert contents(read(*files)) == {"fred:DGS:2025-03-19": (1, {"a": 0.6, "b": 0.7})}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ((BENCH, RESOLVED.replace(",1,", ",#REF!,")), "line 2: the resolved_to '#REF!' is not a finite number"),
        ((BENCH, RESOLVED.replace("true", "soon")), "line 2: the resolved 'soon' is not yes or no"),
        ((BENCH, RESOLVED + "DGS,fred,2025-03-19,0,true\n"), "line 3: 'fred:DGS:2025-03-19' has the outcome '0'"),
        (
            (BENCH.replace("_id", "_id,model").replace(",a", ",,m").replace(",b", ",b,m"), RESOLVED),
            "line 2: the forecaster",
        ),
    ],
)
def test_forecastbench_guesses_no_outcome_and_no_forecaster(refusal, files, message):
    assert message in refusal(*files)


def test_someones_own_sheet_is_not_taken_for_half_of_an_export(read):
    text = "ID,Source,Forecast,Resolution date,Outcome\nrain,Ann,0.6,2025-03-19,yes\nrain,Bob,0.2,2025-03-19,yes\n"
    assert read(text, forecaster_column="Source").forecasters == ["Ann", "Bob"]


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


@pytest.mark.parametrize("market_date", [None, "2025-03-09"])
def test_forecastbench_tidies_sources_and_dates_as_it_does_itself(read, contents, market_date):
    forecasts = [
        {"id": "A", "source": "Manifold", "forecast": 0.7, "resolution_date": market_date},
        {"id": "D", "source": "FRED", "forecast": 0.6, "resolution_date": "2025-03-09T00:00:00"},
    ]
    resolutions = [
        {"id": "A", "source": "manifold", "resolution_date": "2025-03-20", "resolved_to": 1.0, "resolved": True},
        {"id": "D", "source": "fred", "resolution_date": "2025-03-09", "resolved_to": 0.0, "resolved": True},
    ]
    about = {"model": "m", "forecast_due_date": "2025-03-02"}
    panel = read(json.dumps({**about, "forecasts": forecasts}), json.dumps({**about, "resolutions": resolutions}))
    assert contents(panel) == {"manifold:A": (1, {"m": 0.7}), "fred:D:2025-03-09": (0, {"m": 0.6})}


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


def test_options_on_how_cells_are_written_apply_once(read):
    values = 'model_id,location,output_type,output_type_id,value\na,x,median,NA,"1,255"\nb,x,median,NA,2\n'
    assert read(values, "location,oracle_value\nx,1\n", decimal_mark="comma").forecasts.tolist() == [1.255, 2]
    table = (
        "question_id,forecaster,forecast_timestamp,probability_yes,type,resolution\n1,a,1970-01-02 00:00,0.5,binary,\n"
    )
    assert read(table, utc_offset=-5).times.tolist() == [29 * 3600 * 10**6]
