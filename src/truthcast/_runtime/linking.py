"""Spare numba the work of optimising and assembling each kernel on its own.

numba turns every function that it meets into machine code, though a kernel only ever runs pasted into a loop. Keeping
kernels as unoptimised LLVM code until the loop is compiled halves the wait. This reaches below numba's public
interface, so it is used only with the release that it was tested on.
"""

from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

TESTED_RELEASE = (0, 68)


class _NeverRun:
    """numba's code generator, for code that gets no address at which anything could be stored."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None: ...


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _LinkOnlyLibrary(_NeverRun(target.codegen()), "kernel"), *others)


KERNEL_OPTIONS = {"pipeline_class": _KernelCompiler} if numba.version_info.short == TESTED_RELEASE else {}
