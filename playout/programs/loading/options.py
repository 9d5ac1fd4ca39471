"""What a whole script takes from outside: its command line, and the answers to its questions."""

import argparse
import ast
import contextlib
import io
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from playout.inputs.script import NO_EDITS, Script, contained
from playout.programs.loading import outline
from playout.programs.loading.effects import root_of
from playout.support.swapping import replaced

ARGV, ANSWERS = "argv", "answers"  # the names of two parameters
GIVEN_WORDS, GIVEN_OPTIONS = "_playout_argv", "_playout_options"  # of two globals


class Option(NamedTuple):
    """An argument of a script's `argparse` parser."""

    name: str
    flag: str  # or nothing, for one that goes by its place
    default: Any
    kind: Any
    is_switch: bool
    is_required: bool


class _Found(BaseException):
    """Ends a script as it is about to parse its command line."""


def parser_of(script: Script) -> argparse.ArgumentParser | None:
    """Run the script for as long as it takes to make its parser."""
    if not any("parse_args" in each.text for each in (script.source, *script.siblings.values())):
        return None

    def stop(parser: argparse.ArgumentParser, *arguments: Any, **keywords: Any) -> Any:
        raise _Found(parser)

    module = script.new_module(NO_EDITS, "__main__")
    with contextlib.suppress(Exception, SystemExit):  # which its first trial will report
        try:
            with (
                script.surroundings(),
                contained(script.folder),
                contextlib.redirect_stdout(io.StringIO()),
                replaced(argparse.ArgumentParser, "parse_known_args", stop),
            ):
                exec(script.source.code(), vars(module))
        except _Found as found:
            return found.args[0]  # type: ignore[no-any-return]
    return None


def options_of(parser: argparse.ArgumentParser | None) -> tuple[Option, ...]:
    found = []
    for each in parser._actions if parser else ():
        if each.default is not argparse.SUPPRESS:
            is_switch, flag = each.nargs == 0, (each.option_strings or [""])[0]
            kind = bool if is_switch else each.type if each.type in (int, float) else str
            default = each.default if isinstance(each.default, int | float | str) else None
            found.append(Option(each.dest, flag, default, kind, is_switch, each.required))
    return tuple(found)


def command_words(options: Sequence[Option], values: Mapping[str, Any]) -> list[str]:
    """The words after the script's name, for these values of parameters."""
    words = shlex.split(str(values.get(ARGV, "")))
    for each in (option for option in options if option.name in values):
        value = values[each.name]
        if each.is_switch:
            words += [each.flag] * (value != each.default)
        else:
            items = value if isinstance(value, list | tuple) else [value]
            words += [*filter(None, [each.flag]), *map(str, items)]
    return words


def set_up(options: Sequence[Option], values: Mapping[str, Any]) -> None:
    """Give the script that is about to run its command line and its answers."""
    sys.argv[1:] = command_words(options, values)
    lines = str(values[ANSWERS]).split(";") if ANSWERS in values else []
    sys.stdin = io.StringIO("".join(f"{line}\n" for line in lines))


class WithoutParser(ast.NodeTransformer):
    """Rewrites a script for the compiler, to read its command line from two globals."""

    def __init__(self, tree: ast.Module) -> None:
        makers = (n for n in ast.walk(tree) if isinstance(n, ast.Assign))
        self._parsers = {
            name
            for n in makers
            if "ArgumentParser(" in ast.unparse(n.value)
            for name in outline.bound(n)
        }

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node) != "sys.argv":
            return self.generic_visit(node)
        return ast.copy_location(ast.Name(GIVEN_WORDS, node.ctx), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if outline.last_name(node.func) != "parse_args" or node.args:
            return self.generic_visit(node)
        return ast.copy_location(ast.Name(GIVEN_OPTIONS, ast.Load()), node)

    def visit(self, node: ast.AST) -> Any:
        is_making = isinstance(node, ast.Assign) and outline.bound(node) & self._parsers
        is_adding = isinstance(node, ast.Expr) and root_of(node.value) in self._parsers
        return (
            ast.copy_location(ast.Pass(), node) if is_making or is_adding else super().visit(node)
        )
