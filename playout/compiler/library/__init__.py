"""Python's built-ins and standard library, written in the Python that the translator takes.

None of these functions is ever called by the interpreter. They may call the runtime's routines,
leaving out the heap.
"""

import functools
import importlib
import pkgutil


@functools.cache
def load() -> None:
    """Each module registers what it replaces."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
