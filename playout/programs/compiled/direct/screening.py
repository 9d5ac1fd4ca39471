"""What shows at a glance that Numba should not be tried, which takes seconds."""

import dis
import inspect
import sys
import types
from typing import Any

import numpy as np

from playout.programs.reach.code import UserCode
from playout.support.ownership import is_users

_KNOWN_PACKAGES = {"numba", "numpy", "playout", *sys.stdlib_module_names}
# An `except` would catch the exception that hands a trial over, and a `del` unsets a variable.
_UNFIT_INSTRUCTIONS = {"IMPORT_NAME", "PUSH_EXC_INFO", "DELETE_FAST"}


def _is_foreign(value: Any) -> bool:
    """Whether it belongs to a library that Numba does not know."""
    if isinstance(value, np.ufunc):
        return getattr(np, value.__name__, None) is not value
    owner = value if inspect.isfunction(value) or inspect.isclass(value) else type(value)
    module = sys.modules.get(name := owner.__module__ or "")
    if name.partition(".")[0] in _KNOWN_PACKAGES or module is None:
        return False
    return hasattr(module, "__file__") and not is_users(module)


def _has_unfit_instruction(code: types.CodeType) -> bool:
    inner = (each for each in code.co_consts if inspect.iscode(each))
    names = {each.opname for each in dis.get_instructions(code)}
    return bool(names & _UNFIT_INSTRUCTIONS) or any(map(_has_unfit_instruction, inner))


def may_compile(code: UserCode) -> bool:
    if any(_has_unfit_instruction(each.__code__) for each in code.helpers):
        return False
    home = code.function.__module__
    imported = (each for each in code.referenced() if getattr(each, "__module__", None) != home)
    return not any(map(_is_foreign, imported))
