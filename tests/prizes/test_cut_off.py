"""Paying while questions are still open."""

from datetime import date, timedelta

import polars as pl
import pytest

from truthcast import InputError, Layout, prize


def day(number):
    return None if number is None else str(date(2026, 1, 1) + timedelta(number))


def contest(report, happened, *others):
    """Ann's report is on "late", which is scheduled for day 20 and resolves on day 9 if it happens."""
    questions = [("due", "yes", 10, 10), ("late", "yes" if happened else None, 20, 9 if happened else None), *others]
    forecasts = [("due", "ann", 0.6), ("due", "bob", 0.5), ("late", "ann", report), ("late", "bob", 0.2)]
    columns = ["question", "outcome", "opened_at", "scheduled_close_at", "resolved_at"]
    return (
        pl.DataFrame(forecasts, ["question", "forecaster", "probability"], orient="row").with_columns(
            time=pl.lit(day(0))
        ),
        pl.DataFrame([(q, y, day(0), day(due), day(end)) for q, y, due, end in questions], columns, orient="row"),
    )


OPEN = ("open", None, 30, None)


@pytest.mark.parametrize("method", ["compound", "wager", "elf", "i-elf", "softmax"])
@pytest.mark.parametrize(("as_of", "others"), [(day(10), []), (date(2026, 1, 20), []), (None, [OPEN])])
def test_saying_one_gains_nothing_on_a_question_that_counts_only_if_it_happens(method, as_of, others):
    shares = [
        prize(*contest(report, happened, *others), purse=1000, method=method, as_of=as_of).shares
        for report in (0.2, 1.0)
        for happened in (True, False)
    ]
    assert shares == [shares[0]] * 4
    assert shares[0][0] > 0.5


def test_what_is_left_out_is_counted_and_named():
    (note,) = [note for note in prize(*contest(1.0, True, OPEN), purse=10).notes if note.startswith("Left out")]
    assert "1 question ('late')" in note


@pytest.mark.parametrize(
    ("as_of", "others", "counted"),
    [(None, [], 2), (day(20), [OPEN], 2), (None, [OPEN, ("after", "no", 25, 25)], 3), (None, [OPEN], 1)],
)
def test_an_early_outcome_counts_once_its_close_has_come_or_nothing_is_open(as_of, others, counted):
    assert prize(*contest(1.0, True, *others), purse=10, as_of=as_of).summary["questions"] == counted


@pytest.mark.parametrize(("opened", "counted"), [(0, 2), (28, 1)])
def test_a_forecast_shows_that_a_close_has_passed_but_an_opening_does_not(opened, counted):
    forecasts, outcomes = contest(1.0, True, OPEN)
    latest = forecasts[:1].with_columns(question=pl.lit("open"), time=pl.lit(day(5 if opened else 21)))
    outcomes[2, "opened_at"] = day(opened)
    assert prize(pl.concat([forecasts, latest]), outcomes, purse=10).summary["questions"] == counted


def test_a_question_that_is_due_and_has_no_outcome_is_pointed_out():
    assert any(
        "no outcome: 1 question ('late')" in n for n in prize(*contest(0.2, False), purse=1, as_of=day(20)).notes
    )


def test_the_command_records_the_date(cli, tmp_path):
    paths = [tmp_path / "forecasts.csv", tmp_path / "outcomes.csv"]
    for table, path in zip(contest(1.0, True), paths, strict=True):
        table.write_csv(path)
    document = cli("prize", *paths, "--purse", 10, "--as-of", day(15), "--json").json
    assert (document["as_of"], document["questions"]) == (day(15), 1)


@pytest.mark.parametrize(("as_of", "message"), [("soon", "which date"), ("3/4/2026", "which date"), (day(1), "later")])
def test_a_date_that_cannot_be_used_is_refused(as_of, message):
    with pytest.raises(InputError, match=message):
        prize(*contest(1.0, True), purse=10, as_of=as_of)


@pytest.mark.parametrize("deadline_day", ["start", "end"])
def test_a_question_that_closes_on_the_date_itself_counts(deadline_day):
    result = prize(*contest(1.0, True), purse=10, as_of=day(20), layout=Layout(deadline_day=deadline_day))
    assert result.summary["questions"] == 2


def test_a_date_needs_a_schedule():
    with pytest.raises(InputError, match="needs a scheduled_close_at"):
        prize([[0.9, 0.5]], [1], purse=10, as_of=day(1))


@pytest.mark.parametrize("as_of", [None, day(15)])
def test_the_schedule_holds_when_forecasts_have_no_times(as_of):
    forecasts, outcomes = contest(1.0, True, OPEN)
    assert prize(forecasts.drop("time"), outcomes, purse=10, as_of=as_of).summary["questions"] == 1


@pytest.mark.parametrize(
    ("others", "counted"),
    [
        ([("twin", None, 20, None)], 1),
        ([("twin", None, 20, None), ("other twin", "no", 20, 20)], 3),
        ([OPEN], 2),
        ([], 2),
    ],
)
def test_a_yes_with_no_date_waits_beside_an_open_question_that_is_due_no_later(others, counted):
    forecasts, outcomes = contest(1.0, True, *others)
    assert prize(forecasts, outcomes.drop("resolved_at"), purse=10).summary["questions"] == counted


def test_a_deadline_is_a_scheduled_close(tmp_path):
    endings = {"early": "yes,2026-06-01,2026-12-31", "open": ",,2026-12-31", "short": "no,2026-06-30,2026-06-30"}
    rows = [
        f"{question},{name},{0.5 if question == 'short' else chance},2026-01-01,{ending}"
        for question, ending in endings.items()
        for name, chance in (("bold", 1), ("ann", 0.3))
    ]
    (path := tmp_path / "contest.csv").write_text(
        "\n".join(["question,forecaster,probability,time,outcome,resolved_at,deadline", *rows])
    )
    assert prize(path, purse=1000).amounts == {"ann": 500, "bold": 500}


def test_a_page_gets_titles_and_no_advice_about_the_command():
    forecasts, outcomes = contest(1.0, True)
    result = prize(forecasts, outcomes.with_columns(title="Is it " + pl.col("question") + "?"), purse=10)
    (place,) = [place for place, finding in enumerate(result.findings) if "('Is it late?')" in finding]
    assert "--as-of" in result.notes[place]
    assert "--as-of" not in result.findings[place]
