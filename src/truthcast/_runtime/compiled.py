"""Run the same source interpreted on small jobs and compiled by numba on large ones.

Loading numba costs more than a small job does, so nothing here imports it until the work done in this
process would have paid for it. TRUTHCAST_COMPILE=always or never overrides that choice.

A kernel is a plain function, or a method of a named tuple, that numba can compile and that allocates
nothing: its caller checks the input and provides the arrays. Methods are resolved at compile time, so
the engine is specialised to its learner, pool and rule and still hits numba's disk cache.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

BREAK_EVEN = 150_000
"""Steps of work that take about as long interpreted as numba takes to load; a step is about 4 µs."""

KERNELS: list[Callable[..., Any]] = []
_PINNED: ContextVar[bool | None] = ContextVar("compiled", default=None)
_IN_BACKGROUND = ContextVar("in_background", default=False)


def kernel(function: F) -> F:
    """Mark a function or method as callable from compiled code. It stays an ordinary Python function."""
    if function not in KERNELS:
        KERNELS.append(function)
    return function


def inlined_kernel(function: F) -> F:
    """For a kernel that returns a tuple with `scalars` in it, which numba can do only by pasting it into its caller.

    It must have no branches, which numba's pasting does not handle cleanly.
    """
    function.inline = "always"  # type: ignore[attr-defined]
    return kernel(function)


class Stateless(NamedTuple):
    """A base for kernel types that hold nothing."""

    filler: int = 0
    """numba cannot call a method of an empty tuple."""


def is_kernel_type(kind: type) -> bool:
    """Whether compiled code can use instances: it is one of ours, and does not declare `plain_python`."""
    is_ours = issubclass(kind, tuple) and kind.__module__.startswith("truthcast.")
    return is_ours and not getattr(kind, "plain_python", False)


def worth_compiling(steps: int) -> bool:
    pinned = _PINNED.get()
    if pinned is not None:
        return pinned
    mode = os.environ.get("TRUTHCAST_COMPILE")
    return mode == "always" or (mode != "never" and steps >= BREAK_EVEN)


@contextmanager
def compiling(compiled: bool) -> Iterator[None]:
    """Take one path throughout the block, so that results do not depend on what ran before."""
    token = _PINNED.set(compiled)
    try:
        yield
    finally:
        _PINNED.reset(token)


@contextmanager
def compiling_in_background() -> Iterator[None]:
    """Never wait for the compiler in this block: a loop runs interpreted until another thread has compiled it."""
    token = _IN_BACKGROUND.set(True)
    try:
        yield
    finally:
        _IN_BACKGROUND.reset(token)


def viewed(argument: Any) -> Any:
    """The same vectors as memory views, whose items are Python numbers. Interpreted, that saves a third."""
    if isinstance(argument, tuple):
        return type(argument)(*map(viewed, argument))
    return memoryview(argument) if getattr(argument, "ndim", 0) == 1 and not argument.dtype.names else argument


class Loop(Generic[P, R]):
    """A kernel that Python calls: `loop.sized(steps)(*arguments)`. It releases the GIL once compiled."""

    def __init__(self, function: Callable[P, R], *, exact: bool = False) -> None:
        """`exact` keeps the order of floating-point operations, so that every machine gets the same bits."""
        self.interpreted = kernel(function)
        self._exact = exact
        self._compiled: Callable[P, R] | None = None
        self._steps: dict[object, int] = {}
        self._kernels = 0
        self._compilers: dict[object, threading.Thread] = {}

    def sized(self, steps: int, variant: object = None) -> Callable[P, R]:
        """The cheaper way to do this much more work. Each `variant` of argument types must pay for itself."""
        self._steps[variant] = done = self._steps.get(variant, 0) + steps
        if not worth_compiling(done):
            return self.interpreted
        if _IN_BACKGROUND.get() and (variant not in self._compilers or self._compilers[variant].is_alive()):
            return self.interpreted if variant in self._compilers else partial(self._start_compiling, variant)
        return self.compiled()

    def bound(self, *arguments: Any) -> Callable[[], R]:
        """The compiled loop with these arguments. It skips the look at their types that each call would take."""
        from truthcast._runtime import jit

        return partial(jit.specialised(self.compiled(), arguments), *arguments)

    def _start_compiling(self, variant: object, *arguments: Any) -> R:
        def prepare() -> None:
            from truthcast._runtime import jit

            jit.specialised(self.compiled(), arguments)

        self._compilers[variant] = threading.Thread(target=prepare, daemon=True)
        self._compilers[variant].start()
        return self.interpreted(*arguments)  # type: ignore[call-arg]

    def compiled(self) -> Callable[P, R]:
        if self._compiled is None or self._kernels < len(KERNELS):
            from truthcast._runtime import jit

            jit.register(KERNELS)
            self._kernels = len(KERNELS)
            self._compiled = self._compiled or jit.compile_loop(self.interpreted, exact=self._exact)
        return self._compiled
