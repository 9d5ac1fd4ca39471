"""A parameter's value as one array that a run folder can store, and back. Nothing is pickled.

An array stands for itself. Anything else becomes JSON, in which each value that JSON lacks is a
list that starts with a tag. The bytes depend on the value alone, and on no library's version,
since their hash tells whether a value has changed.
"""

import base64
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import io
import json
import pathlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from playout.errors import InputError
from playout.programs.reach.anatomy import package
from playout.programs.reach.code import UserCode

_JSON = np.dtype([("playout_json", "u1")])
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, collections.deque)}
_MAPPINGS: dict[str, Any] = {
    kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)
}
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    complex: complex,
    decimal.Decimal: decimal.Decimal,
    fractions.Fraction: fractions.Fraction,
    datetime.date: datetime.date.fromisoformat,
    datetime.time: datetime.time.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
    type(pathlib.Path()): pathlib.Path,
}


def is_record(kind: Any) -> bool:
    """Whether it is a dataclass or a NamedTuple."""
    return isinstance(kind, type) and (
        dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    )


def fields_of(record: Any) -> dict[str, Any]:
    if isinstance(record, tuple):
        return dict(record._asdict())  # type: ignore[attr-defined]
    declared = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return declared | getattr(record, "__dict__", {})


def pack(item: Any) -> tuple[Any, list[UserCode]]:
    """The array, and the code of the functions that the item holds."""
    if type(item) is np.ndarray and not item.dtype.hasobject:
        return item.copy(), []
    packer = _Packer()
    try:
        text = json.dumps(packer.tree(item), separators=(",", ":"))
    except RecursionError:
        raise InputError("a value that holds itself cannot be stored with a run.") from None
    return np.frombuffer(text.encode(), _JSON), packer.code


def unpack(table: Any, classes: Mapping[str, type], functions: Sequence[Any]) -> Any:
    """`classes` are the Enums and records that the item may hold, by name."""
    if table.dtype != _JSON:
        return table
    return _Unpacker(classes, functions).item(json.loads(table.tobytes()))


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


class _Packer:
    def __init__(self) -> None:
        self.code: list[UserCode] = []

    def tree(self, item: Any) -> Any:
        kind = type(item)
        if item is None or kind in (bool, int, float, str):
            return item
        if isinstance(item, enum.Enum):
            return ["enum", kind.__name__, self.tree(item.value)]
        if is_record(kind):
            return ["record", kind.__name__, self.tree(fields_of(item))]
        if kind in _COLLECTIONS.values():
            trees = [self.tree(each) for each in item]
            return [
                kind.__name__,
                *(sorted(trees, key=repr) if kind in (set, frozenset) else trees),
            ]
        if kind in _MAPPINGS.values():
            return [kind.__name__, *([self.tree(k), self.tree(v)] for k, v in item.items())]
        if kind in _FROM_TEXT:
            return ["text", kind.__name__, str(item)]
        if kind is bytes:
            return ["bytes", _text(item)]
        if kind is range:
            return ["range", item.start, item.stop, item.step]
        if kind is np.ndarray or isinstance(item, np.generic):
            return self._array(item)
        if package(kind) == "pandas" and (tree := self._pandas(item)):
            return tree
        if package(kind) == "polars" and kind.__name__ in ("DataFrame", "Series"):
            return self._polars(item)
        if callable(item):
            self.code.append(UserCode.of(item))
            return ["function", len(self.code) - 1, self.code[-1].fingerprint]
        raise InputError(
            f"a {kind.__name__} cannot be stored with a run. "
            "Make it a dataclass, or give a function that returns it."
        )

    def _array(self, item: Any) -> list[Any]:
        if item.dtype.hasobject:
            return ["objects", list(item.shape), self.tree(item.ravel().tolist())]
        np.save(buffer := io.BytesIO(), np.array(item, order="C"), allow_pickle=False)
        return ["array" if isinstance(item, np.ndarray) else "scalar", _text(buffer.getvalue())]

    def _pandas(self, item: Any) -> list[Any] | None:
        pd = sys.modules["pandas"]
        if isinstance(item, pd.DataFrame):
            columns = [self._column(column) for _, column in item.items()]
            return ["pandas", self.tree(item.index), self.tree(item.columns), *columns]
        if isinstance(item, pd.Series):
            return ["series", self.tree(item.index), self.tree(item.name), self._column(item)]
        if isinstance(item, pd.Index):
            levels = [self._column(item.get_level_values(n)) for n in range(item.nlevels)]
            return ["index", self.tree(list(item.names)), *levels]
        if isinstance(item, pd.Timestamp):
            return self.tree(item.to_pydatetime())  # type: ignore[no-any-return]
        return None

    def _column(self, column: Any) -> list[Any]:
        """Pack a column of pandas."""
        if isinstance(column.dtype, np.dtype):
            return ["column", self.tree(column.to_numpy()), str(column.dtype)]
        if column.dtype == "category":
            values = column.array
            return ["category", *map(self.tree, (values.codes, values.categories, values.ordered))]
        pairs = zip(column.tolist(), column.isna(), strict=True)
        return ["column", self.tree([None if gap else v for v, gap in pairs]), str(column.dtype)]

    def _polars(self, item: Any) -> list[Any]:
        if type(item).__name__ == "Series":
            return ["first column", self._polars(item.to_frame())]
        schema = item.clear().to_arrow().schema.serialize().to_pybytes()
        columns = [
            column.to_numpy()
            if (column.dtype.is_integer() or column.dtype.is_float()) and not column.has_nulls()
            else column.to_list()
            for column in item
        ]
        return ["polars", self.tree(schema), self.tree(columns)]


class _Unpacker:
    def __init__(self, classes: Mapping[str, type], functions: Sequence[Any]) -> None:
        self._classes, self._functions = classes, functions

    def item(self, tree: Any) -> Any:
        if not isinstance(tree, list):
            return tree
        match tree:
            case [tag, *pairs] if tag in _MAPPINGS:
                return _MAPPINGS[tag]({self.item(k): self.item(v) for k, v in pairs})
            case ["objects", shape, items]:
                return np.fromiter(self.item(items), object).reshape(shape)
        return self._built(tree[0], [self.item(part) for part in tree[1:]])

    def _built(self, tag: str, parts: list[Any]) -> Any:
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](parts)
        tagged: list[Any] = [tag, *parts]
        match tagged:
            case "enum", name, value:
                return self._class(name)(value)
            case "record", name, fields:
                return _record(self._class(name), fields)
            case "text", name, text:
                return {kind.__name__: read for kind, read in _FROM_TEXT.items()}[name](text)
            case "bytes", text:
                return base64.b64decode(text)
            case "range", *bounds:
                return range(*bounds)
            case "array" | "scalar", text:
                array = np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
                return array if tag == "array" else array[()]
            case "function", number, _:
                return self._functions[number]
            case "polars", schema, columns:
                return _polars_frame(schema, columns)
            case "first column", frame:
                return frame.to_series()
        return _from_pandas(tagged)

    def _class(self, name: str) -> Any:
        if name not in self._classes:
            raise InputError(
                f"its class {name} is not in the experiment's module. Define or import it there."
            )
        return self._classes[name]


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    """Rebuild a record as it was, so a `__post_init__` does not run a second time."""
    if issubclass(kind, tuple):
        return tuple.__new__(kind, fields.values())
    record = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def _polars_frame(schema: bytes, columns: list[Any]) -> Any:
    import polars as pl
    import pyarrow as pa

    empty = pl.DataFrame(pa.ipc.read_schema(pa.py_buffer(schema)).empty_table())
    pairs = zip(empty, columns, strict=True)
    return pl.DataFrame([pl.Series(like.name, values, like.dtype) for like, values in pairs])


def _from_pandas(tagged: list[Any]) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    match tagged:
        case "column", values, dtype:
            return pd.Series(values, dtype=dtype)
        case "category", codes, categories, ordered:
            return pd.Series(pd.Categorical.from_codes(codes, categories, ordered))
        case "index", [name], level:
            return pd.Index(level).rename(name)
        case "index", names, *levels:
            return pd.MultiIndex.from_arrays(levels, names=names)
        case "series", index, name, column:
            return column.set_axis(index).rename(name)
        case "pandas", index, headings, *columns:
            frame = pd.DataFrame(dict(enumerate(columns)), index=range(len(index)))
            return frame.set_axis(index).set_axis(headings, axis=1)
    raise InputError(f"it holds a {tagged[0]}, which this Playout does not know. Upgrade Playout.")
