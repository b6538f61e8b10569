"""However a contest is saved, it is the same contest."""

import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from truthcast.io.reading import read_table
from truthcast.questions.panel import UNRESOLVED

LONG = "question,forecaster,probability\nq1,José,0.9\nq1,Ann Lee,0.333\nq2,José,0.25\nq2,Ann Lee,1\n"
WIDE = "question,José,Ann Lee,outcome\nq1,0.9,0.333,1\nq2,0.25,1,0\n"
OUTCOMES = "question,outcome\nq1,1\nq2,0\n"
EXPECTED = {"q1": (1, {"José": 0.9, "Ann Lee": 0.333}), "q2": (0, {"José": 0.25, "Ann Lee": 1})}
FRAME, RESULTS = pl.read_csv(LONG.encode()), pl.read_csv(OUTCOMES.encode())
RECORDS = FRAME.to_dicts()

SAVINGS = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.strip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "quotes after spaces": lambda text: "".join('"' + line.replace(",", '", "') + '"\n' for line in text.splitlines()),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "Windows-1252 far down": lambda text: text.replace("\n", "\n" * 80, 1).encode("cp1252"),
    "separate accents": lambda text: text.replace("é", "e\u0301", 1),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0", 1),
    "titles": lambda text: "Spring contest, 2026\nExported by:,Ann\n\n" + text,
    "blank rows": lambda text: text.replace("\nq2", "\n\n  \n,,\nq2") + "\n\n",
    "trailing separators": lambda text: text.replace("\nq2", ",,\nq2"),
    "an empty first column": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
    "a repeated header": lambda text: text.replace("\nq2", "\n" + text.splitlines()[0] + "\nq2", 1),
    "a totals row": lambda text: text + "Total,,2.483\n",
    "a code fence": lambda text: f"```csv\n{text}```\n",
    "capitals": lambda text: text.replace("question", " QUESTION ").replace("outcome", "Outcome"),
    "percent signs": lambda text: text.replace("0.9", "90%").replace("0.333", "33.3 %"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS.values(), ids=SAVINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saving, read, contents):
    assert contents(read(saving(LONG), OUTCOMES)) == EXPECTED
    assert contents(read(saving(WIDE))) == EXPECTED
    if saving is not SAVINGS["a totals row"]:
        assert contents(read(LONG, saving(OUTCOMES))) == EXPECTED


SHAPES = {
    "other names": LONG.replace("question,forecaster,probability", "Question ID,User,Prob (0-1)"),
    "percent throughout": "event,model,chance\nq1,José,90\nq1,Ann Lee,33.3\nq2,José,25\nq2,Ann Lee,100\n",
    "spaces": 'question forecaster probability\nq1 José 0.9\nq1 "Ann Lee" 0.333\nq2 José 0.25\nq2 "Ann Lee" 1\n',
    "a form's responses": "Timestamp,Name,q1,q2\n2026-01-01,José,0.9,0.25\n2026-01-02,Ann Lee,0.333,1\n",
    "wide with decimal commas": "Rain, 2026\nDay;José;Ann Lee\nq1;0,9;0,333\nq2;0,25;1,0\n",
    "a blank corner": ",José,Ann Lee\nq1,0.9,0.333\nq2,0.25,1\n",
    "row numbers and remarks": "#,question,José,Ann Lee,notes\n1,q1,0.9,0.333,hard\n2,q2,0.25,1,\n",
    "only a Yes option": LONG.replace("forecaster", "forecaster,option")
    .replace("é,", "é,Yes,")
    .replace("e,", "e,Yes,"),
    "JSON records": json.dumps(RECORDS),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON in UTF-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "JSON wrapped": json.dumps({"name": "Spring", "data": {"items": RECORDS}}),
    "JSON columns": json.dumps(FRAME.to_dict(as_series=False)),
    "JSON by name": json.dumps({question: row for question, (_, row) in EXPECTED.items()}),
    "JSON nested": json.dumps([{"question": q, "forecasts": row} for q, (_, row) in EXPECTED.items()]),
    **{f"pandas {form}": pd.DataFrame(RECORDS).to_json(orient=form) for form in ("split", "index", "columns")},
    "polars": FRAME,
    "lazy polars": FRAME.lazy(),
    "categorical polars": FRAME.with_columns(pl.col(pl.String).cast(pl.Categorical)),
    "pandas": pd.DataFrame(RECORDS),
    "nullable pandas": pd.DataFrame(RECORDS).convert_dtypes(),
    "pivoted pandas": pd.DataFrame(RECORDS).pivot(index="question", columns="forecaster", values="probability"),
    "pandas with an index": pd.DataFrame(RECORDS).set_index(["question", "forecaster"]),
    "an open file": io.StringIO(LONG),
}


@pytest.mark.parametrize("forecasts", SHAPES.values(), ids=SHAPES)
def test_every_shape_of_forecasts_reads_alike(forecasts, read, contents):
    assert contents(read(forecasts, OUTCOMES)) == EXPECTED


@pytest.mark.parametrize(
    "outcomes",
    [
        "Event,Resolution\nq1,TRUE\nq2,False\n",
        "question,result,resolved\nq1,Yes,1\nq2,N,1\n",
        "question,outcome\nq1,\nq1,1.0\nq2,0\nq2,no\n",
        '{"q1": true, "q2": 0}',
        RESULTS.cast({"outcome": pl.Boolean}),
        RESULTS.cast({"outcome": pl.Float64}),
        pd.Series({"q1": 1, "q2": 0}),
    ],
)
def test_every_shape_of_outcomes_reads_alike(outcomes, read, contents):
    panel = read(LONG, outcomes)
    assert (contents(panel), panel.calendar) == (EXPECTED, None)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy", "nan_inf_to_errors": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def cells(frame):
    return [frame.columns, *frame.rows()]


def test_one_source_may_hold_both_tables(read, contents, save, tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("contest/a.csv", OUTCOMES)
        archive.writestr("contest/b.csv", LONG)
        archive.writestr("__MACOSX/contest/._b.csv", b"\0\5")
    FRAME.write_parquet(save(OUTCOMES, "folder [1]/results.tsv").with_name("answers.parquet"))
    sources = [
        tmp_path / "both.zip",
        tmp_path / "folder [1]",
        workbook(tmp_path / "long.xlsx", Notes=[["Read me"]], One=cells(FRAME), Two=cells(RESULTS)),
        workbook(tmp_path / "wide.xlsx", Notes=[["Read me"]], One=[["Spring"], [], *cells(pl.read_csv(WIDE.encode()))]),
        json.dumps({"forecasts": RECORDS, "outcomes": {"q1": "yes", "q2": "no"}}),
        FRAME.join(RESULTS, on="question", maintain_order="left"),
    ]
    for source in sources:
        assert contents(read(source)) == EXPECTED


def test_two_likely_sheets_must_be_chosen_between(read, refusal, tmp_path):
    book = workbook(tmp_path / "b.xlsx", May=cells(FRAME), June=cells(FRAME.head(1)))
    assert "--sheet" in refusal(book)
    assert read(book, sheet="june").forecasters == ["José"]
    assert "'May', 'June'" in refusal(book, sheet="July")


def test_a_workbook_keeps_names_digits_and_dates(read, contents, tmp_path):
    rows = [
        ["question", "007", 7, "outcome", "resolved_at"],
        [date(2026, 3, 4), 1 / 3, 1e-12, True, datetime(2026, 3, 5, 9, 30)],
    ]
    panel = read(workbook(tmp_path / "b.xlsx", One=rows))
    assert contents(panel) == {"2026-03-04": (1, {"007": pytest.approx(1 / 3, rel=1e-15), "7": 1e-12})}
    assert panel.calendar.resolved[0] == datetime(2026, 3, 5, 9, 30, tzinfo=UTC).timestamp() * 1e6


def test_a_workbooks_error_cell_is_not_a_skip(refusal, tmp_path):
    book = workbook(
        tmp_path / "b.xlsx", One=[[], ["Title"], ["question", "a", "b"], ["q1", 0.5, 0.5], ["q2", 0.1, float("inf")]]
    )
    assert "b.xlsx, row 5: the probability '#DIV/0!' is not a number" in refusal(book)


def test_whole_numbers_name_the_same_question_in_any_type(read, contents):
    forecasts = pd.DataFrame({"question": [1.0, 2.0, None], "forecaster": [7, 7, 7], "probability": [0.5, 0.1, None]})
    outcomes = pl.DataFrame({"question": [1, 2], "outcome": [1.0, float("nan")]})
    assert contents(read(forecasts, outcomes)) == {"1": (1, {7: 0.5}), "2": (UNRESOLVED, {7: 0.1})}


@pytest.mark.parametrize(
    "forecasts",
    [
        "question,forecaster,red,blue\nq,a,0.25,0.75\n",
        "question,option,a\nq,red,25%\nq,blue,75%\n",
        '[{"question": "q", "forecaster": "a", "probability": {"red": 0.25, "blue": 0.75}}]',
    ],
)
def test_options_may_be_columns_rows_or_keys(forecasts, read, contents):
    assert contents(read(forecasts, "question,outcome\nq,RED")) == {"q": ("red", {"a": {"red": 0.25, "blue": 0.75}})}


def test_identifiers_join_the_tables_when_titles_repeat(read, contents):
    forecasts = "question_id,question,user,prob\n1,Rain?,a,0.1\n2,Rain?,a,0.2\n"
    panel = read(forecasts, "Question ID,Question,Outcome\n2,Rain?,1\n1,Rain?,0\n")
    assert (contents(panel), panel.titles) == ({"2": (1, {"a": 0.2}), "1": (0, {"a": 0.1})}, ["Rain?"] * 2)


@pytest.mark.parametrize("name", ["€5", "Тере", "纪宏", "👨\u200d🎨"])
def test_short_utf_8_is_never_taken_for_another_encoding(name, read):
    assert read(f"question,forecaster,probability\rq0,{name},0.28\r").forecasters == [name]


def test_quotes_within_names_are_kept(read):
    text = 'question,forecaster,probability\n5" of rain,a,0.1\n"a ""b"",\nc",a,0.2\n6" of rain,a,0.3\n'
    assert set(read(text).questions) == {'5" of rain', 'a "b",\nc', '6" of rain'}


def test_one_column_of_names_may_hold_commas_and_spaces(save):
    table = read_table(save("Full name\nLee, Ann\nBo Smith; Jr\n", "names.csv"), ["forecaster"])
    assert table.text("forecaster") == ["Lee, Ann", "Bo Smith; Jr"]


def test_any_small_table_is_read_as_tolerantly(save):
    path = save("Bets\n\nName;Wager;Weight\nann;1.250,50;2\n;;\nbob;7,5;50%\n", "bets.csv")
    table = read_table(path, ["forecaster", "stake"], ["weight", "option"], aliases={"stake": ["Wager"]})
    assert (table.text("forecaster"), "option" in table) == (["ann", "bob"], False)
    assert (table.numbers("stake").tolist(), table.numbers("weight").tolist()) == ([1250.5, 7.5], [2, 0.5])
