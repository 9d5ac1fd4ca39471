"""Edit a script so that it hands over each value that it prints, before that is rounded."""

import ast
import re
import string
from collections.abc import Iterator
from typing import Any, NamedTuple

from playout.programs.loading import outline
from playout.programs.loading.effects import root_of
from playout.programs.loading.fixed import Fixedness

SEEN = "_playout_seen"  # the function that is given each value, and gives it back
SHOWN = "_playout_shown"  # the list in which it gathers them

_PRINTERS = re.compile(r"(pprint\.)?p?print|display|(sys\.)?stdout\.write|stdio\.write(ln)?")
_PERCENT = re.compile(r"%[-+ #0-9.*]*[a-zA-Z]")
_FORMATTERS = "str", "repr", "round", "format", "around"
_TEXT_METHODS = "ljust", "rjust", "center", "strip", "title", "upper"


class Slot(NamedTuple):
    """A value within a printed line."""

    source: str
    is_label: bool


class Line(NamedTuple):
    """A call of `print`."""

    number: int
    parts: tuple[str | Slot, ...]
    is_in_loop: bool

    @property
    def slots(self) -> list[Slot]:
        return [part for part in self.parts if isinstance(part, Slot)]

    @property
    def is_log(self) -> bool:
        """Whether it is printed many times, and nothing in it could tell those apart."""
        return self.is_in_loop and not any(slot.is_label for slot in self.slots)


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mod | ast.Mult):
        return _is_text(node.left) or (isinstance(node.op, ast.Add) and _is_text(node.right))
    if isinstance(node, ast.Call):
        return outline.last_name(node.func) in ("str", "repr", "format", *_TEXT_METHODS)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _with_braces(template: str, call: ast.Call) -> Iterator[str | ast.expr]:
    given: dict[Any, ast.expr] = {str(n): each for n, each in enumerate(call.args)}
    given |= {each.arg: each.value for each in call.keywords}
    for count, (text, field, _, _) in enumerate(string.Formatter().parse(template)):
        yield text
        if field is not None and (value := given.pop(field or str(count), None)):
            yield from _parts(value)


def _with_percent(template: str, given: ast.expr) -> Iterator[str | ast.expr]:
    first, *texts = _PERCENT.split(template.replace("%%", " "))
    yield first
    for value, text in zip(
        given.elts if isinstance(given, ast.Tuple) else [given], texts, strict=False
    ):
        yield from (*_parts(value), text)


def _parts(node: ast.expr) -> Iterator[str | ast.expr]:
    """The fixed texts and the values from which an expression puts its text together."""
    match node:
        case ast.Constant(value):
            yield str(value)
        case ast.JoinedStr(pieces):
            yield from (part for piece in pieces for part in _parts(piece))
        case ast.FormattedValue(value):
            yield from _parts(value)
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), given):
            yield from _with_percent(template, given)
        case ast.BinOp(left, ast.Add(), right) if _is_text(node):
            yield from (*_parts(left), *_parts(right))
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format")):
            yield from _with_braces(template, node)
        case ast.Call(ast.Attribute(inner, name)) if (
            name in (*_TEXT_METHODS, "round") and root_of(inner) != "np"
        ):
            yield from _parts(inner)
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), [inner, *_]) if (
            name in _FORMATTERS
        ):
            yield from _parts(inner)
        case ast.Starred():
            pass
        case _:
            yield node


def _prints(tree: ast.Module) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    found = [
        call
        for call in calls
        if _PRINTERS.fullmatch(ast.unparse(call.func))
        and all(k.arg != "file" or "stdout" in ast.unparse(k.value) for k in call.keywords)
    ]
    return sorted(found, key=lambda call: (call.lineno, call.col_offset))


def _made_earlier(argument: ast.expr, tree: ast.Module) -> ast.expr:
    """Replace a name that is only ever given one text by the expression of that text."""
    if not isinstance(argument, ast.Name):
        return argument
    setting = (n for n in ast.walk(tree) if isinstance(n, ast.Assign | ast.AugAssign | ast.For))
    found = [
        node for node in setting if argument.id in outline.bound(getattr(node, "target", node))
    ]
    is_text = len(found) == 1 and isinstance(found[0], ast.Assign) and _is_text(found[0].value)
    return found[0].value if is_text else argument  # type: ignore[union-attr]


def _lines(tree: ast.Module) -> Iterator[tuple[Line, list[ast.expr]]]:
    """The calls that print something which may vary, each with the nodes of its values."""
    fixed, heading = Fixedness(tree), ("", -1)
    for call in _prints(tree):
        pieces = [p for each in call.args for p in (*_parts(_made_earlier(each, tree)), " ")]
        pieces = [p for p in pieces if isinstance(p, str) or not fixed.is_timed(p)]
        nodes = [piece for piece in pieces if not isinstance(piece, str)]
        parts = [
            p if isinstance(p, str) else Slot(ast.unparse(p), fixed.is_fixed(p)) for p in pieces
        ]
        text = "".join(part for part in parts if isinstance(part, str))
        if not text.strip() and heading[1] == call.lineno - 1:
            parts.insert(0, heading[0])
        line = Line(call.lineno, tuple(parts), fixed.is_in_loop(call))
        if not all(slot.is_label for slot in line.slots):
            yield line, nodes
        elif not nodes:
            heading = text, call.end_lineno or call.lineno


def watch(trees: list[ast.Module]) -> list[Line]:
    """Edit the trees. Logs are left alone, unless the script prints nothing else."""
    found = [pair for tree in trees for pair in _lines(tree)]
    found = [(line, nodes) for line, nodes in found if not line.is_log] or found
    places = {
        node: (number, place)
        for number, (_, nodes) in enumerate(found)
        for place, node in enumerate(nodes)
    }

    class Watcher(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            self.generic_visit(node)
            if node not in places:
                return node
            assert isinstance(node, ast.expr)
            given = [*map(ast.Constant, places[node]), node]
            call = ast.copy_location(ast.Call(ast.Name(SEEN, ast.Load()), given, []), node)
            return ast.fix_missing_locations(call)

    for tree in trees:
        Watcher().visit(tree)
    return [line for line, _ in found]
