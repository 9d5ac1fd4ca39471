"""From what is given for a parameter of a user's function to its checked value, and back again."""

import ast
import dataclasses
import enum
import functools
import hashlib
import inspect
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from playout.contract.parameters import Parameter, one_of
from playout.errors import InputError, shorten, unknown
from playout.inputs import data_files
from playout.inputs.files import Files
from playout.inputs.functions import FunctionName
from playout.programs.parameters import packing
from playout.programs.parameters.values import (
    NONE,
    OWN_DEFAULT,
    ArrayItems,
    Labelled,
    ListItems,
)
from playout.programs.reach.anatomy import package
from playout.programs.reach.code import UserCode
from playout.programs.reach.helpers import plain
from playout.support import units
from playout.support.blame import blame

Family: TypeAlias = Literal[
    "scalar", "list", "array", "frame", "dict", "record", "enum", "function", "any"
]

MAX_LIST = 10_000
ACCEPTS = {
    "list": "a list such as [[1,2],[3,4]], a variable's name or a file",
    "array": "numbers such as a+b+c, an array, a variable's name or a file",
    "frame": "a DataFrame, a variable's name, or a .csv or .parquet file",
    "dict": "a dict, a variable's name or a .json file",
    "record": "an instance, a dict of its fields, a variable's name or a .json file",
    "function": "a function: its name, or file.py:name",
    "any": "any value",
}
_MOST_SHOWN_ITEMS = 10
_LONGEST_SKETCH = 48
_WORDS = {"true": True, "false": False}


@dataclass(frozen=True)
class Reader:
    name: str
    family: Family
    kind: Any  # the class that the annotation or the default names
    typed: Parameter | None  # checks a scalar, or a flat list of them
    depth: int  # of a list's nesting
    is_optional: bool
    default: Any  # the object in the user's code, or `inspect.Parameter.empty`
    namespace: Mapping[str, Any]
    # Whether flat arrays become floats, item by item, which is how release 1.0.0 stored them.
    as_floats: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # workers read no values, and must not be sent a whole module

    @functools.cached_property
    def checked_default(self) -> Any:
        """None if there is no default."""
        default = self.default
        if default is inspect.Parameter.empty:
            return None
        if default is None:
            return NONE
        if self.family == "enum" and isinstance(default, self.kind):
            return self._member(default)
        if callable(default) and self._is_named(default):
            return Labelled(default.__name__, default)
        try:
            value = self._plain(default)
        except InputError:
            return OWN_DEFAULT
        is_exact = self.as_floats or self.family == "scalar" or _is_same(value, default)
        return value if is_exact else OWN_DEFAULT

    def split(self, given: Any, files: Files) -> list[Any] | None:
        """The checked values, unless they are told apart as those of any parameter are."""
        if isinstance(given, str):
            items = self._literals(given)
            return items and [self._data(item) for item in items]
        if self.family == "array" and _is_array(given) and given is not self.default:
            array = self._converted(given)
            is_short = array.ndim == 1 and len(array) <= _MOST_SHOWN_ITEMS
            if not (is_short and array.dtype == float):
                files.note_python_value()
                return [self._stored(array)]
        elif not self._is_one(given):
            return None
        return [self.read(given, files)]

    def _is_one(self, given: Any) -> bool:
        if isinstance(given, enum.Enum):
            return True
        if self.family in ("scalar", "enum") or (self.family == "list" and self.typed):
            return False
        if self.family == "list" and isinstance(given, list):
            return depth_of(given) <= self.depth
        return _is_array(given) or isinstance(given, Mapping | set | frozenset)

    def read(self, given: Any, files: Files) -> Any:
        """One checked value."""
        if isinstance(given, os.PathLike):
            given = os.fspath(given)
        if given is self.default:
            return self.checked_default
        if self.is_optional and self._is_none(given):
            return NONE
        if isinstance(given, str) and given == self.checked_default:
            return self.checked_default
        if self.family == "scalar":
            return self._plain(files.name_function(given) if callable(given) else given)
        if self.family == "enum":
            return self._member(given)
        if isinstance(given, str):
            return self._from_text(given, files)
        if callable(given) and not packing.is_record(type(given)):
            return self._function(given, files)
        value = self._data(given)
        if isinstance(value, Labelled):
            files.note_python_value()
        return value

    def restore(self, stored: Any, table: Any, functions: Sequence[Any]) -> Any:
        """The checked value that a run folder recorded. No file is read."""
        code = [UserCode.of(function) for function in functions]
        if table is not None:
            try:
                item = packing.unpack(table, self._classes(), functions)
            except InputError as error:
                raise InputError(f"{self.name}={stored}: {error}") from None
            return Labelled(stored, item, table, code)
        if code:
            return Labelled(stored, functions[0], code=code)
        if stored == self.checked_default:
            return self.checked_default
        if self.is_optional and stored == NONE:
            return NONE
        return self._member(stored) if self.family == "enum" else self._plain(stored)

    def _is_none(self, given: Any) -> bool:
        if not isinstance(given, str):
            return given is None
        may_be_word = self.family in ("any", "enum", "function") or self.kind in (str, Literal)
        return given == "None" or (given == "none" and not may_be_word)

    def _plain(self, given: Any) -> Any:
        """A value that a row shows in full."""
        if self.family == "any" and _is_scalar(given):
            return given.item() if isinstance(given, np.generic) else given
        if self.typed is None:
            raise self._refusal(given)
        if isinstance(given, np.ndarray) and given.ndim == 0:
            given = given.item()
        value = self.typed.parse(given)
        if self.family == "scalar" or self.kind is tuple:
            return value
        return ArrayItems(value) if self.family == "array" else ListItems(value)

    def _refusal(self, given: Any) -> InputError:
        accepts = ACCEPTS.get(self.family) if self.typed is None else self.typed.accepts
        shown = repr(shorten(given)) if isinstance(given, str) else f"a {type(given).__name__}"
        return InputError(f"{self.name} takes {accepts}, not {shown}.")

    def _member(self, given: Any) -> Labelled:
        """The Enum's member that is given by itself, its name or its value."""
        if not isinstance(given, self.kind):
            members = self.kind.__members__
            text = units.as_text(given).strip().removeprefix(f"{self.kind.__name__}.")
            by_value = {units.as_text(member.value): member for member in members.values()}
            if text in by_value and text not in members:
                given = by_value[text]
            else:
                given = members[one_of(self.name, "", list(members)).parse(text)]
        if given.name not in self.kind.__members__:  # flags that were combined
            return self._stored(given, given.name)
        return Labelled(given.name, given)

    def _literals(self, text: str) -> list[Any] | None:
        """The lists or dicts that the text spells out, if it does."""
        takes_words = self.typed is not None and self.typed.holds == "text"
        if self.family in ("scalar", "enum") or takes_words or not re.match(r"\s*[\[{]", text):
            return None
        try:
            return list(ast.literal_eval(f"[{text}]"))
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            raise InputError(
                f"{self.name}={shorten(text)} is no list or dict. Write it as in Python."
            ) from None

    def _from_text(self, text: str, files: Files) -> Any:
        if self.family == "list" and self.typed and self.typed.holds == "text":
            return self._plain(text)
        if literals := self._literals(text):
            return self._data(literals[0] if len(literals) == 1 else literals)
        word = text.strip()
        if self.family == "function" or (self.family == "any" and self._names_function(word)):
            return self._function(self._named_function(word, files), files, word)
        if word.lower().endswith(data_files.SUFFIXES) and self._is_input(word, files):
            read = functools.partial(self._file, word, files)
            return files.once(("data", self.name, self.family, self.kind, word), read)
        if self.family == "any" and self.kind is None:
            return _guessed(text)
        if word in self.namespace and not word.startswith("__"):
            item = self.namespace[word]
            is_default = item is self.default
            return self.checked_default if is_default else self._stored(self._converted(item), word)
        if self.family == "any":
            return _guessed(text)
        if self.family == "list" and not self.typed and self.depth == 1:
            return self._stored(self._converted([_guessed(each) for each in word.split("+")]), word)
        if word.isidentifier() and (self.typed is None or self.family == "array"):
            names = [name for name, item in self.namespace.items() if self._fits(item)]
            raise unknown(f"variable for {self.name}:", word, [n for n in names if n[0] != "_"])
        return self._plain(text)

    def _is_input(self, name: str, files: Files) -> bool:
        """Whether a text names a file. With no type to go by, one that is not there stays text."""
        return self.family != "any" or os.path.isfile(files.folder / name)

    def _file(self, name: str, files: Files) -> Labelled:
        item = data_files.read_data(files.path(name), self._form(), files.warn)
        return self._stored(self._converted(item), name)

    def _form(self) -> data_files.Form:
        """What to read a file as. With no type to go by, the module's imports tell."""
        libraries = {package(self.kind)}
        if self.family == "any":
            libraries = {m.__name__ for m in self.namespace.values() if inspect.ismodule(m)}
        return "pandas" if "pandas" in libraries else "polars" if "polars" in libraries else "numpy"

    def _names_function(self, word: str) -> bool:
        named = FunctionName.parse(word)
        return bool(named and named.file) or inspect.isfunction(plain(_inner(self._get(word))))

    def _get(self, name: str) -> Any:
        return self.namespace.get(name)

    def _named_function(self, word: str, files: Files) -> Any:
        if FunctionName.parse(word):
            return files.function(word)
        if callable(found := self._get(word)):
            return found
        home = self._get("__name__")
        own = [
            name
            for name, item in self.namespace.items()
            if inspect.isfunction(inner := plain(_inner(item))) and inner.__module__ == home
        ]
        raise unknown(f"function for {self.name}:", word, own)

    def _is_named(self, function: Any) -> bool:
        return self._get(getattr(function, "__name__", "")) is function

    def _function(self, function: Any, files: Files, label: str = "") -> Any:
        if function is self.default:
            return self.checked_default
        if self.family not in ("function", "any"):
            raise self._refusal(function)
        if self._is_named(function):
            label = function.__name__
        code = files.once(("code", id(function)), lambda: (function, UserCode.of(function)))[1]
        return Labelled(label or files.name_function(function), function, code=[code])

    def _data(self, given: Any) -> Any:
        if self.family == "any" and _is_scalar(given):
            return self._plain(given)
        if self.family == "list" and self.typed:
            if not isinstance(given, Sequence | np.ndarray) or 0 < len(given) <= MAX_LIST:
                return self._plain(given)
        elif self.family == "array" and self._is_flat(given):
            return self._plain(given)
        return self._stored(self._converted(given))

    def _is_flat(self, given: Any) -> bool:
        """Whether an array is kept as a list of floats."""
        if not isinstance(given, tuple | list | np.ndarray):
            return _is_scalar(given)
        if isinstance(given, np.ndarray) and (
            given.ndim != 1 or not (self.as_floats or given.dtype == float)
        ):
            return False
        longest = MAX_LIST if self.as_floats else _MOST_SHOWN_ITEMS
        return 0 < len(given) <= longest and all(units.decimal(x) is not None for x in given)

    def _fits(self, item: Any) -> bool:
        match self.family:
            case "array" | "frame":
                return _is_array(item)
            case "list":
                return isinstance(item, list | tuple | set | frozenset | range | np.ndarray)
            case "dict":
                return isinstance(item, Mapping)
            case "record":
                return isinstance(item, self.kind)
        return self.family == "any"

    def _converted(self, item: Any) -> Any:
        """Convert an item to the class that the parameter is meant to have."""
        try:
            if self.family == "record" and isinstance(item, Mapping):
                if isinstance(self.default, self.kind) and not isinstance(self.default, tuple):
                    return dataclasses.replace(self.default, **item)
                known = self.default._asdict() if isinstance(self.default, self.kind) else {}
                return self.kind(**{**known, **item})
            if self.family == "array" and (_is_array(item) or isinstance(item, list | tuple)):
                return np.asarray(item)
            if self.family == "frame" and (_is_array(item) or isinstance(item, Mapping)):
                return _as_frame(item, self.kind)
            if self.family == "list" and self._fits(item):
                items = item.tolist() if isinstance(item, np.ndarray) else item
                return (self.kind if self.kind in (tuple, set, frozenset) else list)(items)
        except Exception as error:  # a dataclass's own checks may raise anything
            raise InputError(
                f"{self.name} cannot be made a {self.kind.__name__}. {blame(error)}"
            ) from None
        if not self._fits(item):
            raise self._refusal(item)
        return item

    def _stored(self, item: Any, label: str | None = None) -> Labelled:
        try:
            if getattr(item, "nbytes", 0) > data_files.MAX_BYTES:
                raise _too_large()
            table, code = packing.pack(item)
            if table.nbytes > data_files.MAX_BYTES:
                raise _too_large()
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        is_own_table = isinstance(item, np.ndarray) and table.dtype == item.dtype
        return Labelled(label or _label(item, table), table if is_own_table else item, table, code)

    def _classes(self) -> dict[str, type]:
        """The Enums and records that the module has or imports, and the parameter's own."""
        modules = [vars(m) for m in self.namespace.values() if inspect.ismodule(m)]
        found = [*(v for scope in (*modules, self.namespace) for v in scope.values()), self.kind]
        return {
            kind.__name__: kind
            for kind in found
            if isinstance(kind, enum.EnumType) or packing.is_record(kind)
        }

    def function_named(self, name: str) -> Callable[..., Any] | None:
        """The module's function of this name."""
        return found if callable(found := self._get(name)) else None


def _inner(item: Any) -> Any:
    return inspect.unwrap(item) if callable(item) else item


def _too_large() -> InputError:
    return InputError(f"it is over the limit of {data_files.MAX_BYTES // 10**6} MB. Give a part.")


def _is_array(item: Any) -> bool:
    """Whether it is an array, a DataFrame or a Series."""
    return hasattr(type(item), "__array__") and not isinstance(item, np.generic)


def _is_scalar(item: Any) -> bool:
    """Whether a column of the rows can hold it."""
    item = item.item() if isinstance(item, np.generic) else item
    if type(item) is int:
        return -(2**63) <= item < 2**63
    return type(item) in (bool, str) or (type(item) is float and math.isfinite(item))


def _is_same(value: Any, default: Any) -> bool:
    """Whether a checked list arrives just as the default is, and is short enough to show."""
    if not isinstance(value, tuple):
        return True
    if isinstance(value, ArrayItems):
        return np.asarray(default).dtype == np.float64 and len(value) <= _MOST_SHOWN_ITEMS
    return isinstance(default, list | tuple) and [*map(type, value)] == [*map(type, default)]


def depth_of(item: Any) -> int:
    """How deeply lists and tuples are nested in it."""
    if not isinstance(item, list | tuple):
        return 0
    return 1 + max(map(depth_of, item), default=0)


def _guessed(text: str) -> Any:
    """Typed text, for a parameter that has no type."""
    if (number := units.decimal(text)) is None:
        return _WORDS.get(text.strip().lower(), text)
    is_whole = number == int(number) and (text.strip()[-1].isalpha() or not set(text) & set(".eE"))
    value = int(number) if is_whole else float(number)
    if not _is_scalar(value):
        raise InputError(f"{shorten(text)} is too large for 64 bits. Give a smaller number.")
    return value


def _as_frame(item: Any, kind: Any) -> Any:
    if isinstance(item, kind):
        return item
    if package(type(item)) == "polars":
        item = item.to_pandas() if package(kind) == "pandas" else item
    if kind.__name__ == "Series" and getattr(item, "ndim", 2) == 2 and hasattr(item, "columns"):
        if len(item.columns) != 1:
            raise ValueError(f"it has {len(item.columns)} columns, not one")
        item = item[item.columns[0]]
    return kind(item)


def _label(item: Any, table: Any) -> str:
    """What it is, and a hash of its contents."""
    digest = hashlib.sha256(repr((table.dtype.descr, table.shape)).encode() + table.tobytes())
    if isinstance(item, enum.Enum):
        return f"{type(item).__name__}.{item.name}"
    if _is_array(item):
        sketch = f"[{'x'.join(map(str, item.shape))}]"
    elif packing.is_record(type(item)) or isinstance(item, Mapping):
        fields = item if isinstance(item, Mapping) else packing.fields_of(item)
        sketch = _sketch(fields.items(), "=")
    elif isinstance(item, list | tuple):
        sketch = _sketch(([each] for each in item), "")
    else:
        sketch = f"({item})" if isinstance(item, int | float) else ""
    name = "array" if isinstance(item, np.ndarray) else type(item).__name__
    return f"{name}{sketch if len(sketch) <= _LONGEST_SKETCH else ''}#{digest.hexdigest()[:10]}"


def _sketch(entries: Iterable[Sequence[Any]], joint: str) -> str:
    """The entries in brackets, if they are all scalars."""
    shown: list[str] = []
    for entry in entries:
        if not all(map(_is_scalar, entry)) or len(shown) > _LONGEST_SKETCH:
            return ""
        shown.append(joint.join(map(units.as_text, entry)))
    return re.sub(r"[\s,]", "_", f"({';'.join(shown)})")
