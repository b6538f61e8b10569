"""How strategic forecasters turn their beliefs into reports."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError, choose
from truthcast.questions.chances import as_floats, check_chances
from truthcast.studies.choices import several
from truthcast.studies.plan.crowd import stretched

Strategy: TypeAlias = Callable[[Floats], ArrayLike]
Crowds: TypeAlias = str | Strategy | Sequence[str | Strategy]


class Behaviour(NamedTuple):
    name: str
    strategy: Strategy | None = None
    """From questions × forecasters of beliefs to their reports. None leaves the beliefs as they are."""
    responds: bool = False
    """Whether each report is searched for as the contest goes."""

    def reports(self, beliefs: Floats, strategic: int) -> Floats:
        """The first `strategic` forecasters follow the strategy."""
        reports = beliefs.copy()
        if self.strategy is not None:
            own = reports[:, :strategic]
            own[:] = checked_chances(self.strategy(own.copy()), own.shape, f"The reports of the crowd {self.name}")
        return reports


def behaviours(crowds: Crowds, exaggeration: float) -> list[Behaviour]:
    built_in = (
        Behaviour("honest"),
        Behaviour("exaggerate", partial(_exaggerated, exaggeration)),
        Behaviour("best-respond", responds=True),
    )
    named = {each.name: each for each in built_in}
    return [
        Behaviour(name_of(each), each) if callable(each) else choose("crowd", each, named)
        for each in several("crowd", crowds)
    ]


def name_of(function: object) -> str:
    return getattr(function, "__name__", "own")


def checked_chances(given: ArrayLike, shape: tuple[int, ...], label: str) -> Floats:
    """What a user's own function returned."""
    chances = as_floats(given, label)
    if chances.shape != shape:
        raise InputError(f"{label} have the shape {chances.shape}. Return an array of the shape {shape}.")
    check_chances(chances, label)
    return chances


def _exaggerated(factor: float, beliefs: Floats) -> Floats:
    return stretched(beliefs, factor)  # type: ignore[no-any-return]
