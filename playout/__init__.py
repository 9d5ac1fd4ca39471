"""Run millions of random trials on every core, and say what they mean.

>>> import playout
>>> round(playout.exact("risk", {"attackers": 5, "defenders": 7})["mean"][0], 4)
0.2974
"""

import importlib
import sys

import lazy_loader

__version__ = "2.0.0"

# Each name is imported on first use, so that `playout --help` need not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "IPython" in sys.modules:
    importlib.import_module("playout.notebook").prepare()
