import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import playout
from playout.kernels.reversi.game import book_keys
from tests.support import shell

DRAW = """
import numpy as np
from playout.kernels.reversi.game import book_keys
book_keys(1, keys := np.zeros(1, np.uint64))
print(keys[0])
"""


@pytest.mark.slow
def test_a_first_run_says_that_it_compiles_and_compiles_only_its_experiment(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert "Compiling" in shell("run", "risk-roll", "-n", 10, env=environment).stderr
    homes = {path: path.parent.name.partition("_")[0] for path in tmp_path.rglob("*.nbi")}
    compiled = {
        path.name.partition(".")[0] if home == "kernels" else home for path, home in homes.items()
    }
    assert compiled == {"risk", "sums"}
    machine_code = list(tmp_path.rglob("*.nbc"))
    assert machine_code
    for path in machine_code:
        path.write_bytes(b"damaged")
    assert shell("run", "risk-roll", "-n", 10, env=environment).returncode == 0


def draw_with_copy(folder, **environment):
    command = [sys.executable, "-B", "-c", DRAW]
    return subprocess.check_output(command, cwd=folder, env=os.environ | environment)


def test_editing_a_callee_in_another_file_is_noticed(tmp_path):
    shutil.copytree(Path(playout.__file__).parent, tmp_path / "playout")
    before = draw_with_copy(tmp_path)
    streams = tmp_path / "playout/kernels/streams.py"
    streams.write_text(streams.read_text().replace("range(2, 10)", "range(2, 9)"))
    assert draw_with_copy(tmp_path) != before


def test_kernels_run_with_no_place_for_a_cache(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(playout.__file__).parent, tmp_path / "playout", ignore=ignored)
    (blocked := tmp_path / "playout/kernels/__pycache__").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    book_keys(1, keys := np.zeros(1, np.uint64))
    assert int(draw_with_copy(tmp_path, **places)) == keys[0]
