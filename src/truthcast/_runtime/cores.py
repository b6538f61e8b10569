"""Threads, for work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORTH_SHARING = 2**21
"""Numbers to read. With fewer, starting threads takes about as long as they save."""
MOST_SHARES = 4
"""More threads than this would only wait for memory."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(job: Callable[[T], object], items: Sequence[T], threads: int | None = None) -> None:
    """Call `job` on each item, giving each thread one run of consecutive items and the caller's context."""
    threads = min(threads or usable_cores(), len(items))

    def work(thread: int) -> None:
        for item in items[len(items) * thread // threads : len(items) * (thread + 1) // threads]:
            job(item)

    if threads == 1:
        work(0)
    elif threads:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as executor:
            for running in [executor.submit(copy_context().run, work, thread) for thread in range(threads)]:
                running.result()


def in_shares(job: Callable[[int, int], R], count: int, numbers: int) -> list[R]:
    """Call `job(first, last)` on stretches that cover `range(count)`: one for each core if there are many `numbers`."""
    shares = max(min(usable_cores(), MOST_SHARES, count), 1) if numbers >= WORTH_SHARING else 1
    results: dict[int, R] = {}

    def work(share: int) -> None:
        results[share] = job(count * share // shares, count * (share + 1) // shares)

    on_all_cores(work, range(shares))
    return [results[share] for share in range(shares)]


def largest(unsigned: Any) -> int:
    """Of an array of unsigned integers, or 0 if it is empty."""
    if unsigned.size < WORTH_SHARING:
        return unsigned.item(unsigned.argmax()) if unsigned.size else 0  # `max` takes longer to start
    return max(in_shares(lambda first, last: int(unsigned[first:last].max()), len(unsigned), unsigned.size))
