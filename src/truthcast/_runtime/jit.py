"""How kernels and loops are handed to numba. See `compiled` for how it is used."""

import inspect
import threading
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numba
from numba.extending import overload, overload_method

from truthcast._runtime import intrinsics  # noqa: F401  (importing it registers them)
from truthcast._runtime.cache import source_digest

TESTED_RELEASE = (0, 68)
KERNEL_OPTIONS: dict[str, Any] = {}
LOOP_OPTIONS: dict[str, Any] = {}
if numba.version_info.short == TESTED_RELEASE:
    from truthcast._runtime.linking import KernelCompiler, LoopCompiler

    KERNEL_OPTIONS, LOOP_OPTIONS = {"pipeline_class": KernelCompiler}, {"pipeline_class": LoopCompiler}

# Reference counts would cost more than the arithmetic on a short row. Kernels inherit their caller's
# fast-math flags, which leave out those that break tests for NaN.
OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}

_registered: set[object] = set()
_lock = threading.Lock()


def register(kernels: list[Callable[..., Any]]) -> None:
    """Teach numba the kernels that it has not met yet. Methods that share a name must share their parameters."""
    with _lock:
        for function in kernels:
            is_method = "." in function.__qualname__
            key = function.__name__ if is_method else function
            if key not in _registered:
                _registered.add(key)
                _register(function, is_method)


def _register(function: Callable[..., Any], is_method: bool) -> None:
    def implementation(*argument_types: Any) -> Any:
        return getattr(argument_types[0].instance_class, function.__name__, None) if is_method else function

    implementation.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    declare = (
        partial(overload_method, numba.types.BaseNamedTuple, function.__name__)
        if is_method
        else partial(overload, function)
    )
    options = OPTIONS | KERNEL_OPTIONS | {"forceinline": True}
    declare(strict=False, inline=getattr(function, "inline", "never"), jit_options=options)(implementation)


def compile_loop(function: Any, *, exact: bool) -> Any:
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{function.__qualname__}_{source_digest()}"
    options = OPTIONS | LOOP_OPTIONS | {"fastmath": False if exact else FAST_MATH}
    return numba.njit(renamed, cache=True, nogil=True, **options)


def specialised(loop: Any, arguments: tuple[Any, ...]) -> Any:
    """The machine code of a compiled loop for arguments of these types."""
    return loop.compile(tuple(map(numba.typeof, arguments)))
