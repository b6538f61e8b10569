"""The kinds of question whose forecasts are chances."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from truthcast._runtime.wording import listed
from truthcast.errors import InputError
from truthcast.questions.chances import as_floats, check_chances, rescaled
from truthcast.questions.kinds.base import Kind, labelled
from truthcast.questions.losses import ORDERED_CHANCES

YES_NO_WORDS = {
    word: outcome
    for outcome, words in {
        1: "1 1.0 1.00 1,0 1,00 100% yes y true t happened ja oui si sí sim wahr vrai verdadero ✓ ✔",
        0: "0 0.0 0.00 0,0 0,00 0% no n false f nein non nee não falsch faux falso ✗ ✘",
    }.items()
    for word in words.split()
}
OPTIONS_SHOWN = 6


def show_chance(chance: float) -> str:
    """To a tenth of a percent, and more finely near the ends, so that only certainty looks certain.

    >>> [show_chance(chance) for chance in (0.7, 0.125, 0.0004, 0.9996)]
    ['70%', '12.5%', '0.04%', '99.96%']
    """
    rarer = 100 * min(chance, 1 - chance)
    decimals = 1 if rarer >= 0.1 or rarer <= 0 else min(int(np.ceil(-np.log10(rarer))), 6)
    return f"{100 * chance:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def yes_or_no(given: object) -> int | None:
    """1 or 0, or None if this says neither."""
    if isinstance(given, str):
        return YES_NO_WORDS.get(given.strip().casefold())
    return int(given == 1) if isinstance(given, (int, Real, np.bool_)) and given in (0, 1) else None


@dataclass(frozen=True)
class YesNo(Kind):
    """A forecast is the chance of YES, or a classifier's chances of NO and YES. The outcome is 1 or 0."""

    name = "yes/no"
    options: None = field(default=None, init=False, repr=False)

    @property
    def width(self) -> int:
        return 1

    def read_forecast(self, given: Any, label: str = "The forecast") -> list[float]:
        if type(given) is float and 0 <= given <= 1:
            return [given]
        both = labelled(given)
        if isinstance(both, dict):
            both = {yes_or_no(answer): chance for answer, chance in both.items()}
            fits = len(both) == len(given) and bool(both) and None not in both
            both = [both.get(0, 0.0), both.get(1, 0.0)] if fits else []
        chances = as_floats(both, label)
        if chances.shape not in ((), (2,)):
            raise InputError(f"{label} is {given!r}. Give the chance of YES.")
        check_chances(chances, label)
        return [float(rescaled(chances, label)[1] if chances.shape else chances)]

    def read_outcome(self, given: Any, label: str = "The outcome") -> float:
        if (outcome := yes_or_no(given)) is None:
            raise InputError(f"{label} is {given!r}, which is not possible. Give one of: yes, no.")
        return outcome

    def plain_forecast(self, values: Sequence[float]) -> float:
        return float(values[0])

    def plain_outcome(self, number: float) -> int:
        return int(number)

    def show_forecast(self, values: Sequence[float]) -> str:
        return show_chance(values[0])

    def show_outcome(self, number: float) -> str:
        return "yes" if number else "no"

    def to_dict(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Choice(Kind):
    """A forecast is a chance for each option, by name or in order. The outcome is an option's position."""

    name = "choice"
    options: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.options)

    def read_forecast(self, given: Any, label: str = "The forecast") -> list[float]:
        in_order = labelled(given)
        if isinstance(in_order, dict):
            named = {str(option): chance for option, chance in in_order.items()}
            in_order = [named[option] for option in self.options] if named.keys() == set(self.options) else []
        chances = as_floats(in_order, label)
        if chances.shape != (self.width,):
            raise InputError(f"{label} is {given!r}. Give a probability for each of {listed(self.options, 12)}.")
        check_chances(chances, label)
        return rescaled(chances, label).tolist()  # type: ignore[no-any-return]

    def read_outcome(self, given: Any, label: str = "The outcome") -> float:
        whole = isinstance(given, float | np.floating) and float(given).is_integer()  # a class label in a pandas row
        option = str(int(given)) if whole else str(given) if isinstance(given, str | Integral) else None
        if option not in self.options:
            raise InputError(f"{label} is {given!r}, which is not possible. Give one of: {listed(self.options, 12)}.")
        return self.options.index(option)

    def plain_forecast(self, values: Sequence[float]) -> dict[str, float]:
        return dict(zip(self.options, map(float, values), strict=True))

    def plain_outcome(self, number: float) -> str:
        return self.options[int(number)]

    def show_forecast(self, values: Sequence[float]) -> str:
        """With many options, the likeliest few."""
        shown = sorted(sorted(range(self.width), key=lambda option: -values[option])[:OPTIONS_SHOWN])
        text = ", ".join(f"{self.options[option]} {show_chance(values[option])}" for option in shown)
        return text if self.width <= OPTIONS_SHOWN else f"{text} and {self.width - OPTIONS_SHOWN:,} more"

    def show_outcome(self, number: float) -> str:
        return self.plain_outcome(number)

    def to_dict(self) -> dict[str, Any]:
        return {"options": list(self.options)}


@dataclass(frozen=True)
class Ordered(Choice):
    """Options or bins that run from lowest to highest, so that a near miss beats a far one."""

    name = "ordered"
    form = ORDERED_CHANCES

    def show_forecast(self, values: Sequence[float]) -> str:
        """With many options, the middle one and those between which 80% of the chance lies."""
        if self.width <= OPTIONS_SHOWN:
            return super().show_forecast(values)
        places = np.searchsorted(np.cumsum(values), [0.1, 0.5, 0.9]).clip(max=self.width - 1)
        low, middle, high = (self.options[place] for place in places)
        return f"{middle} (80%: {low} to {high})"

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "ordered": True}
