"""Compiling a step of a kernel no further than the kernel needs.

Numba optimises every function and makes machine code for it, and then does both again inside each
caller. Python never calls a step, so here it stays as LLVM code until a kernel links it in.
"""

from typing import Any

from numba.core import codegen, compiler


class _StepLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class StepCompiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, ending before machine code."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _StepLibrary(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        compiled = super().compile_extra(function)
        # Numba files a signature's code under its entry point: any built-in of its own will do.
        entry_point = object().__sizeof__
        context.insert_user_function(entry_point, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=entry_point)
