"""A run follows edits to code that the user compiles with Numba."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.programs.numba_models import EDITED_CLASS, EDITED_DEFAULT
from tests.support import rows_of, snapshot


@pytest.mark.parametrize("source", [EDITED_CLASS, EDITED_DEFAULT], ids=["class", "default"])
def test_edited_code_does_not_extend_a_run(cli, write, source):
    write("game.py", source)
    cli("run game.py:game -n 10 --out out")
    before = snapshot("out")
    write("game.py", source.replace("2.0", "200.0"))
    assert "has changed" in cli("run game.py:game -n 20 --out out", 2).stderr
    assert snapshot("out") == before


def test_a_class_that_a_notebook_redefines_gives_new_rows():
    cells = f"""
import playout
for factor in ("2.0", "200.0"):
    exec({EDITED_CLASS!r}.replace("2.0", factor))
    playout.run(game, trials=10, seed=1, out=factor)
"""
    subprocess.run([sys.executable, "-c", cells], check=True, cwd=Path.cwd())
    assert np.allclose(rows_of("200.0")["value"], 100 * rows_of("2.0")["value"])
