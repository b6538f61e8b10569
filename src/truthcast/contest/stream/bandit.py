"""A stream in which only one forecaster is asked each question."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from truthcast.contest.stream.questions import UnsettledQuestion, checked_name, in_seat_order
from truthcast.contest.stream.tournament import Tournament
from truthcast.engine import defaults
from truthcast.errors import InputError
from truthcast.learners.base import Learner
from truthcast.questions.panel import Label
from truthcast.scoring.rules import LossFunction, Rule

if TYPE_CHECKING:
    import polars as pl

NO_SCORES = "A bandit hears one forecaster on each question, which is too little to score, so it ranks by weight."


class Bandit:
    """Chooses whom to ask, and learns from that one forecast. The weights are those that `run` would give.

    Each `draw` is followed by its `forecast`, or by `decline` if none comes. Questions may resolve in any order.
    The settings are those of `Tournament`.

    >>> desk = Bandit(seed=1)
    >>> desk.draw("rain", ["ann", "bob"])
    'bob'
    >>> desk.forecast("rain", 0.2)
    >>> desk.resolve("rain", "yes")
    >>> {name: round(weight, 2) for name, weight in desk.weights.items()}
    {'ann': 0.58, 'bob': 0.42}
    """

    _asking: UnsettledQuestion | None
    """The question that has been drawn for, and has no forecast yet."""

    def __init__(
        self,
        *,
        learner: str | type[Learner] = "lb-prod",
        rate: str | float | None = None,
        rule: str | Rule | LossFunction = defaults.RULE,
        seed: int = 0,
        horizon: tuple[int, int] | None = None,
    ) -> None:
        contest = Tournament(learner=learner, rate=rate, rule=rule, seed=seed, horizon=horizon)
        self._adopt(contest)

    def draw(self, question: Label, forecasters: Sequence[Label], *, options: Sequence[str] | None = None) -> Label:
        """Declare a question, and name the one to ask among the forecasters who could answer it."""
        self._refuse_while_asking()
        if isinstance(forecasters, str) or not len(forecasters):
            raise InputError(f"The forecasters for {question!r} are {forecasters!r}. Give a list of one or more names.")
        names = [checked_name(name, "forecaster") for name in forecasters]
        self._contest.ask(question, options=options)
        stream = self._contest._stream
        asked = self._asking = stream.unsettled[question]
        # A stream seats only those with a forecast. No draw reads these blanks, and `forecast` replaces them.
        width = asked.kind.width
        self._contest.forecasts(question, dict.fromkeys(names, [1 / width] * width if options else 0.5))
        _, seat, _, _ = stream.engine.preview(asked).drawn
        return in_seat_order(asked.standing)[int(seat)]

    def forecast(self, question: Label, probability: Any) -> None:
        """Give the forecast of the one who was drawn: the chance of YES, or {option: chance}."""
        asked = self._waiting(question)
        checked = asked.checked_one("The drawn forecaster", probability)
        self._contest.forecasts(question, dict.fromkeys(asked.standing, checked))  # only one of them is read
        self._contest.close(question)
        self._asking = None

    def decline(self, question: Label) -> None:
        """The one who was drawn gave no forecast. They are charged the worst loss now, and the question is over."""
        asked = self._waiting(question)
        self._contest.close(question)
        self._contest._stream.engine.forfeit(asked)
        self.annul(question)

    def resolve(self, question: Label, outcome: object) -> None:
        self._refuse_while_asking()
        self._contest.resolve(question, outcome)

    def annul(self, question: Label) -> None:
        """Void a question. For silence use `decline`, or never answering would pay."""
        if self._asking is None or self._asking.name != question:
            self._refuse_while_asking()
        self._contest.annul(question)
        self._asking = None

    @property
    def weights(self) -> dict[Label, float]:
        """Each forecaster's chance of being asked next, if all could answer."""
        return self._contest.weights

    @property
    def leaderboard(self) -> "pl.DataFrame":
        """Ranked by weight, since a bandit hears too little to score anyone."""
        return self._contest.leaderboard.select("rank", "forecaster", "weight")

    def save(self, path: str | PathLike[str]) -> None:
        self._contest.save(path)

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, learner: type[Learner] | None = None, rule: Rule | LossFunction | None = None
    ) -> Self:
        """Resume. A saved file holds no code, so pass your own learner or rule again."""
        bandit = cls.__new__(cls)
        bandit._adopt(Tournament.load(path, learner=learner, rule=rule))
        return bandit

    def _adopt(self, contest: Tournament) -> None:
        if not (learner := contest.settings.learner_type).bandit:
            raise InputError(f"{learner.name} needs everyone's forecast. Use lb-prod, wsu-ux or exp3, or a Tournament.")
        self._contest = contest
        self._asking = next((asked for asked in contest._stream.unsettled.values() if asked.is_open), None)
        contest._stream.why_no_scores = NO_SCORES

    def _waiting(self, question: Label) -> UnsettledQuestion:
        if self._asking is None or self._asking.name != question:
            raise InputError(f"{question!r} is not waiting for a forecast. Give one forecast after each draw.")
        return self._asking

    def _refuse_while_asking(self) -> None:
        """Anything else that happened between a draw and its forecast could change who was drawn."""
        if self._asking is not None:
            raise InputError(f"{self._asking.name!r} is waiting for its forecast. Give that first, or decline it.")
