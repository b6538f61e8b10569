"""Scores, ranks and weights make sense to the people in the contest."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from contests import day, frames, random_contest

import truthcast
from truthcast import InputError, Tournament

CASES = json.loads((Path(__file__).parents[1] / "cases" / "standings.json").read_text())


def column(result, name):
    return dict(result.leaderboard.select("forecaster", name).iter_rows())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_scores_weights_and_consensus_match_a_separate_implementation(case, tmp_path, cli):
    for name in ("forecasts", "outcomes"):
        (tmp_path / f"{name}.csv").write_text(case[name])
    files = tmp_path / "forecasts.csv", tmp_path / "outcomes.csv"
    document = cli("run", *files, "--rate", case["rate"], "--pool", "linear", "--json").json
    for name in ("score", "weight"):
        found = {row["forecaster"]: row[name] for row in document["leaderboard"]}
        assert found == pytest.approx(case["expect"][name], abs=1e-9)
    for row in document["questions"]:
        assert row["consensus"] == pytest.approx(case["expect"]["consensus"][row["question"]], abs=1e-9, rel=1e-12)


def test_the_leaderboards_score_is_the_one_that_prizes_pay_on():
    tables = frames(random_contest(0, overlap=True))
    paid_on = dict(truthcast.prize(*tables, purse=100).payouts.select("forecaster", "score").iter_rows())
    assert column(truthcast.run(*tables), "score") == pytest.approx(paid_on, abs=1e-10)


def test_equal_scores_share_a_rank_and_a_newcomer_comes_last_without_one():
    grid = [[0.9, 0.9, 0.1, np.nan], [0.5, 0.5, 0.5, 0.5]]
    for rank_by in ("score", "weight", "skill", "mean_loss"):
        board = truthcast.run(grid, [1, np.nan], rank_by=rank_by).leaderboard
        assert board.select("rank", "forecaster").rows() == [(1, 0), (1, 1), (3, 2), (None, 3)]


def test_another_column_can_set_the_rank():
    grid = [[0.8, 0.5, np.nan]] * 5 + [[np.nan, 0.5, 1.0]]
    assert truthcast.run(grid, [1] * 6).leaderboard["forecaster"].to_list() == [0, 2, 1]
    assert truthcast.run(grid, [1] * 6, rank_by="mean_loss").leaderboard["forecaster"].to_list() == [2, 0, 1]
    with pytest.raises(InputError, match="no leaderboard column called 'points'"):
        truthcast.run(grid, [1] * 6, rank_by="points")
    with pytest.raises(InputError, match="no forecaster called 'ann'"):
        truthcast.run(grid, [1] * 6, baseline="ann")


def test_someone_right_on_nine_of_twelve_weekly_questions_leads():
    stream = Tournament()
    for week in range(12):
        stream.ask(f"w{week:02}", opened_at=day(7 * week), scheduled_close_at=day(7 * week + 6))
        right, wrong = ("late", "early") if week >= 3 else ("early", "late")
        stream.forecasts(f"w{week:02}", {right: 0.9, wrong: 0.1, "middling": 0.4}, time=day(7 * week))
    stream.resolve({f"w{week:02}": "yes" for week in range(12)}, time=day(100))
    assert stream.leaderboard["forecaster"][0] == max(stream.weights, key=stream.weights.get) == "late"


def test_two_rounds_that_resolve_on_one_day_count_alike():
    def gain(telling):
        stream = Tournament()
        for number in range(40):
            stream.forecasts(f"q{number:02}", {"a": 0.5 + 0.4 * (number == telling), "b": 0.5})
            if number % 20 == 19:
                stream.close(*(f"q{earlier:02}" for earlier in range(number - 19, number + 1)))
        stream.resolve({f"q{number:02}": 1 for number in range(40)})
        return stream.weights["a"], stream.leaderboard["score"][0]

    assert gain(0) == gain(39) == pytest.approx(((1 + 0.25 * 0.12) / 2, 0.12))


def standings_beside_long_questions(play):
    """A beats B on short questions while twenty long ones stay open, on which A may `play`."""
    stream = Tournament(rate="auto")
    for number in range(20):
        stream.ask(f"long{number}", opened_at=day(0), scheduled_close_at=day(900))
        stream.forecast(f"long{number}", "b", 0.5, time=day(0))
        play(stream, f"long{number}")
    for number in range(60):
        stream.ask(f"short{number}", opened_at=day(number), scheduled_close_at=day(number + 1))
        stream.forecasts(f"short{number}", {"a": 0.9 if number % 4 else 0.0, "b": 0.3}, time=day(number))
        stream.resolve(f"short{number}", "yes", time=day(number + 1))
    return stream.leaderboard.select("score", "weight").rows()


def test_parking_on_long_questions_or_skipping_them_changes_nothing_else():
    def answer(stream, question):
        stream.forecast(question, "a", 0.5, time=day(0))

    def answer_and_withdraw(stream, question):
        answer(stream, question)
        stream.withdraw(question, "a", time=day(0))

    skipping = standings_beside_long_questions(lambda *_: None)
    assert standings_beside_long_questions(answer) == standings_beside_long_questions(answer_and_withdraw) == skipping


@pytest.mark.parametrize("rate", [None, "auto", "paper"])
def test_an_annulled_question_changes_no_score_or_weight(rate):
    contest = random_contest(4, questions=60, overlap=True)
    forecasts, outcomes = frames(contest._replace(grid=contest.grid.round()))
    void = pl.col("question").is_in([f"q{number:03}" for number in range(0, 59, 3)])
    annulled = outcomes.with_columns(outcome=pl.when(void).then(pl.lit("annulled")).otherwise("outcome"))
    with_them = truthcast.run(forecasts, annulled, rate=rate)
    without = truthcast.run(forecasts.filter(~void), outcomes.filter(~void), rate=rate)
    assert with_them.leaderboard.select("score", "weight").equals(without.leaderboard.select("score", "weight"))


def test_a_group_counts_as_one_question_with_its_annulled_members_and_is_closed_by_its_first_outcome():
    stream = Tournament()
    for state in "abcd":
        stream.ask(state, group="election")
        stream.forecasts(state, {"ann": 1.0, "bob": 0.0})
    stream.annul("a")
    stream.resolve({"b": 1, "c": 1, "d": 1})
    assert stream.leaderboard["score"].to_list() == pytest.approx([0.375, -0.375])
    with pytest.raises(InputError, match="no more can join"):
        stream.ask("e", group="election")


def test_the_leaderboard_counts_questions_that_resolved_early_until_their_close_has_passed():
    stream = Tournament()
    for name in ("early", "open"):
        stream.ask(name, opened_at=day(0), scheduled_close_at=day(10))
        stream.forecasts(name, {"a": 1.0, "b": 0.2}, time=day(0))
    stream.resolve("early", "yes", time=day(2))
    assert stream.result().resolved_early == 1
    assert "1 question resolved before a scheduled close" in stream.notes[0]
    stream.advance(day(10))
    assert (stream.resolved_early, stream.notes) == (0, ())


def sheet(outcomes, **columns):
    names = [f"q{number:02}" for number in range(len(outcomes))]
    rows = [(name, who, chance) for name in names for who, chance in (("a", 0.2), ("b", 0.8))]
    forecasts = pl.DataFrame(rows, ["question", "forecaster", "probability"], orient="row")
    return truthcast.run(forecasts, pl.DataFrame({"question": names, "outcome": outcomes, **columns}))


def test_a_meaningless_row_order_teaches_the_consensus_nothing():
    in_blocks = [1] * 20 + [0] * 20
    assert len(set(sheet(in_blocks).consensus.values())) == 1
    assert any("sorted by outcome" in note for note in sheet(in_blocks).notes)
    assert len(set(sheet([1, 1, 0, 1] * 10, closed_at=day(1)).consensus.values())) == 1


def test_a_row_order_that_nothing_contradicts_is_a_chronology():
    for outcomes in ([1, 1, 0], [1, 1, 0, 1] * 10):
        assert len(set(sheet(outcomes).consensus.values())) > len(outcomes) / 2
        assert not any("sorted" in note for note in sheet(outcomes).notes)


def test_a_decision_counts_by_the_smallest_chance_over_the_chance_taken():
    def score(taken, chances):
        stream = Tournament()
        for branch in "AB":
            stream.ask(branch, decision="plan")
            stream.forecasts(branch, {"ann": 1.0, "bob": 0.0})
        with pytest.raises(InputError, match="decide"):
            stream.resolve(taken, "yes")
        stream.decide(taken, chances)
        stream.resolve(taken, "yes")
        assert stream.result().summary["annulled"] == 1
        assert stream.consensus(taken) == 0.5
        return column(stream, "score")["ann"], stream.weights["ann"]

    assert score("A", {"A": 0.8, "B": 0.2}) == pytest.approx((0.125, 0.515625))
    assert score("A", pd.Series({"A": 0.8, "B": 0.2})) == score("A", {"A": 0.8, "B": 0.2})
    assert score("B", {"A": 0.8, "B": 0.2}) == score("A", None) == (0.5, 0.5625)
    assert score("A", {"A": 1, "B": 0}) == (0, 0.5)
    for chances, fault in [
        ({"A": 0.8, "B": 0.8}, "add up to 1.6"),
        ({"A": 0, "B": 1}, "chance of 0"),
        ({"A": 1}, "each"),
    ]:
        with pytest.raises(InputError, match=fault):
            score("A", chances)


def decision_tables(**columns):
    rows = [(plan, who, chance) for plan in "AB" for who, chance in (("ann", 0.9), ("bob", 0.4))]
    outcomes = {"question": ["A", "B"], "outcome": ["yes", "annulled"], "decision": "plan", "chance": [0.8, 0.2]}
    return pl.DataFrame(rows, ["question", "forecaster", "probability"], orient="row"), pl.DataFrame(outcomes | columns)


def test_a_branch_that_was_not_taken_is_annulled_even_if_its_outcome_is_blank():
    dates = {"scheduled_close_at": day(9), "resolved_at": [day(3), None]}
    tables = decision_tables(outcome=["yes", None], **dates)
    assert truthcast.run(*tables).questions["status"].to_list() == ["resolved", "annulled"]
    paid = truthcast.prize(*tables, purse=100).amounts
    assert paid == truthcast.prize(*decision_tables(**dates), purse=100).amounts
    assert paid["ann"] > 50


def test_a_file_cannot_split_a_decision_between_groups_any_more_than_a_stream_can():
    with pytest.raises(InputError, match="must all have the same group"):
        truthcast.run(*decision_tables(group=["north", None]))
    stream = Tournament()
    stream.ask("A", decision="plan", group="north")
    with pytest.raises(InputError, match="must all have the same group"):
        stream.ask("B", decision="plan")


def test_the_user_is_told_when_a_group_or_a_decision_changes_what_counts():
    def reading(**columns):
        return truthcast.run(*decision_tables(**columns)).panel.reading

    assert "Each group counts as one question at most: 2 questions in 1 group." in reading(group="sport")
    assert "an action had no chance or no weight: 1 decision." in reading(chance=[1, 0])
    assert "group" not in reading()
    assert "no chance" not in reading()


def test_explain_shows_each_questions_effect(cli, tmp_path):
    (tmp_path / "sheet.csv").write_text("question,ann,bob,outcome\nrain,0.9,0.5,yes\nsnow,0.3,,no\nhail,0.2,0.6,no\n")
    rows = cli("run", tmp_path / "sheet.csv", "--explain", "bob", "--json").json["explain"]
    assert [(row["question"], row["forecast"], row["outcome"]) for row in rows] == [
        ("rain", "50%", "yes"),
        ("hail", "60%", "no"),
    ]
    assert [row["score"] for row in rows] == pytest.approx([-0.12, -0.28])
    assert rows[0]["weight_change"] == pytest.approx(-0.25 * 0.12)
    assert "score of -0.280" in cli("run", tmp_path / "sheet.csv", "--explain", "bob").out
    assert cli("run", tmp_path / "sheet.csv", "--explain", "bbo").status == 2


def test_scores_split_by_a_column_add_up_and_skill_is_measured_against_a_baseline():
    forecasts, outcomes = frames(random_contest(1))
    result = truthcast.run(forecasts, outcomes.with_columns(place=pl.Series(["north", "south"] * 6)), baseline="f00")
    split = result.by("Place")
    assert dict(split.group_by("forecaster").agg(pl.col("score").sum()).rows()) == pytest.approx(
        column(result, "score")
    )
    assert split.filter(rank=1)["place"].to_list() == ["north", "south"]
    assert column(result, "vs_baseline")["f00"] == 0
    assert column(truthcast.run([[0.5, 0.75]], [1], baseline=0), "vs_baseline") == {0: 0, 1: 0.75}
    with pytest.raises(InputError, match="no column called 'team'"):
        result.by("team")
