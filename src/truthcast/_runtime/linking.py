"""Spare numba the work of optimising and assembling each kernel on its own.

numba turns every function that it meets into machine code, though a kernel only ever runs pasted into a loop. Here
kernels stay as unoptimised LLVM code, and each loop is optimised once. This reaches below numba's public interface,
so `jit` uses it only with the release that it was tested on. Any other gives the same results more slowly.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.untyped_passes import IRProcessing

from truthcast._runtime.folding import FoldFixedFields


class _NeverRun:
    """numba's code generator, for code that gets no address at which anything could be stored."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None: ...


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _KernelLibrary(_UnoptimisedLibrary):
    disjoint = False
    """Whether it is a `disjoint_kernel`."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions if self.disjoint else ():
            for argument in () if function.is_declaration else function.args:
                if argument.type.is_pointer:
                    argument.add_attribute("noalias")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _LoopLibrary(_UnoptimisedLibrary):
    def _optimize_final_module(self) -> None:
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class KernelCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _KernelLibrary(_NeverRun(target.codegen()), "kernel"), *others)

    def compile_extra(self, function: Any) -> Any:
        self.state.library.disjoint = getattr(function, "disjoint", False)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(FoldFixedFields, IRProcessing)
        passes.finalize()
        return [passes]


class LoopCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = _LoopLibrary(target.codegen(), "loop")
        library.enable_object_caching()
        super().__init__(typing, target, library, *others)
