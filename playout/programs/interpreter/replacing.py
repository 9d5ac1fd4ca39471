"""Put another function in the place of one that a program calls by its name."""

import functools
import inspect
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from playout.programs.interpreter.transport import ORIGINALS, share_globals, unpack
from playout.support import sources
from playout.support.ownership import is_users


class Holder(NamedTuple):
    """Where a function is kept: in a module or a class."""

    owner: Any
    name: str

    @property
    def function(self) -> Any:
        return vars(self.owner)[self.name]


class _Globals:
    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names


def holder_of(name: str, names: dict[str, Any], modules: Mapping[str, Any]) -> Holder | None:
    """Find one of the user's functions by a name such as `bot`, `bots.shy` or `Player.choose`."""
    *path, last = name.split(".")
    home: Any = _Globals(names)
    owner = modules.get(".".join(path)) or functools.reduce(
        lambda outer, inner: getattr(outer, inner, None), path, home
    )
    found = getattr(owner, "__dict__", {}).get(last)
    inner = inspect.unwrap(found) if callable(found) else None
    return Holder(owner, last) if inspect.isfunction(inner) and is_users(inner) else None


def _copy_of(function: types.FunctionType) -> types.FunctionType:
    copy = types.FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _forward(function: types.FunctionType, target: Callable[..., Any], number: int) -> None:
    """Change the function itself, which lists of bots and defaults may hold already."""
    name, signature = f"__playout_replacement_{number}__", inspect.signature(function)
    bare = [p.replace(default=p.empty, annotation=p.empty) for p in signature.parameters.values()]
    call = f"{name}({sources.passed_on(signature)})"
    text = f"def {function.__name__}{inspect.Signature(bare)}:\n    return {call}\n"
    function.__globals__[name] = target
    function.__code__ = sources.nested(sources.written(text))[1]


def replace(values: Mapping[str, bytes], names: dict[str, Any], modules: Mapping[str, Any]) -> None:
    """Install some packed functions in a fresh load. Each may call the one that it replaces."""
    for number, (name, packed) in enumerate(values.items()):
        holder = holder_of(name, names, modules)
        assert holder
        own = holder.function
        is_plain = inspect.isfunction(own) and own.__name__ == holder.name and not own.__closure__
        original = _copy_of(own) if is_plain else own
        given = unpack(packed, {**modules, ORIGINALS: types.SimpleNamespace(**{name: original})})
        if given is original:
            continue
        share_globals([given], own)
        if is_plain:
            _forward(own, given, number)
        else:
            setattr(holder.owner, holder.name, given)
