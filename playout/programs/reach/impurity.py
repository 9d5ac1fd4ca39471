"""Where the user's code reads something that neither the seed nor the parameters decide."""

import ast
import builtins
import contextlib
import inspect
import linecache
import re
import sys
import types
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from playout.programs.loading import outline
from playout.programs.loading.effects import is_shown
from playout.programs.reach.anatomy import Nature
from playout.programs.reach.mentions import MISSING, first_value, mentions
from playout.programs.reach.walk import Reach
from playout.support.blame import short_path
from playout.support.ownership import is_users

_IMPURE = re.compile(
    r"""time\.(?!sleep|strptime|struct_time)\w+ | datetime\.\w+\.(now|utcnow|today)
    | timeit\.\w+ | (uuid|secrets|socket|subprocess|tempfile|glob|shelve|sqlite3)(\.\w+)?
    | (requests|urllib|httpx|threading|multiprocessing|concurrent|psutil)(\.\w+)*
    | os\.(urandom|getrandom|getpid|getppid|times|environ|getenv|listdir|scandir|stat|system)
    | os\.path\.(exists|isfile|get\w+) | random\.SystemRandom | sys\.stdin
    | numpy\.(load|loadtxt|genfromtxt|fromfile|empty|empty_like) | (pandas|polars)\.(read|scan)_\w+
    | pathlib\.\w*Path\.(open|read_\w+|write_\w+|exists) | (io\.)?open | id | input""",
    re.VERBOSE,
)
_UNREPEATABLE = re.compile(
    r"""time\.(?!sleep|strptime|struct_time)\w+ | datetime\.\w+\.(now|utcnow|today) | timeit\.\w+
    | uuid\.uuid[14] | secrets(\.\w+)? | os\.(urandom|getrandom|getpid|times)
    | random\.SystemRandom(\.\w+)? | pandas\.Timestamp\.(now|today)""",
    re.VERBOSE,
)
_PUBLIC_MODULES = {"posix": "os", "nt": "os", "_io": "io", "builtins": ""}


def _public_name(value: Any) -> str:
    """The dotted name of a library's module, function or class, or else of the value's class."""
    if inspect.ismodule(value):
        return "" if is_users(value) else value.__name__
    named = value if inspect.isroutine(value) or inspect.isclass(value) else type(value)
    owner = getattr(named, "__self__", None)
    module = str(getattr(owner if inspect.isclass(owner) else named, "__module__", ""))
    module = _PUBLIC_MODULES.get(module, module.partition(".")[0])
    return f"{module}.{getattr(named, '__qualname__', '')}".lstrip(".")


def _names(function: types.FunctionType) -> Iterator[tuple[int, list[str]]]:
    found = mentions(function.__code__)
    for mention in found.names:
        value = first_value(function, mention)
        if value is not MISSING and not (mention.is_assigned and len(mention.path) == 1):
            yield mention.line, [*_public_name(value).split("."), *mention.path[1:]]
        elif hasattr(builtins, mention.path[0]):
            yield mention.line, [mention.path[0]]
    for name, line in found.imports if function.__name__ != "<module>" else ():
        yield line, name.split(".")


def _as_function(script: types.CodeType) -> types.FunctionType:
    """A whole script, with the globals that it left when it last ran."""
    scopes = (vars(module) for module in list(sys.modules.values()) if inspect.ismodule(module))
    ran = [scope for scope in scopes if scope.get("__file__") == script.co_filename]
    return types.FunctionType(script, max(ran, key=len, default={}))


def _matches(roots: Iterable[Any], pattern: re.Pattern[str]) -> list[tuple[str, int, str]]:
    """The names that fit a pattern, each with its file and its line."""
    found = set()
    roots = [_as_function(root) if inspect.iscode(root) else root for root in roots]
    for function in Reach(roots).functions:
        for line, path in _names(function):
            starts = (".".join(path[:length]) for length in range(len(path), 0, -1))
            if name := next(filter(pattern.fullmatch, starts), None):
                found.add((function.__code__.co_filename, line, name))
            elif path == ["time"]:  # imported in the function, which hides its uses
                found.add((function.__code__.co_filename, line, "time"))
    return sorted(found)


def _said(matches: Iterable[tuple[str, int, str]]) -> list[str]:
    return [f"{short_path(file)}, line {line}: {name}" for file, line, name in matches]


def impure_sources(roots: Iterable[Any]) -> list[str]:
    """The suspects, each as "game.py, line 7: time.time". A use may well be harmless."""
    return _said(_matches(roots, _IMPURE))


def _statements(filename: str) -> list[ast.stmt]:
    with contextlib.suppress(SyntaxError):
        nodes = ast.walk(ast.parse("".join(linecache.getlines(filename))))
        return [node for node in nodes if isinstance(node, ast.stmt)]
    return []


def _own_reads(statement: ast.stmt) -> set[str]:
    """The names that a statement reads, without those of the statements within it."""
    parts = (n for n in ast.iter_child_nodes(statement) if not isinstance(n, ast.stmt))
    return outline.read(node for part in parts for node in ast.walk(part))


def _is_only_shown(statement: ast.stmt, others: list[ast.stmt], results: Collection[str]) -> bool:
    """Whether what it works out is only ever printed."""
    if is_shown(statement):
        return True
    if not isinstance(statement, ast.Assign | ast.AugAssign) or not outline.is_alone(statement):
        return False
    (name,), others = outline.bound(statement), [each for each in others if each is not statement]
    readers = (each for each in others if name in _own_reads(each))
    return name not in results and all(_is_only_shown(each, others, results) for each in readers)


def unrepeatable(roots: Iterable[Any], results: Collection[str] = ()) -> list[str]:
    """The suspects that read the clock or the system's entropy, unless they only show it."""
    found = []
    for file, line, name in _matches(roots, _UNREPEATABLE):
        statements = _statements(file)
        around = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
        if not around or not _is_only_shown(around[-1], statements, results):
            found.append((file, line, name))
    return _said(found)


def draws(function: Any) -> bool:
    """Whether it may draw from a generator that it is not given."""
    reach = Reach([None, function])
    paths = (path for each in reach.functions for _, path in _names(each))
    is_named = any({"random", "Random", "RandomState"} & set(path) for path in paths)
    return is_named or any(node.kind is Nature.GENERATOR for node in reach.nodes)
