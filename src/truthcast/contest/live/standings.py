"""Weights and consensus from entries, through the library's own `Tournament`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats, Ints
from truthcast._runtime.compiled import compiling
from truthcast.contest.stream.tournament import Tournament
from truthcast.ledger.entries import Entry, Fields
from truthcast.ledger.state import Outcome

MOMENTS = 200


class Standings:
    """A correction counts as if its outcome had been the first, so it needs a new `Standings` and a replay.

    Everything runs uncompiled. The server then never waits for numba, and it and a verifier get the same bits.
    """

    def __init__(self, scoring: Fields, corrected: Mapping[str, Outcome]) -> None:
        self.tournament = Tournament(**scoring)
        self._corrected = corrected
        self._placeholders: dict[str, Any] = {}
        self._resolved, self._stride = 0, 1
        self._moments: list[tuple[int, Floats]] = []
        self._columns: dict[str, int] = {}

    def feed(self, entries: Iterable[Entry]) -> None:
        with compiling(False):
            for entry in entries:
                self._apply(entry)

    def weight_history(self, forecasters: list[str]) -> tuple[Ints, Floats]:
        """The questions resolved so far at some moments, and these forecasters' shares then."""
        moments = [moment for moment in [(0, np.ones(0)), *self._moments] if moment[0] < self._resolved]
        moments.append((self._resolved, self._weights()))
        weights = np.ones((len(moments), len(self._columns)))
        for row, (_, known) in zip(weights, moments, strict=True):
            row[: len(known)] = known
        shares = weights[:, [self._columns[name] for name in forecasters]] / max(len(self.tournament.weights), 1)
        return np.array([resolved for resolved, _ in moments]), shares

    def _apply(self, entry: Entry) -> None:
        body, time, tournament = entry.body, entry.time, self.tournament
        match entry.kind:
            case "forecast":
                self._columns.setdefault(body["forecaster"], len(self._columns))
                # A stake depends on who forecast and when, never on what they said, so any value will do.
                said = entry.revealed["probability"] if entry.revealed else self._placeholders[body["question"]]
                tournament.forecast(body["question"], body["forecaster"], _as_float(said), time=time)
            case "withdraw":
                tournament.withdraw(body["question"], body["forecaster"], time=time)
            case "question":
                self._ask(body, time)
            case "close":
                tournament.close(*body["questions"], time=time)
            case "resolve" | "annul":
                self._settle(body["question"], self._corrected.get(body["question"], body.get("outcome")), time)

    def _ask(self, body: Fields, time: int) -> None:
        question, options = body["question"], body["options"]
        self._placeholders[question] = [1 / len(options)] * len(options) if options else 0.5
        self.tournament.ask(
            question, options=options, title=body["title"], weight=body["weight"], opened_at=time,
            scheduled_close_at=body["closes_at"], expected_at=body["expected_at"],
        )  # fmt: skip

    def _settle(self, question: str, outcome: Outcome, time: int) -> None:
        if outcome is None:
            self.tournament.annul(question, time=time)
            return
        self.tournament.resolve(question, outcome, time=time)
        self._resolved += 1
        if self._resolved % self._stride == 0:
            self._moments.append((self._resolved, self._weights()))
        if len(self._moments) == MOMENTS:
            self._moments, self._stride = self._moments[1::2], 2 * self._stride

    def _weights(self) -> Floats:
        """In order of first forecast, with a mean of 1, which is also the weight of anyone yet to join."""
        shares, weights = self.tournament.weights, np.ones(len(self._columns))
        weights[[self._columns[name] for name in shares]] = [share * len(shares) for share in shares.values()]
        return weights


def _as_float(probability: Any) -> Any:
    return float(probability) if isinstance(probability, int) else probability
