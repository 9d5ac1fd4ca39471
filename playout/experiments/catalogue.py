"""The experiments by name. Only the one that is asked for is imported."""

import importlib

from playout.errors import InputError, unknown
from playout.experiments.contract import Experiment
from playout.experiments.inputs.files import Files
from playout.support.compiling import require_jit
from playout.support.hints import ExperimentName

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
    require_jit()
    module = importlib.import_module(f"{__package__}.{BUILT_IN[name]}")
    experiments: tuple[Experiment, ...] = module.EXPERIMENTS
    return next(each for each in experiments if each.name == name)


def find(experiment: ExperimentName | Experiment, files: Files) -> Experiment:
    """The experiment for a built-in name, a `file.py:function` or a function."""
    require_jit()
    if isinstance(experiment, Experiment) and not callable(experiment):
        return experiment
    if isinstance(experiment, str) and ".py:" not in experiment and experiment[-3:] != ".py":
        return built_in(experiment)
    from playout.experiments.user.definition import UserExperiment

    function = experiment if callable(experiment) else files.function(str(experiment))
    return UserExperiment.as_it_stands(function)
