"""Which of a script's expressions owe nothing to chance, as far as its syntax shows.

They are its settings and the variables of its loops. Where it prints them, they are labels.
"""

import ast
import re
from collections.abc import Iterator

from playout.programs.loading import outline
from playout.programs.loading.effects import Effects, aliases_in, root_of
from playout.support.sources import is_main_guard

_PURE = """abs enumerate float format input int len list max min range reversed round sorted str sum
tuple zip arange array linspace sqrt items keys values lower upper title capitalize strip split
ljust rjust center parse_args product"""
_CLOCK = re.compile(
    r"(time|perf_counter|monotonic|process_time)(_ns)?|now|today|default_timer|timer"
)
_LOOPS = ast.For, ast.While, *outline.COMPREHENSIONS
_SCOPES = ast.FunctionDef, ast.Lambda, ast.Module


class Fixedness:
    def __init__(self, tree: ast.Module) -> None:
        self._tree, self._nodes = tree, list(ast.walk(tree))
        self._parents = {
            child: node for node in self._nodes for child in ast.iter_child_nodes(node)
        }
        effects, aliases = Effects(tree, (), ""), aliases_in(self._nodes)
        simple = [n for n in self._nodes if isinstance(n, ast.Expr | ast.Assign | ast.AugAssign)]
        self._changed = {n for s in simple for n in effects.writes(s, aliases) - outline.bound(s)}
        self._timed: set[str] = set()
        while (
            more := {n for s in simple if self.is_timed(s) for n in self._set_by(s)} - self._timed
        ):
            self._timed |= more

    @staticmethod
    def _set_by(statement: ast.stmt) -> set[str]:
        """What a statement gives the clock's value. A generator that it seeds does not get it."""
        if re.search(r"seed|Random|default_rng", ast.unparse(statement)):
            return set()
        stores = (n for n in ast.walk(statement) if isinstance(getattr(n, "ctx", 0), ast.Store))
        return {outline.last_name(node) for node in stores}  # type: ignore[arg-type]

    def is_timed(self, node: ast.AST) -> bool:
        """Whether its value comes from the clock."""
        nodes = list(ast.walk(node))
        calls = (n.func for n in nodes if isinstance(n, ast.Call) and not n.args)
        reads = (n for n in nodes if isinstance(n, ast.Name | ast.Attribute))
        is_read = any(
            outline.last_name(n) in self._timed for n in reads if isinstance(n.ctx, ast.Load)
        )
        return is_read or any(_CLOCK.fullmatch(outline.last_name(each)) for each in calls)

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def _scope(self, node: ast.AST, name: str | None = None) -> ast.AST:
        """The function that a node stands in, or with a name the one that owns that."""
        scopes = (each for each in self._around(node) if isinstance(each, _SCOPES))
        for scope in scopes:
            if isinstance(scope, ast.Module) or name is None or name in outline.own_names(scope):
                return scope
        return self._tree

    def _loops(self, node: ast.AST) -> Iterator[ast.AST]:
        """The loops of its function that may run a node again. A `break` after it ends one."""
        is_leaving = False
        for outer in self._around(node):
            if isinstance(outer, _SCOPES):
                return
            if isinstance(outer, _LOOPS):
                if not is_leaving and node not in getattr(outer, "orelse", ()):
                    yield outer
                is_leaving = False
            elif isinstance(outer, ast.If):
                block = outer.body if node in outer.body else outer.orelse
                is_leaving |= node is not outer.test and isinstance(
                    block[-1], ast.Break | ast.Return
                )
            node = outer

    def _uses(self, function: ast.FunctionDef) -> list[ast.expr]:
        owner = self._parents[function]
        name = (
            owner.name
            if function.name == "__init__" and isinstance(owner, ast.ClassDef)
            else function.name
        )
        named = (n for n in self._nodes if isinstance(n, ast.Name | ast.Attribute))
        return [n for n in named if outline.last_name(n) == name and isinstance(n.ctx, ast.Load)]

    def is_in_loop(self, node: ast.AST, seen: tuple[ast.AST, ...] = ()) -> bool:
        """Whether it runs many times, also through the calls of its function."""
        scope = self._scope(node)
        if any(self._loops(node)) or isinstance(scope, ast.Lambda) or scope in seen:
            return True
        uses = self._uses(scope) if isinstance(scope, ast.FunctionDef) else []
        return any(self.is_in_loop(use, (*seen, scope)) for use in uses)

    def is_fixed(self, node: ast.AST, seen: frozenset[tuple[ast.AST, str]] = frozenset()) -> bool:
        if isinstance(node, ast.Name):
            return self._is_fixed_name(node, seen)
        if isinstance(node, ast.Call):
            callee = outline.last_name(node.func)
            if callee == "parse_args" or (callee not in _PURE.split() and root_of(node) != "math"):
                return callee == "parse_args"
            receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            return all(self.is_fixed(each, seen) for each in (*receiver, *node.args))
        if isinstance(node, (*outline.COMPREHENSIONS, ast.Lambda)):
            return False
        return all(self.is_fixed(child, seen) for child in ast.iter_child_nodes(node))

    def _is_fixed_name(self, node: ast.Name, seen: frozenset[tuple[ast.AST, str]]) -> bool:
        name, scope = node.id, self._scope(node, node.id)
        if (scope, name) in seen:
            return False
        seen |= {(scope, name)}
        for loop in self._loops(node):
            if isinstance(loop, ast.For) and name in outline.bound(loop.target):
                return self.is_fixed(loop.iter, seen) or _is_key(name, loop)
            if isinstance(loop, ast.While) and self._is_stepped(name, loop, seen):
                return True
        stores = [
            n for n in self._nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        ]
        places = [n for n in stores if n.id == name and self._scope(n, name) is scope]
        if name in self._changed:
            return False
        if isinstance(scope, ast.FunctionDef) and name in outline.arguments(scope):
            return not places and self._is_given_fixed(scope, name, seen)
        if not places:
            return name in ("math", "sys", "np")
        statements = [next(s for s in self._around(p) if isinstance(s, ast.stmt)) for p in places]
        is_chosen = len(places) > 1 and any(self._is_conditional(s) for s in statements)
        return not is_chosen and all(
            isinstance(each, outline.ASSIGNMENTS) and each.value and self.is_fixed(each.value, seen)
            for each in statements
        )

    def _is_conditional(self, statement: ast.stmt) -> bool:
        outer = self._parents[statement]
        return not isinstance(outer, ast.Module) and not is_main_guard(outer)

    def _is_stepped(self, name: str, loop: ast.While, seen: frozenset[tuple[ast.AST, str]]) -> bool:
        """Whether it is the counter of `while name < limit`."""
        setting = [each for each in loop.body if name in outline.bound(each)]
        is_tested = isinstance(loop.test, ast.Compare) and ast.unparse(loop.test.left) == name
        return is_tested and all(
            isinstance(each, ast.AugAssign) and self.is_fixed(each.value, seen) for each in setting
        )

    def _is_given_fixed(
        self, function: ast.FunctionDef, name: str, seen: frozenset[tuple[ast.AST, str]]
    ) -> bool:
        is_method = isinstance(self._parents[function], ast.ClassDef)
        names = [each.arg for each in function.args.posonlyargs + function.args.args][is_method:]
        for use in self._uses(function):
            call = self._parents[use]
            if not isinstance(call, ast.Call) or call.func is not use:
                return False
            given = outline.defaults(function) | dict(zip(names, call.args, strict=False))
            given |= {each.arg: each.value for each in call.keywords if each.arg}
            if name not in given or not self.is_fixed(given[name], seen):
                return False
        return True


def _is_key(name: str, loop: ast.For) -> bool:
    """Whether a loop's variable names its other values, as the key of a dict does."""
    first = loop.target.elts[0] if isinstance(loop.target, ast.Tuple) else None
    subscripts = (n.slice for n in ast.walk(loop) if isinstance(n, ast.Subscript))
    is_index = any(isinstance(each, ast.Name) and each.id == name for each in subscripts)
    return is_index or (isinstance(first, ast.Name) and first.id == name)
