"""A stream in which only one forecaster is asked each question."""

from collections.abc import Sequence
from os import PathLike
from typing import Self

from truthcast.contest.stream.questions import Forecast, Live, checked_name
from truthcast.contest.stream.tournament import Tournament
from truthcast.engine import defaults
from truthcast.errors import InputError
from truthcast.learners.base import Learner
from truthcast.scoring.rules import LossFunction, Rule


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

    _asking: Live | None
    """The question that has been drawn for, and has no forecast yet."""

    def __init__(
        self,
        *,
        learner: str | type[Learner] = "lb-prod",
        rate: str | float | None = None,
        rule: str | Rule | LossFunction = defaults.RULE,
        seed: int = 0,
        horizon: tuple[int, int] | None = None,
        overlap: int = 1,
    ) -> None:
        stream = Tournament(learner=learner, rate=rate, rule=rule, seed=seed, horizon=horizon, overlap=overlap)
        self._adopt(stream)

    def draw(self, question: str, forecasters: Sequence[str], *, options: Sequence[str] | None = None) -> str:
        """Declare a question, and name the one to ask among the forecasters who could answer it."""
        self._refuse_while_asking()
        if isinstance(forecasters, str) or not len(forecasters):
            raise InputError(f"The forecasters for {question!r} are {forecasters!r}. Give a list of one or more names.")
        names = [checked_name(name, "forecaster") for name in forecasters]
        self._stream.ask(question, options=options)
        live = self._asking = self._stream._live[question]
        # A stream seats only those with a forecast. No draw reads these blanks, and `forecast` replaces them.
        self._stream.forecasts(question, dict.fromkeys(names, [1 / live.width] * live.width if options else 0.5))
        return self._stream._book.followed(live)

    def forecast(self, question: str, probability: Forecast) -> None:
        """Give the forecast of the one who was drawn: the chance of YES, or {option: chance}."""
        live = self._waiting(question)
        checked = live.checked_one("The drawn forecaster", probability)
        self._stream.forecasts(question, dict.fromkeys(live.standing, checked))  # only one of them is read
        self._stream.close(question)
        self._asking = None

    def decline(self, question: str) -> None:
        """The one who was drawn gave no forecast. They are charged the worst loss now, and the question is over."""
        live = self._waiting(question)
        self._stream.close(question)
        self._stream._book.forfeit(live)
        self.annul(question)

    def resolve(self, question: str, outcome: object) -> None:
        self._refuse_while_asking()
        self._stream.resolve(question, outcome)

    def annul(self, question: str) -> None:
        """Void a question and refund its stakes. For silence use `decline`, or never answering would pay."""
        if self._asking is None or self._asking.name != question:
            self._refuse_while_asking()
        self._stream.annul(question)
        self._asking = None

    @property
    def weights(self) -> dict[str, float]:
        """Each forecaster's chance of being asked next, if all could answer."""
        return self._stream.weights

    def save(self, path: str | PathLike[str]) -> None:
        self._stream.save(path)

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, learner: type[Learner] | None = None, rule: Rule | LossFunction | None = None
    ) -> Self:
        """Resume. A saved file holds no code, so pass your own learner or rule again."""
        bandit = cls.__new__(cls)
        bandit._adopt(Tournament.load(path, learner=learner, rule=rule))
        return bandit

    def _adopt(self, stream: Tournament) -> None:
        if not (learner := stream.settings.learner_type).bandit:
            raise InputError(f"{learner.name} needs everyone's forecast. Use lb-prod, wsu-ux or exp3, or a Tournament.")
        self._stream = stream
        self._asking = next((live for live in stream._live.values() if not live.closed), None)

    def _waiting(self, question: str) -> Live:
        if self._asking is None or self._asking.name != question:
            raise InputError(f"{question!r} is not waiting for a forecast. Give one forecast after each draw.")
        return self._asking

    def _refuse_while_asking(self) -> None:
        """Anything else that happened between a draw and its forecast could change who was drawn."""
        if self._asking is not None:
            raise InputError(f"{self._asking.name!r} is waiting for its forecast. Give that first, or decline it.")
