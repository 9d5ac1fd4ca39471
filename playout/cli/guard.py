"""Errors as one line and an exit code, and notices on stderr."""

import atexit
import errno
import functools
import io
import logging
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import typer
import typer.core

from playout.errors import InputError, Interrupted, PlayoutError, printable
from playout.support.signals import STOPS

said: set[str] = set()  # what the library has logged


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class _Notices(logging.Handler):
    """Each notice once: several kernels may say that they are compiling."""

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in said:
            said.add(text)
            notice(text)


def prepare_process() -> None:
    logging.getLogger("playout").addHandler(_Notices())
    logging.getLogger("playout").setLevel(logging.INFO)
    for number in STOPS:
        if number != signal.SIGINT:  # which a shell may have told a background job to ignore
            signal.signal(number, signal.default_int_handler)
    # Windows gives a file or a pipe a local code page, which lacks most characters.
    needs_utf_8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf_8 else None, errors="backslashreplace")


class StrictCommand(typer.core.TyperCommand):
    """A command that refuses an option given twice, where the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(order).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                notice(f"Error: {option.opts[-1]} is given {count} times. Give it once.")
                raise typer.Exit(2)
        return super().parse_args(ctx, args)


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def call(**arguments: Any) -> None:
        try:
            command(**arguments)
        except (PlayoutError, OSError, MemoryError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # Typer leaves quietly, as after `| head`
            notice(f"Error: {str(error) or 'Out of memory. Ask for less at a time.'}")
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        except KeyboardInterrupt as interruption:
            notice(str(interruption) or "Interrupted.")
            sys.stdout.flush()
            if isinstance(interruption, Interrupted):  # the workers are closed, so this is quick
                atexit._run_exitfuncs()
            os._exit(130)  # a thread may be deep in compiled code, and must not be waited for

    return call
