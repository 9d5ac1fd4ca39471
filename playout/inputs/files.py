"""The files and functions that parameters refer to."""

import inspect
import itertools
import os
import types
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from playout.errors import InputError, unknown
from playout.inputs.functions import FunctionName
from playout.inputs.references import Reference, module_file
from playout.inputs.script import Script, view_of
from playout.support.paths import local_path
from playout.support.scratch.view import notice_of

T = TypeVar("T")


class Files:
    """Reads each file once for a request. Relative names start from `folder`."""

    def __init__(self, folder: Path = Path(), code: Any = None) -> None:
        self.folder = folder
        named: Iterable[Any] = code if isinstance(code, list | tuple) else [code] if code else []
        # What the user gave as --code: files that data may refer to, or functions.
        references = [
            c if callable(c) else Reference.parse(str(c)) or Reference(str(c)) for c in named
        ]
        self.code = [r if callable(r) else self.path_of(r) for r in references]
        self.expressions = {r.trial for r in references if not callable(r)}  # that it names too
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
        """The command-line arguments that stand for this."""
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

    def path_of(self, reference: Reference) -> Path:
        is_module = reference.is_module and not (self.folder / reference.file).is_file()
        return (is_module and module_file(reference.file, self.folder)) or self.path(reference.file)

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

    def allowed_functions(self, name: str) -> Iterator[Any]:
        """The functions of this name in what the user gave as --code."""
        for source in self.code:
            if isinstance(source, Path):
                if callable(found := getattr(self.module(source), name, None)):
                    yield found
            elif getattr(source, "__name__", type(source).__name__) == name:
                yield source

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
        return self.once(("module", path.resolve()), lambda: self._load(path))

    def _load(self, path: Path) -> types.ModuleType:
        if written := view_of(module := Script.read(path).run()).written:
            self.warn(notice_of(written))
        return module
