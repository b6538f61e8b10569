"""The range on which a number is scored: the one that was declared, or else one taken from the crowd."""

import math
from typing import Self

from truthcast._runtime.arrays import Floats
from truthcast._runtime.compiled import Stateless, kernel
from truthcast.questions.question import Question

FROM_CROWD = 2
SOURCES = {FROM_CROWD: "the crowd's forecasts"}


class Ranges(Stateless):
    @classmethod
    def start(cls) -> Self:
        return cls()

    def grown(self, series: int) -> Self:
        return self

    @kernel
    def fix(self, question: Question, scratch: Floats) -> None:
        """Fill in `question.range`, from the standing forecasts alone. Changes no state."""
        low, high = question.shape.low, question.shape.high
        if math.isnan(low):
            question.range["source"] = FROM_CROWD
            low = high = question.forecasts[0] if question.standing else 0.0
            for cell in range(question.standing * question.width):
                low, high = min(low, question.forecasts[cell]), max(high, question.forecasts[cell])
        question.range["low"], question.range["high"] = low, high

    @kernel
    def learn(self, question: Question, outcome: float) -> None:
        """Learn from a number that has resolved."""

    @kernel
    def end_instant(self) -> None:
        """Called after every instant."""
