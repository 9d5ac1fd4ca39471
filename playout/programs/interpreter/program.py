"""What the child interpreter is told, and what it answers."""

import ast
import contextlib
import functools
import hashlib
import inspect
import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from playout.contract.kinds import Field
from playout.contract.shapes import Shape
from playout.errors import PlayoutError
from playout.inputs.script import Edits, Script
from playout.programs.interpreter.sites import Site
from playout.programs.interpreter.transport import unpack
from playout.programs.loading import constants, expressions, outline, printing
from playout.programs.loading.expressions import TRIAL, Results
from playout.programs.loading.options import Option
from playout.programs.loading.plan import ScriptPlan, plan_for


class RunToken(NamedTuple):
    """What may differ between the runs that one child serves."""

    token: str = ""
    vary_seeds: str = "one"
    memory_limit: int | None = None  # in bytes. None leaves it to each machine.


@dataclass(frozen=True)
class Program:
    """A function in a script, a whole script, or a function that no file holds."""

    name: str
    script: Script | None = None
    packed: bytes = b""  # the function, where there is no script
    derivations: str = ""  # there, the statements that work other globals out from the constants
    is_whole: bool = False  # whether the whole script is a trial
    results: Results = ()  # that take the place of what the script prints or the function returns
    arguments: tuple[str, ...] | None = None  # of the name, if that is an expression
    constants: tuple[str, ...] = ()  # the parameters that are assigned in the user's files
    outside: tuple[str, ...] = ()  # those that a whole script reads: its options and its answers
    replaced: tuple[str, ...] = ()  # those that take the place of one of the user's functions
    options: tuple[Option, ...] = ()
    running_line: int = 0  # on which the script itself asks for this run
    takes_stream: bool = False
    is_match: bool = False
    request: RunToken = field(default=RunToken(), repr=False)
    is_nested: bool = field(default=False, repr=False)  # whether its first results are
    allows_writes: bool = False
    notes_visits: bool = False  # whether the lists of `support.visits` join each row
    declared: Shape = field(default_factory=dict)
    folder: str = ""  # the current one, and
    import_path: tuple[str, ...] = ()  # sys.path

    @functools.cached_property
    def key(self) -> str:
        """Programs that share it can share a child. Each order says what request it is for."""
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @property
    def set_by_loading(self) -> tuple[str, ...]:
        """The parameters that are no arguments of the function."""
        return *self.constants, *self.outside, *self.replaced

    @property
    def function_name(self) -> str:
        return TRIAL if self.results or self.arguments is not None else self.name

    @functools.cached_property
    def lines(self) -> list[printing.Line]:
        """The printed lines that give a whole script's results, if no others are named."""
        return self._trees()[1]

    def _trees(self) -> tuple[dict[str, ast.Module], list[printing.Line]]:
        """The script's tree, under no name, and its siblings'."""
        assert self.script
        trees = {"": self.script.source.tree()}
        for name, source in self.script.siblings.items():
            with contextlib.suppress(SyntaxError):  # which its import reports, if it ever runs
                trees[name] = source.tree()
        expression = "" if self.arguments is None else self.name
        for text in (expression, expressions.row_text(self.results)):
            outline.put_first(trees[""], expressions.imports_for(text, trees[""]))
        is_printed = self.is_whole and not self.results
        return trees, printing.watch(list(trees.values())) if is_printed else []

    def plan(self, edited: Sequence[str]) -> ScriptPlan:
        assert self.script
        tree, name = constants.without_overrides(self._trees()[0][""], edited), self.name
        also = outline.free_names(ast.parse(expressions.row_text(self.results)))
        if self.arguments is not None:
            made = expressions.function_for(self.name, tree, self.arguments)
            name, also = expressions.principal(made, tree), also | outline.free_names(made)
        own = [each for each in edited if "." not in each]
        plan = plan_for(tree, name, self.script.siblings, own, self.running_line, also)
        function = made if self.arguments is not None else outline.definition(plan.tree, name)
        if function and self.function_name == TRIAL:
            trial = expressions.with_results(function, self.results) if self.results else function
            plan.tree.body.append(trial)
        if self.arguments is not None and outline.has_loop(made):  # which is the chain itself
            plan.call_line = 0
        return plan

    def tree(self, edited: Sequence[str] | None = None) -> ast.Module:
        """The statements of the script that are run, with all or some constants edited."""
        edited = self.constants if edited is None else edited
        if not self.is_whole:
            return self.plan(edited).tree
        tree = constants.without_overrides(self._trees()[0][""], edited)
        return constants.in_whole_file(tree, [each for each in edited if "." not in each])

    def edits(self, edited: Collection[str], names: Mapping[str, Any]) -> Edits:
        """Give what loading the script needs, with these constants edited and these globals set."""
        trees, lines = self._trees()
        changed = {}
        for module in trees.keys() - {""}:
            own = [n for m, _, n in (each.rpartition(".") for each in edited) if m == module]
            if own or lines:
                changed[module] = constants.in_whole_file(trees[module], own, f"{module}.")
        return Edits(changed, names)

    def unpacked(self, values: Mapping[str, Any]) -> Any:
        """The function that no file holds, with these constants set."""
        if isinstance(found := unpack(self.packed), PlayoutError):
            raise found
        function, others = found
        if self.constants or self.replaced:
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
    """Asks for a cell's `Seeding`, or once its seeds have a meaning, for its `TrialReport`."""

    values: dict[str, bytes]
    vary_seeds: str | None = None
    is_looped: bool = False  # whether the script calls the function again and again
    looks_for_chain: bool = False  # at least in the objects of libraries


class LayoutQuestion(NamedTuple):
    """Asks how the sets of strings that a cell's trials can reach are laid out."""

    values: dict[str, bytes]


Construct: TypeAlias = tuple[Any, ...]  # its file, its line, and its first and last column


class DeadEndQuestion(NamedTuple):
    """Asks which of some constructs most of a cell's first trials come to, if any."""

    values: dict[str, bytes]
    constructs: list[Construct]
    trials: int


ChildQuestion: TypeAlias = Examination | LayoutQuestion | DeadEndQuestion


class Seeding(NamedTuple):
    trials: list[list[tuple[Site, Hashable]]]  # the seeds of each of the first ones
    again: list[tuple[Site, Hashable]]  # of the first, on another day
    is_unseeded: bool  # whether they drew anything else


class TrialReport(NamedTuple):
    carried: list[str]  # the state that makes the calls a chain
    files: list[str]  # that the code reads
    packages: list[str]  # that it reaches
    is_number: bool = False  # whether every result was one
    is_nested: bool = False
    seconds: float = math.inf  # of one trial


class Batch(NamedTuple):
    """An order's first trials, or all of them."""

    fields: dict[str, Field]
    size: int
    errors: dict[int, str]  # by place
    warnings: list[str]  # one for each trial that gave it
    was_reset: list[str]  # the state that trials have changed
    steps: Sequence[dict[str, Any]] = ()  # of a replay
    written: Sequence[str] = ()  # the user's files that were kept from changing
    seconds: float = 0.0  # for which the trials and their fields kept the child busy
