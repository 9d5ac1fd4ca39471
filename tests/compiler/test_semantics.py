"""Each snippet gives the interpreter's value, or is handed over, as its table says."""

import os
import subprocess
import sys

import pytest

from tests.compiler import array_snippets, object_snippets, snippets
from tests.compiler.cases import Cases, spelt
from tests.support import ROOT


def each_of(table):
    return [body for bodies in table.values() for body in bodies]


def faults_in(module, folder):
    """A program of many snippets compiles much sooner than each would by itself."""
    finished, handed_over = each_of(module.FINISHED), each_of(module.HANDED_OVER)
    cases = Cases(folder, module.PRELUDE, finished + handed_over, module.INPUTS)
    values = {name: value for name, (value,) in module.INPUTS.items()}
    for number, body in enumerate(finished + handed_over):
        cases.play(number, **values)  # which must leave no trace
        outcome = cases.play(number, **values)
        is_right = not outcome.cause and spelt(outcome.compiled) == spelt(outcome.interpreted)
        if not (is_right if body in finished else outcome.cause):
            yield body, outcome


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", [snippets, pytest.param(array_snippets, marks=pytest.mark.slow)])
def test_snippets_give_pythons_values(module, tmp_path):
    assert not list(faults_in(module, tmp_path))


@pytest.mark.slow
def test_snippets_that_show_hashes_give_pythons_values(tmp_path):
    """Strings have the hashes of the interpreter that plays trials only in a process like it."""
    script = (
        f"import pathlib, {__name__} as own\n"
        f"print(list(own.faults_in(own.{object_snippets.__name__.split('.')[-1]}, pathlib.Path())))"
    )
    fixed = os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", script], env=fixed, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stdout + done.stderr
