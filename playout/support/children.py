"""Another Python process that runs a function of Playout's, and exchanges pickled messages."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

DIED = "died"  # the kind of the last message, whose content is the exit code

# Ctrl-C is for the parent, so a child gets a console or a session of its own.
_APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NO_WINDOW}


class Child:
    """`entry` is `module:function`. That is called with the `words`, in this same Playout."""

    def __init__(self, entry: str, *words: str, environment: dict[str, str] | None = None) -> None:
        module, function = entry.split(":")
        start = f"import sys; sys.path[0] = sys.argv[1]; import {module} as m; m.{function}"
        self.inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                f"{start}(*sys.argv[2:])",
                str(Path(__file__).parents[2]),
                *words,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment or os.environ,
            **_APART,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with contextlib.suppress(Exception), self.process.stdout as answers:  # type: ignore[union-attr]
            while True:
                self.inbox.put(pickle.load(answers))
        self.inbox.put((DIED, self.process.wait()))

    def send(self, message: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # its death is reported by the listener
            self.process.stdin.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            self.process.stdin.flush()

    def last_words(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip()

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self._errors:
            self.process.stdin.close()  # type: ignore[union-attr]
        self.process.wait()
