"""A script as one row of steps, with all that leads to a function laid open.

`main()` is written out in place, and a loop is gone through once. A statement that does not lead to
the function stays whole.
"""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from playout.programs.loading import outline
from playout.programs.loading.outline import bound, now
from playout.support.sources import is_main_guard

_STARTERS = "playout.run", "playout.search", "playout.sensitivity", "playout.learn"


class ScriptStep(NamedTuple):
    node: ast.stmt
    loops: tuple[ast.AST, ...] = ()  # around it, from the outermost
    calls: int = 0  # of the function. Any number above 1 stands for many.
    is_result: bool = False  # it uses what a call gave
    is_loop_variable: bool = False  # the node assigns a loop's items to its target
    is_driver: bool = True  # else it runs when the file is imported, before any call


def starts_run(node: ast.AST) -> bool:
    """Whether it hands the work to Playout."""
    return any(isinstance(n, ast.Call) and ast.unparse(n.func) in _STARTERS for n in now(node))


class _Lifter(ast.NodeTransformer):
    """Makes a statement fit to stand at the top level, with its variables renamed."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names, self._depth = dict(names), 0

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.copy_location(ast.Name(self._names.get(node.id, node.id), node.ctx), node)

    def _visit_scope(self, node: Any) -> ast.AST:
        outer = self._names
        if hasattr(node, "name"):
            node.name = outer.get(node.name, node.name)
        own = outline.own_names(node) if not isinstance(node, ast.ClassDef) else set()
        self._names = {name: new for name, new in outer.items() if name not in own}
        self._depth += 1
        self.generic_visit(node)
        self._names, self._depth = outer, self._depth - 1
        return node  # type: ignore[no-any-return]

    visit_FunctionDef = visit_Lambda = visit_ClassDef = _visit_scope

    def visit_alias(self, node: ast.alias) -> ast.AST:
        node.asname = self._names.get(node.asname or node.name, node.asname)
        return node

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        if not set(node.names) <= self._names.keys():
            return node
        return ast.copy_location(ast.Global([self._names[name] for name in node.names]), node)

    def visit_Global(self, node: ast.Global) -> ast.AST:
        return node if self._depth else ast.copy_location(ast.Pass(), node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if self._depth:
            return node
        return ast.copy_location(ast.Expr(node.value) if node.value else ast.Pass(), node)


def _without_jumps(node: Any) -> Any:
    """A statement that no longer leaves the loop from which it is taken."""
    if isinstance(node, ast.Break | ast.Continue):
        return ast.copy_location(ast.Pass(), node)
    if isinstance(node, ast.If | ast.With | ast.Try | ast.ExceptHandler):
        for part in {"body", "orelse", "handlers", "finalbody"} & set(node._fields):
            setattr(node, part, list(map(_without_jumps, getattr(node, part))))
    return node


def _assignment(target: ast.expr, value: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(ast.Assign([target], value), place))


def _given(function: ast.FunctionDef, call: ast.Call) -> dict[str, ast.expr]:
    """The expression for each argument that has one."""
    names = [each.arg for each in function.args.posonlyargs + function.args.args]
    given = outline.defaults(function)
    given |= {
        n: a for n, a in zip(names, call.args, strict=False) if not isinstance(a, ast.Starred)
    }
    return given | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


class Opener:
    """Lays a script open. `bearing` are the names on which the function's result may depend."""

    def __init__(self, tree: ast.Module, name: str, bearing: set[str]) -> None:
        self._tree, self._name, self._bearing = tree, name, bearing
        self._callers = outline.callers(tree, name)
        self._functions: dict[str, ast.FunctionDef] = {}
        self._taken = bound(tree) | outline.free_names(tree)
        self._open: list[str] = []

    def steps(self) -> list[ScriptStep]:
        steps: list[ScriptStep] = []
        has_begun, last = False, self._last_use(self._tree.body)
        for node in self._tree.body:
            if is_main_guard(node):
                steps += [ScriptStep(each, is_driver=has_begun) for each in node.orelse]
                inner = list(self._block(node.body, (), node is last))
                has_begun |= any(step.calls for step in inner)
                steps += inner
            else:
                has_begun |= self._uses(node)
                inner = list(self._statement(node, (), node is last))
                steps += [step._replace(is_driver=has_begun) for step in inner]
        return steps

    def _uses(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Assign | ast.AnnAssign) and self._name in bound(node):
            return False
        return bool(outline.in_calls(now(node)) & self._callers) or starts_run(node)

    def _last_use(self, nodes: Sequence[ast.stmt]) -> ast.stmt | None:
        return next(filter(self._uses, reversed(nodes)), None)

    def _block(
        self, nodes: Sequence[ast.stmt], loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        last = self._last_use(nodes) if is_last else None
        for node in nodes:
            yield from self._statement(node, loops, node is last)

    def _statement(
        self, node: ast.stmt, loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        if isinstance(node, ast.FunctionDef):
            self._functions[node.name] = node
        is_calibration = isinstance(node, ast.Assign) and bound(node) & self._bearing
        if not self._uses(node) or (is_calibration and not loops and not is_last):
            yield ScriptStep(_without_jumps(node), loops)
        elif isinstance(node, ast.For):
            yield from self._expression(node.iter, loops, is_last)
            inner = (*loops, node)
            yield ScriptStep(
                _assignment(node.target, node.iter, node), inner, is_loop_variable=True
            )
            yield from self._block(node.body, inner, is_last)
        elif isinstance(node, ast.While):
            yield from self._expression(node.test, (*loops, node), is_last)
            yield from self._block(node.body, (*loops, node), is_last)
        elif isinstance(node, ast.If):
            yield from self._choice(node, loops, is_last)
        elif isinstance(node, ast.With):
            for item in node.items:
                if item.optional_vars:
                    entered = ast.Call(
                        ast.Attribute(item.context_expr, "__enter__", ast.Load()), [], []
                    )
                    yield ScriptStep(_assignment(item.optional_vars, entered, node), loops)
            yield from self._block(node.body, loops, is_last)
        elif isinstance(node, ast.Try):
            yield from self._block([*node.body, *node.orelse, *node.finalbody], loops, is_last)
        else:
            yield from self._calls(node, loops, is_last)
            yield ScriptStep(node, loops, is_result=True)

    def _expression(
        self, node: ast.expr, loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        if self._uses(node):
            yield from self._statement(ast.copy_location(ast.Expr(node), node), loops, is_last)

    def _choice(
        self, node: ast.If, loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        """A branch that alone calls the function counts as taken."""
        yield from self._expression(node.test, loops, is_last)
        branches = [part for part in (node.body, node.orelse) if self._last_use(part)]
        if not branches:
            yield ScriptStep(_without_jumps(node), loops, is_result=True)
        elif len(branches) == 1:
            yield from self._block(branches[0], loops, is_last)
        else:
            opposite = ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node)
            for test, branch in zip((node.test, opposite), branches, strict=True):
                for step in self._block(branch, loops, is_last):
                    if step.calls or step.is_loop_variable or step.is_result:
                        yield step
                    else:
                        only_then = ast.copy_location(ast.If(test, [step.node], []), step.node)
                        yield step._replace(node=only_then)

    def _calls(
        self, node: ast.AST, loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        """The steps for the calls within a simple statement."""
        if isinstance(node, outline.COMPREHENSIONS) and self._uses(node):
            loops = (*loops, node)
            for each in node.generators:
                if bound(each.target).isdisjoint(self._taken):
                    target = _assignment(each.target, each.iter, node)
                    yield ScriptStep(target, loops, is_loop_variable=True)
        if not isinstance(node, ast.Lambda):
            for child in ast.iter_child_nodes(node):
                yield from self._calls(child, loops, is_last)
        if not isinstance(node, ast.Call):
            return
        callee, marker = outline.last_name(node.func), ast.copy_location(ast.Return(node), node)
        handed = [a for a in (*node.args, *(k.value for k in node.keywords)) if self._is_handed(a)]
        can_open = isinstance(node.func, ast.Name) and callee in self._functions.keys() - self._open
        if callee == self._name or ast.unparse(node.func) in _STARTERS:
            yield ScriptStep(marker, loops, calls=1)
        elif can_open and (callee in self._callers or handed):
            yield from self._written_out(self._functions[callee], node, loops, is_last)
        elif callee in self._callers or handed:
            yield ScriptStep(marker, (*loops, node), calls=2)

    def _is_handed(self, argument: ast.expr) -> bool:
        inner = argument.body if isinstance(argument, ast.Lambda) else argument
        is_named = isinstance(inner, ast.Name | ast.Attribute)
        if is_named or inner is argument:
            return is_named and outline.last_name(inner) in self._callers
        return self._uses(inner)

    def _written_out(
        self, function: ast.FunctionDef, call: ast.Call, loops: tuple[ast.AST, ...], is_last: bool
    ) -> Iterator[ScriptStep]:
        """A function's variables become globals, under other names where theirs are taken."""
        own, given, taken = outline.own_names(function), _given(function, call), self._taken
        names = {name: f"{name}_in_{function.name}" if name in taken else name for name in own}
        for name, value in given.items():
            if isinstance(value, ast.Name) and value.id in self._callers:
                names[name] = value.id
            elif name in names:
                if self._is_handed(value):
                    self._callers.add(names[name])
                yield ScriptStep(
                    _assignment(ast.Name(names[name], ast.Store()), value, call), loops
                )
        self._taken = taken | set(names.values())
        self._open.append(function.name)
        body = [_Lifter(names).visit(node) for node in copy.deepcopy(function.body)]
        steps = list(self._block(body, loops, is_last))
        self._open.pop()
        self._taken = taken
        yield from steps
        if not any(step.calls for step in steps):  # it gets there in some way that is not followed
            yield ScriptStep(ast.copy_location(ast.Return(call), call), (*loops, call), calls=2)
