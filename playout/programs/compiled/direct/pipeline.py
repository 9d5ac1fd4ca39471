"""Numba's pipeline, changed so that a function raises wherever it would part from Python."""

import inspect
from collections.abc import Callable
from typing import Any

import numba
from numba.core import analysis, compiler, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass

from playout.kernels.jit import checked
from playout.programs.compiled.direct.lowering import GuardedLower, require_set


def guarded(function: Callable[..., Any]) -> Any:
    """Compiled code that raises `HandOver` where Numba's own would give a wrong value."""
    return checked(function, pipeline_class=_Pipeline)


def _maybe_unset(blocks: dict[int, Any]) -> set[str]:
    """The variables that some path reads before it assigns them."""
    uses = analysis.compute_use_defs(blocks)
    live = {label: set(names) for label, names in uses.usemap.items()}
    is_growing = True
    while is_growing:  # Numba's own analysis leaves out just these variables
        is_growing = False
        for label, block in reversed(blocks.items()):
            for target in block.terminator.get_targets():
                added = live[target] - uses.defmap[label] - live[label]
                live[label] |= added
                is_growing |= bool(added)
    return {name for name in live[min(blocks)] if not name.startswith("$")}


def _reads(statement: Any) -> set[str]:
    source = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(source, ir.Var):
        return {source.name}
    return {each.name for each in source.list_vars()} if isinstance(source, ir.Inst) else set()


@register_pass(mutates_CFG=False, analysis_only=False)
class _FlagUnset(FunctionPass):
    """Gives each variable that may be unset a flag, which is tested before every read."""

    _name = "playout_flag_unset"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks, code = state.func_ir.blocks, state.func_id.code
        entry = blocks[min(blocks)]
        scope, names = entry.scope, sorted(_maybe_unset(blocks))
        if {name.partition(".")[0] for name in names} - {*code.co_varnames, *code.co_cellvars}:
            # It was inlined, so its flag would last from one call to the next.
            raise numba.TypingError("an inner function's variable may be unset")
        flags = {name: scope.redefine("is_set", entry.loc) for name in names}

        def mark(name: str, is_set: bool, place: Any) -> Any:
            return ir.Assign(ir.Const(is_set, place), flags[name], place)

        def test(name: str, place: Any) -> list[Any]:
            callee, result = scope.redefine("$test", place), scope.redefine("$tested", place)
            return [
                ir.Assign(ir.Global("require_set", require_set, place), callee, place),
                ir.Assign(ir.Expr.call(callee, [flags[name]], (), place), result, place),
            ]

        for block in blocks.values():
            body = [mark(name, False, block.loc) for name in names if block is entry]
            for statement in block.body:
                for name in sorted(_reads(statement) & flags.keys()):
                    body += test(name, statement.loc)
                body.append(statement)
                if isinstance(statement, ir.Assign) and statement.target.name in flags:
                    body.append(mark(statement.target.name, True, statement.loc))
            block.body = body
        state.func_ir._definitions = ir_utils.build_definitions(blocks)
        return bool(names)


@register_pass(mutates_CFG=False, analysis_only=False)
class _GuardInnerFunctions(FunctionPass):
    """Numba gives a lambda that is passed on its default pipeline."""

    _name = "playout_guard_inner_functions"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.Assign):
                held = statement.value.value if isinstance(statement.value, ir.Global) else None
                inner = getattr(held, "py_func", None)
                if inspect.isfunction(inner) and inner.__code__ in state.func_id.code.co_consts:
                    statement.value.value = guarded(inner)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "playout_lowering"
    lowering_class = GuardedLower


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        for added in (_FlagUnset, _GuardInnerFunctions):
            manager.add_pass_after(added, untyped_passes.MakeFunctionToJitFunction)
        manager.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, description)
            for each, description in manager.passes
        ]
        manager.finalize()
        return [manager]
