"""Child processes that play a user's trials as plain Python.

A process of its own gives the user's code a core, a fixed order of sets, and global generators that
Playout may take over. It also lets a crash be named, and a trial that never ends be stopped.
"""

import contextlib
import functools
import os
import queue
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from playout.contract.experiment import Abandoned, Runaway
from playout.errors import PlayoutError
from playout.programs.interpreter.main import IDLE_SECONDS, PROGRESS
from playout.programs.interpreter.program import ChildQuestion, Order, Program, RunToken
from playout.support import machine
from playout.support.blame import place_of
from playout.support.children import Child
from playout.support.machine import ONE_THREAD
from playout.support.scratch.view import new_home
from playout.support.signals import cause_of_exit

NEVER = np.zeros(1, np.uint8)  # a stop flag that nobody raises
_PATIENCE_SECONDS = 0.15  # between looks at the stop flag
_idle: list["_Child"] = []
_alive: set["_Child"] = set()
_lock = threading.Lock()
_local = threading.local()
_usual_limit = functools.cache(lambda: machine.memory_limit(None))


def _size_of(process: int) -> int:
    import psutil

    with contextlib.suppress(psutil.Error):
        return int(psutil.Process(process).memory_info().rss)
    return 0


class Crash(PlayoutError):
    """The child died. The message says where, if it could tell."""


class _Child(Child):
    def __init__(self, program: Program) -> None:
        self.key, self.last_used, self._scratch = program.key, time.monotonic(), new_home()
        self.size = 0  # in memory, when it was last watched
        _alive.add(self)
        self._last: tuple[Any, RunToken] | None = None
        fixed = {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "NUMBA_DISABLE_JIT": "0"}
        entry = "playout.programs.interpreter.main:main"
        os.mkdir(self._scratch, 0o700)
        self._progress = np.memmap(os.path.join(self._scratch, PROGRESS), np.int64, "w+", shape=1)
        super().__init__(entry, self._scratch, environment=ONE_THREAD | os.environ | fixed)
        self.send(program)
        self._running: tuple[int | None, float] = None, 0.0  # a trial, and since when

    def fill(self, order: Order | ChildQuestion, request: RunToken, stop: Any) -> Any:
        if isinstance(order, Order) and (order.values, request) == self._last:
            self.send((order._replace(values=None), request))
        else:
            self.send((order, request))
        self._last, self._running = (order.values, request), (None, time.monotonic())
        while True:
            try:
                kind, content = self.inbox.get(timeout=_PATIENCE_SECONDS)
            except queue.Empty:
                self._watch(stop, request.memory_limit or _usual_limit())
                continue
            if kind == "batch":
                return content
            if kind == "print":
                print(content, end="", flush=True)
            elif kind == "read":
                self.send(sys.stdin.readline())
            else:
                raise content if kind == "error" else Crash(self._cause(content))

    def _watch(self, stop: Any, limit: int) -> None:
        """Give up at the stop flag, or if this is the largest of processes that take too much."""
        trial = int(self._progress[0]) - 1 if self._progress[0] else None
        if trial != self._running[0]:
            self._running = trial, time.monotonic()
        if stop[0]:
            raise Abandoned(trial, time.monotonic() - self._running[1])
        self.size = _size_of(self.process.pid)
        sizes = [each.size for each in list(_alive)]
        if sum(sizes) + _size_of(os.getpid()) > limit and self.size == max(sizes):
            raise Runaway(
                f"It took {machine.as_size(self.size)} of memory, and the run may have "
                f"{machine.as_size(limit)} in all. If need be, raise --memory-limit or lower -j.",
                trial,
            )

    def _cause(self, code: int) -> str:
        words = self.last_words()
        stack = [
            (file, int(line)) for file, line in re.findall(r'File "(.+)", line (\d+) in', words)
        ]
        how = cause_of_exit(code)
        if len(stack) > 50:
            how = f"{how}, most likely a stack overflow"
        elif not stack and words:
            how = f"{how}: {words.splitlines()[-1]}"
        return f"{place_of(stack)}Python crashed ({how})"

    def close(self) -> None:
        _alive.discard(self)
        super().close()
        del self._progress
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
    child.last_used, child.size = time.monotonic(), 0
    with _lock:
        _idle.append(child)


def interpret(program: Program, order: Order | ChildQuestion, stop: Any) -> Any:
    """A `Batch` for an order, and else what the examination asks for."""
    began = time.perf_counter()
    try:
        with _borrowed(program) as child:
            return child.fill(order, program.request, stop)
    finally:
        _local.waited = seconds_waited() + time.perf_counter() - began


def seconds_waited() -> float:
    """Give how long this thread has waited for interpreters, in all."""
    return getattr(_local, "waited", 0.0)


@contextlib.contextmanager
def patience(seconds: float, outer: Any = NEVER) -> Iterator[Any]:
    """A stop flag for trials that are tried. The run will wait for a slow one, and name a crash.

    It is raised after some seconds, or when the `outer` one is.
    """
    stop, is_over, deadline = np.zeros(1, np.uint8), threading.Event(), time.monotonic() + seconds

    def watch() -> None:
        while not is_over.wait(_PATIENCE_SECONDS / 3):
            stop[0] = outer[0] or time.monotonic() > deadline

    threading.Thread(target=watch, daemon=True).start()
    with contextlib.suppress(Abandoned, Crash, Runaway), contextlib.ExitStack() as ending:
        ending.callback(is_over.set)
        yield stop
