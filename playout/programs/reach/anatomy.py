"""What one value is, and which other values it holds. `walk` goes from one to the next."""

import array
import collections
import contextlib
import dataclasses
import enum
import functools
import gc
import hashlib
import inspect
import io
import itertools
import marshal
import random
import re
import sys
import types
import typing
from collections.abc import Collection, Iterable, Mapping, MappingView
from typing import Any, NamedTuple

import numpy as np

from playout.programs.reach.helpers import fixed_signatures
from playout.programs.reach.mentions import MISSING, cell_value
from playout.support.ownership import is_native, is_users

Parts = list[tuple[str, Any]]  # each with its label: ".name", "[key]", or "" for an inner part


class Nature(enum.Enum):
    FIXED = enum.auto()  # has no state or identity that matters, though its parts may
    FUNCTION = enum.auto()  # the user's
    CLASS = enum.auto()  # the user's
    MODULE = enum.auto()  # the user's, used as a whole
    OBJECT = enum.auto()  # a container, an array or an instance: all its state can be read
    ROWS = enum.auto()
    FRAME = enum.auto()  # of pandas or Polars
    GENERATOR = enum.auto()  # of random numbers
    OPAQUE = enum.auto()  # has state that Python does not show


class Anatomy(NamedTuple):
    kind: Nature
    facts: Any  # plain data: all that matters about the value, apart from its parts
    parts: Parts


class Rows(NamedTuple):
    """The lists or dicts of plain values in a big table, which are walked as one."""

    rows: list[Any]


_MANY_ROWS = 256
ATOMS = frozenset({type(None), type(...), bool, int, float, complex, str, bytes})
_SEQUENCES = (list, tuple, collections.deque)
_READABLE = {
    typing.Generic,
    *(object, *ATOMS, *_SEQUENCES, set, frozenset, types.SimpleNamespace),
    *(dict, collections.OrderedDict, collections.defaultdict, np.ndarray, bytearray, array.array),
}
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_TOLD_BY_TEXT = {"datetime", "decimal", "fractions", "pathlib", "uuid", "zoneinfo", "operator"}
_TOLD_TYPES = (range, slice, np.dtype, types.GenericAlias, types.UnionType)
_STATELESS = {"playout", "logging", "typing", "_thread", "_abc", "threading", "numba", "rich"}
_METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
_JIT_OPTIONS = ("error_model", "fastmath", "parallel")  # those that change results


def package(cls: Any) -> str:
    """Libraries move things between their modules, so only the first name counts."""
    return str(getattr(cls, "__module__", "")).partition(".")[0]


def encoded(data: Any) -> bytes:
    return marshal.dumps(data, 2)  # the last format that ignores identity and interning


def is_plain(items: Collection[Any]) -> bool:
    """Whether all are numbers, texts and tuples of such. Quick for big tables."""
    while not (kinds := set(map(type, items))) <= ATOMS:
        if not kinds - ATOMS <= {tuple}:
            return False
        items = list(itertools.chain.from_iterable(i for i in items if type(i) is tuple))
    return True


def is_cache(value: Any) -> bool:
    """Whether it is a function of the user's under `lru_cache`."""
    if type(value).__name__ != "_lru_cache_wrapper":
        return False
    return inspect.isfunction(inner := inspect.unwrap(value)) and is_users(inner)


def slots(cls: type) -> dict[str, Any]:
    own = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    members = [pair for base in own for pair in vars(base).items()]
    return {name: slot for name, slot in members if isinstance(slot, types.MemberDescriptorType)}


def slot_value(slot: Any, instance: Any) -> Any:
    try:
        return slot.__get__(instance)
    except AttributeError:
        return MISSING


def own_dict(value: Any) -> dict[str, Any] | None:
    """An object's attributes, never through `__getattr__`, which may be the user's."""
    return object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else None


def attributes(names: Mapping[str, Any]) -> Parts:
    return [(f".{name}", names[name]) for name in sorted(names, key=str)]


def is_special(name: Any) -> bool:
    return isinstance(name, str) and name.startswith("_") and name.endswith("_")


def _inner(*values: Any) -> Parts:
    return [("", value) for value in values]


def _wrapped(value: Any) -> Parts:
    """The user's functions that a library's wrapper holds."""
    names = own_dict(value) or {}
    inner = [names["__wrapped__"]] if "__wrapped__" in names else []
    if isinstance(names.get("registry"), types.MappingProxyType):  # of singledispatch
        inner += itertools.chain.from_iterable(names["registry"].items())
    if not inner and inspect.isfunction(value):
        held = map(cell_value, value.__closure__ or ())
        inner = [each for each in held if inspect.isfunction(each) and is_users(each)]
    return _inner(*inner)


def _is_authored(name: str, member: Any) -> bool:
    """Whether the user put it in a class. What Python adds differs between versions."""
    if not name.startswith("_"):
        return True
    function = member.__func__ if isinstance(member, classmethod | staticmethod) else member
    if inspect.isfunction(function):
        return function.__name__ != "__annotate__" and is_users(inspect.unwrap(function))
    if is_special(name):
        return hasattr(type(member), "cache_info") or package(type(member)) == "numba"
    return name not in ("_abc_impl", "_is_protocol", "_is_runtime_protocol")


def _class(cls: Any) -> Anatomy:
    if package(type(cls)) == "numba":  # a jitclass, whose base is the class as written
        fields = [(name, str(kind)) for name, kind in cls.class_type.struct.items()]
        return Anatomy(Nature.FIXED, ("jitclass", fields), _inner(*cls.__bases__))
    if not is_users(cls):
        return Anatomy(Nature.FIXED, ("class", package(cls), cls.__name__), [])
    members = {name: each for name, each in vars(cls).items() if _is_authored(name, each)}
    facts = ["class", cls.__name__]
    if isinstance(cls, enum.EnumType):
        members |= cls.__members__
        facts.append(list(cls.__members__))
    parts = attributes(members) + _inner(type(cls), *cls.__bases__)
    if options := vars(cls).get("__dataclass_params__"):
        facts += [options.init, options.eq, options.order, options.frozen, options.unsafe_hash]
        for each in dataclasses.fields(cls):
            facts.append((each.name, each.init, each.compare, each.hash, each.kw_only is True))
            parts += [(f".{each.name}", part) for part in (each.default, each.default_factory)]
    return Anatomy(Nature.CLASS, facts, parts)


def sort_key(value: Any, depth: int = 4) -> bytes:
    """Orders the members of a set by content, since their hashes differ between processes."""
    if is_plain([value]):
        return encoded(value)
    if inspect.isfunction(value) or isinstance(value, type):
        return encoded(value.__qualname__)
    if isinstance(value, set | frozenset):
        return encoded(sorted(sort_key(each, depth - 2) for each in value) if depth > 0 else [])
    _, facts, parts = anatomy(value)
    return encoded((facts, [sort_key(part, depth - 1) for _, part in parts if depth > 0]))


def _items(items: Collection[Any], keys: Iterable[Any] | None = None) -> tuple[Any, Parts]:
    if is_plain(items):
        return list(items), []
    if len(items) > _MANY_ROWS and set(map(type, items)) <= {list, dict}:
        values = (row.values() for row in items if type(row) is dict)
        if is_plain(list(itertools.chain(*items, *values))):
            return None, [("[...]", Rows(list(items)))]
    labels = map(_label, itertools.count() if keys is None else keys)
    return None, list(zip(labels, items, strict=False))


def _label(key: Any) -> str:
    return f"[{key!r:.30}]" if type(key) in (int, str) else "[...]"


def _array(value: Any) -> tuple[Any, Parts]:
    value = np.asarray(value)
    if value.dtype.hasobject:
        facts, parts = _items(value.ravel().tolist())
        return (value.shape, facts), parts
    if value.dtype.names:  # field by field, since the padding between them is arbitrary
        return [(name, _array(value[name])[0]) for name in value.dtype.names], []
    content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    return (value.dtype.str, value.shape, hashlib.sha256(content.data).digest()), []


def _contents(value: Any) -> tuple[Any, Parts]:
    """The contents of a container, or of an instance of a class that derives from one."""
    if isinstance(value, dict | types.MappingProxyType):
        (keys, key_parts), (values, parts) = _items(value.keys()), _items(value.values(), value)
        if isinstance(value, collections.defaultdict):
            parts += _inner(value.default_factory)
        return (keys, values), key_parts + parts
    if isinstance(value, set | frozenset):
        return _items(sorted(value, key=encoded if is_plain(value) else sort_key))
    if isinstance(value, _SEQUENCES):
        facts, parts = _items(value)
        return (facts, value.maxlen if isinstance(value, collections.deque) else None), parts
    if isinstance(value, np.ndarray | bytearray | array.array):
        return _array(value)
    atom: Any
    for atom in (int, float, complex, str, bytes):
        if isinstance(value, atom):
            return atom.__getnewargs__(value), []
    return None, []


def _instance(value: Any) -> Anatomy:
    cls: Any = type(value)
    facts, parts = _contents(value)
    if cls in _READABLE and not cls.__dictoffset__:
        is_fixed = cls in (tuple, frozenset)
        return Anatomy(Nature.FIXED if is_fixed else Nature.OBJECT, (cls.__name__, facts), parts)
    names = {name: slot_value(slot, value) for name, slot in slots(cls).items()}
    names |= own_dict(value) or {}
    if isinstance(value, enum.Enum):
        names = {name: each for name, each in names.items() if not is_special(name)}
        names |= {"name": value._name_, "value": value._value_}
    elif not is_users(cls):  # without what the library derives from the rest
        names = {
            name: each
            for name, each in names.items()
            if not isinstance(inspect.getattr_static(cls, name, None), functools.cached_property)
            and not (inspect.ismethod(each) and each.__self__ is value)
        }
    for name in ("__doc__", "__module__", "__annotations__", "__annotate__", "__type_params__"):
        names.pop(name, None)  # as copied by functools.wraps
    is_fixed = isinstance(value, tuple) and not cls.__dictoffset__
    parts += attributes(names) + _inner(cls)
    return Anatomy(Nature.FIXED if is_fixed else Nature.OBJECT, facts, parts)


def _frame(value: Any) -> Anatomy:
    if package(type(value)) == "polars":
        table = value.to_frame() if hasattr(value, "to_frame") else value
        columns, labels = table.get_columns(), table.columns
        arrays = [
            c.to_numpy() if c.dtype.is_numeric() and not c.has_nulls() else c.to_list()
            for c in columns
        ]
    else:
        table = value.to_frame() if value.ndim == 1 else value
        columns = [table.index, *(column for _, column in table.items())]
        arrays, labels = [c.to_numpy() for c in columns], [*table.index.names, *table.columns]
    contents = [_contents(each) for each in arrays]
    kinds = [str(column.dtype) for column in columns]
    facts = type(value).__name__, list(map(str, labels)), kinds, [each for each, _ in contents]
    return Anatomy(Nature.FRAME, facts, [part for _, parts in contents for part in parts])


def _numba(value: Any) -> Anatomy:
    if function := getattr(getattr(value, "_dispatcher", value), "py_func", None):
        given = getattr(value, "targetoptions", {})
        options = [given.get(name) or None for name in _JIT_OPTIONS]
        signatures = value.types if getattr(value, "_frozen", False) else fixed_signatures(value)
        facts = "jit", list(map(str, signatures)), str(getattr(value, "locals", {}))
        return Anatomy(Nature.FIXED, facts, _inner(function, *options))
    if isinstance(value, Collection):  # a typed list or dict
        facts, parts = _contents(dict(value) if isinstance(value, Mapping) else list(value))
        return Anatomy(Nature.OPAQUE, facts, parts)
    if kind := getattr(value, "_numba_type_", None):  # an instance of a jitclass
        fields = {name: getattr(value, name) for name in getattr(kind, "struct", ())}
        return Anatomy(Nature.OPAQUE, "jitclass", attributes(fields | kind.jit_methods))
    return Anatomy(Nature.FIXED, ("numba", getattr(value, "name", None)), _wrapped(value))


def _wrapper(value: Any) -> Parts | None:
    """The parts of something that only passes calls on."""
    if isinstance(value, types.MethodType):
        return _inner(value.__func__, value.__self__)
    if isinstance(value, _METHODS):
        owner = value.__self__
        return _inner(value.__name__, owner.__name__ if inspect.ismodule(owner) else owner)
    if isinstance(value, functools.partial | functools.partialmethod):
        return _inner(value.func, *value.args) + attributes(value.keywords)
    if isinstance(value, property):
        return _inner(value.fget, value.fset, value.fdel)
    if isinstance(value, classmethod | staticmethod):
        return _inner(value.__func__)
    if isinstance(value, functools.cached_property):
        return _inner(value.func)
    if isinstance(value, functools.singledispatchmethod):
        return _inner(value.dispatcher)
    if isinstance(value, np.vectorize):
        return _inner(value.pyfunc, value.otypes, value.excluded, value.signature)
    if isinstance(value, types.MappingProxyType):
        return _inner(*gc.get_referents(value))
    if isinstance(value, np.ufunc):  # one from frompyfunc holds the function
        return _inner(value.__name__, *filter(inspect.isfunction, gc.get_referents(value)))
    return None


def _opaque(value: Any) -> Anatomy:
    cls = type(value)
    facts, parts = None, _inner(cls) + attributes(own_dict(value) or {})
    if inspect.isgenerator(value):
        parts += _inner(value.__name__, value.gi_code) + attributes(
            inspect.getgeneratorlocals(value)
        )
    elif isinstance(value, itertools.count):
        facts = repr(value)
    elif package(cls) == "itertools" or isinstance(value, MappingView):
        parts += _inner(*(each for each in gc.get_referents(value) if each is not cls))
    elif not isinstance(value, io.IOBase | np.random.SeedSequence):
        with contextlib.suppress(Exception):  # what cannot be pickled is known by its class alone
            parts += _inner(*value.__reduce_ex__(4)[1:3])
    return Anatomy(Nature.OPAQUE, facts, parts)


def _is_library_global(value: Any) -> bool:
    """Whether it is a library's own global, such as `scipy.stats.norm` or `os.environ`."""
    cls = type(value)
    module = sys.modules.get(cls.__module__)
    if module is None or cls.__module__ == "builtins" or is_users(module):
        return False
    return any(each is value for each in list(vars(module).values()))


def anatomy(value: Any) -> Anatomy:
    """Take apart anything but the user's functions and modules, whose parts depend on the code."""
    cls: Any = type(value)
    if cls in (list, dict, set, frozenset, tuple, np.ndarray):
        return _instance(value)
    if cls is Rows:  # with how many are distinct, as [[0] * 3] * 300 has one row only
        return Anatomy(Nature.ROWS, (value.rows, len(set(map(id, value.rows)))), [])
    home, name = package(cls), cls.__name__
    if cls in ATOMS or value is MISSING:
        return Anatomy(Nature.FIXED, "unset" if value is MISSING else (value,), [])
    if value is dataclasses.MISSING:  # whose class differs between Pythons
        return Anatomy(Nature.FIXED, ("dataclasses", "_MISSING_TYPE"), [])
    if isinstance(value, np.generic):
        return Anatomy(Nature.FIXED, *_array(value))
    if isinstance(value, type):
        return _class(value)
    if isinstance(value, types.ModuleType):
        return Anatomy(Nature.FIXED, ("module", value.__name__), [])
    if isinstance(value, types.CodeType):
        return Anatomy(Nature.FIXED, value.co_names, [])
    if (parts := _wrapper(value)) is not None:
        return Anatomy(Nature.FIXED, name, parts)
    if isinstance(value, types.FunctionType) or name == "_lru_cache_wrapper":
        parts = _wrapped(value)
        return Anatomy(
            Nature.FIXED, ("function", None if parts else package(value), value.__name__), parts
        )
    if home == "numba":
        return _numba(value)
    if home == "playout" and "py_func" in (own_dict(value) or {}):
        return Anatomy(Nature.FIXED, "experiment", _inner(value.py_func))
    if _is_library_global(value):
        return Anatomy(Nature.FIXED, (home, name), [])
    if isinstance(value, _GENERATORS):
        return Anatomy(Nature.GENERATOR, "generator", _inner(cls) if is_users(cls) else [])
    if (home in _STATELESS and not is_users(cls)) or value is sys.stdout or value is sys.stderr:
        return Anatomy(Nature.FIXED, "stateless", [])
    if isinstance(value, re.Pattern):
        return Anatomy(Nature.FIXED, (value.pattern, value.flags), [])
    is_told = home in _TOLD_BY_TEXT or name in ("Timestamp", "Timedelta", "NAType", "NaTType")
    if (is_told and not is_users(cls)) or isinstance(value, _TOLD_TYPES):
        return Anatomy(Nature.FIXED, (name, str(value)), [])
    if home in ("pandas", "polars") and name in ("DataFrame", "Series"):
        return _frame(value)
    if home == "pandas" and name.endswith("Index"):
        return Anatomy(Nature.FIXED, *_array(value))
    if is_native(cls) and (inspect.isdatadescriptor(value) or inspect.ismethoddescriptor(value)):
        return Anatomy(
            Nature.FIXED, ("descriptor", getattr(value, "__name__", None)), _wrapped(value)
        )
    if all(base in _READABLE or not is_native(base) for base in cls.__mro__):
        return _instance(value)
    return _opaque(value)
