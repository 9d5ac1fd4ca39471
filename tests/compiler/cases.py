"""Compile many small functions as one program, and compare each value with the interpreter's.

A value is read from the heap, not from a row, so its types and the signs of its zeros count.
"""

import collections
import importlib.util
import itertools
import re
import sys
import textwrap
from typing import NamedTuple

import numpy as np

from playout.compiler import kinds
from playout.compiler.backend.machine import Machine, reason_of
from playout.compiler.facts import CompileOptions
from playout.compiler.reasons import Obstacle, Place
from playout.compiler.runtime.sequences import DATA, LENGTH, ROOM
from playout.compiler.translation import translate

_NEVER = np.zeros(1, np.uint8)
_numbers = itertools.count()
_ROWS = {
    kinds.LIST: list,
    kinds.TUPLE: tuple,
    kinds.DEQUE: collections.deque,
    kinds.SET: set,
    kinds.FROZENSET: frozenset,
}
_DICTS = {
    kinds.DICT: dict,
    kinds.COUNTER: collections.Counter,
    kinds.DEFAULTDICT: lambda items: collections.defaultdict(None, items),
}


class Outcome(NamedTuple):
    reason: int  # for the hand-over, or 0
    compiled: object
    interpreted: object  # or the exception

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
    return value if type(value) is int else repr(value)


def _value(machine, image, word):
    h, kind, place = machine._heap, word >> 32, word & kinds.PLACE
    if kind not in _ROWS and kind not in _DICTS:
        return machine.value_of(word, image)

    def row(number):
        words = h[h[place + DATA] + number * h[place + ROOM] :][: h[place + LENGTH]]
        return [_value(machine, image, each) for each in words.tolist()]

    if kind in _ROWS:
        return _ROWS[kind](row(0))
    return _DICTS[kind](dict(zip(row(0), row(1), strict=True)))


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
        self.obstacles, self._box = {}, [None]
        while True:
            kept = {n: body for n, body in enumerate(bodies) if n not in self.obstacles}
            source = _source(prelude, kept, inputs)
            try:
                self._translate(folder / f"cases_{next(_numbers)}.py", source, inputs)
                return
            except Obstacle as obstacle:
                before = "\n".join(source.splitlines()[: obstacle.place.line])
                if not (numbers := re.findall(r"def case_(\d+)", before)):
                    raise
                self.obstacles[int(numbers[-1])] = obstacle.cause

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
        (status,) = machine.play(made.source, made.image, words, 1, range(1), _NEVER).statuses
        box = None if status else _value(machine, made.image, made.objects.word(self._box))
        return Outcome(reason_of(status), box and box[0], self._interpreted(number, values))
