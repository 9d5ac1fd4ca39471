"""Load a user's script in this process."""

import types
from typing import Any, NamedTuple

from playout.inputs.script import VALUE_OF
from playout.programs.interpreter.program import Program
from playout.programs.interpreter.streams import loading


class Loaded(NamedTuple):
    module: types.ModuleType
    drew_unseeded: bool


def load(program: Program, values: dict[str, Any]) -> Loaded:
    """Load a script with these constants edited."""
    assert program.script
    with loading() as streams:
        edits = program.edits(values, {VALUE_OF: values.__getitem__})
        module = program.script.run(program.tree(list(values)), edits, is_muted=True)
    return Loaded(module, streams.drew_unseeded)
