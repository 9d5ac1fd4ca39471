"""For the tests and for the examples in docstrings."""

import pytest

import playout


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, doctest_namespace):
    monkeypatch.chdir(tmp_path)
    doctest_namespace["playout"] = playout
