"""What a user's class offers, including the methods that `dataclass` wrote for it."""

import abc
import collections
import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

from playout.compiler.functions import Function
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime.comparing import same

ABSENT: Any = object()
_NOT_GIVEN = object()
_FOUNDATIONS: tuple[Any, ...] = object, tuple, abc.ABC, typing.Generic, typing.Protocol, enum.Enum
_FOUNDATIONS += int, str, enum.ReprEnum, enum.IntEnum, enum.StrEnum
# The built-in exceptions that do no more than keep their arguments.
EXCEPTIONS: tuple[type, ...] = (
    *(BaseException, Exception, ArithmeticError, AssertionError, IndexError, KeyError, LookupError),
    *(NotImplementedError, OverflowError, RuntimeError, StopIteration, TypeError, ValueError),
    ZeroDivisionError,
)
_FOUNDATIONS += EXCEPTIONS
_METACLASSES = type, abc.ABCMeta, enum.EnumType, type(typing.Protocol)
_UNFOLLOWED = (
    "__getattr__",
    "__getattribute__",
    "__setattr__",
    "__new__",
    "__del__",
    "__index__",
    "__format__",
)
_RELATIONS = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


def is_valued(kind: type) -> bool:
    """Whether it is an Enum whose members are also whole numbers or strings."""
    return issubclass(kind, enum.Enum) and issubclass(kind, int | str)


def _is_generated(member: Any) -> bool:
    """Whether `dataclass`, `namedtuple` or `Enum` wrote a method."""
    function = getattr(member, "__func__", member)
    if not isinstance(function, types.FunctionType):
        return False
    return function.__code__.co_filename == "<string>" or function.__module__ == "enum"


def is_written(member: Any) -> bool:
    function = getattr(member, "__func__", member)
    return isinstance(function, types.FunctionType) and not _is_generated(member)


def check(kind: type, is_users: Callable[[type], bool]) -> None:
    """Refuse a class whose objects are more than their attributes and methods."""
    if not is_users(kind) or type(kind) not in _METACLASSES:
        raise Obstacle(
            f"{kind.__module__}.{kind.__qualname__} has no compiled form".removeprefix("builtins.")
        )
    for base in kind.__mro__:
        is_value = base in (tuple, int, str) and not (is_named_tuple(kind) or is_valued(kind))
        if is_value or not (is_users(base) or base in _FOUNDATIONS):
            raise Obstacle(f"{kind.__name__} inherits from {base.__name__}")
    for name in _UNFOLLOWED:
        if (found := member(kind, name)[1]) is not ABSENT and not _is_generated(found):
            raise Obstacle(f"{kind.__name__} defines {name}")


def member(kind: type, name: str, after: type | None = None) -> tuple[type, Any]:
    """Give the class that defines a name, and the member. `after` is where `super()` starts."""
    bases = kind.__mro__[kind.__mro__.index(after) + 1 if after else 0 :]
    for base in bases:
        if base not in _FOUNDATIONS and name in vars(base):
            found = vars(base)[name]
            is_storage = isinstance(found, types.MemberDescriptorType | enum.property)
            is_special = name.startswith("__") and callable(found)
            is_copied = issubclass(base, enum.Enum) and is_special and not is_written(found)
            return base, ABSENT if is_storage or is_copied else found
    return object, ABSENT


def has_own_equality(kind: type) -> bool:
    names = "__eq__", "__hash__"
    return is_valued(kind) or any(member(kind, name)[1] is not ABSENT for name in names)


def is_frozen(kind: type) -> bool:
    """Whether setting an attribute raises."""
    options = getattr(kind, "__dataclass_params__", None)
    return issubclass(kind, enum.Enum | tuple) or bool(options and options.frozen)


def attributes(instance: Any) -> dict[str, Any]:
    found = dict(getattr(instance, "__dict__", {}))
    if isinstance(instance, BaseException):
        return found | {"args": instance.args}
    if isinstance(instance, enum.Enum):
        own = {name: value for name, value in found.items() if not name.endswith("_")}
        if member(type(instance), "__str__")[1] is ABSENT:
            own["_text_"] = str(instance)
        return own | {"name": instance.name, "value": instance.value}
    slots = inspect.getmembers_static(type(instance), inspect.ismemberdescriptor)
    return found | {name: getattr(instance, name) for name, _ in slots if hasattr(instance, name)}


def written_out(owner: type, name: str, found: Any) -> Any:
    """A member as it is, or as a function with source if `dataclass` made it from text."""
    if is_named_tuple(owner) and found.__globals__ is vars(collections):
        return _of_named_tuple(owner, name)
    if not (_is_generated(found) and dataclasses.is_dataclass(owner)):
        return found
    if name == "__init__":
        return _initialiser(owner)
    fields = [each.name for each in dataclasses.fields(owner) if each.compare]
    mine, theirs = ("".join(f"{who}.{field}, " for field in fields) for who in ("self", "other"))
    alike = " and ".join(["True", *(f"same(self.{field}, other.{field})" for field in fields)])
    results = {"__eq__": alike} | {
        k: f"({mine}) {sign} ({theirs})" for k, sign in _RELATIONS.items()
    }
    if name == "__hash__":
        return Function.written(f"def __hash__(self): return hash(({mine}))", {})
    if name not in results:
        return ABSENT
    body = f"({results[name]}) if same_class(self, other) else NotImplemented"
    return Function.written(
        f"def {name}(self, other): return {body}", {"same": same, "same_class": same_class}
    )


def _of_named_tuple(owner: Any, name: str) -> Any:
    items = ", ".join(f"{field!r}: self.{field}" for field in owner._fields)
    texts = {
        "_replace": "def _replace(self, /, **changes): return replace(self, **changes)",
        "_asdict": f"def _asdict(self): return {{{items}}}",
    }
    namespace = {"replace": dataclasses.replace}
    return Function.written(texts[name], namespace) if name in texts else ABSENT


def same_class(first: Any, second: Any) -> bool:
    return type(first) is type(second)


def _initialiser(owner: Any) -> Function:
    fields = {each.name: each for each in dataclasses.fields(owner)}
    _, *parameters = inspect.signature(owner.__init__).parameters.values()
    if any(each.name not in fields for each in parameters):
        raise Obstacle(f"{owner.__name__} has an InitVar")
    namespace: dict[str, Any] = {"_absent": _NOT_GIVEN, "_set": object.__setattr__}
    words, lines = ["_self"], ["pass"]
    for each in parameters:
        if each.kind is each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        words.append(
            each.name if each.default is each.empty else f"{each.name}=_default_{each.name}"
        )
    for name, field in fields.items():
        value = name if field.init else f"_default_{name}"
        namespace[f"_default_{name}"] = field.default
        if field.default_factory is not dataclasses.MISSING:
            namespace |= {f"_default_{name}": _NOT_GIVEN, f"_make_{name}": field.default_factory}
            value = f"_make_{name}() if {value} is _absent else {value}"
        elif not field.init and field.default is dataclasses.MISSING:
            continue
        lines.append(f"_set(_self, {name!r}, {value})")
    if hasattr(owner, "__post_init__"):
        lines.append("_self.__post_init__()")
    return Function.written(f"def __init__({', '.join(words)}): {'; '.join(lines)}", namespace)


def fields_of(kind: Any) -> list[str]:
    """List the fields of a dataclass or a named tuple. Any other class has none."""
    if dataclasses.is_dataclass(kind):
        return [each.name for each in dataclasses.fields(kind)]
    return list(kind._fields) if kind and is_named_tuple(kind) else []
