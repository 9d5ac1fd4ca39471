"""Play a program compiled and in the interpreter, its slow and plain twin."""

import itertools
import textwrap
from pathlib import Path
from typing import NamedTuple

from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell
from playout.programs.columns import rows_of
from playout.programs.compiled.translated import Translated
from playout.programs.interpreter.pool import NEVER, interpret
from playout.programs.interpreter.program import Order
from playout.support.agreement import agree

_numbers = itertools.count()


class Twins(NamedTuple):
    rows: dict  # of the trials that compiled code finished
    handed_over: dict  # the others, with the reason


def compare(reference, parameters=None, results=None, trials=40, tolerance=0.0):
    """Every row that compiled code gives is the interpreter's. Raises `Obstacle`."""
    files = Files()
    found = catalogue.find(reference, files, list(parameters or ()), results)
    cell = one_cell(found, parameters, files)
    kernel, left = Translated(found, [cell]).kernel(cell), range(trials)
    twins = Twins({}, {})
    while left:
        played = kernel(1, left, NEVER)
        finished = [trial for trial in left[: played.size] if trial not in played.handed_over]
        twins.rows.update(zip(finished, rows_of(played.fields, len(finished)), strict=True))
        twins.handed_over.update({k: kernel.why(v) for k, v in played.handed_over.items()})
        left = left[played.size :]
    batch = interpret(found.program, Order(found.packed(cell), 1, list(twins.rows), True), NEVER)
    assert not batch.errors
    for (trial, row), wanted in zip(
        twins.rows.items(), rows_of(batch.fields, batch.size), strict=True
    ):
        assert agree(row, wanted, tolerance), (trial, row, wanted)
    return twins


def compare_source(source, parameters=None, results=None, **options):
    """Of the function `play`, or with `results` of the whole script."""
    (path := Path(f"program_{next(_numbers)}.py")).write_text(textwrap.dedent(source), "utf-8")
    return compare(str(path) if results else f"{path}:play", parameters, results, **options)


def assert_compiles(source, parameters=None, results=None, **options):
    """It gives the interpreter's rows, and hands no trial over."""
    twins = compare_source(source, parameters, results, **options)
    assert not twins.handed_over, set(twins.handed_over.values())
    return twins.rows
