"""The files and functions that parameters refer to. The one place where a user's file is run."""

import contextlib
import inspect
import itertools
import os
import re
import sys
import traceback
import types
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import playout
from playout.errors import InputError, unknown
from playout.experiments.inputs.functions import FunctionName
from playout.support.paths import local_path

T = TypeVar("T")


def blame(error: BaseException) -> str:
    """An exception in a user's code, in one line, with the place where it was raised."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
    place = f"{short_path(frames[-1].filename)}, line {frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}".removesuffix(": ")


def is_users(filename: str) -> bool:
    """Whether a source file belongs to neither Python, an installed package nor Playout."""
    homes = (Path(os.__file__).parent, Path(playout.__file__).parent)
    path = Path(filename)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (installed or filename.startswith("<frozen") or any(map(path.is_relative_to, homes)))


def short_path(filename: str) -> str:
    path, here = Path(filename), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


class Files:
    """Reads each file once for a request. Relative names start from `folder`."""

    def __init__(self, folder: Path = Path(), code: Any = None) -> None:
        self.folder = folder
        named: Iterable[Any] = code if isinstance(code, list | tuple) else [code] if code else []
        # What the user gave as --code: files that data may refer to, or functions.
        self.code = [
            c if callable(c) else self.path(re.sub(r"(?<=\.py):\w+$", "", str(c))) for c in named
        ]
        self._functions: dict[str, Any] = {}
        self._has_python_values = False
        self._memory: dict[Hashable, Any] = {}
        self._warnings: dict[str, None] = {}

    @property
    def has_functions_from_python(self) -> bool:
        return bool(self._functions) or self._has_python_values

    def note_python_value(self) -> None:
        """Note a value that no command line could give."""
        self._has_python_values = True

    def words(self) -> list[str]:
        """As command-line arguments."""
        return [w for file in self.code if isinstance(file, Path) for w in ("--code", str(file))]

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = make()
        return self._memory[key]  # type: ignore[no-any-return]

    def read(self, name: str, reader: Callable[[Path, Callable[[str], None]], T]) -> T:
        """What the reader makes of a file. Its warnings hold for every sweep that uses the file."""

        def read_now() -> tuple[T, list[str]]:
            warnings: list[str] = []
            return reader(self.path(name), warnings.append), warnings

        content, warnings = self.once((reader, name), read_now)
        for warning in warnings:
            self.warn(warning)
        return content

    def warn(self, text: str) -> None:
        """Note something that was skipped, merged or guessed."""
        self._warnings[text] = None

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = list(self._warnings), {}
        return warnings

    def path(self, name: str) -> Path:
        path = self.folder / local_path(name)
        if not os.path.isfile(path):
            raise InputError(f"There is no file {path}. Check the name and the current folder.")
        return path

    def name_function(self, function: Callable[..., Any]) -> FunctionName:
        """A function given through Python, under a name that no other one here has."""
        names = (FunctionName.of(function, number) for number in itertools.count(1))
        return next(n for n in names if self._functions.setdefault(n, function) is function)

    def function(self, reference: str) -> Any:
        named = FunctionName.parse(reference)
        if named and named.function:
            return named.function
        if not named or not named.file:
            raise InputError(f"{reference} names no function. Write file.py:function.")
        module = self.module(self.path(named.file))
        found = getattr(module, named.name, None)
        if not callable(found):
            functions = {
                n: f for n, f in vars(module).items() if inspect.isfunction(inspect.unwrap(f))
            }
            own = [name for name, each in functions.items() if each.__module__ == module.__name__]
            raise unknown(f"function in {named.file}:", named.name, own)
        return found

    def allowed_function(self, name: str) -> Any:
        """The function of this name in what the user gave as --code, if there is one."""
        for source in self.code:
            if isinstance(source, Path):
                if callable(found := getattr(self.module(source), name, None)):
                    return found
            elif getattr(source, "__name__", type(source).__name__) == name:
                return source
        return None

    def refuse_code_in(self, value: str, place: str) -> None:
        """Data may refer to a Python file only if the user also named that file."""
        if ".py:" not in value:
            return
        name = value.strip()[: value.strip().rindex(".py:") + 3]
        allowed = [path.resolve() for path in self.code if isinstance(path, Path)]
        if (self.folder / local_path(name)).resolve() not in allowed:
            raise InputError(
                f"{place} refers to code in {name}, and data is never run as code. "
                f"If you trust that file, add --code {name}"
            )

    def module(self, path: Path) -> types.ModuleType:
        return self.once(("module", path.resolve()), lambda: _execute(path.resolve()))


def _execute(path: Path) -> types.ModuleType:
    """Run a file from its source, so that stale bytecode can never stand in for an edit."""
    module = types.ModuleType(f"_playout_user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and NamedTuple look their module up
    sys.path.insert(0, str(path.parent))  # as for a script
    try:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for results
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{short_path(str(path))} could not be loaded. {blame(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
    return module
