"""Have Numba compile the runtime's routines, and link them with a program into one library.

Numba's usual way makes a library of each function, and optimises every callee again in each of
its callers. Here calls go by name, so LLVM optimises once, and any recursion needs no care.
"""

import functools
import operator
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.ir import Expr, Global
from numba.core.ir_utils import get_definition, guard
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.extending import models, register_model, typeof_impl

from playout.compiler import kinds
from playout.compiler.backend import cache, lowering
from playout.compiler.backend.lowering import PREFIX
from playout.compiler.ir.ops import Module
from playout.compiler.routines import RUNTIME, Routine
from playout.compiler.runtime.heap import Offset

_BARE = {kinds.FLOAT: types.float64, kinds.BOOL: types.boolean, kinds.NONE: types.none}
_HEAP = types.CPointer(types.int64)
_ATTRIBUTES = {"always": ["alwaysinline"], "never": ["noinline"], "maybe": []}
_ATTRIBUTES |= {"seldom": ["noinline", "cold"], "vectorised": ["noinline"]}
_STATUS = ir.IntType(32)


class MachineCode(NamedTuple):
    """A compiled library, as plain data."""

    library: Any
    routines: list[str]  # that it was linked with


class _Piece(NamedTuple):
    """One routine, not yet optimised."""

    bitcode: bytes
    callees: list[str]


def _signature(routine: Routine) -> Any:
    result, *arguments = (_BARE.get(k, types.int64) for k in (routine.result, *routine.parameters))
    return signature(result, *[_HEAP] * routine.takes_heap, *arguments)


class _RoutineType(types.Callable, types.Dummy):
    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        super().__init__(f"{routine.name} at {id(routine)}")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        wanted = _signature(self.routine)
        pairs = zip(arguments, wanted.args, strict=True)
        is_rounded = any(given == types.float64 != taken for given, taken in pairs)
        return None if is_rounded else wanted

    def get_call_signatures(self) -> Any:
        return [_signature(self.routine)], False

    def get_impl_key(self, signature: Any) -> Any:
        return self.routine


register_model(_RoutineType)(models.OpaqueModel)
typeof_impl.register(Offset)(lambda offset, context: types.int64)
typeof_impl.register(Routine)(lambda routine, context: _RoutineType(routine))


class _Unit(NamedTuple):
    """The routine that is being compiled."""

    routine: Routine
    callees: list[str]


class _Lower(Lower):
    def __init__(
        self, context: Any, library: Any, description: Any, *rest: Any, **more: Any
    ) -> None:
        self._unit: _Unit = library.unit
        description.mangled_name = PREFIX + self._unit.routine.name
        super().__init__(context, library, description, *rest, **more)

    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        for attribute in ("nounwind", *_ATTRIBUTES[self._unit.routine.inlining]):
            self.function.attributes.add(attribute)

    def _region(self, holder: Any, index: Any) -> Any:
        """Give the tag for `h[OFFSET]` or `h[place + OFFSET]`, and None for any other access."""
        made = guard(get_definition, self.func_ir, index)
        if isinstance(made, Expr) and made.op == "binop" and made.fn is operator.add:
            made = guard(get_definition, self.func_ir, made.rhs)
        if not (holder.name == "h" and isinstance(made, Global) and isinstance(made.value, Offset)):
            return None
        root = self.module.add_metadata([lowering.REGIONS])
        region = self.module.add_metadata([made.value.region, root, ir.IntType(64)(0)])
        return self.module.add_metadata([region, region, ir.IntType(64)(0)])

    def _word_at(self, holder: Any, index: Any) -> Any:
        return self.builder.gep(self.loadvar(holder.name), [self._cast_var(index, types.int64)])

    def lower_getitem(
        self, result_type: Any, getting: Any, holder: Any, index: Any, *more: Any
    ) -> Any:
        if not (region := self._region(holder, index)):
            return super().lower_getitem(result_type, getting, holder, index, *more)
        (word := self.builder.load(self._word_at(holder, index))).set_metadata("tbaa", region)
        return word

    def lower_setitem(self, holder: Any, index: Any, value: Any, *more: Any) -> Any:
        if not (region := self._region(holder, index)):
            return super().lower_setitem(holder, index, value, *more)
        word = self._cast_var(value, types.int64)
        return self.builder.store(word, self._word_at(holder, index)).set_metadata("tbaa", region)

    def lower_call(self, result_type: Any, call: Any) -> Any:
        callee = self.typeof(call.func.name)
        if not isinstance(callee, _RoutineType):
            return super().lower_call(result_type, call)
        name, wanted, builder = callee.routine.name, _signature(callee.routine), self.builder
        values = [
            self._cast_var(each, kind) for each, kind in zip(call.args, wanted.args, strict=True)
        ]
        if name == "require":
            self._leave_if(builder.not_(values[0]), builder.trunc(values[1], _STATUS))
            return self.context.get_dummy_value()
        convention = self.context.call_conv
        shape = convention.get_function_type(wanted.return_type, wanted.args)
        function = cgutils.get_or_insert_function(self.module, shape, PREFIX + name)
        status, result = convention.call_function(
            builder, function, wanted.return_type, wanted.args, values
        )
        self._unit.callees.append(name)
        if name.startswith("attempt"):
            return builder.zext(status.code, ir.IntType(64))
        self._leave_if(builder.icmp_signed("!=", status.code, _STATUS(0)), status.code)
        return result

    def _leave_if(self, has_failed: Any, status: Any) -> None:
        with self.builder.if_then(has_failed, likely=False):
            self.builder.ret(status)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "playout_lowering"
    lowering_class = _Lower


class _Pipeline(compiler.CompilerBase):
    """Routines are too plain to need most of Numba's passes."""

    def define_pipelines(self) -> list[Any]:
        passes = PassManager("playout")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            typed_passes.NopythonTypeInference,
            typed_passes.IRLegalization,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _Library(JITCodeLibrary):
    """Optimised once, as a whole. Its loops are mostly short, and so are left as they are."""

    unit: _Unit

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        self.optimise(has_long_loops=False)

    def optimise(self, *, has_long_loops: bool) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = has_long_loops
        options.loop_unrolling = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


def _flags() -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.nrt = "numpy", False
    return flags


def _lowered(routine: Routine) -> _Piece:
    contexts, wanted = (cpu_target.typing_context, cpu_target.target_context), _signature(routine)
    library = _Library(contexts[1].codegen(), routine.name)
    library.unit = _Unit(routine, [])
    typed = routine.function, wanted.args, wanted.return_type
    compiler.compile_extra(*contexts, *typed, _flags(), {}, library, _Pipeline)
    module = library._final_module
    for helper in dict.fromkeys(library._linking_libraries):
        module.link_in(helper._get_module_for_linking(), preserve=True)
    for function in module.functions:  # another process may give a helper's name to other code
        if not function.is_declaration and not function.name.startswith(PREFIX):
            function.linkage = binding.Linkage.internal
    if routine.inlining == "vectorised":
        library.optimise(has_long_loops=True)
    return _Piece(module.as_bitcode(), list(dict.fromkeys(library.unit.callees)))


@global_compiler_lock
def build(module: Module, entries: tuple[str, ...]) -> MachineCode:
    """Compile all that the entries reach. A procedure replaces the routine of its name."""
    library = _Library(cpu_target.target_context.codegen(), "playout")
    library.enable_object_caching()
    assembly, called = lowering.lowered(module)
    own = binding.parse_assembly(assembly)
    own.triple = library._final_module.triple
    library.add_llvm_module(own)
    replaced = [each.name for each in module.procedures if each.name in RUNTIME]
    names = list(dict.fromkeys([*entries, *replaced, *called]))
    for name in names:
        if name not in replaced:  # the same in every program, and most of the work
            piece = cache.cached(
                ("routine", name), functools.partial(_lowered, RUNTIME[name]), trims=False
            )
            library.add_llvm_module(binding.parse_bitcode(piece.bitcode))
            names += [each for each in piece.callees if each not in names]
    for name in names[len(entries) :]:
        library.get_function(PREFIX + name).linkage = binding.Linkage.internal
    library.finalize()
    library.get_pointer_to_function(PREFIX + entries[0])  # which emits the object code
    return MachineCode(library.serialize_using_object_code(), names)


@global_compiler_lock
def addresses(binary: MachineCode, entries: tuple[str, ...]) -> list[int]:
    """Load a library for good. Each gets its own engine, as all have the same names."""
    library = type(cpu_target.target_context.codegen())("playout").unserialize_library(
        binary.library
    )
    _loaded.append(library)
    return [library.get_pointer_to_function(PREFIX + name) for name in entries]


_loaded: list[Any] = []
