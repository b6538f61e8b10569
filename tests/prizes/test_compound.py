"""The compound prize against its definition, worked in exact fractions."""

import hashlib
import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from prizes.panels import WINDOW, panel_of, rows_of

import truthcast
from truthcast._runtime.compiled import compiling
from truthcast.prizes.methods import terms_of

CASES = json.loads((Path(__file__).parents[1] / "cases" / "standings.json").read_text("utf-8"))


def shares(*contest, **terms):
    result = truthcast.prize(*contest, purse=100, **terms)
    return dict(zip(result.forecasters, result.shares, strict=True))


def random_contest(seed, over_time):
    """With skips, weights, a group, an annulment and tied closes; over time also withdrawals and early ends."""
    random = np.random.default_rng(seed)
    names = [f"q{number}" for number in random.permutation(12)]
    forecasts = [
        (question, name, None if over_time and random.random() < 0.2 else round(random.random(), 2), int(time))
        for question in names
        for name in ("zoe", "al", "Bo", "cy", "di")
        for time in random.choice(WINDOW + 1, random.integers(0, 4), replace=False)
    ]
    outcomes = {name: int(random.integers(2)) for name in names} | {names[0]: None}
    columns = {
        "weights": {name: random.choice([1.0, 0.5, 0.25]) for name in names},
        "groups": dict.fromkeys(names[:4], "vote"),
        "scheduled": {name: WINDOW + int(random.integers(3)) for name in names},
        "resolved": dict.fromkeys(names[3:6], 6) if over_time else {},
    }
    return forecasts, outcomes, columns


def by_the_definition(forecasts, outcomes, columns, over_time, rate):
    """Instant by instant, sharing nothing with the code that pays."""
    weights, groups, scheduled = dict(columns["weights"]), columns["groups"], columns["scheduled"]
    weights |= {name: weights[name] / max(sum(weights[member] for member in groups), 1) for name in groups}
    counted = sorted((name for name in outcomes if outcomes[name] is not None), key=lambda q: (scheduled[q], q))

    def instants(question):
        """For each: its part of the stake, whether it was played, and the forecasts then standing."""
        end, due = columns["resolved"].get(question, scheduled[question]), scheduled[question]
        parts = [(time, Fraction(9, 10 * due)) for time in range(due)] + [(due, Fraction(1, 10))]
        for time, part in parts if over_time else [(due, 1)]:
            made = sorted(
                (row for row in forecasts if row[0] == question and row[3] <= min(time, end)), key=lambda r: r[3]
            )
            standing = {name: said for name, said in {row[1]: row[2] for row in made}.items() if said is not None}
            yield Fraction(weights[question]) * part, time < end or end == due, standing

    balances = {row[1]: Fraction(0) for row in forecasts}
    for question in counted:
        at_risk = {name for _, played, standing in instants(question) if played for name in standing}
        for place, (part, _, standing) in enumerate(reversed(list(instants(question)))):
            for name in standing:
                balances[name] += part if name in at_risk or place == 0 else 0
    grouped = [question for question in counted if question in groups]
    for wager in (grouped if q in groups else [q] for q in counted if q not in grouped[:-1]):
        won = dict.fromkeys(balances, 0)
        for question in wager:
            for part, played, standing in instants(question):
                losses = {name: (Fraction(said) - outcomes[question]) ** 2 for name, said in standing.items()}
                for name in losses if played else ():
                    mean = sum(balances[each] * losses[each] for each in losses) / sum(map(balances.get, losses))
                    won[name] += part * (mean - losses[name])
        balances = {
            name: (held * (1 + Fraction(rate) * won[name])).limit_denominator(10**30) for name, held in balances.items()
        }
    return {name: float(held / sum(balances.values())) for name, held in balances.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shares_and_scores_match_the_reference_cases(case, tmp_path):
    paths = [tmp_path / f"{table}.csv" for table in ("forecasts", "outcomes")]
    for path in paths:
        path.write_text(case[path.stem])
    payouts = truthcast.prize(*paths, purse=100).payouts
    for column, expected in (("share", "compound_share"), ("score", "score")):
        assert dict(payouts.select("forecaster", column).rows()) == pytest.approx(case["expect"][expected], abs=1e-9)


@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize(("seed", "rate"), [(0, None), (1, None), (2, 0.3)])
def test_shares_follow_the_definition(seed, rate, over_time):
    forecasts, outcomes, columns = random_contest(seed, over_time)
    expected = by_the_definition(forecasts, outcomes, columns, over_time, rate or 1)
    panel = panel_of(forecasts, outcomes, over_time=over_time, **columns)
    assert shares(panel, rate=rate) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("over_time", [False, True])
def test_no_bit_depends_on_the_order_of_the_input_or_on_compiling(over_time):
    forecasts, outcomes, columns = random_contest(3, over_time)
    results = set()
    for step, compiled in ((1, False), (-1, False), (-1, True)):
        panel = panel_of(forecasts[::step], dict(list(outcomes.items())[::step]), over_time=over_time, **columns)
        with compiling(compiled):
            results.add(truthcast.prize(panel, purse=10**12).division.balances.tobytes())
    assert len(results) == 1


def test_tickets_are_the_same_on_every_machine_and_in_every_release():
    """A recorded value. A change here would change the result of a prize that has already been paid."""
    forecasts = [(f"q{n % 5}", f"f{n % 7}", n * 37 % 101 / 101, n // 20) for n in range(200)]
    panel = panel_of(forecasts, {f"q{n}": n % 2 for n in range(5)}, over_time=True, groups={"q1": "g", "q3": "g"})
    tickets = truthcast.prize(panel, purse=1, rule="log").tickets
    assert hashlib.sha256(str(tickets).encode()).hexdigest()[:16] == "cc23bd0a3c546666"


@pytest.mark.parametrize("purse", ["10", "0.03", "999.99"])
def test_on_one_question_it_is_the_wager_to_the_cent(purse):
    contest = [[0.85, 0.4, 0.4, 0.15]], [1]
    assert (
        truthcast.prize(*contest, purse=purse).amounts == truthcast.prize(*contest, purse=purse, method="wager").amounts
    )


@pytest.mark.parametrize("over_time", [False, True])
def test_the_breakdown_adds_up_to_each_payout_and_money_only_changes_hands(over_time):
    forecasts, outcomes, columns = random_contest(4, over_time)
    result = truthcast.prize(panel_of(forecasts, outcomes, over_time=over_time, **columns), purse=100_000)
    for row in result.to_dict()["payouts"]:
        parts = pl.DataFrame(row["breakdown"])
        assert parts["opening"].sum() == pytest.approx(row["opening"])
        assert row["opening"] + parts["amount"].sum() == pytest.approx(row["amount"], abs=0.01)
    assert result.breakdown["amount"].abs().max() > 1000
    assert result.breakdown.group_by("question").agg(pl.sum("amount"))["amount"].abs().max() < 1e-6


@pytest.mark.parametrize(("questions", "weight", "rate"), [(100, 1, 1), (400, 1, 0.5), (800, 0.5, 0.5)])
def test_the_usual_rate_falls_with_the_total_weight(questions, weight, rate):
    outcomes = dict.fromkeys(range(questions), 1)
    panel = panel_of([(0, "al", 0.5)], outcomes, weights=dict.fromkeys(outcomes, weight))
    assert truthcast.prize(panel, purse=1).summary["rate"] == rate


def test_the_order_of_the_wagers_is_by_scheduled_close_whenever_they_resolve():
    table = {name: {"al": 0.9, "bo": 0.3} for name in ("b", "a", "Z", "first")}
    for resolved in ({}, {"b": 1, "a": 2}):
        panel = panel_of(rows_of(table), dict.fromkeys(table, 1), scheduled={"first": 5}, resolved=resolved)
        assert truthcast.prize(panel, purse=1).breakdown_of("al")["question"].to_list() == ["first", "Z", "a", "b"]


@pytest.mark.parametrize("over_time", [False, True])
def test_a_balance_far_too_small_for_a_double_recovers(over_time):
    """Al falls to about 10⁻⁴⁰⁰ of the purse, and then beats Bo on as many questions and more."""
    bad, good = 1000, 2200
    forecasts = [(f"{n:04}", "al", 0.2 if n < bad else 1.0) for n in range(bad + good)]
    forecasts += [(f"{n:04}", "bo", 0.8 if n < bad else 0.25) for n in range(bad + good)]
    expected = [Decimal(1), Decimal(1)]
    for number in range(bad + good):
        losses = [Decimal(loss) for loss in (("0.64", "0.04") if number < bad else ("0", "0.5625"))]
        mean = (expected[0] * losses[0] + expected[1] * losses[1]) / sum(expected)
        expected = [held * (1 + mean - loss) for held, loss in zip(expected, losses, strict=True)]
        if number == bad - 1:
            assert expected[0] < Decimal("1e-390")
        if number > bad and expected[0] > 1:
            break
    panel = panel_of(
        [row for row in forecasts if int(row[0]) <= number],
        {f"{n:04}": 1 for n in range(number + 1)},
        over_time=over_time,
    )
    assert shares(panel, rate=1)["al"] == pytest.approx(float(expected[0] / 2), abs=1e-8)


def test_the_worst_possible_record_ends_with_nothing_and_the_purse_is_still_paid():
    amounts = truthcast.prize([[0.0, 1.0, 1.0]] * 2000, [1] * 2000, purse=100, rate=1).amounts
    assert amounts == {0: 0, 1: 50, 2: 50}


def test_forecasts_that_never_stood_share_the_purse_alike():
    forecasts = [("q", name, said, 3) for name in ("al", "bo") for said in (0.7, None)]
    assert shares(panel_of(forecasts, {"q": 1}, over_time=True)) == {"al": 0.5, "bo": 0.5}


@pytest.mark.parametrize(("questions", "lopsided"), [(3, False), (30, True)])
def test_a_lopsided_result_says_so_and_suggests_a_lower_rate(questions, lopsided):
    notes = truthcast.prize([[0.9, 0.5, 0.4]] * questions, [1] * questions, purse=1).notes
    assert any("lopsided" in note and "--rate 0.25" in note for note in notes) == lopsided


def test_having_answered_nearly_everything_is_not_lopsided():
    (note,) = truthcast.prize([[0.5, 0.5]] + [[0.5, np.nan]] * 4, [1] * 5, purse=1).notes
    assert "nobody else answered" in note


def test_expected_shares_come_in_the_panels_order():
    panel = panel_of([("q", "zoe", 0.8), ("q", "al", 0.4)], {"q": 1})
    assert list(terms_of("compound").expected_shares(panel)) == [0.58, 0.42]
