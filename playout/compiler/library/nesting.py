"""Write a nested result as one flat list, which `programs.compiled.fields` reads back."""

from typing import Any

from playout.compiler.kinds import ARRAY, COUNTER, DEFAULTDICT, DEQUE, DICT, LIST, RANGE, TUPLE
from playout.compiler.library.primitives import fields_by_name, has_kind
from playout.compiler.library.registry import helper


def _put(value: Any, out: Any) -> None:
    """Each value starts with a mark of its form. A container's mark is followed by its length."""
    if has_kind(value, DICT, COUNTER, DEFAULTDICT):
        out.append("d" if has_kind(value, DICT) else "c")
        out.append(len(value))
        for key in value:
            _put(key, out)
            _put(value[key], out)
    elif (fields := fields_by_name(value)) is not None:
        out.append("r")
        _put(fields, out)
    elif has_kind(value, LIST, TUPLE, RANGE, DEQUE, ARRAY):
        out.append("t" if has_kind(value, TUPLE) else "l")
        out.append(len(value))
        for item in value:
            _put(item, out)
    else:
        out.append(".")
        out.append(value)


@helper
def flattened(value: Any) -> Any:
    out: list[Any] = []
    _put(value, out)
    return out
