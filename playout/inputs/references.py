"""What names a user's code: a file or a `package.module`, and what follows its colon."""

import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

_FILE = re.compile(r"(?is)(.+?\.(?:py|ipynb))(?::(.*))?")
_MODULE = re.compile(r"(?s)([^\W\d]\w*(?:\.[^\W\d]\w*)*)(?::(.*))?")


class Reference(NamedTuple):
    file: str  # or the dotted name of a module
    trial: str = ""  # a function's name or an expression. With neither, the script is the trial.

    @classmethod
    def parse(cls, text: str) -> "Reference | None":
        found = _FILE.fullmatch(text) or _MODULE.fullmatch(text)
        return cls(found[1], (found[2] or "").strip()) if found else None

    @property
    def is_module(self) -> bool:
        return not _FILE.fullmatch(self.file)


def module_file(name: str, folder: Path) -> Path | None:
    """A module's file, in a folder or else wherever it is installed. Nothing is imported."""
    top, *rest = name.split(".")
    homes = [folder / top]
    try:
        if spec := importlib.util.find_spec(top):
            homes += map(Path, spec.submodule_search_locations or ())
            homes += [Path(spec.origin).with_suffix("")] if spec.origin and not rest else []
    except ValueError:  # a module that is loaded, and has no file
        pass
    places = [home.joinpath(*rest) for home in homes]
    files = (f for p in places for f in (p / "__init__.py", p.with_name(f"{p.name}.py")))
    return next((file for file in files if file.is_file()), None)
