"""Prizes on numbers, dates and ordered options, and under drift."""

import numpy as np
import pytest
from prizes.panels import panel_of, rows_of

import truthcast
from truthcast import InputError
from truthcast._runtime.compiled import compiling
from truthcast.prizes.methods import METHODS, terms_of
from truthcast.questions.kinds import Choice, Date, Number, Ordered

LEVELS = (0.1, 0.5, 0.9)


def mixed(unit=1.0, over_time=False, log=True):
    """Ann is nearer than Bo on a question of each kind."""
    table = {
        "sales": {"ann": np.multiply([60, 72, 80], unit), "bo": np.multiply([10, 20, 1e6], unit)},
        "cases": {"ann": 900, "bo": 30},
        "launch": {"ann": 20_510, "bo": 20_700},
        "size": {"ann": [0, 1, 0], "bo": [0, 0, 1]},
        "rain": {"ann": 0.7, "bo": 0.4},
    }
    kinds = {
        "sales": Number(LEVELS, 0, 100 * unit),
        "cases": Number(low=0, high=10_000, log=log),
        "launch": Date(low=20_400, high=20_800),
        "size": Ordered(("s", "m", "l")),
    }
    outcomes = {"sales": 75 * unit, "cases": 1000, "launch": 20_500, "size": 0, "rain": 1}
    return panel_of(rows_of(table), outcomes, kinds=kinds, over_time=over_time)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("over_time", [False, True])
def test_every_method_pays_on_every_kind_whatever_the_units(method, over_time):
    one, other = (truthcast.prize(mixed(unit, over_time), purse=100, method=method, rule="brier") for unit in (1, 1e-7))
    assert one.shares == pytest.approx(other.shares, abs=1e-11)
    assert one.shares[0] > one.shares[1]
    assert one.breakdown_of("ann")["score"].min() > 0


def test_losses_on_every_kind_and_under_drift_are_the_same_compiled():
    drifting = panel_of([("q", "ann", 0.3), ("q", "bo", 0.9)], {"q": 1}, published={"q": 0.6})
    for panel, drift in ((mixed(), 0), (drifting, 0.3)):
        losses = set()
        for compiled in (False, True):
            with compiling(compiled):
                losses.add(terms_of("wager", drift=drift).divide(panel).scores.losses.tobytes())
        assert len(losses) == 1


@pytest.mark.parametrize("method", ["compound", "wager", "elf", "i-elf"])
def test_honest_quantiles_are_best_even_when_the_outcome_may_leave_the_range(method):
    outcomes = np.array([-40, 5, 20, 35, 50, 60, 70, 95, 130, 400, 900])  # equally likely

    def expected(values):
        forecasts, kinds = [("q", "ann", values), ("q", "bo", [30, 50, 70])], {"q": Number(LEVELS, 0, 100)}
        return np.mean(
            [terms_of(method).expected_shares(panel_of(forecasts, {"q": y}, kinds=kinds))[0] for y in outcomes]
        )

    honest = np.array([5.0, 60, 400])
    assert expected(honest) > max(expected(honest + step) for step in 10 * np.vstack([np.eye(3), -np.eye(3)]))


@pytest.mark.parametrize("method", METHODS)
def test_money_needs_a_declared_range_but_only_on_questions_that_count(method):
    forecasts = rows_of({"sales": {"ann": 72, "bo": 80}, "rain": {"ann": 0.7, "bo": 0.4}})

    def pay(sales):
        panel = panel_of(forecasts, {"sales": sales, "rain": 1}, kinds={"sales": Number()})
        return truthcast.prize(panel, purse=1, method=method, rule="brier")

    assert pay(None).summary["questions"] == 1
    with pytest.raises(InputError, match=r"needs a declared range.*'sales'.*`low` and `high`.*Nothing was paid"):
        pay(75)


def test_an_array_of_numbers_is_paid_once_its_kind_has_a_range():
    """The losses are 0.9 × 3 / 100 and 0.9 × 23 / 100."""
    assert truthcast.prize([[72, 52]], [75], purse=1000, kind=Number(low=0, high=100)).amounts == {0: 545, 1: 455}
    with pytest.raises(InputError, match="declared range"):
        truthcast.prize([[72, 52]], [75], purse=1000, kind="number")


@pytest.mark.parametrize(("high", "noted"), [(100, False), (1000, True)])
def test_a_range_so_wide_that_little_money_moves_is_pointed_out(high, noted):
    notes = truthcast.prize([[72, 52]], [75], purse=1, kind=Number(low=0, high=high)).notes
    assert any("too wide" in note for note in notes) == noted


def test_the_peer_score_is_refused_on_numbers():
    with pytest.raises(InputError, match=r"no peer score.*--rule brier"):
        truthcast.prize(mixed(), purse=1, method="squared")


@pytest.mark.parametrize("method", ["compound", "wager", "elf", "i-elf"])
@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize(("drift", "best"), [(0.0, 0.62), (0.4, 0.7)])
def test_under_drift_honesty_is_best_only_with_the_correction(method, over_time, drift, best):
    """The outcome moves 40% of the way from Ann's belief of 0.7 to the published mean."""

    def expected(report):
        published = (report + 0.2 + 0.3) / 3
        forecasts, chance = rows_of({"q": {"ann": report, "bo": 0.2, "cy": 0.3}}), 0.4 * published + 0.6 * 0.7
        panels = (panel_of(forecasts, {"q": y}, published={"q": published}, over_time=over_time) for y in (1, 0))
        yes, no = (terms_of(method, drift=drift).expected_shares(panel)[0] for panel in panels)
        return chance * yes + (1 - chance) * no

    assert max([0.58, 0.62, 0.66, 0.69, 0.7, 0.71], key=expected) == best


@pytest.mark.parametrize(
    ("forecast", "columns", "words"),
    [
        (0.7, {}, "needs the chance that was published, and there is none for 'q'"),
        ([0.5, 0.5], {"kinds": {"q": Choice(("a", "b"))}}, "only on yes/no questions, and so not on 'q'"),
    ],
)
def test_drift_is_refused_where_there_is_no_published_chance(forecast, columns, words):
    panel = panel_of([("q", "ann", forecast), ("r", "ann", 0.5)], {"q": 1, "r": 1}, published={"r": 0.5}, **columns)
    with pytest.raises(InputError, match=words):
        truthcast.prize(panel, purse=1, drift=0.2)


def test_the_command_corrects_for_drift_and_records_it(cli, tmp_path):
    """The corrected losses differ by (0.32 − 0.25 × 0.08) / 1.25 = 0.24, of which Ann wins a quarter of the purse."""
    text = "question,forecaster,probability,outcome,published\nq,ann,0.8,yes,0.7\nq,bo,0.4,yes,0.7\n"
    (path := tmp_path / "contest.csv").write_text(text)
    document = cli("prize", path, "--purse", 100, "--drift", 0.25, "--json").json
    assert (document["drift"], [row["amount"] for row in document["payouts"]]) == (0.25, [56.0, 44.0])
