"""Playout in a Jupyter kernel, where messages speak of Python and of cells."""

import linecache
import logging
import re
import sys

from playout import errors
from playout.support.blame import short_path
from playout.support.jupyter import kernel_shell, notices_in_cell

_MAY_ADVISE = re.compile(r"(?<![\w-])--?[a-z]|playout [a-z]|same command")


def _with_cell_names(message: str) -> str:
    """Call a cell what the notebook calls it, and not by the file that the kernel made up."""
    name_of = getattr(kernel_shell().compile, "format_code_name", None)  # which IPython 7 lacks
    if name_of is None or ".py" not in message:
        return message
    for file in list(linecache.cache):
        if name := name_of(file):
            for spelling in (file, short_path(file)):
                message = message.replace(spelling, " ".join(name))
    return message


def _with_python_advice(message: str) -> str:
    if not _MAY_ADVISE.search(message):
        return message
    from playout.notebook.advice import in_python  # which loads the command line

    return in_python(message)


def _is_log_shown() -> bool:
    """Whether the log appears under the cell, as it does unless it is filtered or redirected."""
    log = logging.getLogger("playout")
    if log.filters != [_note_and_reword]:  # a search silences its rounds with a filter
        return False
    handlers = [*log.handlers, *log.root.handlers]
    streams = [getattr(handler, "stream", None) for handler in handlers]
    return not handlers or sys.stderr in streams or sys.stdout in streams


def _note_and_reword(record: logging.LogRecord) -> bool:
    if _is_log_shown():
        notices_in_cell().add(record.getMessage())
    record.msg, record.args = errors.printable(errors.worded(record.getMessage())), None
    return True


def prepare() -> None:
    """Have every error, notice, table and chart reworded, if this process is a kernel."""
    if kernel_shell() and not errors.translators:
        errors.translators += [_with_cell_names, _with_python_advice]
        logging.getLogger("playout").addFilter(_note_and_reword)
