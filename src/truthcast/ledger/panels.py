"""A ledger's forecasts as a `Panel`, which prizes and baselines read."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from truthcast.io.assembly import build_panel
from truthcast.ledger.entries import Entry
from truthcast.ledger.state import Question, State
from truthcast.questions.panel import Panel

_TIME = pl.Datetime("us", "UTC")
_FORECASTS = {
    "question": pl.String, "forecaster": pl.String, "time": pl.Int64, "option": pl.String, "probability": pl.Float64,
}  # fmt: skip
_TIMES = ("opened_at", "scheduled_close_at", "closed_at", "resolved_at", "expected_at")
_OUTCOMES = {"question": pl.String, "outcome": pl.String, "title": pl.String, "weight": pl.Float64}


def panel_of(state: State, entries: Iterable[Entry], timing: str) -> Panel:
    """Outcomes are as last corrected, and sealed questions have no forecasts."""
    questions = state.questions.values()
    outcomes = pl.DataFrame(
        list(map(_outcome_row, questions)), {**_OUTCOMES, **dict.fromkeys(_TIMES, pl.Int64)}, orient="row"
    ).cast(dict.fromkeys(_TIMES, _TIME))
    forecasts = pl.DataFrame(_forecast_rows(state, entries), _FORECASTS, orient="row").with_columns(
        pl.col("time").cast(_TIME), withdrawn=pl.col("probability").is_null()
    )
    menus = {question.id: _labels(question) for question in questions if question.options}
    panel = build_panel(forecasts, outcomes, timing=timing, options=menus)
    named = {number: state.questions[str(name)].options for number, name in enumerate(panel.questions)}
    return replace(panel, options={number: options for number, options in named.items() if options})


def _labels(question: Question) -> list[str]:
    """Stand-ins for the options, because a table gives words such as "annulled" a meaning."""
    return [f"option {number}" for number in range(len(question.options or ()))]


def _outcome_row(question: Question) -> tuple[Any, ...]:
    outcome: str | None = None if question.settled_at is None else "annulled"
    if question.outcome is not None:
        chosen = question.outcome
        outcome = _labels(question)[question.options.index(str(chosen))] if question.options else str(chosen)
    times = question.opened_at, question.closes_at, question.closed_at, question.settled_at, question.expected_at
    return question.id, outcome, question.title, question.weight, *times


def _forecast_rows(state: State, entries: Iterable[Entry]) -> list[tuple[Any, ...]]:
    """Of two revisions in one microsecond, the later entry stands."""
    latest = {
        (entry.body["question"], entry.body["forecaster"], entry.time): entry.revealed
        for entry in entries
        if entry.kind in ("forecast", "withdraw") and not state.is_sealed(entry.body["question"])
    }
    rows: list[tuple[Any, ...]] = []
    for key, revealed in latest.items():
        question, said = state.questions[key[0]], revealed["probability"] if revealed else None
        if said is not None and question.options:
            rows += [(*key, label, said[name]) for label, name in zip(_labels(question), question.options, strict=True)]
        else:
            rows.append((*key, None, said))
    return rows
