"""The ways in which a user names a Dask scheduler, each brought down to an address."""

import json
import logging
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from playout.errors import InputError, PlayoutError, shorten
from playout.support import units
from playout.support.shell import command_line

_LARGEST_FILE = 10_000_000  # bytes
_log = logging.getLogger("playout")


class Scheduler(NamedTuple):
    name: str  # as the command line takes it: an address, or the path of a scheduler file
    is_file: bool = False
    security: Any = None  # a client's or a cluster's own TLS settings

    @classmethod
    def of(cls, given: Any) -> "Scheduler":
        """The scheduler for an address, a scheduler file, a `Client` or a cluster object."""
        if isinstance(given, os.PathLike):
            return cls(os.fspath(given), is_file=True)
        if isinstance(given, str):
            has_port = ":" in os.path.splitdrive(given)[1]
            return cls(given, is_file=not has_port or os.path.isfile(given))
        if isinstance(given, type) or not hasattr(given, "scheduler_info"):
            raise InputError(
                "The scheduler must be an address, a scheduler file, a Dask Client or a cluster, "
                f"not {shorten(repr(given))}."
            )
        kind = type(given).__name__
        if given.asynchronous:  # the run would block the event loop that it lives on
            raise InputError(f"This {kind} is asynchronous. Make one with asynchronous=False.")
        if getattr(given.status, "name", given.status) in ("closing", "closed"):
            raise InputError(f"This {kind} is closed. Pass one that is running.")
        address = getattr(given, "scheduler_address", None) or given.scheduler.address
        return cls(address, security=getattr(given, "security", None))

    def address(self, patience: float) -> str:
        """A scheduler that is just starting has `patience` seconds to write its file."""
        if not self.is_file:
            return self.name
        deadline, has_said, text = time.monotonic() + patience, False, b""
        while True:
            try:
                with Path(self.name).expanduser().open("rb") as file:
                    text = file.read(_LARGEST_FILE)
                return str(json.loads(text)["address"])
            except OSError as error:
                problem = f"cannot be read ({error.strerror})"
                may_come = isinstance(error, FileNotFoundError)
            except (ValueError, KeyError, TypeError):
                problem, may_come = "holds no address", _is_unfinished(text)
            if not may_come or time.monotonic() > deadline:
                raise PlayoutError(
                    f"The scheduler file {self.name} {problem}. Name the file that `dask scheduler "
                    "--scheduler-file` writes, or an address such as tcp://HOST:8786."
                )
            if not has_said:
                wait, has_said = units.as_text(patience), True
                _log.warning("Waiting up to %s s for the scheduler file %s.", wait, self.name)
            time.sleep(0.1)

    def worker_command(self) -> str:
        option = ["--scheduler-file"] if self.is_file else []
        return command_line(["dask", "worker", *option, self.name])


def _is_unfinished(text: bytes) -> bool:
    """Dask writes the file in place, so a reader may see only its beginning."""
    return not text or (text.startswith(b"{") and not text.rstrip().endswith(b"}"))
