"""Staying responsive to Ctrl-C and SIGTERM."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def interruptibly(function: Callable[[], T]) -> T:
    """Call on another thread, since Python sees no signal during a long call to compiled code."""
    result: Future[T] = Future()

    def call() -> None:
        try:
            result.set_result(function())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    while not result.done():
        wait([result], timeout=0.05)
    return result.result()


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM instead of acting on them, so that no commit is cut short."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, lambda n, _: caught.append(n)) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
