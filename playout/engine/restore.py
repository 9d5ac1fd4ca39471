"""From a run folder back to an experiment and its cells. Only code that the user names is run."""

import functools
import logging
from typing import Any

from playout.engine.declaration import check_experiment
from playout.errors import InputError, PlayoutError
from playout.experiments import catalogue
from playout.experiments.abilities import WithBots
from playout.experiments.contract import Cell, Experiment
from playout.experiments.inputs.files import Files
from playout.experiments.user.code import UserCode
from playout.results.store.folder import Folder

_log = logging.getLogger("playout")


class Restored:
    """With `edits_allowed`, changed code is only remarked on: a replay is for debugging it."""

    def __init__(self, folder: Folder, code: Any = None, *, edits_allowed: bool = False) -> None:
        self._folder, self._files, self._edits_allowed = folder, Files(code=code), edits_allowed
        stored = folder.manifest
        if stored.code:
            self.experiment: Experiment = catalogue.find(self._function(stored.code), self._files)
        else:
            self.experiment = catalogue.built_in(stored.experiment)
            check_experiment(folder, self.experiment)

    def _function(self, stored: dict[str, str]) -> Any:
        name, path = stored["name"], self._folder.path
        function = self._files.allowed_function(name)
        if function is None:
            raise InputError(
                f"{path} was run with your function {name}, and a run folder never executes code. "
                "Name the file that defines it with --code FILE.py"
            )
        if not UserCode.of(function).matches(stored["fingerprint"]):
            if not self._edits_allowed:
                raise InputError(
                    f"{name} has changed since {path} was run. Give the original code."
                )
            _log.warning("%s has changed since the run, so it may not give the same result.", name)
        return function

    def cell(self, number: int) -> Cell:
        """Checked again, since a folder is input too and kernels trust what they are given."""
        record = self._folder.manifest.cells[number]
        values = {}
        for parameter in self.experiment.parameters:
            if (value := record.parameters.get(parameter.name, parameter.default)) is None:
                raise InputError(f"The run has no value for {parameter.name}. Give that a default.")
            values[parameter.name] = parameter.parse(value)
        tables = {
            n: self._files.once(d, functools.partial(self._folder.table, d))
            for n, d in record.tables.items()
        }
        code = {n: UserCode.of(self._function(stored)) for n, stored in record.code.items()}
        cell = Cell(values, tables, code)
        if isinstance(self.experiment, WithBots) and not self.experiment.is_sound(cell):
            raise PlayoutError(
                f"Cell {number} of {self._folder.path} is damaged. Restore it from a copy."
            )
        return cell
