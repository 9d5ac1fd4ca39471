"""A bot's file may import the game's, and so get a second copy of the game's classes and data.

A member of the copy's Enum equals none of the game's. So each such object goes by its name.
"""

import os
import types
from collections.abc import Collection, Iterator, Mapping

from playout.inputs.script import IMPORTED
from playout.programs.reach.code import UserCode
from playout.programs.reach.walk import globals_in
from playout.support.ownership import is_users


def _file_of(module: types.ModuleType) -> str:
    return os.path.realpath(getattr(module, "__file__", None) or module.__name__)


def twins_in(
    codes: Collection[UserCode], modules: Mapping[str, types.ModuleType]
) -> Iterator[tuple[types.ModuleType, str]]:
    """Give each second import of one of a program's modules, with the name of that module."""
    if not (codes and modules):
        return
    names = {_file_of(module): name for name, module in modules.items()}
    for code in codes:
        imported = getattr(code.function, "__globals__", {}).get(IMPORTED, {})
        for twin in {*code.modules(), *imported.values()}:
            if (name := names.get(_file_of(twin))) and twin is not modules[name]:
                yield twin, name


def shared_names(
    twin: types.ModuleType, module: types.ModuleType, name: str
) -> dict[int, tuple[str, str]]:
    """By id, where a load has its own of the twin's functions, classes and changeable objects."""
    shared = {
        id(item): (name, key)
        for key, item in globals_in(vars(twin)).items()
        if hasattr(module, key)
        and (isinstance(item, list | dict | set) or is_users(item) or is_users(type(item)))
        and not isinstance(item, str)
    }
    return shared | {id(twin): (name, "")}
