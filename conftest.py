"""For the tests and for the examples in docstrings."""

import os
import sys
from pathlib import Path

import pytest

import playout

# Not the user's own cache, but one that outlasts a test, so that a model is compiled once.
os.environ["PLAYOUT_CACHE_DIR"] = str(Path(__file__).parent / ".pytest_cache" / "playout")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, doctest_namespace):
    monkeypatch.chdir(tmp_path)
    doctest_namespace["playout"] = playout
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
