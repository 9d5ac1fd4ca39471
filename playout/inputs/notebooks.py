"""A Jupyter notebook as the text of a script."""

import ast
import contextlib
import json
import re

_TIMED = re.compile(r"(?m)^(\s*)%time\s+")
_MAGIC = re.compile(r"(?m)^(\s*)(?:[%!?][\w%?./].*|[\w.]+\?\??)$")
_CELLS_OF_PYTHON = "%%time", "%%capture", "%%prun"
_PRINTERS = "print", "display"


def _without_magics(cell: str) -> str:
    if cell.lstrip().startswith("%%"):
        head, _, body = cell.lstrip().partition("\n")
        cell = f"\n{body}" if head.split()[0] in _CELLS_OF_PYTHON else ""
    with contextlib.suppress(SyntaxError):
        ast.parse(cell)
        return cell  # whose lines may well start with an operator
    return _MAGIC.sub(r"\1pass", _TIMED.sub(r"\1", cell))


def _with_value_shown(cell: str) -> str:
    """A notebook shows the value of a cell's last expression."""
    with contextlib.suppress(SyntaxError, IndexError):
        last = ast.parse(cell).body[-1]
        if isinstance(last, ast.Expr) and not cell.rstrip().endswith(";"):
            text = ast.get_source_segment(cell, last) or ""
            if not text.startswith(("plt.", *_PRINTERS)):
                before, _, after = cell.rpartition(text)
                return f"{before}display(({text})){after}"
    return cell


def script_of(data: bytes) -> str:
    """The code cells in their order. Raises `ValueError` if this is no notebook."""
    try:
        cells = [
            "".join(c["source"]) for c in json.loads(data)["cells"] if c["cell_type"] == "code"
        ]
    except (KeyError, TypeError, ValueError):
        raise ValueError("it is no Jupyter notebook of format 4") from None
    return "".join(_with_value_shown(_without_magics(cell)).rstrip("\n") + "\n" for cell in cells)
