"""Load a user's script in this process."""

import types
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from playout.inputs.script import VALUE_OF, Edits
from playout.programs.interpreter.program import Program
from playout.programs.interpreter.streams import loading


class Loaded(NamedTuple):
    module: types.ModuleType
    drew_unseeded: bool


def loader(program: Program, names: Collection[str]) -> Callable[[Mapping[str, Any]], Loaded]:
    """Give what loads a script with these constants edited, as often as their values change."""
    script, tree, trees = program.script, program.tree(list(names)), program.edits(names, {}).trees
    assert script

    def load(values: Mapping[str, Any]) -> Loaded:
        with loading() as streams:
            module = script.run(tree, Edits(trees, {VALUE_OF: values.__getitem__}), is_muted=True)
        return Loaded(module, streams.drew_unseeded)

    return load
