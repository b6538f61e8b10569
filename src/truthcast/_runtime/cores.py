"""Threads, for work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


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
