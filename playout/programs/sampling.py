"""Try a few trials before a run, for the shape of the results."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from playout.compiler.backend import cache
from playout.contract import shapes
from playout.contract.experiment import Cell
from playout.contract.shapes import Shape, shape_of
from playout.programs.columns import rows_of
from playout.programs.compiled import modes
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter.pool import NEVER, interpret, patience
from playout.programs.interpreter.program import Batch, Order
from playout.programs.reach.fingerprint import digest
from playout.support import units
from playout.support.scratch.view import notice_of

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_TRIED_CELLS, _TRIED_TRIALS = 8, 64
_TRYING_SECONDS, _LONGEST_SECONDS = 0.2, 5.0
_SEED = 0  # in every run and mode, so that columns keep one order
_RESET = (
    "Trials change {}. Each starts from the state that the script sets up, so nothing carries over."
)
_NOTHING = (
    "{} returned nothing in its first trials. Return the result, or name its variables with "
    "--results."
)


class SampledShape(NamedTuple):
    shape: Shape  # a wrong guess only costs a widening
    warnings: list[str]


def _first_batches(experiment: "UserExperiment", cell: Cell, seconds: float) -> Iterator[Batch]:
    """A cell's first trials in the interpreter, for as long as they are quick."""
    order = Order(experiment.packed(cell), _SEED, (), keeps_going=True)
    interpret(experiment.program, order, NEVER)  # loading takes what it takes
    deadline, trials = time.monotonic() + seconds, range(1)
    with patience(_LONGEST_SECONDS) as stop:
        while trials.start < _TRIED_TRIALS and (not trials.start or time.monotonic() < deadline):
            yield interpret(experiment.program, order._replace(trials=trials), stop)
            trials = range(trials.stop, 4 * trials.stop)


def _tried(experiment: "UserExperiment", cells: Sequence[Cell]) -> SampledShape:
    shape, reset, is_empty = shapes.UNKNOWN, dict[str, None](), list[bool]()
    written: list[str] = []
    deadline = time.monotonic() + _LONGEST_SECONDS
    for cell in cells:
        batches = list(_first_batches(experiment, cell, _TRYING_SECONDS / len(cells)))
        for batch in batches:
            shape = shapes.joined(shape, shape_of(batch.fields))
            reset |= dict.fromkeys(batch.was_reset)
            written += batch.written
            is_empty.append(not batch.fields and not batch.errors)
        if time.monotonic() > deadline or len(batches) < 2:
            break
    warnings = [_NOTHING.format(experiment.name)] if is_empty and all(is_empty) else []
    if reset:
        warnings.append(_RESET.format(units.some(reset)))
    if written:
        warnings.append(notice_of(written))
    return SampledShape(shape, warnings)


def digests(experiment: "UserExperiment", cell: Cell) -> list[str]:
    """Digests of the rows of a cell's first batches of trials."""
    batches = _first_batches(experiment, cell, _TRYING_SECONDS)
    return [digest(repr(rows_of(batch.fields, batch.size))) for batch in batches]


def sample(
    experiment: "UserExperiment", cells: Sequence[Cell], compiled: Translated | None
) -> SampledShape:
    """Try some cells for their shape. A compiled program's is cached for its next start."""
    assert experiment.code
    chosen = modes.spread(cells, _TRIED_CELLS)
    if not compiled:
        return _tried(experiment, chosen)
    codes = [experiment.code, *(code for cell in chosen for code in cell.code.values())]
    parts = (
        [(each.name, each.fingerprint) for each in codes],
        [compiled.kernel(cell).identity for cell in chosen],
        (experiment.program.request.vary_seeds, experiment.program.script),
    )
    return cache.cached(parts, lambda: _tried(experiment, chosen))
