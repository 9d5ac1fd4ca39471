"""Whether and how a user's program is compiled."""

import linecache
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numba

from playout.compiler.backend import machine
from playout.compiler.reasons import Obstacle
from playout.contract.experiment import Cell
from playout.errors import PlayoutError, shorten
from playout.programs.compiled.kernel import start_of
from playout.programs.compiled.translated import Translated
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

SAMPLED_CELLS = 32


def spread(cells: Sequence[Cell], most: int) -> list[Cell]:
    """Some cells, from the first to the last."""
    return [cells[n] for n in sorted({k * (len(cells) - 1) // (most - 1) for k in range(most)})]


def compile_for(experiment: "UserExperiment", cells: Sequence[Cell]) -> Translated:
    """Raises `Obstacle`."""
    if numba.config.DISABLE_JIT:
        raise Obstacle("NUMBA_DISABLE_JIT is set")
    translated = Translated(experiment, cells)
    try:
        for code in [translated.kernel(cell).code for cell in spread(cells, SAMPLED_CELLS)]:
            machine.compiled(code)
    except (Obstacle, PlayoutError):
        raise
    except Exception as error:  # the interpreter can still play it
        raise Obstacle(f"Playout's compiler failed on it ({type(error).__name__})") from error
    return translated


def notice(experiment: "UserExperiment", obstacle: Obstacle) -> str:
    assert experiment.code
    filename, line, _ = obstacle.place or start_of(experiment.code)
    source = linecache.getline(filename, line).strip()
    place = f"{short_path(filename)}, line {line}"
    said = f"{place}: {experiment.name} cannot be compiled: {obstacle.cause}."
    return f"{said} The line: `{shorten(source)}`." if source else said
