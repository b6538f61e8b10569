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
