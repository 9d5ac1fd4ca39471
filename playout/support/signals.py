"""Staying responsive to Ctrl-C and SIGTERM."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

# Requests to stop. On Windows, Ctrl-Break is the one that another process can send.
if sys.platform == "win32":
    STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    FROM_KEYBOARD = (signal.SIGINT, signal.SIGBREAK)
else:
    STOPS = (signal.SIGINT, signal.SIGTERM)
    FROM_KEYBOARD = (signal.SIGINT,)

# Windows has no signals for crashes, but these exit codes.
_WINDOWS_CRASHES = {
    0xC0000005: "Access violation",
    0xC000001D: "Illegal instruction",
    0xC0000094: "Integer division by zero",
    0xC00000FD: "Stack overflow",
    0xC0000374: "Heap corruption",
    0xC0000409: "Aborted",
}


def cause_of_exit(code: int) -> str:
    """What ended a process, from its return code.

    >>> cause_of_exit(3), cause_of_exit(0xC0000005)
    ('exit code 3', 'Access violation')
    """
    name = signal.strsignal(-code) if code < 0 else _WINDOWS_CRASHES.get(code)
    return name or f"exit code {code}"


def ignore_keyboard() -> None:
    """In a worker: Ctrl-C is for the process that started it."""
    for number in FROM_KEYBOARD:
        signal.signal(number, signal.SIG_IGN)


def shield_new_processes() -> None:
    """Keep Ctrl-C from the processes that this thread starts, until they can ignore it.

    Windows has no mask for them to inherit, so there they are exposed while they start.
    """
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # which would undo the next line
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def in_background(function: Callable[[], T]) -> Future[T]:
    """Call on another thread, which unlike an executor's does not keep the process from ending."""
    result: Future[T] = Future()

    def call() -> None:
        try:
            result.set_result(function())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return result


def interruptibly(function: Callable[[], T]) -> T:
    """Call on another thread, since Python sees no signal during a long call to compiled code."""
    result = in_background(function)
    while not result.done():
        wait([result], timeout=0.05)
    return result.result()


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM instead of acting on them, so that no commit is cut short."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = STOPS if is_main else ()
    before = {number: signal.signal(number, lambda n, _: caught.append(n)) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
