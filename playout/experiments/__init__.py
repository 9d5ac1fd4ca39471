"""The experiments by name. Only the one that is asked for is imported."""

import importlib
from typing import Any

from playout.errors import InputError, unknown
from playout.experiments.contract import Experiment
from playout.experiments.files import Files

BUILT_IN = {
    "pig": "pig.games",
    "piglet": "pig.games",
    "pig-turns": "pig.games",
    "pig-duel": "pig.games",
    "risk-roll": "risk.games",
    "risk": "risk.games",
    "reversi": "reversi.games",
    "warehouse": "warehouse.model",
}


def built_in(name: str) -> Experiment:
    if name not in BUILT_IN:
        error = unknown("experiment", name, BUILT_IN)
        raise InputError(f"{error} Name your own as file.py:function.")
    module = importlib.import_module(f"{__name__}.{BUILT_IN[name]}")
    return next(each for each in module.EXPERIMENTS if each.name == name)  # type: ignore[no-any-return]


def find(experiment: Any, files: Files) -> Experiment:
    """The experiment for a built-in name, a `file.py:function` or a function."""
    if isinstance(experiment, Experiment):
        return experiment.as_it_stands()
    if isinstance(experiment, str) and ".py:" not in experiment and experiment[-3:] != ".py":
        return built_in(experiment)
    from playout.experiments.user.definition import UserExperiment

    function = experiment if callable(experiment) else files.function(str(experiment))
    found = function if isinstance(function, Experiment) else UserExperiment(function)
    return found.as_it_stands()
