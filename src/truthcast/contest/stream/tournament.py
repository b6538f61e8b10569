"""The streaming interface, keyed by name."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from truthcast.contest.result import Result
from truthcast.contest.stream import events, saving, standings
from truthcast.contest.stream.engine import StreamEngine
from truthcast.contest.stream.questions import (
    SettledQuestion,
    UnsettledQuestion,
    checked_name,
    checked_window,
)
from truthcast.contest.stream.state import StreamState
from truthcast.engine import defaults
from truthcast.engine.settings import Settings
from truthcast.errors import InputError, choose
from truthcast.learners.base import Horizon, Learner
from truthcast.questions.kinds import Kind, kind_of
from truthcast.questions.kinds.base import labelled
from truthcast.questions.losses import NUMBERS
from truthcast.questions.panel import UNRESOLVED, Label
from truthcast.questions.times import NEVER, Moment
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    import polars as pl


class Tournament:
    """A contest that you feed as it happens. It gives the same results as `run`, whose settings it shares.

    Calls that share a `time` are one instant. A call without a time is an instant of its own.

    Args:
        timing: "auto" scores over time if the first question has `opened_at` and `scheduled_close_at`.
        horizon: (questions, forecasters), for rates that are tuned to the contest's size.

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
        rank_by: str = "score",
    ) -> None:
        settings = Settings(learner, rate, rule, pool, drift, seed)
        over_time = choose("timing", timing, {"auto": None, "final": False, "average": True})
        if over_time:
            settings.check_over_time()
        size = None if horizon is None else Horizon(*map(int, horizon))
        self._stream = StreamState(StreamEngine(settings, settings.start(size)), size, timing, over_time, rank_by)
        if rank_by != "score":
            standings.check_rank_by(self._stream)

    @property
    def settings(self) -> Settings:
        return self._stream.engine.settings

    @property
    def over_time(self) -> bool | None:
        return self._stream.over_time

    def ask(
        self,
        question: Label,
        *,
        options: Sequence[str] | None = None,
        ordered: bool = False,
        levels: Sequence[float] | None = None,
        low: Any = None,
        high: Any = None,
        log: bool = False,
        date: bool = False,
        kind: Kind | str | None = None,
        title: str | None = None,
        weight: float = 1.0,
        group: str | None = None,
        series: str | None = None,
        decision: str | None = None,
        opened_at: Moment | None = None,
        scheduled_close_at: Moment | None = None,
        expected_at: Moment | None = None,
    ) -> None:
        """Declare a question. A yes/no or multiple-choice one needs no declaring: its first forecast does that.

        Args:
            options: For multiple choice. With `ordered`, they run from lowest to highest.
            levels: For a number, the quantiles to ask for. `kind="number"` or a range alone asks for one guess.
            low: With `high`, the range in which a number is expected. `log` measures misses on ln(1 + value).
            date: Whether the number is a date.
            weight: How much it counts, from 0 to 1.
            group: Related questions share a group, which counts as one question.
            series: Numbers about one quantity share a series, from which the consensus learns.
            decision: The questions that ask what each possible action would lead to share one. See `decide`.
            expected_at: When the outcome is expected. It affects no result.
        """
        stream, name = self._stream, checked_name(question, "question")
        if name in stream.questions:
            raise InputError(f"{name!r} has been asked already. Give each question its own name.")
        if not (isinstance(weight, Real) and 0 <= weight <= 1):
            raise InputError(f"The weight of {name!r} is {weight!r}. Give a number from 0 to 1.")
        over_time = events.timing_with(stream, name, None not in (opened_at, scheduled_close_at))
        window = checked_window(name, over_time, opened_at, scheduled_close_at, expected_at)
        kind = kind_of(
            options=options, ordered=ordered, levels=levels, low=low, high=high, log=log, date=date, name=kind
        )
        group, series, decision = (None if label is None else str(label) for label in (group, series, decision))
        asked = UnsettledQuestion(name, kind, title, float(weight), *window, group=group, decision=decision)
        stream.related.add(asked)
        if series is not None:
            asked.series = stream.series.setdefault(series, len(stream.series))
        stream.add(asked)
        stream.over_time = over_time

    def forecast(self, question: Label, forecaster: Label, probability: Any, *, time: Moment | None = None) -> None:
        """Give or revise a forecast: the chance of YES, {option: chance}, {level: value} or one guess."""
        asked = events.asked_or_draft(self._stream, question, probability)
        events.take(self._stream, asked, {forecaster: asked.checked_one(forecaster, probability)}, time)

    def forecasts(self, question: Label, probabilities: Any, *, time: Moment | None = None) -> None:
        """`forecast` for many at once, from {forecaster: forecast} or a pandas row. If one is refused, none is taken.

        In a pandas row or a list, NaN is a skip. A list's forecasters are named by their positions.
        """
        if not isinstance(probabilities, (dict, Mapping)):
            probabilities = _by_forecaster(probabilities)
        asked = events.asked_or_draft(self._stream, question, next(iter(probabilities.values()), None))
        events.take(self._stream, asked, asked.checked(probabilities), time)

    def withdraw(self, question: Label, forecaster: Label, *, time: Moment | None = None) -> None:
        """Take a forecast back. Over time, it still counts for as long as it stood."""
        asked = events.unsettled(self._stream, question)
        if forecaster not in asked.standing:
            raise InputError(f"{forecaster!r} has no forecast on {question!r} to withdraw.")
        now = events.time_while_open(self._stream, asked, time)
        del asked.standing[forecaster]
        asked.times.pop(forecaster, None)
        if self.over_time:
            asked.revisions.append((forecaster, now, None))

    def close(self, *questions: Label, time: Moment | None = None) -> None:
        """Take no more forecasts, and fix the consensus."""
        stream = self._stream
        closing = [events.unsettled(stream, name) for name in questions]
        events.happen(stream, events.time_of(stream, time), time, closing, [])

    def resolve(
        self,
        question: Label | Mapping[Label, object],
        outcome: object = None,
        *,
        time: Moment | None = None,
        published: float | Mapping[Any, float] | None = None,
    ) -> None:
        """Score a question, closing it first if it is open. Give {question: outcome} for several at one instant.

        Under `drift`, `published` is the chance of YES that was made public, by default the consensus.
        """
        outcomes = labelled(question) if hasattr(question, "items") else {question: outcome}
        stream, checked, settling = self._stream, [], []
        for name, given in outcomes.items():
            asked = events.unsettled(stream, name)
            stream.related.check_resolvable(asked)
            happened = asked.kind.read_outcome(given, f"The outcome of {name!r}")
            checked.append((asked, happened, asked.checked_published(published)))
        now = events.time_of(stream, time)
        for asked, happened, asked.published in checked:
            asked.outcome, asked.observed = (0, happened) if asked.kind.form == NUMBERS else (int(happened), math.nan)
            asked.importance = stream.related.resolve(asked)
            stream.closed_by_outcome += bool(asked.times) and asked.closed == NEVER and now < asked.scheduled
            settling.append(asked)
        events.happen(stream, now, time, (), settling)

    def annul(self, *questions: Label, time: Moment | None = None) -> None:
        """Void questions, so that they affect nobody's score or weight."""
        events.annul(self._stream, [events.unsettled(self._stream, name) for name in questions], [], time)

    def decide(self, taken: Label, chances: Mapping[Any, float] | None, *, time: Moment | None = None) -> None:
        """Record a decision's action: close the branch `taken`, which can then resolve, and annul the others.

        `chances` gives the chance that each branch's action had of being taken. Give None only if the forecasts
        could not affect the choice, because nobody who made it had seen them.
        """
        stream, branch = self._stream, events.unsettled(self._stream, taken)
        multiplier, decision = stream.related.multiplier(branch, chances), str(branch.decision)
        others = [stream.unsettled.get(name) for name in stream.related.branches[decision] if name != branch.name]
        events.annul(stream, [other for other in others if other and other.outcome == UNRESOLVED], [branch], time)
        stream.related.multipliers[decision] = multiplier

    def advance(self, time: Moment) -> None:
        """Close every question whose scheduled close has come. Any call with a later `time` does this too."""
        self._stream.move_to(events.time_of(self._stream, time))
        for question in self._stream.closing:
            question.is_open = False

    def consensus(self, question: Label) -> Any:
        """In the form of a forecast, or None while there is no forecast. It is fixed at the close."""
        row = self._stream.questions.get(question) or events.unsettled(self._stream, question)
        values = row.scored.consensus if isinstance(row, SettledQuestion) else self._stream.consensus(row)
        return None if math.isnan(values[0]) else row.kind.plain_forecast(values)

    @property
    def weights(self) -> dict[Label, float]:
        """Each forecaster's share, summing to 1."""
        forecasters, weights, _ = standings.of_forecasters(self._stream)
        return dict(zip(forecasters, weights.tolist(), strict=True))

    @property
    def leaderboard(self) -> "pl.DataFrame":
        return standings.leaderboard_of(self._stream)

    @property
    def resolved_early(self) -> int:
        """How many questions have resolved whose scheduled close is still to come."""
        return len(self._stream.early)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the standings must know."""
        return standings.notes_of(self._stream)

    def result(self) -> Result:
        """Everything so far, in the form that `run` returns."""
        return standings.result_of(self._stream)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole state. An interrupted save leaves the earlier file as it was."""
        saving.save(self._stream, path)

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, learner: type[Learner] | None = None, rule: Rule | LossFunction | None = None
    ) -> Self:
        """Resume. A saved file holds no code, so pass your own learner or rule again."""
        tournament = cls.__new__(cls)
        tournament._stream = saving.load(path, learner, rule)
        return tournament


def _by_forecaster(row: Any) -> dict[Label, Any]:
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise InputError(f"The forecasts are {row!r}. Give {{forecaster: forecast}}, a pandas row or a list.")
    if hasattr(row, "iterrows") and hasattr(row, "dropna"):  # a frame with a row for each forecaster
        return dict(row.dropna(how="all").iterrows())
    pairs = row.dropna().items() if hasattr(row, "dropna") else enumerate(row)
    return {name: value for name, value in pairs if not (isinstance(value, Real) and math.isnan(value))}
