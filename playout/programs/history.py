"""The statements that made a live function's globals: a file's, or the cells of a notebook."""

import ast
import contextlib
import inspect
import linecache
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from playout.errors import InputError, shorten
from playout.inputs.script import contained
from playout.programs.loading import outline
from playout.programs.loading.effects import SEEDS, Effects, aliases_in
from playout.programs.reach.anatomy import Nature
from playout.programs.reach.fingerprint import digest
from playout.programs.reach.mentions import mentions
from playout.programs.reach.walk import Reach
from playout.support import sources, units

_LITERAL_CALLS = "array", "float", "int", "range", "list", "tuple", "set", "frozenset", "sqrt"


class Derivations(NamedTuple):
    """What works other globals out from some constants."""

    text: str = ""
    values: dict[str, Any] = {}  # of the names that it reads  # noqa: RUF012


def history_of(function: Any) -> ast.Module | None:
    names = function.__globals__
    file = "".join(linecache.getlines(function.__code__.co_filename, names))
    body = []
    for text in names["In"] if "get_ipython" in names and "In" in names else [file]:
        with contextlib.suppress(SyntaxError):
            body += ast.parse(text).body
    return ast.Module(body, []) if body else None


def _is_written(node: ast.AST, tree: ast.Module, seen: Collection[str] = ()) -> bool:
    """Whether an expression's value can be read off the source."""
    if isinstance(node, ast.Name):
        values = [each.value for each in outline.assignments(tree, node.id)]
        others = [*seen, node.id]
        return bool(values) and all(
            v and node.id not in seen and _is_written(v, tree, others) for v in values
        )
    if isinstance(node, ast.Attribute):
        return ast.unparse(node.value) in ("math", "np", "numpy")
    if isinstance(node, ast.Call) and outline.last_name(node.func) not in _LITERAL_CALLS:
        return False
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return all(_is_written(part, tree, seen) for part in parts)


def _literals(tree: ast.AST) -> set[Any]:
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}


def is_in_source(function: Any, name: str, value: Any) -> bool:
    """Whether the plain data that a function reads by a name holds nothing but its source's."""
    if (tree := history_of(function)) is None:
        return False
    if isinstance(value, int | float) and _is_written(ast.Name(name), tree):
        return True
    return _literals(ast.parse(repr(value))) <= _literals(tree)


def unwritten_defaults(function: Any) -> set[str]:
    """The arguments whose defaults may come from the environment, as a key does."""
    if not inspect.isfunction(function):
        return set()
    node, tree = sources.definition(function.__code__), history_of(function)
    if node is None or tree is None:
        arguments = inspect.signature(function).parameters.values()
        return {each.name for each in arguments if isinstance(each.default, str | bytes)}
    return {n for n, value in outline.defaults(node).items() if not _is_written(value, tree)}


def _globals_reached(function: Any) -> set[str]:
    home: dict[str, Any] = function.__globals__
    functions = (each for each in Reach([function]).functions if each.__globals__ is home)
    found = (m for each in functions for m in mentions(each.__code__).names if m.is_global)
    return {mention.path[0] for mention in found} & home.keys()


def _following(
    tree: ast.Module, name: str, constants: Collection[str]
) -> Iterator[tuple[ast.stmt, set[str]]]:
    """The statements whose effects still stand and depend on the constants, with those effects."""
    effects, aliases = Effects(tree, (), name), aliases_in(outline.now(tree))
    standing: list[tuple[ast.stmt, set[str]]] = []
    for node in tree.body:
        changed = {*constants, *(name for _, names in standing for name in names)}
        names = effects.writes(node, aliases) - {*constants, SEEDS}
        if effects.reads(node) & changed or (names - outline.bound(node)) & changed:
            standing.append((node, names))
        else:
            standing = [(each, kept - outline.bound(node)) for each, kept in standing]
    return iter(standing)


def _refusal(name: str, constants: Collection[str], doubt: str) -> InputError:
    return InputError(
        f"{units.some(constants)} cannot be set for {name}: {doubt}. Make it an argument, "
        f'or save the code in a file, and run "file.py:{name}".'
    )


def derivations(function: Any, constants: Collection[str]) -> Derivations:
    """Find the statements that work other globals out from some constants.

    Raises `InputError` if running them again would not give the values that stand.
    """
    name, names, tree = function.__name__, function.__globals__, history_of(function)
    wanted = _globals_reached(function) - set(constants)
    if tree is None:
        code = Nature.FUNCTION, Nature.CLASS, Nature.GENERATOR
        data = [n for n in wanted if not callable(names[n]) and not inspect.ismodule(names[n])]
        if data := [n for n in sorted(data) if Reach([names[n]]).nodes[0].kind not in code]:
            raise _refusal(
                name, constants, f"no source tells whether {units.some(data)} follows it"
            )
        return Derivations()
    needed, chosen = wanted | {name}, list[ast.stmt]()
    for node, changed in reversed(list(_following(tree, name, constants))):
        if changed & needed and not (isinstance(node, ast.FunctionDef) and node.name == name):
            chosen.insert(0, node)
            needed |= outline.free_names(node)
    if not chosen:
        return Derivations()
    text, trial = ast.unparse(ast.Module(chosen, [])), dict(names)
    made = {each for node in chosen for each in outline.bound(node)}
    is_assigned = all(
        isinstance(node, outline.ASSIGNMENTS) and outline.bound(node) for node in chosen
    )
    if is_assigned:
        with contextlib.suppress(Exception), contained():
            exec(text, trial)
            if all(digest(trial[each]) == digest(names[each]) for each in made):
                return Derivations(
                    text, {n: names[n] for n in needed - made - {name} if n in names}
                )
    first = shorten(ast.unparse(chosen[-1]).partition("\n")[0], 60)
    raise _refusal(name, constants, f"`{first}` depends on it, and cannot be worked out again")
