"""Compile many small functions as one program, and compare each value with the interpreter's.

A value is read from the heap, not from a row, so its types and the signs of its zeros count.
"""

import collections
import copy
import importlib.util
import itertools
import sys
import textwrap
from typing import NamedTuple

import numpy as np

from playout.compiler.backend.machine import Machine
from playout.compiler.facts import CompileOptions
from playout.compiler.reasons import REASON_MASK, Place
from playout.compiler.translation import translate

_NEVER = np.zeros(1, np.uint8)
_numbers = itertools.count()


class Outcome(NamedTuple):
    reason: int  # for the hand-over, or 0
    compiled: object
    interpreted: object  # or the exception
    cause: str

    @property
    def is_right(self):
        return bool(self.reason) or spelt(self.compiled) == spelt(self.interpreted)


def spelt(value):
    """Tells 1 from 1.0 and True, and 0.0 from -0.0."""
    if isinstance(value, dict):
        return type(value), spelt(list(value.items()))
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(spelt, value), key=repr)
    if isinstance(value, list | tuple | collections.deque):
        return type(value), list(map(spelt, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, repr(value.tolist())
    return value if type(value) is int else repr(value)


def _source(prelude, bodies, names):
    parameters = ", ".join(names)
    functions = [
        f"def case_{n}({parameters}):\n{textwrap.indent(body, '    ')}\n"
        for n, body in bodies.items()
    ]
    choices = [f"    if case == {n}:\n        box[0] = case_{n}({parameters})\n" for n in bodies]
    return "\n".join([prelude, *functions, f"def play(case, box, {parameters}):", *choices])


class Cases:
    """`bodies` are those of functions of `inputs`, which gives the values that each may have."""

    def __init__(self, folder, prelude, bodies, inputs):
        self._box = [None]
        source = _source(prelude, dict(enumerate(bodies)), inputs)
        self._translate(folder / f"cases_{next(_numbers)}.py", source, inputs)

    def _translate(self, path, source, inputs):
        path.write_text(source, "utf-8")
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        self._code = compile(source, str(path), "exec")
        exec(self._code, vars(module))
        arguments = {"case": [0], "box": [self._box], **inputs}
        settings = CompileOptions(str(path), {}, 0)
        self.translation = translate(module.play, False, arguments, settings, Place(str(path), 1))

    def _interpreted(self, number, values):
        exec(self._code, namespace := {"__name__": __name__})  # so that globals start afresh
        try:
            return namespace[f"case_{number}"](**values)
        except Exception as error:
            return error

    def play(self, number, **values):
        made, machine = self.translation, Machine.of_this_thread()
        given = {"case": number, "box": self._box, **values}
        words = {made.slots[name]: made.objects.word(value) for name, value in given.items()}
        (status,) = machine.play(made.code, made.image, words, 1, range(1), _NEVER).statuses
        obstacle = made.explanations.of(int(status))
        cause = f"line {obstacle.place.line}: {obstacle.cause}" if status else ""
        box = None if status else machine.values.read(made.objects.word(self._box))
        return Outcome(
            int(status) & REASON_MASK,
            box and copy.deepcopy(box[0]),
            self._interpreted(number, values),
            cause,
        )
