"""Fingerprints of code and data, which are the same in every process and version of Python."""

import ast
import hashlib
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from playout.programs.reach import syntax
from playout.programs.reach.anatomy import Nature, encoded
from playout.programs.reach.mentions import mentions
from playout.programs.reach.walk import Reach
from playout.support import sources
from playout.support.ownership import is_users


def _hash(facts: Iterable[Any]) -> str:
    whole = hashlib.sha256()
    for fact in facts:
        whole.update(encoded(fact))
    return whole.hexdigest()[:16]


def _imported_texts(names: Iterable[str], script: Path) -> Iterator[str]:
    """The texts of the user's modules that a file imports, directly or not. None is run."""
    pending, seen = [(name, script) for name in names], {script}
    for name, importer in pending:
        dots = len(name) - len(name.lstrip("."))
        folder = importer.joinpath(*[".."] * dots).resolve() if dots else script.parent
        for file in sources.sibling_files(name[dots:], folder):
            if file in seen or not is_users(str(file)):
                continue
            seen.add(file)
            try:
                tree = ast.parse(file.read_bytes())
            except SyntaxError:
                continue  # the import fails, with a better message than this could give
            pending += [(each, file) for each in sources.imported_names(tree)]
            yield syntax.canonical(tree)


def _code_facts(code: types.CodeType) -> list[str]:
    """What a function imports for itself counts by its source, as it may not be loaded yet."""
    names = sorted({name for name, _ in mentions(code).imports})
    return [syntax.function_text(code), *_imported_texts(names, Path(code.co_filename))]


def _facts(reach: Reach) -> Iterator[Any]:
    yield reach.steps
    codes: dict[int, list[str]] = {}  # many closures may share one
    for node in reach.nodes:
        yield node.facts, [label for label, _ in node.parts]
        if node.kind is Nature.FUNCTION:
            code = node.value.__code__
            if id(code) not in codes:
                codes[id(code)] = _code_facts(code)
            yield codes[id(code)]


def fingerprint(reach: Reach) -> str:
    return _hash(_facts(reach))


def digest(value: Any) -> str:
    """A fingerprint of any value, with the user's code and data that it holds."""
    return fingerprint(Reach([None, value]))


def script_fingerprint(path: Path, text: str | bytes) -> str:
    tree = ast.parse(text, str(path))
    imported = _imported_texts(sources.imported_names(tree), path.resolve())
    return _hash([syntax.canonical(tree), *imported])
