"""Users' numbers and functions, checked on the way in."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from truthcast._runtime.arrays import Floats
from truthcast.errors import InputError


def numbers(name: str, given: ArrayLike | None, low: float = 0.0, high: float = 1.0) -> Floats:
    """`given` as an array of finite numbers from `low` to `high`."""
    remedy = f"Give a number from {low:g} to {high:g}." if high < math.inf else f"Give a number, {low:g} or more."
    if given is None:
        raise InputError(f"The {name} is missing. {remedy}")
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {name} is {given!r:.60}. {remedy}") from None
    wrong = ~((values >= low) & (values <= high) & np.isfinite(values))
    if wrong.any():
        place = f" at position {', '.join(map(str, np.argwhere(wrong)[0]))}" if values.ndim else ""
        raise InputError(f"The {name}{place} is {values[wrong][0]:.15g}. {remedy}")
    return values


def number(name: str, given: Any, low: float = 0.0, high: float = 1.0) -> float:
    value = numbers(name, given, low, high)
    if value.ndim:
        raise InputError(f"The {name} has the shape {value.shape}. Give a single number.")
    return float(value)


def common_shape(**named: ArrayLike) -> tuple[int, ...]:
    shapes = {name: np.shape(values) for name, values in named.items()}
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise InputError(f"These shapes do not broadcast together: {listed}. Give them one length.") from None


def elementwise(kind: str, function: Callable[..., Any], *arguments: ArrayLike) -> Floats:
    """A user's function on arrays: in one call if it takes them, and otherwise number by number."""
    arrays = np.broadcast_arrays(*arguments)
    with np.errstate(all="ignore"):
        try:
            values = np.asarray(function(*(array.copy() for array in arrays)), dtype=float)
            if values.shape == arrays[0].shape:
                return values
        except (TypeError, ValueError, IndexError):
            pass
        points = zip(*(array.ravel().tolist() for array in arrays), strict=True)
        return np.array([_at(kind, function, point) for point in points]).reshape(arrays[0].shape)


def _at(kind: str, function: Callable[..., Any], point: tuple[float, ...]) -> float:
    try:
        return float(function(*point))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise InputError(
            f"Your {kind} failed on ({', '.join(map(str, point))}): {error}. "
            "Make it return a number there, or narrow the reports with `bounds`."
        ) from error
