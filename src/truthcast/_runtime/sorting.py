"""Sorting, grouping and gathering of long columns, in blocks that fit a core's cache."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from truthcast._runtime.arrays import Bools, Codes, Ints
from truthcast._runtime.cores import on_all_cores

T = TypeVar("T", bound=np.generic)
Keys = Ints | Codes
BLOCK = 2**16
MICROSECONDS = 10**6


def gather(values: NDArray[T], index: Keys, out: NDArray[T] | None = None) -> NDArray[T]:
    """`values[index]`, on all cores, without widening the whole index first."""
    found = np.empty(len(index), values.dtype) if out is None else out
    in_blocks(lambda block: values.take(index[block], out=found[block], mode="wrap"), len(index))
    return found


def in_blocks(work: Callable[[slice], object], size: int) -> None:
    """Work on some rows at a time, on all cores, so that nothing made on the way is as long as a column."""
    on_all_cores(lambda start: work(slice(start, start + BLOCK)), range(0, size, BLOCK))


def sort_rows(keys: Sequence[Keys], *others: NDArray[Any]) -> tuple[Codes | None, list[NDArray[Any]]]:
    """Sort stably by keys, most significant first. Returns the order, or None if unchanged, and all columns.

    Rows are grouped by the first key, and then each block of whole groups is sorted on its own.
    The columns given may be overwritten.

    >>> sort_rows([np.array([1, 0, 1]), np.array([2**61, 5, -(2**60)])], np.array([0.1, 0.2, 0.3]))[1][2]
    array([0.2, 0.3, 0.1])
    """
    columns: list[NDArray[Any]] = [*keys, *others]
    if _is_sorted([key[:BLOCK] for key in keys]) and _is_sorted(keys):
        return None, columns
    grouped = None if _is_sorted(keys[:1]) else _order(keys[:1])
    first, order = keys[0], np.empty(len(keys[0]), np.uint32)
    rest = columns[1:] if grouped is None else [np.empty_like(column) for column in columns[1:]]
    if grouped is not None:
        first.sort()

    def sort_block(block: slice) -> None:
        rows = np.arange(block.start, block.stop) if grouped is None else grouped[block]
        parts = [column.take(rows, mode="wrap") for column in columns[1:]]
        local = _order([first[block], *parts[: len(keys) - 1]])
        order[block] = rows[local]
        for part, column in zip(parts, rest, strict=True):
            part.take(local, out=column[block], mode="wrap")

    cuts = dict.fromkeys([*np.searchsorted(first, first[::BLOCK]).tolist(), len(first)])
    on_all_cores(sort_block, [slice(start, stop) for start, stop in pairwise(cuts)])
    return order, [first, *rest]


def _order(keys: Sequence[Keys]) -> Ints:
    """NumPy sorts values several times faster than indices, so keys are packed above the row's number."""
    size = len(keys[0])
    row_bits = size.bit_length()
    order: Ints | None = None
    for digits in _passes(keys, 63 - row_bits):
        packed = digits if order is None else digits[order]
        packed <<= row_bits
        packed |= np.arange(size, dtype=np.uint32)
        packed.sort()
        packed &= (1 << row_bits) - 1
        order = packed if order is None else order[packed]
    return np.arange(size) if order is None else order


def _is_sorted(keys: Sequence[Keys]) -> bool:
    tied = np.ones(max(len(keys[0]) - 1, 0), np.bool_)
    for key in keys:
        if (tied & (key[1:] < key[:-1])).any():
            return False
        tied &= key[1:] == key[:-1]
    return True


def _passes(keys: Sequence[Keys], room: int) -> Iterator[Ints]:
    """The keys' bits, least significant first, `room` at a time."""
    digits, used = None, 0
    for key in reversed(keys):
        rest = np.subtract(key, key.min(), dtype=np.int64)
        if rest.max() >> 32 and ((seconds := rest // MICROSECONDS) * MICROSECONDS == rest).all():
            rest = seconds  # times are usually whole seconds, and twenty bits fewer can save a pass
        bits = int(rest.max()).bit_length()
        while bits:
            taken = min(bits, room - used)
            part = rest if taken == bits else rest & ((1 << taken) - 1)
            if taken < bits:
                rest >>= taken
            if digits is None:
                digits = part
            else:
                part <<= used
                digits |= part
            bits, used = bits - taken, used + taken
            if used == room:
                yield digits
                digits, used = None, 0
    if digits is not None:
        yield digits


def changes(*keys: Keys) -> Bools:
    """Whether each row differs from the one before it. The first does."""
    changed = np.zeros(len(keys[0]), np.bool_)
    changed[:1] = True
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed


def used_codes(codes: Keys, count: int) -> Bools:
    used = np.zeros(count, np.bool_)
    for start in range(0, len(codes), 16 * BLOCK):
        used[codes[start : start + 16 * BLOCK]] = True
        if used.all():
            break
    return used


def distinct_pairs(major: Codes, minor: Codes, majors: int, minors: int) -> tuple[Ints, Ints, Keys]:
    """The different pairs of codes, in order, and each row's position among them."""
    count = majors * minors
    if count > min(2 * len(major), 2**31):
        pairs, places = np.unique(major.astype(np.int64) * minors + minor, return_inverse=True)
        return *np.divmod(pairs, minors), places
    keys = major * np.uint32(minors)
    keys += minor
    used = used_codes(keys, count)
    return *np.divmod(np.flatnonzero(used), minors), gather(np.cumsum(used, dtype=np.uint32) - 1, keys, out=keys)
