import hashlib
import json
from dataclasses import replace
from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from contests import frames, random_contest

import truthcast
from truthcast import InputError
from truthcast.contest.loading import load_panel
from truthcast.prizes.methods import METHODS

NAN = np.nan
GRID, OUTCOMES = [[0.9, 0.5, 0.2], [0.3, 0.6, NAN]], [1, 0]
ADVANTAGE = np.array([0.29 + 0.135, 0.05 - 0.135, -0.34])
OVER_OTHERS = np.array([0.435 + 0.27, 0.075 - 0.27, -0.51])
EXAMPLES = [Path(__file__).parents[2] / "examples" / name for name in ("forecasts.csv", "outcomes.csv")]


def shares(*contest, **terms):
    return truthcast.prize(*contest, purse=100, **terms).payouts.sort("forecaster")["share"].to_numpy()


def weighed(panel, *weights):
    return replace(panel, importance=np.array(weights, float), nominal=np.array(weights, float))


def test_each_method_follows_its_formula():
    peer = np.array([np.log(0.9 / 0.1**0.5) + np.log(0.7 / 0.4), np.log(0.5 / 0.18**0.5) - np.log(0.7 / 0.4), -1])
    expected = {
        "wager": 1 + ADVANTAGE / 2,
        "elf": 1 + OVER_OTHERS / 2,
        "softmax": np.exp(0.25 * ADVANTAGE),
        "top": np.array([1, 0, 0]),
        "squared": np.maximum(peer, 0) ** 2,
    }
    for method, sizes in expected.items():
        np.testing.assert_allclose(shares(GRID, OUTCOMES, method=method), sizes / sizes.sum(), atol=1e-11)


def test_squared_pays_on_peer_scores_unless_given_a_rule():
    peer = np.array([92.815, 22.314, 0]) ** 2
    assert shares([[0.8, 0.5, 0.2]], [1], method="squared") == pytest.approx(peer / peer.sum(), abs=1e-5)
    brier = np.array([0.27, 0.06, 0]) ** 2
    assert shares([[0.8, 0.5, 0.2]], [1], method="squared", rule="brier") == pytest.approx(brier / brier.sum())


@pytest.mark.parametrize(("floor", "paid"), [(None, ["173.34", "43.33", "43.33"]), (50, ["260.00", "0.00", "0.00"])])
def test_scores_8_4_4_through_a_whole_contest(floor, paid):
    losses = np.array([[0.0, 0.04, 0.04, 0.24]])
    result = truthcast.prize(losses, [0], purse=260, method="squared", floor=floor, rule=lambda forecast, _: forecast)
    assert result.payouts["score"].to_list() == [0.08, 0.04, 0.04, -0.16]
    assert list(map(str, result.amounts.values())) == [*paid, "0.00"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("width", "rule"), [(1, None), (3, "log")])
def test_the_purse_is_paid_exactly_and_row_order_changes_nothing(method, width, rule):
    tables = frames(random_contest(width, questions=7, width=width))
    results = [
        truthcast.prize(*each, purse="1000.01", method=method, seed="s", rule=rule)
        for each in (tables, [table.sample(fraction=1, shuffle=True, seed=1) for table in tables])
    ]
    assert sum(results[0].amounts.values()) == Decimal("1000.01")
    assert min(results[0].amounts.values()) >= 0
    assert results[0].to_dict(breakdown=False) == results[1].to_dict(breakdown=False)


@pytest.mark.parametrize("method", ["compound", "wager", "elf", "softmax", "squared"])
def test_renaming_forecasters_moves_no_ticket_even_over_time(method, timed, revised):
    revisions, endings = revised
    renamed = [(question, f"g{9 - int(name[1])}", chance, day) for question, name, chance, day in revisions]
    one, other = (truthcast.prize(*timed(rows, endings), purse=1, method=method) for rows in (revisions, renamed))
    assert one.tickets == other.tickets[::-1]


@pytest.mark.parametrize("method", [name for name in METHODS if name != "compound"])  # its stakes change on the way
def test_equal_records_reached_by_different_routes_are_equal(method):
    mirrored = [[0.8, 0.7, 0.1, 0.4], [0.3, 0.2, 0.9, 0.6]]
    share = shares(mirrored, [1, 0], method=method)
    assert share[0] == pytest.approx(share[1], abs=1e-15 if method == "i-elf" else 0, rel=0)


def test_rounding_does_not_break_a_tie_for_top():
    thirds = [[0.0, NAN, 0.0, 0.1]] * 3 + [[NAN, 0.0, NAN, 0.1]] * 2
    assert list(shares(thirds, [0] * 5, method="top")) == [1 / 3, 1 / 3, 1 / 3, 0]


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_forecaster_takes_all_and_a_level_field_shares_alike(method):
    assert truthcast.prize([[0.1]], [1], purse=5, method=method, seed="s").amounts == {0: 5}
    assert shares([[0.3] * 3], [1], method=method) == pytest.approx([1 / 3] * 3)


def test_the_worst_possible_record_is_paid_nothing_and_never_less():
    assert list(shares([[0.0, 1.0]], [1], method="elf")) == [0, 1]
    assert list(shares([[0.0, 1.0]] * 50, [1] * 50, method="softmax", rate=1000)) == [0, 1]


@pytest.mark.parametrize(
    ("method", "rule", "fingerprint"),
    [
        ("elf", "log", "31f9db343d20262f"),
        ("softmax", "spherical", "c2ef3edbec5222a9"),
        ("squared", None, "aa879f0a27f8d1a6"),
    ],
)
def test_tickets_are_the_same_on_every_machine_and_in_every_release(method, rule, fingerprint, timed):
    """Recorded values. A change here would change the result of a prize that has already been paid."""
    revisions = [(f"q{n % 5}", f"f{n % 7}", n * 37 % 101 / 101, n / 20) for n in range(200)]
    contest = timed(revisions, {f"q{n}": (n % 2, 7 + n) for n in range(5)})
    tickets = truthcast.prize(*contest, purse=1, method=method, rule=rule).tickets
    assert hashlib.sha256(str(tickets).encode()).hexdigest()[:16] == fingerprint


def test_the_callers_decimal_context_moves_nothing():
    expected = truthcast.prize(GRID, OUTCOMES, purse="1234567.89", method="softmax").amounts
    with localcontext(prec=3, rounding="ROUND_UP"):
        assert truthcast.prize(GRID, OUTCOMES, purse="1234567.89", method="softmax").amounts == expected


@pytest.mark.parametrize("method", ["wager", "elf", "top", "squared"])
def test_a_weight_of_two_is_the_question_asked_twice(method):
    weighted = weighed(load_panel(GRID, OUTCOMES), 1, 0.5)
    assert shares(weighted, method=method) == pytest.approx(shares([GRID[0], *GRID], [1, 1, 0], method=method))


@pytest.mark.parametrize("method", METHODS)
def test_open_and_weightless_questions_count_for_nothing(method):
    extended = load_panel([*GRID, [0.1, 0.9, 0.5], [0.9, 0.1, 0.5]], [*OUTCOMES, NAN, 1])
    extended = weighed(extended, 1, 1, 1, 0)
    assert list(shares(extended, method=method)) == list(shares(GRID, OUTCOMES, method=method))


def test_the_breakdown_adds_up_to_each_payout():
    result = truthcast.prize(*EXAMPLES, purse=1000, method="wager")
    for row in result.to_dict()["payouts"]:
        parts = pl.DataFrame(row["breakdown"])
        assert len(parts) == row["answered"]
        assert parts["score"].sum() == pytest.approx(row["score"])
        assert 1000 / len(result.amounts) + parts["amount"].sum() == pytest.approx(row["amount"], abs=0.01)


def test_the_worked_example_over_time(timed):
    """At η = ½, A's weight becomes 1.022275, so A's advantage is 0.04455."""
    contest = timed([("q", "A", 0.6, 0), ("q", "A", 0.9, 5), ("q", "B", 0.5, 2)], {"q": ("yes", 8)})
    assert truthcast.prize(*contest, purse=2000, method="wager").amounts == {
        "A": Decimal("1044.55"),
        "B": Decimal("955.45"),
    }
    assert truthcast.prize(*contest, purse=2000, method="wager", timing="final").amounts["A"] == 1120


def test_being_early_pays_and_the_last_minute_earns_only_the_closing_share(timed):
    def score(day):
        contest = timed([("q", "A", 0.9, day), ("q", "B", 0.5, 0)], {"q": ("yes", 10)})
        return truthcast.prize(*contest, purse=1).breakdown_of("A")["score"][0]

    assert [score(0), score(5), score(10)] == pytest.approx([0.12, 0.12 * 0.55, 0.12 * 0.1])


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"purse": -1}, "cannot be negative"),
        ({"method": "best"}, "Choose from: compound, wager"),
        ({"method": "wager", "rate": 1}, "Only compound and softmax"),
        ({"rate": 1.01}, "at most 1"),
        ({"rate": 0}, "above 0"),
        ({"drift": 1}, "not including 1"),
        ({"method": "squared", "drift": 0.2}, "peer score cannot be corrected"),
        ({"method": "softmax", "rate": NAN}, "rate is nan"),
        ({"floor": 1}, "Only squared"),
        ({"method": "squared", "floor": 11}, "more than the purse"),
        ({"rule": "peer"}, "for top and squared"),
        ({"method": "elf", "public_value": "7"}, "Give the seed too"),
        ({"method": "elf", "seed": ""}, "visible text"),
        ({"method": "elf", "seed": "a\nb"}, "visible text"),
    ],
)
def test_bad_terms_are_refused(terms, words):
    with pytest.raises(InputError, match=words):
        truthcast.prize(GRID, OUTCOMES, **{"purse": 10} | terms)


@pytest.mark.parametrize(("outcome", "purse"), [("", 10), ("annulled", 10), ("yes", -10)])
def test_nothing_is_paid_or_written_without_an_outcome_or_a_purse(cli, tmp_path, outcome, purse):
    (path := tmp_path / "f.csv").write_text(f"question,al,bo,outcome\nq,0.8,0.5,{outcome}\n")
    status, out, err = cli("prize", path, "--purse", purse, "--json", "--out", tmp_path / "paid")
    assert (status, out) == (2, "")
    assert "Nothing was paid" in err
    assert not (tmp_path / "paid").exists()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", [[], ["--seed", "007"]])
def test_the_command_prints_and_writes_what_python_returns(cli, tmp_path, method, seed):
    (path := tmp_path / "f.csv").write_text("question,=al,bo,cy,outcome\nq,0.8,0.5,,yes\nr,0.4,0.1,,no\ns,,,0.5,\n")
    command = ["prize", path, "--purse", "99.99", "--method", method, *seed]
    document = cli(*command, "--json", "--out", tmp_path).json
    result = truthcast.prize(path, purse=99.99, method=method, seed="007" if seed else None)
    assert document == result.to_dict()
    assert json.loads((tmp_path / "prize.json").read_text()) == result.to_dict(breakdown=False)
    assert "'=al" in pl.read_csv(tmp_path / "payouts.csv")["forecaster"]
    assert len(pl.read_csv(tmp_path / "breakdown.csv")) == 4
    for name in ("bo", "cy"):
        printed = cli(*command, "--explain", name, "--out", tmp_path)
        assert result.explanation(name) in printed.out
        assert "answered no question that counts: 'cy'" in printed.err


def test_out_never_replaces_a_file_of_the_users(cli, tmp_path):
    (own := tmp_path / "payouts.csv").write_text("mine")
    status, _, err = cli("prize", *EXAMPLES, "--purse", 1, "--out", tmp_path)
    assert (status, own.read_text()) == (2, "mine")
    assert "not from an earlier prize" in err


def test_out_replaces_the_folder_of_a_version_1_prize(cli, tmp_path):
    (tmp_path / "prize.json").write_text('{"format": "truthcast-prize", "version": 1, "method": "wager"}\n')
    (tmp_path / "payouts.csv").write_text("forecaster,amount\n")
    assert cli("prize", *EXAMPLES, "--purse", 1, "--out", tmp_path).status == 0
    assert json.loads((tmp_path / "prize.json").read_text())["version"] == 2


@pytest.mark.parametrize("method", METHODS.values())
def test_a_method_says_whether_it_is_a_draw(method):
    assert ("draw" in method.description) == method.lottery


def test_real_contests_are_paid_exactly(real_data):
    for name in ("gjp_first_week", "forecastbench_supers"):
        panel = load_panel(real_data / name / "forecasts.csv", real_data / name / "outcomes.csv")
        for method in ("wager", "softmax", "squared"):
            paid = truthcast.prize(panel, purse="5000.03", method=method).payouts.sort("score", "amount")
            assert paid["amount"].sum() == Decimal("5000.03")
            assert paid["amount"].is_sorted()


@pytest.mark.parametrize("over_time", [False, True])
def test_a_prize_is_paid_on_the_score_that_the_leaderboard_ranks_by(over_time, timed, revised):
    forecasts, outcomes = timed(*revised)
    contest = forecasts, outcomes.with_columns(weight=pl.Series([1, 0.5, 1, 1, 0.25, 1], dtype=pl.Float64))
    timing = "average" if over_time else "final"
    tables = (
        truthcast.run(*contest, timing=timing).leaderboard,
        truthcast.prize(*contest, purse=1, timing=timing).payouts,
    )
    ranked, paid = (dict(table.select("forecaster", "score").rows()) for table in tables)
    assert paid == pytest.approx(ranked, abs=1e-10)


def test_the_order_in_which_options_first_appear_moves_no_ticket():
    """The first forecast's loss is so near half a point that the last bit of its sum decides."""
    chances = [0.1099391, 0.0297623, 0.1804229, 0.6798757, *[0.25] * 4]
    rows = {"question": "q", "forecaster": [*"xxxxyyyy"], "option": [*"abcdabcd"], "probability": chances}
    forecasts, outcomes = pl.DataFrame(rows), pl.DataFrame({"question": "q", "outcome": "a"})
    one, other = (truthcast.prize(rows, outcomes, purse=1, method="elf") for rows in (forecasts, forecasts.reverse()))
    assert one.tickets == other.tickets
