"""Play one cell of a compiled program."""

import functools
import linecache
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import reasons
from playout.compiler.backend.machine import Machine, Output
from playout.compiler.image import Image
from playout.compiler.reasons import Explanations, Obstacle, Place
from playout.contract.experiment import Abandoned
from playout.contract.kinds import BadResult, Field
from playout.contract.shapes import Shape
from playout.errors import shorten
from playout.programs.compiled.fields import fields_in, nested_results
from playout.programs.interpreter.printout import as_printed, row_printed
from playout.programs.interpreter.results import fields_of, row_of
from playout.programs.loading.printing import Line
from playout.programs.reach.code import UserCode
from playout.support.blame import short_path


class Played(NamedTuple):
    """The first of the trials that were asked for, or all of them."""

    fields: dict[str, Field]  # of those that were finished
    size: int
    handed_over: Mapping[int, int]  # the others, each with its status
    marks: Any  # those that were verified, and any others that the last trial set


@dataclass(frozen=True)
class Kernel:
    """Plain data, so a worker needs none of the user's code."""

    code: bytes
    image: Image
    arguments: dict[int, int]
    explanations: Explanations
    declared: Shape
    check_key: str  # the same for the cells that have the same code
    lines: list[Line] | None  # of a flattened result: those whose values it holds, if any

    @property
    def identity(self) -> Any:
        return self.code, self.image.words, self.arguments

    def why(self, status: int) -> str:
        return explained(self.explanations.of(status))

    def fields(self, output: Output, value_of: Any) -> dict[str, Field]:
        if self.lines is None:
            return fields_in(output, self.declared, value_of)
        results = nested_results(output, value_of)
        if self.lines:
            results = (
                row_printed(self.lines, [(*at, as_printed(v)) for *at, v in each])
                for each in results
            )
        return fields_of([row_of(each, self.declared) for each in results])

    def __call__(
        self, seed: int, trials: range, stop: Any, verified: Any = None, waits: bool = True
    ) -> Played:
        """Play some trials. Raises `Unbuilt` if it would have to wait for code, and may not."""
        machine = Machine.of_this_thread()
        output = machine.play(
            self.code, self.image, self.arguments, seed, trials, stop, verified, waits
        )
        if not len(output.statuses):
            raise Abandoned(trials.start)
        done = trials[: len(output.statuses)]
        try:
            fields = self.fields(output, functools.partial(machine.value_of, image=self.image))
        except BadResult:  # for the interpreter to explain
            return Played({}, len(done), dict.fromkeys(done, reasons.ERROR), output.marks * 0)
        failed = (
            np.flatnonzero(output.statuses).tolist() if output.cells.shape[1] < len(done) else []
        )
        handed_over = {done[n]: int(output.statuses[n]) for n in failed}
        return Played(fields, len(done), handed_over, output.marks)


def start_of(code: UserCode) -> Place:
    return Place(code.filename, code.helpers[0].__code__.co_firstlineno if code.helpers else 1)


def explained(obstacle: Obstacle) -> str:
    """Say where a trial is handed over and why, with the construct that it had come to."""
    assert obstacle.place
    filename, line, (start, end) = obstacle.place
    construct = (
        linecache.getline(filename, line).encode()[start:end].decode(errors="ignore").strip()
    )
    said = f"{short_path(filename)}, line {line}: {obstacle.cause}"
    return f"{said} (`{shorten(construct)}`)" if construct else said
