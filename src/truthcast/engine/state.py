"""Everything that a contest has learned so far."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, ParamSpec, Self, TypeVar

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Loop, is_kernel_type
from truthcast._runtime.state import aligned_rows, copied
from truthcast.engine.records import EVERY_QUESTION, Records
from truthcast.learners.base import Learner
from truthcast.pools.base import Pool
from truthcast.pools.numbers import NoNumbers, Numbers
from truthcast.scoring.rules import Rule

P = ParamSpec("P")
R = TypeVar("R")


class EngineState(NamedTuple):
    learner: Learner
    pool: Pool
    """For questions whose forecasts are chances."""
    numbers: Numbers | NoNumbers
    rule: Rule
    drift: float
    records: Records

    def copy(self) -> Self:
        """An independent copy, from which the contest can take another course."""
        learner, pool, numbers, records = map(copied, (self.learner, self.pool, self.numbers, self.records))
        return type(self)._make((learner, pool, numbers, self.rule, self.drift, records))

    def grown(self, forecasters: int) -> Self:
        return self._replace(learner=self.learner.grown(forecasters), records=self.records.grown(forecasters))

    def with_series(self, series: int) -> Self:
        """Ready for numbers, with room for this many series of them."""
        numbers = self.numbers if isinstance(self.numbers, Numbers) else Numbers.start(self.pool)
        return self._replace(numbers=numbers.grown(series))

    def side_by_side(self) -> Self:
        """Laid out with each forecaster's numbers in one cache line, which suits questions that few answer."""
        return self._laid_out(lambda arrays, length: aligned_rows(1, length * arrays).reshape(length, arrays).T)

    def row_by_row(self) -> Self:
        """Laid out for vector instructions, which suits questions that everyone answers."""
        return self._laid_out(aligned_rows)

    def _laid_out(self, room_for: Callable[[int, int], Floats]) -> Self:
        if not self.compiles:
            return self
        learned = {name: getattr(self.learner, name) for name in self.learner.per_forecaster}
        recorded = {name: getattr(self.records, name) for name in EVERY_QUESTION}
        rows = iter(room_for(len(learned) + len(recorded), len(self.records.answered)))
        for arrays in (learned, recorded):
            for name, values in arrays.items():
                arrays[name] = next(rows)
                arrays[name][:] = values
        return self._replace(learner=self.learner.with_fields(learned), records=self.records._replace(**recorded))

    @property
    def compiles(self) -> bool:
        """Whether no part is plain Python."""
        return is_kernel_type(type(self.learner)) and is_kernel_type(type(self.rule))

    def runner(self, loop: Loop[P, R], steps: int, layout: object = None) -> Callable[P, R]:
        """`loop`, compiled if that is possible and pays."""
        if not self.compiles:
            return loop.interpreted
        return loop.sized(steps, self.variant(layout), self.bulk)

    @property
    def bulk(self) -> float:
        """How many times as long the engine takes to compile for this state as for one without numbers."""
        return 1.7 if isinstance(self.numbers, Numbers) else 1.0

    def variant(self, layout: object) -> object:
        """What a loop is compiled for. `layout` stands for the types of its other arguments."""
        return type(self), type(self.learner), type(self.pool), type(self.numbers), type(self.rule), layout


class DriftlessState(EngineState):
    """For when nothing is corrected for drift, so that nothing is compiled for it."""

    fixed_fields: ClassVar = {"drift": 0.0}
