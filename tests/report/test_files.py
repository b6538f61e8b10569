import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import truthcast
from truthcast.io.spreadsheet import to_csv

TABLES = ["calibration.csv", "comparison.csv", "consensus.csv", "leaderboard.csv", "questions.csv", "weights.csv"]
FILES = sorted([*TABLES, "report.html", "summary.json"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def cells(data, delimiter=","):
    rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=delimiter)
    return [cell for row in rows for cell in row]


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"JSON holds {name}"))


@pytest.fixture
def small(tmp_path):
    (tmp_path / "sheet.csv").write_text("question,ann,bob,outcome\nq1,0.9,0.5,\n")
    return tmp_path / "sheet.csv"


def test_the_files_agree_with_the_json(cli, example_files, tmp_path):
    folder = tmp_path / "new" / "folder"
    printed = cli("run", *example_files, "--out", folder, "--title", "Spring", "--json").json
    assert sorted(contents(folder)) == sorted([*FILES, "journal.csv"])
    assert pl.read_csv(folder / "leaderboard.csv").to_dicts() == printed["leaderboard"]
    shared = ["question", "consensus", "loss", "status"]
    assert pl.read_csv(folder / "questions.csv")[shared].equals(pl.DataFrame(printed["questions"])[shared])
    summary = strict_json((folder / "summary.json").read_text())
    assert summary["summary"].items() <= printed["summary"].items()
    assert (summary["version"], summary["title"], summary["notes"]) == (2, "Spring", printed["notes"])


def test_the_page_is_the_same_in_any_time_zone_and_locale(example, example_files, tmp_path):
    command = [sys.executable, "-c", "from truthcast.cli.app import main; main()", "run", *example_files]
    elsewhere = {"TZ": "Pacific/Honolulu", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = ["--json", "--out", tmp_path / "there", "--title", example.title]
    subprocess.run([*command, *options], env=os.environ | elsewhere, check=True, capture_output=True)
    example.write(tmp_path / "here")
    here, there = contents(tmp_path / "here"), contents(tmp_path / "there")
    assert there["report.html"] == here["report.html"]


def test_names_stay_text_in_every_table(awkward, awkward_names, tmp_path):
    awkward.write(tmp_path)
    for table in ("leaderboard.csv", "questions.csv", "consensus.csv", "weights.csv", "journal.csv"):
        written = cells((tmp_path / table).read_bytes())
        assert "=1+1" not in written
        assert {"'=1+1", *awkward_names[1:]} <= set(written)


def test_names_stay_text_in_the_terminal(cli, awkward_files):
    printed = cli("run", *awkward_files, "--top", 0)
    assert "\x1b" not in printed.out + printed.err
    for name in ("=1+1", "<script>", "[bold]red\\x1b[31m", "山田太郎"):
        assert name in printed.out


@settings(max_examples=300)
@given(st.text("=+-@＝;,\t\r\n\"' a1", min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_however_the_spreadsheet_splits_lines(text, delimiter):
    table = pl.DataFrame({"first": [text], text: pl.Series([text], dtype=pl.Categorical)})
    for cell in cells(to_csv(table), delimiter):
        assert not re.match(r"\s*[=+\-@＝]", cell)


def test_numbers_and_ordinary_text_are_untouched():
    table = pl.DataFrame({"name": ["O'Neil-Smith", "007", "a=b"], "skill": [-0.5, float("nan"), float("-inf")]})
    assert cells(to_csv(table)) == ["name", "skill", "O'Neil-Smith", "-0.5", "007", "", "a=b", ""]


@pytest.mark.parametrize(
    "sheet",
    ["q1,1,0,0\nq2,0,,1", "q1,0.5,0.2,", "q1,0.5,0.2,annulled\nq2,,,1"],
    ids=["certain and wrong", "nothing resolved", "nothing scored"],
)
def test_json_never_holds_nan_or_infinity(cli, tmp_path, sheet):
    (tmp_path / "sheet.csv").write_text(f"question,ann,bob,outcome\n{sheet}\n")
    printed = cli("run", tmp_path / "sheet.csv", "--rule", "log", "--json", "--out", tmp_path / "out")
    assert len(strict_json(printed.out)["leaderboard"]) == 2
    assert strict_json((tmp_path / "out" / "summary.json").read_text())["summary"]["forecasters"] == 2
    for name, content in contents(tmp_path / "out").items():
        assert not re.search(rb"\b(nan|NaN|inf|None)\b", content), name


def test_a_second_run_replaces_the_first_and_nothing_else(cli, small, tmp_path):
    cli("run", small, "--out", tmp_path)
    small.write_text("question,cat,dan,outcome\nq1,0.9,0.5,\n")
    assert cli("run", small, "--out", tmp_path).status == 0
    assert sorted(contents(tmp_path)) == sorted([*FILES, "sheet.csv"])
    assert pl.read_csv(tmp_path / "leaderboard.csv")["forecaster"].to_list() == ["cat", "dan"]


def test_the_users_own_file_is_never_replaced(cli, small, tmp_path):
    (tmp_path / "questions.csv").write_text("my only copy")
    before = contents(tmp_path)
    refused = cli("run", small, "--out", tmp_path)
    assert refused.status == 2 and "questions.csv, which is not from an earlier run" in refused.err
    with pytest.raises(truthcast.InputError, match="not from an earlier run"):
        truthcast.Report(truthcast.run(small)).write(tmp_path)
    assert contents(tmp_path) == before


def test_an_input_is_never_replaced_even_among_earlier_results(cli, small, tmp_path):
    cli("run", small, "--out", tmp_path)
    sheet = small.replace(tmp_path / "questions.csv")
    for source in (sheet, tmp_path):
        refused = cli("run", source, "--out", tmp_path)
        assert refused.status == 2 and "is an input" in refused.err


@pytest.mark.parametrize("place", ["taken", "taken/below"])
def test_a_file_in_the_folders_place_is_refused(cli, small, tmp_path, place):
    (tmp_path / "taken").write_text("mine")
    refused = cli("run", small, "--out", tmp_path / place)
    assert refused.status == 2 and "taken" in refused.err
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_results_whole(cli, small, tmp_path, monkeypatch):
    cli("run", small, "--out", tmp_path / "out")
    before, room = contents(tmp_path / "out"), iter(range(len(FILES) - 1))

    def sync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    failed = cli("run", small, "--out", tmp_path / "out", "--title", "Changed")
    assert failed.status == 2 and "No space left" in failed.err
    assert contents(tmp_path / "out") == before


def test_bad_input_writes_nothing(cli, small, tmp_path):
    small.write_text("question,ann,bob,outcome\nq1,-3,0.5,1\n")
    assert cli("run", small, "--out", tmp_path / "out").status == 2
    assert not (tmp_path / "out").exists()


@pytest.fixture
def scored(small):
    small.write_text("question,ann,bob,outcome\nq1,0.9,0.5,1\nq2,0.2,0.4,0\n")
    return small


def as_version_1(folder):
    """What the first release wrote: six tables, and a summary that does not list them."""
    for name in FILES:
        (folder / name).write_text("old")
    (folder / "summary.json").write_text('{"format": "truthcast-results", "version": 1, "truthcast": "0.1.0"}')


def test_a_version_1_folder_is_replaced(cli, scored, tmp_path):
    as_version_1(tmp_path)
    assert cli("run", scored, "--out", tmp_path).status == 0
    assert b"old" not in contents(tmp_path).values()
    assert strict_json((tmp_path / "summary.json").read_text())["version"] == 2


def test_the_users_files_with_the_names_of_newer_tables_are_safe_in_a_version_1_folder(cli, scored, tmp_path):
    as_version_1(tmp_path)
    for name in ("journal.csv", "prize.csv"):
        (tmp_path / name).write_text("my only copy")
    before, refused = contents(tmp_path), cli("run", scored, "--out", tmp_path)
    assert refused.status == 2 and "journal.csv, which is not from an earlier run" in refused.err
    assert contents(tmp_path) == before
    (tmp_path / "journal.csv").unlink()
    for _ in range(2):
        assert cli("run", scored, "--out", tmp_path).status == 0
        assert (tmp_path / "prize.csv").read_text() == "my only copy"


def test_a_table_that_no_longer_applies_is_removed_and_the_prize_commands_files_stay(cli, scored, tmp_path):
    assert cli("run", scored, "--out", tmp_path, "--purse", 100, "--by", "kind").status == 0
    assert cli("prize", scored, "--out", tmp_path, "--purse", 100).status == 0
    assert (tmp_path / "prize.csv").read_bytes() == (tmp_path / "payouts.csv").read_bytes()
    before = contents(tmp_path).keys()
    assert cli("run", scored, "--out", tmp_path).status == 0
    assert before - contents(tmp_path).keys() == {"prize.csv", "by.csv"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--purse", 100], "give --out too"),
        (["--out", "OUT", "--prize", "wager"], "Give the amount too"),
        (["--out", "OUT", "--purse", -5], "purse"),
        (["--out", "OUT", "--purse", 5, "--prize", "wagr"], "wager"),
    ],
)
def test_a_prize_that_cannot_be_shown_is_refused_and_writes_nothing(cli, scored, tmp_path, options, message):
    refused = cli("run", scored, *(tmp_path / "out" if option == "OUT" else option for option in options))
    assert refused.status == 2 and message in refused.err
    assert not (tmp_path / "out").exists()


def test_the_prize_follows_the_runs_rule(cli, scored, tmp_path):
    cli("run", scored, "--out", tmp_path, "--purse", 100, "--prize", "wager", "--rule", "log")
    expected = truthcast.prize(scored, purse=100, method="wager", rule="log")
    assert pl.read_csv(tmp_path / "prize.csv")["cents"].to_list() == expected.cents
    assert strict_json((tmp_path / "summary.json").read_text())["prize"]["rule"] == "log"


def test_a_finalised_ledger_shows_what_it_paid(cli, tmp_path):
    ledger = Path(__file__).parents[1] / "server/frozen/ledger-1.jsonl"
    assert cli("run", ledger, "--out", tmp_path).status == 0
    paid = {row["forecaster"]: row["cents"] for row in truthcast.verify(ledger).prize["payouts"]}
    assert dict(pl.read_csv(tmp_path / "prize.csv")["forecaster", "cents"].rows()) == paid
