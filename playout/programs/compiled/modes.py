"""Whether and how a user's program is compiled."""

import contextlib
import linecache
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numba

from playout.compiler.backend import machine
from playout.compiler.reasons import Obstacle
from playout.contract.experiment import Cell
from playout.errors import InputError, PlayoutError, shorten
from playout.programs.compiled.direct import driver
from playout.programs.compiled.kernel import Compiled, start_of
from playout.programs.compiled.translated import Translated
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

SAMPLED_CELLS = 32


def spread(cells: Sequence[Cell], most: int) -> list[Cell]:
    """Some cells, from the first to the last."""
    return [cells[n] for n in sorted({k * (len(cells) - 1) // (most - 1) for k in range(most)})]


def _translated(experiment: "UserExperiment", cells: Sequence[Cell]) -> Compiled:
    translated = Translated(experiment, cells)
    try:
        for source in [translated.kernel(cell).source for cell in spread(cells, SAMPLED_CELLS)]:
            machine.compiled(source)
    except (Obstacle, PlayoutError):
        raise
    except Exception as error:  # the interpreter can still play it
        raise Obstacle(f"Playout's compiler failed on it ({type(error).__name__})") from error
    return translated


def compile_for(experiment: "UserExperiment", cells: Sequence[Cell]) -> Compiled:
    """Numba by itself does best on code that is written for it, with arrays. Raises `Obstacle`."""
    if numba.config.DISABLE_JIT:
        raise Obstacle("NUMBA_DISABLE_JIT is set")
    suits_numba = driver.suits(experiment)

    def direct() -> Compiled | None:
        with contextlib.suppress(InputError):  # the translator's reason is the one in plain words
            return driver.NumbaProgram(experiment, cells)
        return None

    is_numbas_first = suits_numba and driver.uses_arrays(experiment, cells)
    if is_numbas_first and (compiled := direct()):
        return compiled
    try:
        return _translated(experiment, cells)
    except Obstacle:
        if suits_numba and not is_numbas_first and (compiled := direct()):
            return compiled
        raise


def notice(experiment: "UserExperiment", obstacle: Obstacle) -> str:
    assert experiment.code
    filename, line = obstacle.place or start_of(experiment.code)
    source = linecache.getline(filename, line).strip()
    place = f"{short_path(filename)}, line {line}"
    said = f"{place}: {experiment.name} cannot be compiled: {obstacle.cause}."
    return f"{said} The line: `{shorten(source)}`." if source else said
