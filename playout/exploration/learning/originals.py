"""Write the lines that give a saved file the user's own bot: a copy of it, or else an import."""

import ast
import copy
import enum
import inspect
import sys
import types
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from playout.errors import InputError
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.game import Game
from playout.programs import history
from playout.programs.loading import outline
from playout.programs.reach.helpers import plain
from playout.programs.reach.walk import Reach
from playout.support import sources
from playout.support.ownership import is_users

ORIGINAL = "original"
_LONGEST_COPY = 50_000  # characters


class Original(NamedTuple):
    """The lines define ORIGINAL, and the classes of the choices."""

    text: str
    imported: dict[str, Any]  # what they import from the user's files, if they are no copy


class _NoCopy(Exception):
    """A copy of the bot would not do the same, as it shares something with the game."""


def _import_of(name: str, value: Any) -> str | None:
    """Write the import of a library's module, function or class."""
    if inspect.ismodule(value) and not is_users(value):
        return f"import {name}" if value.__name__ == name else f"import {value.__name__} as {name}"
    own = getattr(value, "__name__", "")
    for home in (getattr(value, "__module__", None), "random", "numpy.random"):
        module = sys.modules.get(home or "")
        if module and not is_users(module) and getattr(module, own, None) is value:
            return f"from {home} import {own}" + f" as {name}" * (own != name)
    return None


def _without_annotations(node: sources.Definition) -> sources.Definition:
    node = copy.deepcopy(node)
    for each in ast.walk(node):
        if isinstance(each, ast.arg):
            each.annotation = None
        elif isinstance(each, ast.FunctionDef):
            each.returns = None
    return node


class _Copier:
    def __init__(self, changed: Collection[str]) -> None:
        self._changed, self._values = changed, dict[str, Any]()
        self.imports, self.constants, self.functions = list[str](), list[str](), list[str]()

    def take(self, name: str, value: Any, reader: Any) -> None:
        if name in self._changed or self._values.get(name, value) is not value:
            raise _NoCopy
        if name in self._values:
            return
        self._values[name] = value
        if line := _import_of(name, value):
            self.imports.append(line)
        elif callable(value):
            self._function(name, value)
        else:
            self._constant(name, value, reader)

    def _constant(self, name: str, value: Any, reader: Any) -> None:
        try:
            twin = ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            raise _NoCopy from None
        if type(twin) is not type(value) or twin != value:
            raise _NoCopy
        if not history.is_in_source(reader, name, value):  # it may be a key from the environment
            raise _NoCopy
        self.constants.append(f"{name} = {value!r}")

    def _function(self, name: str, value: Any) -> None:
        function = inspect.unwrap(plain(value))
        is_own = isinstance(function, types.FunctionType) and is_users(function)
        if not (found := is_own and sources.definition(function.__code__)):
            raise _NoCopy
        node, scope = _without_annotations(found), function.__globals__
        scope = scope | dict(inspect.getclosurevars(function).nonlocals)
        is_decorated = bool(getattr(node, "decorator_list", ()))
        if is_decorated != (function is not value) or "__class__" in scope:
            raise _NoCopy
        if any(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.walk(node)):
            raise _NoCopy
        for each in sorted(outline.free_names(node)):
            if each in scope:
                self.take(each, scope[each], function)
            elif not hasattr(sys.modules["builtins"], each):
                raise _NoCopy
        if isinstance(node, ast.Lambda):
            self.functions.append(f"{name} = {ast.unparse(node)}")
        else:
            node.name = name
            self.functions.append(ast.unparse(node))

    def text(self, taken: Collection[str]) -> str:
        head = "\n\n".join(filter(None, map("\n".join, (sorted(self.imports), self.constants))))
        text = "\n\n\n".join(filter(None, [head, *self.functions]))
        if len(text) > _LONGEST_COPY or self._values.keys() & set(taken):
            raise _NoCopy
        return text


def _written_globals(game: Game) -> Iterator[str]:
    """Give the names that the game's code visibly sets or changes."""
    assert game.experiment.code
    reach = Reach([game.experiment.code.function, game.bot.function])
    yield from (name for names in reach.assigned.values() for name in names)
    for tree in filter(None, (sources.definition(each.__code__) for each in reach.functions)):
        targets = (each for node in ast.walk(tree) for each in outline.changed_in_place(node))
        yield from set(map(outline.last_name, targets)) - outline.own_names(tree)


def _place_of(value: Any, namespace: dict[str, Any]) -> tuple[str, str] | None:
    """Give the module and the dotted name by which a function or a class can be imported."""
    classes = {name: vars(each) for name, each in namespace.items() if isinstance(each, type)}
    methods = {f"{name}.{n}": each for name, own in classes.items() for n, each in own.items()}
    name = next((n for n, each in (namespace | methods).items() if each is value), None)
    module = namespace.get("__name__", "")
    if module.startswith("_playout_user_") or (module == "__main__" and "__file__" in namespace):
        module = ".".join(
            filter(None, [namespace["__package__"], Path(namespace["__file__"]).stem])
        )
    return (module, name) if name else None


def _import_line(module: str, name: str, wanted: str) -> str:
    head, dot, _ = name.partition(".")
    if not all(map(str.isidentifier, module.split("."))):
        return f"{wanted} = __import__({module!r}).{name}"
    if dot:
        return f"from {module} import {head}\n\n{wanted} = {name}"
    return f"from {module} import {name}" + f" as {wanted}" * (name != wanted)


def original_of(game: Game, decision: Decision, taken: Collection[str]) -> Original:
    """`taken` are the other names that the saved file defines."""
    function = game.bot.function
    classes = {type(each) for each in decision.choices.values if isinstance(each, enum.Enum)}
    try:
        if classes or game.experiment.program.constants:  # the copy would have the script's values
            raise _NoCopy
        copier = _Copier({*decision.changed, *_written_globals(game)})
        copier.take(ORIGINAL, function, function)
        return Original(copier.text(taken), {})
    except _NoCopy:
        wanted = {kind.__name__: kind for kind in classes} | {ORIGINAL: function}
    own = getattr(inspect.unwrap(plain(function)), "__globals__", {})
    homes = [own, *map(vars, game.experiment.modules.values())]
    lines = []
    for name, value in wanted.items():
        if not (place := next(filter(None, (_place_of(value, each) for each in homes)), None)):
            raise InputError(
                f"The learned bot falls back on {game.bot.name}, and could neither copy nor import "
                "it. Define it with def at the top of a file."
            )
        lines.append(_import_line(*place, name))
    return Original("\n".join(lines), wanted)
