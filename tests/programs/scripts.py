"""Load a user's script from its text."""

import sys
import textwrap
import types


def load(path, text):
    path.write_text(textwrap.dedent(text), "utf-8")
    module = types.ModuleType(f"script_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_text("utf-8"), str(path), "exec"), vars(module))
    return module
