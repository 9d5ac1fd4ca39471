"""What the child interpreter is told, and what it answers."""

import ast
import functools
import hashlib
import inspect
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playout.contract.kinds import Field
from playout.contract.shapes import Shape
from playout.errors import PlayoutError
from playout.inputs.script import Script
from playout.programs.interpreter.sites import Site
from playout.programs.interpreter.transport import unpack
from playout.programs.loading import constants
from playout.programs.loading.plan import ScriptPlan, plan_for


class RunToken(NamedTuple):
    """What may differ between the runs that one child serves."""

    token: str = ""
    vary_seeds: str = "one"


@dataclass(frozen=True)
class Program:
    """A function in a script, a whole script, or a function that no file holds."""

    name: str
    script: Script | None = None
    packed: bytes = b""  # the function, where there is no script
    derivations: str = ""  # there, the statements that work other globals out from the constants
    results: tuple[str, ...] = ()  # the variables of a whole script
    constants: tuple[str, ...] = ()  # the parameters that are no arguments
    running_line: int = 0  # on which the script itself asks for this run
    takes_stream: bool = False
    is_match: bool = False
    request: RunToken = field(default=RunToken(), repr=False)
    allows_writes: bool = False
    declared: Shape = field(default_factory=dict)
    folder: str = ""  # the current one, and
    import_path: tuple[str, ...] = ()  # sys.path

    @functools.cached_property
    def key(self) -> str:
        """Programs that share it can share a child. Each order says what request it is for."""
        return hashlib.sha256(repr(self).encode()).hexdigest()

    def plan(self, edited: Sequence[str]) -> ScriptPlan:
        assert self.script
        tree, siblings = self.script.source.tree(), self.script.siblings
        return plan_for(tree, self.name, siblings, edited, self.running_line)

    def tree(self, edited: Sequence[str] | None = None) -> ast.Module:
        """The statements of the script that are run, with all or some constants edited."""
        assert self.script
        edited = self.constants if edited is None else edited
        if self.results:
            return constants.in_whole_script(self.script.source.tree(), edited)
        return self.plan(edited).tree

    def unpacked(self, values: Mapping[str, Any]) -> Any:
        """The function that no file holds, with these constants set."""
        if isinstance(found := unpack(self.packed), PlayoutError):
            raise found
        function, others = found
        if self.constants:
            names = inspect.unwrap(getattr(function, "py_func", function)).__globals__
            names.update(others | values)
            exec(self.derivations, names)
        return function


class Order(NamedTuple):
    """Some trials of one cell."""

    values: dict[str, bytes] | None  # each parameter's, packed. None for those of the last order.
    seed: int
    trials: Sequence[int]
    keeps_going: bool = False  # past a trial that fails
    is_replay: bool = False


class Examination(NamedTuple):
    """Asks for a cell's `Seeding`, or once its seeds have a meaning, for its `Findings`."""

    values: dict[str, bytes]
    vary_seeds: str | None = None
    is_looped: bool = False  # whether the script calls the function again and again
    looks_for_chain: bool = False  # at least in the objects of libraries


class Seeding(NamedTuple):
    trials: list[list[tuple[Site, Hashable]]]  # the seeds of each of the first ones
    again: list[tuple[Site, Hashable]]  # of the first, on another day
    is_unseeded: bool  # whether they drew anything else


class Findings(NamedTuple):
    carried: list[str]  # the state that makes the calls a chain
    files: list[str]  # that the code reads
    packages: list[str]  # that it reaches


class Batch(NamedTuple):
    """An order's first trials, or all of them."""

    fields: dict[str, Field]
    size: int
    errors: dict[int, str]  # by place
    warnings: list[str]  # one for each trial that gave it
    was_reset: list[str]  # the state that trials have changed
    steps: Sequence[dict[str, Any]] = ()  # of a replay
    written: Sequence[str] = ()  # the user's files that were kept from changing
