"""A researcher's own learner, rule, wager and crowd, named on the command line."""

import sys

import pytest

from truthcast import InputError
from truthcast.cli import own

SOURCE = """
from dataclasses import dataclass

import numpy as np
from truthcast.learners.hedge import Hedge


@dataclass
class Unused:
    size: "int" = 1


class Mine(Hedge):
    name = "mine"


def absolute(forecast, outcome):
    return abs(forecast - outcome)


def closest_takes_all(forecasts, stakes, outcome):
    errors = np.abs(forecasts - outcome)
    return (errors == errors.min()) / np.sum(errors == errors.min())


def twins(random, questions, forecasters):
    chances = random.random(questions)
    return chances, np.tile(chances[:, None], forecasters)


def timid(beliefs):
    return (beliefs + 0.5) / 2


LIMIT = 3
"""


@pytest.fixture(autouse=True)
def research(tmp_path, monkeypatch):
    (tmp_path / "research.py").write_text(SOURCE)
    (tmp_path / "sheet.csv").write_text("question,ann,bo,outcome\nq1,0.7,0.2,1\nq2,0.4,0.9,0\nq3,0.6,0.5,1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("research", None)


@pytest.mark.parametrize("source", ["research", "research.py"])
def test_a_list_tells_a_rate_from_a_name_in_a_module(cli, source):
    listed = f"hedge:2,wsu:auto,{source}:Mine:2,{source}:closest_takes_all"
    methods = cli("compare", "sheet.csv", "--learner", listed, "--pool", "linear", "--json").json["methods"]
    losses = {method["learner"]: method["mean_loss"] for method in methods}
    assert losses["mine:2"] == losses["hedge:2"] != losses["wsu:auto"] != losses["closest_takes_all"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("missing.py:Mine", "no file"),
        ("wsuu:auto", "neither built in nor a module"),
        ("research:Yours", "nothing called 'Yours'"),
        ("research:LIMIT", "not a function"),
        ("research:Unused", "not a truthcast.Learner"),
        ("research:", "not understood"),
        ("wsu:0.1", "--rate 0.1"),
    ],
)
def test_what_cannot_be_found_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        own.learner(text)


def test_check_takes_an_own_rule_wager_and_learner(cli):
    pins = ("--belief", 0.7, "--rivals", 0.7, "--json")
    assert cli("check", "--prize", "wager", "--rule", "research.py:absolute", *pins).json["best_report"] == 1
    assert cli("check", "--learner", "research:closest_takes_all", *pins).json["gain"] == pytest.approx(0.2)
    assert cli("check", "sheet.csv", "--learner", "research:Mine", "--json").json["checked"].endswith("mine")


def test_simulate_takes_an_own_world_and_crowd_also_in_other_processes(cli):
    own = ("--world", "research.py:twins", "--crowd", "honest,research.py:timid", "--learner", "research.py:Mine,wsu")
    sizes = ("--forecasters", 3, "--questions", 20, "--repeats", 2, "--json")
    honest, timid, *_ = results = cli("simulate", *own, *sizes).json["results"]
    assert honest["regret"] == pytest.approx(0, abs=1e-12)
    assert (timid["crowd"], timid["misreport"]) == ("timid", pytest.approx(0.125, abs=0.03))
    assert cli("simulate", *own, *sizes, "--workers", 2).json["results"] == results


def test_performative_takes_an_own_rule(cli):
    found = cli("performative", "best-report", 0.7, "--alpha", 0, "--rule", "research:absolute", "--json").json
    assert found["best_report"] == 1
