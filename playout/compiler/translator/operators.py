"""Arithmetic, comparisons and truth: bare where the kinds are known, and on words where not."""

import ast
import contextlib
import operator

from playout.compiler import kinds
from playout.compiler.kinds import ANY, BOOL, FLOAT, INT, SCALARS
from playout.compiler.library import registry
from playout.compiler.reasons import TYPE
from playout.compiler.routines import RUNTIME
from playout.compiler.runtime import comparing, numbers, operators
from playout.compiler.translator import calls, numpy_forms
from playout.compiler.translator.attributes import special
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.values import Constant, Held, Items, Lazy, Method, Value
from playout.compiler.translator.writer import CodeWriter

NAMES: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_UNFAILING = {"add": "+", "sub": "-", "mul": "*"}  # on floats
_BITS = {"and": "&", "or": "|", "xor": "^"}
# Each relation's sign, its special method, and the one that takes the operands the other way round.
_RELATIONS: dict[type, tuple[str, str, str]] = {
    ast.Eq: ("==", "__eq__", "__eq__"),
    ast.NotEq: ("!=", "__ne__", "__ne__"),
    ast.Lt: ("<", "__lt__", "__gt__"),
    ast.LtE: ("<=", "__le__", "__ge__"),
    ast.Gt: (">", "__gt__", "__lt__"),
    ast.GtE: (">=", "__ge__", "__le__"),
}
_PLAIN = int, float, bool, str, type(None)
_SHORT = 1000


def _is_plain(value: Value) -> bool:
    return isinstance(value, Constant) and type(value.value) in _PLAIN


def _folded(name: str, *operands: Value) -> Constant | None:
    """An operation on constants, unless it fails or could be huge."""
    values = [vars(each)["value"] for each in operands if _is_plain(each)]
    is_growing = name in ("__mul__", "__pow__", "__lshift__")
    if len(values) < len(operands) or (
        is_growing and any(type(v) is int and abs(v) > _SHORT for v in values)
    ):
        return None
    with contextlib.suppress(ArithmeticError, TypeError, ValueError):
        result = Constant(getattr(operator, name)(*values))
        return result if _is_plain(result) else None
    return None


def _power(out: CodeWriter, a: Held, b: Held) -> Held:
    if FLOAT in (a.kind, b.kind):
        return out.call(numbers.float_pow, a, b)
    is_whole = a.kind == INT and b.code.isdigit()
    return out.call(numbers.int_pow if is_whole else operators.any_pow, a, b)


def _arithmetic(out: CodeWriter, name: str, a: Held, b: Held, in_place: bool) -> Held:
    numpy_forms.check_arithmetic(out, name, a, b)
    both = {a.kind, b.kind}
    if name == "pow":
        return _power(out, a, b)
    if name in _BITS and both <= {INT, BOOL}:
        kind = BOOL if both == {BOOL} else INT
        return out.let(f"{out.converted(a, kind)} {_BITS[name]} {out.converted(b, kind)}", kind)
    if (both <= {INT, BOOL} or name.endswith("shift")) and f"int_{name}" in RUNTIME:
        return out.call(RUNTIME[f"int_{name}"], a, b)
    if FLOAT in both and name in _UNFAILING:
        return out.let(
            f"{out.converted(a, FLOAT)} {_UNFAILING[name]} {out.converted(b, FLOAT)}", FLOAT
        )
    if FLOAT in both and f"float_{name}" in RUNTIME:
        return out.call(RUNTIME[f"float_{name}"], a, b)
    routine = (in_place and RUNTIME.get(f"any_i{name}")) or RUNTIME.get(f"any_{name}")
    is_row = a.kind in (kinds.LIST, kinds.TUPLE) and name in ("add", "mul")
    return (
        out.call(routine, a, b, kind=a.kind if is_row else None) if routine else out.give_up(TYPE)
    )


def binary(frame: Frame, name: str, left: Value, right: Value, in_place: bool = False) -> Value:
    if folded := _folded(f"__{name}__", left, right):
        return folded
    a, b = frame.out.settle(left), frame.out.settle(right)

    def reflected() -> Value:
        return special(
            frame, b, [f"__r{name}__"], [a], lambda: _arithmetic(frame.out, name, a, b, in_place)
        )

    methods = [f"__i{name}__", f"__{name}__"] if in_place else [f"__{name}__"]
    return special(frame, a, methods, [b], reflected)


def unary(frame: Frame, name: str, operand: Value) -> Value:
    """`name` is neg, pos or invert."""
    if folded := _folded(f"__{name}__", operand):
        return folded
    out, held = frame.out, frame.out.settle(operand)

    def plain() -> Value:
        numpy_forms.check_flags(out, held)
        if name == "invert":
            is_flag = out.is_among(held, [BOOL])  # NumPy's flags invert as flags
            out.require(f"not ({is_flag})", TYPE)
            return out.let(f"~{out.converted(held, INT)}", INT)
        if name == "pos":
            return binary(frame, "sub", held, Constant(0))
        if held.kind == FLOAT:
            return out.let(f"-{held.code}", FLOAT)
        return (
            out.call(operators.any_neg, held)
            if held.kind == ANY
            else out.call(numbers.int_sub, 0, held)
        )

    return special(frame, held, [f"__{name}__"], [], plain)


def truth(frame: Frame, value: Value) -> str | bool:
    out = frame.out
    if isinstance(value, Constant) and _is_plain(value):
        return bool(value.value)
    if isinstance(value, Items | Method):
        return isinstance(value, Method) or bool(value.values)
    held = out.settle(value)
    if held.kind in SCALARS:
        return held.code if held.kind == BOOL else f"{held.code} != 0"
    if held.kind == kinds.NONE or (
        held.kind in out.facts.meanings and not out.facts.class_of(held.kind)
    ):
        return held.kind != kinds.NONE
    answer = special(
        frame, held, ["__bool__", "__len__"], [], lambda: out.call(operators.truth, held)
    )
    settled = out.settle(answer)
    return (
        truth(frame, settled)
        if settled.kind in SCALARS
        else out.call(operators.truth, settled).code
    )


def flag(out: CodeWriter, condition: str | bool) -> Value:
    if isinstance(condition, bool):
        return Constant(condition)
    return Held(condition, BOOL) if condition.isidentifier() else out.let(condition, BOOL)


def negated(condition: str | bool) -> str | bool:
    return not condition if isinstance(condition, bool) else f"not ({condition})"


def _is_atom(kind: int) -> bool:
    return kinds.NONE <= kind <= kinds.STR


def _identical(out: CodeWriter, left: Value, right: Value) -> str | bool:
    if isinstance(left, Lazy | Items | Method) and isinstance(right, Constant):
        return False
    if isinstance(left, Constant) and isinstance(right, Constant) and not _is_plain(right):
        return left.value is right.value
    a, b = out.settle(left), out.settle(right)
    numpy_forms.check_flags(out, a, b)
    if ANY not in (a.kind, b.kind) and (a.kind != b.kind or a.kind == kinds.NONE):
        return a.kind == b.kind
    if any(kind == BOOL or (_is_atom(kind) and kind != kinds.STR) for kind in (a.kind, b.kind)):
        return f"{out.word(a)} == {out.word(b)}"
    return out.call(comparing.identical, a, b).code


def _contains(frame: Frame, holder: Value, wanted: Value) -> str | bool:
    if isinstance(holder, Lazy) or (
        isinstance(holder, Constant) and isinstance(holder.value, type)
    ):
        return truth(frame, calls.call(frame, Constant(registry.named("is_in")), [wanted, holder]))
    a, b = frame.out.settle(holder), frame.out.settle(wanted)
    return truth(
        frame,
        special(frame, a, ["__contains__"], [b], lambda: frame.out.call(operators.contains, a, b)),
    )


def _plain_comparison(out: CodeWriter, sign: str, a: Held, b: Held) -> Value:
    both = {a.kind, b.kind}
    if both <= {INT, BOOL}:
        return out.let(f"{out.converted(a, INT)} {sign} {out.converted(b, INT)}", BOOL)
    if both <= set(SCALARS) or (FLOAT in both and sign not in ("==", "!=")):
        exact = {ANY: numbers.as_exact_float, INT: numbers.exactly}
        x, y = (out.call(exact[each.kind], each) if each.kind in exact else each for each in (a, b))
        return out.let(f"{out.converted(x, FLOAT)} {sign} {out.converted(y, FLOAT)}", BOOL)
    if sign not in ("==", "!="):
        return out.call(
            comparing.ordered, *((a, b) if "<" in sign else (b, a)), Constant("=" in sign)
        )
    may_differ = any(kind >= kinds.OPAQUE for each in (a, b) for kind in out.possible_kinds(each))
    if any(map(_is_atom, both)) and not may_differ:
        return out.let(f"{out.word(a)} {sign} {out.word(b)}", BOOL)
    are_equal = out.call(comparing.equal, a, b)
    return are_equal if sign == "==" else out.let(f"not {are_equal.code}", BOOL)


def compare(frame: Frame, relation: type, left: Value, right: Value) -> Value:
    out = frame.out
    if relation not in _RELATIONS:
        is_identity = relation in (ast.Is, ast.IsNot)
        holds = _identical(out, left, right) if is_identity else _contains(frame, right, left)
        return flag(out, holds if relation in (ast.Is, ast.In) else negated(holds))
    sign, method, mirrored = _RELATIONS[relation]
    if folded := _folded(method, left, right):
        return folded
    a, b = out.settle(left), out.settle(right)

    def reflected() -> Value:
        return special(frame, b, [mirrored], [a], lambda: _plain_comparison(out, sign, a, b))

    return special(frame, a, [method], [b], reflected)
