"""A change that should not matter either leaves every payout as it was, or is refused."""

import csv
import io
import os
import random

import pytest

import truthcast
from truthcast.errors import InputError
from truthcast.io.layout import ROLES

SEEDS = int(os.environ.get("TRUTHCAST_READER_SEEDS", 12))
OTHERS = """Text Final Mean Max Score Total P Y id name team model user author market result answer date when due
importance choice forecast prob closed resolved winner event label level type Week 7 NA"""
WORDS = [*(role for role in ROLES if role not in ("question", "outcome")), *OTHERS.split()]


def contest(draw, shape):
    """Tables as {header: cells}, and the options that name their columns."""
    people, count = ["Ann", "Bob", "Cy", "Di"][: draw.randint(2, 4)], draw.randint(3, 6)
    questions, top = [f"Q{n}" for n in range(count)], draw.choice([1, 100])
    cells = {who: [f"{draw.randint(5, 95) * top / 100:g}" for _ in questions] for who in people}
    facts = {"Result": [draw.choice(["yes", "no"]) for _ in questions], "Deadline": ["2026-03-10 12:00"] * count}
    times = [f"2026-03-{draw.choice([1, 2, 3, 14]) if who != 'Ann' else 1:02} 09:00" for who in people]
    named = {"question_column": "Event", "outcome_column": "Result", "closed_column": "Deadline"}
    if shape == "form":
        answers = {question: [cells[who][at] for who in people] for at, question in enumerate(questions)}
        table, named = {"Timestamp": times, "Name": people, **answers}, named | {"forecaster_column": "Name"}
        return [table, {"Event": questions, **facts}], named | {"time_column": "Timestamp"}
    if shape == "wide":
        table, named = {"Question": questions, **cells}, named | {"question_column": "Question"}
    else:
        table = {"Event": questions * len(people), "User": [who for who in people for _ in questions]}
        table |= {
            "Chance": [c for who in people for c in cells[who]],
            "Submitted": [t for t in times for _ in questions],
        }
        named |= {"forecaster_column": "User", "probability_column": "Chance", "time_column": "Submitted"}
    key = named["question_column"]
    if draw.random() < 0.5:
        return [table, {key: questions, **facts}], named
    return [table | {header: own * (len(table[key]) // count) for header, own in facts.items()}], named


def payouts(tables, **options):
    files = []
    for table in tables:
        files.append(io.StringIO())
        csv.writer(files[-1]).writerows([table, *zip(*table.values(), strict=True)])
        files[-1].seek(0)
    try:
        return dict(truthcast.prize(*files, purse=1000, layout=truthcast.Layout(**options)).amounts)
    except InputError:
        return None


def renamed(tables, new):
    return [
        {new if h == "Bob" else h: [new if c == "Bob" else c for c in cells] for h, cells in t.items()} for t in tables
    ]


def unrelated(draw, table, shape):
    """Words, or anything at all where numbers would not be one more forecaster or question."""
    size = len(next(iter(table.values())))
    kinds = [["north", "south"], ["see notes", ""], ["2026-01-05", "2026-01-06"], ["2026-12-01"], ["yes", "no"]]
    values = draw.choice(kinds + [["1", "2", "3"], ["0.25", "0.5"]] * (shape == "long"))
    header = draw.choice(["Region", "Notes", "Source", "Checked", "Extra", "Amount", "Logged"])
    return table | {header: [draw.choice(values) for _ in range(size)]}


def shuffled(draw, table):
    return dict(draw.sample(list(table.items()), len(table)))


@pytest.mark.parametrize("shape", ["long", "wide", "form"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_harmless_change_moves_money(shape, seed):
    draw = random.Random(seed)
    tables, named = contest(draw, shape)
    expected = payouts(tables)
    assert expected is not None
    assert payouts([shuffled(draw, table) for table in tables]) == expected
    for option, header in draw.sample(sorted(named.items()), 2):
        assert payouts(tables, **{option: header}) == expected, option
    for _ in range(2):
        at = draw.randrange(len(tables))
        changed = [*tables[:at], shuffled(draw, unrelated(draw, tables[at], shape)), *tables[at + 1 :]]
        assert payouts(changed) in (expected, None), changed
    for name in draw.sample([word for word in WORDS if word not in tables[0]], 4):
        if (found := payouts(renamed(tables, name))) is not None:
            found = {"Bob" if who == name else who: float(amount) for who, amount in found.items()}
            # The odd cent goes by the order of the names.
            assert found == pytest.approx({who: float(amount) for who, amount in expected.items()}, abs=0.011), name
