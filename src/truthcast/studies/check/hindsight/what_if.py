"""What one forecaster would have ended with, had they said something else on one question."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Bools, Floats, Ints
from truthcast.errors import InputError
from truthcast.questions.kinds import YesNo
from truthcast.questions.panel import Panel
from truthcast.studies.check.beliefs import MOST_SINGLED_OUT, Belief, Line, belief_behind, directions, spread_of
from truthcast.studies.check.payoffs import Payoff
from truthcast.studies.check.search import GRID, NUDGE

ZOOMS, PLACES_IN_A_ZOOM = 4, 10
MOST_CELLS = 1 << 20
"""How many losses are held at once."""
SECONDS_FOR_A_LINE, SECONDS_FOR_A_CELL = 1.5e-4, 5e-9
"""Rough costs, by which a large contest is sampled. No clock is read, so every machine checks the same forecasts."""


class BestLie(NamedTuple):
    report: Floats
    gain: float
    honest: float | None = None
    """What honesty is expected to earn, where a lie pays and that is known."""


class WhatIf(ABC):
    """A report reaches a result only through its losses, so a subclass values losses and this class searches."""

    grid: ClassVar[tuple[float, ...]] = GRID
    method: ClassVar[str]
    """Ends the sentence on what was searched."""

    def __init__(self, payoff: Payoff, panel: Panel) -> None:
        if payoff.tested.response is not None and any(kind != YesNo() for kind in panel.kinds.distinct):
            raise InputError("A response moves the chance of YES, and some of these questions are not yes/no.")
        self.payoff, self.panel, self.codes = payoff, panel, panel.codes()

    @abstractmethod
    def earned(self) -> Floats:
        """What each forecaster did end with."""

    @abstractmethod
    def questions(self, wanted: Bools) -> Iterator[int]:
        """The wanted questions. Each can be valued only until the next is taken."""

    @abstractmethod
    def losses(self, number: int, forecasts: Floats, outcomes: Floats) -> Floats:
        """Forecasts × outcomes."""

    @abstractmethod
    def values(self, number: int, seat: int, reports: Floats, outcomes: Floats, losses: Floats) -> Floats:
        """What the seat ends with, as reports × outcomes, from losses that are reports × outcomes × seats."""

    def counts(self) -> Bools:
        """The questions on which a lie could change anything."""
        panel = self.panel
        return (panel.outcomes >= 0) & (panel.sizes > 0) & (True if panel.importance is None else panel.importance > 0)

    def expect_work(self, seconds: float) -> None:  # noqa: B027
        """Told in advance, so that compiling can be weighed against all of the work."""

    def notes(self) -> list[str]:
        if self.panel.decisions is None:
            return []
        return [
            "Each decision is checked on the action that was taken. `truthcast check --decision` searches for lies "
            "that change the action."
        ]

    def cells(self) -> Floats:
        """For each question, the work of valuing one set of losses."""
        return self.panel.sizes.astype(float)

    def lines(self) -> Ints:
        """For each question, about how many lines of reports are searched."""
        return np.minimum(self.panel.widths, MOST_SINGLED_OUT + 2)

    def seconds(self) -> Floats:
        """For each question, roughly how long one forecast takes to check."""
        widths, numeric = self.panel.widths, self.panel.kinds.numeric
        outcomes = np.where(numeric, 2 * widths + 2, np.maximum(widths, 2))
        cells = (len(self.grid) + 3) * outcomes * (self.cells() + np.where(numeric, widths, 0))
        return self.lines() * (SECONDS_FOR_A_LINE + SECONDS_FOR_A_CELL * cells)  # type: ignore[no-any-return]

    def forecasts_on(self, number: int) -> Floats:
        panel = self.panel
        return panel.forecasts[panel.cells[number] : panel.cells[number + 1]].reshape(panel.sizes[number], -1)

    def who_on(self, number: int) -> Ints:
        return self.codes[self.panel.starts[number] : self.panel.starts[number + 1]].astype(np.int64)

    def weight_of(self, number: int) -> float:
        return 1.0 if self.panel.importance is None else float(self.panel.importance[number])

    def best_lies(self, number: int, seats: Ints) -> list[BestLie]:
        kind, forecasts = self.panel.kinds[number], self.forecasts_on(number)
        spread, crowd, lies = spread_of(kind, forecasts), forecasts.mean(axis=0), []
        outcomes, honest = np.zeros(0), np.zeros(0)
        for seat in seats.tolist():
            belief, lie = belief_behind(kind, forecasts[seat], spread), BestLie(forecasts[seat], 0.0)
            if not np.array_equal(belief.outcomes, outcomes):
                outcomes, honest = belief.outcomes, self.losses(number, forecasts, belief.outcomes).T
            expect = self._expectation(number, seat, belief, honest)
            for direction in directions(kind, forecasts[seat], crowd, spread):
                better = self._along(expect, direction(lie.report))
                if better.gain:
                    lie = better._replace(gain=lie.gain + better.gain, honest=lie.honest if lie.gain else better.honest)
            lies.append(lie)
        return lies

    def _expectation(self, number: int, seat: int, belief: Belief, honest: Floats) -> Callable[[Floats], Floats]:
        def expect(reports: Floats) -> Floats:
            if len(reports) > 1 and len(reports) * honest.size > MOST_CELLS:
                return np.concatenate([expect(half) for half in np.array_split(reports, 2)])
            losses = np.repeat(honest[None], len(reports), axis=0)
            losses[:, :, seat] = self.losses(number, reports, belief.outcomes)
            chances = belief.chances
            if self.payoff.tested.response is not None:
                chances, losses = self._once_published(number, seat, reports[:, 0], losses)
            values: Floats = (self.values(number, seat, reports, belief.outcomes, losses) * chances).sum(axis=1)
            return values

        return expect

    def _once_published(self, number: int, seat: int, reports: Floats, losses: Floats) -> tuple[Floats, Floats]:
        """The chances of NO and YES after each report, and the losses after any correction for drift.

        What is published starts from the file's value, or else the plain mean, and moves as the plain mean does.
        """
        tested, said, given = self.payoff.tested, self.forecasts_on(number)[:, 0], self.panel.published
        assert tested.response is not None
        real = said.mean() if given is None or np.isnan(given[number]) else given[number]
        published, drift = np.clip(real + (reports - said[seat]) / len(said), 0, 1), tested.settings.drift
        yes = tested.response.chance(published, said[seat])
        if_followed = np.einsum("ro,ros->rs", np.column_stack([1 - published, published]), losses)
        return np.column_stack([1 - yes, yes]), (losses - drift * if_followed[:, None] + drift) / (1 + drift)

    def _along(self, expect: Callable[[Floats], Floats], line: Line) -> BestLie:
        """`search.best_report`, but trying many places at once: a grid, and then finer ones round the best."""
        places = np.clip([line.start, line.start - NUDGE, line.start + NUDGE, *self.grid], 0, 1)
        values = expect(line.at(places))
        if values.max() <= values[0] + self.payoff.tolerance:
            return BestLie(np.zeros(0), 0.0)
        for _ in range(ZOOMS):
            best = places[values.argmax()]
            low, high = places.max(where=places < best, initial=0), places.min(where=places > best, initial=1)
            finer = np.linspace(low, high, PLACES_IN_A_ZOOM + 2)[1:-1]
            places, values = np.append(places, finer), np.append(values, expect(line.at(finer)))
        # Where many reports do equally well, the one nearest to the belief says most.
        best = np.where(values >= values.max() - self.payoff.tolerance / 10, np.abs(places - line.start), 2).argmin()
        return BestLie(line.at(places[[best]])[0], float(values[best] - values[0]), float(values[0]))
