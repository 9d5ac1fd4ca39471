"""The experiments by name. Only the one that is asked for is imported."""

import importlib
import os
from collections.abc import Collection, Sequence

from playout.contract.abilities import Adaptable, Settings
from playout.contract.experiment import Cell, Experiment
from playout.errors import InputError, unknown
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.support.compiling import require_jit
from playout.support.hints import ExperimentName, Parameters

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


def names_in(results: Sequence[str] | str | None) -> list[str]:
    names = results.split(",") if isinstance(results, str) else results or ()
    return list(dict.fromkeys(str(name).strip() for name in names))


def find(
    experiment: ExperimentName,
    files: Files,
    given: Collection[str] = (),
    results: Sequence[str] | str | None = None,
) -> Experiment:
    """The experiment for a built-in name, a `file.py:function`, a `file.py` or a function.

    `given` are the names that have values, which makes parameters of a module's constants.
    """
    text = "" if callable(experiment) else os.fspath(experiment)
    if bool(results) != text.endswith(".py"):
        raise InputError(
            "--results plays a whole script, so name the file alone, as FILE.py."
            if results
            else f"Name a function, as {text}:FUNCTION, or play the script with --results NAME."
        )
    if not callable(experiment) and not results and ".py:" not in text:
        return built_in(text)
    from playout.programs import finding

    if callable(experiment):
        return finding.of_function(experiment, given, files)
    if results:
        return finding.whole_script(files.path(text), names_in(results), given)
    file, _, name = text.rpartition(":")
    return finding.in_file(files.path(file), name, given, files)


def ready_cell(
    experiment: ExperimentName, parameters: Parameters | None
) -> tuple[Experiment, Cell]:
    """An experiment that is ready to play one cell, with no run around it."""
    files = Files()
    found = find(experiment, files, list(parameters or ()))
    cell = one_cell(found, parameters, files)
    return found.ready([cell], Settings(0)) if isinstance(found, Adaptable) else found, cell
