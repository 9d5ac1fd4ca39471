"""What can be run in a user's file, as commands. The file is only read."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from playout.errors import InputError
from playout.inputs.script import Script
from playout.programs.interpreter.printout import row_printed
from playout.programs.loading import outline, printing
from playout.support import units
from playout.support.shell import command_line


class Offer(NamedTuple):
    kind: str  # printed, function, method or constant
    name: str
    words: list[str]  # after `playout run`

    @property
    def command(self) -> str:
        return command_line(["playout", "run", *self.words])


def _printed(script: Script) -> Iterator[Offer]:
    lines = printing.watch([each.tree() for each in (script.source, *script.siblings.values())])
    events = [(n, place, 0) for n, line in enumerate(lines) for place in range(len(line.slots))]
    for name in row_printed(lines, events):
        yield Offer("printed", name.partition(":")[0], [script.reference])


def _arguments(function: ast.FunctionDef, name: str, tree: ast.Module) -> dict[str, str]:
    """Give the arguments that lack a default, with values from the script's own calls if any."""
    names = [a.arg for a in function.args.posonlyargs + function.args.args if a.arg != "self"]
    given = {}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and outline.last_name(call.func) == name:
            pairs = [
                *zip(names, call.args, strict=False),
                *((k.arg, k.value) for k in call.keywords),
            ]
            for argument, node in pairs:
                named = outline.literal(tree, node.id, None) if isinstance(node, ast.Name) else None
                if (value := node.value if isinstance(node, ast.Constant) else named) is not None:
                    given[argument] = units.as_text(
                        tuple(value) if isinstance(value, list) else value
                    )
    wanted = [each for each in names if each not in outline.defaults(function) and each != "rng"]
    return {each: given.get(each, "VALUE") for each in wanted}


def _gives(function: ast.FunctionDef) -> bool:
    inner = (each for statement in function.body for each in outline.now(statement))
    return any(isinstance(each, ast.Return) and each.value for each in inner)


def _words(arguments: dict[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in arguments.items()]


def _functions(script: Script, tree: ast.Module) -> Iterator[Offer]:
    """The later ones first, as a script defines its trial after its helpers."""
    for node in reversed(tree.body):
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            words = [f"{script.reference}:{node.name}", *_words(_arguments(node, node.name, tree))]
            updated = (n.target for n in ast.walk(node) if isinstance(n, ast.AugAssign))
            tallies = [target.id for target in updated if isinstance(target, ast.Name)]
            if _gives(node) or tallies:
                results = [] if _gives(node) else ["--results", ",".join(dict.fromkeys(tallies))]
                yield Offer("function", node.name, words + results)


def _methods(script: Script, tree: ast.Module) -> Iterator[Offer]:
    for owner in (node for node in reversed(tree.body) if isinstance(node, ast.ClassDef)):
        methods = {node.name: node for node in owner.body if isinstance(node, ast.FunctionDef)}
        making = _arguments(methods["__init__"], owner.name, tree) if "__init__" in methods else {}
        for name, node in reversed(methods.items()):
            if _gives(node) and not name.startswith("_") and not node.decorator_list:
                calling = _arguments(node, name, tree)
                call = f"{owner.name}({', '.join(making)}).{name}({', '.join(calling)})"
                words = [f"{script.reference}:{call}", *_words(making | calling)]
                yield Offer("method", f"{owner.name}.{name}", words)


def offers(script: Script) -> list[Offer]:
    """The likeliest comes first."""
    tree = script.source.tree()
    found = [*_printed(script), *_functions(script, tree), *_methods(script, tree)]
    start = found[0].words if found else [script.reference]
    for prefix, source in {
        "": script.source,
        **{f"{n}.": s for n, s in script.siblings.items()},
    }.items():
        own = source.tree()
        for name in sorted(outline.constants(own)):
            value = outline.literal(own, name, None)
            is_updated = any(
                isinstance(n, ast.AugAssign) and name in outline.bound(n) for n in ast.walk(own)
            )
            if isinstance(value, int | float) and not is_updated:
                found.append(Offer("constant", prefix + name, [*start, f"{prefix}{name}={value}"]))
    return found


def with_advice(error: InputError, script: Script, name: str = "", kind: str = "") -> InputError:
    """End a refusal with the likeliest command: one for this name, or else the first."""
    found = [each for each in offers(script) if each.kind not in ("constant", kind)]
    named = [each for each in found if name and name.lower() in each.name.lower()]
    complete = [each for each in found if not any(w.endswith("=VALUE") for w in each.words)]
    if not (likeliest := named or complete or found):
        return error
    more = command_line(["playout", "list", script.reference])
    return InputError(f"{error}\n`{more}` shows what can be run. Try:\n  {likeliest[0].command}")
