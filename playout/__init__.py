"""Run millions of random trials on every core, and say what they mean.

>>> import playout
>>> round(playout.exact("risk", {"attackers": 5, "defenders": 7})["mean"][0], 4)
0.2974
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "1.0.0"

# Each name is imported on first use, so that `playout --help` need not wait for Numba.
_HOMES = {
    "run": "runner",
    "load": "results.run",
    "Run": "results.run",
    "exact": "solving",
    "replay": "replaying",
    "verify": "verifying",
    "plot": "plotting",
    "report": "reporting",
    "run_study": "study",
    "bench": "tracking.measure",
    "describe": "catalogue",
    "experiment": "experiments.user.definition",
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
    "bench",
    "describe",
    "exact",
    "experiment",
    "load",
    "pig",
    "plot",
    "replay",
    "report",
    "reversi",
    "risk",
    "run",
    "run_study",
    "verify",
]

if TYPE_CHECKING:
    from playout import pig, reversi, risk
    from playout.catalogue import describe
    from playout.errors import InputError, Interrupted, PlayoutError
    from playout.experiments.user.definition import experiment
    from playout.kernels.rng import Rng
    from playout.plotting import plot
    from playout.replaying import replay
    from playout.reporting import report
    from playout.results.run import Run, load
    from playout.runner import run
    from playout.solving import exact
    from playout.study import run_study
    from playout.tracking.measure import bench
    from playout.verifying import verify
else:

    def __getattr__(name: str) -> Any:
        if name in _GAME_TOOLS:
            return importlib.import_module(f"playout.{name}")
        if name in _HOMES:
            return getattr(importlib.import_module(f"playout.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'playout' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
