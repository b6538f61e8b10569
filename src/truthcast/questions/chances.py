"""Checks on arrays of probabilities and outcomes."""

from typing import Any

import numpy as np

from truthcast._runtime.arrays import Floats
from truthcast._runtime.cores import largest
from truthcast.errors import InputError

SUM_TOLERANCE = 0.03
"""Option probabilities that sum to within this of 1 are rescaled; others are refused."""

_BITS_OF_ONE = int(np.float64(1).view(np.uint64))


def as_floats(values: Any, name: str) -> Floats:
    """As an array of floats, with NaN for anything masked."""
    try:
        if hasattr(values, "mask") and hasattr(values, "filled"):
            values = values.astype(np.float64).filled(np.nan)
        return np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}.") from error


def all_chances(values: Floats) -> bool:
    """A quick yes in one pass: read as integers, NaN and anything outside [0, 1] exceed the bits of 1."""
    return largest(values.view(np.uint64)) <= _BITS_OF_ONE


def refuse_first(bad: Any, values: Any, name: str, remedy: str) -> None:
    """Raise for the first of `values` that is marked `bad`, if any is."""
    if bad.any():
        place = np.unravel_index(np.argmax(bad), np.shape(bad))
        index = f"[{', '.join(map(str, place))}]" if place else ""
        raise InputError(f"{name}{index} is {values[place]}. {remedy}")


def check_chances(values: Floats, name: str, *, skips: bool = False) -> bool:
    """Refuse anything but probabilities, and NaN where `skips` allows it. Return whether there is a NaN."""
    if all_chances(values):
        return False
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    has_gaps = bool(np.isnan(values).any())
    if low < 0 or high > 1 or (has_gaps and not skips):
        bad = (values < 0) | (values > 1) | (np.isnan(values) & (not skips))
        refuse_first(bad, values, name, "Give a probability from 0 to 1.")
    return has_gaps


def misses_one(totals: Any) -> Any:
    """Whether options that sum to these totals are further from 1 than rounding explains."""
    return np.abs(totals - 1) > SUM_TOLERANCE + 1e-9


def rescaled(chances: Floats, name: str) -> Floats:
    """Make the last axis sum to exactly 1, refusing more than ordinary rounding."""
    totals = np.cumsum(chances, axis=-1)[..., -1]  # in one order on every machine, since money can rest on it
    remedy = f"A forecast's options must sum to within {SUM_TOLERANCE} of 1."
    refuse_first(misses_one(totals), totals, f"The sum of {name}", remedy)
    rescaled: Floats = chances / totals[..., None]
    return rescaled


def check_outcomes(outcomes: Any, options: int, name: str) -> None:
    """Refuse anything but the whole numbers below `options`."""
    if outcomes.dtype.kind in "biu":
        if outcomes.view(f"u{outcomes.itemsize}").max(initial=0) < options:
            return
    elif options == 2 and ((outcomes == 0) | (outcomes == 1)).all():
        return
    remedy = "Give 1 or 0." if options == 2 else f"Give the option's position, from 0 to {options - 1}."
    refuse_first(~np.isin(outcomes, np.arange(options)), outcomes, name, remedy)
