"""What every pool is."""

from typing import ClassVar, NamedTuple, Self

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import kernel
from truthcast.questions.question import Question


class _State(NamedTuple):
    state: Floats


class Pool(_State):
    """Turns forecasts and their published weights into a consensus. It never changes the weights."""

    name: ClassVar[str]
    features: ClassVar[int] = 0
    """How many numbers it remembers for each option, from a question's close to its resolution."""
    draws: ClassVar[bool] = False
    """Whether it reads `question.draw`."""

    @classmethod
    def start(cls) -> Self:
        return cls(np.zeros(0))

    def predict(self, question: Question, weights: Floats, together: int) -> None:
        """Fill in `question.consensus` from the first `len(weights)` seats, leaving the state alone.

        `together` counts the questions that close at this instant.
        """
        raise NotImplementedError

    @kernel
    def hold(self, question: Question, sign: float) -> None:
        """Note that a closed question must wait (`sign` 1), or is about to be resolved or annulled (−1)."""

    @kernel
    def learn(self, question: Question, outcome: int) -> None:
        """Learn from a question that has resolved."""

    @kernel
    def digest(self) -> None:
        """Finish an instant at which questions resolved."""
