"""The first pass: rewrite a function's body with fewer kinds of syntax.

Comprehensions become calls on generator expressions, `match` becomes `if`, and `with` becomes
`try`. The result is never given to Python, so its constants can be any object.
"""

import ast
import contextlib
import functools
import itertools
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

_COMPREHENSIONS = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}
_NAME = re.compile(r"\w*", re.ASCII)
_SELF_MATCHING = int, float, str, bool, list, tuple, dict, set


class Unsupported(ast.expr):
    """Stands where something cannot be simplified. It matters only if it can be reached."""

    def __init__(self, what: str = "") -> None:
        self.what = what


def constant(value: Any) -> ast.Constant:
    return ast.Constant(value)


def _call(function: Any, *arguments: ast.expr) -> ast.Call:
    return ast.Call(constant(function), list(arguments), [])


def _all(tests: Sequence[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [constant(True), *tests])


def _binding(name: str, value: ast.expr) -> ast.expr:
    """A test that holds, and sets a name."""
    setting = ast.NamedExpr(ast.Name(name, ast.Store()), value)
    return ast.Subscript(ast.Tuple([setting, constant(True)], ast.Load()), constant(1), ast.Load())


def is_sequence(value: Any) -> bool:
    """Whether a sequence pattern of `match` takes a value."""
    return isinstance(value, Sequence) and not isinstance(value, str)


def _test(pattern: ast.pattern, subject: ast.expr) -> ast.expr:
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchSingleton(value):
            return ast.Compare(subject, [ast.Is()], [constant(value)])
        case ast.MatchOr(patterns):
            return ast.BoolOp(ast.Or(), [_test(each, subject) for each in patterns])
        case ast.MatchAs(inner, name):
            tests = [_test(inner, subject)] if inner else []
            return _all([*tests, _binding(name, subject)] if name else tests)
        case ast.MatchSequence(patterns):
            return _all([_call(is_sequence, subject), *_item_tests(patterns, subject)])
        case ast.MatchClass(kind, patterns, names, keyword_patterns):
            parts = [_call(positional, subject, kind, constant(n)) for n in range(len(patterns))]
            parts += [_call(getattr, subject, constant(name)) for name in names]
            tests = list(map(_test, [*patterns, *keyword_patterns], parts))
            return _all([_call(isinstance, subject, kind), *tests])
    return Unsupported("a pattern for a mapping")


def positional(subject: Any, kind: Any, index: int) -> Any:
    """What a class pattern's positional part is matched against."""
    return subject if kind in _SELF_MATCHING else getattr(subject, kind.__match_args__[index])


def _item_tests(patterns: list[ast.pattern], subject: ast.expr) -> Iterator[ast.expr]:
    star = next((n for n, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), None)
    relation, size = (ast.Eq(), len(patterns)) if star is None else (ast.GtE(), len(patterns) - 1)
    yield ast.Compare(_call(len, subject), [relation], [constant(size)])
    for index, pattern in enumerate(patterns):
        from_end = index - len(patterns)
        if not isinstance(pattern, ast.MatchStar):
            at = constant(index if star is None or index < star else from_end)
            yield _test(pattern, ast.Subscript(subject, at, ast.Load()))
        elif pattern.name:
            middle = ast.Slice(constant(index), constant(from_end + 1 or None))
            yield _binding(pattern.name, _call(list, ast.Subscript(subject, middle, ast.Load())))


def _shared(node: ast.expr, *, is_only_compared: bool = False) -> ast.expr:
    """A display of constants that is only read needs to be made just once."""
    if not isinstance(node, ast.List | ast.Set | ast.Dict | ast.Tuple):
        return node
    inner = [each for each in ast.walk(node) if each is not node]
    changeable = ast.List | ast.Set | ast.Dict | ast.Call  # `literal_eval` takes `set()`
    if not is_only_compared and any(isinstance(each, changeable) for each in inner):
        return node
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return node
    if isinstance(node, ast.Set) and not is_only_compared:
        return _set_literal(node)
    return constant(value)


def literal_set(members: Any, written: Any) -> Any:
    """Give the frozenset that Python's compiler keeps for a display of constants."""


def _set_literal(node: ast.Set) -> ast.expr:
    """Build a set of constants in CPython's order. Raises ValueError for any other set."""
    written = tuple(map(ast.literal_eval, node.elts))
    kept = compile(f"for _ in {ast.unparse(node)}: pass", "", "exec").co_consts
    members = next((each for each in kept if isinstance(each, frozenset)), frozenset(written))
    return _call(literal_set, constant(members), constant(written))


def unknown() -> Any:
    """Give a value that is not worked out."""


_WITH = """
manager = context
is_failed = False
target = manager.__enter__()
try:
    body
except any_exception as error:
    is_failed = True
    if not manager.__exit__(class_of(error), error, unknown()):
        raise
finally:
    if not is_failed:
        manager.__exit__(None, None, None)
"""


class _Filler(ast.NodeTransformer):
    """Fills in the names of a template, and takes away its lines."""

    def __init__(self, parts: dict[str, Any], fresh: Callable[[str], str]) -> None:
        self._parts, self._fresh = parts, functools.cache(fresh)

    def visit(self, node: ast.AST) -> Any:
        vars(node).pop("lineno", None)
        if isinstance(node, ast.ExceptHandler):
            node.name = self._fresh(str(node.name))
        return super().visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        return self._parts.get(node.id) or ast.Name(self._fresh(node.id), node.ctx)

    def visit_Expr(self, node: ast.Expr) -> Any:
        return self._parts["body"] if isinstance(node.value, ast.Name) else self.generic_visit(node)


class _Renamer(ast.NodeTransformer):
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.Name:
        node.id = self._names.get(node.id, node.id)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        node.args = self.visit(node.args)
        node.body = _Renamer({k: v for k, v in self._names.items() if k not in own}).visit(
            node.body
        )
        return node


class _Simplifier(ast.NodeTransformer):
    def __init__(self, class_name: str, root: ast.AST) -> None:
        self._root = root
        self._class_name, self._numbers = class_name.lstrip("_"), itertools.count()

    def _fresh(self, name: str) -> str:
        return f"{name}.{next(self._numbers)}"

    def _statements(self, nodes: list[ast.stmt], origin: ast.AST | None = None) -> list[ast.stmt]:
        """New nodes are given the line of `origin`."""
        for each in nodes:
            if origin and not hasattr(each, "lineno"):
                ast.copy_location(each, origin)
        module: ast.Module = self.visit(ast.Module(nodes, []))
        return module.body

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for each in result if isinstance(result, list) else [result]:
            if not hasattr(each, "lineno"):
                ast.copy_location(each, node)
        return result

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._class_name and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._class_name}{node.attr}"
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """Give a generator's variables names of their own, so that they become the function's."""
        self.generic_visit(node)
        targets = (each for loop in node.generators for each in ast.walk(loop.target))
        own = [n.id for n in targets if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        source, node.generators[0].iter = node.generators[0].iter, constant(None)
        _Renamer({name: self._fresh(name) for name in own}).visit(node)
        node.generators[0].iter = source
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = _shared(node.iter)
        return self.generic_visit(node)

    def visit_Set(self, node: ast.Set) -> ast.AST:
        """Python copies a display of three or more constants from a frozenset."""
        with contextlib.suppress(ValueError, TypeError):
            if len(node.elts) > 2:
                return _call(set, _set_literal(node))
        return self.generic_visit(node)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.expr:
        item = (
            ast.Tuple([node.key, node.value], ast.Load())
            if isinstance(node, ast.DictComp)
            else node.elt
        )
        items = ast.copy_location(ast.GeneratorExp(item, node.generators), node)
        return _call(_COMPREHENSIONS[type(node)], self.visit(items))

    visit_ListComp = visit_SetComp = visit_DictComp = _comprehension

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """A chain becomes single comparisons, of which each operand is worked out once."""
        is_identity = any(isinstance(each, ast.Is | ast.IsNot) for each in node.ops)
        left, *others = (
            self.visit(each if is_identity else _shared(each, is_only_compared=True))
            for each in (node.left, *node.comparators)
        )
        tests: list[ast.expr] = []
        for relation, right in zip(node.ops, others, strict=True):
            following = right
            if len(tests) + 1 < len(others) and not isinstance(right, ast.Constant):
                following = ast.Name(name := self._fresh("middle"), ast.Load())
                right = ast.NamedExpr(ast.Name(name, ast.Store()), right)
            tests.append(ast.Compare(left, [relation], [right]))
            left = following
        return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = _shared(node.value)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        node.iter = _shared(node.iter)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """Drop an annotation. One with no value still makes its name the function's own."""
        setting = self.generic_visit(ast.Assign([node.target], node.value or constant(None)))
        return setting if node.value else ast.If(constant(False), [cast(ast.stmt, setting)], [])

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A pause for the keyboard is over at once."""
        match node.value:
            case ast.Call(ast.Name("input")) as call:
                call.func = constant(print)
        return self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        error = _call(AssertionError, *map(self.visit, filter(None, [node.msg])))
        return ast.If(self.visit(node.test), [], [ast.Raise(error, None)])

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        """The decorators of a function that exists already have done their work."""
        if node is self._root or not node.decorator_list:
            return self.generic_visit(node)
        name, node.name = node.name, f"{node.name}__{next(self._numbers)}"
        value: ast.expr = ast.Name(node.name, ast.Load())
        while node.decorator_list:
            value = ast.Call(node.decorator_list.pop(), [value], [])
        return self._statements([node, ast.Assign([ast.Name(name, ast.Store())], value)], node)

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        first, *others = node.items
        parts = {
            "context": first.context_expr,
            "target": first.optional_vars,
            "body": [ast.With(others, node.body)] if others else node.body,
            "any_exception": constant(BaseException),
            "class_of": constant(type),
            "unknown": constant(unknown),
        }
        return self._statements(_Filler(parts, self._fresh).visit(ast.parse(_WITH)).body, node)

    def _case_test(self, case: ast.match_case, subject: str) -> ast.expr:
        """A pattern sets its names only once all of it has matched."""
        captures = [n for n in ast.walk(case.pattern) if isinstance(n, ast.MatchAs | ast.MatchStar)]
        drafts = {each.name: self._fresh(each.name) for each in captures if each.name}
        for each in captures:
            each.name = each.name and drafts[each.name]
        tests = [_test(case.pattern, ast.Name(subject, ast.Load()))]
        tests += [_binding(name, ast.Name(draft, ast.Load())) for name, draft in drafts.items()]
        return _all([*tests, *filter(None, [case.guard])])

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        name, chain = self._fresh("subject"), list[ast.stmt]()
        for case in reversed(node.cases):
            branch = ast.If(
                self.visit(self._case_test(case, name)), self._statements(case.body), chain
            )
            chain = [ast.copy_location(branch, case.pattern)]
        return [ast.Assign([ast.Name(name, ast.Store())], self.visit(node.subject)), *chain]


def simplified(
    node: ast.FunctionDef | ast.Lambda, class_name: str = ""
) -> ast.FunctionDef | ast.Lambda:
    """A copy. `class_name` is that of the class whose private names the function may use."""
    root = pickle.loads(pickle.dumps(node))  # a deep copy, in a fifth of the time
    for each in ast.walk(root):  # as Python does with what could be a part of a name
        if (
            isinstance(each, ast.Constant)
            and type(each.value) is str
            and _NAME.fullmatch(each.value)
        ):
            each.value = sys.intern(each.value)
    result: ast.FunctionDef | ast.Lambda = _Simplifier(class_name, root).visit(root)
    return result
