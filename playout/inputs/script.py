"""A user's file with the files that it imports, as text that can be run in any process."""

import ast
import atexit
import builtins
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
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from playout.errors import InputError
from playout.support import sources
from playout.support.blame import blame, short_path
from playout.support.ownership import is_users
from playout.support.scratch.guard import guarded
from playout.support.scratch.view import FileView, new_home
from playout.support.swapping import replaced

VALUE_OF = "__playout_value__"  # the function that gives an edited constant its value
_IMPORTED = "__playout_siblings__"
_VIEW = "__playout_files__"


class Source(NamedTuple):
    path: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(str(path), importlib.util.decode_source(path.read_bytes()))

    def tree(self) -> ast.Module:
        return ast.parse(self.text, self.path)

    def code(self, tree: ast.Module | None = None) -> types.CodeType:
        """Compile this text, so that no stale bytecode or later edit stands in for it."""
        linecache.cache[self.path] = len(self.text), None, self.text.splitlines(True), self.path
        if tree:
            sources.note_edited(self.path, tree)
        return compile(tree or self.tree(), self.path, "exec", dont_inherit=True)


def _siblings(source: Source, folder: Path, found: dict[str, Source]) -> dict[str, Source]:
    """The modules and packages in the folder that a file imports, and those that they do."""
    names = set()
    for node in ast.walk(source.tree()):
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
    for name in sorted(names - found.keys() - sys.stdlib_module_names - {"playout"}):
        is_package = (folder / name / "__init__.py").is_file()
        for path in sorted(
            (folder / name).rglob("*.py") if is_package else folder.glob(f"{name}.py")
        ):
            parts = path.relative_to(folder).with_suffix("").parts
            found[".".join(parts).removesuffix(".__init__")] = sibling = Source.read(path)
            with contextlib.suppress(SyntaxError):  # which its import reports, if it ever runs
                _siblings(sibling, folder, found)
    return found


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: dict[str, Source]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if source := self._sources.get(name):
            is_package = source.path.endswith("__init__.py")
            homes = [str(Path(source.path).parent)] if is_package else None
            return importlib.util.spec_from_file_location(
                name, source.path, loader=self, submodule_search_locations=homes
            )
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        exec(self._sources[module.__name__].code(), vars(module))


@functools.cache
def _is_dropped(code: types.CodeType, offset: int) -> bool:
    return next(s for s in dis.get_instructions(code) if s.offset > offset).opname == "POP_TOP"


def no_input(prompt: object = "") -> str:
    """Stands in for `input`. A pause is over at once, and a question fails."""
    caller = sys._getframe(1)
    if _is_dropped(caller.f_code, caller.f_lasti):
        return ""
    raise EOFError(
        "input() has nobody to answer it. Assign the answer to a name at the top of the file, and "
        "give that as name=value"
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

    @classmethod
    def read(cls, path: Path) -> "Script":
        with explaining(str(path.resolve())):
            source = Source.read(path.resolve())
            return cls(source, _siblings(source, path.resolve().parent, {}))

    @property
    def module_name(self) -> str:
        return f"_playout_user_{Path(self.source.path).stem}"

    @property
    def folder(self) -> str:
        return os.path.dirname(self.source.path)

    def new_module(self, value_of: Callable[[str], Any], name: str = "") -> types.ModuleType:
        """Empty, for the script to run in. `value_of` gives its edited constants."""
        module = types.ModuleType(name or self.module_name)
        vars(module).update({"__file__": self.source.path, VALUE_OF: value_of})
        sys.modules[self.module_name] = module  # dataclasses and NamedTuple look their module up
        return module

    def run(
        self,
        tree: ast.Module | None = None,
        constants: Mapping[str, Any] = {},
        *,
        is_muted: bool = False,
    ) -> types.ModuleType:
        """Load it in this process. What it prints goes to stderr, as stdout is for results."""
        module = self.new_module(constants.__getitem__)
        printed = contextlib.redirect_stdout(io.StringIO() if is_muted else sys.stderr)
        with (
            explaining(self.source.path),
            self.surroundings(),
            printed,
            contained(self.folder) as view,
        ):
            vars(module)[_VIEW] = view
            exec(self.source.code(tree), vars(module))
        return module

    def imported(self, module: types.ModuleType) -> dict[str, types.ModuleType]:
        """The siblings as a load of the script got them."""
        return vars(module).get(_IMPORTED, {})  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def surroundings(self) -> Iterator[None]:
        """Set Python up as `python FILE` does, with fresh siblings and nobody at the keyboard."""
        before = {name: sys.modules.pop(name) for name in self.siblings if name in sys.modules}
        saved = sys.path[:], sys.meta_path[:], sys.argv, sys.stdin, builtins.input
        sys.path.insert(0, self.folder)
        sys.meta_path.insert(0, _Importer(self.siblings))
        sys.argv, sys.stdin, builtins.input = [self.source.path], io.StringIO(), no_input
        try:
            yield
        finally:
            sys.path[:], sys.meta_path[:], sys.argv, sys.stdin, builtins.input = saved
            imported = {name: sys.modules[name] for name in self.siblings if name in sys.modules}
            vars(sys.modules[self.module_name])[_IMPORTED] = imported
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
