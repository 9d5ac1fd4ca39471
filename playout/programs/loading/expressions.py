"""Make a function of an expression, or of another function and the results that it is to give."""

import ast
import builtins
import copy
import re
from collections.abc import Collection, Iterator, Sequence

from playout.errors import InputError, shorten
from playout.programs.loading import outline

TRIAL = "_playout_trial"  # the name of the function that is made

Results = tuple[tuple[str, str], ...]  # each field's name, with its expression

_AT_HAND = {"np": "numpy", "math": "math", "random": "random", "statistics": "statistics"}
_HARMLESS = """_ rng abs all any bool dict enumerate float int len list max min range round sorted
str sum tuple zip count get items keys values mean median std var sqrt log exp np math statistics"""


def parsed(text: str, what: str) -> list[ast.stmt]:
    try:
        return ast.parse(text.strip()).body
    except (SyntaxError, ValueError, RecursionError):
        raise InputError(
            f"{what} {shorten(text)!r} is no Python. Check it, and its quotes."
        ) from None


def results_in(given: Sequence[str] | str | None) -> Results:
    """The fields of `wins/games,rate=casino.money`. One without a name is called by its text."""
    results: dict[str, str] = {}
    for text in [given] if isinstance(given, str) else given or ():
        piece = ""
        for part in str(text).split(","):
            piece = f"{piece},{part}" if piece else part.strip()
            if sum(map(piece.count, "([{")) > sum(map(piece.count, ")]}")) or not piece:
                continue
            named = re.fullmatch(r"(?s)(\w+)\s*=(?!=)\s*(.*)", piece)
            name, value = named.groups() if named else (piece, piece)
            if results.setdefault(name, value) != value:
                raise InputError(f"--results names {name} twice. Give each result its own name.")
            parsed(f"({value})", "The result")
            piece = ""
        parsed(piece, "The result")
    return tuple(results.items())


def as_text(results: Results) -> str:
    return ",".join(name if name == value else f"{name}={value}" for name, value in results)


def row_text(results: Results) -> str:
    """The expression for a dict of the results."""
    return "{" + ", ".join(f"{name!r}: ({value})" for name, value in results) + "}"


def _placed(text: str, place: ast.AST) -> ast.stmt:
    (statement,) = ast.parse(text).body
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def imports_for(text: str, tree: ast.Module) -> list[ast.stmt]:
    """An expression may use a few modules that the script does not import."""
    names = outline.free_names(ast.parse(text.strip())) & _AT_HAND.keys() - outline.bound(tree)
    return [ast.parse(f"import {_AT_HAND[name]} as {name}").body[0] for name in sorted(names)]


def unknown_names(text: str, tree: ast.Module) -> list[str]:
    """The names that an expression reads, and that neither it, the script nor Python gives."""
    inner = ast.Module(parsed(text, "The expression"), [])
    known = {*outline.bound(inner), *outline.bound(tree), *outline.variables(tree)}
    return sorted(outline.free_names(inner) - known - {*vars(builtins), *_AT_HAND})


def function_for(text: str, tree: ast.Module, arguments: Collection[str]) -> ast.FunctionDef:
    """Statements may come before the expression, each ended by a semicolon."""
    *statements, last = map(ast.unparse, parsed(text, "The expression"))
    names = sorted(arguments, key=lambda name: name != "rng")
    body = "".join(f"\n    {line}" for each in statements for line in each.splitlines())
    is_value = isinstance(ast.parse(last).body[0], ast.Expr)
    ending = f"return ({last})" if is_value else last.replace("\n", "\n    ")
    place = tree.body[-1] if tree.body else ast.parse("0").body[0]
    function = _placed(f"def {TRIAL}({', '.join(names)}):{body}\n    {ending}", place)
    assert isinstance(function, ast.FunctionDef)
    return function


def principal(function: ast.FunctionDef, tree: ast.Module) -> str:
    """The script's own function or method that the expression calls last, or else its class."""
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    calls.sort(key=lambda node: len(ast.dump(node)))
    defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    names = [outline.last_name(call.func) for call in calls]
    others = outline.bound(tree)
    return ([n for n in names if n in defined] or [n for n in names if n in others] or [TRIAL])[-1]


class _Returner(ast.NodeTransformer):
    def __init__(self, results: Results) -> None:
        self._results = results

    def ending(self, place: ast.AST) -> ast.stmt:
        return _placed(f"return {row_text(self._results)}", place)

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        worked_out = [ast.copy_location(ast.Expr(node.value), node)] if node.value else []
        return [*worked_out, self.ending(node)]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node


def with_results(function: ast.FunctionDef, results: Results) -> ast.FunctionDef:
    """A twin of the function that returns these, as they stand when the function returns."""
    twin, returner = copy.deepcopy(function), _Returner(results)
    twin.name, twin.returns, twin.decorator_list = TRIAL, None, []
    returner.generic_visit(twin)
    twin.body.append(returner.ending(function.body[-1]))
    return twin


def _words(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute):
            yield outline.last_name(node)


def is_harmless(text: str, tree: ast.Module, parameters: Collection[str]) -> bool:
    """Whether an expression can reach only what the script defines, so a run folder may give it."""
    inner = ast.Module(parsed(text, "The stored expression"), [])
    own = {n.name for n in ast.walk(tree) if isinstance(n, outline.DEFINITIONS)}
    stores = (n for n in ast.walk(tree) if isinstance(getattr(n, "ctx", None), ast.Store))
    own |= {word for node in stores for word in _words(node) if word == outline.last_name(node)}  # type: ignore[arg-type]
    own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    imported = {
        n for node in ast.walk(tree) if isinstance(node, ast.alias) for n in outline.bound(node)
    }
    harmless = set(_HARMLESS.split())
    attributes = {n.attr for n in ast.walk(inner) if isinstance(n, ast.Attribute)}
    names = outline.free_names(inner) - outline.bound(inner)
    usable = (own | set(parameters)) - imported - set(vars(builtins)) | harmless
    is_plain = all(isinstance(n, ast.Expr | ast.Assign) for n in inner.body)
    is_public = not any(word.startswith("__") for word in _words(inner))
    rebinds = outline.bound(inner) & set(vars(builtins))
    return (
        is_plain and is_public and not rebinds and names <= usable and attributes <= own | harmless
    )
