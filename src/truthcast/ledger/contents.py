"""All that a tournament's results depend on: its state, and every forecast in columns."""

import math
from array import array

from truthcast.ledger.entries import Entry
from truthcast.ledger.kinds import forecast_in
from truthcast.ledger.records import LedgerQuestion
from truthcast.ledger.state import State


class ForecastLog:
    """A row for each forecast or withdrawal, in order of time. It takes 24 bytes, and 8 for each value."""

    def __init__(self) -> None:
        self.questions = array("I")
        """Their numbers."""
        self.forecasters = array("I")
        """Their ids."""
        self.times = array("q")
        self.cells = array("q", [0])
        self.values = array("d")
        """Row i's are `values[cells[i]:cells[i + 1]]`. They are NaN for a withdrawal, or if sealed from the reader."""
        self.overwritten = 0
        """How often a row has been replaced."""
        self._this_instant: dict[tuple[int, int], int] = {}

    def add(self, question: LedgerQuestion, forecaster: int, time: int, forecast: object) -> None:
        """Of two revisions in one microsecond, only the later is kept."""
        kind, key = question.kind, (question.number, forecaster)
        values = [math.nan] * kind.width if forecast is None else kind.read_forecast(forecast)
        if self.times and self.times[-1] != time:
            self._this_instant.clear()
        row = self._this_instant.setdefault(key, len(self.times))
        if row < len(self.times):
            self.values[self.cells[row] : self.cells[row + 1]] = array("d", values)
            self.overwritten += 1
            return
        self.questions.append(question.number)
        self.forecasters.append(forecaster)
        self.times.append(time)
        self.values.extend(values)
        self.cells.append(len(self.values))


class Ledger:
    def __init__(self) -> None:
        self.state = State()
        self.forecasts = ForecastLog()

    def apply(self, entry: Entry) -> None:
        state = self.state
        state.apply(entry)
        if entry.kind in ("forecast", "withdraw"):
            question, member = state.questions[entry.body["question"]], state.members[entry.body["forecaster"]]
            self.forecasts.add(question, member.id, entry.time, forecast_in(entry.revealed or {}))
