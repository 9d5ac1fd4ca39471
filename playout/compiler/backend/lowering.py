"""Write a module of the IR in LLVM's assembly language.

A function gives a status, which is 0 unless it failed, and takes a pointer for its result. That is
Numba's convention too, so procedures and the runtime's routines can call each other.
"""

import itertools
import struct
from collections import Counter
from collections.abc import Iterable, Sequence

from playout.compiler import kinds, reasons
from playout.compiler.ir import ops
from playout.compiler.ir.builder import registers_of
from playout.compiler.ir.ops import Block, Literal, Module, Op, Operand, Procedure
from playout.compiler.kinds import BOOL, FLOAT, INT, SCALARS
from playout.compiler.library.registry import BUILT_IN
from playout.compiler.routines import RUNTIME
from playout.compiler.runtime import heap
from playout.compiler.runtime.heap import MARKS_IN_WORD

PREFIX = "playout."  # of the names of routines
REGIONS = "playout"  # the root of the tags that tell which accesses to the heap cannot overlap

_BOXING = {INT: "box_int", FLOAT: "box_float", BOOL: "box_bool"}
_UNBOXING = {INT: "unbox_int", FLOAT: "unbox_float", BOOL: "unbox_bool"}
_CASTS = {(BOOL, INT): "zext", (BOOL, FLOAT): "uitofp", (INT, FLOAT): "sitofp"}
_ON_WORDS = {"+": "add nsw", "-": "sub nsw", "*": "mul nsw", "&": "and", "|": "or", "^": "xor"}
_ON_WORDS |= {"==": "icmp eq", "!=": "icmp ne", "<": "icmp slt", "<=": "icmp sle"}
_ON_WORDS |= {">": "icmp sgt", ">=": "icmp sge"}
_ON_FLOATS = {"+": "fadd", "-": "fsub", "*": "fmul", "==": "fcmp oeq", "!=": "fcmp une"}
_ON_FLOATS |= {"<": "fcmp olt", "<=": "fcmp ole", ">": "fcmp ogt", ">=": "fcmp oge"}
_UNLIKELY = '!0 = !{!"branch_weights", i32 1, i32 2000}'
_SMALL_PROCEDURE = 40  # operations, up to which one that calls no other is written into its callers


def _held(kind: int) -> str:
    return {FLOAT: "double", BOOL: "i1"}.get(kind, "i64")


def _passed(kind: int) -> str:
    """Numba passes a flag as a byte."""
    return "i8" if kind == BOOL else _held(kind)


def _literal(literal: Literal) -> str:
    if literal.kind == FLOAT:
        return "0x" + struct.pack(">d", literal.value).hex()
    return str(int(literal.value))


def _mark_of(block: Block) -> int | None:
    return last.mark if isinstance(last := block.ops[-1], ops.Branch) else None


def _inlining(procedure: Procedure) -> str:
    """A trial stays a call, so that no access moves into the next, which uses its words anew."""
    if procedure.name.startswith("attempt_"):
        return "noinline"
    own = [op for block in procedure.blocks for op in block.ops if type(op) is not ops.Assign]
    is_leaf = not any(isinstance(op, ops.Invoke) for op in own)
    return "alwaysinline" if is_leaf and len(own) <= _SMALL_PROCEDURE else ""


class _Function:
    """One procedure. Each register is a slot on the stack, which LLVM turns into values."""

    def __init__(self, procedure: Procedure, called: dict[str, None]) -> None:
        self._procedure, self._called = procedure, called
        registers = dict.fromkeys([*procedure.parameters, *registers_of(procedure.blocks)])
        self._slots: dict[Operand, str] = {each: f"%r{n}" for n, each in enumerate(registers)}
        self._lines: list[str] = []
        self._numbers = itertools.count()
        self._failures: dict[tuple[int | None, int, bool], str] = {}
        self._ways_in = Counter(each for block in procedure.blocks for each in block.successors)
        marks = [mark for mark in map(_mark_of, procedure.blocks) if mark is not None]
        self._mark_words = sorted({mark // MARKS_IN_WORD for mark in marks})
        self._marked_ways: dict[int, int] = {}  # the successor of each
        self._handler: int | None = None
        self._place = 0

    def _let(self, instruction: str) -> str:
        self._lines.append(f"{(name := f'%v{next(self._numbers)}')} = {instruction}")
        return name

    def _read(self, operand: Operand) -> str:
        if isinstance(operand, Literal):
            return _literal(operand)
        return self._let(f"load {_held(operand.kind)}, ptr {self._slots[operand]}")

    def _told(self, operand: Operand) -> str:
        """Read a value so that LLVM sees its kind, and drops a routine's code for other kinds."""
        value = self._read(operand)
        if isinstance(operand, Literal) or operand.kind in (kinds.ANY, *SCALARS):
            return value
        place = self._let(f"and i64 {value}, {kinds.PLACE}")
        return self._let(f"or i64 {place}, {operand.kind << 32}")

    def _write(self, target: Operand | None, value: str) -> None:
        if target:
            self._lines.append(f"store {_held(target.kind)} {value}, ptr {self._slots[target]}")

    def _passing(self, kind: int, value: str) -> str:
        return f"{_passed(kind)} {self._let(f'zext i1 {value} to i8') if kind == BOOL else value}"

    def _taking(self, kind: int, value: str) -> str:
        return self._let(f"icmp ne i8 {value}, 0") if kind == BOOL else value

    def _failure(self, status: str, is_faithful: bool) -> str:
        """Leave a status, and give the label that deals with it."""
        self._lines.append(f"store i32 {status}, ptr %status")
        key = self._handler, self._place, is_faithful
        return self._failures.setdefault(key, f"%failure{len(self._failures)}")

    def _fail_if(self, has_failed: str, status: str, is_faithful: bool) -> None:
        failure, onward = self._failure(status, is_faithful), f"onward{next(self._numbers)}"
        self._lines += [
            f"br i1 {has_failed}, label {failure}, label %{onward}, !prof !0",
            f"{onward}:",
        ]

    def _call(self, head: str, arguments: Iterable[str], result: int, is_faithful: bool) -> str:
        status = self._let(f"call i32 {head}{''.join(f', {each}' for each in arguments)})")
        self._fail_if(self._let(f"icmp ne i32 {status}, 0"), status, is_faithful)
        return self._taking(result, self._let(f"load {_passed(result)}, ptr %{_passed(result)}"))

    def _routine(self, name: str, values: Sequence[str], is_faithful: bool = False) -> str:
        routine, self._called[name] = RUNTIME[name], None
        head = f"@{PREFIX}{name}(ptr %{_passed(routine.result)}, ptr %exception"
        arguments = ["ptr %h"] * routine.takes_heap + [
            *map(self._passing, routine.parameters, values)
        ]
        return self._call(head, arguments, routine.result, is_faithful)

    def _converted(self, source: Operand, kind: int) -> str:
        value = self._read(source)
        if source.kind == kind or not {source.kind, kind} & set(SCALARS):
            return value
        if cast := _CASTS.get((source.kind, kind)):
            return self._let(f"{cast} {_held(source.kind)} {value} to {_held(kind)}")
        return self._routine(_UNBOXING[kind] if kind in SCALARS else _BOXING[source.kind], [value])

    def _has_kind(self, word: str, wanted: Sequence[int]) -> str:
        own, answer = self._let(f"ashr i64 {word}, 32"), "false"
        for kind in wanted:
            if kind in (INT, FLOAT):
                test = self._routine("is_int" if kind == INT else "is_float", [word])
            else:
                test = self._let(f"icmp eq i64 {own}, {kind}")
            answer = self._let(f"or i1 {answer}, {test}")
        return answer

    def _address(self, holder: Operand, offset: int) -> str:
        place = self._let(f"and i64 {self._read(holder)}, {kinds.PLACE}")
        index = self._let(f"add i64 {place}, {offset}")
        address = self._let(f"getelementptr inbounds i64, ptr %h, i64 {index}")
        is_register = isinstance(holder, Literal) and offset < heap.FIRST_SLOT
        if is_register or holder.kind in BUILT_IN:  # whose words the runtime has its own tags for
            return address
        root = f'!{{!"{REGIONS}"}}'
        region = f'!{{!"field {offset}", {root}, i64 0}}'
        return f"{address}, !tbaa !{{{region}, {region}, i64 0}}"

    def _value(self, op: Op) -> str:
        """Write an operation that goes on in its block, and give its result."""
        match op:
            case ops.Assign(target=Operand(kind=kind), sources=[source]):
                return self._converted(source, kind)
            case ops.Binary(sources=[a, b]):
                instruction = (_ON_FLOATS if a.kind == FLOAT else _ON_WORDS)[op.sign]
                return self._let(f"{instruction} {_held(a.kind)} {self._read(a)}, {self._read(b)}")
            case ops.HasKind(sources=[word]):
                return self._has_kind(self._read(word), op.kinds)
            case ops.Load(sources=[holder]):
                return self._let(f"load i64, ptr {self._address(holder, op.offset)}")
            case ops.Store(sources=[holder, word]):
                self._lines.append(
                    f"store i64 {self._read(word)}, ptr {self._address(holder, op.offset)}"
                )
            case ops.Call():
                return self._routine(op.routine, [*map(self._told, op.sources)], op.is_faithful)
            case ops.Invoke(target=Operand(kind=kind)):
                head = f"@code.{op.procedure}(ptr %{_passed(kind)}, ptr %marks, ptr %h"
                arguments = [self._passing(each.kind, self._read(each)) for each in op.sources]
                return self._call(head, arguments, kind, True)
            case ops.Require(sources=[flag]):
                self._fail_if(self._let(f"xor i1 {self._read(flag)}, true"), str(op.reason), True)
            case ops.Catch():
                return self._let(f"zext i32 {self._let('load i32, ptr %status')} to i64")
        return ""

    def _way(self, branch: ops.Branch, number: int) -> str:
        """Give the label of one way. It needs no mark if it alone leads to a branch with marks."""
        successor = branch.successors[number]
        is_implied = (
            self._ways_in[successor] == 1
            and _mark_of(self._procedure.blocks[successor]) is not None
        )
        if branch.mark is None or is_implied:
            return f"%L{successor}"
        self._marked_ways[branch.mark + number] = successor
        return f"%mark{branch.mark + number}"

    def _mark(self, mark: int, successor: int) -> None:
        word, bit = divmod(mark, MARKS_IN_WORD)
        self._lines.append(f"mark{mark}:")
        marked = self._let(f"load i64, ptr %marks{word}")
        self._lines.append(
            f"store i64 {self._let(f'or i64 {marked}, {1 << bit}')}, ptr %marks{word}"
        )
        self._lines.append(f"br label %L{successor}")

    def _leave(self, status: str) -> str:
        """Marks are gathered in registers, and only now added to those of the trial."""
        for word in self._mark_words:
            at = self._let(f"getelementptr i64, ptr %marks, i64 {word}")
            before, own = self._let(f"load i64, ptr {at}"), self._let(f"load i64, ptr %marks{word}")
            self._lines.append(f"store i64 {self._let(f'or i64 {before}, {own}')}, ptr {at}")
        return f"ret i32 {status}"

    def _exit(self, op: ops.Exit) -> str:
        match op:
            case ops.Branch(sources=[flag]):
                then, otherwise = (self._way(op, number) for number in range(2))
                return f"br i1 {self._read(flag)}, label {then}, label {otherwise}"
            case ops.Return(sources=[source]):
                kind = self._procedure.result
                self._lines.append(
                    f"store {self._passing(kind, self._converted(source, kind))}, ptr %result"
                )
                return self._leave("0")
            case ops.Fail(sources=[status]):
                code = self._let(f"trunc i64 {self._read(status)} to i32")
                return f"br label {self._failure(code, True)}"
        return f"br label %L{op.successors[0]}"

    def _block(self, number: int, block: Block) -> None:
        self._lines.append(f"L{number}:")
        self._handler = block.handler
        for op in block.ops:
            self._place = op.place
            if isinstance(op, ops.Exit):
                ending = self._exit(op)
                self._lines.append(ending)
            else:
                self._write(op.target, self._value(op))

    def _deal_with_failure(self, handler: int | None, place: int, is_faithful: bool) -> None:
        """The innermost line of the user's adds its place to a status."""
        status = self._let("load i32, ptr %status")
        if not is_faithful:
            status = _uncatchable(self._lines, status)
        if place:
            is_bare = self._let(f"icmp ult i32 {status}, {1 << reasons.REASON_BITS}")
            placed = self._let(f"or i32 {status}, {place << reasons.REASON_BITS}")
            status = self._let(f"select i1 {is_bare}, i32 {placed}, i32 {status}")
        onward = "%failed" if handler is None else f"%L{handler}"
        self._lines += [f"store i32 {status}, ptr %status", f"br label {onward}"]

    def lines(self) -> list[str]:
        procedure, lines = self._procedure, self._lines
        own = "".join(f", {_passed(p.kind)} %p{n}" for n, p in enumerate(procedure.parameters))
        lines.append(
            f"define internal i32 @code.{procedure.name}"
            f"(ptr noalias %result, ptr noalias %marks, ptr %h{own}) "
            f"{_inlining(procedure)} nounwind {{"
        )
        lines += [f"%{each} = alloca {each}" for each in ("i8", "i64", "double")]
        lines += ["%status = alloca i32", "%exception = alloca ptr"]
        lines += [f"{slot} = alloca {_held(each.kind)}" for each, slot in self._slots.items()]
        for word in self._mark_words:
            lines += [f"%marks{word} = alloca i64", f"store i64 0, ptr %marks{word}"]
        for register in self._slots:
            self._write(register, "zeroinitializer")
        for number, each in enumerate(procedure.parameters):
            self._write(each, self._taking(each.kind, f"%p{number}"))
        lines.append("br label %L0")
        for number, block in enumerate(procedure.blocks):
            self._block(number, block)
        for key, label in self._failures.items():
            lines.append(f"{label[1:]}:")
            self._deal_with_failure(*key)
        for mark, successor in self._marked_ways.items():
            self._mark(mark, successor)
        lines.append("failed:")
        ending = self._leave(self._let("load i32, ptr %status"))
        return [*lines, ending, "}"]


def _uncatchable(lines: list[str], status: str) -> str:
    """Turn the status of an exception into one that hands the trial over."""
    lines += [
        f"{status}.reason = and i32 {status}, {reasons.REASON_MASK}",
        f"{status}.is_exception = icmp uge i32 {status}.reason, {reasons.RAISED}",
        f"{status}.place = xor i32 {status}, {status}.reason",
        f"{status}.error = or i32 {status}.place, {reasons.ERROR}",
        f"{status}.new = select i1 {status}.is_exception, i32 {status}.error, i32 {status}",
    ]
    return f"{status}.new"


def _as_routine(procedure: Procedure) -> list[str]:
    """Let the runtime call a procedure. It is not written to go on after an exception."""
    own = "".join(f", {_passed(p.kind)} %p{n}" for n, p in enumerate(procedure.parameters))
    lines = [
        f"define i32 @{PREFIX}{procedure.name}(ptr %result, ptr %error, ptr %h{own}) nounwind {{",
        f"%register = getelementptr i64, ptr %h, i64 {heap.MARKS}",
        "%marks = load ptr, ptr %register",
        f"%status = call i32 @code.{procedure.name}(ptr %result, ptr %marks, ptr %h{own})",
    ]
    status = _uncatchable(lines, "%status")
    return [*lines, f"ret i32 {status}", "}"]


def lowered(module: Module) -> tuple[str, list[str]]:
    """Give the assembly, and the names of the routines that it calls."""
    lines, called = [_UNLIKELY], dict[str, None]()
    for procedure in module.procedures:
        lines += _Function(procedure, called).lines()
        if procedure.name in RUNTIME:
            lines += _as_routine(procedure)
    for name in called.keys() - {each.name for each in module.procedures}:
        routine = RUNTIME[name]
        types = ["ptr"] * (2 + routine.takes_heap) + [*map(_passed, routine.parameters)]
        lines.append(f"declare i32 @{PREFIX}{name}({', '.join(types)})")
    return "\n".join(lines), list(called)
