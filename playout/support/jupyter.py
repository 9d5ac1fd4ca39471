"""The Jupyter kernel that this process may be."""

import sys
from typing import Any


def kernel_shell() -> Any:
    """Give IPython's shell if it serves a notebook, and else None. Nothing is imported."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell if hasattr(shell, "kernel") else None
