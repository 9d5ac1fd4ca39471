"""A new Python process that calls functions for this one, and keeps its state between calls."""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import playout
from playout.errors import PlayoutError
from playout.programs.interpreter.main import Parent
from playout.support.blame import blame
from playout.support.signals import cause_of_exit, ignore_keyboard, interruptibly

T = TypeVar("T")

_START = "import sys; sys.path[0] = sys.argv[1]; "
_START += "from playout.tracking.process import serve; serve(sys.argv[2:])"
_log = logging.getLogger("playout")


class Process:
    """`prefix` goes before each of its warnings and errors."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        home = str(Path(playout.__file__).parent.parent)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, home, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._last_words,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process, self._last_words:
            pass  # leaving them closes the pipes, and waits for the end

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        try:
            orders.write(pickle.dumps((function, arguments)))
            orders.flush()
            while True:
                kind, content = interruptibly(lambda: pickle.load(answers))
                if kind == "result":
                    return content  # type: ignore[no-any-return]
                if kind == "error":
                    raise type(content)(self._prefix + str(content))
                _log.warning("%s%s", self._prefix, content)
        except (OSError, EOFError):
            cause = cause_of_exit(self._process.wait())
            self._last_words.seek(0)
            words = self._last_words.read().decode(errors="replace").strip().splitlines()
            raise PlayoutError(
                f"{self._prefix}A process of the benchmark died ({': '.join([cause, *words[-1:]])})"
                ". Check that there is enough memory, and that `playout run` can play this."
            ) from None


class _Relay(logging.Handler):
    def __init__(self, parent: Parent) -> None:
        super().__init__(logging.WARNING)
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send("warning", record.getMessage())


def serve(import_path: list[str]) -> None:
    """The other side. It ends when its parent does."""
    ignore_keyboard()
    parent = Parent()
    sys.path[:] = import_path
    _log.addHandler(_Relay(parent))
    while True:
        function, arguments = parent.receive()
        try:
            parent.send("result", function(*arguments))
        except PlayoutError as error:
            parent.send("error", error)
        except Exception as error:
            parent.send("error", PlayoutError(f"The benchmark failed. {blame(error)}"))
