"""What a run or a benchmark was made with."""

import importlib
import os
import platform
from typing import Any

import playout


def environment() -> tuple[dict[str, str], dict[str, Any]]:
    """The library versions and the machine."""
    from llvmlite import binding

    libraries = ("numba", "numpy", "joblib", "pyarrow", "polars")
    versions = {"playout": playout.__version__, "python": platform.python_version()}
    versions |= {name: importlib.import_module(name).__version__ for name in libraries}
    processor = f"{platform.machine()} {binding.get_host_cpu_name()}"
    return versions, {"system": platform.system(), "processor": processor, "cores": os.cpu_count()}
