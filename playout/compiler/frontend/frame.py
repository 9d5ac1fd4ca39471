"""One function while it is translated: its variables, and where `return` and `break` lead."""

import ast
import builtins
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from playout.compiler.classes import ABSENT
from playout.compiler.frontend import writer
from playout.compiler.frontend.values import Body, Constant, Value
from playout.compiler.frontend.writer import HEAP, CodeWriter
from playout.compiler.functions import Function
from playout.compiler.image import UNSET, is_word_sized
from playout.compiler.ir.builder import JumpTarget
from playout.compiler.ir.ops import Literal, Operand, Register
from playout.compiler.kinds import BOOL, CELL, NEVER
from playout.compiler.library import registry
from playout.compiler.reasons import ERROR, Obstacle

Handler = TypeVar("Handler", bound=Callable[..., Any])

_HANDLERS: dict[type, Callable[["Frame", Any], Any]] = {}
_WORDS = {ast.ClassDef: "a class inside a function", ast.Await: "await"}


def handles(*node_types: type) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(node_types, handler))
        return handler

    return register


def read_shared(out: CodeWriter, owner: Any, name: str, value: Any, is_users: bool) -> Value:
    """Read a variable of a module, a class or a closure: a constant, unless some trial sets it."""
    key = id(owner), name
    out.facts.names[key] = out.facts.names[id(value)] = name
    if out.facts.is_marked(key):
        return out.read_field(HEAP, _shared_slot(out, key, value), out.facts.type_of(key))
    if value is ABSENT:
        out.give_up(ERROR)
    if not (is_users and is_word_sized(value)):
        return Constant(value)
    if out.facts.settings.globals_vary and not isinstance(owner, type):
        return out.number_at(key, value)
    return Constant(value, key)


def write_shared(out: CodeWriter, owner: Any, name: str, first_value: Any, value: Value) -> None:
    out.facts.mark(key := (id(owner), name))
    out.facts.widen(key, (held := out.settle(value)).kind)
    out.write_field(HEAP, _shared_slot(out, key, first_value), held)


def _shared_slot(out: CodeWriter, key: Hashable, first_value: Any) -> int:
    if first_value is ABSENT:
        return out.facts.slot(key, UNSET)
    out.facts.widen(key, out.round.objects.admit(first_value))
    return out.facts.slot(key, first_value)


class Loop(NamedTuple):
    end: JumpTarget  # where `break` goes
    onward: JumpTarget  # and `continue`
    finalizers: int  # how many were in force around it


class Finalizer(NamedTuple):
    """The `finally` of a `try` that is being translated."""

    body: Sequence[ast.stmt]
    handler: int | None  # around the `try`
    loops: list[Loop]  # likewise


class Frame:
    def __init__(self, out: CodeWriter, function: Function, key: Hashable, leave: Body) -> None:
        """`key` tells this use of the function from others. `leave` takes what it returns."""
        self.out, self.function, self.key, self.leave = out, function, key, leave
        self.on_yield: Callable[[Value], Value] | None = None  # which gives what is sent back
        self.loops: list[Loop] = []
        self.finalizers: list[Finalizer] = []
        self.reraise: Callable[[], None] = lambda: out.give_up(ERROR)
        self.is_muted = False  # within the arguments of a print
        self.cells: dict[str, Operand] = {}  # of the variables that closures share
        self._is_faithful = registry.is_faithful(function)
        self._known: dict[str, Value] = {}  # variables that are set once, and need no storage
        self._copies: Counter[str] = Counter()  # of a sole assignment, which unrolling repeats
        self._registers: dict[str, Register] = {}
        self._flags: dict[str, Register] = {}
        self._node: ast.AST | None = None

    def site(self) -> Hashable:
        """Give what tells one inlined call from the others of this frame, in every round alike."""
        return self._node

    def resume(self, node: ast.AST) -> None:
        """Turn to a node of this function, from the code of an iterator or of its caller."""
        self._node, self.out.is_watched = node, bool(self.function.filename)
        self.out.is_faithful, self.out.site = self._is_faithful, (self.key, node)
        self.out.at(self.function.place(node))

    def evaluate(self, node: ast.AST) -> Value:
        out, function = self.out, self.function
        outer, around = out.place, (self._node, out.is_watched, out.is_faithful, out.site)
        self.resume(node)
        try:
            if type(node) not in _HANDLERS:
                what = getattr(node, "what", "") or _WORDS.get(type(node), "this syntax")
                raise Obstacle(f"{what} is not compiled")
            result: Value = _HANDLERS[type(node)](self, node)
            out.round.passed.add(function.place(node))
        except Obstacle as obstacle:
            out.refuse(obstacle.cause)
        finally:
            self._node, out.is_watched, out.is_faithful, out.site = around
            out.at(outer if function.filename else None)
        return out.known(result)

    def held(self, node: ast.expr) -> Operand:
        return self.out.settle(self.evaluate(node))

    def execute(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.evaluate(statement)

    def finalize(self, kept: int = 0) -> None:
        """Write the `finally` of each `try` that a jump leaves, the innermost first."""
        pending, loops = self.finalizers, self.loops
        try:
            for count in reversed(range(kept, len(pending))):
                self.finalizers, self.loops = pending[:count], pending[count].loops
                with self.out.handled_by(pending[count].handler):
                    self.execute(pending[count].body)
        finally:
            self.finalizers, self.loops = pending, loops

    def begin(self, arguments: Mapping[str, Value], closure: Operand | None) -> None:
        for index, name in enumerate(self.function.free):
            assert closure
            self.cells[name] = self.out.load(closure, index, CELL)
        self.make_cells(self.function.captured)
        for name in self.function.locals:
            if self.out.facts.is_marked((self.key, name)):  # an inlined call may be in a loop
                self._set_flag(name, False)
        for name, value in arguments.items():
            if self._is_set_once(name):
                self._know(name, value)
            else:
                self.write(name, value)

    def make_cells(self, names: Sequence[str]) -> None:
        for name in names:
            self.cells[name] = self.out.new_object(CELL, [writer.UNSET])

    def _is_set_once(self, name: str) -> bool:
        is_doubtful = self.out.facts.is_marked((self.key, name))
        return self.function.locals[name] == 1 and name not in self.cells and not is_doubtful

    def _know(self, name: str, value: Value) -> None:
        self._note_set(name)
        self._known[name] = value

    def _setting(self, name: str) -> Hashable:
        """A variable that is set once is surely set only where its latest copy has surely run."""
        return self, name, self._copies[name]

    def _note_set(self, name: str) -> None:
        self._known.pop(name, None)
        if self._is_set_once(name):
            self._copies[name] += 1
        self.out.surely_set.add(self._setting(name))

    def _variable(self, name: str, kind: int) -> Register:
        register = self._registers.setdefault(name, Register(kind, name))
        register.kind = kind  # if that has grown, there will be another round
        return register

    def _flag(self, name: str) -> Register:
        """Give the register that tells whether a variable is set, if it may be read when not."""
        return self._flags.setdefault(name, Register(BOOL, f"has_{name}"))

    def _set_flag(self, name: str, is_set: bool) -> None:
        self.out.assign(self._flag(name), Literal(BOOL, is_set))

    def _outer(self, name: str) -> tuple[Any, Any]:
        """Give the holder and the value of a name that is no variable of the trial's functions."""
        function = self.function
        if name in function.cells and name not in function.globals:
            try:
                return function.cells[name], function.cells[name].cell_contents
            except ValueError:
                return function.cells[name], ABSENT
        return function.namespace, function.namespace.get(name, vars(builtins).get(name, ABSENT))

    def read(self, name: str) -> Value:
        """Give a copy, which later assignments to the variable leave as it is."""
        out, owner, key = self.out, self.function.owner(name), (self.key, name)
        if owner is None:
            holder, value = self._outer(name)
            if value is ABSENT and not out.facts.is_marked((id(holder), name)):
                out.refuse(f"name {name!r} is not defined")
            return read_shared(out, holder, name, value, bool(self.function.filename))
        if name in self.cells:
            return out.read_field(self.cells[name], 0, out.facts.type_of((owner, name)))
        if self._setting(name) not in out.surely_set or name in self.function.deleted:
            out.facts.mark(key)
            out.require(self._flag(name), ERROR)
        elif name in self._known:
            return self._known[name]
        if (kind := out.facts.type_of(key)) == NEVER:
            out.give_up(ERROR)
        return out.copy(self._variable(name, kind), kind)

    def delete(self, name: str) -> None:
        self.read(name)
        if name in self.cells:
            self.out.store(self.cells[name], 0, writer.UNSET)
        elif self.function.owner(name) is None:
            raise Obstacle("del of a global variable is not compiled")
        else:
            self._set_flag(name, False)

    def write(self, name: str, value: Value, *, is_looped: bool = False) -> None:
        out, owner, key = self.out, self.function.owner(name), (self.key, name)
        if owner is None:
            holder, first_value = self._outer(name)
            write_shared(out, holder, name, first_value, value)
        elif name in self.cells:
            out.facts.widen((owner, name), (held := out.settle(value)).kind)
            out.store(self.cells[name], 0, held)
        elif self._is_set_once(name) and not is_looped and out.round.needs_no_storage(value):
            self._know(name, value)
        else:
            kind = out.facts.widen(key, (held := out.settle(value)).kind)
            out.assign(self._variable(name, kind), held)
            self._note_set(name)
            if out.facts.is_marked(key):
                self._set_flag(name, True)
