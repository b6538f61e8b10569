"""Run many independent jobs on all local cores, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from functools import partial
from typing import Any, TypeVar

from truthcast._runtime.compiled import compiling, worth_compiling
from truthcast._runtime.cores import usable_cores
from truthcast.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 3
"""How long to wait for a scheduler to answer."""
WORKER_SECONDS = 30
"""How long a sweep waits on a cluster that has no workers."""


def sweep(
    job: Callable[[T], R],
    tasks: Sequence[T],
    *,
    steps: int,
    threads: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[R]:
    """`[job(task) for task in tasks]`, the same wherever it runs, provided that each task carries its own seed.

    `steps` is the work in all tasks together. It alone decides whether they run compiled, because compiled sums
    round differently. Small sweeps stay in this process. Large ones use `workers` processes, or `threads` if the
    job spends its time in code that releases the GIL.
    """
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers is {workers}. Give 1 or more.")
    large = worth_compiling(steps)
    pinned = partial(_pinned, job, large)
    workers = min(workers or (usable_cores() if large else 1), len(tasks))
    if scheduler:
        finished = _on_cluster(pinned, tasks, scheduler)
    elif workers > 1:
        finished = _on_cores(pinned, tasks, workers, threads)
    else:
        finished = map(pinned, enumerate(tasks))
    results: dict[int, R] = {}
    for index, result in finished:
        results[index] = result
        if progress:
            progress(len(results), len(tasks))
    return [results[index] for index in range(len(tasks))]


def _pinned(job: Callable[[T], R], compiled: bool, numbered: tuple[int, T]) -> tuple[int, R]:
    with compiling(compiled):
        return numbered[0], job(numbered[1])


def _on_cores(job: Callable[[Any], R], tasks: Sequence[Any], workers: int, threads: bool) -> Iterator[R]:
    from joblib import Parallel, delayed

    # loky takes a worker that grows by 300 MB for a leak, and compiling many learners does that. It replaces the
    # worker between jobs, so nothing is lost. It warns from a thread of its own, which a scoped filter could miss.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning, "joblib")
    parallel = Parallel(workers, backend="threading" if threads else "loky", return_as="generator_unordered")
    yield from parallel(map(delayed(job), enumerate(tasks)))


def _on_cluster(job: Callable[[Any], R], tasks: Sequence[Any], address: str) -> Iterator[R]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs the dask extra. In the checkout, run: pip install ".[dask]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`.") from error
    with client:
        submit = client.get_executor(pure=False).submit
        pending = {submit(job, numbered) for numbered in enumerate(tasks)}
        while pending:
            done, pending = futures.wait(pending, WORKER_SECONDS, futures.FIRST_COMPLETED)
            if not done and not client.nthreads():
                raise InputError(f"The scheduler at {address!r} has no workers. Start one with `dask worker`.")
            yield from (future.result() for future in done)
