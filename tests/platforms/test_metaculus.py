"""Files written out here are synthetic, in Metaculus's layouts."""

import zipfile
from datetime import date, timedelta
from math import log

import numpy as np
import polars as pl
import pytest

from truthcast.questions.kinds import Ordered
from truthcast.questions.panel import ANNULLED, UNRESOLVED
from truthcast.scoring.metaculus import metaculus_scores, scores_by_forecast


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


def test_aggregates_and_questions_without_bounds_are_left_out(read, contents, tmp_path):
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


def capitals(text):
    head, _, rest = text.partition("\n")
    return f"{head.upper().replace(' ', '_')}\n{rest}"


@pytest.mark.parametrize(
    "files",
    [
        (capitals(FORECASTS), capitals(QUESTIONS)),
        (FORECASTS.replace("\n1,10,", "\n1.0,10.0,"), QUESTIONS.replace("multiple_choice", "Multiple choice")),
        (FORECASTS.replace("2,10,ann", "2,10,Ann"), QUESTIONS),
        (FORECASTS.replace(",,0.", ",NA,0.").replace("1,,rec", "1,NA,rec"), QUESTIONS),
    ],
    ids=["headers", "numbers and types", "one ID with two names", "saved by R"],
)
def test_an_export_that_was_saved_again_reads_alike(read, contents, files):
    assert contents(read(*files)) == contents(read(FORECASTS, QUESTIONS))


def test_an_exports_faults_are_traced_to_its_own_lines(refusal):
    assert "forecasts.csv, line 7" in refusal(FORECASTS.replace("0.25, 0.5, 0.25", "0.25, 0.5, 0.5"), QUESTIONS)
    assert "outcomes.csv, line 3" in refusal(FORECASTS, QUESTIONS.replace("'Other']", "'Other'"))
    assert "question_data.csv" in refusal(FORECASTS)


def export(question, *forecasts):
    """One question, open from day 1 to day 11. Each forecast is a name, a day and any other columns."""
    usual = {"Question ID": 1, "Question Type": "numeric", "Open Time": at(1), "Scheduled Close Time": at(11)}
    usual |= {"Actual Close Time": at(11), "Resolution Known Time": at(11), "Resolution": ""}
    rows = [
        {"Question ID": 1, "Forecaster ID": who, "Start Time": at(day), "Probability Yes": "", **rest}
        for who, day, rest in forecasts
    ]
    tables = rows, [usual | question]
    return [pl.DataFrame([{key: str(row[key]) for key in row} for row in table]).write_csv() for table in tables]


def scores(panel):
    return {name: dict(zip(panel.forecasters, own, strict=True)) for name, own in metaculus_scores(panel).items()}


def cdf(*values):
    return {"Continuous CDF": list(values)}


BOUNDS = {"Lower Bound": 0, "Upper Bound": 40, "Open Lower Bound": False, "Open Upper Bound": True}
SHAPE = cdf(0.0, 0.1, 0.3, 0.6, 0.98)


@pytest.mark.parametrize(
    ("resolution", "option", "ratio"),
    [
        (0, "0–10", 0.1 / 0.2375),
        (10, "0–10", 0.1 / 0.2375),
        (10.01, "10–20", 0.2 / 0.2375),
        (40, "30–40", 0.38 / 0.2375),
        (41, "above 40", 0.02 / 0.05),
        ("above_upper_bound", "above 40", 0.02 / 0.05),
    ],
)
def test_a_number_falls_in_the_sites_bin_and_gets_its_baseline(read, contents, resolution, option, ratio):
    panel = read(*export(BOUNDS | {"Resolution": resolution}, ("ann", 1, SHAPE)))
    assert panel.kinds[0] == Ordered(("below 0", "0–10", "10–20", "20–30", "30–40", "above 40"))
    assert contents(panel)["1"][0] == option
    assert scores(panel)["baseline"]["ann"] == pytest.approx(50 * log(ratio))


@pytest.mark.parametrize(
    ("question", "option"),
    [
        ({"Lower Bound": 1, "Upper Bound": 10_000, "Zero Point": 0, "Resolution": 150}, "100–1000"),
        ({"Continuous Range": [np.float64(10**power) for power in range(5)], "Resolution": 150}, "100–1000"),
        (
            {"Question Type": "discrete", "Continuous Range": np.linspace(-0.5, 3.5, 201).tolist(), "Resolution": 2},
            "1.5…2.5",
        ),
        (
            {"Question Type": "date", "Lower Bound": "2026-02-01", "Upper Bound": "2026-02-21"}
            | {"Resolution": "2026-02-07 12:00:00+00:00"},
            "2026-02-06…2026-02-11",
        ),
        ({"Lower Bound": "0,0", "Upper Bound": "4,000.0", "Resolution": "1 000,5"}, "1000–2000"),
        *(
            (
                {"Question Type": "date", "Lower Bound": low, "Upper Bound": high, "Resolution": day},
                "2026-02-06…2026-02-11",
            )
            for low, high, day in [("2/1/2026", "2/21/2026", "2/7/2026 12:00"), (46054, 46074, "2026-02-07")]
        ),
    ],
    ids=["zero point", "listed logarithmic grid", "discrete", "date", "marks", "month first", "day numbers"],
)
def test_each_kind_of_grid(read, contents, question, option):
    assert contents(read(*export(question, ("ann", 1, SHAPE))))["1"][0] == option


def test_a_date_goes_in_the_bin_that_the_site_scored_though_the_grid_is_cut_to_days(read):
    days = [str(date(2026, 2, 1) + timedelta(5 * step)) for step in range(5)]
    question = {"Question Type": "date", "Continuous Range": days, "Resolution": "2026-02-06 06:00:00+00:00"}
    assert read(*export(question, ("ann", 1, SHAPE))).outcomes[0] == 2
    assert read(*export(question, ("ann", 1, SHAPE | {"Probability of Resolution": 0.1}))).outcomes[0] == 1


def test_a_continuous_peer_score_is_halved_and_not_held_to_a_range(read):
    files = export(BOUNDS | {"Resolution": 5}, ("ann", 1, SHAPE), ("bob", 6, cdf(0, 0.0001, 0.3, 0.6, 0.9)))
    found = scores(read(*files))
    assert found["spot_peer"] == pytest.approx({"ann": 50 * log(1000), "bob": -50 * log(1000)})
    assert found["peer"]["ann"] == pytest.approx(25 * log(1000))


def test_spot_scores_take_what_stood_when_the_crowd_was_revealed_and_weights_are_as_stated(read):
    question = {"Question Type": "binary", "Resolution": "yes", "CP Reveal Time": at(4), "Question Weight": 2}
    rows = [("ann", 1, 0.8, at(6)), ("ann", 6, 0.1, ""), ("bob", 2, 0.5, ""), ("cy", 5, 0.9, ""), ("di", 1, 0.9, at(3))]
    forecasts = [(who, day, {"Probability Yes": yes, "End Time": end}) for who, day, yes, end in rows]
    found = scores(read(*export(question, *forecasts)))
    assert found["spot_baseline"] == pytest.approx({"ann": 2 * 67.807, "bob": 0, "cy": 0, "di": 0}, abs=1e-3)
    assert found["spot_peer"] == pytest.approx({"ann": 200 * log(1.6), "bob": -200 * log(1.6), "cy": 0, "di": 0})


def colours(resolution, *rows):
    question = {"Question Type": "multiple_choice", "MC Options (All)": ["Red", "Blue", "Other"]}
    forecasts = [(who, day, {"Probability Yes Per Category": chances}) for who, day, chances in rows]
    return export(question | {"Resolution": resolution}, *forecasts)


def test_an_option_added_later_was_part_of_other_until_then(read):
    later = [(who, 6, [0.3, 0.6, 0.1]) for who in ("ann", "bob", "cy")]
    found = scores(read(*colours("Blue", ("ann", 1, [0.3, None, 0.7]), ("bob", 1, [0.9, None, 0.1]), *later)))
    assert found["baseline"] == pytest.approx({"ann": 51.023, "bob": -89.345, "cy": 26.751}, abs=1e-3)
    assert found["peer"] == pytest.approx({"ann": 97.296, "bob": -97.296, "cy": 0}, abs=1e-3)


def test_the_forecasts_behind_the_consensus_do_not_depend_on_which_added_option_happened(read):
    blue, red = (read(*colours(outcome, ("ann", 1, [0.3, None, 0.7]))) for outcome in ("Blue", "Red"))
    assert blue.forecasts.tolist() == red.forecasts.tolist() == [0.3, 0, 0.7]


@pytest.mark.parametrize(
    ("question", "forecast", "message"),
    [
        ({}, cdf(0, 0.5, 0.4, 0.6, 0.9), "forecasts.csv, line 3: the CDF falls"),
        ({}, cdf(0, 0.5, 0.9), "forecasts.csv, line 3: the forecast has too many or too few"),
        ({}, cdf(0, 0.1, "x", 0.6, 0.9), "forecasts.csv, line 3: the forecast is blank, or is not a list"),
        ({}, SHAPE | {"Question ID": 2}, "forecasts.csv, line 3: its question '2' is not listed"),
        ({"Upper Bound": 0}, SHAPE, "outcomes.csv, line 2: the question's bounds make no range"),
        ({"Resolution": "yes"}, SHAPE, "outcomes.csv, line 2: the resolution 'yes' is not a finite number"),
        ({"Resolution": "inf"}, SHAPE, "outcomes.csv, line 2: the resolution 'inf' is not a finite number"),
        ({"Open Upper Bound": "half"}, SHAPE, "line 2: the open_upper_bound 'half' is not yes or no"),
        ({"Question Type": "date", "Resolution": 5}, SHAPE, "line 2: the low '0' is not a date"),
        ({"Resolution": "2026-01-01"}, SHAPE, "is not a finite number"),
    ],
)
def test_faults_in_continuous_questions_name_their_lines(refusal, question, forecast, message):
    assert message in refusal(*export(BOUNDS | question, ("ann", 1, SHAPE), ("bob", 1, forecast)))


def test_the_analysts_table_is_dated_by_the_forecast_and_not_by_its_question(read, contents):
    head = "question_id,created_at,forecast_timestamp,forecaster,probability_yes,continuous_cdf,type,resolution,"
    head += "range_min,range_max,published_at,scheduled_close_time,actual_close_time,actual_resolve_time"
    window = f"{at(1)},{at(11)},{at(11)},{at(12)}"
    table = f"""{head}
1,{at(1)},{at(2)},ann,0.6,,binary,yes,,,{window}
1,{at(1)},{at(13)},bob,0.99,,binary,yes,,,{window}
2,{at(1)},{at(2)},ann,,"[0.25,0.5]",date,below_lower_bound,1767225600,1769904000,{window}
"""
    bins = {"below 2026-01-01": 0.25, "2026-01-01…2026-02-01": 0.25, "above 2026-02-01": 0.5}
    for text in table, capitals(table):
        assert contents(read(text)) == {"1": (1, {"ann": 0.6}), "2": ("below 2026-01-01", {"ann": bins})}


def test_a_real_tournaments_scores_are_the_sites_own_on_every_question(real_data, read):
    panel = read(real_data / "metaculus_q1" / "forecasts.csv.gz")
    assert (len(panel.questions), sum(isinstance(kind, Ordered) for kind in panel.kinds)) == (100, 20)
    names = {
        "question_id": np.repeat(np.array(panel.questions, int), panel.sizes),
        "forecaster": np.array(panel.forecasters)[panel.codes()],
    }
    ours = pl.DataFrame(names | scores_by_forecast(panel)).unpivot(index=list(names), variable_name="score_type")
    site = pl.read_csv(real_data / "metaculus_q1" / "scores.csv.gz", columns=[*names, "score_type", "score"])
    site = site.filter(pl.col("score_type") != "relative_legacy")
    both = site.join(ours, on=[*names, "score_type"], how="full").fill_null(0)
    assert len(site) > 3000 and (both["score"] - both["value"]).abs().max() < 1e-6
