"""One function while it is translated: its variables, and where `return` and `break` lead."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from playout.compiler.classes import ABSENT
from playout.compiler.functions import Function
from playout.compiler.image import UNSET
from playout.compiler.kinds import INT, NEVER, UNSET_WORD
from playout.compiler.reasons import ERROR, Obstacle
from playout.compiler.runtime import heap
from playout.compiler.translator.code import JumpTarget
from playout.compiler.translator.values import Body, Constant, Held, Value
from playout.compiler.translator.writer import CodeWriter, stored_as, zero_of

Handler = TypeVar("Handler", bound=Callable[..., Any])

_HANDLERS: dict[type, Callable[["Frame", Any], Any]] = {}
_WORDS = {ast.ClassDef: "a class inside a function", ast.Await: "await"}


def handles(*node_types: type) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(node_types, handler))
        return handler

    return register


def read_shared(out: CodeWriter, owner: Any, name: str, value: Any, varies: bool = False) -> Value:
    """A variable of a module, a class or a closure. It is a constant unless some trial sets it."""
    key = id(owner), name
    if not (out.facts.is_marked(key) or (varies and type(value) in (int, float))):
        return out.give_up(ERROR) if value is ABSENT else Constant(value)
    return out.from_word(f"load(h, {_shared_slot(out, key, value)})", out.facts.type_of(key))


def write_shared(out: CodeWriter, owner: Any, name: str, first_value: Any, value: Value) -> None:
    out.facts.mark(key := (id(owner), name))
    out.facts.widen(key, (held := out.settle(value)).kind)
    out.call(heap.store, _shared_slot(out, key, first_value), held)


def _shared_slot(out: CodeWriter, key: Hashable, first_value: Any) -> int:
    if first_value is ABSENT:
        return out.facts.slot(key, UNSET)
    out.facts.widen(key, out.round.objects.admit(first_value))
    return out.facts.slot(key, first_value)


class Frame:
    def __init__(self, out: CodeWriter, function: Function, key: Hashable, leave: Body) -> None:
        """`key` tells this use of the function from others. `leave` takes what it returns."""
        self.out, self.function, self.key, self.leave = out, function, key, leave
        self.on_yield: Body | None = None
        self.loops: list[tuple[JumpTarget, JumpTarget]] = []  # where `break` and `continue` go
        self.is_muted = False  # within the arguments of a print
        self.cells: dict[str, Held] = {}  # the places of the variables that closures share
        self._known: dict[str, Value] = {}  # variables that are set once, and need no storage
        self._copies: Counter[str] = Counter()  # of a sole assignment, which unrolling repeats
        self._names: dict[str, str] = {}
        self._node: ast.AST | None = None

    def site(self) -> Hashable:
        """What tells one inlined call from the others of this frame, in every round alike."""
        return self._node

    def evaluate(self, node: ast.AST) -> Value:
        out, outer, around = self.out, self.out.place, self._node
        self._node = node
        out.at(self.function.place(node))
        try:
            if type(node) not in _HANDLERS:
                what = getattr(node, "what", "") or _WORDS.get(type(node), "this syntax")
                raise Obstacle(f"{what} is not compiled")
            result: Value = _HANDLERS[type(node)](self, node)
        except Obstacle as obstacle:
            out.refuse(obstacle.cause)
        finally:
            self._node = around
        out.at(outer if self.function.filename else None)
        return result

    def held(self, node: ast.expr) -> Held:
        return self.out.settle(self.evaluate(node))

    def execute(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.evaluate(statement)

    def begin(self, arguments: dict[str, Value], closure: Held | None) -> None:
        for index, name in enumerate(self.function.free):
            assert closure
            self.cells[name] = self.out.let(f"h[place_of({closure.code}) + {index}]", INT)
        self.make_cells(self.function.captured)
        for name in self.function.locals:
            if self.out.facts.is_marked((self.key, name)):  # an inlined call may be in a loop
                self.out.line(f"{self._flag(name)} = False")
        for name, value in arguments.items():
            if self._is_set_once(name):
                self._know(name, value)
            else:
                self.write(name, value)

    def make_cells(self, names: Sequence[str]) -> None:
        for name in names:
            self.cells[name] = self.out.call(heap.allocate, 1)
            self.out.line(f"h[{self.cells[name].code}] = {UNSET_WORD}")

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

    def _variable(self, name: str, kind: int) -> str:
        if name not in self._names:
            self._names[name] = self.out.name(re.sub(r"\W", "_", name, flags=re.ASCII))
        self.out.variables[self._names[name]] = zero_of(kind)
        return self._names[name]

    def _flag(self, name: str) -> str:
        """Whether a variable is set, for one that may be read when it is not."""
        flag = f"has_{self._variable(name, self.out.facts.type_of((self.key, name)))}"
        self.out.variables[flag] = "False"
        return flag

    def _outer(self, name: str) -> tuple[Any, Any]:
        """The holder of a name that is no variable of the trial's functions, and its value."""
        function = self.function
        if name in function.cells and name not in function.globals:
            try:
                return function.cells[name], function.cells[name].cell_contents
            except ValueError:
                return function.cells[name], ABSENT
        return function.namespace, function.namespace.get(name, vars(builtins).get(name, ABSENT))

    def read(self, name: str) -> Value:
        out, owner, key = self.out, self.function.owner(name), (self.key, name)
        if owner is None:
            holder, value = self._outer(name)
            if value is ABSENT and not out.facts.is_marked((id(holder), name)):
                out.refuse(f"name {name!r} is not defined")
            varies = out.facts.settings.globals_vary and bool(self.function.filename)
            return read_shared(out, holder, name, value, varies)
        if name in self.cells:
            return out.from_word(
                f"load(h, {self.cells[name].code})", out.facts.type_of((owner, name))
            )
        if self._setting(name) not in out.surely_set or name in self.function.deleted:
            out.facts.mark(key)
            out.require(self._flag(name), ERROR)
        elif name in self._known:
            return self._known[name]
        if (kind := out.facts.type_of(key)) == NEVER:
            out.give_up(ERROR)
        value = Held(self._variable(name, kind), kind)
        return out.pinned(value) if name in self.function.walrus_targets else value

    def delete(self, name: str) -> None:
        self.read(name)
        if name in self.cells or self.function.owner(name) is None:
            raise Obstacle("del of a variable that functions share is not compiled")
        self.out.line(f"{self._flag(name)} = False")

    def write(self, name: str, value: Value, *, is_looped: bool = False) -> None:
        out, owner, key = self.out, self.function.owner(name), (self.key, name)
        if owner is None:
            holder, first_value = self._outer(name)
            write_shared(out, holder, name, first_value, value)
        elif name in self.cells:
            out.facts.widen((owner, name), (held := out.settle(value)).kind)
            out.line(f"h[{self.cells[name].code}] = {out.word(held)}")
        elif self._is_set_once(name) and not is_looped and out.round.needs_no_storage(value):
            self._know(name, value)
        else:
            kind = out.facts.widen(key, (held := out.settle(value)).kind)
            out.line(f"{self._variable(name, kind)} = {stored_as(held, kind)}")
            self._note_set(name)
            if out.facts.is_marked(key):
                out.line(f"{self._flag(name)} = True")
