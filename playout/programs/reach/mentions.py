"""What a function's bytecode mentions outside itself. It needs no source."""

import dis
import functools
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from playout.support.sources import nested

MISSING: Any = object()  # the value of a name, cell or slot that is unset


class Mention(NamedTuple):
    path: tuple[str, ...]  # a global or closure variable, and the attributes taken from it
    is_global: bool
    is_assigned: bool  # the last of the path is assigned or deleted
    line: int


class Mentions(NamedTuple):
    names: tuple[Mention, ...]
    imports: tuple[tuple[str, int], ...]  # dotted names, with their lines
    assigned_attributes: frozenset[str]  # of anything


def cell_value(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _steps(code: types.CodeType) -> Iterator[tuple[str, str, Any, int]]:
    """Each instruction's verb, its scope, its argument and its line."""
    for step in dis.get_instructions(code):
        if step.opname != "EXTENDED_ARG":
            verb, _, scope = step.opname.partition("_")
            line = getattr(step.positions, "lineno", None) or code.co_firstlineno
            yield verb, scope.rpartition("_")[2], step.argval, line


@functools.lru_cache(4096)
def mentions(code: types.CodeType) -> Mentions:
    names: list[Mention] = []
    imports, attributes, module = [], set(), ""
    for each in nested(code):
        in_path = False
        for verb, scope, name, line in _steps(each):
            is_access, is_assigned = verb in ("LOAD", "STORE", "DELETE"), verb != "LOAD"
            is_global = scope in ("GLOBAL", "GLOBALS") or (verb, scope) == ("LOAD", "NAME")
            if is_access and (is_global or (scope == "DEREF" and name in code.co_freevars)):
                names.append(Mention((name,), is_global, is_assigned, line))
                in_path = not is_assigned
            elif is_access and scope in ("ATTR", "METHOD"):
                if is_assigned:
                    attributes.add(name)
                if in_path:
                    path = (*names[-1].path, name)
                    names[-1] = names[-1]._replace(path=path, is_assigned=is_assigned)
                in_path = in_path and not is_assigned
            else:
                in_path = False
                if (verb, scope) == ("IMPORT", "NAME"):
                    imports.append((module := name, line))
                elif (verb, scope) == ("IMPORT", "FROM"):
                    imports.append((f"{module}.{name}".lstrip("."), line))
    return Mentions(tuple(names), tuple(imports), frozenset(attributes))


def first_value(function: types.FunctionType, mention: Mention) -> Any:
    """The value of the name that a mention starts with. A built-in one is missing."""
    name = mention.path[0]
    if mention.is_global:
        return function.__globals__.get(name, MISSING)
    return cell_value((function.__closure__ or ())[function.__code__.co_freevars.index(name)])
