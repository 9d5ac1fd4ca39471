"""The walk over the user's code and data that a trial can reach. It stops at libraries."""

import inspect
import types
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from playout.programs.reach.anatomy import Anatomy, Nature, Parts, anatomy, attributes, is_special
from playout.programs.reach.helpers import plain
from playout.programs.reach.mentions import MISSING, Mention, first_value, mentions
from playout.support.ownership import is_users

_SEE_ALL_GLOBALS = ("globals", "eval", "exec")
# Only some versions of Python load `__class__` for super(). The instance leads there anyway.
_UNCOUNTED_NAMES = ("__name__", "__file__", "__doc__", "__class__")
_NOTEBOOK_NAMES = ("In", "Out", "exit", "quit", "get_ipython", "open")


@dataclass(slots=True, eq=False)
class Node:
    value: Any
    name: str  # as the user would write it, by the shortest way there
    kind: Nature
    facts: Any
    parts: Parts


def _is_global(name: str, namespace: dict[str, Any]) -> bool:
    """Whether a name is the user's, and not one that Python or a notebook keeps there."""
    if "get_ipython" in namespace and (name.startswith("_") or name in _NOTEBOOK_NAMES):
        return False
    return not (name.startswith("__") and name.endswith("__"))


def globals_in(namespace: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if _is_global(name, namespace)}


def _name_of(root: Any) -> str:
    return getattr(root, "__name__", "") if callable(root) or inspect.ismodule(root) else ""


class Reach:
    """Breadth first, in an order that depends on neither addresses nor hashes.

    If the first root is a function, its file counts as the user's wherever it is installed.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self.nodes: list[Node] = []
        # For each step of the walk, the number of the node that it came to.
        self.steps: list[int] = []
        self.modules: dict[types.ModuleType, None] = {}
        self.namespaces: dict[int, dict[str, Any]] = {}  # by id, as are the next two
        self.assigned: dict[int, set[str]] = {}  # the globals that code assigns or deletes
        self.exposed: set[int] = set()  # namespaces in which code could assign any name

        pending = [(_name_of(root), root) for root in roots]
        first = plain(pending[0][1]) if pending else None
        self._home = first.__code__.co_filename if inspect.isfunction(first) else None
        numbers: dict[int, int] = {}
        for name, value in pending:
            if id(value) in numbers:
                self.steps.append(numbers[id(value)])
                continue
            node = Node(value, name or "an argument", *self._anatomy(value))
            # Whether two equal tuples are one object is up to Python, so they count as two.
            if node.kind is not Nature.FIXED:
                numbers[id(value)] = len(self.nodes)
            if node.kind in (Nature.FUNCTION, Nature.CLASS):
                node.name = value.__name__
            self.steps.append(len(self.nodes))
            self.nodes.append(node)
            for label, part in node.parts:
                if not name and label.startswith("['"):  # a root that holds arguments by name
                    label = label[2:-2]
                is_variable = label[:1] not in ".["
                pending.append((label if is_variable else (node.name + label)[-200:], part))

    @property
    def functions(self) -> list[types.FunctionType]:
        return [node.value for node in self.nodes if node.kind is Nature.FUNCTION]

    def _is_own_module(self, value: Any) -> bool:
        return isinstance(value, types.ModuleType) and is_users(value, self._home)

    def _anatomy(self, value: Any) -> Anatomy:
        if self._is_own_module(value):
            self.modules[value] = None
            return Anatomy(Nature.MODULE, "module", attributes(self._expose(vars(value))))
        if isinstance(value, types.FunctionType) and is_users(value, self._home):
            return Anatomy(Nature.FUNCTION, "function", self._function_parts(value))
        return anatomy(value)

    def _expose(self, namespace: dict[str, Any]) -> dict[str, Any]:
        self.namespaces[id(namespace)] = namespace
        self.exposed.add(id(namespace))
        return globals_in(namespace)

    def _function_parts(self, function: types.FunctionType) -> Parts:
        code, scope = function.__code__, function.__globals__
        self.namespaces[id(scope)] = scope
        variables: dict[str, Any] = {}
        for mention in mentions(code).names:
            name, value = self._follow(function, mention)
            if value is MISSING and name in _SEE_ALL_GLOBALS:
                variables |= self._expose(scope)
            elif value is not MISSING and name not in _UNCOUNTED_NAMES:
                variables[name] = value
        last_arguments = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(last_arguments, reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        own = {name: value for name, value in vars(function).items() if not is_special(name)}
        return [*sorted(variables.items()), *attributes(defaults), *attributes(own)]

    def _follow(self, function: types.FunctionType, mention: Mention) -> tuple[str, Any]:
        """Follow a name through the user's modules, so `rules.SIDES` reaches no more of `rules`."""
        path, value, length = mention.path, first_value(function, mention), 1
        namespace = function.__globals__ if mention.is_global else None
        while length < len(path) and self._is_own_module(value):
            if path[length] == "__dict__":
                break
            self.modules[value] = None
            namespace = self.namespaces[id(vars(value))] = vars(value)
            value, length = namespace.get(path[length], MISSING), length + 1
        if mention.is_assigned and length == len(path) and namespace is not None:
            self.assigned.setdefault(id(namespace), set()).add(path[-1])
        return ".".join(path[:length]), value
