"""Progress: a bar in a terminal or a notebook, and an occasional plain line anywhere else."""

import contextlib
import datetime
import functools
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from playout.results.stats.numerals import rate_text
from playout.support.jupyter import kernel_shell

Meter: TypeAlias = Callable[[int, int], None]

_LINE_SECONDS, _FRAME_SECONDS = 5, 0.25


def _count(done: int, total: int) -> str:
    return f"{done / max(total, 1):4.0%}  {done:,} of {total:,} trials"


def _status(done: int, total: int, seconds: float) -> str:
    rate = done / max(seconds, 1e-9)
    left = datetime.timedelta(seconds=round(min((total - done) / rate, 1e13))) if done else "?"
    return f"{_count(done, total)}  {rate_text(rate)}/s  {left} left"


@contextlib.contextmanager
def _in_terminal(began: float) -> Iterator[Meter]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    with Progress(BarColumn(20), "{task.description}", console=console, transient=True) as bar:
        task = bar.add_task("")

        def move(done: int, total: int) -> None:
            status = _status(done, total, time.perf_counter() - began)
            bar.update(task, completed=done, total=total, description=status)

        yield move


class _NotebookBar:
    """One output of a notebook's cell, which every run of that cell redraws."""

    def __init__(self, shell: Any) -> None:
        self._publisher, self._id = shell.display_pub, uuid.uuid4().hex
        self._is_shown = False

    def draw(self, done: int, total: int, status: str) -> None:
        bar = f'<progress value="{done}" max="{max(total, 1)}"></progress> {status}'
        self._publisher.publish(
            {"text/plain": status, "text/html": bar},
            transient={"display_id": self._id},
            update=self._is_shown,
        )
        self._is_shown = True


@functools.lru_cache(maxsize=1)
def _bar_of_cell(shell: Any, execution: int) -> _NotebookBar:
    return _NotebookBar(shell)


@contextlib.contextmanager
def _in_notebook(began: float, shell: Any) -> Iterator[Meter]:
    bar, due, latest = _bar_of_cell(shell, shell.execution_count), 0.0, (0, 0)

    def move(done: int, total: int) -> None:
        nonlocal due, latest
        latest = done, total
        if (seconds := time.perf_counter() - began) >= due:
            bar.draw(done, total, _status(done, total, seconds))
            due = seconds + _FRAME_SECONDS

    try:
        yield move
    finally:
        seconds = time.perf_counter() - began
        bar.draw(*latest, f"{_count(*latest)} in {seconds:.1f} s")


@contextlib.contextmanager
def _in_lines(began: float) -> Iterator[Meter]:
    due, last = 1.0, 0

    def report(done: int, total: int) -> None:
        nonlocal due, last
        if (seconds := time.perf_counter() - began) > due or last < done == total:
            print(_status(done, total, seconds), file=sys.stderr, flush=True)
            due, last = seconds + max(_LINE_SECONDS, seconds / 10), done

    yield report


def meter(shown: bool) -> contextlib.AbstractContextManager[Meter]:
    """Give a function to call with the trials done and the trials wanted."""
    began = time.perf_counter()
    if not shown:
        return contextlib.nullcontext(lambda done, total: None)
    if shell := kernel_shell():
        return _in_notebook(began, shell)
    return _in_terminal(began) if sys.stderr.isatty() else _in_lines(began)
