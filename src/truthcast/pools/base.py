"""What every pool is."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.questions.question import Question


class _PoolFields(NamedTuple):
    state: Floats


class Pool(_PoolFields):
    """Turns forecasts and their published weights into a consensus. It never changes the weights."""

    name: ClassVar[str]
    features: ClassVar[int] = 0
    """How many numbers it remembers for each option, from a question's close to its resolution."""
    draws: ClassVar[bool] = False
    """Whether it reads `question.drawn`."""

    @classmethod
    def start(cls) -> Self:
        return cls(np.zeros(0))

    def for_numbers(self) -> "Pool":
        """A fresh pool that does the same job for numbers and dates."""
        return self.start()

    def grown(self, series: int) -> Self:
        """A pool for numbers, with room for at least this many series."""
        return self

    def predict(self, question: Question, weights: Floats, together: int, scratch: Floats) -> None:
        """Fill in `question.consensus` from the first `len(weights)` seats, leaving the state alone.

        `together` counts the questions that close at this instant.
        """
        raise NotImplementedError

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        """Note that a closed question must wait (`sign` 1), or is about to be resolved or annulled (−1)."""

    @kernel
    def learn(self, question: Question, outcome: Any) -> None:
        """Learn from a question that has resolved."""

    @kernel
    def end_instant(self) -> None:
        """Called after every instant."""
