"""The child interpreter: it takes orders from its parent, through what were stdin and stdout."""

import builtins
import contextlib
import faulthandler
import functools
import io
import mmap
import os
import pickle
import queue
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from playout.errors import PlayoutError
from playout.inputs.script import no_input
from playout.programs.interpreter.program import Order, Program
from playout.support.blame import blame
from playout.support.ownership import is_users
from playout.support.scratch.guard import guarded, unguarded
from playout.support.scratch.view import FileView
from playout.support.signals import ignore_keyboard

IDLE_SECONDS = 60  # after which it leaves
PROGRESS = "progress"  # a file in the scratch folder: one more than the trial that is being played
_print = print
_PLAIN = frozenset({str, int, float, bool})
_is_own: Callable[[type], bool] = functools.cache(is_users)


def _muted_print(*values: Any, file: Any = None, **options: Any) -> None:
    if file not in (None, sys.stdout, sys.stderr):
        _print(*values, file=file, **options)
    elif not _PLAIN.issuperset(map(type, values)):
        for value in values:
            if _is_own(type(value)):  # whose `__str__` may do more than give text
                str(value)


class Parent(io.TextIOBase):
    """The child's line to its parent. As a file, it is the parent's terminal."""

    def __init__(self, scratch: str = "") -> None:
        self._scratch = scratch
        self._orders, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        faulthandler.enable(os.dup(2), all_threads=False)
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        if isinstance(sys.stdout, io.TextIOWrapper):  # what is dropped must not fail to encode
            sys.stdout.reconfigure(errors="backslashreplace")
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        """Take in orders on a thread, so as to notice in mid-trial that the parent is gone."""
        try:
            while True:
                self._inbox.put(pickle.load(self._orders))
        finally:
            self.leave()

    def leave(self) -> NoReturn:
        with unguarded():
            shutil.rmtree(self._scratch, ignore_errors=True)
        os._exit(0)

    def receive(self, patience: float | None = None) -> Any:
        return self._inbox.get(timeout=patience)

    def send(self, kind: str, content: Any) -> None:
        self._answers.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
        self._answers.flush()

    def write(self, text: str) -> int:
        self.send("print", text)
        return len(text)

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        self.send("read", None)
        return str(self.receive())

    def debug(self, *arguments: Any, **keywords: Any) -> None:
        import pdb

        debugger = pdb.Pdb(stdin=self, stdout=self, nosigint=True)  # type: ignore[arg-type]
        debugger.set_trace(sys._getframe(1))


@contextlib.contextmanager
def _shown(terminal: Any) -> Iterator[None]:
    builtins.print, sys.breakpointhook = _print, terminal.debug
    try:
        with contextlib.redirect_stdout(terminal), contextlib.redirect_stderr(terminal):
            yield
    finally:
        _mute()


def _mute() -> None:
    builtins.print, builtins.input = _muted_print, no_input
    sys.breakpointhook = lambda *arguments, **keywords: None


def main(scratch: str) -> None:
    ignore_keyboard()
    parent = Parent(scratch)
    program: Program = parent.receive()
    with contextlib.suppress(OSError):  # on another machine
        os.chdir(program.folder)
    sys.path += [place for place in program.import_path if place not in sys.path]
    from playout.programs.interpreter.examination import examine
    from playout.programs.interpreter.stage import Stage

    folders = [os.getcwd(), *([program.script.folder] if program.script else [])]
    view = FileView(scratch, folders, lets_through=program.allows_writes)
    with open(os.path.join(scratch, PROGRESS), "r+b") as file:
        progress = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    stage, script = Stage(program, view, progress), program.script
    surroundings = script.surroundings(stage.edits) if script else contextlib.nullcontext()
    with surroundings, guarded(view):
        _mute()
        while True:
            try:
                order, request = parent.receive(IDLE_SECONDS)
                stage.serve(request)
                if not isinstance(order, Order):
                    parent.send("batch", examine(stage, order))
                    continue
                if order.is_replay:
                    stage.fill(order._replace(trials=()))  # loading prints nothing
                with _shown(parent) if order.is_replay else contextlib.nullcontext():
                    batch = stage.fill(order._replace(values=None) if order.is_replay else order)
                parent.send("batch", batch)
            except queue.Empty:
                parent.leave()
            except PlayoutError as error:
                parent.send("error", error)
            except Exception as error:
                parent.send(
                    "error", PlayoutError(f"{program.name} could not start. {blame(error)}")
                )
