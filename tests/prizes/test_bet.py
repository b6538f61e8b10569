from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import truthcast
from truthcast import InputError

ENTRIES = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 10**7)), min_size=2, max_size=6)


@given(ENTRIES, st.sampled_from(["brier", "log", "spherical"]))
def test_a_bet_is_the_weighted_score_wager_in_cents_that_sum_to_the_pot(entries, rule):
    chances, cents = zip(*entries, strict=True)
    stakes = {name: Decimal(stake) / 100 for name, stake in zip("abcdef", cents, strict=False)}
    result = truthcast.bet(dict(zip(stakes, chances, strict=True)), stakes, rule=rule)
    assert result.amounts == {}
    for word, outcome in (("yes", 1), ("no", 0)):
        paid = result.cents[word]
        assert sum(paid) == sum(cents)
        assert min(paid) >= 0
        np.testing.assert_allclose(
            paid, truthcast.weighted_score_wager(chances, cents, outcome, rule), atol=1.0001, rtol=0
        )


def test_options_and_annulment():
    forecasts = {"al": {"Red": 0.7, "Blue": 0.3}, "bo": {"Red": 0.2, "Blue": 0.3, "Green": 0.5}}
    assert truthcast.bet(forecasts, 10, "red").amounts == {"al": 12, "bo": 8}
    assert truthcast.bet(forecasts, {"al": 1, "bo": 2}, "void").amounts == {"al": 1, "bo": 2}
    with pytest.raises(InputError, match=r"'Rde'.*'Blue', 'Green', 'Red'"):
        truthcast.bet(forecasts, 10, "Rde")


@pytest.mark.parametrize(
    "text",
    [
        "forecaster,probability,stake\nal,0.9,10\nbo,0.5,10\n",
        "\ufeffName;Chance;Amount (€)\r\nbo ;50 %;10,00\r\nal;90%;10\r\n;;\r\n",
        "forecaster,probability,stake\nal,0.9,$10.00\nbo,0.5, $10 \n",
        "forecaster,option,probability,stake\nal,yes,0.9,10\nal,no,0.1,\nbo,yes,0.5,10\nbo,no,0.5,10\n",
    ],
)
def test_tables_as_people_save_them(cli, tmp_path, text):
    (path := tmp_path / "bet.csv").write_text(text, "utf-8")
    payouts = cli("bet", path, "--outcome", "YES", "--json").json["payouts"]
    assert [(row["forecaster"], row["amount"], row["profit"]) for row in payouts] == [
        ("al", 11.2, 1.2),
        ("bo", 8.8, -1.2),
    ]
    assert "11.20" in cli("bet", path).out


def test_options_settle_a_doubtful_stake_and_a_doubtful_name(cli, save):
    path = save("forecaster;probability;stake\nal;0,9;1.000\nSum;0,5;1.000\n", "bet.csv")
    found = cli("bet", path, "--outcome", "yes", "--decimal-mark", "comma", "--keep", "Sum", "--json").json
    assert {row["forecaster"]: row["amount"] for row in found["payouts"]} == {"al": 1120, "Sum": 880}


def test_an_ignored_forecaster_is_out_of_the_bet():
    result = truthcast.bet({"al": 0.9, "bo": 0.5, "cy": 0}, 10, 1, layout=truthcast.Layout(ignore="cy"))
    assert result.cents == {"yes": [1120, 880]}


def test_entries_on_the_command_line(cli):
    printed = cli("bet", "--entry", "al", "90%", 10, "--entry", "bo", 0.5, 10, "--outcome", "no")
    assert "-2.80" in printed.out
    refused = cli("bet", "--entry", "al", 0.9, -10, "--entry", "bo", 0.5, 10)
    assert (refused.status, refused.out) == (2, "")
    assert "entry 1: the stake of 'al' is '-10'" in refused.err


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("al,0.9,10\nbo,0.5,-5", "line 3: the stake of 'bo' is '-5'. It cannot be negative"),
        ("al,0.9,10\nbo,0.5,0.005", "whole cents"),
        ("al,0.9,10\nbo,0.5,1.000", "thousands or decimals"),
        ('al,0.9,10\nbo,0.5,"$1,000"', "thousands or decimals"),
        ("al,0.9,$10\nbo,0.5,€10", "one currency"),
        ("al,0.9,10\nbo,0.5,ten", "line 3: the stake 'ten' is not an amount"),
        ("al,0.4,10\nbo,0.5,10\nTotal,0.9,20", "line 4: 'Total' looks like a summary"),
        ("al,0.9,10\nbo,0.5,50%", "is a percentage"),
        ("al,0.9,10\nbo,0.5,", "'bo' has no stake"),
        ("al,0.9,10\nbo,,5", "'bo' has no probability"),
        ("al,0.9,10\nbo,1.5,5", "not between 0 and 1"),
        ("al,0.9,10\nbo,0.5,5\nal,0.8,10", "line 4: 'al' has already answered"),
        ("al,0.9,10", "at least two"),
    ],
)
def test_a_bad_table_pays_nothing(cli, tmp_path, rows, words):
    (path := tmp_path / "bet.csv").write_text(f"forecaster,probability,stake\n{rows}\n")
    status, out, err = cli("bet", path, "--outcome", "yes")
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize(
    ("forecasts", "stakes", "words"),
    [
        ({"al": 0.9, "bo": 0.5}, None, "no stakes"),
        ({"al": 0.9, "bo": 0.5}, {"al": 1}, "'bo' has a forecast or a stake"),
        ({"al": 0.9, "bo": 0.5}, -1, "cannot be negative"),
        ({"al": 0.9, "bo": {"x": 1}}, 1, "every forecaster"),
        ({"al": {"x": 0.9, "y": 0.3}, "bo": {"x": 1}}, 1, "do not sum to 1"),
    ],
)
def test_bad_arguments_pay_nothing(forecasts, stakes, words):
    with pytest.raises(InputError, match=words):
        truthcast.bet(forecasts, stakes)
