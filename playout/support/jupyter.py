"""The Jupyter kernel that this process may be."""

import functools
import sys
from typing import Any


def kernel_shell() -> Any:
    """Give IPython's shell if it serves a notebook, and else None. Nothing is imported."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell if hasattr(shell, "kernel") else None


@functools.lru_cache(maxsize=1)
def _notices_of(execution_count: int) -> set[str]:
    return set()


def notices_in_cell() -> set[str]:
    """Give the messages that the running cell has shown so far. Outside a kernel there are none."""
    shell = kernel_shell()
    return _notices_of(shell.execution_count) if shell else set()
