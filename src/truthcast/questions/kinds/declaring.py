"""From what a user declares about a question to its kind."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from truthcast.errors import InputError, choose
from truthcast.questions.kinds.base import Kind, labelled
from truthcast.questions.kinds.chances import Choice, Ordered, YesNo
from truthcast.questions.kinds.numbers import POINT, Date, Number

MOST_LEVELS = 1000
KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (YesNo, Choice, Ordered, Number, Date)}


def kind_of(
    *,
    options: Iterable[str | int] | None = None,
    ordered: bool = False,
    levels: Iterable[float] | None = None,
    low: Any = None,
    high: Any = None,
    log: bool = False,
    date: bool = False,
    name: str | Kind | None = None,
) -> Kind:
    """With nothing declared it is yes/no. A range without `levels` asks for one best guess.

    `name` may say which kind it is: "yes/no", "choice", "ordered", "number" or "date". A whole kind stands alone.

    >>> kind_of(levels=[0.1, 0.5, 0.9], low=0, high=100)
    Number(levels=(0.1, 0.5, 0.9), low=0.0, high=100.0, log=False)
    """
    if isinstance(name, Kind):
        if ordered or log or date or any(given is not None for given in (options, levels, low, high)):
            raise InputError("The kind is given whole, so options, levels and a range cannot be added. Put them in it.")
        return name
    named = None if name is None else choose("kind of question", name, KINDS)
    if named is not None:
        levels = POINT if named is Number and levels is None else levels
        ordered, date = ordered or named is Ordered, date or named is Date
        given = kind_of(options=options, ordered=ordered, levels=levels, low=low, high=high, log=log, date=date)
        if not isinstance(given, named):
            raise InputError(f"The kind is given as {name}, but the other settings describe a {given.name} question.")
        return given
    is_number = date or log or any(given is not None for given in (levels, low, high))
    if options is not None or ordered:
        if is_number:
            raise InputError("A question has options or asks for a number, not both. Leave one of them out.")
        return (Ordered if ordered else Choice)(_options(options))
    if not is_number:
        return YesNo()
    if date and log:
        raise InputError("A date cannot have a log axis. Leave that out.")
    kind = Date if date else Number
    return kind(POINT if levels is None else _levels(levels), *_range(kind, low, high, log), bool(log))


def kind_shown_by(forecast: Any) -> Kind:
    """The kind of a question that was never declared, from the form of its first forecast.

    >>> [kind_shown_by(each).name for each in (0.7, {False: 0.2, True: 0.8}, [0.1, 0.2, 0.7], {0.1: 5, 0.9: 8})]
    ['yes/no', 'yes/no', 'choice', 'number']
    """
    if not isinstance(keyed := labelled(forecast), dict):
        width = len(forecast) if isinstance(forecast, list | tuple | np.ndarray) and np.iterable(forecast) else 1
        return kind_of(options=range(width)) if width > 2 else YesNo()
    if keyed and keyed.keys() <= {False, True}:
        return YesNo()
    if keyed and all(isinstance(key, float) and 0 < key < 1 for key in keyed):
        return kind_of(levels=sorted(keyed))
    return kind_of(options=list(keyed))


def _options(options: Iterable[str | int] | None) -> tuple[str, ...]:
    given = [] if options is None or isinstance(options, str) else list(options)
    names = tuple(str(option) for option in given if isinstance(option, str | Integral) and option != "")
    if not 2 <= len(given) == len(set(names)):
        raise InputError(f"The options are {options!r}. Give two or more different names.")
    return names


def _levels(levels: Iterable[float]) -> tuple[float, ...]:
    given: list[Any] = list(levels) if np.iterable(levels) and not isinstance(levels, str) else [levels]
    # Rounded, so that 1 − 0.9 and 0.1 are one level.
    numbers = [round(Number.read_value(level, "A level"), 12) for level in given]
    if not 0 < len(numbers) <= MOST_LEVELS:
        raise InputError(f"There are {len(numbers):,} levels. Give from 1 to {MOST_LEVELS:,}.")
    if numbers != sorted(set(numbers)) or numbers[0] <= 0 or numbers[-1] >= 1:
        raise InputError(f"The levels are {numbers}. Give rising numbers above 0 and below 1, such as 0.1, 0.5, 0.9.")
    return tuple(numbers)


def _range(kind: type[Number], low: Any, high: Any, log: bool) -> tuple[float | None, float | None]:
    if low is None and high is None:
        return None, None
    if low is None or high is None:
        raise InputError("The range has only one end. Give both its low end and its high end.")
    ends = kind.read_value(low, "The low end of the range"), kind.read_value(high, "The high end of the range")
    if not ends[1] - ends[0] > 1e-100:
        raise InputError(f"The range from {low} to {high} is empty. Give a high end above the low end.")
    if log and ends[0] < 0:
        raise InputError(f"The range starts at {low}, but a log axis is for amounts from 0 up. Use the plain axis.")
    return ends
