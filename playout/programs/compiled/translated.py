"""The kernels of a translated program."""

import contextlib
import functools
import hashlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from playout.compiler import reasons
from playout.compiler.backend import cache
from playout.compiler.image import Image, Objects, number_word
from playout.compiler.reasons import Explanations
from playout.compiler.translation import translate
from playout.contract.experiment import Cell
from playout.errors import PlayoutError
from playout.programs.compiled import trial
from playout.programs.compiled.differences import Unlike, changes_between
from playout.programs.compiled.kernel import Kernel, start_of
from playout.programs.interpreter import replacing, transport
from playout.programs.interpreter.pool import NEVER, interpret
from playout.programs.interpreter.program import LayoutQuestion
from playout.programs.parameters import values
from playout.programs.reach.walk import Reach
from playout.programs.twins import twins_in
from playout.support.scratch.guard import guarded

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_KEPT_BYTES = 2**27  # of translations, each for one set of constants
_KEPT_TEMPLATES = 8  # each of which keeps a load of the script alive
_FEW_CELLS, _SECONDS_AHEAD = 40, 0.25
_lock = threading.Lock()  # loading a script changes the process's modules for a while


def _key(value: Any) -> Any:
    """Tells a parameter's values apart, as its labels do."""
    return type(value), repr(value)


def _family(value: Any) -> Any:
    """A translation that takes one plain number takes all of its type."""
    return _key(value) if number_word(value) is None else type(value)


class _Constants(dict[str, Any]):
    """A function among them is unpacked when the script asks for it, so as to be that load's."""

    def __init__(self, plain: Mapping[str, Any], packed: Mapping[str, bytes]) -> None:
        super().__init__(plain)
        self._packed = packed

    def __getitem__(self, name: str) -> Any:
        is_packed = name in self._packed
        return transport.unpack(self._packed[name]) if is_packed else super().__getitem__(name)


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


class _Template(NamedTuple):
    """A translation with the load that it was made from, which other loads are compared with."""

    shared: _Shared
    objects: Objects
    reach: Reach


class Translated:
    """A program's translations, which give each cell its kernel.

    Cells share a translation, which holds all of their arguments, if their constants differ only
    in numbers. Each set of constants then has its own image.
    """

    def __init__(self, experiment: "UserExperiment", cells: Sequence[Cell], **options: Any) -> None:
        """`options` are among the `CompileOptions`."""
        self._experiment, self._options = experiment, options
        self._names = experiment.program.set_by_loading
        self._groups: dict[Any, list[Cell]] = {}
        for cell in cells:
            self._groups.setdefault(self._group_of(cell), []).append(cell)
        self._templates: dict[Any, _Template] = {}  # the latest of each group
        self._translations: dict[Any, _Shared] = {}  # by group and constants
        self._kept_bytes = 0
        self._ahead = iter(cells if self._names else ())  # which a run will mostly ask for in turn
        self._varies_globals = len(self._names) > len(experiment.program.replaced)

    def _group_of(self, cell: Cell) -> Any:
        defaults = tuple(isinstance(each, values.OwnDefault) for each in cell.values.values())
        return tuple(_family(cell[name]) for name in self._names), defaults

    @functools.cached_property
    def _load(self) -> Callable[[Mapping[str, Any]], trial.LoadedProgram]:
        experiment = self._experiment
        assert experiment.code
        return trial.loader_of(experiment.program, experiment.code.function, experiment.modules)

    def _loaded_for(self, cell: Cell) -> trial.LoadedProgram:
        program, given = self._experiment.program, values.arguments(cell)
        constants = {name: given[name] for name in (*program.constants, *program.outside)}
        functions = [n for n, value in constants.items() if program.script and callable(value)]
        replaced = [name for name in program.replaced if name in given]
        packed = self._experiment.packed(cell) if functions or replaced else {}
        load = self._load(_Constants(constants, {name: packed[name] for name in functions}))
        replacing.replace({name: packed[name] for name in replaced}, load.names, load.modules)
        return load

    def _translated(self, cell: Cell, may_translate: bool) -> _Shared:
        """Translate a cell, or adapt another's translation.

        Raises `Unlike` if the cell would need a translation of its own, and may not have one.
        """
        group, given = self._group_of(cell), values.arguments(cell)
        given = {name: value for name, value in given.items() if name not in self._names}
        template = self._templates.get(group)
        if template and not template.shared.takes(cell):
            template = None
        if not (template or may_translate):
            raise Unlike
        if not template:
            cells = [*self._groups.get(group, ()), cell]
            self._groups[group] = [*{(n, _family(c[n])): c for c in cells for n in given}.values()]
        distinct = {(name, _family(c[name])): c for c in self._groups[group] for name in given}
        with trial.modules_kept(self._experiment.program):
            function, root, _, modules = self._loaded_for(cell)
            objects = {key: self._argument(c, key[0], modules) for key, c in distinct.items()}
            if not self._varies_globals:
                return self._translation(cell, function, objects)[0]
            transport.share_globals(objects.values(), function)
            reach = Reach([root, trial.before_of(function), *objects.values()])
            if template:
                with contextlib.suppress(*[Unlike] * may_translate):
                    changes = changes_between(template.reach, reach)
                    image = template.objects.changed(template.shared.image, changes)
                    return template.shared._replace(image=image)
            made = _Template(*self._translation(cell, function, objects), reach)
        self._templates = dict([*self._templates.items()][1 - _KEPT_TEMPLATES :]) | {group: made}
        return made.shared

    def _translation(
        self, cell: Cell, function: Any, objects: Mapping[tuple[str, Any], Any]
    ) -> tuple[_Shared, Objects]:
        """`objects` are the arguments, by their names and families."""
        experiment, program = self._experiment, self._experiment.program
        assert experiment.code
        names = [name for name in values.arguments(cell) if name not in self._names]
        before = trial.before_of(function)
        if experiment.has_prelude and (program.is_match or not before):
            raise reasons.Obstacle("what its script's loop does before each call is not compiled")
        settings = trial.settings_for(
            function,
            before,
            experiment.code.filename,
            globals_vary=self._varies_globals,
            varies_seeds=program.request.vary_seeds == "one",
            text_layouts=functools.cache(functools.partial(self._text_layouts, cell)),
            **self._options,
        )
        if before or (program.is_nested and not program.is_whole):
            function = trial.prepared(before, function, program, names)
        if program.is_match:
            function = trial.seated(function, program.takes_stream, names)
        arguments = {name: [v for (n, _), v in objects.items() if n == name] for name in names}
        start = start_of(experiment.code)
        made = translate(function, program.takes_stream, arguments, settings, start)
        words = {key: made.objects.word(value) for key, value in objects.items()}
        check_key = hashlib.sha256(made.code + experiment.code.fingerprint.encode()).hexdigest()
        shared = _Shared(made.code, made.image, made.explanations, made.slots, check_key, words)
        return shared, made.objects

    def _text_layouts(self, cell: Cell) -> Any:
        experiment = self._experiment
        assert experiment.code
        if experiment.program.is_whole:  # whose sets are made in the trial
            return {}
        question = LayoutQuestion(experiment.packed(cell))
        parts = "layouts", experiment.code.fingerprint, experiment.program.script, question
        return cache.cached(parts, lambda: interpret(experiment.program, question, NEVER))

    def _argument(self, cell: Cell, name: str, modules: Mapping[str, Any]) -> Any:
        """Give a cell's argument, in which the script's functions and objects are this load's."""
        value = values.argument(cell[name])
        if number_word(value) is not None:
            return value
        if self._names or any(twins_in(cell.code.values(), self._experiment.modules)):
            return transport.unpack(self._experiment.packed(cell)[name], modules)
        return value

    def _shared(self, cell: Cell, may_translate: bool = True) -> _Shared:
        key = self._group_of(cell), *(_key(cell[name]) for name in self._names)
        kept = self._translations
        if key not in kept or not kept[key].takes(cell):
            while self._kept_bytes > _KEPT_BYTES and kept:
                self._kept_bytes -= kept.pop(next(iter(kept))).size
            kept[key] = self._translated(cell, may_translate)
            self._kept_bytes += kept[key].size
        return kept[key]

    def _look_ahead(self) -> None:
        """Load the script for the next cells too, since loads are much quicker in a row."""
        deadline = time.monotonic() + _SECONDS_AHEAD
        with guarded(None), contextlib.suppress(Unlike, PlayoutError):  # which will come again
            for cell in self._ahead:
                self._shared(cell, may_translate=False)
                if time.monotonic() > deadline:
                    break

    def kernel(self, cell: Cell) -> Kernel:
        with _lock:
            known = len(self._translations)
            shared = self._shared(cell)
            if len(self._translations) > known > _FEW_CELLS:
                self._look_ahead()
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
