"""Random sequences of events of every sort, played through a stream or written as a file's tables.

Times are whole days, so that many events share an instant, and those come in random order.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from contests import day

import truthcast

LEVELS = (0.1, 0.5, 0.9)
KINDS = {
    "yes/no": {},
    "choice": {"options": ["red", "green", "blue"]},
    "ordered": {"options": ["low", "mid", "high"], "ordered": True},
    "quantiles": {"levels": LEVELS, "low": 0, "high": 100},
    "quantiles without a range": {"levels": LEVELS, "series": "sales"},
    "point": {"kind": "number", "series": "price"},
}
DECISION = {"plan a": 0.75, "plan b": 0.25}


class Event(NamedTuple):
    day: int
    call: str
    question: str
    forecaster: str | None = None
    value: object = None


class Season(NamedTuple):
    asked: dict
    """The arguments of `Tournament.ask` for each question."""
    events: list


def random_season(seed, kinds=tuple(KINDS), questions=9):
    random, asked, events = np.random.default_rng(seed), {}, []
    names = [f"q{number}" for number in random.permutation(questions + 3)[:questions]]
    decided = int(random.integers(4, 8))
    for name in [*names, *DECISION]:
        kind, opened = KINDS[str(random.choice(kinds))], 0 if name in DECISION else int(random.integers(0, 6))
        scheduled = decided if name in DECISION else opened + int(random.integers(1, 6))
        asked[name] = kind | {"opened_at": day(opened), "scheduled_close_at": day(scheduled)}
        if name in DECISION:
            asked[name]["decision"], ended, closed = "plan", decided + 2, decided
        else:
            asked[name] |= {"weight": random.choice([1, 1, 0.5, 0]), "group": random.choice([None, None, "related"])}
            ended = opened + int(random.integers(1, 9))
            closed = min(scheduled, ended)
            if random.random() < 0.2 and closed > opened + 1:
                closed -= 1
                events.append(Event(closed, "close", name))
        events += _forecasts(random, name, kind, opened, closed)
        fate = "resolve" if name in DECISION or name == names[0] else random.choice(["resolve"] * 4 + ["annul", "open"])
        if fate != "open" and name != "plan b":
            events.append(Event(ended, str(fate), name, value=_outcome(random, kind)))
    events.append(Event(decided, "decide", "plan a"))
    # Only a question's own events must keep their order within a day.
    turn = {name: random.random() for name in asked}
    turn["plan b"] = turn["plan a"] - 1e-9
    return Season(
        asked, sorted(events, key=lambda e: (e.day, turn[e.question], e.forecaster is None, e.call != "close"))
    )


def _forecasts(random, name, kind, opened, closed):
    for forecaster in random.choice(["ann", "bob", "cy", "dee"], random.integers(1, 5), replace=False).tolist():
        days = np.unique(random.integers(opened, closed + 1, random.integers(1, 4))).tolist()
        for number, today in enumerate(days):
            withdraws = number == 1 and random.random() < 0.4
            yield Event(today, "withdraw" if withdraws else "forecast", name, forecaster, _forecast(random, kind))


def _forecast(random, kind):
    if "options" in kind:
        return dict(zip(kind["options"], random.dirichlet(np.ones(3)).tolist(), strict=True))
    if "levels" in kind:
        return dict(zip(LEVELS, np.sort(random.normal(50, 30, 3)).tolist(), strict=True))
    return float(random.normal(50, 30)) if kind else float(random.random())


def _outcome(random, kind):
    if "options" in kind:
        return str(random.choice(kind["options"]))
    return float(random.normal(50, 40)) if kind else str(random.choice(["yes", "no"]))


def through_stream(season, between=lambda stream: stream, **settings):
    """The stream is passed through `between` after each event."""
    stream = truthcast.Tournament(**settings)
    for name, declared in season.asked.items():
        stream.ask(name, **declared)
    for today, call, name, forecaster, value in season.events:
        arguments = {
            "forecast": (forecaster, value),
            "withdraw": (forecaster,),
            "resolve": (value,),
            "decide": (DECISION,),
        }
        getattr(stream, call)(name, *arguments.get(call, ()), time=day(today))
        stream = between(stream)
    return stream.result()


def as_tables(season):
    rows, facts = [], {name: _declared(name, declared) for name, declared in season.asked.items()}
    for today, call, name, forecaster, value in season.events:
        if forecaster:
            head = {"question": name, "forecaster": forecaster, "time": day(today)}
            rows += [head | cells for cells in _cells(season.asked[name], None if call == "withdraw" else value)]
        elif call == "close":
            facts[name]["closed_at"] = day(today)
        else:
            ended = "plan b" if call == "decide" else name
            facts[ended] |= {"outcome": str(value) if call == "resolve" else "annulled", "resolved_at": day(today)}
    return tuple(pl.DataFrame(table, infer_schema_length=None) for table in (rows, list(facts.values())))


def _declared(name, declared):
    same = ("opened_at", "scheduled_close_at", "weight", "group", "series", "decision", "low", "high")
    order = {"order": "|".join(declared["options"])} if declared.get("ordered") else {}
    chance = {"chance": DECISION[name]} if name in DECISION else {}
    return {
        "question": name,
        **{key: declared[key] for key in same if declared.get(key) is not None},
        **order,
        **chance,
    }


def _cells(declared, forecast):
    is_number = "levels" in declared or "kind" in declared
    if forecast is None:
        return [{"value" if is_number else "probability": "withdrawn"}]
    if not isinstance(forecast, dict):
        return [{"value" if is_number else "probability": repr(forecast)}]
    key, cell = ("quantile", "value") if is_number else ("option", "probability")
    return [{key: label, cell: repr(number)} for label, number in forecast.items()]
