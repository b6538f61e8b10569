"""Numbers, dates and ordered options, and the columns that describe a question."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import truthcast
from truthcast.io.reading import read_panel
from truthcast.questions.kinds import Choice, Date, Number, Ordered, YesNo

QUANTILES = "question,forecaster,quantile,value\n"
POINTS = "question,forecaster,value\nq,a,72\nq,b,80\n"
TWO = "question,forecaster,probability\nA,a,0.8\nB,a,0.6\n"


def quantiles(**forecasts):
    rows = (f"q,{who},{level},{value}\n" for who, own in forecasts.items() for level, value in own.items())
    return QUANTILES + "".join(rows)


@pytest.mark.parametrize(
    "forecasts",
    [
        quantiles(a={0.9: 80, 0.1: 60, 0.5: 72}),
        quantiles(a={"10%": "$60", "": "72", "0.90": "8e1"}),
        "question,model,percentile,prediction\nq,a,10,60\nq,a,50,72\nq,a,90,80\n",
        "question,forecaster,p10,median,p90\nq,a,60,72,80\n",
        "question,forecaster,0.1,0.5,0.9\nq,a,60,72,80\n",
        pl.DataFrame({"question": "q", "forecaster": "a", "quantile": [0.1, None, 0.9], "value": [60, 72, 80]}),
        pd.DataFrame({"question": "q", "forecaster": "a", "quantile": [1 - 0.9, np.nan, 0.9], "value": [60, 72, 80]}),
    ],
)
def test_quantiles_read_alike_however_they_are_laid_out(forecasts, read):
    panel = read(forecasts, "question,outcome,low,high,axis\nq,75,0,100,log\n")
    assert list(panel.kinds) == [Number((0.1, 0.5, 0.9), 0, 100, log=True)]
    assert (panel.forecasts.tolist(), panel.happened.tolist()) == ([60, 72, 80], [75])


def test_the_usual_levels_count_and_forecasts_are_mended_with_a_note(read):
    usual = {0.1: 1, 0.5: 2, 0.9: 3}
    panel = read(quantiles(a=usual, b=usual, c={0.1: 9, 0.5: 7, 0.9: 8}, d={0.1: 0, 0.3: 4, 0.7: 6}, e={0.5: 5}))
    assert panel.kinds[0].levels == (0.1, 0.5, 0.9)
    np.testing.assert_allclose(panel.forecasts.reshape(-1, 3)[2:], [[7, 8, 9], [0, 5, 6], [5, 5, 5]])
    notes = " ".join(panel.notes)
    assert "crossed: 1 forecast by 'c'" in notes and "missing: 2 forecasts by 'd', 'e'" in notes


def test_neither_revisions_nor_rivals_outvote_the_forecasters_on_levels(read):
    rows = [f"q,{who},0.5,1,1" for who in "ab"] + [f"q,c,0.9,2,{time}" for time in range(1, 9)]
    rows += [f"q,r{number},0.9,2,1" for number in range(5)] + ["q,b,,withdrawn,2"]
    panel = read("question,forecaster,quantile,value,time\n" + "\n".join(rows), rival=[f"r{n}" for n in range(5)])
    assert (panel.kinds[0].levels, panel.forecasters, len(panel.rivals.forecasters)) == ((0.5,), ["a", "c"], 5)


def test_kinds_mix_in_one_file(read):
    forecasts = (
        "question,forecaster,option,probability,quantile,value\nship,a,,0.4,,\nsales,a,,,,1\nwhen,a,,,0.1,2026-03-01\n"
        "when,a,,,0.9,5 Mar 2026\nsize,a,S,0.2,,\nsize,a,L,0.8,,\nhue,a,red,0.3,,\nhue,a,blue,0.7,,\n"
    )
    outcomes = "question,outcome,order\nship,1,\nsales,1,\nwhen,2026-03-02,\nsize,M,S|M|L\nhue,red,\nunasked,7.5,\n"
    panel = read(forecasts, outcomes)
    kinds = [YesNo(), Number(), Date((0.1, 0.9)), Ordered(("S", "M", "L")), Choice(("red", "blue")), Number()]
    assert list(panel.kinds) == kinds
    assert panel.forecasts.tolist() == [0.4, 1, 20513, 20517, 0.2, 0, 0.8, 0.3, 0.7]
    assert panel.happened.tolist() == [1, 1, 20514, 1, 0, 7.5]


@pytest.mark.parametrize(
    "forecasts",
    [
        "question,forecaster,forecast,outcome,kind\nship,a,40,yes,yes/no\nsales,a,720,750,number\n",
        "question,a,outcome,kind\nship,40%,yes,binary\nsales,720,750,numeric\n",
    ],
)
def test_a_kind_column_sorts_one_column_of_forecasts(forecasts, read):
    panel = read(forecasts)
    assert (list(panel.kinds), panel.forecasts.tolist()) == ([YesNo(), Number()], [0.4, 720])


def test_a_wide_sheet_of_points_needs_its_kind(read, refusal):
    sheet = "week,gam,ar,low,high,actual\n1,72.5,80,0,100,75\n2,61,64,0,100,66\n"
    assert "--kind number" in refusal(sheet)
    panel = read(sheet, kind="number")
    assert (panel.forecasters, panel.kinds[0], panel.happened.tolist()) == (
        ["ar", "gam"],
        Number(low=0, high=100),
        [75, 66],
    )
    assert read("gam,ar,Load\n72.5,80,75\n", kind="number", outcome_column="Load").questions == ["1"]
    assert read("question,a,outcome\nq,2026-03-01,2026-03-02\n", kind="date").kinds[0] == Date()
    assert truthcast.run(pd.DataFrame({"a": [72.5], "b": [80]}), [75], kind="number").consensus == {0: 76.25}


def test_a_lone_value_is_a_probability_only_beside_yes_or_no(read):
    values = "question,forecaster,value\nq,a,0.7\n"
    assert [read(values, f"question,outcome\nq,{y}\n").kinds[0].name for y in ("yes", 1, 0.8, "")] == [
        *["yes/no"] * 2,
        *["number"] * 2,
    ]
    assert read(values, "question,outcome,low,high\nq,1,0,1\n").kinds[0].name == "number"


def test_a_cdf_on_a_grid_is_an_ordered_question(read, refusal):
    rows = "question,forecaster,threshold,cdf\nq,a,100,0.75\nq,a,20,0.25\nr,a,5,0.5\n"
    panel = read(rows, "question,outcome\nq,20\nr,7\n")
    assert panel.kinds[0] == Ordered(("20", "100", "over 100"))
    assert (panel.forecasts.tolist(), panel.outcomes.tolist()) == ([0.25, 0.5, 0.25, 0.5, 0.5], [0, 1])
    assert "line 2: the CDF" in refusal(rows.replace("0.75", "0.2"))
    named = read(
        "question,forecaster,option,cdf\nq,a,low,0.25\nq,a,mid,0.5\n", "question,outcome,order\nq,mid,low|mid|high"
    )
    assert named.forecasts.tolist() == [0.25, 0.25, 0.5]


def test_scoringutils_table_is_keyed_by_all_its_other_columns(read):
    rows = [
        f"{place},2021-05-{day:02},2021-05-{day + 5:02},{observed},{level},{observed * 2 * level},m"
        for place, day, observed in [("DE", 3, 100), ("FR", 3, 50), ("DE", 10, 120)]
        for level in (0.25, 0.75)
    ]
    header = "location,forecast_date,target_end_date,observed,quantile_level,predicted,model"
    for names in (header, header.replace("observed,quantile_level,predicted", "true_value,quantile,prediction")):
        panel = read("\n".join([names, *rows]))
        assert (panel.happened.tolist(), panel.columns["location"]) == ([100, 50, 120], ["DE", "FR", "DE"])
        assert panel.series.tolist() == [0, 1, 0] and (panel.calendar.closed < panel.calendar.resolved).all()
    assert read("place,observed,predicted,model\nDE,100,90,m\nFR,1,0.5,m\n").kinds[0] == Number()
    assert read("place,observed,predicted,model\nDE,1,0.9,m\nFR,0,0.5,m\n").kinds[0] == YesNo()


def test_a_mark_between_thousands_is_never_guessed(read, refusal):
    german, english = "question;forecaster;value\nq;a;950\nq;b;12.500\n", POINTS.replace("80", '"12,500"')
    for text, mark, other in [(german, "comma", "point"), (english, "point", "comma")]:
        assert "line 3" in refusal(text) and "--decimal-mark" in refusal(text)
        assert [read(text, decimal_mark=given).forecasts[1] for given in (mark, other)] == [12500, 12.5]
    assert read(POINTS.replace("80", "12.500")).forecasts[1] == 12.5


REFUSED = {
    "an infinite value": (POINTS + "q,c,inf\n", None, ["line 4", "'inf'", "finite"]),
    "a huge value": (POINTS + "q,c,1e300\n", None, ["line 4", "'1e300'"]),
    "thousands or decimals": (POINTS + 'q,c,"1,250"\n', None, ["line 4", "'1,250'"]),
    "a level of 1": (quantiles(a={0.5: 1, 1: 2}), None, ["line 3", "'1'", "level"]),
    "a level of 90": (quantiles(a={90: 2}), None, ["line 2", "'90'", "90%"]),
    "an empty range": (POINTS, "question,outcome,low,high\nq,75,9,9\n", ["outcomes.csv, line 2", "empty"]),
    "half a range": (POINTS, "question,outcome,low,high\nq,75,9,\n", ["outcomes.csv, line 2", "one end"]),
    "an infinite range": (POINTS, "question,outcome,low,high\nq,75,0,inf\n", ["outcomes.csv, line 2", "'inf'"]),
    "yes for a number": (quantiles(a={0.1: 2}), "question,outcome\nq,yes\n", ["outcomes.csv, line 2", "'yes'"]),
    "a date for a number": (POINTS, "question,outcome\nq,2026-03-01\n", ["outcomes.csv, line 2", "'2026-03-01'"]),
    "an infinite outcome": (POINTS, "question,outcome\nq,inf\n", ["outcomes.csv, line 2", "'inf'"]),
    "a number for yes or no": (TWO, "question,outcome\nA,75\n", ["outcomes.csv, line 2", "--kind number"]),
    "3% beside 80": (POINTS + "q,c,3%\n", None, ["line 2", "one way"]),
    "both in one row": ("question,forecaster,probability,value\nq,a,,1\nq,b,0.5,\n", None, ["line 3", "its kind"]),
    "a misspelt kind": (TWO, "question,outcome,kind\nA,1,binary\nB,1,numbr\n", ["line 3", "'numbr'"]),
    "the wrong kind": (TWO, "question,outcome,kind\nA,1,number\n", ["line 2", "yes/no"]),
    "an option outside the order": (
        "question,forecaster,option,probability\nq,a,S,0.5\nq,a,XL,0.5\n",
        "question,outcome,order\nq,S,S|M\n",
        ["forecasts.csv, line 3"],
    ),
    "no chances": (TWO, "question,outcome,decision\nA,1,d\nB,void,d\n", ["line 2", "sealed", "outright", "drawn"]),
    "chances of 0.9": (TWO, "question,outcome,decision,chance\nA,1,d,0.8\nB,void,d,0.1\n", ["line 2, line 3", "0.9"]),
    "taken with no chance": (TWO, "question,outcome,decision,chance\nA,1,d,0\nB,void,d,1\n", ["line 2", "chance of 0"]),
    "two taken": (TWO, "question,outcome,decision,chance\nA,1,d,0.5\nB,0,d,0.5\n", ["line 2", "2 resolved"]),
    "samples": ("place,sample_id,observed,predicted,model\nDE,1,5,4,m\n", None, ["samples"]),
}


@pytest.mark.parametrize(("forecasts", "outcomes", "names"), REFUSED.values(), ids=REFUSED)
def test_the_refusal_names_its_place_and_cause(forecasts, outcomes, names, refusal):
    message = refusal(forecasts, outcomes)
    assert all(name in message for name in names), message


@pytest.mark.parametrize(("chances", "counts"), [(("80%", "20%"), 0.25), (("sealed", "Sealed"), 1), ((1, 0), 0)])
def test_a_decisions_chances_set_how_much_it_counts(chances, counts, read):
    apart = read(TWO, "question,outcome,decision,chance\nA,1,d,{}\nB,annulled,d,{}\n".format(*chances))
    rows = "question,user,forecast,outcome,decision,chance\nA,a,0.8,1,d,{}\nB,a,0.6,void,d,{}\n".format(*chances)
    for panel in (apart, read(rows)):
        assert (1 if panel.importance is None else panel.importance[0]) == counts


def test_other_columns_are_kept_for_questions_and_for_forecasters(read):
    forecasts = (
        "question,forecaster,probability,team,round,note\nA,a,0.8,x,1,p\nA,b,0.7,y,1,q\nB,a,0.6,x,2,r\nB,b,0.5,,2,s\n"
    )
    panel = read(forecasts, "question,outcome,group,series,kind,order\nA,1,g,s,sport,2\nB,0,g,,news,1\n")
    expected = {
        "group": ["g", "g"],
        "series": ["s", None],
        "round": ["1", "2"],
        "kind": ["sport", "news"],
        "order": ["2", "1"],
    }
    assert (panel.columns, panel.forecaster_columns) == (expected, {"team": {"a": "x", "b": "y"}})
    assert panel.importance.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("cell", ['"[0.2, 0.5, 0.3]"', "0.2|0.5|0.3", "20%; 50%; 30%", "[0.2 0.5 0.3]"])
def test_a_cell_may_list_the_options_probabilities(cell, read, refusal):
    rows = f"question,forecaster,probability\nq,a,{cell}\nr,a,0.4\n"
    for menu in ("red|green|blue", "\"['red', 'green', 'blue']\""):
        panel = read(rows, f"question,outcome,options\nq,green,{menu}\nr,1,\n")
        assert (panel.kinds[0].options, panel.forecasts.tolist()) == (("red", "green", "blue"), [0.2, 0.5, 0.3, 0.4])
    assert "line 2: this cell lists 3 probabilities" in refusal(rows, "question,outcome\nq,green\n")


def test_a_wide_sheets_cells_may_be_lists(read):
    panel = read("question,a,b\nq,0.2|0.8,0.5|0.5\n", "question,outcome,options\nq,y,x|y\n")
    assert (panel.forecasts.tolist(), panel.outcomes.tolist()) == ([0.2, 0.8, 0.5, 0.5], [1])


def test_lists_may_come_in_frames_and_json(read):
    row = {"question": "q", "forecaster": "a", "probability": [0.25, 0.75], "options": ["z", "y"], "outcome": "y"}
    for source in (pl.DataFrame([row]), pd.DataFrame([row]), json.dumps([row])):
        panel = read(source)
        assert (panel.kinds[0].options, panel.forecasts.tolist(), panel.outcomes[0]) == (("z", "y"), [0.25, 0.75], 1)


def test_options_keep_the_users_order_in_each_question(read):
    rows = "q,b,z,0.75\nq,b,y,0.25\nq,a,y,1\nr,a,y,0.5\nr,a,z,0.5\n"
    panel = read("question,forecaster,option,probability\n" + rows)
    assert (list(panel.options.values()), panel.forecasts[:4].tolist()) == (
        [("z", "y"), ("y", "z")],
        [0, 1, 0.75, 0.25],
    )
    assert set(read("question,forecaster,option,probability\n" + rows, option_order="name").options.values()) == {
        ("y", "z")
    }


@pytest.mark.parametrize(
    ("name", "questions", "forecasters", "levels"),
    [("flusight", 1376, 78, 7), ("cooke", 513, 428, 3), ("kit_weather", 72, 6, 5), ("power_prices", 7280, 8, 1)],
)
def test_real_numeric_sets_load_as_they_come(name, questions, forecasters, levels, real_data):
    panel = read_panel(real_data / "numeric" / name)
    assert (len(panel.questions), len(panel.forecasters), panel.kinds.widest) == (questions, forecasters, levels)
