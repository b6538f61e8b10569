"""State that compiled code can change in place, and that can be copied and saved by name.

A piece of state is a named tuple of arrays, `scalars` and other such tuples. Code that is never compiled may use
an ordinary object with attributes instead.
"""

import copy
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from truthcast._runtime.arrays import Floats

PER_CACHE_LINE = 8
"""Floats."""

T = TypeVar("T")
Scalars: TypeAlias = Any
"""Single numbers with names, read and written as `totals["rate"]`."""


def scalars(**values: float) -> Scalars:
    """Floats, with these names and starting values."""
    return np.array([tuple(values.values())], record_type(*values))[0]


@cache
def record_type(*names: str) -> np.dtype[np.void]:
    """For an array that holds one set of `scalars` for each question."""
    return np.dtype([(name, np.float64) for name in names], align=True)


def copied(state: T) -> T:
    """An independent copy: `copy.deepcopy`, but several times faster for what is only arrays."""
    if isinstance(state, np.ndarray | np.void):
        return state.copy()  # type: ignore[return-value]
    if isinstance(state, tuple) and not getattr(state, "__dict__", None):
        return type(state)(*map(copied, state))
    return state if isinstance(state, int | float | None) else copy.deepcopy(state)


def parts_of(state: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Each array or plain value in the state, under a dotted name such as "learner.totals"."""
    if isinstance(state, tuple) and hasattr(state, "_fields"):
        for field, part in zip(state._fields, state, strict=True):
            yield from parts_of(part, f"{name}.{field}")
    elif not hasattr(state, "__dict__"):
        yield name, state
    for attribute, value in getattr(state, "__dict__", {}).items():
        yield f"{name}.{attribute}", value


def restored(fresh: Any, name: str, parts: Mapping[str, Any]) -> Any:
    """Undo `parts_of`, given a fresh state of the same type."""
    fields = getattr(fresh, "_fields", ())
    if fields:
        fresh = fresh._make(restored(getattr(fresh, field), f"{name}.{field}", parts) for field in fields)
    elif not hasattr(fresh, "__dict__"):
        return np.array([parts[name]], fresh.dtype)[0] if isinstance(fresh, np.void) else parts[name]
    for key, value in parts.items():
        owner, _, attribute = key.rpartition(".")
        if owner == name and attribute not in fields:
            setattr(fresh, attribute, value)
    return fresh


def aligned_rows(rows: int, length: int) -> Floats:
    """Rows of zeros that each start a cache line, so that no vector instruction has to read two lines."""
    stride = -(-length // PER_CACHE_LINE) * PER_CACHE_LINE
    room = np.zeros(rows * stride + PER_CACHE_LINE)
    start = -room.ctypes.data // room.itemsize % PER_CACHE_LINE
    return room[start : start + rows * stride].reshape(rows, stride)[:, :length]


def padded(values: Any, length: int, filler: float = 0) -> Any:
    """The array with its last axis extended to this length."""
    longer = np.full((*values.shape[:-1], length), filler, values.dtype)
    longer[..., : values.shape[-1]] = values
    return longer
