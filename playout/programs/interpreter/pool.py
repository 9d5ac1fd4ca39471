"""Child processes that play a user's trials as plain Python.

A process of its own gives the user's code a core, a fixed order of sets, and global generators that
Playout may take over. It also lets a crash be named, and a trial that never ends be stopped.
"""

import contextlib
import os
import pickle
import queue
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import playout
from playout.contract.experiment import Abandoned
from playout.errors import PlayoutError
from playout.programs.interpreter.main import IDLE_SECONDS
from playout.programs.interpreter.program import Examination, Order, Program, Request
from playout.support.blame import place_of
from playout.support.machine import ONE_THREAD
from playout.support.scratch.view import new_home
from playout.support.signals import cause_of_exit

NEVER = np.zeros(1, np.uint8)  # a stop flag that nobody raises
_PATIENCE_SECONDS = 0.1  # between looks at the stop flag
_START = "import sys; sys.path[0] = sys.argv[1]; "
_START += "from playout.programs.interpreter.main import main; main(sys.argv[2])"
_idle: list["_Child"] = []
_lock = threading.Lock()

# Ctrl-C is for the parent, so a child gets a console or a session of its own.
_APART: dict[str, Any]
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _APART = {"start_new_session": True}


class Crash(PlayoutError):
    """The child died. The message says where, if it could tell."""


class _Child:
    def __init__(self, program: Program) -> None:
        self.key, self.last_used = program.key, time.monotonic()
        self._last: tuple[Any, Request] | None = None
        self._inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        self._scratch = new_home()
        environment = ONE_THREAD | os.environ
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                _START,
                str(Path(playout.__file__).parent.parent),
                self._scratch,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._last_words,
            env=environment
            | {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "NUMBA_DISABLE_JIT": "0"},
            **_APART,
        )
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(program)

    def _listen(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(Exception), self._process.stdout as answers:
            while True:
                self._inbox.put(pickle.load(answers))
        self._inbox.put(("died", self._process.wait()))

    def _send(self, message: Any) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # its death is reported by the listener
            self._process.stdin.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            self._process.stdin.flush()

    def fill(self, order: Order | Examination, request: Request, stop: Any) -> Any:
        if isinstance(order, Order) and (order.values, request) == self._last:
            self._send((order._replace(values=None), request))
        else:
            self._send((order, request))
        self._last = order.values, request
        while True:
            try:
                kind, content = self._inbox.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                if stop[0]:
                    raise Abandoned from None
                continue
            if kind == "batch":
                return content
            if kind == "print":
                print(content, end="", flush=True)
            elif kind == "read":
                self._send(sys.stdin.readline())
            else:
                raise content if kind == "error" else Crash(self._cause(content))

    def _cause(self, code: int) -> str:
        self._last_words.seek(0)
        words = self._last_words.read().decode(errors="replace")
        stack = [
            (file, int(line)) for file, line in re.findall(r'File "(.+)", line (\d+) in', words)
        ]
        how = cause_of_exit(code)
        if len(stack) > 50:
            how = f"{how}, most likely a stack overflow"
        elif not stack and words.strip():
            how = f"{how}: {words.strip().splitlines()[-1]}"
        return f"{place_of(stack)}Python crashed ({how})"

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]
        self._last_words.close()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


@contextlib.contextmanager
def _borrowed(program: Program) -> Iterator[_Child]:
    """An idle child that has this program, or a new one. No child ever sees two programs."""
    with _lock:
        fresh = time.monotonic() - IDLE_SECONDS / 2
        for stale in [each for each in _idle if each.last_used < fresh]:
            _idle.remove(stale)
            stale.close()
        child = next((each for each in reversed(_idle) if each.key == program.key), None)
        if child:
            _idle.remove(child)
        elif len(_idle) >= (os.cpu_count() or 1):
            _idle.pop(0).close()
    child = child or _Child(program)
    try:
        yield child
    except BaseException:
        child.close()
        raise
    child.last_used = time.monotonic()
    with _lock:
        _idle.append(child)


def interpret(program: Program, order: Order | Examination, stop: Any) -> Any:
    """A `Batch` for an order, and else what the examination asks for."""
    with _borrowed(program) as child:
        return child.fill(order, program.request, stop)
