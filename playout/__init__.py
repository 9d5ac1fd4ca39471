"""Run millions of random trials on every core, and say what they mean.

>>> import playout
>>> round(playout.exact("risk", {"attackers": 5, "defenders": 7})["mean"][0], 4)
0.2974
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "1.1.0"

# Each name is imported on first use, so that `playout --help` need not wait for Numba.
_HOMES = {
    "run": "runner",
    "search": "exploration.search",
    "Search": "results.search",
    "sensitivity": "exploration.sensitivity",
    "Sensitivity": "results.sensitivity",
    "load": "results.run",
    "Run": "results.run",
    "exact": "api.exact",
    "merge": "api.merge",
    "replay": "api.replay",
    "verify": "api.verify",
    "plot": "api.plot",
    "report": "api.report",
    "runs": "api.runs",
    "scan": "api.scan",
    "export": "api.export",
    "align": "api.align",
    "run_study": "study.run",
    "bench": "tracking.measure",
    "describe": "api.describe",
    "experiment": "experiments.user.definition",
    "match": "experiments.user.definition",
    "trace": "support.tracing",
    "Rng": "kernels.rng",
    "PlayoutError": "errors",
    "InputError": "errors",
    "Interrupted": "errors",
}
_GAME_TOOLS = ("pig", "risk", "reversi")

__all__ = [
    "InputError",
    "Interrupted",
    "PlayoutError",
    "Rng",
    "Run",
    "Search",
    "Sensitivity",
    "align",
    "bench",
    "describe",
    "exact",
    "experiment",
    "export",
    "load",
    "match",
    "merge",
    "pig",
    "plot",
    "replay",
    "report",
    "reversi",
    "risk",
    "run",
    "run_study",
    "runs",
    "scan",
    "search",
    "sensitivity",
    "trace",
    "verify",
]

if TYPE_CHECKING:
    from playout import pig, reversi, risk
    from playout.api.align import align
    from playout.api.describe import describe
    from playout.api.exact import exact
    from playout.api.export import export
    from playout.api.merge import merge
    from playout.api.plot import plot
    from playout.api.replay import replay
    from playout.api.report import report
    from playout.api.runs import runs
    from playout.api.scan import scan
    from playout.api.verify import verify
    from playout.errors import InputError, Interrupted, PlayoutError
    from playout.experiments.user.definition import experiment, match
    from playout.exploration.search import search
    from playout.exploration.sensitivity import sensitivity
    from playout.kernels.rng import Rng
    from playout.results.run import Run, load
    from playout.results.search import Search
    from playout.results.sensitivity import Sensitivity
    from playout.runner import run
    from playout.study.run import run_study
    from playout.support.tracing import trace
    from playout.tracking.measure import bench
else:

    def __getattr__(name: str) -> Any:
        if name in _GAME_TOOLS:
            return importlib.import_module(f"playout.{name}")
        if name in _HOMES:
            return getattr(importlib.import_module(f"playout.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'playout' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
