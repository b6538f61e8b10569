import dataclasses
import json

import numpy as np
import polars as pl
import pytest

import truthcast
from truthcast.questions.kinds import Choice, Number, Ordered, YesNo
from truthcast.report.confidence import AlikeAnswers, claims_in, confidence_of
from truthcast.report.feedback import Feedback

RANGE = Number((0.1, 0.5, 0.9))


def answer(kind, forecast, outcome, independence=1.0):
    return AlikeAnswers(kind, np.array([forecast], float), np.array([outcome], float), np.array([independence]))


def yes_no(chance, hits, misses, independence=1.0):
    return [answer(YesNo(), [chance], outcome, independence) for outcome in [1] * hits + [0] * misses]


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        (yes_no(0.95, 3, 6), []),
        (yes_no(0.5, 20, 0), []),
        (yes_no(0.95, 20, 20, independence=0.2), []),
        (yes_no(0.95, 5, 5), ["overconfident"]),
        (yes_no(0.05, 5, 5), ["overconfident"]),
        (yes_no(0.99, 9, 1), ["unclear"]),
        (yes_no(1.0, 9, 1), ["overconfident"]),
        (yes_no(1.0, 10, 0), ["unclear"]),
        (yes_no(0.4, 0, 12), ["underconfident"]),
        ([answer(Choice(("a", "b", "c")), [0.3, 0.4, 0.3], 1)] * 10, ["underconfident"]),
        ([answer(RANGE, [1, 2, 3], outcome) for outcome in range(10)], ["overconfident"]),
        ([answer(RANGE, [1, 2, 3], 2)] * 20 + yes_no(0.7, 7, 3), ["unclear", "underconfident"]),
        ([answer(Number(), [5], 9)] * 20, []),
    ],
)
def test_confidence_is_judged_only_on_enough_evidence(answers, verdicts):
    assert [finding.verdict for finding in confidence_of(answers)] == verdicts


def test_a_calibrated_forecaster_is_seldom_accused_and_an_exaggerator_usually_is():
    random = np.random.default_rng(1)

    def verdict(boldness):
        belief = random.uniform(0.05, 0.95, 60)
        said = belief**boldness / (belief**boldness + (1 - belief) ** boldness)
        outcomes = random.random(60) < belief
        return confidence_of([AlikeAnswers(YesNo(), said[:, None], outcomes, np.ones(60))])[0].verdict

    assert sum(verdict(1) != "unclear" for _ in range(200)) <= 10
    assert sum(verdict(3) == "overconfident" for _ in range(200)) >= 160


def test_every_kind_gives_chances_that_can_be_checked():
    def pairs(*given):
        return list(zip(*claims_in(answer(*given)), strict=True))

    assert pairs(Ordered(tuple("abcdefghijkl")), [0.25, 0, 0.75] + [0] * 9, 1) == [(0.25, False), (1, True)]
    assert pairs(YesNo(), [0.7], 1) == [(0.7, True)]
    assert pairs(Choice(("a", "b")), [0.7, 0.3], 1) == [(0.7, False), (0.3, True)]
    assert pairs(RANGE, [1, 2, 3], 2.5) == [(0.1, False), (0.5, False), (0.9, True)]


@pytest.fixture(scope="module")
def contest():
    """Four forecasters on twelve questions. The last joins at the fifth."""
    random = np.random.default_rng(2)
    forecasts = random.uniform(0.02, 0.98, (12, 4)).round(2)
    forecasts[:4, 3] = np.nan
    return forecasts, random.integers(0, 2, 12)


@pytest.mark.parametrize(
    ("method", "purse_known", "unit", "is_split"),
    [
        ("compound", True, "money", True),
        ("compound", False, "share", True),
        ("wager", True, "money", True),
        ("elf", True, "chance", True),
        ("i-elf", True, "chance", False),
        ("top", True, "money", False),
    ],
)
def test_the_questions_add_up_to_the_score_and_the_pay(contest, method, purse_known, unit, is_split):
    result, prize = truthcast.run(*contest), truthcast.prize(*contest, purse=777, method=method)
    feedback = Feedback(result, prize, purse_known=purse_known)
    for row in prize.payouts.to_dicts():
        record, scale = feedback.of(row["forecaster"]), 777 if unit == "money" else 100
        assert sum(effect.advantage for effect in record.questions) == pytest.approx(record.score)
        assert sum(effect.shown_advantage for effect in record.questions) == pytest.approx(round(record.score, 3))
        assert (record.pay.unit, record.pay.total) == (unit, pytest.approx(scale * row["share"], abs=0.01))
        if is_split:
            opening = row["opening"] / 777 if method == "compound" else 1 / 4
            assert record.pay.opening == pytest.approx(scale * opening, abs=0.02)
            assert record.pay.opening + sum(one.pay for one in record.questions) == pytest.approx(record.pay.total)
        else:
            assert {record.pay.opening, *(effect.pay for effect in record.questions)} == {None}
        json.dumps(record.to_dict(), allow_nan=False)


def test_each_rank_over_time_is_the_leaderboards_at_that_moment(contest):
    forecasts, outcomes = contest
    boards = {count: truthcast.run(forecasts[:count], outcomes[:count]).leaderboard for count in range(1, 13)}
    feedback = Feedback(truthcast.run(*contest))
    for forecaster, first in enumerate([1, 1, 1, 5]):
        expected = [(count, boards[count].filter(forecaster=forecaster)["rank"].item()) for count in range(first, 13)]
        assert feedback.of(forecaster).ranks == expected


def test_a_row_shows_the_forecast_the_crowd_and_the_outcome_and_a_newcomer_has_none():
    sheet = {"question": ["rain", "wind"], "ann": [0.9, None], "bob": [0.5, None], "cat": [None, 0.2]}
    feedback = Feedback(truthcast.run(pl.DataFrame(sheet | {"outcome": [1, None]}), pool="linear"))
    (effect,) = feedback.of("ann").questions
    assert (effect.title, effect.forecast_text, effect.consensus_text, effect.outcome_text) == (
        "rain",
        "90%",
        "70%",
        "yes",
    )
    assert effect.advantage == pytest.approx(0.12)
    for name in ("cat", "someone who has not forecast"):
        assert (feedback.of(name).rank, feedback.of(name).questions, feedback.of(name).ranks) == (None, [], [])


def test_bins_are_judged_as_a_range_and_not_one_by_one():
    bins, chances = Ordered(tuple(map(str, range(100)))), [0.0] * 40 + [1 / 16] * 16 + [0.0] * 44
    (finding,) = confidence_of(answer(bins, chances, outcome) for outcome in range(0, 100, 5))
    assert finding[:4] == ("ranges", 20, 14 / 16, pytest.approx(2 / 20)) and finding.verdict == "overconfident"


def test_a_short_record_keeps_the_largest_effects_and_the_whole_totals(contest):
    feedback = Feedback(truthcast.run(*contest), truthcast.prize(*contest, purse=777))
    whole, short = feedback.of(0), feedback.of(0, 3)
    largest = sorted(whole.questions, key=lambda effect: -abs(effect.advantage))[:3]
    assert short.questions == [effect for effect in whole.questions if effect in largest]
    assert dataclasses.replace(short, questions=whole.questions) == whole
