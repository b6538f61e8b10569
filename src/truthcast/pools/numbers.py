"""What a contest keeps for its numbers and dates: their ranges, and the pool that combines their quantiles."""

from typing import NamedTuple, Self

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Stateless, kernel
from truthcast.pools.base import Pool
from truthcast.pools.ranges import Ranges
from truthcast.questions.question import Question


class Numbers(NamedTuple):
    """Ranges are kept apart from the pool, so that weights do not depend on which pool is chosen."""

    ranges: Ranges
    pool: Pool

    @classmethod
    def start(cls, for_chances: Pool) -> Self:
        return cls(Ranges.start(), for_chances.for_numbers())

    @property
    def features(self) -> int:
        return self.pool.features

    def grown(self, series: int) -> Self:
        """With room for at least this many series."""
        return self._replace(ranges=self.ranges.grown(series), pool=self.pool.grown(series))

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        self.ranges.fix(question, scratch)
        if len(weights):
            self.pool.predict(question, weights, together, scratch)

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        self.pool.hold(question, sign)

    @kernel
    def learn(self, question: Question, outcome: float) -> None:
        self.pool.learn(question, outcome)
        self.ranges.learn(question, outcome)

    @kernel
    def end_instant(self) -> None:
        self.pool.end_instant()
        self.ranges.end_instant()


class NoNumbers(Stateless):
    """Stands in for `Numbers` in a contest that has none, so that nothing is compiled for them."""

    features = 0

    @kernel
    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None: ...

    @kernel
    def hold(self, question: Question, sign: float) -> None: ...

    @kernel
    def learn(self, question: Question, outcome: float) -> None: ...

    @kernel
    def end_instant(self) -> None: ...
