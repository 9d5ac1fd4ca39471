"""The kernels of a translated program."""

import functools
import hashlib
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from playout.compiler import reasons
from playout.compiler.backend import cache
from playout.compiler.image import Image, number_word
from playout.compiler.reasons import Explanations
from playout.compiler.translation import translate
from playout.contract.experiment import Cell
from playout.programs.compiled import trial
from playout.programs.compiled.kernel import Kernel, start_of
from playout.programs.interpreter import transport
from playout.programs.interpreter.pool import NEVER, interpret
from playout.programs.interpreter.program import LayoutQuestion
from playout.programs.parameters import values

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_KEPT_BYTES = 2**27  # of translations, each for one set of constants
_lock = threading.Lock()  # loading a script changes the process's modules for a while


def _key(value: Any) -> Any:
    """Tells a parameter's values apart, as its labels do."""
    return type(value), repr(value)


def _family(value: Any) -> Any:
    """A translation that takes one plain number takes all of its type."""
    return _key(value) if number_word(value) is None else type(value)


class _Shared(NamedTuple):
    """What a translation gives its cells. It keeps none of the script's objects alive."""

    code: bytes
    image: Image
    explanations: Explanations
    slots: dict[str, int]
    check_key: str
    words: dict[tuple[str, Any], int]  # by an argument's name and family

    @property
    def size(self) -> int:
        return len(self.code) + int(self.image.words.nbytes)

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
            layouts = functools.cache(functools.partial(self._text_layouts, cells[0]))
            settings = settings._replace(text_layouts=layouts)
            if before or (program.is_nested and not program.is_whole):
                function = trial.prepared(before, function, program, list(given))
            if program.is_match:
                function = trial.seated(function, program.takes_stream, list(given))
            arguments = {name: [v for (n, _), v in objects.items() if n == name] for name in given}
            start = start_of(experiment.code)
            made = translate(function, program.takes_stream, arguments, settings, start)
        words = {key: made.objects.word(value) for key, value in objects.items()}
        check_key = hashlib.sha256(made.code + experiment.code.fingerprint.encode()).hexdigest()
        return _Shared(made.code, made.image, made.explanations, made.slots, check_key, words)

    def _text_layouts(self, cell: Cell) -> Any:
        experiment = self._experiment
        assert experiment.code
        if experiment.program.is_whole:  # whose sets are made in the trial
            return {}
        question = LayoutQuestion(experiment.packed(cell))
        parts = "layouts", experiment.code.fingerprint, experiment.program.script, question
        return cache.cached(parts, lambda: interpret(experiment.program, question, NEVER))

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

    def kernel(self, cell: Cell) -> Kernel:
        with _lock:
            shared = self._shared(cell)
        words = {slot: shared.word(name, cell[name]) for name, slot in shared.slots.items()}
        program = self._experiment.program
        lines = program.lines if program.is_whole else []
        return Kernel(
            shared.code,
            shared.image,
            words,
            shared.explanations,
            program.declared,
            shared.check_key,
            lines if lines or program.is_nested else None,
        )
