"""The second pass: a function's simplified source, and what each of its names is."""

import ast
import functools
import inspect
import types
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from playout.compiler.reasons import Obstacle, Place
from playout.compiler.simplify import simplified
from playout.support import sources
from playout.support.ownership import is_users

Node = ast.FunctionDef | ast.Lambda

# Python's own source for these is compiled, so their results follow the version that is installed.
_STANDARD = frozenset({"random", "heapq", "functools"})


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All within these, but for the bodies of functions."""
    for node in nodes:
        yield node
        if isinstance(node, Node):
            yield from own_nodes([node.args, *getattr(node, "decorator_list", ())])
        elif not isinstance(node, ast.arg):
            yield from own_nodes(ast.iter_child_nodes(node))


def _is_library(function: types.FunctionType) -> bool:
    is_ours = Path(function.__code__.co_filename).is_relative_to(Path(__file__).parent)
    return is_ours or function.__globals__.get("__name__") in _STANDARD


class Function:
    """A function that exists already, or a `def` or `lambda` that a trial comes across."""

    def __init__(
        self, node: Node, filename: str, namespace: dict[str, Any], parent: "Function | None" = None
    ) -> None:
        """A function of the library has no filename, as no message should point there."""
        self.node, self.filename, self.namespace, self.parent = node, filename, namespace, parent
        self.name: str = getattr(node, "name", "lambda")
        self.body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
        self.cells: dict[str, types.CellType] = parent.cells if parent else {}
        self.free: list[str]  # the variables of enclosing functions that it uses
        self.signature = _signature(node.args)

        nodes = list(own_nodes(self.body))
        self.is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes)
        self.deleted = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Del}
        self.deleted |= {n.name for n in nodes if isinstance(n, ast.ExceptHandler) and n.name}
        self.globals = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
        outer = self.globals | {
            name for n in nodes if isinstance(n, ast.Nonlocal) for name in n.names
        }
        stores = [*self.signature.parameters, *filter(None, map(name_set_by, nodes))]
        self.locals = Counter(name for name in stores if name not in outer)  # how often each is set
        self.nested = {
            n: Function(n, filename, namespace, self) for n in nodes if isinstance(n, Node)
        }
        inner = [name for each in self.nested.values() for name in each.free]
        self.captured = [name for name in self.locals if name in inner]
        used = dict.fromkeys([*(n.id for n in nodes if isinstance(n, ast.Name)), *inner])
        self.free = [
            name
            for name in used
            if name not in self.globals and self.owner(name) not in (self, None)
        ]

    @functools.cached_property
    def reads_keywords(self) -> bool:
        """Whether it does more with its `**keywords` than pass them on."""
        rest, nodes = self.node.args.kwarg, [n for top in self.body for n in ast.walk(top)]
        passed = [n.value for n in nodes if isinstance(n, ast.keyword) and not n.arg]
        uses = [n for n in nodes if rest and isinstance(n, ast.Name) and n.id == rest.arg]
        return bool(rest and rest.arg in self.captured) or any(n not in passed for n in uses)

    @functools.cached_property
    def may_have_effects(self) -> bool:
        """Whether it does more than read and format values."""
        nodes = [each for top in self.body for each in ast.walk(top)]
        writes = (n for n in nodes if not isinstance(getattr(n, "ctx", ast.Load()), ast.Load))
        is_calling = any(isinstance(each, ast.Call | ast.Raise | ast.AugAssign) for each in nodes)
        return is_calling or any(getattr(each, "id", "") not in self.locals for each in writes)

    def owner(self, name: str) -> "Function | None":
        """Whose variable this is."""
        if name in self.locals:
            return self
        return None if name in self.globals or not self.parent else self.parent.owner(name)

    def place(self, node: ast.AST) -> Place | None:
        line = getattr(node, "lineno", 0)
        if not (self.filename and line):
            return None
        is_one_line = getattr(node, "end_lineno", None) == line
        end = getattr(node, "end_col_offset", None) if is_one_line else None
        return Place(self.filename, line, (getattr(node, "col_offset", 0), end))

    @classmethod
    def written(cls, text: str, namespace: dict[str, Any]) -> "Function":
        """Make a function from the text of a `def`, whose defaults are names in the namespace."""
        (node,) = ast.parse(text).body
        assert isinstance(node, ast.FunctionDef)
        function = cls(simplified(node), "", namespace)
        parameters = [
            each.replace(default=namespace[each.default.id])
            if each.default is not each.empty
            else each
            for each in function.signature.parameters.values()
        ]
        function.signature = inspect.Signature(parameters)
        return function

    @classmethod
    def of(cls, live: types.FunctionType, home: str = "") -> "Function":
        """`home` is a file that counts as the user's wherever it lies."""
        filename, is_library = live.__code__.co_filename, _is_library(live)
        if not (is_library or is_users(filename, home)):
            raise Obstacle(f"{live.__module__}.{live.__qualname__} has no compiled form")
        owner, _, _ = live.__code__.co_qualname.partition(".")
        node = _simplified(live.__code__, filename, owner)
        function = cls(node, "" if is_library else filename, live.__globals__)
        function.cells.update(zip(live.__code__.co_freevars, live.__closure__ or (), strict=True))
        function.signature = inspect.signature(live, follow_wrapped=False)
        return function


@functools.lru_cache(maxsize=1024)
def _simplified(code: types.CodeType, filename: str, class_name: str) -> Node:
    """The filename is for the cache's key, since code from two files can compare equal."""
    node = sources.definition(code)
    if not isinstance(node, Node):
        raise Obstacle(f"the source of {code.co_name} cannot be found. Save it in a file")
    return simplified(node, class_name)


def name_set_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.ExceptHandler(name=str(caught)):
            return caught
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
    return None


def _signature(node: ast.arguments) -> inspect.Signature:
    """Give a definition's signature, whose defaults are still syntax."""
    kinds, positional = inspect.Parameter, [*node.posonlyargs, *node.args]
    defaults = [*[None] * (len(positional) - len(node.defaults)), *node.defaults, *node.kw_defaults]
    default_of = dict(zip([*positional, *node.kwonlyargs], defaults, strict=True))
    groups = (
        (node.posonlyargs, kinds.POSITIONAL_ONLY),
        (node.args, kinds.POSITIONAL_OR_KEYWORD),
        ([node.vararg], kinds.VAR_POSITIONAL),
        (node.kwonlyargs, kinds.KEYWORD_ONLY),
        ([node.kwarg], kinds.VAR_KEYWORD),
    )
    return inspect.Signature(
        [
            kinds(each.arg, kind, default=default_of.get(each) or kinds.empty)
            for group, kind in groups
            for each in group
            if each
        ]
    )
