"""Names for the array types in signatures, and two things that compiled code does in a way of its own."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint32]
"""Forecasters or questions by number. Unsigned, so compiled indexing needs no test for a negative index."""

Vector = TypeVar("Vector", bound=NDArray[Any])


def stretch(values: Vector, first: int, last: int) -> Vector:
    """`values[first:last]`, for a vector that either holds that stretch or is empty.

    Compiled, it skips the tests for negative and excessive bounds, which cost more than a short row's arithmetic.
    """
    return values[first:last]  # type: ignore[return-value]


def prefetch(values: Floats, first: int, last: int) -> None:
    """Compiled, ask the processor to start loading `values[first:last]`, without waiting for it."""
