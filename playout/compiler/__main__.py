"""Print the IR of a function: `python -m playout.compiler FILE:FUNCTION`.

The file is run as a module first, as by `import`. A parameter keeps its default, and one that is
called `rng` is the trial's stream.
"""

import inspect
import random
import runpy
import sys
from pathlib import Path

import numpy as np

from playout.compiler.facts import CompileOptions
from playout.compiler.reasons import Obstacle, Place
from playout.compiler.translation import translate
from playout.streams.numbering import FIRST_SEEDED


def listing_of(path: str, name: str) -> str:
    sys.path.insert(0, str(Path(path).resolve().parent))
    function = inspect.unwrap(runpy.run_path(path)[name])
    generators = random.random.__self__, np.random.random.__self__  # type: ignore[attr-defined]
    options = CompileOptions(
        path, {id(each): n for n, each in enumerate(generators, 1)}, FIRST_SEEDED
    )
    takes_stream = next(iter(inspect.signature(function).parameters), "") == "rng"
    return translate(function, takes_stream, {}, options, Place(path, 1)).listing()


def main(words: list[str]) -> str | None:
    """Give what went wrong, if anything."""
    path, _, name = words[0].rpartition(":") if len(words) == 1 else ("", "", "")
    if not Path(path).is_file():
        return "Name a function in a file that exists: python -m playout.compiler FILE:FUNCTION"
    try:
        print(listing_of(path, name))
    except Obstacle as obstacle:
        return f"{path}, line {obstacle.place.line if obstacle.place else 1}: {obstacle.cause}."
    except KeyError as error:
        if error.args != (name,):
            raise
        return f"{path} defines no {name}."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
