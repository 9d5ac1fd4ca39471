"""Try a few trials before a run: for the shape of the results, and to check compiled code."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from playout.compiler.backend import cache
from playout.compiler.reasons import is_unsupported
from playout.contract import shapes
from playout.contract.experiment import Cell
from playout.contract.shapes import Shape, shape_of
from playout.programs.columns import rows_of
from playout.programs.compiled import modes
from playout.programs.compiled.checking import Check, trial_named
from playout.programs.compiled.kernel import Kernel
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter.pool import NEVER, interpret, patience
from playout.programs.interpreter.program import Batch, Order
from playout.programs.reach.fingerprint import digest
from playout.support import units
from playout.support.agreement import agree
from playout.support.scratch.view import notice_of

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_TRIED_CELLS, _TRIED_TRIALS = 8, 64
_TRYING_SECONDS, _LONGEST_SECONDS = 0.2, 5.0
_SEED = 0  # in every run and mode, so that a check holds for the next, and columns keep one order
_DECIDING_CELLS, _DECIDING_TRIALS = 4, 9  # which tell whether a program compiles
_RESET = (
    "Trials change {}. Each starts from the state that the script sets up, so nothing carries over."
)
_NOTHING = (
    "{} returned nothing in its first trials. Return the result, or name its variables with "
    "--results."
)


class Sample(NamedTuple):
    shape: Shape  # a wrong guess only costs a widening
    warnings: list[str]


def _first_batches(
    experiment: "UserExperiment", cell: Cell, seconds: float
) -> Iterator[tuple[range, Batch]]:
    """A cell's first trials in the interpreter, for as long as they are quick."""
    order = Order(experiment.packed(cell), _SEED, (), keeps_going=True)
    interpret(experiment.program, order, NEVER)  # loading takes what it takes
    deadline, trials = time.monotonic() + seconds, range(1)
    with patience(_LONGEST_SECONDS) as stop:
        while trials.start < _TRIED_TRIALS and (not trials.start or time.monotonic() < deadline):
            yield trials, interpret(experiment.program, order._replace(trials=trials), stop)
            trials = range(trials.stop, 4 * trials.stop)


def _compare(kernel: Kernel, cell: Cell, trials: range, batch: Batch) -> None:
    """Raises `Disagreement`."""
    check, expected, left = Check.of(kernel), rows_of(batch.fields, batch.size), trials
    while left:
        played = kernel(_SEED, left, NEVER, check.verified)
        finished = [trial for trial in left[: played.size] if trial not in played.handed_over]
        for trial, row in zip(finished, rows_of(played.fields, len(finished)), strict=True):
            place = trial - trials.start
            agrees = place not in batch.errors and agree(row, expected[place])
            if not agrees or (trial == finished[-1] and check.is_new(played)):
                check.record(played, agrees, trial_named(trial, _SEED, cell))
        left = left[played.size :]


def _require_supported(kernels: Sequence[Kernel]) -> None:
    """Raise the `Obstacle` that most of the first trials meet, if they do."""
    statuses, count = Counter[tuple[int, int]](), 0
    with patience(_LONGEST_SECONDS) as stop:
        for number, kernel in enumerate(kernels):
            left = range(_DECIDING_TRIALS if kernel.explanations.causes else 0)
            while left:
                played = kernel(_SEED, left, stop)
                statuses.update(
                    (number, s) for s in played.handed_over.values() if is_unsupported(s)
                )
                left, count = left[played.size :], count + played.size
    if 2 * statuses.total() > count:
        ((number, status), _), *_ = statuses.most_common()
        raise kernels[number].explanations.of(status)


def _tried(
    experiment: "UserExperiment", cells: Sequence[Cell], compiled: Translated | None
) -> Sample:
    shape, reset, is_empty = shapes.UNKNOWN, dict[str, None](), list[bool]()
    written: list[str] = []
    deadline = time.monotonic() + _LONGEST_SECONDS
    for cell in cells:
        batches = list(_first_batches(experiment, cell, _TRYING_SECONDS / len(cells)))
        for trials, batch in batches:
            shape = shapes.joined(shape, shape_of(batch.fields))
            reset |= dict.fromkeys(batch.was_reset)
            written += batch.written
            is_empty.append(not batch.fields and not batch.errors)
            if compiled:
                _compare(compiled.kernel(cell), cell, trials, batch)
        if time.monotonic() > deadline or (len(batches) < 2 and not compiled):
            break
    warnings = [_NOTHING.format(experiment.name)] if is_empty and all(is_empty) else []
    if reset:
        warnings.append(_RESET.format(units.some(reset)))
    if written:
        warnings.append(notice_of(written))
    return Sample(shape, warnings)


def digests(experiment: "UserExperiment", cell: Cell) -> list[str]:
    """Digests of the rows of a cell's first batches of trials."""
    batches = _first_batches(experiment, cell, _TRYING_SECONDS)
    return [digest(repr(rows_of(batch.fields, batch.size))) for _, batch in batches]


def interpreted(experiment: "UserExperiment", cells: Sequence[Cell]) -> Sample:
    return _tried(experiment, modes.spread(cells, _TRIED_CELLS), None)


def checked(experiment: "UserExperiment", cells: Sequence[Cell], compiled: Translated) -> Sample:
    """Raises `Obstacle` or `Disagreement`. It is cached, so a second start needs no interpreter."""
    assert experiment.code
    chosen = modes.spread(cells, modes.SAMPLED_CELLS)
    codes = [experiment.code, *(code for cell in chosen for code in cell.code.values())]
    parts = (
        [(each.name, each.fingerprint) for each in codes],
        [compiled.kernel(cell).identity for cell in chosen],
        (experiment.program.request.vary_seeds, experiment.program.script),
    )
    for cell in chosen:
        Check.of(compiled.kernel(cell)).require_sound()

    def tried() -> Sample:
        _require_supported([*map(compiled.kernel, modes.spread(cells, _DECIDING_CELLS))])
        return _tried(experiment, chosen, compiled)

    return cache.cached(parts, tried)
