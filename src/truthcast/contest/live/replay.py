"""`run` on a ledger. A live stake used the calendar known at its moment, so the entries are replayed in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import compiling
from truthcast.contest.live.standings import Standings
from truthcast.contest.result import Result
from truthcast.engine.mechanism import Settings
from truthcast.errors import InputError
from truthcast.ledger.panels import panel_of
from truthcast.ledger.reading import Ledger, Progress, read_ledger
from truthcast.questions.panel import Panel

PROGRESS_ENTRIES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class LedgerResult(Result):
    standings: Standings = field(kw_only=True)

    def weight_history(self, points: int = 200, columns: Sequence[int] | None = None) -> tuple[Ints, Floats]:
        names = self.forecasters if columns is None else [self.forecasters[column] for column in columns]
        with compiling(False):
            resolved, shares = self.standings.weight_history(list(map(str, names)))
        kept = np.unique(np.linspace(0, len(resolved) - 1, points + 1).round().astype(np.int64))
        return resolved[kept], shares[kept]


def run_ledger(path: str | PathLike[str], given: dict[str, Any], progress: Progress | None = None) -> Result:
    """Score by the ledger's own rules, except for the settings that are `given`."""
    ledger = read_ledger(path, progress)
    recorded = ledger.state.rules["scoring"]
    scoring = recorded | given
    if scoring["learner"] != recorded["learner"] and "rate" not in given:
        scoring["rate"] = None
    if scoring["rate"] == "paper":
        raise InputError("A ledger is replayed as it happened, so the rate paper has no horizon. Give another rate.")
    official, used = vars(Settings()) | _with_named_rate(recorded), _with_named_rate(scoring)
    changed = {name: value for name, value in used.items() if value != official[name]}
    result = replay(ledger, scoring, progress)
    note = f"Scored by the ledger's rules: {_listed(recorded)}."
    if changed:
        note = f"These are not the tournament's standings: {_listed(changed)}, where its rules say {_listed(recorded)}."
    if result.forecasters:
        result = _beside(result, panel_of(ledger.state, ledger.entries, scoring["timing"]))
    return replace(result, notes=(note, *result.notes))


def ledger_panel(path: str | PathLike[str], timing: str) -> Panel:
    state, entries = read_ledger(path)
    panel = panel_of(state, entries, state.rules["scoring"]["timing"] if timing == "auto" else timing)
    note = "Only the ledger's forecasts and outcomes are used here. `truthcast verify` applies its rules and prize."
    return replace(panel, notes=(note, *panel.notes))


def replay(ledger: Ledger, scoring: dict[str, Any], progress: Progress | None = None) -> LedgerResult:
    state, entries = ledger
    standings = Standings(scoring, state.corrected)
    for start in range(0, len(entries), PROGRESS_ENTRIES):
        standings.feed(entries[start : start + PROGRESS_ENTRIES])
        if progress:
            progress(start, len(entries))
    with compiling(False):
        result = standings.tournament.result()
    asked = result.asked
    sealed = np.array([state.is_sealed(str(name)) for name in asked.names], bool)
    asked.consensus[np.repeat(sealed, asked.widths)] = np.nan
    notes = (f"Sealed until they close, so without a consensus: {sealed.sum()} open.",) if sealed.any() else ()
    return LedgerResult(
        result.forecasters, result.weights, result.totals, asked, result.settings, result.over_time,
        result.notes + notes, standings=standings,
    )  # fmt: skip


def _beside(result: LedgerResult, panel: Panel) -> LedgerResult:
    """Give both the same forecasters in the same order. The panel lacks those whose forecasts are all sealed."""
    place = {str(name): number for number, name in enumerate(result.forecasters)}
    names = list(dict.fromkeys([*map(str, panel.forecasters), *place]))
    order = [place[name] for name in names]
    panel = replace(panel, forecasters=names, who=panel.codes())
    return replace(
        result, forecasters=names, weights=result.weights[order], totals=result.totals[:, order], panel=panel
    )


def _with_named_rate(scoring: dict[str, Any]) -> dict[str, Any]:
    return scoring | {"rate": Settings(scoring["learner"], scoring["rate"]).named_rate}


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items() if value is not None)
