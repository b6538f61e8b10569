"""Bad or ambiguous input is refused, naming the place, the value and the remedy."""

import polars as pl
import pytest

from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.io.reading import read_panel

HEAD = "question,forecaster,probability\n"
TIMED = "question,forecaster,probability,time\n"
CHOICES = "question,forecaster,option,probability\n"
GOOD = HEAD + "q1,a,0.9\nq2,a,0.2\n"
DATED = TIMED + "q1,a,0.9,2026-01-02\nq2,a,0.2,2026-01-02\n"
WINDOWS = "question,outcome,opened_at,scheduled_close_at,resolved_at\nq1,1,2026-01-01,2026-02-01,2026-02-01\n"

REFUSED = {
    "a negative probability": (HEAD + "q,a,-0.01\n", None, ["line 2", "'-0.01'", "--missing"]),
    "infinity": (HEAD + "q,a,inf\n", None, ["line 2", "'inf'"]),
    "a word": (HEAD + "q,a,likely\n", None, ["line 2", "'likely'"]),
    "a lone 1.2": (HEAD + "q,a,1.2\n", None, ["line 2", "'1.2'"]),
    "marks out of five": (HEAD + "q,a,4\nq,b,5\n", None, ["line 3", "--scale percent"]),
    "over 100 percent": (HEAD + "q,a,40\nq,b,120\n", None, ["line 3", "'120'", "100"]),
    "a fraction among percentages": (HEAD + "q,a,40\nq,b,70\nq,c,0.5\n", None, ["line 4", "'0.5'"]),
    "an unquoted decimal comma": (HEAD + "q,a,0.5\nq,b,0,9\n", None, ["line 3", "4 cells"]),
    "a long row beside unused columns": (
        "question,forecaster,probability,note\nq,a,0.5,x\nq,b,0,9,x\n",
        None,
        ["line 3"],
    ),
    "an unclosed quote": (HEAD + 'q,a,0.5\n"q,b,0.9\nq,c,0.1\n', None, ["line 3", "quote"]),
    "no forecaster": (HEAD + "q,,0.5\n", None, ["line 2", "forecaster is blank"]),
    "no rows": (HEAD, None, ["no forecasts"]),
    "only skips": (HEAD + "q,a,\n", None, ["no forecast that counts", "Skipped: 1"]),
    "an empty file": ("", None, ["is empty"]),
    "a picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\x81\x8d", None, ["forecasts.csv"]),
    "a stray NUL": (GOOD.replace("q1", "q\0001") + "\n", None, ["NUL"]),
    "two likely columns": ("question,user,model,prob\nq,a,b,0.5\n", None, ["'user', 'model'", "--forecaster-column"]),
    "no probability column": ("question,user,guess\nq,a,0.5\n", None, ["--probability-column"]),
    "a long table with strange headers": ("q,member,guess\nq,a,0.5\nq,b,0.1\n", None, ["--forecaster-column"]),
    "confidence in an answer": ("question,user,answer,confidence\nq,a,no,0.9\n", None, ["chance of yes"]),
    "a wide sheet without questions": ("a,b,outcome\n0.1,0.2,1\n", None, ["no question column"]),
    "a wide sheet's unnamed outcome": ("day,a,rain\nq,0.1,1\nr,0.2,0\n", None, ["--outcome-column 'rain'"]),
    "a wide sheet of percentages without questions": ("a,b,outcome\n90,20,1\n", None, ["--question-column"]),
    "a wide sheet's mean": ("question,a,b,Mean\nq,0.1,0.3,0.2\n", None, ["--ignore 'Mean'", "--keep"]),
    "a wide sheet's repeated name": ("question,a,a\nq,0.1,0.3\n", None, ["column 3", "'a'"]),
    "a wide sheet's bad cell": ("question,a,b\nq1,0.1,0.3\nq2,0.5,7\n", None, ["line 3", "'7' from 'b' on 'q2'"]),
    "a date either way round": (TIMED + "q,a,0.5,03/04/2026\n", None, ["line 2", "03/04/2026", "--date-order"]),
    "dates both ways round": (TIMED + "q,a,0.5,13/04/2026\nq,b,0.5,04/13/2026\n", None, ["line 3", "04/13/2026"]),
    "no such day": (TIMED + "q,a,0.5,2026-02-28\nq,b,0.5,2026-02-30\n", None, ["line 3", "2026-02-30"]),
    "an unknown zone": (TIMED + "q,a,0.5,2026-02-03 10:00 IST\n", None, ["line 2", "IST"]),
    "one blank time": (DATED + "q1,b,0.5,\n", None, ["line 4", "no time"]),
    "two forecasts at one time": (DATED + "q1,a,0.5,2026-01-02\n", None, ["line 4", "line 2"]),
    "a withdrawal with no time": (HEAD + "q,a,withdrawn\n", None, ["line 2", "time column"]),
    "rounds against dates": (
        TIMED + "q1,a,0.5,3\n",
        "question,outcome,resolved_at\nq1,1,2026-01-01",
        ["time", "dates"],
    ),
    "options summing to 1.04": (CHOICES + "q,a,x,0.52\nq,a,y,0.52\n", None, ["line 2", "1.04"]),
    "a blank among options": (CHOICES + "q,a,x,0.5\nq,a,y,0.5\nq,b,,0.5\n", None, ["line 4", "options"]),
    "a lone option": (CHOICES + "q,a,x,0.5\n", None, ["line 2", "two or more"]),
    "a number for an option": (CHOICES + "q,a,x,0.5\nq,a,y,0.5\n", "question,outcome\nq,1", ["'x', 'y'"]),
    "a published choice": (
        CHOICES + "q,a,x,0.5\nq,a,y,0.5\n",
        "question,outcome,published\nq,x,0.5",
        ["line 2", "published"],
    ),
    "an unknown outcome": (GOOD, "question,outcome\nq1,1\nq2,0.5\n", ["outcomes.csv, line 3", "'0.5'"]),
    "no outcome column": (GOOD, "question,verdict\nq1,1\n", ["'verdict'", "--outcome-column"]),
    "another case": (GOOD, "question,outcome\nq1,1\nQ2,0\n", ["line 3", "'q2'", "'Q2'", "--spelling"]),
    "another spacing": (GOOD, "question,outcome\nq1,1\nq 2,0\n", ["'q2'", "'q 2'"]),
    "a typo": (
        GOOD + "Will it rian?,a,1\n",
        "question,outcome\nq1,1\nWill it rain?,0\n",
        ["line 4", "'Will it rain?'"],
    ),
    "a revision in another case": (DATED + "q1,A,0.5,2026-01-03\n", None, ["'a'", "'A'"]),
    "lost zeros": (GOOD + "007,a,0.5\n", "question,outcome\nq1,1\n7,0\n", ["'007'", "'7'"]),
    "no question in common": (GOOD, "question,outcome\nrain,1\n", ["'q1'", "'rain'"]),
    "a forecaster in two cases": (GOOD + "q3,A,0.5\n", None, ["'a'", "'A'", "--spelling"]),
    "one undated outcome": (GOOD, "question,outcome,resolved_at\nq1,1,2026-01-01\nq2,0,\n", ["line 3", "resolved_at"]),
    "two dates for one question": (
        GOOD,
        "question,outcome,resolved_at\nq1,1,2026-01-01\nq1,1,2026-01-02\n",
        ["line 3", "line 2"],
    ),
    "one question without a window": (DATED, WINDOWS + "q2,0,,,2026-02-01\n", ["line 3", "--timing final"]),
    "an empty window": (DATED, WINDOWS + "q2,0,2026-01-01,2026-01-01,2026-02-01\n", ["line 3", "not before"]),
    "resolved before opening": (
        DATED,
        WINDOWS + "q2,0,2026-01-01,2026-02-01,2025-01-01\n",
        ["line 3", "before it opens"],
    ),
    "a negative weight": (GOOD, "question,outcome,weight\nq1,1,-1\n", ["line 2", "'-1'"]),
    "a weight of 1,000": (GOOD, 'question,outcome,weight\nq1,1,"1,000"\n', ["line 2", "'1,000'"]),
    "broken JSON": ('[{"question": "q",\n"forecaster" "a"}]', None, ["line 2", "JSON"]),
    "a repeated JSON key": ('{"q": {"a": 0.1, "a": 0.2}}', None, ["'a'"]),
    "a bad line of JSON Lines": ('{"question": "q", "a": 0.1}\n\n{"question": "r", "a": 2}', None, ["line 3", "'2'"]),
    "deep JSON": ("[" * 100_000, None, ["nested"]),
    "a damaged zip": (b"PK\3\4 and no more", None, ["cannot be unpacked"]),
    "a damaged Parquet file": (b"PAR1 and no more", None, ["Parquet"]),
    "a frame of lists": (
        pl.DataFrame({"question": ["q"], "forecaster": ["a"], "probability": [[[0.5]]]}),
        None,
        ["List"],
    ),
    "a bad row of a frame": (
        pl.DataFrame({"question": ["q", "r"], "user": "a", "prob": [0.5, 1.5]}),
        None,
        ["row 1", "1.5"],
    ),
}


@pytest.mark.parametrize(("forecasts", "outcomes", "names"), REFUSED.values(), ids=REFUSED)
def test_the_refusal_names_its_cause(forecasts, outcomes, names, refusal):
    message = refusal(forecasts, outcomes)
    assert all(name in message for name in names), message


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_past_titles_blank_rows_and_quoted_line_breaks(line_end, refusal):
    text = "Spring\n\n" + HEAD + '"two\nlines",a,0.5\n\nq,a,\nq,b,7\n'
    assert "line 8: the probability '7'" in refusal(text.replace("\n", line_end))


def test_several_faults_are_reported_at_once(refusal):
    message = refusal(HEAD + "q,a,0.5\nq,b,high\nq,,0.5\n" + "".join(f"r{n},a,-1\n" for n in range(8)))
    assert all(part in message for part in ("line 3", "line 4", "line 5", "line 9", "3 more rows"))


def test_options_settle_what_was_ambiguous(read, contents):
    mixed = HEAD + "q,a,40\nq,b,0.5\n"
    assert contents(read(mixed, scale="percent"))["q"][1] == {"a": 0.4, "b": 0.005}
    assert read(HEAD + "q,a,0.4\nq,b,-0.010\nq,c,skip\n", missing=("-0.01", "SKIP")).forecasters == ["a"]
    assert read("question,user,model,prob\nq,a,b,0.5\n", forecaster_column="Model").forecasters == ["b"]
    assert read("question,a,Mean\nq,0.1,0.2\n", keep="Mean").forecasters == ["Mean", "a"]
    assert read(GOOD + "q1,bot,0.5\n", ignore="bot").forecasters == ["a"]
    twins = GOOD + "Q 1,A,0.9\n", "question,outcome\nQ1,1\nq2,0\n"
    assert contents(read(*twins, spelling="loose")) == {"Q1": (1, {"A": 0.9}), "q2": (0, {"A": 0.2})}
    assert read(*twins, spelling="exact").questions == ["Q1", "q2", "Q 1", "q1"]


def test_bad_arguments_are_refused(refusal, tmp_path):
    assert "no column 'when'" in refusal(GOOD, time_column="when")
    assert "called 'bot'" in refusal(GOOD, ignore="bot")
    assert "--timing final" in refusal(GOOD, timing="average")
    assert "auto, final, average" in refusal(GOOD, timing="mean")
    assert "absent.csv cannot be read" in refusal(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not dict"):
        read_panel({"question": ["q"]})
    with pytest.raises(InputError, match="dmy, mdy, ymd"):
        Layout(date_order="us")
