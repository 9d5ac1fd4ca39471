"""The kernels of a translated program."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from playout.compiler import reasons
from playout.compiler.backend.machine import Machine, reason_of
from playout.compiler.image import Image, number_word
from playout.compiler.reasons import Place
from playout.compiler.translation import Translation, translate
from playout.experiments.contract import Abandoned, Cell
from playout.experiments.user.child import transport
from playout.experiments.user.child.results import BadResult
from playout.experiments.user.kernel import Played, start_of
from playout.experiments.user.parameters import values
from playout.experiments.user.shapes import Shape
from playout.experiments.user.translated import trial
from playout.experiments.user.translated.fields import fields_in
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.experiments.user.experiment import UserExperiment

_KEPT_TRANSLATIONS = 16
_lock = threading.Lock()  # loading a script changes the process's modules for a while


@dataclass(frozen=True)
class TranslatedKernel:
    """Plain data, so a worker needs none of the user's code."""

    source: str
    image: Image
    arguments: dict[int, int]
    places: list[Place]
    declared: Shape

    @property
    def identity(self) -> Any:
        return self.source, self.image.words, self.arguments

    def _why(self, status: int) -> str:
        reason = reasons.WORDS.get(reason_of(status), reasons.WORDS[reasons.ERROR])
        number = status >> reasons.REASON_BITS
        if not 0 < number <= len(self.places):
            return reason
        filename, line = self.places[number - 1]
        return f"{short_path(filename)}, line {line}: {reason}"

    def __call__(self, seed: int, trials: range, stop: Any) -> Played:
        machine = Machine.of_this_thread()
        output = machine.play(self.source, self.image, self.arguments, seed, trials, stop)
        if not len(output.statuses):
            raise Abandoned
        done = trials[: len(output.statuses)]
        try:
            fields = fields_in(
                output, self.declared, functools.partial(machine.value_of, image=self.image)
            )
        except BadResult:  # for the interpreter to explain
            return Played({}, len(done), dict.fromkeys(done, reasons.WORDS[reasons.ERROR]))
        why = functools.cache(self._why)
        failed = (
            np.flatnonzero(output.statuses).tolist() if output.cells.shape[1] < len(done) else []
        )
        return Played(fields, len(done), {done[n]: why(int(output.statuses[n])) for n in failed})


def _key(value: Any) -> Any:
    """Tells a parameter's values apart, as its labels do."""
    return type(value), repr(value)


def _family(value: Any) -> Any:
    """A translation that takes one plain number takes all of its type."""
    return _key(value) if number_word(value) is None else type(value)


class Translated:
    """Cells with the same constants share one translation, which holds all of their arguments."""

    def __init__(
        self, experiment: "UserExperiment", cells: Sequence[Cell], multiplies_powers: bool
    ) -> None:
        self._experiment, self._multiplies_powers = experiment, multiplies_powers
        self._groups: dict[Any, list[Cell]] = {}
        for cell in cells:
            self._groups.setdefault(self._group_of(cell), []).append(cell)
        self._translations: dict[Any, tuple[Translation, dict[Any, Any]]] = {}

    def _group_of(self, cell: Cell) -> Any:
        constants = tuple(_key(cell[name]) for name in self._experiment.program.constants)
        return constants, tuple(
            isinstance(each, values.OwnDefault) for each in cell.values.values()
        )

    def _translated(self, cells: Sequence[Cell]) -> tuple[Translation, dict[Any, Any]]:
        """With the object that stands for each (name, value)."""
        experiment, program = self._experiment, self._experiment.program
        assert experiment.code
        given = values.arguments(cells[0])
        constants = {name: given.pop(name) for name in program.constants}
        with trial.modules_kept(program):
            function = trial.function_of(program, experiment.code.function, constants)
            distinct = {(name, _family(cell[name])): cell for cell in cells for name in given}
            objects = {
                (name, key): self._argument(cell, name) for (name, key), cell in distinct.items()
            }
            options = {
                "globals_vary": bool(constants),
                "multiplies_powers": self._multiplies_powers,
            }
            settings = trial.settings_for(function, experiment.code.filename, **options)
            if program.is_match:
                function = trial.seated(function, program.takes_stream, list(given))
            arguments = {name: [v for (n, _), v in objects.items() if n == name] for name in given}
            start = start_of(experiment.code)
            return translate(function, program.takes_stream, arguments, settings, start), objects

    def _argument(self, cell: Cell, name: str) -> Any:
        """After another load, a function or an object must be that load's."""
        value = values.argument(cell[name])
        if number_word(value) is not None or not self._experiment.program.constants:
            return value
        return transport.unpack(self._experiment.packed(cell)[name])

    def kernel(self, cell: Cell) -> TranslatedKernel:
        group = self._group_of(cell)
        keys = {name: (name, _family(value)) for name, value in cell.values.items()}
        with _lock:
            known = self._translations.get(group)
            if not known or not all(keys[name] in known[1] for name in known[0].slots):
                if len(self._translations) >= _KEPT_TRANSLATIONS:
                    del self._translations[next(iter(self._translations))]
                known = self._translations[group] = self._translated(
                    [*self._groups.get(group, ()), cell]
                )
        translation, objects = known
        given = {
            slot: objects[keys[name]] if number_word(cell[name]) is None else cell[name]
            for name, slot in translation.slots.items()
        }
        words = {slot: translation.objects.word(value) for slot, value in given.items()}
        declared = self._experiment.program.declared
        return TranslatedKernel(
            translation.source, translation.image, words, translation.places, declared
        )
