import os
import subprocess
import sys
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

FORECASTS = "question,forecaster,probability\nq0,a,0.5\n"
MOMENT = datetime(2024, 3, 5, 9, 7, 3, tzinfo=UTC)
MIDNIGHT = datetime(2024, 3, 5, tzinfo=UTC)


@pytest.fixture
def resolved(read):
    def times(values, **layout):
        frame = pd.DataFrame if isinstance(values, pd.Series) else pl.DataFrame
        outcomes = frame({"question": [f"q{n}" for n in range(len(values))], "outcome": 1, "resolved_at": values})
        return [
            datetime.fromtimestamp(time / 1e6, UTC) for time in read(FORECASTS, outcomes, **layout).calendar.resolved
        ]

    return times


SPELLINGS = {
    MOMENT: [
        "2024-03-05T09:07:03Z", "2024-03-05 09:07:3", "2024-03-05 09:07:03.000000+00:00", "2024-03-05T14:37:03+0530",
        "2024-03-04 23:07:03-10", "2024/3/5 9:07:03 AM", "2024/03/05 10:07:03 am GMT+1", "5 March 2024, 09:07:03 UTC",
        "Tue, 05 Mar 2024 04:07:03 EST", "Tue Mar  5 09:07:03 2024", "March 4th, 2024 at 11:07:03 p.m. -10:00",
        "05.03.2024 09:07:03", "20240305T090703Z", "1709629623", "1709629623000", "45356.37989583333",
        "Tue Mar 05 2024 10:07:03 GMT+0100 (Central European Standard Time)", "2024-03-05 9:07:03\u202fAM",
    ],
    MIDNIGHT: ["2024-03-05", "20240305", "45356", "5-Mar-24", "Mar 5, 2024", "2024-03-05 12:00 AM", "2024-03-04 24:00"],
}  # fmt: skip


@pytest.mark.parametrize(("expected", "spellings"), SPELLINGS.items())
def test_the_usual_spellings_agree_alone_and_mixed(expected, spellings, resolved):
    assert resolved(spellings) == [expected] * len(spellings)
    assert {text: resolved([text])[0] for text in spellings} == dict.fromkeys(spellings, expected)


def test_typed_columns_keep_their_zone(resolved):
    assert resolved(pl.Series([MOMENT]).dt.convert_time_zone("Asia/Tokyo")) == [MOMENT]
    assert resolved(pd.Series([MOMENT]).dt.tz_convert("Asia/Tokyo")) == [MOMENT]
    for zoned in (pl.Series([MOMENT]), pd.Series([MOMENT])):
        assert resolved(zoned, utc_offset=-5) == [MOMENT]
    assert resolved(pd.Series([date(2024, 3, 5)])) == resolved([date(2024, 3, 5)]) == [MIDNIGHT]
    assert resolved([1709629623]) == [MOMENT]


def test_any_date_in_the_table_or_an_option_settles_the_order(resolved, read):
    assert resolved(["05/03/2024", "13/03/2024"])[0] == resolved(["3/5/24", "3/13/24"])[0] == MIDNIGHT
    assert resolved(["05/03/2024"], date_order="dmy") == resolved(["24-03-05"], date_order="ymd") == [MIDNIGHT]
    assert resolved(["03/03/2024"])[0].day == 3
    panel = read(FORECASTS, "question,outcome,closed_at,resolved_at\nq0,1,02/13/2024,03/05/2024\n")
    assert panel.calendar.resolved[0] == MIDNIGHT.timestamp() * 1e6


def test_six_digits_are_a_date_and_never_a_far_future(resolved, refusal):
    assert resolved(["050324", "130424"])[0] == resolved([50324, 130424])[0] == MIDNIGHT
    assert resolved(["240305"], date_order="ymd") == [MIDNIGHT]
    for cells in (["202403", "202404"], ["150324", "321324"], ["260315", "260410"]):
        assert "row 1" in refusal(
            FORECASTS, pl.DataFrame({"question": ["q0", "q1"], "outcome": 1, "resolved_at": cells})
        )


def test_a_short_year_after_iso_dates_is_not_taken_for_antiquity(refusal):
    outcomes = "question,outcome,resolved_at\nq0,1,2024-03-05\nq1,1,05-03-24\n"
    assert "--date-order" in refusal(FORECASTS, outcomes)


def test_plain_numbers_keep_their_proportions(read):
    forecasts = "question,forecaster,probability,time\nq,a,0.6,0\nq,a,0.9,5\nq,b,0.5,2.5\n"
    history = read(forecasts, "question,outcome,opened_at,scheduled_close_at,resolved_at\nq,1,0,10,8\n").history
    assert ((history.times - history.opened) / (history.scheduled - history.opened)).tolist() == [0, 0.25, 0.5]


def test_results_do_not_depend_on_the_zone_or_the_locale(save, cli):
    forecasts = save(
        "question,forecaster,probability,time\n"
        "q,é,0.9,4 Mar 2024 23:00\nq,b,0.1,2024-03-05 01:00\nq,c,0.3,2024-03-04\n",
        "f.csv",
    )
    outcomes = save("question,outcome,resolved_at\nq,1,2024-03-05T00:00:00Z\n", "o.csv")
    program = "import sys; from truthcast.cli.app import main; sys.exit(main())"
    elsewhere = {"TZ": "Pacific/Kiritimati", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", program, "run", forecasts, outcomes, "--json"]
    there = subprocess.run(command, env=os.environ | elsewhere, capture_output=True, text=True, check=True)
    here = cli(*command[3:])
    assert there.stdout == here.out
    assert [row["forecaster"] for row in here.json["leaderboard"]] == ["é", "c"]
