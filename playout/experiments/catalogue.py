"""The experiments by name. Only the one that is asked for is imported."""

import importlib
import os
from collections.abc import Collection, Sequence

from playout.contract.abilities import Adaptable, Settings
from playout.contract.experiment import Cell, Experiment
from playout.errors import InputError, unknown
from playout.inputs.files import Files
from playout.inputs.references import Reference, module_file
from playout.inputs.script import Script
from playout.inputs.sweeps import one_cell
from playout.programs.loading.expressions import results_in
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


def find(
    experiment: ExperimentName,
    files: Files,
    given: Collection[str] = (),
    results: Sequence[str] | str | None = None,
) -> Experiment:
    """The experiment for a built-in name, a function, or a file with what follows its colon.

    `given` are the names that have values, which makes parameters of a module's constants.
    """
    text = "" if callable(experiment) else os.fspath(experiment)
    reference = Reference.parse(text)
    is_module = reference and reference.is_module and ("." in text or ":" in text)
    is_found = is_module and reference and module_file(reference.file, files.folder)
    if not callable(experiment) and (not reference or (reference.is_module and not is_found)):
        found = built_in(text)
        if results:
            raise InputError(f"{text} is built in, and has results of its own. Drop --results.")
        return found
    from playout.programs import finding, whole_scripts

    wanted = results_in(results)
    if callable(experiment):
        return finding.of_function(experiment, wanted, given, files)
    assert reference
    script = Script.read(files.path_of(reference), reference.file if is_module else "")
    if not reference.trial:
        return whole_scripts.whole_script(script, wanted, given)
    return finding.in_file(script, reference.trial, wanted, given, files)


def ready_cell(
    experiment: ExperimentName, parameters: Parameters | None
) -> tuple[Experiment, Cell]:
    """An experiment that is ready to play one cell, with no run around it."""
    files = Files()
    found = find(experiment, files, list(parameters or ()))
    cell = one_cell(found, parameters, files)
    settings = Settings(0, is_timed=True)
    return found.ready([cell], settings) if isinstance(found, Adaptable) else found, cell
