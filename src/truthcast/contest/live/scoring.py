"""A ledger's results and its prize, by its own rules."""

from os import PathLike
from typing import Any

from truthcast.contest.live.inputs import settings_of
from truthcast.contest.live.payouts import finalised_prize
from truthcast.contest.paying.payouts import Prize
from truthcast.contest.result import Result
from truthcast.contest.run import run_panel
from truthcast.ledger.panels import panel_of
from truthcast.ledger.reading import Progress, read_ledger
from truthcast.questions.panel import Panel


def ledger_prize(path: str | PathLike[str]) -> Prize | None:
    """What the tournament paid, or None if it has not been finalised."""
    ledger = read_ledger(path)
    return None if ledger.state.prize is None else finalised_prize(ledger.state, panel_of(ledger))


def result_of(panel: Panel, scoring: dict[str, Any], progress: Progress | None = None) -> Result:
    return run_panel(panel, settings_of(scoring), progress)
