"""Build a program's machine code: here and now, or in a child process while this one goes on.

A thread would not do. Numba holds one lock while it compiles, which loading any kernel needs too,
and a thread that is inside LLVM cannot be stopped.
"""

import atexit
import contextlib
import gc
import logging
import os
import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from playout.compiler import library
from playout.compiler.backend import borrowing, cache, linking
from playout.compiler.backend.linking import MachineCode
from playout.compiler.passes.roots import make_collecting
from playout.compiler.runtime import native
from playout.compiler.runtime.trials import ENTRIES
from playout.errors import InputError
from playout.support.children import DIED, Child
from playout.support.disk import lock_file
from playout.support.signals import cause_of_exit, ignore_keyboard

WORTHWHILE_SECONDS = 2.0  # in the interpreter. Hardly any program is built in less.
_LOOK_SECONDS = 0.2  # between looks for what another process may have built
_log = logging.getLogger("playout")


class Target(NamedTuple):
    code: bytes
    collects: bool  # garbage


@dataclass
class _Demand:
    """How much this process has missed a target's machine code."""

    seconds: float = 0.0
    is_ordered: bool = False
    next_look: float = 0.0
    binary: MachineCode | None = None


def _build(target: Target) -> MachineCode:
    library.load()
    native.register([], borrowing.ADDRESS)
    module = pickle.loads(target.code)
    if target.collects:
        make_collecting(module)
    binary: MachineCode = linking.build(module, ENTRIES)
    return binary


def built(target: Target) -> MachineCode:
    """Give the machine code, however long that takes."""

    def build() -> MachineCode:
        _log.info("Compiling. The next run of this code starts at once.")
        return _build(target)

    return _demands[target].binary or cache.cached(target, build)


def _cached(target: Target) -> MachineCode | None:
    found: tuple[MachineCode] | None = cache.recalled(target)
    return found[0] if found else None


def if_built(target: Target) -> MachineCode | None:
    """Give the machine code if it is there to be had."""
    demand = _demands[target]
    if not demand.binary and time.monotonic() >= demand.next_look:
        demand.next_look = time.monotonic() + _LOOK_SECONDS
        demand.binary = _cached(target) or demand.binary
    return demand.binary


def want(target: Target, spent: float, expected: float = 0.0) -> None:
    """Note the interpreter's seconds on a target, and have that built once it is worthwhile."""
    demand = _demands[target]
    demand.seconds += spent
    is_worthwhile = demand.seconds + expected >= WORTHWHILE_SECONDS
    if is_worthwhile and not demand.is_ordered and not if_built(target):
        demand.is_ordered = True
        _builder.order(target)


@contextlib.contextmanager
def _claim(target: Target) -> Iterator[bool]:
    """Give whether this process may build a target. Those that share a cache build it once."""
    with contextlib.ExitStack() as held:
        is_claimed = True
        with contextlib.suppress(OSError, InputError):  # then the cache is of no use to others
            cache.folder().mkdir(parents=True, exist_ok=True)
            is_claimed = held.enter_context(lock_file(cache.path_of(target).with_suffix(".lock")))
        yield is_claimed


class _Builder:
    """Builds one target at a time, the latest first. It outlasts a run, but not the process."""

    def __init__(self) -> None:
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._orders: list[Target] = []
        self._thread: threading.Thread | None = None
        self._child: Child | None = None
        atexit.register(self.close)

    def order(self, target: Target) -> None:
        with self._lock:
            self._orders.append(target)
            if not self._thread:
                _log.info("Compiling, while the interpreter plays the first trials.")
                self._thread = threading.Thread(target=self._serve, daemon=True)
                self._thread.start()

    def _next_order(self) -> Target | None:
        with self._lock:
            if self._orders:
                return self._orders.pop()
            self._thread = None
            return None

    def _serve(self) -> None:
        while target := self._next_order():
            try:
                _demands[target].binary = self._fetched(target)
            except OSError as error:
                _log.warning("Playout's compiler failed (%s). The interpreter plays on.", error)

    def _fetched(self, target: Target) -> MachineCode | None:
        while True:
            with _claim(target) as is_claimed:
                if is_claimed:
                    return _cached(target) or self._built_by_child(target)
            if self._closing.wait(_LOOK_SECONDS):
                return None

    def _built_by_child(self, target: Target) -> MachineCode | None:
        with self._lock:
            if self._closing.is_set():
                return None
            child = self._child = Child(f"{__name__}:main")
        with contextlib.closing(child):
            child.send(target)
            kind, content = child.inbox.get()
            if self._closing.is_set():
                return None
            if kind == DIED:
                last_line = child.last_words().rpartition("\n")[2]
                raise ChildProcessError(last_line.partition(":")[0] or cause_of_exit(content))
        binary: MachineCode = content
        cache.keep(target, (binary,))
        return binary

    def close(self) -> None:
        """Drop all orders, and return when no child is left."""
        with self._lock:
            self._closing.set()
            self._orders.clear()
            thread = self._thread
            if self._child:
                self._child.process.kill()
        if thread:
            thread.join()


_demands: defaultdict[Target, _Demand] = defaultdict(_Demand)
_builder = _Builder()


def main() -> None:
    """In the child: build the target that comes through stdin, unless the parent goes first."""

    def follow_parent() -> None:
        os.read(0, 1)
        os._exit(0)

    ignore_keyboard()
    gc.set_threshold(1_000_000)  # compiling makes many objects, and little garbage
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with os.fdopen(os.dup(0), "rb") as orders:
        target = pickle.load(orders)
    threading.Thread(target=follow_parent, daemon=True).start()
    with answers:
        pickle.dump(("built", _build(target)), answers)
