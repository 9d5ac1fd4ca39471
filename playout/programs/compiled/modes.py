"""Whether and how a user's program is compiled."""

import contextlib
import linecache
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numba

from playout.compiler.backend import cache, machine
from playout.compiler.reasons import Obstacle
from playout.contract.experiment import Cell
from playout.errors import PlayoutError, shorten
from playout.programs.compiled.checking import Check
from playout.programs.compiled.kernel import Kernel, start_of
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter.pool import NEVER, interpret, patience
from playout.programs.interpreter.program import DeadEndQuestion, Order
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

SAMPLED_CELLS = 32
_DECIDING_CELLS, _DECIDING_TRIALS = 4, 9  # which tell whether a program compiles
_DECIDING_SECONDS = 5.0


def spread(cells: Sequence[Cell], most: int) -> list[Cell]:
    """Some cells, from the first to the last."""
    return [cells[n] for n in sorted({k * (len(cells) - 1) // (most - 1) for k in range(most)})]


def _require_supported(experiment: "UserExperiment", tried: Sequence[tuple[Cell, Kernel]]) -> None:
    """Raise the `Obstacle` that most of the first trials meet, if they do.

    The interpreter finds that out, so that the mode is known long before there is machine code.
    """
    assert experiment.code
    ends = [kernel.explanations.dead_ends for _, kernel in tried]
    if not any(ends):
        return
    questions = [
        DeadEndQuestion(experiment.packed(cell), [*map(tuple, each)], _DECIDING_TRIALS)
        for (cell, _), each in zip(tried, ends, strict=True)
    ]

    def met() -> list[Obstacle]:
        """Give one for each cell in which most trials meet any."""
        obstacles = []
        interpret(experiment.program, Order(questions[0].values, 0, ()), NEVER)  # to load it
        with patience(_DECIDING_SECONDS) as stop:
            for question, each in zip(questions, ends, strict=True):
                number = interpret(experiment.program, question, stop) if each else None
                if number is not None:
                    place = list(each)[number]
                    obstacles.append(Obstacle(each[place], place))
        return obstacles

    parts = [k.check_key for _, k in tried], questions, experiment.program.request.vary_seeds
    if 2 * len(obstacles := cache.cached(parts, met, trims=False)) > len(tried):
        raise obstacles[0]


def translate_early(translated: Translated | None, cell: Cell) -> None:
    """Translate a cell while its script is still being examined. A failure will come again."""
    if translated:
        with contextlib.suppress(Exception):
            translated.kernel(cell)


def compile_for(
    experiment: "UserExperiment", translated: Translated, cells: Sequence[Cell]
) -> set[bytes]:
    """Translate some of a program's cells, and give their code.

    Raises `Obstacle`, or `Disagreement` if it is known to be miscompiled.
    """
    if numba.config.DISABLE_JIT:
        raise Obstacle("NUMBA_DISABLE_JIT is set")
    try:
        codes = set()
        for kernel in map(translated.kernel, spread(cells, SAMPLED_CELLS)):
            Check.of(kernel).require_sound()
            codes.add(kernel.code)
        deciding = spread(cells, _DECIDING_CELLS)
        _require_supported(experiment, [(cell, translated.kernel(cell)) for cell in deciding])
        for code in codes if experiment.insists else ():
            machine.compiled(code)
    except (Obstacle, PlayoutError):
        raise
    except Exception as error:  # the interpreter can still play it
        raise Obstacle(f"Playout's compiler failed on it ({type(error).__name__})") from error
    return codes


def notice(experiment: "UserExperiment", obstacle: Obstacle) -> str:
    assert experiment.code
    filename, line, _ = obstacle.place or start_of(experiment.code)
    source = linecache.getline(filename, line).strip()
    place = f"{short_path(filename)}, line {line}"
    said = f"{place}: {experiment.name} cannot be compiled: {obstacle.cause}."
    return f"{said} The line: `{shorten(source)}`." if source else said
