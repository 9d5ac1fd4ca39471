"""What the child interpreter is told, and what it answers."""

import ast
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playout.experiments.inputs.script import Script
from playout.experiments.user import outline
from playout.experiments.user.child.results import Field
from playout.experiments.user.shapes import Shape


@dataclass(frozen=True)
class Program:
    """A function in a script, a whole script, or a function that no file holds."""

    name: str
    script: Script | None = None
    packed: bytes = b""  # the function, where there is no script
    results: tuple[str, ...] = ()  # the variables of a whole script
    constants: tuple[str, ...] = ()  # the parameters that are no arguments
    takes_stream: bool = False
    has_driver: bool = False  # which is left out
    is_match: bool = False
    allows_writes: bool = False
    declared: Shape = field(default_factory=dict)
    folder: str = ""  # the current one, and
    import_path: tuple[str, ...] = ()  # sys.path

    @functools.cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    def tree(self, edited: Sequence[str], *, in_child: bool = False) -> ast.Module:
        """The statements of the script that are run."""
        assert self.script
        tree = outline.with_constants(self.script.source.tree(), edited)
        # A file that starts a run itself must not do so again in every child.
        if self.has_driver or (in_child and not self.results and outline.starts_run(tree)):
            return outline.without_driver(tree, self.name)
        return tree


class Order(NamedTuple):
    """Some trials of one cell."""

    values: dict[str, bytes] | None  # each parameter's, packed. None for those of the last order.
    seed: int
    trials: Sequence[int]
    keeps_going: bool = False  # past a trial that fails
    is_replay: bool = False


class Batch(NamedTuple):
    """An order's first trials, or all of them."""

    fields: dict[str, Field]
    size: int
    errors: dict[int, str]  # by place
    warnings: list[str]  # one for each trial that gave it
    was_reset: list[str]  # the state that trials have changed
    steps: Sequence[dict[str, Any]] = ()  # of a replay
    written: Sequence[str] = ()  # the user's files that were kept from changing
