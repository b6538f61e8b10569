from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast import InputError, check
from truthcast.engine.settings import Settings
from truthcast.prizes.methods import METHODS, terms_of
from truthcast.questions.building import Questions, build_panel
from truthcast.questions.kinds import Kinds, kind_of
from truthcast.questions.panel import UNRESOLVED
from truthcast.questions.revisions import Revisions
from truthcast.studies.check.beliefs import belief_behind, spread_of
from truthcast.studies.check.hindsight.pay import pay_what_if
from truthcast.studies.check.hindsight.standings import WeightWhatIf
from truthcast.studies.check.mechanism import MechanismUnderTest
from truthcast.studies.check.payoffs import PayPayoff, WeightPayoff

GRID = np.array([[0.7, 0.2, np.nan], [0.4, 0.9, 0.5], [np.nan, 0.3, 0.8], [0.6, 0.1, 0.5], [0.5, 0.5, 0.5]])
OUTCOMES = np.array([1, 0, 1, 1, np.nan])
NAMES = ["ann", "bo", "cy"]
ORDERED, NUMBER = kind_of(options=range(3), ordered=True), kind_of(levels=[0.1, 0.5, 0.9], low=0, high=100)


@pytest.mark.parametrize(
    "arguments",
    [
        {"learner": "hedge", "rate": 2},
        {"learner": "exp3", "rate": 1},
        {"learner": "wsu", "response": "reversion"},
        {"learner": "wsu", "alpha": 0.4, "pool": "follow"},
    ],
)
def test_one_question_of_data_gives_what_pinning_it_gives(arguments):
    rows = check([[0.7, 0.2, 0.3]], [1], **arguments).forecasters
    row, pinned = next(row for row in rows if row["forecaster"] == 0), check(belief=0.7, rivals=[0.2, 0.3], **arguments)
    assert row["best_report"] == pytest.approx(pinned.best_report, abs=1e-4)
    assert row["gain"] == pytest.approx(pinned.gain, abs=1e-10)
    assert pinned.gain > 0


def test_each_forecasters_best_lie_can_be_worked_out_again_with_run():
    rows = check(GRID[1:], OUTCOMES[1:], learner="hedge", rate=2).forecasters
    assert {row["forecaster"]: row["checked"] for row in rows} == {0: 2, 1: 3, 2: 3}
    for row in rows:
        last, who = row["question"], row["forecaster"]

        def share(report, last=last, who=who, belief=row["belief"]):
            grid = GRID[1 : last + 2].copy()
            grid[last, who] = report
            no, yes = (truthcast.run(grid, [*OUTCOMES[1 : last + 1], y], learner="hedge", rate=2) for y in (0, 1))
            return belief * yes.weights[who] + (1 - belief) * no.weights[who]

        assert share(row["best_report"]) - share(row["belief"]) == pytest.approx(row["gain"], abs=1e-14)
        assert row["total_gain"] >= row["gain"] > 0


@pytest.mark.parametrize("learner", ["wsu", "wager", "elf", "wsu-ux", "lb-prod"])
def test_nobody_could_have_gained_under_a_truthful_learner(learner):
    before = GRID.copy()
    verdict = check(GRID, OUTCOMES, learner=learner)
    assert verdict.truthful
    assert "10 of the 10" in verdict.searched
    np.testing.assert_array_equal(GRID, before)


def test_names_options_and_overlap_come_through():
    chances = {"ann": [0.6, 0.3, 0.1], "bo": [0.1, 0.2, 0.7]}
    rows = [(q, who, "abc"[n], p) for q in "xy" for who, row in chances.items() for n, p in enumerate(row)]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "option", "probability"], orient="row")
    outcomes = pl.DataFrame({"question": ["x", "y"], "outcome": ["a", "c"], "resolved_at": ["2026-01-01"] * 2})
    assert check(forecasts, outcomes).truthful
    verdict = check(forecasts, outcomes, learner="hedge", rate=4)
    assert verdict.belief == pytest.approx(chances[verdict.scenario["forecaster"]])
    assert sum(verdict.best_report) == pytest.approx(1)
    assert verdict.gain > 0


def test_a_limit_checks_that_many_by_each_forecaster():
    verdict = check(GRID, OUTCOMES, situations=2)
    assert [row["checked"] for row in verdict.forecasters] == [2, 2, 2]
    assert "6 of the 10" in verdict.searched


@pytest.mark.parametrize(
    ("forecasts", "outcomes", "arguments", "message"),
    [
        (GRID, [np.nan] * 5, {}, "nothing to check"),
        (GRID, OUTCOMES, {"ahead": 2}, "Leave out: ahead"),
        (np.random.default_rng(0).random((6, 12)), [1] * 6, {"learner": "elf"}, "sampled"),
    ],
)
def test_what_cannot_be_checked_is_refused(forecasts, outcomes, arguments, message):
    with pytest.raises(InputError, match=message):
        check(forecasts, outcomes, **arguments)


def test_real_forecasters_could_have_gained_under_hedge_and_not_under_wsu(real_data):
    files = [real_data / "solar_flares_m1" / name for name in ("forecasts.csv", "outcomes.csv")]
    assert check(*files, situations=5).truthful
    assert not check(*files, learner="hedge", situations=5).truthful


def mixed_contest(change=None):
    """Yes/no questions, two of them in a group, then a choice, an ordered one and a number. Cy skips some."""
    said = {
        ("a", "ann"): [0.7], ("a", "bo"): [0.2], ("a", "cy"): [0.6], ("b", "ann"): [0.4], ("b", "bo"): [0.9],
        ("c", "ann"): [0.55], ("c", "bo"): [0.3], ("c", "cy"): [0.8],
        ("d", "ann"): [0.6, 0.3, 0.1], ("d", "bo"): [0.1, 0.2, 0.7], ("d", "cy"): [0.3, 0.3, 0.4],
        ("e", "bo"): [0.2, 0.5, 0.3], ("e", "cy"): [0.6, 0.3, 0.1],
        ("f", "ann"): [20, 40, 50], ("f", "bo"): [35, 60, 90],
    }  # fmt: skip
    outcomes = {"a": 1, "b": 0, "c": 1, "d": 2, "e": 0, "f": 45}
    if change:
        question, who, report, outcome = change
        said[question, who], outcomes[question] = report, outcome
    kinds = Kinds.of([*[kind_of()] * 3, kind_of(options=range(3)), ORDERED, NUMBER])
    happened = np.array(list(outcomes.values()), float)
    questions = Questions(
        list(outcomes), kinds, np.where(kinds.numeric, 0, happened).astype(int), happened,
        weights=np.array([1, 1, 0.5, 1, 1, 1]), groups=["g", None, "g", None, None, None], in_turn=True,
    )  # fmt: skip
    events = (("abcdef".index(q), NAMES.index(who), 0, np.ravel(values).tolist()) for (q, who), values in said.items())
    return build_panel(questions, NAMES, Revisions.of(events, kinds.widths))


def expected_with(value, row, report):
    """`value(panel)` for the row's forecaster, had they made this report, under their own belief."""
    panel = mixed_contest()
    number = panel.questions.index(row["question"])
    kind, forecasts = panel.kinds[number], panel.forecasts[panel.cells[number] : panel.cells[number + 1]]
    outcomes, chances = belief_behind(kind, np.atleast_1d(row["belief"]), spread_of(kind, forecasts))
    altered = (mixed_contest((row["question"], row["forecaster"], report, outcome)) for outcome in outcomes)
    return chances @ [value(each)[NAMES.index(row["forecaster"])] for each in altered]


@pytest.mark.parametrize("method", METHODS)
def test_every_value_tried_for_a_prize_is_what_the_prize_pays_on_the_altered_contest(method):
    panel, terms = mixed_contest(), terms_of(method, "brier")
    what_if = pay_what_if(PayPayoff(MechanismUnderTest(Settings()), terms), panel)
    for number in what_if.questions(what_if.counts()):
        kind, forecasts, seat = panel.kinds[number], what_if.forecasts_on(number).copy(), 1
        forecasts[seat] = forecasts.mean(axis=0)
        outcomes, who = belief_behind(kind, forecasts[seat], 1.0).outcomes, what_if.who_on(number)[seat]
        losses = what_if.losses(number, forecasts, outcomes).T[None]
        altered = (mixed_contest((panel.questions[number], NAMES[who], forecasts[seat], each)) for each in outcomes)
        paid = [terms.expected_shares(each)[who] for each in altered]
        sampled = 0.05 if method == "i-elf" else 1e-10
        assert what_if.values(number, seat, forecasts[[seat]], outcomes, losses)[0] == pytest.approx(paid, abs=sampled)


@pytest.mark.parametrize("method", ["compound", "softmax", "top"])
def test_each_forecasters_best_lie_under_a_prize_can_be_paid_again(method):
    rows = [row for row in check(mixed_contest(), prize=method).forecasters if row["lies"]]
    assert rows
    for row in rows:
        honest, lying = (
            expected_with(terms_of(method).expected_shares, row, row[key]) for key in ("belief", "best_report")
        )
        assert lying - honest == pytest.approx(row["gain"], abs=1e-10)


def test_the_peer_score_is_what_squared_pays_on():
    row = check(GRID[:4], OUTCOMES[:4], prize="squared").forecasters[0]

    def share(report, outcome):
        grid, outcomes = GRID[:4].copy(), OUTCOMES[:4].copy()
        grid[row["question"], row["forecaster"]], outcomes[row["question"]] = report, outcome
        return truthcast.prize(grid, outcomes, purse=1, method="squared").shares[row["forecaster"]]

    gains = [share(row["best_report"], outcome) - share(row["belief"], outcome) for outcome in (0, 1)]
    assert np.dot(gains, [1 - row["belief"], row["belief"]]) == pytest.approx(row["gain"], abs=1e-10)
    assert row["gain"] > 0.001


@pytest.mark.parametrize(
    "result", [{"result": "score"}, {}, {"learner": "wsu-ux"}, {"prize": "wager"}, {"prize": "elf"}, {"prize": "i-elf"}]
)
def test_nobody_could_have_gained_in_a_contest_of_every_kind(result):
    verdict = check(mixed_contest(), **result)
    assert verdict.truthful
    assert "15 of the 15" in verdict.searched


def test_a_lie_on_each_kind_under_hedge_can_be_worked_out_again_with_run():
    panel = mixed_contest()
    what_if = WeightWhatIf(WeightPayoff(MechanismUnderTest(Settings("hedge", 4, pool="linear"))), panel)
    for number in what_if.questions(what_if.counts()):
        ((report, gain, _),) = what_if.best_lies(number, np.array([0]))
        row = {"question": panel.questions[number], "forecaster": NAMES[what_if.who_on(number)[0]]}
        row["belief"] = what_if.forecasts_on(number)[0]

        def weights(altered, number=number):
            so_far = replace(altered, outcomes=np.where(np.arange(6) <= number, altered.outcomes, UNRESOLVED))
            return truthcast.run(so_far, learner="hedge", rate=4).weights

        assert expected_with(weights, row, report) - expected_with(weights, row, row["belief"]) == pytest.approx(gain)
        assert gain > 1e-8


def test_an_improper_rule_is_found_on_the_score():
    assert not check(GRID, OUTCOMES, result="score", rule=lambda forecast, outcome: abs(forecast - outcome)).truthful


def test_several_prizes_are_checked_on_the_same_forecasts():
    verdict = check(GRID, OUTCOMES, prize="compound,top,wager", situations=2)
    counts = [{row["forecaster"]: row["checked"] for row in each.forecasters} for each in (verdict, *verdict.others)]
    assert counts == [{0: 2, 1: 2, 2: 2}] * 3
    assert [each.checked.split()[-1] for each in verdict.others] == ["top", "wager"]


def test_a_lie_is_found_among_many_options_by_trying_a_fixed_number_of_reports(monkeypatch):
    tried, values = [], WeightWhatIf.values
    monkeypatch.setattr(WeightWhatIf, "values", lambda *given: tried.append(len(given[3])) or values(*given))

    def reports_tried(options, **learner):
        tried.clear()
        forecasts = np.random.default_rng(0).dirichlet(np.full(options, 0.3), (1, 2))
        return check(forecasts, [0], **learner).truthful, sum(tried)

    assert reports_tried(6) == reports_tried(20)
    assert not reports_tried(8, learner="hedge", rate=4)[0]


@pytest.mark.parametrize("result", [{"result": "score"}, {"prize": "compound"}])
@pytest.mark.parametrize("drift", [0, 0.3, 0.4])
def test_drift_on_one_question_of_data_gives_what_pinning_it_gives(result, drift):
    forecasts = pl.DataFrame({"question": "q", "forecaster": NAMES, "probability": [0.7, 0.2, 0.3]})
    outcomes = pl.DataFrame({"question": ["q"], "outcome": ["yes"], "published": [0.4]})
    moved = {"alpha": 0.4, "drift": drift, **result}
    row = next(row for row in check(forecasts, outcomes, **moved).forecasters if row["forecaster"] == "ann")
    pinned = check(belief=0.7, rivals=[0.2, 0.3], **moved)
    assert row["gain"] == pytest.approx(pinned.gain, abs=1e-8)
    assert pinned.truthful == (drift == 0.4) == (row["lies"] == 0)


def test_a_prize_leaves_out_a_question_that_resolved_early_while_others_are_open():
    forecasts = pl.DataFrame({"question": [*"aabbcc"], "forecaster": NAMES[:2] * 3, "probability": [0.7, 0.2] * 3})
    outcomes = pl.DataFrame(
        {
            "question": [*"abc"],
            "outcome": ["no", "yes", None],
            "scheduled_close_at": ["2026-01-10", "2026-12-31", "2026-12-31"],
            "resolved_at": ["2026-01-11", "2026-02-01", None],
        }
    )
    verdict = check(forecasts, outcomes, prize="wager")
    assert "2 of the 2" in verdict.searched
    assert any("resolved early" in note for note in verdict.notes)
