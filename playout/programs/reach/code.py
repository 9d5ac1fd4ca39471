"""A user's function together with all that it refers to, and a fingerprint of the whole."""

import ast
import inspect
import os
import sys
import types
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playout.errors import InputError
from playout.programs.reach.anatomy import Nature
from playout.programs.reach.fingerprint import fingerprint, script_fingerprint
from playout.programs.reach.first_fingerprint import first_fingerprint
from playout.programs.reach.helpers import plain, references
from playout.programs.reach.walk import Reach
from playout.support import sources
from playout.support.blame import short_path
from playout.support.ownership import is_users

_OUTSIDE_RANDOMNESS = ("random", "numpy.random", "secrets", "uuid", "time", "os.urandom")


def _origin(value: Any) -> str:
    """The dotted name of a module, or of the module that a function or object comes from."""
    if inspect.ismodule(value):
        return value.__name__
    owner = getattr(value, "__self__", value)
    if inspect.ismodule(owner) and owner.__name__ in ("posix", "nt"):
        return f"os.{value.__name__}"
    return str(getattr(owner, "__module__", None) or getattr(owner, "__name__", ""))


def _refuse_randomness(name: str, value: Any, place: str) -> None:
    if f"{_origin(value)}.".startswith(tuple(f"{source}." for source in _OUTSIDE_RANDOMNESS)):
        raise InputError(
            f"{place}: {name} is randomness from outside rng. It ignores the seed, so no trial "
            "could be repeated. In an experiment, draw from rng, as in rng.random() or rng.die(6). "
            "In a bot, leave it out."
        )


def _refuse_flat(function: types.FunctionType) -> None:
    source = sources.definition(function.__code__)
    if source and ".flat[" in ast.unparse(source):
        raise InputError(f"{function.__name__} indexes .flat, which is unchecked. Use .ravel()")


@dataclass(frozen=True)
class UserCode:
    """Two are equal if they have the same name and do the same."""

    name: str
    fingerprint: str
    function: Any = field(compare=False)  # any callable, or None for a whole script
    helpers: tuple[types.FunctionType, ...] = field(compare=False)  # the function itself first
    filename: str = field(default="", compare=False)
    aliases: tuple[str, ...] = field(default=(), compare=False)  # other fingerprints of the same
    named: str = field(default="", compare=False)  # how a command named it

    @classmethod
    def of(cls, function: Any) -> "UserCode":
        function = plain(function)
        if not callable(function):
            raise InputError(f"{function!r:.80} is not a function. Define it with def.")
        reach = Reach([function])
        named = getattr(function, "func", function)  # a partial has no name of its own
        name = getattr(named, "__name__", type(named).__name__)
        helpers = tuple(reach.functions) if inspect.isfunction(function) and reach.functions else ()
        filename = next((each.__code__.co_filename for each in reach.functions), "")
        return cls(name, fingerprint(reach), function, helpers, filename)

    @classmethod
    def of_source(cls, name: str, path: str | Path, text: str | bytes) -> "UserCode":
        """A whole script, with the modules beside it that it imports."""
        return cls(name, script_fingerprint(Path(path), text), None, (), str(path))

    def matches(self, stored_fingerprint: str) -> bool:
        """Whether a run with this fingerprint, which release 1.0.0 may have made, had this code."""
        if stored_fingerprint in (self.fingerprint, *self.aliases):
            return True
        return bool(self.helpers) and stored_fingerprint == first_fingerprint(self.function)

    def refuse_uncompilable(self) -> None:
        """Refuse what Numba would accept, but not run as Python does."""
        if not self.helpers:
            raise InputError(f"{self.name} is not a plain function. Define it with def.")
        for helper in self.helpers:
            _refuse_flat(helper)
            used = {".".join(path): (found, line) for path, found, line in references(helper)}
            for name, (found, line) in sorted(used.items()):
                place = f"{short_path(helper.__code__.co_filename)}, line {line}"
                _refuse_randomness(name, found, place)

    @property
    def reference(self) -> str | None:
        """How the command line names it, if a file holds it."""
        if self.named or not os.path.isfile(self.filename):
            return self.named or None
        return f"{short_path(self.filename)}:{self.name}"

    def modules(self) -> list[types.ModuleType]:
        """The user's modules that the code lives in or uses. They travel to workers by value."""
        reach = Reach([self.function])
        owned = [node.value for node in reach.nodes if node.kind in (Nature.FUNCTION, Nature.CLASS)]
        found = [*reach.modules, *(sys.modules.get(each.__module__) for each in owned)]
        loaded = [m for m in dict.fromkeys(found) if m and sys.modules.get(m.__name__) is m]
        return [module for module in loaded if is_users(module, self.filename)]
