"""What has been learnt about a program. It only grows, and translation repeats until it stops."""

import collections
import enum
import functools
import itertools
import types
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from playout.compiler import classes, kinds
from playout.compiler.containers import Sites, is_same
from playout.compiler.functions import Function
from playout.compiler.kinds import INT, LIST, NEVER, STR, TUPLE
from playout.compiler.library.registry import BUILT_IN, named
from playout.compiler.numpy_kinds import general
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime.heap import FIRST_SLOT
from playout.compiler.storing import ExpressionSite, with_generator_functions
from playout.support.ownership import is_users
from playout.support.set_layouts import Layout

_OF_NUMPY = kinds.ARRAY, kinds.NUMPY_SCALAR  # the runtime makes each from the other
_LIBRARY = "playout.compiler.library."


class CompileOptions(NamedTuple):
    home: str  # the file of the trial's function
    streams: Mapping[int, int]  # the number of each generator's stream, by the generator's id
    first_seeded: int  # the number of the first stream that a seed stands for
    drawing_caches: frozenset[int] = frozenset()  # the ids of those that last for one trial
    drawing_helpers: frozenset[int] = frozenset()  # the ids of @njit functions that run as Python
    varies_seeds: bool = True  # else a trial that gives a seed is handed over
    globals_vary: bool = False  # then numbers are not written into the code, which cells can share
    text_layouts: Callable[[], Mapping[frozenset[Any], Layout]] = dict  # in the interpreter
    stand_ins: Mapping[Any, Any] = {}  # what to call in place of some functions and routines
    extra_fields: Mapping[str, Any] = {}  # objects that join each result, as the trial leaves them
    is_solved: bool = False  # then a draw that has no stand-in is refused


class Symbol(NamedTuple):
    """The meaning of a kind that has just one value: a function, a class or a sentinel."""

    value: Any


@dataclass(frozen=True)
class BoundMethod:
    """The meaning of a kind whose objects hold a function's first argument."""

    function: Any


@dataclass(frozen=True)
class StoredGenerator:
    function: Function


class Facts(Sites):
    def __init__(
        self, settings: CompileOptions, stored: frozenset[ExpressionSite] = frozenset()
    ) -> None:
        """`stored` are the generator expressions that are to become generator functions."""
        super().__init__()
        self.settings, self._stored = settings, stored
        self.meanings: dict[int, Any] = {}  # of the kinds that are this program's own
        self.made: dict[int, None] = dict.fromkeys((INT, kinds.FLOAT, STR, TUPLE, LIST))
        self.slots: dict[Hashable, tuple[int, Any]] = {}  # each one's place and first value
        self._types: dict[Hashable, int] = {}
        self._marks: set[Hashable] = set()
        self._kinds: dict[Hashable, int] = {}
        self._layouts: dict[int, dict[str, int]] = collections.defaultdict(dict)
        self._free = {
            first: itertools.count(first)
            for first in (kinds.FIRST_ATOM, TUPLE + 1, kinds.FIRST_COMPARED)
        }
        self.buffers: dict[int, Any] = {}  # of the image's arrays, by the id of their owner
        self.names: dict[Hashable, str] = {}  # of the user's globals, by slot's key or object's id
        self._sizes: dict[int, int] = {}
        self.function: Callable[[Any], Function] = functools.cache(self._function)
        self.written_out = functools.cache(classes.written_out)
        self.member = functools.cache(self._member)

    def _function(self, given: Any) -> Function:
        function = given if isinstance(given, Function) else Function.of(given, self.settings.home)
        return with_generator_functions(function, self._stored)

    @property
    def stored_expressions(self) -> frozenset[ExpressionSite]:
        return self._stored | {each for each in self._marks if isinstance(each, ExpressionSite)}

    def type_of(self, key: Hashable) -> int:
        return self._types.get(key, NEVER)

    def widen(self, key: Hashable, kind: int) -> int:
        before = self.type_of(key)
        self._types[key] = wider = self.joined(before, kind)
        self.has_grown |= not is_same(wider, before)
        return wider

    def mark(self, key: Hashable) -> None:
        self.has_grown |= key not in self._marks
        self._marks.add(key)

    def is_marked(self, key: Hashable) -> bool:
        return key in self._marks

    def make(self, kind: int) -> int:
        """Note that values of this kind exist."""
        if general(kind) != kind:
            self.make(general(kind))
            return kind
        if kind not in self.made and kind not in (
            kinds.ANY,
            NEVER,
            kinds.CELL,
            kinds.BUFFER,
            kinds.UNSET,
        ):
            self.made[int(kind)], self.has_grown = None, True
            if kind in _OF_NUMPY:
                self.made |= dict.fromkeys([*_OF_NUMPY, kinds.BOOL, kinds.NONE])
        return kind

    def slot(self, key: Hashable, first_value: Any) -> int:
        return self.slots.setdefault(key, (FIRST_SLOT + len(self.slots), first_value))[0]

    def _kind_for(self, key: Hashable, meaning: Any, first: int = kinds.FIRST_ATOM) -> int:
        if key not in self._kinds:
            self._kinds[key] = next(self._free[first])
            self.meanings[self._kinds[key]] = meaning
        return self.make(self._kinds[key])

    def symbol_kind(self, value: Any) -> int:
        is_bound = isinstance(value, types.MethodType | types.BuiltinMethodType)
        key = (id(value.__self__), value.__name__) if is_bound else id(value)
        return self._kind_for(key, Symbol(value))

    def callable_kind(self, function: Function) -> int:
        """Give the kind of the closures of a `def` or `lambda`."""
        return self._kind_for(function, function)

    def method_kind(self, function: Any) -> int:
        return self._kind_for(BoundMethod(function), BoundMethod(function), kinds.FIRST_COMPARED)

    def generator_kind(self, function: Function) -> int:
        return self._kind_for(StoredGenerator(function), StoredGenerator(function))

    def reserve(self, kind: int, size: int) -> int:
        """Let the objects of a kind have at least so many words, and give how many they have."""
        if size > self.size_of(kind):
            self._sizes[kind], self.has_grown = size, self.has_grown or self.is_iterator(kind)
        return self.size_of(kind)

    def size_of(self, kind: int) -> int:
        return max(self._sizes.get(kind, 1), len(self.layout(kind)))

    def is_instance(self, value: Any) -> bool:
        """Whether it is an object of a class of the user's."""
        return is_users(type(value), self.settings.home)

    def _is_users(self, kind: type) -> bool:
        return (
            kind.__module__.startswith(_LIBRARY)
            or kind in classes.EXCEPTIONS
            or is_users(kind, self.settings.home)
        )

    def instance_kind(self, kind: type) -> int:
        if kind not in self._kinds:
            classes.check(kind, self._is_users)
        if classes.is_named_tuple(kind):
            if (
                classes.has_own_equality(kind)
                or classes.member(kind, "__lt__")[1] is not classes.ABSENT
            ):
                raise Obstacle(f"the named tuple {kind.__name__} compares in its own way")
            return self._kind_for(kind, kind, TUPLE + 1)
        is_compared = classes.has_own_equality(kind)
        return self._kind_for(kind, kind, kinds.FIRST_COMPARED if is_compared else kinds.FIRST_ATOM)

    def class_of(self, kind: int) -> type | None:
        """If it is a class of the user's."""
        meaning = self.meanings.get(kind)
        return meaning if isinstance(meaning, type) else None

    def python_type(self, kind: int) -> type:
        if general(kind) in BUILT_IN:
            return BUILT_IN[general(kind)].python_type
        if self.is_iterator(kind):
            return types.GeneratorType
        meaning = self.meanings[kind]
        if isinstance(meaning, Symbol):
            return type(meaning.value)
        if isinstance(meaning, BoundMethod):
            return types.MethodType
        return self.class_of(kind) or types.FunctionType

    def is_iterator(self, kind: int) -> bool:
        return isinstance(self.meanings.get(kind), StoredGenerator)

    def is_symbol(self, kind: int) -> bool:
        return isinstance(self.meanings.get(kind), Symbol)

    def is_method(self, kind: int) -> bool:
        return isinstance(self.meanings.get(kind), BoundMethod)

    def text_method(self, kind: int) -> Any:
        """Give the function of the user's that `str` calls for a kind, if there is one."""
        own = None if self.is_librarys(kind) else self.class_of(kind)
        found = (classes.member(own or object, name)[1] for name in ("__str__", "__repr__"))
        first = next((each for each in found if each is not classes.ABSENT), None)
        return first if classes.is_written(first) and is_users(first, self.settings.home) else None

    def name_of(self, kind: int) -> str:
        """Name one of the program's own kinds, for the IR's listing."""
        match meaning := self.meanings[kind]:
            case Symbol(value):
                return f"'{getattr(value, '__name__', type(value).__name__)}'"
            case Function() | StoredGenerator() | BoundMethod():
                function: Any = getattr(meaning, "function", meaning)
                name = getattr(function, "__name__", None) or function.name
                return f"{self.python_type(kind).__name__} {name}"
        return str(meaning.__name__)

    def is_librarys(self, kind: int) -> bool:
        """Whether its class only stands in for one of Python's."""
        return (self.class_of(kind) or object).__module__.startswith(_LIBRARY)

    def has_own_items(self, kind: int) -> bool:
        """Whether the user's code, or a stored iterator's, must run to give its items."""
        own = None if self.is_librarys(kind) else self.class_of(kind)
        found = (classes.member(own or object, name)[1] for name in ("__iter__", "__getitem__"))
        return self.is_iterator(kind) or any(each is not classes.ABSENT for each in found)

    def is_enum(self, kind: int) -> bool:
        return issubclass(self.class_of(kind) or object, enum.Enum)

    def _member(self, kind: int, name: str, after: type | None = None) -> tuple[type, Any]:
        """What the class of a kind has under a name, and which class defines that."""
        if own := self.class_of(kind := general(kind)):
            owner, found = classes.member(own, name, after)
            if isinstance(found, types.FunctionType):
                found = self.written_out(owner, name, found)
            if found is classes.ABSENT and classes.is_valued(own) and name.startswith("__"):
                return classes.member(named("ValuedMember"), name)
            if found is classes.ABSENT and issubclass(own, BaseException):
                return classes.member(named("ExceptionMethods"), name)
            if found is not classes.ABSENT or not issubclass(own, tuple):
                return owner, found
            kind = TUPLE
        if self.is_iterator(kind) or self.is_method(kind):
            methods = "GeneratorMethods" if self.is_iterator(kind) else "MethodMethods"
            return classes.member(named(methods), name)
        return classes.member(BUILT_IN[kind].methods if kind in BUILT_IN else object, name)

    def layout(self, kind: int) -> Mapping[str, int]:
        """Where its objects keep each attribute."""
        return self._layouts[kind]

    def add_attribute(self, kind: int, name: str, value_kind: int) -> int:
        self.widen((kind, name), value_kind)
        return self._layouts[kind].setdefault(name, len(self._layouts[kind]))
