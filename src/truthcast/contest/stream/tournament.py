"""The streaming interface, keyed by name."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast.contest.result import Asked, Consensus, Result, as_consensus
from truthcast.contest.stream.agenda import Agenda
from truthcast.contest.stream.book import Book
from truthcast.contest.stream.calendar import Moment, microseconds
from truthcast.contest.stream.questions import (
    Forecast,
    Live,
    Settled,
    checked_name,
    checked_options,
    checked_published,
    checked_window,
)
from truthcast.engine import defaults
from truthcast.engine.mechanism import Settings
from truthcast.engine.records import SEEN
from truthcast.engine.replay import shares
from truthcast.errors import InputError, choose
from truthcast.learners.base import Horizon, Learner
from truthcast.questions.panel import ANNULLED, UNRESOLVED
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    import polars as pl


class Tournament:
    """A contest that you feed as it happens. It runs the same update as `run`, whose settings it shares.

    Args:
        timing: "auto" scores over time if the first question has `opened_at` and `scheduled_close_at`.
        horizon: (questions, forecasters), for rates that are tuned to the contest's size.
        overlap: The most questions that you expect to await resolution together. Without it or a calendar
            (see `ask`), those that close first stake more than the rest.

    >>> contest = Tournament(rate=0.5, pool="linear")
    >>> contest.forecasts("rain", {"ann": 0.9, "bob": 0.5})
    >>> contest.consensus("rain")
    0.7
    >>> contest.resolve("rain", "yes")
    >>> {name: round(weight, 2) for name, weight in contest.weights.items()}
    {'ann': 0.53, 'bob': 0.47}
    """

    def __init__(
        self,
        *,
        learner: str | type[Learner] = defaults.LEARNER,
        rate: str | float | None = None,
        rule: str | Rule | LossFunction = defaults.RULE,
        pool: str = defaults.POOL,
        timing: str = "auto",
        drift: float = 0.0,
        seed: int = 0,
        horizon: tuple[int, int] | None = None,
        overlap: int = 1,
    ) -> None:
        self.settings = Settings(learner, rate, rule, pool, drift, seed)
        self.over_time = choose("timing", timing, {"auto": None, "final": False, "average": True})
        if self.over_time:
            self.settings.check_over_time()
        if not (isinstance(overlap, Integral) and overlap >= 1):
            raise InputError(f"The overlap is {overlap!r}. Give a whole number, 1 or more.")
        self.horizon: Horizon | None = None if horizon is None else Horizon(*map(int, horizon))
        self._book: Book = Book(self.settings, self.settings.start(self.horizon))
        self._agenda: Agenda = Agenda(int(overlap))
        self._timing: str = timing
        self._order: dict[str, int] = {}
        self._live: dict[str, Live] = {}
        self._settled: dict[str, Settled] = {}

    def ask(
        self,
        question: str,
        *,
        options: Sequence[str] | None = None,
        title: str | None = None,
        weight: float = 1.0,
        opened_at: Moment | None = None,
        scheduled_close_at: Moment | None = None,
        expected_at: Moment | None = None,
    ) -> None:
        """Declare a question. A plain one needs no declaring: its first forecast does that.

        The times form the calendar, from which overlapping questions get equal stakes. `expected_at` is the
        expected resolution, by default the scheduled close. `weight`, from 0 to 1, scales the stakes.
        """
        if checked_name(question, "question") in self._order:
            raise InputError(f"{question!r} has been asked already. Give each question its own name.")
        if not (isinstance(weight, Real) and 0 <= weight <= 1):
            raise InputError(f"The weight of {question!r} is {weight!r}. Give a number from 0 to 1.")
        could_average = None not in (opened_at, scheduled_close_at) and self.settings.learner_type.over_time
        over_time = could_average if self.over_time is None else self.over_time
        if could_average and not over_time and self._timing == "auto":
            raise InputError(
                f"{question!r} could be scored over time, but earlier questions could not. Give every question "
                'opened_at and scheduled_close_at, or make the tournament with timing="final".'
            )
        window = checked_window(question, over_time, opened_at, scheduled_close_at, expected_at)
        self._add(Live(question, checked_options(question, options), title, float(weight), window))
        self.over_time = over_time
        self._agenda.schedule(self._live[question], self._order[question])

    def forecast(self, question: str, forecaster: str, probability: Forecast, *, time: Moment | None = None) -> None:
        """Give or revise a forecast: the chance of YES, or {option: chance}."""
        live = self._asked(question, probability)
        self._take(live, {forecaster: live.checked_one(forecaster, probability)}, time)

    def forecasts(self, question: str, probabilities: Mapping[str, Forecast], *, time: Moment | None = None) -> None:
        """`forecast` for many forecasters at once. If one is refused, none is taken."""
        live = self._asked(question, next(iter(probabilities.values()), None))
        self._take(live, live.checked(probabilities), time)

    def withdraw(self, question: str, forecaster: str, *, time: Moment | None = None) -> None:
        """Take a forecast back. Over time, it still counts for as long as it stood."""
        live = self._unsettled(question)
        if forecaster not in live.standing:
            raise InputError(f"{forecaster!r} has no forecast on {question!r} to withdraw.")
        now = self._while_open(live, time)
        last = live.standing.pop(forecaster)
        if self.over_time:
            live.withdrawn[forecaster] = last
            live.revisions.append((forecaster, now, None))

    def close(self, *questions: str, time: Moment | None = None) -> None:
        """Fix the consensus and the stakes. Questions that close at one instant belong in one call."""
        closing = [self._unsettled(question) for question in dict.fromkeys(questions)]
        self._close_at(self._now(time), closing, ())

    def resolve(
        self,
        question: str | Mapping[str, object],
        outcome: object = None,
        *,
        time: Moment | None = None,
        published: float | Mapping[str, float] | None = None,
    ) -> None:
        """Pay out, closing the question first if it is open. Give {question: outcome} for several at one instant.

        Under `drift`, `published` is the chance of YES that was made public, by default the consensus.
        """
        outcomes = {question: outcome} if type(question) is str or not isinstance(question, Mapping) else question
        lives = list(map(self._unsettled, outcomes))
        shown = [checked_published(live, published) for live in lives]
        self._settle(lives, [live.outcome_number(outcomes[live.name]) for live in lives], shown, time)

    def annul(self, *questions: str, time: Moment | None = None) -> None:
        """Void questions and refund their stakes."""
        lives = [self._unsettled(question) for question in dict.fromkeys(questions)]
        self._settle(lives, [ANNULLED] * len(lives), [math.nan] * len(lives), time)

    def advance(self, time: Moment) -> None:
        """Close every question whose scheduled close has come. Any call with a later `time` does this too."""
        self._close_at(self._now(time), [], ())

    def consensus(self, question: str) -> Consensus:
        """The chance of YES, {option: chance}, or None with no forecast. It is fixed at the close."""
        row = self._settled.get(question) or self._row(self._unsettled(question))
        return as_consensus(row.consensus, row.options)

    @property
    def weights(self) -> dict[str, float]:
        """Each forecaster's share, summing to 1."""
        forecasters, weights, _ = self._standings()
        return dict(zip(forecasters, weights.tolist(), strict=True))

    @property
    def leaderboard(self) -> "pl.DataFrame":
        from truthcast.contest.leaderboard import leaderboard

        return leaderboard(*self._standings(), bool(self.over_time))

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the standings must know."""
        caveats = self.settings.caveats() + self._book.mechanism.learner.caveats()
        return caveats + self._agenda.caveats(bool(self.over_time))

    def result(self) -> Result:
        """Everything so far, in the form that `run` returns."""
        rows = [self._settled.get(name) or self._row(self._live[name]) for name in self._order]
        asked = Asked(
            names=list(self._order),
            widths=np.array([len(row.consensus) for row in rows], np.int64),
            options={number: row.options for number, row in enumerate(rows) if row.options},
            outcomes=np.array([row.outcome for row in rows], np.int64),
            consensus=np.array([chance for row in rows for chance in row.consensus]),
            losses=np.array([row.loss for row in rows]),
            titles=[row.title for row in rows] if any(row.title for row in rows) else None,
        )
        return Result(*self._standings(), asked, self.settings, bool(self.over_time), self.notes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole state. An interrupted save leaves the earlier file as it was."""
        from truthcast.contest.stream.saving import save

        save(self, path)

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, learner: type[Learner] | None = None, rule: Rule | LossFunction | None = None
    ) -> Self:
        """Resume. A saved file holds no code, so pass your own learner or rule again."""
        from truthcast.contest.stream.saving import load

        return load(cls, path, learner, rule)

    def _add(self, live: Live) -> None:
        self._order[live.name] = len(self._order)
        self._live[live.name] = live

    def _unsettled(self, question: str) -> Live:
        if question not in self._live:
            state = "has been settled already" if question in self._settled else "has not been asked"
            raise InputError(f"The question {question!r} {state}.")
        return self._live[question]

    def _asked(self, question: str, forecast: object) -> Live:
        """The question, or a draft of it that `_take` adds once the forecast is accepted."""
        if question in self._order:
            return self._unsettled(question)
        checked_window(checked_name(question, "question"), bool(self.over_time), None, None, None)
        return Live(question, checked_options(question, list(forecast)) if isinstance(forecast, Mapping) else None)

    def _take(self, live: Live, forecasts: Mapping[str, Any], time: Moment | None) -> None:
        codes = self._book.codes
        strangers = () if forecasts.keys() <= codes.keys() else forecasts.keys() - codes.keys()
        newcomers = sorted(checked_name(forecaster, "forecaster") for forecaster in strangers)
        now = self._while_open(live, time)
        if newcomers:  # numbered by the next reader, the order of sums would depend on when someone looked
            self._book.codes_of(newcomers)
        if live.name not in self._live:
            self._add(live)
            self.over_time = False
        live.standing.update(forecasts)
        if self.over_time:
            for forecaster, forecast in forecasts.items():
                live.withdrawn.pop(forecaster, None)
                live.revisions.append((forecaster, now, forecast))
                if forecaster not in live.stakes:
                    self._book.enter(live, forecaster, self._agenda.enter(live))

    def _now(self, time: Moment | None) -> int:
        if time is None:
            if self.over_time:
                raise InputError("Scoring over time needs the time of every event. Pass time=.")
            return self._agenda.clock
        now = microseconds(time)
        if now < self._agenda.clock:
            raise InputError(f"The time {time} is before an earlier event's. Feed events in time order.")
        return now

    def _while_open(self, live: Live, time: Moment | None) -> int:
        now = self._now(time)
        if live.closed or (live.window and now > live.window.scheduled):
            raise InputError(f"The question {live.name!r} has closed, so its forecasts can no longer change.")
        if self.over_time and live.window and now < live.window.staked:
            raise InputError(f"The question {live.name!r} has not opened yet.")
        self._move_to(now)
        return now

    def _move_to(self, now: int) -> None:
        """Close what fell due before now. Forecasts made at the instant of a close still count."""
        for time, due in self._agenda.take_due(now - 1, self._live).items():
            self._close(time, due, ())
        self._agenda.clock = now

    def _close_at(self, now: int, closing: list[Live], resolving: Sequence[Live]) -> None:
        self._move_to(now)
        if due := self._agenda.take_due(now, self._live):
            closing = list(dict.fromkeys(due[now] + closing))
        self._close(now, closing, resolving)

    def _close(self, now: int, closing: list[Live], resolving: Sequence[Live]) -> None:
        still_open = [live for live in closing if not live.closed]
        self._book.close(self._agenda.close(now, still_open, bool(self.over_time)), resolving)

    def _settle(self, lives: list[Live], outcomes: list[int], published: list[float], time: Moment | None) -> None:
        self._close_at(self._now(time), lives, lives)
        for live, outcome, shown in zip(lives, outcomes, published, strict=True):
            self._settled[live.name] = self._row(live, outcome, self._book.settle(live, outcome, shown))
            self._agenda.settle(live)
            del self._live[live.name]
        if lives:
            self._book.rest()

    def _row(self, live: Live, outcome: int = UNRESOLVED, loss: float = math.nan) -> Settled:
        return Settled(live.options, live.title, self._book.consensus(live).tolist(), outcome, loss)

    def _standings(self) -> tuple[list[str], Floats, Floats]:
        """Those who have staked or have a forecast standing, with their shares and totals."""
        book = self._book
        unstaked = [live.standing for live in self._live.values() if not live.closed and not live.stakes]
        listed = book.codes_of(sorted(set().union(*unstaked)))
        totals = book.mechanism.records.totals
        kept = np.union1d(np.flatnonzero(totals[SEEN]), listed).astype(np.uint32)
        names = list(book.codes)
        return [names[code] for code in kept.tolist()], shares(book.mechanism, kept), totals[:, kept]
