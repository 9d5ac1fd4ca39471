"""A new Python process that calls functions for this one, and keeps its state between calls."""

import logging
import os
import sys
from collections.abc import Callable
from typing import Any, Self, TypeVar

from playout.errors import PlayoutError
from playout.programs.interpreter.main import Parent
from playout.support.blame import blame
from playout.support.children import DIED, Child
from playout.support.signals import cause_of_exit, ignore_keyboard, interruptibly

T = TypeVar("T")

_log = logging.getLogger("playout")


class Process(Child):
    """`prefix` goes before each of its warnings and errors."""

    def __init__(self, prefix: str = "") -> None:
        super().__init__("playout.tracking.process:serve", *map(os.path.abspath, sys.path))
        self._prefix = prefix

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        self.send((function, arguments))
        while True:
            kind, content = interruptibly(self.inbox.get)
            if kind == "result":
                return content  # type: ignore[no-any-return]
            if kind == "error":
                raise type(content)(self._prefix + str(content))
            if kind == DIED:
                cause = ": ".join([cause_of_exit(content), *self.last_words().splitlines()[-1:]])
                raise PlayoutError(
                    f"{self._prefix}A process of the benchmark died ({cause}). Check that there is "
                    "enough memory, and that `playout run` can play this."
                )
            _log.warning("%s%s", self._prefix, content)


class _Relay(logging.Handler):
    def __init__(self, parent: Parent) -> None:
        super().__init__(logging.WARNING)
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send("warning", record.getMessage())


def serve(*import_path: str) -> None:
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
