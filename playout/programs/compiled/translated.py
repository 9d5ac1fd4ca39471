"""The kernels of a translated program."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from playout.compiler import reasons
from playout.compiler.backend.machine import Machine, Output, reason_of
from playout.compiler.image import Image, number_word
from playout.compiler.reasons import Place
from playout.compiler.translation import translate
from playout.contract.experiment import Abandoned, Cell
from playout.contract.kinds import BadResult, Field
from playout.contract.shapes import Shape
from playout.programs.compiled import trial
from playout.programs.compiled.fields import fields_in, nested_results
from playout.programs.compiled.kernel import Played, start_of
from playout.programs.interpreter import transport
from playout.programs.interpreter.printout import as_printed, row_printed
from playout.programs.interpreter.results import fields_of, row_of
from playout.programs.loading.printing import Line
from playout.programs.parameters import values
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_KEPT_BYTES = 2**27  # of translations, each for one set of constants
_lock = threading.Lock()  # loading a script changes the process's modules for a while


@dataclass(frozen=True)
class TranslatedKernel:
    """Plain data, so a worker needs none of the user's code."""

    source: str
    image: Image
    arguments: dict[int, int]
    places: list[Place]
    declared: Shape
    lines: list[Line] | None  # of a flattened result: those whose values it holds, if any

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

    def _fields(self, output: Output, value_of: Any) -> dict[str, Field]:
        if self.lines is None:
            return fields_in(output, self.declared, value_of)
        results = nested_results(output, value_of)
        if self.lines:
            results = (
                row_printed(self.lines, [(*at, as_printed(v)) for *at, v in each])
                for each in results
            )
        return fields_of([row_of(each, self.declared) for each in results])

    def __call__(self, seed: int, trials: range, stop: Any) -> Played:
        machine = Machine.of_this_thread()
        output = machine.play(self.source, self.image, self.arguments, seed, trials, stop)
        if not len(output.statuses):
            raise Abandoned(trials.start)
        done = trials[: len(output.statuses)]
        try:
            fields = self._fields(output, functools.partial(machine.value_of, image=self.image))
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


class _Shared(NamedTuple):
    """What a translation gives its cells. It keeps none of the script's objects alive."""

    source: str
    image: Image
    places: list[Place]
    slots: dict[str, int]
    words: dict[tuple[str, Any], int]  # by an argument's name and family

    @property
    def size(self) -> int:
        return len(self.source) + int(self.image.words.nbytes)

    def takes(self, cell: Cell) -> bool:
        return all((name, _family(cell[name])) in self.words for name in self.slots)

    def word(self, name: str, value: Any) -> int:
        number = number_word(value)
        return self.words[name, _family(value)] if number is None else number


class Translated:
    """Cells with the same constants share one translation, which holds all of their arguments."""

    def __init__(self, experiment: "UserExperiment", cells: Sequence[Cell]) -> None:
        self._experiment = experiment
        self._groups: dict[Any, list[Cell]] = {}
        for cell in cells:
            self._groups.setdefault(self._group_of(cell), []).append(cell)
        self._translations: dict[Any, _Shared] = {}

    def _group_of(self, cell: Cell) -> Any:
        program = self._experiment.program
        constants = tuple(_key(cell[name]) for name in (*program.constants, *program.outside))
        return constants, tuple(
            isinstance(each, values.OwnDefault) for each in cell.values.values()
        )

    def _translated(self, cells: Sequence[Cell]) -> _Shared:
        experiment, program = self._experiment, self._experiment.program
        assert experiment.code
        given = values.arguments(cells[0])
        constants = {name: given.pop(name) for name in (*program.constants, *program.outside)}
        with trial.modules_kept(program):
            function = trial.function_of(program, experiment.code.function, constants)
            distinct = {(name, _family(cell[name])): cell for cell in cells for name in given}
            objects = {
                (name, key): self._argument(cell, name) for (name, key), cell in distinct.items()
            }
            options = {
                "globals_vary": bool(constants),
                "varies_seeds": program.request.vary_seeds == "one",
            }
            before = trial.before_of(function)
            if experiment.has_prelude and (program.is_match or not before):
                raise reasons.Obstacle(
                    "what its script's loop does before each call is not compiled"
                )
            if constants:
                transport.share_globals(objects.values(), function)
            settings = trial.settings_for(function, before, experiment.code.filename, **options)
            if before or (program.is_nested and not program.is_whole):
                function = trial.prepared(before, function, program, list(given))
            if program.is_match:
                function = trial.seated(function, program.takes_stream, list(given))
            arguments = {name: [v for (n, _), v in objects.items() if n == name] for name in given}
            start = start_of(experiment.code)
            made = translate(function, program.takes_stream, arguments, settings, start)
        words = {key: made.objects.word(value) for key, value in objects.items()}
        return _Shared(made.source, made.image, made.places, made.slots, words)

    def _argument(self, cell: Cell, name: str) -> Any:
        """A cell's argument. After another load, a function or an object must be that load's."""
        value = values.argument(cell[name])
        if number_word(value) is not None or not self._experiment.program.constants:
            return value
        return transport.unpack(self._experiment.packed(cell)[name])

    def _shared(self, cell: Cell) -> _Shared:
        group, kept = self._group_of(cell), self._translations
        if group not in kept or not kept[group].takes(cell):
            while sum(each.size for each in kept.values()) > _KEPT_BYTES:
                del kept[next(iter(kept))]
            kept[group] = self._translated([*self._groups.get(group, ()), cell])
        return kept[group]

    def kernel(self, cell: Cell) -> TranslatedKernel:
        with _lock:
            shared = self._shared(cell)
        words = {slot: shared.word(name, cell[name]) for name, slot in shared.slots.items()}
        program = self._experiment.program
        lines = program.lines if program.is_whole else []
        return TranslatedKernel(
            shared.source,
            shared.image,
            words,
            shared.places,
            program.declared,
            lines if lines or program.is_nested else None,
        )
