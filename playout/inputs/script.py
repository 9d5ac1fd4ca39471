"""A user's file with the files that it imports, as text that can be run in any process."""

import ast
import atexit
import builtins
import codecs
import contextlib
import dis
import functools
import importlib.abc
import importlib.util
import io
import linecache
import logging
import os
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from playout.errors import InputError
from playout.inputs import notebooks
from playout.support import ownership, sources
from playout.support.blame import blame, short_path
from playout.support.ownership import is_users
from playout.support.scratch.guard import guarded
from playout.support.scratch.view import FileView, new_home
from playout.support.swapping import replaced

VALUE_OF = "__playout_value__"  # the function that gives an edited constant its value
_DEEPEST = 3  # of the folders without `__init__.py` that may be packages
IMPORTED = "__playout_siblings__"  # the global that holds the siblings as a load got them
_VIEW = "__playout_files__"


class Source(NamedTuple):
    path: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        is_notebook, data = path.suffix.lower() == ".ipynb", path.read_bytes()
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(
                f"{path.name} is saved as UTF-16, which Python cannot run. Save it as UTF-8."
            )
        return cls(
            str(path), (notebooks.script_of if is_notebook else importlib.util.decode_source)(data)
        )

    def tree(self) -> ast.Module:
        return ast.parse(self.text, self.path)

    def code(self, tree: ast.Module | None = None) -> types.CodeType:
        """Compile this text, so that no stale bytecode or later edit stands in for it."""
        linecache.cache[self.path] = len(self.text), None, self.text.splitlines(True), self.path
        if tree:
            sources.note_edited(self.path, tree)
        return _compiled(self, tree)


@functools.lru_cache(maxsize=64)
def _compiled(source: Source, tree: ast.Module | None) -> types.CodeType:
    """A sweep over constants loads the same trees again and again."""
    return compile(tree or source.tree(), source.path, "exec", dont_inherit=True)


def _package_of(source: Source) -> str:
    """The dotted name of the package that holds a file, by `__init__.py` or by its imports."""
    folders = list(Path(source.path).parents)
    names = list(sources.imported_names(source.tree()))
    depth = next((n for n, each in enumerate(folders) if not (each / "__init__.py").is_file()), 0)
    depth = max([depth, *(len(name) - len(name.lstrip(".")) for name in names)])
    for number, folder in enumerate(folders[:_DEEPEST], 1):
        inner = (name for name in names if name.startswith(f"{folder.name}."))
        is_found = any(
            file for name in inner for file in sources.sibling_files(name, folder.parent)
        )
        if is_found and not any(sources.sibling_files(folder.name, folders[0])):
            depth = max(depth, number)
    return ".".join(folder.name for folder in reversed(folders[:depth]))


def _siblings(source: Source, package: str, homes: list[Path], found: dict[str, Source]) -> None:
    """Find the modules in these folders that a file imports, and those that they do."""
    for name in sorted({*sources.imported_names(source.tree()), package} - {""}):
        with contextlib.suppress(ImportError):  # which the import reports, if it ever runs
            name = importlib.util.resolve_name(name, package)
        if name.partition(".")[0] in {*sys.stdlib_module_names, "playout", ""}:
            continue
        for home, path in ((h, p) for h in homes for p in sources.sibling_files(name, h)):
            *outer, last = path.relative_to(home).with_suffix("").parts
            if (module := ".".join(outer if last == "__init__" else [*outer, last])) not in found:
                found[module] = Source.read(path)
                with contextlib.suppress(SyntaxError):
                    _siblings(found[module], ".".join(outer), homes, found)


class Edits(NamedTuple):
    """What a run changes in a script's files."""

    trees: Mapping[str, ast.Module] = {}  # of its siblings, by their names
    names: Mapping[str, Any] = {}  # globals that every file is given


NO_EDITS = Edits()


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: dict[str, Source], edits: Edits) -> None:
        self._sources, self._edits = sources, edits

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if source := self._sources.get(name):
            is_package = source.path.endswith("__init__.py")
            homes = [str(Path(source.path).parent)] if is_package else None
            return importlib.util.spec_from_file_location(
                name, source.path, loader=self, submodule_search_locations=homes
            )
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        name, edits = module.__name__, self._edits
        if name in edits.trees:
            vars(module).update(edits.names)
        exec(self._sources[name].code(edits.trees.get(name)), vars(module))


@functools.cache
def _is_dropped(code: types.CodeType, offset: int) -> bool:
    return next(s for s in dis.get_instructions(code) if s.offset > offset).opname == "POP_TOP"


def no_input(prompt: object = "") -> str:
    """Stands in for `input`. A pause is over at once, and a question without answer fails."""
    if isinstance(sys.stdin, io.StringIO) and (answer := sys.stdin.readline()):
        return answer.removesuffix("\n")
    caller = sys._getframe(1)
    if _is_dropped(caller.f_code, caller.f_lasti):
        return ""
    raise EOFError(
        "input() has nobody to answer it. For a whole script give answers='FIRST;SECOND'. Else "
        "assign the answer to a name at the top of the file, and give that as name=value"
    )


@contextlib.contextmanager
def contained(*folders: str) -> Iterator[FileView]:
    """Keep a load from changing the user's files, now or later, and this process's folder."""
    view = FileView(new_home(), [os.getcwd(), *folders])
    register, root = atexit.register, logging.getLogger()

    def register_unless_users(function: Any, *arguments: Any, **keywords: Any) -> Any:
        is_dropped = is_users(sys._getframe(1).f_code.co_filename)
        return function if is_dropped else register(function, *arguments, **keywords)

    with (
        contextlib.closing(view),
        contextlib.chdir(os.getcwd()),
        replaced(atexit, "register", register_unless_users),
        replaced(root, "handlers", root.handlers[:]),
        guarded(view),
    ):
        yield view


def view_of(module: types.ModuleType) -> FileView:
    """Which files a script read and wrote, as `Script.run` loaded it."""
    return vars(module)[_VIEW]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Script:
    source: Source
    siblings: dict[str, Source]
    package: str  # that holds it, if any does
    reference: str  # how a command names it

    @classmethod
    def read(cls, path: Path, reference: str = "") -> "Script":
        with explaining(str(path := path.resolve())):
            source = Source.read(path)
            script = cls(source, {}, _package_of(source), reference or short_path(str(path)))
            _siblings(source, script.package, script._homes, script.siblings)
            return script

    @property
    def file_name(self) -> str:
        return os.path.basename(self.source.path)

    @property
    def module_name(self) -> str:
        return f"_playout_user_{Path(self.source.path).stem}"

    @property
    def folder(self) -> str:
        return os.path.dirname(self.source.path)

    @property
    def _homes(self) -> list[Path]:
        """The folders from which it imports: its own, and that of its outermost package."""
        folders = Path(self.source.path).parents
        return [folders[0], folders[self.package.count(".") + 1]] if self.package else [folders[0]]

    def new_module(self, edits: Edits, name: str = "") -> types.ModuleType:
        """An empty module for the script to run in."""
        module = types.ModuleType(name or self.module_name)
        vars(module).update(edits.names, __file__=self.source.path, __package__=self.package)
        if self.file_name.lower().endswith(".ipynb"):
            vars(module)["display"] = print
        sys.modules[self.module_name] = module  # dataclasses and NamedTuple look their module up
        return module

    def run(
        self, tree: ast.Module | None = None, edits: Edits = NO_EDITS, *, is_muted: bool = False
    ) -> types.ModuleType:
        """Load it in this process. What it prints goes to stderr, as stdout is for results."""
        module = self.new_module(edits)
        printed = contextlib.redirect_stdout(io.StringIO() if is_muted else sys.stderr)
        with (
            explaining(self.source.path),
            self.surroundings(edits),
            printed,
            contained(self.folder) as view,
        ):
            vars(module)[_VIEW] = view
            exec(self.source.code(tree), vars(module))
        return module

    def imported(self, module: types.ModuleType) -> dict[str, types.ModuleType]:
        """The siblings as a load of the script got them."""
        return vars(module).get(IMPORTED, {})  # type: ignore[no-any-return]

    def modules(self, module: types.ModuleType) -> dict[str, types.ModuleType]:
        """A load of the script and its siblings, by their names."""
        return {self.module_name: module} | self.imported(module)

    def forget_siblings(self) -> dict[str, types.ModuleType]:
        """Take them, and the packages that hold them, out of the modules that are imported."""
        names = {name.rsplit(".", up)[0] for name in self.siblings for up in range(_DEEPEST + 1)}
        return {name: sys.modules.pop(name) for name in names & sys.modules.keys()}

    @contextlib.contextmanager
    def surroundings(self, edits: Edits = NO_EDITS) -> Iterator[None]:
        """Set Python up as `python FILE` does, with fresh siblings and nobody at the keyboard."""
        before = self.forget_siblings()
        saved = sys.path[:], sys.meta_path[:], sys.argv, sys.stdin, builtins.input
        sys.path[:0] = map(str, self._homes)
        if self.package:
            ownership.claim(self._homes[1] / self.package.partition(".")[0])
        sys.meta_path.insert(0, _Importer(self.siblings, edits))
        sys.argv, sys.stdin, builtins.input = [self.source.path], io.StringIO(), no_input
        try:
            yield
        finally:
            sys.path[:], sys.meta_path[:], sys.argv, sys.stdin, builtins.input = saved
            imported = {name: sys.modules[name] for name in self.siblings if name in sys.modules}
            vars(sys.modules[self.module_name])[IMPORTED] = imported
            sys.modules.update(before)


@contextlib.contextmanager
def explaining(path: str) -> Iterator[None]:
    """Turn an error in loading a file into one line."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{short_path(path)} could not be loaded. {blame(error)}") from error
