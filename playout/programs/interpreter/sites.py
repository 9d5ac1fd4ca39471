"""Where in the user's code a seed comes from."""

import ast
import contextlib
import functools
import linecache
import sys
import traceback
from types import FrameType
from typing import Any, NamedTuple

from playout.support.ownership import is_users


class Site(NamedTuple):
    filename: str
    line: int
    is_stated: bool  # the seed is written out or named there, and not worked out from another


@functools.lru_cache(256)
def _arguments(filename: str, line: int) -> list[ast.expr]:
    """The arguments of the calls on a line."""
    with contextlib.suppress(SyntaxError):
        nodes = ast.walk(ast.parse("".join(linecache.getlines(filename))))
        calls = [n for n in nodes if isinstance(n, ast.Call)]
        here = [n for n in calls if n.lineno <= line <= (n.end_lineno or 0)]
        return [each for n in here for each in (*n.args, *(k.value for k in n.keywords))]
    return []


def _value_of(argument: ast.expr, frame: FrameType) -> Any:
    """An argument's value, unless that was passed in from outside the function."""
    if isinstance(argument, ast.Constant):
        return argument.value
    if isinstance(argument, ast.Attribute):
        return getattr(_value_of(argument.value, frame), "__dict__", {}).get(argument.attr)
    if not isinstance(argument, ast.Name):
        return None
    if argument.id not in frame.f_code.co_varnames:
        return frame.f_globals.get(argument.id)
    value = frame.f_locals.get(argument.id)
    return value if any(value is each for each in frame.f_code.co_consts) else None


def site_of(seed: Any) -> Site:
    """The innermost call that states it, or else the user's innermost line."""
    stack = traceback.walk_stack(sys._getframe(1))
    places = [(f, f.f_code.co_filename, n) for f, n in stack if is_users(f.f_code.co_filename)]
    for frame, filename, line in places:
        values = (_value_of(argument, frame) for argument in _arguments(filename, line))
        if any(
            type(value) is type(seed) in (int, str, float) and value == seed for value in values
        ):
            return Site(filename, line, True)
    return Site(*places[0][1:], False) if places else Site("", 0, False)
