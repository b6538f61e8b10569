"""Hubs written out here are synthetic."""

import io
import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast.io.platforms.hub.submission import hub_submission
from truthcast.questions.kinds import Choice, Number, Ordered, YesNo
from truthcast.questions.panel import UNRESOLVED

ROUNDS = ["2026-01-10", "2026-01-17"]
IDS = ["reference_date", "target", "location", "horizon", "target_end_date"]
HEAD = ",".join([*IDS, "output_type", "output_type_id", "value"])
AMOUNT = {"type": "double", "minimum": 0}
OUTPUTS = {
    "cases": {
        "quantile": {"output_type_id": {"required": [0.1, 0.5, 0.9]}, "is_required": True, "value": AMOUNT},
        "mean": {"output_type_id": {"required": None}, "is_required": False, "value": AMOUNT},
        "median": {"output_type_id": {"required": None}, "is_required": False, "value": AMOUNT},
        "sample": {"output_type_id_params": {"type": "integer", "min_samples_per_task": 4}, "is_required": False},
    },
    "trend": {"pmf": {"output_type_id": {"required": ["down", "flat", "up"]}, "is_required": False}},
    "strain": {"pmf": {"output_type_id": {"required": ["B", "A"]}, "is_required": False}},
    "rate": {"cdf": {"output_type_id": {"required": [2, 10]}, "is_required": False}},
    "outbreak": {"mean": {"output_type_id": {"required": None}, "is_required": False}},
}
TYPES = {"cases": "discrete", "trend": "ordinal", "strain": "nominal", "rate": "continuous", "outbreak": "binary"}
FIRST = "2026-01-10, {}, location 06, horizon 0".format


def tasks(outputs=OUTPUTS):
    ids = {"reference_date": ROUNDS, "location": ["06", "US"], "horizon": [-1, 0, 1, "NA"]}
    ids["target_end_date"] = [*ROUNDS, "2026-01-24", "NA"]
    entries = [
        {
            "task_ids": {name: {"optional": {**ids, "target": [target]}[name]} for name in IDS},
            "output_type": own,
            "target_metadata": [{"target_keys": {"target": target}, "target_type": TYPES[target], "time_unit": "week"}],
        }
        for target, own in outputs.items()
    ]
    due = {"relative_to": "reference_date", "start": -6, "end": -3}
    return {
        "rounds": [{"round_id_from_variable": True, "round_id": IDS[0], "model_tasks": entries, "submissions_due": due}]
    }


def rows(output_type, values, target="cases", day=ROUNDS[0], horizon=0):
    end = "NA" if horizon == "NA" else date.fromisoformat(day) + timedelta(weeks=horizon)
    return "".join(f"{day},{target},06,{horizon},{end},{output_type},{key},{value}\n" for key, value in values.items())


def quantiles(middle=20, **where):
    return rows("quantile", {0.1: middle - 10, 0.5: middle, 0.9: middle + 10}, **where)


def oracle(*lines):
    return "\n".join(["target,location,target_end_date,output_type,output_type_id,oracle_value", *lines, ""])


CASES = "cases,06,2026-01-10,quantile,NA,25"
EVERY_TYPE = (
    quantiles()
    + rows("pmf", {"up": 0.5, "down": 0.2, "flat": 0.3}, "trend")
    + rows("pmf", {"A": 0.9, "B": 0.1}, "strain")
    + rows("cdf", {10: 0.75, 2: 0.25}, "rate")
    + rows("mean", {"NA": 0.4}, "outbreak")
)
EVERY_OUTCOME = oracle(
    CASES,
    *(f"trend,06,2026-01-10,pmf,{name},{int(name == 'flat')}" for name in ("down", "flat", "up")),
    "strain,06,2026-01-10,pmf,A,1",
    "rate,06,2026-01-10,cdf,2,0",
    "rate,06,2026-01-10,cdf,10.0,1",
    "outbreak,06,2026-01-10,mean,NA,1",
)


@pytest.fixture
def hub(save, tmp_path):
    """Each keyword is a model and its rows. `files` adds or replaces any others."""

    def write(files=(), config=None, **models):
        usual = {"hub-config/tasks.json": json.dumps(config or tasks())}
        usual |= {f"model-output/{name}/{ROUNDS[0]}-{name}.csv": f"{HEAD}\n{text}" for name, text in models.items()}
        for name, content in (usual | dict(files or {"target-data/oracle-output.csv": oracle(CASES)})).items():
            save(content, f"hub/{name}")
        return tmp_path / "hub"

    return write


def moments(times):
    return [str(time) for time in times.astype("datetime64[us]").astype(datetime)]


def test_each_output_type_is_a_question_of_its_kind(hub, read, contents):
    panel = read(hub({"target-data/oracle-output.csv": EVERY_OUTCOME}, a=EVERY_TYPE))
    assert contents(panel) == {
        FIRST("cases"): (25, {"a": {"0.1": 10, "0.5": 20, "0.9": 30}}),
        FIRST("trend"): ("flat", {"a": {"down": 0.2, "flat": 0.3, "up": 0.5}}),
        FIRST("strain"): ("A", {"a": {"A": 0.9, "B": 0.1}}),
        FIRST("rate"): ("2–10", {"a": {"up to 2": 0.25, "2–10": 0.5, "above 10": 0.25}}),
        FIRST("outbreak"): (1, {"a": 0.4}),
    }
    assert set(panel.kinds) == {
        Number(levels=(0.1, 0.5, 0.9)), Ordered(("down", "flat", "up")), Choice(("B", "A")),
        Ordered(("up to 2", "2–10", "above 10")), YesNo(),
    }  # fmt: skip
    assert {*panel.columns["location"]} == {"06"} and len({*panel.series}) == 5
    assert {*moments(panel.calendar.closed)} == {"2026-01-07 23:59:59"}


def test_a_model_is_scored_once_on_a_number_by_the_most_telling_thing_it_gave(hub, read, contents):
    samples, points = rows("sample", dict(enumerate([50, 0, 100]))), rows("mean", {"NA": 7}) + rows("median", {"": 6})
    panel = read(hub(a=samples + quantiles() + points, b=points + samples, c=points, d=quantiles()))
    found = {model: list(values.values()) for model, values in contents(panel)[FIRST("cases")][1].items()}
    assert found == {"a": [10, 20, 30], "b": [10, 50, 90], "c": [6, 6, 6], "d": [10, 20, 30]}
    assert "1 forecast given only as samples" in " ".join(panel.notes)


def test_a_task_asked_in_two_forms_counts_once(hub, read, contents):
    config = tasks({"cases": OUTPUTS["cases"] | OUTPUTS["rate"]})
    panel = read(hub(config=config, a=quantiles() + rows("cdf", {2: 0.1, 10: 0.2})))
    assert contents(panel)[FIRST("cases") + " (cdf)"][0] == "above 10"
    assert panel.importance.tolist() == [0.5, 0.5]


def test_files_as_teams_really_save_them_read_alike(hub, read, contents):
    clean = pl.read_csv(
        f"{HEAD}\n{quantiles()}".encode(), schema_overrides={"location": pl.String}, try_parse_dates=True
    )
    parquet = io.BytesIO()
    clean.cast({"horizon": pl.Float64, "reference_date": pl.Datetime}).write_parquet(parquet)
    padded = quantiles().replace(",0,", ", 0,").replace(",0.1,", ",0.100,  ").replace("\n", " \n")
    files = {
        "model-output/b/2026-01-10-b.parquet": parquet.getvalue(),
        "model-output/c/2026-01-10-c.csv": clean[clean.columns[::-1]].write_csv(quote_style="always"),
        "model-output/d/2026-01-10-d.csv": f"\ufeff{HEAD}\n{padded}\n".replace("\n", "\r\n"),
        "model-output/e/2026-01-10-e.csv": clean.cast({"location": int}).with_row_index("").write_csv(),
        "model-output/e/README.md": "# About",
        "model-output/f/2026-01-10-f.csv": HEAD + "\n",
    }
    ((_, forecasts),) = contents(read(hub(files, a=quantiles()))).values()
    assert forecasts == dict.fromkeys("abcde", forecasts["a"])


def resaved(text):
    """As a German spreadsheet saves it, with a title and capitals."""
    table = text.upper().replace(",06,", ",6,").replace(",", ";").replace(".", ",")
    return "Our forecasts\r\n\r\n" + table.replace("2026-01-10", "10.01.2026").replace("\n", "\r\n")


def test_model_files_that_a_spreadsheet_saved_read_alike_each_in_its_own_way(hub, read, contents):
    where = {"day": ROUNDS[1], "horizon": -1}
    text, workbook = f"{HEAD}\n{quantiles(1250.5, **where)}", io.BytesIO()
    pl.read_csv(text.encode(), try_parse_dates=True).write_excel(workbook)
    files = {
        "b.csv": resaved(text).replace("2026-01-17", "17.01.2026").encode("utf-16"),
        "c.csv": text.replace("2026-01-17", "1/17/2026").replace("2026-01-10", "1/10/2026"),
        "d.csv": text.replace("2026-01-17", "17/01/2026").replace("2026-01-10", "10/01/2026"),
        "e.csv": text.replace("1250.5", '"1,250.5"').replace("cases", "Cases", 1).replace("_", " "),
        "f.xlsx": workbook.getvalue(),
        "g.tsv": text.replace(",", "\t"),
    }
    files = {f"model-output/{name[0]}/2026-01-17-{name}": content for name, content in files.items()}
    found = contents(read(hub(files | {"target-data/oracle-output.csv": oracle(CASES)}, a=quantiles(1250.5, **where))))
    each = {model: {"0.1": 1240.5, "0.5": 1250.5, "0.9": 1260.5} for model in "abcdefg"}
    assert found == {"2026-01-17, cases, location 06, horizon -1": (25, each)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("oracle-output", oracle("cases,06,2026-01-10,quantile,NA,25.5")),
        ("time-series", "target,location,date,as_of,observation\ncases,06,2026-01-10,2026-01-10,25.5\n"),
    ],
)
def test_target_data_that_a_spreadsheet_saved_settles_the_same_questions(hub, read, name, text):
    assert read(hub({f"target-data/{name}.csv": resaved(text)}, a=quantiles())).observed.tolist() == [25.5]


def test_a_table_and_its_oracle_are_joined_however_each_is_spelled(read, refusal, contents):
    table = f"{HEAD},model_id\n" + quantiles().replace("\n", ",a\n")
    for files in (resaved(table), oracle(CASES)), (table.replace("cases", "Cases", 1), resaved(oracle(CASES))):
        ((outcome, forecasts),) = contents(read(*files)).values()
        assert (outcome, list(forecasts.values())) == (25, [{"0.1": 10, "0.5": 20, "0.9": 30}])
    assert "says nothing of the hub" in refusal(table, oracle(CASES).replace("oracle_value", "truth"))
    twins = table.replace(",a\n", ",A\n", 1)
    assert "spelled almost like" in refusal(twins)
    assert len(read(twins, spelling="loose").forecasters) == 1


def test_the_hubs_ensembles_are_rivals_and_not_forecasters(hub, read):
    flags = {
        "model-metadata/all.yaml": "ensemble_of_hub_models: true",
        "model-metadata/a.yml": "ensemble_of_models: yes",
    }
    folder = hub(flags, a=quantiles(), b=quantiles(30), all=quantiles(25))
    for panel in read(folder), read(folder / "model-output"):
        assert (list(panel.forecasters), list(panel.rivals.forecasters)) == (["a", "b"], ["all"])


def series(*releases):
    lines = [f"cases,06,2026-01-10,{as_of},{value}" for as_of, value in releases]
    return "\n".join(["target,location,date,as_of,observation", *lines, ""])


@pytest.mark.parametrize(
    ("releases", "known"),
    [
        ([("2026-01-14", 25), ("2026-01-21", 25)], "2026-01-14"),
        ([("2026-01-28", 25), ("2026-01-14", 25), ("2026-01-21", 22), ("2026-02-04", 25)], "2026-01-28"),
    ],
)
@pytest.mark.parametrize("with_oracle", [True, False])
def test_an_outcome_is_known_from_the_release_that_first_held_its_final_value(hub, read, releases, known, with_oracle):
    files = {"target-data/time-series.csv": series(*releases)}
    files |= {"target-data/oracle-output.csv": EVERY_OUTCOME} if with_oracle else {}
    panel = read(hub(files, a=EVERY_TYPE))
    settled = panel.outcomes >= 0
    assert (panel.observed[0], settled.sum()) == (25, 5 if with_oracle else 1)
    assert {*moments(panel.calendar.resolved[settled])} == {f"{known} 23:59:59"}


def test_an_undated_outcome_is_not_known_while_the_hub_still_asks_about_it(hub, read):
    truth = oracle(CASES, "cases,06,2026-01-24,quantile,NA,40")
    panel = read(hub({"target-data/oracle-output.csv": truth}, a=quantiles() + quantiles(day=ROUNDS[1], horizon=-1)))
    assert moments(panel.calendar.resolved) == ["2026-01-14 23:59:59"] * 2


def test_a_seasons_target_is_known_last_and_target_data_may_be_a_partitioned_folder(hub, read, contents):
    head = "location,target_end_date,oracle_value\n"
    files = {
        "target-data/oracle-output/target=cases/part.csv": head + "06,2026-01-17,25\n",
        "target-data/oracle-output/target=rate/part.csv": head + "06,NA,1.5\n",
    }
    panel = read(hub(files, a=quantiles() + quantiles(horizon=1) + rows("cdf", {2: 0.5, 10: 1}, "rate", horizon="NA")))
    assert [outcome for outcome, _ in contents(panel).values()] == [UNRESOLVED, 25, "up to 2"]
    assert moments(panel.calendar.resolved[1:]) == ["2026-01-17 23:59:59"] * 2


def test_an_observation_that_names_no_target_settles_only_the_one_number(hub, read, refusal, contents):
    truth = {"target-data/time-series.csv": "location,date,observation\n06,2026-01-10,25\n"}
    both = quantiles() + rows("cdf", {2: 0.5, 10: 1}, "rate")
    assert [outcome for outcome, _ in contents(read(hub(truth, a=both))).values()] == [25, UNRESOLVED]
    assert "no column 'target'" in refusal(hub(truth, a=both + quantiles(target="deaths")))


def test_no_consensus_learns_from_a_revision_before_its_release(hub):
    def second_round(revised):
        truth = {"target-data/time-series.csv": series(("2026-01-12", 20), ("2026-01-20", revised))}
        models = {name: quantiles(at) + quantiles(at, day=ROUNDS[1]) for name, at in {"a": 20, "b": 60}.items()}
        return list(truthcast.run(hub(truth, **models), pool="linear").consensus.values())[1]["0.5"]

    assert second_round(21) == second_round(60) == 40
    assert second_round(20) < 40


def test_a_second_file_gives_the_ranges_that_a_prize_needs(hub, read, refusal, save):
    folder = hub({"target-data/oracle-output.csv": EVERY_OUTCOME}, a=EVERY_TYPE, b=quantiles(60))
    ranges = save("location,low,high,axis\n6,0,100,log\n", "ranges.csv")
    assert read(folder, ranges).kinds[0] == Number(levels=(0.1, 0.5, 0.9), low=0, high=100, log=True)
    assert sum(truthcast.prize(folder, ranges, purse=10).amounts.values()) == 10
    assert "line 3: an earlier row" in refusal(folder, "location,horizon,low,high\n06,,0,100\n06,0,0,50\n")
    assert "line 2: it fits no question" in refusal(folder, "location,low,high\nCA,0,100\n")
    assert read(folder, "Location;LOW;High\n6;0,5;1.000,5\n").kinds[0].high == 1000.5
    assert "outcomes.csv, line 2: the high '1.000'" in refusal(folder, "location;low;high\n6;0;1.000\n")
    assert "outcomes.csv, line 2: the range needs" in refusal(folder, "location,low,high\n6,,100\n")
    assert "says nothing of the hub" in refusal(folder, "location,value\n06,1\n")


def test_rounds_may_be_named_by_their_files_and_dated_by_their_horizons(save, read, contents):
    task = {"task_ids": {"horizon": {"required": [1]}}, "output_type": {"median": {}}}
    due = {"r1": "2026-01-05", "r2": "2026-02-05"}
    rounds = [
        {"round_id_from_variable": False, "round_id": name, "model_tasks": [task], "submissions_due": {"end": end}}
        for name, end in due.items()
    ]
    folder = save(json.dumps({"rounds": rounds}), "hub/hub-config/tasks.json").parents[1]
    for value, name in enumerate(due):
        save(f"horizon,output_type,output_type_id,value\n1,median,NA,{value}\n", f"hub/model-output/a-b/{name}-a-b.csv")
    panel = read(folder)
    assert contents(panel) == {"r1, horizon 1": (UNRESOLVED, {"a-b": 0}), "r2, horizon 1": (UNRESOLVED, {"a-b": 1})}
    assert moments(panel.scheduled) == [f"{end} 23:59:59" for end in due.values()]


def test_one_table_of_model_output_needs_a_model_id(read, refusal, contents):
    table = f"{HEAD},model_id\n" + quantiles().replace("\n", ",a\n")
    assert contents(read(table, oracle(CASES))) == {FIRST("cases"): (25, {"a": {"0.1": 10, "0.5": 20, "0.9": 30}})}
    assert "no model_id" in refusal(f"{HEAD}\n{quantiles()}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("quantile", {0.1: 1, 0.5: "inf"}), "b.csv, line 3: the value is not a finite number"),
        (rows("quantile", {0.1: 1, 0.5: "many"}), "b.csv, line 3: the value 'many' is not a finite number"),
        (rows("quantile", {0.1: 1, 50: 2}), "b.csv, line 3: the quantile's level"),
        (rows("quantile", {0.1: 1}) + rows("quantile", {0.1: 2}), "b.csv, line 3"),
        (rows("point", {"NA": 1}), "b.csv, line 2: the output_type"),
        (rows("cdf", {2: 0.5, 10: 0.4}, "rate"), "b.csv, line 3: the cdf falls"),
        (rows("pmf", {"down": 0.5, "sideways": 0.5}, "trend"), "b.csv, line 3"),
        (quantiles().replace("2026-01-10", "1/10/2026"), "b.csv, line 2: the reference_date '1/10/2026' could have"),
        (quantiles().replace("2026-01-10,c", ",c"), "b.csv, line 2: its round has no deadline"),
        (rows("quantile", {0.1: '"1,250"'}), "pass --decimal-mark"),
        (quantiles().replace("\n", ",extra\n"), "has 9 cells, but the header has 8"),
    ],
)
def test_faults_name_their_file_and_line(hub, refusal, text, message):
    assert message in refusal(hub(a=quantiles(), b=text, c=quantiles()))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("target-data/oracle-output.csv", oracle(CASES, CASES.replace("25", "26")), "line 3: another row gives"),
        ("target-data/oracle-output.csv", oracle(CASES.replace("25", "yes")), "line 2: the oracle_value 'yes' is"),
        ("target-data/time-series.csv", "target,location,observation\ncases,06,1\n", "no column 'target_end_date'"),
        ("hub-config/tasks.json", '{"rounds": [{}]}', "tasks.json does not follow"),
        ("model-metadata/a.yml", "a: [", "a.yml cannot be read"),
        ("model-output/b/2026-01-10-b.csv", "output_type,value\nmean,1\n", "b.csv lacks"),
        ("model-output/b/2026-01-10-b.csv", f"{HEAD},value\n{quantiles()}", "two columns headed 'value'"),
        ("model-output/b/2026-01-10-b.csv", "", "b.csv is empty"),
        ("model-output/b/2026-01-10-b.parquet", "PAR1", "b.parquet cannot be read"),
    ],
)
def test_faults_in_the_hubs_other_files_are_named(hub, refusal, name, content, message):
    assert message in refusal(hub({name: content}, a=quantiles() + quantiles(horizon=1)))


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_a_submission_read_back_as_a_model_is_the_consensus(hub, read, contents, save, file_format):
    admin = {"hub-config/admin.json": json.dumps({"file_format": [file_format]})}
    folder = hub(admin, a=EVERY_TYPE + quantiles(day=ROUNDS[1]) + quantiles(horizon="NA"))
    panel = read(folder)
    files, notes = hub_submission(panel, panel.forecasts, "us-all")
    assert ([str(name) for name in files], notes) == (
        [f"model-output/us-all/{day}-us-all.{file_format}" for day in ROUNDS],
        [],
    )
    for name, content in files.items():
        save(content, f"hub/{name}")
    for _, forecasts in contents(read(folder)).values():
        assert forecasts["us-all"] == forecasts["a"]


def test_a_submission_has_every_required_output_type_within_the_hubs_limits(hub, read):
    whole = {"is_required": True, "value": {"type": "integer", "minimum": 0}}
    config = tasks({"cases": {name: output | whole for name, output in OUTPUTS["cases"].items()}})
    panel = read(hub(config=config, a=quantiles()))
    (content,) = hub_submission(panel, np.array([-2.0, 10.4, 30.0])).files.values()
    table = pl.read_csv(content, infer_schema=False)
    assert table.columns == HEAD.split(",") and {*table["location"]} == {"06"}
    assert table["output_type", "output_type_id", "value"].rows() == [
        ("quantile", "0.1", "0"), ("quantile", "0.5", "10"), ("quantile", "0.9", "30"), ("mean", "NA", "13"),
        ("median", "NA", "10"),
        ("sample", "1", "0"), ("sample", "2", "7"), ("sample", "3", "17"), ("sample", "4", "29"),
    ]  # fmt: skip


def test_a_submission_says_what_it_lacks(hub, read):
    config = tasks()
    config["rounds"][0]["model_tasks"][0]["task_ids"]["location"] = {"required": ["06", "US"]}
    panel = read(hub(config=config, a=quantiles() + rows("quantile", {0.25: 1, 0.75: 2}, horizon=1)))
    notes = hub_submission(panel, panel.forecasts).notes
    assert "lacks quantile output on 1 question" in notes[0] and "requires in '2026-01-10'" in notes[1]


def test_out_replaces_an_earlier_runs_submission_and_nobody_elses(hub, cli, save, tmp_path):
    folder, submitted = hub(a=quantiles(), b=quantiles(30)), tmp_path / "out/model-output/truthcast-consensus"
    old = save("mine", "out/model-output/truthcast-consensus/2025-01-04-truthcast-consensus.csv")
    assert cli("run", folder, "--out", tmp_path / "out").status == 2 and old.read_text() == "mine"
    old.unlink()
    assert cli("run", folder, "--out", tmp_path / "out").status == 0
    old.write_text("from the last run")
    assert cli("run", folder, "--out", tmp_path / "out").status == 0
    assert [file.name for file in submitted.iterdir()] == ["2026-01-10-truthcast-consensus.csv"]


def test_the_real_hub_runs_as_it_comes_and_gets_a_valid_submission(real_data, cli, tmp_path):
    folder = real_data / "numeric" / "hubverse_sample"
    found = cli("run", folder, "--out", tmp_path, "--json").json
    assert len(found["leaderboard"]) == 4 and "CovidHub-ensemble" not in str(found["leaderboard"])
    (task,) = json.loads((folder / "hub-config/tasks.json").read_text())["rounds"][0]["model_tasks"]
    files = sorted((tmp_path / "model-output/truthcast-consensus").iterdir())
    assert [file.name for file in files] == [f"2025-01-{day}-truthcast-consensus.csv" for day in (11, 18)]
    for file in files:
        table = pl.read_csv(file, schema_overrides={"location": pl.String})
        assert all({*table[name]} <= {*values["optional"]} for name, values in task["task_ids"].items())
        assert table.n_unique(list(task["task_ids"])) == 4
        for own in table.partition_by(*task["task_ids"]):
            assert own["output_type_id"].to_list() == task["output_type"]["quantile"]["output_type_id"]["required"]
            assert own["value"].is_sorted() and own["value"].min() >= 0
