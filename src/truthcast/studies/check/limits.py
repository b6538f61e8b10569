"""The cases in which weights and payouts are only nearly truthful, each as one example that can be measured."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from truthcast.questions.kinds import Number
from truthcast.studies.check.situations.base import Situation
from truthcast.studies.check.situations.entangled import Agreeing, LateNo
from truthcast.studies.check.situations.fixed_close import FixedClose, Other
from truthcast.studies.check.situations.unfolding import Ending, Unfolding
from truthcast.studies.check.worlds import Past, Revision


class HardCase(NamedTuple):
    """The example's numbers are defaults, in place of which a user may pin their own."""

    title: str
    """With room for the numbers of `forecasters` and `questions`."""
    build: Callable[[float, Sequence[float], int], Situation]
    belief: float
    rivals: Sequence[float]
    questions: int
    most_questions: int = 200
    results: tuple[str, ...] = ("score", "weight", "pay")
    of_a_number: bool = False
    over_time: bool = False

    def situation(self) -> Situation:
        return self.build(self.belief, self.rivals, self.questions)

    def described(self) -> str:
        return self.title.format(forecasters=1 + len(self.rivals), questions=self.questions)


def _ahead(belief: float, rivals: Sequence[float], questions: int) -> Situation:
    return FixedClose(belief, rivals, [Other([belief], rivals)] * (questions - 1))


def _grouped(belief: float, rivals: Sequence[float], questions: int) -> Situation:
    return Agreeing(belief, rivals, questions, grouped=True)


def _on_settling(belief: float, rivals: Sequence[float], questions: int) -> Situation:
    return LateNo(belief, rivals, questions, on_settling=True)


def _latecomers(belief: float, rivals: Sequence[float], questions: int) -> Situation:
    """YES comes on day 2 or never. Every other rival answers only after that, and so only if it has not come."""
    said = [Revision(0, who, report) for who, report in enumerate(rivals, 1) if who % 2]
    said += [Revision(3, who, 0.0) for who in range(1, len(rivals) + 1)]
    level = [Past([0.5] * (1 + len(rivals)), 1)] * (questions - 1)
    return Unfolding([Ending(2, belief, 1)], 0.0, said, past=level)


def _crowd_range(belief: float, rivals: Sequence[float], questions: int) -> Situation:
    return FixedClose(belief, rivals, kind=Number(), points=10)


_UNRELATED = "{questions} unrelated questions, {forecasters} people"
_AGREEING = "{questions} questions that always agree"
_CROWD = [0.5] * 19
LIMITS = {
    "duel": HardCase(_UNRELATED, _ahead, 0.8, [0.5], 3, most_questions=8),
    "field": HardCase(_UNRELATED, _ahead, 0.8, _CROWD, 3, most_questions=8),
    "pair": HardCase(_AGREEING, Agreeing, 0.7, _CROWD, 2),
    "related": HardCase(_AGREEING, Agreeing, 0.7, _CROWD, 5),
    "grouped": HardCase("The same {questions} in one group", _grouped, 0.7, _CROWD, 5),
    "late-no": HardCase("YES at once, NO {questions} questions later", LateNo, 0.3, _CROWD, 30),
    "on-settling": HardCase(
        "The same, valued as it resolves", _on_settling, 0.3, _CROWD, 30, results=("score", "weight")
    ),
    "latecomers": HardCase(
        "Half miss an early YES, in {questions} questions",
        _latecomers,
        0.3,
        _CROWD,
        10,
        results=("pay",),
        over_time=True,
    ),
    "crowd-range": HardCase(
        "A range taken from {forecasters} guesses",
        _crowd_range,
        70,
        [40, 50],
        1,
        most_questions=1,
        results=("score", "weight"),
        of_a_number=True,
    ),
}
