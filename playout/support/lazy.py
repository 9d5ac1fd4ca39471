"""A module that is imported when it is first used."""

import importlib
from typing import Any


class LazyModule:
    """Unlike importlib's own, it is safe between threads and stays out of `sys.modules`."""

    def __init__(self, name: str) -> None:
        self._module_name = name

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = getattr(importlib.import_module(self._module_name), name)
        return vars(self)[name]


pa, pl = LazyModule("pyarrow"), LazyModule("polars")  # which a child interpreter never needs
