"""Arrays on which a stream sets out an instant's questions, as the engine would find them in a file's panel.

They are made with room to spare and used again, since making them takes far longer than playing a question.
"""

import math
import struct
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from truthcast._runtime.arrays import Codes, Ints
from truthcast._runtime.compiled import viewed
from truthcast.contest.stream.questions import Scored, UnsettledQuestion, in_seat_order
from truthcast.engine.records import Journal
from truthcast.engine.schedule import Instants, Schedule
from truthcast.engine.state import EngineState
from truthcast.engine.steps import Workspace
from truthcast.engine.table import QuestionTable
from truthcast.questions.kinds import Kind
from truthcast.questions.losses import NUMBERS, Shapes, YesNoShapes
from truthcast.questions.panel import History, Label
from truthcast.questions.question import DRAWN, RANGE, ForecasterSubset, option_labels


class StageRoom(NamedTuple):
    """What a stage must have room for. Each count is a total over the instant's questions."""

    questions: int = 0
    forecasts: int = 0
    values: int = 0
    columns: int = 0
    """The values in a consensus."""
    other_kinds: bool = False
    """Than yes/no."""
    times: bool = False
    history: bool = False

    def grown_for(self, needs: "StageRoom") -> "StageRoom":
        """A count that is too small is doubled, so that a stage is seldom made again."""
        larger = (need if isinstance(need, bool) else 2 * need for need in needs)
        return StageRoom._make(
            have if need <= have else more for have, need, more in zip(self, needs, larger, strict=True)
        )


class Seating:
    """A question's forecasters in the order of their seats. It serves again while the same crowd answers."""

    def __init__(self, names: Sequence[Label], codes: Mapping[Label, int]) -> None:
        self.names = names
        self.in_order = itemgetter(*names) if len(names) > 1 else lambda values: [values[name] for name in names]
        self.codes: Codes = np.array(self.in_order(codes), np.uint32)


class Stage:
    def __init__(self, state: EngineState, room: StageRoom) -> None:
        count, per_column = room.questions, max(state.pool.features, state.numbers.features)
        columns = _ints(count + 1)
        shapes = (Shapes if room.other_kinds else YesNoShapes)(
            codes=np.arange(count), forms=_ints(count), widths=_ints(count), level_starts=columns,
            levels=np.zeros(room.columns), lows=np.zeros(count), highs=np.zeros(count), logs=_ints(count),
        )  # fmt: skip
        self.table = QuestionTable(
            who=ForecasterSubset(_codes(room.forecasts)), starts=_ints(count + 1), cells=_ints(count + 1),
            forecasts=np.zeros(room.values), times=_ints(room.forecasts * room.times), standing=_ints(count),
            shapes=shapes, outcomes=_ints(count), happened=np.zeros(count), importance=np.zeros(count),
            series=_ints(count), published=np.zeros(count), labels=_ints(room.columns), columns=columns,
            consensus=np.zeros(room.columns), losses=np.zeros(count), stakes=np.zeros(room.forecasts),
            features=np.zeros(room.columns * per_column), features_per_column=per_column, takes_turns=False,
            drawn=np.zeros(count, DRAWN), ranges=np.zeros(count, RANGE),
        )  # fmt: skip
        history = History(
            starts=_ints(count + 1), cells=_ints(count + 1), seats=_codes(room.forecasts),
            times=_ints(room.forecasts), forecasts=np.zeros(room.values), opened=_ints(count), scheduled=_ints(count),
            ended=_ints(count), standing=self.table.standing,
        ) if room.history else None  # fmt: skip
        schedule = Schedule(Instants(_ints(2), _codes(count)), Instants(_ints(2), _codes(count)), np.zeros(count, bool))
        self.room, self._draws = room, state.pool.draws
        self.arguments = self.table, history, schedule, Journal.blank(0), Workspace.blank(room.forecasts, room.columns)
        """For `PLAY`, after the state."""
        self.views = tuple(map(viewed, self.arguments))
        """The same memory, which Python reads and writes faster in this form."""
        self._table, self._history, self._schedule = self.views[:3]

    def schedule(self, number: int, closes: bool, settles: bool) -> None:
        """Add the next question to the instant. The first one starts it afresh."""
        closing, resolving, waits = self._schedule
        waits[number] = closes != settles
        for (starts, questions), happens in ((closing, closes), (resolving, settles)):
            count = starts[1] if number else 0
            questions[count], starts[1] = number, count + happens

    def put(self, number: int, question: UnsettledQuestion, seating: Seating, forecasts: Sequence[Any]) -> None:
        """Set out the next question, with a forecast for each seat."""
        table, kind, width = self._table, question.kind, question.kind.width
        first, cell, column = table.starts[number], table.cells[number], table.columns[number]
        table.starts[number + 1] = last = first + len(forecasts)
        table.cells[number + 1] = _write(table.forecasts, cell, forecasts, width)
        table.columns[number + 1] = column + width
        table.who.codes[first:last], table.standing[number] = seating.codes, len(question.standing)
        table.outcomes[number], table.series[number], table.losses[number] = question.outcome, question.series, math.nan
        table.happened[number] = question.observed if kind.form == NUMBERS else question.outcome
        table.importance[number], table.published[number] = question.importance, question.published
        if self.room.other_kinds:
            self._put_kind(number, kind)
        if self.room.times:
            self.table.times[first:last] = _times(question, seating)
        if question.at_close is not None:
            self._recall(number, question.at_close)

    def put_history(self, number: int, question: UnsettledQuestion | None, seating: Seating) -> None:
        """Set out its revisions, or none if it is not to be scored yet."""
        history = self._history
        first, cell = history.starts[number], history.cells[number]
        history.starts[number + 1], history.cells[number + 1] = first, cell
        if question is None:
            return
        width, seats = question.kind.width, {name: seat for seat, name in enumerate(seating.names)}
        ranks = {name: rank for rank, name in enumerate(in_seat_order(seats))}
        names, times, forecasts = zip(*sorted(question.revisions, key=lambda one: (one[1], ranks[one[0]])), strict=True)
        withdrawn = math.nan if width == 1 else [math.nan] * width
        history.starts[number + 1] = last = first + len(names)
        history.seats[first:last] = np.array([seats[name] for name in names], np.uint32)
        history.times[first:last] = np.array(times, np.int64)
        given = [withdrawn if forecast is None else forecast for forecast in forecasts]
        history.cells[number + 1] = _write(history.forecasts, cell, given, width)
        history.opened[number], history.scheduled[number] = question.opened, question.scheduled
        history.ended[number] = min(question.closed, question.scheduled)

    def read(self, number: int, kind: Kind, is_settled: bool) -> Scored:
        table = self._table
        first, last = table.columns[number], table.columns[number + 1]
        consensus = table.consensus[first:last].tolist()
        its_range = table.ranges[number].item() if kind.form == NUMBERS else ()
        if is_settled:
            return Scored(consensus, table.losses[number], its_range)
        features = table.features[first * table.features_per_column : last * table.features_per_column].tolist()
        return Scored(consensus, math.nan, its_range, table.drawn[number].item() if self._draws else (), features)

    def _put_kind(self, number: int, kind: Kind) -> None:
        shapes, shape, column = self._table.shapes, kind.shape(), self._table.columns[number]
        shapes.forms[number], shapes.widths[number], shapes.logs[number] = shape.form, shape.width, int(shape.log)
        shapes.lows[number], shapes.highs[number] = shape.low, shape.high
        shapes.levels[column : column + len(shape.levels)] = shape.levels
        if kind.options:
            self._table.labels[column : column + shape.width] = option_labels(kind.options)

    def _recall(self, number: int, at_close: Scored) -> None:
        table, column = self._table, self._table.columns[number]
        _write(table.consensus, column, at_close.consensus)
        _write(table.features, column * table.features_per_column, at_close.features or ())
        if at_close.range:
            table.ranges[number] = tuple(at_close.range)
        if at_close.drawn:
            table.drawn[number] = tuple(at_close.drawn)


def _codes(count: int) -> Codes:
    return np.zeros(count, np.uint32)


def _ints(count: int) -> Ints:
    return np.zeros(count, np.int64)


def _write(floats: memoryview, start: int, forecasts: Sequence[Any], width: int = 1) -> int:
    """Write the forecasts from `start` on, and return where they end. `struct` converts floats faster than NumPy."""
    values = forecasts if width == 1 else [value for forecast in forecasts for value in forecast]
    struct.pack_into(f"{len(values)}d", floats, start * floats.itemsize, *values)
    return start + len(values)


def _times(question: UnsettledQuestion, seating: Seating) -> Any:
    """When each seat's forecast was made, or a single time for all."""
    times = set(question.times.values())
    if len(times) < 2:
        return max(times, default=0)
    earliest = min(times)  # for any forecast made before the stream was given times
    return [question.times.get(name, earliest) for name in seating.names]
