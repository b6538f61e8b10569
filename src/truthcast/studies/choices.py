"""Lists of learners, as `compare` and `simulate` take them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from truthcast.errors import InputError
from truthcast.learners.base import Learner

R = TypeVar("R")


class Entrant(NamedTuple):
    """A learner to try, and its rate if one was given."""

    learner: str | type[Learner]
    rate: str | None = None

    def __str__(self) -> str:
        name = self.learner if isinstance(self.learner, str) else self.learner.name
        return name if self.rate is None else f"{name}:{self.rate}"


Learners: TypeAlias = str | type[Learner] | Sequence[str | type[Learner] | tuple[str | type[Learner], Any]]


def several(kind: str, given: Any) -> list[Any]:
    """One choice or many, each once. Text may hold several, with commas between.

    >>> several("pool", ["linear, follow", "linear"])
    ['linear', 'follow']
    """
    chosen: list[Any] = []
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        chosen += filter(None, map(str.strip, each.split(","))) if isinstance(each, str) else [each]
    if not chosen:
        raise InputError(f"No {kind} was given. Name at least one.")
    return list(dict.fromkeys(chosen))


def chosen_learners(given: Learners) -> list[Entrant]:
    """Each is NAME, NAME:RATE, a class, or in a list the pair (class, rate).

    >>> chosen_learners("wsu:0.1,hedge")
    [Entrant(learner='wsu', rate='0.1'), Entrant(learner='hedge', rate=None)]
    """
    return list(map(_entrant, several("learner", given)))


def _entrant(given: Any) -> Entrant:
    if isinstance(given, str):
        name, _, rate = map(str.strip, given.partition(":"))
        return Entrant(name, rate or None)
    if isinstance(given, tuple):
        learner, rate = given
        return Entrant(learner, None if rate is None else str(rate))
    return Entrant(given)


def those_that_can(choices: Sequence[Entrant], prepare: Callable[[Entrant], R]) -> tuple[list[R], list[str]]:
    """For a list that the user did not name: each that takes the other settings, and a note on each that does not."""
    prepared, refusals = [], {}
    for choice in choices:
        try:
            prepared.append(prepare(choice))
        except InputError as refusal:
            refusals[choice] = refusal
    if not prepared:
        raise refusals[choices[0]]
    return prepared, [f"{choice} is left out. {refusal}" for choice, refusal in refusals.items()]
