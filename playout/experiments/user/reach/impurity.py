"""Where the user's code reads something that neither the seed nor the parameters decide."""

import builtins
import inspect
import re
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from playout.experiments.user.reach.anatomy import is_users_module
from playout.experiments.user.reach.mentions import MISSING, first_value, mentions
from playout.experiments.user.reach.walk import Reach
from playout.support.blame import short_path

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
_PUBLIC_MODULES = {"posix": "os", "nt": "os", "_io": "io", "builtins": ""}


def _public_name(value: Any) -> str:
    """Of a library's module, function or class, or else of the value's class."""
    if inspect.ismodule(value):
        return "" if is_users_module(value) else value.__name__
    named = value if inspect.isroutine(value) or inspect.isclass(value) else type(value)
    owner = getattr(named, "__self__", None)
    module = str(getattr(owner if inspect.isclass(owner) else named, "__module__", ""))
    module = _PUBLIC_MODULES.get(module, module.partition(".")[0])
    return f"{module}.{getattr(named, '__qualname__', '')}".lstrip(".")


def _names(function: types.FunctionType) -> Iterator[tuple[int, list[str]]]:
    found = mentions(function.__code__)
    for mention in found.names:
        value = first_value(function, mention)
        if value is not MISSING:
            yield mention.line, [*_public_name(value).split("."), *mention.path[1:]]
        elif hasattr(builtins, mention.path[0]):
            yield mention.line, [mention.path[0]]
    for name, line in found.imports:
        yield line, name.split(".")


def _as_function(script: types.CodeType) -> types.FunctionType:
    """A whole script, with the globals that it left when it last ran."""
    scopes = (vars(module) for module in list(sys.modules.values()) if inspect.ismodule(module))
    ran = [scope for scope in scopes if scope.get("__file__") == script.co_filename]
    return types.FunctionType(script, max(ran, key=len, default={}))


def impure_sources(roots: Iterable[Any]) -> list[str]:
    """Each as "game.py, line 7: time.time". They are suspects: a use may well be harmless."""
    found = []
    roots = [_as_function(root) if inspect.iscode(root) else root for root in roots]
    for function in Reach(roots).functions:
        for line, path in _names(function):
            starts = (".".join(path[:length]) for length in range(len(path), 0, -1))
            if name := next(filter(_IMPURE.fullmatch, starts), None):
                found.append((short_path(function.__code__.co_filename), line, name))
    return [f"{file}, line {line}: {name}" for file, line, name in sorted(set(found))]
