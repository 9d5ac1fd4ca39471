"""Progress on stderr: a bar in a terminal, and an occasional plain line anywhere else."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator

from playout.results.stats.numerals import rate_text

_LINE_SECONDS = 5


def _status(done: int, total: int, seconds: float) -> str:
    rate = done / max(seconds, 1e-9)
    left = datetime.timedelta(seconds=round(min((total - done) / rate, 1e13))) if done else "?"
    count = f"{done / max(total, 1):4.0%}  {done:,} of {total:,} trials"
    return f"{count}  {rate_text(rate)}/s  {left} left"


@contextlib.contextmanager
def meter(shown: bool) -> Iterator[Callable[[int, int], None]]:
    """A function to call with the trials done and the trials wanted."""
    began = time.perf_counter()
    if not shown:
        yield lambda done, total: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        console = Console(stderr=True)
        with Progress(BarColumn(20), "{task.description}", console=console, transient=True) as bar:
            task = bar.add_task("")

            def move(done: int, total: int) -> None:
                status = _status(done, total, time.perf_counter() - began)
                bar.update(task, completed=done, total=total, description=status)

            yield move
    else:
        due, last = 1.0, 0

        def report(done: int, total: int) -> None:
            nonlocal due, last
            if (seconds := time.perf_counter() - began) > due or last < done == total:
                print(_status(done, total, seconds), file=sys.stderr, flush=True)
                due, last = seconds + max(_LINE_SECONDS, seconds / 10), done

        yield report
