import pytest
from server.harness import refusal

import truthcast

KINDS = {
    "quantiles": ({"low": 0, "high": 100}, {"0.1": 60, "0.5": 72.5, "0.9": 80}, [10, 20, 30], 75),
    "point": ({"low": -5, "high": 5, "levels": [0.5]}, 1, -4.5, 1.25),
    "count": ({"low": 0, "high": 1e6, "log": True}, {"0.1": 10, "0.5": 99, "0.9": 900}, [1e4, 1e5, 1e30], 100),
    "date": (
        {"low": "2030-01-01", "high": "2031-01-01"},
        {"0.1": "2030-03-01", "0.5": "2030-04-01", "0.9": "2030-06-01"},
        ["2030-10-01", "2030-11-01", "2035-01-01T12:00+02:00"],
        "2030-04-15",
    ),
    "ordered": (
        {"options": ["low", "mid", "high"], "ordered": True},
        {"low": 0, "mid": 1, "high": 0},
        [1, 0, 0],
        "high",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_forecast_resolved_paid_and_verified(site, tmp_path, kind):
    declared, near, far, outcome = KINDS[kind]
    cup, field = site.tournament("near", "far"), "probability" if kind == "ordered" else "quantiles"
    question = cup.ask(hours=1, **declared)
    receipts = [cup.say(name, question, **{field: said}).json() for name, said in [("near", near), ("far", far)]]
    assert receipts[0]["revealed"][field] == cup.question(question, cup.tokens["near"])["yours"] == near
    assert cup.say("far", question, **{field: far}).json() == receipts[1]
    site.clock.advance(2)
    cup.resolve(question, outcome)
    shown = cup.question(question)
    assert (shown["outcome"], type(shown["consensus"])) == (outcome, float if kind == "point" else dict)
    assert {name: shown[name] for name in declared} == declared
    paid = cup.finalise(purse=100).json()["payouts"]
    assert paid[0]["forecaster"] == "near"
    assert paid[0]["cents"] > 5000
    assert truthcast.verify(cup.export(tmp_path), receipts).prize["payouts"] == paid


def test_a_quantile_question_is_scored_by_the_formula(site):
    cup = site.tournament("ann", "bob", timing="final")
    question = cup.ask(low=0, high=100)
    cup.say("ann", question, quantiles=[40, 50, 60]), cup.say("bob", question, quantiles=[50, 50, 50])
    cup.resolve(question, 50)
    anns_loss = (0.1 * 10 + 0.1 * 10) * 0.9 / 100 / 1.5
    assert cup.scores() == pytest.approx({"bob": anns_loss / 2, "ann": -anns_loss / 2})


def test_what_does_not_fit_the_kind_is_refused_and_leaves_no_entry(site):
    cup = site.tournament("ann")
    number, day, plain = cup.ask(low=0, high=10), cup.ask(low="2030-01-01", high="2031-01-01"), cup.ask()
    before = cup.ledger()
    for declared, named in [
        ({"levels": [0.1, 0.9]}, "range"), ({"date": True}, "range"), ({"low": 0}, "one end"),
        ({"low": 5, "high": 5}, "empty"), ({"low": 0, "high": 1, "levels": [0, 0.5]}, "above 0"),
        ({"low": 0, "high": "2030-01-01"}, "date"), ({"low": 0, "high": 1, "options": ["a", "b"]}, "not both"),
        ({"ordered": True}, "options"), ({"low": -5, "high": 5, "log": True}, "log"),
    ]:  # fmt: skip
        body = {"title": "Q", "closes_at": site.later(1), **declared}
        assert named in refusal(site.call("POST", f"{cup.path}/questions", body), 422)
    for question, said, named in [
        (number, [3, 2, 4], "falls from 3 to 2"), (number, {"0.1": 1, "0.5": 2}, "each of the levels"),
        (number, {"0.1": 1, "0.5": 2, "0.8": 3}, "each of the levels"), (number, [1, 2, "inf"], "finite"),
        (number, 5, "each of the levels"), (day, [1, 2, 3], "Give a date"), (plain, 0.5, "chance"),
    ]:  # fmt: skip
        assert named in refusal(cup.say("ann", question, quantiles=said), 422)
    assert "quantiles" in refusal(cup.put("ann", number, [0.1, 0.2, 0.7]), 422)
    for question, outcome in [(number, "yes"), (number, True), (number, "nan"), (day, 5)]:
        assert cup.post(question, "resolve", outcome=outcome).status_code == 422
    assert cup.ledger() == before


def test_the_preview_warns_of_a_range_that_the_forecasts_hardly_fill_but_not_while_they_are_sealed(site):
    cup = site.tournament("ann", "bob")
    done, sealed = cup.ask(1, "Sales?", low=0, high=1e5), cup.ask(9, "Costs?", low=0, high=1e5)
    for question in (done, sealed):
        cup.say("ann", question, quantiles=[90, 100, 110]), cup.say("bob", question, quantiles=[50, 60, 70])
    site.clock.advance(2), cup.resolve(done, 100)
    (note,) = (note for note in cup.read("prize")["notes"] if "a tenth of the range" in note)
    assert ("Sales?" in note, "Costs?" in note) == (True, False)
