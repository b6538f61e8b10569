"""What every pool is."""

from typing import Any, ClassVar, Self

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.questions.question import Question
from truthcast.scoring.guarantees import Guarantee


class Pool:
    """Turns forecasts and their published weights into a consensus. It never changes the weights.

    A pool is also a named tuple, whose fields are all that it has learned.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    guarantee: ClassVar[Guarantee]
    """Its `truthful` says that the pool leaves the learner's incentives as they are."""
    features: ClassVar[int] = 0
    """How many numbers it remembers for each option or level, from a question's close to its resolution."""
    draws: ClassVar[bool] = False
    """Whether it reads `question.drawn`."""

    @classmethod
    def start(cls) -> Self:
        return cls()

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
