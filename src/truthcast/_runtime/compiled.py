"""Run the same source interpreted on small jobs and compiled by numba on large ones.

Loading numba costs more than a small job does, and compiling more than a middling one. So a loop is compiled only
when the work in hand, with what it has already done interpreted, would have paid for that. Afterwards it comes from
numba's disk cache. TRUTHCAST_COMPILE=always or never overrides the choice.

A kernel is a plain function, or a method of a named tuple, that numba can compile and that allocates
nothing: its caller checks the input and provides the arrays. Methods are resolved at compile time, so
the engine is specialised to its learner, pool and rule and still hits numba's disk cache.
"""

import functools
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from truthcast._runtime import cache

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

STEPS_PER_SECOND = 350_000
"""Interpreted. A step is about the work of one yes/no forecast."""
BREAK_EVEN = 130_000
"""Steps that take about as long as starting numba and loading a cached loop."""
LOADING = 5_000
"""The same once numba has started."""
LONG_WAIT = 2.0
"""Seconds of compiling that deserve a word to the user."""

KERNELS: list[Callable[..., Any]] = []
_PINNED: ContextVar[bool | None] = ContextVar("compiled", default=None)
_IN_BACKGROUND = ContextVar("in_background", default=False)
_REPEATS = ContextVar("repeats", default=1)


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


def disjoint_kernel(function: F) -> F:
    """For a kernel that writes to no number which it can also reach through another array.

    Compiled code then uses vector instructions without first testing each pair of arrays for overlap.
    """
    function.disjoint = True  # type: ignore[attr-defined]
    return kernel(function)


class Stateless(NamedTuple):
    """A base for kernel types that hold nothing."""

    filler: int = 0
    """numba cannot call a method of an empty tuple."""


def is_kernel_type(kind: type) -> bool:
    """Whether compiled code can use instances: it is one of ours, and does not declare `plain_python`."""
    is_ours = issubclass(kind, tuple) and kind.__module__.startswith("truthcast.")
    return is_ours and not getattr(kind, "plain_python", False)


def _forced() -> bool | None:
    pinned = _PINNED.get()
    return {"always": True, "never": False}.get(os.environ.get("TRUTHCAST_COMPILE", "")) if pinned is None else pinned


def worth_compiling(steps: int) -> bool:
    """Going by the size of the work alone, for results that must not depend on what has been cached."""
    forced = _forced()
    return steps >= BREAK_EVEN if forced is None else forced


def compiling(compiled: bool) -> AbstractContextManager[None]:
    """Take one path throughout the block, so that results do not depend on what ran before."""
    return _setting(_PINNED, compiled)


def compiling_in_background() -> AbstractContextManager[None]:
    """Never wait for the compiler in this block: a loop runs interpreted until another thread has compiled it."""
    return _setting(_IN_BACKGROUND, True)


def expecting_repeats(times: int) -> AbstractContextManager[None]:
    """The block's work will be done this many times in all. If that would pay for compiling, compile at once."""
    return _setting(_REPEATS, times)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def viewed(argument: Any) -> Any:
    """The same vectors as memory views, whose items are Python numbers. Interpreted, that saves a third."""
    if isinstance(argument, tuple):
        return type(argument)(*map(viewed, argument))
    return memoryview(argument) if getattr(argument, "ndim", 0) == 1 and not argument.dtype.names else argument


@functools.cache  # so that a process says it once
def _mention_the_wait() -> None:
    logging.getLogger("truthcast.compiler").info("Compiling for large contests. This takes some seconds, once.")


class Loop(Generic[P, R]):
    """A kernel that Python calls: `loop.sized(steps)(*arguments)`. It releases the GIL once compiled."""

    def __init__(self, function: Callable[P, R], *, exact: bool = False, compile_seconds: float = 0.5) -> None:
        """`exact` keeps the order of floating-point operations, so that every machine gets the same bits."""
        self.interpreted = kernel(function)
        self._exact = exact
        self._compile_seconds = compile_seconds
        self._compiled: Callable[P, R] | None = None
        self._kernels = 0
        self._steps: dict[object, int] = {}
        self._earlier_steps: dict[object, int | None] = {}
        """What `cache.recall` said of each variant. None also once this process has compiled it."""
        self._compilers: dict[object, threading.Thread] = {}

    def would_compile(self, steps: int, variant: object = None, bulk: float = 1.0) -> bool:
        """Whether `sized` would choose compiled code for this much more work."""
        if (forced := _forced()) is not None:
            return forced
        done = self._steps.get(variant, 0) + _REPEATS.get() * steps
        loading = LOADING if "truthcast._runtime.jit" in sys.modules else BREAK_EVEN
        if done < loading:
            return variant in self._compilers and not self._compilers[variant].is_alive()
        earlier = self._recall(variant)
        return earlier is None or earlier + done >= loading + bulk * self._compile_seconds * STEPS_PER_SECOND

    def sized(self, steps: int, variant: object = None, bulk: float = 1.0) -> Callable[P, R]:
        """The cheaper way to do this much more work.

        Each `variant` of argument types must pay for itself. It takes `bulk` times as long as usual to compile.
        """
        compiles, before = self.would_compile(steps, variant, bulk), self._steps.get(variant, 0)
        self._steps[variant] = done = before + steps
        if not compiles:
            if done // BREAK_EVEN > before // BREAK_EVEN and (earlier := self._earlier_steps.get(variant)) is not None:
                cache.remember(self._name(variant), earlier + done)
            return self.interpreted
        if _IN_BACKGROUND.get() and (variant not in self._compilers or self._compilers[variant].is_alive()):
            return self.interpreted if variant in self._compilers else functools.partial(self._start_compiling, variant)
        if self._recall(variant) is not None:
            if self._compile_seconds >= LONG_WAIT and variant not in self._compilers:
                _mention_the_wait()
            self._earlier_steps[variant] = None
            cache.remember(self._name(variant), None)
        return self.compiled()

    def specialised(self, chosen: Callable[P, R], *arguments: Any) -> Callable[..., R] | None:
        """If `sized` chose compiled code, the version of it for these arguments' types, which it does not check.

        Looking at the types takes longer than a short job does.
        """
        if chosen is not self._compiled:
            return None
        from truthcast._runtime import jit

        return jit.specialised(chosen, arguments)  # type: ignore[no-any-return]

    def _name(self, variant: object) -> str:
        return f"{self.interpreted.__module__}.{self.interpreted.__name__} {variant}"

    def _recall(self, variant: object) -> int | None:
        if variant not in self._earlier_steps:
            self._earlier_steps[variant] = cache.recall(self._name(variant))
        return self._earlier_steps[variant]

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
