"""From a run folder back to an experiment and its cells. Only code that the user names is run."""

import ast
import functools
import itertools
import logging
from pathlib import Path
from typing import Any

from playout.contract.abilities import Adaptable, ScriptReading, WithBots
from playout.contract.compounds import FAILURE
from playout.contract.experiment import Cell, Experiment
from playout.contract.parameters import Parameter
from playout.engine.identity import changed, check_experiment, stored_settings
from playout.errors import InputError, PlayoutError
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.references import Reference
from playout.inputs.script import Script
from playout.programs.loading import expressions, outline
from playout.programs.parameters.values import OwnDefault, code_key
from playout.programs.reach.code import UserCode
from playout.results.store.folder import Folder
from playout.support.shell import command_line

_log = logging.getLogger("playout")


def _tree_of(file: Path) -> ast.Module:
    return Script.read(file).source.tree()


class Restored:
    """A run's experiment. With `edits_allowed`, changed code is only remarked on."""

    def __init__(
        self,
        folder: Folder,
        code: Any = None,
        *,
        edits_allowed: bool = False,
        experiment: Experiment | None = None,
    ) -> None:
        """`experiment` is the run's, if that is at hand and ready."""
        self._folder, self._files, self._edits_allowed = folder, Files(code=code), edits_allowed
        stored = folder.manifest
        self.experiment = experiment or (
            self._users(stored.code) if stored.code else self._built_in()
        )
        if isinstance(self.experiment, Adaptable) and not experiment:
            settings = stored_settings(stored)
            # The rows were played so, whatever an earlier release should have made of the script.
            settings = settings._replace(reading=ScriptReading(True, stored.vary_seeds or "one"))
            if edits_allowed:  # a replay is always interpreted
                settings = settings._replace(mode="python")
            self.experiment = self.experiment.ready([self.cell(0)], settings)

    def _built_in(self) -> Experiment:
        experiment = catalogue.built_in(self._folder.manifest.experiment)
        check_experiment(self._folder.path, self._folder.manifest, experiment)
        return experiment

    def _users(self, stored: dict[str, str]) -> Experiment:
        name, manifest = stored["name"], self._folder.manifest
        is_script = Reference.parse(name) == (name, "") and name.lower().endswith((".py", ".ipynb"))
        results = manifest.results
        if results is None and is_script:  # before format 3, they were plain names
            results = ",".join(n for n, kind in manifest.fields.items() if kind != FAILURE)
        given = list(manifest.cells[0].parameters)
        for source in sorted(self._files.code, key=lambda each: getattr(each, "name", "") != name):
            if not isinstance(source, Path):
                reference = source if getattr(source, "__name__", None) == name else None
            elif is_script or not name.isidentifier() or outline.may_define(_tree_of(source), name):
                reference = str(source) if is_script else f"{source}:{name}"
                texts = [text for _, text in expressions.results_in(results)]
                self._refuse_foreign(texts if is_script else [name, *texts], source, given)
            else:
                reference = None
            if reference:
                found = catalogue.find(reference, self._files, given, results)
                assert found.code
                self._check(found.code, stored)
                return found
        raise self._no_code(name)

    def _refuse_foreign(self, texts: list[str], file: Path, parameters: list[str]) -> None:
        """A folder is data. Its expressions are run if they stay within the file, or are named."""
        for text in texts:
            is_named = text.isidentifier() or text in self._files.expressions
            if not is_named and not expressions.is_harmless(text, _tree_of(file), parameters):
                words = ["--code", f"{file}:{text}"]
                raise InputError(
                    f"{self._folder.path} was run with an expression, and a run folder never "
                    f"executes code. If you trust it, add {command_line(words)}"
                )

    def _no_code(self, name: str) -> InputError:
        return InputError(
            f"{self._folder.path} was run with your code {name}, and a run folder never executes "
            "code. Name the file that defines it with --code FILE.py"
        )

    def _check(self, code: UserCode, stored: dict[str, str]) -> None:
        if code.matches(stored["fingerprint"]):
            return
        if not self._edits_allowed:
            raise InputError(
                f"{self._folder.path} was run with other code: "
                f"{changed(code.name, self._folder.manifest)}. Give the original."
            )
        _log.warning("%s has changed since the run, so it may not give the same result.", code.name)

    def _function(self, stored: dict[str, str]) -> Any:
        if (function := next(self._files.allowed_functions(stored["name"]), None)) is None:
            raise self._no_code(stored["name"])
        self._check(UserCode.of(function), stored)
        return function

    def _held_function(self, stored: dict[str, str], parameter: Parameter, label: str) -> Any:
        """A parameter's function. Its name may not tell, as with a lambda, but its code does."""
        names = (label.rpartition(":")[2], stored["name"])
        own = [parameter.reader.function_named(name) for name in names if parameter.reader]
        named = [*filter(None, own), *(f for n in names for f in self._files.allowed_functions(n))]
        for function in (*named, *filter(callable, self._files.code)):
            if UserCode.of(function).matches(stored["fingerprint"]):
                return function
        if named and self._edits_allowed:
            _log.warning("%s has changed since the run, so it may not give the same result.", label)
            return named[0]
        if named:
            raise InputError(
                f"{names[0]} has changed since {self._folder.path} was run. Give the original code."
            )
        return self._function(stored)

    def cell(self, number: int) -> Cell:
        """Checked again, since a folder is input too and kernels trust what they are given."""
        record = self._folder.manifest.cells[number]
        tables = {
            n: self._files.once(d, functools.partial(self._folder.table, d))
            for n, d in record.tables.items()
        }
        values: dict[str, Any] = {}
        code: dict[str, UserCode] = {}
        for parameter in self.experiment.parameters:
            name, reader = parameter.name, parameter.reader
            if (value := record.parameters.get(name, parameter.default)) is None:
                raise InputError(f"The run has no value for {name}. Give that a default.")
            keys = (code_key(name, count) for count in itertools.count())
            held = {
                key: self._held_function(record.code[key], parameter, str(value))
                for key in itertools.takewhile(record.code.__contains__, keys)
            }
            code |= {key: UserCode.of(function) for key, function in held.items()}
            if isinstance(parameter.default, OwnDefault) and value == parameter.default:
                values[name] = parameter.default
            elif reader:
                values[name] = reader.restore(value, tables.get(name), list(held.values()))
            else:
                values[name] = parameter.parse(value)
        cell = Cell(values, tables, code)
        if isinstance(self.experiment, WithBots) and not self.experiment.is_sound(cell):
            raise PlayoutError(
                f"Cell {number} of {self._folder.path} is damaged. Restore it from a copy."
            )
        return cell
