"""Arithmetic, comparisons and truth: bare where the kinds are known, and on words where not."""

import ast
import contextlib
import functools
import operator
from collections.abc import Callable, Sequence

from playout.compiler import kinds
from playout.compiler.classes import ABSENT
from playout.compiler.containers import one_of
from playout.compiler.frontend import calls
from playout.compiler.frontend.attributes import special
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import Constant, Items, Lazy, Method, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.ir.builder import Condition
from playout.compiler.ir.ops import Literal, Operand
from playout.compiler.kinds import ANY, BOOL, FLOAT, INT, SCALARS
from playout.compiler.library import registry
from playout.compiler.numpy_kinds import general
from playout.compiler.reasons import TYPE
from playout.compiler.routines import RUNTIME
from playout.compiler.runtime import comparing, numbers, operators, sequences, strings, tables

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
    """Work out an operation on constants, unless it fails or could be huge."""
    values = [vars(each)["value"] for each in operands if _is_plain(each)]
    is_growing = name in ("__mul__", "__pow__", "__lshift__")
    if len(values) < len(operands) or (
        is_growing and any(type(v) is int and abs(v) > _SHORT for v in values)
    ):
        return None
    with contextlib.suppress(ArithmeticError, TypeError, ValueError):
        origins = [vars(each)["origin"] or repr(vars(each)["value"]) for each in operands]
        is_users = any(vars(each)["origin"] for each in operands)
        result = Constant(getattr(operator, name)(*values), (name, *origins) if is_users else None)
        return result if _is_plain(result) else None
    return None


def _power(out: CodeWriter, a: Operand, b: Operand) -> Operand:
    if FLOAT in (a.kind, b.kind):
        return out.call(numbers.float_pow, a, b)
    is_whole = a.kind == b.kind == INT and isinstance(b, Literal) and b.value >= 0
    if is_whole:
        return out.call(numbers.int_pow, a, b)
    return out.call(operators.any_pow, a, b, kind=one_of((INT, FLOAT)))


def _number_type(out: CodeWriter, name: str, a: Operand, b: Operand) -> int | None:
    """Give the type of what two words make, if they are sure to be numbers."""
    firsts, seconds = ({*out.possible_kinds(each)} for each in (a, b))
    if not firsts | seconds <= {*SCALARS} or name in (*_BITS, "truediv"):
        return None
    return one_of((INT, FLOAT)) if FLOAT in firsts | seconds else INT


def _of_rows(out: CodeWriter, name: str, a: Operand, b: Operand, in_place: bool) -> Operand | None:
    """Join or repeat lists or tuples, where the kinds of both operands tell how."""
    if name == "add" and in_place and a.kind == kinds.LIST and b.kind in (kinds.LIST, kinds.TUPLE):
        out.call(sequences.extend, a, b)
        return a
    if name == "add" and a.kind == b.kind:
        return out.call(sequences.concatenated, a, b, kind=int(a.kind))
    if name == "mul" and b.kind == INT and not in_place:
        return out.call(sequences.repeated, a, b, kind=int(a.kind))
    return None


def _arithmetic(out: CodeWriter, name: str, a: Operand, b: Operand, in_place: bool) -> Operand:
    both = {a.kind, b.kind}
    if name == "pow":
        return _power(out, a, b)
    if name in _BITS and both <= {INT, BOOL}:
        kind = BOOL if both == {BOOL} else INT
        return out.binary(out.converted(a, kind), _BITS[name], out.converted(b, kind))
    if (both <= {INT, BOOL} or name.endswith("shift")) and f"int_{name}" in RUNTIME:
        return out.call(RUNTIME[f"int_{name}"], a, b)
    if FLOAT in both and name in _UNFAILING:
        return out.binary(out.converted(a, FLOAT), _UNFAILING[name], out.converted(b, FLOAT))
    if FLOAT in both and f"float_{name}" in RUNTIME:
        return out.call(RUNTIME[f"float_{name}"], a, b)
    if a.kind in (kinds.LIST, kinds.TUPLE) and (row := _of_rows(out, name, a, b, in_place)):
        return row
    if name == "add" and both == {kinds.STR}:
        return out.call(strings.appended, a, b)
    routine = (in_place and RUNTIME.get(f"any_i{name}")) or RUNTIME.get(f"any_{name}")
    if not routine:
        out.give_up(TYPE)
    is_row = a.kind in (kinds.LIST, kinds.TUPLE) and name in ("add", "mul")
    return out.call(routine, a, b, kind=int(a.kind) if is_row else _number_type(out, name, a, b))


def _either_way(
    frame: Frame,
    a: Operand,
    b: Operand,
    methods: list[str],
    mirrored: str,
    plain: Callable[[], Value],
) -> Value:
    """Ask the left operand and then the right, but first a right one that is of a subclass."""
    out, facts, is_relation = frame.out, frame.out.facts, not mirrored.startswith("__r")

    def reflected() -> Value:
        return special(frame, b, [mirrored], [a], plain)

    def comes_first(kind: int, base: int) -> bool:
        found = facts.member(kind, mirrored)[1]
        is_own = found is not ABSENT and (
            is_relation or found is not facts.member(base, mirrored)[1]
        )
        is_in_place = len(methods) > 1 and facts.member(base, methods[0])[1] is not ABSENT
        return (
            kind != base
            and is_own
            and not is_in_place
            and issubclass(facts.python_type(kind), facts.python_type(base))
        )

    bases, others = ([k for k in out.possible_kinds(x) if facts.class_of(k)] for x in (a, b))
    heirs = {base: [kind for kind in others if comes_first(kind, base)] for base in bases}
    is_heir = out.any_of(
        out.all_of([out.is_among(a, [base]), out.is_among(b, found)])
        for base, found in heirs.items()
        if found
    )
    return out.choose(is_heir, reflected, lambda: special(frame, a, methods, [b], reflected))


def binary(frame: Frame, name: str, left: Value, right: Value, in_place: bool = False) -> Value:
    if folded := _folded(f"__{name}__", left, right):
        return folded
    if name == "pow" and isinstance(right, Constant):  # on whose sign the result's type depends
        right = Constant(right.value)
    a, b = frame.out.settle(left), frame.out.settle(right)
    methods = [f"__i{name}__", f"__{name}__"] if in_place else [f"__{name}__"]
    return _either_way(
        frame, a, b, methods, f"__r{name}__", lambda: _arithmetic(frame.out, name, a, b, in_place)
    )


def unary(frame: Frame, name: str, operand: Value) -> Value:
    """`name` is neg, pos or invert."""
    if folded := _folded(f"__{name}__", operand):
        return folded
    out, held = frame.out, frame.out.settle(operand)

    def plain() -> Value:
        if name == "invert":
            return out.binary(out.converted(held, INT), "^", -1)
        if name == "pos":
            return binary(frame, "sub", held, Constant(0))
        if held.kind == FLOAT:
            return out.binary(Literal(FLOAT, -0.0), "-", held)
        if held.kind == ANY:
            return out.call(operators.any_neg, held)
        return out.call(numbers.int_sub, 0, held)

    return special(frame, held, [f"__{name}__"], [], plain)


def truth(frame: Frame, value: Value) -> Condition:
    out = frame.out
    if isinstance(value, Constant) and _is_plain(value):
        return bool(value.value)
    if isinstance(value, Items | Method):
        return isinstance(value, Method) or bool(value.values)
    held = out.plain(out.settle(value))
    if held.kind in SCALARS:
        return held if held.kind == BOOL else out.binary(held, "!=", 0)
    if kinds.STR <= held.kind <= kinds.ITEMS and not out.facts.class_of(held.kind):
        return out.binary(out.call(sequences.length, held), "!=", 0)
    if held.kind == kinds.NONE or (
        held.kind in out.facts.meanings and not out.facts.class_of(held.kind)
    ):
        return held.kind != kinds.NONE
    answer = special(
        frame, held, ["__bool__", "__len__"], [], lambda: out.call(operators.truth, held)
    )
    settled = out.settle(answer)
    return truth(frame, settled) if settled.kind in SCALARS else out.call(operators.truth, settled)


def flag(condition: Condition) -> Value:
    return Constant(condition) if isinstance(condition, bool) else condition


def _is_atom(kind: int) -> bool:
    return kinds.NONE <= kind <= kinds.STR


def _identical(out: CodeWriter, left: Value, right: Value) -> Condition:
    if isinstance(left, Lazy | Items | Method) and isinstance(right, Constant):
        return isinstance(right.value, tuple) and out.give_up(TYPE)
    if isinstance(left, Constant) and isinstance(right, Constant) and not _is_plain(right):
        return out.give_up(TYPE) if isinstance(right.value, tuple) else left.value is right.value
    a, b = out.settle(left), out.settle(right)
    if ANY not in (a.kind, b.kind) and (general(a.kind) != general(b.kind) or a.kind == kinds.NONE):
        return a.kind == b.kind
    if any(kind == BOOL or (_is_atom(kind) and kind != kinds.STR) for kind in (a.kind, b.kind)):
        return out.binary(out.word(a), "==", out.word(b))
    methods = [kind for kind in out.facts.made if out.facts.is_method(kind)]
    out.require(out.negated(out.all_of(out.is_among(each, methods) for each in (a, b))), TYPE)
    return out.call(comparing.identical, a, b)


def _contains(frame: Frame, holder: Value, wanted: Value) -> Condition:
    out = frame.out

    def by_loop(items: Value) -> Value:
        return calls.call(frame, Constant(registry.named("is_in")), [wanted, items])

    if isinstance(holder, Lazy) or (
        isinstance(holder, Constant) and isinstance(holder.value, type)
    ):
        return truth(frame, by_loop(holder))
    a, b = out.settle(holder), out.settle(wanted)

    def plain() -> Value:
        if kinds.DICT <= a.kind <= kinds.COUNTER:
            return out.binary(out.call(tables.find, a, b), ">=", 0)
        if kinds.RANGE <= a.kind <= kinds.DEQUE and not out.facts.class_of(a.kind):
            return out.binary(out.call(comparing.index_of, a, b, 0), ">=", 0)
        own = [([kind], by_loop) for kind in out.possible_kinds(a) if out.facts.has_own_items(kind)]
        return out.switch(a, own, lambda: out.call(operators.contains, a, b))

    return truth(frame, special(frame, a, ["__contains__"], [b], plain))


def _plain_comparison(out: CodeWriter, sign: str, a: Operand, b: Operand) -> Value:
    both = {a.kind, b.kind}
    if both <= {INT, BOOL}:
        return out.binary(out.converted(a, INT), sign, out.converted(b, INT))
    if both <= set(SCALARS) or (FLOAT in both and sign not in ("==", "!=")):
        exact = {ANY: numbers.as_exact_float, INT: numbers.exactly}
        x, y = (out.call(exact[each.kind], each) if each.kind in exact else each for each in (a, b))
        return out.binary(out.converted(x, FLOAT), sign, out.converted(y, FLOAT))
    if sign not in ("==", "!="):
        return out.call(
            comparing.ordered, *((a, b) if "<" in sign else (b, a)), Constant("=" in sign)
        )
    may_differ = any(kind >= kinds.OPAQUE for each in (a, b) for kind in out.possible_kinds(each))
    if any(map(_is_atom, both)) and not may_differ:
        return out.binary(out.word(a), sign, out.word(b))
    are_equal = out.call(comparing.equal, a, b)
    return are_equal if sign == "==" else flag(out.negated(are_equal))


def _with_derived_inequality(out: CodeWriter, a: Operand, b: Operand) -> list[int]:
    """Give the kinds of `a` whose `__eq__` comes before a `__ne__` that `b` may have."""

    def has(kind: int, name: str) -> bool:
        return out.facts.member(kind, name)[1] is not ABSENT

    is_contested = any(has(kind, "__ne__") for kind in out.possible_kinds(b))
    own = filter(out.facts.class_of, out.possible_kinds(a) if is_contested else ())
    return [kind for kind in own if has(kind, "__eq__") and not has(kind, "__ne__")]


def _are_alike(out: CodeWriter, left: Items, right: Items) -> bool:
    """Whether two tuples are equally long, and hold only whole numbers and flags."""
    parts = [*left.values, *right.values]
    is_whole = all(
        isinstance(each, Operand | Constant) and out.settle(each).kind in (INT, BOOL)
        for each in parts
    )
    return len(left.values) == len(right.values) > 0 and is_whole


def _compared_in_turn(
    frame: Frame, relation: type, firsts: Sequence[Value], seconds: Sequence[Value]
) -> Value:
    """Compare two tuples that are never made, by the first items that differ or else the last."""
    here = functools.partial(compare, frame, left=firsts[0], right=seconds[0])
    if len(firsts) == 1:
        return here(relation)
    return frame.out.choose(
        truth(frame, here(ast.Eq)),
        lambda: _compared_in_turn(frame, relation, firsts[1:], seconds[1:]),
        lambda: here(relation),
    )


def compare(frame: Frame, relation: type, left: Value, right: Value) -> Value:
    out = frame.out
    if relation not in _RELATIONS:
        is_identity = relation in (ast.Is, ast.IsNot)
        holds = _identical(out, left, right) if is_identity else _contains(frame, right, left)
        return flag(holds if relation in (ast.Is, ast.In) else out.negated(holds))
    sign, method, mirrored = _RELATIONS[relation]
    if folded := _folded(method, left, right):
        return folded
    if isinstance(left, Items) and isinstance(right, Items) and _are_alike(out, left, right):
        return _compared_in_turn(frame, relation, left.values, right.values)
    a, b = out.settle(left), out.settle(right)
    plain = functools.partial(_plain_comparison, out, sign, a, b)
    is_derived = relation is ast.NotEq and out.is_among(a, _with_derived_inequality(out, a, b))
    return out.choose(
        is_derived, plain, lambda: _either_way(frame, a, b, [method], mirrored, plain)
    )
