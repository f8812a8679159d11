"""Numba's compiler, without the work that Tercet's kernels do not need.

Numba optimises each function alone, again with its callees, and makes machine code for it; then it
does all that again inside each caller. Here a step is only tidied, and stays as LLVM code until a
kernel links it in. The kernel is then optimised once, whole.
"""

from typing import Any

import llvmlite.binding
from numba.core import codegen, compiler, typed_passes, untyped_passes

# Kernels hold no inner functions and no whole-array expressions, which these passes look for.
_UNNEEDED_PASSES = (untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks Python's arguments, and is long
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Just enough to shrink the code that is copied into each caller."""
        module.data_layout = self._codegen._data_layout
        passes = llvmlite.binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """One round: Numba's other one is for reference counts, and kernels keep none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _QuickFlags(compiler.Flags):  # type: ignore[misc]
    """Type inference looks flags up thousands of times, and Numba's own list every option."""

    def __hash__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _QuickFlags) and self._values == other._values


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    library_type = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _UNNEEDED_PASSES]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags = _QuickFlags(state.flags)
        state.library = self.library_type(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)


class StepCompiler(KernelCompiler):
    """Ends before machine code."""

    library_type = _StepLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        compiled = super().compile_extra(function)
        # Numba files a signature's code under its entry point: any built-in of its own will do.
        entry_point = object().__sizeof__
        self.state.targetctx.insert_user_function(entry_point, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=entry_point)
